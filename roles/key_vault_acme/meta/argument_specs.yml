---
# Written by `make generate`. To change it, see tests/generate/roles.py.
argument_specs:
  main:
    short_description: Get and renew certificates by ACME, into Azure Key Vault
    version_added: 2.0.0
    description:
      - Orders each certificate that is missing or due, proves its names by DNS, and merges it into the vault, which makes
        the key. Run it every day. With nothing due it writes nothing.
      - Sets C(key_vault_acme_result), also on failure, with C(changed), C(failed), C(records) (those that owners have yet
        to make) and C(certificates). Each of those has C(name), C(domains), C(status), C(reason), C(message), C(secret_id)
        (with no version), C(not_after) and C(renew_at).
      - Credentials come from the environment, or from C(module_defaults) on C(group/lastmile.cloud.azure).
      - State V(absent) deletes the certificates that the role made, unless a visitor is still shown them. It purges nothing.
    options:
      key_vault_acme_vault:
        description: The name, URL or resource id of the key vault that keeps the certificates.
        type: str
        required: true
      key_vault_acme_certificates:
        description: The certificates, at most 5000. Each has C(domains), a list that may hold wildcards, and perhaps C(name),
          its name in the vault.
        type: list
        elements: dict
        required: true
      key_vault_acme_purge:
        description: Whether a new version may drop a name that is no longer listed, even if visitors may still use it.
        type: bool
        default: false
      key_vault_acme_visit:
        description: Whether to make a TLS handshake for a name before it is dropped, or its certificate is deleted.
        type: bool
        default: true
      key_vault_acme_email:
        description: The contact address of a new account.
        type: str
        default: ''
      key_vault_acme_terms_agreed:
        description: Whether you agree to the authority's terms of service. Nothing is ordered without it.
        type: bool
        default: false
      key_vault_acme_directory:
        description: The URL of the authority's ACME directory. By default Let's Encrypt's.
        type: str
        default: https://acme-v02.api.letsencrypt.org/directory
      key_vault_acme_profile:
        description: One of the authority's profiles, such as V(tlsserver). It applies from the next order on.
        type: str
        default: ''
      key_vault_acme_eab_kid:
        description: The key id for external account binding, where the authority asks for one.
        type: str
        default: ''
      key_vault_acme_eab_hmac_key:
        description: The key that goes with O(key_vault_acme_eab_kid), as the authority gave it.
        type: str
        default: ''
        no_log: true
      key_vault_acme_account_vault:
        description: The vault for the account key. By default O(key_vault_acme_vault), whose readers can then read the key
          too.
        type: str
        default: ''
      key_vault_acme_challenge_domain:
        description:
          - A name in one of your zones, such as V(acme.example.com), beneath which customers' proofs are written.
          - The owner of each such name makes one CNAME that leads there, and keeps it.
        type: str
        default: ''
      key_vault_acme_dns_check:
        description: Whether to check public DNS. Set V(false) where this machine sees other answers than the world does.
        type: bool
        default: true
      key_vault_acme_state:
        description: V(present) adds what is listed, and V(absent) removes it.
        type: str
        choices:
          - present
          - absent
        default: present
      key_vault_acme_dns:
        description:
          - Who makes the records. V(external) shows them and waits for someone else.
          - V(azure) is Azure DNS, V(gcp) is Cloud DNS, and V(tasks) is O(key_vault_acme_dns_tasks_file).
        type: str
        choices:
          - external
          - azure
          - gcp
          - tasks
        default: external
      key_vault_acme_dns_subscription_id:
        description: The subscription of the Azure DNS zones, when it is not that of the credentials.
        type: str
        default: ''
      key_vault_acme_dns_resource_group:
        description: Look for Azure DNS zones only in this resource group.
        type: str
        default: ''
      key_vault_acme_dns_project:
        description: The project of the Cloud DNS zones, when it is not the role's or that of the credentials.
        type: str
        default: ''
      key_vault_acme_dns_tasks_file:
        description:
          - A task file, relative to the playbook, that makes or removes records at any other provider.
          - It gets C(dns_records), a list of C(name), C(type) and C(value), and C(dns_state), V(present) or V(absent).
        type: str
        default: ''
      key_vault_acme_instructions_dir:
        description:
          - A folder on the controller, relative to the playbook, for a page C(<name>.txt) to send to the owner of each name
            that waits for DNS.
          - The page goes when the name is live or removed. Its text is also C(instructions) in the name's entry.
        type: str
        default: ''
        version_added: 1.1.0
      key_vault_acme_wait:
        description: Whether to wait for DNS and certificates. V(false) does what can safely be done now, for a scheduled
          job.
        type: bool
        default: true
      key_vault_acme_wait_timeout:
        description: The seconds that each wait may take. By default 600 for DNS and most writes, and longer for a certificate.
        type: raw
        default: ''
      key_vault_acme_on_unready:
        description:
          - What to do when some items are not ready, once the others are done.
          - V(fail) fails the task and names each. V(report) only returns them.
          - Faults that are not about one item, such as bad credentials, always fail the task.
        type: str
        choices:
          - fail
          - report
        default: fail
      key_vault_acme_allow_untrusted:
        description:
          - Whether a certificate that this machine does not trust may replace one that it does.
          - It trusts the authorities in E(REQUESTS_CA_BUNDLE), or else the public ones.
        type: bool
        default: false
        version_added: 2.0.0
