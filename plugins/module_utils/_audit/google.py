"""The audit's look at Google Cloud. It sends only GETs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._dns.resolver import Resolver
from .._errors import CloudError
from .._gcp.cloud_dns import CloudDns
from .._gcp.compute.api import Compute
from .._gcp.compute.conditions import Addresses
from .._gcp.compute.info import NameState, name_states
from .._gcp.compute.model import Certificate, Resources, address_to_visit, epoch
from .._https.target import Status
from .._problems import Problem, name_list
from .._task import Task
from .certificate_manager import audit_certificate_maps
from .inventory import INFO, UNKNOWN, WARNING, Finding, Front, Inventory, Site, scopes


def audit_google(task: Task) -> None:
    inventory, resolver = Inventory(), Resolver.for_task(task)
    for project in scopes(task.params["projects"], "gcp_projects"):
        with inventory.checking(f"project {project}", "certificates and proxies"):
            compute = Compute(task, project)
            resources, addresses = compute.resources(), compute.addresses()
            if addresses is None:
                found = "The forwarding rules may not be listed, so it is not known where the names should point."
                cure = "Give the identity compute.globalForwardingRules.list and compute.forwardingRules.list."
                inventory.add(UNKNOWN, "not_checked", f"project {project}", "forwarding rules", found, cure)
            _certificates(inventory, project, resources)
            _names(inventory, project, resources, addresses, resolver)
            audit_certificate_maps(inventory, task, project, resources, addresses, resolver)
        with inventory.checking(f"project {project}", "DNS zones"):
            _zones(inventory, CloudDns(task, project))
    task.result |= inventory.result()


def _certificates(inventory: Inventory, project: str, resources: Resources) -> None:
    resource, rotations = f"project {project}", resources.unfinished_rotations()
    for family, members in rotations.items():
        states = [f"{each.name} is {each.status} on {len(resources.users(each.name))} proxies" for each in members]
        found = f"The rotation of {family} is half done: {'; '.join(states)}."
        cure = "Unless a run is in progress, run gcp_https or gcp_managed_cert_rotate again."
        inventory.add(WARNING, "rotation_unfinished", resource, family, found, cure)
    rotating = {each.name for members in rotations.values() for each in members}
    for name, certificate in resources.certificates.items():
        if not resources.users(name) and name not in rotating:
            found = f"No global proxy uses {name} ({', '.join(certificate.domains)})."
            cure = "Delete it: it counts against the project's quota."
            inventory.add(INFO, "orphaned_certificate", resource, name, found, cure)


def _names(
    inventory: Inventory, project: str, resources: Resources, addresses: Addresses | None, resolver: Resolver
) -> None:
    sites: dict[str, tuple[Site, Certificate]] = {}
    for key, proxy in resources.proxies.items():
        resource, own = f"proxy {project}/{proxy.name}", (addresses or {}).get(key, ())
        inventory.resources.append(resource)
        if not proxy.uses_certificate_manager:
            sites |= _sites(inventory, resource, resources.carried_by(key), own)
        elif not proxy.certificate_map:
            found = f"{proxy.name} lists certificates of Certificate Manager, which the audit reads only in a map."
            inventory.add(UNKNOWN, "not_checked", resource, proxy.name, found, "Check them in Certificate Manager.")
            inventory.fronts.append(Front(resource, own, ["*"]))
    classic = [key for key, proxy in resources.proxies.items() if not proxy.uses_certificate_manager]
    states = name_states(resources, classic, addresses, resolver)
    for name, (site, certificate) in sites.items():
        inventory.sites.append(site)
        if problem := _problem(name, certificate, states):
            inventory.findings.append(Finding.of(problem, site.resource, name))


def _sites(
    inventory: Inventory, resource: str, carried: Sequence[Certificate], own: Sequence[str]
) -> dict[str, tuple[Site, Certificate]]:
    """The names of one proxy. Of two certificates for a name, the one that lasts longer speaks."""
    inventory.fronts.append(Front(resource, own, [name for certificate in carried for name in certificate.domains]))
    by_expiry = sorted(carried, key=lambda certificate: epoch(certificate.expires) if certificate.expires else 0)
    return {name: (_site(name, resource, found, own), found) for found in by_expiry for name in found.domains}


def _site(name: str, resource: str, certificate: Certificate, own: Sequence[str]) -> Site:
    expires = epoch(certificate.expires) if certificate.expires else None
    if certificate.managed:
        life = expires - certificate.valid_from if expires and certificate.valid_from else None
        return Site(name, resource, renews=True, expires=expires, managed=True, life=life)
    # It may list names that are unused, or hosted elsewhere.
    closed = "" if own else "no forwarding rule is known to lead there"
    return Site(name, resource, renews=False, expires=expires, address=address_to_visit(own), closed=closed)


def _problem(name: str, certificate: Certificate, states: Mapping[str, NameState]) -> Problem | None:
    """Its own, or a neighbour's: Google renews a certificate only if it can validate every name on it."""
    if name in states and states[name].entry.status is not Status.LIVE:
        return states[name].entry.problem
    others = [other for other in certificate.domains if other in states and states[other].stops_renewal]
    if not certificate.managed or not others:
        return None
    return Problem(
        "renewal_blocked",
        f"{name} shares the certificate {certificate.name} with {name_list(others, 200)}, which Google can't validate.",
        "Fix those names, or take them off the certificate with gcp_https.",
    )


def _zones(inventory: Inventory, dns: CloudDns) -> None:
    try:
        zones = dns.zones()
    except CloudError as error:
        if error.code == "accessnotconfigured":  # a project that has not enabled Cloud DNS has no zones
            return
        raise
    for zone in zones:
        inventory.add_zone(zone.name, dns.read_all(zone), audited=True)
