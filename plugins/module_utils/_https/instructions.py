"""A page for a name's owner: the records as registrars ask for them, what is there now, and what to delete."""

from __future__ import annotations

from collections.abc import Sequence

from .._dns.records import ADDRESS_TYPES, Record
from .._dns.resolver import DnsError, Resolver
from .._names import parents
from .._problems import printable


def instructions(resolver: Resolver, name: str, records: Sequence[Record], look: bool, gap: str = "") -> str:
    """`look` is false where this machine sees other answers than the world does."""
    try:
        zone = next((each for each in parents(name.removeprefix("*."))[:-1] if resolver.is_apex(each)), None)
        now = [each for record in records for each in _held(resolver, record)] if look else None
    except DnsError:
        zone = now = None
    return page(name, zone, records, None if now is None else list(dict.fromkeys(now)), gap)


def page(name: str, zone: str | None, wanted: Sequence[Record], now: Sequence[Record] | None, gap: str = "") -> str:
    """Pure. With no `zone` hosts are written in full, and with no `now` nothing is said of the present.

    `gap` says for how long the changes take the site down, if they do.
    """
    in_the_way = [record for record in now or () if record.type in ADDRESS_TYPES and record not in wanted]
    sections = {
        "Add these records": [record for record in wanted if record not in (now or ())],
        "Delete these records in the same change, as the new ones take their place": in_the_way,
        "For reference, this is what DNS shows now": now or (),
    }
    where = f"the DNS settings of {zone}" if zone else "your DNS settings"
    lines = [*_gap_notice(name, gap), f"To serve {name} over HTTPS, please make these changes in {where}."]
    for title, records in sections.items():
        lines += ["", f"{title}:", "", *_table(records, zone)] if records else []
    if now is not None and not now:
        lines += ["", "DNS shows no record of these kinds now, so there is nothing to delete."]
    if any(record.type == "CNAME" and record.name.startswith("_acme-challenge") for record in wanted):
        lines += [
            "",
            "Keep the _acme-challenge record: certificates are renewed by it, with nothing more to do for you.",
        ]
    lines += ["", "Leave every other record as it is. If your provider offers a proxy for a record, turn it off."]
    return "".join(f"{printable(line)}\n" for line in lines)


def _gap_notice(name: str, gap: str) -> list[str]:
    if not gap:
        return []
    return [
        f"Please read this first: once you make these changes, {name} is down until its certificate is issued.",
        f"That takes {gap}, counted from our next check of your DNS. So agree a quiet time with us.",
        "",
    ]


def _held(resolver: Resolver, wanted: Record) -> list[Record]:
    """The name's own records that compare with `wanted`. An answer from a wildcard is not its own."""

    def answer(name: str) -> list[tuple[str, str]]:
        if target := resolver.cname(name):
            return [("CNAME", target)]
        kinds = ("A", "AAAA") if wanted.type in ADDRESS_TYPES else (wanted.type,)
        return [(kind, value) for kind in kinds for value in resolver.values(name, kind)]

    found = answer(wanted.name)
    wildcards = (f"*.{parent}" for parent in parents(wanted.name)[1:-1])
    if found and any(each != wanted.name and answer(each) == found for each in wildcards):
        return []
    return [Record(wanted.name, kind, value) for kind, value in found]


def _table(records: Sequence[Record], zone: str | None) -> list[str]:
    hosts = ["@" if each.name == zone else each.name.removesuffix(f".{zone}") for each in records]
    rows = [("Host", "Type", "Value"), *((host, r.type, r.value) for host, r in zip(hosts, records, strict=True))]
    width = max(len(host) for host, _kind, _value in rows)
    return [f"    {host:<{width}}  {kind:<5}  {value}" for host, kind, value in rows]
