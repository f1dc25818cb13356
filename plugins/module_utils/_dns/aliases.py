"""Compares a zone before and after a change, to find the names that would be led elsewhere or nowhere. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from .._problems import Problem, name_list
from .pins import wildcards_above
from .predict import Status, Zones, resolve
from .records import ADDRESS_TYPES, Record


def address_moves(old: Zones, new: Zones, name: str) -> bool:
    """Whether `name` has an answer now, and will hold other records."""
    before = _addresses(old, old.source(name))
    return bool(before) and before != _addresses(new, name)


def lost_answers(old: Zones, new: Zones, names: Iterable[str]) -> dict[str, list[str]]:
    """Each name whose records change, with those of `names` that lose their destination by it."""
    lost = defaultdict(list)
    for name in names:
        destination = _destination(old, name)
        if not destination or destination & _destination(new, name):
            continue
        for hop in resolve(old, name, "A").chain:
            if _addresses(old, old.source(hop)) != _addresses(new, new.source(hop)):
                lost[hop].append(name)
    return dict(lost)


def dragged_aliases(
    old: Zones, new: Zones, aliases: Iterable[str], moving: Collection[str], served: Collection[str]
) -> dict[str, Problem]:
    """The `moving` names that an alias would follow to a target which serves only the names in `served`."""
    unserved = [alias for alias in aliases if alias not in served and wildcards_above(alias)[0] not in served]
    dragged: dict[str, set[str]] = defaultdict(set)
    for hop, followers in lost_answers(old, new, unserved).items():
        causes = [name for name in (hop, *wildcards_above(hop)) if name in moving]
        if causes:
            dragged[causes[0]].update(followers)
    return {
        name: Problem(
            "alias_follows",
            f"{name} was not moved, as these would follow it by CNAME to a target that does not serve them: "
            f"{name_list(sorted(followers))}.",
            "List them too, or give each a record of its own to the present host.",
        )
        for name, followers in dragged.items()
    }


def _addresses(zones: Zones, name: str | None) -> set[Record]:
    """The address records that `name` holds, without the name, so that two names' records can be compared."""
    return {Record("", kind, value) for kind in ADDRESS_TYPES for value in zones.held(name, kind)}


def _destination(zones: Zones, name: str) -> set[str]:
    """Where most visitors end up: at the IPv4 addresses, else the IPv6 ones, or at a name that others answer for."""
    answer = resolve(zones, name, "A")
    if answer.status is Status.ELSEWHERE:
        return {answer.chain[-1]}
    return set(answer.values or resolve(zones, name, "AAAA").values)
