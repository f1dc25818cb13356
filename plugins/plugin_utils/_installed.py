"""The action behind every module. On the controller's own Python, it runs the module from its installed files.

Ansible would pack the module and all that it imports into a zip, which Python then compiles at every task. Here
Ansible runs the small module `_installed` in its place, so the process, its environment and its result are as usual.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import ansible
from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.plugins.action.normal import ActionModule as Normal

try:
    from ansible.module_utils.secrets import mask_secrets  # type: ignore[import-not-found, unused-ignore]
except ImportError:  # before ansible-core 2.22, which keeps a list of secrets
    mask_secrets = str  # type: ignore[assignment, unused-ignore]

Json = dict[str, Any]

_PLUGINS = Path(__file__).parents[1]


class InstalledModules(ActionBase):
    """A base for actions that run this collection's modules."""

    def _execute_module(  # type: ignore[override]
        self, module_name: str | None = None, module_args: Json | None = None, *, task_vars: Json, **options: Any
    ) -> Json:
        name = module_name or self._task.action
        arguments = self._task.args if module_args is None else module_args
        module = name.rpartition(".")[2]
        if _is_installed(module) and self._runs_here(task_vars) and not _holds_listed_secret(arguments):
            name, arguments = "lastmile.cloud._installed", {**arguments, "_start": _start(name, module)}
        result: Json = super()._execute_module(name, arguments, task_vars=task_vars, **options)
        return result

    def _runs_here(self, task_vars: Json) -> bool:
        """Whether the module would run on this machine, as this user, now, and on the Python that runs Ansible."""
        if self._connection.transport != "local" or self._connection.become or self._task.async_val:
            return False
        delegate = self._task.delegate_to
        return _is_this_python(
            self._interpreter(task_vars["ansible_delegated_vars"][delegate] if delegate else task_vars)
        )

    def _interpreter(self, host_vars: Json) -> str:
        chosen = str(
            self._templar.template(constants.config.get_config_value("INTERPRETER_PYTHON", variables=host_vars))
        )
        if chosen.startswith("auto"):
            return str(host_vars.get("ansible_facts", {}).get("discovered_interpreter_python", ""))
        return chosen.strip()


class ModuleAction(InstalledModules, Normal):
    """Ansible's usual action, which runs the module that the task names."""


def _is_installed(module: str) -> bool:
    """False for a name that another collection redirects to one of ours."""
    return (_PLUGINS / "modules" / f"{module}.py").is_file()


def _is_this_python(interpreter: str) -> bool:
    """Every virtual environment links to the same program, so the folder counts too."""
    theirs, ours = Path(interpreter), Path(sys.executable)
    return theirs.parent == ours.parent and theirs.resolve() == ours.resolve()


def _holds_listed_secret(arguments: Json) -> bool:
    """Only a packed module is told which of its arguments to keep out of the system's log."""
    text = json.dumps(arguments, default=str, skipkeys=True)
    return bool(mask_secrets(text) != text)


def _start(name: str, module: str) -> Json:
    return {
        "name": name,
        "module": module,
        "plugins": str(_PLUGINS),
        "ansible": str(Path(ansible.__file__).parents[1]),
        "cache": str(Path(constants.config.get_config_value("ANSIBLE_HOME"), "cache", "lastmile.cloud")),
    }
