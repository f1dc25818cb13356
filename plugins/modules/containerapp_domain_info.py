#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: containerapp_domain_info
short_description: Show where a container app's names stand, and the DNS that they need
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Reads the app, its certificates and public DNS. Needs only the Reader role.
  - A name that is not on the app is V(absent), and its reason says what it lacks first.
options:
  domains:
    description: Host names, at most 5000. By default all that are on the app.
    type: list
    elements: str
  on_unready:
    description: V(fail) fails the task unless every name is live.
    type: str
    choices: [fail, report]
    default: report
requirements:
  - dnspython
  - idna
extends_documentation_fragment:
  - lastmile.cloud._containerapp
  - lastmile.cloud._containerapp.validation
  - lastmile.cloud._azure
  - lastmile.cloud._common.info
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.proxy
"""

EXAMPLES = r"""
- name: Find out which records a new name needs
  lastmile.cloud.containerapp_domain_info:
    resource_group: prod
    app: shop
    domains: [www.example.com]
  register: info

- name: Make them
  lastmile.cloud.azure_dns_records:
    records: "{{ info.domains | map(attribute='records') | flatten }}"
"""

RETURN = r"""
domains:
  description: Where each name stands.
  returned: unless the app could not be read
  type: list
  elements: dict
  contains:
    name:
      description: The name, normalised.
      type: str
    status:
      description: V(live), V(waiting_for_dns), V(issuing), V(unbound), V(failed) or V(absent).
      type: str
    reason:
      description: A stable code for the status; V(ok) for a live name.
      type: str
    message:
      description: What was found, and what to do.
      type: str
    records:
      description: The DNS records that the name needs, each with C(name), C(type) and C(value).
      type: list
      elements: dict
    certificate:
      description: The name of its certificate, once it has one.
      type: str
ready:
  description: The names that are live.
  returned: unless the app could not be read
  type: list
  elements: str
fqdn:
  description: The app's own host name, the target of a CNAME. Empty without ingress.
  returned: success
  type: str
static_ip:
  description: The environment's address, the value of an apex's A record.
  returned: success
  type: str
verification_id:
  description: The value of the C(asuid) TXT records.
  returned: success
  type: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.containerapps.api import APP_SPEC
from ..module_utils._azure.containerapps.jobs import domain_info
from ..module_utils._azure.containerapps.options import VALIDATION_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._https.options import PROXY_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {
        "domains": {"type": "list", "elements": "str"},
        "on_unready": {"type": "str", "choices": ["fail", "report"], "default": "report"},
    }
    shared = APP_SPEC | VALIDATION_SPEC | DNS_SPEC | PROXY_SPEC | AZURE_SPEC
    run(MaskingModule(spec | shared, supports_check_mode=True), domain_info)


if __name__ == "__main__":
    main()
