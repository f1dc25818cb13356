---
# The loop of every HTTPS role. The caller sets common_role to its name, and common_options to its variables.
- name: Change the cloud and DNS by turns, until no step is left
  block:
    - name: Make the first changes
      ansible.builtin.import_tasks: pass.yml

    - name: Set the role's result
      ansible.builtin.set_fact:
        "{{ common_role }}_result": "{{ common_https_pass.outcome }}"
  rescue:
    - name: Set the role's result after a task that failed
      vars:
        common_fault: "{{ ansible_failed_result.results | default([]) | select('failed') | first | default(ansible_failed_result) }}"
        common_known: "{{ common_https_pass.outcome | default({}) }}"
        common_failure:
          reason: "{{ common_fault.reason | default('task_failed') }}"
          msg: "{{ common_fault.msg | default('A task failed.') }}"
      ansible.builtin.set_fact:
        "{{ common_role }}_result": "{{ common_known | combine(common_failure, {'failed': true}) }}"

    - name: Save the partial result as an AWX artifact
      ansible.builtin.set_stats:
        data: "{{ {common_role: common_https_pass.artifact | default({})} }}"

- name: Print the summary, and fail if the run failed
  vars:
    common_result: "{{ lookup('ansible.builtin.vars', common_role ~ '_result') }}"
  lastmile.cloud._finish:
    summary: "{{ common_https_pass.summary | default([]) }}"
    failure: "{{ {'reason': common_result.reason, 'msg': common_result.msg} if common_result.failed else {} }}"
