"""A vault's secrets as Resource Manager shows them: names, tags and attributes, and never a value."""

from __future__ import annotations

from ...web import Json, Request, Response, route
from .arm import ArmService, Group, arm_error, page
from .key_vault import KIND, VAULT, KeyVault, Vault


def _wire(vault: Vault, name: str) -> Json:
    newest, url = vault.secrets[name][-1], f"https://{vault.name}.vault.azure.net/secrets/{name}"
    kept = ("enabled", "nbf", "exp", "created", "updated")
    properties = {
        "attributes": {key: value for key, value in newest.attributes().items() if key in kept},
        "secretUri": url,
        "secretUriWithVersion": f"{url}/{newest.id}",
    }
    resource = {"id": f"{vault.id}/secrets/{name}", "name": name, "type": f"{KIND}/secrets"}
    return resource | {"tags": newest.tags or {}, "properties": properties}


class VaultSecretResources(ArmService):
    section = "vault_secret_resources"

    @route("GET", VAULT + "/secrets")
    def list_secrets(self, request: Request, group: Group, name: str) -> Response:
        vault = self.world.service(KeyVault).find(group, name)
        return page(request, [_wire(vault, secret) for secret in vault.secrets])

    @route("GET", VAULT + "/secrets/{secret}")
    def get(self, request: Request, group: Group, name: str, secret: str) -> Response:
        vault = self.world.service(KeyVault).find(group, name)
        if secret.lower() not in vault.secrets:
            raise arm_error(404, "SandboxSecretNotFound", f"The secret '{secret}' was not found.")
        return Response(200, _wire(vault, secret.lower()))
