"""Runs key_vault_acme and the roles with `acme`, and tells what the vault, the authority and DNS then have."""

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL as APP_SERVICE
from tests.support.certificates import set_records
from tests.support.roles import run_role

WWW, SHOP, THEIRS, WILDCARD = "www.example.com", "shop.example.com", "shop.example.org", "*.apps.example.com"
ENVIRONMENT, GATEWAY = "11111111-2222-3333-4444-000000000001", "11111111-2222-3333-4444-000000000002"
OLD_HOST = "198.51.100.7"
BACKEND = {"addresses": ["10.0.2.4"], "port": 80}
SETTINGS = {"vault": "certs", "email": "ops@example.com", "terms_agreed": True}
SCENARIO = {
    "key_vault": [{"name": "certs", "resource_group": "prod"}],
    "azure_dns": [{"name": "example.com", "resource_group": "dns"}],
    "dns": {"example.org": []},  # a customer's
}


def front_ends(readers=(ENVIRONMENT, APP_SERVICE, GATEWAY), **environment):
    """A container app, a web app and a gateway, and the vault that they may read."""
    main = {"name": "main", "resource_group": "prod", "principal_id": ENVIRONMENT, **environment}
    return {
        "key_vault": [{"name": "certs", "resource_group": "prod", "readers": list(readers)}],
        "azure_dns": [{"name": "example.com", "resource_group": "dns"}],
        "dns": {"example.org": []},
        "container_apps": {
            "environments": [main],
            "apps": [{"name": "shop", "resource_group": "prod", "environment": "main"}],
        },
        "app_service": {"apps": [{"name": "shop", "resource_group": "prod"}]},
        "identities": [{"name": "edge", "resource_group": "prod", "principal_id": GATEWAY}],
        "application_gateways": [
            {
                "name": "edge",
                "resource_group": "prod",
                "identity": "edge",
                "customers": [{"name": "old", "host_names": ["old.example.net"]}],
            }
        ],
        "servers": [{"address": OLD_HOST, "names": [WWW]}],
    }


def serve(cloud, role, *names, acme=None, **options):
    """On a gateway each name is a site of its own."""
    if role == "appgateway_https":
        sites = [{"name": name.replace("*", "any"), "host_names": [name], "backend": BACKEND} for name in names]
        options = {"gateway": "edge", "sites": sites, **options}
    else:
        options = {"app": "shop", "domains": list(names), **options}
    return run_role(
        cloud, role, **{"resource_group": "prod", "dns": "azure", "acme": SETTINGS | (acme or {}), **options}
    )


def asking_for(*names):
    return {"certificates": [{"domains": [name]} for name in names]}


def obtain(cloud, *certificates, **options):
    """Each of `certificates` is an entry, or the text of its domains."""
    entries = [{"domains": entry.split()} if isinstance(entry, str) else entry for entry in certificates]
    return run_role(cloud, "key_vault_acme", **{**SETTINGS, "dns": "azure", "certificates": entries, **options})


def obtained(cloud, *certificates, **options):
    result = obtain(cloud, *certificates, **options)
    assert not result["failed"], result["msg"]
    return result


def versions(cloud, name, vault="certs"):
    """The merged ones, oldest first."""
    return cloud.state().get("vault_certificates", {}).get(vault, {}).get(name, {"versions": []})["versions"]


def at_authority(cloud, kind, authority="production"):
    """Its accounts, orders or certificates."""
    return cloud.state().get("acme", {}).get(authority, {kind: []})[kind]


def zone(cloud, name="example.com"):
    """Its records, but for those that every zone has."""
    cloud.clock.sleep(120)
    return {line for line in cloud.state()["dns"][name] if line.split()[1] not in ("NS", "SOA")}


def delegate(cloud, result):
    """The owners make the records that they were asked for."""
    for record in result["records"]:
        set_records(cloud, record["name"], record["type"], _value(record))
    cloud.clock.sleep(120)


def _value(record):
    return {"CNAME": "{}.", "TXT": '"{}"'}.get(record["type"], "{}").format(record["value"])
