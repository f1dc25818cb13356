"""The one TLS probe: what a visitor gets from a server for a name."""

from __future__ import annotations

import http.client
import os
import socket
import ssl
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from urllib.parse import quote

from .._errors import BadInput, third_party
from .._names import covers, sample_name
from .._problems import Problem, name_list
from .._task import Json
from .._trust import bundle_path
from .._wait import in_parallel
from .._x509 import dns_names

with third_party("cryptography"):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

with third_party("requests"):
    import requests
    import urllib3

VISIT_SPEC: Json = {"visit": {"type": "bool", "default": True}}

_SECONDS = 5  # for one visit's connections and handshakes together
_REPLY_SECONDS = 10
_WORKERS = 200  # they mostly wait, so that a round of as many names takes as long as one
_EXPIRED = 10  # OpenSSL's code for what the dates tell too


@dataclass(frozen=True)
class Visit:
    """`host` is an address or a name to connect to. With no `paths` no request is sent, so no sleeping app is woken."""

    host: str
    name: str
    port: int = 443
    paths: tuple[str, ...] = ()
    thumbprints: tuple[str, ...] = ()  # the server should show one of these, where that is known


@dataclass(frozen=True)
class Shown:
    issuer: str
    names: list[str]
    expires: float
    thumbprint: str  # SHA-1, in upper case, as Azure gives it
    distrust: str  # why its chain is not trusted, or empty
    statuses: tuple[int, ...] = ()  # of a HEAD for each path; 0 for no reply. None are sent over an untrusted chain
    starts: float = 0.0


@dataclass(frozen=True)
class Silence:
    connected: bool  # the server took the connection, and then broke off the handshake
    cause: str


def wrong_certificate(name: str, answer: Shown | Silence) -> Problem | None:
    """What is proved against a name. No connection and an untrusted chain prove nothing."""
    if isinstance(answer, Silence):
        return None
    if not any(covers(listed, sample_name(name)) for listed in answer.names):
        found = f"{name} is served a certificate for {name_list(answer.names, 200) or 'no name'}."
        return Problem("certificate_mismatch", found, "Give it a certificate that covers the name.")
    if answer.expires <= time.time():
        found = (
            f"The certificate for {name} expired on {datetime.fromtimestamp(answer.expires, timezone.utc):%Y-%m-%d}."
        )
        return Problem("certificate_expired", found, "Replace it.")
    return None


class Prober:
    """Uses the proxy and the trusted authorities that requests would, as every other call of the collection does."""

    def __init__(self) -> None:
        bundle = bundle_path()
        self._trusting, self._wary = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._trusting.check_hostname = self._wary.check_hostname = False
        self._trusting.verify_mode = ssl.CERT_NONE
        try:
            self._wary.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle,)))
        except OSError as error:
            raise BadInput(f"The bundle of trusted authorities, {bundle}, is not usable: {error}.") from None

    def ask_all(self, visits: Sequence[Visit]) -> list[Shown | Silence]:
        return in_parallel(self.ask, visits, _WORKERS)

    def ask(self, visit: Visit) -> Shown | Silence:
        """A wildcard is asked for by one name that it matches."""
        visit, deadline = replace(visit, name=sample_name(visit.name)), time.perf_counter() + _SECONDS
        try:
            return _shake(self._wary, visit, deadline, "")
        except ssl.SSLCertVerificationError as error:
            distrust = "" if error.verify_code == _EXPIRED else error.verify_message
        return _shake(self._trusting, replace(visit, paths=()), deadline, distrust)


def _shake(context: ssl.SSLContext, visit: Visit, deadline: float, distrust: str) -> Shown | Silence:
    try:
        stream = _connect(visit.host, visit.port, _left(deadline))
    except (OSError, ValueError, http.client.HTTPException) as error:
        return Silence(False, str(error))
    try:
        stream.settimeout(_left(deadline))
        with stream, context.wrap_socket(stream, server_hostname=visit.name) as tls:
            leaf = x509.load_der_x509_certificate(tls.getpeercert(binary_form=True) or b"")
            statuses = tuple(_head(tls, visit.name, path) for path in visit.paths[:1])
        kinds = (x509.NameOID.ORGANIZATION_NAME, x509.NameOID.COMMON_NAME)
        issuer = ", ".join(str(part.value) for kind in kinds for part in leaf.issuer.get_attributes_for_oid(kind))
        thumbprint = leaf.fingerprint(hashes.SHA1()).hex().upper()
        starts, expires = leaf.not_valid_before_utc.timestamp(), leaf.not_valid_after_utc.timestamp()
        shown = Shown(issuer, dns_names(leaf), expires, thumbprint, distrust, statuses, starts)
    except ssl.SSLCertVerificationError:
        raise
    except TimeoutError:
        return Silence(False, f"no answer in {_SECONDS} s")
    except (OSError, ValueError, x509.DuplicateExtension, x509.InvalidVersion) as error:
        return Silence(True, getattr(error, "reason", None) or type(error).__name__)
    if not visit.paths[1:]:
        return shown
    # A server may close the connection after any reply, so each path has its own.
    rest = _shake(context, replace(visit, paths=visit.paths[1:]), time.perf_counter() + _SECONDS, distrust)
    return replace(rest, statuses=statuses + rest.statuses) if isinstance(rest, Shown) else rest


def _left(deadline: float) -> float:
    return max(deadline - time.perf_counter(), 0.1)


def _head(tls: ssl.SSLSocket, name: str, path: str) -> int:
    tls.settimeout(_REPLY_SECONDS)
    connection = http.client.HTTPConnection(name)
    connection.sock = tls
    try:
        connection.request("HEAD", quote(path, safe="/%"), headers={"Host": name})
        return connection.getresponse().status
    except (OSError, http.client.HTTPException):
        return 0


def _connect(host: str, port: int, seconds: float) -> socket.socket:
    authority = f"[{host}]" if ":" in host else host
    url = f"https://{authority}:{port}"
    if not (proxy := requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))):
        return socket.create_connection((host, port), seconds)
    try:
        via = urllib3.util.parse_url(proxy)
    except ValueError:  # its text may hold a password
        raise BadInput("HTTPS_PROXY is not a usable URL.") from None
    user, password = requests.utils.get_auth_from_url(proxy)
    headers = urllib3.make_headers(proxy_basic_auth=f"{user}:{password}" if user else None)
    tunnel = http.client.HTTPConnection(via.host or "", via.port or 80, seconds)
    tunnel.set_tunnel(authority, port, headers)
    tunnel.connect()
    stream: socket.socket = tunnel.sock
    return stream


def was_reached(answer: Shown | Silence) -> bool:
    """Whether the server took the connection, whatever came of the handshake."""
    return isinstance(answer, Shown) or answer.connected
