"""The state of Container Apps: environments, their certificates, and apps."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

import trustme

from ...service import Spec
from ...web import Json
from .arm import Group, InGroup, resource_id
from .entra import SUBSCRIPTION

ENVIRONMENTS = "Microsoft.App/managedEnvironments"
APPS = "Microsoft.App/containerApps"
LOCATION = "East US"
_FIRST_SEED = "one id for each subscription"  # stored scenarios have records with the id that this gives


class ManagedCertificateSpec(Spec):
    name: str
    subject: str
    state: Literal["Succeeded", "Pending", "Failed"] = "Succeeded"
    validation: Literal["CNAME", "HTTP", "TXT"] = "CNAME"
    days_left: float = 180


class CertificateSpec(Spec):
    name: str
    names: list[str]
    days_left: float = 90


class DomainSpec(Spec):
    name: str
    certificate: str | None = None  # a certificate's name in the environment
    binding: Literal["Disabled", "SniEnabled", "Auto"] | None = None  # by default SniEnabled if it has one


class RouteSpec(Spec):
    """An HTTP route of an environment, which holds names as an app does."""

    name: str
    domains: list[DomainSpec] = []


class EnvironmentSpec(InGroup):
    name: str
    static_ip: str = ""
    default_domain: str = ""
    internal: bool = False
    dns_suffix: str | None = None
    principal_id: str | None = None  # of its system-assigned identity
    identities: list[str] = []  # resource ids of its user-assigned ones
    managed_certificates: list[ManagedCertificateSpec] = []
    certificates: list[CertificateSpec] = []
    routes: list[RouteSpec] = []


class AppSpec(InGroup):
    name: str
    environment: str  # the name of one in the same subscription
    domains: list[DomainSpec] = []
    secrets: dict[str, str] = {}
    variables: dict[str, str] = {}
    ingress: dict[str, Any] | None = {}  # wire JSON, over the defaults; null for none
    state: Literal["Succeeded", "Failed"] = "Succeeded"
    stopped: bool = False
    tags: dict[str, str] = {}


class ContainerAppsSpec(Spec):
    environments: list[EnvironmentSpec] = []
    apps: list[AppSpec] = []
    issuance: dict[str, float | Literal["fail"]] = {}  # for one subject: its own seconds, or a failure


def verification_id(group: Group) -> str:
    """What proves a name to Container Apps and App Service. Each subscription has its own."""
    seed = _FIRST_SEED if group.subscription == SUBSCRIPTION else group.subscription
    return hashlib.sha256(seed.encode()).hexdigest().upper()


VERIFICATION_ID = verification_id(Group(SUBSCRIPTION, ""))


@dataclass
class Certificate:
    id: str
    properties: Json
    leaf: trustme.LeafCert | None = None
    tags: Json | None = None

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def managed(self) -> bool:
        return "/managedCertificates/" in self.id

    @property
    def state(self) -> str:
        return str(self.properties["provisioningState"])

    def wire(self, prefixed: bool = False) -> Json:
        kind = f"{ENVIRONMENTS}/{self.id.split('/')[-2]}"
        names = {"id": self.id, "name": self.name, "type": kind, "location": LOCATION}
        subject = {"subjectName": f"CN={self.properties['subjectName']}"} if prefixed and self.managed else {}
        return {**names, **({"tags": self.tags} if self.tags else {}), "properties": self.properties | subject}


@dataclass
class Environment:
    spec: EnvironmentSpec
    certificates: dict[str, Certificate] = field(default_factory=dict)  # by lower-case id
    lingering: list[Certificate] = field(default_factory=list)  # deleted, but still in the list
    apps: list[App] = field(default_factory=list)
    routes: dict[str, Route] = field(default_factory=dict)

    @property
    def holders(self) -> list[App | Route]:
        return [*self.apps, *self.routes.values()]

    @property
    def id(self) -> str:
        return resource_id(self.spec.group, ENVIRONMENTS, self.spec.name)

    def holder(self, name: str) -> App | Route | None:
        return next((app for app in self.holders if name in app.domains), None)

    def managed(self, subject: str) -> list[Certificate]:
        found = self.certificates.values()
        return [each for each in found if each.properties["subjectName"] == subject and each.managed]

    def wire(self) -> Json:
        spec = self.spec
        kinds = ["SystemAssigned"] * bool(spec.principal_id) + ["UserAssigned"] * bool(spec.identities)
        identity = {"type": ", ".join(kinds), "principalId": spec.principal_id}
        return {
            "id": self.id,
            "name": spec.name,
            "type": ENVIRONMENTS,
            "location": LOCATION,
            **({"identity": {**identity, "userAssignedIdentities": {i: {} for i in spec.identities}}} if kinds else {}),
            "properties": {
                "provisioningState": "Succeeded",
                "defaultDomain": spec.default_domain,
                "staticIp": spec.static_ip,
                "publicNetworkAccess": "Disabled" if spec.internal else "Enabled",
                "vnetConfiguration": {"internal": True} if spec.internal else None,
                "customDomainConfiguration": {
                    "customDomainVerificationId": verification_id(self.spec.group),
                    "dnsSuffix": spec.dns_suffix,
                },
            },
        }


def default_ingress() -> Json:
    unset = (
        "customDomains ipSecurityRestrictions corsPolicy clientCertificateMode stickySessions additionalPortMappings"
    )
    return {
        "external": True,
        "targetPort": 80,
        "exposedPort": 0,
        "transport": "Auto",
        "traffic": [{"weight": 100, "latestRevision": True}],
        "allowInsecure": False,
        **dict.fromkeys(unset.split()),
    }


class App:
    """`properties` is what was last accepted; `serving` is the ingress that the last finished update put in force."""

    def __init__(self, spec: AppSpec, environment: Environment, ingress: Json | None) -> None:
        self.name, self.group, self.environment = spec.name, spec.group, environment
        self.id = resource_id(spec.group, "Microsoft.App/containerapps", spec.name)
        self.state: str = spec.state
        self.stopped = spec.stopped
        self.tags = dict(spec.tags)
        self.revision = 1
        self.operation: str | None = None
        self.stale: Json | None = None  # what a GET shows while reads lag behind a write
        variables = [{"name": name, "value": value} for name, value in spec.variables.items()]
        self.accept(
            {
                "configuration": {
                    "secrets": [{"name": name, "value": value} for name, value in spec.secrets.items()] or None,
                    "activeRevisionsMode": "Single",
                    "ingress": ingress,
                    "registries": None,
                    "dapr": None,
                    "maxInactiveRevisions": 100,
                    "service": None,
                },
                "template": {"containers": [{"name": spec.name, "image": "example/app:1", "env": variables}]},
            }
        )
        self.put_in_force()

    def accept(self, properties: Json) -> None:
        self.properties = properties
        self.ingress: Json | None = properties["configuration"].get("ingress")
        self.domains = _by_name(self.ingress)

    def put_in_force(self) -> None:
        self.serving, self.served_domains = self.ingress, self.domains

    @property
    def fqdn(self) -> str:
        hidden = "" if (self.ingress or {}).get("external") else ".internal"
        return f"{self.name}{hidden}.{self.environment.spec.default_domain}"

    def wire(self) -> Json:
        revision, configuration = f"{self.name}--{self.revision:07}", self.properties["configuration"]
        secrets = [{"name": secret["name"]} for secret in configuration.get("secrets") or ()]
        return {
            "id": self.id,
            "name": self.name,
            "type": APPS,
            "location": LOCATION,
            **({"tags": dict(self.tags)} if self.tags else {}),
            "identity": {"type": "None"},
            "properties": {
                "provisioningState": self.state,
                "runningStatus": "Stopped" if self.stopped else "Running",
                "managedEnvironmentId": self.environment.id,
                "environmentId": self.environment.id,
                "workloadProfileName": "Consumption",
                "latestRevisionName": revision,
                "latestReadyRevisionName": revision,
                "latestRevisionFqdn": f"{revision}.{self.environment.spec.default_domain}",
                "customDomainVerificationId": verification_id(self.group),
                **self.properties,
                "configuration": {
                    **configuration,
                    "secrets": secrets or None,
                    "ingress": self.ingress and {**self.ingress, "fqdn": self.fqdn},
                },
            },
        }


class Route:
    stopped = False

    def __init__(self, name: str, environment: Environment, domains: list[Json]) -> None:
        self.name, self.environment, self.id = name, environment, f"{environment.id}/httpRouteConfigs/{name}"
        self.fqdn = f"{name}.{environment.spec.default_domain}"
        self.serving: Json = {**default_ingress(), "customDomains": domains}
        self.domains = self.served_domains = _by_name(self.serving)

    def wire(self) -> Json:
        properties = {"provisioningState": "Succeeded", "fqdn": self.fqdn, "customDomains": [*self.domains.values()]}
        kind = f"{ENVIRONMENTS}/httpRouteConfigs"
        return {"id": self.id, "name": self.name, "type": kind, "properties": {**properties, "rules": []}}


def _by_name(ingress: Json | None) -> dict[str, Json]:
    return {entry["name"].lower(): entry for entry in (ingress or {}).get("customDomains") or ()}
