---
# The source of this role's defaults and argument spec. See tests/generate/roles.py.
short_description: Get and renew certificates by ACME, into Azure Key Vault
version_added: 2.0.0
description:
  - Orders each certificate that is missing or due, proves its names by DNS, and merges it into the vault, which makes
    the key. Run it every day. With nothing due it writes nothing.
  - Sets C(key_vault_acme_result), also on failure, with C(changed), C(failed), C(records) (those that owners have yet
    to make) and C(certificates). Each of those has C(name), C(domains), C(status), C(reason), C(message),
    C(secret_id) (with no version), C(not_after) and C(renew_at).
  - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure).
  - State V(absent) deletes the certificates that the role made, unless a visitor is still shown them. It purges nothing.
module: _key_vault_acme
engine: true
without: [dns_takeover, dns_fallback]
options:
  certificates:
    description: The certificates, at most 5000. Each has C(domains), a list that may hold wildcards, and perhaps C(name),
      its name in the vault.
  eab_hmac_key:
    no_log: true
