"""A container app in a customer list."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cached_property

from ..._azure.arm import Arm
from ..._azure.containerapps.api import AppApi, ContainerApps
from ..._azure.containerapps.jobs import ROLE_SPEC, https_role
from ..._azure.containerapps.model import (
    App,
    Certificate,
    Environment,
    binding_of,
    by_subject,
    certificate_key,
    is_managed,
)
from ..._azure.vault_urls import same_secret
from ..._credentials import BOTH_CLOUDS_SPEC
from ..._errors import CloudError
from ..._https.places import Place, Platform
from ..._problems import name_list
from ..._task import Json, Task
from ..front import AzureApp, Found, Front, Held, Job, as_cell
from ..model import Row


class ListedContainerApp(AzureApp):
    role = Job(ROLE_SPEC | BOTH_CLOUDS_SPEC, https_role)

    def __init__(self, api: ContainerApps, app: App) -> None:
        self._api, self._app = api, app
        self._environment = Environment({"id": app.environment_id, "name": app.environment_id.rpartition("/")[2]})
        self.place = Place(Platform.CONTAINER_APPS, api.arm.subscription, app.group, app.name)
        self.names = app.domains

    @classmethod
    def reader(cls, task: Task, places: Sequence[Place]) -> Callable[[Place], Front]:
        """One list stands for all the reads, where the caller may have it."""
        api = ContainerApps(Arm(task))
        try:
            known = {app.name.lower(): app for app in api.apps(places[0].group)} if len(places) > 1 else {}
        except CloudError:
            known = {}

        def read(place: Place) -> Front:
            return cls(api, known.get(place.name) or AppApi(task, (place.group, place.name), api.arm).read_now())

        return read

    @classmethod
    def find(cls, task: Task, where: str) -> Found:
        api = ContainerApps(Arm(task))
        routes = [route for environment in api.environments(where) for route in api.routes(environment)]
        notes = [
            f"The HTTP route {route.name} has {name_list(route.domains)}. A list can't name a route: go on "
            "managing it as you do now."
            for route in routes
            if route.domains
        ]
        return Found([cls(api, app) for app in api.apps(where)], notes)

    def selectors(self) -> Json:
        return {"resource_group": self.place.group, "app": self.place.name}

    def held(self, name: str, settings: Json) -> Held:
        entry = self._app.domains[name]
        certificate_id = entry.get("certificateId") or ""
        if binding_of(entry) != "SniEnabled" or not certificate_id or is_managed(certificate_id):
            return Held()
        return Held(Row(as_cell(certificate_id.rpartition("/")[2], certificate_id)), may_be_proxied=True)

    def is_bound_to(self, name: str, certificate: str) -> bool:
        if not self.held(name, {}).row.certificate:
            return False
        bound = certificate_key(self._app.domains[name])
        if "://" not in certificate:
            return certificate.lower() in (bound, bound.rpartition("/")[2])
        links = (found for found in self._valid_own if found.id.lower() == bound)
        secrets = (link.text("certificateKeyVaultProperties", "keyVaultUrl") for link in links)
        return any(same_secret(secret, certificate) for secret in secrets)

    def has_managed_certificate(self, name: str) -> bool:
        return any(certificate.issued for certificate in self._managed.get(name, ()))

    def stored_for(self, name: str) -> str:
        own = (certificate for certificate in self._valid_own if certificate.may_cover(name))
        managed = (certificate for certificate in self._managed.get(name, ()) if certificate.issued)
        return next((certificate.name for certificate in (*own, *managed)), "")

    @cached_property
    def _managed(self) -> dict[str, list[Certificate]]:
        return by_subject(self._api.managed_certificates(self._environment))

    @cached_property
    def _valid_own(self) -> list[Certificate]:
        stored = (certificate for certificate in self._api.own_certificates(self._environment) if certificate.names)
        return [found for found in stored if found.expires and found.expires.timestamp() > time.time()]
