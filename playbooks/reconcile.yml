---
# Makes every front end of a domains_csv inventory serve the names that the list gives it, and no others. See docs/saas.md.
- name: Check the inventory
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    # Ansible only warns of an inventory that it can't read, and would end green with no hosts.
    - name: Refuse to run without a list
      tags: always
      when: groups.domains_csv is not defined and 'domains_csv_whole' not in groups or 'domains_csv_faulty' in groups
      lastmile.cloud._finish:
        failure:
          reason: invalid_input
          msg: A list could not be read, or there is none. Give -i a file whose name ends in domains_csv.yml, and see any warning above.

- name: Make the cloud match the list
  # --limit skips the play above, so then the same check is made here, where no flag can skip it.
  hosts: >-
    {{ undef(hint='A list could not be read, or there is none. See the warning above.')
       if ansible_limit is defined and ('domains_csv_whole' not in groups or 'domains_csv_faulty' in groups) else 'domains_csv' }}
  gather_facts: false
  strategy: linear
  vars:
    ansible_connection: local
    ansible_pipelining: true
  tasks:
    - name: Compare the list with the cloud
      run_once: true  # noqa: run-once[task] the play's strategy is linear
      any_errors_fatal: true
      lastmile.cloud._reconcile_plan:
      register: reconcile_plan

    - name: Stop here if there is nothing to change
      when: reconcile_plan.work | length == 0
      ansible.builtin.meta: end_play

    - name: Start a list of results for each host with work
      when: inventory_hostname in reconcile_plan.work
      ansible.builtin.set_fact:
        reconcile_runs: []

    # The loops are over numbers, since only hosts whose items are equal run an include side by side.
    - name: Add and move names
      ansible.builtin.include_tasks: tasks/reconcile-app.yml
      loop: "{{ range(reconcile_plan.work[inventory_hostname].adding | default([]) | length) | list }}"
      loop_control: {loop_var: reconcile_index}
      vars: {reconcile_phase: adding}

    - name: Remove the names that have left the list
      when: reconcile_runs | selectattr('failed') | list | length == 0
      ansible.builtin.include_tasks: tasks/reconcile-app.yml
      loop: "{{ range(reconcile_plan.work[inventory_hostname].removing | default([]) | length) | list }}"
      loop_control: {loop_var: reconcile_index}
      vars: {reconcile_phase: removing}

- name: Report on the whole list
  hosts: domains_csv
  gather_facts: false
  strategy: linear
  vars:
    ansible_connection: local
  tasks:
    - name: Print one summary for the whole list
      run_once: true  # noqa: run-once[task] the play's strategy is linear
      any_errors_fatal: true
      lastmile.cloud._reconcile_summary:
      register: reconcile_result

    - name: Stop here if nothing failed
      when: reconcile_result.failures | length == 0
      ansible.builtin.meta: end_play

    - name: Fail the hosts that have a failure
      any_errors_fatal: true
      when: inventory_hostname in reconcile_result.failures
      lastmile.cloud._finish:
        failure: "{{ reconcile_result.failures[inventory_hostname] }}"
