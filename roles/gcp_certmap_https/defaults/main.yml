---
# Written by `make generate`. To change it, see tests/generate/roles.py.
gcp_certmap_https_target_https_proxies: []
gcp_certmap_https_remove_map: false
gcp_certmap_https_settle_time: 1800
gcp_certmap_https_drain_time: 1800
gcp_certmap_https_dns_check: true
gcp_certmap_https_purge: false
gcp_certmap_https_max_removals: 10
gcp_certmap_https_purge_wait: true
gcp_certmap_https_wait_timeout: ''
gcp_certmap_https_on_unready: fail
gcp_certmap_https_visit: true
gcp_certmap_https_state: present
gcp_certmap_https_dns_takeover: never
gcp_certmap_https_take_from: []
gcp_certmap_https_behind_proxy: false
gcp_certmap_https_dns: external
gcp_certmap_https_dns_fallback: fail
gcp_certmap_https_dns_subscription_id: ''
gcp_certmap_https_dns_resource_group: ''
gcp_certmap_https_dns_project: ''
gcp_certmap_https_dns_tasks_file: ''
gcp_certmap_https_instructions_dir: ''
gcp_certmap_https_wait: true
