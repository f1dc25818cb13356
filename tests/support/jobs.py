"""Each row of docs/reference/rights.md as something to run on the demo's cloud."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL as APP_SERVICE
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from tests.support.roles import run_role

IDENTITY = "Microsoft.ManagedIdentity/userAssignedIdentities/edge-identity"
PRINCIPAL = "aaaaaaaa-0000-0000-0000-000000000001"


def at(group, resource=""):
    return f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}" + (resource and f"/providers/{resource}")


def module(module_name, /, **options):
    return lambda cloud: cloud.run(module_name, **options)


def role(role_name, /, **options):
    return lambda cloud: run_role(cloud, role_name, **options)


@dataclass
class Use:
    """`run` needs the rights of its own rows, and of those named in `also`. `before` runs with every right."""

    run: Callable
    also: tuple = ("Always",)
    before: tuple = ()  # scenarios and callables
    probes: str = "$^"  # matches the calls that it tries, and has another way round
    reason: str = "forbidden"
    told_instead: dict = field(default_factory=dict)  # by right: the reason and the words, where the guide says so


def cut_short_removal(cloud):
    """Leave a certificate whose name is already off the app."""
    run_role(cloud, "containerapp_https", **SHOP, domains=["new.example.net"])
    cloud.ok("containerapp_custom_domain", **SHOP, domains=["new.example.net"], state="absent")


def upload(cloud):
    pem = cloud.world.issue("own.example.net").private_key_and_cert_chain_pem.bytes().decode()
    return cloud.run("containerapp_certificate", **SHOP, name="own", pem=pem)


def upload_to_portal(cloud):
    pem = cloud.world.issue("own.example.net").private_key_and_cert_chain_pem.bytes().decode()
    return cloud.run("appservice_certificate", **PORTAL, name="own", pem=pem)


WEB_SECRET = "https://web-certs.vault.azure.net/secrets/own"
WEB_CERTIFICATES = {"certificates": {"own": ["own.example.net"]}, "readers": [APP_SERVICE]}
WEB_VAULT = {"key_vault": [{"name": "web-certs", "resource_group": "web", **WEB_CERTIFICATES}]}
SHOP = {"resource_group": "prod", "app": "shop"}
WWW = {"name": "www.example.com", "type": "CNAME", "value": "shop.calmsea.eastus.azurecontainerapps.io"}
PROOF = "D039803E6141D5C9C590C29D046D0A09C065F43CBACA91E615CFDB13E2CE6203"
POINTED = {"dns": {"example.net": [f"new CNAME {WWW['value']}", f"asuid.new TXT {PROOF}"]}}
# Azure does not see the records at first, and an earlier certificate failed.
FAILED = {"name": "first", "subject": "new.example.net", "state": "Failed"}
SETBACKS = {
    "delays": {"azure_dns_cache": 2000},
    "container_apps": {
        "environments": [{"name": "main", "resource_group": "platform", "managed_certificates": [FAILED]}]
    },
}
APP_SCOPES = {
    "The app": at("prod", "Microsoft.App/containerApps/shop"),
    "Its environment": at("platform", "Microsoft.App/managedEnvironments/main"),
}

ORDERS = {"resource_group": "prod", "app": "orders"}
DATABASE = {"name": "DATABASE", "vault": "orders-vault", "secret_name": "db"}
STORAGE = {"name": "AzureWebJobsStorage", "vault": "orders-vault", "secret_name": "storage", "migrate": True}
READER = {
    "key_vault": [{"name": "orders-vault", "resource_group": "prod", "secrets": {"db": "x"}, "readers": [PRINCIPAL]}],
    "function_apps": [
        {
            "name": "orders",
            "resource_group": "prod",
            "principal_id": PRINCIPAL,
            "slots": {"next": {"principal_id": PRINCIPAL}},
        }
    ],
}


def settings(*entries, **options):
    return module("functionapp_kv_settings", **ORDERS, settings=list(entries), **options)


def grant(vault, **options):
    return module("key_vault_access", vault=vault, principal_id=PRINCIPAL, **options)


HIDDEN = {"Microsoft.KeyVault/vaults/read": ("vault_not_found", ["right to read the vault"])}


def in_turn(*steps):
    def run(cloud):
        for step in steps:
            if (result := step(cloud))["failed"]:
                break
        return result

    return run


def edge_may_read(vault):
    def load(cloud):
        principal = cloud.state()["identities"]["edge-identity"]
        cloud.load({"key_vault": [{"name": vault, "resource_group": "prod", "readers": [principal]}]})

    return load


EDGE = {"resource_group": "prod", "gateway": "edge"}
SITE = {
    "name": "fabrikam",
    "host_names": ["fabrikam.example.com"],
    "key_vault_secret_id": "https://gateway-certs.vault.azure.net/secrets/fabrikam",
    "backend": {"addresses": ["10.0.2.4"]},
}
ADD_SITE = module("appgateway_site", **EDGE, sites=[SITE])
SITE_POINTED = {"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": ["fabrikam A 203.0.113.10"]}]}

ROTATION = {"name": "shop", "domains": ["store.example.dev"], "settle_time": 1, "drain_time": 0}
SSL_PROXY = {"name": "tcp", "kind": "ssl", "certificates": ["tcp"], "addresses": ["203.0.113.81"]}
SSL_SITE = {
    "google_dns": [{"name": "example.dev", "records": ["a A 203.0.113.81", "b A 203.0.113.81"]}],
    "google_compute": [{"certificates": [{"name": "tcp", "domains": ["a.example.dev"]}], "proxies": [SSL_PROXY]}],
}


UNSEEN_ZONE = {"Microsoft.Network/dnszones/read": ("forbidden", ["Microsoft.Network/dnszones/read", at("dns")])}


def record_life(name, zone, **options):
    """Make a record of each kind that the roles use, change one, and take them away."""
    kinds = {"A": "192.0.2.1", "AAAA": "2001:db8::1", "CNAME": "host.example.org", "TXT": "text"}
    records = [{"name": f"{kind.lower()}.{zone}", "type": kind, "value": value} for kind, value in kinds.items()]
    more = {**records[-1], "value": "more"}
    return in_turn(
        module(name, records=records, **options),
        module(name, records=[more], **options),
        module(name, records=[*records, more], state="absent", **options),
    )


PORTAL = {"resource_group": "web", "app": "portal"}
PORTAL_POINTED = {"dns": {"example.net": ["portal CNAME portal.azurewebsites.net", f"asuid.portal TXT {PROOF}"]}}
ADD_TO_PORTAL = role("appservice_https", **PORTAL, domains=["portal.example.net"])

MAPPED = {
    "delays": {"certmap_issuance": 10},
    "google_dns": [{"name": "example.dev", "records": ["a A 203.0.113.82", "b A 203.0.113.82"]}],
    "google_compute": [
        {
            "certificates": [{"name": "mapped", "domains": ["a.example.dev"]}],
            "proxies": [{"name": "mapped", "certificates": ["mapped"], "addresses": ["203.0.113.82"]}],
        }
    ],
}


def map_names(*labels, **options):
    names = [f"{label}.example.dev" for label in labels]
    options |= {"target_https_proxies": ["mapped"], "settle_time": 60, "drain_time": 0, "dns": "gcp"}
    return role("gcp_certmap_https", name="sites", domains=names, **options)


NO_RULES = {
    f"compute.{kind}.list": ("not_checked", ["forwardingRules.list", "project sandbox-project"])
    for kind in ("forwardingRules", "globalForwardingRules")
}


ACCOUNT_VAULT = {"key_vault": [{"name": "acme-account", "resource_group": "prod"}]}


def by_acme(*labels, **options):
    settings = {"vault": "gateway-certs", "account_vault": "acme-account", "terms_agreed": True, "dns": "azure"}
    certificates = [{"domains": [f"{label}.example.com" for label in labels]}]
    return role("key_vault_acme", **settings, certificates=certificates, **options)


def look(collector, **where):
    """The audit of one cloud, as a task that fails where something was not checked."""

    def run(cloud):
        inventory = cloud.ok(collector, **where)["inventory"]
        unchecked = [each for each in inventory["findings"] if each["code"] == "not_checked"]
        return {"failed": bool(unchecked), "reason": "not_checked", "msg": str(unchecked)}

    return run


# By the guide's heading: what each word in the column Scope stands for, and a Use for each word in the column For.
JOBS = {
    "Container Apps": (
        APP_SCOPES,
        {
            "Always": Use(role("containerapp_https", **SHOP, domains=["shop.example.net"])),
            "Adding names": Use(
                role("containerapp_https", **SHOP, domains=["new.example.net"]), before=(POINTED, SETBACKS)
            ),
            "Removing names": Use(
                role("containerapp_https", **SHOP, domains=["shop.example.net", "new.example.net"], state="absent"),
                before=(POINTED, cut_short_removal),
            ),
            "A certificate of your own": Use(
                in_turn(upload, module("containerapp_certificate", **SHOP, name="own", state="absent"))
            ),
        },
    ),
    "CORS": (
        APP_SCOPES,
        {"Always": Use(module("containerapp_cors", **SHOP, allowed_origins=["https://www.example.com"]))},
    ),
    "Function App secrets": (
        {
            "The app": at("prod", "Microsoft.Web/sites/orders"),
            "The slot": at("prod", "Microsoft.Web/sites/orders/slots/next"),
            "The identity": at("prod", IDENTITY),
            "The vault": at("prod", "Microsoft.KeyVault/vaults/orders-vault"),
        },
        {
            "Always": Use(module("functionapp_kv_info", **ORDERS), before=(READER,)),
            "Settings": Use(settings(DATABASE), before=(READER,)),
            "Removing a sticky setting": Use(
                in_turn(settings(DATABASE | {"sticky": True}), settings({"name": "DATABASE"}, state="absent")),
                ("Always", "Settings"),
                (READER,),
            ),
            "A slot": Use(settings(DATABASE, slot="next"), (), (READER,)),
            "`identity`": Use(
                settings(DATABASE, identity=at("prod", IDENTITY)),
                ("Always", "Settings"),
                (READER, edge_may_read("orders-vault")),
            ),
            "`migrate`": Use(settings(STORAGE), ("Always", "Settings"), (READER,)),
        },
    ),
    "Key Vault grants": (
        {
            "The vault": at("prod", "Microsoft.KeyVault/vaults/orders-vault"),
            "A vault with access policies": at("prod", "Microsoft.KeyVault/vaults/old-vault"),
        },
        {
            "Granting": Use(grant("orders-vault", secret_names=["db"]), (), told_instead=HIDDEN),
            "Revoking": Use(grant("orders-vault", state="absent"), (), (grant("orders-vault"),), told_instead=HIDDEN),
            "Either": Use(
                grant("old-vault"),
                (),
                ({"key_vault": [{"name": "old-vault", "resource_group": "prod", "rbac": False}]},),
                told_instead=HIDDEN,
            ),
        },
    ),
    "Application Gateway": (
        {
            "The gateway": at("prod", "Microsoft.Network/applicationGateways/edge"),
            "Its address": at("prod", "Microsoft.Network/publicIPAddresses/edge-ip"),
            "Its subnet": at("prod", "Microsoft.Network/virtualNetworks/edge-network/subnets/gateway"),
            "Its identity": at("prod", IDENTITY),
        },
        {
            "Always": Use(ADD_SITE, before=(edge_may_read("gateway-certs"), ADD_SITE)),
            "Writing": Use(ADD_SITE, before=(edge_may_read("gateway-certs"),)),
            "The role": Use(
                role("appgateway_https", **EDGE, sites=[SITE]),
                ("Always", "Writing"),
                (edge_may_read("gateway-certs"), SITE_POINTED),
            ),
        },
    ),
    "Google certificates": (
        {},
        {
            "Always": Use(module("gcp_managed_cert_info")),
            "Rotation": Use(
                module("gcp_managed_cert_rotate", **ROTATION, target_https_proxies=["shop-proxy"]),
                ("Always", "HTTPS proxies"),
            ),
            "HTTPS proxies": Use(
                module("gcp_managed_cert_rotate", **ROTATION, target_https_proxies=["shop-proxy"]),
                ("Always", "Rotation"),
            ),
            "SSL proxies": Use(
                module(
                    "gcp_managed_cert_rotate",
                    **ROTATION | {"name": "tcp", "domains": ["b.example.dev"]},
                    target_ssl_proxies=["tcp"],
                ),
                ("Always", "Rotation"),
                (SSL_SITE,),
            ),
        },
    ),
    "Certificate Manager": (
        {},
        {
            "Always": Use(map_names("a"), before=(MAPPED, map_names("a"))),
            "Adding names": Use(map_names("a", "b"), ("Always", "Cloud DNS"), (MAPPED, map_names("a"))),
            "A new map": Use(map_names("a"), ("Always", "Adding names", "Cloud DNS"), (MAPPED,)),
            "Removing names": Use(
                map_names("b", state="absent"), ("Always", "Cloud DNS"), (MAPPED, map_names("a", "b"))
            ),
        },
    ),
    "App Service": (
        {
            "The app": at("web", "Microsoft.Web/sites/portal"),
            "The plan": at("web", "Microsoft.Web/serverfarms/portal"),
            "The plan's resource group": at("web"),
            "The vault": at("web", "Microsoft.KeyVault/vaults/web-certs"),
        },
        {
            "Always": Use(ADD_TO_PORTAL, before=(PORTAL_POINTED, ADD_TO_PORTAL)),
            "Adding names": Use(ADD_TO_PORTAL, before=(PORTAL_POINTED,)),
            "Removing names": Use(
                role("appservice_https", **PORTAL, domains=["portal.example.net"], state="absent"),
                before=(PORTAL_POINTED, ADD_TO_PORTAL),
            ),
            "Storing your own certificate": Use(upload_to_portal),
            "Linking one from Key Vault": Use(
                module("appservice_certificate", **PORTAL, name="own", key_vault_secret_id=WEB_SECRET),
                ("Always", "Storing your own certificate"),
                (WEB_VAULT,),
                told_instead=HIDDEN,
            ),
            "CORS": Use(module("appservice_cors", **PORTAL, allowed_origins=["https://www.example.com"]), ()),
        },
    ),
    "Certificates by ACME": (
        {
            "The vault": at("prod", "Microsoft.KeyVault/vaults/gateway-certs"),
            "The account's vault": at("prod", "Microsoft.KeyVault/vaults/acme-account"),
        },
        {
            "Always": Use(by_acme("a"), before=(ACCOUNT_VAULT, by_acme("a"))),
            "Ordering": Use(by_acme("b"), ("Always", "Azure DNS"), (ACCOUNT_VAULT, by_acme("a"))),
            "The first order": Use(by_acme("a"), ("Always", "Ordering", "Azure DNS"), (ACCOUNT_VAULT,)),
            "Renewing": Use(by_acme("a", "b"), ("Always", "Ordering", "Azure DNS"), (ACCOUNT_VAULT, by_acme("a"))),
            "Deleting": Use(by_acme("a", state="absent"), before=(ACCOUNT_VAULT, by_acme("a"))),
        },
    ),
    "Audit": (
        {"Each resource group": at("prod"), "The group of an environment, vault or zone that they use": at("platform")},
        {
            "Azure": Use(look("_audit_azure", resource_groups=["prod"]), (), reason="not_checked"),
            "`audit_plain_secrets`": Use(
                look("_audit_azure", resource_groups=["prod"], read_values=True), ("Azure",), reason="not_checked"
            ),
            "Google": Use(
                look("_audit_gcp", projects=["sandbox-project"]), (), reason="not_checked", told_instead=NO_RULES
            ),
        },
    ),
    "DNS": (
        {"The zone": at("dns", "Microsoft.Network/dnszones/example.com")},
        {
            "Azure DNS": Use(
                record_life("azure_dns_records", "example.com", resource_group="dns"),
                (),
                probes="/dnszones(/.*\\.example.com)?$",
                told_instead=UNSEEN_ZONE,
            ),
            "Cloud DNS": Use(record_life("gcp_dns_records", "example.dev"), ()),
        },
    ),
}
