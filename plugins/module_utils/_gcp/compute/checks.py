"""Asks DNS whether Google can validate each name of one certificate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..._dns.caa import caa_doubt, caa_problem
from ..._dns.records import Record
from ..._dns.resolver import DnsError, Resolver
from ..._https.address import NameDns, look_up
from ..._https.rules import misdirected
from ..._problems import Problem
from ..._wait import in_parallel
from .conditions import ISSUERS, Addresses, needed_records, no_port_443, unlisted_region
from .model import PartialAddresses


class Obstacle(Enum):
    """What keeps Google from issuing or renewing."""

    NO_ADDRESS = auto()
    ELSEWHERE = auto()
    UNANSWERED = auto()  # DNS could not be asked
    UNLISTED = auto()  # its address may be the load balancer's, in a region that Google can't list
    CLOSED = auto()  # no forwarding rule leads port 443 to the proxies
    CAA = auto()

    @property
    def waits_for_dns(self) -> bool:
        return self in (Obstacle.NO_ADDRESS, Obstacle.ELSEWHERE, Obstacle.UNANSWERED)

    @property
    def is_certain(self) -> bool:
        return self not in (Obstacle.UNANSWERED, Obstacle.UNLISTED)


@dataclass(frozen=True)
class Check:
    """What was found for one name."""

    seen: NameDns
    reaches: bool = True  # all its visitors arrive at the load balancer, as far as is known
    obstacle: Obstacle | None = None
    problem: Problem | None = None
    caa_doubt: str | None = None


def check_names(
    resolver: Resolver | None, names: Sequence[str], proxies: Sequence[str], addresses: Addresses | None
) -> dict[str, Check]:
    """For the names of one certificate on `proxies`. With no resolver or no addresses, those checks are left out."""
    unchecked = Check(NameDns(checked=False))
    own = [address for proxy in proxies for address in (addresses or {}).get(proxy, ())]
    if addresses is not None and not own:
        closed = replace(unchecked, reaches=False, obstacle=Obstacle.CLOSED)
        return {
            name: _unless_unlisted(name, replace(closed, problem=no_port_443(name, proxies)), addresses)
            for name in names
        }
    if resolver is None:
        return dict.fromkeys(names, unchecked)
    resolver.forget()
    records = {name: needed_records(name, proxies, addresses) for name in names}
    found = in_parallel(lambda name: _check_address(resolver, name, own, records[name]), names)
    checks = {name: _unless_unlisted(name, check, addresses) for name, check in zip(names, found, strict=True)}
    # A name's CAA records may be those of the old host behind its CNAME, which the move takes away.
    moves = [record for name in names if not checks[name].reaches for record in records[name]]
    return _with_best_issuer(resolver, checks, moves)


def _check_address(resolver: Resolver, name: str, own: Sequence[str], records: Sequence[Record]) -> Check:
    answer = look_up(resolver, name)
    seen = NameDns(answer.chain, answer.addresses, answer.error)
    if seen.error:
        return Check(seen, False, Obstacle.UNANSWERED, seen.error)
    if seen.leads_to(own or seen.addresses):
        return Check(seen)
    obstacle = Obstacle.ELSEWHERE if seen.points_somewhere else Obstacle.NO_ADDRESS
    return Check(seen, False, obstacle, misdirected(name, str(seen) if seen.addresses else "", tuple(records)))


def _unless_unlisted(name: str, check: Check, addresses: Addresses | None) -> Check:
    """While a region is down, a forwarding rule that was not found may yet exist."""
    if isinstance(addresses, PartialAddresses) and check.obstacle in (Obstacle.CLOSED, Obstacle.ELSEWHERE):
        return replace(check, obstacle=Obstacle.UNLISTED, problem=unlisted_region(name))
    return check


def _with_best_issuer(resolver: Resolver, checks: dict[str, Check], moves: Sequence[Record]) -> dict[str, Check]:
    """One authority signs for all the names, and only Let's Encrypt signs international ones."""

    def with_issuer(issuer: str) -> dict[str, Check]:
        found = in_parallel(lambda name: _with_caa(resolver, name, checks[name], issuer, moves), checks)
        return dict(zip(checks, found, strict=True))

    def badness(outcome: dict[str, Check]) -> tuple[int, int]:
        forbidden = [check for check in outcome.values() if check.obstacle is Obstacle.CAA]
        return len(forbidden), sum(check.caa_doubt is not None for check in outcome.values())

    issuers = ISSUERS[1:] if any("xn--" in name for name in checks) else ISSUERS
    return min(map(with_issuer, issuers), key=badness)


def _with_caa(resolver: Resolver, name: str, check: Check, issuer: str, moves: Sequence[Record]) -> Check:
    try:
        if forbidden := caa_problem(resolver, name, [issuer], moves):
            return replace(check, obstacle=Obstacle.CAA, problem=forbidden)
        return replace(check, caa_doubt=caa_doubt(resolver, name, [issuer], moves))
    except DnsError as error:
        return replace(check, obstacle=Obstacle.UNANSWERED, problem=error.problem)
