---
version: 1
time_scale: 0.001
azure_dns:
  - {name: example.com, resource_group: dns}
container_apps:
  environments: [{name: main, resource_group: prod}]
  apps: [{name: shop, resource_group: prod, environment: main, tags: {team: web}}]
app_service:
  apps: [{name: portal, resource_group: prod}]
