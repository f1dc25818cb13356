"""Looks at public DNS as a certificate authority would, without planting negative answers in a cache."""

from __future__ import annotations

import os
import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from .._errors import BadInput, Failure, third_party
from .._names import fold, parents, split_list
from .._problems import Problem
from .._task import Json, Task
from .records import ADDRESS_TYPES, caa_value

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

    @classmethod
    def for_task(cls, task: Task) -> Resolver:
        return cls(split_list(task.params.get("dns_servers")) or split_list([os.environ.get("LASTMILE_DNS_SERVERS")]))

    def forget(self) -> None:
        self._answers.clear()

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
        try:
            if self._given:
                return _query(self._given, name, kind)
            return self._ask_authority(name, kind) or _query(dns.resolver.get_default_resolver(), name, kind)
        except dns.exception.DNSException as error:
            return type(error).__name__

    def _ask_authority(self, name: str, kind: str) -> dns.message.Message | None:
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
                return answer
            below = above[: above.index(zone)]
            child = next((child for child in below if _values(answer, child, "NS", referral=True)), None)
            if child is None:  # something on the path answers in the authority's place
                break
            self._zones[child] = _servers(_values(answer, child, "NS", referral=True))
            zone = child
        self._zones[zone] = None
        return None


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
    return [
        _text(rdata, kind)
        for rrset in (message.authority if referral else message.answer)
        if rrset.rdtype == dns.rdatatype.RdataType[kind] and fold(rrset.name.to_text()) == name
        for rdata in rrset
    ]


def _text(rdata: dns.rdata.Rdata, kind: str) -> str:
    if kind == "TXT":
        return b"".join(rdata.strings).decode(errors="replace")  # type: ignore[attr-defined]
    if kind == "CAA":
        return caa_value(rdata.flags, rdata.tag.decode(), rdata.value.decode(errors="replace"))  # type: ignore[attr-defined]
    return fold(rdata.to_text())
