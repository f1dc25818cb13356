#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gcp_certmap
short_description: Give each name of a Google load balancer its own certificate in Certificate Manager, with no outage
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - For each name it makes a DNS authorization, waits for its record, has a certificate issued, and then adds an entry
    to the map. One bad name fails alone. What the console or Terraform made is used as it is.
  - It writes no DNS. The role C(lastmile.cloud.gcp_certmap_https) does that too.
  - Each step follows from what the cloud shows, so the next run finishes one that was killed or timed out.
options:
  state:
    description: V(absent) removes the names' entries, then the certificates and authorizations that were made for them.
    type: str
    choices: [present, absent]
    default: present
  wait:
    description:
      - Whether to wait for DNS, certificates and front ends.
      - V(false) takes each name as far as it can go now, and fails only for a name that can't go on.
    type: bool
    default: true
extends_documentation_fragment:
  - lastmile.cloud._gcp
  - lastmile.cloud._gcp_certmap
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.purge
  - lastmile.cloud._common.purge_wait
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.visit
seealso:
  - module: lastmile.cloud.gcp_dns_records
  - module: lastmile.cloud.gcp_managed_cert_rotate
"""

EXAMPLES = r"""
- name: Learn the records that Google wants
  lastmile.cloud.gcp_certmap:
    name: shop
    domains: [example.com, "*.example.com"]
    target_https_proxies: [shop-proxy]
    wait: false
  register: asked

- name: Make them
  lastmile.cloud.gcp_dns_records:
    records: "{{ asked.records }}"

- name: Wait until the load balancer serves the names
  lastmile.cloud.gcp_certmap:
    name: shop
    domains: [example.com, "*.example.com"]
    target_https_proxies: [shop-proxy]

- name: Go back to the classic certificates
  lastmile.cloud.gcp_certmap:
    name: shop
    target_https_proxies: [shop-proxy]
    state: absent
    remove_map: true
"""

RETURN = r"""
domains:
  description:
    - Each name has C(name), C(status), a stable C(reason), a C(message), its C(certificate) and all its DNS C(records).
    - C(status) is V(live), V(waiting_for_dns), V(issuing), V(failed) or V(absent).
  returned: success, or when names are not ready
  type: list
  elements: dict
ready:
  description:
    - The names whose certificates are in place, so that DNS may lead to a proxy that has the map.
    - With O(state=absent), those that are gone.
  returned: success, or when names are not ready
  type: list
  elements: str
records:
  description:
    - The DNS records that are lacking and may be made now, each with C(name), C(type) and C(value).
    - A name that leads to another host has its address here only once the load balancer serves it.
  returned: success, or when names are not ready
  type: list
  elements: dict
obsolete_records:
  description: The records of the names that were removed. Delete them now, as no later run knows an authorization's.
  returned: success, or when names are not ready
  type: list
  elements: dict
phase:
  description: The step of the name that is furthest behind. V(blocked) means that a name has failed.
  returned: success, or when names are not ready
  type: str
  choices: [blocked, issuing, settling, draining, done]
left:
  description:
    - Certificates of removed names that stay, as something uses them or someone else made them.
    - Each has its C(name), and C(used_by).
  returned: success, or when names are not ready
  type: list
  elements: dict
"""

from ..module_utils._gcp.certmap.jobs import manage_map
from ..module_utils._gcp.certmap.options import CERTMAP_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    run(MaskingModule(CERTMAP_SPEC, supports_check_mode=True), manage_map)


if __name__ == "__main__":
    main()
