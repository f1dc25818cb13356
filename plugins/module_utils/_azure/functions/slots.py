"""What a swap of slots will do to the references that a run gives a slot."""

from __future__ import annotations

from ..._errors import CloudError
from ..._problems import name_list
from .edits import is_sticky
from .forecast import Forecast, Secrets
from .job import Job

_CURE = (
    "Set sticky: true to keep a setting with its slot, or let production's identity read the secret with "
    "key_vault_access before you swap."
)


def warn_of_swap(job: Job) -> None:
    """Warn of the references that production could not resolve. A swap moves settings, and leaves identities."""
    if not job.app.slot or not job.options.verify:
        return
    try:
        forecast = _forecast_in_production(job, _moving_secrets(job))
    except CloudError as error:
        job.task.warn(f"It is not known whether production could resolve these references after a swap. {error}")
        return
    if forecast.denied:
        who = f"its identity, {forecast.principal}, has no grant" if forecast.principal else "it has no identity"
        job.task.warn(
            f"A swap will move {name_list(forecast.denied)} to production, which can't resolve them: {who}. {_CURE}"
        )
    for labels, doubt in forecast.doubted():
        job.task.warn(f"A swap will move {labels} to production, which may not resolve them. {doubt} {_CURE}")


def _moving_secrets(job: Job) -> Secrets:
    """The secrets of the wanted references that will not be sticky."""
    loose = [setting for setting in job.wanted if not setting.sticky]
    if not loose:
        return {}
    lists = job.seen.sticky or job.app.sticky()
    moving = [setting for setting in loose if setting.sticky is False or not is_sticky(lists, setting.name)]
    return {setting.name: setting.secret for setting in moving}


def _forecast_in_production(job: Job, secrets: Secrets) -> Forecast:
    if not secrets:
        return Forecast()
    production = job.app.production().site()
    principal = production.reference_principal
    if principal is None:
        return Forecast(denied=dict.fromkeys(secrets, "there is no identity"))
    if principal == job.principal:  # the slot's own proof speaks for both
        return Forecast()
    return job.vaults.forecast_grants(secrets, principal, job.seen.site.principals)
