---
- name: Count the audit as failed until it has finished
  ansible.builtin.set_fact:
    audit_result: {changed: false, failed: true, passed: false}

- name: Read the apps, gateways and DNS zones in Azure
  when: audit_resource_groups | select | join | trim | length > 0
  lastmile.cloud._audit_azure:
    resource_groups: "{{ audit_resource_groups }}"
    domains: "{{ audit_domains }}"
    read_values: "{{ audit_plain_secrets | bool }}"
  register: audit_azure

- name: Read the proxies, certificates and DNS zones in Google Cloud
  when: audit_gcp_projects | select | join | trim | length > 0
  lastmile.cloud._audit_gcp:
    projects: "{{ audit_gcp_projects }}"
  register: audit_google

- name: Visit each name, and write the report
  lastmile.cloud._audit_report:
    inventories:
      - "{{ audit_azure.inventory | default({}) }}"
      - "{{ audit_google.inventory | default({}) }}"
    resource_groups: "{{ audit_resource_groups }}"
    gcp_projects: "{{ audit_gcp_projects }}"
    min_days: "{{ omit if audit_min_days is none or audit_min_days | string | trim == '' else audit_min_days }}"
    fail_on: "{{ audit_fail_on }}"
    ignore: "{{ audit_ignore }}"
    expected: "{{ audit_expected }}"
    domains: "{{ audit_domains }}"
    baseline: "{{ audit_baseline }}"
    # A module starts in the playbook's folder, which for lastmile.cloud.audit is inside the collection.
    report_dir: "{{ audit_report_dir and audit_report_dir | expanduser | realpath }}"
    directory: "{{ '.' | realpath }}"
  register: audit_last_step

- name: Set audit_result
  ansible.builtin.set_fact:
    audit_result: "{{ audit_last_step.outcome }}"

- name: Print the findings, and fail if one is severe enough
  lastmile.cloud._finish:
    summary: "{{ audit_last_step.summary }}"
    failure: "{{ audit_last_step.failure }}"
