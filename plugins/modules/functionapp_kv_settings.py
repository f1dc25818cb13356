#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: functionapp_kv_settings
short_description: Point Function App settings at Key Vault, once Azure has shown that the references resolve
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Works for any setting, C(AzureWebJobsStorage) and C(WEBSITE_CONTENTAZUREFILECONNECTIONSTRING) included. Every other
    setting stays byte for byte, and no plain value appears in the output.
  - A reference that does not resolve reaches the app as literal text. So the references are first written under
    temporary names, and swapped in when Azure says V(Resolved) for all of them. If one fails, no live value changes.
  - Each write restarts the app, so two spellings of one reference count as equal, and a change takes two writes
    however many settings it has.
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
  settings:
    description:
      - The settings, at most 200.
      - Each needs one of O(settings[].vault) with O(settings[].secret_name), O(settings[].secret_uri) and
        O(settings[].reference). With O(state=absent) the name is enough.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the setting. Letter case is ignored, and the spelling on the app is kept.
        type: str
        required: true
      vault:
        description: The name or the URL of the vault.
        type: str
      secret_name:
        description: The name of the secret in that vault.
        type: str
      version:
        description: A version of that secret. By default the app follows the newest.
        type: str
      secret_uri:
        description: The URL of the secret, with or without a version.
        type: str
      reference:
        description: A whole reference, in either of Azure's two syntaxes.
        type: str
      sticky:
        description:
          - Whether the setting stays with its slot in a swap. By default this is left as it is.
          - Azure keeps one list of sticky names for the app and all its slots. Flex Consumption and Container Apps
            have no slots, so there it is ignored.
          - A swap moves the other settings, and no identity. So on a slot the task warns of each reference that is
            not sticky and that production's identity has no grant for.
          - C(WEBSITE_CONTENTSHARE) must not be sticky, so that is refused.
        type: bool
      migrate:
        description:
          - Copy the present plain value of the setting into the secret first, so that no playbook ever holds it.
          - A secret that exists with another value is not overwritten, and the task fails before any write.
        type: bool
        default: false
  connection_strings:
    description:
      - The app's connection strings, each given as an item of O(settings) is. The limit of 200 covers both lists.
      - They are proved in the same way, and take one more write.
    type: list
    elements: dict
    default: []
    version_added: 1.1.0
    suboptions:
      name:
        description: The name of the connection string. Letter case is ignored, and the spelling on the app is kept.
        type: str
        required: true
      type:
        description:
          - Its type, which decides the prefix of the variable that the app reads.
          - By default it keeps the type that it has, and a new one is V(Custom).
        type: str
        choices: [ApiHub, Custom, DocDb, EventHub, MySql, NotificationHub, PostgreSQL, RedisCache,
                  SQLAzure, SQLServer, ServiceBus]
      vault:
        description: As O(settings[].vault).
        type: str
      secret_name:
        description: As O(settings[].secret_name).
        type: str
      version:
        description: As O(settings[].version).
        type: str
      secret_uri:
        description: As O(settings[].secret_uri).
        type: str
      reference:
        description: As O(settings[].reference).
        type: str
      sticky:
        description: As O(settings[].sticky).
        type: bool
      migrate:
        description: As O(settings[].migrate).
        type: bool
        default: false
  allow_unresolved:
    description:
      - Other settings and connection strings that may stop resolving.
      - Any write makes Azure fetch every reference again. So the task refuses to write while another reference has
        lost its grant or its secret, and fails if one stops resolving. Those named here are not looked at.
    type: list
    elements: str
    default: []
    version_added: 1.1.0
  state:
    description:
      - V(absent) deletes the named settings, whatever they hold, and their sticky marks unless another slot has the
        setting too. Secrets, grants and identities stay.
    type: str
    choices: [present, absent]
    default: present
  identity:
    description:
      - The identity that fetches B(every) reference of the app. V(system), the resource id of a user-assigned
        identity, or the name of one in O(resource_group). It is attached if need be, and the others stay attached.
      - The change is refused if the vault shows that the new identity has no grant for a Key Vault reference that
        works, in the settings or the connection strings.
      - Azure can't try an identity without using it. If a reference fails for a cause that the vault does not show,
        it is down until the task has put the former identity back.
    type: str
  grant:
    description:
      - Let the identity read the secrets, as M(lastmile.cloud.key_vault_access) does. An app that has no identity
        gets a system-assigned one.
      - When O(identity) changes, this covers the secrets of the app's other working references too.
    type: bool
    default: false
  whole_vault:
    description:
      - Lets O(grant) open every secret of a vault that uses access policies, since a policy can't name single ones.
      - Without it such a grant is refused before any write. Not needed if the identity has its policy already.
    type: bool
    default: false
    version_added: 2.0.0
  grant_wait:
    description:
      - The seconds that a new grant may take to act. By default 600 with O(grant=true), and otherwise 0.
      - A denied reference is tried again for this long. Before the identity changes under working references, the
        whole time is waited out, since a try that came too early would take them down.
    type: int
  verify:
    description: V(false) writes once, proves nothing, not even a change of O(identity), and checks no other reference.
    type: bool
    default: true
  refresh:
    description: Make Azure fetch every reference again now, and not within a day. Use it after rotating a secret.
    type: bool
    default: false
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
attributes:
  check_mode:
    details: Can't tell whether a new reference would resolve, since only a write makes Azure try.
  idempotent:
    details: With O(refresh=true) every run is a change.
requirements:
  - azure-keyvault-secrets
notes:
  - When the content share's settings become references, C(WEBSITE_SKIP_CONTENTSHARE_VALIDATION) is set to 1 in the
    same write. Azure then neither checks nor creates the share.
  - C(AzureWebJobsSecretStorageType) is a different feature. It chooses where the host keeps function keys, and
    references do not need it.
seealso:
  - module: lastmile.cloud.functionapp_kv_info
  - module: lastmile.cloud.key_vault_access
"""

EXAMPLES = r"""
- name: Move both storage keys out of the app and into the vault
  lastmile.cloud.functionapp_kv_settings:
    resource_group: prod
    app: orders
    grant: true
    settings:
      - {name: AzureWebJobsStorage, vault: prod-vault, secret_name: orders-storage, migrate: true}
      - {name: WEBSITE_CONTENTAZUREFILECONNECTIONSTRING, vault: prod-vault, secret_name: orders-content, migrate: true}

- name: Give the staging slot a database of its own
  lastmile.cloud.functionapp_kv_settings:
    resource_group: prod
    app: orders
    slot: staging
    settings:
      - name: DATABASE_URL
        secret_uri: https://staging-vault.vault.azure.net/secrets/database-url
        sticky: true

- name: Move a connection string, which keeps its type
  lastmile.cloud.functionapp_kv_settings:
    resource_group: prod
    app: orders
    connection_strings:
      - {name: Orders, vault: prod-vault, secret_name: orders-sql, migrate: true}

- name: Pick up a rotated secret now
  lastmile.cloud.functionapp_kv_settings:
    resource_group: prod
    app: orders
    refresh: true
"""

RETURN = r"""
references:
  description: The status of each setting and connection string given. Empty with O(verify=false) or O(state=absent).
  returned: once the app has been read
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
summary:
  description: What changed, by name, in one line for a person to read.
  returned: once the change has been made, or in check mode predicted
  type: str
  version_added: 1.1.0
ready:
  description: Whether every setting given is live and resolves. False with O(verify=false), which does not look.
  returned: once the app has been read
  type: bool
identity:
  description: What fetches the references, V(SystemAssigned) or the resource id of a user-assigned identity.
  returned: once the app has been read, with O(state=present)
  type: str
principal_id:
  description: The principal id of that identity, for M(lastmile.cloud.key_vault_access). Null while the app lacks it.
  returned: once the app has been read, with O(state=present)
  type: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._azure.functions.apply import manage_settings
from ..module_utils._azure.functions.masking import SettingsModule
from ..module_utils._azure.functions.options import CONNECTION_SPEC, SETTING_SPEC
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, run


def main() -> None:
    spec = {
        "settings": {"type": "list", "elements": "dict", "default": [], "options": SETTING_SPEC},
        "connection_strings": {"type": "list", "elements": "dict", "default": [], "options": CONNECTION_SPEC},
        "allow_unresolved": {"type": "list", "elements": "str", "default": []},
        "identity": {"type": "str"},
        "grant": {"type": "bool", "default": False},
        "whole_vault": {"type": "bool", "default": False},
        "grant_wait": {"type": "int"},
        "verify": {"type": "bool", "default": True},
        "refresh": {"type": "bool", "default": False},
    }
    run(
        SettingsModule({**APP_SPEC, **spec, **STATE_SPEC, **TIMEOUT_SPEC, **AZURE_SPEC}, supports_check_mode=True),
        manage_settings,
    )


if __name__ == "__main__":
    main()
