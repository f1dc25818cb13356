"""The role key_vault_acme, as a target of the HTTPS roles' runner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._errors import BadInput
from .._https.dns_queue import DnsQueue
from .._https.memory import Memory
from .._https.options import RunOptions
from .._https.runner import https_pass
from .._https.target import NameStatus, Report, Status, Target
from .._problems import Problem, summary
from .._task import Task
from . import statuses
from .deletion import Deletion
from .issuer import Issuer
from .options import Settings, Wanted
from .progress import Job, Note, Stage


def role_pass(task: Task) -> None:
    https_pass(task, _target, Report(result={"certificates": []}))


def _target(task: Task, memory: Memory, dns: DnsQueue) -> Target:
    settings = task.options(Settings).checked()
    wanted = settings.wanted()
    if task.options(RunOptions).absent:
        if not wanted:
            raise BadInput("state is absent, but certificates is empty. List those that are to go.")
        return Deletion(task, settings, wanted, memory.acme)
    return Certificates(task, settings, wanted, memory.acme, dns)


class Certificates:
    """Gets and renews the listed certificates."""

    def __init__(self, task: Task, settings: Settings, wanted: Sequence[Wanted], note: Note, dns: DnsQueue) -> None:
        self._task, self._settings, self._note = task, settings, note
        self._issuer = Issuer(task, settings, note, dns)
        self._jobs = self._issuer.read(wanted, may_drop=task.options(RunOptions).purges)
        self._issuer.pursue(self._jobs)
        self._unchanged = {job.name for job in self._jobs if statuses.was_issued(job)}  # an earlier pass showed these
        if task.check_mode:
            self._issuer.foresee()

    def report(self) -> Report:
        task, issuer, jobs = self._task, self._issuer, self._jobs
        if task.check_mode:
            task.changed = any(job.stage is Stage.CLEARED for job in jobs)
        task.show_diff(*statuses.diff((job for job in jobs if job.name not in self._unchanged), task.check_mode))
        names = self._names()
        entries = [statuses.as_result(job, issuer.services.vault.secret_url(job.name), task.check_mode) for job in jobs]
        return Report(
            names=names,
            ready=[name.name for name in names if name.status is Status.LIVE or name.promised],
            problems=self._problems(),
            failure=self._note.failure,
            phase=issuer.phase() or issuer.waiting_phase(),
            withdraw=issuer.to_withdraw(),
            locate=issuer.unlocated,
            result={"certificates": entries},
            last_line=self._last_line(),
            artifact_key=self._settings.vault,
            artifact={"certificates": {entry["name"]: entry for entry in entries}},
        )

    def advance(self, until: float) -> None:
        self._issuer.advance(until)

    def _names(self) -> list[NameStatus]:
        """A domain on several certificates is told by the first that is not done, with the records of all."""
        names: dict[str, NameStatus] = {}
        for job in self._jobs:
            for domain in job.domains:
                status = statuses.domain_status(job, domain, self._task.check_mode)
                known = names.get(domain, status)
                publish = tuple(dict.fromkeys([*known.publish, *status.publish]))
                names[domain] = replace(status if known.status is Status.LIVE else known, publish=publish)
        return list(names.values())

    def _problems(self) -> dict[str, Problem]:
        """A first certificate may wait for an owner in check mode, or with wait: false. A renewal may not."""
        may_wait = self._task.check_mode or not self._task.options(RunOptions).wait

        def counts(job: Job) -> bool:
            is_excused = may_wait and not job.is_unanswered
            return job.is_stuck or (job.stage is Stage.BLOCKED and not is_excused)

        return {job.name: statuses.problem_of(job) for job in self._jobs if counts(job)}

    def _last_line(self) -> str:
        groups: dict[str, list[str]] = {}
        for job in self._jobs:
            groups.setdefault(_label(job, self._task.check_mode), []).append(job.name)
        return summary(groups) or "No certificates are listed."


def _label(job: Job, check_mode: bool) -> str:
    if change := statuses.change_of(job, check_mode):
        return change
    return {Stage.DONE: "Not due", Stage.BLOCKED: "Waiting for DNS", Stage.FAILED: "Failed"}.get(job.stage, "Not ready")
