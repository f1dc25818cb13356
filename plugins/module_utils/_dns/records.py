"""DNS records as users give them and as modules return them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from .._errors import BadInput
from .._names import MAX_NAMES, fold, host_name, record_name, split_list
from .._task import Json

TYPES = ("A", "AAAA", "CNAME", "TXT", "CAA")
ADDRESS_TYPES = ("A", "AAAA", "CNAME")
MAX_RECORDS = 4 * MAX_NAMES
MAX_TTL = 2**31 - 1
NULL_MX = "0 ."  # says that a name takes no mail (RFC 7505)
RECORDS_SPEC: Json = {
    "type": "list",
    "elements": "dict",
    "options": {
        "name": {"type": "str", "required": True},
        "type": {"type": "str", "required": True},
        "value": {"type": "str", "required": True},
    },
}

_STRING = r'"((?:[^"\\]|\\.)*)"'
_STRINGS = re.compile(rf"(?:{_STRING}\s*)+|\(\s*(?:{_STRING}\s*)+\)")
_ESCAPE = re.compile(rb"\\(?:([01]\d\d|2[0-4]\d|25[0-5])|(.))")


@dataclass(frozen=True)
class Record:
    """`value` is canonical: a compressed address, a folded name, unquoted text, or `0 issue "ca.example"`."""

    name: str
    type: str
    value: str

    def __str__(self) -> str:
        return f"{self.type} {self.name} = {self.value}"


@dataclass(frozen=True)
class Entry:
    """An entry of the option `records`, as the user typed it."""

    name: str
    type: str
    value: str
    ttl: int | None = None


def parse_records(entries: Sequence[Entry]) -> list[Record]:
    if len(entries) > MAX_RECORDS:
        raise BadInput(f"{len(entries)} records were given; the limit is {MAX_RECORDS} for one task.")
    return list(dict.fromkeys(map(_parse, entries)))


def parse_ttls(entries: Sequence[Entry]) -> dict[tuple[str, str], int]:
    """The TTLs that entries give to their sets, by name and type."""
    ttls: dict[tuple[str, str], int] = {}
    for entry in entries:
        if entry.ttl is None:
            continue
        record = _parse(entry)
        if not 0 <= entry.ttl <= MAX_TTL:
            raise BadInput(f"The ttl of {record} is {entry.ttl}; give a number of seconds, 0 or more.")
        if ttls.setdefault((record.name, record.type), entry.ttl) != entry.ttl:
            raise BadInput(f"The {record.type} records of {record.name} are given different TTLs, but they share one.")
    return ttls


def parse_target_names(items: Iterable[object]) -> set[str]:
    """A gateway's pattern, such as `app*.example.com`, stands for the wildcard record that answers for it.

    A target may hold names that no record can have, such as `localhost`. They have no answer to keep.
    """
    names = set()
    for text in split_list(items):
        for parse in (record_name, host_name):  # the one takes underscores, the other a pasted URL
            with suppress(BadInput):
                names.add(parse(re.sub(r"^[^/]*[*?][^.]*", "*", text)))
    return names


def as_dicts(records: Iterable[Record]) -> list[Json]:
    return [asdict(record) for record in records]


def as_table(records: Iterable[Record]) -> list[str]:
    """Aligned lines, to pass on to whoever looks after the zone."""
    rows = [(record.name, record.type, record.value) for record in records]
    if not rows:
        return []
    width = max(len(name) for name, _kind, _value in rows)
    return [f"{name:<{width}}  {kind:<5}  {value}" for name, kind, value in [("NAME", "TYPE", "VALUE"), *rows]]


def mx_value(preference: int | str, host: str) -> str:
    return f"{preference} {fold(host) or '.'}"


def caa_value(flags: int, tag: str, value: str) -> str:
    return f'{flags} {tag.lower()} "{value}"'


def caa_parts(value: str) -> tuple[int, str, str]:
    parts = re.fullmatch(r'(\d{1,3})\s+([A-Za-z0-9]+)\s+"?(.*?)"?', value, re.DOTALL)
    if not parts:
        raise ValueError('expected flags, tag and value, such as 0 issue "digicert.com"')
    return int(parts[1]), parts[2], parts[3]


def by_name(records: Iterable[Record]) -> dict[str, list[Record]]:
    grouped: dict[str, list[Record]] = {}
    for record in records:
        grouped.setdefault(record.name, []).append(record)
    return grouped


def _unquoted(text: str) -> str:
    """Quoted strings, as a zone file or dig shows them, are one value. Any other text is meant as it stands."""
    if not _STRINGS.fullmatch(text):
        return text
    strings = (string.encode() for string in re.findall(_STRING, text))
    joined = b"".join(_ESCAPE.sub(lambda found: found[2] or bytes([int(found[1])]), string) for string in strings)
    return joined.decode(errors="replace") or text


def _parse(entry: Entry) -> Record:
    name, kind, value = record_name(entry.name), entry.type.upper(), entry.value
    try:
        if kind == "A":
            value = str(ipaddress.IPv4Address(value))
        elif kind == "AAAA":
            value = str(ipaddress.IPv6Address(value))
        elif kind == "CNAME":
            value = record_name(value)
        elif kind == "CAA":
            if not value.replace("\t", " ").isprintable():
                raise ValueError("it holds a line break or a control character; give each value as a record")
            value = caa_value(*caa_parts(value))
        elif kind == "TXT":
            value = _unquoted(value)
        else:
            raise ValueError(f"the type must be one of {', '.join(TYPES)}")
    except ValueError as error:
        raise BadInput(f"The {kind} record for {name} is not valid: {error}.") from None
    return Record(name, kind, value)
