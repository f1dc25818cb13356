"""How far each certificate has come in this run. It lasts from pass to pass; no rerun needs it."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from .._dns.records import Record
from .._errors import Failure
from .._names import covers
from .._problems import Problem
from .marks import Attempt


class Refused(Failure):
    """The authority's no. `kind` is the last part of its problem type, such as rateLimited."""

    def __init__(self, reason: str, message: str, kind: str) -> None:
        super().__init__(reason, message)
        self.kind = kind


class Verdict(Enum):
    """The status of an order or an authorization, as the authority gives it."""

    PENDING = "pending"
    READY = "ready"
    PROCESSING = "processing"
    VALID = "valid"
    INVALID = "invalid"

    @classmethod
    def of(cls, status: str) -> Verdict:
        """Expired, revoked and deactivated are as final as invalid."""
        return next((verdict for verdict in cls if verdict.value == status), cls.INVALID)


class Stage(Enum):
    """In the order in which a certificate goes through them."""

    DUE = "due"  # DNS has yet to be looked at
    BLOCKED = "blocked"  # until an owner delegates a name, or DNS answers
    CLEARED = "cleared"  # it may be ordered
    PROVING = "proving"  # it is ordered, and DNS must show the proofs
    VALIDATING = "validating"  # the authority is looking at them
    PROVED = "proved"  # they are to be removed. Nothing that can't be repeated has happened yet
    FINALIZING = "finalizing"  # the authority has the vault's request
    DONE = "done"
    FAILED = "failed"


@dataclass(frozen=True)
class Challenge:
    domain: str
    record: Record
    url: str
    is_open: bool  # if not, an earlier run answered it, and may have left the record


@dataclass(frozen=True)
class Held:
    """The certificate that the vault has now."""

    domains: tuple[str, ...]
    serial: str
    thumbprint: str
    starts: float
    expires: float
    renew_at: float
    trusted: bool
    replaces: str  # how an order names it. Empty if the authority that is asked did not issue it


@dataclass
class Job:
    """One certificate."""

    name: str
    domains: tuple[str, ...]
    stage: Stage = Stage.DONE
    since: float = 0.0  # when it came to this stage
    problem: Problem | None = None  # why it is blocked, or has failed
    unanswered_since: float = 0.0  # if it is blocked because DNS can't be asked

    before: Held | None = None  # as the run found it
    held: Held | None = None
    exists: bool = False  # in the vault, if only as a request
    is_disabled: bool = False  # so the vault withholds its secret
    tags: dict[str, str] = field(default_factory=dict)  # the user's own
    attempt: Attempt | None = None

    places: dict[str, str] = field(default_factory=dict)  # where each domain's proof is written
    delegations: dict[str, Record] = field(default_factory=dict)  # by domain, the CNAME that its owner keeps
    undelegated: list[str] = field(default_factory=list)  # the domains that lack theirs
    leftovers: list[Record] = field(default_factory=list)  # proofs of runs that were cut short

    order: str = ""
    challenges: list[Challenge] = field(default_factory=list)
    shown_at: float = 0.0  # where DNS goes unchecked: when it is taken to show the proofs
    request: str = ""  # the vault's signing request, as base64
    is_linked: bool = False  # this run has had the front end fetch it

    def move_to(self, stage: Stage, problem: Problem | None = None) -> None:
        if stage is not self.stage:
            self.since = time.time()
        self.stage, self.problem = stage, problem

    def fail(self, problem: Problem) -> None:
        self.move_to(Stage.FAILED, problem)

    @property
    def waited(self) -> float:
        return time.time() - self.since

    @property
    def is_unanswered(self) -> bool:
        return bool(self.unanswered_since)

    @property
    def is_time_to_renew(self) -> bool:
        return self.held is not None and self.held.renew_at <= time.time()

    @property
    def proofs(self) -> list[Record]:
        """The records that the authority has yet to see."""
        return [challenge.record for challenge in self.challenges if challenge.is_open]

    @property
    def records_to_make(self) -> list[Record]:
        """Its proofs, or before that the CNAMEs that it waits for."""
        if self.stage is Stage.BLOCKED:
            return list(dict.fromkeys(self.delegations[domain] for domain in self.undelegated))
        return self.proofs if self.stage is Stage.PROVING else []

    def serves(self, domain: str) -> bool:
        """Whether the vault has a certificate that is good for the domain now."""
        if self.held is None or self.is_disabled:
            return False
        return self.held.expires > time.time() and _covers(self.held.domains, domain)

    def is_for(self, domain: str) -> bool:
        """Whether it will be, once this job is done."""
        return _covers(self.domains, domain)

    @property
    def is_stuck(self) -> bool:
        """It has failed, or it waits for someone while its certificate runs out."""
        return self.stage is Stage.FAILED or (self.stage is Stage.BLOCKED and self.is_time_to_renew)


def _covers(names: Iterable[str], domain: str) -> bool:
    return any(covers(name, domain) for name in names)


@dataclass
class Note:
    jobs: dict[str, Job] = field(default_factory=dict)  # by the name that was asked for
    account_url: str = ""
    failure: Problem | None = None  # one that is not about a single certificate
