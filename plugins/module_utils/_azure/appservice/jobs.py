"""What appservice_custom_domain, appservice_managed_cert and appservice_domain_info do."""

from __future__ import annotations

from ..._https.front_end import Goal
from ..._https.jobs import describe, run_module
from ..._task import Task
from ..domain_steps import custom_domain_goal
from .front_end import WebApp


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
