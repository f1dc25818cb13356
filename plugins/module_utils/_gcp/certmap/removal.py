"""Plans what goes, in order: address record, entry, certificate, the authorization's record, authorization. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..._dns.records import Record
from ..._https.address import NameDns, address_records
from ..._https.front_end import Action
from ..._https.removal import leaving_problem
from ..._problems import Problem
from ..._task import Json
from .model import (
    AUTHORIZATIONS,
    CERTIFICATES,
    MAPS,
    PRIMARY,
    Authorization,
    Certificate,
    Contents,
    Verb,
    Write,
    base_of,
    entry_deletion,
)
from .observed import Observed
from .primary import Primary
from .steps import Job, to_await, to_write


def held_names(contents: Contents, listed: Collection[str] = ()) -> list[str]:
    """Those with an entry, and those for which a run has made something that no entry has."""
    names = list(contents.names)
    for certificate in contents.certificates.values():
        is_used_elsewhere = any(not user.startswith(f"{MAPS}/{contents.map}/") for user in certificate.used_by)
        if not is_used_elsewhere and not certificate.is_combined:
            names += _made_for(certificate, contents)
    # An authorization that is marked for one of a wildcard and its parent is the other's too.
    domains, asked = set(map(base_of, listed)), set(listed)
    for authorization in contents.authorizations.values():
        if authorization.id not in contents.used_authorizations:
            marked = _made_for(authorization, contents)
            names += [name for name in marked if name in asked or authorization.domain not in domains]
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Removal:
    """The deletions for the names that are `going`, and of the certificates that others have replaced."""

    observed: Observed
    going: Collection[str]
    chosen: Mapping[str, str]  # by listed name, the certificate that it is to use
    primary: Primary

    def job_for(self, name: str) -> Job | None:
        """The next step of a name that goes."""
        problem = leaving_problem(name)
        if entry := self.observed.contents.by_name.get(name):
            return to_write(Action.REMOVE, problem, entry_deletion(entry))
        if drained := [certificate for certificate in self._spare.get(name, ()) if self._is_drained(certificate, name)]:
            return to_write(Action.CLEAN_UP, problem, *(_deletion(certificate, name) for certificate in drained))
        writes = [Write(Verb.DELETE, AUTHORIZATIONS, found.id, name) for found in self.spare_authorizations(name)]
        return to_write(Action.CLEAN_UP, problem, *writes) if writes else None

    def tidying(self) -> dict[str, Job]:
        """By certificate, the deletion of each that is no step of a name that goes, or the wait before it."""
        jobs = {}
        for name, certificates in self._spare.items():
            for certificate in certificates:
                problem = Problem("leaving", f"The certificate {certificate.id} has yet to be deleted.")
                if not self._is_drained(certificate, name):
                    jobs[certificate.id] = to_await(Action.CLEAN_UP, problem, self._drained_at(certificate, name))
                elif name not in self.going:
                    jobs[certificate.id] = to_write(Action.CLEAN_UP, problem, _deletion(certificate, name))
        return jobs

    def spare_authorizations(self, name: str) -> list[Authorization]:
        """Those that nothing uses. Maps share an authorization, so the last to let go of one deletes it."""
        contents, domain = self.observed.contents, base_of(name)
        if domain in self._needed_domains:
            return []
        existing = contents.authorizations_for.get(domain, ())
        unused = [found for found in existing if found.mark and found.id not in contents.used_authorizations]
        return [found for found in unused if contents.is_ours(found) or name in self.observed.held_before]

    @cached_property
    def _needed_domains(self) -> set[str]:
        return set(map(base_of, [*self.observed.wanted.to_serve, *self.observed.contents.names]))

    @cached_property
    def _spare(self) -> dict[str, list[Certificate]]:
        """By the name that they were made for, our certificates that nothing uses or is to use."""
        contents = self.observed.contents
        spare: dict[str, list[Certificate]] = {}
        for certificate in contents.certificates.values():
            for name in _made_for(certificate, contents):
                if self._is_unwanted(certificate, name) and not contents.users(certificate):
                    spare.setdefault(name, []).append(certificate)
        return spare

    def _is_unwanted(self, certificate: Certificate, name: str) -> bool:
        if name == PRIMARY:
            return certificate.id != self.primary.certificate and self._is_former_primary(certificate)
        return name in self.going or self.chosen.get(name, certificate.id) != certificate.id

    def _is_former_primary(self, certificate: Certificate) -> bool:
        contents = self.observed.contents
        if any(name in self.going for name in certificate.domains):
            return True
        if self.primary.blocked:
            return False
        # With no entry and none planned, it may be meant for a proxy that this run does not name.
        return bool(self.primary.certificate) or PRIMARY in contents.by_name or not contents.names

    def _is_drained(self, certificate: Certificate, name: str) -> bool:
        return self._drained_at(certificate, name) <= self.observed.now

    def _drained_at(self, certificate: Certificate, name: str) -> float:
        """A front end that lags still gives it out, and an undo needs it until its successor has been seen."""
        observed = self.observed
        if not (certificate.valid(observed.now) and observed.attached):
            return 0.0
        entries = filter(None, map(observed.contents.by_name.get, (name, PRIMARY)))
        drained = max((entry.updated + observed.wanted.drain_time for entry in entries), default=0.0)
        return max(drained, observed.spread_by(name)) if name in observed.unproved else drained


def obsolete_addresses(name: str, seen: NameDns, observed: Observed) -> list[Record]:
    """The records that lead the name to a proxy which will no longer serve it."""
    if _is_served_on(name, observed):
        return []
    on_classic = observed.proxies if observed.wanted.remove_map else observed.unattached
    serving = [proxy for proxy in on_classic if observed.classic_covers(proxy, name)]
    with_other_map = [proxy for proxy in observed.unattached if proxy.certificate_map]
    own = observed.addresses_of([proxy for proxy in observed.proxies if proxy not in (*serving, *with_other_map)])
    # A record that was just made may not show yet.
    may_be_unseen = not seen.checked or (name in observed.held_before and not seen.points_somewhere)
    if may_be_unseen:
        return address_records(name, own)
    return [] if seen.chain else address_records(name, [address for address in seen.addresses if address in own])


def left_over(contents: Contents, leaving: Sequence[str]) -> list[Json]:
    """The certificates for names that are gone which stay, as something uses them or we did not make them."""
    gone = [name for name in leaving if name not in contents.by_name]
    staying = {found.id: found for name in gone for found in contents.certificates_for.get(name, ())}
    kept = [found for found in staying.values() if contents.users(found) or not found.mark]
    return [{"name": found.id, "used_by": contents.users(found)} for found in kept]


def _is_served_on(name: str, observed: Observed) -> bool:
    """Whether the name goes from the map without being asked to go from the load balancer."""
    if name in observed.wanted.domains:
        return False
    wildcard = observed.contents.entry_for(name) if name not in observed.contents.by_name else None
    return observed.wanted.remove_map or wildcard is not None


def _made_for(resource: Authorization | Certificate, contents: Contents) -> list[str]:
    """The name in its mark, if it was made for this map."""
    return [resource.mark.name] if resource.mark and contents.is_ours(resource) else []


def _deletion(certificate: Certificate, name: str) -> Write:
    return Write(Verb.DELETE, CERTIFICATES, certificate.id, name, used=certificate.authorizations)
