"""What the people who keep the zone do: follow a page, run the user's tasks file, or move the wildcard."""

from __future__ import annotations

from collections.abc import Iterable

from ansible_collections.lastmile.cloud.sandbox.services.internet import rdata

from .estate import Estate
from .gaps import Moment
from .places import NEXT_HOST, OLD_HOST, WILDCARD, ZONE
from .scenarios import zone_part
from .story import Json

Record = tuple[str, str, str]  # a full name, a type, and a value as in a zone file
_ADDRESSES = ("A", "AAAA", "CNAME")


def follow_pages(moment: Moment) -> None:
    """A page speaks of DNS as it was, so after one was followed the other customers wait for new ones."""
    estate = moment.estate
    if not estate.pages:
        return
    name, (moment.page_for, page) = next(iter(estate.pages.items()))
    estate.pages.clear()
    if "is down" in page.partition("To serve")[0]:
        moment.announced |= {name, *(other for other in estate.watched if _follows(estate, other, name))}
    _change(estate, _table(page, "Add these"), _table(page, "Delete these"))


def _follows(estate: Estate, other: str, name: str) -> bool:
    return name.startswith("*.") and other.endswith(name[1:]) and not estate.has_address(other)


def _table(page: str, title: str) -> set[Record]:
    if title not in page:
        return set()
    rows = [line.split(None, 2) for line in page.partition(title)[2].split("\n\n")[1].splitlines()[1:]]
    full = {host: ZONE if host == "@" else f"{host.removesuffix(f'.{ZONE}')}.{ZONE}" for host, _kind, _value in rows}
    return {_record(full[host], kind, value) for host, kind, value in rows}


def _record(name: str, kind: str, value: str) -> Record:
    return name, kind, rdata(kind, f'"{value}"' if kind == "TXT" else value).to_text()


def run_tasks_file(estate: Estate, records: Iterable[Json], state: str) -> None:
    """As a module for a DNS provider does: an address replaces the name's address, and other values are added."""
    given = {_record(record["name"], record["type"], record["value"]) for record in records}
    if state == "absent":
        _change(estate, set(), given)
        return
    addressed = {name for name, kind, _value in given if kind in _ADDRESSES}
    _change(estate, given, {held for held in _records(estate) if held[0] in addressed and held[1] in _ADDRESSES})


def _records(estate: Estate) -> set[Record]:
    return {tuple(line.split(" ", 2)) for line in estate.dns.state()[ZONE]}


def _change(estate: Estate, added: set[Record], deleted: set[Record]) -> None:
    """All at once. A provider refuses a change that leaves a CNAME beside another record."""
    before = _records(estate)
    after = {record for record in (before - deleted) | added if record[0].endswith(ZONE)}
    aliases = {name for name, kind, _value in after if kind == "CNAME"}
    if sum(name in aliases for name, _kind, _value in after) > len(aliases):
        return
    for name, kind in {record[:2] for record in before ^ after}:
        estate.dns.publish(ZONE, name, kind, sorted(record[2] for record in after if record[:2] == (name, kind)))


def move_wildcard(estate: Estate) -> None:
    """Only one that still leads to the old host."""
    held = _records(estate)
    estate.pages.clear()
    if (WILDCARD, "A", OLD_HOST) in held:
        estate.cloud.load(zone_part(estate.setting.dns, [f"* A {NEXT_HOST}"]))
    elif (WILDCARD, "CNAME", "host.old.test.") in held:
        estate.cloud.load(zone_part(estate.setting.dns, ["* CNAME host.next.test"]))
