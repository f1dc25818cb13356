---
# Run it every day: it renews what is due, and otherwise writes nothing. See docs/acme.md.
- name: Certificates from Let's Encrypt, in Key Vault
  hosts: localhost
  gather_facts: false
  roles:
    - role: lastmile.cloud.key_vault_acme
      key_vault_acme_vault: gateway-certs
      key_vault_acme_certificates:
        - domains: [example.com, "*.example.com"]
      key_vault_acme_email: ops@example.com
      key_vault_acme_terms_agreed: true
      key_vault_acme_dns: azure
