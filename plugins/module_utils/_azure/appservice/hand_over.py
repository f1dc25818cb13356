"""take_from within a deployment unit, where a name is on one app at a time. A slot is always in its app's unit."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from ..._errors import CloudError, Failure
from ..._https.front_end import Refusal
from ..._https.source import Source
from ..._patience import patience_for_undo
from ..._task import Task
from ..arm import same_id
from ..domain_steps import dns_lag
from .model import App
from .reader import Reader
from .source import OldWebApp


class HandOver:
    def __init__(self, task: Task, reader: Reader, taken: dict[str, list[str]]) -> None:
        """`taken` lasts for the run. It has, by name, the id of the app that gave it up and its thumbprint there."""
        self._task, self._reader, self._taken = task, reader, taken
        self._apps: list[OldWebApp] = []

    def note(self, sources: Sequence[Source]) -> None:
        self._apps = [source for source in sources if isinstance(source, OldWebApp)]

    def giver(self, name: str) -> App | None:
        """The app of take_from that must give the name up before this one can have it."""
        source = self._giver(name)
        return source.app if source else None

    def move(self, name: str, add: Callable[[], None]) -> Refusal | None:
        """Take the name off its app for `add`, and put it back if that fails. It is down meanwhile."""
        source = self._giver(name)
        if source and (refusal := self._unproved(name)):
            return refusal
        if source is None:
            add()
            return None
        self._taken[name] = [source.app.id, source.app.bindings[name].thumbprint]
        with patience_for_undo(self._task), patience_for_undo(source.task):
            try:
                source.reader.bindings.drop([name])
                self._reader.note_holder(name, "")
                add()
            except Failure:
                if name not in self._reader.bindings.read().bindings:
                    self.give_back([name])
                raise
        return None

    def guard(self, names: Collection[str], step: Callable[[], Mapping[str, Refusal]]) -> Mapping[str, Refusal]:
        """Take a later step. A name that was handed over, and will get no certificate here, returns to its old app."""
        try:
            refused = step()
        except CloudError:
            self.give_back(names)
            raise
        self.give_back([name for name, refusal in refused.items() if refusal.retry is None])
        return refused

    def give_back(self, names: Collection[str]) -> None:
        """Return those that this run took to the apps that had them."""
        for name in self._taken.keys() & names:
            app_id, thumbprint = self._taken.pop(name)
            source = next(source for source in self._apps if same_id(source.app.id, app_id))
            with patience_for_undo(self._task), patience_for_undo(source.task):
                self._reader.bindings.drop([name])
                source.reader.bindings.add(name, thumbprint)
            self._reader.note_holder(name, app_id)

    def _giver(self, name: str) -> OldWebApp | None:
        """Azure does not name a holder in another subscription."""
        holder, here = self._reader.holder(name), self._reader.app
        if not holder or name in here.bindings:
            return None
        holding = (source for source in self._apps if source.holds(name))
        in_unit = (each for each in holding if same_id(each.app.id, holder) or each.app.address == here.address)
        return next(in_unit, None)

    def _unproved(self, name: str) -> Refusal | None:
        """The name stays on its old app until Azure's own check would let this one have it."""
        analysis = self._reader.api.analyse(self._reader.app.place, name)
        if analysis.get("customDomainVerificationTest") != "Failed":
            return None
        return dns_lag(name, "so it stays on its old app")
