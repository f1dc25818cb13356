#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: azure_dns_records
short_description: Add or remove records in Azure DNS and leave their neighbours alone
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Takes full names, finds the public zone of each, and changes only the values given.
  - Every write carries the set's ETag, so a change that someone else makes meanwhile is kept.
options:
  resource_group:
    description: Look for zones only in this resource group. Needed when two zones have the same name, or with a
      role on the zone alone.
    type: str
  zone_subscription_id:
    description: The subscription that holds the zones, when it is not O(subscription_id).
    type: str
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._dns_records
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
notes:
  - Azure can't turn an A record into a CNAME, or back, in one call. The name has neither for a moment.
    If the new record can't be written within seconds, the old one is put back.
seealso:
  - module: lastmile.cloud.dns_check
"""

EXAMPLES = r"""
- name: Point a name at an app and prove that it is ours
  lastmile.cloud.azure_dns_records:
    records:
      - {name: www.example.com, type: CNAME, value: shop.calm-sea-1234.eastus.azurecontainerapps.io}
      - {name: asuid.www.example.com, type: TXT, value: "{{ verification_id }}"}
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

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.dns_zones import AzureDns
from ..module_utils._dns.zones import ZONE_RECORDS_SPEC, manage_records
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {"resource_group": {"type": "str"}, "zone_subscription_id": {"type": "str"}}
    module = MaskingModule({**spec, **ZONE_RECORDS_SPEC, **AZURE_SPEC}, supports_check_mode=True)
    run(module, lambda task: manage_records(task, AzureDns(task)))


if __name__ == "__main__":
    main()
