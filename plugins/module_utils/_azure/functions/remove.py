"""functionapp_kv_settings with state: absent. Deletes settings and their sticky marks, and nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack

from ..._task import Task
from ..arm import same_id
from .api import FunctionApp
from .edits import is_sticky, shown, value_of
from .forecast import Vaults
from .identity import WAY_BACK
from .neighbours import Neighbours, cached_only, refuse
from .options import Options, is_temporary
from .result import set_summary
from .writes import write_settings, write_sticky


def remove_settings(task: Task, app: FunctionApp, options: Options, labels: list[str]) -> None:
    site, settings = app.site(), app.settings()
    held = [label for label in labels if value_of(settings, label) is not None]
    leftovers = _leftovers(settings)
    lists = {} if site.slotless else app.sticky()
    sticky = [label for label in labels if is_sticky(lists, label)]
    shared = _in_other_slots(app, sticky)
    task.result.update(references=[], ready=True)
    task.show_diff(
        {"settings": shown(settings, [*labels, *leftovers], app.suffix), "sticky": sticky},
        {"settings": {}, "sticky": shared},
    )
    deletions = dict.fromkeys([*held, *leftovers])
    with ExitStack() as checks:
        if options.verify and deletions:
            neighbours = Neighbours(task, app, Vaults(app.arm), site, labels, options.allowed)
            refuse(cached_only(neighbours.forecast(neighbours.others)))
            checks.enter_context(neighbours.watching())
        write_settings(task, app, deletions)
        write_sticky(task, app, {label: False for label in sticky if label not in shared})
        set_summary(task, app, {"Removed": held})


def _leftovers(settings: Mapping[str, str]) -> list[str]:
    """A killed run's probes. The way back from an unfinished change of identity is left for a run that can use it."""
    return [name for name in settings if is_temporary(name) and name != WAY_BACK]


def _in_other_slots(app: FunctionApp, labels: list[str]) -> list[str]:
    """Those of `labels` that another slot has too. All slots share one list of sticky names."""
    if not labels:
        return []
    others = [slot.settings() for slot in app.family() if not same_id(slot.id, app.id)]
    return [label for label in labels if any(value_of(settings, label) is not None for settings in others)]
