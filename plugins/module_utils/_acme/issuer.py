"""Takes many certificates through their steps together, so that their proofs share each change of DNS and each wait."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from .._dns.records import Record
from .._dns.resolver import DnsError, Resolver
from .._errors import BadInput, CloudError, Failure
from .._https.deadlines import DNS_HICCUP
from .._https.dns_queue import DnsQueue
from .._https.options import DnsWriter, RunOptions
from .._https.target import Phase
from .._problems import Problem, name_list
from .._task import Task
from .._wait import in_parallel, polls
from .account import secret_name
from .clearance import Clearance
from .options import Settings, Wanted
from .progress import Job, Note, Stage
from .services import Services
from .steps import Steps
from .survey import Survey

_UNCHECKED_WAIT = 60  # seconds that proofs get to spread, where DNS goes unchecked
_STRAGGLING = 20  # seconds for which the others wait for a late proof, so that one write removes all
_LEAST_WAIT = 30  # a run that gives up on its proofs removes them, so with less no run would ever finish
_AT_WORK = (Stage.CLEARED, Stage.PROVING, Stage.VALIDATING, Stage.PROVED, Stage.FINALIZING)
_OFFICER = "Give this identity Key Vault Certificates Officer, or an access policy as in docs/reference/rights.md."


class Issuer:
    def __init__(self, task: Task, settings: Settings, note: Note, dns: DnsQueue) -> None:
        self._task, self._settings, self._note, self._dns = task, settings, note, dns
        self._options, self._resolver = task.options(RunOptions), Resolver.for_task(task)
        self.services = Services(task, settings, note)
        self._clearance = Clearance(self.services, dns, self._resolver)
        self._pursued: set[str] = set()
        self._looked_at = 0.0  # when this pass last looked at the blocked jobs
        dns.forget_obsolete(record for job in note.jobs.values() for record in self._spent(job))
        if self._options.dns is DnsWriter.EXTERNAL:
            raise BadInput(
                "Every ACME certificate and renewal needs a new DNS record, so set dns to azure, gcp or tasks. "
                "For names in customers' zones, also set challenge_domain."
            )

    def read(self, wanted: Sequence[Wanted], may_drop: bool = False) -> list[Job]:
        """The job for each. The vault is asked about those that this run has not met yet."""
        known = {job.name.lower(): job for job in self._note.jobs.values()} | self._note.jobs
        new: dict[str, Wanted] = {}
        for certificate in wanted:
            if (key := certificate.name.lower()) not in known:
                others = new[key].domains if key in new else ()
                new[key] = replace(certificate, domains=tuple(dict.fromkeys([*others, *certificate.domains])))
        if new:
            self._note.jobs |= zip(new, Survey(self.services, may_drop).jobs(list(new.values())), strict=True)
        known |= self._note.jobs
        return [known[certificate.name.lower()] for certificate in wanted]

    def pursue(self, jobs: Sequence[Job]) -> bool:
        """Start on those that are due, with a look at DNS. Returns whether there were any."""
        due = [job for job in jobs if job.stage is Stage.DUE and job.name not in self._pursued]
        if due:
            self._pursued.update(job.name for job in due)
            self._as_a_whole(lambda: self._require_consent(due), due)
            self._look([])
        return bool(due)

    def drop_all_but(self, wanted: Sequence[Job]) -> None:
        """An order that no name needs any more would wait for ever, as nothing asks for its proofs to be made."""
        for job in self._at(Stage.PROVING):
            if job not in wanted and self._dns.unsent(job.proofs):
                job.fail(Problem("no_certificate", f"No name needs the certificate {job.name} any more."))

    @property
    def unlocated(self) -> list[str]:
        return list(dict.fromkeys(self._clearance.unlocated))

    def to_withdraw(self) -> list[Record]:
        """The proofs that have done their work. They go together, once no other is about to."""
        if self._at(Stage.VALIDATING) or any(job.waited < self._patience_for_proofs for job in self._at(Stage.PROVING)):
            return []
        needed = {record for job in self._at(Stage.PROVING) for record in job.proofs}
        spent = (record for job in self._at(Stage.PROVED, Stage.FAILED) for record in self._spent(job))
        return self._dns.unsent((record for record in spent if record not in needed), present=False)

    def phase(self) -> Phase | None:
        """None once it has nothing to do but wait for owners."""
        if self._task.check_mode:
            return None
        if working := self._at(*_AT_WORK):
            return Phase("Getting certificates by ACME", _domains(working), "under a minute, once DNS shows the proofs")
        return None

    def awaited(self) -> list[Job]:
        """The blocked jobs that the run still waits for."""
        if self._task.check_mode:
            return []
        return [job for job in self._at(Stage.BLOCKED) if self._is_awaited(job)]

    def waiting_phase(self) -> Phase | None:
        names = _domains(self.awaited())
        return Phase("Waiting for DNS", names, f"for up to {self._task.timeout()} s") if names else None

    def advance(self, until: float) -> None:
        """Return when records are due, when the phase changes, or at `until`."""
        was_working = bool(self._at(*_AT_WORK))
        for elapsed in polls(math.inf):
            if elapsed:
                self.look_again()
            self.work()
            has_changed_phase = bool(self._at(*_AT_WORK)) != was_working or not (was_working or self.awaited())
            if has_changed_phase or self._has_records_due() or time.time() >= until:
                return

    def look_again(self) -> None:
        self._resolver.forget()
        self._look(self.awaited())
        self._looked_at = time.time()

    def is_making_headway(self) -> bool:
        return any(job.waited < _STRAGGLING for job in self._at(*_AT_WORK))

    def foresee(self) -> None:
        """For check mode: what a real run would be refused, as far as reading can tell."""
        if self._at(Stage.CLEARED):
            self._as_a_whole(lambda: self.services.account_vault.secret(secret_name(self._settings)))

    def work(self) -> None:
        """Take every step that can be taken now."""
        if not self._at(*_AT_WORK):
            return
        self._check_rights(self._at(Stage.CLEARED))
        if self._at(*_AT_WORK) and self._as_a_whole(self.services.sign_in):
            self._each(Stage.CLEARED, self._order)
            self._each(Stage.FINALIZING, self._steps.collect)
            self._each(Stage.VALIDATING, self._steps.await_verdict)
            self._each(Stage.PROVING, self._answer_once_shown)
            self._each(Stage.PROVED, self._finalize_once_clean)
        self._give_up_on_the_late()

    @cached_property
    def _steps(self) -> Steps:
        return Steps(self.services)

    def _look(self, blocked: Sequence[Job]) -> None:
        self._clearance.look([*(job for job in self._at(Stage.DUE) if job.name in self._pursued), *blocked])

    def _at(self, *stages: Stage) -> list[Job]:
        return [job for job in self._note.jobs.values() if job.stage in stages]

    def _each(self, stage: Stage, step: Callable[[Job], None]) -> None:
        """One that fails does not stop the others."""

        def take(job: Job) -> None:
            try:
                step(job)
            except Failure as error:
                job.fail(_as_problem(error))

        in_parallel(take, self._at(stage))

    def _as_a_whole(self, step: Callable[[], object], due: Sequence[Job] = ()) -> bool:
        """For what all the certificates need. The run fails with it, once their proofs are removed."""
        try:
            step()
        except Failure as error:
            is_forbidden = isinstance(error, CloudError) and error.lacks_right
            cure = "The account key needs Key Vault Secrets Officer once, and Secrets User from then on."
            self._note.failure = Problem(error.reason, str(error), cure if is_forbidden else "")
            for job in due or self._at(*_AT_WORK):
                job.fail(self._note.failure)
            return False
        return True

    def _require_consent(self, due: Sequence[Job]) -> None:
        """Before anything is asked of an owner, or of DNS."""
        settings, authority = self._settings, self.services.authority
        terms = f" ({authority.terms})" if authority.terms else ""
        if not settings.terms_agreed:
            names = name_list(_domains(due), 200)
            raise BadInput(f"To order {names}, read the authority's terms{terms}. Then set terms_agreed: true.")
        if settings.profile and settings.profile not in authority.profiles:
            offered = name_list(authority.profiles) or "none"
            raise BadInput(f"The authority has no profile {settings.profile}. It has: {offered}.")

    def _check_rights(self, jobs: Sequence[Job]) -> None:
        """A grant may be for one certificate, but once one has passed the others are not asked about."""
        passed: set[bool] = set()
        for job in jobs:
            to_renew = job.held is not None
            try:
                if to_renew not in passed:
                    self.services.vault.require_rights(job.name, to_renew)
                    passed.add(to_renew)
            except CloudError as error:
                job.fail(_as_problem(error))

    def _order(self, job: Job) -> None:
        if forbids := self._clearance.account_problem(job):
            job.fail(forbids)
        else:
            self._steps.order(job)

    def _answer_once_shown(self, job: Job) -> None:
        if self._dns.unsent(job.proofs):
            return
        if refusal := self._dns.refusal(job.proofs):
            job.fail(refusal)
            return
        if not self._options.dns_check:
            job.shown_at = job.shown_at or time.time() + _UNCHECKED_WAIT
        job.problem = self._unseen(job)
        if job.problem is None:
            self._steps.answer(job)
        elif self._options.dns_check and job.waited > _STRAGGLING:
            self._steps.await_verdict(job)  # another run may have proved the same order, and removed the records

    def _unseen(self, job: Job) -> Problem | None:
        """One look by the authority decides, and it may ask any of the zone's servers."""
        if not self._options.dns_check:
            is_early = time.time() < job.shown_at
            return Problem("record_missing", f"The proofs for {job.name} may still be spreading.") if is_early else None
        try:
            lacking = [record for record in job.proofs if not self._resolver.is_on_every_server(record)]
        except DnsError as error:
            return error.problem
        if not lacking:
            return None
        cure = "If the zone had the record, check that the domain is delegated to that zone's name servers."
        return Problem("record_missing", f"DNS does not show the proof at {lacking[0].name}.", cure)

    def _finalize_once_clean(self, job: Job) -> None:
        needed = {record for other in self._at(Stage.PROVING, Stage.VALIDATING) for record in other.proofs}
        if not self._dns.unsent(set(self._spent(job)) - needed, present=False):
            self._steps.finalize(job)

    def _spent(self, job: Job) -> list[Record]:
        """A record that the zone refused is not there to remove."""
        records = [*(challenge.record for challenge in job.challenges), *job.leftovers]
        return [record for record in records if job.order and not self._dns.refusal([record])]

    def _has_records_due(self) -> bool:
        wanted = (record for job in self._note.jobs.values() for record in job.records_to_make)
        return bool(self.unlocated or self._dns.unsent(wanted) or self.to_withdraw())

    def _give_up_on_the_late(self) -> None:
        limit = max(self._task.timeout(), _LEAST_WAIT)
        for job in self._at(Stage.PROVING):
            if job.problem and job.waited >= limit and self._options.dns_check:
                job.fail(job.problem.reworded(f"Gave up after {limit} s waiting for DNS."))
        for job in self._at(Stage.VALIDATING, Stage.FINALIZING):
            if job.waited >= limit:
                found = f"Gave up after {limit} s waiting for the authority to issue {job.name}."
                job.fail(Problem("timeout", found, "Run again, or raise wait_timeout."))

    @property
    def _patience_for_proofs(self) -> float:
        return _STRAGGLING if self._options.dns_check else math.inf

    def _is_awaited(self, job: Job) -> bool:
        """Look-ups that fail are timed from the first in a row to the latest, as writes may come between two."""
        if job.is_unanswered:
            return max(self._looked_at - job.unanswered_since, 0) < min(DNS_HICCUP, self._task.timeout())
        return self._options.wait and self._options.wait_for_owners and job.waited < self._task.timeout()


def _domains(jobs: Sequence[Job]) -> list[str]:
    return list(dict.fromkeys(domain for job in jobs for domain in job.domains))


def _as_problem(error: Failure) -> Problem:
    lacks_right = isinstance(error, CloudError) and error.lacks_right
    return Problem(error.reason, str(error), _OFFICER if lacks_right else "")
