"""Reads what the vault has for each certificate, and says whether it is due. It needs no account."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from .._dns.resolver import DnsError, Resolver
from .._errors import Failure, third_party
from .._https.options import RunOptions
from .._https.visit import Prober, Shown, Visit
from .._names import sample_name
from .._problems import Problem, name_list
from .._wait import in_parallel
from .._x509 import dns_names
from .marks import FORMAT, has_room, read_attempt, read_mark, users_tags
from .options import Fit, Wanted, certificate_name, without_redundant
from .progress import Held, Job, Stage
from .renewal import certificate_id, last_third
from .services import Services
from .vault import Stored

with third_party("cryptography"):
    from cryptography.hazmat.primitives import hashes


class Survey:
    def __init__(self, services: Services, may_drop: bool = False) -> None:
        """With `may_drop`, a name that is no longer listed goes even if it may have visitors."""
        self._may_drop = may_drop
        self._services, self._task, self._vault = services, services.task, services.vault
        self._options = services.task.options(RunOptions)

    def jobs(self, wanted: Sequence[Wanted]) -> list[Job]:
        """A job for each, at the stage DUE, DONE or FAILED."""
        jobs = self.read(wanted)
        self.ask_for_windows([job for job in jobs if job.stage is Stage.DONE])
        ours = [(job, asked.fit) for job, asked in zip(jobs, wanted, strict=True) if job.stage is Stage.DONE]
        in_parallel(lambda pair: self._judge(*pair), ours)
        return jobs

    def read(self, wanted: Sequence[Wanted]) -> list[Job]:
        """A job for each. It has failed if the certificate is not ours to touch."""
        taken = {certificate.name.lower() for certificate in wanted}
        found = in_parallel(lambda certificate: self._find(certificate, taken), wanted)
        jobs = []
        for certificate, (name, stored) in zip(wanted, found, strict=True):
            is_free = name == certificate.name or name not in taken
            taken.add(name)
            job = Job(name if is_free else certificate.name, certificate.domains)
            self.take_in(job, stored if is_free else None)
            job.before = job.held
            jobs.append(job)
        return jobs

    def take_in(self, job: Job, stored: Stored | None) -> None:
        """Note what the vault has."""
        job.exists = stored is not None
        if stored is None:
            return
        job.tags, job.attempt = users_tags(stored.tags), read_attempt(stored.tags)
        if problem := self._foreign(job.name, stored):
            job.fail(problem)
        elif job.held is None or job.held.serial != stored.serial:
            job.held = self._held(stored)
        job.is_disabled = stored.leaf is not None and not stored.enabled
        if job.is_disabled and not problem and not self._options.absent:
            found = f"The certificate {job.name} is disabled, so the vault withholds its secret."
            job.fail(Problem("certificate_unusable", found, "Enable it, or give this one another name."))

    def ask_for_windows(self, jobs: Sequence[Job]) -> None:
        """Take the authority's word for when to renew. Without it, the last third of the life stands."""
        asking = [job for job in jobs if job.held and job.held.replaces and job.held.expires > time.time()]
        try:
            if not asking or not self._services.authority.has_renewal_info():
                return
        except Failure as error:
            self._warn_of_no_window(error)
            return
        faults: list[Failure] = []
        in_parallel(lambda job: self._ask_for_window(job, faults), asking)
        if faults:
            self._warn_of_no_window(faults[0])

    def in_use(self, job: Job, domains: Sequence[str]) -> list[str]:
        """Those of `domains` for which a visitor is shown this certificate, or an earlier one for the same names."""
        answers = self._visit(domains)
        return [domain for domain, shown in answers.items() if job.held and set(shown.names) == set(job.held.domains)]

    def _find(self, wanted: Wanted, taken: Collection[str]) -> tuple[str, Stored | None]:
        """Its name and what is stored. One with no name of its own is found again after its domains are reordered."""
        others = () if wanted.is_named else map(certificate_name, wanted.domains[1:])
        for name in (wanted.name, *(name for name in others if name not in taken)):
            stored = self._vault.certificate(name)
            if stored and (name == wanted.name or _is_among(stored, wanted)):
                return name, stored
        return wanted.name, None

    def _foreign(self, name: str, stored: Stored) -> Problem | None:
        mark, where = read_mark(stored.tags), f"The certificate {name} in the vault {self._vault.name}"
        if mark and mark.format != FORMAT:
            return Problem("unknown_mark", f"{where} was marked by a newer lastmile.cloud.", "Upgrade to it.")
        if mark and (not stored.leaf or mark.serial in ("", stored.serial)):
            return None
        return Problem(
            "secret_conflict", f"{where} was not made by this role, so it stays as it is.", "Use another name."
        )

    def _held(self, stored: Stored) -> Held | None:
        leaf, mark = stored.leaf, read_mark(stored.tags)
        if leaf is None or mark is None:
            return None
        starts, expires = leaf.not_valid_before_utc.timestamp(), leaf.not_valid_after_utc.timestamp()
        is_same_authority = mark.authority == self._services.settings.authority
        return Held(
            domains=tuple(dns_names(leaf)),
            serial=stored.serial,
            thumbprint=leaf.fingerprint(hashes.SHA1()).hex().upper(),
            starts=starts,
            expires=expires,
            renew_at=last_third(starts, expires) if is_same_authority else starts,
            trusted=mark.trusted,
            replaces=certificate_id(leaf) if is_same_authority else "",
        )

    def _ask_for_window(self, job: Job, faults: list[Failure]) -> None:
        """Once several have failed, the others do not each wait for the same fault."""
        if job.held is None or len(faults) > 10:
            return
        try:
            start = self._services.authority.window_start(job.held.replaces)
        except Failure as error:
            faults.append(error)
            return
        if start < job.held.expires:
            job.held = replace(job.held, renew_at=start)

    def _warn_of_no_window(self, error: Failure) -> None:
        self._task.warn(f"The authority did not say when to renew, so that is with a third of the life left. {error}")

    def _judge(self, job: Job, fit: Fit) -> None:
        """Leave the job at DONE, unless a new version is due."""
        held = job.held.domains if job.held else ()
        job.domains = without_redundant(list(dict.fromkeys([*held, *job.domains]))) if fit is Fit.ADD else job.domains
        dropped = [name for name in held if not job.is_for(name)] if fit is Fit.EXACT else []
        if job.is_time_to_renew or dropped or not all(map(job.serves, job.domains)):
            obstacle = self._obstacle(job) or self._loses_names(job, dropped)
            job.move_to(Stage.FAILED if obstacle else Stage.DUE, obstacle)

    def _obstacle(self, job: Job) -> Problem | None:
        """What the vault would refuse, or what a new version would break."""
        vault = self._vault
        if not job.exists and vault.is_deleted(job.name):
            cure = (
                f"Use another name, or run: az keyvault certificate recover --vault-name {vault.name} --name {job.name}"
            )
            return Problem("secret_deleted", f"A deleted certificate holds the name {job.name} in {vault.name}.", cure)
        if not has_room(job.tags):
            found = f"The certificate {job.name} has {len(job.tags)} tags of yours, which leaves no room for its mark."
            return Problem("limit_reached", found, "Keep at most 10.")
        if job.held and not job.attempt and vault.open_request(job.name) is not None:
            return foreign_request(job.name)
        return None

    def _loses_names(self, job: Job, dropped: Sequence[str]) -> Problem | None:
        """To leave a name out of `domains` drops it, unless visitors may still need it."""
        if not dropped or self._may_drop:
            return None
        unseen = set(dropped) - self._visit(dropped).keys()
        needed = [*self.in_use(job, dropped), *filter(self._may_have_visitors, sorted(unseen))]
        if not needed:
            return None
        found = f"The certificate {job.name} would no longer cover {name_list(needed, 200)}, which may still use it."
        return Problem(
            "certificate_in_use", found, "List them again, or have key_vault_acme drop them with purge: true."
        )

    def _visit(self, domains: Sequence[str]) -> dict[str, Shown]:
        if not domains or not self._options.visit:
            return {}
        answers = Prober().ask_all([Visit(sample_name(domain), domain) for domain in domains])
        return {domain: shown for domain, shown in zip(domains, answers, strict=True) if isinstance(shown, Shown)}

    def _may_have_visitors(self, domain: str) -> bool:
        if domain.startswith("*.") or not self._options.dns_check:
            return True
        try:
            return bool(Resolver.for_task(self._task).addresses(domain))
        except DnsError:
            return True


def foreign_request(name: str) -> Problem:
    found = f"Someone else has asked the vault for a new version of {name}, and has not merged it."
    return Problem("secret_conflict", found, "Have them finish it, or run: az keyvault certificate pending delete")


def _is_among(stored: Stored, wanted: Wanted) -> bool:
    """Whether the certificate is ours, and has no name that the entry lacks."""
    names = dns_names(stored.leaf) if stored.leaf else ()
    return read_mark(stored.tags) is not None and all(map(wanted.covers, names))
