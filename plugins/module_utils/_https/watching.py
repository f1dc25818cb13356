"""Look before, look after, put back: the visits of a run, and the undo of a change that leaves a name worse off."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._errors import Failure
from .._patience import patience_for_undo
from .._problems import Problem
from .._task import Task
from .case import Case
from .front_end import FrontEnd, Refusal
from .memory import Memory, Setback, Watch
from .options import RunOptions
from .verdict import Baseline, Inspector, Outcome, Verdict, warn_of_unproved
from .visit import Visit

_SAMPLE = 8  # names
_FULL_ROUND = 60  # seconds after which the others are visited too


class Watcher:
    def __init__(self, task: Task, options: RunOptions, front: FrontEnd, memory: Memory) -> None:
        self._task, self._options, self._front, self._memory = task, options, front, memory
        self._inspector = Inspector(options.allow_untrusted)
        self._visited_all_at = time.time()
        self._has_looked = False

    def look_before(self, cases: Sequence[Case]) -> dict[str, Baseline]:
        """What the names that are served give now, ahead of a change of their certificate."""
        if not self._options.visit:
            return {}
        served = [case.name for case in cases if case.is_served_at_this_address]
        return self._inspector.look_before({name: self._front.visits(name) for name in served})

    def watch_after_write(self, names: Sequence[str], before: Mapping[str, Baseline]) -> None:
        """Begin to visit the names whose certificate has just changed."""
        if not self._options.visit:
            return
        now = time.time()
        deadline = now + self._task.timeout(int(self._front.settling))
        hurried = self._front.settles_slowly and not self._options.wait
        for name in names:
            self._memory.of(name).watch = Watch(now + self._front.settling, deadline, before.get(name), True, hurried)

    def look(self, cases: Mapping[str, Case]) -> bool:
        """One round of the visits that are due. Returns whether there were any."""
        found_down = self._note_those_down_already(cases)
        for case in cases.values():
            if case.owes_visit:
                self._memory.of(case.name).watch = self._watch_without_write(case)
        watches = {name: watch for name in cases if (watch := self._open_watch(name))}
        if not watches:
            return found_down
        sample = self._sample(watches)
        final = self._final_verdicts(cases, sample)
        if final or any(watch.timed_out for watch in sample.values()):
            final |= self._final_verdicts(cases, {name: watches[name] for name in watches if name not in sample})
        final |= self._compared_with_old_hosts(cases, final)
        for name, verdict in final.items():
            self._close(cases[name], verdict)
        self._fail(final, watches)
        warn_of_unproved(self._task, {name: final[name] for name in final if not cases[name].move_needs_proof})
        return True

    def _note_those_down_already(self, cases: Mapping[str, Case]) -> bool:
        """Where only a visit can tell, see the names that await a write, as that may fail. Returns if one is down."""
        if self._has_looked or self._front.settles_slowly:  # there, lag looks the same
            return False
        self._has_looked = True
        unknown = [name for name, case in cases.items() if case.may_visit and case.arrival.unconfirmed]
        waiting = [name for name in unknown if cases[name].arrival.served and cases[name].arrival.steps]
        visits = {name: [replace(visit, paths=()) for visit in self._front.visits(name)] for name in waiting}
        down = [name for name, verdict in self._inspector.look(visits, {}).items() if verdict.outcome >= Outcome.WRONG]
        for name in down:
            self._memory.of(name).down = True
        return bool(down)

    def _sample(self, watches: dict[str, Watch]) -> dict[str, Watch]:
        """Names that were written together arrive together, so in a long wait a few speak for a crowd."""
        if not self._front.settles_slowly or time.time() > self._visited_all_at + _FULL_ROUND:
            self._visited_all_at = time.time()
            return watches
        return dict(list(watches.items())[:: math.ceil(len(watches) / _SAMPLE)])

    def _final_verdicts(self, cases: Mapping[str, Case], watches: Mapping[str, Watch]) -> dict[str, Verdict]:
        visits = {name: self._visits(cases[name], watch) for name, watch in watches.items()}
        verdicts = self._inspector.look(visits, {name: watch.before for name, watch in watches.items()})
        shown = {name: verdict for name, verdict in verdicts.items() if not self._is_unseen_yet(watches[name], verdict)}
        return {name: verdict for name, verdict in shown.items() if _is_final(cases[name], watches[name], verdict)}

    def _is_unseen_yet(self, watch: Watch, verdict: Verdict) -> bool:
        """The new certificate may have to be undone, so a short wait_timeout does not end the watch before it shows."""
        still_shows_the_old_one = verdict.outcome is Outcome.STALE and watch.before is not None
        return still_shows_the_old_one and not self._front.settles_slowly and time.time() < watch.settled_at

    def _watch_without_write(self, case: Case) -> Watch:
        now = time.time()
        waits = self._options.wait and not self._task.check_mode
        settled_at = max(case.arrival.settles_at, case.arrival.excused_until)
        if case.move_needs_proof and waits:  # an earlier run may have written just now
            settled_at = max(settled_at, now + self._front.settling)
        patience = self._task.timeout(int(max(settled_at - now, 0)) + 1) if waits else 0
        return Watch(settled_at, now + patience)

    def _open_watch(self, name: str) -> Watch | None:
        progress = self._memory.progress.get(name)
        watch = progress.watch if progress else None
        return watch if watch and not watch.timed_out else None

    def _visits(self, case: Case, watch: Watch) -> list[Visit]:
        """A request wakes a sleeping backend, so it is sent only after a write, or before a move."""
        is_elsewhere = case.may_be_elsewhere and bool(case.dns.addresses)
        sends_requests = case.move_needs_proof or case.progress.written or is_elsewhere
        return [visit if sends_requests else replace(visit, paths=()) for visit in self._front.visits(case.name)]

    def _compared_with_old_hosts(self, cases: Mapping[str, Case], final: Mapping[str, Verdict]) -> dict[str, Verdict]:
        """A name must not leave a host that works for one that is untrusted or has no backend, whoever moves it."""
        leaving = {name: verdict for name, verdict in final.items() if _may_lose_by_moving(cases[name], verdict)}
        old_hosts = {
            name: [Visit(address, name, paths=("/",) * verdict.no_backend) for address in cases[name].dns.addresses]
            for name, verdict in leaving.items()
        }
        before = self._inspector.look_before(old_hosts)
        better = [
            name for name, gave in before.items() if (gave.trusted if final[name].untrusted else gave.working_paths)
        ]
        return {name: replace(final[name], outcome=Outcome.BROKEN) for name in better}

    def _close(self, case: Case, verdict: Verdict) -> None:
        progress = self._memory.of(case.name)
        progress.watch = None
        progress.visited = True
        progress.down = False
        progress.tried_for_move = case.is_to_move
        progress.confirmed = verdict.outcome is Outcome.GOOD
        progress.doubt = verdict.problem if verdict.outcome is Outcome.DOUBT else None

    def _fail(self, final: Mapping[str, Verdict], watches: Mapping[str, Watch]) -> None:
        """A name that is not served goes back to what it had, so that a rerun fails it again."""
        wrong = {name: verdict.problem for name, verdict in final.items() if verdict.outcome >= Outcome.WRONG}
        changed = [name for name in wrong if watches[name].after_write]
        stuck = self._undo(changed) if changed else {}
        for name, problem in wrong.items():
            if problem is None:
                continue
            if name in stuck:
                problem = _with_outcome(problem, f"The change could not be undone. {stuck[name].problem.found}")
            elif name in changed:
                problem = _with_outcome(problem, "The change was undone.")
            progress = self._memory.of(name)
            progress.setback = Setback(problem)
            progress.down = name in stuck or name not in changed

    def _undo(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        try:
            with patience_for_undo(self._task):
                return self._front.undo(names)
        except Failure as error:
            return dict.fromkeys(names, Refusal(Problem(error.reason, str(error))))


def _may_lose_by_moving(case: Case, verdict: Verdict) -> bool:
    """A move that needs proof is held back by a missing backend anyway."""
    if verdict.outcome is not Outcome.DOUBT or not case.may_be_elsewhere:
        return False
    return verdict.untrusted or (verdict.no_backend and not case.move_needs_proof)


def _is_final(case: Case, watch: Watch, verdict: Verdict) -> bool:
    """Whether to believe the verdict. If the deadline comes first, the watch is marked as timed out."""
    now = time.time()
    is_unproved_move = verdict.outcome is Outcome.DOUBT and case.move_needs_proof and not verdict.untrusted
    may_improve = verdict.lags or verdict.no_backend or is_unproved_move
    has_settled = now >= max(watch.settled_at, case.arrival.settles_at)
    if not may_improve or has_settled:
        return True
    is_worse_off = verdict.outcome is Outcome.WRONG and watch.before is not None
    if now < watch.deadline and (is_worse_off or not watch.hurried):
        return False
    # Lag would show what was there before. So it excuses only a name that was not served then.
    watch.timed_out = verdict.outcome is Outcome.WRONG and watch.before is None
    return not watch.timed_out


def _with_outcome(problem: Problem, outcome: str) -> Problem:
    return replace(problem, found=f"{problem.found} {outcome}")
