"""The answer that a resolver would get from a set of records (RFC 1034, 4592 and 8659). Pure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property

from .._errors import third_party
from .._names import parents
from .records import Record

with third_party("dnspython"):
    import dns.exception
    import dns.name
    import dns.namedict


class Status(Enum):
    FOUND = "found"
    NO_NAME = "no_name"
    ELSEWHERE = "elsewhere"  # the chain ends outside these zones or beneath a delegation
    LOOP = "loop"


@dataclass(frozen=True)
class Answer:
    status: Status
    chain: tuple[str, ...]  # the name, then each CNAME target in turn
    values: tuple[str, ...] = ()  # may be empty for a name that is found


class Zones:
    """The records of some zones, as one tree. Values are not parsed, so an alias set or a routing policy fits too."""

    def __init__(self, apexes: Iterable[str], records: Iterable[Record]) -> None:
        self.apexes = frozenset(apexes)
        self._held: dict[str, dict[str, list[str]]] = {apex: {} for apex in self.apexes}
        for record in records:
            self._held.setdefault(record.name, {}).setdefault(record.type, []).append(record.value)
        self._existing = {parent for name in self._held for parent in parents(name)}

    def exists(self, name: str) -> bool:
        """A name with no records exists too while there are some beneath it, and then no wildcard answers for it."""
        return name in self._existing

    def held(self, name: str | None, kind: str) -> tuple[str, ...]:
        return tuple(self._held.get(name or "", {}).get(kind, ()))

    def delegation(self, name: str) -> str | None:
        """The name, at or above `name`, whose NS records hand it to other servers."""
        cut = None
        for parent in parents(name):
            if parent in self.apexes:
                return cut
            if self.held(parent, "NS"):
                cut = parent
        return None

    def answers_for(self, name: str) -> bool:
        return not self.apexes.isdisjoint(parents(name)) and not self.delegation(name)

    def source(self, name: str) -> str | None:
        """Whose records answer for `name`: its own, those of its closest encloser's wildcard, or nobody's."""
        if not self.answers_for(name):
            return None
        if self.exists(name):
            return name
        if not self._wildcards:
            return None
        wildcard = f"*.{self._nodes.get_deepest_match(_parsed(name))[1]}"  # type: ignore[no-untyped-call]
        return wildcard if self.exists(wildcard) else None

    @cached_property
    def _wildcards(self) -> bool:
        return any(name.startswith("*.") for name in self._existing)

    @cached_property
    def _nodes(self) -> dns.namedict.NameDict:
        nodes = {_parsed(name): name for name in self._existing}
        return dns.namedict.NameDict(nodes | {dns.name.empty: ""})  # type: ignore[no-untyped-call]


def resolve(zones: Zones, name: str, kind: str) -> Answer:
    chain: tuple[str, ...] = (name,)
    while source := zones.source(chain[-1]):
        targets = zones.held(source, "CNAME")
        if kind == "CNAME" or not targets:
            return Answer(Status.FOUND, chain, zones.held(source, kind))
        if targets[0] in chain:
            return Answer(Status.LOOP, chain)
        chain += targets[:1]
    return Answer(Status.NO_NAME if zones.answers_for(chain[-1]) else Status.ELSEWHERE, chain)


def relevant_caa(name: str, caa_at: Callable[[str], Sequence[str]]) -> tuple[str, Sequence[str]]:
    """The closest name with CAA records, and those. `caa_at` follows CNAMEs; a target's parents do not count."""
    for holder in parents(name.removeprefix("*.")):
        if records := caa_at(holder):
            return holder, records
    return "", ()


@cache
def _parsed(name: str) -> dns.name.Name:
    try:
        return dns.name.from_text(name)
    except dns.exception.DNSException:  # a cloud may hold any text as a CNAME's target
        return dns.name.empty
