"""What an ACME authority keeps: accounts, authorizations, orders and certificates."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from datetime import datetime, timezone
from enum import Enum

from cryptography import x509

from ...web import Json
from .jws import AccountKey

HOUR = 3600
DAY = 24 * HOUR


class Status(Enum):
    PENDING = "pending"
    READY = "ready"
    PROCESSING = "processing"
    VALID = "valid"
    INVALID = "invalid"
    DEACTIVATED = "deactivated"


@dataclass(frozen=True)
class Profile:
    """Lives are in seconds."""

    name: str
    certificate_life: float
    order_life: float
    pending_proof_life: float
    valid_proof_life: float
    most_names: int
    has_common_name: bool


PROFILES = {
    "classic": Profile("classic", 90 * DAY, 7 * DAY, 7 * DAY, 30 * DAY, 100, True),
    "tlsserver": Profile("tlsserver", 45 * DAY, 8 * HOUR, HOUR, 7 * HOUR, 25, False),
    "shortlived": Profile("shortlived", 160 * HOUR, 8 * HOUR, HOUR, 7 * HOUR, 25, False),
}


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(eq=False)
class Account:
    url: str
    key: AccountKey
    contact: list[str]
    created: float
    eab_kid: str | None = None
    status: Status = Status.VALID

    def wire(self) -> Json:
        """Let's Encrypt does not keep the contact, and gives no list of orders."""
        return {"key": self.key.jwk, "createdAt": timestamp(self.created), "status": self.status.value}


@dataclass
class Challenge:
    url: str
    type: str
    token: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    status: Status = Status.PENDING
    validated: float = 0
    error: Json | None = None

    def wire(self) -> Json:
        wire: Json = {"type": self.type, "url": self.url, "status": self.status.value, "token": self.token}
        if self.validated:
            wire["validated"] = timestamp(self.validated)
        if self.error:
            wire["error"] = self.error
        return wire


@dataclass
class Authorization:
    url: str
    account: Account
    name: str  # with the `*.` of a wildcard
    profile: Profile
    expires: float
    challenges: list[Challenge]
    status: Status = Status.PENDING
    attempt: Challenge | None = None  # the one that the client answered

    def wire(self) -> Json:
        is_decided = self.attempt is not None and self.status is not Status.PENDING
        shown = [challenge for challenge in self.challenges if challenge is self.attempt or not is_decided]
        return {
            "identifier": {"type": "dns", "value": self.name.removeprefix("*.")},
            "status": self.status.value,
            "expires": timestamp(self.expires),
            "challenges": [challenge.wire() for challenge in shown],
            **({"wildcard": True} if self.name.startswith("*.") else {}),
        }


@dataclass
class Issued:
    url: str
    account: Account
    names: list[str]
    leaf: x509.Certificate
    chain_pem: str
    ari_id: str
    issued: float
    moved_window: tuple[float, float] | None = None

    @property
    def window(self) -> tuple[float, float]:
        """When to renew: around the moment when a third of the life is left, or half of a short one."""
        if self.moved_window:
            return self.moved_window
        end = self.leaf.not_valid_after_utc.timestamp()
        life = end + 1 - self.leaf.not_valid_before_utc.timestamp()
        ideal = end - (life / 2 if life < 10 * DAY else life / 3)
        return ideal - life / 100, ideal + life / 100


@dataclass
class Order:
    url: str
    account: Account
    names: list[str]  # sorted
    profile: Profile
    expires: float
    authorizations: list[Authorization]
    replaces: str = ""
    finalized: bool = False
    certificate: Issued | None = None

    def status(self, now: float) -> Status:
        proofs = {authorization.status for authorization in self.authorizations}
        if self.certificate:
            return Status.VALID
        if now > self.expires or proofs & {Status.INVALID, Status.DEACTIVATED}:
            return Status.INVALID
        if self.finalized:
            return Status.PROCESSING
        return Status.PENDING if Status.PENDING in proofs else Status.READY

    def wire(self, now: float) -> Json:
        return {
            "status": self.status(now).value,
            "expires": timestamp(self.expires),
            "identifiers": [{"type": "dns", "value": name} for name in self.names],
            "authorizations": [authorization.url for authorization in self.authorizations],
            "finalize": self.url.replace("/order/", "/finalize/"),
            "profile": self.profile.name,
            **({"replaces": self.replaces} if self.replaces else {}),
            **({"certificate": self.certificate.url} if self.certificate else {}),
        }
