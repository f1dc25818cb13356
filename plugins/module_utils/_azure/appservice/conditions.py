"""What stops a name however long one waits. Each is known from the first read."""

from __future__ import annotations

from ..._dns.records import Record
from ..._problems import Problem, name_list
from .model import App, Certificate

_USE_OWN = "Use a certificate of your own (appservice_certificate)."
_SCALE_UP = "Scale the plan up to Basic or higher."
_LONGEST_SUBJECT = 64


def most_names(app: App) -> int:
    return 25 if app.flex else 500


def most_certificates(app: App) -> int:
    return 3 if app.flex else 1000


def limit_reached(app: App, most: int, noun: str) -> Problem:
    cure = "Remove some first (with purge, set purge_wait: false), or cover several names with one certificate."
    return Problem("limit_reached", f"The {app.place} can have {most} {noun}.", cure)


def to_adding(app: App, name: str, holder: str) -> Problem | None:
    if app.text("managedEnvironmentId"):
        found = f"The {app.place} runs on Container Apps, where App Service gives it no custom domain."
        return Problem("plan_unsupported", found, "Deploy it as a container app, and use containerapp_https.")
    if app.tier == "free":
        return Problem(
            "plan_unsupported", f"The {app.place} is on the Free plan, which has no custom domains.", _SCALE_UP
        )
    if holder:
        cure = "Remove it there first, or name that app in take_from on the role."
        return Problem("held_by_other_app", f"{name} is on {holder}, in the same deployment unit.", cure)
    return None


def to_certificates(app: App) -> Problem | None:
    if app.tier in ("free", "shared"):
        found = f"The {app.place} is on the {app.text('sku')} plan, which has no certificates."
        return Problem("plan_unsupported", found, _SCALE_UP)
    return to_adding(app, "", "")


def to_apex(app: App, name: str) -> Problem | None:
    if not app.cname_only:
        return None
    found = f"{name} is a zone's apex, but a function app on a consumption plan is reached only by a CNAME."
    return Problem("plan_unsupported", found, "Use a subdomain, or a Premium or dedicated plan.")


def to_new_certificate(app: App) -> Problem | None:
    if not app.refuses_certificates:
        return None
    found = f"The {app.place} is an early Flex Consumption app, which can't keep certificates."
    return Problem("plan_unsupported", found, "Create it anew, with siteScopedCertificatesEnabled.")


def to_issuing(app: App, name: str) -> Problem | None:
    if problem := to_new_certificate(app):
        return problem
    if name.startswith("*."):
        return Problem("wildcard_name", f"Azure issues no managed certificate for a wildcard such as {name}.", _USE_OWN)
    if len(name) > _LONGEST_SUBJECT:
        found = f"{name} has {len(name)} characters, and a managed certificate's name may have {_LONGEST_SUBJECT}."
        return Problem("name_too_long", found, _USE_OWN)
    if app.text("hostingEnvironmentProfile"):
        found = f"The {app.place} is in an App Service Environment, where {name} can't get a managed certificate."
        return Problem("plan_unsupported", found, _USE_OWN)
    return None


def misses_sni(app: App, wanted: Record) -> Problem:
    found = f"{wanted.name} leads to the IP-based binding of the {app.place}, whose certificate is for other names."
    return Problem("cname_indirect", found, f"Change the record to {wanted}.")


def stopped(app: App) -> Problem:
    return Problem("app_stopped", f"The {app.place} is stopped, so its visitors get an error page.", "Start it.")


def to_binding(name: str, certificate: Certificate, now: float) -> Problem | None:
    if not certificate.may_cover(name):
        found = f"The certificate {certificate.name} is for {name_list(certificate.names, 200)}, not for {name}."
        return Problem("certificate_mismatch", found, "Use another.")
    if certificate.expired(now):
        found = f"The certificate {certificate.name} for {name} expired on {certificate.expires:%Y-%m-%d}."
        again = "Azure did not renew it. Check the name's DNS and CAA, then remove the name and add it again."
        return Problem("certificate_expired", found, again if certificate.subject else "Replace it.")
    if not certificate.thumbprint:
        found = f"The certificate {certificate.name} for {name} has no thumbprint."
        return Problem("certificate_unusable", found, "Wait, or replace it.")
    return None
