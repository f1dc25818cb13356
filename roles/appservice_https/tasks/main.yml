---
# Written by `make generate`. To change it, see tests/generate/roles.py.
- name: Make the cloud match the role's variables
  ansible.builtin.import_role:
    name: lastmile.cloud.common
    tasks_from: https
  vars:  # noqa: var-naming[no-role-prefix] these belong to the imported role
    common_role: appservice_https
    common_options:
      resource_group: "{{ appservice_https_resource_group }}"
      app: "{{ appservice_https_app }}"
      domains: "{{ appservice_https_domains }}"
      certificate: "{{ appservice_https_certificate }}"
      slot: "{{ appservice_https_slot }}"
      acme: "{{ appservice_https_acme }}"
      dns_check: "{{ appservice_https_dns_check }}"
      state: "{{ appservice_https_state }}"
      dns_takeover: "{{ appservice_https_dns_takeover }}"
      take_from: "{{ appservice_https_take_from }}"
      behind_proxy: "{{ appservice_https_behind_proxy }}"
      dns: "{{ appservice_https_dns }}"
      dns_fallback: "{{ appservice_https_dns_fallback }}"
      dns_subscription_id: "{{ appservice_https_dns_subscription_id }}"
      dns_resource_group: "{{ appservice_https_dns_resource_group }}"
      dns_project: "{{ appservice_https_dns_project }}"
      dns_tasks_file: "{{ appservice_https_dns_tasks_file }}"
      instructions_dir: "{{ appservice_https_instructions_dir }}"
      wait: "{{ appservice_https_wait }}"
      purge: "{{ appservice_https_purge }}"
      max_removals: "{{ appservice_https_max_removals }}"
      purge_wait: "{{ appservice_https_purge_wait }}"
      wait_timeout: "{{ appservice_https_wait_timeout }}"
      on_unready: "{{ appservice_https_on_unready }}"
      allow_untrusted: "{{ appservice_https_allow_untrusted }}"
      visit: "{{ appservice_https_visit }}"
