"""Grants and revokes on a vault that uses access policies, where a permission always covers every secret."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from ..._errors import Failure
from ..._problems import name_list
from ..._task import Task
from ..._wait import Converged, converge
from ..arm import Arm
from . import api
from .model import Access, Permissions, Vault


class Verb(Enum):
    ADD = "add"
    REMOVE = "remove"


@dataclass(frozen=True)
class Change:
    verb: Verb
    permissions: Permissions


def too_wide(vault: Vault, names: list[str], verb: Verb) -> Failure:
    """The refusal of a change to single secrets, which no policy can make."""
    effect = "gain" if verb is Verb.ADD else "lose"
    return Failure(
        "whole_vault_needed",
        f"Key vault {vault.name} uses access policies, which can't name single secrets: the identity would {effect} "
        f"every secret in it, not only {name_list(names)}. To accept that, set whole_vault: true. Otherwise use a "
        "vault with Azure RBAC. Its policies were not changed.",
    )


class Policy:
    """The access policy of one principal on one vault."""

    def __init__(self, task: Task, arm: Arm, vault: Vault, principal: str) -> None:
        self._task, self._arm, self._vault, self._principal = task, arm, vault, principal

    def grant(self, names: list[str], whole_vault: bool) -> Access:
        def plan(vault: Vault) -> Change | None:
            if not names or vault.policy_lets_read(self._principal):
                return None
            if not whole_vault:
                raise too_wide(vault, names, Verb.ADD)
            held = vault.permissions(self._principal)  # sent along, since Azure may replace and not merge
            return Change(Verb.ADD, {**held, "secrets": [*held.get("secrets", ()), "get"]})

        done = self._converge(plan)
        before = names if done.before.policy_lets_read(self._principal) else []
        return Access(self._vault.id, False, done.plan is not None, before, names)

    def revoke(self, names: list[str], whole_vault: bool) -> Access:
        """Remove Get on secrets. Should Azure drop the whole policy with it, put the other permissions back."""
        others: Permissions = {}

        def plan(vault: Vault) -> Change | None:
            held = vault.permissions(self._principal)
            spellings = vault.secret_rights(self._principal, "get")
            if names and spellings:
                if not whole_vault:
                    raise too_wide(vault, names, Verb.REMOVE)
                others.update(_without_get(held))
                return Change(Verb.REMOVE, {"secrets": spellings})
            return Change(Verb.ADD, others) if others and not held else None

        done = self._converge(plan)
        before = names if done.before.policy_lets_read(self._principal) else []
        changed = done.plan is not None
        if names and done.after.secret_rights(self._principal, "all"):
            return Access(self._vault.id, False, changed, before, names, ["the permission All in its access policy"])
        return Access(self._vault.id, False, changed, before, [])

    def _converge(self, plan: Callable[[Vault], Change | None]) -> Converged[Vault, Change]:
        def write(vault: Vault, change: Change) -> None:
            api.change_policy(self._arm, vault, self._principal, change.verb.value, change.permissions)

        what = f"the access policies of key vault {self._vault.name}"
        return converge(self._task, what, lambda: api.read_vault(self._arm, self._vault.id), plan, write)


def _without_get(held: Permissions) -> Permissions:
    rest = {**held, "secrets": [right for right in held["secrets"] if right.lower() != "get"]}
    return {kind: rights for kind, rights in rest.items() if rights}
