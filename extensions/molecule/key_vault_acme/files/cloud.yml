---
version: 1
time_scale: 0.002
azure_dns:
  - {name: example.org, resource_group: dns}
key_vault:
  - {name: certs, resource_group: prod}
