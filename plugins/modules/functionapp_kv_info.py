#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: functionapp_kv_info
short_description: Show whether a Function App's Key Vault references resolve
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Gives Azure's status for each reference, with the cure for any that does not resolve. Never returns a value.
options:
  resource_group:
    description: The resource group of the function app.
    type: str
    required: true
  app:
    description: The name of the function app.
    type: str
    required: true
  slot:
    description: A deployment slot. When omitted, or with V(production), the app itself. Null or blank is an error.
    type: str
  read_values:
    description:
      - Also read the settings themselves, to find secrets in plain text and references too malformed to get a status.
      - This needs C(Microsoft.Web/sites/config/list/action), which reveals every value and which Reader lacks.
    type: bool
    default: false
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._common.info
seealso:
  - module: lastmile.cloud.functionapp_kv_settings
"""

EXAMPLES = r"""
- name: Fail if a reference is broken or a secret is in plain text
  lastmile.cloud.functionapp_kv_info:
    resource_group: prod
    app: orders
    read_values: true
  register: orders
  failed_when: orders.unresolved + orders.plain_secrets != []
"""

RETURN = r"""
references:
  description: The references in the settings, then those in the connection strings, each in the order of their names.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The name of the setting.
      type: str
    kind:
      description: V(setting) or V(connection_string).
      type: str
      version_added: 1.1.0
    status:
      description: The word from Azure, such as V(Resolved) or V(SecretNotFound). V(NoStatus) when it lists none.
      type: str
    reason:
      description: A stable code for why it does not resolve, or null.
      type: str
    message:
      description: What was found, and the cure.
      type: str
    secret_uri:
      description: The secret that it points at. Null for a malformed reference.
      type: str
    version:
      description: The version in use, where Azure reports it.
      type: str
    sticky:
      description: Whether the setting stays with its slot in a swap.
      type: bool
unresolved:
  description:
    - The names of the references whose status is not V(Resolved).
    - Here and in RV(plain_secrets), a connection string is listed as C(connection string NAME).
  returned: success
  type: list
  elements: str
plain_secrets:
  description: The names of the settings that look like secrets in plain text, by the form of the value or by the name.
  returned: with O(read_values=true)
  type: list
  elements: str
identity:
  description: What fetches the references, V(SystemAssigned) or the resource id of a user-assigned identity.
  returned: success
  type: str
principal_id:
  description: The principal id of that identity, for M(lastmile.cloud.key_vault_access). Null while the app lacks it.
  returned: success
  type: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._azure.functions.info import report
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    spec = {"read_values": {"type": "bool", "default": False}}
    run(MaskingModule({**APP_SPEC, **spec, **AZURE_SPEC}, supports_check_mode=True), report)


if __name__ == "__main__":
    main()
