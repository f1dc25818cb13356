---
# Written by `make generate`. To change it, see tests/generate/roles.py.
audit_resource_groups: []
audit_gcp_projects: []
audit_domains: []
audit_min_days: ''
audit_report_dir: audit-report
audit_fail_on: unknown
audit_ignore: []
audit_baseline: ''
audit_expected: []
audit_plain_secrets: false
