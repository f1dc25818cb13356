---
# Written by `make generate`. To change it, see tests/generate/roles.py.
appservice_https_certificate: ''
appservice_https_slot: production
appservice_https_acme: {}
appservice_https_dns_check: true
appservice_https_state: present
appservice_https_dns_takeover: never
appservice_https_take_from: []
appservice_https_behind_proxy: false
appservice_https_dns: external
appservice_https_dns_fallback: fail
appservice_https_dns_subscription_id: ''
appservice_https_dns_resource_group: ''
appservice_https_dns_project: ''
appservice_https_dns_tasks_file: ''
appservice_https_instructions_dir: ''
appservice_https_wait: true
appservice_https_purge: false
appservice_https_max_removals: 10
appservice_https_purge_wait: true
appservice_https_wait_timeout: ''
appservice_https_on_unready: fail
appservice_https_allow_untrusted: false
appservice_https_visit: true
