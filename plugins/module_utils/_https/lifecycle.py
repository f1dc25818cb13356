"""The one loop: take the steps that are due, visit what changed, wait for what is not ready, and look again."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from .._dns.resolver import Resolver
from .._errors import Failure, TimedOut, Transient
from .._names import is_pattern
from .._problems import Problem
from .._task import Task
from .._wait import polls
from .deadlines import LONGEST_HOLD, Hold, Straggler
from .decision import Wait
from .dns_queue import DnsQueue
from .dns_reader import DnsReader
from .front_end import Action, FrontEnd, Refusal, Step, Work
from .memory import Memory
from .moving import PutBack
from .options import RunOptions
from .phases import Batch, batches, next_phase
from .plan import Plan, Planner, waits_for
from .reporting import Reporter
from .sources import OLD_HOST_WORK
from .target import Phase, Report
from .watching import Watcher


class Lifecycle:
    """Takes a front end's names to their goal."""

    def __init__(self, task: Task, front: FrontEnd, memory: Memory, dns: DnsQueue) -> None:
        options = task.options(RunOptions)
        memory.started = memory.started or time.time()
        self._task, self._front, self._memory, self._dns = task, front, memory, dns
        self._reader = DnsReader(Resolver.for_task(task), front, options.dns_check)
        self._planner = Planner(task, options, front, memory, dns, self._reader)
        self._watcher = Watcher(task, options, front, memory)
        self._put_back = PutBack(options, memory, dns, self._reader.resolver)
        self._reporter = Reporter(task, options, front, memory)
        self._work = {**front.work, **OLD_HOST_WORK}
        self._holds: dict[Work | None, Hold] = defaultdict(Hold)  # None holds records
        self._has_waited = False
        self._plan: Plan | None = None
        self._require_rights()
        self._visit()

    @property
    def plan(self) -> Plan:
        """The present plan. It is made again after whatever may change it."""
        if self._plan is None:
            self._plan = self._planner.plan()
            if not self._task.check_mode and self._put_back.settle(self._plan.cases, self._plan.decisions):
                self._plan = self._planner.plan()
        return self._plan

    def report(self) -> Report:
        if self._dns.has_news():
            self._plan = None
        self._planner.old_hosts.warn_of_unseen(self.plan.cases, self.plan.decisions)
        report = self._reporter.report(self.plan, self._phase())
        failing = self._failing_aliases(report.held)
        return replace(report, held=[name for name in report.held if name not in failing])

    def advance(self, until: float = math.inf) -> None:
        announced = self._phase()
        for elapsed in polls(math.inf, self._front.longest_pause()):
            if elapsed:
                self.look_again()
            if self._must_tell_the_role(announced):
                return
            if self._take_a_batch():
                return
            is_holding = bool(self.plan.due or self._planner.records_due(self.plan))
            if not is_holding and not self.plan.awaited:
                self._read_back()
                return
            if not is_holding and time.time() >= until:
                return

    def _phase(self) -> Phase | None:
        if self._task.check_mode:
            return None
        return next_phase(self.plan, self._work, self._task.timeout())

    def _failing_aliases(self, held: Sequence[str]) -> Collection[str]:
        """Unlisted names that would follow a record which is about to move, and then get an error here."""
        plan, options = self.plan, self._task.options(RunOptions)
        due = [name for name in self._planner.records_due(plan) if name in plan.cases]
        moving = {name for name in due if plan.cases[name].may_be_elsewhere and plan.decisions[name].publish}
        if not (moving and options.visit and self._front.has_backends):
            return ()
        unlisted = [name for name in held if name not in plan.cases]
        answers = self._reader.answers([name for name in unlisted if not is_pattern(name)])
        following = [name for name in unlisted if name not in answers or not moving.isdisjoint(answers[name].chain)]
        return self._front.failing(following) if following else ()

    def _require_rights(self) -> None:
        """Before any write, where a name is about to be down until it has its certificate."""
        if self._task.check_mode or self._memory.rights_checked:
            return
        going_ahead = [name for name in self.plan.cases if not self.plan.decisions[name].has_failed]
        if exposed := [name for name in going_ahead if self.plan.cases[name].moves_with_a_gap]:
            self._front.require_rights(exposed)
            self._memory.rights_checked = True

    def _must_tell_the_role(self, announced: Phase | None) -> bool:
        """Whether there are records to hand over, or the reader should hear that a slow step is about to start."""
        if self._dns.is_to_put_back(self._reporter.put_back(self.plan)):
            return True
        if names := self._planner.records_due(self.plan):
            coming = [name for name in waits_for(self.plan, Wait.CLOUD) if self._yields_records(name)]
            if not self._holds[None].keeps(len(names), self._stragglers(coming)):
                del self._holds[None]
                return True
        phase = self._phase()
        return phase is not None and phase.blocking and announced is not None and phase.what != announced.what

    def _take_a_batch(self) -> bool:
        """Take the first batch that waits for no straggler. Returns whether there was one."""
        if self._planner.records_due(self.plan):  # they are held for a moment, and every step comes after them
            return False
        for batch in batches(self.plan, self._work):
            if not self._is_held(batch):
                self._holds.pop(batch.work, None)
                with self._planner.deadlines.stopped():
                    self._take(batch.first_part())
                self._visit()
                return True
        return False

    def _take(self, steps: Mapping[str, Step]) -> None:
        if any(step.action in OLD_HOST_WORK for step in steps.values()):
            self._plan = None
            self._planner.deadlines.set_aside(self._planner.old_hosts.take(steps))
            return
        cases = self.plan.cases
        changing = [name for name, step in steps.items() if step.changes_certificate]
        before = self._watcher.look_before([cases[name] for name in changing])
        self._plan = None
        try:
            refusals = self._front.take(steps)
        except Failure as error:
            self._fail_after_putting_back(error)
            return
        self._planner.deadlines.set_aside(refusals)
        for name in steps.keys() - refusals.keys():
            self._memory.of(name).written = True
        self._watcher.watch_after_write([name for name in changing if name not in refusals], before)

    def _fail_after_putting_back(self, error: Failure) -> None:
        """A refusal for good ends the run. If names are down for it, the role must first put their records back."""
        exposed = self._put_back.exposed(self.plan.cases)
        if not exposed or isinstance(error, (Transient, TimedOut)):
            raise error
        self._memory.failure = Problem(error.reason, str(error))
        self._planner.deadlines.set_aside(dict.fromkeys(exposed, Refusal(self._memory.failure)))
        self._plan = None

    def _visit(self) -> None:
        if self._watcher.look(self.plan.cases):
            self._plan = None

    def plan_again(self) -> None:
        """For a caller that has changed what the front end goes by."""
        self._plan = None

    def look_again(self) -> None:
        """Read again what the run is waiting for."""
        plan, self._plan = self.plan, None
        if under_way := plan.under_way:
            self._planner.deadlines.set_aside(self._front.look_again(under_way))
        self._reader.forget(waits_for(plan, Wait.RECORDS, Wait.ANSWER, Wait.CLOUD_RESOLVER))
        self._reader.forget(_about_to_be_released(plan))
        self._has_waited = True
        self._require_rights()
        self._visit()

    def _read_back(self) -> None:
        """Success is read back, and a rival may have written while we waited."""
        if self._has_waited:
            self._front.read_again()
            self._has_waited, self._plan = False, None

    def _is_held(self, batch: Batch) -> bool:
        if not batch.work.gathers:
            return False
        actions = {step.action for step in batch.steps.values()}
        behind = [name for name in self.plan.awaited if self._action_after_the_wait(name) in actions]
        return self._holds[batch.work].keeps(len(batch.steps), self._stragglers(behind))

    def _action_after_the_wait(self, name: str) -> Action | None:
        """For a name whose wait should end soon. Nobody knows when someone else's records will come."""
        decision, case = self.plan.decisions[name], self.plan.cases.get(name)
        if case is None or decision.step is None:
            return None
        if decision.waits_for is Wait.CLOUD:
            following = [step for step in case.arrival.steps if not step.under_way]
            return following[0].action if following else None
        is_fresh = self._planner.deadlines.waited(name, decision) < LONGEST_HOLD
        return decision.step.action if case.ours and is_fresh else None

    def _yields_records(self, name: str) -> bool:
        step = self.plan.decisions[name].step
        return step is not None and step.yields_records

    def _stragglers(self, names: Iterable[str]) -> list[Straggler]:
        return [self._planner.deadlines.straggler(name, self.plan.decisions[name]) for name in names]


def _about_to_be_released(plan: Plan) -> list[str]:
    """DNS is asked about them once more, as someone may have pointed them back meanwhile."""
    steps = {name: plan.decisions[name].step for name in waits_for(plan, Wait.CACHES)}
    return [name for name, step in steps.items() if step and step.until <= time.time()]
