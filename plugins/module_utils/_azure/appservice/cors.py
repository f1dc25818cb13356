"""appservice_cors: patches the policy, and nothing else of the site's configuration."""

from __future__ import annotations

from contextlib import nullcontext

from ..._task import Json, Task
from ..._wait import converge
from ..arm import Arm
from ..cors_plan import ORIGINS, Set, is_stored, refuse_unsafe, report, target, wanted_by
from ..functions.api import FunctionApp
from ..functions.neighbours import sparing_references
from .api import AppService, place_of

_CREDENTIALS = "supportCredentials"
_KEYS = {"allowed_origins": ORIGINS, "allow_credentials": _CREDENTIALS}
_PORTAL = "https://portal.azure.com"


def cors(task: Task) -> None:
    wanted, place = wanted_by(task, _KEYS), place_of(task)
    api = AppService(Arm(task))

    def read() -> Json | None:
        stored = api.cors(place)
        return stored if stored.get(ORIGINS) else None  # Azure keeps a removed policy as an empty one

    def plan(stored: Json | None) -> Json | None:
        policy = target(wanted, stored, _KEYS)
        if is_stored(policy, stored, _KEYS):
            return None
        refuse_unsafe(wanted, stored, policy, _KEYS)
        return policy or {ORIGINS: [], _CREDENTIALS: False}

    def write(_stored: Json | None, policy: Json) -> None:
        api.patch_cors(place, policy)

    app = FunctionApp(api.arm, place.group, place.app, place.slot)
    write_is_due = plan(read()) is not None
    # The write may restart the app, which then fetches its Key Vault references again.
    with sparing_references(task, app) if write_is_due else nullcontext():
        done = converge(task, str(place), read, plan, write)
        after = target(wanted, done.before, _KEYS) if task.check_mode and done.plan else done.after
        report(task, done.before, after, _KEYS)
    if after and isinstance(wanted, Set):
        _warn_of_those_shut_out(task, done.before, after)


def _warn_of_those_shut_out(task: Task, before: Json | None, after: Json) -> None:
    if not before:
        task.warn(
            "This policy overrides any CORS in the app's own code, so origins that it does not list are shut out."
        )
    elif _PORTAL in before[ORIGINS] and _PORTAL not in after[ORIGINS]:
        task.warn(f"The list leaves out {_PORTAL}, which the portal needs to test functions.")
