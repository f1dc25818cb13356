"""What a rotation has come to: each name's status, the result's own keys, and what the task fails on."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from ..._https.target import NameStatus, Status
from ..._problems import Problem, duration, name_list
from ..._task import Json
from .apply import Rotation
from .checks import Obstacle
from .conditions import needed_records
from .diff import difference, picture, predicted
from .status import Standing, given_up, name_status
from .steps import Phase, Step, Write

_BLOCKS_ALL = "One bad name blocks a whole Google certificate."
_KEPT = "It is on the old certificate; to drop it use state: absent, or purge: true without it."


class Conclusion:
    """`gets_its_record` tells, for check mode, the names that need nobody else to point them here."""

    def __init__(self, run: Rotation, gets_its_record: Callable[[str], bool] = lambda _name: True) -> None:
        self._run, self._plan, self._task = run, run.plan, run.task
        self._predicts = run.task.check_mode and not run.wanted.asks_nothing
        self._lacking = [name for name, obstacle in run.obstacles.items() if self._only_waits(name, obstacle)]
        self._waits_for_owner = not all(map(gets_its_record, self._lacking))
        self.step = self._predicted_step() if self._predicts else run.step

    def tell(self) -> None:
        """Set the task's diff, its warnings and, in check mode, `changed`."""
        run, task = self._run, self._task
        if self._predicts:
            to_the_end = run.options.wait and not self._waits_for_owner
            before, after = picture(self._plan), predicted(self._plan, self.step, to_the_end)
            task.changed |= before != after
        else:
            before, after = picture(run.first), picture(self._plan)
        task.show_diff(*difference(before, after))
        for name, users in self._left.items():
            task.warn(f"The certificate {name} is not deleted, since {', '.join(users)} still uses it.")
        for name in self._abandoned():
            task.warn(f"{name} was asked for earlier and never issued; it is left off the certificate.")
        if self._is_undatable:
            task.warn(self._progress())

    @property
    def result(self) -> Json:
        plan, phase = self._plan, self.step.phase
        is_named = plan.target or (self._task.check_mode and phase is not Phase.BLOCKED)
        return {
            "phase": phase.value,
            "msg": self._progress(),
            "certificate": plan.name if is_named else None,
            "left": [{"name": name, "used_by": users} for name, users in self._left.items()],
        }

    @cached_property
    def names(self) -> list[NameStatus]:
        left_out = self._run.note.left_out
        return [
            *map(self._staying, self._plan.names),
            *(self._entry(name, (Status.FAILED, problem), False) for name, problem in left_out.items()),
            *map(self._leaving, self.going),
        ]

    @cached_property
    def going(self) -> list[str]:
        """The names that this run removes, or was told to."""
        run = self._run
        told = () if run.wanted.present else run.wanted.domains
        names = dict.fromkeys([*told, *run.note.dropped, *run.first.dropped])
        return [name for name in names if name not in self._plan.names and name not in run.note.left_out]

    @cached_property
    def gone(self) -> list[str]:
        """The names asked to go that are off the proxies for good, or in check mode would be."""
        run, waits = self._run, self._run.options.wait
        if not run.wanted.removes_names:
            return []
        if self._is_promised and (waits or run.step.kind is Write.SWAP):
            return self.going
        may_come_back = bool(run.note.unserved) or (run.step.visiting and waits)
        if may_come_back or run.step.kind is Phase.BLOCKED:
            return []
        return [name for name in self.going if not self.is_held(name)]

    @property
    def ready(self) -> list[str]:
        if not self._run.wanted.present:
            return self.gone
        return [name.name for name in self.names if not name.leaving and (name.status is Status.LIVE or name.promised)]

    @cached_property
    def problems(self) -> dict[str, Problem]:
        """What the task fails on, if it ends now."""
        run = self._run
        if run.given_up:
            return {run.wanted.name: given_up(run.given_up).reworded(after="What was served is still served.")}
        if run.gave_up_after is not None:
            return self._after_the_wait(run.gave_up_after)
        failing = {name.name: name.problem for name in self.names if name.name in self._failing}
        if self.step.phase is Phase.BLOCKED and failing:
            first = next(iter(failing))
            failing[first] = failing[first].reworded(before=_BLOCKS_ALL)
        return failing

    def is_held(self, name: str) -> bool:
        """Whether one of our certificates on the proxies still lists the name."""
        return any(name in cert.domains for cert in self._plan.carried if cert in self._plan.family)

    def _only_waits(self, name: str, obstacle: Obstacle) -> bool:
        """Whether all that it lacks is a record which has been asked for."""
        is_asked_for = name in self._run.wanted.adding and name not in self._run.refused
        return is_asked_for and obstacle in (Obstacle.NO_ADDRESS, Obstacle.ELSEWHERE)

    @cached_property
    def _failing(self) -> set[str]:
        """Check mode fails only on a known obstacle. With wait: false, a name that only waits is no failure."""
        run = self._run
        if run.refused:
            return set(run.refused)
        failing = {name for name, (status, _why) in self._standings.items() if status is Status.FAILED}
        failing |= {*run.obstacles, *run.note.left_out}
        if self._task.check_mode:
            failing -= {name for name, obstacle in run.obstacles.items() if obstacle is Obstacle.UNANSWERED}
        return failing - set(self._lacking) if self._task.check_mode or not run.options.wait else failing

    @cached_property
    def _is_promised(self) -> bool:
        """In check mode: whether a real run would end the rotation with nobody else's help."""
        run = self._run
        is_unhindered = not self._failing and run.obstacles.keys() <= set(self._lacking)
        return self._predicts and is_unhindered and not self._waits_for_owner

    def _predicted_step(self) -> Step:
        """The step that a real run would come to once the records are made."""
        run, plan = self._run, self._plan
        if run.step.kind is not Phase.BLOCKED or not self._is_promised:
            return run.step
        return Step(Phase.ISSUING if plan.attached else Write.CREATE, plan.name or "")

    def _after_the_wait(self, seconds: int) -> dict[str, Problem]:
        unready = [name for name in self.names if name.status is not Status.LIVE and not name.leaving]
        reason = "certificate_spreading" if self.step.visiting else "certificate_pending"
        problems = {name.name: name.problem for name in unready} or {self._run.wanted.name: Problem(reason, "")}
        over = f"Gave up after {seconds} s waiting for the cloud. {self._progress()}"
        return {name: problem.reworded(over, "What was served is still served.") for name, problem in problems.items()}

    @property
    def _left(self) -> dict[str, list[str]]:
        return self._plan.left | self._run.in_use

    def _abandoned(self) -> list[str]:
        """Names that only an earlier run asked for, and that would hold up this one."""
        first = self._run.first
        if self._run.wanted.purge or not self._run.wanted.present:
            return []
        return [
            name for name in first.dropped if not any(cert.issued and name in cert.domains for cert in first.family)
        ]

    def _served_at(self, name: str) -> list[bool]:
        """For each proxy, whether a certificate of ours serves the name there."""
        run, plan = self._run, self._plan
        # A handshake that fails one name does not unsettle the others.
        is_unsettled = self._run.step.phase is Phase.SETTLING and (plan.swap or not run.note.unserved)
        serving = [cert for cert in plan.family if cert.usable and not (is_unsettled and cert is plan.target)]
        carried = (plan.resources.carried_by(key) for key in plan.proxies)
        return [any(cert in serving and cert.covers(name) for cert in certificates) for certificates in carried]

    def is_served(self, name: str) -> bool:
        """Whether a visitor who comes to the load balancer gets the site."""
        is_broken = name in self._run.note.unserved and not self._plan.swap
        return all(self._served_at(name)) and not is_broken

    @cached_property
    def _standings(self) -> dict[str, Standing]:
        run, standings = self._run, {}
        for name in self._plan.names:
            if problem := run.refused.get(name) or run.note.unserved.get(name):
                standings[name] = (Status.FAILED, problem)
            else:
                certificate = self._plan.target or run.awaited
                standings[name] = name_status(name, certificate, run.checks.get(name), self.is_served(name))
        return standings

    def _staying(self, name: str) -> NameStatus:
        run, (status, problem) = self._run, self._standings[name]
        if name in run.obstacles and name not in run.wanted.adding and self.step.phase is Phase.BLOCKED:
            problem = problem.reworded(after=_KEPT)
        return self._entry(name, (status, problem), self.is_served(name))

    def _leaving(self, name: str) -> NameStatus:
        is_served = any(self._served_at(name)) and name not in self.gone
        if is_served:
            standing = Status.ISSUING, Problem("leaving", f"{name} is served until the old certificate is detached.")
        else:
            standing = Status.ABSENT, Problem("removed", f"{name} is not on the certificate.")
        return self._entry(name, standing, is_served)

    def _entry(self, name: str, standing: Standing, is_served: bool) -> NameStatus:
        run, check = self._run, self._run.checks.get(name)
        is_reached = (check is None or check.reaches) and name not in run.refused
        return NameStatus(
            name,
            *standing,
            records=needed_records(name, self._plan.proxies, run.addresses),
            serving=is_served and is_reached,
            leaving=name in self.going,
            unanswered=run.obstacles.get(name) is Obstacle.UNANSWERED,
            elsewhere=run.obstacles.get(name) is Obstacle.ELSEWHERE,
            promised=name in self._plan.names and self._is_promised,
        )

    @property
    def _is_undatable(self) -> bool:
        """Whether nothing but a run that waits can tell that the certificate has settled."""
        target = self._plan.target
        if self.step.phase is not Phase.SETTLING or self._run.options.wait or self.step.visiting:
            return False
        return target is not None and target.valid_from is None

    def _progress(self) -> str:
        run, plan, phase = self._run, self._plan, self.step.phase
        if phase is Phase.BLOCKED:
            names = name_list(run.refused or run.obstacles or plan.names)
            return f"No certificate can be issued for {names} as things are."
        if phase is Phase.DONE:
            return f"{plan.name} is in place." if plan.name else f"There is no certificate for {run.wanted.name}."
        if self._task.check_mode:
            return f"The rotation would go on to {plan.name or 'remove the certificate'}."
        if phase is Phase.ISSUING:
            return self._progress_of_issue()
        if self.step.visiting:
            return f"{plan.name} is ACTIVE, but the load balancer does not yet show it for every name."
        return self._progress_of_settling() if phase is Phase.SETTLING else self._progress_of_draining()

    def _progress_of_issue(self) -> str:
        plan = self._plan
        status, names = (plan.target.status, plan.target.domain_status) if plan.target else ("not made yet", {})
        valid = list(names.values()).count("ACTIVE")
        return f"Waiting for Google to issue {plan.name}: {status}, {valid} of {len(plan.names)} validated."

    def _progress_of_settling(self) -> str:
        name, waits = self._plan.name, self._run.options.wait
        if self._is_undatable:
            return f"{name} is ACTIVE, but Google does not show since when. A run with wait: true is needed."
        when = f"{duration(self.step.left)} left" if waits else "a later run goes on once that time has passed"
        return f"{name} is ACTIVE and needs settle_time to reach every front end; {when}."

    def _progress_of_draining(self) -> str:
        when = "next" if self._run.options.wait else "by a later run"
        if self.step.left:
            when = f"in {duration(self.step.left)}"
        return f"{', '.join(self._plan.doomed)} is detached and will be deleted {when}."
