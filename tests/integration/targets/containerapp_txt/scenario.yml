---
version: 1
time_scale: 0.002
azure_dns:
  - {name: example.com, resource_group: dns}
dns:
  example.net: [old-host A 192.0.2.1]
container_apps:
  environments: [{name: main, resource_group: prod}]
  apps: [{name: shop, resource_group: prod, environment: main}]
