"""How a certificate comes to be in an environment: stored, or validated against the sandbox's public DNS."""

from __future__ import annotations

import secrets
from collections.abc import Mapping

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes

from ...service import Surroundings
from ...web import Json
from ..internet import PublicDns
from .container_model import Certificate, Environment, EnvironmentSpec

Issuance = Mapping[str, float | str]  # for one subject: its own seconds, or "fail"

_TOKEN_ATTEMPTS = 45  # an hour, at the recorded issuance time


def plant(world: Surroundings, home: Environment, given: EnvironmentSpec, issuance: Issuance) -> None:
    """A scenario's certificates."""
    for spec in given.managed_certificates:
        certificate = create(home, spec.name, spec.subject, spec.validation)
        if spec.state == "Pending":
            start_validation(world, home, certificate, issuance)
        else:
            certificate.properties["provisioningState"] = spec.state
            if spec.state == "Succeeded":
                age = max(180 - spec.days_left, 0) * 86400
                certificate.leaf = world.issue(spec.subject, days=spec.days_left, backdated=age)
    for own in given.certificates:
        store(home, own.name, world.issue(*own.names, days=own.days_left), {})


def create(home: Environment, name: str, subject: str, method: str) -> Certificate:
    methods = {"domainControlValidation": method, "validationMethod": method}
    properties = {"subjectName": subject, "provisioningState": "Pending", **methods}
    certificate = Certificate(f"{home.id}/managedCertificates/{name}", properties)
    home.certificates[certificate.id.lower()] = certificate
    return certificate


def start_validation(world: Surroundings, home: Environment, certificate: Certificate, issuance: Issuance) -> None:
    properties = certificate.properties
    subject, by_token = properties["subjectName"], properties["domainControlValidation"] == "TXT"
    planned = issuance.get(subject, "certificate_issuance")
    delay = "certificate_issuance" if planned == "fail" else planned

    def validate(attempt: int) -> None:
        if planned != "fail" and _validates(world, home, certificate):
            properties["provisioningState"] = "Succeeded"
            certificate.leaf = world.issue(subject, days=180)
        elif by_token and planned != "fail" and attempt < _TOKEN_ATTEMPTS:
            world.later(delay, lambda: validate(attempt + 1))
        else:
            properties.update(provisioningState="Failed", error="Domain control validation did not succeed.")

    if by_token:
        world.later("certificate_token", lambda: properties.update(validationToken=f"_{secrets.token_hex(16)}"))
    world.later(delay, lambda: validate(1))


def _validates(world: Surroundings, home: Environment, certificate: Certificate) -> bool:
    properties, dns = certificate.properties, world.service(PublicDns)
    subject, app = properties["subjectName"], home.holder(properties["subjectName"])
    ingress = (app and app.serving) or {}
    reachable = ingress.get("external") and not home.spec.internal
    if not app or not reachable or str(ingress["clientCertificateMode"]).lower() == "require":
        return False
    if subject.startswith("*.") or not dns.caa_allows(subject, "digicert.com"):
        return False
    if properties["domainControlValidation"] == "TXT":
        prefix = "_acme-challenge" if world.switches["token_at_acme_challenge"] else "_dnsauth"
        return properties.get("validationToken") in dns.texts(f"{prefix}.{subject}")
    if dns.zone_of(subject) != subject:  # by either method, a subdomain needs a CNAME straight to the app
        return dns.cname(subject) == app.fqdn
    return dns.addresses(subject) == [home.spec.static_ip]


def store(home: Environment, name: str, leaf: trustme.LeafCert, more: Json) -> Certificate:
    parsed = x509.load_pem_x509_certificate(leaf.cert_chain_pems[0].bytes())
    alternatives = [each.value for each in parsed.extensions if isinstance(each.value, x509.SubjectAlternativeName)]
    properties = {
        "provisioningState": "Succeeded",
        "subjectName": parsed.subject.rfc4514_string(),
        "subjectAlternativeNames": [host for each in alternatives for host in each.get_values_for_type(x509.DNSName)],
        "issuer": parsed.issuer.rfc4514_string(),
        "issueDate": parsed.not_valid_before_utc.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "expirationDate": parsed.not_valid_after_utc.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "thumbprint": parsed.fingerprint(hashes.SHA1()).hex().upper(),
        "valid": True,
        **more,
    }
    certificate = Certificate(f"{home.id}/certificates/{name}", properties, leaf)
    home.certificates[certificate.id.lower()] = certificate
    return certificate
