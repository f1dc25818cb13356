"""App Service's side of a site (its plan, host names and CORS), and the certificates that sites share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from ...web import Json, Refusal, Response
from .arm import Group
from .container_model import verification_id
from .function_sites import KIND, FunctionSite

CERTIFICATES = "Microsoft.Web/certificates"
LOCATION = "East US"
MOST_NAMES = {"Free": 0, "FlexConsumption": 25, None: 0}  # 500 on every other plan


def web_error(status: int, message: str, extended: str = "Sandbox") -> Refusal:
    """`Code` only repeats the status. The extended code is what tells one conflict from another."""
    code = {400: "BadRequest", 404: "NotFound", 409: "Conflict"}[status]
    entity = {"ExtendedCode": extended, "MessageTemplate": message, "Parameters": [], "Code": code, "Message": message}
    details = [{"Message": message}, {"Code": code}, {"ErrorEntity": entity}]
    return Refusal(status, {"Code": code, "Message": message, "Target": None, "Details": details, "Innererror": None})


class SlowResponse(Response):
    """The answer to a write that Azure finishes before it replies. Whoever sends it waits, outside the world's lock."""

    def __init__(self, body: Json | None, wait: Callable[[], None]) -> None:
        self._wait = wait
        super().__init__(200, body)

    @property
    def body(self) -> bytes:
        self._wait()
        return self._body

    @body.setter
    def body(self, value: bytes) -> None:
        self._body = value


@dataclass
class Certificate:
    id: str
    scope: str  # a subscription and a webspace, or on Flex Consumption the site's id
    leaf: trustme.LeafCert
    more: Json = field(default_factory=dict)  # canonicalName, or the link to Key Vault
    tags: Json | None = None

    def __post_init__(self) -> None:
        self.hold(self.leaf)

    def hold(self, leaf: trustme.LeafCert) -> None:
        self.leaf, self._parsed = leaf, x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
        self.thumbprint = self._parsed.fingerprint(hashes.SHA1()).hex().upper()
        listed = self._parsed.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        self.names = listed.get_values_for_type(x509.DNSName)

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def on_site(self) -> bool:
        return self.scope.startswith("/")

    def wire(self) -> Json:
        properties = {
            **dict.fromkeys(("pfxBlob", "siteName", "selfLink", "password", "valid", "toDelete", "cerBlob", "tags")),
            **dict.fromkeys(("publicKeyHash", "hostingEnvironment", "hostingEnvironmentProfile", "serverFarmId")),
            "friendlyName": "",
            "subjectName": ",".join(self.names),
            "hostNames": [] if self.on_site else self.names,
            "issuer": "lastmile.cloud sandbox",
            "issueDate": self._parsed.not_valid_before_utc.isoformat(),
            "expirationDate": self._parsed.not_valid_after_utc.isoformat(),
            "thumbprint": self.thumbprint,
            "keyVaultSecretStatus": "Initialized",
            "webSpace": None if self.on_site else self.scope.partition(":")[2],
            **self.more,
        }
        kind = f"{KIND}/certificates" if self.on_site else CERTIFICATES
        tags = {"tags": self.tags} if self.tags else {}
        return {"id": self.id, "name": self.name, "type": kind, "location": LOCATION, **tags, "properties": properties}


@dataclass
class Binding:
    state: str = "Disabled"
    thumbprint: str | None = None
    served: trustme.LeafCert | None = None  # by the front ends, which lag
    has_served: set[str | None] = field(default_factory=set)  # thumbprints
    address: str | None = None  # of an IP-based binding


@dataclass
class Hosting:
    site: FunctionSite
    sku: str | None
    plan_id: str | None
    address: str  # of its deployment unit
    web: bool = False
    stopped: bool = False
    names: dict[str, Binding] = field(default_factory=dict)
    traffic_manager: list[str] = field(default_factory=list)
    cors: Json | None = None
    keeps_certificates: bool = True  # false for a Flex Consumption app that is older than that feature

    @property
    def ip_based(self) -> dict[str, Binding]:
        """By address."""
        return {binding.address: binding for binding in self.names.values() if binding.address}

    @property
    def plan_group(self) -> Group:
        return Group.of(self.plan_id) if self.plan_id else self.site.group

    @property
    def webspace(self) -> str:
        return f"{self.plan_group}-EastUSwebspace"

    @property
    def scope(self) -> str:
        """Where its certificates live."""
        return self.site.id.lower() if self.sku == "FlexConsumption" else webspace_scope(self.plan_group)

    @property
    def title(self) -> str:
        return self.site.app + (f"({self.site.slot})" if self.site.slot else "")

    def properties(self) -> Json:
        scm = self.site.host.replace(".", ".scm.", 1)
        own = dict.fromkeys((self.site.host, *self.traffic_manager), Binding())
        states = [_ssl_state(name, binding, "Standard") for name, binding in (own | self.names).items()]
        names = [*map(as_returned, self.names), *own]
        return {
            "state": "Stopped" if self.stopped else "Running",
            "hostNames": names,
            "enabledHostNames": [*names, scm],
            "hostNameSslStates": [*states, _ssl_state(scm, Binding(), "Repository")],
            "trafficManagerHostNames": self.traffic_manager or None,
            "sku": self.sku,
            "serverFarmId": self.plan_id,
            "webSpace": self.webspace,
            "hostingEnvironmentProfile": None,
            **({"siteScopedCertificatesEnabled": self.keeps_certificates} if self.sku == "FlexConsumption" else {}),
            "customDomainVerificationId": verification_id(self.site.group),
            "inboundIpAddress": self.address,
            "possibleInboundIpAddresses": self.address,
        }

    def binding_wire(self, name: str) -> Json:
        binding, site = self.names.get(name) or Binding(), self.site
        bound = {"sslState": binding.state, "thumbprint": binding.thumbprint} if binding.thumbprint else {}
        return {
            "id": f"{site.id}/hostNameBindings/{as_returned(name)}",
            "name": "/".join(filter(None, (site.app, site.slot, as_returned(name)))),
            "type": f"{KIND}/hostNameBindings",
            "location": LOCATION,
            "properties": {"siteName": self.title, "domainId": None, "hostNameType": "Verified", **bound},
        }


def webspace_scope(group: Group) -> str:
    """The apps whose plans are in one resource group share their certificates."""
    return f"{group.subscription}:{group}-EastUSwebspace"


def as_stored(name: str) -> str:
    return name.lower() if name.isascii() else name.lower().encode("idna").decode()


def as_returned(name: str) -> str:
    """International names come back in Unicode."""
    return name.encode().decode("idna") if "xn--" in name else name


def _ssl_state(name: str, binding: Binding, kind: str) -> Json:
    return {
        **dict.fromkeys(("ipBasedSslResult", "toUpdate", "toUpdateIpBasedSsl")),
        "virtualIP": binding.address,
        "name": as_returned(name),
        "sslState": binding.state,
        "thumbprint": binding.thumbprint,
        "ipBasedSslState": "NotConfigured",
        "hostType": kind,
    }
