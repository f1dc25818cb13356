"""The job of functionapp_kv_settings: read and plan, refuse what would do harm, then store, grant, prove and swap."""

from __future__ import annotations

from contextlib import ExitStack

from ..._task import Task
from ..arm import Arm
from .api import FunctionApp
from .change import AS_IT_WAS, Change
from .grant import check_grant, grant
from .job import Job
from .migrate import SecretStore
from .neighbours import Neighbours
from .options import Options, State, labelled_items, wanted_settings
from .precautions import Precautions, look_before
from .remove import remove_settings
from .result import describe, report, require_resolved, sum_up
from .slots import warn_of_swap
from .status import ReferenceStatus, Status


def manage_settings(task: Task) -> None:
    options = task.options(Options)
    items = labelled_items(options)
    app = FunctionApp(Arm(task), options.resource_group, options.app, options.slot, options.kinds)
    if options.state is State.ABSENT:
        remove_settings(task, app, options, [item.name for item in items])
    else:
        _set_references(Job.read(task, app, options, wanted_settings(items, app.suffix)))


def _set_references(job: Job) -> None:
    describe(job)
    _require_identity(job)
    store = SecretStore(job.task, job.app.arm)
    store.require(job.wanted, job.seen.settings, job.plan.moves)
    unstored = store.missing(job.plan.moves)
    neighbours = _neighbours(job)
    precautions = look_before(job, neighbours) if neighbours else Precautions()
    check_grant(job)
    warn_of_swap(job)
    if job.task.check_mode:
        _predict(job)
        return
    for move in unstored:
        store.store(move)
    with ExitStack() as checks:
        if neighbours:
            checks.enter_context(neighbours.watching())
        change = Change(job, precautions)
        change.make()
        sum_up(job, change.granted)


def _require_identity(job: Job) -> None:
    """Fail if the app has no identity and will get none. Nothing can resolve then, which needs no restart to see."""
    identity = job.plan.identity
    if not job.wanted or identity.attach or job.seen.site.has(identity.wanted):
        return
    answers = [ReferenceStatus(setting.name, Status.NO_IDENTITY.value, setting.secret) for setting in job.wanted]
    if job.task.check_mode or not job.options.verify:  # an earlier task, or a later one, may give it one
        job.task.warn(answers[0].problem().message)
    else:
        report(job, answers)
        require_resolved(job.task, answers, "Nothing was changed.")


def _neighbours(job: Job) -> Neighbours | None:
    """The app's references as they are before the run, if it will disturb them and is to check that."""
    if not job.options.verify or not job.refetches:
        return None
    named = [*job.plan.edits, *job.down]
    return Neighbours(job.task, job.app, job.vaults, job.seen.site, named, job.options.allowed)


def _predict(job: Job) -> None:
    """Check mode's end. It can't tell whether a new reference would resolve, since only a write makes Azure try."""
    job.task.changed = job.plan.changes or job.refetches
    granted = grant(job, job.seen.site.principal(job.plan.identity.wanted))
    if not job.task.changed:
        require_resolved(job.task, [answer for answer in job.answers if answer.failed], AS_IT_WAS)
    sum_up(job, granted)
