"""What works at this instant: for a browser that verifies certificates, a mail server, and a function app."""

from __future__ import annotations

import functools
import json
from dataclasses import dataclass

import trustme
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from requests.structures import CaseInsensitiveDict

from ansible_collections.lastmile.cloud.sandbox.service import Site
from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway import ApplicationGateways
from ansible_collections.lastmile.cloud.sandbox.web import Request
from tests.support.cloud import names_on

from .estate import Estate
from .places import ORIGINS, PIN_LINK, PLACES, Kind, Place, wildcard_over


@dataclass(frozen=True)
class Answer:
    address: str
    fault: str = ""  # why the visitor is turned away
    body: str = ""

    def is_from(self, place: Place) -> bool:
        return self.address == place.address and self.body.startswith(place.greeting)

    @property
    def server(self) -> str:
        """The app, or the gateway's backend, that answered."""
        return json.loads(self.body)["backend"] if self.body.startswith("{") else self.body.strip()


@functools.lru_cache(maxsize=512)
def _trusted_until(root: trustme.CA, certificate: trustme.LeafCert) -> float:
    """When the certificate expires, or 0 if what is sent with it does not lead to the root."""
    leaf, *sent = (x509.load_pem_x509_certificate(blob.bytes()) for blob in certificate.cert_chain_pems)
    anchor, link = x509.load_pem_x509_certificate(root.cert_pem.bytes()), leaf
    for _step in range(len(sent) + 1):
        if _is_signed_by(link, anchor):
            return leaf.not_valid_after_utc.timestamp()
        link = next((issuer for issuer in sent if _is_signed_by(link, issuer)), link)
    return 0


def _is_signed_by(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except (ValueError, InvalidSignature):
        return False
    return True


class Visitor:
    def __init__(self, estate: Estate) -> None:
        self._estate, self._world, self._dns = estate, estate.world, estate.dns

    def visit(self, name: str, address: str = "") -> Answer:
        """At the address that DNS gives now, unless a resolver remembers another."""
        address = address or next(iter(self._dns.addresses(name)), "")
        if not address:
            return Answer("", "no address")
        site = self._world.site(name, via=address)
        if fault := self._certificate_fault(site, name):
            return Answer(address, fault)
        response = site.respond(_request(name))
        return Answer(address, "" if response.status == 200 else f"status {response.status}", response.body.decode())

    def _certificate_fault(self, site: Site | None, name: str) -> str:
        if site is None:
            return "no handshake"
        if not {name, wildcard_over(name)} & names_on(site.certificate):
            return "wrong certificate"
        expiry = _trusted_until(self._world.ca, site.certificate)
        if not expiry:
            return "untrusted certificate"
        return "expired certificate" if expiry < self._world.now() else ""

    def route(self, name: str) -> tuple[tuple[str, int], ...]:
        """Each answer on the way to the name's address, with the seconds for which a resolver keeps it."""
        links: list[tuple[str, int]] = []
        while len(links) < 8 and (target := self._dns.cname(name)):
            links.append((target, self._dns.ttl(name, "CNAME")))
            name = target
        return (*links, (next(iter(self._dns.addresses(name)), ""), self._dns.ttl(name, "A")))

    def gets_mail(self, name: str) -> bool:
        """By an MX of its own or a wildcard's. The MX of a host that it is an alias of was not meant for it."""
        target = self._dns.cname(name) or ""
        return bool(self._dns.mail_servers(target if target.startswith(PIN_LINK) else name))

    def resolved(self, place: Place) -> set[str]:
        """The settings and connection strings that reach a function app's code with a real value."""
        site = self._estate.function_site(place)
        fetched = site.fetched | site.connections
        names = (*site.settings, *site.connection_strings)
        return {name for name in names if name not in fetched or fetched[name][1].status == "Resolved"}

    def allowed_origins(self, place: Place) -> set[str]:
        site = self._world.site(place.host, via=place.address)
        replies = {origin: site.respond(_request(place.host, origin)) for origin in ORIGINS}
        return {origin for origin, reply in replies.items() if "Access-Control-Allow-Origin" in reply.headers}

    def plain_http_server(self, name: str) -> str:
        """The gateway's backend that gets the name's plain HTTP, or empty."""
        request = Request("GET", f"http://{name}/")
        reply = self._world.service(ApplicationGateways).plain_http(PLACES["edge"].address, request)
        return json.loads(reply.body)["backend"] if reply and reply.status == 200 else ""

    def place_of(self, answer: Answer) -> Place | None:
        serving = (place for place in self._estate.places if place.kind is not Kind.FUNCTION_APP)
        return next((place for place in serving if answer.is_from(place)), None)


@functools.cache
def _request(name: str, origin: str = "") -> Request:
    return Request("GET", f"https://{name}/", CaseInsensitiveDict({"Origin": origin} if origin else {}))
