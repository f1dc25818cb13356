"""Pins: records that keep a wildcard's answer for the names which our records would take it from. Pure.

A wildcard answers only for names that do not exist, and a record makes its own name and every name above it exist.
So `asuid.shop` or `shop.eu` under `*` ends the answer for `shop` or `eu`, and for all that lies beneath. Such a node
gets pins at `<node>` and at `*.<node>`, in one of two forms:

- A link is a CNAME to a name that does not exist. The wildcard itself answers it, so it is never out of date.
- Copies of the wildcard's records stand in where a CNAME won't do.

Pins are derived: a plan takes them out, makes its changes, and puts back those that are still needed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from .._names import parents
from .pin_marks import (
    UNFINISHED,
    MarkPlace,
    is_link,
    is_pin,
    is_version_1_copy,
    link_target,
    mark_of,
    marks_name,
    node_of,
    wildcard_over,
)
from .predict import Zones
from .records import ADDRESS_TYPES, NULL_MX, Record
from .zone_plan import Node, RecordSet, Sets

_PIN_TTL = 300
_NEVER_COPIED = ("NS", "DS", "SOA")
_PROOF_LABELS = ("asuid", "_dnsauth", "_acme-challenge")


def is_host(name: str) -> bool:
    """False for the names of proofs and services, which nobody visits."""
    return not any(label.startswith("_") or label == "asuid" for label in name.split("."))


def proved_names(sets: Sets) -> set[str]:
    """The names that have a proof of ownership right beneath them: someone serves them, or is about to."""
    proofs = (name for name, held in sets.items() if held and not is_host(name) and name.startswith(_PROOF_LABELS))
    return {proof.partition(".")[2] for proof in proofs}


def answer_at(sets: Sets, name: str | None) -> Node:
    """The sets of `name`, or for a link those of the wildcard that it leads to."""
    while name and is_link(sets.get(name, {}).get("CNAME")):
        name = wildcard_over(name)
    return sets.get(name or "", {})


def as_tree(apexes: Iterable[str], sets: Sets) -> Zones:
    """The zones as visitors find them, with each link shown as the records that it leads to."""
    records = []
    for name, held in sets.items():
        if is_link(held.get("CNAME")):
            records.append(Record(name, "LINK", ""))  # the name exists, even if the wildcard has gone
        for record_set in answer_at(sets, name).values():
            records += [Record(name, record_set.type, value) for value in record_set.values]
    return Zones(apexes, records)


def mail_servers(sets: Sets, name: str | None) -> list[str]:
    """The MX values that `name` holds. A copy may be out of date, so the wildcard's own stand in for it."""
    found = answer_at(sets, name).get("MX")
    if found is None:
        return []
    if is_pin(found, sets):
        return mail_servers(sets, wildcard_over(found.name))
    return [value for value in found.values if value != NULL_MX]


def pinned_nodes(sets: Sets, zones: Zones, names: Collection[str]) -> dict[str, set[str]]:
    """The nodes whose pins a change at `names` may need, alter or free, each with the names that concern it."""
    pinned = _nodes_with_pins(sets) - zones.apexes
    nodes = defaultdict(set)
    for name in names:
        for node in _nodes_under_wildcard(name, zones, pinned):
            nodes[node].add(name)
    for node in pinned:
        for wildcard in wildcards_above(node):
            if wildcard in names:
                nodes[node].add(wildcard)
    return dict(nodes)


def wildcards_above(name: str) -> list[str]:
    return [f"*.{parent}" for parent in parents(name)[1:]]


def without_pins(sets: Sets, nodes: Collection[str]) -> Sets:
    """A copy of `sets` that lacks the pins of `nodes`."""
    rest = {name: dict(held) for name, held in sets.items()}
    for name, held in sets.items():
        if node_of(name) in nodes:
            rest[name] = {kind: record_set for kind, record_set in held.items() if not is_pin(record_set, sets)}
    return rest


def add_pins(after: Sets, before: Sets, nodes: Iterable[str], marks: MarkPlace) -> None:
    """Pin each node that has records at or beneath it in `after`. For the others the wildcard itself answers."""
    pinner = _Pinner(after, before, marks)
    for node in sorted(nodes, key=len):  # a node's own wildcard is the source for those beneath
        pinner.pin(node)


def _nodes_with_pins(sets: Sets) -> set[str]:
    every = (record_set for held in sets.values() for record_set in held.values())
    return {node_of(found.name) for found in every if found.note == UNFINISHED or is_pin(found, sets)}


def _nodes_under_wildcard(name: str, zones: Zones, pinned: Collection[str]) -> list[str]:
    """Those of `name` and its parents that a wildcard answers for, itself or through pins."""
    nodes = []
    inherits = False
    for node in reversed(parents(node_of(name))):
        if zones.exists(node):
            inherits = node in pinned
        elif zones.source(node):
            inherits = True
        # Any other node does as its parent, since a run may have been cut short before it pinned `*.<parent>`.
        if inherits and is_host(node):
            nodes.append(node)
    return nodes


class _Pinner:
    """Writes pins into `after`, the zone as it will be. `before` is the zone as it is."""

    def __init__(self, after: Sets, before: Sets, marks: MarkPlace) -> None:
        self._after, self._before, self._marks = after, before, marks
        self._existing = {parent for name, held in after.items() if held for parent in parents(name)}
        self._proved = proved_names(after)

    def pin(self, node: str) -> None:
        if node not in self._existing:
            return
        wildcard = answer_at(self._after, wildcard_over(node))
        source = {kind: found for kind, found in wildcard.items() if found.values and kind not in _NEVER_COPIED}
        self._store(node, self._pins(node, source) + self._pins(f"*.{node}", source))

    def _store(self, node: str, pins: list[RecordSet]) -> None:
        """Each copy comes with its mark as a note, which goes where this zone keeps marks."""
        for pin in pins:
            note = pin.note if self._marks is MarkPlace.NOTE else ""
            self._after.setdefault(pin.name, {})[pin.type] = replace(pin, note=note)
        marks = tuple(pin.note for pin in pins if pin.note)
        if marks and self._marks is MarkPlace.TXT:
            self._after[marks_name(node)] = {"TXT": RecordSet(marks_name(node), "TXT", marks, {}, _PIN_TTL)}

    def _pins(self, name: str, source: Node) -> list[RecordSet]:
        own = self._after.get(name, {})
        if not source:
            source = self._orphaned_copies(name)
        elif not own and self._takes_link(name, source):
            return [RecordSet(name, "CNAME", (link_target(name),), {}, _PIN_TTL)]
        return [self._copy(name, original) for kind, original in source.items() if _fits(kind, own)]

    def _orphaned_copies(self, name: str) -> Node:
        """The copies that a site lives on, after the owner has deleted their wildcard. They go with its proof."""
        if name not in self._proved or answer_at(self._before, wildcard_over(name)):
            return {}
        held = self._before.get(name, {})
        return {kind: old for kind, old in held.items() if is_pin(old, self._before) and not is_link(old)}

    def _takes_link(self, name: str, source: Node) -> bool:
        """Azure DNS leaves a gap between an A and a CNAME, so a pin has the type that its name had or will need."""
        was = self._before.get(name, {})
        if link_target(name) in self._existing:
            return False
        if is_link(was.get("CNAME")):
            return True
        had_own_cname = "CNAME" in was and not is_pin(was["CNAME"], self._before)
        if was and not had_own_cname:
            return False
        if "MX" in source and source["MX"].values != (NULL_MX,):
            return False  # some mail servers rewrite an address to the CNAME's target (RFC 1123, 5.2.2)
        if name not in self._proved:
            return True
        bound_for_an_app = bool(self._after.get(f"asuid.{name}"))  # any other front end needs an A record
        return bound_for_an_app and "CNAME" not in source  # Azure wants no second CNAME between a name and its app

    def _copy(self, name: str, original: RecordSet) -> RecordSet:
        old = self._before.get(name, {}).get(original.type)
        if old and old.has_values_of(original) and is_version_1_copy(old, self._before):
            return old
        copy = replace(original, name=name, ttl=min(original.ttl, _PIN_TTL))
        return replace(copy, note=mark_of(copy))


def _fits(kind: str, own: Node) -> bool:
    """Whether a copy of this type can stand beside a name's own records."""
    if not own:
        return True
    if kind in own or kind == "CNAME" or "CNAME" in own:
        return False
    return kind not in ADDRESS_TYPES or own.keys().isdisjoint(ADDRESS_TYPES)
