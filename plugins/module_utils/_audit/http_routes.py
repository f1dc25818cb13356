"""The audit of the names that a Container Apps environment's HTTP routes hold."""

from __future__ import annotations

from .._azure.containerapps.model import Route, certificate_key, is_managed
from .._azure.containerapps.observed import Observed
from .._dns.caa import DIGICERT, caa_problem
from .._dns.resolver import DnsError, Resolver
from .._problems import Problem
from .._wait import in_parallel
from .inventory import DNS_WORKERS, Finding, Inventory, Site


def route_label(name: str, environment_label: str) -> str:
    return f"route {name} of {environment_label}"


def audit_routes(inventory: Inventory, environment_label: str, observed: Observed, resolver: Resolver) -> None:
    environment = observed.environment

    def check(case: tuple[Route, str]) -> None:
        route, name = case
        resource, entry = route_label(route.name, environment_label), route.domains[name]
        key, binding = certificate_key(entry), entry.get("bindingType")
        managed, own = binding == "Auto" or is_managed(key), observed.own.get(key)
        problem = None
        if binding not in ("SniEnabled", "Auto"):
            problem = Problem(
                "not_bound", f"{name} has no certificate bound.", "Bind one in the route's customDomains."
            )
        elif managed:
            problem = _renewal_problem(resolver, name, environment.static_ip)
        if problem:
            inventory.findings.append(Finding.of(problem, resource, name))
        site = Site(
            name,
            resource,
            renews=managed or bool(own and own.text("certificateKeyVaultProperties")),
            address=environment.static_ip if name.startswith("*.") else None,
            expires=own.expires.timestamp() if own and own.expires else None,
            private=environment.internal,
            origin=environment.static_ip if managed and problem else None,
            managed=managed,
        )
        inventory.sites.append(site)

    in_parallel(check, [(route, name) for route in observed.routes for name in route.domains], DNS_WORKERS)


def _renewal_problem(resolver: Resolver, name: str, address: str) -> Problem | None:
    """Only where the name ends up is judged: which CNAME Azure wants for a route is not known."""
    try:
        found, cure = resolver.addresses(name), f"Point it at the environment ({address}), with no proxy in front."
        if not found:
            return Problem("address_missing", f"{name} has no address.", cure)
        if set(found) != {address}:
            return Problem("points_elsewhere", f"{name} points at {', '.join(found)}.", cure)
        return caa_problem(resolver, name, DIGICERT)
    except DnsError as error:
        return error.problem
