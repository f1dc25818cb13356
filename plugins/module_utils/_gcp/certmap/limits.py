"""The limits of Certificate Manager that a run comes up against, as warnings. Pure."""

from __future__ import annotations

from collections.abc import Iterator

from ..._problems import name_list
from .conditions import reported_problem
from .forecast import Forecast
from .model import AUTHORIZATIONS, CERTIFICATES, PRIMARY, Verb
from .observed import Observed
from .plan import Plan
from .primary import MOST_DOMAINS
from .proxies import classic_names

_DEFAULT_QUOTA = 1000


def limits_ahead(observed: Observed, expected: Forecast) -> Iterator[str]:
    """Said once, before the first write."""
    yield from _quota(observed, expected)
    if expected.uncovered:
        yield (
            f"With the map attached, clients without SNI get no valid certificate for "
            f"{name_list(expected.uncovered, 1200)}. A PRIMARY entry of ours covers up to {MOST_DOMAINS} names that "
            "have a DNS authorization, and another is used as it is. If those clients matter, give that entry a "
            "certificate with all the names."
        )
    for proxy in observed.unattached if observed.wanted.to_serve else ():
        known = {*classic_names(observed, proxy), *observed.wanted.domains, *observed.contents.names}
        carried = observed.compute.carried_by(proxy.key)
        if idle := [name for certificate in carried for name in certificate.domains if name not in known]:
            yield f"{name_list(idle)} will not be in the map. {proxy.name} has no valid certificate for it."


def failed_renewals(plan: Plan) -> Iterator[str]:
    """Of certificates that still serve."""
    contents = plan.observed.contents
    for shared in contents.carried_by(contents.by_name.get(PRIMARY)):
        if shared.is_combined and shared.failures:
            yield f"The certificate for clients without SNI failed to renew for {name_list(shared.failures)}."
    if plan.primary.failure and not plan.observed.unattached:
        yield f"The PRIMARY entry keeps its old certificate for now. {plan.primary.failure.message}"
    issued = [(name, planned.certificate) for name, planned in plan.names.items() if planned.is_issued]
    attempts = {
        name: found for name, certificate in issued if certificate if (found := reported_problem(certificate, name))
    }
    if first := next(iter(attempts.values()), None):
        yield f"The renewal of {name_list(attempts)} is late. {first.found}"


def _quota(observed: Observed, expected: Forecast) -> Iterator[str]:
    created = [write.collection for write in expected.writes if write.verb is Verb.CREATE]
    new = created.count(CERTIFICATES)
    managed = sum(certificate.is_managed for certificate in observed.contents.certificates.values())
    authorizations = len(observed.contents.authorizations) + created.count(AUTHORIZATIONS)
    if new and max(managed + new, authorizations) > _DEFAULT_QUOTA:
        yield (
            f"The project has {managed} managed certificates and needs {new} more. Unless its quota was raised, "
            f"Google allows {_DEFAULT_QUOTA}, and as many DNS authorizations."
        )
