"""What a key vault holds: versions of secrets, and certificates, each of which shares its versions with a secret."""

from __future__ import annotations

import base64
import uuid
from dataclasses import dataclass, field
from enum import Enum

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from ...web import Json

PKCS12 = "application/x-pkcs12"
PEM = "application/x-pem-file"
RETENTION_DAYS = 90

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey


@dataclass
class Version:
    id: str
    value: str
    created: int
    certificate: trustme.LeafCert | None = None  # what a service that reads the secret can serve
    enabled: bool = True
    content_type: str | None = None
    tags: dict[str, str] | None = None
    updated: int = 0
    not_before: int | None = None
    expires: int | None = None
    leaf: x509.Certificate | None = None  # a certificate's version has none until its merge
    key: PrivateKey | None = None  # where the vault made it

    def hold(self, leaf: x509.Certificate) -> None:
        self.leaf = leaf
        self.not_before = int(leaf.not_valid_before_utc.timestamp())
        self.expires = int(leaf.not_valid_after_utc.timestamp())

    def attributes(self) -> Json:
        dates = {"nbf": self.not_before, "exp": self.expires}
        return {
            "enabled": self.enabled,
            **{name: value for name, value in dates.items() if value is not None},
            "created": self.created,
            "updated": self.updated or self.created,
            "recoveryLevel": "Recoverable+Purgeable",
            "recoverableDays": RETENTION_DAYS,
        }

    def item(self, url: str) -> Json:
        """A certificate's version as a list shows it."""
        item: Json = {"id": url, "attributes": self.attributes()}
        if self.leaf:
            item["x5t"] = base64.urlsafe_b64encode(self.leaf.fingerprint(hashes.SHA1())).rstrip(b"=").decode()
        if self.tags is not None:
            item["tags"] = self.tags
        return item


class Progress(Enum):
    IN_PROGRESS = "inProgress"
    COMPLETED = "completed"
    CANCELLED = "cancelled"


@dataclass
class Operation:
    """A certificate's last request, which stays after its merge."""

    version: Version
    csr: bytes
    enabled: bool  # what the version is to be once it is merged
    preserve_order: bool
    status: Progress = Progress.IN_PROGRESS
    cancellation_requested: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def wire(self, url: str) -> Json:
        wire = {
            "id": f"{url}/pending",
            "issuer": {"name": "Unknown"},
            "csr": base64.b64encode(self.csr).decode(),
            "cancellation_requested": self.cancellation_requested,
            "status": self.status.value,
            "request_id": self.id,
        }
        if self.status is Progress.IN_PROGRESS:
            wire["status_details"] = "Pending certificate created. Please Perform Merge to complete the request."
        if self.status is Progress.COMPLETED:
            wire["target"] = url
        return wire


@dataclass
class Certificate:
    name: str
    policy: Json
    versions: list[Version] = field(default_factory=list)  # oldest first, with those that were never merged
    operation: Operation | None = None
    deleted_at: int = 0
    in_transit: bool = False  # while it is being deleted or recovered

    @property
    def merged(self) -> list[Version]:
        return [version for version in self.versions if version.leaf]

    @property
    def is_pending(self) -> bool:
        return self.operation is not None and self.operation.status is Progress.IN_PROGRESS

    def policy_wire(self, url: str) -> Json:
        times = {"created": self.versions[0].created, "updated": self.versions[-1].created}
        return {"id": f"{url}/policy", **self.policy, "attributes": {"enabled": True, **times}}

    def bundle(self, host: str, version: Version, with_policy: bool = True) -> Json:
        url = f"https://{host}/certificates/{self.name}"
        bundle = version.item(f"{url}/{version.id}")
        if version.leaf:
            bundle["kid"] = f"https://{host}/keys/{self.name}/{version.id}"
            bundle["sid"] = f"https://{host}/secrets/{self.name}/{version.id}"
            bundle["cer"] = base64.b64encode(version.leaf.public_bytes(serialization.Encoding.DER)).decode()
        if with_policy:
            bundle["policy"] = self.policy_wire(url)
        if with_policy and self.operation:
            bundle["pending"] = {"id": f"{url}/pending"}
        return bundle


def names_on(leaf: x509.Certificate) -> list[str]:
    lists = [found.value for found in leaf.extensions if isinstance(found.value, x509.SubjectAlternativeName)]
    return [name for names in lists for name in names.get_values_for_type(x509.DNSName)]
