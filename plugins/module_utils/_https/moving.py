"""After a name's record has moved: put it back if the name is left down, or let its old host go in good time."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace

from .._dns.resolver import Resolver
from .._problems import Problem, name_list
from .._task import Task
from .address import look_up, look_up_name
from .case import Case, Leads
from .decision import Decision, Wait
from .dns_queue import DnsQueue
from .front_end import Action, OldHost, Refusal, Step
from .memory import Memory, Setback
from .options import RunOptions
from .sources import Sources
from .target import Status
from .visit import Prober, Visit, was_reached

_UNKNOWN_TTL = 3600
_ZONE_LAG = 60  # seconds within which a zone's own servers all have a change


class PutBack:
    """With dns_takeover: now a name is down until it has its certificate. If it will get none, it goes back."""

    def __init__(self, options: RunOptions, memory: Memory, dns: DnsQueue, resolver: Resolver) -> None:
        self._options, self._memory, self._dns, self._resolver = options, memory, dns, resolver

    def exposed(self, cases: Mapping[str, Case]) -> list[str]:
        """The names whose record this run has replaced, and that are not served here."""
        moved = [name for name in cases if self._dns.replaced(name)]
        return [name for name in moved if not _is_served_here(cases[name]) and not cases[name].progress.put_back]

    def settle(self, cases: Mapping[str, Case], decisions: Mapping[str, Decision]) -> bool:
        """Decide for each exposed name that has failed for good. Returns whether there was one."""
        stranded = [name for name in self.exposed(cases) if decisions[name].has_failed]
        undecided = [name for name in stranded if not self._memory.of(name).old_host_done]
        for name in undecided:
            progress, obstacle = self._memory.of(name), self._obstacle(cases[name])
            progress.put_back, progress.old_host_done = not obstacle, True
            was = name_list(f"{record.type} {record.value}" for record in self._dns.replaced(name))
            if obstacle:
                outcome = f"{name} is down, and its record ({was}) was not put back: {obstacle}."
            else:
                outcome = f"Its record ({was}) was put back. Each rerun takes it down again until this is cured."
            if problem := decisions[name].problem:
                progress.setback = Setback(replace(problem, found=f"{problem.found} {outcome}"))
        return bool(undecided)

    def _obstacle(self, case: Case) -> str:
        """Why the record must not go back, or empty."""
        if not self._is_still_ours(case):
            return "someone else has changed it since"
        if self._options.visit and not self._old_host_answers(case.name):
            return "the old host no longer answers"
        return ""

    def _is_still_ours(self, case: Case) -> bool:
        """DNS may also still show the old record. Where it can't be asked, the write that we made stands."""
        self._resolver.forget()
        seen = look_up_name(self._resolver, case.name, checked=self._options.dns_check)
        known = {record.value for record in case.arrival.address}
        known |= {record.value for record in self._dns.replaced(case.name)}
        return all(record.value in known for record in seen.as_records(case.name))

    def _old_host_answers(self, name: str) -> bool:
        addresses: list[str] = []
        for record in self._dns.replaced(name):
            is_alias = record.type == "CNAME"
            addresses += look_up(self._resolver, record.value).addresses if is_alias else [record.value]
        answers = Prober().ask_all([Visit(address, name) for address in addresses])
        return any(map(was_reached, answers))


def _is_served_here(case: Case) -> bool:
    return case.arrival.served and not case.progress.down


class OldHosts:
    """An old host keeps a name for as long as resolvers may send visitors there."""

    def __init__(self, task: Task, options: RunOptions, memory: Memory, dns: DnsQueue, sources: Sources) -> None:
        self._task, self._options, self._memory, self._dns, self._sources = task, options, memory, dns, sources

    def decide(self, case: Case, decision: Decision, may_release: bool) -> Decision:
        """Add the old host's step, once the name has moved. One that must keep the name still gets the mark."""
        old_host = case.arrival.old_host
        if not (old_host and old_host.must_release) or case.progress.old_host_done:
            return decision
        if case.leads is Leads.ELSEWHERE:
            self._memory.of(case.name).old_ttl = max(case.dns.ttl, case.progress.old_ttl or 0)
        if decision.status is Status.LIVE and _has_left(case):
            return self._after_the_move(case, decision, old_host.marked, may_release)
        ends_before_dns_shows_it = not self._options.wait and not case.arrival.steps and self._dns.replaced(case.name)
        if ends_before_dns_shows_it and not self._task.check_mode:
            return _with_step(decision, Action.MARK, self._release_time(case, 0) + _ZONE_LAG)
        if _has_a_stale_mark(case, old_host) and decision.step is None and not case.progress.mark_cleared:
            return _with_step(decision, Action.MARK, 0)
        return decision

    def warn_of_unseen(self, cases: Mapping[str, Case], decisions: Mapping[str, Decision]) -> None:
        """Tell the user of live names that an old host keeps, because DNS does not show that they have left it."""
        held = [name for name, case in cases.items() if case.arrival.old_host and case.arrival.old_host.must_release]
        live = [name for name in held if decisions[name].status is Status.LIVE]
        if unseen := [name for name in live if not _has_left(cases[name])]:
            self._task.warn(
                f"The old host keeps {name_list(unseen)}, as DNS is not seen to lead here. Once visitors come here, "
                "remove the name there with state: absent."
            )

    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """Each is taken once in a run."""
        refused = self._sources.take(steps)
        for name, step in steps.items():
            progress = self._memory.of(name)
            progress.released = step.action is Action.RELEASE and name not in refused
            if step.until:
                progress.old_host_done = True
            else:
                progress.mark_cleared = True
        return refused

    def _after_the_move(self, case: Case, decision: Decision, marked: float, may_release: bool) -> Decision:
        release_at = self._release_time(case, marked)
        left = release_at - time.time()
        if may_release and left <= 0:
            spent = self._sources.spent_records(case.name, case.arrival)
            return replace(_with_step(decision, Action.RELEASE, release_at), withdraw=spent)
        if may_release and self._options.wait and left <= self._task.timeout():
            return replace(_with_step(decision, Action.RELEASE, release_at), due=False, waits_for=Wait.CACHES)
        return decision if release_at == marked else _with_step(decision, Action.MARK, release_at)

    def _release_time(self, case: Case, marked: float) -> float:
        """When the TTL of the record that led to the old host will have passed. It is worked out once."""
        progress = self._memory.of(case.name)
        if progress.release_at is None:
            ttls = [record.ttl for record in self._dns.replaced(case.name) if record.ttl]
            if ttls:
                progress.release_at = time.time() + max(ttls)
            elif marked and progress.old_ttl is None:
                progress.release_at = marked
            else:  # a resolver shows only what is left of a TTL, so what it shows can only lengthen the wait
                progress.release_at = time.time() + max(_UNKNOWN_TTL, progress.old_ttl or 0)
        return progress.release_at


def _has_left(case: Case) -> bool:
    """Whether DNS is seen to send every visitor here, and none to the old host."""
    return case.leads is Leads.HERE and not (case.arrival.old_host and case.arrival.old_host.has_visitors)


def _has_a_stale_mark(case: Case, old_host: OldHost) -> bool:
    """Its time has passed, yet the name leads there: it has moved back since, and the next move starts afresh."""
    return old_host.has_visitors and 0 < old_host.marked <= case.now


def _with_step(decision: Decision, action: Action, release_at: float) -> Decision:
    step = Step(action, decision.status, Problem("ok", "The old host still has the name."), until=release_at)
    return replace(decision, step=step, due=True)
