---
# tofu output -json playbook > outputs.json && ansible-playbook site.yml -e @outputs.json
- name: Serve a wildcard from the load balancer that Terraform made
  hosts: localhost
  gather_facts: false
  roles:
    - role: lastmile.cloud.gcp_certmap_https
      gcp_certmap_https_name: saas
      gcp_certmap_https_domains: [www.example.app, "*.tenants.example.app"]
      gcp_certmap_https_dns: gcp
