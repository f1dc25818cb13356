#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: containerapp_custom_domain
short_description: Add, bind or remove a container app's custom domains
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Changes any number of names in one write. The app's other domains, its secrets and its revision stay.
  - A name that is not ready does not hold up the others.
  - The role C(lastmile.cloud.containerapp_https) does the whole job, from DNS to HTTPS.
options:
  state:
    description:
      - V(present) puts the names on the app and leaves their bindings alone. Each needs its C(asuid) TXT record.
      - V(bound) also serves them with a certificate. A name is never unbound on the way to another certificate.
      - V(absent) takes them off the app, and leaves their certificates.
    type: str
    choices: [present, bound, absent]
    default: present
  certificate:
    description:
      - With O(state=bound), the name or id of a certificate in the app's environment.
      - By default the issued managed certificate for each name. A name that has none keeps a certificate of your own.
    type: str
notes:
  - O(purge) removes names only once every listed name is ready.
  - Container Apps has no ETag. The list is written straight after it is read, and then read back.
seealso:
  - module: lastmile.cloud.containerapp_managed_cert
extends_documentation_fragment:
  - lastmile.cloud._containerapp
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
  lastmile.cloud.containerapp_custom_domain:
    resource_group: prod
    app: shop
    domains: [example.com, www.example.com]

- name: Bind them to their managed certificates
  lastmile.cloud.containerapp_custom_domain:
    resource_group: prod
    app: shop
    domains: [example.com, www.example.com]
    state: bound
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
from ..module_utils._azure.containerapps.jobs import custom_domain
from ..module_utils._azure.domain_steps import DOMAINS_SPEC
from ..module_utils._dns.resolver import DNS_SPEC
from ..module_utils._https.visit import VISIT_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._names import PURGE_SPEC, PURGE_WAIT_SPEC
from ..module_utils._task import TIMEOUT_SPEC, UNREADY_SPEC, run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    spec = {
        "state": {"type": "str", "choices": ["present", "bound", "absent"], "default": "present"},
        "certificate": {"type": "str"},
    }
    shared = APP_SPEC | DOMAINS_SPEC | PURGE_SPEC | DNS_SPEC | TIMEOUT_SPEC | UNREADY_SPEC | AZURE_SPEC
    run(
        MaskingModule(spec | UNTRUSTED_SPEC | PURGE_WAIT_SPEC | VISIT_SPEC | shared, supports_check_mode=True),
        custom_domain,
    )


if __name__ == "__main__":
    main()
