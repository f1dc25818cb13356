"""Repeats a target's module and prints its progress. It returns to the role only for DNS work, or at the end.

Each target has an action of its own name, because module_defaults follow the name that an action resolves to.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..module_utils._https.passes import RESULT_LISTS, fault, repeat_passes
from ._installed import InstalledModules
from ._output import Output
from ._variables import ROLES, Slip, given_options, mistyped


class HttpsAction(InstalledModules):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables, arguments = task_vars or {}, dict(self._task.args)
        role, options, previous = arguments.pop("role"), arguments.pop("options"), arguments.pop("previous", None)
        if not previous:
            try:
                mistyped(role, variables)
            except Slip as slip:
                return fault(_nothing_done(), "invalid_input", slip.message)
        arguments |= given_options(options) | (previous or {})
        output = Output(self._task, variables)

        def run_module(given: dict[str, Any], waiting: str) -> dict[str, Any]:
            with output.waiting(waiting):
                result: dict[str, Any] = self._execute_module(f"lastmile.cloud._{role}", given, task_vars=variables)
            return result

        try:
            result = repeat_passes(arguments, run_module, output.say)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        if result.get("dns", {}).get("kind") == "tasks":
            result = self._with_tasks_file(result, str(arguments["dns_tasks_file"]).strip())
        if result["done"] and arguments.get("instructions_dir") and not self._task.check_mode:
            result = self._with_pages(
                result, str(arguments["instructions_dir"]).strip(), arguments["state"] == "absent"
            )
        if result["done"] and result["artifact"]:
            result["ansible_stats"] = {"data": {role: result["artifact"]}, "per_host": False, "aggregate": True}
        return result

    def _with_pages(self, result: dict[str, Any], given: str, absent: bool) -> dict[str, Any]:
        # A shipped playbook's folder is inside the collection, so there the working folder counts.
        base = Path(self._loader.get_basedir()).resolve()
        folder = (Path.cwd() if base == ROLES.resolve().parent / "playbooks" else base) / Path(given).expanduser()
        removed = set(result["outcome"]["removed"])  # a purge also lists leftovers, whose page may be another app's
        try:
            for entry in result["outcome"]["domains"]:
                page = folder / f"{entry['name']}.txt"
                if "instructions" in entry:
                    folder.mkdir(parents=True, exist_ok=True)
                    page.write_text(entry["instructions"], encoding="utf-8")
                elif entry["status"] == "live" or (
                    entry["status"] == "absent" and (absent or entry["name"] in removed)
                ):
                    page.unlink(missing_ok=True)
        except OSError as error:
            return fault(result, "report_not_written", f"Could not write to {folder}: {error.strerror}.")
        return result

    def _with_tasks_file(self, result: dict[str, Any], given: str) -> dict[str, Any]:
        """include_tasks would look in our roles first, and find our file where the user's has the same name."""
        places = (folder / Path(given).expanduser() for folder in self._folders() if not folder.is_relative_to(ROLES))
        if found := next((place for place in places if place.exists()), None):
            return {**result, "dns": {**result["dns"], "tasks_file": str(found)}}
        return fault(result, "task_failed", f"dns_tasks_file {given} is not beside the playbook, or in your role.")

    def _folders(self) -> Iterator[Path]:
        base = Path(self._loader.get_basedir()).absolute()
        yield from (base / "tasks", base)
        parent = self._task._parent
        while parent:
            if path := getattr(parent, "action", None) and parent.get_path():  # an include; a block has no action
                yield Path(path.rpartition(":")[0]).parent
            parent = parent._parent
        for role in map(Path, self._task.get_search_path()):
            yield from (role / "tasks", role)


def _nothing_done() -> dict[str, Any]:
    """The result of a run that was refused before its first pass."""
    return {"changed": False, "artifact": {}, "outcome": {"changed": False, **{key: [] for key in RESULT_LISTS}}}
