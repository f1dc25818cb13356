---
- name: Names under a wildcard keep their answer when records are made beneath them
  hosts: localhost
  gather_facts: false
  vars:
    # For each cloud to try, azure or gcp, a name in one of its zones that has no records at or beneath it.
    target_parents:
      azure: lastmile-test.example.com
      gcp: lastmile-test.example.dev
  tasks:
    - name: Try each cloud
      ansible.builtin.include_tasks: pins.yml
      loop: "{{ target_parents | dict2items }}"
      loop_control:
        loop_var: parent
