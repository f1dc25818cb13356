---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: key_vault_acme
    common_options:
      vault: "{{ key_vault_acme_vault }}"
      certificates: "{{ key_vault_acme_certificates }}"
      purge: "{{ key_vault_acme_purge }}"
      visit: "{{ key_vault_acme_visit }}"
      email: "{{ key_vault_acme_email }}"
      terms_agreed: "{{ key_vault_acme_terms_agreed }}"
      directory: "{{ key_vault_acme_directory }}"
      profile: "{{ key_vault_acme_profile }}"
      eab_kid: "{{ key_vault_acme_eab_kid }}"
      eab_hmac_key: "{{ key_vault_acme_eab_hmac_key }}"
      account_vault: "{{ key_vault_acme_account_vault }}"
      challenge_domain: "{{ key_vault_acme_challenge_domain }}"
      dns_check: "{{ key_vault_acme_dns_check }}"
      state: "{{ key_vault_acme_state }}"
      dns: "{{ key_vault_acme_dns }}"
      dns_subscription_id: "{{ key_vault_acme_dns_subscription_id }}"
      dns_resource_group: "{{ key_vault_acme_dns_resource_group }}"
      dns_project: "{{ key_vault_acme_dns_project }}"
      dns_tasks_file: "{{ key_vault_acme_dns_tasks_file }}"
      instructions_dir: "{{ key_vault_acme_instructions_dir }}"
      wait: "{{ key_vault_acme_wait }}"
      wait_timeout: "{{ key_vault_acme_wait_timeout }}"
      on_unready: "{{ key_vault_acme_on_unready }}"
      allow_untrusted: "{{ key_vault_acme_allow_untrusted }}"
