"""The column backend: a gateway's servers, such as `https://a.internal:8443 https://b.internal:8443`. Pure."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass

from .._errors import BadInput
from .._names import host_name, split_list

_SERVER = re.compile(r"(?:(https?)://)?([^/:*]+)(?::([0-9]{1,5}))?/?", re.IGNORECASE)
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Servers:
    addresses: tuple[str, ...]
    protocol: str = ""  # empty, with no port, where the cell has bare addresses
    port: int = 0

    @classmethod
    def parse(cls, cell: str) -> Servers:
        servers = [_server(text) for text in split_list([cell])]
        ways = {(server.protocol, server.port) for server in servers if server.port}
        if len(ways) > 1 or not servers:
            raise BadInput(f"the backend {cell[:100]!r} must have servers that share one protocol and port.")
        return cls(tuple(sorted({server.addresses[0] for server in servers})), *next(iter(ways), ("", 0)))

    def __str__(self) -> str:
        if not self.protocol:
            return " ".join(self.addresses)
        port = "" if self.port == _PORTS.get(self.protocol) else f":{self.port}"
        return " ".join(f"{self.protocol}://{address}{port}" for address in self.addresses)

    def is_met_by(self, held: Servers) -> bool:
        return self == held if self.protocol else self.addresses == held.addresses


def _server(text: str) -> Servers:
    found = _SERVER.fullmatch(text)
    if not found or not 1 <= int(found[3] or 1) <= 65535:
        raise BadInput(f"{text[:100]!r} is not a backend. Give a server such as 10.0.2.4 or https://a.internal:8443.")
    protocol, port = (found[1] or "").lower(), int(found[3] or 0)
    if port and not protocol:
        protocol = "https" if port in (443, 8443) else "http"
    return Servers((_address(found[2]),), protocol, port or _PORTS.get(protocol, 0))


def _address(text: str) -> str:
    try:
        return str(ipaddress.IPv4Address(text))
    except ValueError:
        return host_name(text)
