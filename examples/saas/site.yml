---
# ansible-playbook -i customers.domains_csv.yml site.yml --forks 25
- name: Make the apps serve the customer list
  ansible.builtin.import_playbook: lastmile.cloud.reconcile

- name: Keep the API's CORS origins in step
  hosts: domains_csv
  gather_facts: false
  strategy: linear
  vars:
    ansible_connection: local
  tasks:
    - name: Let each name that is served call the API
      run_once: true  # noqa: run-once[task] the play's strategy is linear
      lastmile.cloud.containerapp_cors:
        resource_group: prod
        app: api
        allowed_origins: "{{ ['https://admin.example.com'] + reconcile_result.serving | map('regex_replace', '^', 'https://') | list }}"
        # After a run with --limit, or a failed look-up, a name may be served and yet not be in the result.
        purge_origins: "{{ reconcile_result.complete }}"
