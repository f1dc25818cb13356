"""A role's variables, on the controller: which of them count as given, and which look mistyped.

No value is templated here, since it may be a secret or a costly look-up.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.common.yaml import yaml_load
from ansible.utils.display import Display

ROLES = Path(__file__).parents[2] / "roles"

# What the roles themselves set under their prefix.
_OUR_FACTS = ("result", "list", "blank", "resource")

# The options that select what a role works on. Without one, it would work on something else, or on more.
_SELECTING = frozenset(
    {
        *("project", "slot", "identity", "state"),
        *("domains", "certificate", "settings", "connection_strings"),
        *("target_https_proxies", "target_ssl_proxies", "account_vault", "challenge_domain"),
        *("dns_project", "dns_resource_group", "dns_subscription_id"),
        *("resource_groups", "gcp_projects"),
    }
)

# To leave these out would widen the request, so the module gets them even when they are null or blank.
_PASSED_WHEN_BLANK = ("domains", "slot", "project")


class Slip(AnsibleActionFail):
    """A mistyped variable that must stop the run. Uncaught, it fails the task with `invalid_input`."""

    def __init__(self, message: str) -> None:
        super().__init__(message, result={"changed": False, "reason": "invalid_input"})  # type: ignore[no-untyped-call]


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """What the module gets of the role's variables. A blank one leaves the option to module_defaults."""
    return {name: value for name, value in options.items() if name in _PASSED_WHEN_BLANK or not _is_blank(value)}


def mistyped(role: str, variables: Iterable[str]) -> dict[str, str]:
    """By option, the variable that looks like a slip for it. Warns of each.

    Raises Slip where the option selects what is changed and was not set. Beside an option that was set, a like name is
    usually the user's own, such as a list that they loop over.
    """
    spec = yaml_load((ROLES / role / "meta" / "argument_specs.yml").read_text(encoding="utf-8"))
    known = spec["argument_specs"]["main"]["options"]
    options = [name.removeprefix(f"{role}_") for name in known]
    ours = {*known, *(f"{role}_{fact}" for fact in _OUR_FACTS)}
    found = {}
    for name in sorted(set(variables) - ours):
        option = _meant(name.lower(), role, options)
        if option is None:
            continue
        meant = f"{role}_{option}"
        question = f"{name} is not a variable of the role {role}. Did you mean {meant}?"
        if option in _SELECTING and not _was_set(meant, known[meant], variables):
            raise Slip(f"{question} Correct its name, or give it one that is less alike. Nothing was changed.")
        Display().warning(question)
        found[option] = name
    return found


def _was_set(name: str, spec: Mapping[str, Any], variables: Iterable[str]) -> bool:
    """Whether the variable holds something other than the role's default."""
    if not isinstance(variables, Mapping):
        return name in variables
    value = variables.get(name)
    return not _is_blank(value) and value != spec.get("default")


def _meant(name: str, role: str, options: list[str]) -> str | None:
    """The option for which `name` is a slip, in its own part or in the role's prefix."""
    if name.startswith(f"{role}_"):
        return _option_like(name.removeprefix(f"{role}_"), options)
    for option in options:
        if name.endswith(f"_{option}") and get_close_matches(name.removesuffix(f"_{option}"), [role], 1, 0.85):
            return option
    return None


def _option_like(typed: str, options: list[str]) -> str | None:
    for option in options:
        if typed in (f"{option}_name", f"{option}_id", f"deployment_{option}"):
            return option
    return next(iter(get_close_matches(typed, options, 1, 0.75)), None)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
