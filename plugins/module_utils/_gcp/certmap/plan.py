"""The steps that are left for a whole map: for its names, for those that go, and for the map itself. Pure."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..._errors import Failure
from ..._https.front_end import Action, Step
from ..._https.removal import leaving_problem
from ..._https.target import Status
from ..._names import wildcard_over
from ..._problems import Problem, name_list
from .model import PRIMARY, Write
from .names import NamePlan
from .observed import Observed
from .primary import Primary, PrimaryPlanner
from .proxies import Switch, check_attachment, plan_switch
from .removal import Removal
from .steps import Job, after_others, to_await, to_write
from .way_back import check_way_back, plan_way_back

TIDYING = "certificate "  # begins the label of a chore that deletes one


class Plan:
    """It can't be made for a request that would take a name down: that raises a Failure."""

    def __init__(self, observed: Observed) -> None:
        _check(observed)
        self.observed, wanted = observed, observed.wanted
        self.names = {name: NamePlan(name, observed) for name in wanted.to_serve}
        going = {name for name in observed.leaving if name not in self._wildcards_in_use}
        self.primary = Primary() if wanted.remove_map else PrimaryPlanner(observed, going).plan()
        self.switch = plan_switch(observed, self.primary.ready) if self.names else Switch()
        chosen = {name: plan.certificate.id for name, plan in self.names.items() if plan.certificate}
        self.removal = Removal(observed, going, chosen, self.primary)

    def steps_for(self, name: str) -> list[Step]:
        """All that are left for a listed name."""
        return [job.step for job in self._jobs_for(name)]

    @cached_property
    def departures(self) -> dict[str, Job]:
        """The next step of each name that goes and has one."""
        return {name: job for name in self.observed.leaving if (job := self._departure(name))}

    @cached_property
    def chores(self) -> dict[str, Job]:
        """The steps of the map as a whole, by their labels."""
        own = plan_way_back(self.observed) if self.observed.wanted.remove_map else self._wait_before_the_switch()
        jobs = {f"map {self.observed.contents.map}": own, PRIMARY: self.primary.job}
        jobs |= {TIDYING + certificate: job for certificate, job in self.removal.tidying().items()}
        return {label: job for label, job in jobs.items() if job}

    @cached_property
    def next_jobs(self) -> dict[str, Job]:
        """By name or label."""
        unblocked = [name for name, plan in self.names.items() if not plan.blocker]
        listed = {name: jobs[0] for name in unblocked if (jobs := self._jobs_for(name))}
        return listed | self.departures | self.chores

    def writes_for(self, labels: list[str]) -> dict[Write, list[str]]:
        """The writes of these next steps, each with the labels that share it."""
        shared: dict[str, tuple[Write, list[str]]] = {}
        for label in labels:
            for write in self.next_jobs[label].writes if label in self.next_jobs else ():
                shared.setdefault(str(write), (write, []))[1].append(label)
        return dict(shared.values())

    def _jobs_for(self, name: str) -> tuple[Job, ...]:
        own = self.names[name].jobs
        return (*own, self._attaching(name)) if self.observed.unattached else own

    def _attaching(self, name: str) -> Job:
        """The write that switches a proxy changes every name's certificate, so it is a step of each."""
        problem = Problem("not_attached", f"{name} is in the map, which is not attached yet.", self._what_the_map_lacks)
        if not self.switch.writes:
            return after_others(Action.ATTACH, problem)
        job = to_write(Action.ATTACH, problem, *self.switch.writes)
        return replace(job, step=replace(job.step, changes_certificate=True))

    @cached_property
    def _what_the_map_lacks(self) -> str:
        if not self.switch.lacking:
            return ""
        lacking = name_list(self.switch.lacking, 300)
        waits = f"Classic certificates go on serving until the map has active entries for {lacking}."
        return f"{waits} {self.primary.failure.message}" if self.primary.failure else waits

    def _wait_before_the_switch(self) -> Job | None:
        contents = self.observed.contents
        if self.switch.until:
            problem = Problem("not_attached", f"The entries of {contents.map} have yet to reach every server.")
            return to_await(Action.ATTACH, problem, self.switch.until)
        entries = filter(None, map(contents.entry_for, self.switch.lacking))
        if pending := [entry.name for entry in entries if not entry.active]:
            problem = Problem("entry_pending", f"The map's entries for {name_list(pending)} are not active yet.")
            return to_await(Action.BIND, problem)
        return None

    def _departure(self, name: str) -> Job | None:
        if name in self._wildcards_in_use:
            return self._wildcards_in_use[name]
        if self.observed.wanted.remove_map and name in self.observed.contents.by_name:
            return after_others(Action.REMOVE, leaving_problem(name))
        return self.removal.job_for(name)

    @cached_property
    def _wildcards_in_use(self) -> dict[str, Job]:
        """A wildcard stays while a listed name may still live on it."""
        observed, jobs = self.observed, {}
        for name, plan in self.names.items():
            wildcard = wildcard_over(name)
            if wildcard not in observed.leaving or wildcard not in observed.contents.by_name:
                continue
            problem = Problem("leaving", f"{wildcard} stays until {name} is served by its own entry.")
            if plan.jobs:
                jobs[wildcard] = after_others(Action.REMOVE, problem)
            elif name in observed.unproved and observed.spread_by(name) > observed.now:
                waiting = Step(Action.REMOVE, Status.ISSUING, problem, under_way=True, until=observed.spread_by(name))
                jobs.setdefault(wildcard, Job(waiting))
        return jobs


def _check(observed: Observed) -> None:
    wanted = observed.wanted
    if missing := [key for key in wanted.proxies if key not in observed.compute.proxies]:
        raise Failure("not_found", f"The project has no global {name_list(missing)}. Check the name and the project.")
    if wanted.remove_map:
        check_way_back(observed)
    elif wanted.to_serve:
        check_attachment(observed)
