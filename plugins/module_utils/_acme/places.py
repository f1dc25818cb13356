"""Where each name's proof is written: beneath the name in a zone of ours, or where its owner's CNAME leads."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._dns.records import Record
from .._dns.resolver import DnsError, Resolver
from .._names import parents
from .._problems import Problem
from .marks import short_hash

_LONGEST_CHAIN = 10


@dataclass(frozen=True)
class Place:
    name: str  # of the TXT record
    delegation: Record | None = None  # the CNAME that leads there, for a name that is not ours
    lacking: Problem | None = None  # its owner has yet to make that


def proof_name(domain: str) -> str:
    """Where the authority looks."""
    return f"_acme-challenge.{domain.removeprefix('*.')}"


def delegation(domain: str, challenge_domain: str) -> Record:
    """The record that a name's owner makes once. Its underscore tells the DNS modules that nobody visits the target."""
    return Record(proof_name(domain), "CNAME", f"_{short_hash(domain.removeprefix('*.'), 20)}.{challenge_domain}")


def is_beneath(name: str, parent: str) -> bool:
    return bool(parent) and name.endswith(f".{parent}")


def alias_of(resolver: Resolver, domain: str) -> str:
    """Where the CNAMEs from the domain's proof name end. Empty if it has none. A wildcard's answer is none."""
    name = proof_name(domain)
    for _link in range(_LONGEST_CHAIN):
        target = resolver.cname(name)
        if target is None or target == resolver.cname(f"_lastmile-check.{name.partition('.')[2]}"):
            return "" if name == proof_name(domain) else name
        name = target
    raise DnsError(proof_name(domain), "its CNAME records form a loop")


def zone_of(resolver: Resolver, name: str) -> str | None:
    return next((parent for parent in parents(name)[:-1] if resolver.is_apex(parent)), None)


def names_to_locate(domain: str, alias: str, challenge_domain: str) -> Sequence[str]:
    """The names of which `place_for` asks whether they are ours."""
    foreign_alias = "" if is_beneath(alias, challenge_domain) else alias
    return [name for name in (proof_name(domain), foreign_alias, challenge_domain) if name]


def place_for(domain: str, alias: str | None, challenge_domain: str, is_ours: Callable[[str], bool]) -> Place | Problem:
    """`alias` is None where DNS goes unchecked. An owner's CNAME can send a write only beneath challenge_domain."""
    name = proof_name(domain)
    if is_ours(name):
        return _in_our_zone(name, alias, challenge_domain, is_ours)
    if not challenge_domain:
        cure = "For a customer's name, set challenge_domain. Otherwise check where the zone lives, and your rights."
        return Problem("zone_not_found", f"None of your DNS zones holds {name}, the proof for {domain}.", cure)
    if not is_ours(challenge_domain):
        found = f"None of your DNS zones holds challenge_domain, {challenge_domain}."
        return Problem("zone_not_found", found, "Check the name, where the zone lives, and your right to read it.")
    if alias and is_beneath(alias, challenge_domain):
        return Place(alias, Record(name, "CNAME", alias))
    wanted = delegation(domain, challenge_domain)
    return Place(wanted.value, wanted, None if alias is None else undelegated(domain, alias, wanted))


def undelegated(domain: str, alias: str, wanted: Record) -> Problem:
    cure = f"Its owner must create {wanted}, and keep it: every renewal uses it."
    if alias:
        return Problem("record_wrong", f"The proof for {domain} is delegated to {alias}, not to you.", cure)
    return Problem("record_missing", f"The proof for {domain} is not delegated to you.", cure)


def _in_our_zone(
    name: str, alias: str | None, challenge_domain: str, is_ours: Callable[[str], bool]
) -> Place | Problem:
    if not alias:
        return Place(name)
    if is_ours(challenge_domain if is_beneath(alias, challenge_domain) else alias):
        return Place(alias)
    return Problem(
        "record_conflict",
        f"{name} is a CNAME to {alias}, which is in none of your zones. Another service may renew by it.",
        "Delete it once nothing needs it.",
    )
