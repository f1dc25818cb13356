"""The lines of a plan, and the plan file. Pure.

The file is a stored format, described in docs/reference/stored-formats.md.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from .._errors import BadInput
from .._https.places import Place
from .._task import Json
from .model import BLANK, Row

_FORMAT = 1


class Kind(Enum):
    ADD = "add"
    MOVE = "move"
    CERTIFICATE = "certificate"
    BACKEND = "backend"
    FINISH = "finish"  # the name is in its place, and lacks a certificate, a binding or a record
    REMOVE = "remove"
    UPKEEP = "upkeep"  # a write for no one name, such as a grant
    WAIT = "wait"
    FAIL = "fail"

    @property
    def writes(self) -> bool:
        return self not in (Kind.WAIT, Kind.FAIL)


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str
    to: Place | None = None
    old: tuple[Place, ...] = ()
    row: Row = BLANK
    note: str = ""
    was: tuple[str, ...] = ()  # for a name that leaves a front end, its row as the cloud had it
    lost: str = ""  # and what that row can't put back

    def __str__(self) -> str:
        arrives = self.kind in (Kind.ADD, Kind.MOVE)
        parts = [
            self.name,
            f"from {' and '.join(map(str, self.old))}" if self.old else "",
            f"{'to' if arrives else 'on'} {self.to}" if self.to else "",
            f"with certificate {self.row.certificate}" if self.row.certificate else "",
            f"for backend {self.row.backend}" if self.row.backend else "",
        ]
        loss = f"The list can't put back {self.lost}." if self.lost else ""
        return " ".join(filter(None, (f"{self.kind.value:<11} {' '.join(filter(None, parts))}.", self.note, loss)))

    def as_json(self) -> Json:
        return {
            "action": self.kind.value,
            "name": self.name,
            "to": self.to.id if self.to else "",
            "from": [place.id for place in self.old],
            "certificate": self.row.certificate,
            "backend": self.row.backend,
            "loses": self.lost,
            "says": " ".join(str(self).split()),
        }


def plan_text(changes: Sequence[Change]) -> str:
    return json.dumps({"format": _FORMAT, "changes": [change.as_json() for change in changes]}, indent=2) + "\n"


class Approval:
    """A plan that someone has read. It covers what is left of its changes, so a run that was cut short can go on."""

    def __init__(self, content: bytes) -> None:
        self._old_places: dict[tuple[str, ...], set[str]] = {}
        self._losses: set[tuple[str, str]] = set()  # a name, and one thing that it may lose
        try:
            plan = json.loads(content)
            if plan["format"] != _FORMAT:
                raise BadInput(f"reconcile_approved has format {plan['format']!r}; this release reads {_FORMAT}.")
            for entry in plan["changes"]:
                if Kind(entry["action"]) is not Kind.FAIL:  # a name that waits may be finished
                    self._old_places[_goal(entry)] = {place.lower() for place in entry["from"]} | self._from(entry)
                    self._losses |= _losses(entry)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BadInput(
                "reconcile_approved is not a plan. Write one with --check and reconcile_plan_file."
            ) from None

    def covers(self, change: Change) -> bool:
        entry = change.as_json()
        if change.kind is Kind.UPKEEP:
            return any(to == entry["to"].lower() for _name, to, *_cells in self._old_places)
        is_approved = _goal(entry) in self._old_places and {old.lower() for old in entry["from"]} <= self._from(entry)
        return (is_approved and _losses(entry) <= self._losses) or not change.kind.writes

    def _from(self, entry: Json) -> set[str]:
        return self._old_places.get(_goal(entry), set())


def _losses(entry: Json) -> set[tuple[str, str]]:
    return {(entry["name"], what) for what in entry.get("loses", "").split(" and ") if what}


def _goal(entry: Json) -> tuple[str, ...]:
    """Where the name is to end up, and how. A removal has no `to`."""
    return tuple(entry[key].lower() for key in ("name", "to", "certificate", "backend"))
