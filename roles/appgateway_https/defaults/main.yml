---
# Written by `make generate`. To change it, see tests/generate/roles.py.
appgateway_https_grant: false
appgateway_https_grant_wait: 600
appgateway_https_whole_vault: false
appgateway_https_acme: {}
appgateway_https_api_version: ''
appgateway_https_allow_start: false
appgateway_https_allow_ingress_controller: false
appgateway_https_state: present
appgateway_https_dns_check: true
appgateway_https_dns_takeover: never
appgateway_https_take_from: []
appgateway_https_behind_proxy: false
appgateway_https_dns: external
appgateway_https_dns_fallback: fail
appgateway_https_dns_subscription_id: ''
appgateway_https_dns_resource_group: ''
appgateway_https_dns_project: ''
appgateway_https_dns_tasks_file: ''
appgateway_https_instructions_dir: ''
appgateway_https_wait: true
appgateway_https_wait_timeout: ''
appgateway_https_on_unready: fail
appgateway_https_allow_untrusted: false
appgateway_https_visit: true
