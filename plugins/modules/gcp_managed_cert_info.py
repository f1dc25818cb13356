#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gcp_managed_cert_info
short_description: Show a project's certificates and proxies, and whether each name will be issued and renewed
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Reads the global certificates, proxies and forwarding rules, and checks each name as a rotation would.
options:
  target_https_proxies:
    description: Show only what these HTTPS proxies carry, by name or link. By default the whole project.
    type: list
    elements: str
  target_ssl_proxies:
    description: The same for SSL proxies.
    type: list
    elements: str
extends_documentation_fragment:
  - lastmile.cloud._gcp
  - lastmile.cloud._common.info
  - lastmile.cloud._common.dns
requirements:
  - cryptography
  - dnspython
  - idna
seealso:
  - module: lastmile.cloud.gcp_managed_cert_rotate
"""

EXAMPLES = r"""
- name: See what a load balancer serves
  lastmile.cloud.gcp_managed_cert_info:
    target_https_proxies: [shop-proxy]
  register: shop
"""

RETURN = r"""
certificates:
  description:
    - Each has C(name), C(domains), C(expires), C(used_by), and Google's C(status) and C(domain_status).
    - C(status) is V(SELF_MANAGED) for an uploaded one. C(made_for) is the name given to the rotation that made it.
  returned: success
  type: list
  elements: dict
proxies:
  description: Each has C(name), its C(certificates) in order, and its C(addresses) on port 443 (null if unreadable).
  returned: success
  type: list
  elements: dict
domains:
  description:
    - Each name has C(name), C(status), a stable C(reason), a C(message) and the DNS C(records) that it needs.
    - C(status) is V(live), V(waiting_for_dns), V(issuing), V(failed) or V(absent).
  returned: success, or when names are not ready
  type: list
  elements: dict
ready:
  description: The names that are live.
  returned: success, or when names are not ready
  type: list
  elements: str
unfinished:
  description: The names of the rotations that are half done.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._gcp.auth import GCP_SPEC
from ..module_utils._gcp.compute.info import describe
from ..module_utils._gcp.compute.options import PROXIES_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    run(MaskingModule({**PROXIES_SPEC, **DNS_SPEC, **GCP_SPEC}, supports_check_mode=True), describe)


if __name__ == "__main__":
    main()
