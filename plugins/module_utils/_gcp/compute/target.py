"""A classic Google certificate as the target of a role's passes. It stands or falls whole."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._dns.records import Record
from ..._dns.resolver import Resolver
from ..._errors import Failure, TimedOut, Transient
from ..._https.address import address_records, look_up
from ..._https.dns_queue import DnsQueue
from ..._https.memory import Memory
from ..._https.moving import PutBack
from ..._https.options import RunOptions, Takeover
from ..._https.target import NameStatus, Phase, Report
from ..._names import is_pattern
from ..._problems import Problem, duration
from ..._task import Task
from ..._wait import in_parallel, polls
from . import steps
from .apply import SHORTEST_PAUSE, UNANSWERED, Rotation
from .checks import Obstacle
from .moves import Moves
from .result import Conclusion
from .steps import Note, Write

_DNS = "Waiting for DNS"
_CREATING = ("Creating the certificate and attaching it", "a few seconds")
_STEPS: dict[Write | steps.Phase, tuple[str, str]] = {
    Write.CREATE: _CREATING,
    Write.ATTACH: _CREATING,
    steps.Phase.ISSUING: ("Waiting for Google to issue the certificate", "up to 60 min"),
    steps.Phase.SETTLING: ("Waiting for the certificate to reach every server", ""),
    Write.SWAP: ("Detaching the old certificate", "a few seconds"),
    steps.Phase.DRAINING: ("Waiting to delete the old certificate", ""),
    Write.DELETE: ("Deleting the old certificate", "a few seconds"),
}
_VISITING = ("Waiting for the load balancer to show the new certificate", "a few minutes, and up to 40")


class CertificateTarget:
    def __init__(self, task: Task, memory: Memory, dns: DnsQueue) -> None:
        self._task, self._memory, self._dns, self._options = task, memory, dns, task.options(RunOptions)
        self._note = note = memory.note(Note)
        self._put_back = PutBack(self._options, memory, dns, Resolver.for_task(task))
        self._run = Rotation(task, note, self._is_to_move)
        conclusion = Conclusion(self._run)
        note.dropped = conclusion.going
        if note.held_at_first is None:
            note.held_at_first = list(filter(conclusion.is_held, note.dropped))
        self._look_at_the_moves()

    def report(self) -> Report:
        if self._dns.has_news():
            self._look_at_the_moves()
        run, conclusion = self._run, Conclusion(self._run, self._dns.writes)
        conclusion.tell()
        others = [cert for cert in run.plan.carried if cert not in run.plan.family]
        unneeded = [name for name in conclusion.gone if not any(cert.covers(name) for cert in others)]
        return Report(
            names=list(map(self._with_records, conclusion.names)),
            ready=conclusion.ready,
            problems=self._stranded() or conclusion.problems,
            failure=self._memory.failure and next(iter(self._stranded().values()), self._memory.failure),
            phase=self._phase(),
            withdraw=self._obsolete(unneeded),
            put_back=[name for name in self._moves.cases if self._memory.of(name).put_back],
            held=list(dict.fromkeys([*run.plan.names, *(name for cert in others for name in cert.domains)])),
            removed=[name for name in conclusion.gone if name in (self._note.held_at_first or ())],
            result=conclusion.result,
            artifact_key=f"{run.project}/{run.wanted.name}",
            artifact={"phase": conclusion.step.phase.value},
        )

    def advance(self, until: float) -> None:
        try:
            if left := self._dns_left():
                self._wait_for_dns(min(left, until - time.time()))
            else:
                self._rotate(until)
        except Failure as error:
            # A refusal for good ends the run. If names are down for it, their records must first go back.
            if isinstance(error, (Transient, TimedOut)) or not self._put_back.exposed(self._moves.cases):
                raise
            self._memory.failure = Problem(error.reason, str(error))
        self._look_at_the_moves()

    def _is_to_move(self, name: str) -> bool:
        """A customer moves a name when asked to. One of ours moves only with consent to the gap."""
        takeover = self._options.dns_takeover
        if self._options.is_behind_proxy(name) or takeover is Takeover.AFTER_CERTIFICATE:
            return False
        return takeover is Takeover.NOW or not self._dns.writes(name)

    def _wait_for_dns(self, seconds: float) -> None:
        run = self._run
        for elapsed in polls(max(SHORTEST_PAUSE, seconds), longest_pause=5):
            if elapsed:
                run.check()
                run.step = run.next_step()
                self._moves = Moves(run, self._memory, self._dns)
            records = (record for decision in self._moves.decisions.values() for record in decision.publish)
            if not self._dns_left() or self._dns.unsent(records):
                return

    def _rotate(self, until: float) -> None:
        """Take steps for as long as the phase that was announced lasts."""
        run, announced = self._run, self._phase()
        while announced and (phase := self._phase()) and phase.what == announced.what:
            run.take_step(until)
            if time.time() >= until and run.step.left:
                return

    def _phase(self) -> Phase | None:
        run, step = self._run, self._run.step
        if self._memory.failure:
            return None
        if left := self._dns_left():
            return Phase(_DNS, list(run.obstacles), f"for up to {duration(left)}")
        if not run.goes_on:
            return None
        if step.visiting:
            return Phase(_VISITING[0], run.plan.names, _VISITING[1])
        what, expected = _STEPS[step.kind]
        is_about_the_old = step.kind is Write.SWAP or step.phase is steps.Phase.DRAINING
        names = run.plan.doomed if is_about_the_old else run.plan.names
        return Phase(what, names, expected or f"{duration(step.left)} left")

    def _look_at_the_moves(self) -> None:
        """A name whose record may not or could not be written stops them all, unless others have already moved."""
        run = self._run
        self._moves = Moves(run, self._memory, self._dns)
        refused = self._moves.refused() | self._unproved_moves()
        if refused and self._strands_others(refused):
            self._note.left_out |= refused
            self._run = Rotation(self._task, self._note, self._is_to_move)
        elif refused:
            run.refused = refused
            run.step = run.next_step()
        if refused:
            self._moves = Moves(self._run, self._memory, self._dns)
        is_over = not self._task.check_mode and self._phase() is None
        if is_over and self._put_back.settle(self._moves.cases, self._moves.as_stranded()):
            self._look_at_the_moves()

    def _unproved_moves(self) -> dict[str, Problem]:
        """Where the certificate is in service already, a visit comes before the move."""
        moves = self._moves
        names = [name for name in moves.due() if moves.cases[name].is_to_move and not moves.cases[name].arrival.steps]
        seen = self._run.visits.ask(self._run.plan, names)
        doubts = {name: verdict.problem for name, verdict in seen.doubts.items() if verdict.problem}
        return seen.wrong | {name: doubt for name, doubt in doubts.items() if moves.cases[name].move_needs_proof}

    def _strands_others(self, refused: Collection[str]) -> bool:
        """Whether names were moved, and so are down, that could get a certificate without the `refused` ones."""
        plan, takes_over = self._run.plan, self._options.dns_takeover is Takeover.NOW
        if self._task.check_mode or self._stranded() or not (takes_over and plan.attached and plan.unissued):
            return False
        usable = [cert for cert in plan.carried if cert.usable]
        new = {name for name in self._moves.cases if not any(cert.covers(name) for cert in usable)}
        return new >= set(refused) and any(map(self._has_moved, new - set(refused)))

    def _has_moved(self, name: str) -> bool:
        arrival = self._moves.cases[name].arrival
        return arrival.reaches or not self._dns.unsent(arrival.address)

    def _stranded(self) -> dict[str, Problem]:
        """The names that this run took over in vain, each with what became of its record."""
        setbacks = {name: self._memory.of(name).setback for name in self._moves.cases}
        return {name: setback.problem for name, setback in setbacks.items() if setback}

    def _with_records(self, name: NameStatus) -> NameStatus:
        if (decision := self._moves.decisions.get(name.name)) is None:
            return name
        gap, problem = self._moves.gap(name.name), name.problem
        if gap and not self._dns.writes(name.name):
            problem = problem.reworded(after=f"It is then down until its certificate is issued ({gap}).")
        return replace(name, problem=problem, publish=decision.publish, overwrite=decision.overwrite, gap=gap)

    def _dns_left(self) -> float:
        """The seconds for which the run may still wait for records. Each kind of wait has its own."""
        run, obstacles = self._run, self._run.obstacles
        if self._task.check_mode or run.refused or run.note.unserved or run.note.cleared is not None:
            return 0
        if run.step.is_write or not obstacles or not all(map(self._is_waited_for, obstacles)):
            return 0
        if Obstacle.UNANSWERED in obstacles.values():
            state = UNANSWERED
        else:
            state = "moves" if set(self._moves.due()) & set(run.moving) else "records"
        return max(self._task.timeout() - run.timing.since(state), 0)

    def _is_waited_for(self, name: str) -> bool:
        obstacle, options = self._run.checks[name].obstacle, self._options
        is_asked_for = name in self._run.wanted.adding and obstacle is not None and obstacle.waits_for_dns
        return is_asked_for and options.wait and (options.wait_for_owners or self._dns.writes(name))

    def _obsolete(self, names: Sequence[str]) -> list[Record]:
        """Records go before the old certificate, which alone remembers their names, and only if they may lead here."""
        run, resolver = self._run, self._run.resolver
        addresses = [address for key in run.plan.proxies for address in (run.addresses or {}).get(key, ())]
        names = [name for name in names if not is_pattern(name)]
        records = [record for name in names for record in address_records(name, addresses)]
        if not (records and resolver):
            return records
        answers = dict(zip(names, in_parallel(lambda name: look_up(resolver, name), names), strict=True))
        unanswered = {name for name, answer in answers.items() if answer.error}
        return [
            record for record in records if record.name in unanswered or record.value in answers[record.name].addresses
        ]
