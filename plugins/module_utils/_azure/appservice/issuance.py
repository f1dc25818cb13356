"""Requests for managed certificates, and what becomes of them."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Sequence

from ..._errors import CloudError, Conflict, Transient
from ..._https.front_end import Refusal, Retry
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel
from ..domain_steps import dns_lag
from .api import escaped
from .bindings import about_one_name
from .model import Certificate
from .observed import Observed
from .reader import Reader

_RETRY_AFTER = 15  # seconds between looks at one request, as Azure asks
_USUAL_WAIT = 60  # seconds within which requests that were made together tend to end together
_ABOUT_DNS = re.compile(r"\b(DNS|CNAME|A record|TXT record)\b")
# How Azure refuses a second request is not known. The first may be a killed run's, and still succeed.
_ALREADY_ASKED = re.compile("duplicate|pending|already", re.IGNORECASE)


def refusal_of(name: str, error: CloudError) -> Refusal:
    """Raises the error unless it is about this name. Azure may remember a missing record, so that is tried again."""
    if not about_one_name(error):
        raise error
    if error.status == 400 and _ABOUT_DNS.search(str(error)):
        return dns_lag(name, error)
    return Refusal(Problem(error.reason, str(error)))


class Issuance:
    """A pending certificate can't be read, so only the run that asked for it knows of it."""

    def __init__(self, task: Task, reader: Reader, requested: dict[str, str]) -> None:
        """`requested` has, by name, the URL at which to follow each request. It may be empty."""
        self._task, self._reader, self._api, self._requested = task, reader, reader.api, requested
        self._followed, self._waiting_since = 0.0, time.time()

    def request(self, names: Sequence[str], apexes: Collection[str]) -> dict[str, Refusal]:
        observed = self._reader.observed()
        refused = _refusals(lambda name: self._request(name, name in apexes, observed), names)
        self._followed = self._waiting_since = time.time()
        return refused

    def look(self, names: Collection[str]) -> dict[str, Refusal]:
        """One list serves all names. But it may leave a certificate out, and it never shows a failure."""
        self._reader.read_certificates()
        if time.time() < self._followed + _RETRY_AFTER:
            return {}
        observed, self._followed = self._reader.observed(), time.time()
        pending = [name for name in names if name in self._requested and not observed.issued(name)]
        refused = _refusals(self._follow, pending[:1])
        if pending and not refused and self._is_too_early(pending[0]):
            return {}
        return refused | _refusals(self._follow, pending[1:])

    def _is_too_early(self, first: str) -> bool:
        """Whether the others are not yet worth a request each, as the first is still pending."""
        return time.time() < self._waiting_since + _USUAL_WAIT and not self._reader.observed().issued(first)

    def _request(self, name: str, is_apex: bool, observed: Observed) -> Refusal | None:
        app = observed.app
        method = {"domainValidationMethod": "http-token"} if is_apex else {}
        try:
            if kept := self._delete_expired(name, observed):
                return Refusal(kept)
            reply = self._api.put_certificate(app, app.certificate_name(name), {"canonicalName": name, **method})
        except Conflict as error:
            return Refusal(Problem(error.reason, str(error)), Retry.BUSY)
        except CloudError as error:
            if not _says_already_asked(name, error):
                return refusal_of(name, error)
            self._task.warn(f"Waiting for the outcome of an earlier request for {name}. {error}")
            self._requested[name] = ""
            return None
        self._task.changed = True
        self._requested[name] = reply.headers.get("Location", "")
        if reply.body.get("id"):
            self._reader.note(Certificate(reply.body))
        return None

    def _delete_expired(self, name: str, observed: Observed) -> Problem | None:
        """A webspace holds one managed certificate for each name, so one that a lock keeps stops this name."""
        for old in observed.managed.get(name, ()):
            if old.expired(observed.now) and not observed.bound(name):
                try:
                    self._api.delete_certificate(observed.app, old)
                except CloudError as error:
                    if not error.is_protected:
                        raise
                    found = f"{name} can't have a new managed certificate while its expired one stays. {error}"
                    return Problem(error.reason, found, "Lift the lock for one run, or use a certificate of your own.")
                self._reader.forget(old)
                self._task.changed = True
        return None

    def _follow(self, name: str) -> Refusal | None:
        app, url = self._reader.app, self._requested[name]
        issued = refusal = None
        try:
            issued = self._api.follow(url) if url else None
        except Transient:
            pass  # the next look asks again
        except CloudError as error:
            if error.status not in (401, 403, 404):
                cure = "Check that the name leads straight to the app, and its CAA records. The next run asks again."
                refusal = Refusal(Problem("certificate_failed", f"{name}: {error}", cure))
        path = (
            escaped(issued.id) if issued and issued.id else self._api.certificate_path(app, app.certificate_name(name))
        )
        if found := self._api.certificate(app, path):
            self._reader.note(found)
        return None if found and found.thumbprint else refusal


def _says_already_asked(name: str, error: CloudError) -> bool:
    said = str(error).replace(name, "")
    return about_one_name(error) and bool(_ALREADY_ASKED.search(said)) and "failed" not in said


def _refusals(work: Callable[[str], Refusal | None], names: Sequence[str]) -> dict[str, Refusal]:
    return {name: refusal for name, refusal in zip(names, in_parallel(work, names), strict=True) if refusal}
