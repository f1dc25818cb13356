#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: containerapp_certificate
short_description: Put a certificate of your own in a container app's environment
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Uploads PEM or PFX content, or links a Key Vault certificate. For wildcards, private apps and names behind a CDN.
  - A trusted certificate is not replaced by one that this machine does not trust, unless O(allow_untrusted) is set.
  - Nothing is sent while the thumbprint and chain, or the secret and identity, are those already there.
  - Checks the key, the dates and the names first. New content must cover every name that the certificate serves.
  - Bind it with M(lastmile.cloud.containerapp_custom_domain) or the role C(lastmile.cloud.containerapp_https).
options:
  name:
    description: The certificate's name in the environment.
    type: str
    required: true
  state:
    description: V(absent) deletes it, unless it is in use.
    type: str
    choices: [present, absent]
    default: present
  pem:
    description: The text of the certificate, its chain and its private key, in any order. At most 1 MiB.
    type: str
  pfx:
    description: A PFX file's content in base64, as M(ansible.builtin.slurp) returns it. At most 1 MiB.
    type: str
  certificate_password:
    description: The password of the PFX file or of the PEM key.
    type: str
  key_vault_secret_id:
    description: The URL of a Key Vault certificate or of its secret. Without a version, Azure follows its renewals.
    type: str
  identity:
    description:
      - The identity of the B(environment) that reads the secret. V(system), or a user-assigned identity's resource id.
      - By default V(system).
    type: str
requirements:
  - cryptography
  - idna
extends_documentation_fragment:
  - lastmile.cloud._containerapp
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
"""

EXAMPLES = r"""
- name: Upload a wildcard certificate
  lastmile.cloud.containerapp_certificate:
    resource_group: prod
    app: shop
    name: wildcard
    pem: |
      {{ lookup('ansible.builtin.file', 'fullchain.pem') }}
      {{ lookup('ansible.builtin.file', 'key.pem') }}

- name: Link a certificate that Key Vault renews
  lastmile.cloud.containerapp_certificate:
    resource_group: prod
    app: shop
    name: from-vault
    key_vault_secret_id: https://prod-vault.vault.azure.net/secrets/shop
    identity: system
"""

RETURN = r"""
certificate:
  description: The certificate; null with O(state=absent).
  returned: success
  type: dict
  contains:
    id:
      description: Its resource id.
      type: str
    name:
      description: Its name.
      type: str
    thumbprint:
      description: Its SHA-1 thumbprint.
      type: str
    names:
      description: The host names that it covers.
      type: list
      elements: str
    expires:
      description: When it expires, in ISO 8601.
      type: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.containerapps.api import APP_SPEC
from ..module_utils._azure.containerapps.own_certificate import manage_certificate
from ..module_utils._https.visit import VISIT_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    spec = {
        "name": {"type": "str", "required": True},
        "pem": {"type": "str", "no_log": True},
        "pfx": {"type": "str", "no_log": True},
        "certificate_password": {"type": "str", "no_log": True},
        "key_vault_secret_id": {"type": "str", "no_log": False},
        "identity": {"type": "str"},
    }
    module = MaskingModule(
        APP_SPEC | UNTRUSTED_SPEC | spec | VISIT_SPEC | STATE_SPEC | TIMEOUT_SPEC | AZURE_SPEC,
        mutually_exclusive=[("pem", "pfx", "key_vault_secret_id")],
        supports_check_mode=True,
    )
    run(module, manage_certificate)


if __name__ == "__main__":
    main()
