"""The whole list beside the names that its front ends hold: which names move, and which go. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._errors import BadInput
from .._names import MAX_REMOVALS, parents
from .front import Front
from .model import Listed

_FEWEST_REMOVALS = 2


def homes(listed: Mapping[str, Listed]) -> dict[str, str]:
    """By name, the host that the list gives it to."""
    found: dict[str, str] = {}
    for host, front in listed.items():
        for name in front.names:
            if found.setdefault(name, host) != host:
                raise BadInput(f"{name} is listed for both {found[name]} and {host}. Keep one of the two rows.")
    return found


def default_max_removals(held: int) -> int:
    """A tenth of the names, within bounds: a short list that was cut off must not lose most of them."""
    return min(max(held // 10, _FEWEST_REMOVALS), MAX_REMOVALS)


class Whole:
    def __init__(self, home: Mapping[str, str], fronts: Mapping[str, Front], proxied: Collection[str] = ()) -> None:
        """`fronts` has those that could be read. Two hosts are one front end if only one row names its subscription."""
        self._home, self._read = home, fronts
        self.proxied = frozenset(proxied)  # the names whose rows say behind_proxy
        first_hosts = {front.place.id.lower(): host for host, front in reversed(list(fronts.items()))}
        self.fronts = {host: front for host, front in fronts.items() if first_hosts[front.place.id.lower()] == host}
        self._holders: dict[str, list[str]] = {}
        for host, front in self.fronts.items():
            for name in (*front.names, *front.foreign):
                self._holders.setdefault(name, []).append(host)

    @property
    def held(self) -> int:
        return sum(len(front.names) for front in self.fronts.values())

    def home_of(self, name: str) -> Front | None:
        """The front end that the list gives the name to, if that could be read."""
        return self._read.get(self._home[name])

    def old_hosts(self, name: str, new: Front) -> dict[str, Front]:
        """The other front ends that hold the name."""
        holders = {host: self.fronts[host] for host in self._holders.get(name, ())}
        return {host: front for host, front in holders.items() if not front.place.is_same(new.place)}

    def leaving(self, host: str) -> list[str]:
        """The names of this host that the list gives to no front end at all."""
        front = self.fronts.get(host)
        return sorted(name for name in (*front.names, *front.leftovers()) if name not in self._home) if front else []

    def under_wildcards(self, leaving: Collection[str]) -> list[str]:
        """The listed names that may get their answer from the record of a wildcard that leaves its host."""
        bases = {name.removeprefix("*.") for name in leaving if name.startswith("*.")}
        return [name for name in self._home if not bases.isdisjoint(parents(name)[1:])] if bases else []
