#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appservice_managed_cert
short_description: Have Azure issue free managed certificates for an App Service app's names
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Checks the plan, DNS and CAA, requests a certificate for each name that has none, and waits for all of them at once.
  - A certificate is found by its subject, so one made in the portal, by C(az) or by Terraform is adopted.
  - The names must be on the app and lead straight to it; see M(lastmile.cloud.appservice_custom_domain).
options:
  state:
    description: V(absent) deletes the names' managed certificates, unless in use or the name is another app's.
    type: str
    choices: [present, absent]
    default: present
  wait:
    description:
      - Whether to wait until the certificates are issued. With V(false) a pending one is no failure.
      - Azure does not show a pending certificate, so a second run in that time asks for it again.
    type: bool
    default: true
extends_documentation_fragment:
  - lastmile.cloud._appservice
  - lastmile.cloud._containerapp.domains
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
"""

EXAMPLES = r"""
- name: Get certificates, and go on with those that are issued
  lastmile.cloud.appservice_managed_cert:
    resource_group: prod
    app: portal
    domains: [example.com, www.example.com]
    on_unready: report
  register: certificates
"""

RETURN = r"""
domains:
  description: Where each name stands, as M(lastmile.cloud.appservice_domain_info) returns it.
  returned: unless the app could not be read
  type: list
  elements: dict
ready:
  description: The names that are as the task asked, to pass on to the next task.
  returned: unless the app could not be read
  type: list
  elements: str
"""

from ..module_utils._azure.appservice.jobs import managed_cert
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.domain_steps import DOMAINS_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, run


def main() -> None:
    spec = APP_SPEC | DOMAINS_SPEC | STATE_SPEC | WAIT_SPEC | DNS_SPEC | TIMEOUT_SPEC | UNREADY_SPEC | AZURE_SPEC
    run(MaskingModule(spec, supports_check_mode=True), managed_cert)


if __name__ == "__main__":
    main()
