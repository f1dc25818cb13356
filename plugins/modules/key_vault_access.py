#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: key_vault_access
short_description: Let an identity read secrets in a key vault, and leave every other grant alone
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - On a vault that uses Azure RBAC, assigns Key Vault Secrets User on each secret named. A grant that already covers
    the secret, at any scope, is enough.
  - On a vault that uses access policies, adds the permission Get on secrets. A policy always covers the whole vault,
    so with O(secret_names) a change there needs O(whole_vault=true).
  - Never changes the vault's permission model.
options:
  vault:
    description: The vault's name, URL or resource id. It may be in any subscription that you can see.
    type: str
    required: true
  principal_id:
    description: The principal (object) id of a managed identity or a service principal. Not its client id.
    type: str
    required: true
  secret_names:
    description:
      - The secrets, at most 500. A certificate is read through the secret of the same name.
      - When omitted, the grant is on the whole vault. A null, blank or empty list changes nothing.
    type: list
    elements: str
  whole_vault:
    description:
      - Consent to a write that reaches secrets which O(secret_names) does not name. Without it, that is refused.
      - That is any change to an access policy, and the removal of a role that was given on the whole vault.
      - Not needed when nothing is to change, or when O(secret_names) is omitted.
    type: bool
    default: false
    version_added: 2.0.0
  state:
    description:
      - V(absent) removes Key Vault Secrets User, or the permission Get. For the whole vault, the grants on single
        secrets go too.
      - The task then fails if the principal can still read a secret, through another role, a group's role, a role
        above the vault or the permission All. It leaves those alone.
    type: str
    choices: [present, absent]
    default: present
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
notes:
  - A grant or a removal can take ten minutes to act, and no API shows when it has. The task does not wait for that.
  - An access policy does not say whether its holder is a group, so access through a group's policy is not seen.
seealso:
  - module: lastmile.cloud.functionapp_kv_settings
  - module: lastmile.cloud.appgateway_kv_cert
"""

EXAMPLES = r"""
- name: Let an app read two secrets, and no others
  lastmile.cloud.key_vault_access:
    vault: prod-vault
    principal_id: "{{ app.principal_id }}"
    secret_names: [storage-connection, database-password]
"""

RETURN = r"""
vault_id:
  description: The vault's resource id.
  returned: success
  type: str
permission_model:
  description: What the vault obeys, V(rbac) or V(access_policy).
  returned: success
  type: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.grants.apply import manage_access
from ..module_utils._masking import MaskingModule
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, run


def main() -> None:
    spec = {
        "vault": {"type": "str", "required": True},
        "principal_id": {"type": "str", "required": True},
        "secret_names": {"type": "list", "elements": "str", "no_log": False},
        "whole_vault": {"type": "bool", "default": False},
    }
    run(MaskingModule({**spec, **STATE_SPEC, **TIMEOUT_SPEC, **AZURE_SPEC}, supports_check_mode=True), manage_access)


if __name__ == "__main__":
    main()
