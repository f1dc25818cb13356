#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appservice_domain_info
short_description: Show where an App Service app's names stand, and the DNS that they need
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Reads the app, its certificates and public DNS. Needs only the Reader role.
  - A name that is not on the app is V(absent), and its reason says what it lacks first.
  - Azure does not show a pending certificate, so its name is V(unbound) until it is issued.
options:
  domains:
    description: Host names, at most 5000. By default all the app's custom domains.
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
  - lastmile.cloud._appservice
  - lastmile.cloud._azure
  - lastmile.cloud._common.info
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.proxy
"""

EXAMPLES = r"""
- name: Find out which records a new name needs
  lastmile.cloud.appservice_domain_info:
    resource_group: prod
    app: portal
    domains: [www.example.com]
  register: info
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
      description: V(live), V(waiting_for_dns), V(unbound), V(failed) or V(absent).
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
      description: The name of its certificate, once it has one that Azure lists.
      type: str
ready:
  description: The names that are live.
  returned: unless the app could not be read
  type: list
  elements: str
fqdn:
  description: The app's own host name, the target of a CNAME.
  returned: success
  type: str
static_ip:
  description: The app's inbound address, the value of an apex's A record.
  returned: success
  type: str
verification_id:
  description: The value of the C(asuid) TXT records.
  returned: success
  type: str
"""

from ..module_utils._azure.appservice.jobs import domain_info
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._https.options import PROXY_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = APP_SPEC | DNS_SPEC | PROXY_SPEC | AZURE_SPEC
    spec["domains"] = {"type": "list", "elements": "str"}
    spec["on_unready"] = {"type": "str", "choices": ["fail", "report"], "default": "report"}
    run(MaskingModule(spec, supports_check_mode=True), domain_info)


if __name__ == "__main__":
    main()
