"""The one reader of public DNS for a run's names: where each leads, its proofs, and its CAA records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._dns.caa import caa_doubt, caa_problem
from .._dns.records import Record
from .._dns.resolver import DnsError, Resolver
from .._names import is_pattern, sample_name
from .._problems import Problem
from .._wait import in_parallel
from .address import NameDns, follows_wildcard, look_up, look_up_name
from .front_end import Action, Arrival, FrontEnd, Proof

_WORKERS = 32


@dataclass(frozen=True)
class Evidence:
    """What DNS says of the things that an Arrival asks for."""

    lacking: Mapping[Record, Problem] = field(default_factory=dict)  # the proofs that it does not show
    caa: Problem | None = None
    caa_doubt: str | None = None
    error: Problem | None = None
    by_wildcard: bool = False  # its answer seems to be a wildcard's, so its own record would replace none


@dataclass(frozen=True)
class _Question:
    """The part of an Arrival that its Evidence depends on."""

    name: str
    proofs: tuple[Proof, ...]
    issuers: tuple[str, ...]
    new_address: tuple[Record, ...]  # CAA follows a CNAME, so the old host's records stop counting after a move
    issued_before_move: bool  # until then, they do count

    @classmethod
    def about(cls, name: str, arrival: Arrival, seen: NameDns) -> _Question:
        leaves_alias = bool(seen.chain) and not any(map(seen.shows, arrival.address))
        issued_early = any(step.action is Action.ISSUE and not step.needs_address for step in arrival.steps)
        new_address = arrival.address if leaves_alias else ()
        return cls(name, arrival.proofs, arrival.issuers, new_address, leaves_alias and issued_early)


def gather_evidence(resolver: Resolver, name: str, arrival: Arrival, seen: NameDns) -> Evidence:
    if not seen.checked or seen.error:
        return Evidence(error=seen.error)
    question = _Question.about(name, arrival, seen)
    try:
        lacking = {proof.record: found for proof in question.proofs if (found := _problem_with(resolver, proof))}
        found_so_far = Evidence(lacking, by_wildcard=_is_by_wildcard(resolver, name, arrival, seen))
        if not question.issuers:
            return found_so_far
        forbids = caa_problem(resolver, name, question.issuers, question.new_address)
        if not forbids and question.issued_before_move:
            forbids = caa_problem(resolver, name, question.issuers)
        doubt = caa_doubt(resolver, name, question.issuers, question.new_address)
        return replace(found_so_far, caa=forbids, caa_doubt=doubt)
    except DnsError as error:
        return Evidence(error=error.problem)


def _is_by_wildcard(resolver: Resolver, name: str, arrival: Arrival, seen: NameDns) -> bool:
    """Asked only where it matters. A wildcard answers for the names beneath one only while that has no record."""
    if not arrival.retyping:
        return bool(arrival.detour) and follows_wildcard(resolver, name, seen)
    if is_pattern(name):
        return False
    return follows_wildcard(resolver, name, seen) and look_up(resolver, sample_name(f"*.{name}")).chain == seen.chain


def _problem_with(resolver: Resolver, proof: Proof) -> Problem | None:
    wanted, values = proof.record.value, resolver.values(proof.record.name, proof.record.type)
    if wanted in values:
        return None
    if proof.any_case and wanted.lower() in map(str.lower, values):
        return None
    name = proof.record.name
    is_a_wildcards = (
        values and proof.record.type == "CNAME" and follows_wildcard(resolver, name, look_up(resolver, name))
    )
    return proof.explain(() if is_a_wildcards else values)


class DnsReader:
    """Remembers each name's answers until it is told to forget them."""

    def __init__(self, resolver: Resolver, front: FrontEnd, checked: bool) -> None:
        self.resolver, self._front, self._checked = resolver, front, checked
        self._answers: dict[str, NameDns] = {}
        self._evidence: dict[str, tuple[_Question, Evidence]] = {}

    def answers(self, names: Sequence[str]) -> dict[str, NameDns]:
        if new := [name for name in names if name not in self._answers]:
            self._answers.update(zip(new, in_parallel(self._look_up, new, _WORKERS), strict=True))
        return {name: self._answers[name] for name in names}

    def evidence(self, arrivals: Mapping[str, Arrival]) -> dict[str, Evidence]:
        def gather(name: str) -> tuple[_Question, Evidence]:
            return questions[name], gather_evidence(self.resolver, name, arrivals[name], self._answers[name])

        questions = {name: _Question.about(name, arrival, self._answers[name]) for name, arrival in arrivals.items()}
        answered = {question for question, _evidence in self._evidence.values()}
        if new := [name for name, question in questions.items() if question not in answered]:
            self._evidence.update(zip(new, in_parallel(gather, new, _WORKERS), strict=True))
        return {name: self._evidence[name][1] for name in arrivals}

    def shown(self, records: Sequence[Record]) -> set[Record]:
        """Those of these records that DNS is seen to have."""

        def is_shown(record: Record) -> bool:
            try:
                return record.value in self.resolver.values(record.name, record.type)
            except DnsError:
                return False

        found = in_parallel(is_shown, records, _WORKERS) if records and self._checked else ()
        return {record for record, shows in zip(records, found, strict=False) if shows}

    def forget(self, names: Iterable[str]) -> None:
        self.resolver.forget()
        for name in names:
            self._answers.pop(name, None)
            self._evidence.pop(name, None)

    def _look_up(self, name: str) -> NameDns:
        if not self._front.is_public(name):
            return NameDns(checked=False)
        return look_up_name(self.resolver, name, self._front.default_name, self._checked)
