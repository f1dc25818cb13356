"""The steps that take one certificate from its order to its merge. A later run can enter each of them again.

The proofs are gone before the order is finalized, so a merged certificate never has work left. The order is noted in
the vault before it is finalized, so a run that ends between that and the merge costs no certificate.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from .._errors import CloudError, Failure, Transient
from .._https.options import RunOptions
from .._problems import Problem
from .._wait import polls
from .checks import Issued, examine, read_request
from .marks import Attempt, Mark, domain_hash
from .progress import Job, Refused, Stage, Verdict
from .renewal import moment, next_order_at, purpose
from .services import Services
from .survey import Survey, foreign_request
from .vault import Stored

if TYPE_CHECKING:
    from .authority import Order

_RIVAL_SECONDS = 10  # for which a clash in the vault may be another run's, which is at the same certificate


class Steps:
    """Each step moves the job on, or raises a Failure. The authority must have its account."""

    def __init__(self, services: Services) -> None:
        self._task, self._settings = services.task, services.settings
        self._vault, self._authority, self._survey = services.vault, services.authority, Survey(services)

    def order(self, job: Job) -> None:
        """Go on with the order that an earlier run noted, or else place one."""
        setback = self._resume(job)
        if job.stage is not Stage.CLEARED:
            return
        if (allowed_at := next_order_at(self._attempt(job))) > time.time():
            job.fail(_paused(job, setback, allowed_at))
            return
        order = self._new_order(job)
        self._task.changed, job.order, job.challenges = True, order.url, []
        for authorization in map(self._authority.authorization, order.authorizations):
            if authorization.challenge_url:
                job.challenges.append(authorization.as_challenge(job.places[authorization.domain]))
            elif authorization.verdict is Verdict.PENDING:
                found = f"The authority offers no dns-01 challenge for {authorization.domain}."
                raise Failure("validation_unsupported", found)
        job.move_to(Stage.PROVING if job.proofs else Stage.VALIDATING)
        if order.verdict is Verdict.READY:
            job.move_to(Stage.PROVED)

    def answer(self, job: Job) -> None:
        """Tell the authority that DNS shows the proofs."""
        for challenge in job.challenges:
            if challenge.is_open:
                with suppress(Refused):  # it was answered before, and the order tells how that went
                    self._authority.answer(challenge)
        job.move_to(Stage.VALIDATING)

    def await_verdict(self, job: Job) -> None:
        order = self._authority.order(job.order)
        if order.verdict is Verdict.INVALID:
            job.fail(self._rejection(job, order))
        elif order.verdict is not Verdict.PENDING:
            job.move_to(Stage.PROVED)

    def finalize(self, job: Job) -> None:
        """Have the vault make a key, and send its request to the authority."""
        self._get_request(job)
        if job.stage is Stage.PROVED:
            job.move_to(Stage.FINALIZING)
            self.collect(job)

    def collect(self, job: Job) -> None:
        """Merge the certificate, once it is issued."""
        order = self._authority.order(job.order)
        if order.verdict is Verdict.READY:
            order = self._send_request(job, order)
        if order.verdict is Verdict.INVALID:
            job.fail(self._rejection(job, order))
        elif order.verdict is Verdict.VALID:
            found = self._examine(job, order)
            if isinstance(found, Problem):
                job.fail(found)
            else:
                self._merge(job, found)

    def _attempt(self, job: Job) -> Attempt | None:
        """The noted order, if it was for what is asked now."""
        return job.attempt if job.attempt and job.attempt.purpose == purpose(self._settings, job) else None

    def _resume(self, job: Job) -> Problem | None:
        """Move the job on if the noted order can still give a certificate. Else returns why not, if known."""
        attempt = self._attempt(job)
        if attempt is None or not attempt.order or not self._authority.owns(attempt.order):
            return None
        try:
            order = self._authority.order(attempt.order)
        except Refused:  # it has expired, or is another account's
            return None
        job.order, job.request = order.url, self._vault.open_request(job.name) or ""
        if order.verdict is Verdict.READY:
            job.move_to(Stage.PROVED)
        elif order.verdict is Verdict.INVALID:
            return self._rejection(job, order)
        elif job.request:
            found = self._examine(job, order) if order.verdict is Verdict.VALID else None
            if isinstance(found, Problem):
                return found
            job.move_to(Stage.FINALIZING)
        return None

    def _new_order(self, job: Job) -> Order:
        """`replaces` lifts the rate limits. It is refused for another account's certificate, or after an open order."""
        held = job.held
        if held and held.replaces and set(held.domains) & set(job.domains) and self._authority.has_renewal_info():
            with suppress(Refused):
                return self._authority.new_order(job.domains, held.replaces)
        return self._authority.new_order(job.domains)

    def _get_request(self, job: Job) -> None:
        """A clash starts again from a read: a reply was lost, or another run is at the same certificate."""
        for _elapsed in polls(_RIVAL_SECONDS):
            try:
                self._request_once(job)
                return
            except CloudError as error:
                if error.status != 409:
                    raise
                clash = error
        raise Failure("secret_conflict", f"{clash} If a secret or a key has that name, use another.")

    def _request_once(self, job: Job) -> None:
        known, replaced = job.attempt, job.held
        stored = self._vault.certificate(job.name)
        self._survey.take_in(job, stored)
        if job.stage is Stage.FAILED:
            return
        if job.held != replaced and all(map(job.serves, job.domains)):
            job.move_to(Stage.DONE)
            return
        attempt = self._attempt(job)
        if attempt and attempt != known and attempt.order:  # noted by another run, a moment ago
            job.order = attempt.order
        request = self._vault.open_request(job.name) if stored else None
        if request is not None and job.attempt is None:
            job.fail(foreign_request(job.name))
        elif request and attempt and attempt.order == job.order:
            job.request = request
        else:
            self._replace_request(job, stored, has_request=request is not None)

    def _replace_request(self, job: Job, stored: Stored | None, has_request: bool) -> None:
        """In this order, an open request always belongs to the order that is noted."""
        attempt = self._attempt(job)
        if attempt is None or attempt.order != job.order:
            count = attempt.count + 1 if attempt else 1
            attempt = Attempt(job.order, purpose(self._settings, job), count, int(time.time()))
        self._task.changed = True
        if has_request:
            self._vault.drop_request(job.name)
        if stored and stored.leaf:  # the tags of a renewal may not be readable before its merge
            self._vault.set_tags(job.name, stored.version, {**stored.tags, **attempt.as_tags()})
        job.attempt = attempt
        job.request = self._vault.create(
            job.name, job.domains, job.tags | self._mark(job).as_tags() | attempt.as_tags()
        )

    def _send_request(self, job: Job, order: Order) -> Order:
        self._task.changed = True
        try:
            return self._authority.finalize(order, read_request(job.request))
        except Refused as refusal:
            if refusal.kind != "orderNotReady":
                raise
        return self._authority.order(order.url)  # it is finalized already: a reply was lost

    def _examine(self, job: Job, order: Order) -> Issued | Problem:
        allow_untrusted = self._task.options(RunOptions).allow_untrusted
        return examine(self._authority.download(order), job, self._settings, allow_untrusted)

    def _merge(self, job: Job, issued: Issued) -> None:
        serial = f"{issued.chain[0].serial_number:x}"
        mark = replace(self._mark(job), serial=serial, trusted=issued.distrust is None)
        self._task.changed, refusal = True, None
        try:
            self._vault.merge(job.name, issued.chain, job.tags | mark.as_tags())
        except (CloudError, Transient) as error:  # unless it is merged already: a reply was lost, or a rival was first
            refusal = error
        stored = self._vault.certificate(job.name)
        if stored is None or stored.serial != serial:
            raise refusal or Failure("not_read_back", f"The vault accepted {job.name}, but does not show it.")
        job.move_to(Stage.DONE)
        self._survey.take_in(job, stored)
        self._survey.ask_for_windows([job])
        if issued.distrust:
            self._task.warn(f"Visitors may not trust the certificates of this authority. {issued.distrust.found}")

    def _mark(self, job: Job) -> Mark:
        delegated = tuple(dict.fromkeys(map(domain_hash, job.delegations)))
        challenge_domain = self._settings.challenge_domain if delegated else ""
        return Mark(self._settings.authority, "", True, self._authority.issuers, challenge_domain, delegated)

    def _rejection(self, job: Job, order: Order) -> Problem:
        for authorization in map(self._authority.authorization, order.authorizations):
            if authorization.verdict is Verdict.INVALID:
                found = f"The authority did not accept the proof for {authorization.domain}: {authorization.error}"
                kept = [record for domain, record in job.delegations.items() if domain.endswith(authorization.domain)]
                cure = f"Its owner must keep {kept[0]}." if kept else "Check the zone's name servers and CAA records."
                return Problem("certificate_failed", found, cure)
        return Problem("certificate_failed", f"The authority did not issue {job.name}. {order.error}".strip())


def _paused(job: Job, setback: Problem | None, allowed_at: float) -> Problem:
    cause = setback or Problem("certificate_failed", f"The last orders for {job.name} gave no certificate to store.")
    return cause.reworded(after=f"To spare the authority's limits, the next order waits until {moment(allowed_at)}.")
