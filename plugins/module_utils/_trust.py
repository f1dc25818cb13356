"""Whether this machine would trust a chain that no server shows yet."""

from __future__ import annotations

import base64
import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from ._errors import BadInput, third_party
from ._problems import Problem
from ._task import Json

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.x509.oid import ExtendedKeyUsageOID

with third_party("requests"):
    from requests.utils import DEFAULT_CA_BUNDLE_PATH

UNTRUSTED_SPEC: Json = {"allow_untrusted": {"type": "bool", "default": False}}

_PEM_BLOCK = re.compile(rb"-----BEGIN CERTIFICATE-----(.+?)-----END CERTIFICATE-----", re.DOTALL)
_PRIVATE_AUTHORITY = "For a private authority, add it to REQUESTS_CA_BUNDLE, or set allow_untrusted."


def bundle_path() -> str:
    """The file or folder of the authorities that requests trusts."""
    return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH


def issuers_upwards(leaf: x509.Certificate, others: Iterable[x509.Certificate]) -> list[x509.Certificate]:
    """Of `others`, the leaf's issuer, then that one's, and so on. Where two would do, the one that lasts longer."""
    left = sorted(set(others) - {leaf}, key=lambda found: found.not_valid_after_utc, reverse=True)
    path = [leaf]
    while issuer := next((found for found in left if _has_issued(found, path[-1])), None):
        left.remove(issuer)
        path.append(issuer)
    return path[1:]


def distrust(leaf: x509.Certificate, chain: Iterable[x509.Certificate]) -> Problem | None:
    """Why this machine would not trust a server that shows these, in any order. None if it would.

    The leaf's own names and dates are for the caller to check.
    """
    if not _is_for_servers(leaf):
        return _untrusted("The certificate is not for servers: it lacks the usage serverAuth.", "Have it issued anew.")
    path = [leaf, *issuers_upwards(leaf, chain)]
    authorities = _authorities()
    for certificate in path:
        if certificate is not leaf and _has_expired(certificate):
            found = f"The chain's certificate {certificate.subject.rfc4514_string()} has expired."
            return _untrusted(found, "Get the present chain from the authority.")
        if _is_vouched_for(certificate, authorities):
            return None
    issuer = path[-1].issuer.rfc4514_string()
    if path[-1].issuer == path[-1].subject:
        return _untrusted(f"This machine does not trust the authority {issuer}.", _PRIVATE_AUTHORITY)
    found = f"The chain lacks the intermediate {issuer}, or that is an authority which this machine does not trust."
    return _untrusted(found, f"Give the whole chain: fullchain.pem, not cert.pem. {_PRIVATE_AUTHORITY}")


def is_public(leaf: x509.Certificate) -> bool:
    """Only a public authority logs what it issues, and it always issues through an intermediate."""
    return any(isinstance(part.value, x509.PrecertificateSignedCertificateTimestamps) for part in leaf.extensions)


def _untrusted(found: str, cure: str) -> Problem:
    return Problem("certificate_untrusted", found, cure)


def _has_issued(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, TypeError, InvalidSignature):
        return False
    except UnsupportedAlgorithm:  # the names match, and an old root may sign with SHA-1
        return True
    return True


def _has_expired(certificate: x509.Certificate) -> bool:
    return certificate.not_valid_after_utc.timestamp() <= time.time()


def _is_for_servers(leaf: x509.Certificate) -> bool:
    usages = [part.value for part in leaf.extensions if isinstance(part.value, x509.ExtendedKeyUsage)]
    return all(ExtendedKeyUsageOID.SERVER_AUTH in usage for usage in usages)


def _is_vouched_for(certificate: x509.Certificate, authorities: Sequence[bytes]) -> bool:
    """Only those that hold the issuer's name are parsed, since cryptography objects to some old roots."""
    name = certificate.issuer.public_bytes()
    candidates = (x509.load_der_x509_certificate(der) for der in authorities if name in der)
    return any(_has_issued(found, certificate) and not _has_expired(found) for found in candidates)


def _authorities() -> list[bytes]:
    """Each in DER."""
    bundle = Path(bundle_path())
    try:
        files = [path for path in bundle.iterdir() if path.is_file()] if bundle.is_dir() else [bundle]
        return [base64.b64decode(block) for path in files for block in _PEM_BLOCK.findall(path.read_bytes())]
    except (OSError, ValueError) as error:
        raise BadInput(f"The bundle of trusted authorities, {bundle}, is not usable: {error}.") from None
