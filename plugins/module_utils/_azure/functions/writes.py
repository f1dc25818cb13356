"""Writes to an app's settings, connection strings and sticky names. Each starts from a fresh read, and is read back."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..._task import Json, Task
from ..._wait import converge
from .api import FunctionApp, values_in
from .edits import Edits, edited, edited_connections, plan_sticky
from .references import Kind, kind_of


def write_settings(
    task: Task,
    app: FunctionApp,
    edits: Edits,
    guard: Callable[[Mapping[str, str]], None] | None = None,
    types: Mapping[str, str] | None = None,
) -> None:
    """Make `edits`, in one write for each list. `guard` sees each read first, and may refuse it."""

    def change(kind: Kind) -> None:
        def plan(held: Json) -> Json | None:
            if guard:
                guard(values_in(kind, held))
            own = {label: text for label, text in edits.items() if kind_of(label) is kind}
            after = edited(held, own) if kind is Kind.SETTINGS else edited_connections(held, own, types or {})
            return None if after == held else after

        def write(_before: Json, after: Json) -> None:
            app.replace_config(kind, after, task.timeout())

        converge(task, app.describe(kind), lambda: app.config(kind), plan, write)

    # The temporary settings go last, so they show that a run was cut short.
    for kind in (Kind.CONNECTIONS, Kind.SETTINGS):
        if kind in map(kind_of, edits):
            change(kind)


def write_sticky(task: Task, app: FunctionApp, wishes: Mapping[str, bool]) -> None:
    """Give each label in `wishes` its sticky mark, or take it away. This restarts nothing."""

    def write(_before: Json, after: Json) -> None:
        app.replace_sticky(after)

    if wishes:
        converge(task, f"the sticky names of {app.name}", app.sticky, lambda lists: plan_sticky(lists, wishes), write)
