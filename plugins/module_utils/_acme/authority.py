"""An ACME authority, through certbot's library, with our errors and our patience. Import this file late."""

from __future__ import annotations

import queue
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

from .._dns.records import Record
from .._errors import Failure, Transient, third_party
from .._problems import cut, printable
from .._task import Task
from .._wait import patiently, retry_after
from .options import Settings
from .progress import Challenge, Refused, Verdict
from .renewal import moment

with third_party("acme"):
    import requests
    from acme import challenges, client, errors, messages
    from cryptography import x509
    from josepy.errors import DeserializationError
    from josepy.json_util import field
    from josepy.jwa import ES256
    from josepy.jwk import JWKEC

    class _NewOrder(messages.NewOrder):
        """The library's own has no `replaces` (RFC 9773)."""

        replaces: str = field("replaces", omitempty=True)


T = TypeVar("T")

_GLANCE = 5  # seconds of patience for a question whose answer is only advice
_SHORT_LIMIT = 10  # seconds. A rate limit that ends sooner is waited out
_REASONS = {"caa": "caa_forbids", "externalAccountRequired": "invalid_input", "invalidProfile": "invalid_input"}


@dataclass(frozen=True)
class Order:
    url: str
    verdict: Verdict
    authorizations: tuple[str, ...]
    finalize_url: str
    certificate_url: str
    error: str


@dataclass(frozen=True)
class Authorization:
    domain: str  # without a wildcard's `*.`
    verdict: Verdict
    challenge_url: str  # of its dns-01 challenge. Empty if it has none
    proof: str  # the value of the TXT record
    error: str

    def as_challenge(self, place: str) -> Challenge:
        record = Record(place, "TXT", self.proof)
        return Challenge(self.domain, record, self.challenge_url, is_open=self.verdict is Verdict.PENDING)


class Authority:
    """Safe to use from several threads. Only `sign_in` and what follows it need an account."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self._task, self._settings = task, settings
        self._host = urlsplit(settings.directory).hostname
        self._idle: queue.SimpleQueue[client.ClientNetwork] = queue.SimpleQueue()  # each has its own nonces
        self._directory: messages.Directory | None = None
        self._key: JWKEC | None = None
        self.account_url = ""

    def directory(self, patience: float | None = None) -> messages.Directory:
        if self._directory is None:
            read = partial(client.ClientV2.get_directory, self._settings.directory)
            found = self._call("read the ACME directory", read, patience)
            if "newOrder" not in found.to_partial_json():
                raise Failure("invalid_input", f"What {self._host} gave for directory is not an ACME directory.")
            self._directory = found
        return self._directory

    @cached_property
    def _meta(self) -> Any:
        return self.directory().to_partial_json().get("meta") or messages.Directory.Meta()

    @property
    def issuers(self) -> tuple[str, ...]:
        """Its names in CAA records."""
        return tuple(name.lower() for name in self._meta.caa_identities or ())

    @property
    def terms(self) -> str:
        return str(self._meta.terms_of_service or "")

    @property
    def profiles(self) -> list[str]:
        return list(self._meta.profiles or ())

    def owns(self, url: str) -> bool:
        """Whether a URL that was read from a tag is this authority's."""
        return url.startswith(f"https://{urlsplit(self.directory()['newOrder']).netloc}/")

    def has_renewal_info(self) -> bool:
        return "renewalInfo" in self.directory(_GLANCE).to_partial_json()

    def window_start(self, certificate_id: str) -> float:
        """From when the authority would have the certificate renewed."""
        url = f"{self.directory()['renewalInfo'].rstrip('/')}/{certificate_id}"

        def ask(network: client.ClientNetwork) -> float:
            return float(messages.RenewalInfo.from_json(network.get(url).json()).suggested_window.start.timestamp())

        return self._call("ask when to renew", ask, _GLANCE)

    def sign_in(self, key: Any, account_url: str = "") -> None:
        """Find the key's account, or make it. `account_url` is what an earlier pass found."""
        self._key = JWKEC(key=key)
        self.account_url = account_url or self._existing_account() or self._new_account()

    def new_order(self, domains: Sequence[str], replaces: str = "") -> Order:
        identifiers = [messages.Identifier(typ=messages.IDENTIFIER_FQDN, value=name) for name in domains]
        body = _NewOrder(identifiers=identifiers, profile=self._settings.profile, replaces=replaces)
        response = self._post("place an order", self.directory()["newOrder"], body)
        return _order(response.headers["Location"], response)

    def order(self, url: str) -> Order:
        return _order(url, self._post("read the order", url))

    def authorization(self, url: str) -> Authorization:
        body = messages.Authorization.from_json(self._post("read a challenge", url).json())
        domain, verdict = body.identifier.value.lower().removeprefix("*."), Verdict.of(body.status.name)
        faults = " ".join(_detail(offered.error) for offered in body.challenges or () if offered.error)
        for offered in body.challenges or ():
            if isinstance(offered.chall, challenges.DNS01) and self._key:
                return Authorization(domain, verdict, offered.uri, offered.chall.validation(self._key), faults)
        return Authorization(domain, verdict, "", "", faults)

    def answer(self, challenge: Challenge) -> None:
        self._post(f"have {challenge.domain} checked", challenge.url, challenges.DNS01Response())

    def finalize(self, order: Order, request: x509.CertificateSigningRequest) -> Order:
        body = messages.CertificateRequest(csr=request)
        return _order(order.url, self._post("finalize the order", order.finalize_url, body))

    def download(self, order: Order) -> bytes:
        return self._post("download the certificate", order.certificate_url).content

    def _existing_account(self) -> str:
        try:
            return self._account(messages.NewRegistration(only_return_existing=True))
        except Refused as refusal:
            if refusal.kind == "accountDoesNotExist":
                return ""
            raise

    def _new_account(self) -> str:
        settings, binding = self._settings, None
        if settings.eab_kid and self._key:
            binding = messages.ExternalAccountBinding.from_data(
                self._key.public_key(), settings.eab_kid, settings.eab_hmac_key, self.directory()
            )
        asked = messages.NewRegistration.from_data(
            email=settings.email or None, external_account_binding=binding, terms_of_service_agreed=True
        )
        url = self._account(asked)
        self._task.changed = True
        return url

    def _account(self, asked: messages.NewRegistration) -> str:
        return self._post("get an account", self.directory()["newAccount"], asked).headers["Location"]

    def _post(self, action: str, url: str, body: Any = None) -> requests.Response:
        """With no body it only reads."""
        new_nonce = self.directory()["newNonce"]
        return self._call(action, lambda network: network.post(url, body, new_nonce_url=new_nonce))

    def _call(self, action: str, call: Callable[[client.ClientNetwork], T], patience: float | None = None) -> T:
        def once() -> T:
            with self._network(action) as network:
                try:
                    return call(network)
                except requests.exceptions.SSLError as error:
                    cure = "For a private authority, add it to REQUESTS_CA_BUNDLE."
                    raise Failure("handshake_failed", f"Could not {action} at {self._host}: {error} {cure}") from None
                except (requests.RequestException, errors.Error, DeserializationError) as error:
                    raise Transient(
                        f"Could not {action}: {self._host} gave no usable answer ({_kind(error)})."
                    ) from None

        return patiently(self._task, once, patience)

    @contextmanager
    def _network(self, action: str) -> Iterator[client.ClientNetwork]:
        try:
            network = self._idle.get_nowait()
        except queue.Empty:
            network = client.ClientNetwork(self._key, alg=ES256, user_agent="ansible-lastmile.cloud")
        network.key = self._key
        account = messages.RegistrationResource(uri=self.account_url, body=messages.Registration())
        network.account = account if self.account_url else None
        network.session.hooks["response"] = [partial(_check_reply, f"Could not {action}: {self._host}")]
        try:
            yield network
        finally:
            self._idle.put(network)


def _check_reply(lead: str, response: requests.Response, **_options: object) -> None:
    """Sees a reply before the library does, whose errors drop the headers and a 409's body."""
    if response.ok:
        return
    try:
        problem = messages.Error.from_json(response.json())
    except (ValueError, TypeError, DeserializationError):
        problem = messages.Error.from_json({"detail": response.reason})
    kind, pause = problem.typ.rpartition(":")[2], retry_after(response.headers)
    if kind == "badNonce":  # the library sends it again
        return
    message = f"{lead} answered {response.status_code} {_detail(problem)}"
    is_limit = response.status_code == 429 or kind == "rateLimited"
    if response.status_code >= 500 or (is_limit and 0 < pause <= _SHORT_LIMIT):
        raise Transient(message, pause)
    if is_limit:
        when = f"after {moment(time.time() + pause)}" if pause else "later"
        raise Refused("rate_limited", f"{message} Run again {when}.", kind)
    cure = " Set eab_kid and eab_hmac_key." if kind == "externalAccountRequired" else ""
    raise Refused(_REASONS.get(kind, "authority_refused"), message + cure, kind)


def _order(url: str, response: requests.Response) -> Order:
    body = messages.Order.from_json(response.json())
    verdict, error = Verdict.of(body.status.name), _detail(body.error) if body.error else ""
    return Order(url, verdict, tuple(body.authorizations or ()), body.finalize, body.certificate or "", error)


def _detail(problem: messages.Error) -> str:
    details = " ".join(part.detail for part in (problem, *(problem.subproblems or ())) if part.detail)
    kind = problem.typ.rpartition(":")[2]
    text = details if kind == "blank" else f"{kind}: {details}"
    return printable(cut(text, 600)).rstrip(". ") + "."


def _kind(error: Exception) -> str:
    return str(error.code) if isinstance(error, messages.Error) else type(error).__name__
