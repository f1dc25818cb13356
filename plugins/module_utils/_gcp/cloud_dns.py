"""Cloud DNS as a home for records."""

from __future__ import annotations

import hashlib
import ipaddress
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import quote

from .._dns.pin_marks import MarkPlace
from .._dns.provider import Reading
from .._dns.records import caa_parts, caa_value, mx_value
from .._dns.zone_plan import Change, RecordSet, Zone
from .._errors import CloudError, Transient, third_party
from .._names import fold
from .._problems import Problem
from .._task import Json, Task
from .api import Session
from .auth import sign_in

with third_party("dnspython"):
    import dns.exception
    import dns.rdata
    import dns.rdataclass
    import dns.rdatatype
    from dns.rdtypes.ANY.TXT import TXT

_GROUPS_PER_CHANGE = 100
_FEW_NAMES = 5
_TXT_STRING = 255


@dataclass(frozen=True)
class _Scope:
    zone_project: str | None = None


class CloudDns:
    marks = MarkPlace.TXT
    narrowing = "Delete the one that is not in use, or move it to another project."

    def __init__(self, task: Task, project: str | None = None) -> None:
        account = sign_in(task, project or task.options(_Scope).zone_project)
        base = f"https://dns.googleapis.com/dns/v1/projects/{account.project}/managedZones"
        self._session = Session(task, account.credentials, base)
        self.scope = f"project {account.project}"

    def zones(self, names: Collection[str] = ()) -> list[Zone]:
        found = self._session.items(f"list the DNS zones in {self.scope}", "", "managedZones")
        return [_zone(wire) for wire in found if wire.get("visibility") != "private"]

    def read_all(self, zone: Zone) -> list[RecordSet]:
        return self._sets(zone)

    def read(self, zone: Zone, names: Collection[str], above: Collection[str]) -> Reading:
        """Most zones fit on one page. Of a larger one, a few names are asked for by name."""
        pages = self._session.pages(*_listing(zone))
        first = next(pages)
        if first.get("nextPageToken") and len(names) <= _FEW_NAMES:
            sets = [found for name in (*names, *above) for found in self._sets(zone, name=f"{name}.")]
            return Reading(sets, whole=False)
        sets = [_record_set(wire) for page in chain([first], pages) for wire in page.get("rrsets") or ()]
        return Reading(sets, whole=True)

    def write(self, groups: Sequence[Sequence[Change]]) -> list[Problem | None]:
        outcomes: dict[int, Problem | None] = {}
        for zone in dict.fromkeys(group[0].zone for group in groups):
            indexes = [index for index, group in enumerate(groups) if group[0].zone == zone]
            for start in range(0, len(indexes), _GROUPS_PER_CHANGE):
                batch = indexes[start : start + _GROUPS_PER_CHANGE]
                outcomes.update(zip(batch, self._send(zone, [groups[index] for index in batch]), strict=True))
        return [outcomes[index] for index in range(len(groups))]

    def _send(self, zone: Zone, groups: Sequence[Sequence[Change]]) -> list[Problem | None]:
        """A change is atomic and its deletions are its precondition. A refused one is halved to find the bad name."""
        changes = [change for group in groups for change in group]
        body = _change_body(changes)
        try:
            self._session.request(f"change the records of {zone.name}", "POST", f"/{quote(zone.id)}/changes", json=body)
        except CloudError as error:
            if error.status == 404:  # someone else deleted a set since it was read
                raise Transient(str(error)) from None
            if error.status == 401:
                raise
            fewer_may_pass = error.status == 400 or error.code == "quotaexceeded"
            if fewer_may_pass and len(groups) > 1:
                half = len(groups) // 2
                return self._send(zone, groups[:half]) + self._send(zone, groups[half:])
            return [Problem(error.reason, str(error))] * len(groups)
        return [None] * len(groups)

    def _sets(self, zone: Zone, **query: str) -> list[RecordSet]:
        return [_record_set(wire) for wire in self._session.items(*_listing(zone), "rrsets", **query)]


def _zone(wire: Json) -> Zone:
    return Zone(fold(wire["dnsName"]), wire["name"], frozenset(map(fold, wire.get("nameServers") or ())))


def _change_body(changes: Sequence[Change]) -> Json:
    return {
        "deletions": [change.old.wire for change in changes if change.old],
        "additions": [_addition(change) for change in changes if change.values],
    }


def _listing(zone: Zone) -> tuple[str, str]:
    return f"list the records of {zone.name}", f"/{quote(zone.id)}/rrsets"


def _value(kind: str, text: str) -> str:
    """As in Record.value. Another type's value, or one that does not parse, stays as Google has it."""
    with suppress(ValueError, dns.exception.DNSException):
        if kind == "MX":
            preference, host = text.split()
            return mx_value(preference, host)
        if kind == "TXT":
            parsed: Any = dns.rdata.from_text("IN", kind, text if text.startswith('"') else text.replace(";", r"\;"))
            return b"".join(parsed.strings).decode(errors="replace")
        if kind == "CAA":
            return caa_value(*caa_parts(text))
        if kind == "AAAA":
            return str(ipaddress.ip_address(text))
    return fold(text) if kind in ("CNAME", "NS") else text


def _text(kind: str, value: str) -> str:
    if kind == "TXT":
        data = value.encode()
        strings = [data[at : at + _TXT_STRING] for at in range(0, len(data), _TXT_STRING)]
        return TXT(dns.rdataclass.IN, dns.rdatatype.TXT, strings).to_text()
    return f"{value}." if kind == "CNAME" else value


def _entries(wire: Json) -> dict[str, str]:
    return {_value(wire["type"], text): text for text in wire.get("rrdatas") or ()}


def _record_set(wire: Json) -> RecordSet:
    policy = wire.get("routingPolicy")
    values = (_describe(policy),) if policy else tuple(_entries(wire))
    return RecordSet(fold(wire["name"]), wire["type"], values, wire, wire.get("ttl") or 0, computed=bool(policy))


def _describe(policy: Json) -> str:
    """With a digest, so that a copy of a wildcard's policy can be seen to be out of date."""
    digest = hashlib.sha256(json.dumps(policy, sort_keys=True).encode()).hexdigest()
    return f"a routing policy ({digest[:8]})"


def _addition(change: Change) -> Json:
    """An existing set keeps the exact form of its other values."""
    head = {"name": f"{change.name}.", "type": change.type, "ttl": change.ttl}
    if change.like.get("routingPolicy"):
        return head | {"routingPolicy": change.like["routingPolicy"]}
    kept = _entries(change.like or (change.old.wire if change.old else {}))
    return head | {"rrdatas": [kept.get(value) or _text(change.type, value) for value in change.values]}
