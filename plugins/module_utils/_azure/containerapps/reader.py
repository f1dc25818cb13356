"""Reads what the plan needs, and later reads again only the parts that can have changed."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timezone

from ..._names import wildcard_over
from ..._problems import Problem
from ..._wait import in_parallel
from ..arm import same_id
from . import conditions
from .api import AppApi
from .model import App, Certificate, Source, by_subject, certificate_key, is_managed
from .observed import Observed


class Reader:
    def __init__(self, api: AppApi) -> None:
        self._api = api
        app = api.read()
        self.observed = Observed(app, api.environment(app), datetime.fromtimestamp(time.time(), timezone.utc))
        self._has_neighbours = self._has_own = False
        self._conflicts: dict[str, bool] = {}
        self.read_certificates()

    def note_app(self, app: App) -> None:
        """Take in this app, or one that names are taken from, as it was last read."""
        observed = self.observed
        if same_id(app.id, observed.app.id):
            self.observed = replace(observed, app=app)
            return
        sources = [replace(old, app=app) if same_id(old.app.id, app.id) else old for old in observed.sources]
        neighbours = [app if same_id(old.id, app.id) else old for old in observed.neighbours]
        self.observed = replace(observed, sources=sources, neighbours=neighbours)

    def note_sources(self, sources: Sequence[Source]) -> None:
        self.observed = replace(self.observed, sources=sources)

    def read_neighbours(self) -> None:
        if not self._has_neighbours:
            neighbours = self._api.neighbours(self.observed.app)
            routes = self._api.visible_routes(self.observed.environment)
            self.observed = replace(self.observed, neighbours=neighbours, routes=routes)
            self._has_neighbours = True

    def read_certificates(self) -> None:
        managed = by_subject(self._api.managed_certificates(self.observed.environment))
        self.observed = replace(self.observed, managed=managed)

    def forget_certificates(self, gone: Sequence[Certificate]) -> None:
        kept = (found for group in self.observed.managed.values() for found in group if found not in gone)
        self.observed = replace(self.observed, managed=by_subject(kept))

    def read_own_certificates(self, names: Iterable[str], chosen: str) -> Problem | None:
        """Only where one is named or in use. Returns a problem if `chosen` is not there, and plans as if it were."""
        apps = [self.observed.app, *(source.app for source in self.observed.sources)]
        names = [spelt for name in names for spelt in (name, wildcard_over(name))]
        keys = (certificate_key(app.domains.get(name)) for name in names for app in apps)
        if not chosen and all(not key or is_managed(key) for key in keys):
            return None
        self.read_all_own_certificates()
        return self._choose(chosen) if chosen else None

    def read_all_own_certificates(self, again: bool = False) -> None:
        if again or not self._has_own:
            own = self._api.own_certificates(self.observed.environment)
            self.observed = replace(self.observed, own={certificate.id.lower(): certificate for certificate in own})
            self._has_own = True

    def held_by_others(self, names: Sequence[str]) -> set[str]:
        """Those that another app or a route of the environment holds. Azure's analysis sees apps that we can't list."""
        observed = self.observed
        seen = {name for name in names if conditions.holder_of(name, observed.environment, observed.holders)}
        unknown = [name for name in names if name not in seen and name not in self._conflicts]
        for name, analysis in zip(unknown, in_parallel(self._api.analyse, unknown), strict=True):
            self._conflicts[name] = bool(analysis.holder)
        return {name for name in names if name in seen or self._conflicts[name]}

    def _choose(self, given: str) -> Problem | None:
        observed, environment = self.observed, self.observed.environment
        every = [*observed.own.values(), *(found for group in observed.managed.values() for found in group)]
        matching = [found for found in every if given.lower() in (found.name.lower(), found.id.lower())]
        assumed = Certificate({"id": f"{environment.id}/certificates/{given}", "name": given})
        self.observed = replace(observed, chosen=matching[0] if matching else assumed)
        if matching:
            return None
        return Problem(
            "certificate_not_found",
            f"The environment {environment.name} has no certificate {given}.",
            "Add it with containerapp_certificate, or leave certificate unset for a managed one.",
        )
