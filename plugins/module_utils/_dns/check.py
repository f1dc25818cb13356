"""The job of dns_check: wait until public DNS shows some records, and check CAA."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import Enum

from .._names import host_names
from .._problems import Problem
from .._task import Json, Task
from .._wait import in_parallel, polls
from .caa import caa_doubt, caa_problem
from .records import ADDRESS_TYPES, Entry, Record, by_name, parse_records
from .resolver import DnsError, Resolver

_LONGEST_PAUSE = 5.0


class _OnUnready(Enum):
    FAIL = "fail"
    REPORT = "report"


@dataclass(frozen=True)
class _Request:
    records: tuple[Entry, ...] = ()
    caa_issuers: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    wait: bool = True
    on_unready: _OnUnready = _OnUnready.FAIL


def check_dns(task: Task) -> None:
    request = task.options(_Request)
    records, resolver = parse_records(request.records), Resolver.for_task(task)
    caa = _CaaCheck(task, resolver, request, records)

    fails_anyway = caa.forbids_for_good() and request.on_unready is _OnUnready.FAIL
    waits = request.wait and not task.check_mode and not fails_anyway
    missing = _await_records(resolver, records, task.timeout() if waits else 0)
    forbidden = caa.problems()
    task.result = _result(records, missing, caa.names, forbidden)

    waited = f"Gave up after {task.timeout()} s." if waits else ""
    late = {str(record): problem.reworded(before=waited) for record, problem in missing.items()}
    task.fail_on(forbidden if task.check_mode else forbidden | late)


class _CaaCheck:
    """Who will order the certificate is not known here, so a record that names an account is only a doubt."""

    def __init__(self, task: Task, resolver: Resolver, request: _Request, records: Sequence[Record]) -> None:
        self._task, self._resolver = task, resolver
        self._issuers = host_names(request.caa_issuers)
        self._awaited = by_name(records)
        self._awaits_caa = any(record.type == "CAA" for record in records)
        addressed = list(dict.fromkeys(record.name for record in records if record.type in ADDRESS_TYPES))
        self.names = (host_names(request.domains) or addressed) if self._issuers else []

    def forbids_for_good(self) -> bool:
        """Waiting does not cure CAA, unless a CAA record is itself one of those awaited."""
        return not self._awaits_caa and any(isinstance(verdict, Problem) for verdict in self._verdicts().values())

    def problems(self) -> dict[str, Problem]:
        verdicts = self._verdicts().items()
        return {name: found.problem if isinstance(found, DnsError) else found for name, found in verdicts if found}

    def _verdicts(self) -> dict[str, Problem | DnsError | None]:
        return dict(zip(self.names, in_parallel(self._verdict, self.names), strict=True))

    def _verdict(self, name: str) -> Problem | DnsError | None:
        after = self._awaited.get(name, ())
        try:
            if doubt := caa_doubt(self._resolver, name, self._issuers, after, own_account=True):
                self._task.warn(doubt)
            return caa_problem(self._resolver, name, self._issuers, after, own_account=True)
        except DnsError as error:
            return error


def _await_records(resolver: Resolver, records: Sequence[Record], timeout: int) -> dict[Record, Problem]:
    """The records that DNS still lacks after `timeout` seconds."""
    missing: dict[Record, Problem] = {}
    pending = list(records)
    for _elapsed in polls(timeout, _LONGEST_PAUSE):
        resolver.forget()
        problems = in_parallel(lambda record: _absence(resolver, record), pending)
        missing = {record: problem for record, problem in zip(pending, problems, strict=True) if problem}
        pending = list(missing)
        if not pending:
            break
    return missing


def _absence(resolver: Resolver, record: Record) -> Problem | None:
    try:
        found = resolver.values(record.name, record.type)
    except DnsError as error:
        return error.problem
    if record.value in found:
        return None
    if found:
        return Problem("record_wrong", f"Expected {record}, but DNS has {', '.join(found)}.", "Correct the record.")
    return Problem("record_missing", f"DNS has no {record.type} record for {record.name}.", f"Create {record}.")


def _result(
    records: Sequence[Record],
    missing: Mapping[Record, Problem],
    caa_names: Sequence[str],
    forbidden: Mapping[str, Problem],
) -> Json:
    names = dict.fromkeys([*(record.name for record in records), *caa_names])
    unready = {*forbidden, *(record.name for record in missing)}
    fine = Problem("ok", "")
    return {
        "records": [
            {**asdict(record), "found": record not in missing, **missing.get(record, fine).as_result()}
            for record in records
        ],
        "ready": [name for name in names if name not in unready],
        "caa": [{"name": name, **problem.as_result()} for name, problem in forbidden.items()],
    }
