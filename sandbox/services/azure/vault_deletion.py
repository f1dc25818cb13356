"""Deleting a certificate, which takes its secret and every version, and recovering or purging it."""

from __future__ import annotations

from ...web import Json, Request, Response, route
from .arm import arm_error
from .vault_certificates import CERTIFICATE, CertificateService, url_of
from .vault_data_plane import vault_page
from .vault_objects import RETENTION_DAYS, Certificate

_DELETED = "/+deletedcertificates/{name}"


def _deletion(request: Request, certificate: Certificate) -> Json:
    return {
        "recoveryId": f"https://{request.host}/deletedcertificates/{certificate.name}",
        "deletedDate": certificate.deleted_at,
        "scheduledPurgeDate": certificate.deleted_at + RETENTION_DAYS * 86400,
    }


class VaultDeletion(CertificateService):
    section = "vault_deletion"
    delays = {"vault_delete": 10.0, "vault_recover": 10.0}

    @route("DELETE", CERTIFICATE + "/?")
    def delete(self, request: Request, name: str) -> Response:
        certificate, version = self.find(request, name)
        self.vault(request).delete(name, int(self.world.now()))
        certificate.in_transit = True

        def finish() -> None:
            certificate.in_transit = False

        self.world.later("vault_delete", finish)
        return Response(200, _deletion(request, certificate) | certificate.bundle(request.host, version))

    @route("GET", "/+deletedcertificates/?")
    def list_deleted(self, request: Request) -> Response:
        items: list[Json | None] = [
            _deletion(request, certificate) | self.current(certificate).item(url_of(request, certificate))
            for _name, certificate in sorted(self.vault(request).deleted_certificates.items())
            if not certificate.in_transit
        ]
        return vault_page(request, items)

    @route("GET", _DELETED)
    def get(self, request: Request, name: str) -> Response:
        certificate = self._deleted(request, name)
        bundle = certificate.bundle(request.host, self.current(certificate))
        return Response(200, _deletion(request, certificate) | bundle)

    @route("POST", _DELETED + "/recover")
    def recover(self, request: Request, name: str) -> Response:
        certificate, vault = self._deleted(request, name), self.vault(request)
        certificate.in_transit = True
        self.world.later("vault_recover", lambda: vault.recover(name))
        return Response(200, certificate.bundle(request.host, self.current(certificate)))

    @route("DELETE", _DELETED)
    def purge(self, request: Request, name: str) -> Response:
        self._deleted(request, name)
        del self.vault(request).deleted_certificates[name.lower()]
        return Response(204)

    def _deleted(self, request: Request, name: str) -> Certificate:
        certificate = self.vault(request).deleted_certificates.get(name.lower())
        if certificate and not certificate.in_transit:
            return certificate
        if certificate and request.method != "GET":
            message = f"Certificate {name} is being deleted or recovered."
            raise arm_error(409, "Conflict", message, innererror={"code": "SandboxObjectInTransit"})
        raise arm_error(404, "CertificateNotFound", f"Deleted Certificate not found: {name}")
