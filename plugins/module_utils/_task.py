"""One run of a module: its options, its result so far, and the boundary that turns any error into fail_json."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ansible.module_utils.basic import AnsibleModule, _load_params, missing_required_lib

from ._errors import BadInput, Failure, missing_packages
from ._problems import Problem, by_cause
from ._surprise import as_failure
from ._trace import RESULT_KEY, trace
from ._typed import from_json

try:
    from ansible.module_utils.secrets import register_secret  # type: ignore[import-not-found, unused-ignore]
except ImportError:  # before ansible-core 2.22, which no longer looks at no_log_values
    register_secret = None  # type: ignore[assignment, unused-ignore]

Json = dict[str, Any]
T = TypeVar("T")

WRITE_TIMEOUT = 600
STATE_SPEC: Json = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}
WAIT_SPEC: Json = {"wait": {"type": "bool", "default": True}}
TIMEOUT_SPEC: Json = {"wait_timeout": {"type": "int"}}
UNREADY_SPEC: Json = {"on_unready": {"type": "str", "choices": ["fail", "report"], "default": "fail"}}

_TRACE_VERBOSITY = 3
# Options that can't be negative, and their units.
_COUNTS = {"wait_timeout": "seconds", "settle_time": "seconds", "drain_time": "seconds", "max_removals": "removals"}
# Options that select what is changed, and what each means when omitted. A blank one must not come to mean that.
_SELECTORS = {
    "slot": "production",
    "subscription_id": "the subscription of the environment or the credentials",
    "project": "the project of the environment or the credentials",
}


class Task:
    """A job fills `result` and `changed` as it goes, so that a failure still reports what was done."""

    def __init__(self, module: AnsibleModule, typed: Json | None = None) -> None:
        self._module = module
        self._warned: set[str] = set()
        self.params = _tidy(module.params, module.argument_spec)
        # The raw arguments, which alone tell a null from an omitted option.
        self.typed: Json = _load_params() if typed is None else typed
        _refuse_blank_selectors(self.params, self.typed)
        self.check_mode: bool = module.check_mode
        self.changed = False
        self.result: Json = {}

    def options(self, kind: type[T]) -> T:
        """The options that the frozen dataclass `kind` has fields for. An unset one keeps the field's default."""
        return from_json(kind, self.params)

    def elsewhere(self, **params: Any) -> Task:
        """This task with some options changed, for work on another resource. A change there is a change here."""
        return _TaskElsewhere(self, params)

    def timeout(self, default: int = WRITE_TIMEOUT) -> int:
        """Seconds that one wait may take: the user's `wait_timeout`, else the default for this kind of wait."""
        given: int | None = self.params.get("wait_timeout")
        return default if given is None else given

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._module.warn(message)

    def conceal(self, secret: str) -> None:
        """Blank `secret` wherever it would appear in the result or the log."""
        self._module.no_log_values.add(secret)
        if register_secret is not None:
            register_secret(secret)

    def show_diff(self, before: Json, after: Json) -> None:
        if self._module._diff:
            self.result["diff"] = {"before": before, "after": after}

    def fail_on(self, problems: Mapping[str, Problem]) -> None:
        """Fail, naming the items that are not ready, unless the user asked only for a report."""
        if problems and self.params.get("on_unready") != "report":
            raise Failure(next(iter(problems.values())).reason, by_cause(problems))

    def list_option(self, name: str) -> list[Any] | None:
        """A list whose omission means "all". Only that gives None: a null is an empty list."""
        items: list[Any] | None = self.params[name]
        return [] if items is None and name in self.typed else items

    def refuse_null_entries(self, name: str) -> None:
        """For a list that is the whole set. A null is a look-up that found nothing, and may stand for a live item."""
        given = self.typed.get(name)
        if isinstance(given, list) and None in given:
            raise BadInput(
                f"Entry {given.index(None) + 1} of {name} is null, so what it stood for would be removed. "
                "Check the variable behind it."
            )


class _TaskElsewhere(Task):
    def __init__(self, parent: Task, params: Json) -> None:
        self._parent, self._module, self._warned = parent, parent._module, parent._warned
        self.params, self.typed = parent.params | params, parent.typed | params
        self.check_mode, self.result = parent.check_mode, {}

    @property
    def changed(self) -> bool:
        return self._parent.changed

    @changed.setter
    def changed(self, value: bool) -> None:
        self._parent.changed = value


def _refuse_blank_selectors(params: Json, typed: Json) -> None:
    """A null or blank is a look-up that found nothing, not a wish for the fallback."""
    for name, fallback in _SELECTORS.items():
        if name in typed and params[name] is None:
            raise BadInput(
                f"The option {name} is null or blank, so nothing was done. Check the variable behind it. "
                f"To mean {fallback}, leave it out."
            )


def _tidy(params: Json, spec: Json) -> Json:
    """The options with each value tidied. Fails on an empty required one, and on a negative count."""
    tidy = dict(params)
    for name, option in spec.items():
        tidy[name] = value = _tidy_value(params.get(name), option)
        if option.get("required") and value is None:
            raise BadInput(f"The option {name} is required, but it is empty.")
        if name in _COUNTS and (value or 0) < 0:
            raise BadInput(f"{name} is {value}; give a number of {_COUNTS[name]}, 0 or more.")
    return tidy


def _tidy_value(value: Any, option: Json) -> Any:
    """Trim text, and read an empty one (a blank survey answer or variable) as omitted. Secrets stay whole."""
    if isinstance(value, str):
        text = value if option.get("no_log") else value.strip()
        return text or None
    if isinstance(value, list) and "options" in option:
        return [_tidy(item, option["options"]) for item in value]
    if isinstance(value, dict) and "options" in option:
        return _tidy(value, option["options"])
    return value


def run(module: AnsibleModule, job: Callable[[Task], None]) -> None:
    if missing_packages:
        module.fail_json(msg=missing_required_lib(", ".join(sorted(set(missing_packages)))), reason="missing_package")
    trace.start(verbose=module._verbosity >= _TRACE_VERBOSITY)
    task, failure = None, None
    try:
        task = Task(module)
        job(task)
    except Exception as error:
        failure = as_failure(error)
    result: Json = {"changed": task.changed, **task.result} if task else {"changed": False}
    if trace.lines:
        result[RESULT_KEY] = trace.lines
    if failure is None:
        module.exit_json(**result)
    else:  # outside the `except` block, where fail_json would attach a traceback and with it the cloud's raw reply
        module.fail_json(**result | {"msg": str(failure), "reason": failure.reason})
