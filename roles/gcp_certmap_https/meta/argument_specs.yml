---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Take a list of names to working HTTPS on a Google load balancer, with Certificate Manager
    version_added: 1.1.0
    description:
      - Does what M(lastmile.cloud.gcp_certmap) does, makes the DNS records at the right moments, and shows its progress.
      - Sets C(gcp_certmap_https_result), also on failure. It is shaped like that module's result, and also has C(serving)
        (the names that a visitor gets now), C(added) and C(removed) (by this run).
      - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.gcp).
      - State V(absent) removes each name's address record, entry, certificate, authorization record and authorization.
      - Certificates and Google's front ends are waited for up to 5400 seconds.
    options:
      gcp_certmap_https_name:
        description: The certificate map, by name or link. It is made if it does not exist.
        type: str
        required: true
      gcp_certmap_https_domains:
        description:
          - The names to add or remove, wildcards too. C(example.com) and C(*.example.com) are two names.
          - Required, except with O(gcp_certmap_https_remove_map). An empty list changes nothing.
        type: list
        elements: str
      gcp_certmap_https_target_https_proxies:
        description:
          - The global HTTPS proxies that are to have the map, by name or link. By default those that have it.
          - One with classic certificates gets it only when it serves all their names. They stay attached.
        type: list
        elements: str
        default: []
      gcp_certmap_https_remove_map:
        description:
          - With state V(absent), detach the map from O(gcp_certmap_https_target_https_proxies) and delete it with all its
            entries.
          - Refused unless valid classic certificates take over every name that is not in O(gcp_certmap_https_domains).
        type: bool
        default: false
      gcp_certmap_https_settle_time:
        description:
          - Seconds that a change may take to reach all of Google's front ends.
          - The entries are this old before the map is attached. A visit that gets the wrong certificate counts after it.
        type: int
        default: 1800
      gcp_certmap_https_drain_time:
        description: Seconds between taking a certificate or the map out of use, and deleting it.
        type: int
        default: 1800
      gcp_certmap_https_dns_check:
        description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
        type: bool
        default: true
      gcp_certmap_https_purge:
        description: Make O(gcp_certmap_https_domains) the whole set, and remove every other name. Refuses to leave none.
        type: bool
        default: false
      gcp_certmap_https_max_removals:
        description: The most names that O(gcp_certmap_https_purge) may remove. Beyond it the task fails before any write.
        type: int
        default: 10
      gcp_certmap_https_purge_wait:
        description: Whether O(gcp_certmap_https_purge) keeps the other names until every listed one is served. V(false) removes
          them now.
        type: bool
        default: true
        version_added: 1.1.0
      gcp_certmap_https_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
      gcp_certmap_https_on_unready:
        description:
          - What to do when some items are not ready, once the others are done.
          - V(fail) fails the task and names each. V(report) only returns them.
          - Faults that are not about one item, such as bad credentials, always fail the task.
        type: str
        choices:
          - fail
          - report
        default: fail
      gcp_certmap_https_visit:
        description:
          - After a write that changes what a name serves, make a TLS handshake for it at the resource's own address.
          - If the name is worse off than before, the change is undone and the name fails. If this machine could not reach
            or trust it before either, that is only a warning.
        type: bool
        default: true
        version_added: 1.1.0
      gcp_certmap_https_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        choices:
          - present
          - absent
        default: present
      gcp_certmap_https_dns_takeover:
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
      gcp_certmap_https_take_from:
        description:
          - The front ends that may hold the names now, on any platform. The names move here, and are then taken off them.
          - Give the id of a container app, a web or function app, a slot, a gateway or a certificate map. On this role's
            own platform, C(name) or C(group/name) will do.
          - This is consent to replace a record that leads to one of them. A move that must have a gap is refused unless O(gcp_certmap_https_dns_takeover=now),
            but for the one write that moves a name within a Container Apps environment.
        type: list
        elements: str
        default: []
      gcp_certmap_https_behind_proxy:
        description:
          - The names that reach the front end through a CDN or another proxy, or V(true) for all.
          - Their address records are left alone, and they count as serving. Any other name must lead to the front end.
        type: raw
        default: false
        version_added: 2.0.0
      gcp_certmap_https_dns:
        description:
          - Who makes the records. V(external) shows them and waits for someone else.
          - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(gcp_certmap_https_dns_tasks_file).
        type: str
        choices:
          - external
          - azure
          - gcp
          - tasks
        default: external
      gcp_certmap_https_dns_fallback:
        description:
          - With V(azure) or V(gcp) DNS, what to do with a name that is in none of your zones.
          - V(external) treats it as a customer's, who makes the records.
        type: str
        choices:
          - fail
          - external
        default: fail
        version_added: 1.1.0
      gcp_certmap_https_dns_subscription_id:
        description: The subscription of the Azure DNS zones, when it is not that of the credentials.
        type: str
        default: ''
      gcp_certmap_https_dns_resource_group:
        description: Look for Azure DNS zones only in this resource group.
        type: str
        default: ''
      gcp_certmap_https_dns_project:
        description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
        type: str
        default: ''
      gcp_certmap_https_dns_tasks_file:
        description:
          - A task file, relative to the playbook, that makes or removes records at any other provider.
          - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
        type: str
        default: ''
      gcp_certmap_https_instructions_dir:
        description:
          - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each name
            that waits for DNS.
          - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
        type: str
        default: ''
        version_added: 1.1.0
      gcp_certmap_https_wait:
        description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled
          job.
        type: bool
        default: true
      gcp_certmap_https_project:
        description: The project's id. By default that of C(module_defaults), E(GCP_PROJECT) or the credentials.
        type: str
