"""Carries a rotation out: read, plan, then take the one step that is safe now, until none is left."""

from __future__ import annotations

import math
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ..._dns.resolver import Resolver
from ..._errors import CloudError, Failure, Transient
from ..._https.deadlines import DNS_HICCUP
from ..._https.options import RunOptions
from ..._problems import Problem
from ..._task import Task
from ..._wait import converge, polls
from .api import Compute, require_sdk
from .checks import Check, Obstacle, check_names
from .model import FAILED_FOR_GOOD, Certificate, Resources, mark
from .options import Wanted
from .plan import Lists, Plan, plan_rotation
from .steps import Note, Phase, Step, Write
from .timing import LONGEST_SPREAD, Timing
from .visits import Visits

ISSUE_TIMEOUT = 5400
SHORTEST_PAUSE = 0.1  # so that the last sliver of a wait is slept, not spent on requests
UNANSWERED = "unanswered"  # the state in which DNS can't be asked

_LOOK_AGAIN = 120  # seconds between full reads during a wait
_REPEATS = 3


class Rotation:
    """`is_to_move` tells the names that are pointed here only once the certificate is made and attached."""

    def __init__(self, task: Task, note: Note, is_to_move: Callable[[str], bool] = lambda _name: False) -> None:
        require_sdk()
        self.task, self.note, self.options, self._is_to_move = task, note, task.options(RunOptions), is_to_move
        self._compute = Compute(task)
        self.project = self._compute.project
        self.wanted = _without(Wanted.from_task(task, self.project), note)
        self.resolver = Resolver.for_task(task) if self.options.dns_check else None
        self.timing = Timing(self._compute, self.wanted, self.options.wait, note)
        self.checks: dict[str, Check] = {}
        self.refused: dict[str, Problem] = {}  # names whose records may not or could not be written
        self.gave_up_after: int | None = None  # the seconds of a wait that has ended the run
        self.in_use: dict[str, list[str]] = {}  # users that only a refused deletion told of
        self._no_quota, self._has_slept = "", False
        self._writes: Counter[tuple[Write | Phase, str]] = Counter()
        self.plan = self._plan(self._read())
        is_concerned = self.plan.names or self.plan.family or self.wanted.domains
        self.addresses = self._compute.addresses(self.plan.proxies) if is_concerned else {}
        self.visits = Visits(task, note, self.timing, self.addresses)
        self.check()
        self._drop_troubled_leftovers()
        self.first = self.plan
        self.timing.take_in(self.plan)
        self.step = self.next_step()

    @property
    def obstacles(self) -> dict[str, Obstacle]:
        return {name: check.obstacle for name, check in self.checks.items() if check.obstacle}

    @property
    def moving(self) -> list[str]:
        """The names that lead elsewhere until the certificate is attached."""
        elsewhere = [name for name in self.wanted.adding if self.obstacles.get(name) is Obstacle.ELSEWHERE]
        return list(filter(self._is_to_move, elsewhere))

    @property
    def is_cleared(self) -> bool:
        """Once the names have passed the checks, a later doubt does not stop the wait for their certificate."""
        return self.note.cleared == sorted(self.plan.names)

    @property
    def given_up(self) -> Certificate | None:
        """The one that this run has waited for in vain. The next run clears it away, and asks again."""
        awaited = self.awaited
        return awaited if awaited and awaited.status == FAILED_FOR_GOOD else None

    @property
    def awaited(self) -> Certificate | None:
        return next((cert for cert in self.plan.family if cert.id == self.note.awaited), None)

    @property
    def goes_on(self) -> bool:
        """Whether this run is to take `step`."""
        if self.task.check_mode or self.wanted.asks_nothing or self.gave_up_after is not None:
            return False
        return self.step.is_write or (self.options.wait and self.step.left > 0)

    def check(self) -> None:
        """Check the names now. A failure of DNS is ridden out, timed from the first in a row."""
        plan = self.plan
        proxies = list(dict.fromkeys([*plan.proxies, *plan.resources.users(plan.name or "")]))
        patience = 0 if self.task.check_mode else min(DNS_HICCUP, self.task.timeout())
        for _elapsed in polls(patience - self.timing.since(UNANSWERED), longest_pause=5):
            self.checks = check_names(self.resolver, plan.names, proxies, self.addresses) if plan.names else {}
            if Obstacle.UNANSWERED not in self.obstacles.values():
                self.timing.end(UNANSWERED)
                break
        for doubt in filter(None, (check.caa_doubt for check in self.checks.values())):
            self.task.warn(doubt)
        if not self.obstacles and not self.refused:
            self.note.cleared = sorted(plan.names)

    def take_step(self, until: float = math.inf) -> None:
        """One write, or one part of a wait that ends by the moment `until`."""
        if self.step.is_write:
            self._write(self.step)
        else:
            self._pause(self.step, max(SHORTEST_PAUSE, min(self.step.left, _LOOK_AGAIN, until - time.time())))
            self._has_slept = True
            self.visits.forget()
            self._adopt(self._plan(self._read()))
        self.step = self.next_step()
        if self._has_slept and not self.goes_on:
            self.check()

    def next_step(self) -> Step:
        if self.note.unserved:
            return self._undoing()
        if self.refused or self.given_up or self._cannot_be_validated():
            return Step(Phase.BLOCKED)
        return self._bringing_in() or self._taking_out()

    def _drop_troubled_leftovers(self) -> None:
        """A name that only an earlier run asked for is left off the certificate if it fails the checks."""
        if self.obstacles and self.plan.unissued and self.note.cleared is None:
            self.note.troubled = [name for name, obstacle in self.obstacles.items() if obstacle.is_certain]
            self.plan = self._plan(self.plan.resources)
            self.check()

    def _cannot_be_validated(self) -> bool:
        """A name that is to move holds the certificate up only once that is attached."""
        if not self.plan.unissued or self.is_cleared:
            return False
        if self.obstacles.keys().isdisjoint(self.plan.names):  # someone else has added names since the check
            self.check()
        return bool(self.obstacles if self.plan.attached else self.obstacles.keys() - self.moving)

    def _bringing_in(self) -> Step | None:
        """The steps until the new certificate is seen to be served."""
        plan = self.plan
        if plan.name and not plan.target:
            return self._creating(plan.name)
        if step := _proxy_write(Write.ATTACH, plan.attach) or self._deletion(plan.stale):
            return step
        if plan.target and plan.unissued:
            return self._issuing(plan.target)
        if left := self.timing.settle_left(plan):
            return Step(Phase.SETTLING, plan.name or "", left=left)
        return self._visiting()

    def _taking_out(self) -> Step:
        plan = self.plan
        if step := _proxy_write(Write.SWAP, plan.swap) or self._deletion(plan.outgoing):
            return step
        return Step(Phase.DRAINING if set(plan.doomed) - self.in_use.keys() else Phase.DONE)

    def _creating(self, name: str) -> Step:
        if self._no_quota:
            return self._make_room()
        clearing = self._clearing() if self.plan.clears_first else None
        return clearing or Step(Write.CREATE, name)

    def _issuing(self, target: Certificate) -> Step:
        self.note.awaited = target.id
        left = self.task.timeout(ISSUE_TIMEOUT) - self.timing.since(f"issuing {target.name}")
        if left <= 0 and self.options.wait and not self.task.check_mode:
            self.gave_up_after = self.task.timeout(ISSUE_TIMEOUT)
        return Step(Phase.ISSUING, target.name, left=left)

    def _visiting(self) -> Step | None:
        """The old certificate stays until the new one was seen."""
        plan = self.plan
        if self.wanted.asks_nothing or not (seen := self.visits.holding(plan)):
            return None
        is_lag = self.visits.may_pass(plan, seen)
        put_back = [cert.name for cert in self._detached() if any(map(cert.covers, seen.wrong))]
        if put_back or (seen.wrong and not is_lag):
            self.note.unserved, self.note.put_back = seen.wrong, put_back
            return self._undoing()
        if not is_lag:
            self.gave_up_after = self.task.timeout(LONGEST_SPREAD)
        phase = Phase.SETTLING if seen.wrong else Phase.DRAINING
        return Step(phase, plan.name or "", left=self.visits.pause(plan), visiting=True)

    def _detached(self) -> list[Certificate]:
        """The old certificates that could serve again."""
        plan = self.plan
        return [] if plan.swap else [cert for cert in plan.family if cert.name in plan.outgoing and cert.usable]

    def _undoing(self) -> Step:
        """Put back what served the names that now fail, where it stood, with the new certificate last again."""
        plan, new = self.plan, self.plan.name or ""
        returning = [name for name in self.note.put_back if name in plan.resources.certificates]
        for key in plan.proxies:
            held = plan.resources.proxies[key].certificates
            if back := [name for name in returning if name not in held]:
                places = [certificate for name in held for certificate in (back if name == new else [name])]
                return Step(Write.ATTACH, key, tuple(dict.fromkeys([*places, *back, new])))
        return Step(Phase.SETTLING, new, visiting=True)

    def _deletion(self, candidates: tuple[str, ...]) -> Step | None:
        plan, steps = self.plan, []
        for name in candidates:
            held_back = not self.options.wait and self.timing.detached_in_this_run(name)
            if not (plan.resources.users(name) or name in self.in_use or held_back):
                left = self.timing.drain_left(plan, name) if name in plan.outgoing else 0.0
                steps.append(Step(Phase.DRAINING if left else Write.DELETE, name, left=left))
        return min(steps, key=lambda step: step.left, default=None)

    def _clearing(self) -> Step | None:
        """Take away the stale certificates before the new one exists, except from a proxy that has no other."""
        for key in self.plan.proxies:
            held = self.plan.resources.proxies[key].certificates
            if (kept := tuple(name for name in held if name not in self.plan.stale)) and kept != held:
                return Step(Write.ATTACH, key, kept)
        return self._deletion(self.plan.stale)

    def _make_room(self) -> Step:
        """The quota is full, so what would have gone after the new certificate came goes before."""
        plan = self.plan
        self.note.carried = list(plan.names)
        if step := self._clearing() or self._deletion(plan.outgoing):
            return step
        if any(not plan.resources.users(name) for name in plan.doomed if name not in self.in_use):
            return Step(Phase.DRAINING)
        cure = "A rotation needs one spare certificate: delete an unused one, or raise the SSL_CERTIFICATES quota."
        raise Failure("quota_exceeded", f"{self._no_quota} {cure}")

    def _read(self) -> Resources:
        return self._compute.resources({key.partition("/")[0] for key in self.wanted.proxies})

    def _plan(self, resources: Resources) -> Plan:
        troubled = [*self.note.troubled, *self.note.left_out]
        return plan_rotation(self.wanted, resources, troubled, self.note.carried)

    def _adopt(self, plan: Plan) -> None:
        self.plan = plan
        self.timing.take_in(plan)

    def _pause(self, step: Step, seconds: float) -> None:
        if step.kind is not Phase.ISSUING or not self.plan.target:
            time.sleep(seconds)
            return
        for elapsed in polls(seconds, 10):
            if elapsed and self._compute.status(step.subject) != self.plan.target.status:
                return

    def _write(self, step: Step) -> None:
        """Write for as long as a fresh read still makes this the next step."""
        what = step.subject if step.certificates else f"the certificate {step.subject}"
        self._writes[step.kind, step.subject] += 1
        created = sum(count for (kind, _subject), count in self._writes.items() if kind is Write.CREATE)
        if max(self._writes[step.kind, step.subject], created) > _REPEATS:
            message = f"Something else keeps undoing the change to {what}. Stop it (Terraform?), then run again."
            raise Failure("not_read_back", message)

        def read() -> Step:
            self._adopt(self._plan(self._read()))
            return self.next_step()

        def still_due(fresh: Step) -> Step | None:
            return fresh if (fresh.kind, fresh.subject) == (step.kind, step.subject) else None

        self._compute.writer()
        try:
            converge(self.task, what, read, still_due, lambda _fresh, due: self._send(due))
        except CloudError as error:
            if error.code == "quotaexceeded" and step.kind is Write.CREATE:
                self._no_quota = str(error)
            elif error.code == "resourceinusebyanotherresource" and step.kind is Write.DELETE:
                self.in_use[step.subject] = [_user(error)]
            else:
                raise

    def _send(self, step: Step) -> None:
        plan = self.plan
        try:
            if step.kind is Write.CREATE:
                self._compute.create(step.subject, plan.names, mark(self.wanted.name))
            elif step.kind is Write.DELETE:
                self._no_quota = ""
                self._compute.delete(step.subject)
            else:
                self._compute.set_certificates(plan.resources.proxies[step.subject], step.certificates)
        except CloudError as error:
            lagging = error.code == "resourceinusebyanotherresource" and _user(error) in plan.proxies
            if lagging or (
                error.status == 404 and step.kind is not Write.CREATE
            ):  # a 404: someone else deleted it first
                raise Transient(str(error)) from None
            raise


def _without(wanted: Wanted, note: Note) -> Wanted:
    """The request without the names that this run has left out. A purge waits for those too."""
    if not note.left_out:
        return wanted
    return replace(wanted, domains=tuple(name for name in wanted.adding if name not in note.left_out), purge=False)


def _proxy_write(kind: Write, lists: Lists) -> Step | None:
    return next((Step(kind, key, names) for key, names in lists.items()), None)


def _user(error: CloudError) -> str:
    found = re.search(r"used by '(?:[^']*/global/)?([^']+)'", str(error))
    return found[1] if found else "another resource"
