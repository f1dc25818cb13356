"""Cloud DNS."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TYPE_CHECKING

import dns.exception

from ...service import Spec
from ...web import Json, Request, Response, route
from ..internet import PublicDns, ZoneSet, fold, parents, parse_zone, rdata
from .oauth import PROJECT, GoogleService, google_error, page

if TYPE_CHECKING:
    from ...world import World

_ZONES = "/dns/v1/projects/{project}/managedZones"
_ZONE = _ZONES + "/{zone}"
_PAGE = 1000
_SETS_PER_CHANGE = 1000
_NAME_SERVERS = [f"ns-cloud-a{index}.googledomains.com." for index in range(1, 5)]
_SOA = f"{_NAME_SERVERS[0]} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300"

Sets = dict[tuple[str, str], Json]


class ZoneSpec(Spec):
    name: str  # the DNS name
    id: str = ""  # the managed zone's own name; by default the DNS name with hyphens
    project: str = PROJECT
    records: list[str] = []
    private: bool = False
    delegated: bool = True  # false: Google holds the zone, but public DNS does not lead to it


@dataclass
class _Zone:
    spec: ZoneSpec
    sets: Sets = field(default_factory=dict)
    changes: list[Json] = field(default_factory=list)

    def wire(self) -> Json:
        return {
            "name": self.spec.id,
            "dnsName": f"{self.spec.name}.",
            "nameServers": _NAME_SERVERS,
            "visibility": "private" if self.spec.private else "public",
            "kind": "dns#managedZone",
        }


def _stored(given: Json) -> Json:
    kept = {key: given[key] for key in ("name", "type", "ttl", "routingPolicy") if key in given}
    return kept | {"rrdatas": given.get("rrdatas") or [], "signatureRrdatas": [], "kind": "dns#resourceRecordSet"}


def _key(record_set: Json) -> tuple[str, str]:
    return fold(record_set.get("name", "")), record_set.get("type", "")


def _content(record_set: Json) -> object:
    return record_set.get("ttl"), sorted(record_set["rrdatas"]), record_set.get("routingPolicy")


class CloudDns(GoogleService):
    section = "google_dns"
    spec = list[ZoneSpec]

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._zones: dict[tuple[str, str], _Zone] = {}

    def load(self, spec: list[ZoneSpec]) -> None:
        for given in spec:
            given.name = fold(given.name)
            given.id = given.id or given.name.replace(".", "-")
            zone = self._zones.setdefault((given.project, given.id), _Zone(given))
            own = {(given.name, "NS"): ZoneSet(_NAME_SERVERS, 3600), (given.name, "SOA"): ZoneSet([_SOA], 3600)}
            for (name, kind), (texts, ttl) in (own | parse_zone(given.name, given.records, 3600)).items():
                zone.sets[name, kind] = _stored({"name": f"{name}.", "type": kind, "ttl": ttl, "rrdatas": texts})
                self._publish(zone, {(name, kind): zone.sets[name, kind]})

    def answers(self, host: str) -> bool:
        return host == "dns.googleapis.com"

    def state(self) -> Json:
        return {
            f"{project}/{name}": {" ".join(key): record_set for key, record_set in zone.sets.items()}
            for (project, name), zone in self._zones.items()
        }

    @route("GET", _ZONES)
    def list_zones(self, request: Request, project: str) -> Response:
        self.require("dns.managedZones.list", f"projects/{project}")
        shown, more = page(request, [zone.wire() for key, zone in self._zones.items() if key[0] == project], _PAGE)
        return Response(200, {"managedZones": shown, **more, "kind": "dns#managedZonesListResponse"})

    @route("GET", _ZONE)
    def get_zone(self, request: Request, project: str, zone: str) -> Response:
        return Response(200, self._zone(project, zone, "managedZones.get").wire())

    @route("GET", _ZONE + "/rrsets")
    def list_sets(self, request: Request, project: str, zone: str) -> Response:
        home = self._zone(project, zone, "resourceRecordSets.list")
        name, kind = request.query.get("name"), request.query.get("type")
        if (kind and not name) or (name and not name.endswith(".")):
            raise google_error(400, "invalid", f"Invalid value for 'parameters.name': '{name or ''}'")
        found = [held for key, held in home.sets.items() if name in (None, f"{key[0]}.") and kind in (None, key[1])]
        shown, more = page(request, found, _PAGE)
        return Response(200, {"rrsets": shown, **more, "kind": "dns#resourceRecordSetsListResponse"})

    @route("POST", _ZONE + "/changes")
    def create_change(self, request: Request, project: str, zone: str) -> Response:
        return Response(200, self._change(self._zone(project, zone, "changes.create"), request.json() or {}))

    @route("POST", _ZONE + "/rrsets")
    def create_set(self, request: Request, project: str, zone: str) -> Response:
        home = self._zone(project, zone, "resourceRecordSets.create")
        return Response(200, self._change(home, {"additions": [request.json() or {}]})["additions"][0])

    def _change(self, home: _Zone, body: Json) -> Json:
        additions, deletions = ([_stored(item) for item in body.get(part) or ()] for part in ("additions", "deletions"))
        if not additions and not deletions:
            raise google_error(400, "required", "The 'entity.change' parameter is required but was missing.")
        if max(len(additions), len(deletions)) > _SETS_PER_CHANGE:
            raise google_error(403, "quotaExceeded", "The change would exceed quota for record sets per change.")
        home.sets = _changed(home, additions, deletions)
        change = {
            "additions": additions,
            "deletions": deletions,
            "startTime": datetime.fromtimestamp(self.world.now(), timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "id": str(len(home.changes) + 1),
            "status": "pending",
            "kind": "dns#change",
        }
        home.changes.append(change | {"status": "done"})
        changed = {key: home.sets.get(key, {}) for key in map(_key, deletions + additions)}
        self.world.later("dns_propagation", lambda: self._publish(home, changed))
        return change

    @route("GET", _ZONE + "/changes/{number}")
    def get_change(self, request: Request, project: str, zone: str, number: str) -> Response:
        for change in self._zone(project, zone, "changes.get").changes:
            if change["id"] == number:
                return Response(200, change)
        raise google_error(404, "notFound", f"The 'parameters.changeId' resource named '{number}' does not exist.")

    def _zone(self, project: str, name: str, permission: str) -> _Zone:
        self.require(f"dns.{permission}", f"projects/{project}")
        if (project, name) not in self._zones:
            raise google_error(404, "notFound", f"The 'parameters.managedZone' resource named '{name}' does not exist.")
        return self._zones[project, name]

    def _publish(self, zone: _Zone, sets: Sets) -> None:
        """An empty set is one that was deleted."""
        if zone.spec.private or not zone.spec.delegated:
            return
        for (name, kind), held in sets.items():
            values, ttl = held.get("rrdatas", []), held.get("ttl", 0)
            self.world.service(PublicDns).publish(zone.spec.name, name, kind, values, ttl)


def _changed(zone: _Zone, additions: list[Json], deletions: list[Json]) -> Sets:
    """The zone's sets after the whole change; any refusal leaves them as they were."""
    sets = dict(zone.sets)
    for index, item in enumerate(deletions):
        where = f"'entity.change.deletions[{index}]'"
        if _key(item) not in sets:
            raise google_error(404, "notFound", f"The {where} resource named '{item.get('name')}' does not exist.")
        if _content(sets.pop(_key(item))) != _content(item):
            raise google_error(412, "conditionNotMet", f"Precondition not met for {where}")
    for index, item in enumerate(additions):
        where, (name, kind) = f"entity.change.additions[{index}]", _key(item)
        if not item.get("name", "").endswith(".") or zone.spec.name not in parents(name):
            raise google_error(400, "invalid", f"Invalid value for '{where}.name': '{item.get('name')}'")
        if bool(item["rrdatas"]) == ("routingPolicy" in item) or not all(_valid(kind, t) for t in item["rrdatas"]):
            raise google_error(400, "invalid", f"Invalid value for '{where}.rrdata': '{item['rrdatas']}'")
        if (name, kind) in sets:
            raise google_error(409, "alreadyExists", f"The resource '{where}' named '{name}. ({kind})' already exists")
        if (name, "CNAME") in sets or (kind == "CNAME" and any(key[0] == name for key in sets)):
            message = f"The resource record set '{where}' is invalid because a CNAME shares its name with nothing."
            raise google_error(400, "cnameResourceRecordSetConflict", message)
        sets[name, kind] = item
    return sets


def _valid(kind: str, text: str) -> bool:
    try:
        rdata(kind, text)
    except dns.exception.DNSException:
        return False
    return kind != "CNAME" or text.endswith(".")
