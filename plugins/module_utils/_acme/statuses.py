"""How a certificate's progress is told to the user. Pure."""

from __future__ import annotations

from collections.abc import Iterable

from .._azure.vault_urls import SecretUrl
from .._https.target import NameStatus, Status
from .._problems import Problem
from .._task import Json
from .progress import Held, Job, Stage
from .renewal import moment, timestamp

_STATUSES = {Stage.DONE: Status.LIVE, Stage.FAILED: Status.FAILED, Stage.BLOCKED: Status.WAITING_FOR_DNS}


def status_of(job: Job) -> Status:
    return _STATUSES.get(job.stage, Status.ISSUING)


def problem_of(job: Job) -> Problem:
    """Why it is not as asked. Its reason is `ok` if it is."""
    if job.stage is Stage.DONE and job.held:
        return Problem("ok", f"{job.name} is in the vault, and is due for renewal at {moment(job.held.renew_at)}.")
    if job.problem is None or status_of(job) is Status.ISSUING:
        return Problem("certificate_pending", f"{job.name} is due to be {'renewed' if job.held else 'issued'}.")
    return job.problem.reworded(
        after=f"The present certificate ends at {moment(job.held.expires)}." if job.held else ""
    )


def domain_status(job: Job, domain: str, check_mode: bool) -> NameStatus:
    """With the records that are due for the domain: its proofs, or the CNAME that its owner has yet to make."""
    delegation = [job.delegations[domain]] if domain in job.delegations else []
    proofs = [
        challenge.record for challenge in job.challenges if challenge.is_open and _proves(challenge.domain, domain)
    ]
    publish = {Stage.PROVING: proofs, Stage.BLOCKED: delegation if domain in job.undelegated else []}
    return NameStatus(
        name=domain,
        status=status_of(job),
        problem=problem_of(job),
        records=delegation,
        publish=publish.get(job.stage, ()),
        serving=job.serves(domain),
        extra={"certificate": job.name},
        unanswered=job.is_unanswered,
        promised=check_mode and job.stage is Stage.CLEARED,
    )


def as_result(job: Job, secret: SecretUrl, check_mode: bool) -> Json:
    """There is no `secret_id` before the first merge, since a gateway that is given it too early fails as a whole."""
    has_secret = job.held is not None or (check_mode and job.stage is Stage.CLEARED)
    return {
        "name": job.name,
        "domains": list(job.domains),
        "status": status_of(job).value,
        **problem_of(job).as_result(),
        "secret_id": secret.url if has_secret else None,
        "not_after": timestamp(job.held.expires) if job.held else None,
        "renew_at": timestamp(job.held.renew_at) if job.held else None,
    }


def diff(jobs: Iterable[Job], check_mode: bool) -> tuple[Json, Json]:
    """Before and after, for the certificates that change."""
    before: Json = {}
    after: Json = {}
    for job in jobs:
        is_foreseen = check_mode and job.stage is Stage.CLEARED
        if is_foreseen or was_issued(job):
            before |= {job.name: _describe(job.before)} if job.before else {}
            after[job.name] = {"domains": list(job.domains), "not_after": "new"} if is_foreseen else _describe(job.held)
    return before, after


def change_of(job: Job, check_mode: bool) -> str:
    """What the run does to it, in a word or two. Empty for nothing."""
    if job.stage is Stage.CLEARED and check_mode:
        return "Would renew" if job.held else "Would issue"
    if was_issued(job):
        return "Renewed" if job.before else "Issued"
    return ""


def was_issued(job: Job) -> bool:
    """Whether this run gave it a new version."""
    return job.held is not None and (job.before is None or job.before.serial != job.held.serial)


def _describe(held: Held | None) -> Json:
    return {"domains": list(held.domains), "not_after": timestamp(held.expires)} if held else {}


def _proves(proved: str, domain: str) -> bool:
    return proved == domain.removeprefix("*.")
