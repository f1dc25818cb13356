# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the export, with its file in the working folder, and prints what it has to say."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._list_variables import from_working_folder
from ..plugin_utils._output import Output
from ..plugin_utils._step import LongStep


class ActionModule(LongStep):
    doing = "reading the front ends"

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        if not str(self._task.args["file"] or "").strip():
            return {"failed": True, "reason": "invalid_input", "msg": "export_file is blank. Give a file's name."}
        self._task.args["file"] = from_working_folder(self._task.args["file"])
        result = super().run(tmp, task_vars)
        Output(self._task, {}).say(result.pop("lines", ()))
        return result
