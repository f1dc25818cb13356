"""A project's certificates, proxies and addresses as plain values, and the mark that says whose a certificate is."""

from __future__ import annotations

import hashlib
import ipaddress
import itertools
import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ..._errors import third_party
from ..._names import covers, fold
from ..._task import Json

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

HTTPS, SSL = "targetHttpsProxies", "targetSslProxies"
MARK_VERSION = 1
FAILED_FOR_GOOD = "PROVISIONING_FAILED_PERMANENTLY"

_MARK = re.compile(r"lastmile\.cloud/v(\d+) name=(\S+)")


def mark(family: str) -> str:
    """The description of each certificate that is made for `family`."""
    return f"lastmile.cloud/v{MARK_VERSION} name={family}"


def generation_name(family: str, domains: Iterable[str], taken: Collection[str]) -> str:
    """The same for every run that wants these names now, so that a repeated request makes no second certificate."""
    seeds = (" ".join([family, str(attempt), *sorted(domains)]) for attempt in itertools.count())
    names = (f"{family[:54]}-{hashlib.sha256(seed.encode()).hexdigest()[:8]}" for seed in seeds)
    return next(name for name in names if name not in taken)


def link_key(link: str) -> str:
    """`collection/name` of a Compute link, whatever its host, API version and spelling of the project."""
    found = re.search(r"projects/[^/]+/global/([^/]+/[^/]+)$", link)
    return found[1] if found else link


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp()


@dataclass(frozen=True)
class Certificate:
    name: str
    domains: tuple[str, ...]
    status: str  # Google's, or SELF_MANAGED
    domain_status: Mapping[str, str] = field(default_factory=dict)
    description: str = ""
    id: str = ""
    created: float = 0.0
    valid_from: float | None = None
    expires: str | None = None
    expired: bool = False  # when it was read
    thumbprint: str = ""

    @classmethod
    def from_wire(cls, wire: Json) -> Certificate:
        managed = wire.get("managed") or {}
        try:
            leaf = x509.load_pem_x509_certificate(wire["certificate"].encode())
        except (KeyError, ValueError):
            leaf = None
        return cls(
            wire["name"],
            tuple(dict.fromkeys(map(fold, managed.get("domains") or wire.get("subjectAlternativeNames") or ()))),
            managed.get("status", "PROVISIONING") if wire.get("type") == "MANAGED" else "SELF_MANAGED",
            {fold(name): status for name, status in (managed.get("domainStatus") or {}).items()},
            wire.get("description", ""),
            wire["id"],
            epoch(wire["creationTimestamp"]),
            leaf.not_valid_before_utc.timestamp() if leaf else None,
            wire.get("expireTime"),
            "expireTime" in wire and epoch(wire["expireTime"]) <= time.time(),
            leaf.fingerprint(hashes.SHA1()).hex().upper() if leaf else "",
        )

    @property
    def managed(self) -> bool:
        return self.status != "SELF_MANAGED"

    @property
    def issued(self) -> bool:
        return self.status in ("ACTIVE", "RENEWAL_FAILED", "SELF_MANAGED") or self.expires is not None

    @property
    def usable(self) -> bool:
        return self.issued and not self.expired

    @property
    def family(self) -> str | None:
        """The `name` that it was made for, if this collection made it."""
        found = _MARK.match(self.description)
        return found[2] if found else None

    @property
    def mark_version(self) -> int | None:
        found = _MARK.match(self.description)
        return int(found[1]) if found else None

    def covers(self, name: str) -> bool:
        return any(covers(own, name) for own in self.domains)


@dataclass(frozen=True)
class Proxy:
    kind: str
    name: str
    certificates: tuple[str, ...]  # names; what is not a Compute certificate stays a link
    fingerprint: str = ""
    certificate_map: str = ""
    description: str = ""

    @classmethod
    def from_wire(cls, kind: str, wire: Json) -> Proxy:
        held = tuple(link_key(link).removeprefix("sslCertificates/") for link in wire.get("sslCertificates") or ())
        extras = (wire.get(key, "") for key in ("fingerprint", "certificateMap", "description"))
        return cls(kind, wire["name"], held, *extras)

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def uses_certificate_manager(self) -> bool:
        return bool(self.certificate_map) or any("/" in name for name in self.certificates)


@dataclass(frozen=True)
class Resources:
    certificates: Mapping[str, Certificate]  # by name
    proxies: Mapping[str, Proxy]  # by key

    def users(self, certificate: str) -> list[str]:
        return [key for key, proxy in self.proxies.items() if certificate in proxy.certificates]

    def carried_by(self, proxy: str) -> list[Certificate]:
        return [self.certificates[name] for name in self.proxies[proxy].certificates if name in self.certificates]

    def unfinished_rotations(self) -> dict[str, list[Certificate]]:
        """By family, its certificates, unless it is at rest."""
        return {family: members for family, members in self._families().items() if not self._is_at_rest(members)}

    def _families(self) -> dict[str, list[Certificate]]:
        """The generations that were made for each name, after the certificate that they took over."""
        families: dict[str, list[Certificate]] = {}
        for certificate in self.certificates.values():
            if certificate.family:
                families.setdefault(certificate.family, []).append(certificate)
        for family, members in families.items():
            original = self.certificates.get(family)
            if original and original.managed and original not in members:
                members.insert(0, original)
        return families

    def _is_at_rest(self, members: list[Certificate]) -> bool:
        """All are issued and in use, and no two are on one proxy."""
        users = [user for member in members for user in self.users(member.name)]
        return len(set(users)) == len(users) and all(member.issued and self.users(member.name) for member in members)


class PartialAddresses(dict[str, list[str]]):
    """Addresses that were listed while a region, which may have more, was down."""


def address_to_visit(addresses: Iterable[str]) -> str | None:
    """One of a proxy's addresses. This machine is likelier to have IPv4."""
    return min(addresses, key=lambda address: ":" in address, default=None)


def addresses_on_443(rules: Iterable[Json]) -> dict[str, list[str]]:
    """By proxy key, the addresses at which forwarding rules lead TCP port 443 to it."""
    found: dict[str, list[str]] = {}
    for rule in rules:
        ports = [int(port) for port in rule.get("portRange", "1-65535").split("-") if port]
        if rule.get("IPProtocol", "TCP") == "TCP" and ports and ports[0] <= 443 <= ports[-1] and rule.get("target"):
            address = ipaddress.ip_interface(rule["IPAddress"]).ip
            found.setdefault(link_key(rule["target"]), []).append(str(address))
    return found
