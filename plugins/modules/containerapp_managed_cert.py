#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: containerapp_managed_cert
short_description: Have Azure issue free managed certificates for a container app's names
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Checks DNS and CAA, requests a certificate for each name that has none, and waits for all of them at once.
  - A certificate is found by its subject, so one made in the portal is adopted.
  - A failed certificate is replaced, once in a run, when the checks pass.
  - The names must be on the app; see M(lastmile.cloud.containerapp_custom_domain).
options:
  state:
    description: V(absent) deletes the names' managed certificates, unless in use or the name is another app's.
    type: str
    choices: [present, absent]
    default: present
  wait:
    description:
      - Whether to wait until the certificates are issued. With V(false) a pending one is no failure.
      - With O(validation=txt), run with V(false) to get the token's record, publish it, then run with V(true).
    type: bool
    default: true
extends_documentation_fragment:
  - lastmile.cloud._containerapp
  - lastmile.cloud._containerapp.domains
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._containerapp.validation
"""

EXAMPLES = r"""
- name: Get certificates, and go on with those that are issued
  lastmile.cloud.containerapp_managed_cert:
    resource_group: prod
    app: shop
    domains: [example.com, www.example.com]
    on_unready: report
  register: certificates
"""

RETURN = r"""
domains:
  description: Where each name stands, as M(lastmile.cloud.containerapp_domain_info) returns it.
  returned: unless the app could not be read
  type: list
  elements: dict
ready:
  description: The names that are as the task asked, to pass on to the next task.
  returned: unless the app could not be read
  type: list
  elements: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.containerapps.api import APP_SPEC
from ..module_utils._azure.containerapps.jobs import managed_cert
from ..module_utils._azure.containerapps.options import VALIDATION_SPEC
from ..module_utils._azure.domain_steps import DOMAINS_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, WAIT_SPEC, run


def main() -> None:
    spec = APP_SPEC | DOMAINS_SPEC | VALIDATION_SPEC | STATE_SPEC | WAIT_SPEC
    shared = DNS_SPEC | TIMEOUT_SPEC | UNREADY_SPEC | AZURE_SPEC
    run(MaskingModule(spec | shared, supports_check_mode=True), managed_cert)


if __name__ == "__main__":
    main()
