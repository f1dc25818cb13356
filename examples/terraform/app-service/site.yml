---
# tofu output -json playbook > outputs.json && ansible-playbook site.yml -e @outputs.json
- name: Put a name on the web app that Terraform made
  hosts: localhost
  gather_facts: false
  roles:
    - role: lastmile.cloud.appservice_https
      appservice_https_domains: [portal.example.com]
      appservice_https_dns: azure
  tasks:
    - name: Let the storefront call the app
      lastmile.cloud.appservice_cors:
        resource_group: "{{ appservice_https_resource_group }}"
        app: "{{ appservice_https_app }}"
        allowed_origins: [https://www.example.com]
