"""A certificate with its key and chain, read from PEM or PFX and checked before anything is sent."""

from __future__ import annotations

import base64
import secrets
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ._errors import BadInput, third_party
from ._trust import issuers_upwards

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.serialization import pkcs12

_MOST_CHARACTERS = 1 << 20


@dataclass(frozen=True)
class Bundle:
    leaf: x509.Certificate
    key: Any
    chain: list[x509.Certificate]  # from the leaf's issuer upwards

    @property
    def thumbprint(self) -> str:
        return self.leaf.fingerprint(hashes.SHA1()).hex().upper()

    @property
    def not_after(self) -> datetime:
        return self.leaf.not_valid_after_utc

    @property
    def names(self) -> list[str]:
        return dns_names(self.leaf)

    def as_pfx(self) -> tuple[bytes, str]:
        """Content and a one-time password. Triple DES is the PFX encryption that every version of Windows reads."""
        password = secrets.token_hex(16)
        encryption = (
            serialization.PrivateFormat.PKCS12.encryption_builder()
            .key_cert_algorithm(pkcs12.PBES.PBESv1SHA1And3KeyTripleDESCBC)
            .hmac_hash(hashes.SHA1())
            .build(password.encode())
        )
        return pkcs12.serialize_key_and_certificates(None, self.key, self.leaf, self.chain, encryption), password


def dns_names(certificate: x509.Certificate) -> list[str]:
    lists = [each.value for each in certificate.extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    return [name.lower() for names in lists for name in names.get_values_for_type(x509.DNSName)]


def load_pem(text: str, password: str | None) -> Bundle:
    """The key and the certificates, in any order."""
    # A paste may double the line ends, and PEM has room for one empty line alone: after an encrypted key's headers.
    lines = filter(None, map(str.strip, _bounded(text).splitlines()))
    data = "".join(line + ("\n\n" if line.startswith("DEK-Info:") else "\n") for line in lines).encode()
    try:
        certificates = x509.load_pem_x509_certificates(data)
    except ValueError:
        raise BadInput("pem holds no certificate. Give the text of the certificate, its chain and its key.") from None
    try:
        key = serialization.load_pem_private_key(data, password.encode() if password else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BadInput("pem holds no usable private key, or certificate_password is not the key's.") from None
    return _bundle(key, certificates)


def load_pfx(text: str, password: str | None) -> Bundle:
    try:
        key, first, rest = pkcs12.load_key_and_certificates(
            base64.b64decode(_bounded(text)), password.encode() if password else None
        )
    except (ValueError, UnsupportedAlgorithm):
        raise BadInput("pfx is not a PFX file in base64, or certificate_password is not its password.") from None
    if key is None:
        raise BadInput("pfx holds no private key. Export the certificate with its key.")
    return _bundle(key, [first, *rest] if first else rest)


def _bounded(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise BadInput("The certificate's content is over the limit of 1 MiB.")
    return text


def _bundle(key: Any, certificates: list[x509.Certificate]) -> Bundle:
    leaf = next((each for each in certificates if each.public_key() == key.public_key()), None)
    if leaf is None:
        raise BadInput("The private key does not belong to the certificate.")
    if not dns_names(leaf):
        raise BadInput("The certificate lists no DNS name (subjectAltName), so browsers would refuse it.")
    if leaf.not_valid_before_utc.timestamp() > time.time() + 300:
        raise BadInput(f"The certificate is not valid before {leaf.not_valid_before_utc:%Y-%m-%d %H:%M} UTC.")
    return Bundle(leaf, key, issuers_upwards(leaf, certificates))
