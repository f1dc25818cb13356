---
# Written by `make generate`. To change it, see tests/generate/roles.py.
functionapp_secrets_slot: production
functionapp_secrets_allow_unresolved: []
functionapp_secrets_state: present
functionapp_secrets_identity: ''
functionapp_secrets_grant: false
functionapp_secrets_whole_vault: false
functionapp_secrets_grant_wait: ''
functionapp_secrets_refresh: false
functionapp_secrets_wait_timeout: ''
