"""Handshakes at the load balancer's own address: before the old certificate is detached, and before it is deleted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._https.options import RunOptions
from ..._https.verdict import Baseline, Outcome, Verdict, judge, warn_of_unproved
from ..._https.visit import Prober, Shown, Silence, Visit
from ..._problems import Problem
from ..._task import Task
from .conditions import Addresses
from .model import Certificate, address_to_visit
from .plan import Plan
from .steps import Note
from .timing import LONGEST_SPREAD, Timing

_CURE = (
    "No old certificate was deleted. Take any other certificate for the name off the proxy; if there is none, the "
    "new one had not reached the front ends, so run again, with a longer settle_time."
)


@dataclass
class Round:
    """What one round of handshakes holds against the names."""

    wrong: dict[str, Problem] = field(default_factory=dict)
    doubts: dict[str, Verdict] = field(default_factory=dict)
    old: set[str] = field(default_factory=set)  # the addresses that show a detached certificate, and not the target
    new: set[str] = field(default_factory=set)  # those that show the target for some name


class Visits:
    def __init__(self, task: Task, note: Note, timing: Timing, addresses: Addresses | None) -> None:
        options = task.options(RunOptions)
        self._task, self._note, self._timing, self._addresses = task, note, timing, addresses or {}
        self._on, self._waits = options.visit and not task.check_mode, options.wait
        self._rounds: dict[str, Round] = {}

    def forget(self) -> None:
        self._rounds.clear()

    def holding(self, plan: Plan) -> Round | None:
        """For a target that has had its settle_time: the round that holds up the next step, if one does."""
        stage = _stage(plan)
        if not self._on or stage in self._note.visits_passed or not self._is_due(plan):
            return None
        if stage not in self._rounds:
            self._rounds[stage] = self.ask(plan, plan.names)
        seen = self._rounds[stage]
        if seen.wrong or seen.old:
            return seen
        warn_of_unproved(self._task, seen.doubts)
        self._note.visits_passed.add(stage)
        return None

    def may_pass(self, plan: Plan, seen: Round) -> bool:
        """Whether it may still be a front end that lags."""
        if self._waits and self._timing.since(_stage(plan)) >= self._task.timeout(LONGEST_SPREAD):
            return False
        return not seen.wrong or self._timing.may_be_spreading(plan)

    def pause(self, plan: Plan) -> float:
        waited = self._timing.since(_stage(plan))
        return min(max(waited / 4, 0.25), 10, max(self._task.timeout(LONGEST_SPREAD) - waited, 0.1))

    def ask(self, plan: Plan, names: Sequence[str]) -> Round:
        """At one address of each proxy."""
        seen = Round()
        hosts = filter(None, (address_to_visit(self._addresses.get(key, ())) for key in plan.proxies))
        visits = [Visit(host, name) for host in hosts for name in names]
        if not (self._on and visits):
            return seen
        for visit, answer in zip(visits, self._prober.ask_all(visits), strict=True):
            # One lost handshake may be the network's doing.
            deserves_another = isinstance(answer, Silence) and _key(visit) in self._note.baselines and not seen.wrong
            self._take_in(plan, visit, self._prober.ask(visit) if deserves_another else answer, seen)
        seen.old -= seen.new
        return seen

    @cached_property
    def _prober(self) -> Prober:
        return Prober()

    def _take_in(self, plan: Plan, visit: Visit, answer: Shown | Silence, seen: Round) -> None:
        shown = _identify(plan, answer) if isinstance(answer, Shown) else None
        verdict = judge(visit, answer, self._note.baselines.get(_key(visit)))
        if isinstance(answer, Shown) and verdict.outcome < Outcome.WRONG:
            self._note.baselines.setdefault(_key(visit), Baseline(trusted=not answer.distrust))
        if shown is plan.target:
            seen.new.add(visit.host)
        if shown and shown.name in plan.outgoing:
            if not plan.swap:
                seen.old.add(visit.host)
                return
            if shown.covers(visit.name):  # of two for a name Google may choose either, even one that has expired
                return
        if verdict.outcome is Outcome.DOUBT:
            seen.doubts[visit.name] = verdict
        elif verdict.problem:
            which = f"{visit.host} shows {shown.name}." if shown else ""
            seen.wrong[visit.name] = replace(verdict.problem.reworded(which), cure=_CURE)

    def _is_due(self, plan: Plan) -> bool:
        """A run with nothing to write visits only where the cloud shows a cause for doubt."""
        timing = self._timing
        if plan.target is None:
            return False
        if plan.swap or plan.doomed or timing.arrived(plan) or any(map(timing.detached_in_this_run, plan.outgoing)):
            return True
        if any(cert.expired and any(map(cert.covers, plan.names)) for cert in plan.carried):
            return True
        return timing.may_be_unsettled(plan)


def _stage(plan: Plan) -> str:
    return f"visit {'before' if plan.swap else 'after'} {plan.target and plan.target.id}"


def _key(visit: Visit) -> str:
    return f"{visit.host} {visit.name}"


def _identify(plan: Plan, shown: Shown) -> Certificate | None:
    """By its names where Google shows no PEM. Of two that look alike, the one that is meant to be served."""

    def is_shown(cert: Certificate) -> bool:
        return cert.thumbprint == shown.thumbprint if cert.thumbprint else set(cert.domains) == set(shown.names)

    matches = [cert for cert in plan.resources.certificates.values() if cert.issued and is_shown(cert)]
    return min(matches, key=lambda cert: (cert is not plan.target, cert.name in plan.outgoing), default=None)
