"""App Service's certificates: managed, uploaded or from Key Vault, in a webspace or on a Flex Consumption site."""

from __future__ import annotations

import base64
import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ...web import Json, Request, Response, route
from ..internet import PublicDns
from .app_service import AppService
from .app_service_model import CERTIFICATES, Certificate, Hosting, web_error, webspace_scope
from .arm import GROUP, SUB, ArmService, Group, not_found, page_in_scope, resource_id
from .function_sites import KIND
from .key_vault import KeyVault

if TYPE_CHECKING:
    from ...world import World

# The application id of App Service's own principal, which stands here for its object id too.
PRINCIPAL = "abfa0a7c-a6b6-4736-8310-5855508787cd"

_LIST = GROUP + "/providers/Microsoft.Web(?:/sites/{app})?/certificates"
_ONE = _LIST + "/{name}"
_ON_FLEX = 3
_PEM = serialization.Encoding.PEM


@dataclass
class _Order:
    path: str
    scope: str
    subject: str
    state: str = "pending"


class AppServiceCertificates(ArmService):
    section = "app_service_certificates"
    delays = {"web_certificate": 30.0}
    switches = {
        "web_certificates_unlisted": "A group's list of certificates is empty, though each can be read by name",
        "web_second_request_refused": "A request for a managed certificate is refused while another is pending",
        "web_issuance_fails": "A managed certificate fails some time after its request was accepted",
        "web_chain_not_replaced": "A certificate that is uploaded again with another chain keeps the old one",
        "web_sni_alias_not_validated": "No managed certificate is issued for a CNAME to `sni.` and the default name",
        "web_failure_unreported": "The URL of a failed request keeps saying that it is pending",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._orders: dict[str, _Order] = {}

    @property
    def _service(self) -> AppService:
        return self.world.service(AppService)

    @route("GET", f"{SUB}/providers/{CERTIFICATES}")
    @route("GET", _LIST)
    def list_certificates(self, request: Request, group: Group | None = None, app: str = "") -> Response:
        prefix = _path(group, app, "").lower() if group else ""
        hidden = group and not app and self.world.switches["web_certificates_unlisted"]
        found = (each for key, each in self._service.certificates.items() if key.startswith(prefix) and not hidden)
        return page_in_scope(request, [each.wire() for each in found if each.on_site == bool(app)])

    @route("GET", _ONE)
    def get(self, request: Request, group: Group, name: str, app: str = "") -> Response:
        if found := self._service.certificates.get(_path(group, app, name).lower()):
            return Response(200, found.wire())
        raise not_found(group, CERTIFICATES, name)

    @route("GET", _ONE + "/operationresults/{order}")
    def operation(self, request: Request, order: str, **where: Any) -> Response:
        found = self._orders[order]
        if found.state == "issued":
            return self.get(request, **where)
        if found.state == "failed" and not self.world.switches["web_failure_unreported"]:
            raise web_error(400, f"Pending managed certificate failed: {found.subject} could not be validated.")
        return Response(202, headers={"Location": request.url, "Retry-After": "15"})

    @route("DELETE", _ONE)
    def delete(self, request: Request, group: Group, name: str, app: str = "") -> Response:
        key = _path(group, app, name).lower()
        self._refuse_in_use(key)
        return Response(200 if self._service.certificates.pop(key, None) else 204)

    @route("PUT", _ONE)
    def put(self, request: Request, group: Group, name: str, app: str = "") -> Response:
        body, path = request.json() or {}, _path(group, app, name)
        sites = self._sites_for(body, group, app)
        scope = sites[0].site.id.lower() if app else webspace_scope(sites[0].plan_group)
        full = bool(app) and self._is_full(scope, path)
        if subject := (body.get("properties") or {}).get("canonicalName"):
            self._refuse_second_request(scope, path, subject)
            home = path if app else self._service.certificate_id(sites[0], name)  # it turns up in the plan's group
            return self._order(request, sites, _Order(home, scope, subject), full)
        if full:
            raise web_error(409, "The site has no room for another certificate.")
        return self._store_own(body, group, scope, path)

    def _sites_for(self, body: Json, group: Group, app: str) -> list[Hosting]:
        """The site that the path names, or else those on the plan that the body names."""
        plan = str((body.get("properties") or {}).get("serverFarmId")).lower()
        if app:
            sites = [self._service.find(group, app)]
        else:
            sites = [hosting for hosting in self._service.hostings() if (hosting.plan_id or "").lower() == plan]
        if not body.get("location") or not sites:
            raise web_error(400, "A certificate needs a location and the id of a plan.")
        if sites[0].sku in ("Free", "Shared"):
            raise web_error(409, "The plan allows no certificate.")
        if app and not sites[0].keeps_certificates:  # what Azure says here is not known
            raise web_error(400, "The site can't keep certificates.")
        return sites

    def _others(self, scope: str, path: str) -> list[Certificate]:
        stored = self._service.certificates.items()
        return [certificate for key, certificate in stored if certificate.scope == scope and key != path.lower()]

    def _pending(self, scope: str) -> list[_Order]:
        return [order for order in self._orders.values() if order.scope == scope and order.state == "pending"]

    def _is_full(self, scope: str, path: str) -> bool:
        """Whether a Flex Consumption site has no room for a certificate at `path`."""
        taken = {other.id for other in self._others(scope, path)} | {order.path for order in self._pending(scope)}
        return len(taken - {path}) >= _ON_FLEX

    def _refuse_second_request(self, scope: str, path: str, subject: str) -> None:
        taken = any(other.more.get("canonicalName") == subject for other in self._others(scope, path))
        waiting = any(order.subject == subject for order in self._pending(scope))
        if taken or (waiting and self.world.switches["web_second_request_refused"]):
            raise web_error(409, f"The webspace already has a managed certificate or a request for {subject}.")

    def _store_own(self, body: Json, group: Group, scope: str, path: str) -> Response:
        """A certificate that is uploaded, or fetched from Key Vault."""
        given = body.get("properties") or {}
        link = {key: given[key] for key in ("keyVaultId", "keyVaultSecretName") if given.get(key)}
        leaf = self.fetch(link) if link else _parse(given)
        new = Certificate(
            path, scope, leaf, link and link | {"keyVaultId": link["keyVaultId"].lower()}, body.get("tags")
        )
        if any(other.thumbprint == new.thumbprint for other in self._others(scope, path)):
            place = f"at location East US in the Resource Group {group}"
            raise web_error(409, f"Another certificate exists with same thumbprint {new.thumbprint} {place}.")
        if link and (old := self._service.certificates.get(path.lower())) and old.more == new.more:
            self._service.renew(old, leaf)  # the bindings follow
        elif (old := self._service.certificates.get(path.lower())) and old.thumbprint == new.thumbprint:
            new.hold(old.leaf if self.world.switches["web_chain_not_replaced"] else leaf)
            self._service.renew(old, new.leaf)
        self._refuse_in_use(path.lower(), unless=new.thumbprint)
        return Response(200, self._service.store(new).wire())

    def _order(self, request: Request, sites: list[Hosting], order: _Order, full: bool) -> Response:
        subject, invalid = order.subject, "Properties.CanonicalName is invalid. "
        if "*" in subject or not subject.isascii() or len(subject) > 64:
            message = f"{invalid} Canonical name {subject} includes at least one special character."
            raise web_error(400, message, "51021")
        holder = next((each for each in sites if subject in each.names), None)
        if holder is None:
            wanted = f"hostname {subject} added to an App Service in the serverFarm {sites[0].plan_id}"
            raise web_error(400, f"{invalid} Certificate creation requires {wanted}")
        if full or not self.world.service(PublicDns).caa_allows(subject, "digicert.com"):
            raise web_error(400, f"{invalid} Certificate creation failed unexpectedly for canonical name {subject}")
        if not self._leads_to(holder, subject):
            raise web_error(400, f"{invalid} The DNS records of {subject} do not lead straight to the site.")
        if order.path.lower() in self._service.certificates:
            return Response(200, self._service.certificates[order.path.lower()].wire())

        def finish() -> None:
            good = subject in holder.names and self._leads_to(holder, subject)
            order.state = "issued" if good and not self.world.switches["web_issuance_fails"] else "failed"
            if order.state == "issued" and order.path.lower() not in self._service.certificates:
                self._service.issue(order.scope, order.path, subject)

        self._orders[key := str(uuid.uuid4())] = order
        self.world.later("web_certificate", finish)
        url = f"https://{request.host}{order.path}/operationresults/{key}?api-version={request.query['api-version']}"
        return Response(202, headers={"Location": url, "Retry-After": "15"})

    def _leads_to(self, hosting: Hosting, name: str) -> bool:
        dns = self.world.service(PublicDns)
        if dns.zone_of(name) == name:
            return dns.addresses(name) == [hosting.address] and hosting.sku not in ("Dynamic", "FlexConsumption")
        sni = () if self.world.switches["web_sni_alias_not_validated"] else (f"sni.{hosting.site.host}",)
        return dns.cname(name) in (hosting.site.host, *sni, *hosting.traffic_manager)

    def _refuse_in_use(self, key: str, unless: str = "") -> None:
        found = self._service.certificates.get(key)
        if found and found.thumbprint != unless and (users := self._service.users(found)):
            cause = f"because it is used for hostname {users[0][1]}"
            raise web_error(409, f"Cannot remove certificate with thumbprint {found.thumbprint} {cause}.")

    def fetch(self, link: Json) -> trustme.LeafCert:
        vault = str(link.get("keyVaultId")).rpartition("/")[2]
        url = f"https://{vault}.vault.azure.net/secrets/{link.get('keyVaultSecretName')}"
        fetched = self.world.service(KeyVault).fetch(url, PRINCIPAL)
        if not fetched.certificate or not fetched.is_pkcs12 or fetched.is_made_with_ec:
            raise web_error(400, f"No certificate could be fetched from the vault: {fetched.status}.")
        return fetched.certificate


def _path(group: Group, app: str, name: str) -> str:
    return f"{resource_id(group, KIND, app)}/certificates/{name}" if app else resource_id(group, CERTIFICATES, name)


def _parse(given: Json) -> trustme.LeafCert:
    try:
        blob = base64.b64decode(given.get("pfxBlob") or "", validate=True)
        key, leaf, chain = pkcs12.load_key_and_certificates(blob, (given.get("password") or "").encode() or None)
    except ValueError:
        key = leaf = None
    if key is None or leaf is None:
        raise web_error(400, "The certificate is not a PFX file with a private key, or the password is wrong.")
    key_pem = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return trustme.LeafCert(key_pem, leaf.public_bytes(_PEM), [each.public_bytes(_PEM) for each in chain])
