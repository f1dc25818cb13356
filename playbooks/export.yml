---
# Writes the list of the custom domains that the cloud has now, for the playbook reconcile. See docs/existing-estate.md.
- name: Export the customer list
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
  tasks:
    - name: Read the front ends and write the list
      lastmile.cloud._export:
        file: "{{ export_file | default('customers.csv') }}"
        resource_groups: "{{ export_resource_groups | default([], true) }}"
        projects: "{{ export_projects | default([], true) }}"
