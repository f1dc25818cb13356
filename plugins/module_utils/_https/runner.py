"""One pass of an HTTPS role. It ends with the run, or where the role must change DNS or tell its reader something."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from .._errors import Failure
from .._problems import by_cause, name_list
from .._surprise import as_failure
from .._task import Json, Task
from .._typed import to_json
from .dns_queue import DnsQueue
from .memory import Memory
from .outcome import conclude
from .target import Phase, Report, Status, Target

MakeTarget = Callable[[Task, Memory, DnsQueue], Target]

_UNANNOUNCED = 2  # seconds. A new pass costs about as much, so a shorter wait is not worth announcing
_LONGEST_PASS = 300  # seconds of polling, after which the reader is told afresh what is left


@dataclass(frozen=True)
class _Given:
    memory: Memory = field(default_factory=Memory)


def https_pass(task: Task, make: MakeTarget, unread: Report | None = None) -> None:
    """The job of a target's private module. `unread` is what to report if the target can't even be read.

    The task itself succeeds, so that Ansible shows its diff. The role's last task fails on `failure`.
    """
    memory = task.options(_Given).memory
    run = _Pass(task, memory, unread or Report())
    failure: Json = {}
    try:
        run.go(make)
    except Exception as error:  # even after a surprise, the result keeps what was done
        known = as_failure(error)
        failure = {"reason": known.reason, "msg": str(known)}
    conclude(task, run.report, memory, run.dns, run.paused, failure)
    task.result["memory"] = to_json(memory)


class _Pass:
    def __init__(self, task: Task, memory: Memory, unread: Report) -> None:
        self._task, self._memory = task, memory
        self.report = unread
        self.dns = DnsQueue(task, memory.dns)
        self.paused = False  # the run goes on in another pass

    def go(self, make: MakeTarget) -> None:
        target = make(self._task, self._memory, self.dns)
        self.report = target.report()
        self._note_the_start()
        self.dns.require_success()
        try:
            self.paused = self._advance(target)
        except Exception as error:
            failure_to_tell = as_failure(error)  # before the report's own requests follow the one that failed
            with suppress(Exception):  # the first error is the one to tell
                self.report = target.report()
            raise failure_to_tell from None
        if self.paused:
            return
        if failure := self.report.failure:
            raise Failure(failure.reason, failure.message)
        self._task.fail_on(self.report.problems)

    def _note_the_start(self) -> None:
        if self._memory.live_before is None:
            self._memory.live_before = [name.name for name in self.report.names if name.status is Status.LIVE]
            self._memory.unanswered_before = [name.name for name in self.report.names if name.unanswered]

    def _advance(self, target: Target) -> bool:
        """Returns whether the run goes on in another pass."""
        end, tried = time.time() + _LONGEST_PASS, ""
        while True:
            phase = self.report.phase
            if self.dns.is_due(self.report):
                if step := self.dns.hand_over(self.report):
                    self._task.result["dns"] = step
                    return True
            elif phase is None:
                return False
            elif self._goes_on_as_announced(phase, end):
                target.advance(end)
            elif self._may_be_over_at_once(phase, tried):
                tried = phase.what
                target.advance(time.time() + _UNANNOUNCED)
            else:
                self._announce(phase)
                return True
            self.report = target.report()

    def _goes_on_as_announced(self, phase: Phase, end: float) -> bool:
        return phase.what == self._memory.announced and time.time() < end and not self.dns.lines

    def _may_be_over_at_once(self, phase: Phase, tried: str) -> bool:
        is_new = phase.what not in (tried, self._memory.announced)
        return is_new and not phase.blocking and not self.dns.lines

    def _announce(self, phase: Phase) -> None:
        """With the causes that someone could cure meanwhile. Nobody need hear of records that the role has made."""
        stuck = {}
        for name in self.report.names:
            waits_for_owner = name.status is Status.WAITING_FOR_DNS and not self.dns.writes(name.name)
            if waits_for_owner or name.status is Status.FAILED:
                stuck[name.name] = name.problem
        causes = by_cause(stuck)
        if causes != self._memory.causes:
            self.dns.lines += causes.splitlines()
        self._memory.announced, self._memory.causes = phase.what, causes
        self._task.result["phase"] = f"{phase.what}: {name_list(phase.names) or 'no names'} ({phase.expected})."
