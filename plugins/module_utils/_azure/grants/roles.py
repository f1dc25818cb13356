"""Grants and revokes on a vault that uses Azure RBAC, where a role can be given on a single secret."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._errors import CloudError, Failure
from ..._problems import name_list
from ..._task import Task
from ..._wait import Converged, converge, in_parallel, wait_for
from ..arm import Arm, same_id
from . import api
from .model import EVERY_SECRET, SECRETS_USER, Access, Assignment, Vault, readable


class Roles:
    """The role assignments of one principal on one vault."""

    def __init__(self, task: Task, arm: Arm, vault: Vault, principal: str) -> None:
        self._task, self._arm, self._vault, self._principal = task, arm, vault, principal

    def grant(self, names: list[str]) -> Access:
        def ungranted(held: list[Assignment]) -> list[str]:
            granted = readable(held, names)
            return [name for name in names if name not in granted]

        done = self._converge(ungranted, lambda name: api.assign(self._arm, self._vault, self._principal, name))
        return Access(self._vault.id, True, done.plan is not None, readable(done.before, names), names)

    def revoke(self, names: list[str], whole_vault: bool) -> Access:
        """Delete the assignments of the kind that `grant` makes. One on the vault needs `whole_vault`."""

        def to_delete(held: list[Assignment]) -> list[str]:
            ours = [assignment for assignment in _opening(held, names) if _is_revocable(assignment)]
            if not whole_vault and any(assignment.secret == EVERY_SECRET for assignment in ours):
                raise Failure(
                    "whole_vault_needed",
                    f"{self._principal} reads {name_list(names)} through a grant on all of {self._vault.name}, so it "
                    "would lose the other secrets too. To accept that, set whole_vault: true. Nothing was changed.",
                )
            return [assignment.id for assignment in ours]

        done = self._converge(to_delete, lambda assignment_id: api.unassign(self._arm, self._vault, assignment_id))
        deleted = set(done.plan or ())  # check mode still reads them
        kept = [assignment for assignment in done.after if assignment.id not in deleted]
        through_groups = self._of_groups() if names else []
        left = _opening([*kept, *through_groups], names)
        for assignment in left:
            if not assignment.surely_reads:
                self._task.warn(
                    f"{self._principal} keeps {assignment.describe(self._principal)}. It is a custom role or has a "
                    "condition, so check yourself whether it reads secrets."
                )
        return Access(
            self._vault.id,
            rbac=True,
            changed=done.plan is not None,
            before=_open_secrets([*done.before, *through_groups], names),
            after=_open_secrets(left, names),
            remaining=[assignment.describe(self._principal) for assignment in left if assignment.surely_reads],
        )

    def _of_groups(self) -> list[Assignment]:
        try:
            held = api.effective_assignments(self._arm, self._vault, self._principal)
        except CloudError as error:  # this filter takes only a user or a service principal
            self._task.warn(f"Azure did not say whether a group gives {self._principal} access. {error}")
            return []
        return [assignment for assignment in held if not same_id(assignment.principal, self._principal)]

    def _converge(
        self, work_left: Callable[[list[Assignment]], list[str]], do: Callable[[str], None]
    ) -> Converged[list[Assignment], list[str]]:
        """Call `do` for each item of `work_left`, until the list of assignments leaves none."""
        what = f"the grants on key vault {self._vault.name}"

        def read() -> list[Assignment]:
            return api.own_assignments(self._arm, self._vault, self._principal)

        def write(_held: list[Assignment], work: list[str]) -> None:
            in_parallel(do, work)
            # The list lags behind a write; a second write would not hurry it.
            wait_for(lambda: set(work).isdisjoint(work_left(read())) or None, what, self._task.timeout())

        return converge(self._task, what, read, lambda held: work_left(held) or None, write)


def _is_revocable(assignment: Assignment) -> bool:
    """Another role does more than read secrets, and an inherited one serves other vaults too."""
    return assignment.role == SECRETS_USER and not assignment.inherited


def _opening(held: Sequence[Assignment], names: list[str]) -> list[Assignment]:
    """The assignments that may open one of `names`. For the whole vault, those on single secrets count too."""
    possible = [assignment for assignment in held if assignment.may_read and assignment.secret]
    if names == [EVERY_SECRET]:
        return possible
    return [assignment for assignment in possible if any(assignment.covers(name) for name in names)]


def _open_secrets(held: Sequence[Assignment], names: list[str]) -> list[str]:
    """What a diff shows as readable. For the whole vault, that is whatever the assignments cover."""
    if names == [EVERY_SECRET]:
        return sorted({assignment.secret for assignment in held if assignment.surely_reads and assignment.secret})
    return readable(held, names)
