"""key_vault_acme with state: absent. The vault keeps a deleted certificate for a while, and nothing is purged."""

from __future__ import annotations

from collections.abc import Sequence

from .._errors import CloudError
from .._https.target import NameStatus, Phase, Report, Status
from .._problems import Problem, name_list, summary
from .._task import Json, Task
from .._wait import in_parallel
from .options import Settings, Wanted
from .progress import Job, Note, Stage
from .services import Services
from .survey import Survey


class Deletion:
    """Deletes those that have our mark, unless a visitor is still shown them."""

    def __init__(self, task: Task, settings: Settings, wanted: Sequence[Wanted], note: Note) -> None:
        self._task, self._services = task, Services(task, settings, note)
        if not note.jobs:
            survey = Survey(self._services)
            note.jobs = {job.name: job for job in survey.read(wanted)}
            in_parallel(lambda job: _judge(job, survey), note.jobs.values())
        self._jobs = list(note.jobs.values())
        self._due = [job for job in self._jobs if job.stage is Stage.DUE]

    def report(self) -> Report:
        task = self._task
        task.changed |= task.check_mode and bool(self._due)
        task.show_diff({job.name: {"domains": list(job.domains)} for job in self._due if self._has_gone(job)}, {})
        deleted = [job for job in self._jobs if job.exists and self._has_gone(job)]
        failed = {job.name: job.problem for job in self._jobs if job.problem}
        return Report(
            names=[NameStatus(name, *self._status(job), leaving=True) for job in self._jobs for name in job.domains],
            ready=[domain for job in self._jobs if self._has_gone(job) for domain in job.domains],
            problems=failed,
            phase=self._phase(),
            removed=[domain for job in deleted for domain in job.domains],
            result={"certificates": [self._entry(job) for job in self._jobs]},
            last_line=self._last_line(deleted, list(failed)),
            artifact_key=self._services.settings.vault,
        )

    def advance(self, until: float) -> None:
        in_parallel(self._delete, [job for job in self._jobs if job.stage is Stage.DUE])

    def _phase(self) -> Phase | None:
        left = [job.name for job in self._jobs if job.stage is Stage.DUE]
        if self._task.check_mode or not left:
            return None
        return Phase("Deleting the certificates", left, "a few seconds")

    def _last_line(self, deleted: Sequence[Job], failed: Sequence[str]) -> str:
        label = "Would delete" if self._task.check_mode else "Deleted"
        return summary({label: [job.name for job in deleted], "Failed": failed}) or "Nothing changed."

    def _delete(self, job: Job) -> None:
        try:
            self._services.vault.delete(job.name)
        except CloudError as error:
            job.fail(Problem(error.reason, str(error)))
            return
        self._task.changed = True
        job.move_to(Stage.DONE)

    def _has_gone(self, job: Job) -> bool:
        return job.stage is Stage.DONE or (job.stage is Stage.DUE and self._task.check_mode)

    def _status(self, job: Job) -> tuple[Status, Problem]:
        if job.problem:
            return Status.FAILED, job.problem
        if self._has_gone(job):
            return Status.ABSENT, Problem("removed", f"{job.name} is not in the vault.")
        return Status.PENDING, Problem("leaving", f"{job.name} is to be deleted.")

    def _entry(self, job: Job) -> Json:
        status, problem = self._status(job)
        entry = {"name": job.name, "domains": list(job.domains), "status": status.value, **problem.as_result()}
        return entry | dict.fromkeys(("secret_id", "not_after", "renew_at"))


def _judge(job: Job, survey: Survey) -> None:
    if not job.exists or job.stage is Stage.FAILED:
        return
    if served := survey.in_use(job, job.held.domains if job.held else ()):
        found = f"Visitors to {name_list(served, 200)} are still shown the certificate {job.name}."
        job.fail(Problem("certificate_in_use", found, "Take it off the front end first, or set visit: false."))
    else:
        job.move_to(Stage.DUE)
