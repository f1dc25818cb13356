"""Which names go and when, and the order for each: its records first, then the front end's steps."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from .._dns.records import Record
from .._names import guard_purge
from .._problems import Problem, name_list
from .._task import Task
from .address import NameDns
from .decision import Decision, Wait, failed, for_setback, for_step, waiting_for_dns
from .dns_queue import DnsQueue
from .dns_reader import DnsReader
from .front_end import Action, Departure, FrontEnd, Goal, Step
from .memory import Memory, Setback
from .options import RunOptions
from .target import Status


@dataclass(frozen=True)
class Leaver:
    """A name that is to go."""

    decision: Decision
    departure: Departure
    steps: tuple[Step, ...] = ()  # those that this task takes
    withdraw: tuple[Record, ...] = ()


class Removal:
    def __init__(
        self, task: Task, options: RunOptions, front: FrontEnd, memory: Memory, dns: DnsQueue, reader: DnsReader
    ) -> None:
        self._task, self._options, self._front, self._memory = task, options, front, memory
        self._dns, self._reader = dns, reader
        self._has_read = False
        self.surplus = sorted({*front.held()} - {*front.listed}) if options.purges else []
        if options.purges:
            task.refuse_null_entries("domains")
            guard_purge(front.listed, self.surplus, options.max_removals)

    @property
    def goes_first(self) -> bool:
        return self._options.absent or (self._options.purges and not self._options.purge_wait)

    @property
    def is_waiting(self) -> bool:
        """Whether a purge has yet to begin."""
        return self._options.purges and self._memory.leaving is None

    def begin(self) -> None:
        """Settle, once in a run, which names go."""
        if self._memory.leaving is not None:
            return
        names = list(self._front.listed) if self._options.absent else list(self.surplus)
        if self._options.purges and self._front.goal is Goal.LIVE:
            names += [name for name in self._front.left_behind() if name not in self._front.listed]
        self._memory.leaving = names

    def begin_once_served(self, unserved: Collection[str]) -> bool:
        """A purge waits until every listed name serves, and says so. Returns whether it has begun."""
        if not unserved:
            self.begin()
        elif self.surplus:
            found = f"purge keeps {name_list(self.surplus)} until these are served: {name_list(unserved)}."
            self._task.warn(f"{found} To remove them now, set purge_wait: false.")
        return not unserved

    def leavers(self) -> dict[str, Leaver]:
        """Decide for each name that goes, whether it was asked to or the front end drops it by itself."""
        names = list(dict.fromkeys([*(self._memory.leaving or ()), *self._front.dropped()]))
        if not names:
            return {}
        if not self._has_read:
            self._front.read_for_departures(names)
            self._has_read = True
        held = self._front.held()
        self._memory.held_before |= {name for name in names if name in held}
        has_dns_work = self._front.goal is Goal.LIVE
        answers = self._reader.answers(names) if has_dns_work else dict.fromkeys(names, NameDns(checked=False))
        departures = self._front.departures(answers, self._reader.shown)
        return {name: self._leaver(name, departures[name], answers[name]) for name in names}

    def _leaver(self, name: str, departure: Departure, seen: NameDns) -> Leaver:
        progress = self._memory.progress.get(name)
        setback = progress.setback if progress else None
        steps = tuple(step for step in departure.steps if self._front.goal.includes(step))
        if setback and self._is_only_tidying(steps, setback):
            self._task.warn(setback.problem.message)
            steps, setback = (), None
        if obstacle := self._obstacle(name, departure, seen, setback, steps):
            return Leaver(obstacle, departure)
        records = departure.records + (departure.later_records if self._task.check_mode else ())
        has_no_sign_of_them = not seen.checked and name not in self._memory.held_before
        if self._front.goal is not Goal.LIVE or (has_no_sign_of_them and not self._dns.writes(name)):
            records = ()
        noted = self._memory.left_records.setdefault(name, [])
        noted += [record for record in records if record not in noted]
        return Leaver(for_step(steps[0]) if steps else Decision(Status.ABSENT), departure, steps, records)

    def _obstacle(
        self, name: str, departure: Departure, seen: NameDns, setback: Setback | None, steps: tuple[Step, ...]
    ) -> Decision | None:
        if departure.blocker:
            return failed(departure.blocker)
        if held_back := for_setback(setback, steps[0] if steps else None, time.time()):
            return held_back
        # Which of our records go depends on where the name leads. If it went without them, they would dangle.
        records_have_gone = bool(self._memory.left_records.get(name))
        if seen.error and self._dns.writes(name) and not records_have_gone:
            stays = f"{name} stays until its records can be removed too."
            return waiting_for_dns(seen.error.reworded(stays, "Or set dns_check: false."), Wait.ANSWER)
        return None

    def _is_only_tidying(self, steps: tuple[Step, ...], setback: Setback) -> bool:
        """Whether the name has gone, and the cloud refuses only to delete what it left. That is a warning."""
        is_gone = all(step.action is Action.CLEAN_UP for step in steps)
        return is_gone and setback.retry is None and self._front.goal is Goal.LIVE


def leaving_problem(name: str) -> Problem:
    """For a front end's steps of removal."""
    return Problem("leaving", f"{name} has yet to be removed.")


def gone(leavers: Mapping[str, Leaver], check_mode: bool) -> list[str]:
    """The names that are off the front end, or in check mode would be."""
    return [
        name
        for name, leaver in leavers.items()
        if leaver.decision.status is Status.ABSENT or (check_mode and leaver.steps)
    ]
