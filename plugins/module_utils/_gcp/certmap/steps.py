"""The kinds of step that a map takes, and the writes that go with a step."""

from __future__ import annotations

from dataclasses import dataclass

from ..._https.front_end import Action, Step, Work
from ..._https.target import Status
from ..._problems import Problem
from .model import Write

_LONGEST_WAIT = 5400
_FRONT_ENDS = "Waiting for Google's front ends"

# Entries change before a proxy gets the map, since they must then settle again.
WORK = {
    Action.REMOVE: Work(
        "Removing from the map", "about 15 s", waiting="Waiting for the last change to reach every server", timeout=1800
    ),
    Action.PREPARE: Work("Asking Google for DNS authorizations", "300 a minute", waiting="Waiting for DNS"),
    Action.ISSUE: Work(
        "Requesting certificates",
        "300 a minute",
        waiting="Waiting for Google to issue certificates",
        waiting_expected="about 5 min, at times hours",
        timeout=_LONGEST_WAIT,
    ),
    Action.BIND: Work(
        "Updating the map", "about 15 s", waiting=_FRONT_ENDS, waiting_expected="about 2 min", timeout=_LONGEST_WAIT
    ),
    Action.ATTACH: Work(
        "Attaching the map", "about 15 s", waiting="Waiting for the map to reach every server, before it is attached"
    ),
    Action.CLEAN_UP: Work(
        "Deleting unused certificates and DNS authorizations",
        "about 15 s",
        waiting="Waiting for Google to stop using the old certificates",
    ),
}


@dataclass(frozen=True)
class Job:
    """A step, and the writes that take it. One that is under way, or that follows another, has none."""

    step: Step
    writes: tuple[Write, ...] = ()


def to_write(action: Action, problem: Problem, *writes: Write) -> Job:
    """Even with wait: false, a run stays for a write that Google puts off."""
    return Job(Step(action, Status.ISSUING, problem, always_awaited=True), writes)


def to_await(action: Action, problem: Problem, until: float = 0.0) -> Job:
    """A wait that a write follows."""
    return Job(Step(action, Status.ISSUING, problem, under_way=True, until=until, leads_to_write=True))


def after_others(action: Action, problem: Problem) -> Job:
    return Job(Step(action, Status.ISSUING, problem, under_way=True, follows_others=True))
