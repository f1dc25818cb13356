---
# Written by `make generate`. To change it, see tests/generate/roles.py.
gcp_https_state: present
gcp_https_remove_certificate: false
gcp_https_target_https_proxies: []
gcp_https_target_ssl_proxies: []
gcp_https_replaces: []
gcp_https_wait: true
gcp_https_settle_time: 1800
gcp_https_drain_time: 600
gcp_https_purge: false
gcp_https_max_removals: 10
gcp_https_wait_timeout: ''
gcp_https_on_unready: fail
gcp_https_dns_check: true
gcp_https_dns_takeover: never
gcp_https_behind_proxy: false
gcp_https_dns: external
gcp_https_dns_fallback: fail
gcp_https_dns_subscription_id: ''
gcp_https_dns_resource_group: ''
gcp_https_dns_project: ''
gcp_https_dns_tasks_file: ''
gcp_https_instructions_dir: ''
gcp_https_visit: true
