"""The steps that give one listed name its authorization, its certificate and its entry. Pure."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..._https.front_end import Action, Step
from ..._https.target import Status
from ..._problems import Problem
from .choice import Choice
from .conditions import given_up, reported_problem, too_long
from .model import AUTHORIZATIONS, CERTIFICATES, Authorization, Verb, Write, base_of, entry_write, new_id
from .observed import Observed
from .steps import Job, to_await, to_write

_PROPAGATION = 60  # seconds for a record that goes unchecked, as an attempt made too early is slow to be repeated


class NamePlan:
    def __init__(self, name: str, observed: Observed) -> None:
        self.name, self._observed, self._contents = name, observed, observed.contents
        choice = Choice(name, observed)
        self.certificate, self.authorization = choice.certificate, choice.authorization
        self.is_issued = self.certificate is not None and self.certificate.valid(observed.now)

    @cached_property
    def jobs(self) -> tuple[Job, ...]:
        """In order. None are left once its entry is active."""
        if self.is_issued:
            return self._binding()
        if self.certificate:
            return (self._issuing(), self._bind())
        return (*self._authorizing(), self._issue(), self._bind())

    @property
    def blocker(self) -> Problem | None:
        if self.is_issued:
            return None
        if self.certificate:
            return given_up(self.certificate) if self.certificate.has_failed else None
        return None if self.authorization else too_long(self.name, self._needs_per_project)

    @property
    def _needs_per_project(self) -> bool:
        """Where the usual record is someone else's, or may be."""
        challenge = self._observed.challenges.get(base_of(self.name))
        return challenge is None or not challenge.is_free

    def _authorizing(self) -> tuple[Job, ...]:
        domain = base_of(self.name)
        found = f"The DNS authorization for {domain}, which sets the value of its record, is not there yet."
        problem = Problem("authorization_pending", found)
        step = Step(Action.PREPARE, Status.WAITING_FOR_DNS, problem, yields_records=True, always_awaited=True)
        if self.authorization is None:
            per_project = self._needs_per_project
            made = new_id(domain, "per project" if per_project else "fixed", self._contents.authorizations)
            return (Job(step, (Write(Verb.CREATE, AUTHORIZATIONS, made, self.name, per_project=per_project),)),)
        if self.authorization.record is None:
            return (Job(replace(step, under_way=True)),)
        return self._letting_the_record_spread(self.authorization)

    def _letting_the_record_spread(self, authorization: Authorization) -> tuple[Job, ...]:
        """Where DNS goes unchecked, only time can tell that the record is there."""
        seen = self._observed.dns.get(self.name)
        until = authorization.created + min(_PROPAGATION, self._observed.wanted.settle_time)
        if (seen and seen.checked) or until <= self._observed.now:
            return ()
        problem = Problem(
            "authorization_pending", f"The record for {self.name} may not have reached every DNS server yet."
        )
        return (Job(Step(Action.PREPARE, Status.WAITING_FOR_DNS, problem, under_way=True, until=until)),)

    def _issue(self) -> Job:
        job, authorization = to_write(Action.ISSUE, self._pending), self.authorization
        if authorization is None or authorization.record is None:
            return job
        made = new_id(self.name, self._contents.map, self._contents.certificates)
        write = Write(Verb.CREATE, CERTIFICATES, made, self.name, (authorization.id,))
        return Job(replace(job.step, needs_records=(authorization.record,)), (write,))

    def _issuing(self) -> Job:
        reported = self.certificate and reported_problem(self.certificate, self.name)
        record = self.authorization and self.authorization.record
        step = to_await(Action.ISSUE, reported or self._pending).step
        return Job(replace(step, needs_records=(record,) if record else ()))

    def _binding(self) -> tuple[Job, ...]:
        entry = self._contents.by_name.get(self.name)
        if entry is None or self.certificate not in self._contents.carried_by(entry):
            return (self._bind(),)
        return () if entry.active else (Job(Step(Action.BIND, Status.ISSUING, self._inactive, under_way=True)),)

    def _bind(self) -> Job:
        """A visitor can be asked about it only where a proxy has the map."""
        step = replace(to_write(Action.BIND, self._inactive).step, changes_certificate=bool(self._observed.attached))
        if self.certificate is None:
            return Job(step)
        return Job(step, (entry_write(self._contents, self.name, (self.certificate.id,)),))

    @property
    def _pending(self) -> Problem:
        return Problem("certificate_pending", f"Google has yet to issue the certificate for {self.name}.")

    @property
    def _inactive(self) -> Problem:
        return Problem("entry_pending", f"The map's entry for {self.name} is not active yet.")
