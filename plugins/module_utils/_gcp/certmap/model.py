"""What Certificate Manager holds, as plain values; the writes that change it; and the mark on what we make."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from ..._dns.records import Record
from ..._errors import third_party
from ..._names import covers, fold, wildcard_over
from ..._task import Json
from ..compute.model import HTTPS, epoch

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

AUTHORIZATIONS, CERTIFICATES = "dnsAuthorizations", "certificates"
MAPS, ENTRIES = "certificateMaps", "certificateMapEntries"
NOUNS = {AUTHORIZATIONS: "DNS authorization", CERTIFICATES: "certificate", MAPS: "map", ENTRIES: "entry"}
PRIMARY = "PRIMARY"  # stands for a host name in the entry that serves clients without SNI
LABELS = {"lastmile-cloud": "v1"}  # for people who filter; only the description is read


@dataclass(frozen=True)
class Mark:
    """The description of what was made for `name` in `map`. Another version's mark counts as none."""

    map: str
    name: str

    def __str__(self) -> str:
        return f"lastmile.cloud/v1 map={self.map} name={self.name}"

    @classmethod
    def of(cls, wire: Json) -> Mark | None:
        found = re.match(r"lastmile\.cloud/v1 map=(\S+) name=(\S+)", wire.get("description", ""))
        return cls(found[1], found[2]) if found else None


def new_id(name: str, scope: str, taken: Collection[str]) -> str:
    """The same for every run that sees these ids taken, so that a repeated request makes nothing twice."""
    words = re.sub("[^a-z0-9]+", "-", name.lower().replace("*", "wildcard"))[:51].strip("-")
    seeds = (f"{scope} {name} {attempt}" for attempt in itertools.count())
    ids = (f"lm-{words}-{hashlib.sha256(seed.encode()).hexdigest()[:8]}" for seed in seeds)
    return next(each for each in ids if each not in taken)


def last_part(reference: str) -> str:
    """References come back with the project's number, or with a host in front."""
    return reference.rpartition("/")[2]


def proxy_key(name: str) -> str:
    return f"{HTTPS}/{name}"


def base_of(name: str) -> str:
    """The domain whose authorization covers `name`."""
    return name.removeprefix("*.")


@dataclass(frozen=True)
class Authorization:
    id: str
    domain: str
    per_project: bool
    record: Record | None  # None until Google has chosen its value
    mark: Mark | None = None
    created: float = 0.0

    @classmethod
    def from_wire(cls, wire: Json) -> Authorization:
        told = wire.get("dnsResourceRecord") or {}
        record = Record(fold(told["name"]), "CNAME", fold(told["data"])) if told.get("data") else None
        per_project = wire.get("type") == "PER_PROJECT_RECORD"
        return cls(
            last_part(wire["name"]),
            fold(wire["domain"]),
            per_project,
            record,
            Mark.of(wire),
            moment(wire["createTime"]),
        )


@dataclass(frozen=True)
class Certificate:
    id: str
    domains: tuple[str, ...]
    state: str  # Google's, or SELF_MANAGED. PROVISIONING may mean a renewal, so only `expires` tells that it is issued
    authorizations: tuple[str, ...] = ()
    expires: float | None = None
    mark: Mark | None = None
    created: float = 0.0
    failures: Mapping[str, Json] = field(default_factory=dict)  # by domain, the last attempt if it failed
    used_by: tuple[str, ...] = ()  # from the collection on, such as certificateMaps/M/certificateMapEntries/E
    scope: str = "DEFAULT"
    pem: str = ""

    @classmethod
    def from_wire(cls, wire: Json) -> Certificate:
        managed = wire.get("managed") or {}
        attempts = managed.get("authorizationAttemptInfo") or ()
        return cls(
            last_part(wire["name"]),
            tuple(map(fold, managed.get("domains") or wire.get("sanDnsnames") or ())),
            managed.get("state", "PROVISIONING") if managed else "SELF_MANAGED",
            tuple(map(last_part, managed.get("dnsAuthorizations") or ())),
            moment(wire["expireTime"]) if wire.get("expireTime") else None,
            Mark.of(wire),
            moment(wire["createTime"]),
            {fold(each.get("domain", "")): each for each in attempts if each.get("state") == "FAILED"},
            tuple(each.get("name", "").rpartition("/global/")[2] for each in wire.get("usedBy") or ()),
            wire.get("scope", "DEFAULT"),
            wire.get("pemCertificate", ""),
        )

    def valid(self, now: float) -> bool:
        return self.expires is not None and self.expires > now

    def covers(self, name: str) -> bool:
        return any(covers(own, name) for own in self.domains)

    @property
    def is_managed(self) -> bool:
        return self.state != "SELF_MANAGED"

    @property
    def has_failed(self) -> bool:
        """Google has given it up."""
        return self.state == "FAILED"

    @property
    def is_combined(self) -> bool:
        """Made for the PRIMARY entry alone, with several names."""
        return self.mark is not None and self.mark.name == PRIMARY

    @cached_property
    def leaf(self) -> x509.Certificate | None:
        try:
            return x509.load_pem_x509_certificate(self.pem.encode())
        except ValueError:
            return None

    @property
    def thumbprint(self) -> str:
        return self.leaf.fingerprint(hashes.SHA1()).hex().upper() if self.leaf else ""


@dataclass(frozen=True)
class Entry:
    id: str
    name: str  # a host name, or PRIMARY
    certificates: tuple[str, ...]
    active: bool = True
    updated: float = 0.0
    mark: Mark | None = None
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def from_wire(cls, wire: Json) -> Entry:
        return cls(
            last_part(wire["name"]),
            fold(wire["hostname"]) if wire.get("hostname") else PRIMARY,
            tuple(map(last_part, wire.get("certificates") or ())),
            wire.get("state") == "ACTIVE",
            moment(wire.get("updateTime") or wire["createTime"]),
            Mark.of(wire),
            wire.get("labels") or {},
        )


@dataclass(frozen=True)
class Contents:
    """One map's entries, and the whole project's authorizations and certificates, each by id."""

    map: str
    exists: bool
    authorizations: Mapping[str, Authorization]
    certificates: Mapping[str, Certificate]
    entries: Mapping[str, Entry]
    ssl_proxies: tuple[str, ...] = ()  # that use the map, by its own account. The caller may be unable to list them

    @cached_property
    def by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries.values()}

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.by_name if name != PRIMARY]

    @cached_property
    def certificates_for(self) -> dict[str, list[Certificate]]:
        found: dict[str, list[Certificate]] = {}
        for certificate in self.certificates.values():
            for name in certificate.domains:
                found.setdefault(name, []).append(certificate)
        return found

    @cached_property
    def authorizations_for(self) -> dict[str, list[Authorization]]:
        found: dict[str, list[Authorization]] = {}
        for authorization in self.authorizations.values():
            found.setdefault(authorization.domain, []).append(authorization)
        return found

    @cached_property
    def used_authorizations(self) -> set[str]:
        return {each for certificate in self.certificates.values() for each in certificate.authorizations}

    @cached_property
    def _in_entries(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self.entries.values():
            for certificate in entry.certificates:
                found.setdefault(certificate, []).append(f"{MAPS}/{self.map}/{ENTRIES}/{entry.id}")
        return found

    def users(self, certificate: Certificate) -> list[str]:
        """`usedBy` may lag, so for this map the entries themselves speak."""
        others = [user for user in certificate.used_by if not user.startswith(f"{MAPS}/{self.map}/")]
        return [*self._in_entries.get(certificate.id, ()), *others]

    def is_ours(self, resource: Authorization | Certificate | Entry) -> bool:
        return resource.mark is not None and resource.mark.map == self.map

    def carried_by(self, entry: Entry | None) -> list[Certificate]:
        return [self.certificates[each] for each in (entry.certificates if entry else ()) if each in self.certificates]

    def entry_for(self, name: str) -> Entry | None:
        """The entry that Google picks for a visitor, short of PRIMARY. It never falls back from an exact one."""
        return self.by_name.get(name) or self.by_name.get(wildcard_over(name))

    def good_for(self, name: str, entry: Entry | None, now: float) -> Certificate | None:
        return next((each for each in self.carried_by(entry) if each.valid(now) and each.covers(name)), None)

    def serves(self, name: str, entry: Entry | None, now: float) -> bool:
        """Whether `entry` is active, and has a valid certificate for the name."""
        return entry is not None and entry.active and self.good_for(name, entry, now) is not None

    def shows(self, write: Write) -> bool:
        """Whether the write has been made."""
        if write.collection == MAPS:
            return self.exists == (write.verb is Verb.CREATE)
        if write.verb is Verb.UPDATE:
            return write.id in self.entries and self.entries[write.id].certificates == write.uses
        ids: dict[str, Collection[str]] = {
            AUTHORIZATIONS: self.authorizations,
            CERTIFICATES: self.certificates,
            ENTRIES: self.entries,
        }
        return (write.id in ids[write.collection]) == (write.verb is Verb.CREATE)

    def authorization_of(self, certificate: Certificate, name: str) -> Authorization | None:
        own = name if name in certificate.domains else wildcard_over(name)
        candidates = self.authorizations_for.get(base_of(own), ())
        return next((each for each in candidates if each.id in certificate.authorizations), None)


class Verb(Enum):
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"


@dataclass(frozen=True)
class Write:
    """One request that changes something. For a proxy, `uses` is the map to attach, or nothing to detach."""

    verb: Verb
    collection: str
    id: str
    name: str = ""  # the host name that it is for, and that fails if it is refused
    uses: tuple[str, ...] = ()  # a certificate's authorization, an entry's certificates
    used: tuple[str, ...] = ()  # the same, before an update or a deletion
    per_project: bool = False
    domains: tuple[str, ...] = ()  # a certificate's, if not just `name`

    def __str__(self) -> str:
        noun = NOUNS.get(self.collection, "proxy")
        return f"{noun} {self.id}"

    @property
    def action(self) -> str:
        """Completes "Could not ..."."""
        return f"{self.verb.value} the {self}"


def entry_write(contents: Contents, name: str, certificates: tuple[str, ...]) -> Write:
    """Give the name's entry these certificates, making it if need be."""
    if entry := contents.by_name.get(name):
        return Write(Verb.UPDATE, ENTRIES, entry.id, name, certificates, entry.certificates)
    return Write(Verb.CREATE, ENTRIES, new_id(name, "entry", contents.entries), name, certificates)


def entry_deletion(entry: Entry) -> Write:
    return Write(Verb.DELETE, ENTRIES, entry.id, entry.name, used=entry.certificates)


def moment(timestamp: str) -> float:
    """Google gives nanoseconds, and Python 3.10 reads no more than microseconds."""
    return epoch(re.sub(r"\.(\d+)", lambda found: f".{found[1]:0<6.6}", timestamp))
