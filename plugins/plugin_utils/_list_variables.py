"""The user's variables for the playbook reconcile, and the options that they make for a role."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from ansible.module_utils.common.yaml import yaml_load

from ..module_utils._errors import BadInput
from ..module_utils._reconcile.model import ROLES as ROLE_OF
from ._variables import ROLES, given_options

Json = dict[str, Any]
Template = Callable[[Any], Any]

_LIST_DECIDES = frozenset(
    {
        *("resource_group", "app", "slot", "gateway", "name", "domains", "sites"),
        *("state", "purge", "take_from", "target_https_proxies", "remove_map"),
    }
)
_FILES = ("plan_file", "approved", "record_dir")
_OURS = ("site", "max_removals", "plan", "result", "runs", "batch", "index", "phase")


def role_options(role: str, variables: Mapping[str, Any], template: Template) -> Json:
    """Each from the role's own variable, or else from `reconcile_<option>`."""
    options: Json = {}
    for option in _options_of(role) - _LIST_DECIDES - {"max_removals"}:
        names = (f"reconcile_{option}", f"{role}_{option}")
        for name in filter(variables.__contains__, names):
            options |= given_options({option: template(variables[name])})
    return options


def refuse_overrides(extra_vars: Mapping[str, Any], template: Template) -> None:
    """Whoever gives one of these wants a narrower run, or another, and would not get it."""
    names = [f"{prefix}_{option}" for prefix in (*ROLE_OF.values(), "reconcile") for option in sorted(_LIST_DECIDES)]
    names += ["domains", "app", "resource_group"]
    given = [name for name in names if name in extra_vars]
    if meant := [name for name in given if str(template(extra_vars[name])).lower() not in ("", "false", "[]")]:
        raise BadInput(f"The list decides {', '.join(meant)} for each app. Take that out of the extra variables.")


def refuse_slips(names: Iterable[str]) -> None:
    """With a mistyped reconcile_approved, the run would go ahead unreviewed."""
    known = {*_FILES, *_OURS, *(option for role in ROLE_OF.values() for option in _options_of(role))}
    typed = (name.removeprefix("reconcile_") for name in names if name.startswith("reconcile_"))
    for option in sorted(set(typed) - known):
        for meant in get_close_matches(option, sorted(known - set(_OURS[2:])), 1, 0.75):
            raise BadInput(f"reconcile_{option} is not a variable of reconcile. Did you mean reconcile_{meant}?")


def plan_options(variables: Mapping[str, Any], template: Template) -> Json:
    """The options that hold for the whole run."""
    given = {option: template(variables.get(f"reconcile_{option}")) for option in _FILES}
    if "reconcile_approved" in variables and not str(given["approved"] or "").strip():
        raise BadInput("reconcile_approved is blank. Give the plan's file, or leave the variable out.")
    options: Json = {option: from_working_folder(path) for option, path in given_options(given).items()}
    for name in ("reconcile_max_removals", "containerapp_https_max_removals", "max_removals"):  # the last one wins
        options |= given_options({"max_removals": template(variables.get(name))})
    return options


def from_working_folder(path: object) -> str:
    """A shipped playbook's own folder is inside the collection."""
    return str(Path(str(path).strip()).expanduser().absolute())


@cache
def _options_of(role: str) -> frozenset[str]:
    spec = yaml_load((ROLES / role / "meta" / "argument_specs.yml").read_text(encoding="utf-8"))
    return frozenset(name.removeprefix(f"{role}_") for name in spec["argument_specs"]["main"]["options"])
