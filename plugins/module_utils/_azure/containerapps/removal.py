"""Taking a name off an app: which records and certificates go with it. Doubt removes nothing. Pure."""

from __future__ import annotations

from collections.abc import Collection

from ..._dns.records import Record
from ..._https.address import NameDns
from ..._problems import Problem
from ..domain_steps import ownership_record, sharing_ownership
from . import conditions
from .model import App, Certificate, binding_of, certificate_key
from .observed import Observed, token_record
from .options import AppOptions


def obsolete_addresses(name: str, seen: NameDns, observed: Observed) -> tuple[Record, ...]:
    """A name that is not on the app may still have its record, from a run that was cut short."""
    address = observed.address_record(name, seen, needs_cname=False)
    if _has_moved(name, seen, observed):
        return ()
    return (address,) if name in observed.app.domains or _is_stray(address, seen, observed) else ()


def obsolete_proofs(
    name: str, seen: NameDns, leaving: Collection[str], observed: Observed, options: AppOptions
) -> tuple[Record, ...]:
    """The verification id is the subscription's, so the name's new home may need the same ownership record."""
    may_be_needed = seen.error or _has_moved(name, seen, observed) or _shares_ownership(name, leaving, observed)
    ownership = () if may_be_needed else (ownership_record(name, observed.app.verification_id),)
    token = token_record(name, observed.managed_for(name), options)
    return (*ownership, token) if token else ownership


def _has_moved(name: str, seen: NameDns, observed: Observed) -> bool:
    address = observed.address_record(name, seen, needs_cname=False)
    return seen.points_somewhere and not observed.leads_by(address, seen)


def _is_stray(address: Record, seen: NameDns, observed: Observed) -> bool:
    """Whether this is our record for a name that is not on the app: DNS shows it, or it can be no other app's."""
    if address.type == "CNAME":
        return seen.points_somewhere or not seen.checked
    # The environment's address may lead the name to another app's wildcard. We give it only to an apex.
    return seen.points_somewhere and seen.apex and not observed.is_under_anothers_wildcard(address.name)


def _shares_ownership(name: str, leaving: Collection[str], observed: Observed) -> bool:
    twins = sharing_ownership(name)
    stays_here = any(twin in observed.app.domains and twin not in leaving for twin in twins)
    return stays_here or any(not twins.isdisjoint(holder.domains) for holder in observed.holders)


def left_behind(observed: Observed) -> list[str]:
    """Names whose certificates an interrupted purge left: made for this app, which no longer holds them."""
    spare = (name for name in observed.managed if name not in observed.app.domains)
    return [name for name in spare if any(map(observed.app.requested, observed.all_managed(name)))]


def in_use(certificate: Certificate, app: App) -> Problem | None:
    entry = app.domains.get(certificate.subject)
    is_taken_by_auto = binding_of(entry) == "Auto" and certificate.issued
    is_in_use = certificate_key(entry) == certificate.id.lower() or is_taken_by_auto
    return conditions.in_use(certificate) if is_in_use else None
