"""Application Gateway, which is replaced whole by each write, and its public IP addresses."""

from __future__ import annotations

import base64
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import trustme

from ...service import ScenarioError, Site
from ...web import Json, Refusal, Request, Response, route
from ..internet import PublicDns
from .arm import (
    GROUP,
    SUB,
    ArmService,
    Group,
    arm_error,
    check_signature,
    not_found,
    page_in_scope,
    resource_id,
    signed_url,
)
from .gateway_document import KIND, at_version, children, follow, host_names, linked, rendered, stored, validate
from .gateway_scenario import PUBLIC_IP, GatewaySpec, first_body, public_ips
from .gateway_traffic import choose_rule, respond
from .identities import Identities, stable_guid
from .key_vault import KeyVault

if TYPE_CHECKING:
    from ...world import World

_GATEWAY = f"{GROUP}/providers/{KIND}/{{name}}"


def _new_etag() -> str:
    return f'W/"{uuid.uuid4()}"'


@dataclass
class _Gateway:
    name: str
    document: Json  # what a GET shows
    serving: Json  # what visitors meet: the last document to be provisioned
    etag: str = field(default_factory=_new_etag)
    state: str = "Succeeded"
    stopped: bool = False
    operation: str | None = None  # the one in progress
    uploads: dict[str, trustme.LeafCert] = field(default_factory=dict)  # by lower-case name
    fetched: dict[str, trustme.LeafCert] = field(default_factory=dict)  # by secret, for those that could be read
    fetched_at: float = 0.0
    provisioned_secrets: list[str] = field(default_factory=list)
    backends_down: list[str] = field(default_factory=list)
    probe_answers: dict[str, int] = field(default_factory=dict)

    def respond(self, frontend: str, port: int, request: Request) -> Response:
        return respond(self.serving, frontend, port, request, self.probe_answers | dict.fromkeys(self.backends_down, 0))


def _secrets(document: Json) -> list[str]:
    held = (child["properties"].get("keyVaultSecretId") for child in children(document, "sslCertificates"))
    return list(dict.fromkeys(filter(None, held)))


class ApplicationGateways(ArmService):
    section = "application_gateways"
    spec = list[GatewaySpec]
    delays = {"gateway_write": 22.0, "gateway_vault_poll": 4 * 3600.0}
    switches = {
        "gateway_ignores_if_match": "A write with a stale ETag is accepted",
        "gateway_refuses_overlap": "A write during another gets 409, and does not take its place",
        "gateway_rechecks_secrets": "A secret that can no longer be read fails every write, not just a new one",
        "gateway_serves_failed_write": "A write that fails still reaches visitors",
        "gateway_error_names_no_secret": "The error of a failed write does not say which secret is at fault",
        "gateway_lacks_2026_api": "The cloud serves no gateway api-version of 2026, as a sovereign one may not",
        "gateway_normalises": "Azure respells what it stores: a secret's slash, one host name, SNI, the case of links",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._gateways: dict[str, _Gateway] = {}
        self._addresses: dict[str, Json] = {}
        self._operations: dict[str, Json] = {}

    def tags_of(self, resource: str) -> dict[str, str] | None:
        if not (gateway := self._gateways.get(resource)):
            return None
        gateway.etag = _new_etag()
        tags: dict[str, str] = gateway.document.setdefault("tags", {})
        return tags

    def load(self, spec: list[GatewaySpec]) -> None:
        for given in spec:
            gateway_id = resource_id(given.group, KIND, given.name)
            gateway = self._gateways.get(gateway_id.lower()) or self._create(gateway_id, given)
            if given.stopped is not None:
                gateway.stopped = given.stopped
            if given.failed is not None:
                gateway.state = "Failed" if given.failed else "Succeeded"
            if given.backends_down is not None:
                gateway.backends_down = given.backends_down
            if given.probe_answers is not None:
                gateway.probe_answers = given.probe_answers

    def resources(self) -> Iterable[Json]:
        gateways = [
            {"id": gateway.document["id"], "name": gateway.name, "type": KIND, "location": gateway.document["location"]}
            for gateway in self._gateways.values()
        ]
        return [*gateways, *self._addresses.values()]

    def state(self) -> Json:
        return {
            f"{gateway.document['id'].split('/')[4]}/{gateway.name}": {
                **gateway.document,
                "provisioningState": gateway.state,
                "operationalState": "Stopped" if gateway.stopped else "Running",
            }
            for gateway in self._gateways.values()
        }

    def site(self, address: str, name: str) -> Site | None:
        if not (found := self._at(address)):
            return None
        gateway, frontend = found
        if self.world.now() - gateway.fetched_at >= self.world.seconds("gateway_vault_poll"):
            self._fetch(gateway, gateway.serving)
        rule = choose_rule(gateway.serving, frontend, 443, name) or choose_rule(gateway.serving, frontend, 443, None)
        link = linked(gateway.serving, rule and rule["httpListener"]).get("sslCertificate")
        if not (child := follow(gateway.serving, link)):
            return None
        secret = child["properties"].get("keyVaultSecretId")
        leaf = gateway.fetched.get(secret) if secret else gateway.uploads[child["name"].lower()]
        if leaf is None:  # Azure disables a listener whose secret it can no longer read
            return None
        return Site(leaf, lambda got: gateway.respond(frontend, 443, got))

    def plain_http(self, address: str, request: Request) -> Response | None:
        """The answer on port 80, which the sandbox's proxy does not carry."""
        found = self._at(address)
        return found and found[0].respond(found[1], 80, request)

    @route("GET", f"{SUB}/providers/{KIND}")
    @route("GET", f"{GROUP}/providers/{KIND}")
    def list_gateways(self, request: Request, group: Group | None = None) -> Response:
        return page_in_scope(request, (self._wire(each, self._version(request)) for each in self._gateways.values()))

    @route("GET", _GATEWAY)
    def get(self, request: Request, group: Group, name: str) -> Response:
        gateway = self._find(group, name)
        return Response(200, self._wire(gateway, self._version(request)), {"ETag": gateway.etag})

    @route("PUT", _GATEWAY)
    def put(self, request: Request, group: Group, name: str) -> Response:
        gateway, switches, version = self._find(group, name), self.world.switches, self._version(request)
        if request.headers.get("If-Match", "*") not in ("*", gateway.etag) and not switches["gateway_ignores_if_match"]:
            detail = {"code": "PreconditionFailedEtagMismatch", "message": "The etag does not match the resource's."}
            raise arm_error(412, "PreconditionFailed", "Precondition failed.", details=[detail])
        if gateway.operation and switches["gateway_refuses_overlap"]:
            raise arm_error(409, "AnotherOperationInProgress", "Another operation on this resource is in progress.")
        self._accept(gateway, request.json())
        gateway.document = at_version(gateway.document, version)
        if gateway.operation:
            message = f"Operation PutApplicationGatewayOperation ({gateway.operation}) was canceled and superseded."
            detail = {"code": "CanceledAndSupersededDueToAnotherOperation", "message": message}
            error = {"code": "Canceled", "message": "Operation was canceled.", "details": [detail]}
            self._operations[gateway.operation] = {"status": "Canceled", "error": error}
        operation = gateway.operation = str(uuid.uuid4())
        self._operations[operation] = {"status": "InProgress"}
        gateway.state, gateway.etag = "Updating", _new_etag()
        self.world.later("gateway_write", lambda: self._finish(gateway, operation))
        provider = f"/subscriptions/{group.subscription}/providers/Microsoft.Network"
        path = f"{provider}/locations/eastus/operations/{operation}"
        headers = {"Azure-AsyncOperation": signed_url(request, path), "Azure-AsyncNotification": "Enabled"}
        return Response(200, self._wire(gateway, version, principals=False), headers)

    @route("GET", SUB + "/providers/Microsoft.Network/locations/[^/]+/operations/{operation}")
    def get_operation(self, request: Request, operation: str) -> Response:
        check_signature(request)
        if operation not in self._operations:
            raise arm_error(404, "NotFound", f"Operation {operation} was not found.")
        return Response(200, self._operations[operation])

    @route("GET", f"{GROUP}/providers/{PUBLIC_IP}/{{name}}")
    def get_address(self, request: Request, group: Group, name: str) -> Response:
        if not (address := self._addresses.get(resource_id(group, PUBLIC_IP, name).lower())):
            raise not_found(group, PUBLIC_IP, name)
        return Response(200, address)

    def _create(self, gateway_id: str, given: GatewaySpec) -> _Gateway:
        empty = {"id": gateway_id, "properties": {}}
        gateway = _Gateway(given.name, empty, empty)
        try:
            self._accept(gateway, first_body(given))
        except Refusal as refusal:
            raise ScenarioError(f"gateway {given.name}: {refusal.response.body.decode()}") from None
        gateway.serving, gateway.provisioned_secrets = gateway.document, _secrets(gateway.document)
        self._fetch(gateway, gateway.document)
        self._gateways[gateway_id.lower()] = gateway
        for address in public_ips(given):
            self._addresses[address["id"].lower()] = address
            if dns := address["properties"].get("dnsSettings"):
                ip = address["properties"]["ipAddress"]
                kind = "AAAA" if ":" in ip else "A"
                self.world.service(PublicDns).publish("cloudapp.azure.com", dns["fqdn"], kind, [ip])
        return gateway

    def _accept(self, gateway: _Gateway, body: Json) -> None:
        try:
            document = stored(gateway.document["id"], body, self.world.switches["gateway_normalises"])
            validate(document)
        except (KeyError, TypeError, AttributeError):
            raise arm_error(400, "InvalidRequestFormat", "Cannot parse the request.") from None
        if not (document.get("location") and document["properties"].get("sku")):
            raise arm_error(400, "LocationRequired", "The location and the SKU are required for this definition.")
        uploads = {}
        for child in children(document, "sslCertificates"):
            if child["properties"].get("keyVaultSecretId"):
                continue
            leaf = uploads[child["name"].lower()] = self._upload(gateway, document, child)
            child["properties"] = {"publicCertData": base64.b64encode(leaf.cert_chain_pems[0].bytes()).decode()}
        gateway.document = document
        gateway.uploads.update(uploads)

    def _upload(self, gateway: _Gateway, document: Json, child: Json) -> trustme.LeafCert:
        """An uploaded certificate comes back without its material. A new one stands for its listeners' names."""
        if child["properties"].get("data"):
            listeners = (listener["properties"] for listener in children(document, "httpListeners"))
            users = [listener for listener in listeners if follow(document, listener.get("sslCertificate")) is child]
            return self.world.issue(*[name for user in users for name in host_names(user)] or ["default.invalid"])
        if "publicCertData" not in linked(gateway.document, child):
            raise arm_error(400, "SandboxCertificateWithoutData", f"{child['id']} needs data or a secret's id.")
        return gateway.uploads[child["name"].lower()]

    def _finish(self, gateway: _Gateway, operation: str) -> None:
        """Key Vault is tried only now, so a secret that can't be read stays in the document of a Failed gateway."""
        if gateway.operation != operation:
            return
        switches = self.world.switches
        excused = [] if switches["gateway_rechecks_secrets"] else gateway.provisioned_secrets
        before = gateway.fetched
        faults = [fault for secret, fault in self._fetch(gateway, gateway.document).items() if secret not in excused]
        gateway.operation, gateway.etag, gateway.stopped = None, _new_etag(), False
        gateway.state = "Failed" if faults else "Succeeded"
        self._operations[operation] = {"status": gateway.state}
        if faults:
            message = f"Problem occured while accessing and validating KeyVault Secrets of '{gateway.document['id']}'."
            error = {"code": "ApplicationGatewayKeyVaultSecretException", "message": message, "details": faults[:1]}
            self._operations[operation]["error"] = error
        else:
            gateway.provisioned_secrets = _secrets(gateway.document)
        if faults and not switches["gateway_serves_failed_write"]:
            gateway.fetched = before
        else:
            gateway.serving = gateway.document

    def _fetch(self, gateway: _Gateway, document: Json) -> dict[str, Json]:
        """Read every secret afresh, and give an error detail for each that yields no certificate."""
        identity = next(iter((document.get("identity") or {}).get("userAssignedIdentities", ())), "")
        principal = self.world.service(Identities).principal_of(identity)
        gateway.fetched, gateway.fetched_at, faults = {}, self.world.now(), {}
        for secret in _secrets(document):
            found = self.world.service(KeyVault).fetch(secret, principal)
            named = "" if self.world.switches["gateway_error_names_no_secret"] else f" '{secret}'"
            if found.certificate and found.is_pkcs12:
                gateway.fetched[secret] = found.certificate
            elif found.status == "AccessToKeyVaultDenied":
                message = f"Access denied for KeyVault Secret{named} for Application Gateway '{document['id']}'."
                faults[secret] = {"code": "ApplicationGatewayKeyVaultSecretAccessDenied", "message": message}
            else:
                code = "ApplicationGatewayKeyVaultSecretNotFound" if "NotFound" in found.status else "SandboxBadSecret"
                faults[secret] = {"code": code, "message": f"KeyVault Secret{named} gave no certificate."}
        return faults

    def _at(self, address: str) -> tuple[_Gateway, str] | None:
        """The running gateway at an address, and the id of that frontend."""
        for gateway in self._gateways.values():
            for frontend in children(gateway.serving, "frontendIPConfigurations"):
                held = frontend["properties"]
                public = self._addresses.get(held.get("publicIPAddress", {}).get("id", "").lower())
                own = public["properties"]["ipAddress"] if public else held.get("privateIPAddress")
                if own == address and not gateway.stopped:
                    return gateway, frontend["id"]
        return None

    def _find(self, group: Group, name: str) -> _Gateway:
        if not (gateway := self._gateways.get(resource_id(group, KIND, name).lower())):
            raise not_found(group, KIND, name)
        return gateway

    def _version(self, request: Request) -> str:
        version = request.query["api-version"]
        if version >= "2026" and self.world.switches["gateway_lacks_2026_api"]:
            message = f"No registered resource provider found for API version '{version}' and type '{KIND}'."
            raise arm_error(400, "NoRegisteredProviderFound", message)
        return version

    def _wire(self, gateway: _Gateway, version: str, principals: bool = True) -> Json:
        wire = rendered(at_version(gateway.document, version), gateway.etag, gateway.state)
        wire["properties"].update(
            provisioningState=gateway.state,
            operationalState="Stopped" if gateway.stopped else "Running",
            resourceGuid=stable_guid(wire["id"]),
            privateEndpointConnections=[],
            defaultPredefinedSslPolicy="AppGwSslPolicy20220101",
        )
        for identity, entry in wire.get("identity", {}).get("userAssignedIdentities", {}).items() if principals else ():
            entry.update(self.world.service(Identities).attachment(identity))
        return {"name": gateway.name, "etag": gateway.etag, "type": KIND, **wire}
