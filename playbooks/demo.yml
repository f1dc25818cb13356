---
- name: Every job of lastmile.cloud, on the sandbox
  hosts: localhost
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_pipelining: true
  tasks:
    - name: Run the jobs, and stop the sandbox whatever happens
      block:
        - name: Start the sandbox
          ansible.builtin.include_role:
            name: lastmile.cloud.sandbox

        - name: Work on the sandbox
          environment: "{{ sandbox_environment }}"
          block:
            - name: Show each job
              ansible.builtin.include_tasks: tasks/{{ demo_job }}.yml
              loop:
                - container-apps
                - cors
                - app-service
                - function-secrets
                - google-certificates
                - google-certificate-manager
                - application-gateway
                - acme
                - audit
              loop_control:
                loop_var: demo_job
      always:
        - name: Stop the sandbox
          ansible.builtin.include_role:
            name: lastmile.cloud.sandbox
          vars:
            sandbox_state: absent
