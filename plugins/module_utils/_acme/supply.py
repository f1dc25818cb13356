"""What a front end asks of ACME: which certificate in the vault serves a name, and the steps that come first."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from .._azure.vault_urls import SecretUrl
from .._dns.records import Record
from .._https.front_end import Action, Arrival, Proof, Step, Work
from .._https.target import Status
from .._problems import Problem
from . import statuses
from .options import Fit, Settings, Wanted, certificate_name
from .progress import Job, Stage

LINKING = Work("Linking the certificates in Key Vault", "a few seconds")

_SLOWEST_TAKE_UP = 48 * 3600  # Azure promises to take up a new version within a day


@dataclass(frozen=True)
class Need:
    """What a front end knows of one name, or of a site's names."""

    domains: tuple[str, ...]
    linked: SecretUrl | None = None  # the secret that serves them now
    lacks: bool = False  # no other certificate will do
    own_name: str = ""  # for a certificate that is theirs alone


@dataclass(frozen=True)
class Link:
    """A service's copy of a certificate in the vault."""

    thumbprint: str
    is_good: bool  # it can serve the name now


@dataclass(frozen=True)
class Offer:
    """The certificate for a name, which may be yet to come."""

    kind: ClassVar[str] = "acme"  # in the name of a link to it
    job: Job
    secret: SecretUrl

    def steps_to_link(self, name: str, link: Link | None) -> tuple[Step, ...]:
        """Have the service fetch the certificate, or fetch it again. A run asks once."""
        if self.job.is_linked or (link and link.is_good and not self._is_behind(link)):
            return ()
        problem = Problem("no_certificate", f"The app has yet to fetch {self.job.name} for {name} from the vault.")
        return (Step(Action.PREPARE, Status.UNBOUND, problem),)

    def not_taken_up(self, name: str, link: Link | None) -> Problem | None:
        """For a service that was asked to fetch it, and has nothing that serves the name."""
        if not self.job.is_linked or (link and link.is_good):
            return None
        found = f"The vault has a certificate for {name}, but Azure has not taken up that version of {self.job.name}."
        return Problem("certificate_not_served", found, "That can take a day. Run again then.")

    def _is_behind(self, link: Link) -> bool:
        held = self.job.held
        if held is None or link.thumbprint.upper() in ("", held.thumbprint):
            return False
        return statuses.was_issued(self.job) or time.time() - held.starts > _SLOWEST_TAKE_UP


class Supply:
    """`read` gives the job for each certificate, and reads the vault once in a run for each."""

    is_given = False  # by the option certificate, which then names no stored one

    def __init__(
        self, settings: Settings, read: Callable[[Sequence[Wanted]], list[Job]], url_of: Callable[[str], SecretUrl]
    ) -> None:
        self._vault, self._listed = settings.vault, settings.wanted()
        self._read, self._url_of = read, url_of
        self.offered: dict[str, dict[str, Job]] = {}  # by name and certificate. A name may be on two gateway sites

    def offers(self, needs: Mapping[str, Need]) -> dict[str, Offer]:
        """The first that applies: a listed certificate, the one of ours that serves now, and one of their own."""
        jobs = self._jobs({key: listed for key, need in needs.items() if (listed := self._listed_for(need))})
        linked = {key: wanted for key, need in needs.items() if key not in jobs and (wanted := self._linked(need))}
        ours = {key: job for key, job in self._jobs(linked).items() if job.held}
        jobs |= {key: job for key, job in ours.items() if all(map(job.is_for, needs[key].domains))}
        lacking = [key for key, need in needs.items() if key not in jobs and (need.lacks or key in ours)]
        jobs |= self._jobs({key: _own(needs[key]) for key in lacking})
        return {key: Offer(job, self._url_of(job.name)) for key, job in jobs.items()}

    def complete(self, name: str, arrival: Arrival, offer: Offer) -> Arrival:
        """The arrival, which supposes that the vault has the certificate, with what it takes to get it there."""
        job = self.offered.setdefault(name, {})[offer.job.name] = offer.job
        waiting = job.records_to_make if job.stage is Stage.BLOCKED else []
        proofs = tuple(_delegation_proof(record, job) for record in waiting)
        standing = tuple(record for record in dict.fromkeys(job.delegations.values()) if record not in waiting)
        arrival = replace(arrival, proofs=(*arrival.proofs, *proofs), spent_proofs=(*arrival.spent_proofs, *standing))
        if job.serves(name):
            return arrival
        problem = statuses.problem_of(job)
        obtain = Step(Action.OBTAIN, statuses.status_of(job), problem, needs_records=tuple(waiting))
        blocker = arrival.blocker or (problem if job.stage is Stage.FAILED else None)
        return replace(arrival, steps=(obtain, *arrival.steps), blocker=blocker)

    def _jobs(self, wanted: Mapping[str, Wanted]) -> dict[str, Job]:
        return dict(zip(wanted, self._read(list(wanted.values())), strict=True))

    def _listed_for(self, need: Need) -> Wanted | None:
        return next((listed for listed in self._listed if all(map(listed.covers, need.domains))), None)

    def _linked(self, need: Need) -> Wanted | None:
        """A secret with a version is pinned on purpose, and no renewal would reach it."""
        secret = need.linked
        if secret is None or secret.version or secret.vault.lower() != self._vault:
            return None
        return _own(need) if secret.name.lower() == need.own_name else Wanted(secret.name, need.domains, True, Fit.ADD)


def _own(need: Need) -> Wanted:
    if need.own_name:
        return Wanted(need.own_name, need.domains, True, Fit.COVER)
    return Wanted(certificate_name(need.domains[0]), need.domains, True, Fit.ADD)


def _delegation_proof(record: Record, job: Job) -> Proof:
    problem = statuses.problem_of(job)
    return Proof(record, lambda _values: problem)
