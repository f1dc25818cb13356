"""A stored format: tags on an old app or gateway that say when it may let go of names that have moved.

A tag is named `lm1-release-<seconds since 1970>-<part>`. Its value lists, with spaces between them, the first 8 hex
digits of the SHA-256 of each name.
"""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from .._task import Task
from .._wait import converge
from .arm import SEND_ONCE, Arm

Tags = Mapping[str, str]

_TAG = re.compile(r"lm1-release-(\d+)-\d+")
_MOST_TAGS = 50  # on a resource
_NAMES_TO_A_TAG = 28  # a value has at most 256 characters
_TAGS_API = "2021-04-01"


@dataclass(frozen=True)
class Tagged:
    """A resource as it was read."""

    id: str
    tags: Tags
    held: Collection[str]  # its names


def release_time(tags: Tags, name: str) -> float:
    """0 where the name has no mark."""
    return _times(tags).get(_key(name), 0)


def tags_after(tags: Tags, held: Collection[str], changes: Mapping[str, float | None]) -> dict[str, str]:
    """The tags with which each name has this time, or no mark for None or 0.

    Marks for names that are not `held` are dropped. Those that find no room wait for a later run.
    """
    held_keys = set(map(_key, held))
    times = {key: time for key, time in _times(tags).items() if key in held_keys}
    times |= {_key(name): math.ceil(time or 0) for name, time in changes.items()}
    after = {name: value for name, value in tags.items() if not _TAG.fullmatch(name)}
    for time in sorted(set(times.values()) - {0}):
        keys = sorted(key for key in times if times[key] == time)
        for part, start in enumerate(range(0, len(keys), _NAMES_TO_A_TAG), 1):
            if len(after) < _MOST_TAGS:
                after[f"lm1-release-{time}-{part}"] = " ".join(keys[start : start + _NAMES_TO_A_TAG])
    return after


def write_marks(task: Task, arm: Arm, known: Tagged, read: Callable[[], Tagged], changes: Mapping[str, float]) -> None:
    """Through Resource Manager's own API, which touches only the tags that it is given."""
    label = f"the tags of {known.id.rpartition('/')[2]}"
    path = f"{quote(known.id)}/providers/Microsoft.Resources/tags/default"

    def plan(now: Tagged) -> Tags | None:
        after = tags_after(now.tags, now.held, changes)
        return None if after == now.tags else after

    def write(now: Tagged, after: Tags) -> None:
        new = {name: value for name, value in after.items() if now.tags.get(name) != value}
        gone = {name: value for name, value in now.tags.items() if name not in after}
        for operation, tags in (("Delete", gone), ("Merge", new)):  # deleting first makes room
            if tags:
                body = {"operation": operation, "properties": {"tags": tags}}
                arm.request(f"change {label}", "PATCH", path, _TAGS_API, body, **SEND_ONCE)

    if plan(known) is not None:
        converge(task, label, read, plan, write)


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:8]


def _times(tags: Tags) -> dict[str, int]:
    marks = ((_TAG.fullmatch(name), value) for name, value in tags.items())
    return {key: int(mark[1]) for mark, value in marks if mark for key in value.split()}
