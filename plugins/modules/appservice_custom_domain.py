#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appservice_custom_domain
short_description: Add, bind or remove the custom domains of a web app or function app
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Adds or removes names one at a time, as Azure requires, and binds any number in one write. Other names stay.
  - A name that is not ready does not hold up the others.
  - The role C(lastmile.cloud.appservice_https) does the whole job, from DNS to HTTPS.
options:
  state:
    description:
      - V(present) puts the names on the app and leaves their bindings alone. Each needs its C(asuid) TXT record.
        A name that the app's wildcard serves is added with the wildcard's certificate, so that it stays up.
      - V(bound) also serves them with a certificate. A name is never unbound on the way to another certificate.
      - V(absent) takes them off the app, and leaves their certificates.
    type: str
    choices: [present, bound, absent]
    default: present
  certificate:
    description:
      - With O(state=bound), the name, id or thumbprint of a certificate that the app can use.
      - By default the issued managed certificate for each name. A name that has none keeps a certificate of your own.
    type: str
seealso:
  - module: lastmile.cloud.appservice_managed_cert
extends_documentation_fragment:
  - lastmile.cloud._appservice
  - lastmile.cloud._containerapp.domains
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.purge
  - lastmile.cloud._common.purge_wait
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
"""

EXAMPLES = r"""
- name: Add the names
  lastmile.cloud.appservice_custom_domain:
    resource_group: prod
    app: portal
    domains: [example.com, www.example.com]

- name: Bind them to their managed certificates
  lastmile.cloud.appservice_custom_domain:
    resource_group: prod
    app: portal
    domains: [example.com, www.example.com]
    state: bound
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

from ..module_utils._azure.appservice.jobs import custom_domain
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.domain_steps import DOMAINS_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._https.visit import VISIT_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._names import PURGE_SPEC, PURGE_WAIT_SPEC
from ..module_utils._task import TIMEOUT_SPEC, UNREADY_SPEC, run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    spec = APP_SPEC | DOMAINS_SPEC | PURGE_SPEC | PURGE_WAIT_SPEC | DNS_SPEC | VISIT_SPEC | TIMEOUT_SPEC | UNREADY_SPEC
    spec["state"] = {"type": "str", "choices": ["present", "bound", "absent"], "default": "present"}
    spec["certificate"] = {"type": "str"}
    run(MaskingModule(spec | UNTRUSTED_SPEC | AZURE_SPEC, supports_check_mode=True), custom_domain)


if __name__ == "__main__":
    main()
