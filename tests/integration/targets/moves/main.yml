---
- name: A move between a container app and a web app notes its time in a tag, and takes the tag away
  hosts: localhost
  gather_facts: false
  vars:
    target_resource_group: prod
    target_container_app: shop
    target_web_app: portal
    target_domain: lastmile-test.example.com
    target_ttl: 3
    containerapp_https_resource_group: "{{ target_resource_group }}"
    containerapp_https_app: "{{ target_container_app }}"
    containerapp_https_domains: ["{{ target_domain }}"]
    containerapp_https_dns: azure
    appservice_https_resource_group: "{{ target_resource_group }}"
    appservice_https_app: "{{ target_web_app }}"
    appservice_https_domains: ["{{ target_domain }}"]
    appservice_https_dns: azure
  tasks:
    - name: Predict
      ansible.builtin.import_role:
        name: lastmile.cloud.containerapp_https
      check_mode: true

    - name: The name is not in use
      ansible.builtin.assert:
        that: containerapp_https_result.domains[0].status == 'waiting_for_dns'

    - name: Change the cloud, and put it back
      block:
        - name: Serve the name from the container app
          ansible.builtin.include_role:
            name: lastmile.cloud.containerapp_https

        - name: Move it to the web app
          ansible.builtin.include_tasks: move.yml
          vars: {old: containerapp, new: appservice}

        - name: Move it back
          ansible.builtin.include_tasks: move.yml
          vars: {old: appservice, new: containerapp}

        - name: The tags API was used
          tags: [sandbox]
          ansible.builtin.assert:
            that: "'/tags/default' in lookup('ansible.builtin.url', 'https://sandbox.test/requests') | string"

        - name: Only the owner's tag is left
          tags: [sandbox]
          ansible.builtin.assert:
            that: ["'lm1-release' not in cloud", "'team' in cloud"]
          vars:
            cloud: "{{ lookup('ansible.builtin.url', 'https://sandbox.test/state') | string }}"
      always:
        - name: Remove the name from both
          ansible.builtin.include_role:
            name: lastmile.cloud.{{ item }}_https
          loop: [containerapp, appservice]
          vars:
            containerapp_https_state: absent
            appservice_https_state: absent
