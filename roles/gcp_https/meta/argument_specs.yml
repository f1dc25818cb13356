---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Point names at a Google load balancer and rotate its managed certificate with no outage
    description:
      - Makes the DNS records, then rotates as M(lastmile.cloud.gcp_managed_cert_rotate) does, showing its progress.
      - Sets C(gcp_https_result), also when it fails. It has that module's keys, and C(serving) (the names that a visitor
        gets now), C(added) and C(removed) (by this run), C(records) (those still to be made) and C(obsolete_records).
      - Give credentials by C(module_defaults) on C(group/lastmile.cloud.gcp), or by the environment.
      - State V(absent) removes the names, and then their records.
      - The certificate is waited for up to 5400 seconds, and a visit up to 2400.
      - Google can't issue this kind of certificate before a name points at it, so only the takeover V(now) moves a name.
    options:
      gcp_https_name:
        description:
          - The certificate's lasting name. Each generation is called this plus eight hex digits.
          - A Google-managed certificate with exactly this name is taken over.
        type: str
        required: true
      gcp_https_domains:
        description:
          - The names to add or, with O(gcp_https_state=absent), to remove. A certificate holds at most 100, and no wildcard.
          - Names that the certificate already has are kept, unless O(gcp_https_purge) is set.
        type: list
        elements: str
      gcp_https_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        choices:
          - present
          - absent
        default: present
      gcp_https_remove_certificate:
        description: With O(gcp_https_state=absent) and in place of O(gcp_https_domains), detach and delete the whole certificate.
        type: bool
        default: false
        version_added: 2.0.0
      gcp_https_target_https_proxies:
        description: The global HTTPS proxies that are to serve the certificate, by name or link. At most 100.
        type: list
        elements: str
        default: []
      gcp_https_target_ssl_proxies:
        description: The same for SSL proxies.
        type: list
        elements: str
        default: []
      gcp_https_replaces:
        description:
          - Further certificates to take over, by name or link. Their names are kept, and they are deleted in the end.
          - They may be self-managed. One that no longer exists is ignored.
        type: list
        elements: str
        default: []
      gcp_https_wait:
        description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled
          job.
        type: bool
        default: true
      gcp_https_settle_time:
        description: Seconds for an ACTIVE certificate to reach all of Google's front ends, before the old one is detached.
        type: int
        default: 1800
      gcp_https_drain_time:
        description: Seconds between detaching the old certificate and deleting it.
        type: int
        default: 600
      gcp_https_purge:
        description: Make O(gcp_https_domains) the whole set, and remove every other name. Refuses to leave none.
        type: bool
        default: false
      gcp_https_max_removals:
        description: The most names that O(gcp_https_purge) may remove. Beyond it the task fails before any write.
        type: int
        default: 10
      gcp_https_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
      gcp_https_on_unready:
        description:
          - What to do when some items are not ready, once the others are done.
          - V(fail) fails the task and names each. V(report) only returns them.
          - Faults that are not about one item, such as bad credentials, always fail the task.
        type: str
        choices:
          - fail
          - report
        default: fail
      gcp_https_dns_check:
        description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
        type: bool
        default: true
      gcp_https_dns_takeover:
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
      gcp_https_behind_proxy:
        description:
          - The names that reach the front end through a CDN or another proxy, or V(true) for all.
          - Their address records are left alone, and they count as serving. Any other name must lead to the front end.
        type: raw
        default: false
        version_added: 2.0.0
      gcp_https_dns:
        description:
          - Who makes the records. V(external) shows them and waits for someone else.
          - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(gcp_https_dns_tasks_file).
        type: str
        choices:
          - external
          - azure
          - gcp
          - tasks
        default: external
      gcp_https_dns_fallback:
        description:
          - With V(azure) or V(gcp) DNS, what to do with a name that is in none of your zones.
          - V(external) treats it as a customer's, who makes the records.
        type: str
        choices:
          - fail
          - external
        default: fail
        version_added: 1.1.0
      gcp_https_dns_subscription_id:
        description: The subscription of the Azure DNS zones, when it is not that of the credentials.
        type: str
        default: ''
      gcp_https_dns_resource_group:
        description: Look for Azure DNS zones only in this resource group.
        type: str
        default: ''
      gcp_https_dns_project:
        description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
        type: str
        default: ''
      gcp_https_dns_tasks_file:
        description:
          - A task file, relative to the playbook, that makes or removes records at any other provider.
          - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
        type: str
        default: ''
      gcp_https_instructions_dir:
        description:
          - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each name
            that waits for DNS.
          - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
        type: str
        default: ''
        version_added: 1.1.0
      gcp_https_visit:
        description:
          - After a write that changes what a name serves, make a TLS handshake for it at the resource's own address.
          - If the name is worse off than before, the change is undone and the name fails. If this machine could not reach
            or trust it before either, that is only a warning.
        type: bool
        default: true
        version_added: 1.1.0
      gcp_https_project:
        description: The project's id. By default that of C(module_defaults), E(GCP_PROJECT) or the credentials.
        type: str
