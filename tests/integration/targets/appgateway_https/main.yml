---
- name: A customer on a shared Application Gateway
  hosts: localhost
  gather_facts: false
  vars:
    target_resource_group: prod
    target_gateway: edge
    target_host_name: fabrikam.example.com
    target_vault: gateway-certs
    target_secret: fabrikam
    target_backend: 10.0.2.4
    target_grant_wait: 1  # 600 on Azure
    target_secret_id: https://{{ target_vault }}.vault.azure.net/secrets/{{ target_secret }}
    appgateway_https_resource_group: "{{ target_resource_group }}"
    appgateway_https_gateway: "{{ target_gateway }}"
    appgateway_https_grant: "true"
    appgateway_https_grant_wait: "{{ target_grant_wait }}"
    appgateway_https_dns: azure
    appgateway_https_sites:
      - name: lastmile-test
        host_names: ["{{ target_host_name }}"]
        key_vault_secret_id: "{{ target_secret_id }}"
        redirect_http: true
        paths:
          - name: shop
            paths: [/shop/*]
            backend: {addresses: ["{{ target_backend }}"], port: 80, override_path: /a/, probe: {host: shop.example.net}}
          - name: billing
            paths: [/billing/*]
            backend: {addresses: ["{{ target_backend }}"], port: 80, override_path: /b/, probe: {host: billing.example.net}}
  tasks:
    - name: Note the gateway as it was
      tags: [sandbox]
      ansible.builtin.set_fact:
        original: "{{ (lookup('ansible.builtin.url', 'https://sandbox.test/state') | from_json).application_gateways['prod/edge'] }}"

    - name: Predict
      check_mode: true
      ansible.builtin.import_role:
        name: lastmile.cloud.appgateway_https

    - name: The name is not in use, and a change is predicted
      ansible.builtin.assert:
        that:
          - appgateway_https_result.changed
          - appgateway_https_result.domains[0].status == 'pending'

    - name: Check mode wrote nothing
      tags: [sandbox]
      ansible.builtin.assert:
        that: (lookup('ansible.builtin.url', 'https://sandbox.test/requests') | from_json).writes | selectattr('host', 'match', 'management') | list == []

    - name: Add, repeat and remove
      block:
        - name: Add
          ansible.builtin.include_role:
            name: lastmile.cloud.appgateway_https

        - name: Note the first run
          ansible.builtin.set_fact:
            first: "{{ appgateway_https_result }}"
            first_grant: "{{ appgateway_https_result.granted }}"

        - name: Both customers are served
          tags: [sandbox]
          ansible.builtin.uri:
            url: "{{ item.url }}"
          register: visit
          failed_when: visit.json.path | default('') != item.path
          loop:
            - {url: "https://contoso.example.com/x", path: /x}
            - {url: "https://fabrikam.example.com/billing/x", path: /b/x}

        - name: Clear the request log
          tags: [sandbox]
          ansible.builtin.uri:
            url: https://sandbox.test/requests
            method: DELETE

        - name: Repeat
          ansible.builtin.include_role:
            name: lastmile.cloud.appgateway_https

        - name: Only the first run changed anything
          ansible.builtin.assert:
            that:
              - first.changed and first.ready | length > 0 and first.domains[0].status == 'live'
              - appgateway_https_result.ready == first.ready and not appgateway_https_result.changed

        - name: The repeat wrote nothing
          tags: [sandbox]
          ansible.builtin.assert:
            that: (lookup('ansible.builtin.url', 'https://sandbox.test/requests') | from_json).writes | selectattr('host', 'match', 'management') | list == []
      always:
        - name: Note the grant, if this run made it
          ansible.builtin.set_fact:
            made: >-
              {{ (first_grant | default(appgateway_https_result.granted)).results | default([])
                 | select('changed') | map(attribute='appgateway_https_access') }}

        - name: Remove
          ansible.builtin.include_role:
            name: lastmile.cloud.appgateway_https
          vars:
            appgateway_https_state: absent

        - name: Take the grant back
          lastmile.cloud.key_vault_access:
            vault: "{{ item.vault }}"
            principal_id: "{{ item.principal_id }}"
            secret_names: "{{ item.secret_names }}"
            state: absent
          loop: "{{ made }}"

    - name: The gateway, the zone and the vault are as they were
      tags: [sandbox]
      vars:
        world: "{{ lookup('ansible.builtin.url', 'https://sandbox.test/state') | from_json }}"
      ansible.builtin.assert:
        that:
          - appgateway_https_result.changed and appgateway_https_result.domains[0].status == 'absent'
          - world.application_gateways['prod/edge'] == original
          - "'fabrikam A' not in world.azure_dns['dns/example.com']"
          - world.key_vault['gateway-certs'].assignments == []
