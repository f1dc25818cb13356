"""Looks at public DNS as a certificate authority would, without planting negative answers in a cache."""

from __future__ import annotations

import copy
import os
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .._errors import BadInput, Failure, third_party
from .._names import fold, parents, split_list
from .._problems import Problem
from .._task import Json, Task
from .records import ADDRESS_TYPES, Record, caa_value, mx_value

with third_party("dnspython"):
    import dns.exception
    import dns.flags
    import dns.inet
    import dns.message
    import dns.name
    import dns.nameserver
    import dns.rcode
    import dns.rdata
    import dns.rdatatype
    import dns.resolver

DNS_SPEC: Json = {
    "dns_check": {"type": "bool", "default": True},
    "dns_servers": {"type": "list", "elements": "str"},
}

_LONGEST_CHAIN = 10
_QUERY_SECONDS = 2.0
_LOOKUP_SECONDS = 5.0
_DS_DIGESTS = (1, 2, 4)  # SHA-1, SHA-256 and SHA-384. Resolvers ignore a DS record whose digest they do not know
_BOGUS = "resolvers that check DNSSEC reject the zone's answers, as they do when a DS record is stale"


@dataclass(frozen=True)
class _Servers:
    dns_servers: tuple[str | None, ...] = ()


class DnsError(Failure):
    def __init__(self, name: str, cause: object) -> None:
        self.problem = Problem(
            "dns_lookup_failed",
            f"DNS gave no usable answer for {name} ({cause}).",
            "Check the zone's name servers and DNSSEC.",
        )
        super().__init__(self.problem.reason, self.problem.message)


class Resolver:
    """Answers are remembered until `forget`, so that many names under one zone share their common look-ups."""

    def __init__(self, servers: Sequence[str] = ()) -> None:
        self._given = _stub([server for text in servers for server in _parse_server(text)]) if servers else None
        self._zones: dict[str, dns.resolver.Resolver | None] = {}  # None: its servers can't be reached from here
        self._answers: dict[tuple[str, str], dns.message.Message | str] = {}  # or why there is none
        self._validates: dict[str, bool] = {}  # by zone

    @classmethod
    def for_task(cls, task: Task) -> Resolver:
        return cls(
            split_list(task.options(_Servers).dns_servers) or split_list([os.environ.get("LASTMILE_DNS_SERVERS")])
        )

    def forget(self) -> None:
        self._answers.clear()
        self._validates = {zone: True for zone, valid in self._validates.items() if valid}

    def cname(self, name: str) -> str | None:
        """The target of the CNAME at `name` itself."""
        try:
            answer = self._ask(name, "A")  # it shows a CNAME too, and mostly saves the next question
        except DnsError:  # the fault may lie with the target
            answer = self._ask(name, "CNAME")
        return next(iter(_values(answer, name, "CNAME")), None)

    def chain(self, name: str) -> list[str]:
        """`name`, then each CNAME target in turn."""
        chain = [name]
        while target := self.cname(chain[-1]):
            if len(chain) > _LONGEST_CHAIN:
                raise DnsError(name, "its CNAME records form a loop")
            chain.append(target)
        return chain

    def values(self, name: str, kind: str) -> list[str]:
        """Values in the form of `Record.value`, with CNAMEs followed."""
        if kind == "CNAME":
            return self.chain(name)[1:2]
        answer = self._ask(name, kind)
        if _values(answer, name, "CNAME"):
            name = self.chain(name)[-1]
            answer = self._ask(name, kind)
        return sorted(_values(answer, name, kind))

    def is_on_every_server(self, record: Record) -> bool:
        """Whether DNS shows a new record whichever of its zone's servers is asked. A silent one does not count."""
        if record.value not in self.values(record.name, record.type):
            return False
        zone = next((self._zones[parent] for parent in parents(record.name) if parent in self._zones), None)
        for server in zone.nameservers if zone else ():
            single = _stub([])
            single.nameservers, single.flags = [server], 0
            with suppress(dns.exception.DNSException):
                if record.value not in _values(_query(single, record.name, record.type), record.name, record.type):
                    return False
        return True

    def addresses(self, name: str) -> list[str]:
        end = self.chain(name)[-1]
        return self.values(end, "A") + self.values(end, "AAAA")

    def ttl(self, name: str) -> int | None:
        """The TTL of the name's own address answer: its CNAME's, or else the largest of A and AAAA.

        It makes no query, so it is None until `addresses` or `cname` has found such an answer.
        """
        answers = [self._answers.get((name, kind)) for kind in ADDRESS_TYPES]
        ttls = [
            rrset.ttl
            for answer in answers
            if isinstance(answer, dns.message.Message)
            for rrset in answer.answer
            if rrset.rdtype.name in ADDRESS_TYPES and fold(rrset.name.to_text()) == name
        ]
        return max(ttls, default=None)

    def is_apex(self, name: str) -> bool:
        return not self.cname(name) and bool(_values(self._ask(name, "SOA"), name, "SOA"))

    def reaches_top_level(self, name: str) -> bool:
        """Whether DNS answers for the name's top-level domain. If not, no zone's owner is at fault."""
        try:
            self._ask(parents(name)[-1], "SOA")
        except DnsError:
            return False
        return True

    def _ask(self, name: str, kind: str) -> dns.message.Message:
        # A name that does not exist has no type. Only an A query is trusted on that, as some servers say it of any
        # type that they do not know (RFC 4074).
        known = self._answers.get((name, "A"))
        if isinstance(known, dns.message.Message) and known.rcode() == dns.rcode.NXDOMAIN and not known.answer:
            return known
        if (name, kind) not in self._answers:
            self._answers[name, kind] = self._look_up(name, kind)
        if isinstance(answer := self._answers[name, kind], str):
            raise DnsError(name, answer)
        return answer

    def _look_up(self, name: str, kind: str) -> dns.message.Message | str:
        """The answer, or why there is none."""
        try:
            if self._given:
                return _ask_recursive(self._given, name, kind)
            return self._ask_authority(name, kind) or _ask_recursive(dns.resolver.get_default_resolver(), name, kind)
        except dns.exception.DNSException as error:
            return type(error).__name__

    def _ask_authority(self, name: str, kind: str) -> dns.message.Message | str | None:
        """Follow referrals down from the top-level domain. None where the zone's servers can't be asked directly."""
        above = parents(name)
        if above[-1] not in self._zones:
            self._zones[above[-1]] = _top_level_servers(above[-1])
        zone = next(zone for zone in above if zone in self._zones)
        while servers := self._zones[zone]:
            try:
                answer = _query(servers, name, kind)
            except dns.exception.DNSException:
                break
            if answer.flags & dns.flags.AA:
                return answer if self._reaches_visitors(zone, servers) else _BOGUS
            below = above[: above.index(zone)]
            child = next((child for child in below if _values(answer, child, "NS", referral=True)), None)
            if child is None:  # something on the path answers in the authority's place
                break
            self._zones[child] = _servers(_values(answer, child, "NS", referral=True))
            zone = child
        self._zones[zone] = None
        return None

    def _reaches_visitors(self, zone: str, servers: dns.resolver.Resolver) -> bool:
        """A zone's own servers answer even while DNSSEC makes the visitors' resolvers throw those answers away."""
        if zone not in self._validates:
            self._validates[zone] = not _system_rejects(zone) and not _has_stale_ds(zone, servers)
        return self._validates[zone]


def _ask_recursive(stub: dns.resolver.Resolver, name: str, kind: str) -> dns.message.Message | str:
    """A resolver that answers only while it is told not to check DNSSEC has named the cause."""
    with suppress(dns.resolver.NoNameservers):
        return _query(stub, name, kind)
    unchecked = copy.copy(stub)
    unchecked.set_flags(dns.flags.RD | dns.flags.CD)
    _query(unchecked, name, kind)  # raises if the fault is another
    with suppress(dns.resolver.NoNameservers):
        return _query(stub, name, kind)  # the fault has passed
    return _BOGUS


def _system_rejects(zone: str) -> bool:
    """Asks for the zone's SOA record, which exists, so that no negative answer is cached."""
    try:
        _query(dns.resolver.get_default_resolver(), zone, "SOA")
    except dns.resolver.NoNameservers as failure:
        return any(cause == "SERVFAIL" for _server, _tcp, _port, cause, _reply in failure.kwargs["errors"])
    except dns.exception.DNSException:
        pass  # silence says nothing about the zone
    return False


def _has_stale_ds(zone: str, servers: dns.resolver.Resolver) -> bool:
    """Whether the parent vouches only for keys that the zone lacks. The system's resolver may not check that."""
    try:
        published: list[Any] = _entries(_query(dns.resolver.get_default_resolver(), zone, "DS"), zone, "DS")
        vouched = [entry for entry in published if entry.digest_type in _DS_DIGESTS]
        keys = _entries(_query(servers, zone, "DNSKEY"), zone, "DNSKEY") if vouched else []
    except dns.exception.DNSException:
        return False
    if not vouched:
        return False
    from dns.dnssec import make_ds  # late, as it loads cryptography

    digests = [make_ds(f"{zone}.", key, entry.digest_type, validating=True) for key in keys for entry in vouched]
    return not any(digest in vouched for digest in digests)


def _parse_server(text: str) -> list[tuple[str, int]]:
    try:
        parts = urlsplit(f"//[{text}]" if text.count(":") > 1 and dns.inet.is_address(text) else f"//{text}")
        found = socket.getaddrinfo(parts.hostname or "", parts.port or 53, type=socket.SOCK_DGRAM)
    except (ValueError, OSError) as error:
        raise BadInput(f"The DNS server {text!r} is not a usable host or host:port ({error}).") from None
    return [(str(entry[4][0]), int(entry[4][1])) for entry in found]


def _stub(servers: Sequence[tuple[str, int]]) -> dns.resolver.Resolver:
    stub = dns.resolver.Resolver(configure=False)
    stub.nameservers = [dns.nameserver.Do53Nameserver(address, port) for address, port in servers]
    stub.timeout = _QUERY_SECONDS
    return stub


def _top_level_servers(domain: str) -> dns.resolver.Resolver | None:
    return _servers(_from_system(domain, "NS"))


def _servers(names: Sequence[str]) -> dns.resolver.Resolver | None:
    addresses = [(address, 53) for name in names[:3] for address in _from_system(name, "A")[:1]]
    if not addresses:
        return None
    stub = _stub(addresses)
    stub.set_flags(0)  # no recursion: a referral is the answer wanted
    return stub


def _from_system(name: str, kind: str) -> list[str]:
    try:
        return _values(_query(dns.resolver.get_default_resolver(), name, kind), name, kind)
    except dns.exception.DNSException:
        return []


def _query(stub: dns.resolver.Resolver, name: str, kind: str) -> dns.message.Message:
    absolute = dns.name.from_text(name)
    try:
        return stub.resolve(absolute, kind, raise_on_no_answer=False, lifetime=_LOOKUP_SECONDS).response
    except dns.resolver.NXDOMAIN as missing:
        response: dns.message.Message = missing.response(absolute)  # type: ignore[no-untyped-call]
        return response


def _values(message: dns.message.Message, name: str, kind: str, referral: bool = False) -> list[str]:
    return [_text(rdata, kind) for rdata in _entries(message, name, kind, referral)]


def _entries(message: dns.message.Message, name: str, kind: str, referral: bool = False) -> list[dns.rdata.Rdata]:
    return [
        rdata
        for rrset in (message.authority if referral else message.answer)
        if rrset.rdtype == dns.rdatatype.RdataType[kind] and fold(rrset.name.to_text()) == name
        for rdata in rrset
    ]


def _text(rdata: dns.rdata.Rdata, kind: str) -> str:
    if kind == "TXT":
        return b"".join(rdata.strings).decode(errors="replace")  # type: ignore[attr-defined]
    if kind == "CAA":
        return caa_value(rdata.flags, rdata.tag.decode(), rdata.value.decode(errors="replace"))  # type: ignore[attr-defined]
    if kind == "MX":
        return mx_value(*rdata.to_text().split())
    return fold(rdata.to_text())
