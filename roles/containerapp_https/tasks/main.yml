---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: containerapp_https
    common_options:
      resource_group: "{{ containerapp_https_resource_group }}"
      app: "{{ containerapp_https_app }}"
      domains: "{{ containerapp_https_domains }}"
      certificate: "{{ containerapp_https_certificate }}"
      validation: "{{ containerapp_https_validation }}"
      token_prefix: "{{ containerapp_https_token_prefix }}"
      acme: "{{ containerapp_https_acme }}"
      dns_check: "{{ containerapp_https_dns_check }}"
      state: "{{ containerapp_https_state }}"
      dns_takeover: "{{ containerapp_https_dns_takeover }}"
      take_from: "{{ containerapp_https_take_from }}"
      behind_proxy: "{{ containerapp_https_behind_proxy }}"
      dns: "{{ containerapp_https_dns }}"
      dns_fallback: "{{ containerapp_https_dns_fallback }}"
      dns_subscription_id: "{{ containerapp_https_dns_subscription_id }}"
      dns_resource_group: "{{ containerapp_https_dns_resource_group }}"
      dns_project: "{{ containerapp_https_dns_project }}"
      dns_tasks_file: "{{ containerapp_https_dns_tasks_file }}"
      instructions_dir: "{{ containerapp_https_instructions_dir }}"
      wait: "{{ containerapp_https_wait }}"
      purge: "{{ containerapp_https_purge }}"
      max_removals: "{{ containerapp_https_max_removals }}"
      purge_wait: "{{ containerapp_https_purge_wait }}"
      wait_timeout: "{{ containerapp_https_wait_timeout }}"
      on_unready: "{{ containerapp_https_on_unready }}"
      allow_untrusted: "{{ containerapp_https_allow_untrusted }}"
      visit: "{{ containerapp_https_visit }}"
