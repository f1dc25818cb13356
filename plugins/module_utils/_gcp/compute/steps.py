"""The kinds of step in a rotation, and what one run remembers between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from ..._https.verdict import Baseline
from ..._problems import Problem


class Phase(Enum):
    """Where a rotation stands, as its result says."""

    BLOCKED = "blocked"
    ISSUING = "issuing"
    SETTLING = "settling"
    DRAINING = "draining"
    DONE = "done"


class Write(Enum):
    CREATE = auto()
    ATTACH = auto()  # the new certificate goes beside the old
    SWAP = auto()  # and then in its place
    DELETE = auto()


_PHASE_OF = {
    Write.CREATE: Phase.ISSUING,
    Write.ATTACH: Phase.ISSUING,
    Write.SWAP: Phase.SETTLING,
    Write.DELETE: Phase.DRAINING,
}


@dataclass(frozen=True)
class Step:
    kind: Write | Phase  # a write that is due, or the phase in which the rotation waits
    subject: str = ""  # a certificate's name, or a proxy's key
    certificates: tuple[str, ...] = ()  # for a proxy
    left: float = 0.0  # the most seconds to wait before the next look
    visiting: bool = False  # it is what a visitor gets that holds up the rotation

    @property
    def is_write(self) -> bool:
        return isinstance(self.kind, Write)

    @property
    def phase(self) -> Phase:
        return _PHASE_OF[self.kind] if isinstance(self.kind, Write) else self.kind


@dataclass
class Note:
    """All that one run knows beyond the cloud. No rerun needs it."""

    first_seen: dict[str, float] = field(default_factory=dict)  # when each state was
    arriving: str = ""  # the certificate that it saw come into service
    detaching: set[str] = field(default_factory=set)  # the old ones that it saw on a proxy
    awaited: str = ""  # the id of the one that it has waited for

    cleared: list[str] | None = None  # the names that passed the checks together
    troubled: list[str] = field(default_factory=list)  # names that failed them before that
    left_out: dict[str, Problem] = field(default_factory=dict)  # listed names that would hold up the others
    carried: list[str] = field(default_factory=list)  # names whose certificate was deleted to make room
    dropped: list[str] = field(default_factory=list)  # names that go
    held_at_first: list[str] | None = None  # those of them that were on a proxy

    visits_passed: set[str] = field(default_factory=set)
    baselines: dict[str, Baseline] = field(default_factory=dict)  # by host and name, what a visit got
    unserved: dict[str, Problem] = field(default_factory=dict)  # names for which a visitor gets no good certificate
    put_back: list[str] = field(default_factory=list)  # the old certificates that return for them
