#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _appgateway_https
short_description: Internal. One pass of the role appgateway_https
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  grant: {description: Whether to let the gateway read the secrets., type: bool, default: false}
  grant_wait: {description: The seconds to wait after a new grant., type: int, default: 600}
  whole_vault:
    description:
      - With O(grant), lets the gateway read every secret of a vault that uses access policies.
      - A policy can't be narrowed, so without this such a grant fails with C(whole_vault_needed), before any write.
    type: bool
    default: false
    version_added: 2.0.0
extends_documentation_fragment:
  - lastmile.cloud._acme.role
  - lastmile.cloud._azure
  - lastmile.cloud._gcp
  - lastmile.cloud._appgateway
  - lastmile.cloud._appgateway.sites
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.https
  - lastmile.cloud._common.move
  - lastmile.cloud._common.proxy
  - lastmile.cloud._common.dns_provider
  - lastmile.cloud._common.wait
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
requirements:
  - dnspython
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.appgateway_https
"""

from ..module_utils._azure.gateway.front_end import ROLE_SPEC, gateway_pass
from ..module_utils._credentials import BOTH_CLOUDS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    module = MaskingModule(ROLE_SPEC | BOTH_CLOUDS_SPEC, supports_check_mode=True)
    run(module, gateway_pass)


if __name__ == "__main__":
    main()
