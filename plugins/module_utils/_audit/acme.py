"""The audit of certificates by ACME. It reads their tags through Resource Manager, so Reader is all that it needs."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._acme.marks import FORMAT, Mark, read_mark
from .._acme.places import alias_of, delegation, is_beneath, undelegated
from .._acme.renewal import last_third, moment
from .._azure.arm import Arm, dig
from .._azure.grants.api import VAULT_API
from .._azure.vault_access import find_vault
from .._azure.vault_urls import SecretUrl, parse_secret_url
from .._dns.caa import caa_problem, caa_terms_problem
from .._dns.resolver import DnsError, Resolver
from .._errors import Failure
from .._https.visit import Prober, Shown, Visit
from .._problems import Problem
from .._task import Json
from .._wait import in_parallel
from .inventory import DNS_WORKERS, INFO, UNKNOWN, WARNING, Finding, Inventory, Site

_DAY = 86400
_GRACE = 2 * _DAY  # for a daily run to come round, and for Azure to take up what it stored


@dataclass(frozen=True)
class _Current:
    """The version that the vault has now."""

    secret: SecretUrl
    mark: Mark
    starts: float
    expires: float
    stored_at: float


def audit_acme(inventory: Inventory, arm: Arm, resolver: Resolver) -> None:
    """For each site whose certificate follows a secret that has our mark."""
    linked = [(site, parse_secret_url(site.secret)) for site in inventory.sites if inventory.wants(site.name)]
    following = [(site, secret) for site, secret in linked if secret and not secret.version]
    ours = _read_vaults(inventory, arm, [secret for _site, secret in following])
    cases = [(site, ours[secret]) for site, secret in following if secret in ours]
    found = in_parallel(lambda case: list(_findings(resolver, *case)), cases, DNS_WORKERS)
    inventory.findings += dict.fromkeys(finding for findings in found for finding in findings)


def _read_vaults(inventory: Inventory, arm: Arm, secrets: Sequence[SecretUrl]) -> dict[SecretUrl, _Current]:
    """A vault that can't be read may well hold none of ours, and an expiry is found in any case."""
    ours: dict[SecretUrl, _Current] = {}
    for vault, suffix in dict.fromkeys((secret.vault.lower(), secret.suffix) for secret in secrets):
        try:
            items = arm.request_list(f"list the secrets of {vault}", f"{find_vault(arm, vault)}/secrets", VAULT_API)
        except Failure as error:
            cure = "If it holds certificates by ACME, give the identity Reader on the vault."
            inventory.add(INFO, "not_checked", f"key vault {vault}", "renewal by ACME", str(error), cure)
            continue
        found = (_current(SecretUrl(vault, suffix, item["name"]), item) for item in items)
        ours |= {current.secret: current for current in found if current}
    return ours


def _current(secret: SecretUrl, item: Json) -> _Current | None:
    mark, dates = read_mark(item.get("tags")), dig(item, "properties", "attributes") or {}
    if mark is None or mark.format != FORMAT or not (dates.get("nbf") and dates.get("exp")):
        return None
    return _Current(secret, mark, dates["nbf"], dates["exp"], dates.get("created") or dates["nbf"])


def _findings(resolver: Resolver, site: Site, current: _Current) -> Iterator[Finding]:
    def finding(severity: str, problem: Problem) -> Finding:
        return Finding(severity, problem.reason, site.resource, site.name, problem.found, problem.cure)

    try:
        obstacles = _obstacles(resolver, site.name, current.mark)
    except DnsError as error:
        yield finding(UNKNOWN, error.problem)
        obstacles = []
    for obstacle in obstacles:
        yield finding(WARNING, obstacle.reworded(before=f"The certificate {current.secret.name} will not renew."))
    if overdue := _overdue(current):
        yield finding(WARNING, overdue)
    if behind := _not_taken_up(site, current):
        yield finding(WARNING if time.time() > current.stored_at + _GRACE else INFO, behind)


def _obstacles(resolver: Resolver, name: str, mark: Mark) -> list[Problem]:
    found = []
    if mark.is_delegated(name) and not is_beneath(alias := alias_of(resolver, name), mark.challenge_domain):
        found.append(undelegated(name, alias, delegation(name, mark.challenge_domain)))
    if mark.issuers and name != "*":
        forbids = caa_problem(resolver, name, mark.issuers, own_account=True)
        found += filter(None, [forbids or caa_terms_problem(resolver, name, mark.issuers, "dns-01")])
    return found


def _overdue(current: _Current) -> Problem | None:
    due = last_third(current.starts, current.expires)
    if time.time() < due + min(_GRACE, (current.expires - due) / 4):
        return None
    found = f"The certificate {current.secret.name} was due at {moment(due)}, and ends at {moment(current.expires)}."
    return Problem("renewal_overdue", found, "Run the role that got it, and check its schedule.")


def _not_taken_up(site: Site, current: _Current) -> Problem | None:
    served_until = site.expires or _visit(site)
    if served_until is None or abs(current.expires - served_until) < _DAY:  # the API may give only the day
        return None
    found = f"{current.secret.name} was renewed at {moment(current.stored_at)}, but {site.name} has the one before."
    cure = "Azure takes up to a day. After that, check that it may still read the secret, and run the role."
    return Problem("renewal_not_served", found, cure)


def _visit(site: Site) -> float | None:
    """When the certificate that it shows ends. Only a handshake tells that of a gateway."""
    answer = Prober().ask(Visit(site.address, site.name, site.port)) if site.address else None
    return answer.expires if isinstance(answer, Shown) else None
