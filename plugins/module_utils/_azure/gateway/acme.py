"""Gives ACME certificates to the sites that are given no secret."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._acme.marks import short_hash
from ..._acme.supply import Need, Offer, Supply
from ..._https.front_end import Arrival
from ..vault_urls import parse_secret_url
from .model import Gateway
from .options import Site
from .plan import secret_of
from .site_plan import site_listeners


class AcmeSites:
    """With no supply it offers nothing."""

    def __init__(self, supply: Supply | None, gateway: Gateway, sites: Sequence[Site]) -> None:
        self._supply = supply
        needs = _needs(gateway, sites) if supply else {}
        self._offers: dict[str, Offer] = supply.offers(needs) if supply else {}

    def with_secret(self, site: Site) -> Site:
        offer = self._offers.get(site.name)
        return replace(site, secret_id=offer.secret.url) if offer else site

    def complete(self, name: str, arrival: Arrival, sites: Sequence[Site]) -> Arrival:
        """`sites` list the name. Any write makes the gateway fetch a new version, so no step is needed for that."""
        for site in sites:
            if self._supply and site.name in self._offers:
                arrival = self._supply.complete(name, arrival, self._offers[site.name])
        return arrival


def certificate_name(gateway: Gateway, site: str) -> str:
    """A stored format: the name in the vault of a site's own certificate. It lasts while the site's names change."""
    slug = site.replace(".", "-").replace("_", "-")
    return f"site-{slug}-{short_hash(f'{gateway.id.lower()} {site}')}"


def _needs(gateway: Gateway, sites: Sequence[Site]) -> dict[str, Need]:
    """A name that is leaving a site keeps its place on the certificate for as long as it is served."""
    listeners, needs = site_listeners(gateway), {}
    for site in sites:
        listener = listeners.get(site.name)
        domains = tuple(dict.fromkeys([*(site.host_names or ()), *(listener.host_names if listener else ())]))
        if domains and not site.secret_id:
            certificate = listener.certificate if listener else None
            linked = parse_secret_url(secret_of(gateway, certificate)) if certificate else None
            needs[site.name] = Need(domains, linked, not certificate, certificate_name(gateway, site.name))
    return needs
