"""Healthy resources on both clouds, and one fault of each kind to plant among them."""

import json

import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID

SCOPE = {"audit_resource_groups": ["prod", "dns"], "audit_gcp_projects": ["sandbox-project"]}
DOMAIN = "calmsea.eastus.azurecontainerapps.io"
EDGE, ORDERS = "44444444-4444-4444-4444-444444444444", "55555555-5555-5555-5555-555555555555"
SECRETS = "https://prod-vault.vault.azure.net/secrets"
MARKER = "marker-7f3a9c-never-shown"
ENVIRONMENT = {"name": "main", "resource_group": "platform", "default_domain": DOMAIN, "static_ip": "203.0.113.20"}


def app(label, *records, certificate=(), binding=None, own=None, **more):
    """An app that holds <label>.example.net. `records` replace its CNAME, or add to it if they start with a space."""
    name = f"{label}.example.net"
    zone = [line.strip() for line in records] + [f"asuid.{label} TXT {VERIFICATION_ID}"]
    zone += [f"{label} CNAME {label}.{DOMAIN}"] if all(line.startswith(" ") for line in records) else []
    stored = (
        {"certificates": [{"name": label, "names": [name], **own}]}
        if own is not None
        else {"managed_certificates": [{"name": label, "subject": name, **dict(certificate)}]}
    )
    domains = [{"name": name, "certificate": label, "binding": binding}]
    apps = [{"name": label, "resource_group": "prod", "environment": "main", "domains": domains, **more}]
    return {"dns": {"example.net": zone}, "container_apps": {"environments": [ENVIRONMENT | stored], "apps": apps}}


def wildcard_app():
    wild = app("wild", own={"names": ["*.wild.example.net"]})
    wild["container_apps"]["apps"][0]["domains"][0]["name"] = "*.wild.example.net"
    wild["dns"]["example.net"].append(f"*.wild CNAME wild.{DOMAIN}")
    return wild


def behind_cdn(label, address, **server):
    scenario = app(label, f"{label} A {address}", own={})
    return scenario | {"servers": [{"address": address, "names": [f"{label}.example.net"], **server}]}


def gateway(label, address, secret=None, days=90, **more):
    customer = {"name": label, "host_names": [f"{label}.example.com"], "secret_id": secret or f"{SECRETS}/{label}"}
    vault = {"name": "prod-vault", "resource_group": "prod", "certificate_days": days}
    names = {"name": label, "resource_group": "prod", "address": address, "identity": "edge"}
    return {
        "key_vault": [vault | {"certificates": {label: customer["host_names"]}}],
        **records(f"{label} A {address}"),
        "application_gateways": [{**names, "customers": [customer], **more}],
    }


def load_balancer(label, address, record=None, certificate=(), extra=(), **proxy):
    certificates = [{"name": label, "domains": [f"{label}.example.dev"], **dict(certificate)}, *extra]
    proxies = [{"name": label, "certificates": [label], "addresses": [address], **proxy}]
    return {
        "google_dns": [{"name": "example.dev", "records": [f"{label} A {address}", *([record] if record else [])]}],
        "google_compute": [{"certificates": certificates, "proxies": proxies}],
    }


def function_app(name, **settings):
    return {"function_apps": [{"name": name, "resource_group": "prod", "principal_id": ORDERS, "settings": settings}]}


def records(*lines):
    return {"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": list(lines)}]}


def reference(secret):
    return f"@Microsoft.KeyVault(VaultName=prod-vault;SecretName={secret})"


HEALTHY = [
    yaml.safe_load(
        f"""
        identities: [{{name: edge, resource_group: prod, principal_id: {EDGE}}}]
        key_vault: [{{name: prod-vault, resource_group: prod, secrets: {{storage: x}}, readers: [{EDGE}, {ORDERS}]}}]
        """
    ),
    app("shop", certificate={"days_left": 141.5}),
    app("partner", own={"days_left": 300.5}),
    behind_cdn("static", "192.0.2.1"),
    gateway("contoso", "203.0.113.30")
    | records("contoso CNAME edge.example.com", "edge A 203.0.113.30", "mail A 192.0.2.25"),
    load_balancer("store", "203.0.113.80"),
    function_app("orders", AzureWebJobsStorage=reference("storage"), FUNCTIONS_WORKER_RUNTIME="python"),
]

_SPARE = {"name": "spare", "properties": {"data": "UEZY"}}
_NEXT = {"name": "half-2", "domains": ["half.example.dev"], "description": "lastmile.cloud/v1 name=half"}
# By the finding that each must cause, and no other: its severity, code and subject.
FAULTS = {
    "warning points_elsewhere moved.example.net": app("moved", "moved A 192.0.2.2")
    | {"servers": [{"address": "192.0.2.2", "names": ["moved.example.net"]}]},
    "warning cname_indirect relay.example.net": app(
        "relay", "relay CNAME hop.example.net", f"hop CNAME relay.{DOMAIN}"
    ),
    "warning caa_forbids locked.example.net": app("locked", "locked A 203.0.113.20", 'locked CAA 0 issue "pki.goog"'),
    "critical address_missing gone.example.net": app("gone", 'gone TXT "no address"'),
    "critical not_bound loose.example.net": app("loose", binding="Disabled"),
    "critical app_failed broken.example.net": app("broken", state="Failed"),
    "warning renewal_in_doubt asleep": app("asleep", stopped=True),
    "warning certificate_expiring late.example.net": app("late", certificate={"days_left": 9.5}),
    "critical certificate_expired stale.example.net": app("stale", certificate={"days_left": -3}),
    "warning certificate_expiring origin.example.net": app("origin", "origin A 192.0.2.3", own={"days_left": 5.5})
    | {"servers": [{"address": "192.0.2.3", "names": ["origin.example.net"]}]},
    "critical certificate_mismatch wrong.example.net": behind_cdn("wrong", "192.0.2.4", names=["cdn.example"]),
    "critical certificate_untrusted odd.example.net": behind_cdn("odd", "192.0.2.5", trusted=False),
    "unknown unreachable dark.example.net": behind_cdn("dark", "192.0.2.6", silent=True),
    "critical handshake_failed mute.example.net": app("mute", "mute A 192.0.2.7", own={}),
    "info orphaned_certificate left-behind": {
        "container_apps": {
            "environments": [ENVIRONMENT | {"managed_certificates": [{"name": "left-behind", "subject": "a.example"}]}]
        }
    },
    "warning dangling_record old.example.com": records(f"old CNAME deleted.{DOMAIN}"),
    "warning dangling_record dead.example.com": records("dead CNAME app.gone.westus.azurecontainerapps.io"),
    "warning dangling_record ex-customer.example.com": records("ex-customer A 203.0.113.30"),
    "warning dangling_record across.example.com": records("across A 203.0.113.80"),
    "warning certificate_expiring soon.example.com": gateway("soon", "203.0.113.31", days=12.5),
    "info not_pointed_here left.example.com": gateway("left", "203.0.113.37") | records("left A 192.0.2.9"),
    "critical gateway_failed failed": gateway("failed", "203.0.113.32", failed=True),
    "warning gateway_stopped halted": gateway("halted", "203.0.113.33", stopped=True),
    "info orphaned_certificate spare": gateway("roomy", "203.0.113.34", properties={"sslCertificates": [_SPARE]}),
    "warning rotation_unfinished lm1.proof-0123456789abcdef": gateway(
        "cut", "203.0.113.35", properties={"sslCertificates": [_SPARE | {"name": "lm1.proof-0123456789abcdef"}]}
    ),
    "warning caa_forbids strict.example.dev": load_balancer("strict", "203.0.113.81", 'strict CAA 0 issue "x.example"'),
    "critical renewal_failed lapsed.example.dev": load_balancer(
        "lapsed", "203.0.113.82", certificate={"status": "RENEWAL_FAILED", "days_left": 16.5}
    ),
    "warning rotation_unfinished half": load_balancer("half", "203.0.113.83", extra=[_NEXT]),
    "info orphaned_certificate unused": {
        "google_compute": [{"certificates": [{"name": "unused", "domains": ["a.example.dev"]}]}]
    },
    "unknown not_checked mapped": load_balancer("mapped", "203.0.113.84", certificate_map="maps/main"),
    "critical reference_unresolved DATABASE": function_app("billing", DATABASE=reference("deleted")),
    "warning rotation_unfinished LASTMILE_TMP1_0000AAAA_0": function_app(
        "cut", LASTMILE_TMP1_0000AAAA_0=reference("x")
    ),
    "warning plain_secret AzureWebJobsStorage": function_app("legacy", AzureWebJobsStorage=f"AccountKey={MARKER}"),
}


def pin(world):
    """A version is known only once the secret exists."""
    world.load({"key_vault": gateway("pinned", "")["key_vault"]})
    version = world.state()["key_vault"]["prod-vault"]["secrets"]["pinned"][-1]
    world.load(gateway("pinned", "203.0.113.36", f"{SECRETS}/pinned/{version}"))
    return "warning certificate_pinned pinned-cert"


def revoke(world):
    """The gateway has fetched its certificate before the grant goes."""
    vault = {"name": "other-vault", "resource_group": "prod"}
    scenario = gateway("denied", "203.0.113.38", "https://other-vault.vault.azure.net/secrets/denied")
    scenario["key_vault"][0] |= vault | {"readers": [EDGE]}
    world.load(scenario)
    world.load({"key_vault": [vault | {"revoked": [EDGE]}]})
    return "warning grant_missing denied"


def plant_all(world):
    for scenario in FAULTS.values():
        world.load(scenario)
    return sorted([*FAULTS, "warning app_stopped asleep.example.net", pin(world), revoke(world)])


def audit(cloud, groups=("prod", "dns"), projects=("sandbox-project",), read_values=True, **options):
    cloud.clock.sleep(60)
    with cloud.measuring():
        looks = [
            cloud.ok(
                "_audit_azure",
                resource_groups=list(groups),
                read_values=read_values,
                domains=options.get("domains", []),
            ),
            cloud.ok("_audit_gcp", projects=list(projects)),
        ]
        given = {"resource_groups": list(groups), "gcp_projects": list(projects), "fail_on": "unknown"}
        result = cloud.ok("_audit_report", inventories=[look["inventory"] for look in looks], **given | options)
    assert not cloud.writes
    assert MARKER not in json.dumps([looks, result])
    return result["outcome"]


def told(result):
    return sorted(f"{each['severity']} {each['code']} {each['subject']}" for each in result["findings"])
