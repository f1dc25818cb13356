"""Azure DNS."""

from __future__ import annotations

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import dns.exception

from ...quota import PerMinute
from ...web import Json, Refusal, Request, Response, route
from ..internet import PublicDns, ZoneSet, fold, parse_zone, rdata
from .arm import GROUP, SUB, ArmService, Group, InGroup, arm_error, page, page_in_scope, resource_id, throttled

if TYPE_CHECKING:
    from ...world import World

_KIND = "Microsoft.Network/dnszones"
_ZONE = GROUP + f"/providers/{_KIND}/{{zone}}"
_SET = _ZONE + "/(?P<kind>A|AAAA|CAA|CNAME|MX|NS|SOA|TXT)/{name}"
_KEYS = {
    "A": "ARecords",
    "AAAA": "AAAARecords",
    "CAA": "caaRecords",
    "CNAME": "CNAMERecord",
    "MX": "MXRecords",
    "NS": "NSRecords",
    "SOA": "SOARecord",
    "TXT": "TXTRecords",
}
_PER_MINUTE = {"create": 200, "update": 200, "delete": 200, "get": 2000, "list": 60}
_NAME_SERVERS = [f"ns{index}-01.azure-dns.{tld}." for index, tld in enumerate(("com", "net", "org", "info"), 1)]


class ZoneSpec(InGroup):
    name: str
    records: list[str] = []
    delegated: bool = True  # false: Azure holds the zone, but public DNS does not lead to it


@dataclass
class _Zone:
    spec: ZoneSpec
    id: str
    quotas: dict[str, PerMinute]
    sets: dict[tuple[str, str], Json] = field(default_factory=dict)

    def spend(self, quota: str) -> None:
        if seconds := self.quotas[quota].take():
            raise throttled(seconds)

    def wire(self) -> Json:
        properties = {"nameServers": _NAME_SERVERS, "numberOfRecordSets": len(self.sets), "zoneType": "Public"}
        return {"id": self.id, "name": self.spec.name, "type": _KIND, "location": "global", "properties": properties}


def _error(status: int, code: str, message: str) -> Refusal:
    return Refusal(status, {"code": code, "message": message})  # this provider does not wrap its errors


def _entry(kind: str, text: str) -> Json:
    value: Any = rdata(kind, text)
    if kind == "TXT":
        return {"value": [string.decode() for string in value.strings]}
    if kind == "CAA":
        return {"flags": value.flags, "tag": value.tag.decode(), "value": value.value.decode()}
    if kind == "MX":
        return {"preference": value.preference, "exchange": fold(str(value.exchange)) or "."}
    return {{"A": "ipv4Address", "AAAA": "ipv6Address", "CNAME": "cname", "NS": "nsdname"}[kind]: fold(text)}


def _text(kind: str, entry: Json) -> str:
    def quoted(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    if kind == "TXT":
        return " ".join(map(quoted, entry["value"]))
    if kind == "CAA":
        return f"{entry['flags']} {entry['tag']} {quoted(entry['value'])}"
    if kind == "MX":
        return f"{entry['preference']} {entry['exchange']}"
    return str(entry[{"A": "ipv4Address", "AAAA": "ipv6Address", "CNAME": "cname", "NS": "nsdname"}[kind]])


def _texts(kind: str, properties: Json) -> list[str]:
    held: Any = properties.get(_KEYS[kind]) or []
    return [rdata(kind, _text(kind, entry)).to_text() for entry in ([held] if kind == "CNAME" and held else held)]


class AzureDns(ArmService):
    section = "azure_dns"
    spec = list[ZoneSpec]

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._zones: dict[str, _Zone] = {}

    def load(self, spec: list[ZoneSpec]) -> None:
        for given in spec:
            given.name = fold(given.name)
            zone_id = resource_id(given.group, _KIND, given.name)
            quotas = {name: PerMinute(self.world, size) for name, size in _PER_MINUTE.items()}
            zone = self._zones.setdefault(zone_id.lower(), _Zone(given, zone_id, quotas))
            self._store(zone, "SOA", "@", {"TTL": 3600, "SOARecord": {"host": _NAME_SERVERS[0], "minimumTTL": 300}})
            own = {(given.name, "NS"): ZoneSet(_NAME_SERVERS, 3600)}
            for (name, kind), (texts, ttl) in (own | parse_zone(given.name, given.records, 3600)).items():
                entries = [_entry(kind, text) for text in texts]
                relative = name.removesuffix(given.name).rstrip(".") or "@"
                self._store(zone, kind, relative, {"TTL": ttl, _KEYS[kind]: entries[0] if kind == "CNAME" else entries})
                self._publish(zone, kind, relative, texts, ttl)

    def resources(self) -> Iterable[Json]:
        return [zone.wire() for zone in self._zones.values()]

    def state(self) -> Json:
        return {
            f"{zone.spec.resource_group}/{zone.spec.name}": {
                f"{name} {kind}": record_set["properties"] for (name, kind), record_set in zone.sets.items()
            }
            for zone in self._zones.values()
        }

    @route("GET", f"{SUB}/providers/{_KIND}")
    @route("GET", f"{GROUP}/providers/{_KIND}")
    def list_zones(self, request: Request, group: Group | None = None) -> Response:
        return page_in_scope(request, (zone.wire() for zone in self._zones.values()))

    @route("GET", _ZONE)
    def get_zone(self, request: Request, group: Group, zone: str) -> Response:
        return Response(200, self._zone(group, zone).wire())

    @route("GET", _ZONE + "/(?:recordsets|all)")
    def list_sets(self, request: Request, group: Group, zone: str) -> Response:
        home = self._zone(group, zone)
        home.spend("list")
        return page(request, list(home.sets.values()))

    @route("GET", _SET)
    def get_set(self, request: Request, group: Group, zone: str, kind: str, name: str) -> Response:
        home = self._zone(group, zone)
        home.spend("get")
        if not (found := home.sets.get((name.lower(), kind.upper()))):
            raise _error(404, "NotFound", f"The resource record '{name}' does not exist in resource group '{group}'.")
        return Response(200, found, {"ETag": found["etag"]})

    @route("PUT", _SET)
    def put_set(self, request: Request, group: Group, zone: str, kind: str, name: str) -> Response:
        home, kind, name = self._zone(group, zone), kind.upper(), name.lower()
        old = home.sets.get((name, kind))
        home.spend("update" if old else "create")
        _check_preconditions(request, name, old)
        properties = (request.json() or {}).get("properties") or {}
        try:
            texts = _texts(kind, properties)
        except (KeyError, TypeError, dns.exception.DNSException):
            raise _error(400, "BadRequest", f"The {kind} records in the request are not valid.") from None
        if not isinstance(properties.get("TTL"), int):
            raise _error(400, "BadRequest", "The record set must have a TTL.")
        if len(texts) > (400 if kind == "TXT" else 20):
            raise _error(400, "BadRequest", "The record set has more records than are allowed.")
        if kind == "CNAME" and name == "@":
            raise _error(400, "BadRequest", "Record sets of type 'CNAME' are not allowed at the apex of a zone.")
        if any(other != kind and "CNAME" in (other, kind) and (name, other) in home.sets for other in _KEYS):
            raise _error(409, "Conflict", "The record could not be created because another with the same name exists.")
        kept = {key: properties[key] for key in ("metadata", "TTL", _KEYS[kind], "targetResource") if key in properties}
        stored = self._store(home, kind, name, kept)
        self.world.later("dns_propagation", lambda: self._publish(home, kind, name, texts, properties["TTL"]))
        return Response(200 if old else 201, stored, {"ETag": stored["etag"]})

    @route("DELETE", _SET)
    def delete_set(self, request: Request, group: Group, zone: str, kind: str, name: str) -> Response:
        home, kind, name = self._zone(group, zone), kind.upper(), name.lower()
        home.spend("delete")
        if (name, kind) not in home.sets:
            return Response(204)
        _check_preconditions(request, name, home.sets[name, kind])
        del home.sets[name, kind]
        self.world.later("dns_propagation", lambda: self._publish(home, kind, name, []))
        return Response(200)

    def _zone(self, group: Group, name: str) -> _Zone:
        if not (zone := self._zones.get(resource_id(group, _KIND, name).lower())):
            raise arm_error(404, "ParentResourceNotFound", f"The parent resource '{name}' could not be found.")
        return zone

    @staticmethod
    def _store(zone: _Zone, kind: str, name: str, properties: Json) -> Json:
        fqdn = f"{name}.{zone.spec.name}.".removeprefix("@.")
        zone.sets[name, kind] = {
            "id": f"{zone.id}/{kind}/{name}",
            "name": name,
            "type": f"{_KIND}/{kind}",
            "etag": str(uuid.uuid4()),
            "properties": {"fqdn": fqdn, "targetResource": {}, **properties, "provisioningState": "Succeeded"},
        }
        return zone.sets[name, kind]

    def _publish(self, zone: _Zone, kind: str, name: str, texts: list[str], ttl: int = 0) -> None:
        if zone.spec.delegated:
            full = f"{name}.{zone.spec.name}".removeprefix("@.")
            self.world.service(PublicDns).publish(zone.spec.name, full, kind, texts, ttl)


def _check_preconditions(request: Request, name: str, old: Json | None) -> None:
    if old and request.headers.get("If-None-Match") == "*":
        raise _error(
            412, "PreconditionFailed", f"The Record set {name} exists already and hence cannot be created again."
        )
    expected = request.headers.get("If-Match")
    if expected and not (old and expected in ("*", old["etag"])):
        raise _error(412, "PreconditionFailed", f"The Record set {name} has been modified (etag mismatch).")
