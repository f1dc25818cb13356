"""Looks at DNS before a certificate is ordered: where its proofs go, whether owners have delegated them, and CAA."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from .._dns.caa import caa_problem, caa_terms_problem
from .._dns.records import Record
from .._dns.resolver import DnsError, Resolver
from .._https.dns_queue import DnsQueue
from .._https.options import RunOptions
from .._problems import Problem
from .._wait import in_parallel
from .places import Place, alias_of, delegation, names_to_locate, place_for, zone_of
from .progress import Job, Stage
from .services import Services

_WORKERS = 32
_PROOF = re.compile(r"[\w-]{43}", re.ASCII)


class Clearance:
    def __init__(self, services: Services, dns: DnsQueue, resolver: Resolver) -> None:
        self._services, self._dns, self._resolver = services, dns, resolver
        self._options = services.task.options(RunOptions)
        self._challenge_domain = services.settings.challenge_domain
        self.unlocated: list[str] = []  # a dry run of the DNS module must tell whether these are ours

    def look(self, jobs: Sequence[Job]) -> None:
        """Move each to CLEARED, BLOCKED or FAILED. One stays as it is while some of its names are `unlocated`."""
        self.unlocated = []
        issuers = self._services.authority.issuers if jobs and self._options.dns_check else ()
        in_parallel(lambda job: self._look_at(job, issuers), jobs, _WORKERS)

    def account_problem(self, job: Job) -> Problem | None:
        """What only the account's URL can tell: whether CAA records name another account."""
        authority = self._services.authority
        return self._caa_problem(job, authority.issuers, authority.account_url)

    def _look_at(self, job: Job, issuers: Sequence[str]) -> None:
        try:
            aliases = {domain: self._alias(domain) for domain in job.domains}
            if unlocated := self._unlocated(aliases):
                self.unlocated += unlocated
                return
            self._judge(job, aliases, issuers)
            job.unanswered_since = 0.0
        except DnsError as error:
            job.move_to(Stage.BLOCKED, error.problem)
            job.unanswered_since = job.unanswered_since or time.time()

    def _judge(self, job: Job, aliases: dict[str, str | None], issuers: Sequence[str]) -> None:
        places: dict[str, Place] = {}
        for domain, alias in aliases.items():
            place = place_for(domain, alias, self._challenge_domain, self._is_ours)
            if isinstance(place, Problem):
                job.fail(place)
                return
            places[domain] = place
        job.places = {domain.removeprefix("*."): place.name for domain, place in places.items()}
        job.delegations = {domain: place.delegation for domain, place in places.items() if place.delegation}
        job.undelegated = [domain for domain, place in places.items() if place.lacking]
        for record in job.delegations.values():
            self._dns.leave_to_owner(record.name)
        if forbids := self._caa_problem(job, issuers):
            job.fail(forbids)
        elif job.undelegated:
            job.move_to(Stage.BLOCKED, places[job.undelegated[0]].lacking)
        else:
            job.leftovers = self._leftovers(job)
            job.move_to(Stage.CLEARED)

    def _alias(self, domain: str) -> str | None:
        return alias_of(self._resolver, domain) if self._options.dns_check else None

    def _unlocated(self, aliases: dict[str, str | None]) -> list[str]:
        if not self._options.dns.is_module:
            return []
        groups = (names_to_locate(domain, alias or "", self._challenge_domain) for domain, alias in aliases.items())
        return [name for names in groups for name in names if not self._dns.is_located(name)]

    def _is_ours(self, name: str) -> bool:
        """Nobody can ask a tasks file where it writes. With challenge_domain, that is taken to be its zone alone."""
        if self._options.dns.is_module:
            return self._dns.writes(name)
        if not self._challenge_domain or name == self._challenge_domain:
            return True
        return zone_of(self._resolver, name) == zone_of(self._resolver, self._challenge_domain)

    def _caa_problem(self, job: Job, issuers: Sequence[str], account_url: str = "") -> Problem | None:
        for domain in job.domains if issuers and self._options.dns_check else ():
            problem = caa_problem(self._resolver, domain, issuers, own_account=True)
            if problem := problem or caa_terms_problem(self._resolver, domain, issuers, "dns-01", account_url):
                return problem
        return None

    def _leftovers(self, job: Job) -> list[Record]:
        """Nobody else writes at the name that we gave an owner. Elsewhere, a value may be another client's."""
        if not self._options.dns_check:
            return []
        given = {delegation(domain, self._challenge_domain).value for domain in job.delegations}
        places = sorted(given.intersection(job.places.values()))
        found = (Record(place, "TXT", value) for place in places for value in self._resolver.values(place, "TXT"))
        return [record for record in found if _PROOF.fullmatch(record.value)]
