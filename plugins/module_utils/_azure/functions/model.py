"""A view of a function app's, or a slot's, resource. Pure."""

from __future__ import annotations

from dataclasses import dataclass

from ..._task import Json
from ..arm import dig, same_id

SYSTEM = "SystemAssigned"


@dataclass(frozen=True)
class Site:
    wire: Json

    @property
    def id(self) -> str:
        return str(self.wire["id"])

    @property
    def flex(self) -> bool:
        return same_id(dig(self.wire, "properties", "sku"), "FlexConsumption")

    @property
    def slotless(self) -> bool:
        """On Flex Consumption or Container Apps, where `az` too never asks for sticky names."""
        return self.flex or bool(dig(self.wire, "properties", "managedEnvironmentId"))

    @property
    def reference_identity(self) -> str:
        """SYSTEM, or the id of the user-assigned identity that fetches every reference."""
        given: str | None = dig(self.wire, "properties", "keyVaultReferenceIdentity")
        return given if given and not same_id(given, SYSTEM) else SYSTEM

    @property
    def reference_principal(self) -> str | None:
        """The principal id of that identity. None while it is not attached."""
        return self.principal(self.reference_identity)

    @property
    def identities(self) -> dict[str, str | None]:
        """The principal id of each attached identity, by SYSTEM or by id."""
        block = self.wire.get("identity") or {}
        found = {key: dig(entry, "principalId") for key, entry in (block.get("userAssignedIdentities") or {}).items()}
        if SYSTEM.lower() in (block.get("type") or "").lower():
            found[SYSTEM] = block.get("principalId")
        return found

    @property
    def principals(self) -> list[str]:
        return [principal for principal in self.identities.values() if principal]

    def has(self, identity: str) -> bool:
        return any(same_id(key, identity) for key in self.identities)

    def principal(self, identity: str) -> str | None:
        return next((principal for key, principal in self.identities.items() if same_id(key, identity)), None)

    def attaching(self, identity: str) -> Json:
        """The PATCH that adds `identity`. It lists the others too, since one that is left out is detached."""
        every = [*self.identities, identity]
        user_assigned: Json = {key: {} for key in every if key != SYSTEM}
        if not user_assigned:
            return {"identity": {"type": SYSTEM}}
        kinds = f"{SYSTEM}, UserAssigned" if SYSTEM in every else "UserAssigned"
        return {"identity": {"type": kinds, "userAssignedIdentities": user_assigned}}
