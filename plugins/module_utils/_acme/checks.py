"""What a certificate must be before it is merged, since a merge publishes it and can't be undone."""

from __future__ import annotations

import base64
import time
from collections.abc import Sequence
from dataclasses import dataclass

from .._errors import third_party
from .._problems import Problem, name_list
from .._trust import distrust, issuers_upwards
from .._x509 import dns_names
from .options import LETS_ENCRYPT, Settings
from .progress import Job
from .renewal import moment

with third_party("cryptography"):
    from cryptography import x509

_CLOCK_SKEW = 300


@dataclass(frozen=True)
class Issued:
    chain: Sequence[x509.Certificate]  # the leaf first
    distrust: Problem | None


def read_request(text: str) -> x509.CertificateSigningRequest:
    return x509.load_der_x509_csr(base64.b64decode(text))


def examine(pem: bytes, job: Job, settings: Settings, allow_untrusted: bool) -> Issued | Problem:
    """The chain to merge, or why the vault must keep what it has."""
    try:
        leaf, *others = x509.load_pem_x509_certificates(pem)
    except ValueError:
        return _unfit(job, "certificate_unusable", "is not a chain in PEM")
    issuers = issuers_upwards(leaf, others)
    if problem := _wrong_key(leaf, job) or _wrong_names(leaf, job) or _wrong_dates(leaf, job):
        return problem
    if not issuers or len(issuers) < len(set(others)):
        return _unfit(job, "certificate_unusable", "came with a chain that is not whole")
    doubt = distrust(leaf, issuers)
    must_be_trusted = settings.directory == LETS_ENCRYPT or (job.held is not None and job.held.trusted)
    if doubt and must_be_trusted and not allow_untrusted:
        cure = "Give a staging certificate another name. For a private authority, add it to REQUESTS_CA_BUNDLE, or set"
        found = f"{_unfit(job, doubt.reason, 'is not trusted').found} {doubt.found}"
        return Problem(doubt.reason, found, f"{cure} allow_untrusted.")
    return Issued([leaf, *issuers], doubt)


def _wrong_key(leaf: x509.Certificate, job: Job) -> Problem | None:
    if leaf.public_key() == read_request(job.request).public_key():
        return None
    return _unfit(job, "certificate_unusable", "is not for the vault's key")


def _wrong_names(leaf: x509.Certificate, job: Job) -> Problem | None:
    names = dns_names(leaf)
    lacking = [domain for domain in job.domains if domain not in names]
    return _unfit(job, "certificate_mismatch", f"lacks {name_list(lacking, 200)}") if lacking else None


def _wrong_dates(leaf: x509.Certificate, job: Job) -> Problem | None:
    starts, expires = leaf.not_valid_before_utc.timestamp(), leaf.not_valid_after_utc.timestamp()
    if expires <= time.time():
        return _unfit(job, "certificate_expired", f"expired at {moment(expires)}")
    if starts > time.time() + _CLOCK_SKEW:
        return _unfit(job, "certificate_unusable", f"is not valid before {moment(starts)}")
    return None


def _unfit(job: Job, reason: str, fault: str) -> Problem:
    return Problem(reason, f"What the authority issued for {job.name} {fault}, so it was not stored.")
