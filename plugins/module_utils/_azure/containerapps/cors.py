"""containerapp_cors: patches the policy, and nothing else of the app."""

from __future__ import annotations

from ..._errors import Failure
from ..._task import Json, Task
from ..._wait import converge
from ..arm import dig
from ..cors_plan import ORIGINS, Set, is_stored, refuse_unsafe, report, target, wanted_by
from .api import AppApi
from .model import App

KEYS = {
    "allowed_origins": ORIGINS,
    "allowed_methods": "allowedMethods",
    "allowed_headers": "allowedHeaders",
    "expose_headers": "exposeHeaders",
    "max_age": "maxAge",
    "allow_credentials": "allowCredentials",
}


def cors(task: Task) -> None:
    wanted = wanted_by(task, KEYS)
    api = AppApi(task)

    def plan(app: App) -> Json | None:
        if isinstance(wanted, Set) and not app.serves_http:
            raise Failure("no_ingress", f"The app {app.name} has no HTTP ingress, so it can't have CORS. Enable it.")
        policy = target(wanted, _policy(app), KEYS)
        if is_stored(policy, _policy(app), KEYS):
            return None
        refuse_unsafe(wanted, _policy(app), policy, KEYS)
        return {"corsPolicy": policy}

    def write(_app: App, change: Json) -> None:
        api.patch_ingress(change, lambda app: plan(app) is None)

    done = converge(task, api.label, api.read, plan, write)
    policy = done.plan["corsPolicy"] if task.check_mode and done.plan else _policy(done.after)
    _warn_of_wildcards(task, policy or {})
    report(task, _policy(done.before), policy, KEYS)
    if done.after.state == "Failed" and not (task.check_mode and done.plan):
        raise Failure(
            "app_failed",
            f"The last update of {api.label} failed, so its stored policy may not be in force. "
            "Its activity log has the cause. Fix and redeploy the app.",
        )


def _policy(app: App) -> Json | None:
    policy: Json | None = dig(app.ingress, "corsPolicy")
    return policy


def _warn_of_wildcards(task: Task, policy: Json) -> None:
    for origin in policy.get(ORIGINS) or ():
        if "*" in origin and origin != "*":
            task.warn(f"Azure is reported not to match a subdomain wildcard such as {origin}. List each origin.")
