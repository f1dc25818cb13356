"""Azure's role-based access control, for the sandbox's own principal. Until a scenario has grants, it may do anything.

An action follows from the method and the path, by Resource Manager's own rule, so a new route needs nothing here.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ...service import Guard, Service, Spec
from ...web import Request, Response
from .arm import ArmService, arm_error
from .entra import CLIENT, OBJECT, SUBSCRIPTION
from .key_vault import HOST, KeyVault
from .vault_rights import needed_right

if TYPE_CHECKING:
    from ...world import World

PERMISSIONS = "/providers/Microsoft.Authorization/permissions"

_CALLER = f"The client '{CLIENT}' with object id '{OBJECT}'"
_VERBS = {"GET": "read", "HEAD": "read", "PUT": "write", "PATCH": "write", "DELETE": "delete"}
# Any signed-in caller may read these.
_OPEN = re.compile(
    rf"/(subscriptions(/[^/]+(/providers(/[^/]+)?)?)?|(providers|metadata)/.*|.+{PERMISSIONS})", re.IGNORECASE
)
_SUBSCRIPTION_LIST = re.compile(r"/subscriptions/[^/]+/(resources|resourcegroups|providers/[^/]+/[^/]+)", re.IGNORECASE)
# A write whose body names a resource of one of these types needs this on that resource too.
_LINKED = {
    "microsoft.app/managedenvironments": "join/action",
    "microsoft.managedidentity/userassignedidentities": "assign/action",
    "microsoft.network/applicationgatewaywebapplicationfirewallpolicies": "join/action",
    "microsoft.network/publicipaddresses": "join/action",
    "microsoft.network/virtualnetworks/subnets": "join/action",
    "microsoft.web/serverfarms": "join/action",
}
# An App Service certificate needs more. Users report these, and which of the vault's two Azure checks is not known.
_LINKED_BY_CERTIFICATE = {
    "microsoft.web/serverfarms": ("write",),
    "microsoft.keyvault/vaults": ("deploy/action", "write"),
}


class GrantSpec(Spec):
    """A role assignment. In an action, `*` stands for any text."""

    scope: str = ""  # a resource id, or what follows the subscription's id in one
    actions: list[str] = []
    data_actions: list[str] = []


class IamSpec(Spec):
    grants: list[GrantSpec] | None = None  # all that the principal has; null allows everything


def resource_type(path: str) -> str:
    """After the last `providers` come a namespace, and then types and names in turn."""
    *outer, inner = re.split("/providers/", path.rstrip("/"), flags=re.IGNORECASE)
    parts = inner.split("/") if outer else f"Microsoft.Resources{inner}".split("/")
    return "/".join([parts[0], *parts[1::2]])


def required(method: str, path: str) -> tuple[str, str]:
    """The action, and the scope at which it is checked: for a list, its parent."""
    if method == "POST":
        scope, _slash, verb = path.rpartition("/")
        return f"{resource_type(scope)}/{verb}/action", scope
    whole_type = re.fullmatch(r"(.*)/providers/[^/]+/[^/]+", path, re.IGNORECASE)
    return f"{resource_type(path)}/{_VERBS[method]}", whole_type[1] if whole_type else path


def _ids(value: Any) -> Iterator[str]:
    """The resource ids in a body, whose keys may be ids too."""
    if isinstance(value, str) and value.lower().startswith("/subscriptions/"):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *(value.values() if isinstance(value, dict) else ())]:
            yield from _ids(item)


def _linked_actions(action: str, link: str) -> list[str]:
    """What a write needs on a resource that its body names."""
    kind = resource_type(link)
    if fnmatchcase(action.lower(), "microsoft.web/*certificates/write"):
        return [f"{kind}/{verb}" for verb in _LINKED_BY_CERTIFICATE.get(kind.lower(), ())]
    return [f"{kind}/{_LINKED[kind.lower()]}"] if kind.lower() in _LINKED else []


class AzureIam(Guard):
    section = "azure_iam"
    spec = IamSpec
    switches = {"azure_lists_refused": "A list of the subscription needs a right there, and is not cut to what is seen"}

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._grants: list[GrantSpec] | None = None

    def load(self, spec: IamSpec) -> None:
        self._grants = spec.grants
        for grant in spec.grants or ():
            if not grant.scope.lower().startswith("/subscriptions/"):
                grant.scope = f"/subscriptions/{SUBSCRIPTION}/{grant.scope.strip('/')}"

    def grants_at(self, scope: str) -> list[GrantSpec]:
        if self._grants is None:
            return [GrantSpec(actions=["*"], data_actions=["*"])]
        return [each for each in self._grants if f"{scope}/".lower().startswith(f"{each.scope.rstrip('/')}/".lower())]

    def allows(self, action: str, scope: str, data: bool = False) -> bool:
        return any(
            fnmatchcase(action.lower(), pattern.lower())
            for grant in self.grants_at(scope)
            for pattern in (grant.data_actions if data else grant.actions)
        )

    def authorise(self, service: Service, request: Request) -> None:
        if self._grants is None:
            return
        if vault := HOST.fullmatch(request.host):
            self._check_vault(request, vault[1])
        elif isinstance(service, ArmService) and not self._is_open(request.path):
            action, scope = required(request.method, unquote(request.path))
            if not self.allows(action, scope):
                message = (
                    f"{_CALLER} does not have authorization to perform action '{action}' over scope '{scope}' or the "
                    "scope is invalid. If access was recently granted, please refresh your credentials."
                )
                raise arm_error(403, "AuthorizationFailed", message)
            if action.endswith("/write"):
                self._check_links(request, action, scope)

    def screen(self, service: Service, request: Request, response: Response) -> Response:
        """A list of the subscription holds only what the caller may read."""
        listed = isinstance(service, ArmService) and _SUBSCRIPTION_LIST.fullmatch(request.path)
        if self._grants is None or not listed or response.status != 200:
            return response
        body = json.loads(response.body)
        body["value"] = [item for item in body["value"] if self.allows(*required("GET", item["id"]))]
        return Response(200, body, dict(response.headers))

    def _is_open(self, path: str) -> bool:
        listed = _SUBSCRIPTION_LIST.fullmatch(path)
        refused = self.world.switches["azure_lists_refused"] and "/providers/" in path
        return bool(_OPEN.fullmatch(path) or (listed and not refused))

    def _check_links(self, request: Request, action: str, scope: str) -> None:
        for link in _ids(request.json()):
            needed = ",".join(linked for linked in _linked_actions(action, link) if not self.allows(linked, link))
            if needed and link.lower() != scope.lower():
                message = (
                    f"{_CALLER} has permission to perform action '{action}' on scope '{scope}'; however, it does not "
                    f"have permission to perform action(s) '{needed}' on the linked scope(s) '{link}' (respectively) "
                    "or the linked scope(s) are invalid."
                )
                raise arm_error(403, "LinkedAuthorizationFailed", message)

    def _check_vault(self, request: Request, name: str) -> None:
        """On a vault with access policies the caller's own access is the scenario's `caller_policy`."""
        vault = self.world.service(KeyVault).vaults[name]
        right = needed_right(request, self.world.switches)
        action, scope = right.action, right.scope(vault.id)
        if vault.rbac and not self.allows(action, scope, data=True):
            message = (
                "Caller is not authorized to perform action on resource.\r\nIf role assignments, deny assignments or "
                "role definitions were changed recently, please observe propagation time.\r\n"
                f"Caller: appid={CLIENT};oid={OBJECT}\r\nAction: '{action}'\r\nResource: '{scope}'\r\n"
                f"Assignment: (not found)\r\nVault: {vault.name};location=eastus\r\n"
            )
            raise arm_error(403, "Forbidden", message, innererror={"code": "ForbiddenByRbac"})
