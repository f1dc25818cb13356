---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: gcp_https
    common_options:
      name: "{{ gcp_https_name }}"
      domains: "{{ gcp_https_domains if query('ansible.builtin.varnames', '^gcp_https_domains$') else omit }}"
      state: "{{ gcp_https_state }}"
      remove_certificate: "{{ gcp_https_remove_certificate }}"
      target_https_proxies: "{{ gcp_https_target_https_proxies }}"
      target_ssl_proxies: "{{ gcp_https_target_ssl_proxies }}"
      replaces: "{{ gcp_https_replaces }}"
      wait: "{{ gcp_https_wait }}"
      settle_time: "{{ gcp_https_settle_time }}"
      drain_time: "{{ gcp_https_drain_time }}"
      purge: "{{ gcp_https_purge }}"
      max_removals: "{{ gcp_https_max_removals }}"
      wait_timeout: "{{ gcp_https_wait_timeout }}"
      on_unready: "{{ gcp_https_on_unready }}"
      dns_check: "{{ gcp_https_dns_check }}"
      dns_takeover: "{{ gcp_https_dns_takeover }}"
      behind_proxy: "{{ gcp_https_behind_proxy }}"
      dns: "{{ gcp_https_dns }}"
      dns_fallback: "{{ gcp_https_dns_fallback }}"
      dns_subscription_id: "{{ gcp_https_dns_subscription_id }}"
      dns_resource_group: "{{ gcp_https_dns_resource_group }}"
      dns_project: "{{ gcp_https_dns_project or gcp_https_project | default('') }}"
      dns_tasks_file: "{{ gcp_https_dns_tasks_file }}"
      instructions_dir: "{{ gcp_https_instructions_dir }}"
      visit: "{{ gcp_https_visit }}"
      project: "{{ gcp_https_project if query('ansible.builtin.varnames', '^gcp_https_project$') else omit }}"
