---
- name: App Service links a certificate from Key Vault
  hosts: localhost
  gather_facts: false
  module_defaults:
    lastmile.cloud.appservice_certificate:
      resource_group: "{{ target_resource_group }}"
      app: "{{ target_app }}"
      name: lastmile-test
  vars:
    target_resource_group: web
    target_app: portal
    target_secret_id: https://certs.vault.azure.net/secrets/site
  tasks:
    - name: Change the cloud, and put it back
      block:
        - name: Link the certificate, twice
          lastmile.cloud.appservice_certificate:
            key_vault_secret_id: "{{ target_secret_id }}"
          loop: [first, again]
          register: linked

        - name: Only the first time changed anything
          ansible.builtin.assert:
            that: linked.results | map(attribute='changed') | list == [true, false]
      always:
        - name: Delete the link
          lastmile.cloud.appservice_certificate:
            state: absent
