"""App Service, for function apps: settings, sticky names, identities and the status of references."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal

import trustme

from ...service import Site, Spec
from ...web import Json, Refusal, Request, Response, route
from ..internet import PublicDns
from .arm import GROUP, SUB, ArmService, Group, arm_error, not_found, page, page_in_scope, resource_id
from .entra import SUBSCRIPTION
from .function_sites import KIND, SYSTEM, FunctionSite, SitePart, resolve
from .identities import KIND as IDENTITY_KIND
from .identities import Identities

if TYPE_CHECKING:
    from ...world import World

_APP = f"{GROUP}/providers/{KIND}/{{name}}"
_SITE = _APP + "(?:/slots/{slot})?"
_REFERENCES = _SITE + "/config/configreferences"
_ADDRESS = "203.0.113.200"
_CONNECTION, _SHARE = "website_contentazurefileconnectionstring", "website_contentshare"
_CONNECTION_TYPES = {
    name.lower(): name
    for names in (
        ("MySql", "SQLServer", "SQLAzure", "Custom", "NotificationHub", "ServiceBus"),
        ("EventHub", "ApiHub", "DocDb", "RedisCache", "PostgreSQL"),
    )
    for name in names
}
_STICKY_LISTS = ("connectionStringNames", "appSettingNames", "azureStorageConfigNames")


class SlotSpec(Spec):
    settings: dict[str, str] = {}
    connection_strings: dict[str, str] = {}
    connection_types: dict[str, str] = {}  # by the name of a connection string; Custom by default
    principal_id: str = ""  # gives it a system-assigned identity
    identities: list[str] = []  # user-assigned: a resource id, or a name in the app's group
    reference_identity: str = ""


class AppSpec(SlotSpec, kw_only=True):
    name: str
    resource_group: str
    subscription: str = SUBSCRIPTION  # its id. A subscription exists while it holds a resource
    plan: Literal["consumption", "flex", "container_apps"] = "consumption"
    sticky: list[str] = []
    slots: dict[str, SlotSpec] = {}


def _error(status: int, code: str, message: str, extended: str) -> Refusal:
    """This provider capitalises its keys and does not wrap them."""
    entity = {"ExtendedCode": extended, "MessageTemplate": message, "Parameters": [], "Code": code, "Message": message}
    details = [{"Message": message}, {"Code": code}, {"ErrorEntity": entity}]
    return Refusal(status, {"Code": code, "Message": message, "Target": None, "Details": details, "Innererror": None})


class FunctionApps(ArmService):
    section = "function_apps"
    spec = list[AppSpec]
    delays = {"app_reference_status": 10.0, "app_settings_accepted": 15.0}
    switches = {
        "app_status_map": "Reference statuses come as a keyToReferenceStatuses map, each twice, and not as a list",
        "app_status_stale": "After a change the old statuses stay for a while, in place of Initialized",
        "app_status_needs_write": "Reader may not read the status of references",
        "app_reference_strict": "References with spaces, another letter case or a trailing slash do not resolve",
        "app_reference_identity_null": "keyVaultReferenceIdentity is null until it is set",
        "app_retries_denied": "The platform tries a failed reference again by itself",
        "app_refresh_skips_denied": "A refresh does not try a denied reference again",
        "app_refresh_restarts": "A refresh restarts the app",
        "app_content_share_resolves": "A content share reference that resolves passes the check without being skipped",
        "flex_refuses_content_share": "Flex Consumption refuses the content share's settings, and does not ignore them",
        "hosted_app_patch_accepted": "An app on Container Apps answers a PATCH with 202, and applies it later",
        "slotless_app_refuses_slots": "An app on Flex or Container Apps refuses calls about slots and sticky names",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._sites: dict[str, FunctionSite] = {}
        self._sticky: dict[str, Json] = {}
        self._certificate: trustme.LeafCert | None = None

    def load(self, spec: list[AppSpec]) -> None:
        """Loading an app again merges its settings and fetches its references anew."""
        self._certificate = self._certificate or self.world.issue("*.azurewebsites.net")
        for app in spec:
            group = Group(app.subscription.lower(), app.resource_group)
            for slot, given in {"": app, **app.slots}.items():
                new = FunctionSite(self.world, group, app.name, slot, app.plan)
                self._load_site(self._sites.setdefault(new.id.lower(), new), given)
            key = resource_id(group, KIND, app.name).lower()
            lists = self._sticky.setdefault(key, dict.fromkeys(_STICKY_LISTS))
            lists["appSettingNames"] = [*(lists["appSettingNames"] or ()), *app.sticky] or None

    def _load_site(self, site: FunctionSite, given: SlotSpec) -> None:
        def full(identity: str) -> str:
            return (
                identity if "/" in identity or identity == SYSTEM else resource_id(site.group, IDENTITY_KIND, identity)
            )

        site.settings = {**site.settings, **given.settings}
        site.connection_strings.update(given.connection_strings)
        site.connection_types.update(given.connection_types)
        site.needs |= {"azurewebjobsstorage", _CONNECTION, *map(str.lower, given.settings)}
        site.system_principal = given.principal_id or site.system_principal
        site.user_identities += map(full, given.identities)
        site.reference_identity = (
            full(given.reference_identity) if given.reference_identity else site.reference_identity
        )
        site.fetch()
        site.reported, site.reported_connections = site.fetched, site.connections
        self.world.service(PublicDns).publish("azurewebsites.net", site.host, "A", [_ADDRESS])

    def site(self, address: str, name: str) -> Site | None:
        found = next((site for site in self._sites.values() if site.host == name), None)
        if address != _ADDRESS or not found or not self._certificate:
            return None

        def respond(request: Request) -> Response:
            if not found.healthy:
                return Response(503, "The function host is not running.\n")
            response = Response(200, f"function app {found.app}\n")
            for part in self.world.services(SitePart):
                response = part.decorate(found, request, response)
            return response

        return Site(self._certificate, respond)

    def all_sites(self) -> list[FunctionSite]:
        return list(self._sites.values())

    def resources(self) -> Iterable[Json]:
        return [site.wire() for site in self._sites.values() if not site.slot]

    def tags_of(self, resource: str) -> dict[str, str] | None:
        return self._sites[resource].tags if resource in self._sites else None

    def state(self) -> Json:
        return {
            "/".join(filter(None, (site.group.name, site.app, site.slot))): {
                "settings": site.settings,
                "connection_strings": _connections(site),
                "connection_references": {name: result.status for name, (_value, result) in site.connections.items()},
                "references": {name: result.status for name, (_value, result) in site.fetched.items()},
                "versions": {name: result.version for name, (_value, result) in site.fetched.items()},
                "identities": [SYSTEM] * bool(site.system_principal) + site.user_identities,
                "reference_identity": site.reference_identity or SYSTEM,
                "sticky": self._sticky_of(site)["appSettingNames"] or [],
                "sticky_connection_strings": self._sticky_of(site)["connectionStringNames"] or [],
                "restarts": site.restarts,
            }
            for site in self._sites.values()
        }

    def _sticky_of(self, site: FunctionSite) -> Json:
        return self._sticky[resource_id(site.group, KIND, site.app).lower()]

    def _find(self, group: Group, name: str, slot: str = "") -> FunctionSite:
        path = name + (f"/slots/{slot}" if slot else "")
        site = self._sites.get(resource_id(group, KIND, path).lower())
        if site is None:
            raise not_found(group, KIND, path)
        return site

    def _with_slots(self, group: Group, name: str) -> FunctionSite:
        site = self._find(group, name)
        if site.plan != "consumption" and self.world.switches["slotless_app_refuses_slots"]:
            raise arm_error(400, "SandboxNoSlots", "An app on this plan has no slots.")
        return site

    def _write(self, request: Request, site: FunctionSite, apply: Callable[[], None], later: bool) -> Response | None:
        """Apply a change and restart the app: now, or `later`, in which case this gives the answer."""
        if site.busy:
            raise _error(409, "Conflict", "Cannot modify this site because another operation is in progress.", "")

        def finish() -> None:
            apply()
            site.busy = False
            site.restart()

        if not later:
            finish()
            return None
        site.busy = True
        self.world.later("app_settings_accepted", finish)
        return Response(202, headers={"Location": request.url})

    @route("GET", f"{SUB}/providers/{KIND}")
    @route("GET", f"{GROUP}/providers/{KIND}")
    def list_apps(self, request: Request, group: Group | None = None) -> Response:
        apps = [site for site in self._sites.values() if not site.slot]
        return page_in_scope(request, [site.wire() for site in apps])

    @route("GET", _APP + "/slots")
    def list_slots(self, request: Request, group: Group, name: str) -> Response:
        prefix = f"{self._with_slots(group, name).id}/slots/".lower()
        return page(request, [site.wire() for key, site in self._sites.items() if key.startswith(prefix)])

    @route("GET", _SITE)
    def get(self, request: Request, **where: Any) -> Response:
        return Response(200, self._find(**where).wire())

    @route("PATCH", _SITE)
    def patch(self, request: Request, **where: Any) -> Response:
        site, body, identities = self._find(**where), request.json() or {}, self.world.service(Identities)
        block, properties = body.get("identity") or {}, body.get("properties") or {}
        if any(part.patch(site, properties) for part in self.world.services(SitePart)):
            return Response(200, site.wire())
        kinds, users = block.get("type", "").lower(), list(block.get("userAssignedIdentities") or ())
        if ("userassigned" in kinds) != bool(users):
            raise arm_error(400, "MissingIdentityIds", "The identity ids must match the identity type.")
        if unknown := [key for key in users if not identities.principal_of(key)]:
            raise arm_error(400, "FailedIdentityOperation", f"The identity '{unknown[0]}' was not found.")

        def apply() -> None:
            if block:  # replaced whole: an identity left out is detached
                spelling = {key.lower(): key for key in site.user_identities}
                site.user_identities = [spelling.get(key.lower(), key) for key in users]
                system = SYSTEM.lower() in kinds
                site.system_principal = (site.system_principal or identities.new_principal(site.id)) if system else None
            site.reference_identity = properties.get("keyVaultReferenceIdentity", site.reference_identity)

        later = site.plan == "container_apps" and self.world.switches["hosted_app_patch_accepted"]
        return self._write(request, site, apply, later) or Response(200, site.wire())

    @route("GET", _SITE + "/config/web")
    def configuration(self, request: Request, **where: Any) -> Response:
        site = self._find(**where)
        properties = {"linuxFxVersion": "", "netFrameworkVersion": "v8.0", "use32BitWorkerProcess": False}
        for part in self.world.services(SitePart):
            properties |= part.configuration(site)
        return Response(200, {**_config(site, "web"), "properties": properties})

    @route("GET", "/providers/Microsoft.Web/functionAppStacks")
    def stacks(self, request: Request) -> Response:
        return page(request, [])

    @route("POST", _SITE + "/config/appsettings/list", reads=True)
    def list_settings(self, request: Request, **where: Any) -> Response:
        site = self._find(**where)
        return Response(200, {**_config(site, "appsettings"), "properties": site.settings})

    @route("PUT", _SITE + "/config/appsettings")
    def put_settings(self, request: Request, **where: Any) -> Response:
        site, settings = self._find(**where), (request.json() or {}).get("properties") or {}
        self._validate(site, settings)

        def apply() -> None:
            site.settings = settings

        if accepted := self._write(request, site, apply, site.plan == "container_apps"):
            return accepted
        body = {**_config(site, "appsettings"), "properties": settings}
        return Response(200, body, {"ETag": f'"{site.restarts:015X}"'})

    @route("POST", _SITE + "/config/connectionstrings/list", reads=True)
    def list_connections(self, request: Request, **where: Any) -> Response:
        site = self._find(**where)
        return Response(200, {**_config(site, "connectionstrings"), "properties": _connections(site)})

    @route("PUT", _SITE + "/config/connectionstrings")
    def put_connections(self, request: Request, **where: Any) -> Response:
        site, given = self._find(**where), (request.json() or {}).get("properties") or {}
        if len({name.lower() for name in given}) < len(given):
            raise _error(409, "SandboxDuplicateName", "Two connection strings have the same name.", "")
        for name, entry in given.items():
            if (
                not isinstance(entry, dict)
                or "value" not in entry
                or str(entry.get("type")).lower() not in _CONNECTION_TYPES
            ):
                raise _error(400, "SandboxBadConnectionString", f"{name} needs a value and a known type.", "")

        def apply() -> None:
            site.connection_strings = {name: entry["value"] for name, entry in given.items()}
            site.connection_types = {name: _CONNECTION_TYPES[entry["type"].lower()] for name, entry in given.items()}

        return self._write(request, site, apply, site.plan == "container_apps") or self.list_connections(
            request, **where
        )

    def _validate(self, site: FunctionSite, settings: dict[str, str]) -> None:
        new: dict[str, str] = {}
        for name, value in settings.items():
            if name.lower() in new:
                raise _error(409, "Conflict", f"Parameter with name {name} already exists.", "01013")
            if name.startswith("AzureBlobStorage") or (site.plan == "flex" and ":" in name):
                raise _error(400, "BadRequest", f"AppSetting with name '{name}' is not allowed.", "04072")
            new[name.lower()] = value
        if site.plan == "flex":
            self._check_flex_names(new)
        else:
            self._check_content_share(site, new)

    def _check_flex_names(self, new: dict[str, str]) -> None:
        refused = {"functions_worker_runtime"}
        if self.world.switches["flex_refuses_content_share"]:
            refused |= {_CONNECTION, _SHARE}
        if bad := new.keys() & refused:
            message = f"The following app setting ({min(bad).upper()}) for Flex Consumption sites is invalid."
            raise _error(400, "BadRequest", message, "51021")

    def _check_content_share(self, site: FunctionSite, new: dict[str, str]) -> None:
        """`new` has the settings by lower-case name."""
        old = {name.lower(): value for name, value in site.settings.items()}
        changed = any(new.get(name) != old.get(name) for name in (_CONNECTION, _SHARE))
        result = resolve(self.world, new.get(_CONNECTION, ""), site.principal())
        if not changed or not result or new.get("website_skip_contentshare_validation") == "1":
            return
        if result.status != "Resolved" or not self.world.switches["app_content_share_resolves"]:
            message = (
                "Unable to resolve Azure Files Settings from Key Vault. Details: Unable to resolve setting: "
                f"{_CONNECTION.upper()} with error: {'OtherReasons' if result.status == 'Resolved' else result.status}."
            )
            raise _error(400, "BadRequest", message, "04603")

    @route("GET", _APP + "/config/slotConfigNames")
    @route("PUT", _APP + "/config/slotConfigNames")
    def sticky_names(self, request: Request, group: Group, name: str) -> Response:
        site = self._with_slots(group, name)
        if request.method == "PUT":
            given = (request.json() or {}).get("properties") or {}
            self._sticky[site.id.lower()] = {key: given.get(key) or [] for key in _STICKY_LISTS}
        envelope: Json = {"id": None, "name": site.app, "type": KIND, "location": "East US", "tags": {}}
        return Response(200, {**envelope, "properties": self._sticky[site.id.lower()]})

    @route("GET", _REFERENCES + "/(?P<part>appsettings|connectionstrings)")
    def references(self, request: Request, part: str, **where: Any) -> Response:
        site, switches = self._find(**where), self.world.switches
        if switches["azure_reader"] and switches["app_status_needs_write"]:
            raise arm_error(403, "AuthorizationFailed", f"The client may not read '{request.path}'.")
        statuses = site.statuses(part.lower())
        if switches["app_status_map"]:
            twice = {**statuses, **{f"APPSETTING_{name}": entry for name, entry in statuses.items()}}
            return Response(200, {**_config(site, part), "properties": {"keyToReferenceStatuses": twice}})
        base, kind = f"{site.id}/config/configreferences/{part}", f"{KIND}/config/configreferences"
        items = [
            {"id": f"{base}/{name}", "name": name, "type": kind, "location": "East US", "properties": entry}
            for name, entry in statuses.items()
        ]
        return page(request, items)

    @route("POST", _REFERENCES + "/appsettings/refresh")
    def refresh(self, request: Request, **where: Any) -> Response:
        site, switches = self._find(**where), self.world.switches
        site.restarts += switches["app_refresh_restarts"]
        site.refetch(keep="AccessToKeyVaultDenied" if switches["app_refresh_skips_denied"] else "")
        return Response(200)


def _connections(site: FunctionSite) -> Json:
    types = site.connection_types
    return {name: {"value": text, "type": types.get(name, "Custom")} for name, text in site.connection_strings.items()}


def _config(site: FunctionSite, name: str) -> Json:
    return {"id": f"{site.id}/config/{name}", "name": name, "type": f"{KIND}/config", "location": "East US", "tags": {}}
