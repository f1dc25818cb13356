"""A web app that already serves a neighbour, a zone of ours, and an old host."""

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from tests.support.roles import run_role

WEB = Group(SUBSCRIPTION, "web")
APP = {"resource_group": "web", "app": "portal"}
ADDRESS, OLD_HOST, FQDN = "203.0.113.210", "192.0.2.1", "portal.azurewebsites.net"
APEX, WWW, SHOP, NEIGHBOUR = "example.com", "www.example.com", "shop.example.com", "www.web.test"
PROOF = f"TXT {VERIFICATION_ID}"


def scenario(*records, switches=(), certificates=(), domains=None, **app):
    portal = {"name": "portal", "resource_group": "web", "address": ADDRESS}
    return {
        "switches": dict.fromkeys(switches, True),
        "dns": {"web.test": [f"www CNAME {FQDN}"]},
        "azure_dns": [{"name": APEX, "resource_group": "dns", "records": list(records)}],
        "servers": [{"address": OLD_HOST, "names": [APEX, f"*.{APEX}"]}],
        "app_service": {
            "certificates": [{"resource_group": "web", **each} for each in certificates],
            "apps": [portal | {"domains": {NEIGHBOUR: "managed", **(domains or {})}} | app],
        },
    }


def add_app(cloud, name, **more):
    cloud.load({"app_service": {"apps": [{"name": name, "resource_group": "web", "address": ADDRESS, **more}]}})


def role(cloud, *domains, **options):
    return run_role(cloud, "appservice_https", **{**APP, "dns": "azure", "domains": list(domains), **options})


def bindings(cloud, app="web/portal"):
    return cloud.state()["app_service"]["apps"][app]["domains"]


def certificates(cloud):
    return cloud.state()["app_service"]["certificates"]


def stored(cloud, name):
    return next(each for each in cloud.world.service(AppService).certificates.values() if each.name.startswith(name))


def zone(cloud):
    return [line for line in cloud.state()["dns"][APEX] if " SOA " not in line and " NS " not in line]


def web_writes(cloud):
    return [(e["method"], e["path"].split("/")[-2]) for e in cloud.writes if "Microsoft.Web" in e["path"]]


def up(cloud, *names):
    def check():
        assert [name for name in (NEIGHBOUR, *names) if not cloud.serves(name)] == [], cloud.world.log[-1]

    return cloud.watching(check)


def pem(cloud, *names, days=90):
    return cloud.world.issue(*names, days=days).private_key_and_cert_chain_pem.bytes().decode()
