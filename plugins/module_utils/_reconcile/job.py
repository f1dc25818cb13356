"""The first step of the playbook reconcile: read every front end of the list, and plan. It changes none of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .._errors import Failure
from .._problems import name_list
from .._task import Json, Task
from .._wait import in_parallel
from .changes import Approval, Change, Kind, plan_text
from .files import read_file, stamp, write_file
from .front import Front
from .host_plan import Context, HostPlan, HostPlanner, failed_run
from .model import ROLES, Listed
from .reading import read_fronts
from .sheet import COLUMNS, as_csv
from .survey import WORKERS, earlier_list
from .whole import Whole, default_max_removals, homes

_HOW_TO_APPROVE = "write a plan with --check and reconcile_plan_file, and give it as reconcile_approved"


@dataclass(frozen=True)
class _Options:
    fronts: dict[str, Listed]  # by host, the whole list
    settings: dict[str, Any]  # by host of this run, the user's options for its role
    left_out: tuple[str, ...] = ()  # the hosts that --limit keeps out of this run
    max_removals: int | None = None
    plan_file: str = ""
    approved: str = ""
    record_dir: str = ""


def plan_list(task: Task) -> None:
    options = task.options(_Options)
    writes_plan = task.check_mode and bool(options.plan_file)
    is_approved = bool(options.approved) and not writes_plan
    approval = Approval(read_file(options.approved, "reconcile_approved")) if is_approved else None
    whole, fronts = _read(task, options)
    too_many = None if approval else _too_many_removals(whole, options.max_removals)
    if too_many and not task.check_mode:
        raise too_many

    is_thorough = task.check_mode or is_approved or bool(options.record_dir)
    plans = _plan_hosts(
        Context(task, whole, options.settings, is_thorough, frozenset(options.left_out)), options, fronts
    )
    changes = [change for plan in plans.values() for change in plan.changes]
    lines = task.result["lines"] = list(map(str, changes)) if task.check_mode else []

    refusal = _unapproved(changes, approval) if approval else too_many or _irreversible(changes)
    if writes_plan:
        lines += _write_plan(options.plan_file, changes, refusal)
    elif refusal:
        raise refusal
    if not task.check_mode:
        lines += _as_they_were(changes)
        if options.record_dir and any(plan.writes for plan in plans.values()):
            lines.append(_record(task, whole, options))
    task.result |= _for_the_playbook(task, options, plans)


def _read(task: Task, options: _Options) -> tuple[Whole, Mapping[str, Front | Failure]]:
    """The whole list beside the cloud, and by host its front end or why that can't be read."""
    home = homes(options.fronts)
    fronts = read_fronts(task, {host: listed.place for host, listed in options.fronts.items()})
    proxied = [name for listed in options.fronts.values() for name, row in listed.rows.items() if row.behind_proxy]
    return Whole(home, {host: front for host, front in fronts.items() if isinstance(front, Front)}, proxied), fronts


def _plan_hosts(context: Context, options: _Options, fronts: Mapping[str, Front | Failure]) -> dict[str, HostPlan]:
    """A plan for each host of this run."""
    hosts = [host for host in options.fronts if host in options.settings]
    planned = in_parallel(lambda host: _plan(context, host, options.fronts[host], fronts[host]), hosts, WORKERS)
    return dict(zip(hosts, planned, strict=True))


def _write_plan(file: str, changes: Sequence[Change], refusal: Failure | None) -> list[str]:
    """Returns the lines for the reader."""
    write_file(Path(file), plan_text(changes).encode())
    warning = [f"A run that is not given it as reconcile_approved will fail: {refusal}"] if refusal else []
    return [f"The plan is in {file}.", *warning]


def _plan(context: Context, host: str, listed: Listed, front: Front | Failure) -> HostPlan:
    try:
        if isinstance(front, Failure):
            raise front
        return HostPlanner(context, host, listed, front).plan()
    except Failure as error:
        return HostPlan(runs=[failed_run(error.reason, str(error))])


def _too_many_removals(whole: Whole, max_removals: int | None) -> Failure | None:
    """They are counted over the whole list, so that no slice of a cut-off export gets through."""
    leaving = [name for host in whole.fronts for name in whole.leaving(host)]
    most = default_max_removals(whole.held) if max_removals is None else max_removals
    if len(leaving) <= most:
        return None
    return Failure(
        "purge_refused",
        f"The list would remove {len(leaving)} names ({name_list(leaving, 1000)}), but max_removals is {most}. "
        f"Nothing was changed. Check that the export is whole. Then raise max_removals, or {_HOW_TO_APPROVE}.",
    )


def _irreversible(changes: Sequence[Change]) -> Failure | None:
    losses = [f"{change.name} ({change.lost})" for change in changes if change.lost]
    if not losses:
        return None
    found = f"These names would lose what no list can put back: {name_list(losses, 1000)}."
    return Failure("purge_refused", f"{found} Nothing was changed. To go ahead, {_HOW_TO_APPROVE}.")


def _unapproved(changes: Sequence[Change], approval: Approval) -> Failure | None:
    new = [f"{change.kind.value} {change.name or change.to}" for change in changes if not approval.covers(change)]
    if not new:
        return None
    found = f"The approved plan lacks these changes: {name_list(new, 1000)}."
    return Failure("plan_changed", f"{found} Nothing was changed. Write a new plan with --check, and review it.")


def _as_they_were(changes: Sequence[Change]) -> list[str]:
    rows = [row for change in changes if change.kind in (Kind.MOVE, Kind.REMOVE) for row in change.was]
    return ["The rows that are to be moved or removed, as they were:", ",".join(COLUMNS), *rows] if rows else []


def _record(task: Task, whole: Whole, options: _Options) -> str:
    file = Path(options.record_dir, f"before-{stamp()}.csv")
    recertified = {name for listed in options.fronts.values() for name, row in listed.rows.items() if row.certificate}
    write_file(file, as_csv(earlier_list(task, list(whole.fronts.values()), recertified)).encode())
    return f"The list as the cloud had it is in {file}. To undo this run, reconcile that file."


def _for_the_playbook(task: Task, options: _Options, plans: dict[str, HostPlan]) -> Json:
    work, known = {}, {}
    for host, plan in plans.items():
        role = ROLES[options.fronts[host].place.platform]
        if plan.adding or plan.removing:
            work[host] = {"role": role, "adding": plan.adding, "removing": plan.removing}
        known[host] = {
            "role": role,
            "key": plan.key or host,
            "runs": plan.runs,
            "stored": plan.stored,
            "may_be_proxied": plan.may_be_proxied,
            "bystanders": plan.bystanders,
            "asked": [change.name for change in plan.changes if change.kind.writes and change.kind is not Kind.FINISH],
            "has_waited": boolean(options.settings[host].get("wait", True), strict=False) and not task.check_mode,
        }
    return {"work": work, "known": known, "is_whole": len(plans) == len(options.fronts)}
