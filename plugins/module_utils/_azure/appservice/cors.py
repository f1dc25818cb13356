"""appservice_cors: patches the policy, and nothing else of the site's configuration."""

from __future__ import annotations

from ..._errors import Failure
from ..._problems import by_cause
from ..._task import Json, Task
from ..._wait import converge
from ..arm import Arm
from ..cors_plan import ORIGINS, Set, meaning, refuse_unsafe, report, target, wanted_by
from ..functions.api import FunctionApp
from ..functions.neighbours import check_grants
from ..functions.status import connection_statuses, reference_statuses
from .api import AppService, place_of, unless_refused
from .model import Place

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
        if meaning(policy, _KEYS) == meaning(stored, _KEYS):
            return None
        refuse_unsafe(wanted, stored, policy, _KEYS)
        return policy or {ORIGINS: [], _CREDENTIALS: False}

    def write(_stored: Json | None, policy: Json) -> None:
        api.patch_cors(place, policy)

    if plan(read()) is not None:
        _spare_references(api, place)
    done = converge(task, str(place), read, plan, write)
    after = target(wanted, done.before, _KEYS) if task.check_mode and done.plan else done.after
    report(task, done.before, after, _KEYS)
    if after and not done.before:
        task.warn(
            "This policy overrides any CORS in the app's own code, so origins that it does not list are shut out."
        )
    if after and done.before and isinstance(wanted, Set) and _PORTAL in {*done.before[ORIGINS]} - {*after[ORIGINS]}:
        task.warn(f"The list leaves out {_PORTAL}, which the portal needs to test functions.")


def _spare_references(api: AppService, place: Place) -> None:
    """The write may restart the app, which then fetches its Key Vault references again. Needs no further right."""
    app = FunctionApp(api.arm, place.group, place.app, place.slot)
    grants = unless_refused(
        lambda: check_grants(app, [*reference_statuses(app, None), *connection_statuses(app)]), 400, 403, 404
    )
    if grants and grants.missing:
        raise Failure("reference_at_risk", f"{by_cause(grants.missing, 1800)}\nNothing was changed.")
