---
major_changes:
  - >-
    The new role ``key_vault_acme`` gets and renews certificates by ACME, into Azure Key Vault. It replaces
    ``examples/lets-encrypt.yml``. See ``docs/acme.md``.
