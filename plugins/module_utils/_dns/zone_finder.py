"""Finds which of a cloud's zones answers for a name."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from .._errors import CloudError
from .._names import parents
from .._problems import Problem
from .provider import Provider
from .resolver import DnsError, Resolver
from .zone_plan import Zone


class ZoneFinder:
    """The zone with the longest matching name answers, unless it is a child zone that its parent does not lead to."""

    def __init__(self, provider: Provider, resolver: Resolver, names: Collection[str]) -> None:
        self._provider, self._resolver = provider, resolver
        self._zones: dict[str, list[Zone]] = {}  # by apex
        for zone in provider.zones(names) if names else ():
            self._zones.setdefault(zone.name, []).append(zone)
        self._in_use: dict[str, bool] = {}

    def home_of(self, name: str) -> Zone | Problem | None:
        """None if no zone holds the name."""
        try:
            matches = self._closest(parents(name))
        except DnsError as error:
            return error.problem.reworded(before=f"A zone and its child zone could both hold {name}.")
        if len(matches) > 1:
            ids = ", ".join(zone.id for zone in matches)
            return Problem("zone_ambiguous", f"Several zones could hold {name} ({ids}).", self._provider.narrowing)
        return matches[0] if matches else None

    def zones_in_use(self) -> list[Zone]:
        """Every zone that is known to be the one which answers for its apex."""
        return [zones[0] for apex, zones in self._zones.items() if self.home_of(apex) == zones[0]]

    def _closest(self, apexes: list[str]) -> list[Zone]:
        for apex in apexes:
            if apex not in self._zones:
                continue
            if apex not in self._in_use:
                self._in_use[apex] = self._is_in_use(apex)
            if self._in_use[apex]:
                return self._zones[apex]
        return []

    def _is_in_use(self, apex: str) -> bool:
        """Public DNS knows best, as the parent here may be an unused copy. A new delegation is only in the parent."""
        outer = self._closest(parents(apex)[1:])
        if not outer:
            return True
        own_servers = {server for zone in self._zones[apex] for server in zone.servers}
        with suppress(DnsError):
            if own_servers & self._public_servers(apex):
                return True
        delegated_to = self._delegation(outer, apex)
        if delegated_to is None:
            return True
        # With no delegation in the parent, public DNS alone decides. It is remembered, and raises if it failed.
        return bool(own_servers & (delegated_to or self._public_servers(apex)))

    def _public_servers(self, apex: str) -> set[str]:
        return set() if self._resolver.cname(apex) else set(self._resolver.values(apex, "NS"))

    def _delegation(self, outer: list[Zone], apex: str) -> set[str] | None:
        """The name servers that the parent zones hand `apex` to. None if those may not be read."""
        try:
            sets = [found for zone in outer for found in self._provider.read(zone, [apex], []).sets]
        except CloudError as error:
            if error.status not in (403, 404):
                raise
            return None
        return {server for found in sets if (found.name, found.type) == (apex, "NS") for server in found.values}
