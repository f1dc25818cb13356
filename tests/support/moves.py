"""Two front ends of each platform, in two subscriptions and a project, and a visitor whose resolver caches."""

import contextlib
from dataclasses import dataclass, field

import dns.message

from ansible_collections.lastmile.cloud.sandbox.service import Service
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL as APP_SERVICE
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.cloud import names_on
from tests.support.roles import run_role

APEX, WWW = "example.com", "www.example.com"
OTHER = "11111111-1111-1111-1111-111111111111"
PRINCIPAL = "11111111-2222-3333-4444-555555555555"
SECRET = "https://certs.vault.azure.net/secrets/all"

SCENARIO = f"""
delays: {{certmap_issuance: 4, certmap_entry_active: 2, certmap_entry_spread: 6, google_map_spread: 6, app_write: 3,
  gateway_write: 4}}
azure_dns: [{{name: {APEX}, resource_group: dns}}]
dns: {{example.org: []}}
container_apps:
  issuance: {{{APEX}: 5, {WWW}: 5}}
  environments:
    - {{name: east, resource_group: prod, static_ip: 203.0.113.11, principal_id: {PRINCIPAL}}}
    - {{name: west, resource_group: prod, static_ip: 203.0.113.12, subscription: {OTHER}, principal_id: {PRINCIPAL}}}
  apps:
    - {{name: shop, resource_group: prod, environment: east}}
    - {{name: blog, resource_group: prod, environment: west, subscription: {OTHER}}}
app_service:
  certificates:
    - {{name: own, resource_group: web, names: [{APEX}, {WWW}]}}
    - {{name: own, resource_group: web, names: [{APEX}, {WWW}], subscription: {OTHER}}}
  apps:
    - {{name: portal, resource_group: web, address: 203.0.113.21}}
    - {{name: portal, resource_group: web, slot: next}}
    - {{name: neighbour, resource_group: elsewhere, address: 203.0.113.21}}
    - {{name: desk, resource_group: web, address: 203.0.113.22, subscription: {OTHER}}}
identities:
  - {{name: reader, resource_group: prod, principal_id: {PRINCIPAL}}}
  - {{name: reader, resource_group: prod, principal_id: {PRINCIPAL}, subscription: {OTHER}}}
key_vault:
  - {{name: certs, resource_group: prod, certificates: {{all: [{APEX}, {WWW}]}}, readers: [{PRINCIPAL}, {APP_SERVICE}]}}
application_gateways:
  - name: edge
    resource_group: prod
    address: 203.0.113.31
    identity: reader
    customers: [{{name: contoso, host_names: [contoso.example.org]}}]
  - name: door
    resource_group: prod
    subscription: {OTHER}
    address: 203.0.113.32
    dns_label: door
    identity: reader
    customers: [{{name: fabrikam, host_names: [fabrikam.example.org]}}]
google_compute:
  - proxies:
      - {{name: first, certificate_map: sites, addresses: [203.0.113.41]}}
      - {{name: second, certificate_map: pages, addresses: [203.0.113.42]}}
google_certificate_manager: [{{maps: [{{name: sites}}, {{name: pages}}]}}]
"""


@dataclass
class Home:
    """A front end, and how its role is run."""

    role: str
    id: str
    address: str
    options: dict = field(default_factory=dict)

    def run(self, cloud, names=(WWW,), **options):
        given = {"dns": "azure", **self.options, **self._listing(list(names)), **options}
        return run_role(cloud, self.role, **given)

    def _listing(self, names):
        if self.role != "appgateway_https":
            return {"domains": names}
        site = {"key_vault_secret_id": SECRET, "backend": {"addresses": ["10.0.2.4"], "port": 80}}
        return {"sites": [{"name": "main", "host_names": names, **site}]}

    def serves(self, cloud, name=WWW):
        return answers(cloud, self.address, name)


def _azure(role, kind, group, name, address, subscription=SUBSCRIPTION, **options):
    slot = f"/slots/{options['slot']}" if "slot" in options else ""
    resource = f"/subscriptions/{subscription}/resourceGroups/{group}/providers/{kind}/{name}{slot}"
    key = "gateway" if role == "appgateway_https" else "app"
    where = {"resource_group": group, key: name, "subscription_id": subscription, "dns_subscription_id": SUBSCRIPTION}
    return Home(role, resource, f"203.0.113.{address}", where | options)


def _map(name, proxy, address):
    options = {"name": name, "target_https_proxies": [proxy], "settle_time": 10, "drain_time": 2}
    resource = f"projects/{PROJECT}/locations/global/certificateMaps/{name}"
    return Home("gcp_certmap_https", resource, f"203.0.113.{address}", options)


_CONTAINER = ("containerapp_https", "Microsoft.App/containerApps", "prod")
_WEB = ("appservice_https", "Microsoft.Web/sites")
_GATEWAY = ("appgateway_https", "Microsoft.Network/applicationGateways", "prod")
HOMES = {
    "shop": _azure(*_CONTAINER, "shop", 11),
    "blog": _azure(*_CONTAINER, "blog", 12, OTHER),
    "portal": _azure(*_WEB, "web", "portal", 21),
    "slot": _azure(*_WEB, "web", "portal", 21, slot="next"),
    "neighbour": _azure(*_WEB, "elsewhere", "neighbour", 21),
    "desk": _azure(*_WEB, "web", "desk", 22, OTHER, certificate="own"),
    "edge": _azure(*_GATEWAY, "edge", 31),
    "door": _azure(*_GATEWAY, "door", 32, OTHER),
    "sites": _map("sites", "first", 41),
    "pages": _map("pages", "second", 42),
}


def answers(cloud, address, name):
    """Whether a visitor who goes to this address gets a certificate for the name."""
    with cloud.world.entered():
        sites = (service.site(address, name) for service in cloud.world.services(Service))
        return any(site and name in names_on(site.certificate) for site in sites)


def _is_being_retyped(cloud, name):
    label = name.removesuffix(APEX).rstrip(".") or "@"
    own = [
        each for each in cloud.world.log if each["write"] and each["path"].endswith((f"/A/{label}", f"/CNAME/{label}"))
    ]
    return "DELETE" in [each["method"] for each in own[-2:]]


@contextlib.contextmanager
def never_refused(cloud, *names):
    """Within the block, each answer that DNS has given must lead to the site until its TTL has passed.

    A name may lack an answer only while Azure DNS changes the type of its record.
    """
    cached = {}

    def check():
        with cloud.world.entered():
            public, now = cloud.world.service(PublicDns), cloud.world.now()
            for name in names:
                found = public.answer(dns.message.make_query(name, "A")).answer
                assert found or _is_being_retyped(cloud, name), cloud.world.log[-1]
                cached.update({(name, address): now + found[0].ttl for address in public.addresses(name)})
        down = [key for key, until in cached.items() if until > now and not answers(cloud, key[1], key[0])]
        assert down == [], cloud.world.log[-1]

    check()
    with cloud.watching(check):
        yield
