"""Every reason code, with its one cause and its cure. `make generate` writes docs/reference/reasons.md from this.

A code is for users' playbooks, and stays the same from release to release. Each message says more than this table.
"""

from __future__ import annotations

from typing import NamedTuple


class Reason(NamedTuple):
    cause: str
    cure: str


BY_SUBJECT: dict[str, dict[str, Reason]] = {
    "Any task": {
        "ok": Reason("The item is as you asked", "None"),
        "invalid_input": Reason("An option, or a row of a list, can't be used. Nothing was written", "See the message"),
        "missing_package": Reason(
            "The module's Python lacks a package",
            'Install `requirements.txt`. If localhost is in your inventory, set `ansible_python_interpreter: "{{ '
            'ansible_playbook_python }}"`',
        ),
        "bad_credentials": Reason("Signing in failed", "Check the credentials"),
        "forbidden": Reason("The identity lacks the right that the message names", "Grant it"),
        "not_found": Reason(
            "The resource, its group or its project does not exist", "Check the names and the subscription"
        ),
        "cloud_refused": Reason(
            "The API refused for a reason that no right overrides, such as a policy or a lock",
            "See its own words in the message",
        ),
        "cloud_unavailable": Reason(
            "The API kept failing or throttling, or asked for a longer pause than the run may take",
            "Run again, after the pause that the message gives",
        ),
        "timeout": Reason("A wait outlasted `wait_timeout`", "Run again; it resumes"),
        "not_read_back": Reason(
            "The cloud accepted a write, and it did not last", "Find what else writes to the resource"
        ),
        "limit_reached": Reason(
            "The resource has no room for another name, certificate or part",
            "Remove some. With a purge, `purge_wait: false` removes first",
        ),
        "purge_refused": Reason("A purge would leave nothing, or remove more than `max_removals`", "Check the list"),
        "unknown_mark": Reason("A newer release of this collection made the resource", "Upgrade"),
        "report_not_written": Reason(
            "A report, a plan or a page of instructions could not be written", "Check the folder"
        ),
        "task_failed": Reason(
            "A task that is not ours failed inside a role, such as your DNS tasks", "See that task's output"
        ),
        "internal_error": Reason(
            "A fault in this collection, or a reply that it does not know. The result has what was done",
            "Report the message, and the requests that `-vvv` lists",
        ),
    },
    "DNS": {
        "address_missing": Reason("The name has no address record", "Create the record shown"),
        "points_elsewhere": Reason(
            "The name, or a leftover `AAAA` record, leads to another host",
            "Change the record, or set `dns_takeover` (`overwrite` on a DNS module). If a CDN is in front, set "
            "`behind_proxy`",
        ),
        "cname_indirect": Reason(
            "The name reaches the app, but not by the `CNAME` that Azure needs for its certificate",
            "Change it to the record shown",
        ),
        "txt_missing": Reason("`asuid.<name>` does not exist", "Create the record shown"),
        "txt_wrong": Reason("`asuid.<name>` lacks this subscription's verification id", "Add the value shown"),
        "token_missing": Reason("Container Apps waits for the `TXT` record with its token", "Create the record shown"),
        "record_missing": Reason(
            "DNS does not show a record that is needed",
            "Create it. If the zone has it, check that the domain is delegated to that zone",
        ),
        "record_wrong": Reason("DNS shows another value for a record that is needed", "Correct the record"),
        "record_conflict": Reason(
            "The record would end another of the name's records, or the mail that a wildcard gives it. Or the set"
            " is an alias, or has a routing policy",
            "See the message",
        ),
        "alias_follows": Reason(
            "Another name would follow this one by `CNAME` to a front end that does not serve it",
            "List that name too, or give it a record of its own",
        ),
        "takeover_not_atomic": Reason(
            "Azure DNS can't turn the name's `CNAME` into an `A` record in one write",
            "Give the gateway's public IP address a DNS label",
        ),
        "caa_forbids": Reason("CAA records leave out the certificate authority", "Add the record shown"),
        "dns_lookup_failed": Reason("DNS gave no usable answer", "Check the zone's name servers and DNSSEC"),
        "azure_dns_lag": Reason(
            "Azure's own resolver does not see a record yet", "Run again once the zone's negative TTL has passed"
        ),
        "zone_not_found": Reason(
            "No public zone that the identity can see holds the name",
            "Set `dns_subscription_id`, `dns_project` or `dns_fallback`",
        ),
        "zone_ambiguous": Reason("Two zones have the same name", "Set `dns_resource_group`"),
        "delegated": Reason("`NS` records hand the name to other servers", "Have the record made there"),
    },
    "A name on its way": {
        "not_added": Reason("The name is not on the app yet", "Add it, or use the role"),
        "no_certificate": Reason("No certificate has been asked for yet", "Request one, or use the role"),
        "certificate_pending": Reason("The certificate is being issued", "Run again, or raise `wait_timeout`"),
        "not_bound": Reason("The name is not bound to its certificate yet", "Bind it, or use the role"),
        "certificate_spreading": Reason("The certificate has yet to reach every server", "Run again, or wait"),
        "leaving": Reason("The name has yet to be removed", "Run again"),
        "removed": Reason("The name has been removed", "None"),
    },
    "Certificates and visits": {
        "certificate_failed": Reason(
            "The cloud or the authority gave up on the certificate",
            "Cure the cause in the message. The next run asks again",
        ),
        "validation_failed": Reason("Google could not validate the name, and keeps trying", "Check its records"),
        "validation_unsupported": Reason(
            "The certificate can't be issued in the way that was asked, such as before the name has moved",
            "Use a certificate of your own or `acme`, or `dns_takeover: now`",
        ),
        "rate_limited": Reason(
            "One of the certificate authority's limits is reached", "Run again after the time shown"
        ),
        "authority_refused": Reason(
            "The ACME authority refused the account, a name or the request", "See its own words in the message"
        ),
        "renewal_failed": Reason("Google could not renew the certificate", "Cure its names, then run again"),
        "wildcard_name": Reason(
            "There is no managed certificate for a wildcard here", "Use a certificate of your own, or `acme`"
        ),
        "name_too_long": Reason(
            "The name is too long for a managed certificate", "Use a certificate of your own, or a shorter name"
        ),
        "certificate_not_found": Reason("No stored certificate has the name that you gave", "Store it first"),
        "certificate_unusable": Reason(
            "The certificate is not issued, is disabled, or failed a check", "See the message"
        ),
        "certificate_mismatch": Reason("The certificate does not cover the name", "Give another, or take the name off"),
        "certificate_expired": Reason(
            "The certificate has expired", "Replace it. For a managed one, cure DNS or CAA and run again"
        ),
        "certificate_untrusted": Reason(
            "This machine does not trust the certificate, and visitors would be worse off",
            "Give its whole chain. For a private authority set `REQUESTS_CA_BUNDLE`, or `allow_untrusted`",
        ),
        "certificate_in_use": Reason(
            "Something still serves the certificate, or a name that it would drop", "Move or remove that first"
        ),
        "certificate_not_served": Reason(
            "The server takes the connection, and refuses the handshake for the name",
            "Check that it has the certificate and can read it",
        ),
        "front_end_unreachable": Reason(
            "This machine gets no answer from the front end", "Open the way, or run from a machine that reaches it"
        ),
        "backend_unhealthy": Reason("The front end answers 502 or 504", "Look at the backend's health"),
    },
    "Container Apps and App Service": {
        "app_stopped": Reason("The app is stopped, so no name is live and none is moved to it", "Start it"),
        "app_failed": Reason("The container app's last update failed", "Fix and redeploy the app"),
        "held_by_other_app": Reason("Another app or route has the name", "Remove it there, or set `take_from`"),
        "no_ingress": Reason("The container app has no HTTP ingress", "Enable ingress"),
        "internal_ingress": Reason(
            "The app's ingress is closed to the internet", "Open it, or use a certificate of your own or `acme`"
        ),
        "internal_environment": Reason(
            "The environment is closed to the internet", "Use a certificate of your own, or `acme`"
        ),
        "client_certificate_required": Reason(
            "The app demands a client certificate, which Azure's issuer lacks",
            "Use a certificate of your own, or `acme`",
        ),
        "environment_suffix": Reason("The name is under the environment's own DNS suffix", "Choose another name"),
        "unsupported_environment": Reason("The app runs on Azure Arc", "None"),
        "identity_not_attached": Reason(
            "The environment lacks the identity that is to read Key Vault", "Attach it to the environment"
        ),
        "plan_unsupported": Reason(
            "The App Service plan, or the kind of app, allows no such name or certificate",
            "See the message; often, scale up",
        ),
    },
    "Application Gateway": {
        "not_written": Reason(
            "The run ended on another fault before the gateway was written", "Cure that, and run again"
        ),
        "gateway_failed": Reason(
            "The gateway's last update failed. If it was ours, it has been undone",
            "Cure the cause in the message, and run again",
        ),
        "undo_failed": Reason(
            "Our write left the gateway `Failed`, and the undo did not go through", "Run again, or remove the site"
        ),
        "gateway_stopped": Reason(
            "The gateway is stopped, and a write would start it", "Start it, or set `allow_start`"
        ),
        "v1_sku": Reason("A v1 gateway can't read Key Vault", "Migrate to v2"),
        "ingress_controller": Reason(
            "The Kubernetes ingress controller would erase the change",
            "Put it in shared mode, and set `allow_ingress_controller`",
        ),
        "secret_unreadable": Reason(
            "The gateway can't read the secret, or it holds no certificate",
            "Check the URL, the grant and the vault's firewall",
        ),
        "no_address": Reason("The frontend has no IP address for DNS", "Give it a static one"),
        "frontend_unclear": Reason("No frontend has that name", "Set `frontend`"),
        "port_in_use": Reason("Port 443 or 80 is in use for another protocol", "Move that listener"),
        "host_name_taken": Reason("A listener that is not ours has the name", "Take the name off that listener"),
        "handover_blocked": Reason("The site that should take one of this site's names failed", "Cure that site"),
        "priority_missing": Reason("Someone's rule has no priority, so Azure refuses every write", "Number it"),
        "priority_taken": Reason("Another rule has that priority", "Omit `priority`"),
        "priority_shadowed": Reason("That priority would send someone's traffic astray", "Omit `priority`"),
        "no_free_priority": Reason(
            "No number is free between the neighbouring rules", "Renumber the rule in the message"
        ),
        "incomplete_site": Reason("A new site lacks an option", "Give it"),
        "incomplete_certificate": Reason("A new certificate lacks an option", "Give it"),
        "listener_in_use": Reason("Someone's rule or redirect leads to the site's listener", "Change that first"),
        "listener_not_found": Reason("No HTTPS or TLS listener has that name", "Use one from the message"),
        "uploaded_certificate": Reason(
            "An uploaded certificate could not be brought back, so it is never changed or removed",
            "Add one with another name, with `listeners`",
        ),
    },
    "Google": {
        "api_disabled": Reason("The project has not enabled the API", "Enable it, and allow a few minutes"),
        "quota_exceeded": Reason("One of the project's quotas is spent", "Remove what is unused, or ask Google"),
        "no_port_443": Reason("No forwarding rule leads port 443 to the proxies", "Add one"),
        "gke_owned": Reason("A GKE controller decides what the proxy serves", "Change it in the cluster"),
        "certificate_map": Reason(
            "The proxy has a certificate map, and ignores classic certificates", "Use `gcp_certmap_https`"
        ),
        "too_many_names": Reason(
            "A classic certificate holds at most 100 names", "Split the list, or use `gcp_certmap_https`"
        ),
        "proxy_full": Reason(
            "The proxy has no room for the new certificate beside the old one", "Remove a certificate"
        ),
        "last_certificate": Reason(
            "The proxy would be left with no certificate", "Attach another, or delete the proxy"
        ),
        "authorization_pending": Reason("The name's DNS authorization has yet to be made", "Run again"),
        "entry_pending": Reason("The name's entry in the map is not active yet", "Run again, or wait"),
        "not_attached": Reason("The map is not on the proxy yet", "Cure the names that the message lists"),
        "other_map": Reason("The proxy has another map", "Use that map"),
        "classic_name_unlisted": Reason(
            "Attaching the map would drop a name that a classic certificate serves",
            "List it, or take it off that certificate",
        ),
        "primary_mismatch": Reason(
            "Clients without SNI would get another site's certificate",
            "Change the `PRIMARY` entry, or give each proxy a map",
        ),
        "map_in_use": Reason("`remove_map` was set, and a proxy that you did not name has the map", "Name it"),
        "no_classic_certificate": Reason(
            "`remove_map` would leave a name with no certificate", "Attach a valid one, or list the name"
        ),
    },
    "Key Vault and its references": {
        "no_identity": Reason(
            "The app or gateway has no identity to read Key Vault with",
            "Assign one. On a function app, set `identity` or `grant: true`",
        ),
        "access_denied": Reason(
            "Key Vault refuses the function app",
            "Set `grant: true`, or raise `grant_wait`. A vault with a firewall must admit the app's network",
        ),
        "unauthorized_client": Reason("The vault does not admit the app's network or tenant", "Let it in"),
        "vault_not_found": Reason(
            "There is no such vault", "Check its name, the app's DNS, and your right to read the vault"
        ),
        "vault_unreachable": Reason(
            "The app, or this machine, can't reach the vault", "Check its firewall, private endpoint and DNS"
        ),
        "secret_not_found": Reason("There is no such secret", "Create it, or correct its name"),
        "version_not_found": Reason("The secret has no such version", "Correct the version, or leave it out"),
        "invalid_reference": Reason("Azure can't parse the reference", "Write it again with the role"),
        "reference_failed": Reason(
            "The reference does not resolve, for a reason that Azure does not give",
            "Check that the secret is enabled and has not expired, and the firewall",
        ),
        "no_verdict": Reason(
            "Azure has not said yet whether the reference resolves", "Run again, or raise `wait_timeout`"
        ),
        "reference_at_risk": Reason(
            "A reference works only from Azure's cache, or would break at this write", "Restore its grant or its secret"
        ),
        "reference_broken": Reason(
            "Another reference stopped resolving at this run's write",
            "Cure the cause in the message, then set `refresh: true`",
        ),
        "whole_vault_needed": Reason(
            "The grant or revoke would reach secrets that you did not name",
            "Set `whole_vault: true`, or use a vault with Azure RBAC",
        ),
        "access_remains": Reason(
            "After a revoke, another grant still gives access", "Remove the grant that the message names"
        ),
        "secret_conflict": Reason(
            "The name belongs to a secret or certificate that is not ours, or that has another value",
            "Choose another name",
        ),
        "secret_deleted": Reason(
            "A soft-deleted secret or certificate holds the name", "Recover or purge it, or choose another name"
        ),
        "nothing_to_migrate": Reason(
            "The setting refers to App Configuration", "Create the secret yourself, and drop `migrate`"
        ),
    },
    "The customer list": {
        "plan_changed": Reason(
            "The run would make a change that is not in the approved plan",
            "Write a new plan with `--check`, and review it",
        ),
    },
    "The audit": {
        "audit_failed": Reason(
            "The audit has a new finding as severe as `audit_fail_on`",
            "Cure the findings, or list them in `audit_ignore`",
        ),
        "handshake_failed": Reason(
            "The server takes the connection and shows no certificate",
            "Bind one, and check that its secret can be read",
        ),
        "unreachable": Reason(
            "No connection in 5 s, or a private site did not answer as it should",
            "Audit from a machine that can reach it",
        ),
        "not_checked": Reason("A read was refused", "See the message"),
        "name_not_served": Reason(
            "Nothing that the audit could read holds a name that is expected", "Add it, or take it off the list"
        ),
        "name_not_expected": Reason("A name is served, and is not in `audit_expected`", "List it, or remove it"),
        "not_pointed_here": Reason("A gateway's name leads somewhere else", "None, behind a CDN"),
        "certificate_expiring": Reason(
            "The certificate has too few days left", "Cure the name's other findings, or replace it"
        ),
        "certificate_pinned": Reason(
            "A gateway's certificate names one version of its secret", "Give the URL without the version"
        ),
        "renewal_blocked": Reason(
            "Another name on the same Google certificate can't be validated, so none will renew",
            "Cure that name, or remove it",
        ),
        "renewal_overdue": Reason(
            "A certificate by ACME should have been renewed by now", "Run the role that got it, and check its schedule"
        ),
        "renewal_not_served": Reason(
            "The vault has a newer certificate than the front end", "After a day, check its access to the secret"
        ),
        "renewal_in_doubt": Reason("Something may keep the certificate from being renewed", "See the message"),
        "rotation_unfinished": Reason(
            "A change of certificate, or the proof of a reference, is half done", "Run that job again"
        ),
        "grant_missing": Reason(
            "The vault has no grant for the gateway's identity. One through a group or a custom role is not seen",
            "Use `key_vault_access`",
        ),
        "reference_unresolved": Reason(
            "A function app's reference does not resolve", "See Azure's status in the message"
        ),
        "plain_secret": Reason(
            "A setting has the name or the form of a secret", "Use `functionapp_secrets` with `migrate`"
        ),
        "dangling_record": Reason(
            "A record leads to a front end that does not claim the name, or to an Azure name that is gone",
            "Delete the record",
        ),
        "orphaned_certificate": Reason("Nothing uses the certificate", "Delete it"),
        "origin_untrusted": Reason(
            "A certificate that visitors do not see is from a private authority", "None, behind a CDN that trusts it"
        ),
    },
}

CODES = frozenset(code for reasons in BY_SUBJECT.values() for code in reasons)
