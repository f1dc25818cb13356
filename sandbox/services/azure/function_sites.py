"""One function app or slot: its settings, its identities, and how the platform resolves its references."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...service import Surroundings
from ...web import Json, Request, Response
from .arm import ArmService, Group, resource_id
from .entra import TENANT
from .identities import Identities
from .key_vault import Fetched, KeyVault

KIND = "Microsoft.Web/sites"
SYSTEM = "SystemAssigned"

_BY_NAME = r"VaultName=([^;]+);SecretName=([^;]+)(?:;SecretVersion=([^;]*))?"
_DETAILS = {
    "Resolved": "Reference has been successfully resolved.",
    "AccessToKeyVaultDenied": "Key Vault reference was not able to be resolved because site was denied access.",
}


def resolve(world: Surroundings, value: str, principal: str | None) -> Fetched | None:
    """None for a value that the platform does not take for a reference."""
    strict = world.switches["app_reference_strict"]
    flags = 0 if strict else re.IGNORECASE
    text = value if strict else value.replace(" ", "")
    if not re.match(r"@Microsoft\.KeyVault\(.*\)$", text, flags):
        return None
    inner = text[text.index("(") + 1 : -1]
    if found := re.fullmatch(_BY_NAME, inner, flags):
        url = f"https://{found[1]}.vault.azure.net/secrets/{found[2]}/{found[3] or ''}"
    elif (found := re.fullmatch(r"SecretUri=(.+)", inner, flags)) and not (strict and inner.endswith("/")):
        url = found[1]
    else:
        return Fetched("InvalidSyntax")
    return world.service(KeyVault).fetch(url, principal)


class SitePart(ArmService):
    """A service that keeps another part of each site, such as its host names."""

    def describe(self, site: FunctionSite, wire: Json) -> None:
        """Add its part to the site's resource."""

    def configure(self, site: FunctionSite, given: Json) -> None:
        """Take this part's share of a `config/web` that was sent."""

    def configuration(self, site: FunctionSite) -> Json:
        """Its properties of `config/web`."""
        return {}

    def patch(self, site: FunctionSite, properties: Json) -> bool:
        """Apply a PATCH of the site that is about its part, and say whether this was one."""
        return False

    def decorate(self, site: FunctionSite, request: Request, response: Response) -> Response:
        """What a visitor gets, where the app itself would answer `response`."""
        return response


@dataclass
class FunctionSite:
    world: Surroundings
    group: Group
    app: str
    slot: str
    plan: str
    settings: dict[str, str] = field(default_factory=dict)
    connection_strings: dict[str, str] = field(default_factory=dict)
    connection_types: dict[str, str] = field(default_factory=dict)  # Custom where there is none
    needs: set[str] = field(default_factory=set)  # lower-case names of the settings that its code reads
    system_principal: str | None = None
    user_identities: list[str] = field(default_factory=list)
    reference_identity: str | None = None
    fetched: dict[str, tuple[str, Fetched]] = field(default_factory=dict)  # what the app runs with
    reported: dict[str, tuple[str, Fetched]] = field(default_factory=dict)  # what the API says, which lags
    connections: dict[str, tuple[str, Fetched]] = field(default_factory=dict)  # the fetched connection strings
    reported_connections: dict[str, tuple[str, Fetched]] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    restarts: int = 0
    busy: bool = False  # an accepted write has yet to take effect

    @property
    def id(self) -> str:
        return resource_id(self.group, KIND, self.app) + (f"/slots/{self.slot}" if self.slot else "")

    @property
    def host(self) -> str:
        return (self.app + (f"-{self.slot}" if self.slot else "") + ".azurewebsites.net").lower()

    @property
    def healthy(self) -> bool:
        """An unresolved reference reaches the code as literal text."""
        return all(result.status == "Resolved" for _value, result in self.connections.values()) and all(
            name in self.fetched and self.fetched[name][1].status == "Resolved"
            for name, value in self.settings.items()
            if name.lower() in self.needs and value.strip().lower().startswith("@microsoft.keyvault")
        )

    def principal(self) -> str | None:
        chosen = (self.reference_identity or SYSTEM).lower()
        if chosen == SYSTEM.lower():
            return self.system_principal
        attached = chosen in map(str.lower, self.user_identities)
        return self.world.service(Identities).principal_of(chosen) if attached else None

    def fetch(self, keep: str = "") -> None:
        """Resolve every reference again, except those whose status is `keep`."""
        results = {name: (value, resolve(self.world, value, self.principal())) for name, value in self.settings.items()}
        kept = {name: entry for name, entry in self.fetched.items() if entry[1].status == keep}
        self.fetched = {name: (value, result) for name, (value, result) in results.items() if result} | kept
        kept = {name: entry for name, entry in self.connections.items() if entry[1].status == keep}
        self.connections = {
            name: (value, result)
            for name, value in self.connection_strings.items()
            if (result := resolve(self.world, value, self.principal()))
        } | kept

    def refetch(self, keep: str = "") -> None:
        self.fetch(keep)
        outcome, connections = self.fetched, self.connections
        if not self.world.switches["app_status_stale"]:
            self.reported = {name: (value, Fetched("Initialized")) for name, (value, _result) in outcome.items()}
            self.reported_connections = {name: (each[0], Fetched("Initialized")) for name, each in connections.items()}

        def report() -> None:
            if self.fetched is outcome or self.world.switches["app_status_stale"]:
                self.reported, self.reported_connections = outcome, connections

        self.world.later("app_reference_status", report)

    def restart(self) -> None:
        self.restarts += 1
        self.refetch()

    def statuses(self, kind: str) -> dict[str, Json]:
        if self.world.switches["app_retries_denied"] and self.reported is self.fetched:
            self.fetch(keep="Resolved")
            self.reported, self.reported_connections = self.fetched, self.connections
        return {
            name: {
                "reference": value,
                "status": result.status,
                "identityType": "UserAssigned" if "/" in (self.reference_identity or "") else SYSTEM,
                "details": _DETAILS.get(result.status),
                "source": "KeyVault",
                "activeVersion": result.version,
            }
            for name, (value, result) in (self.reported if kind == "appsettings" else self.reported_connections).items()
        }

    def wire(self) -> Json:
        wire = self._own_wire()
        for part in self.world.services(SitePart):
            part.describe(self, wire)
        return wire

    def _own_wire(self) -> Json:
        default = None if self.world.switches["app_reference_identity_null"] else SYSTEM
        hosted = self.plan == "container_apps"
        environment = resource_id(self.group, "Microsoft.App/managedEnvironments", "functions")
        return {
            "id": self.id,
            "name": self.app + (f"/{self.slot}" if self.slot else ""),
            "type": KIND + ("/slots" if self.slot else ""),
            "kind": "functionapp" if self.plan == "consumption" else "functionapp,linux",
            "location": "East US",
            **({"tags": dict(self.tags)} if self.tags else {}),
            **self._identity(),
            "properties": {
                "name": self.app + (f"({self.slot})" if self.slot else ""),
                "state": "Running",
                "resourceGroup": self.group.name,
                "defaultHostName": self.host,
                "hostNames": [self.host],
                "reserved": self.plan != "consumption",
                "sku": {"consumption": "Dynamic", "flex": "FlexConsumption"}.get(self.plan),
                "serverFarmId": None if hosted else resource_id(self.group, "Microsoft.Web/serverfarms", self.app),
                "managedEnvironmentId": environment if hosted else None,
                "keyVaultReferenceIdentity": self.reference_identity or default,
                "siteConfig": {"linuxFxVersion": "", "appSettings": None},
            },
        }

    def _identity(self) -> Json:
        kinds = [kind for kind, has in ((SYSTEM, self.system_principal), ("UserAssigned", self.user_identities)) if has]
        block: Json = {"type": ", ".join(kinds)}
        if self.system_principal:
            block.update(tenantId=TENANT, principalId=self.system_principal)
        if self.user_identities:
            attachment = self.world.service(Identities).attachment
            block["userAssignedIdentities"] = {
                key.replace("/resourceGroups/", "/resourcegroups/"): attachment(key) for key in self.user_identities
            }
        return {"identity": block} if kinds else {}
