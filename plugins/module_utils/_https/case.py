"""All that is known about one listed name, and the plain questions that the rules ask of it. Pure."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto

from .._problems import Problem
from .address import NameDns
from .dns_reader import Evidence
from .front_end import Arrival, Goal, Step
from .memory import Progress
from .options import Takeover


class Leads(Enum):
    """Where DNS sends a name's visitors."""

    HERE = auto()  # or the name is private, and needs no address
    DETOUR = auto()  # here, but not by the record that is needed
    PROXY = auto()  # to the CDN that the user has said is in front
    ELSEWHERE = auto()
    NOWHERE = auto()
    UNCHECKED = auto()  # dns_check: false
    UNANSWERED = auto()  # the look-up failed


@dataclass(frozen=True)
class Case:
    name: str
    arrival: Arrival
    dns: NameDns
    evidence: Evidence
    now: float
    goal: Goal = Goal.LIVE
    asked_takeover: Takeover = Takeover.NEVER
    behind_proxy: bool = False
    ours: bool = False  # the role writes this name's records
    zone_retypes_with_a_gap: bool = False  # its zone can't change the type of a record in one write
    zone_refusal: Problem | None = None
    may_visit: bool = False
    may_try_move: bool = False  # a visit can be made before the name is moved
    progress: Progress = field(default_factory=Progress)

    @property
    def step(self) -> Step | None:
        """The next one."""
        return self.arrival.steps[0] if self.arrival.steps else None

    @property
    def is_private(self) -> bool:
        return not (self.arrival.address or self.arrival.address_unknown)

    @property
    def leads(self) -> Leads:
        if self.evidence.error:
            return Leads.UNANSWERED
        if not self.dns.checked:
            return Leads.UNCHECKED
        if self.is_private:
            return Leads.HERE
        if self.arrival.reaches:
            return Leads.DETOUR if self.arrival.detour else Leads.HERE
        if not self.dns.points_somewhere:
            return Leads.NOWHERE
        return Leads.PROXY if self.behind_proxy else Leads.ELSEWHERE

    @property
    def takeover(self) -> Takeover:
        """Naming the host that the name leads to is consent to move it. A gap needs consent of its own, and a cause."""
        old_host = self.arrival.old_host
        must_have_a_gap = self.needs_address_first or bool(self.arrival.retyping and self.zone_retypes_with_a_gap)
        takes_a_gap = self.asked_takeover is Takeover.NOW and must_have_a_gap
        if old_host and old_host.leads_there and not takes_a_gap:
            return Takeover.AFTER_CERTIFICATE
        return self.asked_takeover

    @property
    def has_its_address(self) -> bool:
        return self.leads in (Leads.HERE, Leads.PROXY, Leads.UNCHECKED)

    @property
    def needs_address_first(self) -> bool:
        """The one question of a takeover: would the name be down between its move and its last step?"""
        return any(step.needs_address for step in self.arrival.steps)

    @property
    def is_interrupted(self) -> bool:
        """Whether a step that is left takes the name off its old host before it is served here."""
        return any(step.interrupts for step in self.arrival.steps)

    @property
    def may_be_elsewhere(self) -> bool:
        """Whether its address record would take the name from another host."""
        has_record_to_make = bool(self.arrival.address) and not self.behind_proxy
        return has_record_to_make and self.leads in (Leads.ELSEWHERE, Leads.UNCHECKED)

    @property
    def is_to_move(self) -> bool:
        """Whether the user has asked for it to be taken from another host."""
        return self.goal is Goal.LIVE and self.takeover is not Takeover.NEVER and self.may_be_elsewhere

    @property
    def moves_with_a_gap(self) -> bool:
        return (self.is_to_move or self.is_interrupted) and self.takeover is Takeover.NOW and self.needs_address_first

    @property
    def move_needs_proof(self) -> bool:
        """With after_certificate, a name moves only once a visit has shown that it is served here."""
        return self.is_to_move and self.takeover is Takeover.AFTER_CERTIFICATE

    @property
    def may_overwrite(self) -> bool:
        """Without this the zone refuses to replace a record, which is the only guard where DNS goes unchecked."""
        if self.takeover is Takeover.NEVER or self.leads in (Leads.HERE, Leads.NOWHERE):
            return False
        would_be_down = self.needs_address_first and self.leads is not Leads.DETOUR
        return self.takeover is Takeover.NOW or not would_be_down

    @property
    def owes_visit(self) -> bool:
        """Whether a visit is due that no write of ours calls for."""
        if self.arrival.steps or self.progress.watch:
            return False
        if self.may_visit and self.arrival.unconfirmed and not self.progress.visited:
            return True
        # Unchecked, a name that needed no step has most likely moved long ago.
        is_moving_now = self.is_to_move and (self.dns.checked or self.progress.written)
        return is_moving_now and self.may_try_move and not self.progress.tried_for_move

    @property
    def is_spreading(self) -> bool:
        """Whether its servers may not have it yet, and no visit has shown otherwise."""
        return self.now < self.arrival.settles_at and not self.progress.confirmed

    @property
    def is_bound(self) -> bool:
        """Whether this front end, or the one that it moves from, has it with a certificate."""
        return self.arrival.served or self._old_host_serves

    @property
    def is_served_at_this_address(self) -> bool:
        """By this front end, or by the one that it moves from, where the two share their servers."""
        old_host = self.arrival.old_host
        return self.arrival.served or (old_host is not None and old_host.serves and old_host.shares_address)

    @property
    def _old_host_serves(self) -> bool:
        return self.arrival.old_host is not None and self.arrival.old_host.serves

    @property
    def is_serving(self) -> bool:
        """Whether a visitor gets the site now."""
        if self.leads is Leads.UNANSWERED:
            return False
        if self._old_host_serves:
            return True
        if not self.arrival.served or self.arrival.unavailable or self.progress.down:
            return False
        if self.progress.watch and self.progress.watch.timed_out:  # the last visit showed another certificate
            return False
        if self.leads is Leads.UNCHECKED:
            return self.zone_refusal is None
        return self.leads in (Leads.HERE, Leads.DETOUR, Leads.PROXY)
