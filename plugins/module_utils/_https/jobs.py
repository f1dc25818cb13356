"""The ways into the lifecycle: a role's pass, a public module, an info module, and the audit's question."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from .._dns.records import as_dicts
from .._dns.resolver import Resolver
from .._task import Task
from .address import NameDns
from .case import Case
from .decision import Decision
from .dns_queue import DnsQueue
from .dns_reader import gather_evidence
from .front_end import Arrival, FrontEnd
from .lifecycle import Lifecycle
from .memory import Memory
from .rules import decide
from .runner import https_pass
from .target import NameStatus, Report, Status


def role_pass(task: Task, make: Callable[[Task, Memory], FrontEnd], unread: Report | None = None) -> None:
    """One pass of an HTTPS role."""
    https_pass(task, lambda _task, memory, dns: Lifecycle(task, make(task, memory), memory, dns), unread)


def run_module(task: Task, front: FrontEnd) -> Report:
    """A role's run with only the steps of the front end's goal, and no DNS work."""
    run = _lifecycle(task, front)
    while (report := run.report()).phase:
        run.advance()
    task.result |= {"domains": [name.as_result() for name in report.names], "ready": list(report.ready)}
    task.result |= report.result
    task.fail_on(report.problems)
    return report


def run_module_with_records(task: Task, front: FrontEnd) -> Report:
    """A role's whole run in one task. It returns the records for its caller to make, and does not fail on a name."""
    memory = Memory()
    dns = DnsQueue(task, memory.dns)
    run = Lifecycle(task, front, memory, dns)
    try:
        while (report := run.report()).phase or dns.is_due(report):
            if dns.is_due(report):
                dns.hand_over(report)
            else:
                run.advance()
    finally:  # no later run knows the records of what has been deleted
        task.result["obsolete_records"] = as_dicts(memory.dns.obsolete)
    lacking = (record for name in report.names if name.publish for record in dns.to_make(name))
    task.result |= {"domains": [name.as_result() for name in report.names], "ready": list(report.ready)}
    task.result |= {"records": as_dicts(dict.fromkeys(lacking)), **report.result}
    return report


def describe(task: Task, read: Callable[[], FrontEnd]) -> None:
    """Say where each name stands, as a role would find it. Nothing is written or waited for."""
    task.check_mode = True
    front = read()
    report, held = _lifecycle(task, front).report(), front.held()
    task.changed = False
    task.result.pop("diff", None)

    def as_found(name: NameStatus) -> NameStatus:
        is_absent = name.name not in held and name.status is not Status.FAILED
        return replace(name, status=Status.ABSENT) if is_absent else name

    names = [as_found(name) for name in report.names]
    task.result["domains"] = [name.as_result() for name in names]
    task.result["ready"] = [name.name for name in names if name.status is Status.LIVE]
    task.fail_on({name.name: name.problem for name in names if name.status is not Status.LIVE})


def assess(resolver: Resolver, name: str, arrival: Arrival, seen: NameDns) -> Decision:
    """The audit's question. It makes its own visits, and a name may be behind a proxy if its certificate allows."""
    evidence = gather_evidence(resolver, name, arrival, seen)
    may_be_proxied = seen.points_somewhere and not arrival.renews_by_address
    return decide(Case(name, replace(arrival, settles_at=0), seen, evidence, time.time(), behind_proxy=may_be_proxied))


def _lifecycle(task: Task, front: FrontEnd) -> Lifecycle:
    memory = Memory()
    return Lifecycle(task, front, memory, DnsQueue(task, memory.dns))
