"""How Certificate Manager authorizes and issues a certificate, and which one a map gives a visitor."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

import trustme

from ...service import Surroundings
from ...web import Json
from ..internet import PublicDns
from .certmap_resources import CERTIFICATES, ENTRIES, Certificate, Project, present, timestamp

if TYPE_CHECKING:
    from .resources import Proxy

BACKDATED = 3600
_ISSUERS = ("pki.goog", "letsencrypt.org")


def advance(world: Surroundings, project: Project, proxies: list[Proxy]) -> None:
    """Start the attempts that are due."""
    for certificate in project.all(CERTIFICATES):
        if certificate.state == "PROVISIONING" and certificate.next_attempt <= world.now():
            attempt(world, project, proxies, certificate)


def attempt(world: Surroundings, project: Project, proxies: list[Proxy], certificate: Certificate) -> None:
    """What DNS says at the start decides, so a record that comes later is seen only by the next attempt."""
    failures = {
        name: found for name in certificate.domains if (found := _check(world, project, proxies, certificate, name))
    }
    certificate.next_attempt = math.inf
    delay = "certmap_failed_attempt" if failures else "certmap_issuance"
    world.later(delay, functools.partial(_conclude, world, project, certificate, failures))


def _conclude(world: Surroundings, project: Project, certificate: Certificate, failures: dict[str, Json]) -> None:
    if not failures and project.setbacks:
        setback = project.setbacks.pop(0)
        certificate.state = "FAILED" if setback == "FAILED" else certificate.state
        failures = {name: {"failureReason": setback.replace("FAILED", "CONFIG")} for name in certificate.domains}
    failed = {"state": "FAILED", "attemptTime": timestamp(world.now())}
    certificate.failures = {name: failed | found for name, found in failures.items()}
    certificate.next_attempt = world.now() + world.seconds("certmap_retry")
    if not failures:
        certificate.state = "ACTIVE"
        certificate.take(world.issue(*certificate.domains, backdated=BACKDATED))


def _check(world: Surroundings, project: Project, proxies: list[Proxy], certificate: Certificate, name: str) -> Json:
    """Why the name can't be authorized. Empty if it can."""
    dns = world.service(PublicDns)
    if certificate.authorizations:
        trouble = _record_trouble(dns, project, certificate, name)
    else:
        trouble = _address_trouble(dns, _serving_addresses(project, proxies, certificate), name)
    if trouble:
        return {"failureReason": "CONFIG", "troubleshooting": trouble}
    return {} if dns.caa_allows(name, *_ISSUERS) else {"failureReason": "CAA"}


def _record_trouble(dns: PublicDns, project: Project, certificate: Certificate, name: str) -> Json:
    """With DNS authorization, the name's CNAME must hold what Google gave."""
    given = filter(None, map(project.resources.get, certificate.authorizations))
    own = next((authorization for authorization in given if authorization.domain == name.removeprefix("*.")), None)
    if own is None:
        return {}
    found = dns.cname(own.record_name)
    if found == own.data:
        return {}
    cname = {"name": own.record_name, "expectedData": f"{own.data}."}
    return {"issues": ["CNAME_MISMATCH"], "cname": cname | present(resolvedData=found and [f"{found}."])}


def _serving_addresses(project: Project, proxies: list[Proxy], certificate: Certificate) -> set[str]:
    maps = {entry.map for entry in project.all(ENTRIES) if certificate.path in entry.certificates}
    serving = [proxy for proxy in proxies if proxy.map_path in maps and proxy.spec.port == 443]
    return {address for proxy in serving for address in proxy.spec.addresses}


def _address_trouble(dns: PublicDns, serving: set[str], name: str) -> Json:
    """With load balancer authorization, every address of the name must serve the certificate."""
    if not serving:
        return {"issues": ["CERTIFICATE_NOT_ATTACHED"]}
    addresses = set(dns.addresses(name))
    if not addresses:
        return {"issues": ["NO_RESOLVED_IPS"]}
    return {} if addresses <= serving else {"issues": ["RESOLVED_TO_NOT_SERVING"]}


def served(project: Project, map_path: str, name: str) -> trustme.LeafCert | None:
    """The exact entry, else a wildcard one level up, else PRIMARY. An entry with nothing issued has no fallback."""
    entries = {e.hostname: e for e in project.all(ENTRIES) if e.map == map_path and e.at_front_ends}
    entry = entries.get(name) or entries.get(f"*.{name.partition('.')[2]}") or entries.get("")
    certificates = (project.resources.get(path) for path in (entry.at_front_ends if entry else ()))
    return next((each.leaf for each in certificates if each and each.leaf), None)
