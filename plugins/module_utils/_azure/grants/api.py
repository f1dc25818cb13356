"""Resource Manager's calls about a key vault and its grants. None of them can see a secret's value."""

from __future__ import annotations

import uuid

from ..._errors import CloudError, Transient
from ..arm import SEND_ONCE, Arm, dig, same_id
from ..ids import ResourceId
from .model import EVERY_SECRET, SECRETS_USER, Assignment, Permissions, Vault

VAULT_API = "2026-02-01"

_ROLES_API = "2022-04-01"
_AUTHORIZATION = "/providers/Microsoft.Authorization"


def read_vault(arm: Arm, vault_id: str) -> Vault:
    reply = arm.request(f"read key vault {ResourceId.parse(vault_id).name}", "GET", vault_id, VAULT_API)
    return Vault(vault_id, reply.body)


def enabled_secrets(arm: Arm, vault: Vault) -> dict[str, bool]:
    """For each secret, by lower-case name, whether its newest version is enabled."""
    listed = arm.request_list(f"list the secrets of {vault.name}", f"{vault.id}/secrets", VAULT_API)
    return {item["name"].lower(): dig(item, "properties", "attributes", "enabled") is not False for item in listed}


def secret_exists(arm: Arm, vault: Vault, name: str) -> bool:
    try:
        arm.request(f"look for {name} in {vault.name}", "GET", f"{vault.id}/secrets/{name}", VAULT_API)
    except CloudError as error:
        if error.status == 404:
            return False
        raise
    return True


def own_assignments(arm: Arm, vault: Vault, principal: str) -> list[Assignment]:
    """Those made to the principal itself: at, above and below the vault."""
    listed = _assignments(arm, vault, f"principalId eq '{principal}'")
    return [assignment for assignment in listed if same_id(assignment.principal, principal)]


def effective_assignments(arm: Arm, vault: Vault, principal: str) -> list[Assignment]:
    """The principal's own, and those of its groups."""
    return _assignments(arm, vault, f"assignedTo('{principal}')")


def _assignments(arm: Arm, vault: Vault, condition: str) -> list[Assignment]:
    path = f"{vault.id}{_AUTHORIZATION}/roleAssignments"
    listed = arm.request_list(f"list the grants on {vault.name}", path, _ROLES_API, {"$filter": condition})
    return [Assignment.parse(item) for item in listed]


def assign(arm: Arm, vault: Vault, principal: str, name: str) -> None:
    """Give Key Vault Secrets User on one secret, or on EVERY_SECRET. A repeat has the same GUID."""
    scope = vault.id if name == EVERY_SECRET else f"{vault.id}/secrets/{name}"
    guid = uuid.uuid5(uuid.NAMESPACE_URL, f"{scope}|{principal}|{SECRETS_USER}".lower())
    role = f"/subscriptions/{ResourceId.parse(vault.id).subscription}{_AUTHORIZATION}/roleDefinitions/{SECRETS_USER}"
    body = {"properties": {"roleDefinitionId": role, "principalId": principal, "principalType": "ServicePrincipal"}}
    url = f"{scope}{_AUTHORIZATION}/roleAssignments/{guid}"
    try:
        arm.request(f"grant access to {name} in {vault.name}", "PUT", url, _ROLES_API, body)
    except CloudError as error:
        if error.code == "PrincipalNotFound":  # a new identity takes a while to replicate
            raise Transient(f"{error} Check that principal_id is the object id, not the client id.", 5) from None
        if error.code != "RoleAssignmentExists":
            raise


def unassign(arm: Arm, vault: Vault, assignment_id: str) -> None:
    arm.request(f"revoke a grant on {vault.name}", "DELETE", assignment_id, _ROLES_API)


def change_policy(arm: Arm, vault: Vault, principal: str, verb: str, permissions: Permissions) -> None:
    """Add or remove permissions of one principal. A write of the vault itself would erase the other policies."""
    policy = {"tenantId": vault.tenant, "objectId": principal, "permissions": permissions}
    action, url = f"change the access policy of {vault.name}", f"{vault.id}/accessPolicies/{verb}"
    arm.request(action, "PUT", url, VAULT_API, {"properties": {"accessPolicies": [policy]}}, **SEND_ONCE)
