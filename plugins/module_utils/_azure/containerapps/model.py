"""Read-only views over the wire JSON of an app, its environment and their certificates."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property
from itertools import count

from ..._https.places import Place, Platform
from ..._names import covers, fold
from ..._task import Json
from ..arm import dig
from ..ids import ResourceId

# A stored format: lm1-<subject, shortened>-<mark of the app>-<digest of subject and generation>.
_MARK_VERSION = "lm1"


@dataclass(frozen=True)
class Resource:
    wire: Json

    @property
    def id(self) -> str:
        return str(self.wire["id"])

    @property
    def name(self) -> str:
        return str(self.wire["name"])

    @property
    def state(self) -> str:
        return self.text("provisioningState")

    def text(self, *path: str) -> str:
        """A property as text; empty where it is absent or null."""
        return str(dig(self.wire, "properties", *path) or "")


class Holder(Resource):
    """What takes names in an environment: an app or an HTTP route."""

    @property
    def environment_id(self) -> str:
        raise NotImplementedError

    @property
    def is_open(self) -> bool:
        """Whether a stranger gets a handshake from it at its environment's address."""
        return True

    @cached_property
    def domains(self) -> dict[str, Json]:
        """The entries of customDomains, untouched, by folded name."""
        home = dig(self.wire, "properties", "configuration", "ingress") or self.wire.get("properties")
        return {fold(entry["name"]): entry for entry in dig(home, "customDomains") or ()}


class Route(Holder):
    @property
    def environment_id(self) -> str:
        return self.id.rsplit("/", 2)[0]

    @property
    def fqdn(self) -> str:
        return fold(self.text("fqdn"))


class App(Holder):
    @property
    def group(self) -> str:
        return ResourceId.parse(self.id).group

    @property
    def place(self) -> Place:
        parts = ResourceId.parse(self.id)
        return Place(Platform.CONTAINER_APPS, parts.subscription, parts.group, parts.name)

    @property
    def tags(self) -> dict[str, str]:
        return {name: value for name, value in (self.wire.get("tags") or {}).items() if value is not None}

    @property
    def ingress(self) -> Json | None:
        ingress: Json | None = dig(self.wire, "properties", "configuration", "ingress")
        return ingress

    @property
    def serves_http(self) -> bool:
        return bool(self.ingress) and self.text("configuration", "ingress", "transport").lower() != "tcp"

    @property
    def stopped(self) -> bool:
        return self.text("runningStatus") in ("Stopped", "Suspended")

    @property
    def is_open(self) -> bool:
        return bool(dig(self.ingress, "external")) and not self.needs_client_certificate

    @property
    def needs_client_certificate(self) -> bool:
        return self.text("configuration", "ingress", "clientCertificateMode").lower() == "require"

    @property
    def fqdn(self) -> str:
        return fold(self.text("configuration", "ingress", "fqdn"))

    @property
    def environment_id(self) -> str:
        return self.text("environmentId") or self.text("managedEnvironmentId")

    @property
    def verification_id(self) -> str:
        return self.text("customDomainVerificationId")

    def certificate_name(self, subject: str, taken: Container[str]) -> str:
        """The same for rival runs and for a resend, and within every limit that clients put on such names."""
        slug = re.sub(r"[^a-z0-9]+", "-", subject)[:38].strip("-")
        names = (f"{_MARK_VERSION}-{slug}-{self._mark}-{digest(f'{subject} {n}', 8)}" for n in count())
        return next(name for name in names if name not in taken)

    def requested(self, certificate: Certificate) -> bool:
        """Whether the collection asked for this certificate on behalf of this app."""
        return bool(re.fullmatch(rf"{_MARK_VERSION}-.+-{self._mark}-[0-9a-f]{{8}}", certificate.name))

    @property
    def _mark(self) -> str:
        return digest(self.id.lower(), 6)


class Environment(Resource):
    @property
    def static_ip(self) -> str:
        return self.text("staticIp")

    @property
    def default_domain(self) -> str:
        """Its apps' own host names end in this."""
        return fold(self.text("defaultDomain"))

    @property
    def checks_dns(self) -> bool:
        """Azure asks no proof of a name on an environment that is inside a virtual network."""
        return not self.text("vnetConfiguration", "internal")

    @property
    def internal(self) -> bool:
        return not self.checks_dns or self.text("publicNetworkAccess") == "Disabled"


class Certificate(Resource):
    @property
    def managed(self) -> bool:
        return is_managed(self.id)

    @property
    def subject(self) -> str:
        return fold(self.text("subjectName")).removeprefix("cn=")

    @property
    def method(self) -> str:
        return (self.text("domainControlValidation") or self.text("validationMethod")).upper()

    @property
    def issued(self) -> bool:
        return self.state == "Succeeded" or not (self.managed or self.state)

    @property
    def dead(self) -> bool:
        return self.state in ("Failed", "Canceled", "DeleteFailed")

    @property
    def names(self) -> list[str]:
        return [self.subject] if self.managed else dig(self.wire, "properties", "subjectAlternativeNames") or []

    @property
    def expires(self) -> datetime | None:
        """Azure shows no expiry for a managed certificate."""
        text = self.text("expirationDate")[:19]
        return datetime.fromisoformat(text).replace(tzinfo=timezone.utc) if text else None

    def may_cover(self, name: str) -> bool:
        """False only when Azure lists the certificate's names and this one is not among them."""
        return not self.names or any(covers(listed, name) for listed in self.names)


@dataclass(frozen=True)
class Analysis:
    """DNS and the environment as Azure sees them, for one name."""

    wire: Json

    @property
    def holder(self) -> str:
        """The other app of the environment that has the name, or empty."""
        if not self.wire.get("hasConflictOnManagedEnvironment"):
            return ""
        return str(self.wire.get("conflictingContainerAppResourceId") or "another app")

    @property
    def in_environment_suffix(self) -> bool:
        return bool(self.wire.get("conflictWithEnvironmentCustomDomain"))

    @property
    def failed(self) -> bool:
        return self.wire.get("customDomainVerificationTest") == "Failed"

    @property
    def cause(self) -> str:
        return str(dig(self.wire, "customDomainVerificationFailureInfo", "message"))

    @property
    def ownership_values(self) -> list[str]:
        return self.wire.get("alternateTxtRecords") or []


@dataclass(frozen=True)
class Source:
    """An app that names may be taken from."""

    app: App
    environment: Environment


def by_subject(certificates: Iterable[Certificate]) -> dict[str, list[Certificate]]:
    groups: dict[str, list[Certificate]] = {}
    for certificate in certificates:
        groups.setdefault(certificate.subject, []).append(certificate)
    return groups


def is_managed(certificate_id: str) -> bool:
    return "/managedcertificates/" in certificate_id.lower()


def certificate_key(entry: Json | None) -> str:
    """The comparable id of the certificate that a customDomains entry refers to, bound or not."""
    return str(dig(entry, "certificateId") or "").lower()


def binding_of(entry: Json | None) -> str:
    """Disabled, SniEnabled or Auto. Empty for no entry."""
    return str(dig(entry, "bindingType") or "")


def bindings(entries: Mapping[str, Json]) -> dict[str, tuple[object, str]]:
    return {name: (entry.get("bindingType"), certificate_key(entry)) for name, entry in entries.items()}


def trial_name(certificate: str) -> str:
    """A stored format: the certificate that tries a Key Vault secret before it replaces one in use."""
    return f"{_MARK_VERSION}-trial-{digest(certificate.lower(), 16)}"


def link_name(secret_name: str, secret_url: str, kind: str = "acme") -> str:
    """A stored format: the certificate that links one in Key Vault."""
    return f"{_MARK_VERSION}-{kind}-{secret_name.lower()[: 42 - len(kind)].strip('-')}-{digest(secret_url.lower(), 8)}"


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]
