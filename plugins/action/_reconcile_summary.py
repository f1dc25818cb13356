# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The summary of the playbook reconcile. It joins the hosts' results, which would be slow in Jinja."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._reconcile.result import Host, conclude, last_line
from ..plugin_utils._output import Output

Json = dict[str, Any]


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        plan, hosts = variables["reconcile_plan"], {}
        artifacts: Json = {}
        for name, known in plan["known"].items():
            real = variables["hostvars"][name].get("reconcile_runs", [_NEVER_RAN]) if name in plan["work"] else []
            host = hosts[name] = Host.of(known, real)
            live = [served for served in host.every("serving") if served not in host.pending]
            artifacts.setdefault(known["role"], {})[known["key"]] = {"live": live, "pending": host.pending}
        result = conclude(hosts, plan["is_whole"])
        Output(self._task, {}).say([last_line(hosts, result, self._task.check_mode)])
        return result | {"ansible_stats": {"data": artifacts, "per_host": False, "aggregate": True}}


_NEVER_RAN = {"failed": True, "reason": "task_failed", "msg": "Its role did not run."}
