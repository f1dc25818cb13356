---
major_changes:
  - >-
    The new role ``key_vault_acme`` gets and renews certificates by ACME, into Azure Key Vault. It replaces
    ``examples/lets-encrypt.yml``. See ``docs/acme.md``.
  - >-
    ``appgateway_https``, ``containerapp_https`` and ``appservice_https`` have ``acme``, which gets a certificate for a name
    that has no other way to one, and renews it on later runs.
minor_changes:
  - The audit says which certificates by ACME will fail to renew, are overdue, or are renewed but not served yet.
