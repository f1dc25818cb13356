"""The identity that fetches an app's references."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

from ..._errors import BadInput
from ..._task import Json, Task
from ..._wait import converge, wait_for
from ..arm import same_id
from .api import FunctionApp
from .edits import value_of
from .model import SYSTEM, Site
from .options import TEMPORARY_PREFIX

WAY_BACK = f"{TEMPORARY_PREFIX}IDENTITY"

_NAME = r"[0-9a-z][\w-]{2,127}"
_KIND = "Microsoft.ManagedIdentity/userAssignedIdentities"
_ID = re.compile(rf"/subscriptions/[\w-]+/resourceGroups/[\w().-]+/providers/{_KIND}/{_NAME}", re.IGNORECASE)


@dataclass(frozen=True)
class WayBack:
    """Kept in a setting while the identity changes, so that the run after a killed one can still undo it."""

    site: str  # a swap carries settings to another slot, but not identities
    identity: str
    resolved: list[str]  # the references that resolved under it

    def text(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def find(cls, site: Site, settings: Mapping[str, str]) -> WayBack | None:
        """The one in `settings`, unless it leads nowhere: going back to a detached identity would break them all."""
        try:
            found = cls(**json.loads(value_of(settings, WAY_BACK) or ""))
        except (ValueError, TypeError):
            return None
        return found if same_id(found.site, site.id) and site.has(found.identity) else None


def identity_id(given: str, app: FunctionApp) -> str:
    """SYSTEM or a resource id, from what the user typed."""
    if re.fullmatch(r"system([ _-]?assigned)?", given, re.IGNORECASE):
        return SYSTEM
    if _ID.fullmatch(given.rstrip("/")):
        return given.rstrip("/")
    if re.fullmatch(_NAME, given, re.IGNORECASE) and not re.fullmatch(r"[0-9a-fA-F-]{36}", given):
        return f"/subscriptions/{app.arm.subscription}/resourceGroups/{app.group}/providers/{_KIND}/{given}"
    raise BadInput(
        "identity must be system, the resource id of a user-assigned identity, or the name of one in the app's "
        "resource group. A client id or a principal id will not do."
    )


def attach(task: Task, app: FunctionApp, identity: str) -> str:
    """Add `identity` to those that the app has, and return its principal id."""

    def plan(site: Site) -> Json | None:
        return None if site.has(identity) else site.attaching(identity)

    site = _patch(task, app, f"the identities of {app.label}", plan)
    what = f"the new identity of {app.label}"
    return site.principal(identity) or wait_for(lambda: app.site().principal(identity), what, task.timeout())


def use(task: Task, app: FunctionApp, identity: str) -> None:
    """Make `identity` the one that fetches every reference."""

    def plan(site: Site) -> Json | None:
        right = same_id(site.reference_identity, identity)
        return None if right else {"properties": {"keyVaultReferenceIdentity": identity}}

    _patch(task, app, f"the reference identity of {app.label}", plan)


def _patch(task: Task, app: FunctionApp, what: str, plan: Callable[[Site], Json | None]) -> Site:
    def write(_site: Site, body: Json) -> None:
        if not app.patch(body):
            wait_for(lambda: plan(app.site()) is None or None, what, task.timeout())

    return converge(task, what, app.site, plan, write).after
