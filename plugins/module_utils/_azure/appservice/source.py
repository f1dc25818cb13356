"""A web app, a function app or a slot that names are taken from."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..._https.places import Place
from ..._https.source import Source
from ..._names import wildcard_over
from ..._problems import Problem
from ..._task import Task
from .. import release_marks
from . import removal
from .api import any_name
from .model import App
from .reader import Reader


class OldWebApp(Source):
    def __init__(self, task: Task, place: Place) -> None:
        self.task = task.elsewhere(resource_group=place.group, app=place.name, slot=place.slot or "production")
        self.reader = Reader(self.task, {})
        self.place = self.app.as_place
        # A Traffic Manager profile may have other endpoints, so its name is no sign that visitors come here.
        self.aliases = [alias for alias in self.app.aliases if alias not in self.app.traffic_managers]

    @property
    def app(self) -> App:
        return self.reader.app

    def addresses(self, name: str) -> Collection[str]:
        binding = self.app.bindings.get(name)
        return list(filter(None, (binding.address if binding else "", self.app.address)))

    def holds(self, name: str) -> bool:
        return name in self.app.bindings

    def serves(self, name: str) -> bool:
        binding = self.app.bindings.get(name) or self.app.bindings.get(wildcard_over(name))
        return bool(binding and binding.thumbprint) and not self.app.stopped

    def must_keep(self, name: str) -> str:
        """The app's address goes with its IP-based binding, and other names may lead to that."""
        is_ip_based = self.app.bindings[name].is_ip_based
        return "Its binding gives the app an IP address." if is_ip_based and len(self.app.bindings) > 1 else ""

    def release_time(self, name: str) -> float:
        return release_marks.release_time(self.app.tags, name)

    def mark(self, times: Mapping[str, float]) -> None:
        reader = self.reader
        release_marks.write_marks(
            self.task, reader.api.arm, _tagged(self.app), lambda: _tagged(reader.bindings.read()), times
        )

    def release(self, names: Sequence[str]) -> Mapping[str, Problem]:
        reader = self.reader
        reader.read_certificates(any_name)
        reader.bindings.drop(names)
        unshared = [name for name in names if not removal.is_shared(name, self.app, reader.neighbours)]
        spare = [certificate for name in unshared for certificate in reader.observed().managed.get(name, ())]
        for _certificate, problem in removal.delete_certificates(self.task, reader.api, self.app, spare):
            self.task.warn(problem.message)
        self.mark({})
        return {}


def _tagged(app: App) -> release_marks.Tagged:
    return release_marks.Tagged(app.id, app.tags, app.bindings)
