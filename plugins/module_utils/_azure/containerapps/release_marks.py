"""A stored format: tags on an old app that say when it may let go of names that have moved. Pure.

A tag is named `lm1-release-<seconds since 1970>-<part>`. Its value lists, with spaces between them, the first 8 hex
digits of the SHA-256 of each name.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from .model import App, digest

_TAG = re.compile(r"lm1-release-(\d+)-\d+")
_MOST_TAGS = 50  # on a resource
_NAMES_TO_A_TAG = 28  # a value has at most 256 characters


def release_time(app: App, name: str) -> float:
    """0 where the name has no mark."""
    return _times(app).get(digest(name, 8), 0)


def tags_after(app: App, changes: Mapping[str, float | None]) -> dict[str, str | None] | None:
    """The tags to send so that each name has this time, or no mark for None. None if the app has them already.

    Marks for names that the app no longer holds are dropped. Those that find no room wait for a later run.
    """
    held = {digest(name, 8) for name in app.domains}
    times = {key: time for key, time in _times(app).items() if key in held}
    times |= {digest(name, 8): math.ceil(time or 0) for name, time in changes.items()}
    tags: dict[str, str | None] = {name: value for name, value in app.tags.items() if not _TAG.fullmatch(name)}
    for time in sorted(set(times.values()) - {0}):
        keys = sorted(key for key in times if times[key] == time)
        for part, start in enumerate(range(0, len(keys), _NAMES_TO_A_TAG), 1):
            if len(tags) < _MOST_TAGS:
                tags[f"lm1-release-{time}-{part}"] = " ".join(keys[start : start + _NAMES_TO_A_TAG])
    if tags == app.tags:
        return None
    return dict.fromkeys(app.tags) | tags  # in a merge patch, null removes a tag


def _times(app: App) -> dict[str, int]:
    marks = ((_TAG.fullmatch(name), value) for name, value in app.tags.items())
    return {key: int(mark[1]) for mark, value in marks if mark for key in value.split()}
