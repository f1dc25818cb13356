"""The keys that a vault makes, and the secret that it builds from a key and a merged chain."""

from __future__ import annotations

import base64
import functools
import itertools
from collections.abc import Iterator

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

from .arm import arm_error
from .vault_objects import PKCS12, PrivateKey
from .vault_policy import KeyProperties

_CURVES = {"P-256": ec.SECP256R1(), "P-384": ec.SECP384R1(), "P-521": ec.SECP521R1()}
_EXPONENT = 65537


class KeyMaker:
    """No two keys are the same, but RSA keys share primes: n of them make n(n-1)/2 keys. Quick, and not safe."""

    def __init__(self) -> None:
        self._pairs = {size: _pairs() for size in (2048, 3072, 4096)}

    def make(self, wanted: KeyProperties) -> PrivateKey:
        if wanted.kty == "EC":
            return ec.generate_private_key(_CURVES[wanted.crv or "P-256"])
        if wanted.key_size not in self._pairs:
            raise arm_error(400, "BadParameter", "Property policy.key_props.key_size has invalid value")
        p, q = (_two_primes(wanted.key_size, index // 2)[index % 2] for index in next(self._pairs[wanted.key_size]))
        d = pow(_EXPONENT, -1, (p - 1) * (q - 1))
        public = rsa.RSAPublicNumbers(_EXPONENT, p * q)
        numbers = rsa.RSAPrivateNumbers(p, q, d, d % (p - 1), d % (q - 1), rsa.rsa_crt_iqmp(p, q), public)
        return numbers.private_key(unsafe_skip_rsa_key_validation=True)


def _pairs() -> Iterator[tuple[int, int]]:
    return ((first, second) for second in itertools.count(1) for first in range(second))


@functools.cache
def _two_primes(key_size: int, _number: int) -> tuple[int, int]:
    numbers = rsa.generate_private_key(_EXPONENT, key_size).private_numbers()
    return numbers.p, numbers.q


def read_chain(x5c: list[str]) -> list[x509.Certificate]:
    """Each entry is base64, of a certificate in DER or of a PKCS #12 bundle."""
    try:
        return [certificate for entry in x5c for certificate in _read_entry(base64.b64decode(entry, validate=True))]
    except ValueError:
        raise arm_error(400, "BadParameter", "Property x5c has invalid value") from None


def _read_entry(data: bytes) -> list[x509.Certificate]:
    if data.startswith(b"MI"):  # a recorded merge has its entry encoded twice
        data = base64.b64decode(data)
    try:
        return [x509.load_der_x509_certificate(data)]
    except ValueError:
        _key, first, others = pkcs12.load_key_and_certificates(data, None)
        return [first, *others] if first else others


def leaf_first(leaf: x509.Certificate, given: list[x509.Certificate]) -> list[x509.Certificate]:
    """Each certificate is followed by its issuer. Those that are not linked so come last."""
    chain, others = [leaf], [certificate for certificate in given if certificate != leaf]
    while issuers := [certificate for certificate in others if certificate.subject == chain[-1].issuer]:
        chain.append(issuers[0])
        others.remove(issuers[0])
    return chain + others


def secret_value(key: PrivateKey | None, chain: list[x509.Certificate], content_type: str) -> str:
    if content_type == PKCS12:
        archive = pkcs12.serialize_key_and_certificates(None, key, None, chain, serialization.NoEncryption())
        return base64.b64encode(archive).decode()
    blocks = [certificate.public_bytes(Encoding.PEM) for certificate in chain]
    return b"".join([_pem(key), *blocks] if key else blocks).decode()


def servable(key: PrivateKey, chain: list[x509.Certificate]) -> trustme.LeafCert:
    leaf, *others = (certificate.public_bytes(Encoding.PEM) for certificate in chain)
    return trustme.LeafCert(_pem(key), leaf, others)


def _pem(key: PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
