"""Checks a certificate request, and signs a certificate beneath a chain as long as Let's Encrypt's."""

from __future__ import annotations

import secrets
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from .jws import PublicKey, encode, is_good_key
from .model import Order
from .problems import Problem

Defect = Literal["none", "leaf_only", "missing_intermediate", "untrusted", "wrong_key", "missing_name"]


@dataclass(frozen=True)
class Application:
    """What counts in a request."""

    key: PublicKey
    names: list[str]
    common_name: str | None


def read_request(der: bytes, order: Order) -> Application:
    request, key = _checked_request(der)
    names = _requested_names(request)
    if sorted(set(names)) != order.names:
        raise Problem("unauthorized", "CSR does not specify same identifiers as Order")
    if key == order.account.key.public:
        raise Problem("malformed", "certificate public key must be different than account key")
    fitting = [name for name in names if len(name) <= 64 and order.profile.has_common_name]
    return Application(key, order.names, fitting[0] if fitting else None)


def _checked_request(der: bytes) -> tuple[x509.CertificateSigningRequest, PublicKey]:
    try:
        request = x509.load_der_x509_csr(der)
        key, extensions = request.public_key(), [extension.value for extension in request.extensions]
    except ValueError:
        raise Problem("malformed", "Error parsing certificate request") from None
    if not is_good_key(key):
        raise Problem("badCSR", "invalid public key in CSR")
    assert isinstance(key, PublicKey)
    if not request.is_signature_valid:
        raise Problem("badCSR", "invalid signature on CSR")
    if any(isinstance(extension, x509.TLSFeature) for extension in extensions):
        raise Problem("unauthorized", "OCSP must-staple extension is no longer available")
    return request, key


def _requested_names(request: x509.CertificateSigningRequest) -> list[str]:
    """The common name first."""
    names = [str(part.value) for part in request.subject.get_attributes_for_oid(NameOID.COMMON_NAME)]
    for extension in request.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            if not all(isinstance(name, x509.DNSName) for name in extension.value):
                raise Problem("badCSR", "CSR contains a name that is not a DNS name")
            names += extension.value.get_values_for_type(x509.DNSName)
    if not names:
        raise Problem("badCSR", "at least one identifier is required")
    return [name.lower() for name in names]


class Issuer:
    """Two intermediates lie above an RSA certificate, and three above an ECDSA one. All sign by ECDSA, for speed."""

    def __init__(self, root: trustme.CA, organization: str) -> None:
        self._intermediates: list[tuple[x509.Certificate, ec.EllipticCurvePrivateKey]] = []  # from the root down
        parent = root
        for depth in (1, 2, 3):
            parent = trustme.CA(parent, 3 - depth, organization, f"Intermediate {depth}")
            key = serialization.load_pem_private_key(parent.private_key_pem.bytes(), None)
            assert isinstance(key, ec.EllipticCurvePrivateKey)
            self._intermediates.append((x509.load_pem_x509_certificate(parent.cert_pem.bytes()), key))

    def sign(self, application: Application, start: float, life: float, defect: Defect) -> list[x509.Certificate]:
        """The chain, leaf first and without the root."""
        is_rsa = isinstance(application.key, rsa.RSAPublicKey)
        above = self._intermediates[:2] if is_rsa else self._intermediates
        parent, parent_key = above[-1]
        key = ec.generate_private_key(ec.SECP256R1()).public_key() if defect == "wrong_key" else application.key
        names = ["other.invalid", *application.names[1:]] if defect == "missing_name" else application.names
        subject = [x509.NameAttribute(NameOID.COMMON_NAME, application.common_name)] if application.common_name else []
        usage = x509.KeyUsage(True, False, is_rsa and bool(subject), False, False, False, False, False, False)
        leaf = (
            x509.CertificateBuilder()
            .subject_name(x509.Name(subject))
            .issuer_name(parent.subject)
            .public_key(key)
            .serial_number(secrets.randbits(144) | 1 << 138)  # half have the top bit set, which ARI's id must pad
            .not_valid_before(datetime.fromtimestamp(int(start), timezone.utc))
            .not_valid_after(datetime.fromtimestamp(int(start) + int(life) - 1, timezone.utc))
            .add_extension(usage, critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(parent_key.public_key()), critical=False)
            .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=not subject)
            .sign(parent_key, hashes.SHA256())
        )
        chain = [leaf, *(certificate for certificate, _key in reversed(above))]
        return {"leaf_only": chain[:1], "missing_intermediate": chain[:-1]}.get(defect, chain)


def ari_id(leaf: x509.Certificate) -> str:
    """RFC 9773, section 4.1."""
    key_id = leaf.extensions.get_extension_for_class(x509.AuthorityKeyIdentifier).value.key_identifier or b""
    serial = leaf.serial_number.to_bytes(leaf.serial_number.bit_length() // 8 + 1, "big")
    return f"{encode(key_id)}.{encode(serial)}"
