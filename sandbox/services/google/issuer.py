"""How Google validates and issues a managed certificate, and which certificate its front ends serve."""

from __future__ import annotations

import functools

import trustme

from ...service import Surroundings
from ..internet import PublicDns, parents
from .resources import Certificate, Project, Proxy

_BACKDATED = 3600  # as certificate authorities do, against slow clocks
_PENDING = ("PROVISIONING", "PROVISIONING_FAILED")


def advance(world: Surroundings, project: Project) -> None:
    """Start an attempt for each waiting certificate whose names all validate. Google never stops trying."""
    waiting = [cert for cert in project.certificates.values() if cert.status in _PENDING and not cert.leaf]
    for certificate in waiting:
        if certificate.attempting:
            continue
        statuses = _domain_statuses(world, project, certificate)
        if set(statuses.values()) == {"ACTIVE"}:
            certificate.attempting = True
            queued = any(
                other.created < certificate.created and set(other.domains) & set(certificate.domains)
                for other in waiting
            )
            delay = world.delays["google_issuance"] + (world.delays["google_overlap"] if queued else 0)
            world.later(delay, functools.partial(_conclude, world, project, certificate))
        elif world.now() >= certificate.created + world.seconds("google_validation"):
            certificate.domain_status = statuses


def _conclude(world: Surroundings, project: Project, certificate: Certificate) -> None:
    certificate.attempting = False
    certificate.domain_status = _domain_statuses(world, project, certificate)
    if set(certificate.domain_status.values()) != {"ACTIVE"}:
        return
    if not project.setbacks:
        certificate.status = "ACTIVE"
        certificate.leaf = world.issue(*certificate.domains, backdated=_BACKDATED)
        certificate.served_from = world.now() + world.seconds("google_certificate_spread")
        return
    setback = project.setbacks.pop(0)
    limited = setback == "FAILED_RATE_LIMITED"
    certificate.status = "PROVISIONING" if limited else setback
    certificate.domain_status = dict.fromkeys(certificate.domains, setback if limited else "PROVISIONING")
    advance(world, project)


def _domain_statuses(world: Surroundings, project: Project, certificate: Certificate) -> dict[str, str]:
    dns = world.service(PublicDns)
    reachable = {
        address
        for proxy in project.proxies.values()
        if certificate.path in proxy.certificates and proxy.spec.port == 443 and not proxy.map_link
        for address in proxy.spec.addresses
    }
    international = any("xn--" in name for name in certificate.domains)
    issuer = max(  # one authority signs for all the names
        ("letsencrypt.org",) if international else ("pki.goog", "letsencrypt.org"),
        key=lambda authority: sum(dns.caa_allows(name, authority) for name in certificate.domains),
    )

    def status(name: str) -> str:
        if not (found := set(dns.addresses(name))) or not found <= reachable:
            return "FAILED_NOT_VISIBLE"
        return "ACTIVE" if dns.caa_allows(name, issuer) else "FAILED_CAA_FORBIDDEN"

    return {name: status(name) for name in certificate.domains}


def served(world: Surroundings, project: Project, proxy: Proxy, name: str) -> trustme.LeafCert | None:
    """The longest match for the server name, else the first certificate. One that has not spread yet is not there."""
    attached = [project.certificates[path] for path in proxy.at_front_ends if path in project.certificates]
    usable = [cert for cert in attached if cert.leaf and cert.served_from <= world.now()]
    if not usable or proxy.map_at_front_ends:
        return None
    if world.switches["google_unissued_primary_breaks"] and usable[0] is not attached[0]:
        return None
    for wanted in (name, *(f"*.{parent}" for parent in parents(name)[1:2])):
        if match := next((cert for cert in usable if wanted in cert.domains), None):
            return match.leaf
    return usable[0].leaf
