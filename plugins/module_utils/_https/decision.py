"""What the engine has decided for a name. Check mode, the diff, the info modules and the audit all print these."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from .._dns.records import Record
from .._problems import Problem
from .front_end import Retry, Step
from .memory import Setback
from .target import Status


class Wait(Enum):
    """What a name is waiting for."""

    RECORDS = auto()  # DNS does not show them yet
    ANSWER = auto()  # DNS can't be asked
    CLOUD_RESOLVER = auto()  # we see the records, and the cloud does not
    CLOUD = auto()  # a step is under way
    SERVERS = auto()  # they have yet to show what the API says
    CACHES = auto()  # resolvers may still send visitors to the old host


@dataclass(frozen=True)
class Decision:
    status: Status
    problem: Problem | None = None  # None for a name that is as asked
    step: Step | None = None  # the one that is due, or that is waited for
    due: bool = False
    waits_for: Wait | None = None
    publish: tuple[Record, ...] = ()
    overwrite: bool = False
    lacks_only_address: bool = False
    withdraw: tuple[Record, ...] = ()  # proofs that only the old host needed

    @property
    def has_failed(self) -> bool:
        """A certificate that failed in an earlier run does not count, if its replacement is due."""
        return self.status is Status.FAILED and not self.due


def failed(problem: Problem) -> Decision:
    return Decision(Status.FAILED, problem)


def waiting_for_dns(problem: Problem, waits_for: Wait = Wait.RECORDS, step: Step | None = None) -> Decision:
    return Decision(Status.WAITING_FOR_DNS, problem, step, waits_for=waits_for)


def for_step(step: Step, allowed: bool = True) -> Decision:
    """Take the step, or wait for it if it is under way."""
    if step.under_way:
        return Decision(step.status, step.problem, step, waits_for=Wait.CLOUD)
    return Decision(step.status, step.problem, step, due=allowed)


def for_setback(setback: Setback | None, step: Step | None, now: float) -> Decision | None:
    """The decision while a name is set aside. A setback that can be retried holds back only its step."""
    if setback is None:
        return None
    if setback.retry is None:
        return failed(setback.problem)
    is_over = setback.until is not None and now >= setback.until
    if is_over or step is None or step.under_way:
        return None
    if setback.retry is Retry.DNS_LAG:
        return waiting_for_dns(setback.problem, Wait.CLOUD_RESOLVER, step)
    return Decision(Status.ISSUING, setback.problem, step, waits_for=Wait.CLOUD)
