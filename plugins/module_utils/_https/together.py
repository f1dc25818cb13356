"""The rules that weigh listed names against each other. Pure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from .._names import wildcard_over
from .case import Case, Leads
from .decision import Decision, failed
from .front_end import Limit


def within_limits(cases: Mapping[str, Case], decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """The first names get what room there is. A name that has failed takes none."""
    taken: Counter[Limit] = Counter()
    limited = dict(decisions)
    for name, case in cases.items():
        if decisions[name].has_failed:
            continue
        if full := [limit for limit in case.arrival.limits if taken[limit] >= limit.left]:
            limited[name] = failed(full[0].problem.reworded(before=f"There is no room for {name}."))
        else:
            taken.update(case.arrival.limits)
    return limited


def with_aliases(cases: Mapping[str, Case], decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    """A listed name that is a CNAME to another moves with it, so that one waits until both may.

    For an alias that has failed there is nothing to wait for: the DNS queue refuses the move.
    """
    followed: set[str] = set()
    for name, case in cases.items():
        is_behind = not decisions[name].has_failed and not may_arrive(case, decisions[name])
        if is_behind and case.dns.addresses:
            followed.update(case.dns.chain)
    waiting = {name: _without_address(cases[name], decisions[name]) for name in followed & cases.keys()}
    return {**decisions, **waiting}


def wildcards_still_needed(cases: Mapping[str, Case]) -> set[str]:
    """The wildcards that an old host must keep, as it may serve by them a listed name that has not moved."""
    behind = (name for name, case in cases.items() if case.leads in (Leads.ELSEWHERE, Leads.UNANSWERED))
    return {wildcard_over(name) for name in behind if not name.startswith("*.")}


def may_arrive(case: Case, decision: Decision) -> bool:
    """Whether visitors may be sent to the front end now."""
    if any(record in case.arrival.address for record in decision.publish):
        return True
    is_certified = not case.arrival.steps and not case.arrival.blocker
    return is_certified and case.has_its_address and not case.progress.watch and not case.progress.down


def _without_address(case: Case, decision: Decision) -> Decision:
    proofs = tuple(record for record in decision.publish if record not in case.arrival.address)
    return replace(decision, publish=proofs)
