"""Plans a change of records so that the names which depend on them keep their answers. Pure."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._names import parents
from .._problems import Problem, name_list
from .aliases import address_moves, dragged_aliases, lost_answers
from .pin_marks import UNFINISHED, MarkPlace, is_outdated_copy, is_pin, marks_name
from .pins import add_pins, answer_at, as_tree, is_host, mail_servers, pinned_nodes, proved_names, without_pins
from .predict import Zones
from .records import ADDRESS_TYPES, Record
from .write_order import Group, changes_at, level_by_level, own_records_first
from .zone_plan import Change, Node, RecordSet, Sets, Zone, plan_absent, plan_present

Wanted = Mapping[str, Sequence[Record]]


@dataclass(frozen=True)
class Options:
    present: bool
    target_names: Collection[str] | None  # None: aliases are not looked after
    overwrite: bool = True
    exclusive: bool = True
    hide_wildcard: bool = True  # a name may get another address than the one that a wildcard gives it
    ttl: int = 300  # of a new set
    ttls: Mapping[tuple[str, str], int] = field(default_factory=dict)  # given for a set, by name and type
    marks: MarkPlace = MarkPlace.NOWHERE


@dataclass(frozen=True)
class Plan:
    steps: list[list[Group]]  # the groups of a step are independent, and each step needs those before it
    refused: dict[str, Problem]
    kept: dict[Record, str]  # the records that a removal must leave, each with a warning
    moves: bool  # an address that answers was asked to change, so aliases anywhere may matter
    replaced: dict[Record, int]  # the address records that are taken away, each with its TTL

    @property
    def changes(self) -> list[Change]:
        return [change for step in self.steps for group in step for change in group.changes]


def plan_records(zones: Iterable[Zone], sets: Iterable[RecordSet], wanted: Wanted, options: Options) -> Plan:
    """Every name of `wanted` lies in one of `zones`."""
    return _Planner(zones, sets, wanted, options).plan()


class _Planner:
    """Drafts the zones as they will be and asks who lost an answer; gives way to those, and drafts again."""

    def __init__(self, zones: Iterable[Zone], sets: Iterable[RecordSet], wanted: Wanted, options: Options) -> None:
        self._zones = {zone.name: zone for zone in zones}
        self._options = options
        self._wanted = dict(wanted)  # without what was refused, or must stay
        self._addressed = {name for name in wanted if _address_records(wanted[name])}
        self._before: Sets = {}
        for record_set in sets:
            self._before.setdefault(record_set.name, {})[record_set.type] = record_set
        self._old = as_tree(self._zones, self._before)
        self._refused: dict[str, Problem] = {}
        self._kept: dict[Record, str] = {}
        self._first: set[str] = set()  # the names that get their own records before a wildcard goes
        self._moves = False

    def plan(self) -> Plan:
        while True:
            nodes = pinned_nodes(self._before, self._old, {*self._wanted, *self._first})
            after = self._draft(nodes)
            if after is not None and not self._gives_way_to_dependents(after):
                break
        kept = self._kept | self._needed_pins(after)
        return Plan(self._steps(after, nodes), self._refused, kept, self._moves, self._replaced(after))

    def _draft(self, nodes: Collection[str]) -> Sets | None:
        """The zones as they will be. None if a name had to be refused, as its pins are then not needed either."""
        after = without_pins(self._before, nodes)
        problems = {}
        for name, records in self._wanted.items():
            own = self._own_sets(name, after.get(name, {}))
            changes = self._plan_name(name, records, own)
            if isinstance(changes, Problem):
                problems[name] = changes
            else:
                after[name] = self._changed(own, changes)
        if problems:
            self._refuse(problems)
            return None
        for name in self._first:
            after.setdefault(name, {}).update(self._own_copy_of_answer(name))
        add_pins(after, self._before, nodes, self._options.marks)
        if self._options.present and self._options.marks is MarkPlace.NOTE:
            self._mark_unfinished(after, nodes)
        return after

    def _refuse(self, problems: Mapping[str, Problem]) -> None:
        self._refused |= problems
        self._addressed -= problems.keys()
        for name in problems:
            del self._wanted[name]

    def _own_sets(self, name: str, held: Node) -> Node:
        """An outdated copy keeps its answer, but gives way to the address of the name that it was made for."""
        if not self._options.present or name not in self._addressed:
            return held
        outdated = [kind for kind in _address_sets(held) if is_outdated_copy(held[kind], self._before)]
        if not outdated or name not in proved_names(self._before):
            return held
        return {kind: record_set for kind, record_set in held.items() if kind not in outdated}

    def _plan_name(self, name: str, records: Sequence[Record], own: Node) -> list[Change] | Problem:
        zone, sets = self._zone(name), list(own.values())
        if not self._options.present:
            return plan_absent(zone, records, sets)
        for rule in (self._lies_beneath_delegation, self._ends_wildcards_cname, self._ends_wildcards_mail):
            if problem := rule(records[0], own):
                return problem
        if problem := self._leaves_wildcards_host(name, records, own):
            return problem
        return plan_present(zone, records, sets, self._options.overwrite, self._options.exclusive)

    def _leaves_wildcards_host(self, name: str, records: Sequence[Record], own: Node) -> Problem | None:
        if self._options.hide_wildcard or name not in self._addressed or _address_sets(own):
            return None
        answer = _records(_address_sets(answer_at(self._before, self._old.source(name))))
        if {found.value for found in answer} <= {record.value for record in _address_records(records)}:
            return None
        return Problem(
            "points_elsewhere",
            f"A wildcard already points {name} somewhere else ({name_list(found.value for found in answer)}).",
            "To move it, set overwrite: true on the module or dns_takeover on the role.",
        )

    def _lies_beneath_delegation(self, record: Record, _own: Node) -> Problem | None:
        cut = self._old.delegation(record.name)
        if cut is None:
            return None
        return Problem(
            "delegated",
            f"{cut} is delegated to other name servers ({', '.join(self._old.held(cut, 'NS'))}), so nobody "
            f"would ask the zone {self._zone(record.name).name} for {record.name}.",
            "Have the record made where those servers are kept, or remove the delegation.",
        )

    def _ends_wildcards_cname(self, record: Record, own: Node) -> Problem | None:
        name = record.name
        if own or name in self._addressed or not is_host(name):
            return None
        targets = self._old.held(self._old.source(name), "CNAME")
        may_go_dark = self._options.overwrite and name not in (self._options.target_names or ())
        if may_go_dark or not targets:
            return None
        return Problem(
            "record_conflict",
            f"A wildcard makes {name} a CNAME to {targets[0]}, and a {record.type} record would end that.",
            "Give the name an A record in the same task, or set overwrite: true if nobody visits it.",
        )

    def _ends_wildcards_mail(self, record: Record, own: Node) -> Problem | None:
        name = record.name
        if record.type != "CNAME" or "MX" in own or not is_host(name):
            return None
        servers = mail_servers(self._before, self._old.source(name))
        if not servers:
            return None
        return Problem(
            "record_conflict",
            f"{name} gets its mail through a wildcard's MX record ({', '.join(servers)}), "
            "which can't stand beside a CNAME record.",
            f"If the name needs no mail, make the CNAME to {record.value} by hand. Otherwise it needs an A record.",
        )

    def _changed(self, own: Node, changes: Iterable[Change]) -> Node:
        """A name's sets after `changes`, with the TTLs that were asked for."""
        held = dict(own)
        for change in changes:
            held.pop(change.type, None)
            if change.values:
                ttl = change.old.ttl if change.old else self._options.ttl
                held[change.type] = RecordSet(change.name, change.type, change.values, {}, ttl)
        ttls = self._options.ttls
        return {kind: replace(new, ttl=ttls.get((new.name, kind), new.ttl)) for kind, new in held.items()}

    def _own_copy_of_answer(self, name: str) -> Node:
        answer = _address_sets(answer_at(self._before, self._old.source(name)))
        return {kind: replace(found, name=name, ttl=self._options.ttl, note="") for kind, found in answer.items()}

    def _mark_unfinished(self, after: Sets, nodes: Collection[str]) -> None:
        """A node's own record bears a note until its wildcard is there, so that the next run finishes the pair."""
        for name, records in self._wanted.items():
            unfinished = name in nodes and after.get(f"*.{name}") and f"*.{name}" not in self._before
            for kind in {record.type for record in records}:
                after[name][kind] = replace(after[name][kind], note=UNFINISHED if unfinished else "")

    def _gives_way_to_dependents(self, after: Sets) -> bool:
        """Whether the request had to change, for the sake of names that depend on an address which moves."""
        served = self._options.target_names
        if served is None or not self._addressed:
            return False
        new = as_tree(self._zones, after)
        if not any(address_moves(self._old, new, name) for name in self._addressed if is_host(name)):
            return False
        self._moves = True
        if not self._options.present:
            return self._keep_answers(new, {*served, *self._aliases(), *self._other_sites(after)})
        problems = dragged_aliases(self._old, new, self._aliases(), self._addressed, served)
        self._refuse(problems)
        return bool(problems)

    def _aliases(self) -> list[str]:
        """The owner's CNAMEs that were not asked to change."""
        cnames = (held["CNAME"] for name, held in self._before.items() if "CNAME" in held and is_host(name))
        return [cname.name for cname in cnames if cname.name not in self._addressed and not is_pin(cname, self._before)]

    def _other_sites(self, after: Sets) -> set[str]:
        """A name whose proof stays is some front end's, even if it is not this target's."""
        return {name for name in proved_names(after) - self._addressed if is_host(name)}

    def _keep_answers(self, new: Zones, needed: Iterable[str]) -> bool:
        """Whether a removal had to give way: by keeping a record, or else by copying a wildcard's first."""
        lost = lost_answers(self._old, new, needed)
        staying = [name for name in lost if self._old.exists(name) and _address_records(self._wanted.get(name, ()))]
        for name in staying:
            self._keep_address(name, lost[name])
        if staying:
            self._first = set()  # what stays may make those copies needless
            return True
        copies = lost.keys() - self._first
        self._first |= copies
        return bool(copies)

    def _keep_address(self, name: str, dependents: Iterable[str]) -> None:
        warning = (
            f"The address record of {name} stays, as these names would lose their answer: "
            f"{name_list(sorted(dependents))}. Remove them too, or give each a record of its own."
        )
        self._kept |= dict.fromkeys(_address_records(self._wanted[name]), warning)
        self._wanted[name] = [record for record in self._wanted[name] if record not in self._kept]

    def _needed_pins(self, after: Sets) -> dict[Record, str]:
        """The records that were to be removed, but are there afterwards as pins."""
        if self._options.present:
            return {}
        return {
            record: f"{record} stays as a pin for the wildcard, until no record at or beneath that name needs it."
            for name, records in self._wanted.items()
            for record in records
            if record in _records(after[name])
        }

    def _replaced(self, after: Sets) -> dict[Record, int]:
        if not self._options.present:
            return {}
        replaced: dict[Record, int] = {}
        for name in self._wanted:
            for old in _address_sets(self._before.get(name, {})).values():
                if not is_pin(old, self._before):
                    replaced |= {record: old.ttl for record in old.records() if record not in _records(after[name])}
        return replaced

    def _steps(self, after: Sets, nodes: Mapping[str, set[str]]) -> list[list[Group]]:
        pins = {name for node in nodes for name in (node, f"*.{node}", marks_name(node))}
        early = self._first | ({f"*.{name}" for name in self._first} & pins - self._wanted.keys())
        first = own_records_first(self._changes(early, after), self._old)
        rest = self._changes({*self._wanted, *pins} - early, after)
        steps = [step for step in (first, *level_by_level(rest, nodes, self._options.present)) if step]
        for step in steps:
            for group in step:
                group.names = {name for name in group.names if name in self._wanted}
        return steps

    def _changes(self, names: Iterable[str], after: Sets) -> dict[str, list[Change]]:
        found = {}
        for name in names:
            if changes := changes_at(self._zone(name), name, self._before.get(name, {}), after.get(name, {})):
                found[name] = changes
        return found

    def _zone(self, name: str) -> Zone:
        return next(self._zones[parent] for parent in parents(name) if parent in self._zones)


def _address_records(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.type in ADDRESS_TYPES]


def _address_sets(held: Node) -> Node:
    return {kind: record_set for kind, record_set in held.items() if kind in ADDRESS_TYPES}


def _records(held: Node) -> list[Record]:
    return [record for record_set in held.values() for record in record_set.records()]
