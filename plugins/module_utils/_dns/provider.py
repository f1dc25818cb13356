"""What the DNS modules need from a cloud."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from .._problems import Problem
from .pin_marks import MarkPlace
from .zone_plan import Change, RecordSet, Zone


class Reading(NamedTuple):
    sets: list[RecordSet]
    whole: bool  # the zone has no others


class Provider(Protocol):
    scope: str  # where zones are looked for, such as "subscription 1234"
    narrowing: str  # how to choose between zones of one name, as a sentence
    marks: MarkPlace

    def zones(self, names: Collection[str] = ()) -> list[Zone]:
        """The public zones. Where they can't be listed, at least those that hold `names`."""

    def read_all(self, zone: Zone) -> list[RecordSet]: ...

    def read(self, zone: Zone, names: Collection[str], above: Collection[str]) -> Reading:
        """At least the sets at `names`, and the delegations and wildcards among `above`."""

    def write(self, groups: Sequence[Sequence[Change]]) -> list[Problem | None]:
        """Apply each group's changes, in order and under a precondition. A problem is a refusal for good."""
