"""What keeps Google from issuing, renewing or serving a name's certificate. Pure."""

from __future__ import annotations

from ..._problems import Problem
from .model import Certificate, base_of

_LONGEST_DOMAIN, _LONGEST_PER_PROJECT = 237, 220
_FAILURES = {
    "CONFIG": ("validation_failed", "Check the authorization's CNAME record."),
    "CAA": ("caa_forbids", "Its CAA records must be readable, and allow pki.goog and letsencrypt.org."),
    "RATE_LIMITED": ("rate_limited", "Wait, or ask Google."),
}


def reported_problem(certificate: Certificate, name: str) -> Problem | None:
    """Google's own words for a failed attempt."""
    if not (attempt := certificate.failures.get(name)):
        return None
    cause, trouble = attempt.get("failureReason", "no reason"), attempt.get("troubleshooting") or {}
    reason, cure = _FAILURES.get(cause, ("validation_failed", "See Google's guide to troubleshooting certificates."))
    words = ", ".join(filter(None, [cause, *trouble.get("issues", ()), attempt.get("details", "").rstrip(".")]))
    again = "" if certificate.has_failed else " It will try again."
    return Problem(reason, f"Google's last attempt for {name} failed ({words}).{again}", cure)


def given_up(certificate: Certificate) -> Problem:
    """The problem of a certificate that has failed for good."""
    attempts = filter(None, (reported_problem(certificate, name) for name in certificate.domains))
    found = [f"Google gave up on the certificate {certificate.id}.", *(attempt.found for attempt in attempts)]
    return Problem("certificate_failed", " ".join(found[:2]), "Run again, for a new one.")


def too_long(name: str, per_project: bool) -> Problem | None:
    most = _LONGEST_PER_PROJECT if per_project else _LONGEST_DOMAIN
    if len(base_of(name)) <= most:
        return None
    found = f"{name} has {len(base_of(name))} characters, and Google's DNS authorization takes {most}."
    return Problem("name_too_long", found, "Use a shorter name.")
