"""A container app that names are taken from."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from ..._https.places import Place
from ..._https.source import Source
from ..._names import wildcard_over
from ..._problems import Problem
from ..._task import Task
from .. import release_marks
from .api import AppApi
from .model import App, Environment, binding_of, by_subject


class OldContainerApp(Source):
    def __init__(self, task: Task, api: AppApi, app: App, environment: Environment) -> None:
        self._task, self._api, self._app, self._environment = task, api, app, environment
        self.place, self.aliases = app.place, [app.fqdn]
        self.is_public = environment.checks_dns and bool((app.ingress or {}).get("external"))

    @classmethod
    def read(cls, task: Task, place: Place) -> OldContainerApp:
        api = AppApi(task, (place.group, place.name))
        app = api.read_now()
        return cls(task, api, app, api.environment(app))

    def addresses(self, name: str) -> Collection[str]:
        return [self._environment.static_ip]

    def holds(self, name: str) -> bool:
        return name in self._app.domains

    def serves(self, name: str) -> bool:
        domains = self._app.domains
        return binding_of(domains.get(name) or domains.get(wildcard_over(name))) in ("SniEnabled", "Auto")

    def release_time(self, name: str) -> float:
        return release_marks.release_time(self._app.tags, name)

    def mark(self, times: Mapping[str, float]) -> None:
        self._app = self._api.set_entries({}, times)

    def release(self, names: Sequence[str]) -> Mapping[str, Problem]:
        self._app = self._api.set_entries(dict.fromkeys(names), dict.fromkeys(names))
        managed = by_subject(self._api.managed_certificates(self._environment))
        spare = [certificate for name in names for certificate in managed.get(name, ())]
        for problem in self._api.delete_certificates(self._environment, spare).values():
            self._task.warn(problem.message)
        return {}
