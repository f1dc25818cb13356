"""Key Vault's data plane: getting and setting secrets."""

from __future__ import annotations

import msgspec

from ...web import Json, Refusal, Request, Response, route
from .arm import arm_error
from .key_vault import KeyVault
from .vault_data_plane import Attributes, Tags, VaultService, check_name, name_is_deleted, read_body
from .vault_objects import Version


class _NewSecret(msgspec.Struct, rename="camel"):
    value: str
    content_type: str | None = None
    tags: Tags | None = None
    attributes: Attributes = msgspec.field(default_factory=Attributes)


def _bundle(request: Request, name: str, version: Version) -> Json:
    bundle: Json = {
        "value": version.value,
        "id": f"https://{request.host}/secrets/{name}/{version.id}",
        "attributes": version.attributes(),
    }
    if version.content_type:
        bundle["contentType"] = version.content_type
    if version.tags is not None:
        bundle["tags"] = version.tags
    if version.leaf:
        bundle |= {"managed": True, "kid": f"https://{request.host}/keys/{name}/{version.id}"}
    return bundle


def _disabled() -> Refusal:
    message = "Operation get is not allowed on a disabled secret."
    return arm_error(403, "Forbidden", message, innererror={"code": "SecretDisabled"})


class VaultSecrets(VaultService):
    section = "vault_secrets"
    switches = {"vault_pending_secret_missing": "Before a certificate's first merge its secret gives 404, not 403"}

    @route("GET", "/+secrets/{name}(?:/{version})?/?")
    def get(self, request: Request, name: str, version: str = "") -> Response:
        vault = self.vault(request)
        versions = vault.secrets.get(name.lower(), [])
        awaits_merge = not versions and name.lower() in vault.certificates
        if awaits_merge and not self.world.switches["vault_pending_secret_missing"]:
            raise _disabled()
        found = next((item for item in reversed(versions) if version.lower() in ("", item.id)), None)
        if found is None:
            raise arm_error(404, "SecretNotFound", f"A secret with (name/id) {name} was not found in this key vault.")
        if not found.enabled:
            raise _disabled()
        return Response(200, _bundle(request, name, found))

    @route("PUT", "/+secrets/{name}")
    def put(self, request: Request, name: str) -> Response:
        check_name(name)
        vault, given = self.vault(request), read_body(request, _NewSecret)
        if len(given.value.encode()) > 25600:
            raise arm_error(400, "BadParameter", "Property value has invalid value.")
        if vault.holds_deleted(name):
            raise name_is_deleted("Secret", name)
        if name.lower() in vault.certificates:
            raise arm_error(409, "SandboxManagedSecret", f"The secret {name} belongs to a certificate.")
        version = self.world.service(KeyVault).store(vault, name, given.value)
        version.content_type, version.tags = given.content_type, given.tags
        version.enabled = given.attributes.enabled is not False
        version.not_before, version.expires = given.attributes.nbf, given.attributes.exp
        return Response(200, _bundle(request, name, version))
