---
# Names in our own Azure DNS zones get their records. For any other, its owner gets a page of instructions.
reconcile_dns: azure
reconcile_dns_fallback: external
reconcile_instructions_dir: instructions

# A gateway has no managed certificates, so its sites get theirs by ACME.
appgateway_https_acme: {vault: certs, email: ops@example.com, terms_agreed: true}
appgateway_https_grant: true
reconcile_site: {redirect_http: true}

reconcile_record_dir: records
