---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Put customers on a shared Application Gateway, from Key Vault access to DNS
    description:
      - Lets the gateway read the secrets if asked to, writes the sites, then points their names at the gateway.
      - Sets C(appgateway_https_result), also on failure, with C(changed), C(ready) (the names that are as asked), C(sites),
        C(domains), C(serving) (the names that a visitor gets now), C(added) and C(removed) (by this run), C(records) (those
        still to be made), C(obsolete_records), C(replaced_records), C(granted) and C(failed). After a failure it also has
        C(reason) and C(msg).
      - Gives AWX the C(live) and C(pending) names under the artifact C(appgateway_https), keyed by resource group and gateway.
      - State V(absent) removes the names' records, then the sites. Grants stay, since other sites may need them.
      - Writes to the gateway and new grants are always waited for. A write may take 1800 seconds, and the proof before a
        move 120.
    options:
      appgateway_https_resource_group:
        description: The gateway's resource group.
        type: str
        required: true
      appgateway_https_gateway:
        description: The name of an Application Gateway with a v2 SKU and a user-assigned identity.
        type: str
        required: true
      appgateway_https_sites:
        description: The sites, as for M(lastmile.cloud.appgateway_site).
        type: list
        elements: dict
        required: true
      appgateway_https_grant:
        description: Whether to let the resource's identity read the secrets.
        type: raw
        default: false
      appgateway_https_grant_wait:
        description: The seconds that a new grant may take to act. By default 600 when the role grants.
        type: raw
        default: 600
      appgateway_https_whole_vault:
        description: Whether a grant may open every secret of a vault that uses access policies, which can't name single ones.
        type: raw
        default: false
        version_added: 2.0.0
      appgateway_https_acme:
        description:
          - Settings as for the role key_vault_acme, without its prefix. They are C(vault), C(terms_agreed), and perhaps C(email),
            C(directory), C(profile), C(eab_kid), C(eab_hmac_key), C(account_vault), C(challenge_domain) and C(certificates).
          - With them, a name that has no other way to a certificate gets one by ACME. B(The role must then run every day),
            to renew it.
        type: dict
        default: {}
        version_added: 2.0.0
      appgateway_https_api_version:
        description:
          - The api-version with which the gateway is read and written. An old one may reset settings that it does not know.
          - By default V(2026-05-01), or V(2025-07-01) in a cloud that does not serve that.
        type: str
        default: ''
        version_added: 1.1.0
      appgateway_https_allow_start:
        description: Write to a stopped gateway, although that starts it and its billing.
        type: bool
        default: false
      appgateway_https_allow_ingress_controller:
        description:
          - Write to a gateway that the Kubernetes ingress controller owns.
          - The controller erases the change unless it runs in shared mode, with these host names prohibited.
        type: bool
        default: false
      appgateway_https_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        choices:
          - present
          - absent
        default: present
      appgateway_https_dns_check:
        description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
        type: bool
        default: true
      appgateway_https_dns_takeover:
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
      appgateway_https_take_from:
        description:
          - The front ends that may hold the names now, on any platform. The names move here, and are then taken off them.
          - Give the id of a container app, a web or function app, a slot, a gateway or a certificate map. On this role's
            own platform, C(name) or C(group/name) will do.
          - This is consent to replace a record that leads to one of them. A move that must have a gap is refused unless O(appgateway_https_dns_takeover=now),
            but for the one write that moves a name within a Container Apps environment.
        type: list
        elements: str
        default: []
      appgateway_https_behind_proxy:
        description:
          - The names that reach the front end through a CDN or another proxy, or V(true) for all.
          - Their address records are left alone, and they count as serving. Any other name must lead to the front end.
        type: raw
        default: false
        version_added: 2.0.0
      appgateway_https_dns:
        description:
          - Who makes the records. V(external) shows them and waits for someone else.
          - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(appgateway_https_dns_tasks_file).
        type: str
        choices:
          - external
          - azure
          - gcp
          - tasks
        default: external
      appgateway_https_dns_fallback:
        description:
          - With V(azure) or V(gcp) DNS, what to do with a name that is in none of your zones.
          - V(external) treats it as a customer's, who makes the records.
        type: str
        choices:
          - fail
          - external
        default: fail
        version_added: 1.1.0
      appgateway_https_dns_subscription_id:
        description: The subscription of the Azure DNS zones, when it is not that of the credentials.
        type: str
        default: ''
      appgateway_https_dns_resource_group:
        description: Look for Azure DNS zones only in this resource group.
        type: str
        default: ''
      appgateway_https_dns_project:
        description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
        type: str
        default: ''
      appgateway_https_dns_tasks_file:
        description:
          - A task file, relative to the playbook, that makes or removes records at any other provider.
          - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
        type: str
        default: ''
      appgateway_https_instructions_dir:
        description:
          - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each name
            that waits for DNS.
          - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
        type: str
        default: ''
        version_added: 1.1.0
      appgateway_https_wait:
        description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled
          job.
        type: bool
        default: true
      appgateway_https_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
      appgateway_https_on_unready:
        description:
          - What to do when some items are not ready, once the others are done.
          - V(fail) fails the task and names each. V(report) only returns them.
          - Faults that are not about one item, such as bad credentials, always fail the task.
        type: str
        choices:
          - fail
          - report
        default: fail
      appgateway_https_allow_untrusted:
        description:
          - Whether a certificate that this machine does not trust may replace one that it does.
          - It trusts the authorities in E(REQUESTS_CA_BUNDLE), or else the public ones.
        type: bool
        default: false
        version_added: 2.0.0
      appgateway_https_visit:
        description:
          - After a write that changes what a name serves, make a TLS handshake for it at the resource's own address.
          - If the name is worse off than before, the change is undone and the name fails. If this machine could not reach
            or trust it before either, that is only a warning.
        type: bool
        default: true
        version_added: 1.1.0
