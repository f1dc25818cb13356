---
- name: Hand the records to your own tasks
  ansible.builtin.include_tasks:
    file: "{{ common_https_pass.dns.tasks_file | default(lookup('ansible.builtin.vars', common_role ~ '_dns_tasks_file', default='')) }}"
  vars:  # noqa: var-naming[no-role-prefix] the user's file reads these
    dns_records: "{{ common_https_pass.dns.records }}"
    dns_state: "{{ common_https_pass.dns.state }}"

- name: Continue after the DNS change
  ansible.builtin.import_tasks: pass.yml
  vars:
    common_https_dns_outcome: {}
