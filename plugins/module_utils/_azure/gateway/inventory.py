"""What a gateway serves, read from its configuration. Pure, and shared by the planners and by reports."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._names import fold, is_pattern
from ..._task import Json
from ..arm import dig
from ..vault_urls import parse_secret_url
from .model import CERTIFICATES, L4_LISTENERS, L4_RULES, LISTENERS, PORTS, RULES, Gateway, linked_name


@dataclass(frozen=True)
class Listener:
    name: str
    collection: str  # HTTP and layer-4 listeners are kept apart, but share ports and certificates
    protocol: str  # in lower case, as are the names of the children that it links to
    frontend: str
    port: int
    host_names: tuple[str, ...]  # none: it takes every name
    certificate: str
    priority: int | None  # of its rule; None when it has no rule
    redirects: bool

    def takes(self, host: str) -> bool:
        """Whether it matches every request for `host`, which may itself be a pattern."""
        return not self.host_names or any(covers_pattern(pattern, host) for pattern in self.host_names)


@dataclass(frozen=True)
class Certificate:
    name: str
    secret_id: str | None  # None for an uploaded one
    listeners: tuple[str, ...]  # none: it is unused

    @property
    def pinned(self) -> bool:
        """Tied to one version of its secret, so that it will not renew."""
        return is_pinned(self.secret_id)


def listeners(gateway: Gateway) -> Sequence[Listener]:
    """Remembered, since the plan of each site asks."""
    found: Sequence[Listener] = gateway.derived.get("listeners") or _read_listeners(gateway)
    gateway.derived["listeners"] = found
    return found


def _read_listeners(gateway: Gateway) -> list[Listener]:
    ports = {port["name"].lower(): port["properties"]["port"] for port in gateway.children(PORTS)}
    found = []
    for collection, rules, key in ((LISTENERS, RULES, "httpListener"), (L4_LISTENERS, L4_RULES, "listener")):
        rule_of = {linked_name(rule["properties"].get(key)): rule["properties"] for rule in gateway.children(rules)}
        for child in gateway.children(collection):
            properties, rule = child["properties"], rule_of.get(child["name"].lower())
            found.append(
                Listener(
                    child["name"],
                    collection,
                    properties["protocol"].lower(),
                    linked_name(properties.get("frontendIPConfiguration")),
                    ports.get(linked_name(properties.get("frontendPort")), 0),
                    host_names_of(properties),
                    linked_name(properties.get("sslCertificate")),
                    dig(rule, "priority"),
                    bool(dig(rule, "redirectConfiguration")),
                )
            )
    return found


def listener_for(everyone: Iterable[Listener], frontend: str, port: int, host: str) -> Listener | None:
    """The one that gets a visitor to `host` there."""
    takers = (
        one for one in everyone if (one.frontend, one.port) == (frontend, port) and one.priority and one.takes(host)
    )
    return min(takers, key=lambda one: one.priority or 0, default=None)


def listeners_at(gateway: Gateway, frontend: str, port: int) -> list[Listener]:
    return [listener for listener in listeners(gateway) if (listener.frontend, listener.port) == (frontend, port)]


def default_listener(neighbours: Iterable[Listener]) -> Listener | None:
    """Of the listeners on one address and port, the one whose certificate a client gets if it sends no name (SNI).

    That is the one for every name, or else the first by priority.
    """
    secure = [listener for listener in neighbours if listener.certificate and listener.priority]
    return min(secure, key=lambda listener: (bool(listener.host_names), listener.priority), default=None)


def certificates(gateway: Gateway) -> list[Certificate]:
    users: dict[str, list[str]] = {}
    for listener in listeners(gateway):
        users.setdefault(listener.certificate, []).append(listener.name)
    return [
        Certificate(c["name"], c["properties"].get("keyVaultSecretId") or None, tuple(users.get(c["name"].lower(), ())))
        for c in gateway.children(CERTIFICATES)
    ]


def is_pinned(secret_id: str | None) -> bool:
    parsed = parse_secret_url(secret_id)
    return bool(parsed and parsed.version)


def host_names_of(listener: Json) -> tuple[str, ...]:
    """From a listener's properties, which hold either one name or a list."""
    return tuple(fold(name) for name in (listener.get("hostName"), *(listener.get("hostNames") or ())) if name)


def covers_pattern(pattern: str, host: str) -> bool:
    """In a listener's name `*` is any run of characters, dots included, and `?` is one."""
    if not is_pattern(pattern):
        return pattern == host
    return bool(re.fullmatch(re.escape(pattern).replace(r"\*", ".*").replace(r"\?", "[^*]"), host))
