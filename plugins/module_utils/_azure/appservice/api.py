"""The App Service calls for host names, certificates and CORS.

Writes of names and CORS go through azure-mgmt-web, as raw JSON: its models add defaults. Reads are plain REST, as the
SDK is slow to load. So are certificates and the site's PATCH: the SDK fails on their 202, or lacks Flex's routes.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any, TypeVar

from ..._errors import BadInput, CloudError, needed_later
from ..._task import Json, Task
from ..._wait import in_parallel
from ..arm import SEND_ONCE, Arm, Reply, dig, same_id, segment
from ..ids import ResourceId
from .model import App, Certificate, Place

needed_later("azure-mgmt-web", "azure.mgmt.web")

T = TypeVar("T")
Search = Callable[[str], bool]  # by a certificate's name

_API = "2023-12-01"
_FLEX_API = "2025-05-01"  # _API has no routes for the certificates of a site
_READ_API = "2025-05-01"  # for sites, as in azure-mgmt-web 11
_INDEX_API = "2021-04-01"
_SITES, _CERTIFICATES = "Microsoft.Web/sites", "Microsoft.Web/certificates"


def place_of(task: Task) -> Place:
    group, app, slot = (task.params[option] for option in ("resource_group", "app", "slot"))
    if any("/" in part or not part.strip(".") for part in (group, app, slot or "production")):
        raise BadInput("resource_group, app and slot take names, such as prod and shop, not ids or paths.")
    return Place(group, app, None if same_id(slot, "production") else slot)


def any_name(_name: str) -> bool:
    return True


def unless_refused(read: Callable[[], T], *statuses: int) -> T | None:
    try:
        return read()
    except CloudError as error:
        if error.status not in statuses:
            raise
        return None


class AppService:
    def __init__(self, arm: Arm) -> None:
        self.arm = arm

    def app(self, place: Place) -> App:
        return App(self._get(f"read {place}", place))

    def apps(self, group: str | None = None) -> list[App]:
        """Those of one resource group, or of the subscription. Without their slots."""
        action = f"list the apps in {group or 'the subscription'}"
        return [App(each) for each in self.arm.request_list(action, self.arm.folder(_SITES, group), _READ_API)]

    def slots(self, app: App) -> list[App]:
        if not app.has_slots:
            return []
        path = self.arm.path(app.place.group, _SITES, app.place.app) + "/slots"
        return [App(each) for each in self.arm.request_list(f"list the slots of {app.place.app}", path, _READ_API)]

    def analyse(self, place: Place, name: str) -> Json:
        analysis = self._get(f"ask Azure about {name}", place, "/analyzeCustomHostname", hostName=name)
        return analysis.get("properties") or {}

    def add_name(self, place: Place, name: str, thumbprint: str) -> None:
        """Only for a name that is not there: without a thumbprint, this might unbind one that is."""
        bound = {"sslState": "SniEnabled", "thumbprint": thumbprint} if thumbprint else {}
        body = json.dumps({"properties": {"siteName": place.app, **bound}}).encode()
        action, operation = f"add {name} to {place}", "create_or_update_host_name_binding"
        self._call(action, operation, place, host_name=name, host_name_binding=body, **SEND_ONCE)

    def delete_name(self, place: Place, name: str) -> None:
        self._call(f"remove {name} from {place}", "delete_host_name_binding", place, host_name=name, **SEND_ONCE)

    def patch_bindings(self, place: Place, states: list[Json]) -> None:
        body = {"properties": {"hostNameSslStates": states}}
        self.arm.request(f"bind the names of {place}", "PATCH", self._path(place), _API, body, **SEND_ONCE)

    def cors(self, place: Place) -> Json:
        return dig(self._get(f"read the configuration of {place}", place, "/config/web"), "properties", "cors") or {}

    def patch_cors(self, place: Place, cors: Json) -> None:
        body = json.dumps({"properties": {"cors": cors}}).encode()
        self._call(f"write the CORS policy of {place}", "update_configuration", place, site_config=body, **SEND_ONCE)

    def certificates(self, app: App, search: Search | None = None) -> list[Certificate]:
        """Those of every webspace in the app's groups. A list may leave some out: `search` says which to look for."""
        folders = self._folders(app)
        found = self._list(app, folders[0])
        for folder in folders[1:]:
            found += unless_refused(partial(self._list, app, folder), 403) or ()
        if search and not app.flex:
            found += self._left_out(app, {each.id.lower() for each in found}, search)
        return found

    def certificate_path(self, app: App, name: str) -> str:
        return f"{self._folders(app)[0]}/{segment(name)}"

    def certificate(self, app: App, path: str) -> Certificate | None:
        reply = unless_refused(lambda: self.arm.request("read a certificate", "GET", path, _version(app)), 404)
        return Certificate(reply.body) if reply else None

    def put_certificate(self, app: App, name: str, properties: Json, tags: Json | None = None) -> Reply:
        return self._put(app, name, self.certificate_path(app, name), properties, tags)

    def overwrite_certificate(self, app: App, stored: Certificate, properties: Json, tags: Json) -> Reply:
        """Where it is, which may be the app's group and not the plan's."""
        return self._put(app, stored.name, escaped(stored.id), properties, tags)

    def _put(self, app: App, name: str, path: str, properties: Json, tags: Json | None) -> Reply:
        """Without the plan's id, Azure would choose the webspace."""
        properties = {"password": "", **properties, "serverFarmId": app.plan_id}
        body = {"location": app.wire["location"], "properties": properties, **({"tags": tags} if tags else {})}
        return self.arm.request(f"create the certificate {name}", "PUT", path, _version(app), body)

    def follow(self, url: str) -> Certificate | None:
        """The outcome of a request for a managed certificate. None while it is pending."""
        reply = self.arm.request("get the certificate issued", "GET", url, **SEND_ONCE)
        return Certificate(reply.body) if reply.status == 200 else None

    def delete_certificate(self, app: App, certificate: Certificate) -> None:
        self.arm.request(f"delete the certificate {certificate.name}", "DELETE", escaped(certificate.id), _version(app))

    def _folders(self, app: App) -> list[str]:
        if app.flex:
            return [f"{self._path(app.place)}/certificates"]
        return [f"{self.arm.group_path(group)}/providers/{_CERTIFICATES}" for group in app.certificate_groups]

    def _list(self, app: App, folder: str) -> list[Certificate]:
        action = f"list the certificates of {app.place}"
        return [Certificate(each) for each in self.arm.request_list(action, folder, _version(app))]

    def _left_out(self, app: App, known: Collection[str], search: Search) -> list[Certificate]:
        """Resource Manager keeps an index of its own."""
        path, query = f"/subscriptions/{segment(self.arm.subscription)}/resources", f"resourceType eq '{_CERTIFICATES}'"
        index = unless_refused(
            lambda: self.arm.request_list("list certificates", path, _INDEX_API, {"$filter": query}), 403
        )
        groups = [group.lower() for group in app.certificate_groups]
        ids = (each["id"] for each in index or () if each["id"].lower() not in known and search(each["name"]))
        paths = [escaped(each) for each in ids if ResourceId.parse(each).group.lower() in groups]
        return list(filter(None, in_parallel(lambda each: self.certificate(app, each), paths)))

    def _path(self, place: Place) -> str:
        slot = f"/slots/{segment(place.slot)}" if place.slot else ""
        return self.arm.path(place.group, _SITES, place.app) + slot

    def _get(self, action: str, place: Place, part: str = "", **query: str) -> Json:
        return self.arm.request(action, "GET", self._path(place) + part, _READ_API, query=query).body

    @cached_property
    def _sites(self) -> Any:
        from azure.mgmt.web import WebSiteManagementClient

        return self.arm.sdk(WebSiteManagementClient).web_apps

    def _call(self, action: str, operation: str, place: Place, **options: Any) -> Reply:
        method = getattr(self._sites, f"{operation}_slot" if place.slot else operation)
        options |= {"slot": place.slot} if place.slot else {}
        return self.arm.call(action, method, place.group, place.app, **options)


def escaped(resource_id: str) -> str:
    """The names that tools give certificates hold spaces and #."""
    return "/" + "/".join(map(segment, resource_id.split("/")[1:]))


def _version(app: App) -> str:
    return _FLEX_API if app.flex else _API
