---
# Written by `make generate`. To change it, see tests/generate/roles.py.
key_vault_acme_purge: false
key_vault_acme_visit: true
key_vault_acme_email: ''
key_vault_acme_terms_agreed: false
key_vault_acme_directory: https://acme-v02.api.letsencrypt.org/directory
key_vault_acme_profile: ''
key_vault_acme_eab_kid: ''
key_vault_acme_eab_hmac_key: ''
key_vault_acme_account_vault: ''
key_vault_acme_challenge_domain: ''
key_vault_acme_dns_check: true
key_vault_acme_state: present
key_vault_acme_dns: external
key_vault_acme_dns_subscription_id: ''
key_vault_acme_dns_resource_group: ''
key_vault_acme_dns_project: ''
key_vault_acme_dns_tasks_file: ''
key_vault_acme_instructions_dir: ''
key_vault_acme_wait: true
key_vault_acme_wait_timeout: ''
key_vault_acme_on_unready: fail
key_vault_acme_allow_untrusted: false
