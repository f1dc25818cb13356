#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _appservice_https
short_description: Internal. One pass of the role appservice_https
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  certificate:
    description:
      - The name, id or thumbprint of a certificate that the app can use, to bind in place of managed ones.
      - Left empty, a name that already has a certificate of your own and no managed one keeps it.
    type: str
extends_documentation_fragment:
  - lastmile.cloud._appservice
  - lastmile.cloud._containerapp.domains
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.https
  - lastmile.cloud._common.proxy
  - lastmile.cloud._common.dns_provider
  - lastmile.cloud._common.wait
  - lastmile.cloud._common.purge
  - lastmile.cloud._common.purge_wait
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.appservice_https
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._azure.appservice.front_end import WebApp
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.domain_steps import DOMAINS_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._https.jobs import role_pass
from ..module_utils._https.options import HTTPS_SPEC
from ..module_utils._names import PURGE_SPEC, PURGE_WAIT_SPEC
from ..module_utils._task import run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    own = {"certificate": {"type": "str"}} | APP_SPEC | DOMAINS_SPEC | PURGE_SPEC | PURGE_WAIT_SPEC
    module = AnsibleModule(own | UNTRUSTED_SPEC | HTTPS_SPEC | AZURE_SPEC, supports_check_mode=True)
    run(module, lambda task: role_pass(task, WebApp))


if __name__ == "__main__":
    main()
