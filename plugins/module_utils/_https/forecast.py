"""Check mode: what a real run would do for a name. It promises nothing that waits for someone else. Pure."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .case import Case, Leads
from .decision import Decision
from .front_end import Goal, Step
from .rules import records_to_make


@dataclass(frozen=True)
class Forecast:
    decision: Decision  # as it is now, with every record that the run would make
    steps: tuple[Step, ...] = ()  # those that the run would get through
    promised: bool = False  # it would end as asked


def forecast(case: Case, decision: Decision) -> Forecast:
    if decision.has_failed:
        return Forecast(decision)
    if case.goal is not Goal.LIVE:  # earlier tasks are taken to make the records, and to take the other steps
        return Forecast(decision, tuple(step for step in case.arrival.steps if case.goal.includes(step)), True)
    if case.leads is Leads.UNANSWERED or case.progress.watch:
        return Forecast(decision)
    if _waits_for_owner(case):
        steps = _steps_before_the_owner(case)
        gets_through = steps == case.arrival.steps and not any(step.yields_records for step in steps)
        is_only_the_address_left = gets_through and case.leads is Leads.NOWHERE  # a live site is not yet asked to move
        return Forecast(_with_last_records(case, decision) if is_only_the_address_left else decision, steps)
    return Forecast(_with_last_records(case, decision), case.arrival.steps, not case.arrival.unavailable)


def _with_last_records(case: Case, decision: Decision) -> Decision:
    """With the records that are due once every step is taken."""
    finished = replace(case, arrival=replace(case.arrival, steps=(), settles_at=0), may_visit=False, may_try_move=False)
    records = tuple(dict.fromkeys([*decision.publish, *records_to_make(finished)]))
    return replace(decision, publish=records)


def _waits_for_owner(case: Case) -> bool:
    """Whether the name needs a record that the role does not make."""
    if case.behind_proxy and not case.has_its_address:
        return True
    if case.ours:
        return False
    gets_a_new_proof = any(step.yields_records for step in case.arrival.steps)
    return gets_a_new_proof or bool(case.evidence.lacking) or not case.has_its_address


def _steps_before_the_owner(case: Case) -> tuple[Step, ...]:
    steps = []
    for step in case.arrival.steps:
        lacks_a_proof = any(record in case.evidence.lacking for record in step.needs_records)
        if lacks_a_proof or (step.needs_address and not case.has_its_address):
            break
        steps.append(step)
        if step.yields_records:
            break
    return tuple(steps)
