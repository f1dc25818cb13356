---
version: 1
time_scale: 0.002
azure_dns:
  - {name: example.com, resource_group: dns}
google_dns:
  - {name: example.dev}
