"""A gateway as an immutable value: its state, and the body that would write it back unchanged."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ..._https.places import Place, Platform
from ..._task import Json
from ..arm import dig
from ..ids import ResourceId

CERTIFICATES = "sslCertificates"
FRONTENDS = "frontendIPConfigurations"
PORTS = "frontendPorts"
LISTENERS = "httpListeners"
RULES = "requestRoutingRules"
L4_LISTENERS = "listeners"
L4_RULES = "routingRules"
POOLS = "backendAddressPools"
SETTINGS = "backendHttpSettingsCollection"
PROBES = "probes"
PATH_MAPS = "urlPathMaps"
REDIRECTS = "redirectConfigurations"

Key = tuple[str, str]  # a child's collection, and its name in lower case

_READ_ONLY = ("etag", "type", "name", "systemData")
_READ_ONLY_PROPERTIES = (
    "provisioningState",
    "operationalState",
    "resourceGuid",
    "privateEndpointConnections",
    "defaultPredefinedSslPolicy",
)
_READ_ONLY_IN_CHILD = ("provisioningState", "publicCertData", "validatedCertData", "clientCertIssuerDN")
# As a list of links, each of these says who uses the child. As one link, the same key may be a setting.
_BACK_REFERENCES = (
    *(LISTENERS, L4_LISTENERS, RULES, L4_RULES, PATH_MAPS, REDIRECTS),
    *("backendHttpSettings", "backendSettings", "backendIPConfigurations"),
    *("pathRules", "redirectConfiguration", "sslProfiles"),
)


@dataclass(frozen=True)
class Gateway:
    id: str
    name: str
    etag: str
    provisioning_state: str
    operational_state: str
    principal_ids: tuple[str, ...]  # of its user-assigned identities
    body: Json  # never changed in place, so copies share the children that they have in common
    derived: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)  # a cache

    @classmethod
    def parse(cls, wire: Json) -> Gateway:
        body = {key: value for key, value in wire.items() if key not in _READ_ONLY}
        body["properties"] = {
            key: _writable_value(value) for key, value in wire["properties"].items() if key not in _READ_ONLY_PROPERTIES
        }
        identities = dig(wire, "identity", "userAssignedIdentities") or {}
        if wire.get("identity"):
            body["identity"] = {k: v for k, v in wire["identity"].items() if k not in ("principalId", "tenantId")}
        if identities:
            body["identity"]["userAssignedIdentities"] = {identity: {} for identity in identities}
        return cls(
            wire["id"],
            wire["name"],
            wire["etag"],
            wire["properties"]["provisioningState"],
            wire["properties"].get("operationalState", ""),
            tuple(principal for entry in identities.values() if (principal := dig(entry, "principalId"))),
            body,
        )

    @property
    def place(self) -> Place:
        parts = ResourceId.parse(self.id)
        return Place(Platform.APPLICATION_GATEWAY, parts.subscription, parts.group, parts.name)

    @property
    def failed(self) -> bool:
        return self.provisioning_state in ("Failed", "Canceled")

    @property
    def stopped(self) -> bool:
        return self.operational_state in ("Stopped", "Stopping")

    def children(self, collection: str) -> list[Json]:
        return self.body["properties"].get(collection) or []

    def all_children(self) -> Iterator[tuple[str, Json]]:
        for collection, value in self.body["properties"].items():
            for child in value if isinstance(value, list) else ():
                if _is_child(child):
                    yield collection, child

    def child(self, collection: str, name: str) -> Json | None:
        name = name.lower()
        return next((child for child in self.children(collection) if child["name"].lower() == name), None)

    def properties(self, collection: str, name: str) -> Json:
        """A child's properties; empty when there is no such child."""
        return dig(self.child(collection, name), "properties") or {}

    def link(self, collection: str, name: str) -> Json:
        return {"id": f"{self.id}/{collection}/{name}"}

    def with_child(self, collection: str, child: Json) -> Gateway:
        """Replace the child of that name where it stands, or add it at the end."""
        old, children = self.child(collection, child["name"]), self.children(collection)
        if child == old:
            return self
        updated = [child if other is old else other for other in children] if old else [*children, child]
        return self._with_properties({collection: updated})

    def without(self, keys: Iterable[Key]) -> Gateway:
        gone = set(keys)
        return self._with_properties(
            {
                collection: [c for c in self.children(collection) if (collection, c["name"].lower()) not in gone]
                for collection in {collection for collection, _name in gone}
            }
        )

    def users(self) -> dict[Key, list[Key]]:
        """For each child that is linked to, the children that link to it."""
        collections = {collection.lower(): collection for collection in self.body["properties"]}
        prefix = f"{self.id}/".lower()
        users: dict[Key, list[Key]] = {}
        for collection, child in self.all_children():
            user = (collection, child["name"].lower())
            for link in _links(child["properties"]):
                kind, _slash, name = link.lower().removeprefix(prefix).partition("/")
                if kind in collections:
                    users.setdefault((collections[kind], name), []).append(user)
        return users

    def _with_properties(self, properties: Json) -> Gateway:
        return replace(self, body={**self.body, "properties": {**self.body["properties"], **properties}})


def linked_name(link: Json | None) -> str:
    """The name, in lower case, of the child that a link leads to; empty for no link."""
    return str(dig(link, "id") or "").rpartition("/")[2].lower()


def _is_child(value: Any) -> bool:
    return isinstance(value, dict) and "name" in value and isinstance(value.get("properties"), dict)


def _is_back_reference(key: str, value: Any) -> bool:
    return key in _BACK_REFERENCES and isinstance(value, list) and bool(value) and not any(map(_is_child, value))


def _writable_value(value: Any) -> Any:
    if isinstance(value, list):
        return [_writable_child(item) if _is_child(item) else item for item in value]
    return value


def _writable_child(child: Json) -> Json:
    properties = {
        key: _writable_value(value)
        for key, value in child["properties"].items()
        if key not in _READ_ONLY_IN_CHILD and not _is_back_reference(key, value)
    }
    return {**{key: value for key, value in child.items() if key not in ("etag", "type")}, "properties": properties}


def _links(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(value.get("id"), str):
            yield value["id"]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _links(item)
