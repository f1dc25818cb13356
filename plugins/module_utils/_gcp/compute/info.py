"""A read-only view of a project's certificates and proxies, and of whether each name will be issued and renewed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._dns.resolver import Resolver
from ..._errors import Failure
from ..._https.options import RunOptions
from ..._https.target import NameStatus, Status
from ..._problems import Problem
from ..._task import Json, Task
from .api import Compute
from .checks import Obstacle, check_names
from .conditions import Addresses, needed_records, proxy_problem, reported_problem
from .model import Certificate, Resources
from .options import named_proxies
from .status import name_status


@dataclass(frozen=True)
class NameState:
    entry: NameStatus
    stops_renewal: bool  # Google can't validate it, and so renews no certificate that has it


def name_states(
    resources: Resources, proxies: Sequence[str], addresses: Addresses | None, resolver: Resolver | None
) -> dict[str, NameState]:
    """Each name of a managed certificate on `proxies`. Of two certificates for a name, the better one speaks."""
    carried = {cert.name: cert for key in proxies for cert in resources.carried_by(key) if cert.managed}
    states: dict[str, NameState] = {}
    for cert in sorted(carried.values(), key=_merit):
        states |= _states_on(cert, resources, addresses, resolver)
    return dict(sorted(states.items()))


def describe(task: Task) -> None:
    """The job of gcp_managed_cert_info."""
    compute = Compute(task)
    named = named_proxies(task, compute.project)
    resources = compute.resources({key.partition("/")[0] for key in named})
    if missing := [key for key in named if key not in resources.proxies]:
        raise Failure("not_found", f"The project {compute.project} has no global {', '.join(missing)}.")
    proxies, addresses = named or tuple(resources.proxies), compute.addresses(named)
    resolver = Resolver.for_task(task) if task.options(RunOptions).dns_check else None
    names = [state.entry for state in name_states(resources, proxies, addresses, resolver).values()]
    task.result |= _inventory(resources, named) | {
        "proxies": [_proxy(resources, key, addresses) for key in proxies],
        "domains": [name.as_result() for name in names],
        "ready": [name.name for name in names if name.status is Status.LIVE],
    }


def _merit(cert: Certificate) -> tuple[bool, bool, bool, float]:
    return cert.issued, cert.usable, cert.status == "ACTIVE", cert.created


def _states_on(
    cert: Certificate, resources: Resources, addresses: Addresses | None, resolver: Resolver | None
) -> dict[str, NameState]:
    users = resources.users(cert.name)
    ignored, checks = _ignored_for_a_map(resources, users), check_names(resolver, cert.domains, users, addresses)
    states = {}
    for name, check in checks.items():
        status, problem = (Status.FAILED, ignored) if ignored else name_status(name, cert, check, cert.usable)
        is_held_against_it = status is Status.FAILED or reported_problem(cert, name) is not None
        stops_renewal = check.obstacle is not Obstacle.UNANSWERED if check.obstacle else is_held_against_it
        states[name] = NameState(
            NameStatus(name, status, problem, needed_records(name, users, addresses)), stops_renewal
        )
    return states


def _ignored_for_a_map(resources: Resources, users: Sequence[str]) -> Problem | None:
    proxies = [resources.proxies[key] for key in users]
    return proxy_problem(proxies[0]) if all(proxy.certificate_map for proxy in proxies) else None


def _inventory(resources: Resources, named: Sequence[str]) -> Json:
    """The certificates of the named proxies, or with none named all."""
    shown = [
        cert for cert in resources.certificates.values() if not named or set(resources.users(cert.name)) & set(named)
    ]
    rotations = resources.unfinished_rotations()
    return {
        "certificates": [_certificate(resources, cert) for cert in shown],
        "unfinished": [family for family, members in rotations.items() if any(member in shown for member in members)],
    }


def _proxy(resources: Resources, key: str, addresses: Addresses | None) -> Json:
    own = None if addresses is None else list(addresses.get(key, ()))
    return {"name": key, "certificates": list(resources.proxies[key].certificates), "addresses": own}


def _certificate(resources: Resources, cert: Certificate) -> Json:
    return {
        "name": cert.name,
        "status": cert.status,
        "domains": list(cert.domains),
        "domain_status": dict(cert.domain_status),
        "expires": cert.expires,
        "made_for": cert.family,
        "used_by": resources.users(cert.name),
    }
