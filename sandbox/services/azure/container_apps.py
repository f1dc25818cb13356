"""Container Apps: apps, their updates and host names, and the sites that they serve."""

from __future__ import annotations

import hashlib
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from typing import TYPE_CHECKING

import trustme

from ...service import ScenarioError, Site
from ...web import Json, Refusal, Request, Response, merge_patch, route
from ..internet import PublicDns, Servers
from . import cors
from .arm import (
    GROUP,
    SUB,
    ArmService,
    Group,
    arm_error,
    check_signature,
    not_found,
    page,
    page_in_scope,
    resource_id,
    signed_url,
)
from .container_issuance import plant
from .container_model import (
    APPS,
    ENVIRONMENTS,
    App,
    AppSpec,
    ContainerAppsSpec,
    DomainSpec,
    Environment,
    EnvironmentSpec,
    Route,
    default_ingress,
    verification_id,
)

if TYPE_CHECKING:
    from ...world import World

_APP = GROUP + f"/providers/{APPS}/{{name}}"
_OPERATIONS = "/providers/Microsoft.App/locations/eastus/containerappOperation"
_HOST = re.compile(r"(\*\.)?([a-z0-9-]{1,63}\.)+[a-z0-9-]{2,63}")


class ContainerApps(ArmService):
    section = "container_apps"
    spec = ContainerAppsSpec
    delays = {"app_write": 13.0, "azure_dns_cache": 0.0}
    switches = {
        "app_reads_lag": "For a moment after a PATCH, a GET shows the old values and the old Succeeded",
        "app_rechecks_dns": "Each PATCH checks the asuid record of the names already on the app too",
        "app_keeps_empty_domains": "customDomains reads [] and not null once the last name is removed",
        "app_patch_replaces_tags": "A PATCH replaces the tags whole, and stores a null as an empty value",
        "app_patch_ignores_null_tags": "A null in a PATCH does not remove a tag",
        "app_update_fails": "An accepted PATCH is stored, but its operation ends Failed",
        "analysis_needs_address": "The host name analysis passes only if the name also points at the app",
        **cors.SWITCHES,
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.environments: dict[str, Environment] = {}
        self.apps: dict[str, App] = {}
        self.issuance: dict[str, float | str] = {}
        self._operations: dict[str, Json] = {}
        self._first_looked: dict[str, float] = {}
        self._default_certificates: dict[str, trustme.LeafCert] = {}

    def load(self, spec: ContainerAppsSpec) -> None:
        self.issuance.update(spec.issuance)
        for given in spec.environments:
            environment = self._add_environment(given)
            plant(self.world, environment, given, self.issuance)
            for each in given.routes:
                environment.routes[each.name] = Route(each.name, environment, _entries(environment, each.domains))
        for app in spec.apps:
            self._add_app(app)

    def _add_environment(self, spec: EnvironmentSpec) -> Environment:
        key = resource_id(spec.group, ENVIRONMENTS, spec.name).lower()
        if key not in self.environments:
            tag = hashlib.sha256(key.encode()).hexdigest()[:8]
            spec.default_domain = spec.default_domain or f"calmsea-{tag}.eastus.azurecontainerapps.io"
            spec.static_ip = (
                spec.static_ip or f"{'10.0.0' if spec.internal else '203.0.113'}.{200 + len(self.environments)}"
            )
            self.environments[key] = Environment(spec)
            if spec.internal:  # its address is in a virtual network, which the internet can't reach
                self.world.service(Servers).silent.add(spec.static_ip)
            self._default_certificates[key] = self.world.issue(f"*.{spec.default_domain}", days=365)
            self.world.service(PublicDns).publish(
                spec.default_domain, f"*.{spec.default_domain}", "A", [spec.static_ip]
            )
        return self.environments[key]

    def _add_app(self, spec: AppSpec) -> None:
        """An app that is loaded again is replaced, as a full deployment would replace it."""
        local = (each for each in self.environments.values() if each.spec.group.subscription == spec.group.subscription)
        environment = next((each for each in local if each.spec.name == spec.environment), None)
        if environment is None:
            raise ScenarioError(f"the app {spec.name} is in the environment {spec.environment}, which is not described")
        domains = _entries(environment, spec.domains)
        ingress = None if spec.ingress is None else {**spec.ingress, "customDomains": domains or None}
        app = App(spec, environment, self._stored_ingress(ingress, ingress))
        if old := self.apps.get(app.id.lower()):
            old.environment.apps.remove(old)
        self.apps[app.id.lower()] = app
        environment.apps.append(app)

    def resources(self) -> Iterable[Json]:
        for app in self.apps.values():
            yield {"id": app.id, "name": app.name, "type": APPS, "location": "eastus"}
        yield from (environment.wire() for environment in self.environments.values())

    def state(self) -> Json:
        apps = {
            app.name: {
                "state": app.state,
                "revision": app.revision,
                "fqdn": app.fqdn,
                "tags": app.tags,
                "verification_id": verification_id(app.group),
                **app.properties,
            }
            for app in self.apps.values()
        }
        environments = {
            each.spec.name: {
                "static_ip": each.spec.static_ip,
                "certificates": {
                    certificate.name: certificate.properties for certificate in each.certificates.values()
                },
            }
            for each in self.environments.values()
        }
        return {"apps": apps, "environments": environments} if environments else {}

    def site(self, address: str, name: str) -> Site | None:
        """The ingress is Envoy, where an exact name comes before any app's wildcard."""
        for key, environment in self.environments.items():
            if environment.spec.static_ip != address or environment.spec.internal:
                continue
            for app in sorted(environment.holders, key=lambda app: name not in app.served_domains):
                if app.serving and app.serving.get("external"):
                    leaf = self._default_certificates[key] if name == app.fqdn else _bound_leaf(app, name)
                    if leaf:
                        return Site(leaf, lambda request: _respond(app, request))  # noqa: B023
        return None

    def environment_at(self, group: Group, name: str) -> Environment:
        if not (environment := self.environments.get(resource_id(group, ENVIRONMENTS, name).lower())):
            message = f"Failed to perform the operation, because the parent resource '{name}' could not be found."
            raise arm_error(404, "ParentResourceNotFound", message)
        return environment

    def sees(self, name: str) -> bool:
        """Whether Azure's resolver has got over its cached miss for `name`."""
        since = self._first_looked.setdefault(name, self.world.now())
        return self.world.now() - since >= self.world.seconds("azure_dns_cache")

    @route("GET", GROUP + f"/providers/{ENVIRONMENTS}/{{name}}")
    def get_environment(self, request: Request, group: Group, name: str) -> Response:
        if not (environment := self.environments.get(resource_id(group, ENVIRONMENTS, name).lower())):
            raise not_found(group, ENVIRONMENTS, name)
        return Response(200, environment.wire())

    @route("GET", f"{SUB}/providers/{ENVIRONMENTS}")
    @route("GET", f"{GROUP}/providers/{ENVIRONMENTS}")
    def list_environments(self, request: Request, group: Group | None = None) -> Response:
        return page_in_scope(request, (environment.wire() for environment in self.environments.values()))

    @route("GET", GROUP + f"/providers/{ENVIRONMENTS}/{{name}}/httpRouteConfigs")
    def list_routes(self, request: Request, group: Group, name: str) -> Response:
        return page(request, [each.wire() for each in self.environment_at(group, name).routes.values()])

    @route("GET", f"{SUB}/providers/{APPS}")
    @route("GET", f"{GROUP}/providers/{APPS}")
    def list_apps(self, request: Request, group: Group | None = None) -> Response:
        return page_in_scope(request, (app.wire() for app in self.apps.values()))

    @route("GET", _APP)
    def get_app(self, request: Request, group: Group, name: str) -> Response:
        app = self._app(group, name)
        return Response(200, app.stale or app.wire())

    @route("POST", _APP + "/listSecrets", reads=True)
    def list_secrets(self, request: Request, group: Group, name: str) -> Response:
        return Response(200, {"value": self._app(group, name).properties["configuration"].get("secrets") or []})

    @route("PATCH", _APP)
    @route("PUT", _APP)
    def update_app(self, request: Request, group: Group, name: str) -> Response:
        app = self._app(group, name)
        if app.operation:
            message = (
                f"Cannot modify a container app '{name}' because there is an active provisioning operation "
                f"in progress. OperationId: '{app.operation}'."
            )
            raise arm_error(409, "ContainerAppOperationInProgress", message)
        sent = (request.json() or {}).get("properties") or {}
        base = {"configuration": {}, "template": {}} if request.method == "PUT" else app.properties
        merged = merge_patch(base, {key: sent[key] for key in base if sent.get(key)})
        configuration = merged["configuration"] = dict(merged["configuration"])
        for secret in configuration.get("secrets") or ():
            if not secret.get("value") and not secret.get("keyVaultUrl"):
                message = f"Container app secret(s) with name(s) '{secret['name']}' are invalid: value is required."
                raise arm_error(400, "ContainerAppSecretInvalid", message)
        sent_ingress = (sent.get("configuration") or {}).get("ingress")
        configuration["ingress"] = self._stored_ingress(configuration.get("ingress"), sent_ingress)
        for entry in (configuration["ingress"] or {}).get("customDomains") or ():
            self._check_domain(app, entry)
        tags = _tags_after(app, request, self.world.switches)
        operation = self._begin(app, merged)
        app.tags = tags
        path = f"/subscriptions/{group.subscription}{_OPERATIONS}"
        headers = {
            "Azure-AsyncOperation": signed_url(request, f"{path}Statuses/{operation}", azureAsyncOperation="true")
        }
        if request.method == "PUT":
            return Response(201, app.wire(), headers)
        return Response(202, None, {**headers, "Location": signed_url(request, f"{path}Results/{operation}")})

    @route("GET", f"{SUB}{_OPERATIONS}(?P<kind>Statuses|Results)/{{operation}}")
    def get_operation(self, request: Request, kind: str, operation: str) -> Response:
        check_signature(request)
        if not (status := self._operations.get(operation)):
            raise arm_error(404, "OperationNotFound", f"The operation '{operation}' was not found.")
        if kind == "Results":
            return Response(202, None, {"Location": request.url}) if status["status"] == "InProgress" else Response(200)
        return Response(200, {"id": request.path, "name": operation, **status})

    @route("POST", _APP + "/listCustomHostNameAnalysis", reads=True)
    def analyse(self, request: Request, group: Group, name: str) -> Response:
        app, host = self._app(group, name), request.query.get("customHostname", "").lower()
        dns, holder = self.world.service(PublicDns), app.environment.holder(host)
        body: Json = {
            "isHostnameAlreadyVerified": False,
            "customDomainVerificationTest": "Passed",
            "hasConflictOnManagedEnvironment": holder not in (None, app),
            "conflictWithEnvironmentCustomDomain": _in_suffix(app, host),
            **({"conflictingContainerAppResourceId": holder.id} if holder and holder is not app else {}),
        }
        failure = self._ownership_failure(app, host)
        if not failure:
            body["cNameRecords"] = [target] if (target := dns.cname(host)) else []
            body |= {"txtRecords": [], "aRecords": dns.addresses(host), "alternateTxtRecords": dns.texts(_asuid(host))}
            if self.world.switches["analysis_needs_address"] and app.environment.spec.static_ip not in body["aRecords"]:
                failure = {"code": "InvalidCustomHostNameValidation", "message": f"'{host}' does not lead to the app."}
        if failure:
            body |= {"customDomainVerificationTest": "Failed", "customDomainVerificationFailureInfo": failure}
        return Response(200, body)

    def _app(self, group: Group, name: str) -> App:
        if not (app := self.apps.get(resource_id(group, APPS, name).lower())):
            raise not_found(group, APPS, name)
        return app

    def _stored_ingress(self, merged: Json | None, sent: Json | None) -> Json | None:
        if merged is None:
            return None
        policy = cors.stored_policy(merged.get("corsPolicy"), (sent or {}).get("corsPolicy"), self.world.switches)
        ingress = {**default_ingress(), **merged, "corsPolicy": policy}
        domains = ingress["customDomains"]
        if domains is not None and not (isinstance(domains, list) and all(isinstance(d, dict) for d in domains)):
            errors = {"$.customDomains": ["The JSON value could not be converted."]}
            raise Refusal(400, {"title": "One or more validation errors occurred.", "status": 400, "errors": errors})
        if domains:
            ingress["customDomains"] = [
                {"certificateId": None, "bindingType": "Disabled", **entry} for entry in domains
            ]
        elif not self.world.switches["app_keeps_empty_domains"]:
            ingress["customDomains"] = None
        return ingress

    def _ownership_failure(self, app: App, host: str) -> Json | None:
        if not _HOST.fullmatch(host):
            return {"code": "InvalidHostName", "message": f"Invalid host name '{host}'."}
        if app.environment.spec.internal:
            return None
        wanted = verification_id(app.group)
        if wanted in self.world.service(PublicDns).texts(_asuid(host)) and self.sees(_asuid(host)):
            return None
        message = f"A TXT record pointing from {_asuid(host)} to {wanted} was not found."
        return {"code": "InvalidCustomHostNameValidation", "message": message}

    def _check_domain(self, app: App, entry: Json) -> None:
        host, environment = str(entry.get("name")).lower(), app.environment
        if entry["bindingType"] not in ("Disabled", "SniEnabled", "Auto"):
            raise arm_error(400, "ContainerAppInvalidSchema", "Invalid request body. Path: $[0].bindingType.")
        checked = host not in app.domains or self.world.switches["app_rechecks_dns"]
        if checked and (failure := self._ownership_failure(app, host)):
            raise arm_error(400, failure["code"], failure["message"])
        if entry == app.domains.get(host):
            return
        # Azure's codes for these two are not known, so a client must not match on them.
        if environment.holder(host) not in (None, app) or _in_suffix(app, host):
            raise arm_error(400, "SandboxHostNameConflict", "A custom domain is already in use in the environment.")
        certificate = environment.certificates.get((entry["certificateId"] or "").lower())
        if not certificate and (entry["certificateId"] or entry["bindingType"] == "SniEnabled"):
            raise arm_error(400, "CertificateNotFound", f"Certificate '{entry['certificateId']}' was not found.")
        if certificate and entry["bindingType"] == "SniEnabled":
            if certificate.state != "Succeeded":
                message = f"Certificate '{certificate.name}' is not in succeeded provisioning state."
                raise arm_error(400, "CertificateProvisioningError", message)
            names = {certificate.properties["subjectName"], *certificate.properties.get("subjectAlternativeNames", ())}
            if not names & {host, "*." + host.partition(".")[2]}:
                raise arm_error(400, "SandboxCertificateMismatch", f"'{certificate.name}' does not cover '{host}'.")

    def _begin(self, app: App, properties: Json) -> str:
        operation = app.operation = str(uuid.uuid4())
        started = datetime.fromtimestamp(self.world.now(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%f0")
        status = self._operations[operation] = {"status": "InProgress", "startTime": started}
        if self.world.switches["app_reads_lag"]:
            app.stale = app.wire()
            self.world.later(self.world.delays["app_write"] / 4, lambda: setattr(app, "stale", None))
        app.revision += properties["template"] != app.properties["template"]
        app.accept(properties)
        app.state = "InProgress"
        fails = self.world.switches["app_update_fails"]

        def finish() -> None:
            app.operation = None
            app.state = status["status"] = "Failed" if fails else "Succeeded"
            if fails:
                status["error"] = {"code": "ContainerAppOperationError", "message": "Failed to provision the app."}
            else:
                app.put_in_force()

        self.world.later("app_write", finish)
        return operation


def _entries(environment: Environment, given: list[DomainSpec]) -> list[Json]:
    ids = {certificate.name: certificate.id for certificate in environment.certificates.values()}
    if unknown := {domain.certificate for domain in given if domain.certificate} - ids.keys():
        raise ScenarioError(f"the environment {environment.spec.name} has no certificate {min(unknown)}")
    return [
        {
            "name": domain.name,
            "certificateId": ids.get(domain.certificate or ""),
            "bindingType": domain.binding or ("SniEnabled" if domain.certificate else "Disabled"),
        }
        for domain in given
    ]


def _tags_after(app: App, request: Request, switches: Mapping[str, bool]) -> dict[str, str]:
    """Resource Manager allows 50 tags, each with a value of up to 256 characters."""
    kept = {} if request.method == "PUT" else app.tags
    sent = (request.json() or {}).get("tags") or {}
    if sent and switches["app_patch_replaces_tags"]:
        kept, sent = {}, {name: value or "" for name, value in sent.items()}
    if switches["app_patch_ignores_null_tags"]:
        sent = {name: value for name, value in sent.items() if value is not None}
    tags: dict[str, str] = merge_patch(kept, sent)
    if len(tags) > 50:
        raise arm_error(400, "InvalidTagCount", f"Too many tags were specified. Requested tag count: '{len(tags)}'.")
    if any(len(value) > 256 for value in tags.values()):
        raise arm_error(400, "InvalidTagValueLength", "Tag value too large. Maximum allowed length is '256'.")
    return tags


def _asuid(host: str) -> str:
    return "asuid." + host.removeprefix("*.")


def _in_suffix(app: App, host: str) -> bool:
    return bool(app.environment.spec.dns_suffix) and str(app.environment.spec.dns_suffix) in host


def _bound_leaf(app: App | Route, name: str) -> trustme.LeafCert | None:
    entry = app.served_domains.get(name) or app.served_domains.get("*." + name.partition(".")[2]) or {}
    if entry.get("bindingType") == "Auto":
        return next((each.leaf for each in app.environment.managed(name) if each.leaf), None)
    certificate = app.environment.certificates.get((entry.get("certificateId") or "").lower())
    return certificate.leaf if certificate and entry["bindingType"] == "SniEnabled" else None


def _respond(app: App | Route, request: Request) -> Response:
    response = Response(404, "This app is stopped.\n") if app.stopped else Response(200, f"container app {app.name}\n")
    return cors.with_cors((app.serving or {}).get("corsPolicy"), request, response)
