"""An HTTPS role with `acme`: its lifecycle, and beside it the issuer of the certificates that its names wait for."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace

from .._azure.vault_urls import SecretUrl
from .._https.dns_queue import DnsQueue
from .._https.front_end import FrontEnd
from .._https.lifecycle import Lifecycle
from .._https.memory import Memory
from .._https.options import RunOptions
from .._https.target import NameStatus, Phase, Report, Status
from .._problems import Problem, summary
from .._task import Task
from .._wait import polls
from . import statuses
from .issuer import Issuer
from .options import Settings
from .progress import Job, Stage
from .supply import Supply

_SCHEDULE = "Its certificate is from ACME, so this role must run every day to renew it."


@dataclass(frozen=True)
class _Given:
    acme: Settings = field(default_factory=Settings)


def open_issuer(task: Task, memory: Memory, dns: DnsQueue) -> tuple[Issuer, Supply]:
    settings = task.options(_Given).acme.checked()
    issuer = Issuer(task, settings, memory.acme, dns)

    def url_of(name: str) -> SecretUrl:
        return issuer.services.vault.secret_url(name)  # so the vault is opened only when a name needs it

    return issuer, Supply(settings, issuer.read, url_of)


class Serving:
    """A target. The front end lists the step OBTAIN for a name, which the lifecycle leaves to the issuer."""

    def __init__(
        self, task: Task, front: FrontEnd, memory: Memory, dns: DnsQueue, issuer: Issuer, supply: Supply
    ) -> None:
        self._task, self._memory, self._dns, self._issuer, self._supply = task, memory, dns, issuer, supply
        self._lifecycle = Lifecycle(task, front, memory, dns)
        self._shown = {job.name for job in self._jobs() if statuses.was_issued(job)}  # in an earlier pass's diff
        self._pursue()
        if task.check_mode:
            issuer.foresee()

    def report(self) -> Report:
        self._pursue()
        task, issuer, report = self._task, self._issuer, self._lifecycle.report()
        jobs = self._jobs()
        task.changed |= task.check_mode and any(job.stage is Stage.CLEARED for job in jobs)
        self._add_to_diff([job for job in jobs if job.name not in self._shown])
        names = [self._with_its_jobs(name) for name in report.names]
        entries = [statuses.as_result(job, issuer.services.vault.secret_url(job.name), task.check_mode) for job in jobs]
        unpromised = {name.name for name in names if name.status is not Status.LIVE and not name.promised}
        return replace(
            report,
            names=names,
            ready=[name for name in report.ready if name not in unpromised],
            problems=self._problems(report),
            failure=report.failure or self._memory.acme.failure,
            phase=self._phase(report.phase),
            withdraw=[*report.withdraw, *issuer.to_withdraw()],
            locate=[*report.locate, *issuer.unlocated],
            notices=[*report.notices, *self._notices(jobs)],
            result={**report.result, "certificates": entries},
        )

    def advance(self, until: float) -> None:
        issuer, lifecycle = self._issuer, self._lifecycle
        if not (issuer.phase() or issuer.awaited()) or (lifecycle.plan.due and not self._issuer_goes_first()):
            lifecycle.advance(until)
            return
        announced = self.report().phase
        for elapsed in polls(math.inf):
            if elapsed:
                issuer.look_again()
            issuer.work()
            lifecycle.look_again()
            issuer.drop_all_but(self._jobs())
            report = self.report()
            has_moved_on = report.phase is None or announced is None or report.phase.what != announced.what
            if has_moved_on or self._dns.is_due(report) or time.time() >= until:
                return

    def _jobs(self) -> list[Job]:
        """A first certificate is not ordered for a name that has failed for another cause."""
        decisions, jobs = self._lifecycle.plan.decisions, {}
        for name, job in self._offered():
            if job.held or job.stage is not Stage.DUE or not decisions[name].has_failed:
                jobs[job.name] = job
        return list(jobs.values())

    def _offered(self) -> list[tuple[str, Job]]:
        return [(name, job) for name, jobs in self._supply.offered.items() for job in jobs.values()]

    def _pursue(self) -> None:
        if self._issuer.pursue(self._jobs()):
            self._lifecycle.plan_again()

    def _issuer_goes_first(self) -> bool:
        """So that its names share the front end's next write. Not while a name may be down for a takeover."""
        return self._issuer.is_making_headway() and not self._memory.dns.replaced

    def _phase(self, front: Phase | None) -> Phase | None:
        if front and self._lifecycle.plan.due and not self._issuer_goes_first():
            return front
        return self._issuer.phase() or front or self._issuer.waiting_phase()

    def _problems(self, report: Report) -> dict[str, Problem]:
        """A renewal that is stuck fails the run, though its name is served. An owner's delay need not."""
        problems, decisions = dict(report.problems), self._lifecycle.plan.decisions
        for name, job in self._offered():
            only_waits = job.stage is Stage.BLOCKED and not job.is_unanswered and not decisions[name].has_failed
            if job.is_stuck:
                problems.setdefault(name, statuses.problem_of(job))
            elif only_waits and not self._task.options(RunOptions).wait:
                problems.pop(name, None)
        return problems

    def _with_its_jobs(self, name: NameStatus) -> NameStatus:
        jobs = () if name.leaving else self._supply.offered.get(name.name, {}).values()
        for job in jobs:
            name = replace(name, publish=tuple(dict.fromkeys([*name.publish, *job.records_to_make])))
            if job.is_stuck and name.status is Status.LIVE:
                name = replace(name, status=statuses.status_of(job), problem=statuses.problem_of(job))
            if job.is_stuck or job.stage is Stage.BLOCKED:
                name = replace(name, promised=False)
        is_live = bool(jobs) and name.status is Status.LIVE
        return replace(name, problem=name.problem.reworded(after=_SCHEDULE)) if is_live else name

    def _add_to_diff(self, jobs: list[Job]) -> None:
        before, after = statuses.diff(jobs, self._task.check_mode)
        if after and (diff := self._task.result.get("diff")):
            self._task.show_diff(diff["before"] | {"certificates": before}, diff["after"] | {"certificates": after})

    def _notices(self, jobs: list[Job]) -> list[str]:
        groups: dict[str, list[str]] = {}
        for job in jobs:
            if change := statuses.change_of(job, self._task.check_mode):
                groups.setdefault(f"{change} by ACME", []).append(job.name)
        return [f"{summary(groups)} Run this role every day from now on: it renews them."] if groups else []
