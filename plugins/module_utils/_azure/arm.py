"""Azure Resource Manager calls, as wire JSON in and out, with the SDKs' errors turned into ours."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from .._errors import CloudError, Conflict, Failure, Throttled, Transient, third_party
from .._pace import Pace
from .._task import Json, Task
from .._wait import patiently, retry_after, wait_for
from .auth import sign_in

with third_party("azure-mgmt-core"):
    from azure.core.exceptions import (
        AzureError,
        ClientAuthenticationError,
        HttpResponseError,
        ServiceRequestError,
        ServiceResponseError,
    )
    from azure.core.paging import ItemPaged
    from azure.core.pipeline import policies
    from azure.core.pipeline.transport import RequestsTransport
    from azure.core.rest import HttpRequest
    from azure.mgmt.core import ARMPipelineClient
    from azure.mgmt.core.policies import ARMChallengeAuthenticationPolicy

C = TypeVar("C")

# For a write inside `converge` whose body may have gone stale by the time that it would be sent again.
SEND_ONCE: Json = {"patience": 0}

# The SDKs' own retries know no deadline, so they are off.
PIPELINE: Json = {"retry_total": 0, "user_agent": "ansible-lastmile.cloud"}
_PASSING = (408, 429)
_SIGN_IN = "sign in to Azure"
_CONFLICTS = (
    "AnotherOperationInProgress",
    "ConflictError",
    "ConflictingConcurrentWriteNotAllowed",
    "ContainerAppOperationInProgress",
)
# Azure DNS and App Service say this under a code that also stands for lasting conflicts.
_BUSY = re.compile("another operation is (pending|in progress)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Json


def dig(document: Any, *keys: str) -> Any:
    """The value at a path in wire JSON, where any level may be absent or null."""
    for key in keys:
        document = (document or {}).get(key)
    return document


def segment(text: str) -> str:
    """User's text as one segment of a URL path."""
    return quote(text, safe="@*") if text.strip(".") else text.replace(".", "%252E")


def same_id(one: str | None, other: str | None) -> bool:
    return (one or "").lower() == (other or "").lower()


def error_text(error: Json | None) -> str:
    """An ARM error and its nested details, on one line."""
    fields = {key.lower(): value for key, value in (error or {}).items()}
    own = ": ".join(str(fields[key]) for key in ("code", "message", "title", "errors") if fields.get(key))
    details = [error_text(detail) for detail in fields.get("details") or () if isinstance(detail, dict)]
    return " ".join([*own.split(), *(detail for detail in details if detail not in own)])


@contextmanager
def azure_errors(action: str) -> Iterator[None]:
    """`action` completes "Could not ...", such as "read container app shop"."""
    try:
        yield
    except HttpResponseError as error:
        response: Any = error.response
        if isinstance(error, ClientAuthenticationError) and (fault := _sign_in_fault(error)):
            raise fault from None
        if isinstance(error, ClientAuthenticationError) and not (response and response.status_code == 401):
            cause = str(error.message).splitlines()[0].partition(" Trace ID")[0]
            raise Failure("bad_credentials", f"Could not sign in to Azure; check the credentials. {cause}") from None
        if response is None:
            raise Transient(f"Could not {action}: {error.reason or type(error).__name__}.") from None
        raise _refusal(action, response) from None
    except AzureError as error:
        raise _no_answer(action, error) from None


def check_reply(action: str, exchange: Any) -> None:
    """A `raw_response_hook`, which sees a reply before an SDK can trip over it."""
    response = exchange.http_response
    if response.status_code < 300:
        _reply(action, response)
    elif response.status_code in _PASSING or response.status_code >= 500:
        raise _refusal(action, response)


def _no_answer(action: str, error: BaseException) -> Transient:
    cause = str(error).partition("\n")[0] or type(error).__name__
    return Transient(f"Could not {action}: Azure did not answer ({cause}).")


def _sign_in_fault(error: BaseException | None) -> Transient | None:
    """azure-identity reports an outage as it does a wrong secret. Only the cause tells them apart."""
    while error := error and (error.__cause__ or error.__context__):
        if isinstance(error, Transient):
            return error
        if isinstance(error, (ServiceRequestError, ServiceResponseError)):
            return _no_answer(_SIGN_IN, error)
    return None


def _body(response: Any) -> Json | None:
    """None for anything but a JSON object or nothing, such as a proxy's own page."""
    try:
        body = json.loads((response.read() if hasattr(response, "read") else response.body()) or "{}")
    except ValueError:
        return None
    return {} if body is None else body if isinstance(body, dict) else None


def _reply(action: str, response: Any) -> Reply:
    body = _body(response)
    if body is None and response.status_code in (200, 201) and response.request.method != "DELETE":
        raise Transient(
            f"Could not {action}: the answer from {urlsplit(response.request.url).hostname} is not a JSON object "
            f"({response.headers.get('Content-Type', 'no content type')}). Check for a proxy that answers in its place."
        )
    return Reply(response.status_code, response.headers, body or {})


def _code_and_cause(body: Json) -> tuple[str, str]:
    """ARM nests its error, App Service does not, and Entra has only a description."""
    error = body["error"] if isinstance(body.get("error"), dict) else body
    code = str(error.get("code") or error.get("Code") or "")
    return code, error_text(error) or str(body.get("error_description", "")).partition("Trace ID")[0].strip()


def _refusal(action: str, response: Any) -> Failure:
    status = response.status_code
    code, cause = _code_and_cause(_body(response) or {})
    message = f"Could not {action}: Azure answered {status} {cause or response.reason}"
    if status == 429:
        return Throttled(message, retry_after(response.headers))
    if status in _PASSING or status >= 500:
        return Transient(message, retry_after(response.headers))
    if status == 412:
        return Conflict(message)
    if code in _CONFLICTS or (status == 409 and _BUSY.search(cause)):
        pause = retry_after(response.headers)
        return Transient(message, pause) if pause or response.request.method == "GET" else Conflict(message)
    return CloudError(message, status, code)


class Arm:
    """A signed-in session. Its clients share one credential and one pool of connections.

    Every call rides out passing faults until the task's wait_timeout, or for `patience` seconds. 0 sends it once,
    and at once. Other writes slow down when the quota runs low.
    """

    def __init__(self, task: Task) -> None:
        self._task, self._writes = task, Pace()
        account = sign_in(task, {**PIPELINE, "raw_response_hook": partial(check_reply, _SIGN_IN)})
        self.credential, self.subscription, self.cloud = account.credential, account.subscription, account.cloud
        self._scope = f"{self.cloud.arm}/.default"
        self._transport = RequestsTransport(connection_timeout=30, read_timeout=120)
        self._client: ARMPipelineClient[Any, Any] = ARMPipelineClient(
            self.cloud.arm,
            transport=self._transport,
            policies=[
                policies.UserAgentPolicy(**PIPELINE),
                policies.RetryPolicy(**PIPELINE),
                ARMChallengeAuthenticationPolicy(self.credential, self._scope),
            ],
        )

    def path(self, resource_group: str, kind: str, name: str) -> str:
        """The id of a resource of `kind`, such as Microsoft.Network/applicationGateways, escaped for a URL."""
        return f"{self.group_path(resource_group)}/providers/{kind}/{segment(name)}"

    def folder(self, kind: str, resource_group: str | None = None) -> str:
        """Where the resources of `kind` are listed: those of one resource group, or of the subscription."""
        scope = self.group_path(resource_group) if resource_group else f"/subscriptions/{segment(self.subscription)}"
        return f"{scope}/providers/{kind}"

    def group_path(self, resource_group: str) -> str:
        return f"/subscriptions/{segment(self.subscription)}/resourceGroups/{segment(resource_group)}"

    def sdk(self, client: Callable[..., C], **options: Any) -> C:
        """A management SDK's client, for use with `call`."""
        return client(
            self.credential,
            self.subscription,
            base_url=self.cloud.arm,
            credential_scopes=[self._scope],
            transport=self._transport,
            **PIPELINE,
            **options,
        )

    def send(self, action: str, call: Callable[[], C], patience: float | None = None, is_write: bool = False) -> C:
        """Make any Azure SDK's call, with our errors and our patience."""

        def once() -> C:
            with azure_errors(action):
                return call()

        return once() if patience == 0 else patiently(self._task, once, patience, self._writes if is_write else None)

    def call(
        self, action: str, operation: Callable[..., object], *args: Any, patience: float | None = None, **options: Any
    ) -> Reply:
        """Run an SDK's write and return the raw reply. A dict among `args` is sent as it is."""
        seen: list[Any] = []
        wire = [json.dumps(arg).encode() if isinstance(arg, dict) else arg for arg in args]

        def note(exchange: Any) -> None:
            self._note_quota(exchange.http_response)
            check_reply(action, exchange)
            seen.append(exchange.http_response)

        self.send(action, lambda: operation(*wire, raw_response_hook=note, **options), patience, is_write=True)
        return _reply(action, seen[-1])

    def request(
        self,
        action: str,
        method: str,
        url: str,
        api_version: str | None = None,
        body: Json | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
        patience: float | None = None,
        **options: Any,
    ) -> Reply:
        """A call for which no SDK is loaded. `url` is an escaped path, or a full URL that Azure gave us."""
        values = {**(query or {}), **({"api-version": api_version} if api_version else {})}
        request = HttpRequest(
            method,
            self.cloud.arm + url if url.startswith("/") else url,
            params={key: quote(value, safe="") for key, value in values.items()},
            headers=dict(headers or {}),
            json=body,
        )

        def exchange() -> Reply:
            response = self._client.send_request(request, **options)
            self._note_quota(response)
            if response.status_code >= 300:
                raise _refusal(action, response)
            return _reply(action, response)

        return self.send(action, exchange, patience, is_write=method != "GET")

    def request_list(self, action: str, path: str, api_version: str, query: Json | None = None) -> list[Json]:
        def fetch(link: str | None) -> Json:
            if link:
                return self.request(action, "GET", link).body
            return self.request(action, "GET", path, api_version, query=query).body

        return list(ItemPaged(fetch, lambda page: (page.get("nextLink") or None, page.get("value") or ())))

    def _note_quota(self, response: Any) -> None:
        if response.request.method != "GET":
            quota = "deletes" if response.request.method == "DELETE" else "writes"
            left = response.headers.get(f"x-ms-ratelimit-remaining-subscription-{quota}", "")
            self._writes.left = int(left) if left.isdecimal() else None

    def operation(self, what: str, accepted: Reply, timeout: float) -> Json | None:
        """Wait for a write's operation and return its last status.

        None when there is no status that we may read: its URL is at subscription scope, beyond an identity with
        rights on one resource group. The caller then watches the resource.
        """
        url = accepted.headers.get("Azure-AsyncOperation")
        if not url:
            return None

        def finished() -> Json | None:
            status = self.request(f"follow {what}", "GET", url).body
            return status if status.get("status") in ("Succeeded", "Failed", "Canceled") else None

        try:
            return wait_for(finished, what, timeout)
        except CloudError as error:
            if error.status in (403, 404):
                return None
            raise
