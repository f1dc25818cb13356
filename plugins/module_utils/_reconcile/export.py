"""The playbook export: writes the list of what the cloud has now. It only reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from .._audit.inventory import ALL, scopes
from .._errors import BadInput, CloudError, Failure
from .._https.places import Platform
from .._problems import name_list
from .._task import Task
from .._wait import in_parallel
from .files import read_file, stamp, write_file
from .front import Found, Front
from .reading import front_type
from .sheet import as_csv, is_listable
from .survey import WORKERS, Survey, second_homes, survey

_GROUPS_API = "2021-04-01"


@dataclass(frozen=True)
class _Options:
    file: str
    resource_groups: list[str] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)


def export(task: Task) -> None:
    options = task.options(_Options)
    findings = _search(task, options)
    lines = task.result["lines"] = [note for found in findings for note in found.notes]
    surveys = survey(task, _listable(findings, lines))
    kept = []
    for found, spare in zip(surveys, second_homes(surveys), strict=True):
        if at_risk := spare.difference(found.foreign):  # a run would take these off
            lines.append(_left_out(found, at_risk))
        else:
            lines += _cautions(found)
            kept.append(found.without(spare))
    if not kept:
        raise Failure("not_found", "No custom domain was found that a list can hold, so nothing was written.")
    lines += _save(task, Path(options.file), as_csv(kept).encode())
    count, verb = sum(len(front.names) for front in kept), "Would write" if task.check_mode else "Wrote"
    lines.append(f"{verb} {count} names of {len(kept)} front ends to {options.file}.")


def _search(task: Task, options: _Options) -> list[Found]:
    """What each platform has in each of the groups and projects."""
    groups, projects = scopes(options.resource_groups, "resource_groups"), scopes(options.projects, "export_projects")
    if not groups and not projects:
        raise BadInput("Say what to export: set export_resource_groups ('*' for all), export_projects, or both.")
    azure = [platform for platform in Platform if platform.is_azure]
    searches = [(platform, group) for group in _every_group(task, groups) for platform in azure]
    searches += [(Platform.CERTIFICATE_MANAGER, project) for project in projects]
    for platform in {platform for platform, _where in searches}:
        front_type(platform)  # imported here, not in several threads at once
    return in_parallel(lambda search: _find(task, *search), searches, WORKERS)


def _listable(findings: list[Found], lines: list[str]) -> list[Front]:
    """The front ends that have names. For one with a name that no list can hold, a line is added instead."""
    fronts = []
    for front in (front for found in findings for front in found.fronts if front.names or front.foreign):
        if odd := [name for name in front.names if not is_listable(name)]:
            lines.append(f"The {front.place} was left out, as a list can't hold {name_list(odd)}. Remove that first.")
        else:
            fronts.append(front)
    return fronts


def _every_group(task: Task, given: list[str]) -> list[str]:
    if ALL not in given:
        return given
    front_type(Platform.APPLICATION_GATEWAY)  # it needs no SDK but the one that is used here
    from .._azure.arm import Arm, segment

    arm = Arm(task)
    path = f"/subscriptions/{segment(arm.subscription)}/resourcegroups"
    return sorted(group["name"].lower() for group in arm.request_list("list the resource groups", path, _GROUPS_API))


def _find(task: Task, platform: Platform, where: str) -> Found:
    """What is left out of a list is left alone, so a platform that may not be read is only named."""
    try:
        return front_type(platform).find(task, where)
    except CloudError as error:
        if error.status not in (403, 409):  # 409: the subscription has never used the platform
            raise
        return Found(notes=[f"The list lacks what {where} has on {platform.value}. {error}"])


def _left_out(found: Survey, spare: set[str]) -> str:
    return (
        f"The {found.listed.place} was left out, with {name_list(found.listed.names)}. Another front end also has "
        f"{name_list(sorted(spare))}, and a list gives a name one home. Take that off one of the two and export "
        "again, or keep this one with its role."
    )


def _cautions(found: Survey) -> list[str]:
    """What the first run of reconcile would find, or has been told to accept."""
    listed = found.listed
    proxied = [name for name in listed.names if listed.row(name).behind_proxy]
    lines = [f"Marked behind_proxy, as they lead elsewhere: {name_list(proxied)}."] if proxied else []
    for outcome in found.outcomes:
        lines += [f"The {listed.place} could not be checked. {outcome['msg']}"] if outcome["failed"] else []
        unready = (entry for entry in outcome["domains"] if entry["status"] != "live" and entry["name"] not in proxied)
        lines += [
            f"{entry['name']} is not live, and reconcile will try to make it so. {entry['message']}"
            for entry in unready
        ]
    return lines


def _save(task: Task, file: Path, content: bytes) -> list[str]:
    """A file that is there may have rows and columns that the cloud lacks, so it is kept beside the new one."""
    earlier = read_file(str(file), "export_file") if file.exists() else None
    task.changed = earlier != content
    if task.check_mode or not task.changed:
        return []
    copy = file.with_name(f"{file.name}.{stamp()}~")
    if earlier:
        write_file(copy, earlier)
    write_file(file, content)
    return [f"The file that was there is now {copy.name}."] if earlier else []
