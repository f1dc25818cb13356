"""Refuses a run whose writes would take a working reference down, where a read of the vaults shows it."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..._problems import Problem
from .edits import SKIP_CHECK, Edits, touches_content_share
from .forecast import Forecast
from .job import Job
from .model import SYSTEM
from .neighbours import Neighbours, cached_only, refuse
from .references import is_among


@dataclass(frozen=True)
class Precautions:
    """What a run must do so that references which live only in Azure's cache outlast its first write."""

    await_grant: bool = False  # a fetch before the run's grant acts would take one down
    replace_first: Edits = field(default_factory=dict)  # the old value can't outlast the proof, so it goes at its start
    identity_checked: bool = False  # whether the new identity's grants have been looked at


def look_before(job: Job, neighbours: Neighbours) -> Precautions:
    """Fail with reference_at_risk, or say how the run can go ahead. Only GETs."""
    if job.plan.resumes_switch:  # it must be finished or undone, whatever the grants are
        return Precautions()
    if job.plan.identity.switch:
        # The old identity goes on fetching them, even those to be replaced, until the new one takes over.
        refuse(cached_only(neighbours.forecast([*neighbours.named, *neighbours.others])))
        knows_identity = job.principal is not None or job.plan.identity.wanted == SYSTEM
        if knows_identity:
            refuse(new_identity_risks(job, job.principal))
        return Precautions(identity_checked=knows_identity)
    others = neighbours.forecast(neighbours.others)
    refuse(cached_only(_after_this_run(job, others)))
    doomed = list(neighbours.forecast(neighbours.named).failing)
    refuse(_replacement_risks(job, doomed))
    return Precautions(await_grant=bool(others.denied or doomed), replace_first=_edits_of(job, doomed))


def new_identity_risks(job: Job, principal: str | None) -> dict[str, Problem]:
    """The working references that the new identity may not read. `principal` is None for one yet to be made."""
    identity = job.plan.identity
    if job.options.grant or not identity.is_untried:
        return {}
    needed = [setting for setting in identity.in_use if not is_among(setting.name, job.options.allowed)]
    secrets = {setting.name: setting.secret for setting in needed}
    if principal is None:
        forecast = Forecast(denied=dict.fromkeys(secrets, "the identity is yet to be made, so it has no grant"))
    else:
        forecast = job.vaults.forecast_grants(secrets, principal, job.seen.site.principals)
    for labels, doubt in forecast.doubted():
        job.task.warn(
            f"It is not known whether the new identity may read {labels}. If not, they are down until the former "
            f"one is put back. {doubt}"
        )
    cure = "Set grant: true, or grant it first with key_vault_access and set grant_wait."
    return {
        label: Problem("reference_at_risk", f"{label} would stop resolving under the new identity: {cause}.", cure)
        for label, cause in forecast.denied.items()
    }


def _replacement_risks(job: Job, doomed: list[str]) -> dict[str, Problem]:
    """Those of the `doomed` references whose replacements would fail too."""
    keys, site = {label.lower() for label in doomed}, job.seen.site
    secrets = {setting.name: setting.secret for setting in job.wanted if setting.name.lower() in keys}
    if not secrets or site.reference_principal is None:
        return {}
    forecast = job.vaults.forecast(secrets, site.reference_principal, site.principals)
    return {
        label: Problem(
            "reference_at_risk",
            f"{label} resolves only from Azure's cache, and its new reference would not resolve either: {cause}.",
            "Check the secret's name and state, and let the app read it (grant: true, or key_vault_access).",
        )
        for label, cause in _after_this_run(job, forecast).failing.items()
    }


def _after_this_run(job: Job, forecast: Forecast) -> Forecast:
    """`forecast`, less what the run cures before it writes to the app: by its grants, and by the secrets it stores."""
    stored = {move.secret for move in job.plan.moves}
    filled = {setting.name.lower() for setting in job.wanted if setting.secret in stored}
    granted = {label.lower() for label in job.labels} if job.options.grant else set()
    return Forecast(
        principal=forecast.principal,
        denied={label: cause for label, cause in forecast.denied.items() if label.lower() not in granted},
        unusable={label: cause for label, cause in forecast.unusable.items() if label.lower() not in filled},
    )


def _edits_of(job: Job, labels: list[str]) -> Edits:
    keys = {label.lower() for label in labels}
    if touches_content_share(labels):
        keys.add(SKIP_CHECK.lower())
    return {label: text for label, text in job.plan.edits.items() if label.lower() in keys}
