"""What the engine asks of a front end: a thing in a cloud that serves names over HTTPS.

A front end reads its cloud, lists the steps that are left for each name, takes a batch of them, and says where to
visit. The engine decides when. So a front end knows nothing of takeover, check mode, deadlines or who writes DNS.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from .._dns.records import Record
from .._problems import Problem
from .._task import WRITE_TIMEOUT, Json
from .address import NameDns
from .places import Place
from .source import Source
from .target import NameStatus, Status
from .visit import Visit

Shown = Callable[[Sequence[Record]], Collection[Record]]  # which of these records DNS is seen to have


class Action(Enum):
    """The kinds of step."""

    OBTAIN = auto()  # get its certificate into Key Vault. The engine leaves that to _acme/serving.py
    PREPARE = auto()  # whatever must come first: a grant, a DNS authorization
    ADD = auto()  # put the name on the front end
    ISSUE = auto()  # get its certificate
    BIND = auto()  # serve it with that certificate
    ATTACH = auto()  # connect the resource to its load balancer
    MARK = auto()  # note in the cloud when the old host may let the name go
    RELEASE = auto()  # take it off its old host
    REMOVE = auto()  # take it off this front end
    CLEAN_UP = auto()  # delete what only it needed


class Goal(Enum):
    """How far a task takes its names. A role goes all the way, and a public module takes one kind of step."""

    ADDED = auto()
    ISSUED = auto()
    BOUND = auto()
    LIVE = auto()

    def includes(self, step: Step) -> bool:
        if self is Goal.ADDED:
            return step.action in (Action.ADD, Action.REMOVE)
        if self is Goal.ISSUED:
            return step.action in (Action.ISSUE, Action.CLEAN_UP)
        if self is Goal.BOUND:  # a name whose certificate exists is added and bound in one step
            return step.changes_certificate or step.action is Action.REMOVE
        return step.action is not Action.OBTAIN


@dataclass(frozen=True)
class Work:
    """How a front end takes one kind of step. Actions that have the same Work share a write."""

    doing: str  # announced while it is taken, such as "Updating the app"
    expected: str = ""  # for how long
    seconds_each: int = 0  # instead, where it takes the names one by one
    slow: bool = False  # so it is announced before it starts
    gathers: bool = False  # each write is dear, so it waits a little for names that are nearly ready
    waiting: str = ""  # announced while the cloud is at it
    waiting_expected: str = ""
    timeout: int = WRITE_TIMEOUT  # seconds for which the cloud may be at it, unless the user gives wait_timeout


@dataclass(frozen=True)
class Step:
    """One thing that has still to be done for a name."""

    action: Action
    status: Status  # of the name, while this is its next step
    problem: Problem  # and why it is not live
    under_way: bool = False  # asked for already, so there is nothing to do but look again
    until: float = 0.0  # for one that ends by the clock: when
    follows_others: bool = False  # for one under way: it ends when other steps do, so only those are waited for
    leads_to_write: bool = False  # for one under way: a write follows that is not listed yet
    needs_records: tuple[Record, ...] = ()  # DNS must show these proofs first
    needs_address: bool = False  # it may be taken only once the name leads here
    yields_records: bool = False  # the cloud answers it with a record that DNS must then show
    always_awaited: bool = False  # even with wait: false, since the run is of no use without it
    changes_certificate: bool = False  # so a visit follows, and an undo if that goes wrong
    interrupts: bool = False  # it takes the name off its old host first, so the site is down for a while
    outcome: str = ""  # what the diff says of the name afterwards


@dataclass(frozen=True)
class Proof:
    """A record by which the cloud checks that a name is the user's."""

    record: Record
    explain: Callable[[Sequence[str]], Problem] = field(compare=False)  # given the values that DNS has instead
    any_case: bool = False


@dataclass(frozen=True)
class Limit:
    """Room that names compete for. The first ones listed get it."""

    left: int
    problem: Problem  # of a name that gets none


@dataclass(frozen=True)
class OldHost:
    """The front end that the user named as the name's present home."""

    place: Place
    leads_there: bool = False  # DNS does, which is consent to change the record
    has_visitors: bool = False  # DNS sends it at least some
    serves: bool = False  # a visitor gets the site from it
    shares_address: bool = False  # with this front end
    must_release: bool = False  # it keeps the name until it is told to let go
    marked: float = 0.0  # the time that an earlier run noted for that


@dataclass(frozen=True)
class Arrival:
    """All that a front end says about a listed name."""

    steps: tuple[Step, ...] = ()  # in order. None are left once the front end serves the name
    blocker: Problem | None = None  # no wait cures it: a plan that is too small, another holder
    unavailable: Problem | None = None  # the steps can be taken, but visitors get no site: a stopped app
    limits: tuple[Limit, ...] = ()  # those that its steps take room from

    address: tuple[Record, ...] = ()  # the records that lead here. None for a private name
    address_unknown: bool = False  # it needs such records, but the caller may not read what they are
    reaches: bool = False  # DNS leads visitors here now
    detour: Problem | None = None  # it does, but not by the record that is needed
    optional_records: tuple[Record, ...] = ()  # it is live without them, but a zone of ours gets them: a second address
    retyping: Problem | None = None  # its CNAME must become an address, and this is said where that leaves a gap
    renews_by_address: bool = False  # its certificate is issued and renewed only while it leads straight here
    proofs: tuple[Proof, ...] = ()  # DNS must show these for it to be live
    spent_proofs: tuple[Record, ...] = ()  # they have done their work, and are not checked
    issuers: tuple[str, ...] = ()  # CAA must allow one of these. None where the certificate is the user's

    served: bool = False  # a visitor who comes here gets the site, by this certificate or another
    unconfirmed: bool = False  # only a visit can tell whether it is
    settles_at: float = 0.0  # until then the servers may lag behind what the API says
    excused_until: float = 0.0  # until then a visit that goes wrong may be such lag, though nothing else waits for it
    old_host: OldHost | None = None  # only one that shares its address. The engine knows of the others
    caveat: str = ""  # what the user should know of a move before it is made
    extra: Json = field(default_factory=dict)  # the front end's own keys in the name's entry

    @property
    def proof_records(self) -> tuple[Record, ...]:
        return (*(proof.record for proof in self.proofs), *self.spent_proofs)

    @property
    def records(self) -> tuple[Record, ...]:
        return (*self.proof_records, *self.address)


@dataclass(frozen=True)
class Departure:
    """All that a front end says about a name that is to go."""

    steps: tuple[Step, ...] = ()
    records: tuple[Record, ...] = ()  # those that nothing else needs. They go before the next step
    later_records: tuple[Record, ...] = ()  # those that a later step frees. Check mode shows them too
    blocker: Problem | None = None
    note: str = ""  # a sentence for the reader
    extra: Json = field(default_factory=dict)


class Retry(Enum):
    """Why a step that was refused may succeed later in the run."""

    DNS_LAG = "dns_lag"  # the cloud's own resolver does not see a record yet
    BUSY = "busy"


@dataclass(frozen=True)
class Refusal:
    """The cloud's no, for one name."""

    problem: Problem
    retry: Retry | None = None  # None: it is final
    retry_after: float = 0.0


@dataclass(frozen=True)
class Request:
    """What the engine asks about the listed names."""

    dns: Mapping[str, NameDns]  # by name
    certificate_first: bool = False  # prefer a validation that works while a name leads elsewhere
    going_first: Collection[str] = ()  # names that are removed before these are added
    unproved: Collection[str] = ()  # names for which visits have yet to show the certificate
    moving: Collection[str] = ()  # names that lead to a host of take_from

    def wants_certificate_first(self, name: str) -> bool:
        """Whether the name is to have its certificate here while it still leads elsewhere."""
        return self.certificate_first or name in self.moving


class FrontEnd(ABC):
    """Its constructor reads the resource and never writes. Each pass of a role makes it anew.

    What it must know across passes it keeps in a typed note (`Memory.note`). No rerun needs that note.
    """

    goal = Goal.LIVE
    work: Mapping[Action, Work]  # where several kinds of step are due, the first here goes first
    settling = 0.0  # seconds after a write for which a server may still show what it showed before
    settles_slowly = False  # so with wait: false a run stays only for a name that is worse off than before
    awaits_addresses = True  # false for a public module that leaves it to its caller to point the names here
    visits_before_every_move = False  # even with visit: false, since its API does not tell what is served
    has_backends = False  # a name may have its certificate and still get only errors
    listed: Sequence[str]  # the names that the task is about
    key: str  # the resource, as the AWX artifact names it
    place: Place  # needed by one whose role has take_from
    default_name = ""  # the host name that the cloud gave it

    @abstractmethod
    def held(self) -> Collection[str]:
        """Every name that is on it, listed or not."""

    def certified(self) -> Collection[str]:
        """Every name that it serves with a certificate."""
        return self.held()

    def failing(self, names: Collection[str]) -> Collection[str]:
        """Those of these certified names that give visitors an error, where its API does not show that."""
        return ()

    def is_public(self, name: str) -> bool:
        """Whether public DNS has anything to say about the name."""
        return True

    def find_sources(
        self, places: Sequence[Place], dns: Mapping[str, NameDns], read: Callable[[Place], Source | None]
    ) -> Sequence[Source]:
        """Read the entries of take_from, and return those that the engine is to take names from."""
        return list(filter(None, map(read, places)))

    def read_for_arrivals(self, dns: Mapping[str, NameDns]) -> Problem | None:
        """Read what else `arrivals` needs. Returns what is missing that an earlier task should have made."""
        return None

    @abstractmethod
    def arrivals(self, request: Request) -> Mapping[str, Arrival]:
        """List the steps for each listed name, from what was last read."""

    def left_behind(self) -> Collection[str]:
        """Names that it no longer holds, for which a purge that was cut short left something."""
        return ()

    def dropped(self) -> Collection[str]:
        """Names that go without a purge, since what was asked for no longer has them."""
        return ()

    def read_for_departures(self, names: Sequence[str]) -> None:  # noqa: B027 most need it, not all
        """Read what else `departures` needs."""

    @abstractmethod
    def departures(self, dns: Mapping[str, NameDns], shown: Shown) -> Mapping[str, Departure]:
        """List the steps for each of these names, which all go."""

    def chores(self) -> Mapping[str, Step]:
        """The steps that are due or under way for the resource as a whole, by a label that is not a listed name."""
        return {}

    @abstractmethod
    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """Take steps that have one Work, and read back. Returns the names that the cloud refused."""

    def undo(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        """Give these names what they had before their certificate last changed. Returns those that stay as they are."""
        return dict.fromkeys(names, Refusal(Problem("cloud_refused", "There is nothing to go back to.")))

    def look_again(self, under_way: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """Read what these steps may have changed. Returns the names whose step has failed."""
        return {}

    def read_again(self) -> None:  # noqa: B027 as above
        """Read the resource after a wait, in which a rival may have written to it."""

    def longest_pause(self) -> float:
        """Seconds between two looks, once a wait has gone on for a while."""
        return 2.0

    def require_rights(self, names: Sequence[str]) -> None:  # noqa: B027 as above
        """Raise if the caller could not get these names a certificate. They are about to be down until then."""

    @abstractmethod
    def visits(self, name: str) -> Sequence[Visit]:
        """Where to ask for the name. Nowhere if it is closed to this machine by design."""

    @abstractmethod
    def diff(self, ahead: Mapping[str, Sequence[Step]]) -> tuple[Json, Json]:
        """Before and after this pass, supposing that the steps `ahead` were taken too."""

    def warnings(self) -> Sequence[str]:
        """Limits of the cloud that the user should hear of."""
        return ()

    def result(self, ahead: Mapping[str, Sequence[Step]]) -> Json:
        """Its own keys in the role's result."""
        return {}

    def progress(self, names: Sequence[NameStatus]) -> Json:
        """Those of its own keys that depend on where the names stand."""
        return {}
