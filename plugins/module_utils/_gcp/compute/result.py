"""The result and the diff of a rotation, and each name's status, which the info module shares."""

from __future__ import annotations

from dataclasses import replace

from ..._https.target import NameStatus, Status
from ..._problems import Problem, duration, name_list
from ..._task import Json, Task
from .apply import WRITES, Rotation, Step
from .conditions import ADDRESS_REASONS, needed_records, reported_problem
from .model import FAILED_FOR_GOOD, Certificate
from .plan import Plan

_BLOCKS_ALL = "One bad name blocks a whole Google certificate."
_KEPT = "It is on the old certificate; to drop it use state: absent, or purge: true without it."
_UNSERVED = (
    "No old certificate was deleted. Take any other certificate for the name off the proxy; if there is none, the "
    "new one had not reached the front ends, so run again, with a longer settle_time."
)
_PHASE_BEFORE = {"create": "issuing", "attach": "issuing", "swap": "settling", "delete": "draining"}


def name_status(
    name: str, certificate: Certificate | None, problem: Problem | None, served: bool
) -> tuple[str, Problem]:
    """A name's status, and why. `certificate` is the one meant to serve it, and `problem` what our checks found."""
    reported = reported_problem(certificate, name) if certificate else None
    if problem:
        told = replace(problem, found=f"{problem.found} {reported.found}") if reported else problem
        return "waiting_for_dns" if problem.reason in ADDRESS_REASONS else "failed", told
    if certificate and (lapsing := _lapsing(certificate, reported)):
        return "failed", lapsing
    if served:
        return "live", Problem("ok", f"{name} is served over HTTPS.")
    if not certificate:
        return "issuing", Problem("not_requested", f"No certificate has been asked for {name} yet.")
    if certificate.status == FAILED_FOR_GOOD:
        told = (reported or Problem("", "")).reworded(f"Google gave up on {certificate.name}.")
        return "failed", replace(told, reason="provisioning_failed")
    if certificate.status == "ACTIVE":
        return "issuing", Problem("settling", f"The certificate for {name} is on its way to Google's front ends.")
    own = certificate.domain_status.get(name, "PROVISIONING")
    pending = f"{name} is {own} on {certificate.name}; Google may take an hour once DNS has spread."
    return "issuing", reported or Problem("certificate_pending", pending)


def _lapsing(certificate: Certificate, reported: Problem | None) -> Problem | None:
    """Why a certificate that was issued does not last."""
    cause = reported or Problem("", "", "Rotate it.")
    if certificate.status == "RENEWAL_FAILED":
        found = f"Google could not renew {certificate.name}, whose validity ends at {certificate.expires}."
        return replace(cause.reworded(found), reason="renewal_failed")
    if certificate.expired:
        found = f"{certificate.name} expired at {certificate.expires}."
        return replace(cause.reworded(found), reason="certificate_expired")
    if reported and certificate.issued:
        return replace(reported, found=f"{reported.found} So {certificate.name} will not renew.")
    return None


def conclude(rotation: Rotation, result: Json) -> tuple[list[NameStatus], dict[str, Problem]]:
    """Fill in `result` and the diff. Returns each name's status, and what the task should fail on."""
    task, plan, step, problems = rotation.task, rotation.plan, rotation.step, rotation.problems
    if task.check_mode and not rotation.wanted.asks_nothing:  # earlier tasks, or someone else, will make the records
        problems = {name: why for name, why in problems.items() if why.reason not in ADDRESS_REASONS} | rotation.refused
        if step.kind == "blocked" and not problems:
            step = Step("issuing" if plan.attached else "create", plan.name or "")
        _predict(task, plan, step)
    else:
        _show(task, _picture(rotation.first), _picture(plan))
    phase = _PHASE_BEFORE.get(step.kind, step.kind)
    names = _names(rotation, phase)
    left = plan.left | rotation.in_use
    result |= {
        "phase": phase,
        "msg": _progress(rotation, step, phase),
        "certificate": plan.name if plan.target or (task.check_mode and phase != "blocked") else None,
        "domains": [each.as_result() for each in names],
        "ready": [each.name for each in names if each.status == "live" and each.name in plan.names],
        "left": [{"name": name, "used_by": users} for name, users in left.items()],
    }
    for name, users in left.items():
        task.warn(f"The certificate {name} is not deleted, since {', '.join(users)} still uses it.")
    for name in rotation.first.dropped if rotation.wanted.present and not rotation.wanted.purge else ():
        if not any(cert.issued and name in cert.domains for cert in rotation.first.family):
            task.warn(f"{name} was asked for earlier and never issued; it is left off the certificate.")
    if _undatable(rotation, phase):
        task.warn(result["msg"])

    if rotation.setback:
        summary = rotation.setback.reworded(after=f"{result['msg']} What was served is still served.")
        unready = {each.name: each.problem for each in names if each.name in plan.names and each.status != "live"}
        return names, {rotation.wanted.name: summary} | unready
    failures = {each.name: each.problem for each in names if each.name in problems or each.status == "failed"}
    for name in list(failures)[:1] if phase == "blocked" else ():
        failures[name] = failures[name].reworded(before=_BLOCKS_ALL)
    return names, failures


def _names(rotation: Rotation, phase: str) -> list[NameStatus]:
    plan = rotation.plan
    awaited = next((cert for cert in plan.family if cert.id == rotation.memory.get("awaited")), None)
    # A handshake that fails one name does not unsettle the others.
    unsettled = plan.target if phase == "settling" and (plan.swap or not rotation.unserved) else None
    serving = [cert for cert in plan.family if cert.usable and cert is not unsettled]
    carried = [[cert for cert in plan.resources.carried_by(key) if cert in serving] for key in plan.proxies]

    def served(name: str) -> list[bool]:
        return [any(cert.covers(name) for cert in certificates) for certificates in carried]

    def entry(name: str, status: str, told: Problem, is_served: bool) -> NameStatus:
        reached = is_served and name not in rotation.checks.unreached and name not in rotation.refused
        records = needed_records(name, plan.proxies, rotation.addresses)
        return NameStatus(name, Status(status), told, records, serving=reached)

    entries = []
    for name in plan.names:
        problem, is_served = rotation.problems.get(name), all(served(name))
        if problem and phase == "blocked" and name not in rotation.wanted.adding:
            problem = problem.reworded(after=_KEPT)
        if wrong := rotation.unserved.get(name):
            problem, is_served = replace(wrong, cure=_UNSERVED), is_served and bool(plan.swap)
        status, told = name_status(name, plan.target or awaited, problem, is_served)
        entries.append(entry(name, "failed" if name in rotation.refused else status, told, is_served))
    entries += (entry(name, "failed", why, False) for name, why in rotation.left_out.items())
    for name in gone(rotation):
        if is_served := any(served(name)):
            status, told = "live", Problem("leaving", f"{name} is served until the old certificate is detached.")
        else:
            status, told = "absent", Problem("removed", f"{name} is not on the certificate.")
        entries.append(entry(name, status, told, is_served))
    return entries


def gone(rotation: Rotation) -> list[str]:
    """The names that this run removes, or was told to."""
    told = () if rotation.wanted.present else rotation.wanted.domains or ()
    names = dict.fromkeys([*told, *rotation.memory.get("dropped", ()), *rotation.first.dropped])
    return [name for name in names if name not in rotation.plan.names and name not in rotation.left_out]


def _undatable(rotation: Rotation, phase: str) -> bool:
    target, waits = rotation.plan.target, rotation.task.params["wait"] or rotation.step.visiting
    return bool(phase == "settling" and not waits and target and target.valid_from is None)


def _progress(rotation: Rotation, step: Step, phase: str) -> str:
    plan, left = rotation.plan, duration(step.left)
    if phase == "blocked":
        return f"No certificate can be issued for {name_list(rotation.problems or plan.names)} as things are."
    if rotation.task.check_mode and phase != "done":
        return f"The rotation would go on to {plan.name or 'remove the certificate'}."
    if phase == "issuing":
        status, names = (plan.target.status, plan.target.domain_status) if plan.target else ("not made yet", {})
        valid = sum(each == "ACTIVE" for each in names.values())
        return f"Waiting for Google to issue {plan.name}: {status}, {valid} of {len(plan.names)} validated."
    if step.visiting:
        return f"{plan.name} is ACTIVE, but the load balancer does not yet show it for every name."
    if _undatable(rotation, phase):
        return f"{plan.name} is ACTIVE, but Google does not show since when. A run with wait: true is needed."
    if phase == "settling":
        when = f"{left} left" if rotation.task.params["wait"] else "a later run goes on once its dates prove that"
        return f"{plan.name} is ACTIVE and needs settle_time to reach every front end; {when}."
    if phase == "draining":
        when = f"in {left}" if step.left else "next" if rotation.task.params["wait"] else "by a later run"
        return f"{', '.join(plan.doomed)} is detached and will be deleted {when}."
    return f"{plan.name} is in place." if plan.name else f"There is no certificate for {rotation.wanted.name}."


def _picture(plan: Plan) -> Json:
    return {
        **{f"sslCertificates/{cert.name}": sorted(cert.domains) for cert in plan.family},
        **{key: list(plan.resources.proxies[key].certificates) for key in plan.proxies},
    }


def _predict(task: Task, plan: Plan, step: Step) -> None:
    """A waiting run ends the rotation. Any other makes only the writes that are due now."""
    before = _picture(plan)
    after = dict(before)
    whole = task.params["wait"] and step.kind != "blocked"
    if whole or step.kind in WRITES:
        lists = plan.attach | (plan.swap if whole or step.kind == "swap" else {})
        after |= {key: list(names) for key, names in lists.items()}
        if plan.name:
            after[f"sslCertificates/{plan.name}"] = sorted(plan.names)
        for name in plan.doomed:
            if whole or (not plan.resources.users(name) and (name in plan.stale or name == step.subject)):
                del after[f"sslCertificates/{name}"]
    task.changed |= before != after
    _show(task, before, after)


def _show(task: Task, before: Json, after: Json) -> None:
    differing = [key for key in before | after if before.get(key) != after.get(key)]
    task.show_diff(*({key: side[key] for key in differing if key in side} for side in (before, after)))


def rotate(task: Task) -> None:
    """The job of gcp_managed_cert_rotate."""
    rotation = Rotation(task, {})
    while rotation.goes_on:
        rotation.take_step()
    task.fail_on(conclude(rotation, task.result)[1])
