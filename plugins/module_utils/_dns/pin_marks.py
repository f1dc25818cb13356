"""How a pin is told from a record of the zone's owner. See docs/reference/stored-formats.md. Pure.

- A link is known by its target.
- A copy is known by a mark that holds a digest of it, so a copy that someone edits is theirs from then on.
- A copy that release 1.1.0 made has only a TTL of 283, so it is known by that and by the company it keeps.
"""

from __future__ import annotations

import hashlib
from enum import Enum

from .zone_plan import RecordSet, Sets

UNFINISHED = "v2 unfinished"  # the note on a node's own record, until the pins beneath it are written

_LINK_LABEL = "lastmile-pin-v2"
_MARKS_LABEL = "_lastmile-pin"
_VERSION_1_TTL = 283


class MarkPlace(Enum):
    """Where a zone keeps the marks of its copies."""

    NOTE = "note"  # in each set's metadata
    TXT = "txt"  # in one TXT set for each node, which needs a cloud that writes several sets at once
    NOWHERE = "nowhere"  # someone else keeps the zone


def node_of(name: str) -> str:
    """The name that a wildcard, or a set of marks, belongs to. Any other name is its own node."""
    return name.removeprefix("*.").removeprefix(f"{_MARKS_LABEL}.")


def wildcard_over(name: str) -> str:
    """The wildcard beside the node of `name`, whose answer its pins keep."""
    return "*." + node_of(name).partition(".")[2]


def link_target(name: str) -> str:
    """A name that has no records, so that the wildcard over `name` answers for it."""
    return _LINK_LABEL + wildcard_over(name).removeprefix("*")


def marks_name(node: str) -> str:
    return f"{_MARKS_LABEL}.{node}"


def mark_of(copy: RecordSet) -> str:
    content = "\n".join([copy.name, *sorted(copy.values)])
    return f"v2 {copy.type} {hashlib.sha256(content.encode()).hexdigest()[:16]}"


def is_pin(record_set: RecordSet, sets: Sets) -> bool:
    """Whether we made this set to keep a wildcard's answer. A TXT set of marks counts too."""
    if is_link(record_set) or _is_marks(record_set):
        return True
    return _is_marked_copy(record_set, sets) or is_version_1_copy(record_set, sets)


def may_be_pin(record_set: RecordSet) -> bool:
    """As far as the set alone shows."""
    return is_link(record_set) or bool(record_set.note) or record_set.ttl == _VERSION_1_TTL


def is_link(record_set: RecordSet | None) -> bool:
    if record_set is None or record_set.type != "CNAME":
        return False
    return record_set.values == (link_target(record_set.name),)


def is_version_1_copy(record_set: RecordSet, sets: Sets) -> bool:
    """Release 1.1.0 always left records at both a node and its wildcard, so a lone set with its TTL is the owner's."""
    if record_set.ttl != _VERSION_1_TTL or _is_marked_copy(record_set, sets):
        return False
    node = node_of(record_set.name)
    beneath = sets.get(f"*.{node}", {})
    if not sets.get(node) or not beneath:
        return False
    twin = beneath.get(record_set.type)
    pinned_by_version_2 = is_link(beneath.get("CNAME")) or (twin is not None and _is_marked_copy(twin, sets))
    original = sets.get(wildcard_over(node), {}).get(record_set.type)
    return record_set.has_values_of(original) and not pinned_by_version_2


def is_outdated_copy(record_set: RecordSet, sets: Sets) -> bool:
    """Whether this looks like a node's copy by release 1.1.0, of a wildcard that has changed since."""
    twin = sets.get(f"*.{record_set.name}", {}).get(record_set.type)
    if twin is None or not sets.get(wildcard_over(record_set.name)):
        return False
    return record_set.ttl == twin.ttl == _VERSION_1_TTL and record_set.has_values_of(twin)


def _is_marks(record_set: RecordSet) -> bool:
    return record_set.type == "TXT" and record_set.name.startswith(f"{_MARKS_LABEL}.")


def _is_marked_copy(record_set: RecordSet, sets: Sets) -> bool:
    listed = sets.get(marks_name(node_of(record_set.name)), {}).get("TXT")
    marks = listed.values if listed else ()
    if not marks and not record_set.note:
        return False
    return mark_of(record_set) in (record_set.note, *marks)
