"""A read-only view of a project's certificates and proxies, and of whether each name will be issued and renewed."""

from __future__ import annotations

from collections.abc import Sequence

from ..._dns.resolver import Resolver
from ..._errors import Failure
from ..._https.target import NameStatus, Status
from ..._task import Json, Task
from .api import Compute
from .conditions import Addresses, check_names, needed_records, proxy_problem
from .model import Certificate, Resources
from .options import named_proxies
from .result import name_status


def name_states(
    resources: Resources, proxies: Sequence[str], addresses: Addresses | None, resolver: Resolver | None
) -> list[NameStatus]:
    """Each name of a managed certificate on `proxies`. Of two certificates for a name, the better one speaks."""
    carried = {cert.name: cert for key in proxies for cert in resources.carried_by(key) if cert.managed}
    entries = {}
    for cert in sorted(carried.values(), key=lambda c: (c.issued, c.usable, c.status == "ACTIVE", c.created)):
        users = resources.users(cert.name)
        mapped = [proxy_problem(resources.proxies[key]) for key in users if resources.proxies[key].certificate_map]
        ignored = mapped[0] if len(mapped) == len(users) else None
        problems = check_names(resolver, cert.domains, users, addresses).problems
        for name in cert.domains:
            status, told = name_status(name, cert, ignored or problems.get(name), cert.usable)
            entries[name] = NameStatus(name, Status(status), told, needed_records(name, users, addresses))
    return [entries[name] for name in sorted(entries)]


def describe(task: Task) -> None:
    """The job of gcp_managed_cert_info."""
    compute = Compute(task)
    named = named_proxies(task.params, compute.project)
    resources = compute.resources({key.partition("/")[0] for key in named})
    if missing := [key for key in named if key not in resources.proxies]:
        raise Failure("not_found", f"The project {compute.project} has no global {', '.join(missing)}.")
    proxies, addresses = named or tuple(resources.proxies), compute.addresses(named)
    shown = [
        cert for cert in resources.certificates.values() if not named or set(resources.users(cert.name)) & set(named)
    ]
    resolver = Resolver.for_task(task) if task.params["dns_check"] else None
    domains = [each.as_result() for each in name_states(resources, proxies, addresses, resolver)]
    task.result |= {
        "certificates": [_certificate(resources, cert) for cert in shown],
        "proxies": [
            {
                "name": key,
                "certificates": list(resources.proxies[key].certificates),
                "addresses": None if addresses is None else addresses.get(key, []),
            }
            for key in proxies
        ],
        "domains": domains,
        "ready": [entry["name"] for entry in domains if entry["status"] == "live"],
        "unfinished": [
            family for family, members in resources.unfinished_rotations().items() if any(m in shown for m in members)
        ],
    }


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
