#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gcp_managed_cert_rotate
short_description: Change the domains of a Google-managed certificate that is in use, with no outage
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Creates a new certificate, attaches it beside the old one, waits until it is ACTIVE and then for O(settle_time),
    puts it in the old one's place, waits for O(drain_time) and deletes the old one.
  - Checks DNS, CAA, port 443 and Google's limits first. One bad name blocks a whole certificate, so it then stops
    before any write.
  - Visits each name at the load balancer before the old certificate is detached, and again before it is deleted.
    If a name that was served fails then, the old certificate is put back.
  - Each step follows from what the cloud shows, so the next run finishes one that was killed or timed out.
extends_documentation_fragment:
  - lastmile.cloud._gcp
  - lastmile.cloud._gcp.rotation
  - lastmile.cloud._common
  - lastmile.cloud._common.purge
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.visit
notes:
  - An SSL proxy has no fingerprint, so a change that someone else makes in the same seconds can be lost.
seealso:
  - module: lastmile.cloud.gcp_managed_cert_info
  - module: lastmile.cloud.gcp_dns_records
"""

EXAMPLES = r"""
- name: Add a name to the certificate of a live load balancer
  lastmile.cloud.gcp_managed_cert_rotate:
    name: shop
    domains: [store.example.com]
    target_https_proxies: [shop-proxy]

- name: From a schedule, move towards exactly these names and never wait
  lastmile.cloud.gcp_managed_cert_rotate:
    name: shop
    domains: [shop.example.com, store.example.com]
    purge: true
    replaces: [made-by-terraform]
    target_https_proxies: [shop-proxy]
    wait: false
"""

RETURN = r"""
phase:
  description: Where the rotation stands. V(blocked) means that no certificate can be issued as things are.
  returned: success, or when names are not ready
  type: str
  choices: [blocked, issuing, settling, draining, done]
certificate:
  description: The name of the certificate that holds the wanted names, or null while there is none.
  returned: success, or when names are not ready
  type: str
  sample: shop-5f0c2a9e
domains:
  description:
    - Each name has C(name), C(status), a stable C(reason), a C(message) and the DNS C(records) that it needs.
    - C(status) is V(live), V(waiting_for_dns), V(issuing), V(failed) or V(absent).
  returned: success, or when names are not ready
  type: list
  elements: dict
ready:
  description: The names that are live, or in check mode would be. With O(state=absent), those that are gone.
  returned: success, or when names are not ready
  type: list
  elements: str
left:
  description: Old certificates that were not deleted. Each has its C(name), and in C(used_by) what still uses it.
  returned: success, or when names are not ready
  type: list
  elements: dict
"""

from ..module_utils._gcp.compute.jobs import rotate
from ..module_utils._gcp.compute.options import ROTATE_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    run(MaskingModule(ROTATE_SPEC, supports_check_mode=True), rotate)


if __name__ == "__main__":
    main()
