"""An environment's managed certificates: their routes."""

from __future__ import annotations

import uuid

from ...web import Request, Response, route
from ..internet import PublicDns
from .arm import (
    GROUP,
    SUB,
    ArmService,
    Group,
    arm_error,
    check_signature,
    not_found,
    page,
    signed_url,
)
from .container_apps import ContainerApps
from .container_issuance import create, start_validation
from .container_model import ENVIRONMENTS, Environment

ENVIRONMENT = GROUP + f"/providers/{ENVIRONMENTS}/{{environment}}"
_ONE = ENVIRONMENT + "/(?P<kind>managedCertificates|certificates)/{name}"
_OPERATIONS = "/providers/Microsoft.App/locations/East%20US/managedCertificateOperationStatuses"


class ManagedCertificates(ArmService):
    """Also reads and deletes uploaded certificates, for which the rules are the same."""

    section = "container_app_certificates"
    delays = {"certificate_issuance": 80.0, "certificate_token": 10.0}
    switches = {
        "failed_certificate_blocks": "A Failed managed certificate blocks a new one for its subject",
        "certificate_put_twice_conflicts": "A PUT over an existing managed certificate is refused, not ignored",
        "certificate_list_lags": "A deleted certificate stays in the list for three seconds",
        "certificate_subject_has_cn": "A managed certificate is listed with the subjectName CN=<name>",
        "token_at_acme_challenge": "TXT validation looks at _acme-challenge.<name>, not at _dnsauth.<name>",
    }

    @route("GET", ENVIRONMENT + "/(?P<kind>managedCertificates|certificates)")
    def list_certificates(self, request: Request, group: Group, environment: str, kind: str) -> Response:
        home = self._environment(group, environment)
        listed = [*home.certificates.values(), *home.lingering]
        managed, prefixed = kind.lower() != "certificates", self.world.switches["certificate_subject_has_cn"]
        return page(request, [each.wire(prefixed) for each in listed if each.managed == managed])

    @route("GET", _ONE)
    def get(self, request: Request, group: Group, environment: str, kind: str, name: str) -> Response:
        home = self._environment(group, environment)
        if not (certificate := home.certificates.get(f"{home.id}/{kind}/{name}".lower())):
            raise not_found(group, f"{ENVIRONMENTS}/{environment}/{kind}", name)
        return Response(200, certificate.wire())

    @route("DELETE", _ONE)
    def delete(self, request: Request, group: Group, environment: str, kind: str, name: str) -> Response:
        home = self._environment(group, environment)
        key = f"{home.id}/{kind}/{name}".lower()
        if key not in home.certificates:
            return Response(204)
        entries = (entry for app in home.holders for entry in (*app.domains.values(), *app.served_domains.values()))
        if any((entry["certificateId"] or "").lower() == key for entry in entries):
            raise arm_error(400, "CertificateInUse", f"Certificate '{name}' is used by existing custom domains.")
        gone = home.certificates.pop(key)
        if self.world.switches["certificate_list_lags"]:
            home.lingering.append(gone)
            self.world.later(3, lambda: home.lingering.remove(gone))
        return Response(200)

    @route("PUT", ENVIRONMENT + "/managedCertificates/{name}")
    def put(self, request: Request, group: Group, environment: str, name: str) -> Response:
        home, body = self._environment(group, environment), request.json() or {}
        properties = body.get("properties") or {}
        subject = str(properties.get("subjectName")).lower()
        method = properties.get("domainControlValidation") or properties.get("validationMethod")
        if not body.get("location"):
            raise arm_error(400, "LocationRequired", "The location property is required for this definition.")
        if existing := home.certificates.get(f"{home.id}/managedCertificates/{name}".lower()):
            if self.world.switches["certificate_put_twice_conflicts"] or existing.properties["subjectName"] != subject:
                raise arm_error(409, "SandboxCertificateExists", f"The managed certificate '{name}' exists already.")
            return Response(200, existing.wire())
        self._admit(home, subject, method)
        certificate = create(home, name, subject, str(method))
        certificate.tags = body.get("tags")
        start_validation(self.world, home, certificate, self.world.service(ContainerApps).issuance)
        path = f"/subscriptions/{group.subscription}{_OPERATIONS}/{uuid.uuid5(uuid.NAMESPACE_URL, certificate.id)}"
        operation = signed_url(request, path, azureAsyncOperation="true")
        headers = {"Azure-AsyncOperation": operation, "x-ms-async-operation-timeout": "PT15M"}
        return Response(201, certificate.wire(), headers)

    @route("GET", f"{SUB}{_OPERATIONS}/{{operation}}")
    def get_operation(self, request: Request, operation: str) -> Response:
        check_signature(request)
        for home in self.world.service(ContainerApps).environments.values():
            for certificate in home.certificates.values():
                if str(uuid.uuid5(uuid.NAMESPACE_URL, certificate.id)) == operation:
                    return Response(200, {"status": certificate.state.replace("Pending", "InProgress")})
        raise arm_error(404, "OperationNotFound", f"The operation '{operation}' was not found.")

    def _environment(self, group: Group, name: str) -> Environment:
        return self.world.service(ContainerApps).environment_at(group, name)

    def _admit(self, home: Environment, subject: str, method: object) -> None:
        dns, app = self.world.service(PublicDns), home.holder(subject)
        if not app or subject not in app.served_domains:
            message = (
                f"Creating managed certificate requires hostname '{subject}' added as a custom hostname "
                f"to a container app in environment '{home.spec.name}'"
            )
            raise arm_error(400, "RequireCustomHostnameInEnvironment", message)
        for other in home.managed(subject):
            if other.state != "Failed" or self.world.switches["failed_certificate_blocks"]:
                message = (
                    f"Another managed certificate with subject name '{subject}' and certificate name "
                    f"'{other.name}' available in environment '{home.spec.name}'."
                )
                raise arm_error(400, "DuplicateManagedCertificateInEnvironment", message)
        methods = ("HTTP", "TXT") if dns.zone_of(subject) == subject else ("CNAME", "HTTP", "TXT")
        if method not in methods:
            message = (
                f"Invalid validation method for domain '{subject}'. "
                f"Supported validation method(s) for the domain are: {', '.join(methods)}."
            )
            raise arm_error(400, "InvalidValidationMethod", message)
        if method == "CNAME" and not (
            dns.cname(subject) == app.fqdn and self.world.service(ContainerApps).sees(subject)
        ):
            message = f"Not found CNAME of hostname '{subject}' directly pointing to a default hostname."
            raise arm_error(400, "FailedCnameValidation", message)
