# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plan of the playbook reconcile. It gathers the list and each host's variables, which would be slow in Jinja."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..module_utils._errors import BadInput
from ..module_utils._https.places import Platform
from ..module_utils._reconcile.model import ROLES
from ..plugin_utils._installed import InstalledModules
from ..plugin_utils._list_variables import (
    from_working_folder,
    plan_options,
    refuse_overrides,
    refuse_slips,
    role_options,
)
from ..plugin_utils._output import Output
from ..plugin_utils._variables import mistyped
from ..plugin_utils._whole_list import GROUP, whole_list

Json = dict[str, Any]


class ActionModule(InstalledModules):
    def run(self, tmp: str | None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        variables, output = task_vars or {}, Output(self._task, {})
        try:
            arguments = self._arguments(variables)
        except BadInput as error:
            return {"failed": True, "reason": error.reason, "msg": str(error)}
        try:
            with output.waiting("reading the list's front ends"):
                result = self._execute_module("lastmile.cloud._reconcile_plan", arguments, task_vars=variables)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        output.say(result.pop("lines", ()))
        result.pop("invocation", None)  # it would repeat the whole list
        return result

    def _arguments(self, variables: Json) -> Json:
        manager, template = self._task.get_variable_manager(), self._templar.template
        refuse_overrides(manager.extra_vars, template)
        refuse_slips(variables)
        options = plan_options(variables, template)
        fronts = dict(whole_list(manager._inventory, variables.get("ansible_inventory_sources") or ()))
        settings, checked = {}, set()
        for host in variables["ansible_play_hosts_all"]:
            own = manager.get_vars(play=self._task.get_play(), host=manager._inventory.get_host(host), task=self._task)
            place = fronts[host]["place"]
            role = ROLES[Platform(place["platform"])]
            if role not in checked:
                checked.add(role)
                mistyped(role, own)
            settings[host] = self._settings(host, role, fronts[host], own)
            if project := not place["scope"] and settings[host].get("project"):
                fronts[host] = {**fronts[host], "place": {**place, "scope": project}}
        # The inventory of an AWX slice lacks the other slices' hosts. No slice would have both ends of a move.
        left_out = [host for host in variables["groups"][GROUP] if host not in settings]
        return options | {"fronts": fronts, "settings": settings, "left_out": left_out}

    def _settings(self, host: str, role: str, front: Json, own: Json) -> Json:
        """The options of the host's role, with `site` for a gateway, and `pages`: the names that have instructions."""
        template = self._templar.copy_with_new_env(available_variables=own).template
        listed = {"resource_group": front["place"]["group"], "app": front["place"]["name"], "domains": front["names"]}
        if changed := [name for name, value in listed.items() if own.get(name) != value]:
            raise BadInput(f"The list decides {changed[0]} for {host}, but something else sets it. Rename that one.")
        settings = role_options(role, own, template)
        if isinstance(acme := settings.get("acme"), dict):  # a plan orders nothing, so it needs no secret
            settings["acme"] = {key: value for key, value in acme.items() if not key.startswith("eab_")}
        elif acme:
            raise BadInput("reconcile_acme must be a dictionary of key_vault_acme's settings.")
        if "reconcile_site" in own:
            settings["site"] = template(own["reconcile_site"]) or {}
            if not isinstance(settings["site"], dict):
                raise BadInput("reconcile_site must be a dictionary of a site's options, such as redirect_http.")
        if folder := settings.get("instructions_dir"):
            pages = Path(from_working_folder(folder))
            settings["pages"] = [name for name in front["names"] if (pages / f"{name}.txt").exists()]
        return settings
