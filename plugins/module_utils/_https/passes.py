"""The loop over a role's passes, which the action plugin runs on the controller. It imports no SDK."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .._trace import RESULT_KEY

Json = dict[str, Any]  # as in _task, whose import of AnsibleModule would cost the controller time

RESULT_LISTS = ("domains", "ready", "serving", "added", "removed", "records", "obsolete_records", "replaced_records")


def repeat_passes(
    arguments: Json, run_module: Callable[[Json, str], Json], say: Callable[[Sequence[str]], None]
) -> Json:
    """Until the run ends or has DNS work. `run_module` also gets what to say while it takes long."""
    changed, waiting = False, "at work"
    diffs: list[Json] = []
    warnings: list[object] = []
    changed_before = bool((arguments.get("memory") or {}).get("changed"))
    result: Json = {"outcome": {"changed": changed_before, **{key: [] for key in RESULT_LISTS}}, "artifact": {}}
    while True:
        answer = run_module(arguments, waiting)
        warnings += answer.get("warnings") or ()
        if requests := answer.pop(RESULT_KEY, None):  # only at -vvv
            say(requests)
        if answer.get("failed"):  # outside the engine, which reports its own failures: bad options, a missing package
            changed |= bool(answer.get("changed"))
            result = _after_failed_pass(result, answer, changed)
            break
        result = answer
        changed |= result["changed"]
        diffs += [result["diff"]] if any(result.get("diff", {}).values()) else []
        phase = result.get("phase")
        say([*result["lines"], *([phase] if phase else [])])
        if result["done"] or "dns" in result:
            break
        waiting = f"{phase[0].lower()}{phase[1:].rpartition(' (')[0]}" if phase else waiting
        arguments = {**arguments, "memory": result["memory"], "dns_outcome": None}
    return {**result, "changed": changed, "diff": diffs, **({"warnings": warnings} if warnings else {})}


def _after_failed_pass(last: Json, answer: Json, changed: bool) -> Json:
    """What the pass before knew, without its summary: the one that failed may have written."""
    outcome = {**last["outcome"], "changed": last["outcome"]["changed"] or changed}
    known = {**last, "outcome": outcome, "summary": []}
    return fault(known, answer.get("reason", "task_failed"), answer.get("msg", "The module failed."))


def fault(last: Json, reason: str, message: str) -> Json:
    """End the run, with what the last pass knew."""
    failure = {"reason": reason, "msg": message}
    ended = {"done": True, "failure": failure, "outcome": {**last["outcome"], "failed": True, **failure}}
    return {**{key: value for key, value in last.items() if key != "dns"}, **ended}
