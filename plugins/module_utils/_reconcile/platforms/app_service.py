"""A web app, a function app or a slot in a customer list."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import cached_property

from ..._azure.appservice import model
from ..._azure.appservice.api import AppService, any_name
from ..._azure.appservice.jobs import ROLE_SPEC, https_role
from ..._azure.appservice.observed import Observed
from ..._azure.appservice.own_certificate import generations
from ..._azure.arm import Arm, same_id
from ..._azure.vault_urls import parse_secret_url
from ..._credentials import BOTH_CLOUDS_SPEC
from ..._https.places import Place, Platform
from ..._task import Json, Task
from ..._wait import in_parallel
from ..front import AzureApp, Found, Front, Held, Job, as_cell
from ..model import Row


class ListedWebApp(AzureApp):
    role = Job(ROLE_SPEC | BOTH_CLOUDS_SPEC, https_role)

    def __init__(self, api: AppService, app: model.App) -> None:
        self._api, self._app = api, app
        where = app.place
        self.place = Place(Platform.APP_SERVICE, api.arm.subscription, where.group, where.app, where.slot or "")
        self.names = app.bindings

    @classmethod
    def reader(cls, task: Task, places: Sequence[Place]) -> Callable[[Place], Front]:
        api = AppService(Arm(task))
        return lambda place: cls(api, api.app(model.Place(place.group, place.name, place.slot or None)))

    @classmethod
    def find(cls, task: Task, where: str) -> Found:
        api = AppService(Arm(task))
        apps = api.apps(where)
        slots = [slot for found in in_parallel(api.slots, apps) for slot in found]
        return Found([cls(api, app) for app in (*apps, *slots)])

    def selectors(self) -> Json:
        return {"resource_group": self.place.group, "app": self.place.name, "slot": self.place.slot or "production"}

    def held(self, name: str, settings: Json) -> Held:
        certificate = self._observed.bound(name)
        lost = "its IP-based binding" if self._app.bindings[name].is_ip_based else ""
        if certificate is None or certificate.subject:
            return Held(lost=lost)
        if not certificate.id:
            return Held(lost=lost or "a certificate that Azure does not list")
        return Held(Row(as_cell(certificate.name, certificate.thumbprint)), may_be_proxied=True, lost=lost)

    def is_bound_to(self, name: str, certificate: str) -> bool:
        """A row may name it by its thumbprint, or by the name of the one that it replaced."""
        bound = self._observed.bound(name)
        if bound and (secret := parse_secret_url(certificate)):
            return bound.secret(secret.suffix) == secret
        return bound is not None and (same_id(bound.thumbprint, certificate) or bool(generations(certificate, [bound])))

    def has_managed_certificate(self, name: str) -> bool:
        return self._observed.issued(name) is not None

    def stored_for(self, name: str) -> str:
        usable = (found for found in self._observed.certificates if found.thumbprint and found.names)
        return next((found.name for found in usable if found.may_cover(name) and not found.expired(time.time())), "")

    @cached_property
    def _observed(self) -> Observed:
        certificates = self._api.certificates(self._app, any_name)
        return Observed(self._app, time.time(), list(filter(self._app.sees, certificates)))
