"""The names and the front ends that sequences are made of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT

from .story import Json

ZONE = "example.com"
WILDCARD = f"*.{ZONE}"
NAMES = (ZONE, *(f"{label}.{ZONE}" for label in ("www", "a", "b", "eu", "shop.eu")))
BYSTANDERS = tuple(f"{label}.{ZONE}" for label in ("other", "alias", "x.a", "x.eu"))  # no call lists these
OLD_HOST, NEXT_HOST = "192.0.2.1", "192.0.2.2"  # in no cloud; each serves every name
PIN_LINK = "lastmile-pin-"  # how the target of a pin's CNAME begins
BACKENDS, DEAD_BACKEND = ("10.0.2.4", "10.0.2.5"), "10.0.2.66"
ORIGINS = ("https://one.example.org", "https://two.example.org")


class Kind(Enum):
    """Each value is the role for that kind of front end."""

    CONTAINER_APP = "containerapp_https"
    WEB_APP = "appservice_https"
    GATEWAY = "appgateway_https"
    CLASSIC = "gcp_https"
    CERTIFICATE_MAP = "gcp_certmap_https"
    FUNCTION_APP = "functionapp_secrets"


_TYPES = {
    Kind.CONTAINER_APP: "Microsoft.App/containerApps",
    Kind.WEB_APP: "Microsoft.Web/sites",
    Kind.GATEWAY: "Microsoft.Network/applicationGateways",
}
MOVABLE = (*_TYPES, Kind.CERTIFICATE_MAP)  # those that have take_from, and that it may name


@dataclass(frozen=True)
class Place:
    key: str
    kind: Kind
    selector: Json  # the options that name it
    address: str
    greeting: str  # how its answer to a visitor begins
    host: str = ""  # its own name, if it has one
    environment: str = ""

    @property
    def neighbour(self) -> str:
        """A name that it serves from the start, in a zone of its own."""
        return f"www.{self.key}.test"

    @property
    def id(self) -> str:
        if self.kind is Kind.CERTIFICATE_MAP:
            return f"projects/{PROJECT}/locations/global/certificateMaps/{self.key}"
        path = "/slots/".join(list(self.selector.values())[1:])
        return f"/subscriptions/{SUBSCRIPTION}/resourceGroups/prod/providers/{_TYPES[self.kind]}/{path}"


def _container_app(name: str, environment: str, address: str) -> Place:
    selector, host = {"resource_group": "prod", "app": name}, f"{name}.{environment}.eastus.azurecontainerapps.io"
    return Place(name, Kind.CONTAINER_APP, selector, address, f"container app {name}\n", host, environment)


def _site(key: str, kind: Kind, app: str, address: str, slot: str = "") -> Place:
    selector = {"resource_group": "prod", "app": app, **({"slot": slot} if slot else {})}
    title = f"{app}-{slot}" if slot else app
    greeting = f"web app {app}({slot})\n" if slot else f"web app {app}\n"
    return Place(key, kind, selector, address, greeting, f"{title}.azurewebsites.net")


def _load_balancer(name: str, kind: Kind, address: str) -> Place:
    selector = {"name": name, "target_https_proxies": [name], "settle_time": 12, "drain_time": 8}
    return Place(name, kind, selector, address, f"load balancer {name}\n")


PLACES = {
    place.key: place
    for place in (
        _container_app("shop", "main", "203.0.113.20"),
        _container_app("outlet", "main", "203.0.113.20"),
        _container_app("depot", "far", "203.0.113.21"),
        _site("portal", Kind.WEB_APP, "portal", "203.0.113.30"),
        _site("staging", Kind.WEB_APP, "portal", "203.0.113.30", "staging"),
        _site("annex", Kind.WEB_APP, "annex", "203.0.113.31"),
        Place("edge", Kind.GATEWAY, {"resource_group": "prod", "gateway": "edge"}, "203.0.113.40", '{"listener"'),
        _load_balancer("classic", Kind.CLASSIC, "203.0.113.50"),
        _load_balancer("mapped", Kind.CERTIFICATE_MAP, "203.0.113.51"),
        _site("orders", Kind.FUNCTION_APP, "orders", "203.0.113.200"),
        _site("canary", Kind.FUNCTION_APP, "orders", "203.0.113.200", "canary"),
    )
}
PRODUCTION_OF = {"staging": "portal", "canary": "orders"}

# Vaults, by whether they use roles and not access policies; their secrets; and who may come to read those.
VAULTS = {"roles": True, "policies": False}
SECRETS = ("db", "queue", "payroll", "storage")
PRINCIPALS = {
    name: f"{number}{number}{number}{number}aaaa-0000-0000-0000-000000000000"
    for number, name in enumerate(("orders", "canary", "shared", "stranger", "front"), 1)
}


def secret_url(name: str, vault: str = "certs") -> str:
    return f"https://{vault}.vault.azure.net/secrets/{name}"


def wildcard_over(name: str) -> str:
    return "*." + name.partition(".")[2]


def label_of(name: str) -> str:
    """The name as a zone file writes it."""
    return "@" if name == ZONE else name.removesuffix(f".{ZONE}")
