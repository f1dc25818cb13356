"""A certificate's request to an authority that Key Vault does not know: create it, then merge, cancel or delete it."""

from __future__ import annotations

import msgspec
from cryptography import x509

from ...service import Surroundings
from ...web import Json, Request, Response, route
from .arm import arm_error
from .key_vault import KeyVault, Vault
from .vault_certificates import CERTIFICATE, CertificateService, url_of
from .vault_data_plane import Attributes, Tags, check_name, convert, name_is_deleted, read_body
from .vault_keys import KeyMaker, leaf_first, read_chain, secret_value, servable
from .vault_objects import PKCS12, Certificate, Operation, PrivateKey, Progress
from .vault_policy import Policy

_MONTH = 2629800
_BACKDATING = 600


class _Create(msgspec.Struct, rename="camel"):
    policy: Json | None = None
    attributes: Attributes = msgspec.field(default_factory=Attributes)
    tags: Tags | None = None
    preserve_cert_order: bool = False


class _Merge(msgspec.Struct):
    x5c: list[str]
    attributes: Attributes = msgspec.field(default_factory=Attributes)
    tags: Tags | None = None


class _Cancel(msgspec.Struct):
    cancellation_requested: bool


class VaultRequests(CertificateService):
    section = "vault_requests"
    delays = {"vault_cancel": 10.0}
    switches = {
        "vault_policy_needs_subject": "A policy with DNS names and no subject is refused",
        "vault_merge_needs_subject": "A certificate with no subject can't be merged",
        "vault_subjectless_unusable": "A certificate with no subject is merged, but no service can load it",
        "vault_key_not_exportable": "A key is exportable only where its policy says so",
        "vault_tags_inherited": "A new version starts with the tags of the one before",
        "vault_merge_drops_tags": "A merge keeps none of the tags that the request was created with",
        "vault_secret_leaf_first": "A merged PKCS #12 has the leaf first, not last",
        "vault_cancel_ignored": "A request stays in progress after it is cancelled",
        "vault_request_removal_needs_delete": "Deleting a request needs the right to delete, not the right to update",
    }

    def __init__(self, world: Surroundings) -> None:
        super().__init__(world)
        self._keys = KeyMaker()

    @route("POST", CERTIFICATE + "/create")
    def create(self, request: Request, name: str) -> Response:
        check_name(name)
        vault, given = self.vault(request), read_body(request, _Create)
        _check_name_is_free(vault, name)
        certificate = vault.certificates.get(name.lower()) or Certificate(name, {})
        policy = self._policy(given.policy or certificate.policy)
        key = self._key(certificate, policy)
        csr = policy.request(key)

        version = self.world.service(KeyVault).new_version(vault, name, len(certificate.versions))
        version.enabled, version.key, version.tags = False, key, given.tags
        version.not_before = version.created - _BACKDATING
        version.expires = version.created + policy.x509_props.validity_months * _MONTH
        if given.tags is None and certificate.versions and self.world.switches["vault_tags_inherited"]:
            version.tags = self.current(certificate).tags
        operation = Operation(version, csr, given.attributes.enabled is not False, given.preserve_cert_order)
        certificate.policy, certificate.operation = policy.wire(), operation
        certificate.versions.append(version)
        vault.certificates[name.lower()] = certificate

        url = url_of(request, certificate)
        location = f"{url}/pending?api-version={request.query['api-version']}&request_id={operation.id}"
        return Response(202, operation.wire(url), {"Location": location})

    @route("GET", CERTIFICATE + "/pending")
    def get(self, request: Request, name: str) -> Response:
        certificate, operation = self._operation(request, name)
        return Response(200, operation.wire(url_of(request, certificate)))

    @route("DELETE", CERTIFICATE + "/pending")
    def delete(self, request: Request, name: str) -> Response:
        """The version that was never merged stays, disabled and with no certificate."""
        certificate, operation = self._operation(request, name)
        certificate.operation = None
        return Response(200, operation.wire(url_of(request, certificate)))

    @route("PATCH", CERTIFICATE + "/pending")
    def cancel(self, request: Request, name: str) -> Response:
        certificate, operation = self._open_operation(request, name)
        operation.cancellation_requested = read_body(request, _Cancel).cancellation_requested

        def finish() -> None:
            if operation.cancellation_requested and operation.status is Progress.IN_PROGRESS:
                operation.status = Progress.CANCELLED

        if not self.world.switches["vault_cancel_ignored"]:
            self.world.later("vault_cancel", finish)
        return Response(200, operation.wire(url_of(request, certificate)))

    @route("POST", CERTIFICATE + "/pending/merge")
    def merge(self, request: Request, name: str) -> Response:
        """Only the key is checked: not the names, the dates, or that the chain is whole."""
        certificate, operation = self._open_operation(request, name)
        given, version = read_body(request, _Merge), operation.version
        self._fill(operation, convert(certificate.policy, Policy), read_chain(given.x5c))
        if given.tags is not None or self.world.switches["vault_merge_drops_tags"]:
            version.tags = given.tags
        version.enabled = operation.enabled if given.attributes.enabled is None else given.attributes.enabled
        version.updated, operation.status = int(self.world.now()), Progress.COMPLETED
        self.world.service(KeyVault).publish(self.vault(request), name, version)
        location = f"{url_of(request, certificate)}?api-version={request.query['api-version']}"
        return Response(201, certificate.bundle(request.host, version), {"Location": location})

    def _fill(self, operation: Operation, policy: Policy, sent: list[x509.Certificate]) -> None:
        """Give the version its certificate and its secret."""
        version, switches = operation.version, self.world.switches
        assert version.key
        leaf = _leaf_of(version.key, sent)
        if not leaf.subject and switches["vault_merge_needs_subject"]:
            raise arm_error(400, "SandboxSubjectMissing", "The certificate has no subject.")
        chain, content_type = leaf_first(leaf, sent), policy.secret_props.content_type
        stored = chain
        if operation.preserve_order:
            stored = sent
        elif content_type == PKCS12 and not switches["vault_secret_leaf_first"]:
            stored = chain[::-1]
        key = version.key if policy.key_props.exportable else None
        version.hold(leaf)
        version.content_type, version.value = content_type, secret_value(key, stored, content_type)
        if key and (leaf.subject or not switches["vault_subjectless_unusable"]):
            version.certificate = servable(key, chain)

    def _policy(self, given: Json) -> Policy:
        policy, switches = convert(given, Policy), self.world.switches
        if policy.issuer.name.lower() != "unknown":
            raise arm_error(400, "NotImplemented", "The sandbox creates certificates with the issuer Unknown only.")
        may_lack_subject = policy.x509_props.sans.dns_names and not switches["vault_policy_needs_subject"]
        if not policy.x509_props.subject and not may_lack_subject:
            raise arm_error(400, "BadParameter", "Property policy.x509_props.subject has invalid value")
        if switches["vault_key_not_exportable"] and not (given.get("key_props") or {}).get("exportable"):
            policy.key_props.exportable = False
        return policy

    def _key(self, certificate: Certificate, policy: Policy) -> PrivateKey:
        old = certificate.merged[-1].key if certificate.merged else None
        return old if old and policy.key_props.reuse_key else self._keys.make(policy.key_props)

    def _operation(self, request: Request, name: str) -> tuple[Certificate, Operation]:
        check_name(name)
        certificate = self.vault(request).certificates.get(name.lower())
        operation = certificate.operation if certificate else None
        if not certificate or not operation or request.query.get("request_id", operation.id) != operation.id:
            raise arm_error(404, "PendingCertificateNotFound", f"Pending certificate not found: {name}")
        return certificate, operation

    def _open_operation(self, request: Request, name: str) -> tuple[Certificate, Operation]:
        certificate, operation = self._operation(request, name)
        if not certificate.is_pending:
            raise arm_error(400, "SandboxRequestNotOpen", f"The request is {operation.status.value}.")
        return certificate, operation


def _check_name_is_free(vault: Vault, name: str) -> None:
    certificate = vault.certificates.get(name.lower())
    if vault.holds_deleted(name):
        raise name_is_deleted("Certificate", name)
    if certificate is None and name.lower() in vault.secrets:
        raise arm_error(409, "SandboxNameTaken", f"A secret that belongs to no certificate has the name {name}.")
    if certificate and certificate.is_pending:
        message = "A new key vault certificate can not be created or imported while a pending key vault certificate's"
        raise arm_error(409, "Forbidden", f"{message} status is inProgress.")


def _leaf_of(key: PrivateKey, sent: list[x509.Certificate]) -> x509.Certificate:
    leaf = next((certificate for certificate in sent if certificate.public_key() == key.public_key()), None)
    if leaf is None:
        message = (
            "The public key of the end-entity certificate in the specified X.509 certificate content does not "
            "match the public part of the specified private key. Please check if certificate is valid."
        )
        raise arm_error(400, "BadParameter", message)
    return leaf
