"""Managed identities."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...web import Json, Request, Response, route
from .arm import GROUP, ArmService, Group, InGroup, not_found, resource_id
from .entra import TENANT

if TYPE_CHECKING:
    from ...world import World

KIND = "Microsoft.ManagedIdentity/userAssignedIdentities"


class IdentitySpec(InGroup):
    name: str
    principal_id: str = ""


def stable_guid(text: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, text.lower()))


class Identities(ArmService):
    section = "identities"
    spec = list[IdentitySpec]
    delays = {"principal_replication": 39.0}
    switches = {"principal_type_ignored": "A grant to a new identity is refused for a while, even with principalType"}

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._identities: dict[str, Json] = {}
        self.replicating: set[str] = set()  # principals that role assignments don't know yet

    def load(self, spec: list[IdentitySpec]) -> None:
        for given in spec:
            identity_id = resource_id(given.group, KIND, given.name)
            self._identities[identity_id.lower()] = {
                "id": identity_id.replace("/resourceGroups/", "/resourcegroups/"),
                "name": given.name,
                "type": KIND,
                "location": "eastus",
                "properties": {
                    "tenantId": TENANT,
                    "principalId": given.principal_id.lower() or stable_guid(identity_id),
                    "clientId": stable_guid(f"{identity_id}/client"),
                },
            }

    def principal_of(self, resource_id: str) -> str | None:
        return self.attachment(resource_id).get("principalId")

    def attachment(self, resource_id: str) -> dict[str, str]:
        """Its entry in a resource's `userAssignedIdentities`; empty when there is no such identity."""
        identity = self._identities.get(resource_id.lower())
        return {key: identity["properties"][key] for key in ("principalId", "clientId")} if identity else {}

    def new_principal(self, owner_id: str) -> str:
        """A system-assigned identity, just created."""
        principal = stable_guid(owner_id)
        self.replicating.add(principal)
        self.world.later("principal_replication", lambda: self.replicating.discard(principal))
        return principal

    def resources(self) -> Iterable[Json]:
        return self._identities.values()

    def state(self) -> Json:
        return {identity["name"]: identity["properties"]["principalId"] for identity in self._identities.values()}

    @route("GET", f"{GROUP}/providers/{KIND}/{{name}}")
    def get(self, request: Request, group: Group, name: str) -> Response:
        identity = self._identities.get(resource_id(group, KIND, name).lower())
        if identity is None:
            raise not_found(group, KIND, name)
        return Response(200, identity)
