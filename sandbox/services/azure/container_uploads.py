"""An environment's own certificates: uploaded, or linked from Key Vault."""

from __future__ import annotations

import base64

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ...web import Json, Request, Response, route
from .arm import ArmService, Group, arm_error
from .container_apps import ContainerApps
from .container_certificates import ENVIRONMENT
from .container_issuance import store
from .container_model import Environment
from .identities import Identities
from .key_vault import KeyVault

_PEM = serialization.Encoding.PEM


class UploadedCertificates(ArmService):
    section = "container_app_uploads"
    switches = {"container_link_not_refetched": "A certificate that is PUT again with the same link keeps its version"}

    @route("PUT", ENVIRONMENT + "/certificates/{name}")
    def put(self, request: Request, group: Group, environment: str, name: str) -> Response:
        home, body = self.world.service(ContainerApps).environment_at(group, environment), request.json() or {}
        if not body.get("location"):
            raise arm_error(400, "LocationRequired", "The location property is required for this definition.")
        properties = body.get("properties") or {}
        if link := properties.get("certificateKeyVaultProperties"):
            certificate = store(home, name, self._linked(home, name, link), {"certificateKeyVaultProperties": link})
        else:
            certificate = store(home, name, _parse(properties), {})
        certificate.tags = body.get("tags")
        return Response(200, certificate.wire())

    @route("POST", ENVIRONMENT + "/checkNameAvailability", reads=True)
    def check_name(self, request: Request, group: Group, environment: str) -> Response:
        home = self.world.service(ContainerApps).environment_at(group, environment)
        taken = f"{home.id}/certificates/{(request.json() or {}).get('name')}".lower() in home.certificates
        return Response(
            200, {"nameAvailable": not taken, "reason": "AlreadyExists" if taken else "None", "message": ""}
        )

    def _linked(self, home: Environment, name: str, link: Json) -> trustme.LeafCert:
        old = home.certificates.get(f"{home.id}/certificates/{name}".lower())
        if old and old.leaf and self.world.switches["container_link_not_refetched"]:
            is_same_link = old.properties.get("certificateKeyVaultProperties") == link
            return old.leaf if is_same_link else self.fetch(home, link)
        return self.fetch(home, link)

    def fetch(self, home: Environment, link: Json) -> trustme.LeafCert:
        """Azure's codes for these refusals are not known, so a client must not match on them."""
        identity = str(link.get("identity")).lower()
        principal = home.spec.principal_id if identity == "system" else None
        if identity in map(str.lower, home.spec.identities):
            principal = self.world.service(Identities).principal_of(identity)
        if not principal:
            raise arm_error(400, "SandboxIdentityMissing", f"The environment has no identity '{link.get('identity')}'.")
        fetched = self.world.service(KeyVault).fetch(str(link.get("keyVaultUrl")), principal)
        if fetched.status != "Resolved" or not fetched.certificate:
            raise arm_error(400, "SandboxKeyVaultFailure", f"No certificate could be fetched: {fetched.status}.")
        return fetched.certificate


def _parse(properties: Json) -> trustme.LeafCert:
    password = (properties.get("password") or "").encode() or None
    try:
        blob = base64.b64decode(properties.get("value") or "", validate=True)
        if b"-----BEGIN" in blob:
            leaf, *chain = x509.load_pem_x509_certificates(blob)
            key = serialization.load_pem_private_key(blob, password) if b"PRIVATE KEY" in blob else None
        else:
            key, first, chain = pkcs12.load_key_and_certificates(blob, password)
            leaf = first or chain[0]
    except (ValueError, TypeError):
        raise arm_error(400, "SandboxInvalidCertificate", "The certificate or its password is not valid.") from None
    if key is None or key.public_key() != leaf.public_key():
        raise arm_error(400, "CertificateMustContainOnePrivateKey", "The certificate must contain one private key.")
    key_pem = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return trustme.LeafCert(key_pem, leaf.public_bytes(_PEM), [each.public_bytes(_PEM) for each in chain])
