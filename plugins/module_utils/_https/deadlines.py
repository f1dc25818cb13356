"""Which waits a run sits out, for how long, and when a due step waits for stragglers."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from .._task import Task
from .decision import Decision, Wait
from .dns_queue import DnsQueue
from .front_end import FrontEnd, Goal, Refusal
from .memory import Memory, Setback
from .options import RunOptions
from .target import Status

LONGEST_HOLD = 120.0

DNS_HICCUP = 60  # seconds for which a look-up that fails is tried again, even where nothing else is waited for
_UNANSWERED = "unanswered"
_LEAST_PATIENCE = {Status.ISSUING: 3.5, Status.WAITING_FOR_DNS: 10.0}


class Deadlines:
    def __init__(self, task: Task, options: RunOptions, front: FrontEnd, memory: Memory, dns: DnsQueue) -> None:
        self._task, self._options, self._front, self._memory, self._dns = task, options, front, memory, dns

    def set_aside(self, refusals: Mapping[str, Refusal]) -> None:
        """For the rest of the run, or for a pause that grows with the run."""
        now = time.time()
        pause = min(max((now - self._memory.started) / 8, 2), 30)
        for name, refusal in refusals.items():
            until = now + max(pause, refusal.retry_after) if refusal.retry else None
            self._memory.of(name).setback = Setback(refusal.problem, refusal.retry, until)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Nothing is looked at while the run writes, so that time counts towards no wait."""
        began = time.time()
        yield
        taken = time.time() - began
        for progress in self._memory.progress.values():
            progress.since = {wait: since + taken for wait, since in progress.since.items()}

    def apply(self, name: str, decision: Decision) -> tuple[Decision, bool]:
        """The decision, saying so if its wait is over; and whether the run still waits for the name."""
        if decision.waits_for is not Wait.ANSWER and name in self._memory.progress:
            self._memory.of(name).since.pop(_UNANSWERED, None)  # failures are timed from the first in a row
        if not self._is_waited_for(name, decision):
            return decision, False
        if self.waited(name, decision) < self.limit(name, decision):
            return decision, True
        return self._give_up(name, decision), False

    def waited(self, name: str, decision: Decision) -> float:
        """Seconds since the name came to this wait. Each step has its own."""
        action = decision.step.action.name if decision.step else ""
        key = _UNANSWERED if decision.waits_for is Wait.ANSWER else f"{decision.status.value} {action}"
        now = time.time()
        return now - self._memory.of(name).since.setdefault(key, now)

    def limit(self, name: str, decision: Decision) -> float:
        """The seconds that the wait may take. One that ends by the clock, or that a Watch times, has no limit here."""
        if decision.waits_for is Wait.ANSWER and not self._waits_for_records(name):
            return min(DNS_HICCUP, self._task.timeout())
        if decision.waits_for in (Wait.SERVERS, Wait.CACHES):
            return math.inf
        if decision.waits_for is not Wait.CLOUD:
            return self._task.timeout()
        if decision.step is None or decision.step.until:
            return math.inf
        return self._task.timeout(self._front.work[decision.step.action].timeout)

    def straggler(self, name: str, decision: Decision) -> Straggler:
        return Straggler(decision.status, self.waited(name, decision), self.limit(name, decision))

    def _is_waited_for(self, name: str, decision: Decision) -> bool:
        if self._task.check_mode or decision.waits_for is None:
            return False
        if decision.waits_for is Wait.SERVERS:
            watch = self._memory.of(name).watch
            return not (watch and watch.timed_out)
        if decision.waits_for is Wait.RECORDS:
            return self._waits_for_records(name)
        if decision.waits_for is Wait.CLOUD_RESOLVER:  # where we have seen the records, the cloud soon will
            return self._waits_for_records(name) or (self._options.wait and self._options.dns_check)
        if decision.waits_for is Wait.CLOUD:
            return self._waits_for_cloud(decision)
        return True

    def _waits_for_records(self, name: str) -> bool:
        """A role waits for DNS. A public module has no part in it, and does not."""
        if self._front.goal is not Goal.LIVE or not self._options.wait:
            return False
        return self._options.wait_for_owners or self._dns.writes(name)

    def _waits_for_cloud(self, decision: Decision) -> bool:
        step = decision.step
        if step is None:
            return self._options.wait
        if step.follows_others:
            return False
        return self._front.goal.includes(step) and (self._options.wait or step.always_awaited)

    def _give_up(self, name: str, decision: Decision) -> Decision:
        progress = self._memory.of(name)
        if progress.setback and progress.setback.problem == decision.problem:
            progress.setback = replace(progress.setback, until=None)  # it is not tried again
        what, hint = "DNS", ""
        if decision.waits_for is Wait.CLOUD:
            what = "the cloud"
        elif self._dns.writes(name):
            hint = "If the zone has the record, check that the domain is delegated to that zone's name servers."
        over = f"Gave up after {self.limit(name, decision):.0f} s waiting for {what}."
        return replace(decision, problem=decision.problem and decision.problem.reworded(over, hint))


@dataclass(frozen=True)
class Straggler:
    """A name that is one wait behind those that are due."""

    status: Status
    waited: float
    limit: float

    @property
    def patience(self) -> float:
        """The seconds for which the others wait for it, counted from the last of them to arrive."""
        return min(max(_LEAST_PATIENCE.get(self.status, 0.0), self.waited / 5), self.limit / 4)


class Hold:
    """Names that are due wait for stragglers, so that all share one write: while they keep arriving, no longer."""

    def __init__(self) -> None:
        self._since = self._last_arrival = 0.0
        self._due = 0

    def keeps(self, due: int, stragglers: Iterable[Straggler]) -> bool:
        """Whether the `due` names should wait a little longer."""
        now = time.monotonic()
        if due > self._due:
            self._since, self._last_arrival, self._due = self._since or now, now, due
        patience = max((straggler.patience for straggler in stragglers), default=0.0)
        return now - self._last_arrival < patience and now - self._since < LONGEST_HOLD
