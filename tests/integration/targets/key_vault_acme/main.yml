---
- name: The role key_vault_acme
  hosts: localhost
  gather_facts: false
  vars:
    target_vault: certs
    target_domain: trial.example.org
    target_directory: https://acme-staging-v02.api.letsencrypt.org/directory
    target_terms_agreed: true
    key_vault_acme_vault: "{{ target_vault }}"
    key_vault_acme_directory: "{{ target_directory }}"
    key_vault_acme_terms_agreed: "{{ target_terms_agreed }}"
    key_vault_acme_dns: azure
    key_vault_acme_certificates: [{name: "{{ trial_name }}", domains: "{{ trial_domains }}"}]
  tasks:
    - name: Choose a new name, since a deleted certificate holds its own for a while
      ansible.builtin.set_fact:
        trial_name: lastmile-test-{{ 1000000000 | random }}

    - name: Change the cloud, and put it back
      block:
        - name: Get a certificate
          ansible.builtin.include_role:
            name: lastmile.cloud.key_vault_acme
          vars:
            trial_domains: ["{{ target_domain }}"]

        - name: It is in the vault
          ansible.builtin.assert:
            that:
              - key_vault_acme_result is changed
              - key_vault_acme_result.certificates[0].secret_id.endswith('/secrets/' ~ trial_name)

        - name: Add its wildcard, which makes a second version
          ansible.builtin.include_role:
            name: lastmile.cloud.key_vault_acme
          vars:
            trial_domains: ["{{ target_domain }}", "*.{{ target_domain }}"]

        - name: Ask for the same again
          ansible.builtin.include_role:
            name: lastmile.cloud.key_vault_acme
          vars:
            trial_domains: ["*.{{ target_domain }}", "{{ target_domain }}"]

        - name: The vault has both names, so nothing changed
          ansible.builtin.assert:
            that: key_vault_acme_result is not changed
      always:
        - name: Delete the certificate
          ansible.builtin.include_role:
            name: lastmile.cloud.key_vault_acme
          vars:
            trial_domains: ["{{ target_domain }}"]
            key_vault_acme_state: absent

    - name: It is gone
      ansible.builtin.assert:
        that: key_vault_acme_result.removed == [target_domain]
