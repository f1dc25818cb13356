"""Taking a name off an app: which records and certificates go with it. Doubt removes nothing."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ..._dns.records import Record
from ..._errors import CloudError
from ..._problems import Problem, name_list
from ..._task import Task
from ..._wait import in_parallel, wait_for
from ..arm import same_id
from ..domain_steps import ownership_record, sharing_ownership
from .api import AppService, escaped
from .model import App, Certificate
from .observed import Observed, Route

# Below, `neighbours` is None where we may not list them, so any could need a record.


def has_records_of_ours(route: Route, observed: Observed, neighbours: Sequence[App] | None) -> bool:
    """False where another app holds the name, or may for all we know, and where the name has moved on."""
    name, seen = route.name, route.seen
    if observed.holders.get(name) or any(name in other.bindings for other in neighbours or ()):
        return False
    if neighbours is None and name not in observed.app.bindings:
        return False
    if seen.points_somewhere and not route.reaches:
        return False
    return not any(target in observed.app.traffic_managers for target in seen.chain[:1])  # it has other endpoints


def obsolete_addresses(route: Route) -> tuple[Record, ...]:
    address, seen = route.record(managed=False), route.seen
    if seen.shows(address):
        ipv6 = [found for found in seen.addresses if ":" in found and address.type == "A"]
        return (address, *(Record(route.name, "AAAA", found) for found in ipv6))
    if seen.points_somewhere:
        return ()
    # A record that was just made may not show yet. Unchecked, only a CNAME can be no other app's.
    may_be_there = route.name in route.app.bindings or (not seen.checked and address.type == "CNAME")
    return (address,) if may_be_there else ()


def obsolete_proofs(route: Route, leaving: Collection[str], neighbours: Sequence[App] | None) -> tuple[Record, ...]:
    twins = sharing_ownership(route.name)
    stays_here = any(twin in route.app.bindings and twin not in leaving for twin in twins)
    is_needed_elsewhere = neighbours is None or any(not twins.isdisjoint(other.bindings) for other in neighbours)
    if route.seen.error or stays_here or is_needed_elsewhere:
        return ()
    return (ownership_record(route.name, route.app.verification_id),)


def requested_here(certificate: Certificate, app: App) -> bool:
    return bool(certificate.subject) and same_id(certificate.name, app.certificate_name(certificate.subject))


def is_shared(name: str, app: App, neighbours: Sequence[App] | None) -> bool:
    """Whether another app of the webspace holds the name, and so may use its certificate."""
    return any(app.shares_certificates(other) and name in other.bindings for other in neighbours or ())


def in_use(certificate: Certificate, names: Sequence[str] = ()) -> Problem:
    found = f"The certificate {certificate.name} is in use" + (f" by {name_list(names)}." if names else ".")
    return Problem("certificate_in_use", found, "Remove its names, or bind them to another certificate, first.")


def delete_certificates(
    task: Task, api: AppService, app: App, spare: Sequence[Certificate]
) -> list[tuple[Certificate, Problem]]:
    """Returns those that Azure keeps, and why: they are in use, or under a lock."""

    def delete(certificate: Certificate) -> Problem | None:
        try:
            api.delete_certificate(app, certificate)
        except CloudError as error:
            if error.status == 409 and "is used for" in str(error):
                return in_use(certificate)
            if error.is_protected:
                return Problem(error.reason, str(error))
            raise
        task.changed, path = True, escaped(certificate.id)
        wait_for(lambda: not api.certificate(app, path) or None, f"{certificate.name} to go", task.timeout())
        return None

    outcomes = zip(spare, in_parallel(delete, spare), strict=True)
    return [(certificate, problem) for certificate, problem in outcomes if problem]
