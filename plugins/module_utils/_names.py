"""Host names, normalised once at the edge: lower-case A-labels with no trailing dot."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from ._errors import BadInput, Failure, third_party
from ._task import Json

with third_party("idna"):
    import idna

MAX_NAMES = 5000
MAX_REMOVALS = 10
MAX_REMOVALS_SPEC: Json = {"max_removals": {"type": "int", "default": MAX_REMOVALS}}
PURGE_SPEC: Json = {"purge": {"type": "bool", "default": False}, **MAX_REMOVALS_SPEC}
PURGE_WAIT_SPEC: Json = {"purge_wait": {"type": "bool", "default": True}}

_LABEL = r"(?!-)[a-z0-9-]{1,63}(?<!-)"
_HOST = re.compile(rf"(\*\.)?({_LABEL}\.)+(?![0-9]+$){_LABEL}")
_RECORD = re.compile(rf"(\*\.)?([a-z0-9_-]{{1,63}}\.)+(?![0-9]+$){_LABEL}")
# A lone ? is not taken for a query: an export in ASCII writes it for each letter that it lacks.
_URL = re.compile(r"https?://([^/?#]*?)(:443)?(/.*|\?\w+=.*)?", re.IGNORECASE)
_URL_ENDING = re.compile(r"(:443)?/?$")


def split_list(items: Iterable[object] | None) -> list[str]:
    """Flatten a list whose items may themselves be split by commas, semicolons, spaces or lines."""
    return [part for item in items or () if item is not None for part in re.split(r"[,;\s\ufeff]+", str(item)) if part]


def host_name(text: str) -> str:
    """A host name, perhaps with a leading `*.`; callers decide whether they take wildcards."""
    url = _URL.fullmatch(text.strip())
    return _normalise(url[1] if url else _URL_ENDING.sub("", text.strip()), _HOST, text)


def record_name(text: str) -> str:
    """A DNS name, which unlike a host name may hold underscores."""
    return _normalise(text.strip(), _RECORD, text)


def host_names(items: Iterable[object] | None) -> list[str]:
    """Unique host names, in the order given."""
    parts = split_list(items)
    if len(parts) > MAX_NAMES:
        raise BadInput(f"{len(parts)} names were given; the limit is {MAX_NAMES} for one task.")
    return list(dict.fromkeys(map(host_name, parts)))


def fold(name: str) -> str:
    """The comparable form of a name that a cloud or a DNS server returned."""
    return name.lower().removesuffix(".")


def parents(name: str) -> list[str]:
    """`name` and every name above it, longest first."""
    labels = name.split(".")
    return [".".join(labels[index:]) for index in range(len(labels))]


def wildcard_over(name: str) -> str:
    """The wildcard whose certificate is valid for `name`."""
    return "*." + name.partition(".")[2]


def covers(certificate_name: str, name: str) -> bool:
    """Whether a certificate for `certificate_name`, perhaps a wildcard, is valid for `name`."""
    return fold(certificate_name) in (name, wildcard_over(name))


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name


def sample_name(pattern: str) -> str:
    """One name that `pattern` matches; a plain name is its own."""
    return pattern.replace("*", "lastmile-check").replace("?", "x")


def guard_purge(kept: Sequence[str], dropped: Sequence[str], max_removals: int) -> None:
    """Refuse a purge that looks like an accident, such as an empty or truncated list."""
    if dropped and not kept:
        raise Failure("purge_refused", "purge with no domains would remove every name; use state: absent for that.")
    if len(dropped) > max_removals:
        raise Failure(
            "purge_refused",
            f"purge would remove {len(dropped)} names ({', '.join(dropped[:5])}{', ...' if dropped[5:] else ''}), "
            f"but max_removals is {max_removals}. Check the list, then raise max_removals.",
        )


def a_labels(name: str, typed: str) -> str:
    """`name` in lower-case ASCII. `typed` is the user's text that it came from, for the error."""
    try:
        labels = idna.uts46_remap(name, std3_rules=False).removesuffix(".").split(".")
        return ".".join(label if label.isascii() else idna.alabel(label).decode() for label in labels)
    except idna.IDNAError as error:
        raise BadInput(f"{typed[:100]!r} is not a valid international name: {error}.") from None


def _normalise(name: str, shape: re.Pattern[str], typed: str) -> str:
    name = a_labels(name, typed)
    if len(name) > 253 or not shape.fullmatch(name):
        raise BadInput(f"{typed[:100]!r} is not a host name; give a full name such as www.example.com.")
    return name
