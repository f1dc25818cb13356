"""The one record that lasts from a role's pass to its next. It stops repeats and times waits: no rerun needs it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar

from .._acme.progress import Note
from .._dns.records import Record
from .._problems import Problem
from .._typed import from_json
from .front_end import Retry
from .verdict import Baseline

N = TypeVar("N")


@dataclass(frozen=True)
class Setback:
    """A name is set aside: until a time, or with none for the rest of the run."""

    problem: Problem
    retry: Retry | None = None
    until: float | None = None


@dataclass
class Watch:
    """A name is being visited until its servers have settled."""

    settled_at: float
    deadline: float
    before: Baseline | None = None
    after_write: bool = False  # so there is something to undo
    hurried: bool = False  # only a name that is worse off than before is waited for
    timed_out: bool = False


@dataclass
class Progress:
    """What this run has learnt about one name."""

    since: dict[str, float] = field(default_factory=dict)  # when each of its waits began
    setback: Setback | None = None
    written: bool = False  # a step was taken for it

    watch: Watch | None = None
    visited: bool = False
    confirmed: bool = False  # the visit showed its certificate
    tried_for_move: bool = False  # the visit was as strict as a move needs
    doubt: Problem | None = None  # why the visit settled nothing
    down: bool = False  # the visit showed that it is not served

    old_ttl: int | None = None  # of its answer, if it was seen to lead elsewhere
    release_at: float | None = None  # when its old host may let it go
    old_host_done: bool = False
    released: bool = False  # this run took it off its old host
    mark_cleared: bool = False  # one that an earlier move left on the old host
    put_back: bool = False  # the record that a takeover replaced is to return

    @property
    def is_unproved(self) -> bool:
        """Whether visits have begun, and have not shown its certificate."""
        return self.watch is not None or (self.visited and not self.confirmed)


@dataclass(frozen=True)
class ReplacedRecord:
    name: str
    type: str
    value: str
    ttl: int | None = None


@dataclass
class DnsMemory:
    """What became of the run's records."""

    sent: set[str] = field(default_factory=set)
    refused: dict[str, Problem] = field(default_factory=dict)  # by the record's name
    ours: dict[str, bool] = field(default_factory=dict)  # whether a zone of ours holds the name
    pins: list[Record] = field(default_factory=list)  # handed over to keep other names' answers
    obsolete: list[Record] = field(default_factory=list)
    replaced: list[ReplacedRecord] = field(default_factory=list)
    locating: list[str] = field(default_factory=list)  # the DNS step under way is a dry run for these names
    withdrawing: bool = False  # it removes records
    taking_over: bool = False  # it may replace records


@dataclass
class Memory:
    dns: DnsMemory = field(default_factory=DnsMemory)
    progress: dict[str, Progress] = field(default_factory=dict)
    front_end: Any = field(default_factory=dict)  # see `note`
    acme: Note = field(default_factory=Note)

    started: float = 0.0
    rights_checked: bool = False
    leaving: list[str] | None = None  # the names whose removal has begun
    held_before: set[str] = field(default_factory=set)  # those of them that were on the front end
    left_records: dict[str, list[Record]] = field(default_factory=dict)  # and the records that went with each
    failure: Problem | None = None  # ends the run, once the records that it replaced are back

    changed: bool = False
    live_before: list[str] | None = None
    unanswered_before: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    announced: str = ""  # the last phase that the reader was told of
    causes: str = ""  # and the causes that went with it

    def note(self, kind: type[N]) -> N:
        """The front end's own dataclass, which it changes in place."""
        if not isinstance(self.front_end, kind):
            self.front_end = from_json(kind, self.front_end)
        note: N = self.front_end
        return note

    def of(self, name: str) -> Progress:
        """The name's progress, to be changed in place."""
        return self.progress.setdefault(name, Progress())
