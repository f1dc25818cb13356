"""The one write of an app's names, and what a run learns from Azure's refusal of it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ..._errors import CloudError, Transient
from ..._https.front_end import Refusal
from ..._problems import Problem
from ..._task import Json, Task
from ..._wait import converge, in_parallel
from ..domain_steps import dns_lag
from . import conditions
from .api import AppApi
from .model import Analysis, App

_NOT_ABOUT_A_NAME = (401, 403, 404)


def write_entries(task: Task, api: AppApi, due: Callable[[App], dict[str, Json]]) -> dict[str, Refusal]:
    """Write the entries that are `due` on a fresh read of the app. Returns the names that Azure refuses."""
    refused: dict[str, Refusal] = {}

    def plan(app: App) -> dict[str, Json] | None:
        entries = app.domains | {name: entry for name, entry in due(app).items() if name not in refused}
        return None if entries == app.domains else entries

    def write(app: App, entries: dict[str, Json]) -> None:
        try:
            api.patch_domains(entries)
        except CloudError as error:
            changing = [name for name, entry in entries.items() if entry != app.domains.get(name)]
            culprits = {} if error.status in _NOT_ABOUT_A_NAME else _culprits(api, app, changing, error)
            if not culprits:
                raise
            refused.update(culprits)
            raise Transient(str(error), retry_after=0.1) from None  # plan again without them

    was_changed = task.changed
    outcome = converge(task, api.label, api.read, plan, write)
    task.changed = was_changed or any(
        outcome.before.domains.get(name) != outcome.after.domains.get(name) for name in outcome.plan or ()
    )
    return refused


def unproved(name: str, analysis: Analysis, app: App) -> Refusal | None:
    """Whether Passed also needs the address record is not known, so a TXT value that Azure sees clears a name too."""
    if not analysis.failed or app.verification_id in analysis.ownership_values:
        return None
    return dns_lag(name, analysis.cause)


def _culprits(api: AppApi, app: App, changing: Sequence[str], error: CloudError) -> dict[str, Refusal]:
    """One bad name gets a whole write refused. Azure's analysis finds it, or else the error's own words."""
    new = [name for name in changing if name not in app.domains]
    analyses = zip(new, in_parallel(api.analyse, new), strict=True)
    if found := {name: refusal for name, analysis in analyses if (refusal := _by_analysis(name, analysis, app))}:
        return found
    words = {word.strip(".").removeprefix("asuid.") for word in re.findall(r"[\w*.-]+", str(error).lower())}
    mentioned = [name for name in changing if name in words]
    if error.code == "InvalidCustomHostNameValidation":
        return {name: dns_lag(name, error) for name in mentioned}
    return dict.fromkeys(mentioned, Refusal(Problem(error.reason, str(error))))


def _by_analysis(name: str, analysis: Analysis, app: App) -> Refusal | None:
    if analysis.holder:
        return Refusal(conditions.held_by(name, analysis.holder))
    if analysis.in_environment_suffix:
        return Refusal(conditions.in_suffix(name))
    return unproved(name, analysis, app)
