"""The front door of a vault's own host: the authentication challenge, access policies, quotas, paging and bodies."""

from __future__ import annotations

import math
import re
from collections import defaultdict, deque
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

import msgspec

from ...service import Service, Surroundings
from ...web import Json, Refusal, Request, Response
from .arm import arm_error
from .entra import CLIENT, TENANT, Entra
from .key_vault import HOST, KeyVault, Vault
from .vault_rights import needed_right

T = TypeVar("T")
_TagText = Annotated[str, msgspec.Meta(max_length=256)]
Tags = Annotated[dict[_TagText, _TagText], msgspec.Meta(max_length=15)]

_PAGE_SIZE = 25
_QUOTA_SECONDS = 10
_QUOTAS = {"key creations": 20, "secret writes": 300, "other calls": 4000}
_AUTHORITIES = {
    "vault.azure.net": "login.windows.net",
    "vault.azure.cn": "login.chinacloudapi.cn",
    "vault.usgovcloudapi.net": "login.microsoftonline.us",
}
_TOKEN_ERRORS = {
    "missing": "AKV10000: Request is missing a Bearer or PoP token.",
    "audience": "AKV10022: Invalid audience.",
    "invalid": "Error validating token.",
    "expired": "Error validating token: the token is expired.",
}


class Attributes(msgspec.Struct):
    enabled: bool | None = None
    nbf: int | None = None
    exp: int | None = None


def read_body(request: Request, kind: type[T]) -> T:
    return convert(request.json(), kind)


def convert(value: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(_without_nulls(value), kind)
    except msgspec.ValidationError as error:
        raise arm_error(400, "BadParameter", f"A property has an invalid value: {error}") from None


def _without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}


def check_name(name: str) -> None:
    if not re.fullmatch(r"[0-9a-zA-Z-]{1,127}", name):
        raise arm_error(400, "BadParameter", f"The request URI contains an invalid name: {name}")


def name_is_deleted(kind: str, name: str) -> Refusal:
    message = f"{kind} {name} is currently in a deleted but recoverable state, and its name cannot be reused."
    return arm_error(409, "Conflict", message, innererror={"code": "ObjectIsDeletedButRecoverable"})


def vault_page(request: Request, items: list[Json | None]) -> Response:
    """None stands for an item that is left out after the page is cut, so a page can be empty and not the last."""
    size, start = request.query.get("maxresults", str(_PAGE_SIZE)), request.query.get("$skiptoken", "0")
    if not (size.isdigit() and start.isdigit() and 1 <= int(size) <= _PAGE_SIZE):
        raise arm_error(400, "BadParameter", "invalid maxresults or skip token")
    end = int(start) + int(size)
    link = f"https://{request.host}:443{request.path}?" + urlencode({**request.query, "$skiptoken": end}, safe="$")
    shown = [item for item in items[int(start) : end] if item]
    return Response(200, {"value": shown, "nextLink": link if end < len(items) else None})


class VaultService(Service):
    """A part of the data plane."""

    def answers(self, host: str) -> bool:
        found = HOST.fullmatch(host)
        return found is not None and found[1] in self.world.service(KeyVault).vaults

    def vault(self, request: Request) -> Vault:
        return self.world.service(KeyVault).vaults[request.host.partition(".")[0]]

    def admit(self, request: Request) -> None:
        suffix = request.host.partition(".")[2]
        status = self.world.service(Entra).token_status(request, f"https://{suffix}")
        if status != "valid":
            challenge = f'Bearer authorization="https://{_AUTHORITIES[suffix]}/{TENANT}", resource="https://{suffix}"'
            raise arm_error(401, "Unauthorized", _TOKEN_ERRORS[status], {"WWW-Authenticate": challenge})
        if not request.query.get("api-version"):
            raise arm_error(400, "BadParameter", "api-version must be specified")
        vault = self.vault(request)
        self._check_access(request, vault)
        self.world.service(VaultQuota).spend(vault, request)

    def _check_access(self, request: Request, vault: Vault) -> None:
        if not vault.caller_access or self.world.switches["azure_reader"]:
            inner = {"code": "ForbiddenByRbac" if vault.rbac else "AccessDenied"}
            message = f"Caller is not authorized to perform action on resource. Caller: appid={CLIENT}"
            raise arm_error(403, "Forbidden", message, innererror=inner)
        right = needed_right(request, self.world.switches)
        if not vault.rbac and vault.caller_policy is not None and not right.is_among(vault.caller_policy):
            message = (
                f"The user, group or application 'appid={CLIENT}' does not have {right.kind} {right.permission} "
                f"permission on key vault '{vault.name};location=eastus'."
            )
            raise arm_error(403, "Forbidden", message, innererror={"code": "ForbiddenByPolicy"})


class VaultQuota(Service):
    """Each vault's limits for 10 seconds. A call that is refused does not count."""

    section = "vault_quota"
    switches = {
        "vault_create_counts_as_secret": "Creating a certificate counts among a vault's 300 secret writes, not 20 keys",
        "vault_throttle_names_no_time": "A vault's 429 has no Retry-After",
    }

    def __init__(self, world: Surroundings) -> None:
        super().__init__(world)
        self._ends: dict[tuple[str, str], deque[float]] = defaultdict(deque)  # when each call stops counting

    def spend(self, vault: Vault, request: Request) -> None:
        quota, now = self._quota(request), self.world.now()
        ends = self._ends[vault.id, quota]
        while ends and ends[0] <= now:
            ends.popleft()
        if len(ends) >= _QUOTAS[quota]:
            is_silent = self.world.switches["vault_throttle_names_no_time"]
            headers = {} if is_silent else {"Retry-After": str(math.ceil(ends[0] - now))}
            message = "Request was not processed because too many requests were received."
            raise arm_error(429, "Throttled", f"{message} Reason: VaultRequestTypeLimitReached", headers)
        ends.append(now + self.world.seconds(_QUOTA_SECONDS))

    def _quota(self, request: Request) -> str:
        if request.method == "POST" and request.path.lower().endswith("/create"):
            return "secret writes" if self.world.switches["vault_create_counts_as_secret"] else "key creations"
        return "secret writes" if request.method == "PUT" else "other calls"
