"""Turns the difference between two states of a zone into writes, in an order that leaves no name empty. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from .._names import parents
from .pin_marks import node_of
from .pins import wildcards_above
from .predict import Zones
from .records import ADDRESS_TYPES
from .zone_plan import Change, Node, RecordSet, Zone

Changes = Mapping[str, list[Change]]  # by name


@dataclass
class Group:
    """Changes to make in order, and atomically where the cloud can. They stand or fall with the names they are for."""

    names: set[str] = field(default_factory=set)
    changes: list[Change] = field(default_factory=list)


def changes_at(zone: Zone, name: str, before: Node, after: Node) -> list[Change]:
    """Addresses come first and go last. Only a CNAME, which shares its name with nothing, needs room made."""
    writes: list[Change] = []
    deletions: list[Change] = []
    for kind in sorted({*before, *after}, key=lambda kind: (kind not in ADDRESS_TYPES, kind)):
        old, new = before.get(kind), after.get(kind)
        if new is None:
            deletions.insert(0, Change(zone, name, kind, old, ()))
        elif not _is_same(old, new):
            writes.append(Change(zone, name, kind, old, new.values, new.ttl, new.wire, new.note))
    needs_room = "CNAME" in before or "CNAME" in after
    return deletions + writes if needs_room else writes + deletions


def own_records_first(changes: Changes, old: Zones) -> list[Group]:
    """The step that gives names their own records before their wildcard goes.

    The first record beneath a node ends the wildcard's answer for all the others there, so they share a group.
    """
    groups: dict[str, Group] = defaultdict(Group)
    for name in sorted(changes, key=_by_length):
        new_nodes = [node for node in parents(name) if not old.exists(node)]
        group = groups[new_nodes[-1] if new_nodes else name]
        group.changes += changes[name]
        group.names.update(wildcards_above(name))
    return list(groups.values())


def level_by_level(changes: Changes, nodes: Mapping[str, Collection[str]], adding: bool) -> list[list[Group]]:
    """Records come from the top down and go from the bottom up. A node's records and pins share a group.

    `nodes` are those with pins, each with the names that it is pinned for. With none, one step will do.
    """
    levels: dict[int, dict[str, Group]] = defaultdict(lambda: defaultdict(Group))
    for name in sorted(changes, key=_by_length, reverse=not adding):
        node = node_of(name)
        depth = node.count(".") if nodes else 0
        group = levels[depth][node if node in nodes else name]
        group.changes += changes[name]
        group.names.update([name], nodes.get(node, ()))
    return [list(levels[depth].values()) for depth in sorted(levels, reverse=not adding)]


def _is_same(old: RecordSet | None, new: RecordSet) -> bool:
    return old is not None and new.has_values_of(old) and (old.ttl, old.note) == (new.ttl, new.note)


def _by_length(name: str) -> tuple[int, str]:
    return len(name), name
