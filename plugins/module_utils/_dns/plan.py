"""Plans a change of records so that the names which depend on them keep their answers. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._names import parents
from .._problems import Problem, name_list
from .pins import PIN_TTL, Sets, add_pins, is_host, is_pin, node_of, pinned_nodes, without_pins
from .predict import Zones, resolve
from .records import ADDRESS_TYPES, Record
from .zone_plan import Change, RecordSet, Zone, plan_absent, plan_present

Wanted = Mapping[str, Sequence[Record]]


@dataclass(frozen=True)
class Options:
    present: bool
    target_names: Collection[str] | None  # None: aliases are not looked after
    overwrite: bool = True
    exclusive: bool = True
    ttl: int = 300
    ttls: Mapping[tuple[str, str], int] = field(default_factory=dict)  # given for a set, by name and type


@dataclass
class Group:
    """Changes to make in order, and atomically where the cloud can. They stand or fall with the names they are for."""

    names: set[str] = field(default_factory=set)
    changes: list[Change] = field(default_factory=list)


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
        self._wanted = dict(wanted)
        self._addressed = {name for name in wanted if _address_records(wanted[name])}
        self._before: Sets = {}
        for record_set in sets:
            self._before.setdefault(record_set.name, {})[record_set.type] = record_set
        self._old = self._tree(self._before)
        self._refused: dict[str, Problem] = {}
        self._kept: dict[Record, str] = {}
        self._first: set[str] = set()  # the names that get their own records before a wildcard goes

    def plan(self) -> Plan:
        moves = False
        while True:
            nodes = pinned_nodes(self._before, self._old, {*self._wanted, *self._first})
            after, problems = self._draft(nodes)
            if not problems and self._options.target_names is not None and self._moves(after):
                moves = True
                if self._options.present:
                    problems = self._dragged_aliases(self._tree(after))
                elif self._keep_answers(self._tree(after)):
                    continue
            if not problems:
                kept = self._kept | self._needed_pins(after)
                return Plan(self._steps(after, nodes), self._refused, kept, moves, self._replaced(after))
            self._refused |= problems
            self._wanted = {name: records for name, records in self._wanted.items() if name not in problems}

    def _draft(self, nodes: Collection[str]) -> tuple[Sets, dict[str, Problem]]:
        after, problems = without_pins(self._before, nodes), {}
        for name, records in self._wanted.items():
            held = after.setdefault(name, {})
            changes = self._plan_name(name, records, list(held.values()))
            if isinstance(changes, Problem):
                problems[name] = changes
                continue
            for change in changes:
                held.pop(change.type, None)
                if change.values:
                    ttl = change.old.ttl if change.old else self._options.ttl
                    held[change.type] = RecordSet(name, change.type, change.values, {}, ttl)
            for kind in held:
                held[kind] = replace(held[kind], ttl=self._options.ttls.get((name, kind), held[kind].ttl))
        for name in self._first:
            for kind, source in _addresses(self._before, self._old.source(name)).items():
                after.setdefault(name, {})[kind] = replace(source, name=name, ttl=self._options.ttl)
        add_pins(after, nodes)
        if self._options.present and not problems:
            self._mark_unfinished(after, nodes)
        return after, problems

    def _plan_name(self, name: str, records: Sequence[Record], own: Sequence[RecordSet]) -> list[Change] | Problem:
        options = self._options
        if not options.present:
            return plan_absent(self._zone(name), records, own)
        if cut := self._old.delegation(name):
            return Problem(
                "delegated",
                f"{cut} is delegated to other name servers ({', '.join(self._old.held(cut, 'NS'))}), so nobody "
                f"would ask the zone {self._zone(name).name} for {name}.",
                "Have the record made where those servers are kept, or remove the delegation.",
            )
        may_go_dark = not is_host(name) or (options.overwrite and name not in (options.target_names or ()))
        if not (own or name in self._addressed or may_go_dark) and (alias := resolve(self._old, name, "CNAME").values):
            return Problem(
                "record_conflict",
                f"A wildcard makes {name} a CNAME to {alias[0]}, and a {records[0].type} record would end that.",
                "Give the name an A record in the same task, or set overwrite: true if nobody visits it.",
            )
        return plan_present(self._zone(name), records, own, options.overwrite, options.exclusive)

    def _mark_unfinished(self, after: Sets, nodes: Collection[str]) -> None:
        """A node's own record bears the mark until its wildcard is there, so that the next run finishes the pair."""
        for name, records in self._wanted.items():
            unfinished = name in nodes and after.get(f"*.{name}") and f"*.{name}" not in self._before
            for kind in {record.type for record in records}:
                if unfinished or after[name][kind].ttl == PIN_TTL:
                    after[name][kind] = replace(after[name][kind], ttl=PIN_TTL if unfinished else self._options.ttl)

    def _needed_pins(self, after: Sets) -> dict[Record, str]:
        unwanted = () if self._options.present else (record for each in self._wanted.values() for record in each)
        return {
            record: f"{record} stays as a copy of the wildcard's, until no record at or beneath that name needs it."
            for record in unwanted
            if (held := after[record.name].get(record.type)) and held.ttl == PIN_TTL and record.value in held.values
        }

    def _replaced(self, after: Sets) -> dict[Record, int]:
        return {
            Record(name, kind, value): old.ttl
            for name in (self._wanted if self._options.present else ())
            for kind, old in _addresses(self._before, name).items()
            for value in old.values
            if not is_pin(old, self._before) and value not in _values(after, name)
        }

    def _moves(self, after: Sets) -> bool:
        return any(
            (was := _values(self._before, self._old.source(name))) and was != _values(after, name)
            for name in filter(is_host, self._addressed.intersection(self._wanted))
        )

    def _aliases(self) -> list[str]:
        """The CNAMEs that were not asked to change."""
        asked = self._addressed.intersection(self._wanted)
        return [
            name
            for name, held in self._before.items()
            if "CNAME" in held and name not in asked and is_host(name) and not is_pin(held["CNAME"], self._before)
        ]

    def _changed_links(self, new: Zones, names: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each of `names` that now leads somewhere else or nowhere, with each name of its chain that changed."""
        for name in names:
            if (was := _destination(self._old, name)) and was.isdisjoint(_destination(new, name)):
                for link in resolve(self._old, name, "A").chain:
                    before, after = self._old.source(link), new.source(link)
                    if any(set(self._old.held(before, kind)) != set(new.held(after, kind)) for kind in ADDRESS_TYPES):
                        yield name, link

    def _dragged_aliases(self, new: Zones) -> dict[str, Problem]:
        served, moving = set(self._options.target_names or ()), self._addressed.intersection(self._wanted)
        others = [name for name in self._aliases() if served.isdisjoint((name, "*." + name.partition(".")[2]))]
        dragged = defaultdict(list)
        for alias, link in self._changed_links(new, others):
            if cause := next((name for name in (link, *_wildcards_above(link)) if name in moving), None):
                dragged[cause].append(alias)
        return {
            name: Problem(
                "alias_follows",
                f"{name} was not moved, as these would follow it by CNAME to a target that does not serve them: "
                f"{name_list(sorted(set(aliases)))}.",
                "List them too, or give each a record of its own to the present host.",
            )
            for name, aliases in dragged.items()
        }

    def _keep_answers(self, new: Zones) -> bool:
        """Whether the removal had to give way: by keeping a record, or else by copying a wildcard's first."""
        needing = defaultdict(list)
        for name, link in self._changed_links(new, {*(self._options.target_names or ()), *self._aliases()}):
            needing[link].append(name)
        staying = [link for link in needing if self._old.exists(link) and _address_records(self._wanted.get(link, ()))]
        for link in staying:
            warning = (
                f"The address record of {link} stays, as these names would lose their answer: "
                f"{name_list(sorted(needing[link]))}. Remove them too, or give each a record of its own."
            )
            self._kept |= dict.fromkeys(_address_records(self._wanted[link]), warning)
            self._wanted[link] = [record for record in self._wanted[link] if record not in self._kept]
        copies = needing.keys() - self._first
        self._first = set() if staying else self._first | copies
        return bool(staying or copies)

    def _steps(self, after: Sets, nodes: Mapping[str, set[str]]) -> list[list[Group]]:
        """Records come from the top down and go from the bottom up, so that no node is left empty meanwhile."""
        steps: dict[tuple[bool, int], dict[str, Group]] = defaultdict(lambda: defaultdict(Group))
        present, ordered = self._options.present, bool(nodes or self._first)
        names = {*self._wanted, *self._first, *nodes, *(f"*.{node}" for node in nodes)}
        for name in sorted(names, key=lambda name: (len(name), name), reverse=not present):
            if not (changes := self._changes(name, after.get(name, {}))):
                continue
            node = node_of(name)
            depth = node.count(".") * (1 if present else -1) if ordered else 0
            if name in self._first:
                top = next((each for each in reversed(parents(name)) if not self._old.exists(each)), name)
                group = steps[False, 0][top]
                group.changes[:0] = changes
                group.names.update(_wildcards_above(name))
            else:
                group = steps[True, depth][node if node in nodes else name]
                group.changes += changes
                group.names.update(nodes.get(node, ()), [name])
        for group in (group for step in steps.values() for group in step.values()):
            group.names = {name for name in group.names if name in self._wanted}
        return [list(steps[key].values()) for key in sorted(steps)]

    def _changes(self, name: str, held: Mapping[str, RecordSet]) -> list[Change]:
        """Addresses come first and go last. Only a CNAME, which shares its name with nothing, needs room made."""
        was, zone = self._before.get(name, {}), self._zone(name)
        writes: list[Change] = []
        deletions: list[Change] = []
        for kind in sorted({*was, *held}, key=lambda kind: (kind not in ADDRESS_TYPES, kind)):
            old, new = was.get(kind), held.get(kind)
            if new is None:
                deletions.insert(0, Change(zone, name, kind, old, ()))
            elif old is None or (set(old.values), old.ttl) != (set(new.values), new.ttl):
                writes.append(Change(zone, name, kind, old, new.values, new.ttl, new.wire))
        return deletions + writes if "CNAME" in (*was, *held) else writes + deletions

    def _zone(self, name: str) -> Zone:
        return next(self._zones[parent] for parent in parents(name) if parent in self._zones)

    def _tree(self, sets: Sets) -> Zones:
        every = (each for held in sets.values() for each in held.values())
        return Zones(self._zones, (Record(each.name, each.type, value) for each in every for value in each.values))


def _address_records(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.type in ADDRESS_TYPES]


def _addresses(sets: Sets, name: str | None) -> dict[str, RecordSet]:
    return {kind: each for kind, each in sets.get(name or "", {}).items() if kind in ADDRESS_TYPES}


def _values(sets: Sets, name: str | None) -> set[str]:
    return {value for each in _addresses(sets, name).values() for value in each.values}


def _destination(zones: Zones, name: str) -> set[str]:
    """Where most visitors end up: at the IPv4 addresses, else the IPv6 ones, or at a name that others answer for."""
    answer = resolve(zones, name, "A")
    if answer.status == "elsewhere":
        return {answer.chain[-1]}
    return set(answer.values or resolve(zones, name, "AAAA").values)


def _wildcards_above(name: str) -> list[str]:
    return [f"*.{parent}" for parent in parents(name)[1:]]
