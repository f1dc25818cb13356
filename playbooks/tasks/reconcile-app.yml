---
# One run of a role for one host. A failure is kept for the summary, so that it holds up no other host.
- name: Run the host's HTTPS role
  vars:
    common_role: "{{ reconcile_plan.work[inventory_hostname].role }}"
    reconcile_batch: "{{ reconcile_plan.work[inventory_hostname][reconcile_phase][reconcile_index] }}"
  block:
    - name: Make this host serve the names that the list gives it
      ansible.builtin.import_role:
        name: lastmile.cloud.common
        tasks_from: https
      vars:
        common_options: "{{ lookup('lastmile.cloud._role_options', common_role) | combine(reconcile_batch, recursive=true) }}"

    - name: Save the role's result for the summary
      ansible.builtin.set_fact:
        reconcile_runs: "{{ reconcile_runs + [common_https_pass.outcome | combine(common_https_pass.for_the_list)] }}"
  rescue:
    - name: Save the role's failure for the summary
      vars:
        # Only the role's last task gives a reason. Before it, the result is missing or is an earlier run's.
        reconcile_known: "{{ lookup('ansible.builtin.vars', common_role ~ '_result') if 'reason' in ansible_failed_result else {} }}"
        reconcile_failure:
          failed: true
          reason: "{{ ansible_failed_result.reason | default('task_failed') }}"
          msg: "{{ ansible_failed_result.msg | default('A task failed.') }}"
      ansible.builtin.set_fact:
        reconcile_runs: "{{ reconcile_runs + [reconcile_known | combine(reconcile_failure)] }}"
