"""Key Vault's data plane: reading and updating certificates. Requests and deletion have files of their own."""

from __future__ import annotations

import msgspec

from ...web import Json, Request, Response, merge_patch, route
from .arm import arm_error
from .key_vault import KeyVault
from .vault_data_plane import Attributes, Tags, VaultService, check_name, convert, read_body, vault_page
from .vault_objects import Certificate, Version, names_on
from .vault_policy import Policy

CERTIFICATE = "/+certificates/{name}"
_VERSION = CERTIFICATE + "(?:/(?P<version>[0-9a-f]{32}))?/?"


class _Update(msgspec.Struct):
    attributes: Attributes = msgspec.field(default_factory=Attributes)
    tags: Tags | None = None
    policy: Json | None = None


def url_of(request: Request, certificate: Certificate) -> str:
    return f"https://{request.host}/certificates/{certificate.name}"


class CertificateService(VaultService):
    def find(self, request: Request, name: str, version: str = "") -> tuple[Certificate, Version]:
        """A certificate, with the version that is named or else the current one."""
        check_name(name)
        if certificate := self.vault(request).certificates.get(name.lower()):
            if not version:
                return certificate, self.current(certificate)
            for shown in self.shown_versions(certificate):
                if shown.id == version.lower():
                    return certificate, shown
        message = f"A certificate with (name/id) {name} was not found in this key vault."
        raise arm_error(404, "CertificateNotFound", message)

    def current(self, certificate: Certificate) -> Version:
        if self.world.switches["vault_pending_version_current"]:
            return certificate.versions[-1]
        return (certificate.merged or certificate.versions)[-1]

    def shown_versions(self, certificate: Certificate) -> list[Version]:
        if self.world.switches["vault_pending_version_hidden"]:
            return certificate.merged or certificate.versions
        return certificate.versions


class VaultCertificates(CertificateService):
    section = "vault_certificates"
    switches = {
        "vault_pending_version_current": "A renewal that was never merged is what a GET of the certificate shows",
        "vault_pending_version_hidden": "A renewal that was never merged is not among the versions, nor are its tags",
        "vault_pending_version_fixed": "The tags of a version that is not merged can't be updated",
    }

    def state(self) -> Json:
        return {
            vault.name: {
                name: _describe(certificate)
                for name, certificate in (vault.certificates | vault.deleted_certificates).items()
            }
            for vault in self.world.service(KeyVault).vaults.values()
            if vault.certificates or vault.deleted_certificates
        }

    @route("GET", "/+certificates/?")
    def list_certificates(self, request: Request) -> Response:
        with_pending = request.query.get("includePending", "").lower() == "true"
        items: list[Json | None] = []
        for _name, certificate in sorted(self.vault(request).certificates.items()):
            item = self.current(certificate).item(url_of(request, certificate)) | {"subject": ""}
            items.append(item if certificate.merged or with_pending else None)
        return vault_page(request, items)

    @route("GET", _VERSION)
    def get(self, request: Request, name: str, version: str = "") -> Response:
        certificate, found = self.find(request, name, version)
        return Response(200, certificate.bundle(request.host, found, with_policy=not version))

    @route("GET", CERTIFICATE + "/versions")
    def list_versions(self, request: Request, name: str) -> Response:
        """In the order of their ids, which is not that of their age."""
        certificate = self.vault(request).certificates.get(name.lower())
        if certificate is None:
            return vault_page(request, [])
        versions = sorted(self.shown_versions(certificate), key=lambda version: version.id)
        url = url_of(request, certificate)
        return vault_page(request, [version.item(f"{url}/{version.id}") | {"subject": ""} for version in versions])

    @route("PATCH", _VERSION)
    def update(self, request: Request, name: str, version: str = "") -> Response:
        """Tags that are given take the place of all the old ones."""
        certificate, found = self.find(request, name, version)
        given = read_body(request, _Update)
        if not found.leaf and self.world.switches["vault_pending_version_fixed"]:
            raise arm_error(409, "SandboxVersionPending", "A version that is not merged can't be updated.")
        if given.policy:
            _change_policy(certificate, given.policy)
        if given.tags is not None:
            found.tags = given.tags
        if given.attributes.enabled is not None and found.leaf:
            found.enabled = given.attributes.enabled
        found.updated = int(self.world.now())
        return Response(200, certificate.bundle(request.host, found, with_policy=not version))

    @route("GET", CERTIFICATE + "/policy")
    @route("PATCH", CERTIFICATE + "/policy")
    def policy(self, request: Request, name: str) -> Response:
        certificate, _current = self.find(request, name)
        if request.method == "PATCH":
            _change_policy(certificate, read_body(request, dict))
        return Response(200, certificate.policy_wire(url_of(request, certificate)))


def _change_policy(certificate: Certificate, change: Json) -> None:
    certificate.policy = convert(merge_patch(certificate.policy, change), Policy).wire()


def _describe(certificate: Certificate) -> Json:
    versions = [
        {
            "id": version.id,
            "names": names_on(version.leaf),
            "serial": f"{version.leaf.serial_number:x}" if version.key else None,  # a scenario's would differ each time
            "enabled": version.enabled,
            "tags": version.tags or {},
        }
        for version in certificate.versions
        if version.leaf
    ]
    request = certificate.operation.status.value if certificate.operation else None
    return {"versions": versions, "request": request, "deleted": bool(certificate.deleted_at)}
