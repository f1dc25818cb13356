"""What containerapp_custom_domain, containerapp_managed_cert and containerapp_domain_info do."""

from __future__ import annotations

from ..._https.front_end import Goal
from ..._https.jobs import describe, run_module
from ..._task import Task
from ..domain_steps import custom_domain_goal
from .front_end import ContainerApp


def custom_domain(task: Task) -> None:
    run_module(task, ContainerApp(task, goal=custom_domain_goal(task)))


def managed_cert(task: Task) -> None:
    run_module(task, ContainerApp(task, goal=Goal.ISSUED))


def domain_info(task: Task) -> None:
    def read() -> ContainerApp:
        front = ContainerApp(task)
        app, environment = front.observed.app, front.observed.environment
        task.result |= {"fqdn": app.fqdn, "static_ip": environment.static_ip, "verification_id": app.verification_id}
        return front

    describe(task, read)
