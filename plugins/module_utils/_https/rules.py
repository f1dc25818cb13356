"""The safe order for a listed name, written once: the first rule that applies decides. Pure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._dns.records import Record
from .._problems import Problem
from .case import Case, Leads
from .decision import Decision, Wait, failed, for_setback, for_step, waiting_for_dns
from .front_end import Goal
from .options import Takeover
from .target import Status

_USE_OWN = "Give it a certificate of your own"


def decide(case: Case) -> Decision:
    """Where the name stands, the step that is due, and the records that may be made now."""
    decision = next(filter(None, (rule(case) for rule in _RULES)), Decision(Status.LIVE))
    if decision.has_failed or case.goal is not Goal.LIVE:
        return decision
    return replace(decision, publish=records_to_make(case), overwrite=case.may_overwrite)


def _set_aside_for_good(case: Case) -> Decision | None:
    setback = case.progress.setback
    return failed(setback.problem) if setback and setback.retry is None else None


def _being_visited(case: Case) -> Decision | None:
    """Nothing follows a change of certificate until a visitor is seen to get it."""
    return _spreading(case, Wait.SERVERS) if case.progress.watch else None


def _blocked(case: Case) -> Decision | None:
    problem = case.arrival.blocker or case.zone_refusal
    return failed(problem) if problem else None


def _dns_unanswered(case: Case) -> Decision | None:
    """The name may be live somewhere else, so nothing is done for it. A module's step may not depend on DNS at all."""
    if not case.evidence.error:
        return None
    step = case.step
    needs_no_dns = step is not None and not step.needs_records and not step.needs_address
    if case.goal is not Goal.LIVE and needs_no_dns:
        return None
    return waiting_for_dns(case.evidence.error, Wait.ANSWER)


def _caa_forbids(case: Case) -> Decision | None:
    return failed(case.evidence.caa) if case.evidence.caa else None


def _proxy_hides_it_from_the_issuer(case: Case) -> Decision | None:
    if not (case.leads is Leads.PROXY and case.arrival.renews_by_address):
        return None
    found = f"{case.name} is behind a proxy, where its managed certificate can't be issued or renewed."
    return failed(Problem("validation_unsupported", found, f"{_USE_OWN}."))


def _hand_over_would_leave_a_gap(case: Case) -> Decision | None:
    old_host = case.arrival.old_host
    if not (old_host and case.is_interrupted) or case.asked_takeover is Takeover.NOW:
        return None
    found = f"{case.name} must leave the {old_host.place} before it can be added here, so it can't move without a gap."
    cure = "Set dns_takeover: now to accept that, or move it by way of another platform or region."
    return failed(Problem("validation_unsupported", found, cure))


def _no_consent_to_move(case: Case) -> Decision | None:
    """In a zone of ours, nobody else will change the record, so there is nothing to wait for."""
    has_its_own_detour = case.leads is Leads.DETOUR and not case.evidence.by_wildcard
    is_in_the_way = case.leads is Leads.ELSEWHERE or has_its_own_detour
    if not (is_in_the_way and case.ours and case.takeover is Takeover.NEVER):
        return None
    return failed(address_problem(case).reworded(after=TAKEOVER_CHOICES))


def _move_would_leave_a_gap(case: Case) -> Decision | None:
    if not (case.leads is Leads.ELSEWHERE and case.move_needs_proof and case.needs_address_first):
        return None
    return failed(no_move_without_gap(case.name, f"{_USE_OWN}, set acme, or set dns_takeover: now."))


def _retyping_would_leave_a_gap(case: Case) -> Decision | None:
    has_own_record = case.leads is Leads.ELSEWHERE and not case.evidence.by_wildcard
    if not (has_own_record and case.move_needs_proof and case.zone_retypes_with_a_gap):
        return None
    return failed(case.arrival.retyping) if case.arrival.retyping else None


def _no_site_to_move_to(case: Case) -> Decision | None:
    unavailable = case.arrival.unavailable
    is_asked_to_move = case.leads is Leads.ELSEWHERE or case.is_to_move or case.is_interrupted
    return failed(unavailable) if unavailable and is_asked_to_move and case.goal is Goal.LIVE else None


def _set_aside_for_a_while(case: Case) -> Decision | None:
    return for_setback(case.progress.setback, case.step, case.now)


def _step_lacks_a_proof(case: Case) -> Decision | None:
    needed = case.step.needs_records if case.step else ()
    lacking = [case.evidence.lacking[record] for record in needed if record in case.evidence.lacking]
    return waiting_for_dns(lacking[0], step=case.step) if lacking else None


def _step_lacks_the_address(case: Case) -> Decision | None:
    if not (case.step and case.step.needs_address) or case.has_its_address:
        return None
    return waiting_for_dns(address_problem(case), step=case.step)


def _step_is_left(case: Case) -> Decision | None:
    return for_step(case.step, case.goal.includes(case.step)) if case.step else None


def _not_seen_to_be_served(case: Case) -> Decision | None:
    if case.owes_visit:
        return _spreading(case, Wait.SERVERS)
    return _spreading(case, Wait.CLOUD) if case.is_spreading else None


def _move_is_unproved(case: Case) -> Decision | None:
    """Before a move with no gap, doubt counts against the name."""
    doubt = case.progress.doubt
    if not (doubt and case.move_needs_proof and case.progress.tried_for_move):
        return None
    stays = f"{case.name} was left pointing at its old host."
    return failed(doubt.reworded(before=stays, after="To move it without this proof, set dns_takeover: now."))


def _address_is_missing(case: Case) -> Decision | None:
    if case.has_its_address:
        return None
    return replace(waiting_for_dns(address_problem(case)), lacks_only_address=not case.evidence.lacking)


def _renewal_lacks_a_proof(case: Case) -> Decision | None:
    lacking = list(case.evidence.lacking.values())
    return waiting_for_dns(lacking[0]) if lacking else None


def _no_site(case: Case) -> Decision | None:
    return failed(case.arrival.unavailable) if case.arrival.unavailable else None


_RULES: tuple[Callable[[Case], Decision | None], ...] = (
    _set_aside_for_good,
    _being_visited,
    _blocked,
    _dns_unanswered,
    _caa_forbids,
    _proxy_hides_it_from_the_issuer,
    _hand_over_would_leave_a_gap,
    _no_consent_to_move,
    _move_would_leave_a_gap,
    _retyping_would_leave_a_gap,
    _no_site_to_move_to,
    _set_aside_for_a_while,
    _step_lacks_a_proof,
    _step_lacks_the_address,
    _step_is_left,
    _not_seen_to_be_served,
    _move_is_unproved,
    _address_is_missing,
    _renewal_lacks_a_proof,
    _no_site,
)


def records_to_make(case: Case) -> tuple[Record, ...]:
    """The proofs that DNS lacks, and the address once it is safe."""
    if case.leads is Leads.UNANSWERED:
        return ()
    if case.leads is Leads.UNCHECKED:
        # Only the zone can tell what it has. Someone else is not asked again for a name that was done already.
        is_done = not case.arrival.steps and not case.progress.written
        if is_done and not case.ours:
            return ()
        proofs = case.arrival.proof_records
    else:
        proofs = tuple(case.evidence.lacking)
    if case.leads is Leads.HERE:
        if case.ours and _only_the_address_is_left(case):
            proofs += case.arrival.optional_records
        # A wildcard may be what leads the name here, and a proof beneath the name would end that.
        return (*proofs, *filter(case.dns.shows, case.arrival.address)) if proofs else ()
    return (*proofs, *case.arrival.address) if _address_may_be_made(case) else proofs


def _address_may_be_made(case: Case) -> bool:
    if case.behind_proxy:
        return False
    if case.leads is Leads.DETOUR:  # visitors end up where they do now
        return True
    if case.leads is Leads.NOWHERE:  # nobody loses anything, so it goes with the first records
        is_done = not case.arrival.steps and not case.progress.watch
        return bool(case.arrival.proofs) or case.needs_address_first or is_done
    if case.leads is Leads.UNCHECKED and case.needs_address_first and not case.may_overwrite:
        return True
    return _only_the_address_is_left(case)


def _only_the_address_is_left(case: Case) -> bool:
    """A name stays with its old host until everything that can be done without it is done."""
    if case.progress.watch:
        return False
    if case.step is None:
        return not (case.owes_visit or case.is_spreading)
    lacks_a_proof = any(record in case.evidence.lacking for record in case.step.needs_records)
    return case.step.needs_address and not lacks_a_proof


TAKEOVER_CHOICES = (
    "To replace that record, set dns_takeover: after_certificate (no gap) or now (down until the certificate is "
    "served). If a CDN is in front, set behind_proxy."
)


def address_problem(case: Case) -> Problem:
    """What is wrong with where the name leads."""
    if case.leads is Leads.DETOUR and case.arrival.detour:
        return case.arrival.detour
    if case.behind_proxy:
        return Problem("address_missing", f"{case.name} has no address.", "Point it at your proxy.")
    return misdirected(case.name, str(case.dns), case.arrival.address)


def misdirected(name: str, leads_to: str, address: tuple[Record, ...]) -> Problem:
    """The problem of a name that leads to another host, or to none."""
    wanted = " and ".join(map(str, address)) or "the record that leads here"
    if not leads_to:
        return Problem("address_missing", f"{name} has no address.", f"Create {wanted}.")
    return Problem("points_elsewhere", f"{name} points at {leads_to}.", f"It must have only {wanted}.")


def no_move_without_gap(name: str, cure: str) -> Problem:
    found = f"{name} can get its certificate only once it leads here, so it can't move without a gap."
    return Problem("validation_unsupported", found, cure)


def _spreading(case: Case, waits_for: Wait) -> Decision:
    problem = Problem("certificate_spreading", f"The certificate for {case.name} has yet to reach every server.")
    return Decision(Status.ISSUING, problem, waits_for=waits_for)
