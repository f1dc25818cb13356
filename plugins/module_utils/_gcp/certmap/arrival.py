"""What the engine is told of a listed name: its steps, its records, and what a visitor gets now. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._dns.records import Record
from ..._https.address import NameDns, records_for
from ..._https.front_end import Arrival, Step
from ..._names import wildcard_over
from ..._problems import Problem
from ..compute.conditions import ISSUERS, needed_records, no_port_443, unlisted_region
from ..compute.model import PartialAddresses, Proxy
from .challenges import proof_of
from .model import Authorization, Certificate
from .names import NamePlan
from .observed import Observed


def standing_needs(certificate: Certificate | None, authorization: Authorization | None) -> Arrival:
    """What DNS must show for as long as a name has this certificate. With none, for one that is yet to be made."""
    if certificate and not certificate.is_managed:
        return Arrival()
    by_address = certificate is not None and not certificate.authorizations
    return Arrival(proofs=proof_of(authorization), issuers=ISSUERS, renews_by_address=by_address)


def arrival_of(plan: NamePlan, steps: Sequence[Step], observed: Observed, certificate_first: bool) -> Arrival:
    name, seen, own = plan.name, observed.dns[plan.name], observed.own_addresses
    spread_by = observed.spread_by(name)
    is_elsewhere = bool(own) and seen.leads_elsewhere(own)
    may_be_about_to_move = is_elsewhere or (certificate_first and not seen.checked)
    is_in_doubt = is_elsewhere and isinstance(observed.addresses, PartialAddresses)
    return replace(
        standing_needs(plan.certificate, plan.authorization),
        steps=tuple(steps),
        blocker=plan.blocker or (unlisted_region(name) if is_in_doubt else None),
        unavailable=_closed_port(name, observed),
        address=_address(name, seen, observed),
        address_unknown=observed.addresses is None,
        reaches=seen.leads_to(own) if own else bool(seen.addresses),
        served=_is_served(name, seen, observed),
        # An entry is ACTIVE before every front end has it, and nothing shows how far a map's attachment has come.
        unconfirmed=bool(observed.attached) and observed.now < spread_by,
        excused_until=spread_by,
        settles_at=spread_by if may_be_about_to_move else observed.last_switch + observed.wanted.settle_time,
        extra={"certificate": plan.certificate.id if plan.certificate else None},
    )


def _address(name: str, seen: NameDns, observed: Observed) -> tuple[Record, ...]:
    if seen.chain and seen.leads_to(observed.own_addresses):
        return tuple(records_for(name, seen, observed.own_addresses))
    return tuple(needed_records(name, (proxy.key for proxy in observed.proxies), observed.addresses))


def _closed_port(name: str, observed: Observed) -> Problem | None:
    if observed.addresses is None or not observed.proxies or observed.own_addresses:
        return None
    return no_port_443(name, [proxy.name for proxy in observed.proxies])


def _is_served(name: str, seen: NameDns, observed: Observed) -> bool:
    """At each proxy that DNS leads to, or at all of them where it leads to none."""
    reached = [proxy for proxy in observed.proxies if set(seen.addresses) & set(observed.addresses_of([proxy]))]
    proxies = reached or observed.proxies
    return bool(proxies) and all(_is_served_at(proxy, name, observed) for proxy in proxies)


def _is_served_at(proxy: Proxy, name: str, observed: Observed) -> bool:
    if not observed.has_map(proxy):
        return observed.classic_covers(proxy, name)
    entry = observed.contents.by_name.get(name)
    if entry is None or not entry.active:
        entry = observed.contents.by_name.get(wildcard_over(name))
    return observed.contents.serves(name, entry, observed.now)
