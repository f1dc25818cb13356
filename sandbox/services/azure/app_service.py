"""App Service, for web apps and function apps alike: host names, their bindings, CORS and the front ends."""

from __future__ import annotations

import fnmatch
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import trustme

from ...service import ScenarioError, Site, Spec
from ...web import Json, Request, Response, route
from ..internet import PublicDns
from .app_service_model import (
    CERTIFICATES,
    LOCATION,
    MOST_NAMES,
    Binding,
    Certificate,
    Hosting,
    SlowResponse,
    as_stored,
    web_error,
    webspace_scope,
)
from .arm import GROUP, Group, InGroup, not_found, page, resource_id
from .container_model import verification_id
from .function_apps import _ADDRESS, _SITE, AppSpec, FunctionApps, SlotSpec
from .function_sites import KIND, FunctionSite, SitePart
from .site_deployments import SiteDeployments

if TYPE_CHECKING:
    from ...world import World

MANAGED_DAYS = 182

_PLANS = "Microsoft.Web/serverfarms"
_FUNCTION_SKUS = {"consumption": "Dynamic", "flex": "FlexConsumption"}


class WebAppSpec(InGroup):
    """A web app. Given the name of a function app, it adds to that app."""

    name: str
    slot: str = ""
    sku: Literal["Free", "Shared", "Basic", "Standard", "PremiumV3", "ElasticPremium"] | None = None
    plan_resource_group: str = ""
    address: str = ""  # apps with one address share a deployment unit
    domains: dict[str, str] = {}  # each name's certificate: `managed`, a name under `certificates`, or "" for none
    days_left: float = MANAGED_DAYS  # of those managed ones
    ip_based: dict[str, str] = {}  # those of `domains` that have an IP-based binding, each with its address
    site_certificates: bool = True  # false for a Flex Consumption app that is too old to keep certificates
    traffic_manager: list[str] = []
    cors: Json | None = None
    stopped: bool = False


class CertificateSpec(InGroup):
    name: str
    names: list[str]
    days_left: float = 90
    managed: bool = False


class AppServiceSpec(Spec):
    apps: list[WebAppSpec] = []
    certificates: list[CertificateSpec] = []


class AppService(SitePart):
    section = "app_service"
    spec = AppServiceSpec
    # How long the front ends take to serve a new binding is not known, so a scenario sets it.
    delays = {"web_host_name": 6.0, "web_site_update": 3.0, "web_config": 2.0, "web_front_end": 0.0}
    switches = {
        "web_slots_share_lock": "A write to an app holds its slots too, and the reverse",
        "web_plain_put_unbinds": "A PUT of a bound name with no sslState unbinds it",
        "web_patch_drops_bindings": "A PATCH of hostNameSslStates unbinds the names that it leaves out",
        "web_front_end_wrong": "The front ends answer a new binding with Azure's own certificate",
        "web_front_end_stale": "The front ends keep a name's old certificate",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.certificates: dict[str, Certificate] = {}  # by lower-case id
        self._hostings: dict[str, Hosting] = {}

    def load(self, spec: AppServiceSpec) -> None:
        for given in spec.certificates:
            leaf = self.world.issue(*given.names, days=given.days_left)
            path = resource_id(given.group, CERTIFICATES, given.name)
            more = _managed(given.names[0]) if given.managed else {}
            self.store(Certificate(path, webspace_scope(given.group), leaf, more))
        for app in spec.apps:
            self._load_app(app)

    def _load_app(self, app: WebAppSpec) -> None:
        sites, group = self.world.service(FunctionApps), app.group
        known = {site.id.lower() for site in sites.all_sites()}
        for slot in dict.fromkeys(("", app.slot)):
            if _site_id(group, app.name, slot).lower() not in known:
                slots = {slot: SlotSpec()} if slot else {}
                sites.load(
                    [AppSpec(name=app.name, resource_group=group.name, subscription=group.subscription, slots=slots)]
                )
                new, main = self.find(group, app.name, slot), self.find(group, app.name)
                new.web, new.cors = main.web or not slot, None
                new.sku, new.plan_id, new.address = main.sku if slot else "Standard", main.plan_id, main.address
        hosting = self.find(group, app.name, app.slot)
        hosting.sku, hosting.address = app.sku or hosting.sku, app.address or hosting.address
        hosting.stopped, hosting.keeps_certificates = app.stopped, app.site_certificates
        if app.plan_resource_group:
            hosting.plan_id = resource_id(Group(group.subscription, app.plan_resource_group), _PLANS, app.name)
        hosting.cors, hosting.traffic_manager = app.cors or hosting.cors, app.traffic_manager or hosting.traffic_manager
        self._load_names(hosting, app)
        for each in (hosting, self.find(group, app.name)):
            self._publish(each)

    def _publish(self, hosting: Hosting) -> None:
        """With an IP-based binding the default name leads to that one's address, and only `sni.` to the shared one."""
        dns, host = self.world.service(PublicDns), hosting.site.host
        dns.publish("azurewebsites.net", host, "A", [next(iter(hosting.ip_based), hosting.address)])
        if hosting.ip_based:
            dns.publish("azurewebsites.net", f"sni.{host}", "A", [hosting.address])

    def _load_names(self, hosting: Hosting, app: WebAppSpec) -> None:
        for name, wanted in app.domains.items():
            found = next((each for each in self.visible(hosting) if each.name == wanted), None)
            if wanted == "managed":
                found = self.issue(hosting.scope, self.certificate_id(hosting, name), name, app.days_left)
            elif wanted and not found:
                raise ScenarioError(f"app_service: {app.name} can see no certificate named {wanted}")
            bound = Binding("SniEnabled", found.thumbprint, found.leaf, {found.thumbprint}) if found else Binding()
            hosting.names[name] = bound
        for name, address in app.ip_based.items():
            if not hosting.names.get(name, Binding()).thumbprint:
                raise ScenarioError(f"app_service: ip_based names {name}, which has no certificate under domains")
            hosting.names[name].state, hosting.names[name].address = "IpBasedEnabled", address

    def hosting(self, site: FunctionSite) -> Hosting:
        if site.id.lower() not in self._hostings:
            sku = _FUNCTION_SKUS.get(site.plan)
            cors = {"allowedOrigins": ["https://portal.azure.com"], "supportCredentials": False}
            plan_id = sku and resource_id(site.group, _PLANS, site.app)
            self._hostings[site.id.lower()] = Hosting(site, sku, plan_id, _ADDRESS, cors=cors)
        return self._hostings[site.id.lower()]

    def hostings(self) -> list[Hosting]:
        return [self.hosting(site) for site in self.world.service(FunctionApps).all_sites()]

    def find(self, group: Group, name: str, slot: str = "") -> Hosting:
        wanted = _site_id(group, name, slot).lower()
        found = next((each for each in self.hostings() if each.site.id.lower() == wanted), None)
        if found is None:
            raise not_found(group, KIND, name + (f"/slots/{slot}" if slot else ""))
        return found

    def visible(self, hosting: Hosting) -> list[Certificate]:
        scope = hosting.scope
        return [each for each in self.certificates.values() if each.scope == scope]

    def users(self, certificate: Certificate) -> list[tuple[Hosting, str]]:
        sharing = (each for each in self.hostings() if each.scope == certificate.scope)
        bound = ((each, name, binding) for each in sharing for name, binding in each.names.items())
        return [(each, name) for each, name, binding in bound if binding.thumbprint == certificate.thumbprint]

    def certificate_id(self, hosting: Hosting, name: str) -> str:
        if hosting.sku == "FlexConsumption":
            return f"{hosting.site.id}/certificates/{name}"
        return resource_id(hosting.plan_group, CERTIFICATES, name)

    def store(self, certificate: Certificate) -> Certificate:
        self.certificates[certificate.id.lower()] = certificate
        return certificate

    def issue(self, scope: str, path: str, name: str, days: float = MANAGED_DAYS) -> Certificate:
        leaf = self.world.issue(name, days=days, backdated=(MANAGED_DAYS - days) * 86400)
        return self.store(Certificate(path, scope, leaf, _managed(name)))

    def renew(self, certificate: Certificate, leaf: trustme.LeafCert | None = None) -> None:
        """The same resource gets a new thumbprint, and Azure moves the bindings itself."""
        users = self.users(certificate)
        certificate.hold(leaf or self.world.issue(*certificate.names, days=MANAGED_DAYS))
        for hosting, name in users:
            self._bind(hosting.names[name], hosting.names[name].state, certificate)

    def describe(self, site: FunctionSite, wire: Json) -> None:
        hosting = self.hosting(site)
        wire["properties"] |= hosting.properties()
        if hosting.web:
            wire["kind"] = "app"

    def configure(self, site: FunctionSite, given: Json) -> None:
        if "cors" not in given:
            return
        cors = given["cors"] or {}
        origins, credentials = cors.get("allowedOrigins") or [], bool(cors.get("supportCredentials"))
        if credentials and "*" in origins:
            raise web_error(400, "The origin * can't be allowed together with credentials.")
        self.hosting(site).cors = {"allowedOrigins": origins, "supportCredentials": credentials}

    def configuration(self, site: FunctionSite) -> Json:
        return {"cors": self.hosting(site).cors}

    def decorate(self, site: FunctionSite, request: Request, response: Response) -> Response:
        hosting, origin = self.hosting(site), request.headers.get("Origin")
        if hosting.stopped:
            return Response(403, "This web app is stopped.\n")
        response = Response(200, f"web app {hosting.title}\n") if hosting.web else response
        cors = hosting.cors or {}
        if origin and any(fnmatch.fnmatchcase(origin, each) for each in cors.get("allowedOrigins") or ()):
            response.headers["Access-Control-Allow-Origin"] = "*" if "*" in cors["allowedOrigins"] else origin
            if cors.get("supportCredentials"):
                response.headers["Access-Control-Allow-Credentials"] = "true"
        return response

    def site(self, address: str, name: str) -> Site | None:
        """The front ends route by name alone. A name with no binding is shown Azure's own certificate."""
        for owner in self._hostings.values():
            if address in owner.ip_based:  # it shows its one certificate, whatever the name
                shared, served = self.site(owner.address, name), owner.ip_based[address].served
                return shared and Site(served or shared.certificate, shared.respond)
        unit = [each for each in self._hostings.values() if each.address == address]
        for key in (name, "*." + name.partition(".")[2]):
            for hosting in (each for each in unit if key in each.names or key == each.site.host):
                default = self.world.service(FunctionApps).site(_ADDRESS, hosting.site.host)
                served = hosting.names.get(key, Binding()).served
                return default and Site(served or default.certificate, default.respond)
        return None

    def resources(self) -> Iterable[Json]:
        plans = {each.plan_id: each for each in self._hostings.values() if each.web and each.plan_id}
        return [*map(_plan, plans.values()), *(each.wire() for each in self.certificates.values() if not each.on_site)]

    def state(self) -> Json:
        titles = {each.thumbprint: each.name for each in self.certificates.values()}
        apps = {
            "/".join(filter(None, (each.site.group.name, each.site.app, each.site.slot))): {
                "domains": {name: titles.get(binding.thumbprint or "") for name, binding in each.names.items()},
                "cors": each.cors,
            }
            for each in self.hostings()
        }
        certificates = {each.name: each.thumbprint for each in self.certificates.values()}
        return {"apps": apps, "certificates": certificates} if apps else {}

    @route("GET", f"{GROUP}/providers/{_PLANS}/{{name}}")
    def get_plan(self, request: Request, group: Group, name: str) -> Response:
        for hosting in self.hostings():
            if (hosting.plan_id or "").lower() == resource_id(group, _PLANS, name).lower():
                return Response(200, _plan(hosting))
        raise not_found(group, _PLANS, name)

    @route("POST", _SITE + "/publishxml", reads=True)
    def publishing_profiles(self, request: Request, **where: Any) -> Response:
        url = f"ftp://{self.find(**where).site.host}/site/wwwroot"
        profiles = "".join(f'<publishProfile publishMethod="{how}" publishUrl="{url}"/>' for how in ("MSDeploy", "FTP"))
        return Response(200, f"<publishData>{profiles}</publishData>", {"Content-Type": "application/xml"})

    @route("GET", _SITE + "/hostNameBindings")
    def list_names(self, request: Request, **where: Any) -> Response:
        hosting = self.find(**where)
        return page(request, [hosting.binding_wire(name) for name in (hosting.site.host, *hosting.names)])

    @route("GET", _SITE + "/analyzeCustomHostname")
    def analyse(self, request: Request, **where: Any) -> Response:
        hosting, name = self.find(**where), as_stored(request.query.get("hostName", ""))
        holder = self._holder(hosting, name)
        properties = {
            "isHostnameAlreadyVerified": name in hosting.names,
            "customDomainVerificationTest": "Passed" if self._proved(hosting, name) else "Failed",
            "hasConflictOnScaleUnit": bool(holder),
            "hasConflictAcrossSubscription": False,
            "conflictingAppResourceId": holder and holder.site.id,
        }
        return Response(200, {"id": hosting.site.id, "name": hosting.site.app, "type": KIND, "properties": properties})

    @route("PUT", _SITE + "/hostNameBindings/{host}")
    def put_name(self, request: Request, host: str, **where: Any) -> Response:
        hosting, name = self._idle(self.find(**where)), as_stored(host)
        given = (request.json() or {}).get("properties") or {}
        if name not in hosting.names:
            if len(hosting.names) >= MOST_NAMES.get(hosting.sku, 500):
                raise web_error(409, "The plan allows no more host names on this site.")
            if not self._proved(hosting, name):
                record = f"asuid.{name.removeprefix('*.')} to {verification_id(hosting.site.group).lower()}"
                raise web_error(400, f"A TXT record pointing from {record} was not found.", "04006")
            if self._holder(hosting, name):
                raise web_error(409, f"Another site of this deployment unit has the host name {name}.")
        certificate = self._certificate(hosting, name, given)
        binding = hosting.names.setdefault(name, Binding())
        if given.get("sslState") or self.world.switches["web_plain_put_unbinds"]:
            self._bind(binding, given.get("sslState"), certificate)
        return self._slowly(hosting, "web_host_name", hosting.binding_wire(name))

    @route("DELETE", _SITE + "/hostNameBindings/{host}")
    def delete_name(self, request: Request, host: str, **where: Any) -> Response:
        hosting = self._idle(self.find(**where))
        if hosting.names.pop(as_stored(host), None) is None:
            return Response(204)
        return self._slowly(hosting, "web_host_name", None)

    @route("PUT", _SITE)
    def put_site(self, request: Request, **where: Any) -> Response:
        """az and PowerShell bind names with it, and Terraform deploys."""
        hosting, properties = self.find(**where), (request.json() or {}).get("properties") or {}
        self._bind_all(hosting, properties.get("hostNameSslStates") or ())
        if properties.keys() - {"hostNameSslStates"}:
            self.world.service(SiteDeployments).deploy(hosting.site, properties)
        return self._slowly(hosting, "web_site_update", hosting.site.wire())

    def patch(self, site: FunctionSite, properties: Json) -> bool:
        if "hostNameSslStates" not in properties:
            return False
        hosting, states = self.hosting(site), properties["hostNameSslStates"]
        self._bind_all(hosting, states)
        if self.world.switches["web_patch_drops_bindings"]:
            for name in hosting.names.keys() - {as_stored(state["name"]) for state in states}:
                self._bind(hosting.names[name], None, None)
        self._occupy(hosting, "web_site_update")
        return True

    @route("PATCH", _SITE + "/config/web")
    def patch_configuration(self, request: Request, **where: Any) -> Response:
        hosting, properties = self._idle(self.find(**where)), (request.json() or {}).get("properties") or {}
        self.configure(hosting.site, properties)
        envelope = {key: value for key, value in hosting.site.wire().items() if key in ("id", "name", "type")}
        body = {**envelope, "location": LOCATION, "properties": {**properties, "cors": hosting.cors}}
        return self._slowly(hosting, "web_config", body)

    def _proved(self, hosting: Hosting, name: str) -> bool:
        texts = self.world.service(PublicDns).texts(f"asuid.{name.removeprefix('*.')}")
        return verification_id(hosting.site.group) in map(str.upper, texts)

    def _holder(self, hosting: Hosting, name: str) -> Hosting | None:
        unit = (each for each in self.hostings() if each.address == hosting.address and each is not hosting)
        return next((each for each in unit if name in each.names), None)

    def _certificate(self, hosting: Hosting, name: str, given: Json) -> Certificate | None:
        if given.get("sslState") in (None, "Disabled"):
            return None
        if hosting.sku in ("Free", "Shared"):
            raise web_error(409, "The plan allows no TLS binding.")
        thumbprint = str(given.get("thumbprint")).upper()
        found = next((each for each in self.visible(hosting) if each.thumbprint == thumbprint), None)
        if found is None:
            raise web_error(404, f"Certificate {thumbprint} was not found.")
        if not {name, "*." + name.partition(".")[2]} & set(found.names):
            message = f"The certificate with thumbprint '{thumbprint}' does not match the hostname '{name}'."
            raise web_error(409, message, "04030")
        return found

    def _bind_all(self, hosting: Hosting, states: Iterable[Json]) -> None:
        self._idle(hosting)
        changes = {as_stored(state["name"]): state for state in states if state.get("toUpdate")}
        if unknown := changes.keys() - hosting.names.keys():
            raise web_error(404, f"Hostname '{min(unknown)}' does not exist.", "04020")
        certificates = {name: self._certificate(hosting, name, state) for name, state in changes.items()}
        for name, state in changes.items():
            self._bind(hosting.names[name], state.get("sslState"), certificates[name])

    def _bind(self, binding: Binding, state: str | None, certificate: Certificate | None) -> None:
        thumbprint, leaf = (certificate.thumbprint, certificate.leaf) if certificate else (None, None)
        binding.state, binding.thumbprint = state or "Disabled", thumbprint

        def serve() -> None:
            if self.world.switches["web_front_end_wrong"] and thumbprint not in binding.has_served:
                binding.served = None
            elif not (self.world.switches["web_front_end_stale"] and binding.served):
                binding.served = leaf
                binding.has_served.add(thumbprint)

        self.world.later("web_front_end", serve)

    def _idle(self, hosting: Hosting) -> Hosting:
        site, shared = hosting.site, self.world.switches["web_slots_share_lock"]
        family = (each.site for each in self.hostings() if (each.site.group, each.site.app) == (site.group, site.app))
        if site.busy or (shared and any(each.busy for each in family)):
            raise web_error(409, "Cannot modify this site because another operation is in progress. Details: Update")
        return hosting

    def _occupy(self, hosting: Hosting, delay: str) -> None:
        hosting.site.busy = True
        self.world.later(delay, lambda: setattr(hosting.site, "busy", False))

    def _slowly(self, hosting: Hosting, delay: str, body: Json | None) -> Response:
        self._occupy(hosting, delay)
        end = self.world.now() + self.world.seconds(delay)
        return SlowResponse(body, lambda: time.sleep(max(end - time.time(), 0)))


def _site_id(group: Group, name: str, slot: str) -> str:
    return resource_id(group, KIND, name) + (f"/slots/{slot}" if slot else "")


def _managed(name: str) -> Json:
    return {"canonicalName": name, "keyVaultId": "", "keyVaultSecretName": ""}


def _plan(hosting: Hosting) -> Json:
    names = {"id": hosting.plan_id, "name": str(hosting.plan_id).rpartition("/")[2], "type": _PLANS}
    sku = {"tier": hosting.sku, "name": {"Dynamic": "Y1", "FlexConsumption": "FC1"}.get(hosting.sku or "", "S1")}
    kind = "app" if hosting.web else "functionapp"
    return {**names, "location": LOCATION, "kind": kind, "sku": sku, "properties": {"webSpace": hosting.webspace}}
