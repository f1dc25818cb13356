---
# A sandbox scenario: a SaaS whose names were made by hand, on four platforms. Start with the playbook export.
version: 1
time_scale: 0.005
azure_dns:
  - name: example.com
    resource_group: dns
    records:
      - "@ A 203.0.113.20"
      - asuid TXT D039803E6141D5C9C590C29D046D0A09C065F43CBACA91E615CFDB13E2CE6203
      - docs CNAME portal.azurewebsites.net
      - status CNAME portal.azurewebsites.net
      - admin A 203.0.113.230
      - eu A 203.0.113.211
      - _acme-challenge.eu CNAME eu.7.authorize.certificatemanager.goog
dns:
  example.net:
    - '@ CAA 0 issue "sectigo.com"'
    - bank CNAME standard.calmsea.eastus.azurecontainerapps.io
    - asuid.bank TXT D039803E6141D5C9C590C29D046D0A09C065F43CBACA91E615CFDB13E2CE6203
  example.org: []
container_apps:
  environments:
    - name: main
      resource_group: prod
      static_ip: 203.0.113.20
      default_domain: calmsea.eastus.azurecontainerapps.io
      certificates: [{name: bank, names: [bank.example.net], days_left: 365}]
      managed_certificates: [{name: app, subject: example.com}]
  apps:
    - name: standard
      resource_group: prod
      environment: main
      domains: [{name: example.com, certificate: app}, {name: bank.example.net, certificate: bank}]
app_service:
  apps:
    - {name: portal, resource_group: web, address: 203.0.113.220, domains: {docs.example.com: managed, status.example.com: managed}}
identities:
  - {name: edge, resource_group: prod, principal_id: 11111111-2222-3333-4444-666666666666}
key_vault:
  - {name: certs, resource_group: prod}
application_gateways:
  - name: edge
    resource_group: prod
    address: 203.0.113.230
    dns_label: edge
    identity: edge
    customers: [{name: admin, host_names: [admin.example.com]}]
google_compute:
  - proxies: [{name: europe, certificate_map: sites, addresses: [203.0.113.211]}]
google_certificate_manager:
  - authorizations: [{name: eu, domain: eu.example.com, data: eu.7.authorize.certificatemanager.goog}]
    certificates: [{name: eu, domains: [eu.example.com], authorizations: [eu]}]
    maps: [{name: sites, entries: [{name: eu, hostname: eu.example.com, certificates: [eu]}]}]
