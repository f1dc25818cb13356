"""What functionapp_kv_settings tells the user: warnings, the diff, the statuses and the summary."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..._errors import Failure, TimedOut
from ..._problems import summary
from ..._task import Json, Task
from ..ids import ResourceId
from .api import FunctionApp
from .cautions import cautions
from .edits import edited, is_sticky, plan_sticky, shown, value_of
from .job import Job
from .status import ReferenceStatus


def describe(job: Job) -> None:
    """Fill the result from the plan, so that check mode and a failure both show it."""
    identity = job.plan.identity.wanted
    for caution in cautions(job):
        job.task.warn(caution)
    job.task.result.update(identity=identity, principal_id=job.seen.site.principal(identity))
    report(job, job.answers)
    job.task.show_diff(_before(job), _after(job))


def _before(job: Job) -> Json:
    seen = job.seen
    types = {label: value_of(seen.types, label) for label in job.plan.types}
    current = seen.site.reference_identity
    return _side(job, seen.settings, seen.sticky, types, current if seen.site.has(current) else None)


def _after(job: Job) -> Json:
    seen, plan = job.seen, job.plan
    settings = edited(seen.settings, {**plan.edits, **dict.fromkeys(plan.leftovers)})
    sticky = plan_sticky(seen.sticky, plan.sticky) or seen.sticky
    identity = plan.identity.wanted if plan.identity.switch else seen.site.reference_identity
    is_attached = plan.identity.attach or seen.site.has(identity)
    return _side(job, settings, sticky, plan.types, identity if is_attached else None)


def _side(job: Job, settings: Mapping[str, str], sticky: Json, types: Json, identity: str | None) -> Json:
    side: Json = {
        "settings": shown(settings, [*job.labels, *job.plan.edits, *job.plan.leftovers], job.app.suffix),
        "sticky": [label for label in job.labels if is_sticky(sticky, label)],
        "identity": identity,
    }
    if types:
        side["types"] = types
    return side


def report(job: Job, answers: Sequence[ReferenceStatus], live: bool = True) -> None:
    """Put Azure's answers in the result. They are not `live` while they are about temporary names."""
    verify = job.options.verify
    job.task.result.update(
        references=[answer.result() for answer in answers] if verify else [],
        ready=live and verify and all(answer.resolved for answer in answers),
    )


def require_resolved(task: Task, answers: Iterable[ReferenceStatus], outcome: str = "") -> None:
    """Fail unless all resolve, with the refusals first. `outcome` says in what state that leaves the app."""
    unresolved = sorted((answer for answer in answers if not answer.resolved), key=lambda answer: answer.pending)
    try:
        task.fail_on({answer.label: answer.problem() for answer in unresolved})
    except Failure as error:
        is_only_waiting = unresolved[0].pending
        failure = TimedOut(str(error), error.reason) if is_only_waiting else error
        raise failure.with_outcome(outcome) from None


def sum_up(job: Job, granted: Sequence[str]) -> None:
    """Say what a run that sets references did. `granted` has the vaults in which it made a grant."""
    plan, identity = job.plan, job.plan.identity
    identity_name = ResourceId.parse(identity.wanted).name or identity.wanted
    groups = {
        "Set to a reference": [label for label in job.labels if label in plan.edits],
        "Value moved to the vault": [move.name for move in plan.moves],
        "Already a reference": [label for label in job.labels if label not in plan.edits],
        "Made sticky": list(plan.marks(sticky=True)),
        "No longer sticky": list(plan.marks(sticky=False)),
        "Identity": [identity_name] if identity.attach or identity.switch else [],
        "Granted access in": granted,
        "Fetched again": ["every reference"] if job.options.refresh else [],
    }
    set_summary(job.task, job.app, groups)


def set_summary(task: Task, app: FunctionApp, groups: Mapping[str, Sequence[str]]) -> None:
    if not task.changed:
        opening = "Nothing to change on"
    elif task.check_mode:
        opening = "Would change"
    else:
        opening = "Changed"
    task.result["summary"] = f"{opening} {app.label}. {summary(groups)}".strip()
