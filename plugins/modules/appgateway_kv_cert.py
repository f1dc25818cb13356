#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appgateway_kv_cert
short_description: Add, repoint or remove Key Vault certificates on a shared Application Gateway
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Changes the certificates that are named, and the certificate of the listeners that are named, and nothing else.
  - A secret that is new to the gateway is first tried beside the old one, so a bad one never reaches a visitor.
  - Uploaded certificates are never changed or removed.
options:
  certificates:
    description: The certificates, at most 200.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: Its name on the gateway. Names that start with C(lm1.) belong to M(lastmile.cloud.appgateway_site).
        type: str
        required: true
      key_vault_secret_id:
        description:
          - The URL of the certificate in Key Vault, or of its secret. Needed for a new certificate.
          - Without a version the gateway renews it by itself. With one it stays on that version.
        type: str
      listeners:
        description: Existing HTTPS or TLS listeners to put it on. Any others that have it keep it.
        type: list
        elements: str
  state:
    description: V(absent) refuses a certificate that a listener uses.
    type: str
    choices: [present, absent]
    default: present
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._appgateway
  - lastmile.cloud._common
  - lastmile.cloud._common.timeout
  - lastmile.cloud._common.unready
  - lastmile.cloud._common.untrusted
  - lastmile.cloud._common.visit
notes:
  - Each wait for the gateway takes up to 1800 seconds, unless O(wait_timeout) is given. That does not shorten
    the wait for a write that changes a name which is being served.
  - A write that leaves the gateway C(Failed) is undone. A gateway found C(Failed) is written once more, which
    heals it or shows the cause. In check mode it fails the task.
  - Azure tries a secret only in a write, so check mode can't tell whether the gateway will be able to read one.
  - O(visit) checks a certificate against its listeners' host names. For a listener that takes every name, those are
    the names in its present certificate.
requirements:
  - idna
seealso:
  - module: lastmile.cloud.appgateway_site
  - module: lastmile.cloud.key_vault_access
"""

EXAMPLES = r"""
- name: Move a listener to a certificate that renews by itself
  lastmile.cloud.appgateway_kv_cert:
    resource_group: prod
    gateway: edge
    certificates:
      - name: contoso-vault
        key_vault_secret_id: https://gateway-certs.vault.azure.net/secrets/contoso
        listeners: [contoso-listener]

- name: Remove a certificate that no listener uses
  lastmile.cloud.appgateway_kv_cert:
    resource_group: prod
    gateway: edge
    certificates: [{name: contoso-old}]
    state: absent
"""

RETURN = r"""
ready:
  description: The names of the certificates that are as asked.
  returned: unless the gateway itself is at fault
  type: list
  elements: str
certificates:
  description: Each certificate that was named, as the gateway now has it.
  returned: unless the gateway itself is at fault
  type: list
  elements: dict
  contains:
    name:
      description: Its name.
      type: str
    status:
      description: V(present), V(absent) or V(failed).
      type: str
    reason:
      description: A stable code for why it failed, or V(ok).
      type: str
    message:
      description: What was found and what to do, or empty.
      type: str
    key_vault_secret_id:
      description: The secret that the gateway reads, or null.
      type: str
    listeners:
      description: Every listener that uses it.
      type: list
      elements: str
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.gateway.apply import COMMON_SPEC
from ..module_utils._azure.gateway.certificate_plan import CERTIFICATES_SPEC
from ..module_utils._azure.gateway.jobs import manage_certificates
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    module = MaskingModule({"certificates": CERTIFICATES_SPEC, **COMMON_SPEC, **AZURE_SPEC}, supports_check_mode=True)
    run(module, manage_certificates)


if __name__ == "__main__":
    main()
