---
requires_ansible: ">=2.16.0"
action_groups:
  azure:
    - _appgateway_https
    - _appservice_https
    - _audit_azure
    - _containerapp_https
    - _gcp_certmap_https
    - _key_vault_acme
    - appgateway_kv_cert
    - appgateway_site
    - appservice_certificate
    - appservice_cors
    - appservice_custom_domain
    - appservice_domain_info
    - appservice_managed_cert
    - azure_dns_records
    - containerapp_certificate
    - containerapp_cors
    - containerapp_custom_domain
    - containerapp_domain_info
    - containerapp_managed_cert
    - functionapp_kv_info
    - functionapp_kv_settings
    - key_vault_access
  gcp:
    - _appgateway_https
    - _appservice_https
    - _containerapp_https
    - _audit_gcp
    - _gcp_certmap_https
    - _gcp_https
    - gcp_certmap
    - gcp_dns_records
    - gcp_managed_cert_info
    - gcp_managed_cert_rotate
plugin_routing:
  modules:  # without these, ansible-core 2.16 gives a templated task none of its group's module_defaults
    _appgateway_https:
      action_plugin: lastmile.cloud._appgateway_https
    _appservice_https:
      action_plugin: lastmile.cloud._appservice_https
    _containerapp_https:
      action_plugin: lastmile.cloud._containerapp_https
    _gcp_certmap_https:
      action_plugin: lastmile.cloud._gcp_certmap_https
    _gcp_https:
      action_plugin: lastmile.cloud._gcp_https
    _key_vault_acme:
      action_plugin: lastmile.cloud._key_vault_acme
    # A module with no action of its own starts sooner through this one.
    appgateway_kv_cert: {action_plugin: lastmile.cloud._installed}
    appgateway_site: {action_plugin: lastmile.cloud._installed}
    appservice_certificate: {action_plugin: lastmile.cloud._installed}
    appservice_cors: {action_plugin: lastmile.cloud._installed}
    appservice_custom_domain: {action_plugin: lastmile.cloud._installed}
    appservice_domain_info: {action_plugin: lastmile.cloud._installed}
    appservice_managed_cert: {action_plugin: lastmile.cloud._installed}
    azure_dns_records: {action_plugin: lastmile.cloud._installed}
    containerapp_certificate: {action_plugin: lastmile.cloud._installed}
    containerapp_cors: {action_plugin: lastmile.cloud._installed}
    containerapp_custom_domain: {action_plugin: lastmile.cloud._installed}
    containerapp_domain_info: {action_plugin: lastmile.cloud._installed}
    containerapp_managed_cert: {action_plugin: lastmile.cloud._installed}
    dns_check: {action_plugin: lastmile.cloud._installed}
    functionapp_kv_info: {action_plugin: lastmile.cloud._installed}
    gcp_certmap: {action_plugin: lastmile.cloud._installed}
    gcp_dns_records: {action_plugin: lastmile.cloud._installed}
    gcp_managed_cert_info: {action_plugin: lastmile.cloud._installed}
    gcp_managed_cert_rotate: {action_plugin: lastmile.cloud._installed}
    key_vault_access: {action_plugin: lastmile.cloud._installed}
