"""Compute Engine as plain values. Reads are plain REST; writes go through sdk.py, which is loaded for the first."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from ansible.module_utils.basic import missing_required_lib

from ..._errors import CloudError, Failure, Transient, missing_packages
from ..._task import Json, Task
from ..._wait import wait_for
from ..api import Session, refusal, unreachable
from ..auth import Account, sign_in
from .model import HTTPS, SSL, Certificate, PartialAddresses, Proxy, Resources, addresses_on_443, epoch, link_key

if TYPE_CHECKING:
    from .sdk import Writer

T = TypeVar("T")

_SDK = "google-cloud-compute"
# From this version on, a region that is down makes an aggregated list partial, where it used to fail the request.
_VERSION = {"x-goog-api-version": "2026-09-01"}
_LONGEST_OPERATION = 600


def require_sdk() -> None:
    """For a job that may write: fail now, before any other write, without the cost of the import."""
    try:
        found = importlib.util.find_spec("google.cloud.compute_v1")
    except ImportError:
        found = None
    if not found:
        raise Failure("missing_package", missing_required_lib(_SDK))


class Compute:
    def __init__(self, task: Task, project: str | None = None, account: Account | None = None) -> None:
        """Given an `account`, it shares that one's token."""
        self._account = account or sign_in(task, project)
        self._task, self.project = task, self._account.project
        base = f"https://compute.googleapis.com/compute/v1/projects/{self.project}"
        self._session = Session(task, self._account.credentials, base, _VERSION)
        self._writer: Writer | None = None
        self._patch_refusal = ""

    def resources(self, needed: Collection[str] = (HTTPS, SSL)) -> Resources:
        """Three lists. A kind of proxy that is not `needed` is left out where we may not list it."""
        certificates = {wire["name"]: Certificate.from_wire(wire) for wire in self._list("sslCertificates")}
        proxies: list[Proxy] = []
        for kind in (HTTPS, SSL):
            read = functools.partial(self.proxies, kind)
            found = read() if kind in needed else self._if_allowed(read, f"what the {kind} use is not checked")
            proxies += found or ()
        return Resources(certificates, {proxy.key: proxy for proxy in proxies})

    def proxies(self, kind: str) -> list[Proxy]:
        return [Proxy.from_wire(kind, wire) for wire in self._list(kind)]

    def status(self, name: str) -> str | None:
        """A certificate's status, or None if it is gone."""
        try:
            wire = self._session.get(f"read the certificate {name}", f"/global/sslCertificates/{name}")
        except CloudError as error:
            if error.status == 404:
                return None
            raise
        return Certificate.from_wire(wire).status

    def addresses(self, needed: Collection[str] = ()) -> dict[str, list[str]] | None:
        """None where we may not look. A Standard Tier rule is regional, so all scopes count.

        A region that is down is waited for only while it may hide every address of a proxy whose key is `needed`.
        """

        def enough(pages: list[Json]) -> bool:
            return _addresses(pages).keys() >= set(needed)

        def read() -> dict[str, list[str]]:
            pages = self._session.whole("list the forwarding rules", "/aggregated/forwardingRules", {}, enough)
            if not (down := unreachable(pages)):
                return _addresses(pages)
            self._task.warn(f"Google can't reach {', '.join(down)}, so the forwarding rules there are not known.")
            return PartialAddresses(_addresses(pages))

        return self._if_allowed(
            read,
            "port 443 and the addresses in DNS are not checked, and the records that the names need are not known",
        )

    def last_changes(self, now: float, horizon: float) -> dict[str, float] | None:
        """By key, when each resource was last written in the `horizon` seconds before `now`. None: we may not look."""

        def scan() -> dict[str, float]:
            found: dict[str, float] = {}
            newest_first = "creationTimestamp desc"
            pages = self._session.pages(
                "list the operations", "/global/operations", orderBy=newest_first, maxResults=100
            )
            for operation in (item for page in pages for item in page.get("items") or ()):
                if epoch(operation["insertTime"]) < now - horizon - _LONGEST_OPERATION:
                    break
                if "error" not in operation:
                    ended = epoch(operation["endTime"]) if "endTime" in operation else now
                    found.setdefault(link_key(operation.get("targetLink", "")), ended)
            return found

        return self._if_allowed(scan, "the time since an earlier run changed a proxy is not checked")

    def writer(self) -> Writer:
        """Call it before the read that a write rests on, so that the import does not come between the two."""
        if self._writer is None:
            from . import sdk

            if _SDK in missing_packages:
                raise Failure("missing_package", missing_required_lib(_SDK))
            self._writer = sdk.Writer(self._account)
        return self._writer

    def create(self, name: str, domains: Sequence[str], description: str) -> None:
        self._write(f"create the certificate {name}", self.writer().create, name, domains, description)

    def delete(self, name: str) -> None:
        self._write(f"delete the certificate {name}", self.writer().delete, name)

    def set_certificates(self, proxy: Proxy, names: Iterable[str]) -> None:
        """Under the proxy's fingerprint, where it has one and our role allows PATCH."""
        action = f"set the certificates of {proxy.key}"
        base = f"https://www.googleapis.com/compute/v1/projects/{self.project}/global/sslCertificates"
        links = [f"{base}/{name}" for name in names]
        patches = proxy.kind == HTTPS and not self._patch_refusal
        try:
            send = self.writer().patch_certificates if patches else self.writer().set_certificates
            self._write(action, send, proxy, links)
        except CloudError as error:
            if not error.lacks_right or proxy.kind == SSL:
                raise
            if patches:
                self._patch_refusal = str(error)
                raise Transient(str(error)) from None
            other_way = str(error).removeprefix(f"Could not {action}: ")
            raise CloudError(f"{self._patch_refusal}. Without PATCH, {other_way}", 403, error.code) from None

    def set_certificate_map(self, proxy: Proxy, link: str | None) -> None:
        """For an HTTPS proxy. `link` starts with //certificatemanager.googleapis.com/, and None detaches the map."""
        self._write(f"set the certificate map of {proxy.key}", self.writer().set_certificate_map, proxy, link or "")

    def _list(self, collection: str) -> list[Json]:
        return self._session.items(f"list the {collection} of project {self.project}", f"/global/{collection}", "items")

    def _if_allowed(self, read: Callable[[], T], consequence: str) -> T | None:
        try:
            return read()
        except CloudError as error:
            if not error.lacks_right:
                raise
            self._task.warn(f"{str(error).rstrip('.')}. So {consequence}.")
            return None

    def _write(self, action: str, send: Callable[..., str], *arguments: object) -> None:
        """Send once and follow the operation, whose failure comes with HTTP 200 and perhaps while it still runs."""
        name = send(action, *arguments)

        def ended() -> Json | None:
            operation = self._session.get(f"follow the operation to {action}", f"/global/operations/{name}")
            return operation if operation.get("status") == "DONE" or _errors(operation) else None

        try:
            operation = wait_for(ended, f"the operation to {action}", self._task.timeout())
        except CloudError as error:  # we may not see operations: a fresh read will tell
            raise Transient(str(error), retry_after=10) from None
        if errors := _errors(operation):
            status = operation.get("httpErrorStatusCode", 400)
            raise refusal(action, status, errors[0].get("code", ""), errors[0].get("message", ""))


def _addresses(pages: list[Json]) -> dict[str, list[str]]:
    scopes = [scope for page in pages for scope in (page.get("items") or {}).values()]
    return addresses_on_443(rule for scope in scopes for rule in scope.get("forwardingRules") or ())


def _errors(operation: Json) -> list[Json]:
    return (operation.get("error") or {}).get("errors") or []
