"""The jobs of appgateway_site and appgateway_kv_cert."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from ..._https.options import RunOptions
from ..._problems import Problem
from ..._task import Json, Task
from .api import GatewayApi
from .apply import apply
from .certificate_plan import parse_certificates, plan_certificates
from .inventory import certificates, is_pinned
from .model import Gateway
from .options import Site, parse_sites
from .plan import Planner, secret_of
from .site_plan import plan_absent, plan_present, site_listeners


def manage_sites(task: Task) -> None:
    sites = parse_sites(task)
    warn_of_pins(task, [site.secret_id for site in sites])
    plan = apply(task, GatewayApi(task), site_planner(task, sites), len(sites), sites).plan
    problems = dict(plan.problems)
    would_be_started = task.check_mode and task.changed
    if plan.goal.stopped and _is_present(task) and not would_be_started:
        problems = {site.name: problems.get(site.name, stopped_problem(plan.goal)) for site in sites}
    task.result["sites"] = describe_sites(task, sites, plan.goal, problems)
    _conclude(task, [site.name for site in sites], problems)


def manage_certificates(task: Task) -> None:
    present = _is_present(task)
    wanted = parse_certificates(task.params["certificates"], present)
    plan = apply(task, GatewayApi(task), partial(plan_certificates, wanted, present), len(wanted)).plan
    held = {certificate.name.lower(): certificate for certificate in certificates(plan.goal)}
    task.result["certificates"] = [
        {
            **_outcome(one.name, "present" if present else "absent", plan.problems.get(one.name)),
            "key_vault_secret_id": found.secret_id if found else None,
            "listeners": list(found.listeners) if found else [],
        }
        for one in wanted
        for found in [held.get(one.name.lower())]
    ]
    warn_of_pins(task, [one.secret_id for one in wanted])
    _conclude(task, [one.name for one in wanted], plan.problems)


def site_planner(task: Task, sites: Sequence[Site]) -> Planner:
    if _is_present(task):
        return partial(plan_present, sites)
    return lambda observed, _unreadable, _rejected: plan_absent(sites, observed)


def stopped_problem(gateway: Gateway) -> Problem:
    return Problem("gateway_stopped", f"Gateway {gateway.name} is stopped, so it serves nothing.", "Start it.")


def describe_sites(task: Task, sites: Sequence[Site], gateway: Gateway, problems: Mapping[str, Problem]) -> list[Json]:
    present = _is_present(task)
    held = site_listeners(gateway)
    return [
        {
            **_outcome(site.name, "live" if present else "absent", problems.get(site.name)),
            "host_names": list(listener.host_names) if listener else [],
            "listener": listener and listener.name,
            "priority": listener and listener.priority,
            "key_vault_secret_id": (listener and secret_of(gateway, listener.certificate)) or None,
        }
        for site in sites
        for listener in [held.get(site.name)]
    ]


def _is_present(task: Task) -> bool:
    return not task.options(RunOptions).absent


def _outcome(name: str, status: str, problem: Problem | None) -> Json:
    if problem:
        return {"name": name, "status": "failed", "reason": problem.reason, "message": problem.message}
    return {"name": name, "status": status, "reason": "ok", "message": ""}


def warn_of_pins(task: Task, secret_ids: Sequence[str | None]) -> None:
    if pinned := [secret for secret in secret_ids if is_pinned(secret)]:
        more = f" (and {len(pinned) - 1} more)" if pinned[1:] else ""
        task.warn(f"{pinned[0]}{more} names a version, so the gateway will not renew it. Leave the version out.")


def _conclude(task: Task, names: Sequence[str], problems: Mapping[str, Problem]) -> None:
    task.result["ready"] = [name for name in names if name not in problems]
    task.fail_on({name: problems[name] for name in names if name in problems})
