#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _key_vault_acme
short_description: Internal. One pass of the role key_vault_acme
version_added: 2.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Not for use in playbooks. Its options and results may change in any release.
options:
  purge:
    description: Whether a new version may drop a name that is no longer listed, even if visitors may still use it.
    type: bool
    default: false
  visit:
    description: Whether to make a TLS handshake for a name before it is dropped, or its certificate is deleted.
    type: bool
    default: true
extends_documentation_fragment:
  - lastmile.cloud._acme
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.dns
  - lastmile.cloud._common.https
  - lastmile.cloud._common.dns_provider
  - lastmile.cloud._common.wait
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.untrusted
"""

EXAMPLES = r"""
- name: Use the role instead
  ansible.builtin.include_role:
    name: lastmile.cloud.key_vault_acme
"""

from ..module_utils._acme.options import SETTINGS_SPEC
from ..module_utils._acme.role import role_pass
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._https.options import HTTPS_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    own = {name: SETTINGS_SPEC[name] | {"required": True} for name in ("vault", "certificates")}
    own["purge"] = {"type": "bool", "default": False}
    common = {name: option for name, option in HTTPS_SPEC.items() if name != "behind_proxy"}
    module = MaskingModule(SETTINGS_SPEC | own | common | UNTRUSTED_SPEC | AZURE_SPEC, supports_check_mode=True)
    run(module, role_pass)


if __name__ == "__main__":
    main()
