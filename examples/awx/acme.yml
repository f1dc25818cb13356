---
- name: A certificate by ACME, in Key Vault
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    # AWX lists localhost in the inventory, so Ansible would look for a Python of its own, which lacks the SDKs.
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  roles:
    - role: lastmile.cloud.key_vault_acme
      key_vault_acme_certificates: [{name: "{{ certificate }}", domains: "{{ domains }}"}]
