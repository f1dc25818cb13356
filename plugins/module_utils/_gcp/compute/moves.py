"""The DNS side of a rotation. The engine's rules decide when each name's address may be made, or must go back."""

from __future__ import annotations

import time
from dataclasses import replace

from ..._https.case import Case, Leads
from ..._https.decision import Decision
from ..._https.dns_queue import DnsQueue
from ..._https.dns_reader import Evidence
from ..._https.forecast import forecast
from ..._https.front_end import Action, Arrival, Step
from ..._https.memory import Memory
from ..._https.options import Takeover
from ..._https.rules import decide, no_move_without_gap
from ..._https.target import Status
from ..._problems import Problem
from .apply import Rotation
from .checks import Obstacle
from .conditions import needed_records
from .result import Conclusion
from .status import given_up
from .steps import Phase

_PENDING = Problem("certificate_pending", "Google has yet to issue the certificate.")
_BEFORE_THE_MOVE = Step(Action.ADD, Status.ISSUING, _PENDING)
_AFTER_THE_MOVE = Step(Action.ISSUE, Status.ISSUING, _PENDING, under_way=True, needs_address=True)
_USE_A_MAP = "Use the role gcp_certmap_https"
_GAP = "up to 90 min"


class Moves:
    """One look at the names that the task adds."""

    def __init__(self, run: Rotation, memory: Memory, dns: DnsQueue) -> None:
        self._run, self._memory, self._dns = run, memory, dns
        self._obstacles, self._moving, self._conclusion = run.obstacles, run.moving, Conclusion(run)
        self.cases = {name: self._case(name) for name in run.wanted.adding if name in run.checks}
        self.decisions = {name: self._decide(case) for name, case in self.cases.items()}

    def refused(self) -> dict[str, Problem]:
        """The names whose record may not be made, or could not."""
        failed = [name for name, case in self.cases.items() if self.decisions[name].has_failed]
        by_dns = [name for name in failed if not self.cases[name].arrival.blocker or self._memory.of(name).setback]
        return {name: problem for name in by_dns if (problem := self.decisions[name].problem)}

    def due(self) -> list[str]:
        """The names whose records are lacking and may be made now."""
        return [name for name, decision in self.decisions.items() if decision.publish]

    def gap(self, name: str) -> str:
        """For how long the site is down, if the address that is asked for now takes it from its old host."""
        case = self.cases[name]
        if not (self.decisions[name].publish and case.leads is Leads.ELSEWHERE and case.needs_address_first):
            return ""
        others = len(self._moving) - 1
        return f"{_GAP}, once {others} more that share the certificate have moved too" if others > 0 else _GAP

    def as_stranded(self) -> dict[str, Decision]:
        """The decisions of a run that is over. A cause that lasts fails every name, since they share a certificate."""
        if not (cause := self._lasting_cause()):
            return self.decisions
        unserved = self._run.note.unserved
        own = {name: decision for name, decision in self.decisions.items() if decision.has_failed}
        return {name: Decision(Status.FAILED, unserved.get(name, cause)) for name in self.decisions} | own

    def _lasting_cause(self) -> Problem | None:
        run = self._run
        if run.given_up:
            return given_up(run.given_up)
        causes = [self._memory.failure, *run.note.unserved.values(), *run.refused.values()]
        if run.step.kind is Phase.BLOCKED:
            causes += [
                check.problem for check in run.checks.values() if check.obstacle in (Obstacle.CAA, Obstacle.CLOSED)
            ]
        return next(filter(None, causes), None)

    def _case(self, name: str) -> Case:
        run, check = self._run, self._run.checks[name]
        records = tuple(needed_records(name, run.plan.proxies, run.addresses))
        is_up_to_dns = check.obstacle is None or check.obstacle.waits_for_dns
        arrival = Arrival(
            steps=self._steps(name),
            blocker=None if is_up_to_dns else check.problem,
            address=records,
            address_unknown=not records,
            reaches=check.reaches,
            renews_by_address=True,
            served=self._conclusion.is_served(name),
        )
        return Case(
            name=name,
            arrival=arrival,
            dns=check.seen,
            evidence=Evidence(error=check.problem if check.obstacle is Obstacle.UNANSWERED else None),
            now=time.time(),
            asked_takeover=run.options.dns_takeover,
            behind_proxy=run.options.is_behind_proxy(name),
            ours=self._dns.writes(name),
            zone_refusal=self._dns.refusal(records),
            progress=self._memory.of(name),
        )

    def _steps(self, name: str) -> tuple[Step, ...]:
        """The rotation, as far as it bears on the name's address."""
        run = self._run
        if run.plan.unissued:
            return (_AFTER_THE_MOVE,) if self._lacks_only_the_move(name) else (_BEFORE_THE_MOVE, _AFTER_THE_MOVE)
        is_in_service = run.plan.attached and run.step.kind is not Phase.SETTLING
        return () if is_in_service else (_BEFORE_THE_MOVE,)

    def _lacks_only_the_move(self, name: str) -> bool:
        """A live name moves last: once nothing else can keep it without a certificate. Ours wait for customers'."""
        run = self._run
        if not run.plan.attached or run.refused or run.given_up or self._obstacles.keys() - self._moving:
            return False
        return not self._dns.writes(name) or all(map(self._dns.writes, self._moving))

    def _decide(self, case: Case) -> Decision:
        decision = decide(case)
        if decision.has_failed:
            return self._with_own_cure(case, decision)
        if case.leads is Leads.UNCHECKED and not self._run.plan.unissued:  # Google has seen it lead here
            return replace(decision, publish=())
        if self._run.task.check_mode and not self._run.refused:
            return forecast(case, decision).decision
        return decision

    def _with_own_cure(self, case: Case, decision: Decision) -> Decision:
        """The engine's cures speak of an own certificate, and of a move with no gap. Here that takes a map."""
        if case.arrival.blocker or case.zone_refusal or case.progress.setback or decision.problem is None:
            return decision
        if case.behind_proxy:
            return replace(decision, problem=replace(decision.problem, cure=f"{_USE_A_MAP}."))
        gap = no_move_without_gap(case.name, f"{_USE_A_MAP}, or set dns_takeover: now.")
        if case.takeover is Takeover.AFTER_CERTIFICATE:
            return replace(decision, problem=gap)
        cure = "To replace that record, set dns_takeover: now. The name is then down until its certificate is served."
        return replace(decision, problem=replace(decision.problem, cure=f"{cure} {_USE_A_MAP} for a move with no gap."))
