"""A gateway with one customer, and the sites that the tests add to it."""

import copy
import json

from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway import ApplicationGateways
from ansible_collections.lastmile.cloud.sandbox.web import Request

ADDRESS = "203.0.113.10"
IPV6 = "2001:db8::10"
PRINCIPAL = "11111111-2222-3333-4444-555555555555"
EDGE = {"resource_group": "prod", "gateway": "edge"}
CONTOSO = {"name": "contoso", "host_names": ["contoso.example.com"]}


def secret(name, vault="certs"):
    return f"https://{vault}.vault.azure.net/secrets/{name}"


def scenario(switches=(), **gateway):
    """The gateway may read the vault `certs`, and not `locked`. Every name under example.com leads to it."""
    certificates = {name: ["*.example.com"] for name in ("one", "two", "three")} | {"wrong": ["other.example.org"]}
    return {
        "switches": dict.fromkeys(switches, True),
        "identities": [{"name": "edge-identity", "resource_group": "prod", "principal_id": PRINCIPAL}],
        "key_vault": [
            {"name": "certs", "resource_group": "prod", "certificates": certificates, "readers": [PRINCIPAL]},
            {"name": "locked", "resource_group": "prod", "certificates": certificates},
        ],
        "application_gateways": [
            {"name": "edge", "resource_group": "prod", "identity": "edge-identity", "customers": [CONTOSO], **gateway}
        ],
        "dns": {"example.com": [f"* A {ADDRESS}"]},
    }


def site(name="fabrikam", **options):
    return {
        "name": name,
        "host_names": [f"{name}.example.com"],
        "key_vault_secret_id": secret("one"),
        "backend": {"addresses": ["10.0.2.4"], "port": 8080},
        **options,
    }


def product(name, address):
    probe = {"host": f"{name}.example.net", "path": "/health"}
    backend = {"addresses": [address], "override_path": f"/{name}-v2/", "probe": probe}
    return {"name": name, "paths": [f"/{name}/*"], "backend": backend}


def two_products(**options):
    return site(paths=[product("shop", "10.0.2.5"), product("billing", "billing.azurewebsites.net")], **options)


def edge(cloud):
    return copy.deepcopy(cloud.world.service(ApplicationGateways).state()["prod/edge"])


def children(cloud):
    """Every child's properties, by `collection/name`."""
    with cloud.world.entered():
        lists = {kind: value for kind, value in edge(cloud)["properties"].items() if isinstance(value, list)}
    return {f"{kind}/{child['name']}": child["properties"] for kind, value in lists.items() for child in value}


def change(cloud, **gateway):
    cloud.load({"application_gateways": [{"name": "edge", "resource_group": "prod", **gateway}]})


def access(cloud, vault, allowed):
    cloud.load(
        {"key_vault": [{"name": vault, "resource_group": "prod", "readers" if allowed else "revoked": [PRINCIPAL]}]}
    )


def serving(cloud, *names):
    """A context in which these sites must answer after every request and every pause."""

    def check():
        for name in names:
            assert cloud.serves(f"{name}.example.com"), f"{name} was down"

    return cloud.watching(check)


def rival_write(cloud, edit):
    """What `az` does, at this instant: read, change the properties and PUT with no precondition."""
    service = cloud.world.service(ApplicationGateways)
    url = "https://management.azure.com/?api-version=2026-05-01"
    with cloud.world.entered():
        body = json.loads(service.get(Request("GET", url), Group(SUBSCRIPTION, "prod"), "edge").body)
        edit(body["properties"], body["id"])
        return service.put(Request("PUT", url, body=json.dumps(body).encode()), Group(SUBSCRIPTION, "prod"), "edge")


def rival_pool(cloud, name="rival"):
    rival_write(cloud, lambda properties, _id: properties["backendAddressPools"].append({"name": name}))
