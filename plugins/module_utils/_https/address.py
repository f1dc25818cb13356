"""Where a name leads, and which records lead it to a target."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .._dns.pin_marks import link_target
from .._dns.records import ADDRESS_TYPES, Record
from .._dns.resolver import DnsError, Resolver
from .._names import is_pattern
from .._problems import Problem, name_list


@dataclass(frozen=True)
class Answer:
    """What public DNS says of a name, by a record of its own or through a wildcard."""

    chain: tuple[str, ...] = ()  # CNAME targets, in order
    addresses: tuple[str, ...] = ()
    error: Problem | None = None

    def __str__(self) -> str:
        return f"CNAME {self.chain[0]}" if self.chain else ", ".join(self.addresses)

    @property
    def points_somewhere(self) -> bool:
        return bool(self.chain or self.addresses)

    def leads_to(self, addresses: Collection[str]) -> bool:
        """A visitor may be sent to any of the name's addresses, so each must be one of these."""
        return bool(self.addresses) and set(self.addresses) <= set(addresses)

    def leads_elsewhere(self, addresses: Collection[str]) -> bool:
        return self.points_somewhere and not self.leads_to(addresses)


def look_up(resolver: Resolver, name: str) -> Answer:
    try:
        return Answer(tuple(resolver.chain(name)[1:]), tuple(resolver.addresses(name)))
    except DnsError as error:
        return Answer(error=error.problem)


@dataclass(frozen=True)
class NameDns(Answer):
    """The answer for a name of a front end. Where it is not `checked`, at most `apex` is known."""

    checked: bool = True  # false where the user has said that DNS looks different from here
    apex: bool = False
    ttl: int = 0
    default_addresses: tuple[str, ...] = ()  # where the front end's own host name leads, if the name needs to know

    def shows(self, record: Record) -> bool:
        """Whether this address record is what DNS answers with."""
        if record.type == "CNAME":
            return self.chain[:1] == (record.value,)
        return not self.chain and record.value in self.addresses

    def as_records(self, name: str) -> list[Record]:
        """The records that would give the name this answer. A pin stands for its wildcard's."""
        aliases = [target for target in self.chain if target != link_target(name)]
        return address_records(name, (), aliases[0]) if aliases else address_records(name, self.addresses)


def look_up_name(resolver: Resolver, name: str, default_name: str = "", checked: bool = True) -> NameDns:
    """`default_name` is the front end's own host name, if it has one."""
    try:
        apex = not is_pattern(name) and resolver.is_apex(name)
        if not checked:
            own = resolver.addresses(default_name) if apex and default_name else ()
            return NameDns(checked=False, apex=apex, default_addresses=tuple(own))
        if default_name and resolver.cname(name) == default_name:
            return NameDns(chain=(default_name,), ttl=resolver.ttl(name) or 0)
        return NameDns(
            chain=tuple(resolver.chain(name)[1:]),
            addresses=tuple(resolver.addresses(name)),
            apex=apex,
            ttl=resolver.ttl(name) or 0,
            default_addresses=tuple(resolver.addresses(default_name) if default_name else ()),
        )
    except DnsError as error:
        return NameDns(checked=checked, error=error.problem if checked else None)


def follows_wildcard(resolver: Resolver, name: str, seen: Answer) -> bool:
    """Whether the name gets the answer that any unused name beside it gets. Only its zone can tell for certain."""
    unused = link_target(name)
    if seen.chain[:1] == (unused,):
        return True
    wildcard = look_up(resolver, unused)
    return wildcard.chain == seen.chain and set(wildcard.addresses) == set(seen.addresses)


def dragged_aliases(resolver: Resolver, records: Sequence[Record], unserved: Sequence[str]) -> dict[str, Problem]:
    """The names whose new address `records` would take along one of `unserved`, which answers now by a CNAME."""
    addresses = [record for record in records if record.type in ADDRESS_TYPES]
    following: dict[str, list[str]] = {}
    for name in unserved if addresses else ():
        answer = look_up(resolver, name)
        for target in answer.chain if answer.addresses else ():
            following.setdefault(target, []).append(name)
    at_stake = ((record, look_up(resolver, record.name)) for record in addresses if record.name in following)
    moving = (record.name for record, seen in at_stake if record.value not in (*seen.chain[:1], *seen.addresses))
    return {
        name: Problem(
            "alias_follows",
            f"{name} was not moved, as {name_list(following[name])} would follow it by CNAME and can't be served yet.",
            "Cure that first, or give it a record of its own to the present host.",
        )
        for name in moving
    }


def own_records_under(resolver: Resolver, wildcard: str, names: Sequence[str]) -> list[Record]:
    """Records that keep the answers of those `names` that the wildcard may be answering for, directly or by a pin."""
    answer = look_up(resolver, wildcard)
    records: list[Record] = []
    for name in (name for name in names if name.endswith(wildcard.removeprefix("*")) and answer.points_somewhere):
        seen = look_up(resolver, name)
        chain = seen.chain[1:] if seen.chain[:1] == (link_target(name),) else seen.chain
        if seen.error or (chain, seen.addresses) == (answer.chain, answer.addresses):
            records += (
                address_records(name, (), answer.chain[0]) if answer.chain else address_records(name, answer.addresses)
            )
    return records


def address_records(name: str, addresses: Sequence[str], alias: str | None = None) -> list[Record]:
    """A record for each address, and one for `alias`, the target's own name: every form that may lead `name` there."""
    records = [Record(name, "AAAA" if ":" in address else "A", address) for address in addresses]
    return [*records, Record(name, "CNAME", alias)] if alias else records


def records_for(name: str, seen: Answer, addresses: Sequence[str], alias: str | None = None) -> list[Record]:
    """A name that is a CNAME stays one where it can: changing its target is one step, and changing its type is two."""
    is_alias = bool(seen.chain) and seen.chain[0] != link_target(name)  # a pin is not the name's own record
    if is_alias and seen.leads_to(addresses):
        return address_records(name, (), seen.chain[0])
    if seen.chain and alias:
        return address_records(name, (), alias)
    return address_records(name, addresses)
