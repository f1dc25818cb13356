"""Which records are due, handed over, refused, replaced or obsolete, over all the passes of one run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .._dns.dependents import Protection, protect
from .._dns.records import ADDRESS_TYPES, Record, as_dicts, as_table
from .._dns.resolver import Resolver
from .._errors import BadInput, Failure
from .._names import parents
from .._problems import Problem, name_list
from .._task import Json, Task
from .._typed import to_json
from .address import dragged_aliases, look_up_name, own_records_under
from .memory import DnsMemory, ReplacedRecord
from .options import DnsFallback, DnsWriter, RunOptions
from .target import NameStatus, Report, Status

_NOT_OURS = ("zone_not_found", "delegated")  # how a DNS module says that no zone of ours answers for a name
_WHERE = {DnsWriter.AZURE: "in Azure DNS", DnsWriter.GCP: "in Cloud DNS", DnsWriter.TASKS: "by your own tasks"}


@dataclass(frozen=True)
class _RefusedName:
    name: str
    reason: str
    message: str


@dataclass(frozen=True)
class _StepResult:
    """What the role's last DNS task returned."""

    changed: bool = False
    failed: bool = False
    reason: str = "task_failed"
    msg: str = ""
    records: tuple[Record, ...] = ()
    refused: tuple[_RefusedName, ...] = ()
    replaced_records: tuple[ReplacedRecord, ...] = ()


@dataclass(frozen=True)
class _Given:
    dns_outcome: _StepResult = _StepResult()


class DnsQueue:
    def __init__(self, task: Task, memory: DnsMemory) -> None:
        self._task, self._memory, self._options = task, memory, task.options(RunOptions)
        self._result = task.options(_Given).dns_outcome
        self._has_news = False
        self.lines: list[str] = []  # for the reader
        self.changed = self._result.changed and not memory.locating
        self._take_in(self._result)

    def _take_in(self, result: _StepResult) -> None:
        memory, refused = self._memory, {entry.name: entry for entry in result.refused}
        for name in memory.locating:
            memory.ours[name] = name not in refused or refused[name].reason not in _NOT_OURS
        if not memory.locating:
            memory.refused |= {name: Problem(entry.reason, entry.message) for name, entry in refused.items()}
        if memory.withdrawing:  # a record that another name needs has stayed
            memory.obsolete += [record for record in result.records if record not in memory.obsolete]
        if memory.taking_over:
            exact = {record.name for record in result.replaced_records} | refused.keys()
            memory.replaced = [record for record in memory.replaced if record.name not in exact]
            memory.replaced += result.replaced_records
        memory.locating, memory.withdrawing, memory.taking_over = [], False, False

    def writes(self, name: str) -> bool:
        """Whether the role makes this name's records. If not, they are shown to whoever looks after the zone."""
        if self._options.dns is DnsWriter.EXTERNAL:
            return False
        located = self._memory.ours
        return next((located[parent] for parent in parents(name) if parent in located), True) if located else True

    def is_located(self, name: str) -> bool:
        """Whether a dry run has told `writes` about this very name. `Report.locate` asks for one."""
        return name in self._memory.ours

    def leave_to_owner(self, name: str) -> None:
        """Have the records at this name printed, and never made."""
        self._memory.ours[name] = False

    def forget_obsolete(self, records: Iterable[Record]) -> None:
        """Leave out of the result these records, which the run made for its own use."""
        passing = set(records)
        self._memory.obsolete = [record for record in self._memory.obsolete if record not in passing]

    def unsent(self, records: Iterable[Record], present: bool = True) -> list[Record]:
        return [record for record in dict.fromkeys(records) if _key(record, present) not in self._memory.sent]

    def to_make(self, name: NameStatus) -> list[Record]:
        """What a name lacks, after the records that keep its neighbours' answers."""
        near = {*parents(name.name), *(f"*.{parent}" for parent in parents(name.name))}
        if name.name.startswith("*."):
            near.update(other for other in self._options.names_elsewhere if other.endswith(name.name[1:]))
        return [*(pin for pin in self._memory.pins if pin.name in near), *name.publish]

    def refusal(self, records: Iterable[Record]) -> Problem | None:
        """Why one of these records could not be made."""
        refused = self._memory.refused
        return next((refused[record.name] for record in records if record.name in refused), None)

    def replaced(self, name: str) -> list[ReplacedRecord]:
        """What the name answered with before this run took it over."""
        return [record for record in self._memory.replaced if record.name == name]

    def has_news(self) -> bool:
        """Whether records were handed over since this was last asked."""
        news, self._has_news = self._has_news, False
        return news

    def require_success(self) -> None:
        """A DNS step that failed as a whole ends the run, even under ignore_errors."""
        if self._result.failed:
            raise Failure(self._result.reason, self._result.msg)

    def is_to_put_back(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if f"put back {name}" not in self._memory.sent]

    def is_due(self, report: Report) -> bool:
        publish = (record for name in report.names for record in name.publish)
        has_records = self.unsent(publish) or self.unsent(report.withdraw, present=False)
        return bool(has_records or self._unlocated(report) or self.is_to_put_back(report.put_back))

    def hand_over(self, report: Report) -> Json | None:
        """One batch of what is due. Returns the role's DNS step, or None if the batch needs none."""
        self._has_news = True
        if names := self.is_to_put_back(report.put_back):
            return self._put_back(names, report)
        if names := self._unlocated(report):
            self._memory.locating = names
            probes = as_dicts(Record(name, "TXT", "lastmile") for name in names)
            return self._step(probes, report.held, dry_run=True)
        moves = dict.fromkeys(record for name in report.names for record in name.publish if _may_replace(name, record))
        additions = (record for name in report.names for record in name.publish if record not in moves)
        if records := self.unsent(additions):
            return self._make(records, report, overwrite=False)
        if records := self.unsent(self._to_stay_behind(self.unsent(moves))):
            self._memory.pins += records
            return self._make(records, report, overwrite=False)
        if records := self.unsent(moves):
            return self._make(records, report, overwrite=True)
        return self._withdraw(report)

    def _to_stay_behind(self, moves: Sequence[Record]) -> list[Record]:
        """Other front ends' names get records of their own before a wildcard that answers for them moves."""
        wildcards = dict.fromkeys(record.name for record in moves if record.name.startswith("*."))
        if not (wildcards and self._options.names_elsewhere and self._options.dns_check):
            return []
        resolver, names = Resolver.for_task(self._task), self._options.names_elsewhere
        return [record for wildcard in wildcards for record in own_records_under(resolver, wildcard, names)]

    def _would_strand(self, records: Sequence[Record]) -> dict[str, Problem]:
        """The wildcards that must stay, as a name beneath them could not get a record of its own."""
        refused = {name: why for name, why in self._memory.refused.items() if name in self._options.names_elsewhere}
        return {
            record.name: why.reworded(before=f"{record.name} was not moved, as {name} would follow it.")
            for record in records
            for name, why in refused.items()
            if record.name.startswith("*.") and name.endswith(record.name[1:])
        }

    def _by_module(self, record: Record) -> bool:
        return self._options.dns.is_module and self.writes(record.name)

    def _unlocated(self, report: Report) -> list[str]:
        """The names of which a dry run has yet to tell whether they are in a zone of ours."""
        if not self._options.dns.is_module:
            return []
        asked = [name for name in report.locate if not self.is_located(name)]
        if self._options.dns_fallback is DnsFallback.FAIL:
            return asked
        unready = [name for name in report.names if name.publish or name.status not in (Status.LIVE, Status.ABSENT)]
        names = [*(name.name for name in unready), *(record.name for record in report.withdraw)]
        bases = dict.fromkeys(name.removeprefix("*.") for name in names)
        return list(dict.fromkeys([*asked, *(name for name in bases if not self.is_located(name))]))

    def _make(self, records: Sequence[Record], report: Report, overwrite: bool) -> Json | None:
        """The DNS modules see a whole zone, and keep other names' answers themselves. Elsewhere that is done here."""
        self._memory.sent.update(_key(record, True) for record in records)
        dragging = self._dragging(records, report) | self._would_strand(records)
        records = [record for record in records if record.name not in dragging]
        others = [record for record in records if not self._by_module(record)]
        protection = self._protect(others, True, report)
        self._memory.refused |= dragging | protection.refused
        self._memory.pins += sorted(set(protection.records) - set(records), key=str)
        records = [*filter(self._by_module, records), *protection.records]
        if overwrite:
            self._note_present_answers([record for record in records if self.writes(record.name)])
        return self._dispatch(records, True, report, overwrite)

    def _withdraw(self, report: Report) -> Json | None:
        report = replace(report, held=[*report.held, *self._options.names_elsewhere])
        # A DNS module keeps a record for its aliases unless they leave in the same batch, so it gets all again.
        by_module = list(dict.fromkeys(filter(self._by_module, report.withdraw)))
        others = [record for record in self.unsent(report.withdraw, present=False) if not self._by_module(record)]
        protection = self._protect(others, False, report)
        if pins := self.unsent(protection.first):
            return self._dispatch(pins, True, report)
        self._memory.sent.update(_key(record, False) for record in report.withdraw)
        self._memory.refused |= protection.refused
        self._memory.obsolete += protection.records
        self._memory.withdrawing = bool(by_module)
        return self._dispatch([*by_module, *protection.records], False, report)

    def _put_back(self, names: Sequence[str], report: Report) -> Json:
        """The names that followed these by CNAME follow them back, so all count as served there."""
        wildcards = [name for name in names if self._had_no_record_of_its_own(name)]
        names = wildcards or names
        self._memory.sent.update(f"put back {name}" for name in names)
        self.lines.append(f"DNS records to put back {_WHERE[self._options.dns]}: {name_list(names)}.")
        if wildcards:  # once our record has gone, the wildcard answers again
            ours = [record for name in report.names for record in name.records if record.name in wildcards]
            return self._step(as_dicts(ours), report.held, present=False)
        records = [to_json(record) for name in names for record in self.replaced(name)]
        given = [{key: value for key, value in record.items() if value is not None} for record in records]
        return self._step(given, [*report.held, *(name.name for name in report.names)], overwrite=True)

    def _had_no_record_of_its_own(self, name: str) -> bool:
        """A DNS module gives the TTL of each record that it replaces. Only DNS showed this name's answer."""
        return self._options.dns.is_module and all(record.ttl is None for record in self.replaced(name))

    def _note_present_answers(self, records: Sequence[Record]) -> None:
        """What DNS shows before a takeover. A DNS module then tells exactly what it replaced; other tasks can't."""
        self._memory.taking_over = bool(records)
        resolver = Resolver.for_task(self._task)
        for name in dict.fromkeys(record.name for record in records) if self._options.dns_check else ():
            old = [record for record in look_up_name(resolver, name).as_records(name) if record not in records]
            self._memory.replaced += [ReplacedRecord(record.name, record.type, record.value) for record in old]

    def _dragging(self, records: Sequence[Record], report: Report) -> dict[str, Problem]:
        """The names whose move would drag along a listed name that is not served yet, perhaps from another zone."""
        if not self._options.dns_check:
            return {}
        coming = {*report.held, *(record.name for record in records)}
        listed = (name for name in report.names if not name.leaving and not name.serving)
        unserved = [name.name for name in listed if name.status is Status.FAILED or name.name not in coming]
        return dragged_aliases(Resolver.for_task(self._task), records, unserved)

    def _protect(self, records: list[Record], present: bool, report: Report) -> Protection:
        if not records or not self._options.dns_check:
            return Protection(records, [], {}, [])
        protection = protect(Resolver.for_task(self._task), records, present, report.held)
        for warning in protection.warnings:
            self._task.warn(warning)
        return protection

    def _dispatch(
        self, records: Sequence[Record], present: bool, report: Report, overwrite: bool = False
    ) -> Json | None:
        """Print someone else's records, and make a step of ours."""
        self._memory.sent.update(_key(record, present) for record in records)
        if theirs := [record for record in records if not self.writes(record.name)]:
            verb = "create" if present else "delete"
            self.lines += [f"Ask whoever looks after DNS to {verb} these records:", *as_table(theirs)]
        ours = [record for record in records if self.writes(record.name)]
        if not ours:
            return None
        names = name_list(dict.fromkeys(record.name for record in ours))
        self.lines.append(f"DNS records to {'make' if present else 'remove'} {_WHERE[self._options.dns]}: {names}.")
        return self._step(as_dicts(ours), report.held, present, overwrite)

    def _step(
        self,
        records: list[Json],
        held: Sequence[str],
        present: bool = True,
        overwrite: bool = False,
        dry_run: bool = False,
    ) -> Json:
        """What roles/common passes to the DNS task."""
        options = self._options
        if options.dns is DnsWriter.TASKS and not options.dns_tasks_file:
            raise BadInput("dns is tasks, so set dns_tasks_file too.")
        return {
            "kind": options.dns.value,
            "records": records,
            "state": "present" if present else "absent",
            "overwrite": overwrite,
            "hide_wildcard": options.dns_check,  # unchecked, only the zone can see that a wildcard leads elsewhere
            "dry_run": dry_run,
            "check_mode": dry_run or self._task.check_mode,
            "target_names": list(held),
            "subscription_id": options.dns_subscription_id,
            "resource_group": options.dns_resource_group,
            "project": options.dns_project,
        }


def _key(record: Record, present: bool) -> str:
    return f"{'present' if present else 'absent'} {record}"


def _may_replace(name: NameStatus, record: Record) -> bool:
    """Consent to a takeover covers the name's address, and never a proof."""
    return name.overwrite and record.name == name.name and record.type in ADDRESS_TYPES
