---
version: 1
time_scale: 0.002
app_service:
  apps: [{name: portal, resource_group: web}]
key_vault:
  - name: certs
    resource_group: web
    certificates: {site: [lastmile-test.example.com]}
    readers: [abfa0a7c-a6b6-4736-8310-5855508787cd]  # App Service
