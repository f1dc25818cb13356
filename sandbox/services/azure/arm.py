"""Azure Resource Manager's front door: tokens, quotas, paging and the errors that every provider shares."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote, urlencode

from ...quota import Bucket
from ...service import Service, Spec
from ...web import Json, Refusal, Request, Response, Route, route
from .entra import CLIENT, SUBSCRIPTION, TENANT, Entra

if TYPE_CHECKING:
    from ...world import World

# For routes. A handler gets `group` as a Group, which has the subscription too.
SUB = "/subscriptions/[^/]+"
GROUP = SUB + "/resourceGroups/{group}"

PAGE_SIZE = 100
_QUOTAS = {"reads": (250, 25), "writes": (200, 10), "deletes": (200, 10)}  # at once, and refilled each second
# Real operation URLs carry about 3 KB of signature, which a client must send back unchanged.
SIGNATURE = {"t": "638644838789", "c": "MIIH" + "c" * 2400, "s": "s" * 342, "h": "h" * 43}

_SCOPE = re.compile(r"/subscriptions/([^/]+)(?:/resourceGroups/([^/]+))?", re.IGNORECASE)
_AUDIENCES = {
    "management.azure.com": "https://management.core.windows.net",
    "management.usgovcloudapi.net": "https://management.core.usgovcloudapi.net",
    "management.chinacloudapi.cn": "https://management.core.chinacloudapi.cn",
}
_TOKEN_ERRORS = {
    "missing": ("AuthenticationFailed", "Authentication failed. The 'Authorization' header is missing."),
    "invalid": ("InvalidAuthenticationToken", "The access token is invalid."),
    "audience": ("InvalidAuthenticationTokenAudience", "The access token has been obtained for wrong audience."),
    "expired": ("ExpiredAuthenticationToken", "The access token expiry UTC time is earlier than current UTC time."),
}


def arm_error(status: int, code: str, message: str, headers: dict[str, str] | None = None, **more: Any) -> Refusal:
    return Refusal(status, {"error": {"code": code, "message": message, **more}}, headers)


def throttled(seconds: float) -> Refusal:
    wait = math.ceil(seconds)
    message = f"Number of requests exceeded the limit. Please try again after '{wait}' seconds."
    return arm_error(429, "SubscriptionRequestsThrottled", message, {"Retry-After": str(wait)})


@dataclass(frozen=True)
class Group:
    """A resource group. It prints as its name."""

    subscription: str
    name: str

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of(cls, resource: str) -> Group:
        """The one in a resource's id."""
        return cls(subscription_of(resource), resource.split("/")[4])

    @property
    def id(self) -> str:
        return f"/subscriptions/{self.subscription}/resourceGroups/{self.name}"


class InGroup(Spec, kw_only=True):
    """The base of a scenario's Azure resources."""

    resource_group: str
    subscription: str = SUBSCRIPTION  # its id. A subscription exists while it holds a resource

    @property
    def group(self) -> Group:
        return Group(self.subscription.lower(), self.resource_group)


def subscription_of(path: str) -> str:
    """The id in a request's path or a resource's id, or empty."""
    found = re.match(r"/subscriptions/([^/]+)", path, re.IGNORECASE)
    return found[1].lower() if found else ""


def resource_id(group: Group, kind: str, name: str) -> str:
    return f"{group.id}/providers/{kind}/{name}"


def not_found(group: Group, kind: str, name: str) -> Refusal:
    message = (
        f"The Resource '{kind}/{name}' under resource group '{group}' was not found. "
        "For more details please go to https://aka.ms/ARMResourceNotFoundFix"
    )
    return arm_error(404, "ResourceNotFound", message, {"x-ms-failure-cause": "gateway"})


def page(request: Request, items: Sequence[Json]) -> Response:
    token = request.query.get("$skipToken", "0")
    if not token.isdigit():
        raise arm_error(400, "InvalidSkipToken", "The skip token is not valid.")
    start = int(token)
    body: Json = {"value": list(items[start : start + PAGE_SIZE])}
    if start + PAGE_SIZE < len(items):
        query = urlencode({**request.query, "$skipToken": start + PAGE_SIZE})
        body["nextLink"] = f"https://{request.host}{request.path}?{query}"
    return Response(200, body)


def page_in_scope(request: Request, resources: Iterable[Json]) -> Response:
    """A page of those that are in the subscription, or the resource group, that the request names."""
    scope = _SCOPE.match(unquote(request.path))
    prefix = f"{scope[0]}/".lower() if scope else ""
    return page(request, [resource for resource in resources if resource["id"].lower().startswith(prefix)])


def signed_url(request: Request, path: str, **query: str) -> str:
    """An operation's URL. Its handler calls `check_signature`."""
    return f"https://{request.host}{path}?" + urlencode(
        {"api-version": request.query["api-version"], **query, **SIGNATURE}
    )


def check_signature(request: Request) -> None:
    if any(request.query.get(key) != value for key, value in SIGNATURE.items()):
        raise arm_error(400, "InvalidAsyncOperationUri", "The signature of the operation URL is not valid.")


class ArmService(Service):
    """A resource provider."""

    def answers(self, host: str) -> bool:
        return host in _AUDIENCES

    def admit(self, request: Request) -> None:
        self.world.service(Arm).check(request)

    def finish(self, request: Request, response: Response) -> None:
        self.world.service(Arm).stamp(request, response)

    def handlers(self) -> Iterator[tuple[Route, Callable[..., Response]]]:
        for found, handler in super().handlers():
            yield found, partial(_with_group, handler)

    def resources(self) -> Iterable[Json]:
        """Its top-level resources, each with id, name, type and location."""
        return ()

    def tags_of(self, resource: str) -> dict[str, str] | None:
        """The tags of its resource with this lower-case id, to be changed in place."""
        return None


def _with_group(handler: Callable[..., Response], request: Request, **arguments: Any) -> Response:
    if "group" in arguments:
        arguments["group"] = Group(subscription_of(request.path), arguments["group"])
    return handler(request, **arguments)


class Policy(Spec):
    """An Azure Policy that denies every PUT and PATCH of the resources that it matches."""

    path: str  # a regular expression, searched without case in the resource's id
    name: str = "Sandbox policy"


class Lock(Spec):
    """A management lock. `ReadOnly` refuses all but a GET, so also the POST that lists an app's settings."""

    path: str  # a regular expression, searched without case in the resource's id, so it covers what is beneath
    level: Literal["CanNotDelete", "ReadOnly"] = "CanNotDelete"


class Governance(Spec):
    """What refuses a request whatever rights the caller has. A list that is given replaces the one before."""

    policies: list[Policy] | None = None
    locks: list[Lock] | None = None


class Arm(ArmService):
    section = "arm"
    spec = Governance
    switches = {
        "azure_operations_forbidden": "Operation URLs answer 403, as for an identity with rights on one resource group",
        "azure_reader": "The principal has only the Reader role: anything but a GET answers 403",
    }

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._buckets: dict[tuple[str, str], Bucket] = {}  # by subscription and kind of request
        self._policies: list[Policy] = []
        self._locks: list[Lock] = []

    def load(self, spec: Governance) -> None:
        if spec.policies is not None:
            self._policies = spec.policies
        if spec.locks is not None:
            self._locks = spec.locks

    def check(self, request: Request) -> None:
        bases = (f"https://{request.host}", _AUDIENCES[request.host])
        status = self.world.service(Entra).token_status(request, *bases, *(f"{base}/" for base in bases))
        if status != "valid":
            challenge = f'Bearer authorization_uri="https://login.windows.net/{TENANT}", error="invalid_token"'
            raise arm_error(401, *_TOKEN_ERRORS[status], {"WWW-Authenticate": challenge})
        if not request.query.get("api-version"):
            raise arm_error(400, "MissingApiVersionParameter", "The api-version query parameter is required.")
        scope = _SCOPE.match(request.path)
        if scope and scope[1] != SUBSCRIPTION and scope[1].lower() not in self._subscriptions():
            raise arm_error(404, "SubscriptionNotFound", f"The subscription '{scope[1]}' could not be found.")
        switches = self.world.switches
        if (switches["azure_reader"] and request.method != "GET") or (
            switches["azure_operations_forbidden"] and "/locations/" in request.path
        ):
            message = (
                f"The client '{CLIENT}' does not have authorization to perform action over scope '{request.path}'."
            )
            raise arm_error(403, "AuthorizationFailed", message)
        if seconds := self._bucket(request).take():
            raise throttled(seconds)
        if scope and scope[2] and scope[0].lower() not in self._groups():
            raise arm_error(404, "ResourceGroupNotFound", f"Resource group '{scope[2]}' could not be found.")
        self._check_locks(request)
        self._check_policies(request)

    def _check_locks(self, request: Request) -> None:
        for lock in self._locks:
            locked = re.search(lock.path, request.path, re.IGNORECASE)
            refuses = request.method != "GET" if lock.level == "ReadOnly" else request.method == "DELETE"
            if locked and refuses:
                operation = "delete" if request.method == "DELETE" else "write"
                message = (
                    f"The scope '{request.path}' cannot perform {operation} operation because following scope(s) are "
                    f"locked: '{request.path[: locked.end()]}'. Please remove the lock and try again."
                )
                raise arm_error(409, "ScopeLocked", message)

    def _check_policies(self, request: Request) -> None:
        for policy in self._policies:
            if request.method in ("PUT", "PATCH") and re.search(policy.path, request.path, re.IGNORECASE):
                name = request.path.rpartition("/")[2]
                identifiers = json.dumps([{"policyAssignment": {"name": policy.name}}])
                message = f"Resource '{name}' was disallowed by policy. Policy identifiers: '{identifiers}'."
                raise arm_error(403, "RequestDisallowedByPolicy", message, target=name)

    def stamp(self, request: Request, response: Response) -> None:
        header = f"x-ms-ratelimit-remaining-subscription-{_quota(request)}"
        response.headers[header] = str(int(self._bucket(request).left))

    def _bucket(self, request: Request) -> Bucket:
        key = subscription_of(request.path), _quota(request)
        if key not in self._buckets:
            self._buckets[key] = Bucket(self.world, *_QUOTAS[_quota(request)])
        return self._buckets[key]

    def _all(self) -> list[Json]:
        return [resource for service in self.world.services(ArmService) for resource in service.resources()]

    def _groups(self) -> set[str]:
        return {Group.of(resource["id"]).id.lower() for resource in self._all()}

    def _subscriptions(self) -> list[str]:
        return list(dict.fromkeys([SUBSCRIPTION, *(subscription_of(resource["id"]) for resource in self._all())]))

    @route("GET", "/subscriptions")
    def subscriptions(self, request: Request) -> Response:
        common = {"tenantId": TENANT, "displayName": "Sandbox", "state": "Enabled"}
        found = ({"id": f"/subscriptions/{each}", "subscriptionId": each, **common} for each in self._subscriptions())
        return page(request, list(found))

    @route("GET", SUB + "/providers/{namespace}")
    def provider(self, request: Request, namespace: str) -> Response:
        return Response(200, {"namespace": namespace, "registrationState": "Registered", "resourceTypes": []})

    @route("GET", GROUP)
    def resource_group(self, request: Request, group: Group) -> Response:
        body = {"id": group.id, "name": group.name, "location": "eastus"}
        return Response(200, {**body, "properties": {"provisioningState": "Succeeded"}})

    @route("GET", SUB + "/resources")
    def list_resources(self, request: Request) -> Response:
        tests = re.findall(r"(resourceType|name) eq '((?:[^']|'')*)'", request.query.get("$filter", ""))
        wanted = {"type" if key == "resourceType" else key: value.replace("''", "'").lower() for key, value in tests}
        found = [item for item in self._all() if all(item[key].lower() == value for key, value in wanted.items())]
        return page_in_scope(
            request, ({key: item[key] for key in ("id", "name", "type", "location")} for item in found)
        )


def _quota(request: Request) -> str:
    return {"GET": "reads", "DELETE": "deletes"}.get(request.method, "writes")
