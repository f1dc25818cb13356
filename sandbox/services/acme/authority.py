"""Let's Encrypt's two authorities, their scenario, and the checks that every signed request passes."""

from __future__ import annotations

import functools
import itertools
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec
import trustme

from ...service import ScenarioError, Service, Spec, Surroundings
from ...web import Json, Request, Response, Route, route
from ..internet import fold
from .issuer import Defect, Issuer
from .jws import AccountKey, Message, parse
from .limits import LimitName, Limits
from .model import DAY, PROFILES, Account, Authorization, Issued, Order, Status, timestamp
from .problems import Problem, not_found
from .proofs import ISSUER

PRODUCTION = "acme-v02.api.letsencrypt.org"
STAGING = "acme-staging-v02.api.letsencrypt.org"
TERMS = "https://letsencrypt.org/documents/LE-SA-v1.6-August-18-2025.pdf"


class WindowSpec(Spec):
    """A renewal window, in days from now. One in the past asks for renewal at once, as after a revocation."""

    start_days: float
    end_days: float


class AcmeSpec(Spec):
    """Applies to production and staging alike. A key that is left out keeps its value."""

    certificate_days: float | None = None  # the life of new certificates; 0, as at first, is the profile's
    certificate_age_days: float | None = None  # how much of that life has passed at issue; at first, none
    defect: Defect | None = None  # what is wrong with new certificates; at first, `none`
    proof_reuse_days: float | None = None  # how long a new proof is reused; 0, as at first, is the profile's time
    eab_keys: dict[str, str] | None = None  # by key id, a base64url MAC key; with any, a new account needs a binding
    forbidden_names: list[str] | None = None  # refused by policy, with every name beneath them
    bad_nonces: int | None = None  # how many of the next good nonces are refused
    limits: dict[LimitName, int] = {}  # other sizes for the rate limits; 0 refuses always
    renewal_windows: dict[str, WindowSpec] = {}  # by name, for the certificates that have it and are issued already


class Settings(msgspec.Struct):
    """What the scenarios so far add up to."""

    certificate_days: float = 0
    certificate_age_days: float = 0
    defect: Defect = "none"
    proof_reuse_days: float = 0
    eab_keys: dict[str, str] = {}
    forbidden_names: list[str] = []
    bad_nonces: int = 0


class Authority:
    """Production or staging. Each thing is kept by its URL."""

    def __init__(self, world: Surroundings, host: str) -> None:
        self._world, self._host = world, host
        self._numbers = itertools.count(1001)
        self.limits = Limits(world, staging=host == STAGING)
        self.nonces: set[str] = set()
        self.accounts: dict[str, Account] = {}
        self.orders: dict[str, Order] = {}
        self.authorizations: dict[str, Authorization] = {}
        self.certificates: dict[str, Issued] = {}

    def new_url(self, kind: str, account: Account | None = None) -> str:
        owner = account.url.rpartition("/")[2] + "/" if account else ""
        return f"https://{self._host}/acme/{kind}/{owner}{next(self._numbers)}"

    @functools.cached_property
    def issuer(self) -> Issuer:
        return self.untrusted_issuer if self._host == STAGING else Issuer(self._world.ca, "Sandbox ACME")

    @functools.cached_property
    def untrusted_issuer(self) -> Issuer:
        return Issuer(trustme.CA(), "(STAGING) Sandbox ACME")

    def certificate(self, ari_id: str) -> Issued:
        if ari_id.count(".") != 1 or "=" in ari_id:
            raise Problem("malformed", "The ARI id is not two base64url values, without padding, joined by a dot")
        for issued in self.certificates.values():
            if issued.ari_id == ari_id:
                return issued
        raise not_found("Requested certificate was not found")

    def state(self) -> Json:
        now = self._world.now()
        return {
            "accounts": [
                {"url": url, "status": account.status.value, "contact": account.contact, "eab_kid": account.eab_kid}
                for url, account in self.accounts.items()
            ],
            "orders": [
                {
                    "url": url,
                    "names": order.names,
                    "status": order.status(now).value,
                    "profile": order.profile.name,
                    "replaces": order.replaces or None,
                }
                for url, order in self.orders.items()
            ],
            "proofs": [{"name": proof.name, "status": proof.status.value} for proof in self.authorizations.values()],
            "certificates": [
                {
                    "names": issued.names,
                    "serial": f"{issued.leaf.serial_number:x}",
                    "ari_id": issued.ari_id,
                    "window": [timestamp(moment) for moment in issued.window],
                }
                for issued in self.certificates.values()
            ],
        }


@dataclass(frozen=True)
class _ReadingRoute(Route):
    """Matches a POST that only reads, so that the request log does not count it as a write."""

    def match(self, request: Request) -> dict[str, str] | None:
        arguments = super().match(request)
        if arguments is None:
            return None
        try:
            message = parse(request.body, Message)
            only_reads = not message.payload or message.content(dict).get("onlyReturnExisting")
        except Problem:
            return None
        return arguments if only_reads else None


class AcmeService(Service):
    """A part of the API of both authorities."""

    @property
    def settings(self) -> Settings:
        return self.world.service(Acme).current

    def authority(self, request: Request) -> Authority:
        return self.world.service(Acme).authorities[request.host]

    def answers(self, host: str) -> bool:
        return host in (PRODUCTION, STAGING)

    def handlers(self) -> Iterator[tuple[Route, Callable[..., Response]]]:
        for found, handler in super().handlers():
            if found.method == "POST":
                yield _ReadingRoute(found.method, found.pattern, reads=True), handler
            yield found, handler

    def finish(self, request: Request, response: Response) -> None:
        response.headers["Cache-Control"] = "public, max-age=0, no-cache"
        if response.headers.get("Content-Type", "").startswith("application/json"):
            response.headers["Content-Type"] = "application/json"
        if request.path != "/directory":
            links = [f'<https://{request.host}/directory>;rel="index"', response.headers.get("Link")]
            response.headers["Link"] = ", ".join(filter(None, links))
        if request.method == "POST" or request.path == "/acme/new-nonce":
            nonce = response.headers["Replay-Nonce"] = secrets.token_urlsafe(24)
            self.authority(request).nonces.add(nonce)

    def signed_by_key(self, request: Request) -> tuple[Message, AccountKey]:
        """A request that carries its own key."""
        message = self._message(request)
        if (jwk := message.header.jwk) is None:
            raise Problem("malformed", "No embedded JWK in JWS header")
        key = AccountKey.read(jwk)
        self._verify(request, message, key)
        return message, key

    def signed_by_account(self, request: Request) -> tuple[Message, Account]:
        message = self._message(request)
        if not (url := message.header.kid):
            raise Problem("malformed", "No Key ID in JWS header")
        if not url.startswith(f"https://{request.host}/acme/acct/"):
            raise Problem("malformed", f'KeyID header contained an invalid account URL: "{url}"')
        if not (account := self.authority(request).accounts.get(url)):
            raise Problem("accountDoesNotExist", f'Account "{url}" not found')
        if account.status is not Status.VALID:
            raise Problem("unauthorized", f'Account is not valid, has status "{account.status.value}"')
        self._verify(request, message, account.key)
        return message, account

    def reader(self, request: Request) -> Account:
        """Who sent a POST-as-GET."""
        message, account = self.signed_by_account(request)
        if message.payload:
            raise Problem("malformed", "POST-as-GET requests must have an empty payload")
        return account

    def _message(self, request: Request) -> Message:
        if request.headers.get("Content-Type") != "application/jose+json":
            raise Problem("malformed", 'Content-Type must be "application/jose+json"', 415)
        message = parse(request.body, Message)
        if message.header.jwk is not None and message.header.kid:
            raise Problem("malformed", "jwk and kid header fields are mutually exclusive")
        return message

    def _verify(self, request: Request, message: Message, key: AccountKey) -> None:
        key.verify(message)
        header, nonces = message.header, self.authority(request).nonces
        if header.nonce not in nonces:
            raise Problem("badNonce", f'JWS has an invalid anti-replay nonce: "{header.nonce}"')
        nonces.remove(header.nonce)
        if self.settings.bad_nonces:
            self.settings.bad_nonces -= 1
            raise Problem("badNonce", f'JWS has an expired anti-replay nonce: "{header.nonce}"')
        if header.url != request.url:
            raise Problem("malformed", f"JWS header parameter 'url' incorrect. Expected \"{request.url}\"")


class Acme(AcmeService):
    """An ACME authority at Let's Encrypt's URLs. Staging has accounts of its own, and a root that nobody trusts."""

    section = "acme"
    spec = AcmeSpec
    switches = {
        "acme_no_renewal_info": "The authority has no ARI, and ignores `replaces`",
        "acme_no_profiles": "The authority lists no profiles, and ignores the one that an order names",
    }

    def __init__(self, world: Surroundings) -> None:
        super().__init__(world)
        self.current = Settings()
        self.authorities = {host: Authority(world, host) for host in (PRODUCTION, STAGING)}

    def load(self, spec: AcmeSpec) -> None:
        for key in Settings.__struct_fields__:
            if getattr(spec, key) is not None:
                setattr(self.current, key, getattr(spec, key))
        for authority in self.authorities.values():
            authority.limits.sizes.update(spec.limits)
        for name, window in spec.renewal_windows.items():
            self._move_window(fold(name), window)

    def _move_window(self, name: str, window: WindowSpec) -> None:
        everything = (issued for authority in self.authorities.values() for issued in authority.certificates.values())
        having = [issued for issued in everything if name in issued.names]
        if not having:
            raise ScenarioError(f"acme: no certificate has been issued for {name}")
        now = self.world.now()
        for issued in having:
            issued.moved_window = now + window.start_days * DAY, now + window.end_days * DAY

    def state(self) -> Json:
        named = {"production": self.authorities[PRODUCTION], "staging": self.authorities[STAGING]}
        return {name: authority.state() for name, authority in named.items() if authority.accounts}

    @route("GET", "/directory")
    def directory(self, request: Request) -> Response:
        base = f"https://{request.host}/acme"
        meta: Json = {"caaIdentities": [ISSUER], "termsOfService": TERMS, "website": "https://letsencrypt.org"}
        directory = {
            "keyChange": f"{base}/key-change",
            "meta": meta,
            "newAccount": f"{base}/new-acct",
            "newNonce": f"{base}/new-nonce",
            "newOrder": f"{base}/new-order",
            "revokeCert": f"{base}/revoke-cert",
        }
        if not self.world.switches["acme_no_renewal_info"]:
            directory["renewalInfo"] = f"{base}/renewal-info"
        if not self.world.switches["acme_no_profiles"]:
            meta["profiles"] = {name: f"https://letsencrypt.org/docs/profiles#{name}" for name in PROFILES}
        if self.settings.eab_keys:
            meta["externalAccountRequired"] = True
        return Response(200, directory)

    @route("HEAD", "/acme/new-nonce", reads=True)
    @route("GET", "/acme/new-nonce")
    def new_nonce(self, request: Request) -> Response:
        return Response(200 if request.method == "HEAD" else 204)

    @route("GET", "/acme/renewal-info/{ari_id}")
    def renewal_info(self, request: Request, ari_id: str) -> Response:
        if self.world.switches["acme_no_renewal_info"]:
            raise not_found("This authority has no renewal information")
        start, end = self.authority(request).certificate(ari_id).window
        window = {"start": timestamp(start), "end": timestamp(end)}
        return Response(200, {"suggestedWindow": window}, {"Retry-After": "21600"})
