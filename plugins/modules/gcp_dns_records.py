#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gcp_dns_records
short_description: Add or remove records in Cloud DNS and leave their neighbours alone
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Takes full names, finds the public zone of each, and changes only the values given.
  - A name's changes are one atomic write, which Google refuses if someone else changed those sets meanwhile.
    The module then reads again, so their change is kept.
options:
  zone_project:
    description: The project that holds the zones, when it is not O(project). With it, O(project) is not needed.
    type: str
extends_documentation_fragment:
  - lastmile.cloud._gcp
  - lastmile.cloud._dns_records
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
notes:
  - The name servers show a change a little after the task ends. M(lastmile.cloud.dns_check) waits for that.
seealso:
  - module: lastmile.cloud.dns_check
"""

EXAMPLES = r"""
- name: Point a name at a load balancer
  lastmile.cloud.gcp_dns_records:
    records:
      - {name: shop.example.com, type: A, value: 203.0.113.10}
      - {name: example.com, type: CAA, value: '0 issue "pki.goog"'}
"""

RETURN = r"""
records:
  description: The records, normalised, that are now as asked. Each has C(name), C(type) and C(value).
  returned: always
  type: list
  elements: dict
replaced_records:
  description:
    - The records that O(overwrite) or O(exclusive) took away, or in check mode would. Each has C(name), C(type),
      C(value) and C(ttl). To put them back, give them as O(records), with O(overwrite) and O(exclusive).
    - A task that fails returns them too. If the zone can't be read by then, they are all that may be gone.
  returned: always
  type: list
  elements: dict
  version_added: 2.0.0
refused:
  description: The names that were left as they were. Each has C(name), a stable C(reason) and a C(message).
  returned: always
  type: list
  elements: dict
"""

from ..module_utils._dns.zones import ZONE_RECORDS_SPEC, manage_records
from ..module_utils._gcp.auth import GCP_SPEC
from ..module_utils._gcp.cloud_dns import CloudDns
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {"zone_project": {"type": "str"}, **ZONE_RECORDS_SPEC, **GCP_SPEC}
    run(MaskingModule(spec, supports_check_mode=True), lambda task: manage_records(task, CloudDns(task)))


if __name__ == "__main__":
    main()
