"""Plans the changes to one name's record sets, whichever cloud hosts the zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .._problems import Problem
from .._task import Json
from .records import ADDRESS_TYPES, Record


@dataclass(frozen=True)
class Zone:
    name: str
    id: str


@dataclass(frozen=True)
class RecordSet:
    name: str
    type: str
    values: tuple[str, ...]  # as in Record.value
    wire: Json = field(compare=False)  # as the API returned it
    ttl: int = 0
    computed: bool = False  # an alias set or a routing policy: its one value is a description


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


def plan_present(
    zone: Zone, wanted: Sequence[Record], sets: Sequence[RecordSet], overwrite: bool, exclusive: bool
) -> list[Change] | Problem:
    """Deletions come first in the answer, since a CNAME shares its name with nothing."""
    name = wanted[0].name
    values = {record.type: tuple(r.value for r in wanted if r.type == record.type) for record in wanted}
    existing = {record_set.type: record_set for record_set in sets}
    if "CNAME" in values and name == zone.name:
        return Problem(
            "record_conflict", f"{name} is the apex of its zone, which can't hold a CNAME.", "Use an A record."
        )

    rivals = [old for old in sets if old.type not in values and _excludes(old.type, list(values), exclusive)]
    for old in rivals:
        if old.type not in ADDRESS_TYPES or values.keys().isdisjoint(ADDRESS_TYPES):
            return Problem(
                "record_conflict",
                f"{name} has a {old.type} record, which can't stand beside a {wanted[0].type} record.",
                "Move or delete it first.",
            )
    displaced = [old for old in rivals if old.values]
    changes = [Change(zone, name, old.type, old, ()) for old in rivals]
    for kind, new in values.items():
        current = existing.get(kind)
        held = current.values if current else ()
        if kind not in ADDRESS_TYPES:
            if current and current.computed:
                return Problem(
                    "record_conflict",
                    f"The {kind} set of {name} is {held[0]}, which a plain value would destroy.",
                    "Add the value to it by hand.",
                )
            new = tuple(dict.fromkeys(held + new))
        elif current and set(held) - set(new):
            if set(new) <= set(held) and not (overwrite or exclusive):
                continue
            displaced.append(current)
        if set(new) != set(held):
            changes.append(Change(zone, name, kind, current, new))
    for old in displaced:
        if old.computed:
            return Problem(
                "record_conflict",
                f"The {old.type} set of {name} is {old.values[0]}, which could not be put back once replaced.",
                "Change or delete it by hand.",
            )
    if displaced and not overwrite:
        found = "; ".join(f"{old.type} {', '.join(old.values)}" for old in displaced)
        return Problem(
            "points_elsewhere",
            f"{name} already points somewhere else ({found}).",
            "To replace that, set overwrite: true on the module or dns_takeover on the role.",
        )
    return changes


def plan_absent(zone: Zone, unwanted: Sequence[Record], sets: Sequence[RecordSet]) -> list[Change]:
    changes = []
    for old in sets:
        kept = tuple(value for value in old.values if Record(old.name, old.type, value) not in unwanted)
        if kept != old.values and not old.computed:
            changes.append(Change(zone, old.name, old.type, old, kept))
    return changes


def _excludes(existing: str, wanted: Sequence[str], exclusive: bool) -> bool:
    if "CNAME" in (existing, *wanted):
        return True
    return exclusive and existing in ADDRESS_TYPES and any(kind in ADDRESS_TYPES for kind in wanted)
