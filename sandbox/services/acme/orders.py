"""Orders, from the first request to the certificate: RFC 8555, section 7.4, with profiles and RFC 9773's `replaces`."""

from __future__ import annotations

import secrets

import msgspec
from cryptography.hazmat.primitives.serialization import Encoding

from ...web import Request, Response, route
from ..internet import PublicDns
from .authority import AcmeService, Authority
from .issuer import Application, ari_id, read_request
from .jws import decode
from .model import DAY, HOUR, PROFILES, Account, Authorization, Challenge, Issued, Order, Profile, Status
from .names import check_names, registered_domain
from .problems import Problem, not_found
from .proofs import check_caa

_CAA_LIFE = 7 * HOUR
_BACKDATING = HOUR
_RENEWAL_MEMORY = 120 * DAY


class _Identifier(msgspec.Struct):
    type: str
    value: str


class _NewOrder(msgspec.Struct, rename="camel"):
    identifiers: list[_Identifier] = []
    profile: str | None = None
    replaces: str | None = None
    not_before: str | None = None
    not_after: str | None = None

    def names(self) -> list[str]:
        if any(identifier.type != "dns" for identifier in self.identifiers):
            raise Problem("unsupportedIdentifier", "NewOrder request included an identifier that is not a DNS name")
        return sorted({identifier.value.lower() for identifier in self.identifiers})


class _Finalize(msgspec.Struct):
    csr: str


class AcmeOrders(AcmeService):
    section = "acme_orders"
    delays = {"acme_issuance": 2.0}
    switches = {
        "acme_finalizes_at_once": "The answer to finalize is `valid`, with no time in `processing`",
        "acme_orders_not_reused": "An open order is not handed back, and does not stop another with its `replaces`",
        "acme_proofs_not_reused": "Every order needs new proofs",
    }

    @route("POST", "/acme/new-order")
    def new_order(self, request: Request) -> Response:
        message, account = self.signed_by_account(request)
        asked, authority = message.content(_NewOrder), self.authority(request)
        if asked.not_before or asked.not_after:
            raise Problem("malformed", "NotBefore and NotAfter are not supported")
        names, profile = asked.names(), self._profile(asked.profile)
        check_names(names, profile, self.settings.forbidden_names)
        replaces = "" if self.world.switches["acme_no_renewal_info"] else asked.replaces or ""
        is_exempt = bool(replaces) and self._is_in_window(self._replaced(authority, account, names, replaces))
        if not is_exempt:
            self._apply_limits(authority, account, names)
        order = self._open_order(authority, account, names, profile)
        if order is None:
            proofs = [self._authorization(authority, account, name, profile) for name in names]
            expires = min(self.world.now() + profile.order_life, *(proof.expires for proof in proofs))
            order = Order(authority.new_url("order", account), account, names, profile, expires, proofs, replaces)
            authority.orders[order.url] = order
        return self._show(order, 201)

    @route("POST", r"/acme/order/\d+/\d+")
    def order(self, request: Request) -> Response:
        return self._show(self._find(request, request.url, self.reader(request)))

    @route("POST", r"/acme/finalize/\d+/\d+")
    def finalize(self, request: Request) -> Response:
        """A refusal leaves the order ready."""
        message, account = self.signed_by_account(request)
        order = self._find(request, request.url.replace("/finalize/", "/order/"), account)
        authority, status = self.authority(request), order.status(self.world.now())
        if status is not Status.READY:
            raise Problem("orderNotReady", f'Order\'s status ("{status.value}") is not acceptable for finalization')
        application = read_request(decode(message.content(_Finalize).csr), order)
        for proof in order.authorizations:
            if proof.attempt and self.world.now() - proof.attempt.validated > _CAA_LIFE:
                check_caa(self.world.service(PublicDns), proof)
        order.finalized = True
        if self.world.switches["acme_finalizes_at_once"]:
            self._issue(authority, order, application)
        else:
            self.world.later("acme_issuance", lambda: self._issue(authority, order, application))
        return self._show(order)

    @route("POST", "/acme/cert/[^/]+")
    def certificate(self, request: Request) -> Response:
        account = self.reader(request)
        if not (issued := self.authority(request).certificates.get(request.url)):
            raise not_found("Certificate not found")
        if issued.account is not account:
            raise Problem("unauthorized", "Account in use did not issue specified certificate")
        return Response(200, issued.chain_pem, {"Content-Type": "application/pem-certificate-chain"})

    def _show(self, order: Order, status: int = 200) -> Response:
        headers = {"Location": order.url}
        if order.status(self.world.now()) is Status.PROCESSING:
            headers["Retry-After"] = str(round(self.world.seconds(3)))
        return Response(status, order.wire(self.world.now()), headers)

    def _find(self, request: Request, url: str, account: Account) -> Order:
        order = self.authority(request).orders.get(url)
        if order is None or order.account is not account or self.world.now() > order.expires:
            raise not_found(f"No order for ID {url.rpartition('/')[2]}")
        return order

    def _profile(self, name: str | None) -> Profile:
        if not name or self.world.switches["acme_no_profiles"]:
            return PROFILES["classic"]
        if name not in PROFILES:
            raise Problem("invalidProfile", f'"{name}" is not a recognized profile name')
        return PROFILES[name]

    def _replaced(self, authority: Authority, account: Account, names: list[str], replaces: str) -> Issued:
        """The certificate that an order says it replaces, if it may."""
        old, now = authority.certificate(replaces), self.world.now()
        harmless = [Status.INVALID]
        if self.world.switches["acme_orders_not_reused"]:
            harmless += [Status.PENDING, Status.READY]
        if any(order.replaces == replaces and order.status(now) not in harmless for order in authority.orders.values()):
            raise Problem("alreadyReplaced", "The certificate already has a replacement order")
        if old.account is not account:
            raise Problem("unauthorized", "requester account did not request the certificate being replaced")
        wildcards = ["*." + name.partition(".")[2] for name in names]
        if set(old.names).isdisjoint([*names, *wildcards]):
            raise Problem("malformed", "identifiers in this order do not match any in the certificate being replaced")
        return old

    def _is_in_window(self, issued: Issued) -> bool:
        start, end = issued.window
        return start <= self.world.now() <= end

    def _is_renewal(self, authority: Authority, names: list[str]) -> bool:
        since = self.world.now() - _RENEWAL_MEMORY
        return any(issued.names == names and issued.issued > since for issued in authority.certificates.values())

    def _apply_limits(self, authority: Authority, account: Account, names: list[str]) -> None:
        """Certificates are counted when they are issued, but their limits refuse only orders."""
        limits = authority.limits
        limits.check("per_name_set", ",".join(names))
        for name in names:
            limits.check("failed_proofs", name, account.url)
        if self._is_renewal(authority, names):
            return
        for name in names:
            limits.check("per_domain", registered_domain(name))
        limits.check("orders", account=account.url)
        limits.spend("orders", account=account.url)

    def _open_order(self, authority: Authority, account: Account, names: list[str], profile: Profile) -> Order | None:
        if self.world.switches["acme_orders_not_reused"]:
            return None
        for order in authority.orders.values():
            is_same = (order.account, order.names, order.profile) == (account, names, profile)
            if is_same and order.status(self.world.now()) in (Status.PENDING, Status.READY):
                return order
        return None

    def _authorization(self, authority: Authority, account: Account, name: str, profile: Profile) -> Authorization:
        """A valid one with some time left, or else a new one. A pending one is never shared between orders."""
        needed_until = self.world.now() + profile.order_life / 8
        reusable = () if self.world.switches["acme_proofs_not_reused"] else authority.authorizations.values()
        for old in reusable:
            is_same = (old.account, old.name, old.profile) == (account, name, profile)
            if is_same and old.status is Status.VALID and old.expires > needed_until:
                return old
        url = authority.new_url("authz", account)
        kinds = ["dns-01"] if name.startswith("*.") else ["http-01", "dns-01", "tls-alpn-01"]
        challenges = [Challenge(f"{url.replace('/authz/', '/chall/')}/{secrets.token_hex(3)}", kind) for kind in kinds]
        expires = self.world.now() + profile.pending_proof_life
        authority.authorizations[url] = Authorization(url, account, name, profile, expires, challenges)
        return authority.authorizations[url]

    def _issue(self, authority: Authority, order: Order, application: Application) -> None:
        settings, now = self.settings, self.world.now()
        if not self._is_renewal(authority, order.names):
            for domain in set(map(registered_domain, order.names)):
                authority.limits.spend("per_domain", domain)
        authority.limits.spend("per_name_set", ",".join(order.names))
        issuer = authority.untrusted_issuer if settings.defect == "untrusted" else authority.issuer
        start = now - _BACKDATING - settings.certificate_age_days * DAY
        life = settings.certificate_days * DAY or order.profile.certificate_life
        chain = issuer.sign(application, start, life, settings.defect)
        pem = "\n".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in chain)
        url = authority.new_url("cert")
        order.certificate = Issued(url, order.account, order.names, chain[0], pem, ari_id(chain[0]), now)
        authority.certificates[url] = order.certificate
