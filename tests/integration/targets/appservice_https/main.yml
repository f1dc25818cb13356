---
- name: The role appservice_https on a slot
  hosts: localhost
  gather_facts: false
  vars:
    target_resource_group: web
    target_app: portal
    target_slot: next
    target_domains: [example.com, www.example.com]
    appservice_https_resource_group: "{{ target_resource_group }}"
    appservice_https_app: "{{ target_app }}"
    appservice_https_slot: "{{ target_slot }}"
    appservice_https_domains: "{{ target_domains }}"
    appservice_https_dns: azure
  tasks:
    - name: Predict
      ansible.builtin.import_role:
        name: lastmile.cloud.appservice_https
      check_mode: true

    - name: The names are not in use
      ansible.builtin.assert:
        that: appservice_https_result.domains | rejectattr('status', 'eq', 'waiting_for_dns') | list == []

    - name: Change the cloud, and put it back
      block:
        - name: Take the names to HTTPS
          ansible.builtin.include_role:
            name: lastmile.cloud.appservice_https

        - name: Fetch the site over verified TLS
          ansible.builtin.uri:
            url: https://{{ target_domains | last }}/

        - name: Read the names back
          lastmile.cloud.appservice_domain_info:
            resource_group: "{{ target_resource_group }}"
            app: "{{ target_app }}"
            slot: "{{ target_slot }}"
            domains: "{{ target_domains }}"
          register: info

        - name: They are live
          ansible.builtin.assert:
            that: appservice_https_result.added == info.ready == target_domains
      always:
        - name: Remove the names
          ansible.builtin.include_role:
            name: lastmile.cloud.appservice_https
          vars:
            appservice_https_state: absent

    - name: They are gone
      ansible.builtin.assert:
        that: appservice_https_result.removed == target_domains
