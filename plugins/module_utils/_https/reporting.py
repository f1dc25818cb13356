"""Turns a plan into the report of a run, the same for every front end."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .._problems import Problem
from .._task import Json, Task
from .case import Case, Leads
from .decision import Decision, Wait
from .front_end import Action, FrontEnd, Step
from .memory import Memory
from .options import RunOptions
from .plan import Plan
from .removal import gone
from .target import NameStatus, Phase, Report, Status
from .together import may_arrive


class Reporter:
    def __init__(self, task: Task, options: RunOptions, front: FrontEnd, memory: Memory) -> None:
        self._task, self._options, self._front, self._memory = task, options, front, memory

    def report(self, plan: Plan, phase: Phase | None) -> Report:
        """Also sets the task's diff, its warnings and, in check mode, `changed`."""
        task, front = self._task, self._front
        ahead = self._steps_ahead(plan)
        task.changed |= any(step.leads_to_write or not step.under_way for steps in ahead.values() for step in steps)
        task.show_diff(*front.diff(ahead))
        self._warn(plan)
        went = dict.fromkeys(gone(plan.leavers, task.check_mode))
        ready = [name for name in plan.cases if plan.has_reached_goal(name) or plan.is_promised(name)]
        listed = [self._listed(plan, name) for name in plan.cases]
        names = [*listed, *(self._leaving(plan, name, name in went) for name in plan.leavers)]
        return Report(
            names=names,
            ready=list(went) if self._options.absent else ready,
            problems=self._problems(plan, {*ready, *went}),
            failure=self._failure(plan),
            phase=phase,
            withdraw=[
                *(record for leaver in plan.leavers.values() for record in leaver.withdraw),
                *(record for decision in plan.decisions.values() for record in decision.withdraw),
            ],
            put_back=self.put_back(plan),
            held=self._held(plan),
            removed=[name for name in went if name in self._memory.held_before],
            result=front.result(ahead) | front.progress(names),
            artifact_key=front.key,
        )

    def put_back(self, plan: Plan) -> list[str]:
        return [name for name, case in plan.cases.items() if case.progress.put_back]

    def _steps_ahead(self, plan: Plan) -> dict[str, Sequence[Step]]:
        """In check mode, the steps that a real run would get through."""
        if not self._task.check_mode:
            return {}
        ahead: dict[str, Sequence[Step]] = {}
        for name, decision in plan.decisions.items():
            if name in plan.leavers:
                ahead[name] = plan.leavers[name].steps
            elif name in plan.forecasts and plan.forecasts[name].steps:
                ahead[name] = plan.forecasts[name].steps
            elif decision.step and _would_write(decision):  # a chore, or the old host's step
                ahead[name] = (decision.step,)
        return ahead

    def _warn(self, plan: Plan) -> None:
        doubts = (case.evidence.caa_doubt for case in plan.cases.values())
        caveats = (case.arrival.caveat for case in plan.cases.values())
        for warning in (*filter(None, doubts), *filter(None, caveats), *self._front.warnings()):
            self._task.warn(warning)

    def _listed(self, plan: Plan, name: str) -> NameStatus:
        case, decision = plan.cases[name], plan.decisions[name]
        problem = decision.problem or Problem("ok", f"{name} is served over HTTPS.")
        gap = self._gap(plan, name)
        if gap and not case.ours:
            problem = problem.reworded(after=f"It is then down until its certificate is issued ({gap}).")
        return NameStatus(
            name=name,
            status=decision.status,
            problem=problem,
            records=case.arrival.proof_records if case.behind_proxy else case.arrival.records,
            publish=decision.publish,
            overwrite=decision.overwrite,
            serving=case.is_serving and not self._has_entered_its_gap(case),
            extra=case.arrival.extra | _about_the_move(case),
            unanswered=case.leads is Leads.UNANSWERED,
            unbound=not case.is_bound,
            elsewhere=case.leads is Leads.ELSEWHERE,
            private=case.is_private,
            promised=plan.is_promised(name),
            gap=gap,
        )

    def _has_entered_its_gap(self, case: Case) -> bool:
        """Whether this run has just replaced its record, though DNS may still show the old host."""
        was_replaced = any(record.name == case.name for record in self._memory.dns.replaced)
        return was_replaced and case.moves_with_a_gap and not case.progress.put_back

    def _gap(self, plan: Plan, name: str) -> str:
        """For how long the site is down, if the address that is asked for now takes it from a host that serves it."""
        case = plan.cases[name]
        is_asked_to_move = case.leads is Leads.ELSEWHERE and may_arrive(case, plan.decisions[name])
        if not (is_asked_to_move and case.needs_address_first):
            return ""
        return self._front.work[Action.ISSUE].waiting_expected

    def _leaving(self, plan: Plan, name: str, has_gone: bool) -> NameStatus:
        decision, departure = plan.decisions[name], plan.leavers[name].departure
        status, problem = decision.status, decision.problem
        if has_gone or problem is None:
            status, problem = Status.ABSENT, Problem("removed", f"{name} has been removed.", departure.note)
        records = self._memory.left_records.get(name, [])
        return NameStatus(name, status, problem, records, extra=departure.extra, leaving=True)

    def _problems(self, plan: Plan, as_asked: set[str]) -> dict[str, Problem]:
        """What the task fails on, if it ends now."""
        unready = {name: decision for name, decision in plan.decisions.items() if name not in as_asked}
        problems = {name: decision.problem for name, decision in unready.items() if not self._is_excused(decision)}
        # A name that only waits for the cloud is seldom the cause, and the first problem gives the task its reason.
        causes_first = sorted(problems, key=lambda name: _remoteness(unready[name]))
        return {name: problem for name in causes_first if (problem := problems[name])}

    def _is_excused(self, decision: Decision) -> bool:
        """Check mode fails only on a known obstacle. With wait: false, a name that only waits is no failure."""
        if self._task.check_mode:
            return not decision.has_failed
        only_waits = decision.waits_for not in (None, Wait.ANSWER)
        return only_waits and not self._options.wait

    def _failure(self, plan: Plan) -> Problem | None:
        """A failure of the whole run, as told of the first name that it left down."""
        if not self._memory.failure:
            return None
        stranded = (plan.decisions[name].problem for name, case in plan.cases.items() if case.progress.old_host_done)
        return next(filter(None, stranded), self._memory.failure)

    def _held(self, plan: Plan) -> list[str]:
        """The names whose aliases may safely follow a record that leads here."""
        coming = [name for name, case in plan.cases.items() if may_arrive(case, plan.decisions[name])]
        unproved = {name for name, case in plan.cases.items() if case.progress.watch or case.progress.down}
        going = {name for name, leaver in plan.leavers.items() if leaver.steps or leaver.decision.problem is None}
        unsafe = going | unproved
        return [name for name in dict.fromkeys([*self._front.certified(), *coming]) if name not in unsafe]


def _would_write(decision: Decision) -> bool:
    """Whether a real run takes the step, now or after a wait."""
    follows_a_wait = decision.step is not None and decision.step.leads_to_write
    return decision.due or follows_a_wait or decision.waits_for is Wait.CACHES


def _about_the_move(case: Case) -> Json:
    """The keys of a name's entry for as long as an old host has it."""
    old_host = case.arrival.old_host
    if not (old_host and (old_host.must_release or old_host.serves)):
        return {}
    kept_until = case.progress.release_at or (0 if old_host.has_visitors else old_host.marked)
    keys = {"moving_from": old_host.place.id, "kept_until": math.ceil(kept_until), "caveat": case.arrival.caveat}
    return {key: value for key, value in keys.items() if value}


def _remoteness(decision: Decision) -> int:
    """How far a decision is from being the cause of a failure."""
    if decision.waits_for is not Wait.CLOUD:
        return 0
    return 2 if decision.step and decision.step.follows_others else 1
