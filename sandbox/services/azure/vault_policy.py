"""A certificate's policy, with the defaults that Key Vault fills in, and the request that it describes."""

from __future__ import annotations

import re
from typing import Literal

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.x509.oid import NameOID

from ...web import Json
from .arm import arm_error
from .vault_objects import PrivateKey

_SUBJECT_PARTS = {
    "CN": NameOID.COMMON_NAME,
    "C": NameOID.COUNTRY_NAME,
    "L": NameOID.LOCALITY_NAME,
    "O": NameOID.ORGANIZATION_NAME,
    "OU": NameOID.ORGANIZATIONAL_UNIT_NAME,
    "S": NameOID.STATE_OR_PROVINCE_NAME,
    "ST": NameOID.STATE_OR_PROVINCE_NAME,
}


class KeyProperties(msgspec.Struct):
    exportable: bool = True
    kty: Literal["RSA", "EC"] = "RSA"  # a standard vault has no HSM
    key_size: Literal[256, 384, 521, 2048, 3072, 4096] = 2048
    crv: Literal["P-256", "P-384", "P-521"] | None = None
    reuse_key: bool = False


class _SecretProperties(msgspec.Struct, rename="camel"):
    content_type: Literal["application/x-pkcs12", "application/x-pem-file"] = "application/x-pkcs12"


class _Names(msgspec.Struct, omit_defaults=True):
    dns_names: list[str] = []


class _X509Properties(msgspec.Struct):
    subject: str = ""
    sans: _Names = msgspec.field(default_factory=_Names)
    ekus: list[str] = msgspec.field(default_factory=lambda: ["1.3.6.1.5.5.7.3.1", "1.3.6.1.5.5.7.3.2"])
    key_usage: list[str] = msgspec.field(default_factory=lambda: ["digitalSignature", "keyEncipherment"])
    validity_months: int = 12
    basic_constraints: Json = msgspec.field(default_factory=lambda: {"ca": False})


class _Issuer(msgspec.Struct):
    name: str


def _email_at_80_percent() -> list[Json]:
    return [{"trigger": {"lifetime_percentage": 80}, "action": {"action_type": "EmailContacts"}}]


class Policy(msgspec.Struct):
    issuer: _Issuer
    key_props: KeyProperties = msgspec.field(default_factory=KeyProperties)
    secret_props: _SecretProperties = msgspec.field(default_factory=_SecretProperties)
    x509_props: _X509Properties = msgspec.field(default_factory=_X509Properties)
    lifetime_actions: list[Json] = msgspec.field(default_factory=_email_at_80_percent)

    def wire(self) -> Json:
        wire: Json = msgspec.to_builtins(self)
        del wire["key_props"]["crv" if self.key_props.kty == "RSA" else "key_size"]
        return wire

    def subject(self) -> x509.Name:
        """The policy names the most specific part first, and the request has it last."""
        texts = re.split(r"\s*,\s*", self.x509_props.subject.strip()) if self.x509_props.subject else []
        parts = [text.partition("=") for text in reversed(texts)]
        try:
            return x509.Name(
                x509.NameAttribute(_SUBJECT_PARTS[kind.strip().upper()], value) for kind, _equals, value in parts
            )
        except (KeyError, ValueError):
            raise arm_error(400, "BadParameter", "Property policy.x509_props.subject has invalid value") from None

    def request(self, key: PrivateKey) -> bytes:
        builder = x509.CertificateSigningRequestBuilder().subject_name(self.subject())
        names = self.x509_props.sans.dns_names
        if not all(name and name.isascii() for name in names):
            raise arm_error(400, "SandboxInvalidName", "A DNS name must be ASCII, and not empty.")
        if names:
            builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        builder = builder.add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=False)
        return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.DER)


def imported_policy(names: list[str]) -> Json:
    """That of a scenario's certificate."""
    described = _X509Properties(f"CN={names[0][:64]}", _Names(names))
    return Policy(_Issuer("Unknown"), KeyProperties(kty="EC", crv="P-256"), x509_props=described).wire()
