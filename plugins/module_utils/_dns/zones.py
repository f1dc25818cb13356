"""The job of azure_dns_records and gcp_dns_records: find each record's zone, then read, plan and apply."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Protocol

from .._errors import BadInput, CloudError, Failure, Transient
from .._names import parents
from .._problems import Problem, name_list
from .._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, Json, Task
from .._wait import converge, in_parallel
from .pins import PIN_TTL
from .plan import Options, Plan, Wanted, plan_records
from .records import RECORDS_SPEC, Record, by_name, parse_records, parse_target_names, parse_ttls
from .zone_plan import Change, RecordSet, Zone

ZONE_RECORDS_SPEC: Json = {
    "records": {**RECORDS_SPEC, "required": True, "options": {**RECORDS_SPEC["options"], "ttl": {"type": "int"}}},
    "ttl": {"type": "int", "default": 300},
    "overwrite": {"type": "bool", "default": False},
    "exclusive": {"type": "bool", "default": False},
    "target_names": {"type": "list", "elements": "str"},
    **STATE_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
}


class Provider(Protocol):
    scope: str  # where zones are looked for, such as "subscription 1234"
    narrowing: str  # how to choose between zones of one name, as a sentence

    def zones(self, names: Collection[str] = ()) -> list[Zone]:
        """The public zones. Where they can't be listed, at least those that hold `names`."""

    def read_all(self, zone: Zone) -> list[RecordSet]: ...

    def read(self, zone: Zone, names: Collection[str], above: Collection[str]) -> tuple[list[RecordSet], bool]:
        """At least the sets at `names`, and the delegations and wildcards among `above`; and whether that is all."""

    def write(self, groups: Sequence[Sequence[Change]]) -> list[Problem | None]:
        """Apply each group's changes, in order and under a precondition. A problem is a refusal for good."""


def manage_records(task: Task, provider: Provider) -> None:
    records, options = parse_records(task.params["records"]), _options(task)
    wanted = by_name(records)
    for name, group in wanted.items():
        if options.present and len(group) > 1 and any(record.type == "CNAME" for record in group):
            raise BadInput(f"{name} is given a CNAME and another record, but a CNAME shares its name with nothing.")
    task.result["replaced_records"] = []
    job = _Job(provider, wanted, options)
    try:
        outcome = converge(
            task,
            "the DNS records",
            job.read,
            lambda plan: plan if plan.steps else None,
            lambda _read, plan: job.write(plan),
        )
    except Failure:
        job.look_again()
        task.result["replaced_records"] = _with_ttls(job.replaced())
        raise
    task.result["replaced_records"] = _with_ttls(outcome.before.replaced if task.check_mode else job.replaced())
    problems = job.refused | outcome.after.refused
    problems = {name: problems[name] for name in wanted if name in problems}
    made = outcome.before.changes if task.check_mode else job.changes(outcome.before)
    task.changed = bool(made)
    task.show_diff(
        {f"{c.name} {c.type}": list(c.old.values) for c in made if c.old},
        {f"{c.name} {c.type}": list(c.values) for c in made if c.values},
    )
    for warning in (*outcome.after.kept.values(), *job.warnings()):
        task.warn(warning)
    task.result["records"] = [asdict(r) for r in records if r.name not in problems and r not in outcome.after.kept]
    task.result["refused"] = [{"name": name, **problem.as_result()} for name, problem in problems.items()]
    task.fail_on(problems)


def _with_ttls(records: dict[Record, int]) -> list[Json]:
    return [{**asdict(record), "ttl": ttl} for record, ttl in records.items()]


def _options(task: Task) -> Options:
    params = task.params
    if not 0 < params["ttl"] < 2**31:
        raise BadInput(f"ttl is {params['ttl']}; give a number of seconds, 1 or more.")
    present = params["state"] == "present"
    if not present:
        task.refuse_null_entries("target_names")
    given = task.list_option("target_names")
    ttl = params["ttl"] - (params["ttl"] == PIN_TTL)
    names = None if given is None else parse_target_names(given)
    return Options(
        present, names, params["overwrite"], params["exclusive"], ttl, parse_ttls(params["records"]) if present else {}
    )


class _Job:
    def __init__(self, provider: Provider, wanted: Wanted, options: Options) -> None:
        self._provider, self._wanted, self._options = provider, wanted, options
        self.refused: dict[str, Problem] = {}
        self._zones: dict[str, list[Zone]] = defaultdict(list)
        hints = {name.partition(".")[2] if name.count(".") > 1 else name for name in options.target_names or ()}
        for zone in provider.zones({*wanted, *hints}) if wanted else ():
            self._zones[zone.name].append(zone)
        self._homes: dict[Zone, list[str]] = defaultdict(list)
        for name in wanted:
            self._find_zone(name)
        self._others: dict[Zone, list[RecordSet]] | None = None  # read once, and only where an alias could matter
        self._unreadable: list[str] = []
        self._written: list[Change] = []
        self._at_risk: dict[Record, int] = {}  # what the plans that were sent would replace
        self._seen: set[Record] = set()  # the records of the last read, until the next write

    def read(self) -> Plan:
        found = {zone: self._read_zone(zone, whole=self._others is not None) for zone in self._homes}
        plan = self._plan({zone: sets for zone, (sets, _whole) in found.items()})
        if not plan.moves or self._others is not None:
            return plan
        others = [zones[0] for zones in self._zones.values() if len(zones) == 1 and zones[0] not in found]
        self._others = dict(zip(others, in_parallel(self._read_other, others), strict=True))
        return self._plan(
            {zone: sets if whole else self._provider.read_all(zone) for zone, (sets, whole) in found.items()}
        )

    def write(self, plan: Plan) -> None:
        self._at_risk = plan.replaced | self._at_risk
        self._seen = set()
        for step in plan.steps:
            groups = [group for group in step if self.refused.keys().isdisjoint(group.names)]
            for group, problem in zip(groups, self._provider.write([each.changes for each in groups]), strict=True):
                if problem:
                    self.refused |= dict.fromkeys(group.names, problem)
                else:
                    self._written += group.changes

    def look_again(self) -> None:
        """After a failure, find out which writes took effect. If the zone can't be read, any of them may have."""
        if self._at_risk and not self._seen:
            with suppress(Failure, Transient):
                self.read()

    def replaced(self) -> dict[Record, int]:
        return {record: ttl for record, ttl in self._at_risk.items() if record not in self._seen}

    def changes(self, first: Plan) -> list[Change]:
        """What the run changed. The first plan has the old values, and covers a write whose reply was lost."""
        groups = (group for step in first.steps for group in step if self.refused.keys().isdisjoint(group.names))
        planned = [change for group in groups for change in group.changes]
        return list({(change.name, change.type): change for change in (*self._written, *planned)}.values())

    def warnings(self) -> list[str]:
        names = name_list(sorted(self._unreadable))
        return [f"These zones may not be read, so aliases in them were not looked for: {names}."] if names else []

    def _plan(self, found: dict[Zone, list[RecordSet]]) -> Plan:
        found = (self._others or {}) | found
        apexes = {zone.name for zone in found}
        sets = [
            each
            for zone, held in found.items()
            for each in held
            if next((parent for parent in parents(each.name) if parent in apexes), None) == zone.name
        ]
        self._seen = {Record(held.name, held.type, value) for held in sets for value in held.values}
        names = [name for names in self._homes.values() for name in names if name not in self.refused]
        return plan_records(found, sets, {name: self._wanted[name] for name in names}, self._options)

    def _read_zone(self, zone: Zone, whole: bool) -> tuple[list[RecordSet], bool]:
        """Under a wildcard, only the whole zone shows which names exist."""
        if not whole:
            names = self._homes[zone]
            nodes = {parent for name in names for parent in parents(name)[1:]} - {*parents(zone.name)[1:]}
            above = sorted({*nodes, *(f"*.{node}" for node in nodes)} - {zone.name, *names})
            sets, whole = self._provider.read(zone, names, above)
            if whole or not any(each.name.startswith("*.") or each.ttl == PIN_TTL for each in sets):
                return sets, whole
        return self._provider.read_all(zone), True

    def _read_other(self, zone: Zone) -> list[RecordSet]:
        try:
            return self._provider.read_all(zone)
        except CloudError as error:
            if error.status not in (403, 404):
                raise
            self._unreadable.append(zone.name)
            return []

    def _find_zone(self, name: str) -> None:
        """The longest matching zone holds a name, so a child zone wins over its parent."""
        matches = next((self._zones[parent] for parent in parents(name) if parent in self._zones), [])
        if len(matches) == 1:
            self._homes[matches[0]].append(name)
        elif matches:
            ids = ", ".join(zone.id for zone in matches)
            self.refused[name] = Problem(
                "zone_ambiguous", f"Several zones could hold {name} ({ids}).", self._provider.narrowing
            )
        elif self._options.present:  # with no zone there is no record to remove
            self.refused[name] = Problem(
                "zone_not_found",
                f"No public DNS zone in {self._provider.scope} holds {name}.",
                "Check the name, where the zone lives, and that these credentials may read it.",
            )
