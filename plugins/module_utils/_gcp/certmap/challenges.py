"""Who else may need `_acme-challenge`, the usual place of a DNS authorization's record."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from ..._dns.records import Record
from ..._dns.resolver import DnsError, Resolver
from ..._https.address import look_up
from ..._https.front_end import Proof
from ..._names import sample_name, wildcard_over
from ..._problems import Problem
from .model import Authorization

_GOOGLES = ".certificatemanager.goog"


@dataclass(frozen=True)
class Challenge:
    """What DNS shows at one domain's `_acme-challenge`."""

    values: tuple[str, ...] = ()  # such as "TXT token"
    other_host: bool = False  # another host serves the domain or its wildcard, and may renew by a record there

    @property
    def is_free(self) -> bool:
        return not self.values and not self.other_host

    def shows(self, record: Record | None) -> bool:
        return record is not None and f"CNAME {record.value}" in self.values

    def is_taken_from(self, authorization: Authorization) -> bool:
        """By someone else, who may renew by it. A value with ours in it is ours, mistyped."""
        if authorization.per_project or authorization.record is None or not self.values:
            return False
        token = authorization.record.value.partition(".")[0]
        return not any(token in value for value in self.values)


def read_challenge(resolver: Resolver, domain: str, own_addresses: Collection[str] | None) -> Challenge | None:
    """None if DNS does not answer. Other hosts are looked for only if the load balancer's addresses are given."""
    try:
        values = _own_values(resolver, f"_acme-challenge.{domain}")
    except DnsError:
        return None
    if own_addresses is None:
        return Challenge(values)
    answers = [look_up(resolver, name) for name in (domain, sample_name(f"*.{domain}"))]
    if any(answer.error for answer in answers):
        return None
    return Challenge(values, any(answer.leads_elsewhere(own_addresses) for answer in answers))


def proof_of(authorization: Authorization | None) -> tuple[Proof, ...]:
    """Its record, once Google has chosen the value."""
    if authorization is None or authorization.record is None:
        return ()
    return (Proof(authorization.record, partial(_lack_of, authorization.record)),)


def _lack_of(record: Record, values: Sequence[str]) -> Problem:
    if values:
        return Problem("record_wrong", f"Expected {record}, but DNS has CNAME {values[0]}.", "Correct the record.")
    cure = f"Create {record}, and keep it: Google renews by it."
    return Problem("record_missing", f"DNS has no CNAME record for {record.name}.", cure)


def _own_values(resolver: Resolver, name: str) -> tuple[str, ...]:
    """The records at `name`. What a wildcard gives every name there is nobody's record."""
    values = _values_at(resolver, name)
    if not values or values[0].endswith(_GOOGLES):
        return values
    return () if values == _values_at(resolver, sample_name(wildcard_over(name))) else values


def _values_at(resolver: Resolver, name: str) -> tuple[str, ...]:
    if target := resolver.cname(name):
        return (f"CNAME {target}",)
    return tuple(f"{kind} {value}" for kind in ("TXT", "NS") for value in resolver.values(name, kind))
