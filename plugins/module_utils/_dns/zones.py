"""The job of azure_dns_records and gcp_dns_records: find each record's zone, then read, plan and apply."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import Enum

from .._errors import BadInput, CloudError, Failure
from .._names import parents
from .._problems import Problem, name_list
from .._task import STATE_SPEC, TIMEOUT_SPEC, UNREADY_SPEC, Json, Task
from .._wait import converge, in_parallel
from .pin_marks import may_be_pin
from .plan import Options, Plan, Wanted, plan_records
from .provider import Provider, Reading
from .records import (
    MAX_TTL,
    RECORDS_SPEC,
    Entry,
    Record,
    as_dicts,
    by_name,
    parse_records,
    parse_target_names,
    parse_ttls,
)
from .resolver import Resolver
from .zone_finder import ZoneFinder
from .zone_plan import Change, RecordSet, Zone

ZONE_RECORDS_SPEC: Json = {
    "records": {**RECORDS_SPEC, "required": True, "options": {**RECORDS_SPEC["options"], "ttl": {"type": "int"}}},
    "ttl": {"type": "int", "default": 300},
    "overwrite": {"type": "bool", "default": False},
    "exclusive": {"type": "bool", "default": False},
    "hide_wildcard": {"type": "bool", "default": True},
    "target_names": {"type": "list", "elements": "str"},
    **STATE_SPEC,
    **TIMEOUT_SPEC,
    **UNREADY_SPEC,
}


class _State(Enum):
    PRESENT = "present"
    ABSENT = "absent"


@dataclass(frozen=True)
class _Request:
    records: tuple[Entry, ...]
    state: _State = _State.PRESENT
    ttl: int = 300
    overwrite: bool = False
    exclusive: bool = False
    hide_wildcard: bool = True


def manage_records(task: Task, provider: Provider) -> None:
    task.result["replaced_records"] = []
    request = task.options(_Request)
    records = parse_records(request.records)
    wanted, options = by_name(records), _plan_options(task, request, provider)
    if options.present:
        _refuse_shared_cnames(wanted)
    job = _Job(provider, Resolver.for_task(task), wanted, options)
    try:
        outcome = converge(task, "the DNS records", job.read, _unless_done, lambda _read, plan: job.write(plan))
    except Failure:
        job.look_again()
        task.result["replaced_records"] = _with_ttls(job.replaced())
        raise

    first, last = outcome.before, outcome.after
    task.result["replaced_records"] = _with_ttls(first.replaced if task.check_mode else job.replaced())
    _show_changes(task, first.changes if task.check_mode else job.changes(first))
    for warning in (*last.kept.values(), *job.warnings()):
        task.warn(warning)
    _report_names(task, records, job.refused | last.refused, last.kept)


def _plan_options(task: Task, request: _Request, provider: Provider) -> Options:
    if not 0 < request.ttl <= MAX_TTL:
        raise BadInput(f"ttl is {request.ttl}; give a number of seconds, 1 or more.")
    present = request.state is _State.PRESENT
    if not present:
        task.refuse_null_entries("target_names")
    given = task.list_option("target_names")
    return Options(
        present=present,
        target_names=None if given is None else parse_target_names(given),
        overwrite=request.overwrite,
        exclusive=request.exclusive,
        hide_wildcard=request.hide_wildcard or request.overwrite,
        ttl=request.ttl,
        ttls=parse_ttls(request.records) if present else {},
        marks=provider.marks,
    )


def _refuse_shared_cnames(wanted: Wanted) -> None:
    for name, records in wanted.items():
        if len(records) > 1 and any(record.type == "CNAME" for record in records):
            raise BadInput(f"{name} is given a CNAME and another record, but a CNAME shares its name with nothing.")


def _unless_done(plan: Plan) -> Plan | None:
    return plan if plan.steps else None


def _with_ttls(records: Mapping[Record, int]) -> list[Json]:
    return [{**asdict(record), "ttl": ttl} for record, ttl in records.items()]


def _show_changes(task: Task, changes: Sequence[Change]) -> None:
    task.changed = bool(changes)
    task.show_diff(
        {f"{change.name} {change.type}": list(change.old.values) for change in changes if change.old},
        {f"{change.name} {change.type}": list(change.values) for change in changes if change.values},
    )


def _report_names(
    task: Task, records: Sequence[Record], refused: Mapping[str, Problem], kept: Collection[Record]
) -> None:
    problems = {record.name: refused[record.name] for record in records if record.name in refused}  # in the given order
    task.result["records"] = as_dicts(record for record in records if record.name not in refused and record not in kept)
    task.result["refused"] = [{"name": name, **problem.as_result()} for name, problem in problems.items()]
    task.fail_on(problems)


class _Job:
    """Reads the zones into a plan and writes it, and remembers across the rounds what was done."""

    def __init__(self, provider: Provider, resolver: Resolver, wanted: Wanted, options: Options) -> None:
        self._provider, self._wanted, self._options = provider, wanted, options
        self.refused: dict[str, Problem] = {}
        near = {*wanted, *map(_likely_zone, options.target_names or ())} if wanted else set()
        self._finder = ZoneFinder(provider, resolver, near)
        self._homes: dict[Zone, list[str]] = {}
        for name in wanted:
            self._find_home(name)
        self._others: dict[Zone, list[RecordSet]] | None = None  # read once, and only where an alias could matter
        self._unreadable: list[str] = []
        self._written: list[Change] = []
        self._at_risk: dict[Record, int] = {}  # what the plans that were sent would replace
        self._seen: set[Record] | None = None  # the records of the last read, until the next write

    def read(self) -> Plan:
        readings = {zone: self._read_home(zone) for zone in self._homes}
        plan = self._plan(readings)
        if not plan.moves or self._others is not None:
            return plan
        others = [zone for zone in self._finder.zones_in_use() if zone not in self._homes]
        self._others = dict(zip(others, in_parallel(self._read_other, others), strict=True))
        readings |= {zone: self._read_home(zone) for zone, reading in readings.items() if not reading.whole}
        return self._plan(readings)

    def write(self, plan: Plan) -> None:
        self._at_risk = plan.replaced | self._at_risk
        self._seen = None
        for step in plan.steps:
            groups = [group for group in step if self.refused.keys().isdisjoint(group.names)]
            problems = self._provider.write([group.changes for group in groups])
            for group, problem in zip(groups, problems, strict=True):
                if problem:
                    self.refused |= dict.fromkeys(group.names, problem)
                else:
                    self._written += group.changes

    def look_again(self) -> None:
        """After a failure, find out which writes took effect. If the zone can't be read, any of them may have."""
        if self._at_risk and self._seen is None:
            with suppress(Failure):
                self.read()

    def replaced(self) -> dict[Record, int]:
        return {record: ttl for record, ttl in self._at_risk.items() if record not in (self._seen or ())}

    def changes(self, first: Plan) -> list[Change]:
        """What the run changed. The first plan has the old values, and covers a write whose reply was lost."""
        groups = (group for step in first.steps for group in step if self.refused.keys().isdisjoint(group.names))
        planned = [change for group in groups for change in group.changes]
        return list({(change.name, change.type): change for change in (*self._written, *planned)}.values())

    def warnings(self) -> list[str]:
        names = name_list(sorted(self._unreadable))
        return [f"These zones may not be read, so aliases in them were not looked for: {names}."] if names else []

    def _find_home(self, name: str) -> None:
        home = self._finder.home_of(name)
        if isinstance(home, Zone):
            self._homes.setdefault(home, []).append(name)
        elif home is not None:
            self.refused[name] = home
        elif self._options.present:  # with no zone there is no record to remove
            self.refused[name] = Problem(
                "zone_not_found",
                f"No public DNS zone in {self._provider.scope} holds {name}.",
                "Check the name, and that these credentials may read the zone. If it lives elsewhere, say where: on a "
                "role, with dns_subscription_id or dns_project.",
            )

    def _plan(self, readings: Mapping[Zone, Reading]) -> Plan:
        found = (self._others or {}) | {zone: reading.sets for zone, reading in readings.items()}
        sets = _visible_sets(found)
        self._seen = {record for record_set in sets for record in record_set.records()}
        names = [name for names in self._homes.values() for name in names if name not in self.refused]
        return plan_records(found, sets, {name: self._wanted[name] for name in names}, self._options)

    def _read_home(self, zone: Zone) -> Reading:
        """Only the whole zone shows its aliases, and under a wildcard which names exist. Otherwise a part will do."""
        aliases_matter = self._others is not None
        if not aliases_matter:
            names = self._homes[zone]
            reading = self._provider.read(zone, names, _names_above(zone, names))
            has_wildcard = any(found.name.startswith("*.") or may_be_pin(found) for found in reading.sets)
            if reading.whole or not has_wildcard:
                return reading
        return Reading(self._provider.read_all(zone), whole=True)

    def _read_other(self, zone: Zone) -> list[RecordSet]:
        try:
            return self._provider.read_all(zone)
        except CloudError as error:
            if error.status not in (403, 404):
                raise
            self._unreadable.append(zone.name)
            return []


def _likely_zone(name: str) -> str:
    """Where to start looking for a zone by name. Most names are no apex, and many share a parent."""
    return name.partition(".")[2] if name.count(".") > 1 else name


def _names_above(zone: Zone, names: Collection[str]) -> list[str]:
    """Where in the zone a delegation or a wildcard could bear on `names`."""
    nodes = {parent for name in names for parent in parents(name)[1:]} - set(parents(zone.name)[1:])
    wildcards = {f"*.{node}" for node in nodes}
    return sorted((nodes | wildcards) - {zone.name, *names})


def _visible_sets(found: Mapping[Zone, Sequence[RecordSet]]) -> list[RecordSet]:
    """The zones' sets, but for those that a child zone hides."""
    apexes = {zone.name for zone in found}

    def closest_apex(name: str) -> str | None:
        return next((parent for parent in parents(name) if parent in apexes), None)

    return [record_set for zone in found for record_set in found[zone] if closest_apex(record_set.name) == zone.name]
