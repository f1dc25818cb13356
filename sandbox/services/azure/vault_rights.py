"""The right that each call to a vault needs, as an access policy's permission and as a role's data action."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ...web import Request

_ACTIONS = {
    ("secrets", "get"): "getSecret/action",
    ("secrets", "set"): "setSecret/action",
    ("certificates", "get"): "read",
    ("certificates", "list"): "read",
    ("certificates", "delete"): "delete",
}


@dataclass(frozen=True)
class Right:
    kind: str  # secrets or certificates
    permission: str
    name: str  # of the object; empty for a list of the vault

    @property
    def action(self) -> str:
        ending = _ACTIONS.get((self.kind, self.permission), f"{self.permission}/action")
        return f"Microsoft.KeyVault/vaults/{self.kind}/{ending}"

    def scope(self, vault_id: str) -> str:
        return (f"{vault_id}/{self.kind}/{self.name}" if self.name else vault_id).lower()

    def is_among(self, permissions: Mapping[str, list[str]]) -> bool:
        held = {permission.lower() for permission in permissions.get(self.kind, ())}
        return self.permission in held or ("all" in held and self.permission != "purge")


def needed_right(request: Request, switches: Mapping[str, bool]) -> Right:
    collection, name, part = [*request.path.lower().strip("/").split("/"), "", ""][:3]
    if not collection.endswith("certificates"):
        return Right("secrets", "get" if request.method == "GET" else "set", name)
    if request.method == "GET":
        permission = "list" if not name or part == "versions" else "get"
    elif collection == "deletedcertificates":
        permission = "recover" if request.method == "POST" else "purge"
    elif request.method == "DELETE" and part == "pending":
        permission = "delete" if switches["vault_request_removal_needs_delete"] else "update"
    else:
        permission = {"POST": "create", "DELETE": "delete"}.get(request.method, "update")
    return Right("certificates", permission, name)
