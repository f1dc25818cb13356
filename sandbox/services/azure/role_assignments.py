"""Role assignments on a key vault and on its secrets."""

from __future__ import annotations

import re

from ...web import Request, Response, route
from .arm import ArmService, Group, arm_error, page
from .identities import Identities
from .key_vault import ASSIGNMENTS, VAULT, KeyVault, Vault

_SCOPE = VAULT + "(?:/secrets/{secret})?" + ASSIGNMENTS
_GUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def _check_ids(guid: str, principal: str, role: str) -> None:
    if not _GUID.fullmatch(guid):
        raise arm_error(400, "InvalidRoleAssignmentId", f"The role assignment ID '{guid}' is not valid.")
    if not _GUID.fullmatch(principal):
        raise arm_error(400, "InvalidPrincipalId", "A valid principal ID must be provided for role assignment.")
    if "/providers/Microsoft.Authorization/roleDefinitions/" not in role:
        raise arm_error(400, "InvalidRoleDefinitionId", f"The role definition ID '{role}' is not valid.")


def _twin(vault: Vault, principal: str, scope: str, role: str) -> str | None:
    """The GUID of the assignment that already gives this role to this principal at this scope."""
    for guid, item in vault.assignments.items():
        held = item["properties"]
        same_role = held["roleDefinitionId"][-36:] == role[-36:]
        if same_role and held["principalId"] == principal and held["scope"].lower() == scope.lower():
            return guid
    return None


class RoleAssignments(ArmService):
    section = "role_assignments"
    switches = {
        "vault_grant_needs_secret": "A role can't be assigned on a secret that does not exist yet",
        "role_assignment_repeat_conflicts": "An identical PUT of a role assignment answers 409, not 200",
    }

    @route("GET", _SCOPE)
    def list_assignments(self, request: Request, group: Group, name: str, secret: str = "") -> Response:
        vault = self.world.service(KeyVault).find(group, name)
        scope = (vault.id + (f"/secrets/{secret}" if secret else "")).lower()
        wanted = request.query.get("$filter", "")
        principal = re.fullmatch(r"principalId eq '([^']+)'", wanted)
        member = re.fullmatch(r"assignedTo\('([^']+)'\)", wanted)
        if wanted and not principal and not member and wanted != "atScope()":
            raise arm_error(400, "UnsupportedQuery", f"The filter '{wanted}' is not supported.")
        found = [
            item
            for item in vault.assignments.values()
            if item["properties"]["scope"].lower() in (vault.id.lower(), scope) or not (secret or wanted == "atScope()")
            if not principal or item["properties"]["principalId"] == principal[1].lower()
            if not member or item["properties"]["principalId"] in vault.holders(member[1])
        ]
        return page(request, found)

    @route("PUT", _SCOPE + "/{guid}")
    def put(self, request: Request, group: Group, name: str, guid: str, secret: str = "") -> Response:
        vaults, switches = self.world.service(KeyVault), self.world.switches
        vault = vaults.find(group, name)
        scope = vault.id + (f"/secrets/{secret}" if secret else "")
        given = (request.json() or {}).get("properties") or {}
        principal, role = given.get("principalId", "").lower(), given.get("roleDefinitionId", "")
        _check_ids(guid, principal, role)
        if secret and switches["vault_grant_needs_secret"] and secret.lower() not in vault.secrets:
            raise arm_error(404, "ResourceNotFound", f"The secret '{secret}' was not found.")
        untyped = switches["principal_type_ignored"] or not given.get("principalType")
        if untyped and principal in self.world.service(Identities).replicating:
            raise arm_error(400, "PrincipalNotFound", f"Principal {principal} does not exist in the directory.")
        twin = _twin(vault, principal, scope, role)
        if twin == guid.lower() and not switches["role_assignment_repeat_conflicts"]:
            return Response(200, vault.assignments[twin])
        if twin:
            raise arm_error(409, "RoleAssignmentExists", "The role assignment already exists.")
        if guid.lower() in vault.assignments:
            message = "Tenant ID, application ID, principal ID, and scope are not allowed to be updated."
            raise arm_error(400, "RoleAssignmentUpdateNotPermitted", message)
        created = vault.assign(guid, scope, principal, role)
        vaults.grants_changed(vault)
        return Response(201, created)

    @route("DELETE", _SCOPE + "/{guid}")
    def delete(self, request: Request, group: Group, name: str, guid: str, secret: str = "") -> Response:
        vaults = self.world.service(KeyVault)
        vault = vaults.find(group, name)
        removed = vault.assignments.pop(guid.lower(), None)
        vaults.grants_changed(vault)
        return Response(200, removed) if removed else Response(204)
