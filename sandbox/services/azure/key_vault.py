"""Key Vault's resource: what a vault holds, its access policies, and who can read a secret right now."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

from ...service import Service
from ...web import Json, Request, Response, route
from .arm import GROUP, SUB, ArmService, Group, InGroup, arm_error, not_found, page_in_scope, resource_id
from .entra import TENANT
from .identities import stable_guid
from .vault_objects import PKCS12, Certificate, Version
from .vault_policy import imported_policy

if TYPE_CHECKING:
    from ...world import World

KIND = "Microsoft.KeyVault/vaults"
VAULT = f"{GROUP}/providers/{KIND}/{{name}}"
HOST = re.compile(r"([a-z0-9-]+)\.(vault\.(?:azure\.net|azure\.cn|usgovcloudapi\.net))")
SECRETS_USER = "4633458b-17de-408a-b874-0445c86b69e6"
ASSIGNMENTS = "/providers/Microsoft.Authorization/roleAssignments"

_SECRET_URL = re.compile(rf"https://{HOST.pattern}(?::443)?/secrets/([a-z0-9-]+)(?:/([a-z0-9]+))?/?")
_READING_ROLES = (
    SECRETS_USER,
    "b86a8fe4-44ce-4948-aee5-eccb2c155cd7",  # Secrets Officer
    "00482a5a-887f-4fb3-b363-3b7fe8e74483",  # Administrator
    "db79e9a7-68ee-4b58-9aeb-b90e7c24fcba",  # Certificate User
)


class VaultSpec(InGroup):
    name: str
    rbac: bool = True  # read when the vault is first loaded
    secrets: dict[str, str] = {}
    certificates: dict[str, list[str]] = {}
    certificate_days: float = 90
    trusted: bool = True  # false: `certificates` are from an authority that nobody knows
    readers: list[str] = []  # principals that can already read every secret
    groups: dict[str, list[str]] = {}  # the members of those readers that are groups
    roles: dict[str, str] = {}  # by principal, the GUID of another role that it holds on the vault
    revoked: list[str] = []  # principals that lose every grant on this vault, at once
    policies: dict[str, dict[str, list[str]]] = {}  # by principal, the permissions of an access policy
    disabled: list[str] = []  # secrets whose newest version is disabled
    deleted: list[str] = []  # secrets and certificates that are soft-deleted
    tags: dict[str, dict[str, str]] = {}  # by secret or certificate, those of its newest version
    caller_access: bool | None = None  # whether the sandbox's own principal may use the vault; at first, true
    caller_policy: dict[str, list[str]] | None = None  # without `rbac`, that principal's permissions; at first, all


@dataclass(frozen=True)
class Fetched:
    status: str
    value: str | None = None
    version: str | None = None
    certificate: trustme.LeafCert | None = None
    is_pkcs12: bool = False
    is_made_with_ec: bool = False  # a scenario's certificates stand for RSA ones, whatever their keys are


@dataclass
class Vault:
    id: str
    name: str
    rbac: bool
    caller_access: bool = True
    secrets: dict[str, list[Version]] = field(default_factory=dict)  # by lower-case name, oldest first
    deleted: set[str] = field(default_factory=set)  # plain secrets
    certificates: dict[str, Certificate] = field(default_factory=dict)  # these two by lower-case name
    deleted_certificates: dict[str, Certificate] = field(default_factory=dict)
    caller_policy: dict[str, list[str]] | None = None
    policies: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    assignments: dict[str, Json] = field(default_factory=dict)  # by GUID
    groups: dict[str, list[str]] = field(default_factory=dict)
    acting: set[tuple[str, str]] = field(default_factory=set)  # (principal, lower-case scope), behind the two above

    def delete(self, name: str, now: int) -> None:
        """Soft-delete a plain secret, or a certificate with its secret."""
        self.secrets.pop(name.lower(), None)
        if certificate := self.certificates.pop(name.lower(), None):
            certificate.deleted_at = now
            self.deleted_certificates[name.lower()] = certificate
        else:
            self.deleted.add(name.lower())

    def recover(self, name: str) -> None:
        certificate = self.certificates[name.lower()] = self.deleted_certificates.pop(name.lower())
        certificate.deleted_at, certificate.in_transit = 0, False
        if certificate.merged:
            self.secrets[name.lower()] = certificate.merged

    def holds_deleted(self, name: str) -> bool:
        return name.lower() in self.deleted or name.lower() in self.deleted_certificates

    def is_current_url(self, url: str, name: str) -> bool:
        """Whether `url` is that of this vault's secret `name`, with no version."""
        parsed = _SECRET_URL.fullmatch(url.lower())
        return parsed is not None and parsed.group(1, 3, 4) == (self.name.lower(), name.lower(), None)

    def holders(self, principal: str) -> list[str]:
        """A principal and its groups."""
        return [principal.lower(), *(group for group, members in self.groups.items() if principal.lower() in members)]

    def assign(self, guid: str, scope: str, principal: str, role_id: str) -> Json:
        properties = {"roleDefinitionId": role_id, "principalId": principal.lower(), "scope": scope, "condition": None}
        self.assignments[guid.lower()] = {
            "id": f"{scope}{ASSIGNMENTS}/{guid}",
            "name": guid,
            "type": "Microsoft.Authorization/roleAssignments",
            "properties": {**properties, "principalType": "ServicePrincipal"},
        }
        return self.assignments[guid.lower()]

    def grants(self) -> set[tuple[str, str]]:
        if self.rbac:
            held = [item["properties"] for item in self.assignments.values()]
            reading = [item for item in held if item["roleDefinitionId"].endswith(_READING_ROLES)]
            return {(item["principalId"], item["scope"].lower()) for item in reading}
        return {
            (principal, self.id.lower())
            for principal, permissions in self.policies.items()
            if {"get", "all"} & {right.lower() for right in permissions.get("secrets", ())}
        }

    def wire(self) -> Json:
        policies = [{"tenantId": TENANT, "objectId": who, "permissions": what} for who, what in self.policies.items()]
        properties = {
            "tenantId": TENANT,
            "sku": {"family": "A", "name": "standard"},
            "accessPolicies": policies,
            "enableRbacAuthorization": self.rbac,
            "vaultUri": f"https://{self.name}.vault.azure.net/",
            "provisioningState": "Succeeded",
        }
        return {"id": self.id, "name": self.name, "type": KIND, "location": "eastus", "properties": properties}


def _pfx(leaf: trustme.LeafCert) -> str:
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    certificate = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
    archive = pkcs12.serialize_key_and_certificates(None, key, certificate, None, serialization.NoEncryption())
    return base64.b64encode(archive).decode()


class SecretFollower(Service):
    """A service that hears of each new version of a certificate's secret."""

    def secret_changed(self, vault: Vault, name: str) -> None:
        raise NotImplementedError


class KeyVault(ArmService):
    section = "key_vault"
    spec = list[VaultSpec]
    delays = {"vault_grant": 120.0}
    switches = {
        "vault_policy_add_replaces": "Adding to an access policy replaces the principal's permissions",
        "vault_policy_remove_drops_entry": "Removing one permission removes the principal's whole access policy",
        "vault_old_api_retired": "Key Vault refuses api-versions before 2026-02-01, as it will from 2027-02-27",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.vaults: dict[str, Vault] = {}  # by lower-case name

    def admit(self, request: Request) -> None:
        super().admit(request)
        if self.world.switches["vault_old_api_retired"] and request.query["api-version"] < "2026-02-01":
            raise arm_error(400, "SandboxApiVersionRetired", "Use api-version 2026-02-01 or later.")

    def load(self, spec: list[VaultSpec]) -> None:
        for given in spec:
            new = Vault(resource_id(given.group, KIND, given.name), given.name, given.rbac)
            vault = self.vaults.setdefault(given.name.lower(), new)
            if given.caller_access is not None:
                vault.caller_access = given.caller_access
            if given.caller_policy is not None:
                vault.caller_policy = given.caller_policy
            self._load_contents(vault, given)
            self._load_grants(vault, given)

    def _load_contents(self, vault: Vault, given: VaultSpec) -> None:
        for name, value in given.secrets.items():
            self.store(vault, name, value)
        for name, hosts in given.certificates.items():
            self._import(vault, name, hosts, given)
        for name, tags in given.tags.items():
            vault.secrets[name.lower()][-1].tags = tags
        for name in given.disabled:
            vault.secrets[name.lower()][-1].enabled = False
        for name in given.deleted:
            vault.delete(name, int(self.world.now()))

    def _import(self, vault: Vault, name: str, hosts: list[str], given: VaultSpec) -> None:
        certificate = vault.certificates.setdefault(name.lower(), Certificate(name, imported_policy(hosts)))
        issued = self.world.issue(
            *hosts, days=given.certificate_days, authority=None if given.trusted else trustme.CA()
        )
        earlier = max(len(certificate.versions), len(vault.secrets.get(name.lower(), [])))
        version = self.new_version(vault, name, earlier)
        version.value, version.content_type, version.certificate = _pfx(issued), PKCS12, issued
        version.hold(x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes()))
        certificate.versions.append(version)
        self.publish(vault, name, version)

    def _load_grants(self, vault: Vault, given: VaultSpec) -> None:
        vault.policies.update({principal.lower(): rights for principal, rights in given.policies.items()})
        vault.groups.update({group.lower(): list(map(str.lower, held)) for group, held in given.groups.items()})
        role = f"/subscriptions/{vault.id.split('/')[2]}/providers/Microsoft.Authorization/roleDefinitions/"
        for principal, guid in given.roles.items():
            vault.assign(stable_guid(vault.id + principal + guid), vault.id, principal, role + guid)
        for principal in map(str.lower, given.readers):
            if vault.rbac:
                vault.assign(stable_guid(vault.id + principal), vault.id, principal, role + SECRETS_USER)
            else:
                vault.policies.setdefault(principal, {"secrets": ["Get"]})
        for principal in map(str.lower, given.revoked):
            vault.policies.pop(principal, None)
            held = vault.assignments.items()
            vault.assignments = {guid: item for guid, item in held if item["properties"]["principalId"] != principal}
        if given.readers or given.policies or given.roles or given.revoked:
            vault.acting = vault.grants()

    def store(self, vault: Vault, name: str, value: str) -> Version:
        versions = vault.secrets.setdefault(name.lower(), [])
        versions.append(self.new_version(vault, name, len(versions)))
        versions[-1].value = value
        return versions[-1]

    def new_version(self, vault: Vault, name: str, earlier: int) -> Version:
        return Version(stable_guid(f"{vault.id}/{name}/{earlier}").replace("-", ""), "", int(self.world.now()))

    def publish(self, vault: Vault, name: str, version: Version) -> None:
        """Make a certificate's version the current one of its secret."""
        versions = vault.secrets.setdefault(name.lower(), [])
        versions.append(version)
        if len(versions) > 1:
            for follower in self.world.services(SecretFollower):
                follower.secret_changed(vault, name)

    def grants_changed(self, vault: Vault) -> None:
        """The vault obeys a grant, or a removal, only after a while."""
        then = vault.grants()

        def act() -> None:
            now = vault.grants()
            vault.acting = (vault.acting | (then & now)) & (then | now)

        self.world.later("vault_grant", act)

    def fetch(self, secret_url: str, principal_id: str | None) -> Fetched:
        """What another Azure service gets when it reads a secret as `principal_id`, in App Service's words."""
        parsed = _SECRET_URL.fullmatch(secret_url.lower())
        if not parsed:
            return Fetched("InvalidSyntax")
        if not principal_id:
            return Fetched("MSINotEnabled")
        vault_name, _suffix, name, wanted = parsed.groups()
        vault = self.vaults.get(vault_name)
        if vault is None:
            return Fetched("VaultNotFound")
        scopes = (vault.id.lower(), f"{vault.id.lower()}/secrets/{name}")
        if not any((holder, scope) in vault.acting for holder in vault.holders(principal_id) for scope in scopes):
            return Fetched("AccessToKeyVaultDenied")
        if name not in vault.secrets:
            return Fetched("SecretNotFound")
        version = next((item for item in reversed(vault.secrets[name]) if wanted in (None, item.id)), None)
        if version is None:
            return Fetched("SecretVersionNotFound")
        if not version.enabled:
            return Fetched("OtherReasons")
        is_pkcs12, is_ec = version.content_type == PKCS12, isinstance(version.key, ec.EllipticCurvePrivateKey)
        return Fetched("Resolved", version.value, version.id, version.certificate, is_pkcs12, is_ec)

    def find(self, group: Group, name: str) -> Vault:
        vault = self.vaults.get(name.lower())
        if vault is None or vault.id.lower() != resource_id(group, KIND, name).lower():
            raise not_found(group, KIND, name)
        return vault

    def resources(self) -> Iterable[Json]:
        return [vault.wire() for vault in self.vaults.values()]

    def state(self) -> Json:
        return {
            vault.name: {
                "secrets": {name: [item.id for item in versions] for name, versions in vault.secrets.items()},
                "policies": vault.policies,
                "assignments": sorted(
                    f"{item['principalId']} {item['scope'][len(vault.id) :] or '/'}"
                    for item in (assignment["properties"] for assignment in vault.assignments.values())
                ),
            }
            for vault in self.vaults.values()
        }

    @route("GET", f"{SUB}/providers/{KIND}")
    def list_vaults(self, request: Request) -> Response:
        return page_in_scope(request, self.resources())

    @route("GET", VAULT)
    def get(self, request: Request, group: Group, name: str) -> Response:
        return Response(200, self.find(group, name).wire())

    @route("PUT", VAULT + "/accessPolicies/(?P<verb>add|remove)")
    def change_policy(self, request: Request, group: Group, name: str, verb: str) -> Response:
        vault, switches = self.find(group, name), self.world.switches
        entries = ((request.json() or {}).get("properties") or {}).get("accessPolicies")
        if not entries or any(entry.get("tenantId") != TENANT or not entry.get("objectId") for entry in entries):
            raise arm_error(400, "BadRequest", "An invalid value was provided for 'accessPolicies'.")
        for entry in entries:
            principal = entry["objectId"].lower()
            forgets = switches["vault_policy_add_replaces" if verb == "add" else "vault_policy_remove_drops_entry"]
            held = {} if forgets else dict(vault.policies.get(principal, {}))
            for kind, rights in (entry.get("permissions") or {}).items():
                old = held.get(kind, [])
                if verb == "add":
                    held[kind] = old + [right for right in rights if right.lower() not in map(str.lower, old)]
                else:
                    held[kind] = [right for right in old if right not in rights]  # letter case counts here
            vault.policies[principal] = held
            if not any(held.values()):
                del vault.policies[principal]
        self.grants_changed(vault)
        policies = {"accessPolicies": vault.wire()["properties"]["accessPolicies"]}
        return Response(
            200, {"id": f"{vault.id}/accessPolicies/", "type": f"{KIND}/accessPolicies", "properties": policies}
        )
