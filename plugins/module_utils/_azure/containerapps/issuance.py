"""Requests for managed certificates."""

from __future__ import annotations

from ..._errors import CloudError, Transient
from ..._https.front_end import Refusal, Retry
from ..._problems import Problem
from ..._task import Task
from ..domain_steps import dns_lag
from .api import AppApi
from .model import Certificate, certificate_key
from .observed import Observed


def request_certificate(task: Task, api: AppApi, observed: Observed, name: str, method: str) -> str | Refusal:
    """Ask for a new one in place of any that failed. Returns its name, or why Azure did not take the request."""
    earlier = observed.managed.get(name, ())
    in_use = certificate_key(observed.app.domains.get(name))
    fresh = observed.app.certificate_name(name, {certificate.name for certificate in earlier})
    try:
        for certificate in earlier:  # whether a dead one blocks its successor is not known
            if certificate.dead and certificate.id.lower() != in_use:
                _delete_dead(task, api, certificate)
        api.request_certificate(observed.environment, fresh, name, method)
    except Transient as error:
        task.changed = True  # the reply may be all that was lost
        return Refusal(Problem(error.reason, str(error)), Retry.BUSY, error.retry_after)
    except CloudError as error:
        if error.status in (401, 403):
            raise
        return _refusal(name, error, is_stuck=any(certificate.id.lower() == in_use for certificate in earlier))
    task.changed = True
    return fresh


def _delete_dead(task: Task, api: AppApi, certificate: Certificate) -> None:
    try:
        api.delete_certificate(certificate)
    except CloudError as error:
        if not error.is_protected:
            raise
        task.warn(f"The failed certificate {certificate.name} stays. {error}")
    else:
        task.changed = True


def _refusal(name: str, error: CloudError, is_stuck: bool) -> Refusal:
    """`is_stuck` says that the name's entry holds on to a failed certificate."""
    if error.code == "FailedCnameValidation":
        return dns_lag(name, error.code)
    problem = Problem(error.reason, str(error))
    has_lost_a_race = error.status == 409 or error.code == "DuplicateManagedCertificateInEnvironment"
    if error.code == "RequireCustomHostnameInEnvironment" or (has_lost_a_race and not is_stuck):
        return Refusal(problem, Retry.BUSY)
    cure = f"Remove {name} from the app and add it again, to clear its failed certificate."
    return Refusal(problem.reworded(after=cure) if is_stuck else problem)
