---
- name: Reach the sandbox
  ansible.builtin.import_playbook: ../shared/start.yml

- name: A wildcard certificate
  hosts: localhost
  gather_facts: false
  environment: "{{ sandbox_environment }}"
  roles:
    - role: lastmile.cloud.key_vault_acme
      key_vault_acme_vault: certs
      key_vault_acme_certificates: [{name: wildcard, domains: ["*.example.org"]}]
      key_vault_acme_terms_agreed: true
      key_vault_acme_dns: azure
