"""Where a gateway serves a name: its addresses, and the DNS records that lead to them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..._dns.records import Record
from ..._https.address import NameDns, address_records, records_for
from . import marks
from .api import GatewayApi
from .inventory import listeners, listeners_at
from .model import Gateway
from .options import Site
from .site_plan import frontends_of, public_frontends, site_listeners


@dataclass(frozen=True)
class Place:
    addresses: tuple[str, ...] = ()
    alias: str | None = None  # the DNS label of a public address
    public: bool = False

    @classmethod
    def of(cls, api: GatewayApi, gateway: Gateway, frontends: Iterable[str]) -> Place:
        """Where there is a public address, DNS gets no private one."""
        every = [api.address(gateway, frontend) for frontend in dict.fromkeys(frontends)]
        public = [address for address in every if address.public]
        alias = next((address.fqdn for address in public if address.fqdn), None)
        return cls(tuple(address.ip for address in public or every if address.ip), alias, bool(public))

    def records(self, host: str, seen: NameDns) -> tuple[Record, ...]:
        """Those that the name should have."""
        return tuple(records_for(host, seen, self.addresses, self.alias))

    def shown_records(self, host: str, seen: NameDns) -> tuple[Record, ...]:
        """Those by which DNS is seen to lead the name here."""
        here = [address for address in self.addresses if address in seen.addresses]
        return tuple(records_for(host, seen, here)) if here else ()

    def possible_records(self, host: str) -> tuple[Record, ...]:
        return tuple(address_records(host, self.addresses, self.alias))


def frontends_for(gateway: Gateway, host: str, sites: Sequence[Site]) -> list[str]:
    """Those of the name's sites, and a public one on which another listener serves it over the other IP version."""
    own = [frontend for site in sites for frontend in frontends_of(gateway, site.name)]
    public = public_frontends(gateway)
    if set(own).isdisjoint(public):
        return own
    secure = [listener for listener in listeners(gateway) if listener.port == 443 and host in listener.host_names]
    return [*own, *(listener.frontend for listener in secure if listener.frontend in public)]


def widened(api: GatewayApi, gateway: Gateway, site: Site, dns: Mapping[str, NameDns]) -> Site:
    """A site that names one public frontend listens on the other too, if DNS sends its visitors there."""
    named, public = site.frontends or (), public_frontends(gateway)
    others = [frontend for frontend in public if frontend not in named]
    if len(named) != 1 or len(others) != 1 or named[0] not in public:
        return site
    held = site_listeners(gateway).get(site.name)
    hosts = site.host_names or (held.host_names if held else ())
    if _is_served_by_another(gateway, site, hosts, others[0]):
        return site
    answers = [dns[host] for host in hosts if host in dns]
    address = api.address(gateway, others[0]).ip
    is_led_there = any(address in seen.addresses for seen in answers)
    may_be_led_there = any(seen.error for seen in answers) and others[0] in frontends_of(gateway, site.name)
    return replace(site, frontends=(*named, *others)) if is_led_there or may_be_led_there else site


def _is_served_by_another(gateway: Gateway, site: Site, hosts: Sequence[str], frontend: str) -> bool:
    there = listeners_at(gateway, frontend, 443)
    theirs = [listener for listener in there if marks.site_of(listener.name) != site.name]
    return any(host in listener.host_names for listener in theirs for host in hosts)
