"""The signed messages that a client sends: RFC 8555, sections 6.2 and 7.3.4."""

from __future__ import annotations

import base64
import hashlib
import hmac
import json
import re
from dataclasses import dataclass
from typing import Any, TypeVar

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from ...web import Json
from .problems import Problem

T = TypeVar("T")
PublicKey = rsa.RSAPublicKey | ec.EllipticCurvePublicKey

_CURVES = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
_MACS = {"HS256": "sha256", "HS384": "sha384", "HS512": "sha512"}
_THUMBPRINT_MEMBERS = {"RSA": ("e", "kty", "n"), "EC": ("crv", "kty", "x", "y")}


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def decode(text: str) -> bytes:
    if not re.fullmatch(r"[A-Za-z0-9_-]*", text) or len(text) % 4 == 1:
        raise Problem("malformed", "A value is not base64url without padding")
    return base64.urlsafe_b64decode(text + "==")


def parse(data: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise Problem("malformed", f"The request can't be read: {error}") from None


class Header(msgspec.Struct):
    alg: str
    url: str = ""
    nonce: str = ""
    kid: str = ""
    jwk: Json | None = None


class Message(msgspec.Struct, forbid_unknown_fields=True):
    """A JWS in the flattened form, the only one that ACME allows."""

    protected: str
    payload: str
    signature: str

    @property
    def header(self) -> Header:
        return parse(decode(self.protected), Header)

    @property
    def signed_bytes(self) -> bytes:
        return f"{self.protected}.{self.payload}".encode()

    def content(self, kind: type[T]) -> T:
        return parse(decode(self.payload), kind)

    def has_mac_of(self, secret: bytes) -> bool:
        digest = _MACS.get(self.header.alg)
        return digest is not None and hmac.digest(secret, self.signed_bytes, digest) == decode(self.signature)


@dataclass(frozen=True)
class AccountKey:
    jwk: Json
    public: PublicKey
    algorithm: str

    @classmethod
    def read(cls, jwk: Json) -> AccountKey:
        try:
            public: Any = jwt.PyJWK(jwk).key
        except (jwt.PyJWTError, ValueError, TypeError, KeyError):
            raise Problem("malformed", "Invalid JWK in JWS header") from None
        if not is_good_key(public):
            raise Problem("badPublicKey", "The key must be RSA of 2048, 3072 or 4096 bits, or ECDSA P-256 or P-384")
        return cls(jwk, public, "RS256" if isinstance(public, rsa.RSAPublicKey) else _CURVES[public.curve.name])

    @property
    def thumbprint(self) -> str:
        """RFC 7638."""
        members = {name: self.jwk[name] for name in _THUMBPRINT_MEMBERS[self.jwk["kty"]]}
        return encode(hashlib.sha256(json.dumps(members, separators=(",", ":")).encode()).digest())

    def verify(self, message: Message) -> None:
        algorithm = message.header.alg
        if algorithm not in ("RS256", *_CURVES.values()):
            raise Problem("badSignatureAlgorithm", f"JWS signature header contains unsupported algorithm {algorithm}")
        if algorithm != self.algorithm:
            raise Problem("malformed", f"The JWS algorithm is {algorithm}, and the key's is {self.algorithm}")
        verifier = jwt.get_algorithm_by_name(algorithm)
        if not verifier.verify(message.signed_bytes, self.public, decode(message.signature)):
            raise Problem("malformed", "JWS verification error")


def is_good_key(key: object) -> bool:
    """Whether Let's Encrypt takes this key, for an account or a certificate."""
    if isinstance(key, rsa.RSAPublicKey):
        return key.key_size in (2048, 3072, 4096)
    return isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in ("secp256r1", "secp384r1")
