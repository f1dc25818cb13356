"""Makes the plan for a whole run at one moment: every name's decision, and which of them the run still waits for."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._errors import Failure
from .._task import Task
from .case import Case
from .deadlines import Deadlines
from .decision import Decision, Wait, failed, for_setback, for_step
from .dns_queue import DnsQueue
from .dns_reader import DnsReader
from .forecast import Forecast, forecast
from .front_end import FrontEnd, Goal, Request, Step
from .memory import Memory, Progress
from .moving import OldHosts
from .options import DnsWriter, RunOptions, Takeover
from .removal import Leaver, Removal
from .rules import decide
from .sources import Sources
from .target import Status
from .together import wildcards_still_needed, with_aliases, within_limits


@dataclass
class Plan:
    cases: dict[str, Case] = field(default_factory=dict)  # the listed names
    leavers: dict[str, Leaver] = field(default_factory=dict)
    decisions: dict[str, Decision] = field(default_factory=dict)  # for both, and for the front end's chores
    awaited: list[str] = field(default_factory=list)
    forecasts: dict[str, Forecast] = field(default_factory=dict)  # in check mode
    awaits_addresses: bool = True

    @property
    def due(self) -> dict[str, Step]:
        return {name: decision.step for name, decision in self.decisions.items() if decision.due and decision.step}

    @property
    def under_way(self) -> dict[str, Step]:
        """The awaited steps that the cloud is at, or has put off."""
        steps = {}
        for name in self.awaited:
            decision = self.decisions[name]
            if decision.step and (decision.step.under_way or decision.waits_for is Wait.CLOUD):
                steps[name] = decision.step
        return steps

    def has_reached_goal(self, name: str) -> bool:
        """Whether a listed name is as the task asks."""
        case = self.cases[name]
        if case.goal is Goal.LIVE:
            decision = self.decisions[name]
            return decision.status is Status.LIVE or (decision.lacks_only_address and not self.awaits_addresses)
        has_step_left = any(case.goal.includes(step) for step in case.arrival.steps)
        has_failed = case.progress.setback is not None and case.progress.setback.retry is None
        return not (has_step_left or has_failed or case.progress.watch)

    def is_promised(self, name: str) -> bool:
        return name in self.forecasts and self.forecasts[name].promised


class Planner:
    """Reads what the front end and DNS say, and puts it to the rules. It never writes."""

    def __init__(
        self, task: Task, options: RunOptions, front: FrontEnd, memory: Memory, dns: DnsQueue, reader: DnsReader
    ) -> None:
        self._task, self._options, self._front, self._memory = task, options, front, memory
        self._dns, self._reader = dns, reader
        self.deadlines = Deadlines(task, options, front, memory, dns)
        self._removal = Removal(task, options, front, memory, dns, reader)
        self._names = [] if options.absent else list(front.listed)
        self.sources = Sources(task, front, reader, self._names, options.take_from)
        self.old_hosts = OldHosts(task, options, memory, dns, self.sources)
        if not options.absent:
            missing = front.read_for_arrivals(reader.answers(self._names))
            if missing and not task.check_mode:  # there an earlier task is taken to make it
                raise Failure(missing.reason, missing.message)
        if self._removal.goes_first:
            self._removal.begin()

    def plan(self) -> Plan:
        plan = Plan(self._cases(), awaits_addresses=self._front.awaits_addresses)
        self._decide_for_listed(plan)
        plan.leavers = self._removal.leavers()
        self._add(plan, {name: leaver.decision for name, leaver in plan.leavers.items()})
        self._add(plan, {label: self._for_chore(label, step) for label, step in self._front.chores().items()})
        may_purge = self._removal.is_waiting and self._is_quiet(plan)
        if may_purge and self._removal.begin_once_served(self._unserved(plan)):
            return self.plan()  # the chores may depend on what goes
        return plan

    def records_due(self, plan: Plan) -> list[str]:
        """The names that have records to hand over."""
        making = [name for name in plan.cases if self._dns.unsent(plan.decisions[name].publish)]
        removing = [name for name, leaver in plan.leavers.items() if self._dns.unsent(leaver.withdraw, present=False)]
        moved = [name for name in plan.cases if self._dns.unsent(plan.decisions[name].withdraw, present=False)]
        return [*making, *removing, *moved]

    def _cases(self) -> dict[str, Case]:
        options, front = self._options, self._front
        if options.absent:
            return {}
        answers = self._reader.answers(self._names)
        certificate_first = options.dns_takeover is Takeover.AFTER_CERTIFICATE
        unproved = {name for name, progress in self._memory.progress.items() if progress.is_unproved}
        moving = self.sources.moving(answers)
        request = Request(answers, certificate_first, self._memory.leaving or (), unproved, moving)
        arrivals = self.sources.with_old_hosts(front.arrivals(request), answers)
        evidence = self._reader.evidence(arrivals)
        now, nothing_yet = time.time(), Progress()
        may_try_move = (options.visit or front.visits_before_every_move) and not self._task.check_mode
        return {
            name: Case(
                name=name,
                arrival=arrivals[name],
                dns=answers[name],
                evidence=evidence[name],
                now=now,
                goal=front.goal,
                asked_takeover=options.dns_takeover,
                behind_proxy=options.is_behind_proxy(name),
                ours=self._dns.writes(name),
                zone_retypes_with_a_gap=options.dns is DnsWriter.AZURE and self._dns.writes(name),
                zone_refusal=self._dns.refusal(arrivals[name].records),
                may_visit=options.visit,
                may_try_move=may_try_move,
                progress=self._memory.progress.get(name, nothing_yet),
            )
            for name in self._names
        }

    def _decide_for_listed(self, plan: Plan) -> None:
        decisions = within_limits(plan.cases, {name: decide(case) for name, case in plan.cases.items()})
        if self._task.check_mode:
            plan.forecasts = {name: forecast(case, decisions[name]) for name, case in plan.cases.items()}
            decisions = {name: foreseen.decision for name, foreseen in plan.forecasts.items()}
        decisions = with_aliases(plan.cases, decisions)
        needed = wildcards_still_needed(plan.cases).union(self._options.wildcards_in_use)
        for name, case in plan.cases.items():
            decisions[name] = self.old_hosts.decide(case, decisions[name], may_release=name not in needed)
        self._add(plan, decisions)

    def _for_chore(self, label: str, step: Step) -> Decision:
        if step.status is Status.FAILED:
            return failed(step.problem)
        progress = self._memory.progress.get(label, Progress())
        return for_setback(progress.setback, step, time.time()) or for_step(step)

    def _add(self, plan: Plan, decisions: Mapping[str, Decision]) -> None:
        for name, decision in decisions.items():
            plan.decisions[name] = decision
            if self._memory.failure:
                plan.decisions[name] = replace(decision, due=False, publish=())
            elif not self._is_a_modules_finished_name(plan, name):
                plan.decisions[name], is_awaited = self.deadlines.apply(name, decision)
                plan.awaited += [name] if is_awaited else []

    def _is_a_modules_finished_name(self, plan: Plan, name: str) -> bool:
        is_module = self._front.goal is not Goal.LIVE or not plan.awaits_addresses
        return is_module and name in plan.cases and plan.has_reached_goal(name)

    def _is_quiet(self, plan: Plan) -> bool:
        """Whether the run can do no more for the listed names."""
        if self._memory.failure or self.records_due(plan):
            return False
        return self._task.check_mode or not (plan.due or plan.awaited)

    def _unserved(self, plan: Plan) -> Sequence[str]:
        """A name that is merely added will not serve, whatever check mode expects of it."""
        will_serve = plan.is_promised if self._front.goal is not Goal.ADDED else lambda _name: False
        return [name for name, case in plan.cases.items() if not case.is_serving and not will_serve(name)]


def waits_for(plan: Plan, *kinds: Wait) -> list[str]:
    """The awaited names that wait for one of these things."""
    return [name for name in plan.awaited if plan.decisions[name].waits_for in kinds]
