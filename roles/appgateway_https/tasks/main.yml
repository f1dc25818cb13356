---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: appgateway_https
    common_options:
      resource_group: "{{ appgateway_https_resource_group }}"
      gateway: "{{ appgateway_https_gateway }}"
      sites: "{{ appgateway_https_sites }}"
      grant: "{{ appgateway_https_grant }}"
      grant_wait: "{{ appgateway_https_grant_wait }}"
      whole_vault: "{{ appgateway_https_whole_vault }}"
      acme: "{{ appgateway_https_acme }}"
      api_version: "{{ appgateway_https_api_version }}"
      allow_start: "{{ appgateway_https_allow_start }}"
      allow_ingress_controller: "{{ appgateway_https_allow_ingress_controller }}"
      state: "{{ appgateway_https_state }}"
      dns_check: "{{ appgateway_https_dns_check }}"
      dns_takeover: "{{ appgateway_https_dns_takeover }}"
      take_from: "{{ appgateway_https_take_from }}"
      behind_proxy: "{{ appgateway_https_behind_proxy }}"
      dns: "{{ appgateway_https_dns }}"
      dns_fallback: "{{ appgateway_https_dns_fallback }}"
      dns_subscription_id: "{{ appgateway_https_dns_subscription_id }}"
      dns_resource_group: "{{ appgateway_https_dns_resource_group }}"
      dns_project: "{{ appgateway_https_dns_project }}"
      dns_tasks_file: "{{ appgateway_https_dns_tasks_file }}"
      instructions_dir: "{{ appgateway_https_instructions_dir }}"
      wait: "{{ appgateway_https_wait }}"
      wait_timeout: "{{ appgateway_https_wait_timeout }}"
      on_unready: "{{ appgateway_https_on_unready }}"
      allow_untrusted: "{{ appgateway_https_allow_untrusted }}"
      visit: "{{ appgateway_https_visit }}"
