"""What appservice_https, appservice_custom_domain, appservice_managed_cert and appservice_domain_info do."""

from __future__ import annotations

from ..._acme.jobs import role_pass
from ..._acme.options import ACME_SPEC
from ..._https.front_end import Goal
from ..._https.jobs import describe, run_module
from ..._https.options import HTTPS_SPEC, MOVE_SPEC
from ..._names import PURGE_SPEC, PURGE_WAIT_SPEC
from ..._task import Json, Task
from ..._trust import UNTRUSTED_SPEC
from ..domain_steps import DOMAINS_SPEC, custom_domain_goal
from ..functions.api import APP_SPEC
from .front_end import WebApp

ROLE_SPEC: Json = {
    "certificate": {"type": "str"},
    **MOVE_SPEC,
    **APP_SPEC,
    **DOMAINS_SPEC,
    **PURGE_SPEC,
    **PURGE_WAIT_SPEC,
    **ACME_SPEC,
    **UNTRUSTED_SPEC,
    **HTTPS_SPEC,
}


def https_role(task: Task) -> None:
    role_pass(task, WebApp)


def custom_domain(task: Task) -> None:
    run_module(task, WebApp(task, goal=custom_domain_goal(task)))


def managed_cert(task: Task) -> None:
    run_module(task, WebApp(task, goal=Goal.ISSUED))


def domain_info(task: Task) -> None:
    def read() -> WebApp:
        front = WebApp(task)
        app = front.app
        task.result |= {"fqdn": app.fqdn, "static_ip": app.address, "verification_id": app.verification_id}
        return front

    describe(task, read)
