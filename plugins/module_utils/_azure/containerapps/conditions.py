"""What stops a name whatever its DNS says. Each is known from the first read, before any wait."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from ..._problems import Problem
from ..arm import dig, same_id
from .model import App, Certificate, Environment, Holder

_USE_OWN = "Use a certificate of your own (containerapp_certificate)."


def to_adding(name: str, app: App, environment: Environment, holders: Sequence[Holder]) -> Problem | None:
    if not app.serves_http:
        found = f"The app {app.name} has no HTTP ingress, so it can't take {name}."
        return Problem("no_ingress", found, "Enable ingress.")
    if name in app.domains:
        return None
    if holder := holder_of(name, environment, holders):
        return held_by(name, holder.id)
    suffix = environment.text("customDomainConfiguration", "dnsSuffix").lower()
    return in_suffix(name) if suffix and f".{name}".endswith(f".{suffix}") else None


def holder_of(name: str, environment: Environment, holders: Sequence[Holder]) -> Holder | None:
    holding = (holder for holder in holders if name in holder.domains)
    return next((holder for holder in holding if same_id(holder.environment_id, environment.id)), None)


def held_by(name: str, holder: str) -> Problem:
    cure = "Remove it there first, or name that app in take_from on the role."
    return Problem("held_by_other_app", f"{name} is on {holder}, in the same environment.", cure)


def in_suffix(name: str) -> Problem:
    found = f"{name} is under the environment's custom DNS suffix, which Azure refuses on an app."
    return Problem("environment_suffix", found, "Choose another name.")


def in_use(certificate: Certificate) -> Problem:
    found = f"The certificate {certificate.name} for {certificate.subject} is in use."
    return Problem("certificate_in_use", found, "Remove the name from its app first.")


def stopped(name: str, app: App) -> Problem | None:
    if not app.stopped:
        return None
    return Problem("app_stopped", f"The app {app.name} is stopped, so it does not serve {name}.", "Start it.")


def to_reaching(name: str, app: App, environment: Environment) -> Problem | None:
    """Why the app is not on the internet, where DigiCert must reach it."""
    if environment.internal:
        found = f"The environment {environment.name} is internal, so DigiCert can't reach {name}."
        return Problem("internal_environment", found, _USE_OWN)
    if not dig(app.ingress, "external"):
        found = f"The ingress of {app.name} is limited to its environment, so DigiCert can't reach {name}."
        return Problem("internal_ingress", found, "Make the ingress external.")
    return None


def to_issuing(name: str, app: App, environment: Environment) -> Problem | None:
    """These must hold at every renewal too."""
    if name.startswith("*."):
        return Problem("wildcard_name", f"Azure issues no managed certificate for a wildcard such as {name}.", _USE_OWN)
    if app.needs_client_certificate:
        found = f"The app {app.name} requires client certificates, so DigiCert can't reach {name}."
        return Problem("client_certificate_required", found, _USE_OWN)
    return to_reaching(name, app, environment)


def to_binding(name: str, certificate: Certificate, now: datetime) -> Problem | None:
    if not certificate.may_cover(name):
        found = f"The certificate {certificate.name} is for {', '.join(certificate.names)}, not for {name}."
        return Problem("certificate_mismatch", found, "Use another.")
    if certificate.expires and certificate.expires <= now:
        found = f"The certificate {certificate.name} for {name} expired on {certificate.expires:%Y-%m-%d}."
        return Problem("certificate_expired", found, "Replace it.")
    if not certificate.issued:
        found = f"The certificate {certificate.name} for {name} is {certificate.state}."
        return Problem("certificate_unusable", found, "Wait, or replace it.")
    return None


def cautions(app: App) -> list[str]:
    """What may stop issuance or renewal, though the evidence does not settle it."""
    found = []
    if app.stopped:
        found.append(f"The app {app.name} is stopped, so Azure may fail to issue or renew its certificates.")
    if any(str(rule.get("action")).lower() == "allow" for rule in dig(app.ingress, "ipSecurityRestrictions") or ()):
        found.append(f"The app {app.name} admits only listed addresses; certificates need DigiCert's among them.")
    return found
