"""What Google's REST APIs have in common: one session, paged lists, and their errors turned into ours."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from traceback import walk_tb
from typing import Any

from .._errors import CloudError, Failure, Transient, third_party
from .._task import Json, Task
from .._wait import patiently, polls, retry_after
from .rights import with_permission

with third_party("google-auth"):
    from google.auth.credentials import Credentials
    from google.auth.exceptions import GoogleAuthError, OAuthError, RefreshError, TransportError
    from google.auth.transport.requests import AuthorizedSession

with third_party("requests"):
    import requests

REQUEST_SECONDS = 60
_READ_PATIENCE = 180  # outlasts Google's one-minute quota windows
# A 403 may be a rate limit, and a 400 a busy resource: only the reason tells.
_PASSING = ("ratelimitexceeded", "userratelimitexceeded", "resourceoperationrateexceeded", "resourcenotready")
_PASSING_SIGN_IN = ("internal_failure", "server_error", "temporarily_unavailable", "quota_exceeded")
_PERIMETER = "SECURITY_POLICY_VIOLATED"
# A stale precondition and a broken rule share one status and one reason: only the message tells.
_BROKEN_RULE = re.compile(r"constraint|\borg\w* polic|at least 1 SSL certificate", re.IGNORECASE)


class Declined(Transient):
    """Google answered that it can't do this now. Unlike after a lost reply, `status` tells why."""

    def __init__(self, message: str, retry_after: float, status: int) -> None:
        super().__init__(message, retry_after)
        self.status = status


class Session:
    """One API. A path follows `base`, and `action` completes "Could not ...", such as "list the certificates"."""

    def __init__(
        self, task: Task, credentials: Credentials, base: str, headers: Mapping[str, str] | None = None
    ) -> None:
        self._task, self._base = task, base
        self._http = AuthorizedSession(credentials)
        self._http.headers.update(headers or {})

    def request(self, action: str, method: str, path: str, **options: Any) -> Json:
        """Sent once, as a write must be: Transient tells its caller to read again. `options` are those of requests."""
        with google_errors(action):
            response = self._http.request(method, self._base + path, timeout=REQUEST_SECONDS, **options)
        if not response.ok:
            raise refusal_of(action, response)
        if (body := _json_object(response.content)) is None:
            raise not_json(action)
        return body

    def get(self, action: str, path: str, **query: str | int) -> Json:
        """Repeated through throttling, server faults and lost replies."""
        seconds = self._task.timeout(_READ_PATIENCE)
        return patiently(self._task, lambda: self.request(action, "GET", path, params=query), seconds)

    def pages(self, action: str, path: str, **query: str | int) -> Iterator[Json]:
        while True:
            yield (page := self.get(action, path, **query))
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def items(self, action: str, path: str, key: str, **query: str | int) -> list[Json]:
        return [item for page in self.whole(action, path, query) for item in page.get(key) or ()]

    def whole(
        self, action: str, path: str, query: Json, will_do: Callable[[list[Json]], bool] = lambda _pages: False
    ) -> list[Json]:
        """Every page. A list that leaves out a region is asked for again, unless the part that came `will_do`."""
        for _elapsed in polls(self._task.timeout(_READ_PATIENCE), 10):
            pages = list(self.pages(action, path, **query))
            if not unreachable(pages) or will_do(pages):
                return pages
        raise Transient(f"Could not {action}: Google can't reach {', '.join(unreachable(pages))}. Run again later.")


def unreachable(pages: list[Json]) -> list[str]:
    """The regions that a list leaves out. Compute's name for the field is the plural."""
    return sorted({scope for page in pages for key in ("unreachable", "unreachables") for scope in page.get(key) or ()})


def not_json(action: str) -> Transient:
    return Transient(f"Could not {action}: the reply is not JSON. A proxy may have answered in Google's place.")


def refusal(action: str, status: int, reason: str, text: str, pause: float = 0.0) -> Failure:
    """Replies spell a reason in camelCase and operations in UPPER_SNAKE; `CloudError.code` has it in lower case."""
    code = reason.replace("_", "").lower()
    message = f"Could not {action}: Google answered {status} {reason}: {' '.join(text.split())}"
    conflict = status == 409 or (status == 412 and not _BROKEN_RULE.search(text))
    if conflict or _is_passing(status) or code in _PASSING:
        return Declined(message, pause, status)
    return CloudError(message, status, code)


def refusal_of(action: str, response: Any) -> Failure:
    try:
        error = response.json()["error"]
        reason, text = _reason(error), error_text(error)
    except (ValueError, KeyError, TypeError, AttributeError):  # a front end's HTML, or nothing
        reason, text = "", response.reason or ""
    text = with_permission(str(text), response.url or "")
    return refusal(action, response.status_code, str(reason), text, retry_after(response.headers))


def _reason(error: Json) -> str:
    """VPC Service Controls refuses as a missing permission does. Only a detail tells them apart."""
    if any(detail.get("reason") == _PERIMETER for detail in error.get("details") or ()):
        return _PERIMETER
    return str((error.get("errors") or [{}])[0].get("reason") or error.get("status", ""))


def error_text(error: Json) -> str:
    """The message of a reply's or an operation's error, then each violation with the field or subject that it names.

    Outside Compute and Cloud DNS, the cause of "Validation failed" is only in these details.
    """
    parts = [str(error.get("message", ""))]
    for detail in error.get("details") or ():
        for violation in detail.get("fieldViolations") or detail.get("violations") or ():
            named = violation.get("field") or violation.get("subject")
            description = violation.get("description", "")
            parts.append(f"{named}: {description}" if named else description)
    return " ".join(parts)


@contextmanager
def google_errors(action: str) -> Iterator[None]:
    """The errors of signing in and of the network."""
    try:
        yield
    except (RefreshError, OAuthError) as error:
        cause = next(iter(str(error.args[0]).splitlines()), "")[:300]
        if _sign_in_may_pass(error):
            raise Transient(f"Could not {action}: Google's sign-in is not available. {cause}") from None
        hint = "check the credentials, and mind that an access_token lasts an hour"
        raise Failure("bad_credentials", f"Could not sign in to Google; {hint}. {cause}") from None
    except (GoogleAuthError, requests.RequestException) as error:
        raise Transient(f"Could not {action}: Google did not answer ({type(error).__name__}).") from None
    except (json.JSONDecodeError, TypeError) as error:  # how Google's libraries trip over a reply that is no object
        modules = (frame.f_globals.get("__name__", "") for frame, _line in walk_tb(error.__traceback__))
        if not any(module.startswith(("google.oauth2", "google.protobuf")) for module in modules):
            raise
        raise not_json(action) from None


def _sign_in_may_pass(error: GoogleAuthError) -> bool:
    """google-auth marks only a token endpoint's faults as retryable. For the rest, the reply is in the error."""
    if isinstance(cause := error.args[0], TransportError):  # the metadata server: no reply, or its status
        return not cause.args[1:] or _is_passing(getattr(cause.args[1], "status", 500))
    if error.retryable or not (error.args[1:] and isinstance(error.args[1], str)):
        return bool(error.retryable)
    if (reply := _json_object(error.args[1])) is None:  # a front end's page
        return True
    told = reply.get("error")  # an object from impersonation, a word from federation
    return _is_passing(told.get("code", 0)) if isinstance(told, dict) else told in _PASSING_SIGN_IN


def _is_passing(status: int) -> bool:
    return status in (408, 429) or status >= 500


def _json_object(text: str | bytes) -> Json | None:
    try:
        parsed = json.loads(text)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None
