"""Views of a key vault and of its role assignments: who may read which secret. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._task import Json
from ..arm import dig, same_id
from ..ids import ResourceId

VAULTS = "Microsoft.KeyVault/vaults"
EVERY_SECRET = "*"  # stands among the names of secrets for the whole vault
SECRETS_USER = "4633458b-17de-408a-b874-0445c86b69e6"

Permissions = dict[str, list[str]]  # of an access policy, by kind: secrets, keys or certificates

_READING_ROLES = {
    SECRETS_USER: "Key Vault Secrets User",
    "b86a8fe4-44ce-4948-aee5-eccb2c155cd7": "Key Vault Secrets Officer",
    "00482a5a-887f-4fb3-b363-3b7fe8e74483": "Key Vault Administrator",
    "db79e9a7-68ee-4b58-9aeb-b90e7c24fcba": "Key Vault Certificate User",
}
# Roles that apps often hold, and that are known to read no secret.
_OTHER_ROLES = (
    "8e3af657-a8ff-443c-a75c-2fe8c4bcb635",  # Owner
    "b24988ac-6180-42a0-ab88-20f7382dd24c",  # Contributor
    "acdd72a7-3385-48ef-bd42-f606fba81ae7",  # Reader
    "21090545-7ca7-4776-b22c-e363652d74d2",  # Key Vault Reader
)


@dataclass(frozen=True)
class Access:
    """The outcome for one vault. `before` and `after` are the names asked about that the principal may read."""

    vault_id: str
    rbac: bool
    changed: bool
    before: list[str]
    after: list[str]
    remaining: Sequence[str] = ()  # after a revoke, in words: the grants that still give access


@dataclass(frozen=True)
class Vault:
    id: str  # escaped for a URL
    wire: Json

    @property
    def name(self) -> str:
        return ResourceId.parse(self.id).name

    @property
    def tenant(self) -> str:
        return str(self.wire["properties"]["tenantId"])

    @property
    def rbac(self) -> bool:
        """Whether it obeys role assignments. If not, it obeys its access policies."""
        return bool(dig(self.wire, "properties", "enableRbacAuthorization"))

    def permissions(self, principal: str) -> Permissions:
        """What the principal's own policies allow. One with an application id is another, compound identity's."""
        merged: Permissions = {}
        for policy in self._policies():
            if not same_id(policy["objectId"], principal) or policy.get("applicationId"):
                continue
            for kind, rights in (policy.get("permissions") or {}).items():
                if rights:
                    merged.setdefault(kind, []).extend(rights)
        return merged

    def secret_rights(self, principal: str, *rights: str) -> list[str]:
        """Those of `rights` on secrets that the principal's policy has, in their stored letter case."""
        return [held for held in self.permissions(principal).get("secrets", ()) if held.lower() in rights]

    def policy_lets_read(self, principal: str) -> bool:
        return bool(self.secret_rights(principal, "get", "all"))

    def policy_readers(self) -> set[str]:
        """Every principal whose policy lets it read secrets, in lower case."""
        holders = {policy["objectId"].lower() for policy in self._policies()}
        return {holder for holder in holders if self.policy_lets_read(holder)}

    def _policies(self) -> list[Json]:
        return dig(self.wire, "properties", "accessPolicies") or []


@dataclass(frozen=True)
class Assignment:
    """A role assignment on a vault, on something in it, or on something above it."""

    id: str
    principal: str
    role: str  # the GUID, in lower case
    scope: str
    conditional: bool

    @classmethod
    def parse(cls, wire: Json) -> Assignment:
        properties = wire["properties"]
        role = properties["roleDefinitionId"].rpartition("/")[2].lower()
        return cls(wire["id"], properties["principalId"], role, properties["scope"], bool(properties.get("condition")))

    @property
    def inherited(self) -> bool:
        """Whether it was made above the vault, as on its resource group."""
        return not same_id(ResourceId.parse(self.scope).type, VAULTS)

    @property
    def secret(self) -> str | None:
        """The secret that it covers, in lower case, or EVERY_SECRET. None for one on a key or a certificate."""
        name = ResourceId.parse(self.scope).child.lower()
        if self.inherited or not name:
            return EVERY_SECRET
        return name if self.scope.lower().endswith(f"/secrets/{name}") else None

    @property
    def surely_reads(self) -> bool:
        return self.role in _READING_ROLES and not self.conditional

    @property
    def may_read(self) -> bool:
        """True also for a custom role, and for one with a condition."""
        return self.role not in _OTHER_ROLES

    def covers(self, name: str) -> bool:
        return self.secret in (EVERY_SECRET, name.lower())

    def describe(self, principal: str) -> str:
        holder = "" if same_id(self.principal, principal) else f", held by its group {self.principal}"
        return f"the role {_READING_ROLES.get(self.role, self.role)} on {self.scope}{holder}"


def readable(assignments: Iterable[Assignment], names: Sequence[str]) -> list[str]:
    """Those of `names` that one of `assignments` surely lets its holder read."""
    covered = {assignment.secret for assignment in assignments if assignment.surely_reads}
    return [name for name in names if covered & {EVERY_SECRET, name.lower()}]
