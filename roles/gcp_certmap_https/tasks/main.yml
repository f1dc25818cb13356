---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: gcp_certmap_https
    common_options:
      name: "{{ gcp_certmap_https_name }}"
      domains: "{{ gcp_certmap_https_domains if query('ansible.builtin.varnames', '^gcp_certmap_https_domains$') else omit }}"
      target_https_proxies: "{{ gcp_certmap_https_target_https_proxies }}"
      remove_map: "{{ gcp_certmap_https_remove_map }}"
      settle_time: "{{ gcp_certmap_https_settle_time }}"
      drain_time: "{{ gcp_certmap_https_drain_time }}"
      dns_check: "{{ gcp_certmap_https_dns_check }}"
      purge: "{{ gcp_certmap_https_purge }}"
      max_removals: "{{ gcp_certmap_https_max_removals }}"
      purge_wait: "{{ gcp_certmap_https_purge_wait }}"
      wait_timeout: "{{ gcp_certmap_https_wait_timeout }}"
      on_unready: "{{ gcp_certmap_https_on_unready }}"
      visit: "{{ gcp_certmap_https_visit }}"
      state: "{{ gcp_certmap_https_state }}"
      dns_takeover: "{{ gcp_certmap_https_dns_takeover }}"
      take_from: "{{ gcp_certmap_https_take_from }}"
      behind_proxy: "{{ gcp_certmap_https_behind_proxy }}"
      dns: "{{ gcp_certmap_https_dns }}"
      dns_fallback: "{{ gcp_certmap_https_dns_fallback }}"
      dns_subscription_id: "{{ gcp_certmap_https_dns_subscription_id }}"
      dns_resource_group: "{{ gcp_certmap_https_dns_resource_group }}"
      dns_project: "{{ gcp_certmap_https_dns_project or gcp_certmap_https_project | default('') }}"
      dns_tasks_file: "{{ gcp_certmap_https_dns_tasks_file }}"
      instructions_dir: "{{ gcp_certmap_https_instructions_dir }}"
      wait: "{{ gcp_certmap_https_wait }}"
      project: "{{ gcp_certmap_https_project if query('ansible.builtin.varnames', '^gcp_certmap_https_project$') else omit }}"
