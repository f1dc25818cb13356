"""Azure DNS as a home for records."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from .._dns.pin_marks import MarkPlace
from .._dns.pins import is_host
from .._dns.provider import Reading
from .._dns.records import caa_parts, caa_value, mx_value
from .._dns.zone_plan import Change, RecordSet, Zone
from .._errors import CloudError, Conflict, Transient
from .._names import fold, parents
from .._problems import Problem
from .._task import Json, Task
from .._wait import in_parallel, polls, wait_for
from .arm import Arm, dig, segment

_API = "2018-05-01"
_PAGE = 100
_GAP = 5  # seconds for which a name may be without a record before its old one is put back
_RESTORE = 120
_TXT_STRING = 255
_PIN_KEY = "lastmilepin"  # in a set's metadata


class _Form(NamedTuple):
    """How Azure writes the records of one type."""

    key: str  # in a set's properties
    to_value: Callable[[Json], str]
    to_entry: Callable[[str], Json]


_FORMS = {
    "A": _Form("ARecords", lambda entry: entry["ipv4Address"], lambda value: {"ipv4Address": value}),
    "AAAA": _Form(
        "AAAARecords",
        lambda entry: str(ipaddress.ip_address(entry["ipv6Address"])),
        lambda value: {"ipv6Address": value},
    ),
    "CNAME": _Form("CNAMERecord", lambda entry: fold(entry["cname"]), lambda value: {"cname": value}),
    "TXT": _Form("TXTRecords", lambda entry: "".join(entry["value"]), lambda value: {"value": _strings(value)}),
    "CAA": _Form(
        "caaRecords",
        lambda entry: caa_value(entry["flags"], entry["tag"], entry["value"]),
        lambda value: dict(zip(("flags", "tag", "value"), caa_parts(value), strict=True)),
    ),
    "MX": _Form(
        "MXRecords",
        lambda entry: mx_value(entry["preference"], entry["exchange"]),
        lambda value: {"preference": int(value.split()[0]), "exchange": value.split()[1]},
    ),
    "NS": _Form("NSRecords", lambda entry: fold(entry["nsdname"]), lambda value: {"nsdname": value}),
}
_ANSWER_TYPES = ("A", "AAAA", "CNAME", "TXT", "CAA", "MX")


@dataclass(frozen=True)
class _Scope:
    zone_subscription_id: str | None = None
    resource_group: str | None = None


class AzureDns:
    marks = MarkPlace.NOTE
    narrowing = "Set resource_group (dns_resource_group on a role)."

    def __init__(self, task: Task, arm: Arm | None = None) -> None:
        given = task.options(_Scope)
        self._arm = arm or Arm(task)
        self._sizes: dict[Zone, int] = {}
        self._put_back: set[str] = set()  # the names whose swap has failed in this task
        self._group = given.resource_group
        subscription = given.zone_subscription_id or self._arm.subscription
        self.scope, self._path = f"subscription {subscription}", f"/subscriptions/{segment(subscription)}"
        if self._group:
            self.scope = f"resource group {self._group} of {self.scope}"
            self._path += f"/resourceGroups/{segment(self._group)}"
        self._path += "/providers/Microsoft.Network/dnszones"

    def zones(self, names: Collection[str] = ()) -> list[Zone]:
        public = [wire for wire in self._find_zones(names) if dig(wire, "properties", "zoneType") != "Private"]
        self._sizes = {_zone(wire): dig(wire, "properties", "numberOfRecordSets") or 0 for wire in public}
        return list(self._sizes)

    def read_all(self, zone: Zone) -> list[RecordSet]:
        found = self._arm.request_list(f"list the records of {zone.name}", f"{zone.id}/recordsets", _API)
        return [_record_set(zone, wire) for wire in found]

    def read(self, zone: Zone, names: Collection[str], above: Collection[str]) -> Reading:
        """List the zone, unless it has more pages, which come one by one, than there are sets at stake."""
        if self._sizes[zone] <= len(names) * len(_ANSWER_TYPES) * _PAGE:
            return Reading(self.read_all(zone), whole=True)
        found = in_parallel(lambda key: self._get(zone, *key), _sets_at_stake(names, above))
        return Reading([record_set for record_set in found if record_set], whole=False)

    def write(self, groups: Sequence[Sequence[Change]]) -> list[Problem | None]:
        return in_parallel(self._write_group, groups)

    def _find_zones(self, names: Collection[str]) -> list[Json]:
        """A role on a zone alone may not list zones, or is shown none. In a known group each can be read by name."""
        try:
            listed = self._arm.request_list(f"list the DNS zones in {self.scope}", self._path, _API)
        except CloudError as error:
            if error.status != 403 or not names:
                raise
            if by_name := self._zones_by_name(names):
                return by_name
            hint = "" if self._group else f" Is the role on the zone alone? {self.narrowing}"
            raise CloudError(f"{error}{hint}", error.status, error.code) from None
        return listed or self._zones_by_name(names)

    def _zones_by_name(self, names: Collection[str]) -> list[Json]:
        def read(name: str) -> Json | None:
            return self._find(f"read the DNS zone {name}", f"{self._path}/{segment(name)}", missing=(403, 404))

        if not self._group:
            return []
        candidates = {zone for name in names for zone in parents(name.removeprefix("*."))[:-1] if is_host(zone)}
        return [zone for zone in in_parallel(read, sorted(candidates)) if zone]

    def _get(self, zone: Zone, name: str, kind: str) -> RecordSet | None:
        wire = self._find(f"read {name}", _url(zone, name, kind), missing=(404,))
        return _record_set(zone, wire) if wire else None

    def _find(self, action: str, url: str, missing: Collection[int]) -> Json | None:
        try:
            return self._arm.request(action, "GET", url, _API).body
        except CloudError as error:
            if error.status in missing:
                return None
            raise

    def _write_group(self, changes: Sequence[Change]) -> Problem | None:
        try:
            for _name, of_name in groupby(changes, lambda change: change.name):
                self._write_name(list(of_name))
        except CloudError as error:
            if error.status == 401:
                raise
            return Problem(error.reason, str(error))
        return None

    def _write_name(self, changes: Sequence[Change]) -> None:
        """Deletions that come before a write make room for it."""
        deletions = list(takewhile(lambda change: not change.values, changes))
        rest = changes[len(deletions) :]
        if deletions and rest:
            self._swap(deletions, rest[0])
            changes = rest[1:]
        for change in changes:
            self._send(change)

    def _swap(self, deletions: Sequence[Change], new: Change) -> None:
        """Azure can't swap an A for a CNAME in one call, so what was deleted comes back unless the new set is made."""
        if new.name in self._put_back:
            # No second gap while the fault lasts. Beside the old set, the write is refused as soon as Azure is well.
            with suppress(CloudError):
                self._send(new)
        try:
            self._send(deletions[0])
            for change in deletions[1:]:
                self._send(change, _GAP)
            self._send_into_gap(new)
        except (CloudError, Transient):
            self._put_back.add(new.name)
            self._restore([change.old for change in deletions if change.old], new)
            raise

    def _send_into_gap(self, new: Change) -> None:
        for elapsed in polls(_GAP):
            try:
                self._send(new, _GAP)
                return
            except Conflict:  # Azure may still be busy with the deletion
                if elapsed >= _GAP:
                    raise

    def _restore(self, sets: Sequence[RecordSet], new: Change) -> None:
        """No fresh read could plan this again, so it is tried here. Any write may have landed with its reply lost."""

        def restored() -> bool | None:
            try:
                if not self._get(new.zone, new.name, new.type):
                    for old in sets:
                        self._create_again(new.zone, old)
            except Transient:
                return None
            return True

        lost = "; ".join(f"{old.type} {', '.join(old.values)}" for old in sets)
        wait_for(restored, f"Azure to take back the records of {new.name} ({lost}), which may have none", _RESTORE)

    def _create_again(self, zone: Zone, old: RecordSet) -> None:
        if self._get(zone, old.name, old.type):
            return
        action = f"put back, as {', '.join(old.values)}, the {old.type} record {old.name}"
        url, body = _url(zone, old.name, old.type), {"properties": _writable(old)}
        self._arm.request(action, "PUT", url, _API, body, headers={"If-None-Match": "*"}, patience=_RESTORE)

    def _send(self, change: Change, patience: float | None = None) -> None:
        """The precondition makes a resend harmless."""
        url, subject = _url(change.zone, change.name, change.type), f"the {change.type} record {change.name}"
        headers = {"If-Match": change.old.wire["etag"]} if change.old else {"If-None-Match": "*"}
        if change.values:
            body = {"properties": _properties(change)}
            self._arm.request(f"write {subject}", "PUT", url, _API, body, headers=headers, patience=patience)
        else:
            self._arm.request(f"delete {subject}", "DELETE", url, _API, headers=headers, patience=patience)


def _zone(wire: Json) -> Zone:
    servers = dig(wire, "properties", "nameServers") or ()
    return Zone(fold(wire["name"]), wire["id"], frozenset(map(fold, servers)))


def _sets_at_stake(names: Collection[str], above: Collection[str]) -> list[tuple[str, str]]:
    """By name and type: all that `names` and the wildcards above them hold, and any delegation on the way."""
    wildcards = [name for name in above if name.startswith("*.")]
    answers = [(name, kind) for name in (*names, *wildcards) for kind in _ANSWER_TYPES]
    return answers + [(name, "NS") for name in (*names, *above) if not name.startswith("*.")]


def _url(zone: Zone, name: str, kind: str) -> str:
    return f"{zone.id}/{kind}/{segment('@' if name == zone.name else name.removesuffix('.' + zone.name))}"


def _strings(text: str) -> list[str]:
    """Of at most 255 bytes each, and cut between characters."""
    strings = []
    while text:
        strings.append(text[:_TXT_STRING].encode()[:_TXT_STRING].decode(errors="ignore"))
        text = text[len(strings[-1]) :]
    return strings


def _form(kind: str) -> _Form:
    """A type that is only ever copied, such as SRV, has its JSON for a value."""
    return _FORMS.get(kind) or _Form(f"{kind}Records", lambda entry: json.dumps(entry, sort_keys=True), json.loads)


def _entries(kind: str, properties: Json) -> dict[str, Json]:
    """A set's entries, by our value for each."""
    form = _form(kind)
    held: Any = properties.get(form.key) or []
    entries = [held] if isinstance(held, dict) else held
    return {form.to_value(entry): entry for entry in entries}


def _record_set(zone: Zone, wire: Json) -> RecordSet:
    name = zone.name if wire["name"] == "@" else fold(f"{wire['name']}.{zone.name}")
    kind, properties = wire["type"].rpartition("/")[2].upper(), wire["properties"]
    alias = dig(properties, "targetResource", "id")
    values = (f"alias of {alias}",) if alias else tuple(_entries(kind, properties))
    note = dig(properties, "metadata", _PIN_KEY) or ""
    return RecordSet(name, kind, values, wire, properties.get("TTL") or 0, computed=bool(alias), note=note)


def _writable(old: RecordSet) -> Json:
    return {key: value for key, value in old.wire["properties"].items() if key not in ("fqdn", "provisioningState")}


def _properties(change: Change) -> Json:
    """An existing set keeps its owner's metadata."""
    old = _writable(change.old) if change.old else {}
    rewritten = ("metadata", "targetResource", _form(change.type).key)
    properties = {key: value for key, value in old.items() if key not in rewritten}
    metadata = {key: value for key, value in (old.get("metadata") or {}).items() if key != _PIN_KEY}
    if change.note:
        metadata[_PIN_KEY] = change.note
    if metadata:
        properties["metadata"] = metadata
    return {**properties, "TTL": change.ttl, **_content(change, change.like.get("properties") or old)}


def _content(change: Change, model: Json) -> Json:
    """The set's alias, or its entries. Those that the properties `model` has keep their exact form."""
    if dig(change.like, "properties", "targetResource", "id"):
        return {"targetResource": model["targetResource"]}
    form, kept = _form(change.type), _entries(change.type, model)
    entries = [kept.get(value) or form.to_entry(value) for value in change.values]
    return {form.key: entries[0] if change.type == "CNAME" else entries}
