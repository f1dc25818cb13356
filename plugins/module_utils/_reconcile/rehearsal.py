"""Runs a role in check mode inside this process, so that the plan of a list is what the engine itself decides."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._https.passes import repeat_passes
from .._surprise import as_failure
from .._task import Json, Task
from .front import Job
from .reading import require_packages


@dataclass(frozen=True)
class Rehearsal:
    outcome: Json  # the role's result, with what its last pass has `for_the_list`
    is_complete: bool  # false if it stopped at the first records to write

    @property
    def is_idle(self) -> bool:
        """Whether a real run would have nothing to do, to wait for, or to tell an owner."""
        is_all_live = all(entry["status"] == "live" for entry in self.outcome["domains"])
        return self.is_complete and is_all_live and not (self.outcome["changed"] or self.outcome["failed"])


def rehearse(task: Task, role: Job, options: Json, with_dns: bool = True) -> Rehearsal:
    """Without `with_dns` it reads no zone, and stops as soon as it is plain that there is work."""
    arguments = {option: value for option, value in options.items() if value != ""}
    while True:
        last = repeat_passes(arguments, lambda given, _waiting: _check(task, role, given), lambda _lines: None)
        if last["done"] or not with_dns:
            outcome = {"failed": False, "elsewhere": [], **last["outcome"], **last.get("for_the_list", {})}
            return Rehearsal(outcome, last["done"])
        arguments = arguments | {"memory": last["memory"], "dns_outcome": _check_dns(task, last["dns"])}


@dataclass
class _Module:
    """As much of an AnsibleModule as a Task uses."""

    params: Json
    argument_spec: Json
    warn: Any
    no_log_values: set[str]
    check_mode: bool = True
    _diff: bool = False


def _check(task: Task, job: Job, arguments: Json) -> Json:
    """What the job's module would return."""
    checked = ArgumentSpecValidator(job.spec).validate(arguments)
    if checked.error_messages:
        return {"failed": True, "reason": "invalid_input", "msg": " ".join(checked.error_messages)}
    module: Any = _Module(checked.validated_parameters, job.spec, task.warn, task._module.no_log_values)
    try:
        part = Task(module, arguments)
        job.run(part)
    except Exception as error:
        failure = as_failure(error)
        return {"failed": True, "reason": failure.reason, "msg": str(failure)}
    return {"changed": part.changed, **part.result}


def _check_dns(task: Task, step: Json) -> Json:
    """As roles/common calls the DNS modules. The user's own tasks are taken to succeed."""
    if step["kind"] == "tasks":
        return {"changed": True}
    job, zones = _azure_dns(step) if step["kind"] == "azure" else _cloud_dns(step)
    require_packages()
    arguments = {option: step[option] for option in ("records", "state", "overwrite", "hide_wildcard", "target_names")}
    arguments |= {"exclusive": True, "on_unready": "report" if step["state"] == "present" else "fail"}
    return _check(task, job, arguments | zones)


def _azure_dns(step: Json) -> tuple[Job, Json]:
    from .._azure.auth import AZURE_SPEC
    from .._azure.dns_zones import AzureDns
    from .._dns.zones import ZONE_RECORDS_SPEC, manage_records

    zones = {"zone_subscription_id": step["subscription_id"], "resource_group": step["resource_group"]}
    spec = {option: {"type": "str"} for option in zones} | ZONE_RECORDS_SPEC | AZURE_SPEC
    return Job(spec, lambda task: manage_records(task, AzureDns(task))), zones


def _cloud_dns(step: Json) -> tuple[Job, Json]:
    from .._dns.zones import ZONE_RECORDS_SPEC, manage_records
    from .._gcp.auth import GCP_SPEC
    from .._gcp.cloud_dns import CloudDns

    spec = {"zone_project": {"type": "str"}} | ZONE_RECORDS_SPEC | GCP_SPEC
    return Job(spec, lambda task: manage_records(task, CloudDns(task))), {"zone_project": step["project"]}
