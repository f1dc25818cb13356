"""A rule's priority. The lowest number wins, so a site must come before broader listeners and after narrower."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

from ..._names import is_pattern
from .inventory import Listener, covers_pattern, default_listener
from .options import MAX_PRIORITY
from .plan import Refused

_FIRST = 1000  # leaves the low numbers to people who number their rules by hand


@dataclass(frozen=True, order=True)
class _Bound:
    """A priority that a site must stay on one side of, and the listener that has it."""

    number: int
    listener: str = ""


def choose_priority(
    site: str,
    hosts: Sequence[str],
    neighbours: Sequence[Listener],
    taken: Collection[int],
    current: int | None,
    wanted: int | None,
) -> int:
    """`neighbours` share the listener's address and port. `taken` is every number that another rule has or wants.

    Where it can, a new rule comes after the one whose certificate goes to clients that send no name.
    """
    low, high = _bounds(hosts, neighbours)
    if wanted is not None:
        _refuse_shadowing(site, wanted, low, high)
        return wanted
    if current and low.number < current < high.number:
        return current
    default = default_listener(neighbours)
    after_default = max(low.number, default.priority or 0) if default and default.host_names else low.number
    number = _free(hosts, after_default, high.number, taken) or _free(hosts, low.number, high.number, taken)
    if number is None:
        sides = (("above", low), ("below", high))
        bounds = " and ".join(f"{side} {one.number} (listener {one.listener})" for side, one in sides if one.listener)
        found = f"Site {site} needs a free priority {bounds}, and there is none."
        raise Refused("no_free_priority", found, "Renumber that listener's rule.")
    return number


def _bounds(hosts: Sequence[str], neighbours: Sequence[Listener]) -> tuple[_Bound, _Bound]:
    """The last listener whose names the site would match, and the first that matches the site's."""
    narrower, broader = [_Bound(0)], [_Bound(MAX_PRIORITY + 1)]
    for other in neighbours:
        if other.priority and any(map(other.takes, hosts)):
            broader.append(_Bound(other.priority, other.name))
        if other.priority and any(covers_pattern(host, name) for host in hosts for name in other.host_names):
            narrower.append(_Bound(other.priority, other.name))
    return max(narrower), min(broader)


def _refuse_shadowing(site: str, wanted: int, low: _Bound, high: _Bound) -> None:
    if wanted > high.number:
        raise Refused(
            "priority_shadowed",
            f"With priority {wanted}, site {site} would get no traffic: listener {high.listener} matches its names "
            f"and has priority {high.number}.",
            "Give a lower number, or none.",
        )
    if wanted < low.number:
        raise Refused(
            "priority_shadowed",
            f"With priority {wanted}, site {site} would take the traffic of listener {low.listener}, which has "
            f"priority {low.number}.",
            "Give a higher number, or none.",
        )


def _free(hosts: Sequence[str], low: int, high: int, taken: Collection[int]) -> int | None:
    """Exact names go low and wildcards to the middle, so that there is room for a later site on either side."""
    start = (low + high) // 2 if any(map(is_pattern, hosts)) else min(_FIRST, high // 2)
    upwards, downwards = range(max(start, low + 1), high), range(min(start, high) - 1, low, -1)
    return next((number for number in chain(upwards, downwards) if number not in taken), None)
