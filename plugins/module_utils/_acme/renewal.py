"""When a certificate is due, and how often an order that came to nothing may be repeated. Pure."""

from __future__ import annotations

import base64
from datetime import datetime, timezone

from .._errors import third_party
from .marks import Attempt, short_hash
from .options import Settings
from .progress import Job

with third_party("cryptography"):
    from cryptography import x509

# Let's Encrypt issues five certificates for one set of names, and then one more each 34 hours.
_FREE_ORDERS = 2
_PAUSE = 48 * 3600


def last_third(starts: float, expires: float) -> float:
    """When to renew, where the authority does not say."""
    return expires - (expires - starts) / 3


def certificate_id(leaf: x509.Certificate) -> str:
    """How the authority knows the certificate (RFC 9773, section 4.1). Empty for one that does not name its issuer."""
    for extension in leaf.extensions:
        if isinstance(extension.value, x509.AuthorityKeyIdentifier) and extension.value.key_identifier:
            serial = leaf.serial_number.to_bytes(leaf.serial_number.bit_length() // 8 + 1, "big", signed=True)
            parts = (extension.value.key_identifier, serial)
            return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    return ""


def purpose(settings: Settings, job: Job) -> str:
    """The same for every order that is to give the same certificate."""
    replaced = job.held.serial if job.held else ""
    return short_hash(" ".join([settings.directory, settings.profile, replaced, *sorted(job.domains)]))


def next_order_at(attempt: Attempt | None) -> float:
    """From when another order may be placed, after those that were finalized and never merged."""
    return attempt.at + _PAUSE if attempt and attempt.count >= _FREE_ORDERS else 0.0


def moment(seconds: float) -> str:
    """For a message."""
    return f"{datetime.fromtimestamp(seconds + 59, timezone.utc):%Y-%m-%d %H:%M} UTC"


def timestamp(seconds: float) -> str:
    """For a result."""
    return f"{datetime.fromtimestamp(seconds, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
