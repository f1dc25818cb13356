"""The audit of function apps and their slots."""

from __future__ import annotations

from .._azure.arm import Arm
from .._azure.functions.api import FunctionApp, function_apps
from .._azure.functions.neighbours import check_grants
from .._azure.functions.options import is_temporary
from .._azure.functions.plain_secrets import plain_secrets
from .._azure.functions.status import connection_statuses, reference_statuses
from .._wait import in_parallel
from .inventory import CRITICAL, UNKNOWN, WARNING, Finding, Inventory


def audit_function_apps(inventory: Inventory, arm: Arm, group: str, read_values: bool) -> None:
    in_parallel(lambda app: _app(inventory, app, read_values), function_apps(arm, group))


def _app(inventory: Inventory, app: FunctionApp, read_values: bool) -> None:
    resource = f"function app {app.group}/{app.name}" + (f"/{app.slot}" if app.slot else "")
    inventory.resources.append(resource)
    settings = None
    if read_values:
        with inventory.checking(resource, "secrets in plain text"):
            settings = app.settings()
    for name in plain_secrets(settings or {}):
        cure = "Move it into Key Vault with functionapp_secrets and migrate: true."
        inventory.add(WARNING, "plain_secret", resource, name, f"{name} looks like a secret in plain text.", cure)
    with inventory.checking(resource, "its references"):
        statuses = [*reference_statuses(app, settings), *connection_statuses(app, settings)]
        for status in statuses:
            if is_temporary(status.name):
                found = f"{status.name} was put there to try a reference, and is still there."
                cure = "Unless a run is in progress, run functionapp_secrets again."
                inventory.add(WARNING, "rotation_unfinished", resource, status.name, found, cure)
            elif not status.resolved:
                severity, code = (UNKNOWN, "not_checked") if status.pending else (CRITICAL, "reference_unresolved")
                inventory.add(severity, code, resource, status.name, status.found, status.cure)
        # Only what is proved: a grant that this identity can't judge is no finding, as the reference resolves.
        for label, problem in check_grants(app, statuses).missing.items():
            inventory.findings.append(Finding.of(problem, resource, label))
