"""Which steps a run takes next, and how it announces them or its wait. Pure."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass

from .._problems import duration
from .decision import Wait
from .front_end import Action, Step, Work
from .plan import Plan, waits_for
from .target import Phase

_LONGEST_BATCH = 300  # seconds of writes that are made one by one, after which other steps get their turn


@dataclass(frozen=True)
class Batch:
    """Steps that are taken together."""

    work: Work
    steps: dict[str, Step]

    @property
    def phase(self) -> Phase:
        work, names = self.work, list(self.steps)
        if work.seconds_each:
            return Phase(work.doing, names, f"about {duration(len(names) * work.seconds_each)}", blocking=True)
        return Phase(work.doing, names, work.expected, work.slow)

    def first_part(self) -> dict[str, Step]:
        most = _LONGEST_BATCH // self.work.seconds_each if self.work.seconds_each else None
        return dict(list(self.steps.items())[:most])


def batches(plan: Plan, work: Mapping[Action, Work]) -> list[Batch]:
    """The due steps, in the front end's order."""
    by_work: dict[Work, dict[str, Step]] = {kind: {} for kind in work.values()}
    for name, step in plan.due.items():
        by_work[work[step.action]][name] = step
    return [Batch(kind, steps) for kind, steps in by_work.items() if steps]


def next_phase(plan: Plan, work: Mapping[Action, Work], dns_timeout: int) -> Phase | None:
    """None once there is nothing left to do or to wait for."""
    if due := batches(plan, work):
        return due[0].phase
    if names := waits_for(plan, Wait.CLOUD):
        return _waiting_for_cloud(plan, names, work)
    if names := waits_for(plan, Wait.SERVERS):
        return Phase("Waiting for the servers to show the certificate", names, "seconds, at times minutes")
    if names := waits_for(plan, Wait.RECORDS, Wait.ANSWER, Wait.CLOUD_RESOLVER):
        return Phase("Waiting for DNS", names, f"for up to {dns_timeout} s")
    if names := waits_for(plan, Wait.CACHES):
        steps = filter(None, (plan.decisions[name].step for name in names))
        return Phase("Waiting for the old record's TTL to pass", names, _left(*steps))
    return None


def _waiting_for_cloud(plan: Plan, names: list[str], work: Mapping[Action, Work]) -> Phase:
    steps = {name: step for name in names if (step := plan.decisions[name].step)}
    if not steps:
        settled_at = max(plan.cases[name].arrival.settles_at for name in names)
        return Phase("Waiting for the certificate to reach every server", names, _time_left(settled_at))
    first = next(kind for action, kind in work.items() if any(step.action is action for step in steps.values()))
    alike = {name: step for name, step in steps.items() if work[step.action] == first}
    ends_by_the_clock = all(step.until for step in alike.values())
    expected = _left(*alike.values()) if ends_by_the_clock else first.waiting_expected or first.expected
    return Phase(first.waiting or first.doing, list(alike), expected)


def _left(*steps: Step) -> str:
    return _time_left(max(step.until for step in steps))


def _time_left(until: float) -> str:
    return f"{duration(max(until - time.time(), 1))} left"
