"""The audit of container apps and their environments."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone

from .._azure.arm import Arm, same_id
from .._azure.containerapps import conditions
from .._azure.containerapps.api import ContainerApps
from .._azure.containerapps.model import App, Environment, Holder, by_subject, certificate_key
from .._azure.containerapps.observed import Observed
from .._azure.containerapps.plan import NamePlan, Wanted
from .._azure.ids import ResourceId
from .._dns.resolver import Resolver
from .._https.address import NameDns, look_up_name
from .._https.jobs import assess
from .._problems import Problem
from .._wait import in_parallel
from .http_routes import audit_routes, route_label
from .inventory import DNS_WORKERS, INFO, WARNING, Finding, Front, Inventory, Site


def audit_container_apps(inventory: Inventory, arm: Arm, groups: Sequence[str], resolver: Resolver) -> None:
    api = ContainerApps(arm)
    apps: list[App] = []
    environments: dict[str, Environment] = {}

    def read(group: str) -> None:
        with inventory.checking(f"resource group {group}", "container apps"):
            apps.extend(api.apps(group))
            environments.update({each.id.lower(): each for each in api.environments(group)})

    in_parallel(read, groups)
    homes = dict.fromkeys([*environments, *(app.environment_id.lower() for app in apps)])
    everyone: list[App] | None = None
    if homes:  # an app of any group may use an environment's certificates and address
        with inventory.checking(f"subscription {arm.subscription}", "unused certificates and records"):
            everyone = api.apps()

    cases: list[tuple[str, Observed]] = []
    for home in homes:
        residents = [app for app in apps if same_id(app.environment_id, home)]
        with inventory.checking(_label("environment", home), "its apps' names"):
            environment = environments.get(home) or api.environment(residents[0])
            managed, own = api.managed_certificates(environment), api.own_certificates(environment)
            now = datetime.fromtimestamp(time.time(), timezone.utc)
            known = Observed(App({}), environment, now, by_subject(managed), {each.id.lower(): each for each in own})
            cases += [
                (name, replace(known, app=app)) for app in residents for name in filter(inventory.wants, app.domains)
            ]
            inventory.resources += [
                _label("environment", home),
                *(_label("container app", app.id) for app in residents),
            ]
            with inventory.checking(_label("environment", home), "its HTTP routes"):
                routes = api.routes(environment)
                audit_routes(inventory, _label("environment", home), replace(known, routes=routes), resolver)
                if everyone is not None:
                    seen_here = [app for app in (*everyone, *apps) if same_id(app.environment_id, home)]
                    _unused(inventory, known, [*seen_here, *routes])

    _names(inventory, cases, resolver)


def _names(inventory: Inventory, cases: Sequence[tuple[str, Observed]], resolver: Resolver) -> None:
    def judge(case: tuple[str, Observed]) -> tuple[NamePlan, Problem | None]:
        name, observed = case
        is_public = observed.environment.checks_dns
        seen = look_up_name(resolver, name, observed.app.fqdn) if is_public else NameDns(checked=False)
        # The audit judges the certificate that is bound, even where a role would move to another.
        plan = NamePlan(name, seen, Wanted(), replace(observed, chosen=observed.bound_own(name)))
        return plan, assess(resolver, name, plan.arrival, seen).problem

    renewing: dict[str, App] = {}  # the apps that have a certificate which Azure is to renew
    for (name, observed), (plan, problem) in zip(cases, in_parallel(judge, cases, DNS_WORKERS), strict=True):
        resource = _label("container app", observed.app.id)
        if problem:
            inventory.findings.append(Finding.of(problem, resource, name))
        inventory.sites.append(_site(resource, plan, observed, problem))
        if plan.own_certificate is None:
            renewing[resource] = observed.app
    for resource, app in renewing.items():
        for caution in conditions.cautions(app):
            cure = "Check that DigiCert can reach the app, or use a certificate of your own."
            inventory.add(WARNING, "renewal_in_doubt", resource, app.name, caution, cure)


def _site(resource: str, plan: NamePlan, observed: Observed, problem: Problem | None) -> Site:
    app, environment, certificate = observed.app, observed.environment, plan.certificate
    is_managed = plan.own_certificate is None
    is_bound = certificate is not None and observed.is_bound(plan.name, certificate)
    return Site(
        plan.name,
        resource,
        renews=is_managed or bool(certificate and certificate.text("certificateKeyVaultProperties")),
        address=environment.static_ip if plan.name.startswith("*.") else None,
        expires=certificate.expires.timestamp() if certificate and certificate.expires else None,
        private=app.needs_client_certificate or conditions.to_reaching(plan.name, app, environment) is not None,
        # A name without a problem leads straight here, so one visit is enough.
        origin=environment.static_ip if is_managed and is_bound and problem else None,
        managed=is_managed,
        secret=certificate.text("certificateKeyVaultProperties", "keyVaultUrl") if certificate else "",
    )


def _unused(inventory: Inventory, known: Observed, residents: Sequence[Holder]) -> None:
    environment, resource = known.environment, _label("environment", known.environment.id)
    names = {name for app in residents for name in app.domains}
    used = {certificate_key(entry) for app in residents for entry in app.domains.values()}
    managed = [each for subject, group in known.managed.items() if subject not in names for each in group]
    for certificate in [*managed, *known.own.values()]:
        if certificate.id.lower() not in used and certificate.state != "Deleting":
            module = "containerapp_managed_cert" if certificate.managed else "containerapp_certificate"
            inventory.add(
                INFO,
                "orphaned_certificate",
                resource,
                certificate.name,
                f"Nothing that this identity can see uses {certificate.name} ({', '.join(certificate.names)}).",
                f"Unless another app needs it, remove it with {module}.",
            )
    suffix = environment.text("customDomainConfiguration", "dnsSuffix").lower()
    targets = [environment.static_ip, f"*.{environment.default_domain}"]
    claims = [*sorted(names), *([suffix, f"*.{suffix}"] if suffix else [])]
    members = [
        _label("container app", each.id) if isinstance(each, App) else route_label(each.name, resource)
        for each in residents
    ]
    inventory.fronts.append(Front(resource, targets, claims, members))


def _label(kind: str, resource_id: str) -> str:
    parts = ResourceId.parse(resource_id.lower())
    return f"{kind} {parts.group}/{parts.name}"
