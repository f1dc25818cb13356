---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Take a list of names to working HTTPS on Azure Container Apps
    description:
      - Makes the DNS records, waits for them, adds the names, has certificates issued, binds them and reads back.
      - Names that are ready go live first. Late ones get another pass, and then the role fails naming each bad one.
      - Sets C(containerapp_https_result), also on failure, with C(changed), C(failed), C(domains), C(ready), C(serving) (the
        names that a visitor gets now), C(added) and C(removed) (by this run), C(records) (those still to be made) and C(obsolete_records)
        (those of the names removed).
      - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure).
      - State V(absent) removes the names' records, then the names, then their managed certificates.
      - A certificate is waited for up to 1800 seconds.
    options:
      containerapp_https_resource_group:
        description: The app's resource group. Its environment may be in another.
        type: str
        required: true
      containerapp_https_app:
        description: The container app's name.
        type: str
        required: true
      containerapp_https_domains:
        description:
          - Host names, at most 5000, as a list or as text split by commas, semicolons, spaces or lines.
          - Letter case, a trailing dot, a pasted C(https://.../), Unicode and repeats make no difference.
        type: list
        elements: str
        required: true
      containerapp_https_certificate:
        description:
          - The name or id of a certificate in the environment, to bind in place of managed ones.
          - Or the URL of a certificate's secret in Key Vault, which the environment's identity must be able to read.
          - Left empty, a name that already has a certificate of your own and no managed one keeps it.
        type: str
        default: ''
      containerapp_https_validation:
        description:
          - How DigiCert checks a name. V(auto) is V(http) for an apex, V(txt) for a site that moves, else V(cname).
        type: str
        choices:
          - auto
          - cname
          - http
          - txt
        default: auto
      containerapp_https_token_prefix:
        description: What comes before the name in the TXT record for Azure's token. Microsoft does not document it.
        type: str
        default: _dnsauth
      containerapp_https_acme:
        description:
          - Settings as for the role key_vault_acme, without its prefix. They are C(vault), C(terms_agreed), and perhaps C(email),
            C(directory), C(profile), C(eab_kid), C(eab_hmac_key), C(account_vault), C(challenge_domain) and C(certificates).
          - With them, a name that has no other way to a certificate gets one by ACME. B(The role must then run every day),
            to renew it.
        type: dict
        default: {}
        version_added: 2.0.0
      containerapp_https_dns_check:
        description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
        type: bool
        default: true
      containerapp_https_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        choices:
          - present
          - absent
        default: present
      containerapp_https_dns_takeover:
        description:
          - What to do with a name that points somewhere else. V(never) refuses it.
          - V(after_certificate) moves it once it has its certificate here, with no gap. Where the certificate can't be had
            first, the name is refused.
          - V(now) also moves such a name, which is then down until its certificate is issued.
        type: str
        choices:
          - never
          - after_certificate
          - now
        default: never
      containerapp_https_take_from:
        description:
          - The front ends that may hold the names now, on any platform. The names move here, and are then taken off them.
          - Give the id of a container app, a web or function app, a slot, a gateway or a certificate map. On this role's
            own platform, C(name) or C(group/name) will do.
          - This is consent to replace a record that leads to one of them. A move that must have a gap is refused unless O(containerapp_https_dns_takeover=now),
            but for the one write that moves a name within a Container Apps environment.
        type: list
        elements: str
        default: []
      containerapp_https_behind_proxy:
        description:
          - The names that reach the front end through a CDN or another proxy, or V(true) for all.
          - Their address records are left alone, and they count as serving. Any other name must lead to the front end.
        type: raw
        default: false
        version_added: 2.0.0
      containerapp_https_dns:
        description:
          - Who makes the records. V(external) shows them and waits for someone else.
          - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(containerapp_https_dns_tasks_file).
        type: str
        choices:
          - external
          - azure
          - gcp
          - tasks
        default: external
      containerapp_https_dns_fallback:
        description:
          - With V(azure) or V(gcp) DNS, what to do with a name that is in none of your zones.
          - V(external) treats it as a customer's, who makes the records.
        type: str
        choices:
          - fail
          - external
        default: fail
        version_added: 1.1.0
      containerapp_https_dns_subscription_id:
        description: The subscription of the Azure DNS zones, when it is not that of the credentials.
        type: str
        default: ''
      containerapp_https_dns_resource_group:
        description: Look for Azure DNS zones only in this resource group.
        type: str
        default: ''
      containerapp_https_dns_project:
        description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
        type: str
        default: ''
      containerapp_https_dns_tasks_file:
        description:
          - A task file, relative to the playbook, that makes or removes records at any other provider.
          - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
        type: str
        default: ''
      containerapp_https_instructions_dir:
        description:
          - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each name
            that waits for DNS.
          - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
        type: str
        default: ''
        version_added: 1.1.0
      containerapp_https_wait:
        description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled
          job.
        type: bool
        default: true
      containerapp_https_purge:
        description: Make O(containerapp_https_domains) the whole set, and remove every other name. Refuses to leave none.
        type: bool
        default: false
      containerapp_https_max_removals:
        description: The most names that O(containerapp_https_purge) may remove. Beyond it the task fails before any write.
        type: int
        default: 10
      containerapp_https_purge_wait:
        description: Whether O(containerapp_https_purge) keeps the other names until every listed one is served. V(false)
          removes them now.
        type: bool
        default: true
        version_added: 1.1.0
      containerapp_https_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
      containerapp_https_on_unready:
        description:
          - What to do when some items are not ready, once the others are done.
          - V(fail) fails the task and names each. V(report) only returns them.
          - Faults that are not about one item, such as bad credentials, always fail the task.
        type: str
        choices:
          - fail
          - report
        default: fail
      containerapp_https_allow_untrusted:
        description:
          - Whether a certificate that this machine does not trust may replace one that it does.
          - It trusts the authorities in E(REQUESTS_CA_BUNDLE), or else the public ones.
        type: bool
        default: false
        version_added: 2.0.0
      containerapp_https_visit:
        description:
          - After a write that changes what a name serves, make a TLS handshake for it at the resource's own address.
          - If the name is worse off than before, the change is undone and the name fails. If this machine could not reach
            or trust it before either, that is only a warning.
        type: bool
        default: true
        version_added: 1.1.0
