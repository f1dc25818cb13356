"""Asks Resource Manager for the caller's rights, ahead of a step that leaves a site down if the next is refused."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import quote

from .._errors import CloudError, Failure
from .._problems import name_list
from .._task import Json
from .arm import Arm

_API_VERSION = "2022-04-01"


@dataclass(frozen=True)
class Right:
    """To write resources of this type at this scope."""

    resource_type: str
    scope: str
    was_read: bool = True  # the run has read them there


def require_for_move(arm: Arm, names: Sequence[str], rights: Sequence[Right]) -> None:
    """Raise unless the caller has these rights, for names whose records move before they have a certificate.

    An answer that lacks even the right to read, which the caller has just used, is not the whole truth. Where the
    run has read nothing, the answer is believed if the earlier ones were whole.
    """
    is_whole = False
    for right in rights:
        held, write = _permissions(arm, right.scope), f"{right.resource_type}/write"
        if right.was_read:
            is_whole = allows(held, f"{right.resource_type}/read")
        if is_whole and not allows(held, write):
            raise Failure(
                "forbidden",
                f"This identity lacks {write} over {right.scope}, so dns_takeover: now would leave "
                f"{name_list(names)} down. No record was moved. Grant that, allow a few minutes, and run again.",
            )


def allows(permissions: Sequence[Json], action: str) -> bool:
    """Each item is one role's. Its notActions do not take away what another role gives."""

    def matches(patterns: Sequence[str] | None) -> bool:
        return any(fnmatchcase(action.lower(), pattern.lower()) for pattern in patterns or ())

    return any(matches(each.get("actions")) and not matches(each.get("notActions")) for each in permissions)


def _permissions(arm: Arm, scope: str) -> list[Json]:
    path = f"{quote(scope)}/providers/Microsoft.Authorization/permissions"
    try:
        return arm.request_list(f"read this identity's rights over {scope}", path, _API_VERSION)
    except CloudError:
        return []
