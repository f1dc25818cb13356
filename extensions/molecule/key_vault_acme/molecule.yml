---
# The settings are in ../config.yml.
scenario:
  name: key_vault_acme
