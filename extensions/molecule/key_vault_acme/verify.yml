---
- name: Reach the sandbox
  ansible.builtin.import_playbook: ../shared/start.yml

- name: Verify
  hosts: localhost
  gather_facts: false
  environment: "{{ sandbox_environment }}"
  tasks:
    - name: Read what the sandbox has
      ansible.builtin.uri:
        url: https://sandbox.test/state
      register: cloud

    - name: The vault has one version, for the wildcard
      ansible.builtin.assert:
        that: cloud.json.vault_certificates.certs.wildcard.versions | map(attribute='names') | list == [['*.example.org']]
