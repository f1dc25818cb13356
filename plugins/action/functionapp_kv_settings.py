# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the module, and says so while it waits. In its role it checks the variables too, and lets _finish fail."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..plugin_utils._installed import ModuleAction
from ..plugin_utils._output import Output
from ..plugin_utils._variables import Slip, mistyped

_ROLE = "functionapp_secrets"
_USUALLY = "trying the references takes about a minute, and a new grant up to ten"


class ActionModule(ModuleAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables, role = task_vars or {}, self._task._role
        in_role = role is not None and role.get_name() == f"lastmile.cloud.{_ROLE}"
        result: dict[str, Any]
        refusal = _refusal(variables) if in_role else None
        if refusal:
            result = {"failed": True, "changed": False, "reason": "invalid_input", "msg": refusal}
        else:
            with Output(self._task, variables).waiting(f"at work on {self._task.args.get('app')} ({_USUALLY})"):
                result = super().run(tmp, task_vars)  # type: ignore[no-untyped-call]
        if in_role and result.get("failed") and "reason" in result:
            result.pop("exception", None)
            result["failed"] = False
        return result


def _refusal(variables: Mapping[str, Any]) -> str | None:
    """Why the role must not run with these variables, if there is a reason."""
    try:
        mistyped(_ROLE, variables)
    except Slip as slip:
        return str(slip.message)
    if f"{_ROLE}_settings" not in variables and f"{_ROLE}_connection_strings" not in variables:
        return f"Set {_ROLE}_settings or {_ROLE}_connection_strings."
    return None
