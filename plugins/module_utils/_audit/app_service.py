"""The audit of the custom domains of web apps, function apps and their slots."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from .._azure.appservice.api import AppService, any_name
from .._azure.appservice.model import App, Certificate
from .._azure.appservice.observed import Observed, Route
from .._azure.appservice.plan import NamePlan
from .._azure.arm import Arm
from .._dns.resolver import Resolver
from .._https.address import look_up_name
from .._https.jobs import assess
from .._problems import Problem
from .._wait import in_parallel
from .inventory import DNS_WORKERS, WARNING, Finding, Front, Inventory, Site

_LINK_WORKS = ("", "Initialized", "Succeeded")


def audit_app_service(inventory: Inventory, arm: Arm, group: str, resolver: Resolver) -> None:
    api = AppService(arm)
    apps = api.apps(group)
    apps += [slot for slots in in_parallel(api.slots, apps) for slot in slots]
    stores: dict[tuple[str, ...], list[Certificate]] = {}
    cases: list[tuple[str, Observed]] = []
    for app in apps:
        if not _is_function_app(app):  # the audit of its settings counts that
            inventory.resources.append(_label(app))
        # The front ends route by name, so an app's default name leads to whichever app at its address holds one.
        unit = [each for each in apps if each.address == app.address]
        claims = [name for each in unit for name in each.bindings]
        addresses = list(filter(None, [app.address, *(binding.address for binding in app.bindings.values())]))
        inventory.fronts.append(Front(_label(app), [app.fqdn], claims, list(map(_label, unit)), addresses))
        key = (app.id,) if app.flex else tuple(app.certificate_groups)
        if app.bindings and key not in stores:
            stores[key] = []
            with inventory.checking(_label(app), "its certificates"):
                stores[key] = api.certificates(app, any_name)
        known = Observed(app, time.time(), [each for each in stores.get(key, ()) if app.sees(each)])
        cases += [(name, known) for name in filter(inventory.wants, app.bindings)]

    def check(case: tuple[str, Observed]) -> tuple[Sequence[Finding], Site]:
        name, known = case
        # The audit judges the certificate that is bound, even where a role would move to another.
        bound = known.bound(name)
        return _name(
            resolver,
            name,
            Observed(known.app, known.now, [bound] if bound else [], chosen=bound),
            arm.cloud.vault_suffix,
        )

    for findings, site in in_parallel(check, cases, DNS_WORKERS):
        inventory.findings += findings
        inventory.sites.append(site)


def _name(resolver: Resolver, name: str, observed: Observed, vault_suffix: str) -> tuple[Sequence[Finding], Site]:
    app, certificate, resource = observed.app, observed.chosen or Certificate({}), _label(observed.app)
    seen = look_up_name(resolver, name, app.fqdn)
    problem = assess(resolver, name, NamePlan(name, seen, observed).arrival(), seen).problem
    if not observed.chosen and not seen.error:
        problem = Problem("not_bound", f"{name} has no certificate.", "Run appservice_https for this name.")
    findings = [Finding.of(problem, resource, name)] if problem else []
    linked, status = bool(certificate.text("keyVaultId")), certificate.text("keyVaultSecretStatus")
    if linked and status not in _LINK_WORKS:
        found = f"App Service can't follow the Key Vault certificate of {name}: {status}."
        cure = "Check the certificate, and that App Service's own principal may read it."
        findings.append(Finding(WARNING, "renewal_in_doubt", resource, name, found, cure))
    address, start, end = app.text("inboundIpAddress") or app.fqdn, certificate.date("issueDate"), certificate.expires
    site = Site(
        name,
        resource,
        renews=bool(certificate.subject) or linked,
        address=address if name.startswith("*.") else None,
        expires=end.timestamp() if end else None,
        managed=bool(certificate.subject),
        secret=secret.url if (secret := certificate.secret(vault_suffix)) else "",
        life=(end - start).total_seconds() if certificate.subject and start and end else None,
    )
    return findings, site if end or Route(app, name, seen).reaches else replace(site, origin=address)


def _is_function_app(app: App) -> bool:
    return "functionapp" in str(app.wire.get("kind")).lower()


def _label(app: App) -> str:
    return f"{'function' if _is_function_app(app) else 'web'} app {app.place.key}"
