"""Asks Azure whether references resolve: first under temporary names that the app never reads, then under their own."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from ..._errors import CloudError
from ..._task import Task
from ..._wait import polls
from .api import FunctionApp
from .edits import Edits
from .identity import WAY_BACK
from .options import TEMPORARY_PREFIX, Setting, is_temporary
from .references import Kind
from .status import ReferenceStatus, read_statuses, status_of
from .writes import write_settings

_FIRST_REFETCH, _LONGEST_REFETCH = 2.0, 120.0  # seconds; far apart, since a refetch may restart the app
_LOOK_FOR_LOST_EVERY = 30.0


def _looks(task: Task, restore: Callable[[], None] | None) -> Iterator[None]:
    """The moments at which to read the statuses. An answer that is long in coming may be for a lost write."""
    checked = 0.0
    for elapsed in polls(task.timeout()):
        yield
        if restore and elapsed - checked >= _LOOK_FOR_LOST_EVERY:
            checked = elapsed
            restore()


def await_live(
    task: Task,
    app: FunctionApp,
    settings: Sequence[Setting],
    stale: Mapping[str, ReferenceStatus],
    restore: Callable[[], None] | None = None,
) -> list[ReferenceStatus]:
    """The answers under the real names. A refusal that `stale` already held may not have been replaced yet.

    `restore` writes the references again, if another writer has erased them.
    """
    answers: list[ReferenceStatus] = []
    for _look in _looks(task, restore):
        statuses = read_statuses(app)
        answers = [status_of(setting, statuses) for setting in settings]
        old = {key for key, status in stale.items() if not status.resolved and statuses.get(key) == status}
        if not any(answer.pending or answer.label.lower() in old for answer in answers):
            break
    return answers


class Proof:
    """Tries references as probes: settings with names never used before, so no status can be left from earlier."""

    def __init__(self, task: Task, app: FunctionApp, leftovers: Sequence[str]) -> None:
        self._task, self._app = task, app
        self._used = list(leftovers)
        self._names: dict[str, str] = {}  # the probe for each reference's text
        self._may_refresh = True

    def removal(self) -> Edits:
        """Drops this run's probes and those that were there when it began, but none of a run that began later."""
        return dict.fromkeys(self._used)

    def plant(
        self, settings: Sequence[Setting], also: Edits | None = None, types: Mapping[str, str] | None = None
    ) -> None:
        """Write a new probe for each of `settings` in place of the old ones. The edits in `also` go with them."""
        run = secrets.token_hex(4).upper()
        texts = dict.fromkeys(setting.text for setting in settings)
        self._names = {text: f"{TEMPORARY_PREFIX}{run}_{index}" for index, text in enumerate(texts)}
        edits = {**(also or {}), **self.removal(), **self._probes()}
        self._used += self._names.values()

        def sweep(held: Mapping[str, str]) -> None:
            """A killed run's write may land after this run's first read."""
            edits.update({name: None for name in held if is_temporary(name) and name not in (WAY_BACK, *edits)})

        write_settings(self._task, self._app, edits, sweep, types)

    def answers(self, settings: Sequence[Setting], patience: float, live: Sequence[Setting]) -> list[ReferenceStatus]:
        """Azure's answer for each of `settings` and then `live`, all of which have been planted.

        A denial is tried again for `patience` seconds, while a grant takes effect. Not so for `live`, which the app
        is using: that is down for as long as we wait.
        """
        every = [*settings, *live]
        deadline, pause = time.monotonic() + patience, _FIRST_REFETCH
        while True:
            answers = self._statuses(every)
            left = deadline - time.monotonic()
            if left <= 0 or not _worth_waiting(answers[: len(settings)], answers[len(settings) :]):
                return answers
            if pause >= left:  # the last try is a change of settings, which is known to fetch a denied reference again
                time.sleep(left)
                self.plant(every)
                return self._statuses(every)
            time.sleep(pause / 2)
            self._refetch(every)
            time.sleep(pause / 2)
            pause = min(pause * 3, _LONGEST_REFETCH)

    def _refetch(self, settings: Sequence[Setting]) -> None:
        """Make Azure try again. The right that a refresh needs is not documented; new probes need no further one."""
        if self._may_refresh:
            try:
                self._app.refresh()
                return
            except CloudError:
                self._may_refresh = False
        self.plant(settings)

    def _probes(self) -> Edits:
        return {name: text for text, name in self._names.items()}

    def _statuses(self, settings: Sequence[Setting]) -> list[ReferenceStatus]:
        answers: list[ReferenceStatus] = []
        for _look in _looks(self._task, lambda: write_settings(self._task, self._app, self._probes())):
            statuses = read_statuses(self._app, Kind.SETTINGS)
            answers = [status_of(setting, statuses, self._names[setting.text]) for setting in settings]
            if not any(answer.pending for answer in answers):
                break
        return answers


def _worth_waiting(on_trial: Sequence[ReferenceStatus], live: Sequence[ReferenceStatus]) -> bool:
    """Whether a grant that has yet to act is all that is wrong, and nothing that the app uses is down meanwhile."""
    refused = [answer for answer in on_trial if not answer.resolved]
    only_denied = bool(refused) and all(answer.lacks_access for answer in refused)
    return only_denied and all(answer.resolved for answer in live)
