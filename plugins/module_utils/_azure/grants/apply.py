"""The job of key_vault_access."""

from __future__ import annotations

from dataclasses import dataclass

from ..._errors import Failure
from ..._names import split_list
from ..._problems import name_list
from ..._task import Task
from ..arm import Arm
from ..vault_access import set_access
from .model import EVERY_SECRET, Access


@dataclass(frozen=True)
class Options:
    vault: str
    principal_id: str
    state: str = "present"
    whole_vault: bool = False


def manage_access(task: Task) -> None:
    options = task.options(Options)
    given = task.list_option("secret_names")
    names = None if given is None else split_list(given)
    if names == []:
        task.warn("secret_names is empty, so no grant was changed. Leave it out to mean the whole vault.")
    present = options.state == "present"
    access = set_access(
        task, Arm(task), options.vault, options.principal_id, names, present, whole_vault=options.whole_vault
    )
    task.result.update(vault_id=access.vault_id, permission_model="rbac" if access.rbac else "access_policy")
    task.show_diff({"readable": _shown(access, access.before)}, {"readable": _shown(access, access.after)})
    if access.remaining:
        raise Failure(
            "access_remains",
            f"{options.principal_id} can still read secrets that were to be revoked, through "
            f"{name_list(access.remaining, 1500)}. That gives more than this task may take away, so remove it "
            "yourself and run again.",
        )


def _shown(access: Access, names: list[str]) -> list[str]:
    """A policy that opens one secret opens them all."""
    return [EVERY_SECRET] if names and not access.rbac else names
