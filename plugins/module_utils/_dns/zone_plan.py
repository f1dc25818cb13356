"""Plans the changes to one name's record sets, whichever cloud hosts the zone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from .._problems import Problem
from .._task import Json
from .records import ADDRESS_TYPES, Record


@dataclass(frozen=True)
class Zone:
    name: str
    id: str
    servers: frozenset[str] = frozenset()  # the name servers that the cloud gave it


@dataclass(frozen=True)
class RecordSet:
    name: str
    type: str
    values: tuple[str, ...]  # as in Record.value
    wire: Json = field(compare=False)  # as the API returned it
    ttl: int = 0
    computed: bool = False  # an alias set or a routing policy: its one value is a description
    note: str = ""  # our mark, where the cloud keeps metadata with a set

    def records(self) -> list[Record]:
        return [Record(self.name, self.type, value) for value in self.values]

    def has_values_of(self, other: RecordSet | None) -> bool:
        return other is not None and set(self.values) == set(other.values)


Node = dict[str, RecordSet]  # the sets of one name, by type
Sets = dict[str, Node]  # by name


@dataclass(frozen=True)
class Change:
    """Make a set hold `values`; none means delete it. `old` is None for a new set."""

    zone: Zone
    name: str
    type: str
    old: RecordSet | None
    values: tuple[str, ...]
    ttl: int = 0
    like: Json = field(default_factory=dict, compare=False)  # the wire form of a set whose content is to be copied
    note: str = ""


def plan_present(
    zone: Zone, wanted: Sequence[Record], sets: Sequence[RecordSet], overwrite: bool, exclusive: bool
) -> list[Change] | Problem:
    """The changes that give one name the `wanted` records, deletions first, or why it can't have them."""
    name = wanted[0].name
    kinds = list(dict.fromkeys(record.type for record in wanted))
    if "CNAME" in kinds and name == zone.name:
        return _conflict(f"{name} is the apex of its zone, which can't hold a CNAME.", "Use an A record.")

    existing = {old.type: old for old in sets}
    changes = [Change(zone, name, old.type, old, ()) for old in sets if _must_go(old.type, kinds, exclusive)]
    for kind in kinds:
        old = existing.get(kind)
        held = old.values if old else ()
        values = _new_values(kind, held, wanted, replaces=overwrite or exclusive)
        if set(values) != set(held):
            changes.append(Change(zone, name, kind, old, values))
    return _never_allowed(changes, kinds) or _needs_overwrite(changes, overwrite) or changes


def plan_absent(zone: Zone, unwanted: Sequence[Record], sets: Sequence[RecordSet]) -> list[Change]:
    """The changes that take the `unwanted` values from one name's sets."""
    changes = []
    for old in sets:
        kept = tuple(record.value for record in old.records() if record not in unwanted)
        if kept != old.values and not old.computed:
            changes.append(Change(zone, old.name, old.type, old, kept))
    return changes


def _must_go(existing: str, wanted: Collection[str], exclusive: bool) -> bool:
    """Whether a set of the type `existing` can't stay beside the `wanted` types."""
    if existing in wanted:
        return False
    if existing == "CNAME" or "CNAME" in wanted:
        return True
    return exclusive and existing in ADDRESS_TYPES and _has_address(wanted)


def _new_values(kind: str, held: tuple[str, ...], wanted: Sequence[Record], replaces: bool) -> tuple[str, ...]:
    """Text and CAA values join those that are `held`. Addresses take their place."""
    given = tuple(record.value for record in wanted if record.type == kind)
    if kind not in ADDRESS_TYPES:
        return tuple(dict.fromkeys(held + given))
    already_there = set(given) <= set(held)
    return held if already_there and not replaces else given


def _never_allowed(changes: Sequence[Change], wanted: Sequence[str]) -> Problem | None:
    """Even `overwrite` replaces only an address by an address, and only one that could be put back."""
    for old in (change.old for change in changes if change.old):
        address_for_address = old.type in ADDRESS_TYPES and _has_address(wanted)
        if old.type not in wanted and not address_for_address:
            found = f"{old.name} has a {old.type} record, which can't stand beside a {wanted[0]} record."
            return _conflict(found, "Move or delete it first.")
        if old.computed:
            found = f"The {old.type} set of {old.name} is {old.values[0]}, which plain records would destroy."
            return _conflict(found, "Change it by hand.")
    return None


def _needs_overwrite(changes: Sequence[Change], overwrite: bool) -> Problem | None:
    displaced = [change.old for change in changes if change.old and set(change.old.values) - set(change.values)]
    if overwrite or not displaced:
        return None
    found = "; ".join(f"{old.type} {', '.join(old.values)}" for old in displaced)
    return Problem(
        "points_elsewhere",
        f"{displaced[0].name} already points somewhere else ({found}).",
        "To replace that, set overwrite: true on the module or dns_takeover on the role.",
    )


def _has_address(kinds: Collection[str]) -> bool:
    return any(kind in ADDRESS_TYPES for kind in kinds)


def _conflict(found: str, cure: str) -> Problem:
    return Problem("record_conflict", found, cure)
