"""The Container Apps calls that the collection makes, for one app. Reads are plain REST, and writes load the SDK."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from ..._errors import BadInput, CloudError, Failure, TimedOut, Transient, needed_later
from ..._patience import when_idle
from ..._problems import Problem
from ..._task import Json, Task
from ..._wait import converge, in_parallel, wait_for
from .. import release_marks
from ..arm import SEND_ONCE, Arm, error_text
from ..ids import ResourceId
from . import conditions
from .model import Analysis, App, Certificate, Environment, Route, bindings

if TYPE_CHECKING:
    from azure.mgmt.appcontainers import ContainerAppsAPIClient

needed_later("azure-mgmt-appcontainers", "azure.mgmt.appcontainers")

T = TypeVar("T")

APP_SPEC: Json = {"resource_group": {"type": "str", "required": True}, "app": {"type": "str", "required": True}}

_API_VERSION = "2025-07-01"
_APPS, _ENVIRONMENTS = "Microsoft.App/containerApps", "Microsoft.App/managedEnvironments"
_READ_LAG = 5  # seconds for which a read after a write may still show the old state
_ASKING = 90  # seconds for a request for a certificate, which may wait for its turn in the quota more than once
_WRITE_SHOWS = 60  # seconds after which a write that has not shown is taken as lost


@dataclass(frozen=True)
class _Place:
    resource_group: str
    app: str


class ContainerApps:
    """Calls about environments and lists of apps."""

    def __init__(self, arm: Arm) -> None:
        self.arm = arm

    @cached_property
    def client(self) -> ContainerAppsAPIClient:
        from azure.mgmt.appcontainers import ContainerAppsAPIClient

        return self.arm.sdk(ContainerAppsAPIClient, api_version=_API_VERSION)

    def apps(self, resource_group: str | None = None) -> list[App]:
        """Those that the caller may read, in one resource group or in the subscription."""
        action = f"list the container apps in {resource_group}" if resource_group else "list the container apps"
        return list(map(App, self._list(action, self.arm.folder(_APPS, resource_group))))

    def environment(self, app: App) -> Environment:
        if not app.environment_id:  # every app has one, so this is a reply that we do not know
            raise KeyError("environmentId")
        if "/connectedenvironments/" in app.environment_id.lower():
            raise Failure("unsupported_environment", f"The app {app.name} runs on Azure Arc, which is not supported.")
        action = f"read the environment {app.environment_id}"
        return Environment(self._get(action, self._environment_path(app.environment_id)))

    def environments(self, resource_group: str) -> list[Environment]:
        action = f"list the environments in {resource_group}"
        return list(map(Environment, self._list(action, self.arm.folder(_ENVIRONMENTS, resource_group))))

    def managed_certificates(self, environment: Environment) -> list[Certificate]:
        return self._certificates("managedCertificates", environment)

    def managed_certificate(self, known: Certificate) -> Certificate | None:
        """As it is now. None if it has been deleted."""
        path = f"{self._environment_path(known.id)}/managedCertificates/{quote(known.name)}"
        try:
            return Certificate(self._get(f"read the certificate {known.name}", path))
        except CloudError as error:
            if error.status != 404:
                raise
            return None

    def own_certificates(self, environment: Environment) -> list[Certificate]:
        return self._certificates("certificates", environment)

    def routes(self, environment: Environment) -> list[Route]:
        action = f"list the HTTP routes of the environment {environment.name}"
        return list(
            map(Route, self.arm.request_list(action, f"{quote(environment.id)}/httpRouteConfigs", _API_VERSION))
        )

    def request_certificate(self, environment: Environment, name: str, subject: str, method: str) -> Certificate:
        properties = {"subjectName": subject, "domainControlValidation": method}
        body = {"location": environment.wire["location"], "properties": properties}
        operation = self.client.managed_certificates.begin_create_or_update
        action = f"request a certificate for {subject}"
        return Certificate(
            self.arm.call(action, operation, *_home(environment.id), name, body, polling=False, patience=_ASKING).body
        )

    def put_certificate(self, environment: Environment, name: str, body: Json) -> None:
        operation = self.client.certificates.create_or_update
        self.arm.call(f"store the certificate {name}", operation, *_home(environment.id), name, body, **SEND_ONCE)

    def delete_certificate(self, certificate: Certificate) -> None:
        operations = self.client.managed_certificates if certificate.managed else self.client.certificates
        action = f"delete the certificate {certificate.name}"
        self.arm.call(action, operations.delete, *_home(certificate.id), certificate.name)

    def _certificates(self, kind: str, environment: Environment) -> list[Certificate]:
        action = f"list the certificates of the environment {environment.name}"
        return list(map(Certificate, self._list(action, f"{self._environment_path(environment.id)}/{kind}")))

    def _environment_path(self, environment_id: str) -> str:
        group, name = _home(environment_id)
        return self.arm.path(group, _ENVIRONMENTS, name)

    def _get(self, action: str, path: str) -> Json:
        return self.arm.request(action, "GET", path, _API_VERSION).body

    def _list(self, action: str, path: str) -> list[Json]:
        return self.arm.request_list(action, path, _API_VERSION)


class AppApi(ContainerApps):
    """The app that a task names with `resource_group` and `app`."""

    def __init__(self, task: Task, where: tuple[str, str] | None = None, arm: Arm | None = None) -> None:
        self._where: tuple[str, str] = where or astuple(task.options(_Place))
        if any("/" in part or not part.strip(".") for part in self._where):
            raise BadInput("resource_group and app take names, such as prod and shop, not ids or paths.")
        super().__init__(arm or Arm(task))
        self._task = task
        self.key = "/".join(self._where)
        self.label = f"container app {self._where[1]} in resource group {self._where[0]}"

    def other(self, resource_group: str, app: str) -> AppApi:
        return AppApi(self._task, (resource_group, app), self.arm)

    def at(self, app_id: str) -> AppApi:
        return self.other(*_home(app_id))

    def read_now(self) -> App:
        group, name = self._where
        return App(self._get(f"read {self.label}", self.arm.path(group, _APPS, name)))

    def read(self) -> App:
        """The app once no update is in progress."""
        return when_idle(self._task, self.read_now, lambda app: app.state == "InProgress", self.label)

    def neighbours(self, app: App) -> list[App]:
        """The subscription's other apps, as far as the caller may see them."""
        return [other for other in _if_allowed(self.apps) if other.id.lower() != app.id.lower()]

    def visible_routes(self, environment: Environment) -> list[Route]:
        return _if_allowed(lambda: self.routes(environment))

    def set_entries(self, wanted: Mapping[str, Json | None], marks: Mapping[str, float | None] | None = None) -> App:
        """Give these names these entries, or take them off for None. Returns the app as read back.

        In the same write, `marks` gives names a time of release, or for None takes it away.
        """

        def plan(app: App) -> _Update | None:
            entries = {name: entry for name, entry in (app.domains | dict(wanted)).items() if entry}
            has_entries = bindings(entries) == bindings(app.domains)
            tags = _tag_patch(app, marks) if marks else None
            if has_entries and not _changes_a_time(app, marks or {}):
                return None  # a spent mark that Azure would not remove does no harm
            return _Update(None if has_entries else entries, tags)

        return converge(self._task, self.label, self.read, plan, lambda _app, update: self._send(update)).after

    def patch_domains(self, entries: Mapping[str, Json]) -> None:
        self._send(_Update(entries))

    def delete_certificates(self, environment: Environment, spare: Sequence[Certificate]) -> dict[str, Problem]:
        """For managed ones. Returns, by subject, those that Azure keeps: they are in use, or under a lock."""

        def delete(certificate: Certificate) -> Problem | None:
            try:
                self.delete_certificate(certificate)
            except CloudError as error:
                if error.code == "CertificateInUse":
                    return conditions.in_use(certificate)
                if error.is_protected:
                    return Problem(error.reason, str(error))
                raise
            self._task.changed = True
            return None

        outcomes = list(zip(spare, in_parallel(delete, spare), strict=True))
        deleted = {certificate.id.lower() for certificate, problem in outcomes if not problem}

        def gone() -> bool | None:
            return deleted.isdisjoint(found.id.lower() for found in self.managed_certificates(environment)) or None

        if deleted:
            wait_for(gone, "the deleted certificates to leave the environment's list", self._task.timeout())
        return {certificate.subject: problem for certificate, problem in outcomes if problem}

    def patch_ingress(self, ingress: Json, applied: Callable[[App], bool]) -> None:
        """Merge `ingress` into the app's, once, and wait for the update. `applied` recognises the result."""
        self._patch({"properties": {"configuration": {"ingress": ingress}}}, applied)

    def analyse(self, name: str) -> Analysis:
        """Each call spends a write from the quota."""
        operation = self.client.container_apps.list_custom_host_name_analysis
        return Analysis(self.arm.call(f"analyse {name}", operation, *self._where, custom_hostname=name).body)

    def _send(self, update: _Update) -> None:
        self._patch(update.body, update.shows_in)

    def _patch(self, body: Json, applied: Callable[[App], bool]) -> None:
        operation = self.client.container_apps.begin_update
        accepted = self.arm.call(f"update {self.label}", operation, *self._where, body, polling=False, **SEND_ONCE)
        what = f"the update of {self.label}"
        status = self.arm.operation(what, accepted, self._task.timeout()) or self._status_by_reading(what, applied)
        if status["status"] == "Canceled":
            raise Transient(f"The update of {self.label} was cancelled.")
        if status["status"] == "Failed":
            cause = error_text(status.get("error")) or "The app's activity log has the cause."
            raise Failure("app_failed", f"Azure accepted the update of {self.label}, but it failed. {cause}")

    def _status_by_reading(self, what: str, applied: Callable[[App], bool]) -> Json:
        """For a caller who may not read the operation."""
        began = time.monotonic()

        def has_shown() -> bool | None:
            app, is_fresh = self.read_now(), time.monotonic() - began >= _READ_LAG
            return app.state == "InProgress" or (is_fresh and applied(app)) or None

        with suppress(TimedOut):  # the read-back then finds that the write was lost
            wait_for(has_shown, what, min(_WRITE_SHOWS, self._task.timeout()))
        return {"status": self.read().state}


@dataclass(frozen=True)
class _Update:
    """A change of an app's names, its tags, or both."""

    entries: Mapping[str, Json] | None
    tags: Mapping[str, str | None] | None = None

    @property
    def body(self) -> Json:
        body: Json = {} if self.tags is None else {"tags": dict(self.tags)}
        if self.entries is not None:
            body["properties"] = {"configuration": {"ingress": {"customDomains": list(self.entries.values())}}}
        return body

    def shows_in(self, app: App) -> bool:
        has_entries = self.entries is None or bindings(app.domains) == bindings(self.entries)
        return has_entries and all(app.tags.get(name) == value for name, value in (self.tags or {}).items() if value)


def _tag_patch(app: App, marks: Mapping[str, float | None]) -> dict[str, str | None] | None:
    """None if the app has these marks already.

    The app's specification says that a PATCH merges, and Resource Manager's contract that it replaces the tags. So
    every tag that stays is sent, and a null for each that goes.
    """
    tags = release_marks.tags_after(app.tags, app.domains, marks)
    return None if tags == app.tags else {**dict.fromkeys(app.tags), **tags}


def _changes_a_time(app: App, marks: Mapping[str, float | None]) -> bool:
    """Whether one of the app's names would get another time of release."""
    tags = release_marks.tags_after(app.tags, app.domains, marks)
    held = (name for name in marks if name in app.domains)
    return any(release_marks.release_time(tags, name) != release_marks.release_time(app.tags, name) for name in held)


def _if_allowed(read: Callable[[], list[T]]) -> list[T]:
    try:
        return read()
    except CloudError as error:
        if error.lacks_right:
            return []
        raise


def _home(resource_id: str) -> tuple[str, str]:
    """The resource group and name of the app or the environment in an id. They need not share a group."""
    parts = ResourceId.parse(resource_id)
    return parts.group, parts.name
