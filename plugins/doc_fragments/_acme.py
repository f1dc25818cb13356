# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  vault:
    description: The name, URL or resource id of the key vault that keeps the certificates.
    type: str
    required: true
  certificates:
    description: The certificates, at most 5000.
    type: list
    elements: dict
    required: true
    suboptions:
      domains:
        description: Its names, at most 100. Wildcards are allowed.
        type: list
        elements: raw
      name:
        description: Its name in the vault. By default one that is made from its first domain.
        type: str
  email:
    description: The contact address of a new account.
    type: str
  terms_agreed:
    description: Whether you agree to the authority's terms of service. Nothing is ordered without it.
    type: bool
    default: false
  directory:
    description: The URL of the authority's ACME directory. By default Let's Encrypt's.
    type: str
    default: https://acme-v02.api.letsencrypt.org/directory
  profile:
    description: One of the authority's profiles, such as V(tlsserver). It applies from the next order on.
    type: str
  eab_kid:
    description: The key id for external account binding, where the authority asks for one.
    type: str
  eab_hmac_key:
    description: The key that goes with O(eab_kid), as the authority gave it.
    type: str
  account_vault:
    description: The vault for the account key. By default O(vault), whose readers can then read the key too.
    type: str
  challenge_domain:
    description:
      - A name in one of your zones, such as V(acme.example.com), beneath which customers' proofs are written.
      - The owner of each such name makes one CNAME that leads there, and keeps it.
    type: str
requirements:
  - acme
  - azure-keyvault-secrets
"""

    ROLE = r"""
options:
  acme:
    description:
      - Settings as for the role key_vault_acme, without its prefix. They are C(vault), C(terms_agreed), and perhaps
        C(email), C(directory), C(profile), C(eab_kid), C(eab_hmac_key), C(account_vault), C(challenge_domain) and
        C(certificates).
      - With them, a name that has no other way to a certificate gets one by ACME. B(The role must then run every day),
        to renew it.
    type: dict
    version_added: 2.0.0
    suboptions:
      vault:
        description: The name, URL or resource id of the key vault that keeps the certificates.
        type: str
      certificates:
        description:
          - Certificates for the listed names that they cover, even where a managed one would do.
        type: list
        elements: dict
        suboptions:
          domains:
            description: Its names, at most 100. Wildcards are allowed.
            type: list
            elements: raw
          name:
            description: Its name in the vault. By default one that is made from its first domain.
            type: str
      email:
        description: The contact address of a new account.
        type: str
      terms_agreed:
        description: Whether you agree to the authority's terms of service. Nothing is ordered without it.
        type: bool
        default: false
      directory:
        description: The URL of the authority's ACME directory. By default Let's Encrypt's.
        type: str
        default: https://acme-v02.api.letsencrypt.org/directory
      profile:
        description: One of the authority's profiles, such as V(tlsserver). It applies from the next order on.
        type: str
      eab_kid:
        description: The key id for external account binding, where the authority asks for one.
        type: str
      eab_hmac_key:
        description: The key that goes with C(eab_kid), as the authority gave it.
        type: str
      account_vault:
        description:
          - The vault for the account key.
          - By default C(vault), whose readers can then read the key too.
        type: str
      challenge_domain:
        description:
          - A name in one of your zones, such as V(acme.example.com), beneath which customers' proofs go.
          - The owner of each such name makes one CNAME that leads there, and keeps it.
        type: str
"""
