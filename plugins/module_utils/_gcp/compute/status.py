"""Where a name of a classic certificate stands, as a rotation, the info module and the audit tell it. Pure."""

from __future__ import annotations

from dataclasses import replace

from ..._https.target import Status
from ..._problems import Problem
from .checks import Check
from .conditions import reported_problem
from .model import FAILED_FOR_GOOD, Certificate

Standing = tuple[Status, Problem]


def name_status(name: str, certificate: Certificate | None, check: Check | None, served: bool) -> Standing:
    """`certificate` is the one meant to serve the name."""
    reported = reported_problem(certificate, name) if certificate else None
    if check and check.obstacle and check.problem:
        status = Status.WAITING_FOR_DNS if check.obstacle.waits_for_dns else Status.FAILED
        return status, with_report(check.problem, reported)
    if certificate and (lapsing := _lapsing(certificate, reported)):
        return Status.FAILED, lapsing
    if served:
        return Status.LIVE, Problem("ok", f"{name} is served over HTTPS.")
    return _not_served_yet(name, certificate, reported)


def with_report(problem: Problem, reported: Problem | None) -> Problem:
    """With what Google itself holds against the name."""
    return replace(problem, found=f"{problem.found} {reported.found}") if reported else problem


def given_up(certificate: Certificate) -> Problem:
    return Problem("certificate_failed", f"Google gave up on {certificate.name}.", "Run again, for a new one.")


def _not_served_yet(name: str, certificate: Certificate | None, reported: Problem | None) -> Standing:
    if not certificate:
        return Status.ISSUING, Problem("no_certificate", f"No certificate has been asked for {name} yet.")
    if certificate.status == FAILED_FOR_GOOD:
        return Status.FAILED, with_report(given_up(certificate), reported)
    if certificate.status == "ACTIVE":
        found = f"The certificate for {name} is on its way to Google's front ends."
        return Status.ISSUING, Problem("certificate_spreading", found)
    own = certificate.domain_status.get(name, "PROVISIONING")
    pending = f"{name} is {own} on {certificate.name}; Google may take an hour once DNS has spread."
    return Status.ISSUING, reported or Problem("certificate_pending", pending)


def _lapsing(certificate: Certificate, reported: Problem | None) -> Problem | None:
    """Why a certificate that was issued does not last."""
    cure = reported.cure if reported else "Rotate it."
    if certificate.status == "RENEWAL_FAILED":
        found = f"Google could not renew {certificate.name}, whose validity ends at {certificate.expires}."
        return with_report(Problem("renewal_failed", found, cure), reported)
    if certificate.expired:
        found = f"{certificate.name} expired at {certificate.expires}."
        return with_report(Problem("certificate_expired", found, cure), reported)
    if reported and certificate.issued:
        return replace(reported, found=f"{reported.found} So {certificate.name} will not renew.")
    return None
