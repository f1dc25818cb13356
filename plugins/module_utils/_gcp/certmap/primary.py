"""Plans the PRIMARY entry, which serves clients without SNI. Pure.

Google can't choose a certificate for a client that names no host, so one certificate must have all their names.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._https.front_end import Action
from ..._names import wildcard_over
from ..._problems import Problem
from .conditions import given_up, reported_problem
from .model import (
    CERTIFICATES,
    PRIMARY,
    Certificate,
    Entry,
    Verb,
    Write,
    entry_deletion,
    entry_write,
    new_id,
)
from .observed import Observed
from .steps import Job, to_await, to_write

MOST_DOMAINS = 100  # on a certificate with DNS authorizations

_UNISSUED = Problem("certificate_pending", "Google has yet to issue the certificate for clients without SNI.")
_UNWRITTEN = Problem("entry_pending", "The map's entry for clients without SNI has yet to be written.")


@dataclass(frozen=True)
class Primary:
    job: Job | None = None
    certificate: str = ""  # the one that the entry has, or is to get
    blocked: bool = False  # until each of its names has a certificate of its own, which proves the authorization
    failure: Problem | None = None  # why its certificate will not come
    uncovered: tuple[str, ...] = ()  # the names that clients without SNI lose when the map is attached

    @property
    def ready(self) -> bool:
        return not (self.job or self.blocked or self.failure)


class PrimaryPlanner:
    def __init__(self, observed: Observed, going: Collection[str]) -> None:
        self._observed, self._contents, self._going = observed, observed.contents, going
        self._listed = observed.wanted.to_serve
        self._entry = self._contents.by_name.get(PRIMARY)
        carried = self._contents.carried_by(self._entry)
        self._own = [name for certificate in carried for name in certificate.domains]
        self._is_combined = any(certificate.is_combined for certificate in carried)

    def plan(self) -> Primary:
        entry, classic = self._entry, self._classic_names()
        lacking = tuple(name for name in classic if not self._contents.good_for(name, entry, self._observed.now))
        if entry and not self._contents.is_ours(entry):
            return Primary(uncovered=lacking)
        names = _unique([*classic, *filter(self._stays, self._own)])
        if names and (lacking or self._is_combined):
            planned = self._cover(names)
            return replace(planned, uncovered=tuple(name for name in planned.uncovered if name in classic))
        return self._follow(entry) if entry else Primary()

    def _classic_names(self) -> list[str]:
        """What clients without SNI get today, at the proxies that are to get the map."""
        firsts = self._observed.first_classic() if self._listed else []
        return _unique(name for certificate in firsts for name in certificate.domains or self._listed[:1])

    def _stays(self, name: str) -> bool:
        return name in self._listed or self._staying_entry(name) is not None

    def _staying_entry(self, name: str) -> Entry | None:
        keys = (key for key in (name, wildcard_over(name)) if key not in self._going)
        return next(filter(None, map(self._contents.by_name.get, keys)), None)

    def _certificate_of(self, name: str) -> Certificate | None:
        return self._contents.good_for(name, self._staying_entry(name), self._observed.now)

    def _cover(self, names: Sequence[str]) -> Primary:
        """By a name's certificate if that has them all, else by one more, on the same authorizations."""
        serving = {name: found for name in names if (found := self._certificate_of(name))}
        if len(serving) < len(names):
            return Primary(blocked=True)
        best = max(serving.values(), key=lambda certificate: sum(map(certificate.covers, names)))
        missed = tuple(name for name in names if not best.covers(name))
        domains = self._combinable(serving)
        left_out = tuple(name for name in names if name not in domains and wildcard_over(name) not in domains)
        if len(missed) <= len(left_out):
            return replace(self._give(best), uncovered=missed)
        return replace(self._combine(tuple(domains), tuple(_unique(domains.values()))), uncovered=left_out)

    def _combinable(self, serving: Mapping[str, Certificate]) -> dict[str, str]:
        """The domains that one certificate can have, each with its authorization."""
        authorized = {}
        for name, certificate in serving.items():
            if authorization := self._contents.authorization_of(certificate, name):
                authorized[name if name in certificate.domains else wildcard_over(name)] = authorization.id
        # Let's Encrypt refuses a name beside its wildcard.
        domains = [name for name in authorized if name.startswith("*.") or wildcard_over(name) not in authorized]
        return {name: authorized[name] for name in domains[:MOST_DOMAINS]}

    def _combine(self, domains: tuple[str, ...], authorizations: tuple[str, ...]) -> Primary:
        contents = self._contents
        fitting = [
            certificate
            for certificate in contents.certificates.values()
            if self._is_usable_combination(certificate)
            if set(certificate.domains) == set(domains) and set(certificate.authorizations) == set(authorizations)
        ]
        if issued := [certificate for certificate in fitting if certificate.expires]:
            return self._give(issued[0])
        if fitting:
            return _waiting_for(fitting[0])
        made = new_id(PRIMARY, contents.map, contents.certificates)
        write = Write(Verb.CREATE, CERTIFICATES, made, PRIMARY, authorizations, domains=domains)
        return Primary(to_write(Action.ISSUE, _UNISSUED, write), made)

    def _is_usable_combination(self, certificate: Certificate) -> bool:
        """One that failed counts in the run that made it, so that the failure can't repeat itself."""
        if not (certificate.is_combined and self._contents.is_ours(certificate)):
            return False
        if certificate.has_failed and certificate.id not in self._observed.made:
            return False
        return certificate.expires is None or certificate.valid(self._observed.now)

    def _give(self, certificate: Certificate) -> Primary:
        if self._entry and self._entry.certificates == (certificate.id,):
            return Primary(certificate=certificate.id)
        write = entry_write(self._contents, PRIMARY, (certificate.id,))
        return Primary(to_write(Action.BIND, _UNWRITTEN, write), certificate.id)

    def _follow(self, entry: Entry) -> Primary:
        """One that shares a name's certificate follows that name, and passes to another when that goes."""
        staying = [self._contents.by_name[name] for name in self._contents.names if name not in self._going]
        if any(set(entry.certificates) & set(other.certificates) for other in staying):
            return Primary()
        if self._is_combined or not set(self._own).isdisjoint(self._going):
            heirs = [*self._own, *(other.name for other in staying)]
        elif not set(self._own).isdisjoint(self._listed):
            heirs = self._own
        else:  # the task is about other names
            return Primary()
        if certificate := next(filter(None, map(self._certificate_of, heirs)), None):
            return self._give(certificate)
        if staying or self._listed:
            return Primary()
        return Primary(to_write(Action.REMOVE, _UNWRITTEN, entry_deletion(entry)))


def _waiting_for(certificate: Certificate) -> Primary:
    if certificate.has_failed:
        failure = given_up(certificate).reworded(before="Clients without SNI need a certificate.")
        return Primary(certificate=certificate.id, failure=failure)
    attempt = next(filter(None, (reported_problem(certificate, name) for name in certificate.domains)), None)
    problem = _UNISSUED.reworded(after=attempt.found) if attempt else _UNISSUED
    return Primary(to_await(Action.ISSUE, problem), certificate.id)


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
