---
- name: Change the records in Cloud DNS
  lastmile.cloud.gcp_dns_records:
    records: "{{ common_https_pass.dns.records }}"
    state: "{{ common_https_pass.dns.state }}"
    overwrite: "{{ common_https_pass.dns.overwrite }}"
    hide_wildcard: "{{ common_https_pass.dns.hide_wildcard }}"
    exclusive: true
    target_names: "{{ common_https_pass.dns.target_names }}"
    zone_project: "{{ common_https_pass.dns.project }}"
    on_unready: "{{ 'report' if common_https_pass.dns.state == 'present' else 'fail' }}"
  register: common_https_dns
  check_mode: "{{ common_https_pass.dns.check_mode }}"
  changed_when: common_https_dns is changed and not common_https_pass.dns.dry_run

- name: Continue after the DNS change
  ansible.builtin.import_tasks: pass.yml
  vars:
    common_https_dns_outcome: "{{ common_https_dns }}"
