"""Asks Google, before the first write, whether the caller may make the writes that a run is expected to need.

Only the project can be asked: neither Certificate Manager nor a proxy in Compute v1 has testIamPermissions.
Certificate Manager's rights come from there or above, but a condition may grant one on a single proxy.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..._errors import CloudError, Failure, Transient
from ..._task import Task
from ..api import Session
from ..auth import Account
from .model import AUTHORIZATIONS, CERTIFICATES, ENTRIES, MAPS, Write

_KINDS = {AUTHORIZATIONS: "dnsauthorizations", CERTIFICATES: "certs", MAPS: "certmaps", ENTRIES: "certmapentries"}
_USES = {CERTIFICATES: AUTHORIZATIONS, ENTRIES: CERTIFICATES}  # and a proxy uses a map
_SET_MAP = "compute.targetHttpsProxies.setCertificateMap"
DELETE_RIGHTS = "roles/certificatemanager.editor can create, but only roles/certificatemanager.owner can delete."
_PROVEN = "certificatemanager.certs.list"  # the run has just used it, so an answer without it is not to be trusted


def check_permissions(task: Task, account: Account, writes: Sequence[Write], removing: bool) -> None:
    """Unless the run is `removing` names, its deletions only tidy up after a cure, which they must not hold up."""
    if not (needed := needed_permissions(writes)):
        return
    session = Session(task, account.credentials, "https://cloudresourcemanager.googleapis.com/v1/")
    project, asked = f"projects/{account.project}", {"permissions": [_PROVEN, *needed]}
    try:
        answer = session.request("test permissions", "POST", f"{project}:testIamPermissions", json=asked)
    except (CloudError, Transient):  # often its API is off. The writes will tell
        return
    held = answer.get("permissions") or ()
    if not (missing := [each for each in needed if each not in held]):
        return
    found = f"This run needs {', '.join(missing)}, which the caller does not have on {project}."
    deletes = [permission for permission in missing if permission.endswith(".delete")]
    if deletes:
        found += f" {DELETE_RIGHTS}"
    tolerated = {_SET_MAP} if removing else {_SET_MAP, *deletes}
    if _PROVEN in held and not tolerated.issuperset(missing):
        raise Failure("forbidden", f"{found} Nothing was written. Grant that, allow a few minutes, and run again.")
    task.warn(f"{found} Unless a condition grants that on the resource itself, the run will fail at that write.")


def needed_permissions(writes: Sequence[Write]) -> list[str]:
    needed = set()
    for write in writes:
        kind = _KINDS.get(write.collection)
        needed.add(f"certificatemanager.{kind}.{write.verb.value}" if kind else _SET_MAP)
        if write.uses:
            needed.add(f"certificatemanager.{_KINDS[_USES.get(write.collection, MAPS)]}.use")
    return sorted(needed)
