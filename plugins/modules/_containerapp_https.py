#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _containerapp_https
short_description: Internal. One pass of the role containerapp_https
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  certificate:
    description:
      - The name or id of a certificate in the environment, to bind in place of managed ones.
      - Or the URL of a certificate's secret in Key Vault, which the environment's identity must be able to read.
      - Left empty, a name that already has a certificate of your own and no managed one keeps it.
    type: str
  validation:
    description:
      - How DigiCert checks a name. V(auto) is V(http) for an apex, V(txt) for a site that moves, else V(cname).
extends_documentation_fragment:
  - lastmile.cloud._containerapp
  - lastmile.cloud._containerapp.domains
  - lastmile.cloud._containerapp.validation
  - lastmile.cloud._acme.role
  - lastmile.cloud._azure
  - lastmile.cloud._gcp
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.https
  - lastmile.cloud._common.move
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
    name: lastmile.cloud.containerapp_https
"""

from ..module_utils._azure.containerapps.jobs import ROLE_SPEC, https_role
from ..module_utils._credentials import BOTH_CLOUDS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    run(MaskingModule(ROLE_SPEC | BOTH_CLOUDS_SPEC, supports_check_mode=True), https_role)


if __name__ == "__main__":
    main()
