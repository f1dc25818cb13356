#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: dns_check
short_description: Wait until public DNS shows some records, and check CAA
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Asks each zone's own servers, so that a record that is not there yet is not cached as missing.
  - A zone whose answers fail DNSSEC, as with a stale DS record, counts as giving none.
  - Fails at once, before any wait, where CAA records forbid the issuers. A name's CAA records are judged as they
    will be once its awaited address records are there.
  - Warns where CAA allows an issuer only with parameters, such as an account, or under another of its brands.
  - In check mode it looks once, and reports missing records without failing.
options:
  records:
    description: The records to wait for, at most 20000. Other values beside them do no harm.
    type: list
    elements: dict
    suboptions:
      name:
        description: The full name.
        type: str
        required: true
      type:
        description: V(A), V(AAAA), V(CNAME), V(TXT) or V(CAA).
        type: str
        required: true
      value:
        description: The value that must be there.
        type: str
        required: true
  caa_issuers:
    description: Certificate authorities, such as V(digicert.com). CAA must allow at least one of them.
    type: list
    elements: str
  domains:
    description: The names to check CAA for. By default those of the A, AAAA and CNAME records.
    type: list
    elements: str
  wait:
    description: Whether to wait for the records, or to look once.
    type: bool
    default: true
  dns_servers:
    description:
      - DNS servers to ask, each C(host) or C(host:port). Falls back to E(LASTMILE_DNS_SERVERS).
      - By default each zone's own servers are asked, or the system's resolver where those can't be reached.
    type: list
    elements: str
requirements:
  - dnspython
  - idna
extends_documentation_fragment:
  - lastmile.cloud._common.info
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
"""

EXAMPLES = r"""
- name: Wait for a customer's record, and make sure that DigiCert may issue
  lastmile.cloud.dns_check:
    records:
      - {name: shop.example.org, type: CNAME, value: shop.calm-sea-1234.eastus.azurecontainerapps.io}
    caa_issuers: [digicert.com]
"""

RETURN = r"""
records:
  description: Each record, normalised, with C(found), a stable C(reason) and a C(message).
  returned: unless the options are invalid
  type: list
  elements: dict
caa:
  description: The names that failed the CAA check, each with C(name), C(reason) and C(message).
  returned: unless the options are invalid
  type: list
  elements: dict
ready:
  description: The names that passed every check.
  returned: unless the options are invalid
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._dns.check import check_dns
from ..module_utils._dns.records import RECORDS_SPEC
from ..module_utils._task import TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, run


def main() -> None:
    names = {"type": "list", "elements": "str"}
    spec = {"records": RECORDS_SPEC, "caa_issuers": names, "domains": names, "dns_servers": names}
    run(AnsibleModule(spec | WAIT_SPEC | TIMEOUT_SPEC | UNREADY_SPEC, supports_check_mode=True), check_dns)


if __name__ == "__main__":
    main()
