---
- name: Azure issues a certificate by the TXT record _dnsauth, while the name leads to another host
  hosts: localhost
  gather_facts: false
  vars:
    target_resource_group: prod
    target_app: shop
    target_domain: lastmile-test.example.com
    target_old_host: old-host.example.net
    containerapp_https_resource_group: "{{ target_resource_group }}"
    containerapp_https_app: "{{ target_app }}"
    containerapp_https_domains: ["{{ target_domain }}"]
    containerapp_https_dns: azure
    old_record: {name: "{{ target_domain }}", type: CNAME, value: "{{ target_old_host }}"}
  tasks:
    - name: Point the name at the old host, unless it is in use
      lastmile.cloud.azure_dns_records:
        records: ["{{ old_record }}"]
      register: pointed
      failed_when: pointed is failed or pointed is not changed

    - name: Change the cloud, and put it back
      block:
        - name: Wait until DNS shows the old host
          lastmile.cloud.dns_check:
            records: ["{{ old_record }}"]

        - name: Get the certificate, and then move the name
          ansible.builtin.include_role:
            name: lastmile.cloud.containerapp_https
          vars:
            containerapp_https_dns_takeover: after_certificate

        - name: The name is live
          ansible.builtin.assert:
            that: containerapp_https_result.added == [target_domain]

        - name: The token was published at _dnsauth
          tags: [sandbox]
          ansible.builtin.assert:
            that: "'/TXT/_dnsauth.' in lookup('ansible.builtin.url', 'https://sandbox.test/requests')"
      always:
        - name: Remove the name
          ansible.builtin.include_role:
            name: lastmile.cloud.containerapp_https
          vars:
            containerapp_https_state: absent

        - name: Remove the old host's record, if the name never moved
          lastmile.cloud.azure_dns_records:
            records: ["{{ old_record }}"]
            state: absent
