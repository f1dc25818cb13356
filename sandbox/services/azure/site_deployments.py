"""A whole site as Terraform deploys it, and the parts of its configuration that Terraform reads back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...web import Json, Request, Response, route
from .arm import arm_error
from .function_apps import _SITE, FunctionApps
from .function_sites import KIND, FunctionSite, SitePart

if TYPE_CHECKING:
    from ...world import World

# What other services keep.
_NOT_CONFIGURATION = ("appSettings", "connectionStrings", "cors")
_UNUSED: dict[str, Json] = {
    "authsettings": {"enabled": False, "configVersion": "v1"},
    "azurestorageaccounts": {},
    "logs": {
        "applicationLogs": {"fileSystem": {"level": "Off"}, "azureBlobStorage": {"level": "Off"}},
        "httpLogs": {"fileSystem": {"enabled": False}, "azureBlobStorage": {"enabled": False}},
        "failedRequestsTracing": {"enabled": False},
        "detailedErrorMessages": {"enabled": False},
    },
    "metadata": {},
    "publishingcredentials": {"publishingUserName": "$sandbox", "publishingPassword": "sandbox-fake-password"},
}


class SiteDeployments(SitePart):
    section = "site_deployments"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._properties: dict[str, Json] = {}
        self._configurations: dict[str, Json] = {}

    def deploy(self, site: FunctionSite, properties: Json) -> None:
        """For a PUT of the site. Its `siteConfig.appSettings`, when given, take the place of all the settings."""
        self._properties[site.id] = properties
        configuration = properties.get("siteConfig") or {}
        kept = {key: value for key, value in configuration.items() if key not in _NOT_CONFIGURATION}
        self._configurations.setdefault(site.id, {}).update(kept)
        for part in self.world.services(SitePart):
            part.configure(site, configuration)
        if configuration.get("appSettings") is not None:
            settings = {entry["name"]: entry["value"] for entry in configuration["appSettings"]}
            self.world.service(FunctionApps)._validate(site, settings)
            site.settings = settings
            site.restart()

    def describe(self, site: FunctionSite, wire: Json) -> None:
        for key, value in self._properties.get(site.id, {"enabled": True}).items():
            wire["properties"].setdefault(key, value)

    def configuration(self, site: FunctionSite) -> Json:
        return self._configurations.get(site.id, {})

    @route("PUT", _SITE + "/config/web")
    def put_configuration(self, request: Request, **where: Any) -> Response:
        site, given = self._site(where), (request.json() or {}).get("properties") or {}
        self.deploy(site, self._properties.get(site.id, {}) | {"siteConfig": given})
        return _part(site, "config/web", self.configuration(site))

    @route("POST", _SITE + f"/config/(?P<part>{'|'.join(_UNUSED)})/list", reads=True)
    @route("GET", _SITE + "/config/(?P<part>logs)")
    def unused(self, request: Request, part: str, **where: Any) -> Response:
        return _part(self._site(where), f"config/{part}", _UNUSED[part.lower()])

    @route("PUT", _SITE + "/config/(?P<part>metadata|logs)")
    def put_unused(self, request: Request, part: str, **where: Any) -> Response:
        """Accepted, and not kept."""
        return _part(self._site(where), f"config/{part}", (request.json() or {}).get("properties") or {})

    @route("POST", _SITE + "/config/backup/list", reads=True)
    def backup(self, request: Request, **where: Any) -> Response:
        raise arm_error(404, "NotFound", f"Backup configuration not found for site '{self._site(where).app}'.")

    @route("GET", _SITE + "/basicPublishingCredentialsPolicies/(?P<way>ftp|scm)")
    def publishing_policy(self, request: Request, way: str, **where: Any) -> Response:
        return _part(self._site(where), f"basicPublishingCredentialsPolicies/{way}", {"allow": True})

    def _site(self, where: Json) -> FunctionSite:
        return self.world.service(FunctionApps)._find(**where)


def _part(site: FunctionSite, path: str, properties: Json) -> Response:
    kind, name = path.split("/")
    return Response(200, {"id": f"{site.id}/{path}", "name": name, "type": f"{KIND}/{kind}", "properties": properties})
