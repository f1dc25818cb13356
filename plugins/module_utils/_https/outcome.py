"""The result of a role, its last lines and its AWX artifact, from the last report of a pass."""

from __future__ import annotations

from collections.abc import Sequence

from .._dns.records import as_dicts
from .._dns.resolver import Resolver
from .._problems import by_cause, summary
from .._task import Json, Task
from .._typed import to_json
from .._wait import in_parallel
from .dns_queue import DnsQueue
from .instructions import instructions
from .memory import Memory
from .options import RunOptions
from .target import NameStatus, Report, Status

_LABELS = {
    Status.LIVE: "Already live",
    Status.WAITING_FOR_DNS: "Waiting for DNS",
    Status.ISSUING: "Waiting for a certificate",
    Status.FAILED: "Failed",
}


def conclude(task: Task, report: Report, memory: Memory, dns: DnsQueue, paused: bool, failure: Json) -> None:
    """Fill the result of a pass. `failure` is empty, or has the reason and the message that the role fails with."""
    if paused and task.check_mode:  # the last pass alone predicts the change
        task.changed = False
        task.result.pop("diff", None)
    else:
        memory.removed = list(dict.fromkeys([*memory.removed, *report.removed]))
    memory.changed = memory.changed or task.changed or dns.changed
    lacking = [name for name in report.names if name.publish and name.status is not Status.LIVE]
    pages = {} if paused else _pages(task, dns, lacking)
    entries = {name.name: name.as_result() | pages.get(name.name, {}) for name in report.names}
    outcome = {
        "changed": memory.changed,
        "failed": bool(failure),
        "domains": list(entries.values()),
        "ready": list(report.ready),
        "serving": [name.name for name in report.names if name.serving],
        "added": _added(report, memory, task.check_mode),
        "removed": memory.removed,
        "records": as_dicts(dict.fromkeys(record for name in lacking for record in dns.to_make(name))),
        "obsolete_records": as_dicts(memory.dns.obsolete),
        "replaced_records": to_json(memory.dns.replaced),
        **report.result,
        **failure,
    }
    task.result |= {
        "done": not paused,
        "failure": failure,
        "lines": dns.lines,
        "outcome": outcome,
        "for_the_list": _for_the_list(task, report, paused),
        "summary": [
            *report.notices,
            *_notices(report, memory, task.check_mode, bool(failure)),
            report.last_line or _last_line(report, outcome, task.check_mode),
        ],
        "artifact": {report.artifact_key: _artifact(report, entries)} if report.artifact_key else {},
    }


def _for_the_list(task: Task, report: Report, paused: bool) -> Json:
    """What the playbook reconcile needs beside the result, to tell which names are down and whose fault it is."""
    stranded = [] if paused else [name.name for name in report.names if name.unanswered and name.unbound]
    return {
        "elsewhere": [name.name for name in report.names if name.elsewhere],
        "private": [name.name for name in report.names if name.private],
        "unanswered_and_unbound": stranded,
        "has_no_dns": bool(stranded) and not Resolver.for_task(task).reaches_top_level(stranded[0]),
    }


def _pages(task: Task, dns: DnsQueue, lacking: Sequence[NameStatus]) -> dict[str, Json]:
    """For the owner of each name that waits for DNS."""
    waiting = [name for name in lacking if name.status is Status.WAITING_FOR_DNS]
    if not waiting:
        return {}
    resolver, looks = Resolver.for_task(task), task.options(RunOptions).dns_check
    texts = in_parallel(lambda name: instructions(resolver, name.name, dns.to_make(name), looks, name.gap), waiting)
    return {name.name: {"instructions": text} for name, text in zip(waiting, texts, strict=True)}


def _added(report: Report, memory: Memory, check_mode: bool) -> list[str]:
    """The names that this run made live, or in check mode would."""
    before = set(memory.live_before or ())
    if not memory.changed:
        before.update(memory.unanswered_before)
    new = [name for name in report.names if name.name not in before]
    if check_mode and memory.changed:
        return [name.name for name in new if name.promised]
    return [name.name for name in new if name.status is Status.LIVE and name.serving]


def _artifact(report: Report, entries: dict[str, Json]) -> Json:
    """AWX keeps no files, so a pending name's entry has its page too."""
    live = [name.name for name in report.names if name.status is Status.LIVE]
    pending = [name.name for name in report.names if name.status is not Status.LIVE and not _has_gone(name)]
    return {"live": live, "pending": {name: entries[name] for name in pending}, **report.artifact}


def _has_gone(name: NameStatus) -> bool:
    return name.leaving and name.status is Status.ABSENT


def _notices(report: Report, memory: Memory, check_mode: bool, has_failed: bool) -> list[str]:
    """The records that were replaced, and with on_unready: report the causes that no failure tells."""
    replaced = [f"{record.type} {record.name} = {record.value}" for record in memory.dns.replaced]
    lines = summary({"Would replace the records" if check_mode else "Replaced the records": replaced}).splitlines()
    lines += _of_old_hosts(report, memory, check_mode)
    return lines if has_failed else [*lines, *by_cause(report.problems).splitlines()]


def _of_old_hosts(report: Report, memory: Memory, check_mode: bool) -> list[str]:
    groups = {"Taken off the old host": [name for name, progress in memory.progress.items() if progress.released]}
    for name in report.names:
        if check_mode and "moving_from" in name.extra:
            groups.setdefault(f"Moving from {name.extra['moving_from']}", []).append(name.name)
        elif name.status is Status.LIVE and "kept_until" in name.extra:
            groups.setdefault("Also on the old host, until a run after the old record's TTL", []).append(name.name)
    return summary(groups).splitlines()


def _last_line(report: Report, outcome: Json, check_mode: bool) -> str:
    groups: dict[str, list[str]] = {
        "Would go live" if check_mode else "Live": outcome["added"],
        "Would remove" if check_mode else "Removed": outcome["removed"],
    }
    told = {*outcome["added"], *outcome["removed"]}
    for name in report.names:
        if name.name not in told and not _has_gone(name):
            groups.setdefault(_label(name), []).append(name.name)
    if outcome["changed"] and not outcome["removed"]:
        records = dict.fromkeys(record["name"] for record in outcome["obsolete_records"])
        groups["Would remove the records" if check_mode else "Removed the records"] = list(records)
    if not outcome["changed"]:
        return f"{'Nothing would change.' if check_mode else 'Nothing changed.'} {summary(groups)}".strip()
    return summary(groups) or "Cleared away what an earlier run left."


def _label(name: NameStatus) -> str:
    if name.leaving and name.status is not Status.FAILED:
        return "Not removed yet"
    return _LABELS.get(name.status, "Not ready")
