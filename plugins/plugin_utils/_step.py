"""The action of a module that may work for minutes: it runs the module, and says now and then that it goes on."""

from __future__ import annotations

from typing import Any

from ._installed import ModuleAction
from ._output import Output


class LongStep(ModuleAction):
    doing = ""  # completes "Still ..."

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        with Output(self._task, task_vars or {}).waiting(self.doing):
            result: dict[str, Any] = super().run(tmp, task_vars)  # type: ignore[no-untyped-call]
        return result
