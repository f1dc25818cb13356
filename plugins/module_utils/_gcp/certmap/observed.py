"""All that the planners know: the map, the load balancers, and what earlier steps of the run found. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._https.address import NameDns
from ..compute import model as classic
from .challenges import Challenge
from .model import MAPS, Contents
from .options import Wanted


@dataclass(frozen=True)
class Observed:
    wanted: Wanted
    now: float
    contents: Contents
    compute: classic.Resources
    addresses: Mapping[str, Sequence[str]] | None  # by proxy key; None where we may not look
    switched: Mapping[str, float] = field(default_factory=dict)  # when a proxy was last written, if lately
    dns: Mapping[str, NameDns] = field(default_factory=dict)  # of the listed names
    challenges: Mapping[str, Challenge] = field(default_factory=dict)  # by domain, where DNS has answered
    leaving: Collection[str] = ()
    held_before: Collection[str] = ()  # the names that the map held when the run began
    unproved: Collection[str] = ()  # names for which visits have yet to show the certificate
    made: Collection[str] = ()  # the certificates that this run asked for
    # The names that do not get their classic certificate, though the map is detached. None until it has drained.
    still_on_map: Collection[str] | None = ()

    def has_map(self, proxy: classic.Proxy) -> bool:
        return proxy.certificate_map.endswith(f"/{MAPS}/{self.contents.map}")

    @cached_property
    def proxies(self) -> list[classic.Proxy]:
        """Those named, then the others that have the map."""
        every = self.compute.proxies
        keys = dict.fromkeys([*self.wanted.proxies, *(key for key, proxy in every.items() if self.has_map(proxy))])
        return [every[key] for key in keys if key in every]

    @cached_property
    def attached(self) -> list[classic.Proxy]:
        return [proxy for proxy in self.proxies if self.has_map(proxy)]

    @cached_property
    def unattached(self) -> list[classic.Proxy]:
        return [proxy for proxy in self.proxies if not self.has_map(proxy)]

    @cached_property
    def last_switch(self) -> float:
        return max((self.switched.get(proxy.key, 0.0) for proxy in self.proxies), default=0.0)

    @cached_property
    def own_addresses(self) -> list[str]:
        return self.addresses_of(self.proxies)

    def addresses_of(self, proxies: Sequence[classic.Proxy]) -> list[str]:
        return [address for proxy in proxies for address in (self.addresses or {}).get(proxy.key, ())]

    def visited_at(self, proxies: Sequence[classic.Proxy]) -> list[str]:
        """One address of each of these proxies."""
        return list(filter(None, (classic.address_to_visit(self.addresses_of([proxy])) for proxy in proxies)))

    def spread_by(self, name: str) -> float:
        """When the last change to what the name is served will have reached every front end."""
        entry = self.contents.by_name.get(name)
        return max(entry.updated if entry else 0.0, self.last_switch) + self.wanted.settle_time

    def valid_classic(self, proxy: classic.Proxy) -> list[classic.Certificate]:
        """In the proxy's order. With a map on the proxy they are ignored, and the managed ones run out."""
        issued = (each for each in self.compute.carried_by(proxy.key) if each.issued)
        return [each for each in issued if each.expires is None or classic.epoch(each.expires) > self.now]

    def first_classic(self) -> list[classic.Certificate]:
        """Of each proxy that waits for the map, the certificate that clients without SNI get today."""
        return [valid[0] for proxy in self.unattached if (valid := self.valid_classic(proxy))]

    def classic_covers(self, proxy: classic.Proxy, name: str) -> bool:
        return any(each.covers(name) for each in self.valid_classic(proxy))
