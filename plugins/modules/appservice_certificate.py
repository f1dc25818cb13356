#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appservice_certificate
short_description: Store or replace a certificate of your own for a web app or function app
version_added: 1.1.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Uploads PEM or PFX content, or links a Key Vault certificate. For wildcards, CDNs and moves with no gap.
  - A trusted certificate is not replaced by one that this machine does not trust, unless O(allow_untrusted) is set.
  - Nothing is sent while the thumbprint and chain, or the vault and secret, are those already there.
  - New content must cover every name that the certificate serves. It is stored beside the old one, those names move
    to it in place on every app and slot that shares it, and the old one goes once the new one was seen.
  - Bind it with M(lastmile.cloud.appservice_custom_domain) or the role C(lastmile.cloud.appservice_https).
options:
  name:
    description: Its name. Azure can't overwrite one in use, so a replacement is stored as C(NAME-lastmile-HASH).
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
    description:
      - The URL of a Key Vault certificate or of its secret, without a version. Azure follows its renewals.
      - App Service's own principal reads it, not the app's identity.
    type: str
  vault:
    description: That vault's resource id. Needed only if you may not list it.
    type: str
requirements:
  - cryptography
  - idna
extends_documentation_fragment:
  - lastmile.cloud._appservice
  - lastmile.cloud._azure
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
"""

EXAMPLES = r"""
- name: Upload a wildcard certificate, or replace it
  lastmile.cloud.appservice_certificate:
    resource_group: prod
    app: portal
    name: wildcard
    pem: |
      {{ lookup('ansible.builtin.file', 'fullchain.pem') }}
      {{ lookup('ansible.builtin.file', 'key.pem') }}

- name: Link a certificate that Key Vault renews
  lastmile.cloud.appservice_certificate:
    resource_group: prod
    app: portal
    name: from-vault
    key_vault_secret_id: https://prod-vault.vault.azure.net/secrets/portal
"""

RETURN = r"""
certificate:
  description: The certificate; null with O(state=absent).
  returned: success
  type: dict
  contains:
    id:
      description: Its resource id, which changes when it is replaced.
      type: str
    name:
      description: The name to bind it by. It differs from O(name) only if Azure already held the content under another.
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

from ..module_utils._azure.appservice.own_certificate import manage_certificate
from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.functions.api import APP_SPEC
from ..module_utils._https.visit import VISIT_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import STATE_SPEC, TIMEOUT_SPEC, run
from ..module_utils._trust import UNTRUSTED_SPEC


def main() -> None:
    spec = {
        **{secret: {"type": "str", "no_log": True} for secret in ("pem", "pfx", "certificate_password")},
        "name": {"type": "str", "required": True},
        "key_vault_secret_id": {"type": "str", "no_log": False},
        "vault": {"type": "str"},
    }
    shared = APP_SPEC | STATE_SPEC | VISIT_SPEC | TIMEOUT_SPEC | AZURE_SPEC
    sources = [("pem", "pfx", "key_vault_secret_id")]
    run(
        MaskingModule(spec | UNTRUSTED_SPEC | shared, mutually_exclusive=sources, supports_check_mode=True),
        manage_certificate,
    )


if __name__ == "__main__":
    main()
