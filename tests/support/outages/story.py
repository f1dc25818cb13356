"""A sequence as plain data. Its `repr` is Python, so a find can be pasted into a test."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

Json = dict[str, Any]


class Outage(AssertionError):
    """A broken promise. `kind` stays the same while a story is shortened."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


class _Brief:
    def __repr__(self) -> str:
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in values if value)})"


@dataclass(frozen=True, repr=False)
class Setting(_Brief):
    """The world before the first step."""

    places: tuple[str, ...]
    dns: str  # the roles' option: who keeps the zone
    records: tuple[str, ...] = ()  # of the zone
    homes: dict[str, str] = field(default_factory=dict)  # by name, the place that serves it already
    own: tuple[str, ...] = ()  # those of them that have the certificate `own`, and no managed one
    features: tuple[str, ...] = ()  # see estate.FEATURES


@dataclass(frozen=True, repr=False)
class Call(_Brief):
    """A user runs a module, or a role with its variables less their prefix."""

    tool: str
    place: str = ""
    options: Json = field(default_factory=dict)  # over those that select the place
    trouble: str = ""  # see troubles.TROUBLES
    at: int = 0  # the write, request or second at which the trouble strikes
    check: bool = False
    customers_at: int = 0  # the second of the run at which customers follow their pages
    twice: bool = False  # a second run must change nothing

    @property
    def is_role(self) -> bool:
        return self.tool.endswith("_https") or self.tool == "key_vault_acme"


@dataclass(frozen=True, repr=False)
class Row(_Brief):
    """A name's cells in the customer list."""

    place: str
    certificate: str = ""
    backend: str = ""


@dataclass(frozen=True, repr=False)
class ListRuns(_Brief):
    """An operator runs the playbook reconcile. Beside these rows, the list has each place's neighbour."""

    rows: dict[str, Row] = field(default_factory=dict)
    options: Json = field(default_factory=dict)  # its variables, less their prefix
    trouble: str = ""
    at: int = 0
    reviewed: bool = False  # with the plan that check mode has just written
    then: str = ""  # see draw_list.SEQUELS


@dataclass(frozen=True, repr=False)
class CustomersAct(_Brief):
    """Each customer who has a page does exactly what it says."""


@dataclass(frozen=True, repr=False)
class WildcardMoves(_Brief):
    """The zone's owner points the wildcard at another host, in the portal."""


@dataclass(frozen=True, repr=False)
class TimePasses(_Brief):
    seconds: int


Step = Call | ListRuns | CustomersAct | WildcardMoves | TimePasses


@dataclass(frozen=True)
class Story:
    setting: Setting
    steps: tuple[Step, ...]

    def __repr__(self) -> str:
        steps = "".join(f"        {step!r},\n" for step in self.steps)
        return f"Story(\n    {self.setting!r},\n    (\n{steps}    ),\n)"
