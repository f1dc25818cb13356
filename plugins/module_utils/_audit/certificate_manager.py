"""The audit's look at the proxies that have a certificate map. It sends only GETs."""

from __future__ import annotations

import functools
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from .._dns.resolver import Resolver
from .._errors import Failure
from .._gcp.auth import sign_in
from .._gcp.certmap.api import CertificateManager
from .._gcp.certmap.arrival import standing_needs
from .._gcp.certmap.conditions import reported_problem
from .._gcp.certmap.model import Certificate, Contents, last_part
from .._gcp.compute.conditions import Addresses
from .._gcp.compute.model import Proxy, Resources, address_to_visit
from .._https.address import NameDns, address_records, look_up_name
from .._https.jobs import assess
from .._names import is_pattern
from .._problems import Problem, name_list
from .._task import Task
from .._wait import in_parallel
from .inventory import DNS_WORKERS, INFO, Finding, Front, Inventory, Site

_AGAIN = "Run gcp_certmap_https for this name."


def audit_certificate_maps(
    inventory: Inventory,
    task: Task,
    project: str,
    resources: Resources,
    addresses: Addresses | None,
    resolver: Resolver,
) -> None:
    if not (proxies := [proxy for proxy in resources.proxies.values() if proxy.certificate_map]):
        return
    api = CertificateManager(task, sign_in(task, project))
    authorizations, certificates = functools.cache(api.authorizations), functools.cache(api.certificates)
    maps: dict[str, Contents] = {}
    for proxy in proxies:
        resource, name, claims = f"proxy {project}/{proxy.name}", last_part(proxy.certificate_map), ["*"]
        with inventory.checking(resource, proxy.name):
            if name not in maps:
                if (entries := api.entries(name)) is None:
                    raise Failure("not_found", f"The certificate map {name} of {proxy.name} was not found.")
                maps[name] = Contents(name, True, authorizations(), certificates(), entries)
                _check_names(inventory, resource, maps[name], _addresses_of_map(name, proxies, addresses), resolver)
            claims = _claims(maps[name])
        sharing = [f"proxy {project}/{each.name}" for each in proxies if last_part(each.certificate_map) == name]
        inventory.fronts.append(Front(resource, (addresses or {}).get(proxy.key, ()), claims, sharing))
    if maps:
        _check_orphans(inventory, project, certificates().values(), maps.values())


def _addresses_of_map(name: str, proxies: Sequence[Proxy], addresses: Addresses | None) -> list[str]:
    sharing = [proxy for proxy in proxies if last_part(proxy.certificate_map) == name]
    return [address for proxy in sharing for address in (addresses or {}).get(proxy.key, ())]


def _claims(contents: Contents) -> list[str]:
    """The names that the map answers for."""
    carried = [certificate for entry in contents.entries.values() for certificate in contents.carried_by(entry)]
    return list({*contents.names, *(domain for certificate in carried for domain in certificate.domains)})


def _check_orphans(
    inventory: Inventory, project: str, certificates: Iterable[Certificate], maps: Collection[Contents]
) -> None:
    for certificate in certificates:
        if certificate.mark and not any(contents.users(certificate) for contents in maps):
            found = f"Nothing uses {certificate.id} ({name_list(certificate.domains, 200)})."
            cure = f"Run gcp_certmap_https on the map {certificate.mark.map}, to add the name or to remove it."
            inventory.add(INFO, "orphaned_certificate", f"project {project}", certificate.id, found, cure)


def _check_names(
    inventory: Inventory, resource: str, contents: Contents, own: Sequence[str], resolver: Resolver
) -> None:
    def look(name: str) -> tuple[NameDns, Problem | None]:
        seen = look_up_name(resolver, name)
        return seen, _problem(resolver, name, contents, seen, own)

    for name, (seen, problem) in zip(contents.names, in_parallel(look, contents.names, DNS_WORKERS), strict=True):
        if problem:
            inventory.findings.append(Finding.of(problem, resource, name))
        elif own and seen.leads_elsewhere(own):
            found = f"{name} leads to {seen}, not to the load balancer ({', '.join(own)})."
            cure = "That is right behind a CDN. If not, fix the record or remove the name."
            inventory.add(INFO, "not_pointed_here", resource, name, found, cure)
        certificate = _served(name, contents)
        if certificate and certificate.expires:
            inventory.sites.append(_site(name, resource, certificate, own))


def _served(name: str, contents: Contents) -> Certificate | None:
    """The best certificate of the name's entry. The audit judges that, even where a role would replace it."""
    carried = contents.carried_by(contents.by_name[name])
    return max(carried, key=lambda certificate: (certificate.covers(name), certificate.expires or 0), default=None)


def _site(name: str, resource: str, certificate: Certificate, own: Sequence[str]) -> Site:
    """DNS authorization renews wherever the name leads, so it is asked for at the load balancer itself."""
    managed, leaf, expires = certificate.is_managed, certificate.leaf, certificate.expires
    life = expires - leaf.not_valid_before_utc.timestamp() if managed and leaf and expires else None
    closed = "" if own else "no forwarding rule is known to lead there"
    return Site(name, resource, managed, 443, address_to_visit(own), expires, closed=closed, managed=managed, life=life)


def _problem(resolver: Resolver, name: str, contents: Contents, seen: NameDns, own: Sequence[str]) -> Problem | None:
    """The worst of what keeps a name from being served or renewed. A visit finds a wrong or expired certificate."""
    certificate = _served(name, contents)
    if not certificate or (certificate.has_failed and not certificate.valid(time.time())):
        return Problem("certificate_failed", f"The entry for {name} has no certificate that can be issued.", _AGAIN)
    if certificate.has_failed:
        return Problem("renewal_failed", f"Google gave up renewing the certificate for {name}.", _AGAIN)
    arrival = replace(
        standing_needs(certificate, contents.authorization_of(certificate, name)),
        # A wildcard needs no record of its own: each name beneath it may have one.
        address=() if is_pattern(name) else tuple(address_records(name, own)),
        address_unknown=not own and not is_pattern(name),
        reaches=seen.leads_to(own) if own else bool(seen.addresses),
    )
    problem = assess(resolver, name, arrival, seen).problem or reported_problem(certificate, name)
    if certificate.expires is not None:
        return problem
    found = f"The entry for {name} has no issued certificate, so its handshakes fail."
    if problem is None:
        return Problem("no_certificate", found, _AGAIN)
    return Problem("no_certificate", f"{found} {problem.found}", problem.cure)
