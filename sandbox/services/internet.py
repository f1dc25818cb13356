"""Public DNS, and web servers that belong to no cloud."""

from __future__ import annotations

import functools
import ipaddress
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.rcode
import dns.rdata
import dns.rdatatype
import dns.rrset
import trustme

from ..service import ScenarioError, Service, Site, Spec, Surroundings
from ..web import Json, Response

_TTL = 300
_LINE = re.compile(r"\s*(\S+)\s+(?:(\d+)\s+)?(\S+)\s+(.+)", re.DOTALL)
_SOA = "ns.sandbox.test. hostmaster.sandbox.test. 1 3600 300 2419200 300"
_CAA_TAGS = (b"issue", b"issuewild", b"iodef", b"issuemail", b"issuevmc", b"contactemail", b"contactphone")
_DIGICERT_BRANDS = (
    *("www.digicert.com", "digicert.ne.jp", "cybertrust.ne.jp", "symantec.com", "thawte.com", "geotrust.com"),
    *("rapidssl.com", "digitalcertvalidation.com", "quovadisglobal.com"),
)


def fold(name: str) -> str:
    return name.lower().removesuffix(".")


@functools.lru_cache(maxsize=4096)
def parents(name: str) -> tuple[str, ...]:
    labels = name.split(".")
    return tuple(".".join(labels[index:]) for index in range(len(labels)))


@functools.lru_cache(maxsize=4096)
def _as_address(name: str) -> str | None:
    try:
        return str(ipaddress.ip_address(name))
    except ValueError:
        return None


class ZoneSet(NamedTuple):
    values: list[str]  # in zone file syntax
    ttl: int


def parse_zone(zone: str, lines: Sequence[str], ttl: int = _TTL) -> dict[tuple[str, str], ZoneSet]:
    """Scenario lines, `name [TTL] TYPE value`, by full name and type.

    Names are relative to the zone, and targets are full. A set has the TTL of its first line, or else `ttl`.
    """
    sets: dict[tuple[str, str], ZoneSet] = {}
    for line in lines:
        parts = _LINE.fullmatch(line)
        name, own_ttl, kind, value = parts.groups() if parts else ("", "", "", "")
        try:
            text = rdata(kind.upper(), value).to_text()
        except (ValueError, dns.exception.DNSException):
            raise ScenarioError(f"{line!r} in the zone {zone} is not of the form `name TYPE value`") from None
        key = (zone if name == "@" else fold(f"{name}.{zone}"), kind.upper())
        sets.setdefault(key, ZoneSet([], int(own_ttl or ttl))).values.append(text)
    return sets


def rdata(kind: str, value: str) -> dns.rdata.Rdata:
    """A value in zone file syntax, in which every name is absolute."""
    return dns.rdata.from_text("IN", kind, value, origin=dns.name.root, relativize=False)


class _Zone:
    def __init__(self) -> None:
        self.sets: dict[tuple[str, str], list[dns.rdata.Rdata]] = {}
        self.ttls: dict[tuple[str, str], int] = {}
        self.nodes: Counter[str] = Counter()  # the sets at or below each name: a name exists while it has any

    def source(self, name: str) -> str:
        """Whose records answer for `name`: its own, or those of the wildcard at the closest name that exists."""
        if self.nodes[name]:
            return name
        return "*." + next(parent for parent in parents(name) if self.nodes[parent])

    def find(self, name: str, kind: str) -> list[dns.rdata.Rdata] | None:
        """None when the name does not exist."""
        source = self.source(name)
        return self.sets.get((source, kind), []) if self.nodes[source] else None


class PublicDns(Service):
    """What the world sees. A cloud's DNS service publishes here only the zones that are delegated to it."""

    section = "dns"
    spec = dict[str, list[str]]
    delays = {"dns_propagation": 5.0}

    def __init__(self, world: Surroundings) -> None:
        super().__init__(world)
        self._zones: dict[str, _Zone] = {}
        self._find = functools.lru_cache(maxsize=4096)(self._look_up)  # these four: until a record changes
        self._record_set = functools.lru_cache(maxsize=4096)(self._make_record_set)
        self._is_lame = functools.lru_cache(maxsize=4096)(self._is_handed_away)
        self._is_bogus = functools.lru_cache(maxsize=4096)(self._has_stale_ds)
        self.broken: set[str] = set()  # names at and under which every query gets SERVFAIL

    def load(self, spec: dict[str, list[str]]) -> None:
        for zone, lines in spec.items():
            self.add_zone(fold(zone))
            for (name, kind), (values, ttl) in parse_zone(fold(zone), lines).items():
                self.publish(fold(zone), name, kind, values, ttl)

    def add_zone(self, zone: str) -> None:
        if zone not in self._zones:
            self._zones[zone] = _Zone()
            self.publish(zone, zone, "SOA", [_SOA])

    def publish(self, zone: str, name: str, kind: str, values: Sequence[str], ttl: int = _TTL) -> None:
        """Replace a set with `values`, in zone file syntax; none deletes it."""
        self.add_zone(zone)
        for cache in (self._find, self._record_set, self._is_lame, self._is_bogus):
            cache.cache_clear()
        home = self._zones[zone]
        if home.sets.pop((name, kind), None):
            home.nodes.subtract(parents(name))
        if values:
            home.sets[name, kind] = [rdata(kind, value) for value in values]
            home.ttls[name, kind] = ttl
            home.nodes.update(parents(name))

    def zone_of(self, name: str) -> str | None:
        return next((parent for parent in parents(name) if parent in self._zones), None)

    def ttl(self, name: str, kind: str) -> int:
        """For how long a resolver may keep the answer, or the lack of one."""
        zone = self.zone_of(name)
        if not zone or not self._find(name, kind):
            return _TTL
        home = self._zones[zone]
        return home.ttls[home.source(name), kind]

    def cname(self, name: str) -> str | None:
        return next((fold(target.to_text()) for target in self._find(name, "CNAME") or ()), None)

    def addresses(self, name: str) -> list[str]:
        if address := _as_address(name):
            return [address]
        return [entry.to_text() for kind in ("A", "AAAA") for entry in self._follow(name, kind)]

    def texts(self, name: str) -> list[str]:
        return [b"".join(entry.strings).decode() for entry in self._follow(name, "TXT")]  # type: ignore[attr-defined]

    def mail_servers(self, name: str) -> list[str]:
        """The MX values at the name itself, or at its wildcard."""
        return [entry.to_text() for entry in self._find(name, "MX") or ()]

    def caa_allows(self, name: str, *issuers: str) -> bool:
        """Whether a cloud, which orders with an account of its own, gets a certificate for `name`, perhaps `*.x`."""
        holders = parents(name.removeprefix("*."))
        records: list[Any] = next((found for holder in holders if (found := self._follow(holder, "CAA"))), [])
        values = defaultdict(list)
        for entry in records:
            if entry.flags >= 128 and entry.tag.lower() not in _CAA_TAGS:
                return False
            values[entry.tag.lower()].append("".join(entry.value.decode(errors="replace").lower().split()))
        named = (values[b"issuewild"] if name.startswith("*.") else []) or values[b"issue"]
        accepted = {*issuers, *(_DIGICERT_BRANDS if "digicert.com" in issuers else ())}
        unbound = (value for value in named if not re.search(";account(uri)?=", value))
        return not named or any(value.split(";")[0] in accepted for value in unbound)

    def answer(self, query: dns.message.Message) -> dns.message.Message:
        """Answer as a validating resolver with no cache would."""
        response = dns.message.make_response(query, recursion_available=True)
        question = query.question[0]
        kind = dns.rdatatype.to_text(question.rdtype)
        asked = fold(question.name.to_text())
        chain = [asked] if kind == "CNAME" else self._chain(asked)
        if kind == "DS":
            return self._answer_from_parent(response, asked)
        validating = not query.flags & dns.flags.CD
        if len(chain) > 16 or any(self._fails(name, validating) for name in chain):
            response.set_rcode(dns.rcode.SERVFAIL)
            return response
        response.answer.extend(self._record_set(name, "CNAME") for name in chain[:-1])
        found = self._find(chain[-1], kind)
        if found:
            response.answer.append(self._record_set(chain[-1], kind))
        else:
            response.set_rcode(dns.rcode.NXDOMAIN if found is None else dns.rcode.NOERROR)
            response.authority.append(self._record_set(self.zone_of(chain[-1]) or "", "SOA"))
        return response

    def state(self) -> Json:
        return {
            zone: sorted(f"{name} {kind} {entry}" for (name, kind), entries in home.sets.items() for entry in entries)
            for zone, home in self._zones.items()
        }

    def _answer_from_parent(self, response: dns.message.Message, zone: str) -> dns.message.Message:
        if entries := self._delegation_signers(zone):
            response.answer.append(dns.rrset.from_rdata_list(f"{zone}.", _TTL, entries))
        return response

    def _delegation_signers(self, zone: str) -> list[dns.rdata.Rdata]:
        """The DS records of a zone, which its parent holds."""
        parent = self.zone_of(zone.partition(".")[2])
        return self._zones[parent].sets.get((zone, "DS"), []) if parent else []

    def _has_stale_ds(self, name: str) -> bool:
        """No zone here is signed, so any DS record vouches for a key that is not there (RFC 4035, section 5)."""
        return any(self._delegation_signers(zone) for zone in parents(name) if zone in self._zones)

    def _make_record_set(self, name: str, kind: str) -> dns.rrset.RRset:
        entries = self._find(name, kind) or [rdata("SOA", _SOA)]
        return dns.rrset.from_rdata_list(f"{name}.", self.ttl(name, kind), entries)

    def _look_up(self, name: str, kind: str) -> list[dns.rdata.Rdata] | None:
        zone = self.zone_of(name)
        return self._zones[zone].find(name, kind) if zone and not self._is_lame(name) else None

    def _is_handed_away(self, name: str) -> bool:
        """NS records hand the name to servers that hold no such zone. What the parent has beneath them is not seen."""
        zone = self.zone_of(name)
        return any(cut != zone and (cut, "NS") in self._zones[zone].sets for cut in parents(name)) if zone else False

    def _fails(self, name: str, validating: bool = True) -> bool:
        if validating and self._is_bogus(name):
            return True
        return bool(self.broken.intersection(parents(name))) or self._is_lame(name)

    def _chain(self, name: str) -> list[str]:
        chain = [name]
        while len(chain) <= 16 and (target := self.cname(chain[-1])):
            chain.append(target)
        return chain

    def _follow(self, name: str, kind: str) -> list[dns.rdata.Rdata]:
        chain = self._chain(name)
        return [] if any(map(self._fails, chain)) else self._find(chain[-1], kind) or []


class ServerSpec(Spec):
    address: str
    names: list[str]
    days_left: float = 90
    trusted: bool = True  # false: its certificate is from an authority that nobody knows
    silent: bool = False  # it never answers, as behind a firewall that drops packets


class Servers(Service):
    """A site's old host, or a CDN. It shows its one certificate whatever name is asked for."""

    section = "servers"
    spec = list[ServerSpec]

    def __init__(self, world: Surroundings) -> None:
        super().__init__(world)
        self._sites: dict[str, Site] = {}
        self.silent: set[str] = set()

    def load(self, spec: list[ServerSpec]) -> None:
        for server in spec:
            self._add(server)

    def _add(self, server: ServerSpec) -> None:
        (self.silent.add if server.silent else self.silent.discard)(server.address)
        authority = None if server.trusted else trustme.CA()
        certificate = self.world.issue(*server.names, days=server.days_left, authority=authority)
        self._sites[server.address] = Site(certificate, lambda _request: Response(200, f"server {server.address}\n"))

    def site(self, address: str, name: str) -> Site | None:
        return None if address in self.silent else self._sites.get(address)
