"""What the runner asks of a role's run, and how a name's state is told to the user.

`Lifecycle` is the target for every front end that can list its steps.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from .._dns.records import Record, as_dicts
from .._problems import Problem
from .._task import Json


class Status(str, Enum):
    """Where a name stands."""

    LIVE = "live"
    ISSUING = "issuing"  # the cloud is at work
    WAITING_FOR_DNS = "waiting_for_dns"
    FAILED = "failed"
    ABSENT = "absent"  # not on the front end
    UNBOUND = "unbound"  # on the front end, without its certificate
    PENDING = "pending"  # a gateway has yet to be written


@dataclass(frozen=True)
class NameStatus:
    name: str
    status: Status
    problem: Problem  # its reason is `ok` for a live name
    records: Sequence[Record] = ()  # all the DNS that the name needs
    publish: Sequence[Record] = ()  # those that are lacking and may be made now
    overwrite: bool = False  # whether its address may replace one that leads elsewhere
    serving: bool = False  # a visitor gets the site now, whatever its renewal looks like
    extra: Json = field(default_factory=dict)  # the front end's own keys in the name's entry
    leaving: bool = False  # it was asked to go
    unanswered: bool = False  # DNS could not be asked, so it may well be live
    unbound: bool = False  # no front end has it with a certificate, wherever DNS leads
    elsewhere: bool = False  # DNS leads it to another host
    private: bool = False  # the internet can't reach it here
    promised: bool = False  # in check mode: a real run would make it live, with nobody else's help
    gap: str = ""  # if making `publish` takes the site down: for how long

    def as_result(self) -> Json:
        status = {"name": self.name, "status": self.status.value}
        return status | self.problem.as_result() | {"records": as_dicts(self.records)} | self.extra


@dataclass(frozen=True)
class Phase:
    """What `advance` does next. It is announced as "<what>: <names> (<expected>)." """

    what: str  # the same text for as long as the phase lasts
    names: Sequence[str]
    expected: str  # such as "about 2 min" or "40 s left"
    blocking: bool = False  # `until` can't cut it short, so it is announced before it starts, however short it proves


@dataclass(frozen=True)
class Report:
    names: Sequence[NameStatus] = ()  # those listed, then those that are leaving
    ready: Sequence[str] = ()
    problems: Mapping[str, Problem] = field(default_factory=dict)  # what the role fails on, if it ends now
    failure: Problem | None = None  # what it fails on whatever on_unready says
    phase: Phase | None = None  # None once the run can do no more, and always in check mode
    withdraw: Sequence[Record] = ()  # records that must go before the next step
    locate: Sequence[str] = ()  # record names of which it must know whether a zone of ours holds them
    put_back: Sequence[str] = ()  # names that are to get the records which a takeover replaced
    held: Sequence[str] = ()  # every name that the target serves or is about to, listed or not, but for those leaving
    removed: Sequence[str] = ()  # taken off the target by this run; in check mode, by a real run
    result: Json = field(default_factory=dict)  # the target's own keys in the role's result
    notices: Sequence[str] = ()  # lines before the last
    last_line: str = ""  # in place of the usual summary of the names
    artifact_key: str = ""  # the resource, since AWX merges what hosts give it; empty for no artifact
    artifact: Json = field(default_factory=dict)  # the target's own keys in the artifact, beside live and pending


class Target(Protocol):
    """Made by `Target(task, memory, dns)`, which reads and never writes. It asks `dns` what became of its records."""

    def report(self) -> Report:
        """Say where each name stands, with no write. Also sets the task's diff and, in check mode, `changed`."""

    def advance(self, until: float) -> None:
        """Take the steps that are due. Return when the phase changes or records are due, or at `until`.

        `until` is a `time.time()`. It bounds polling, never a write. The runner has handed over all the records of the
        last report before it calls this.
        """
