---
version: 1
time_scale: 0.002
azure_dns:
  - {name: example.com, resource_group: dns, records: [shop CNAME portal-next.azurewebsites.net]}
app_service:
  apps:
    - {name: portal, resource_group: web, slot: next, domains: {shop.example.com: managed}}
