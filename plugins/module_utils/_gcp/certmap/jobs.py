"""What the role gcp_certmap_https and the module gcp_certmap do."""

from __future__ import annotations

from dataclasses import replace

from ..._https.jobs import role_pass, run_module_with_records
from ..._https.options import HTTPS_SPEC, MOVE_SPEC
from ..._https.target import NameStatus, Status
from ..._problems import Problem, name_list
from ..._task import Task
from .front_end import CertificateMap
from .options import CERTMAP_SPEC

ROLE_SPEC = CERTMAP_SPEC | HTTPS_SPEC | MOVE_SPEC


def https_role(task: Task) -> None:
    role_pass(task, CertificateMap)


def manage_map(task: Task) -> None:
    """The role's steps in one task, with DNS left to the caller."""
    front = CertificateMap(task, awaits_addresses=False)
    report = run_module_with_records(task, front)
    if not front.has_proxy:
        task.result["domains"] = [_without_proxy(name).as_result() for name in report.names]
    unreached = [name.name for name in report.names if name.status is Status.WAITING_FOR_DNS]
    if not task.check_mode and (served := [name for name in unreached if name in report.ready]):
        task.warn(f"The load balancer serves {name_list(served)}, but DNS does not lead there yet.")
    task.fail_on(report.problems)


def _without_proxy(name: NameStatus) -> NameStatus:
    """A map may be filled before any proxy has it. Its names are then ready, but not live."""
    if name.status is not Status.LIVE:
        return name
    found = f"{name.name} is in the map, but no proxy has the map."
    return replace(name, status=Status.ISSUING, problem=Problem("not_attached", found, "Set target_https_proxies."))
