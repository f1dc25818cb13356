#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: appgateway_site
short_description: Add customers' HTTPS sites to a shared Application Gateway, and leave the others alone
version_added: 1.0.0
author: The lastmile.cloud maintainers (@lastmile-cloud)
description:
  - Gives each site a Key Vault certificate, an HTTPS listener, a rule, and its backends' pools, settings and probes.
  - Any number of sites is one write. When a serving site moves to a secret that is new to the gateway, a write
    before it tries that secret beside the old one.
  - A change that gives a name a wrong, expired or newly untrusted certificate is taken back. So is one after which a
    path that answered gives 502.
  - A site's parts are named C(lm1.SITE.PART). Nothing else is changed or removed.
extends_documentation_fragment:
  - lastmile.cloud._azure
  - lastmile.cloud._appgateway
  - lastmile.cloud._appgateway.sites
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
seealso:
  - module: lastmile.cloud.appgateway_kv_cert
  - module: lastmile.cloud.key_vault_access
"""

EXAMPLES = r"""
- name: Add a customer with two products
  lastmile.cloud.appgateway_site:
    resource_group: prod
    gateway: edge
    sites:
      - name: fabrikam
        host_names: [fabrikam.example.com]
        key_vault_secret_id: https://gateway-certs.vault.azure.net/secrets/fabrikam
        redirect_http: true
        backend: {addresses: [10.0.2.4], port: 8080}
        paths:
          - name: shop
            paths: [/shop/*]
            backend:
              addresses: [shop.azurewebsites.net]
              host_name: shop.azurewebsites.net
              override_path: /fabrikam/
              probe: {path: /health}
          - name: billing
            paths: [/billing/*]
            backend:
              addresses: [10.0.2.5]
              protocol: http
              probe: {host: billing.internal.example.com, path: /ready}

- name: Move it to another certificate, and change nothing else
  lastmile.cloud.appgateway_site:
    resource_group: prod
    gateway: edge
    sites:
      - name: fabrikam
        key_vault_secret_id: https://gateway-certs.vault.azure.net/secrets/fabrikam-ev

- name: Remove it
  lastmile.cloud.appgateway_site:
    resource_group: prod
    gateway: edge
    sites: [{name: fabrikam}]
    state: absent
"""

RETURN = r"""
ready:
  description: The names of the sites that are as asked.
  returned: unless the gateway itself is at fault
  type: list
  elements: str
sites:
  description: Each site that was named, as the gateway now has it.
  returned: unless the gateway itself is at fault
  type: list
  elements: dict
  contains:
    name:
      description: Its name.
      type: str
    status:
      description: V(live) (on a running, provisioned gateway; DNS is not looked at), V(absent) or V(failed).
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
    host_names:
      description: The names on its listener.
      type: list
      elements: str
    listener:
      description: The name of its HTTPS listener, or null.
      type: str
    priority:
      description: The priority of that listener's rule, or null.
      type: int
"""

from ..module_utils._azure.auth import AZURE_SPEC
from ..module_utils._azure.gateway.apply import COMMON_SPEC
from ..module_utils._azure.gateway.jobs import manage_sites
from ..module_utils._azure.gateway.options import SITES_SPEC
from ..module_utils._masking import MaskingModule
from ..module_utils._task import run


def main() -> None:
    module = MaskingModule({"sites": SITES_SPEC, **COMMON_SPEC, **AZURE_SPEC}, supports_check_mode=True)
    run(module, manage_sites)


if __name__ == "__main__":
    main()
