---
- name: "ACME: give Tailspin a site on the gateway, with a certificate from Let's Encrypt"
  ansible.builtin.include_role:
    name: lastmile.cloud.appgateway_https
  vars:
    appgateway_https_resource_group: prod
    appgateway_https_gateway: edge
    appgateway_https_sites:
      - {name: tailspin, host_names: [tailspin.example.com], backend: {addresses: [10.0.2.6]}}
    appgateway_https_acme: {vault: gateway-certs, email: ops@example.com, terms_agreed: true}
    appgateway_https_grant: true
    appgateway_https_grant_wait: 1
    appgateway_https_dns: azure

- name: Visit Tailspin over HTTPS
  ansible.builtin.uri:
    url: https://tailspin.example.com/
