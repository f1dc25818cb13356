"""The Azure calls about gateways. All but `GatewayApi.put` need only the right to read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import quote

from ..._errors import BadInput, CloudError, Transient
from ..._names import fold
from ..._patience import patience_for_undo
from ..._task import Json, Task
from ..._wait import wait_for
from ..arm import SEND_ONCE, Arm, dig, error_text
from .model import FRONTENDS, Gateway

GATEWAY_SPEC: Json = {
    "resource_group": {"type": "str", "required": True},
    "gateway": {"type": "str", "required": True},
    "api_version": {"type": "str"},
}

_KIND = "Microsoft.Network/applicationGateways"
_NEWEST_API = "2026-05-01"  # a write at an older version may reset the fields that it does not know
_OLDER_API = "2025-07-01"  # for reads that lead to no write, and for a cloud that lacks the newest
_NO_SUCH_VERSION = ("NoRegisteredProviderFound", "InvalidApiVersionParameter", "InvalidResourceType")
_WRITE_TIMEOUT = 1800


@dataclass(frozen=True)
class GatewayOptions:
    resource_group: str
    gateway: str
    api_version: str = ""

    @property
    def key(self) -> str:
        return f"{self.resource_group}/{self.gateway}"


@dataclass(frozen=True)
class Address:
    ip: str | None = None  # None until Azure has allocated it
    fqdn: str | None = None  # the name that a public address has when it is given a DNS label
    public: bool = False


def list_gateways(arm: Arm, resource_group: str) -> list[Gateway]:
    path = arm.path(resource_group, _KIND, "").rstrip("/")
    return list(map(Gateway.parse, arm.request_list(f"list the gateways in {resource_group}", path, _OLDER_API)))


def frontend_address(arm: Arm, gateway: Gateway, frontend: str, version: str = _OLDER_API) -> Address:
    properties = gateway.properties(FRONTENDS, frontend)
    if not (public := dig(properties, "publicIPAddress", "id")):
        return Address(properties.get("privateIPAddress"), None, public=False)
    wire = arm.request(f"read the public IP address of gateway {gateway.name}", "GET", quote(public), version).body
    fqdn = dig(wire, "properties", "dnsSettings", "fqdn")
    return Address(dig(wire, "properties", "ipAddress"), fqdn and fold(fqdn), public=True)


class GatewayApi:
    """The gateway that a task names. `addresses` keeps what was read of its frontends, which are static."""

    def __init__(self, task: Task, addresses: dict[str, Address] | None = None) -> None:
        self.arm, self._task, self._options = Arm(task), task, task.options(GatewayOptions)
        self.what = f"gateway {self._options.gateway}"
        self._path = self.arm.path(self._options.resource_group, _KIND, self._options.gateway)
        self.timeout = task.timeout(_WRITE_TIMEOUT)
        # One version for reads and writes, so that no field is hidden from one and reset by the other.
        self._version: str = self._options.api_version or _NEWEST_API
        if not re.fullmatch(r"\d{4}-\d\d-\d\d(-preview)?", self._version):
            raise BadInput(f"api_version is {self._version[:40]!r}; give a date such as {_NEWEST_API}, or none.")
        self._addresses = {} if addresses is None else addresses

    @contextmanager
    def patiently(self) -> Iterator[None]:
        """For a write that puts something back, or may have to be put back: a short wait_timeout does not apply."""
        given, self.timeout = self.timeout, max(self.timeout, _WRITE_TIMEOUT)
        try:
            with patience_for_undo(self._task):
                yield
        finally:
            self.timeout = given

    def address(self, gateway: Gateway, frontend: str) -> Address:
        if frontend not in self._addresses:
            self._addresses[frontend] = frontend_address(self.arm, gateway, frontend, min(self._version, _OLDER_API))
        return self._addresses[frontend]

    def read(self) -> Gateway:
        """Waits out an update in progress, since a write now would cancel it."""

        def settled() -> Gateway | None:
            gateway = Gateway.parse(self._get())
            done = gateway.provisioning_state == "Succeeded" or gateway.failed
            return gateway if done or self._task.check_mode else None

        return wait_for(settled, f"the update of {self.what} to finish", self.timeout)

    def put(self, gateway: Gateway) -> Json | None:
        """Write it once and wait. Returns Azure's error if that left it Failed (empty if we may not read the error)."""
        headers = {"If-Match": gateway.etag}
        reply = self.arm.request(
            f"write {self.what}", "PUT", self._path, self._version, gateway.body, headers=headers, **SEND_ONCE
        )
        status = self.arm.operation(f"the write to {self.what}", reply, self.timeout)
        if status is None:
            return {} if self.read().failed else None
        if status["status"] == "Canceled":
            raise Transient(f"Another write to {self.what} took the place of ours. {error_text(status.get('error'))}")
        return (status.get("error") or {}) if status["status"] == "Failed" else None

    def _get(self) -> Json:
        try:
            return self.arm.request(f"read {self.what}", "GET", self._path, self._version).body
        except CloudError as error:
            if error.code not in _NO_SUCH_VERSION:
                raise
            if self._options.api_version or self._version == _OLDER_API:
                cure = "Set api_version to the newest that this cloud serves."
                raise CloudError(f"{error} {cure}", error.status, error.code) from None
        self._version = _OLDER_API
        return self._get()
