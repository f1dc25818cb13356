---
# Written by `make generate`. To change it, see tests/generate/roles.py.
containerapp_https_certificate: ''
containerapp_https_validation: auto
containerapp_https_token_prefix: _dnsauth
containerapp_https_acme: {}
containerapp_https_dns_check: true
containerapp_https_state: present
containerapp_https_dns_takeover: never
containerapp_https_take_from: []
containerapp_https_behind_proxy: false
containerapp_https_dns: external
containerapp_https_dns_fallback: fail
containerapp_https_dns_subscription_id: ''
containerapp_https_dns_resource_group: ''
containerapp_https_dns_project: ''
containerapp_https_dns_tasks_file: ''
containerapp_https_instructions_dir: ''
containerapp_https_wait: true
containerapp_https_purge: false
containerapp_https_max_removals: 10
containerapp_https_purge_wait: true
containerapp_https_wait_timeout: ''
containerapp_https_on_unready: fail
containerapp_https_allow_untrusted: false
containerapp_https_visit: true
