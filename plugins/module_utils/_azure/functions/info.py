"""The job of functionapp_kv_info."""

from __future__ import annotations

from dataclasses import dataclass

from ..._errors import CloudError
from ..._task import Task
from ..arm import Arm
from .api import FunctionApp
from .edits import is_sticky
from .options import is_temporary
from .plain_secrets import plain_secrets
from .status import connection_statuses, reference_statuses


@dataclass(frozen=True)
class Options:
    resource_group: str
    app: str
    slot: str | None = None
    read_values: bool = False


def report(task: Task) -> None:
    options = task.options(Options)
    app = FunctionApp(Arm(task), options.resource_group, options.app, options.slot)
    site = app.site()
    settings = app.settings() if options.read_values else None
    statuses = [status for status in reference_statuses(app, settings) if not is_temporary(status.label)]
    try:
        statuses += connection_statuses(app, settings)
    except CloudError as error:
        task.warn(f"The connection strings were left out. {error}")
    sticky = {} if site.slotless else app.sticky()
    task.result.update(
        references=[{**status.result(), "sticky": is_sticky(sticky, status.label)} for status in statuses],
        unresolved=[status.label for status in statuses if not status.resolved],
        identity=site.reference_identity,
        principal_id=site.reference_principal,
    )
    if settings is not None:
        task.result["plain_secrets"] = plain_secrets(settings)
