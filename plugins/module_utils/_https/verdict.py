"""The one judgement of a visit: look before a write, look after it, and say whether a visitor is worse off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from .._problems import Problem, name_list
from .._task import Task
from .._wait import polls
from .visit import Prober, Shown, Silence, Visit, was_reached, wrong_certificate

Visits = Mapping[str, Sequence[Visit]]  # by name, each server to ask

_NO_BACKEND = (502, 504)  # what a gateway itself answers; any other status came from the site
_NO_REPLY = 0


class Outcome(IntEnum):
    """From best to worst."""

    GOOD = 0
    STALE = 1  # a valid certificate, but not yet the new one
    DOUBT = 2  # nothing is proved: this machine may lack the route, or the trust
    WRONG = 3  # a visitor gets no site, though the servers may only be lagging
    BROKEN = 4  # the change has arrived, and a visitor is worse off


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    problem: Problem | None = None
    untrusted: bool = False
    no_backend: bool = False  # the front end itself answers, with an error

    @property
    def lags(self) -> bool:
        """Whether time may yet change it."""
        return self.outcome in (Outcome.STALE, Outcome.WRONG)


@dataclass(frozen=True)
class Baseline:
    """What a name gave before a write, where it was served."""

    trusted: bool
    working_paths: tuple[str, ...] = ()  # a HEAD for these reached a backend


def judge(visit: Visit, answer: Shown | Silence, before: Baseline | None = None) -> Verdict:
    """Pure. What one server's answer means, beside what the name gave before."""
    if isinstance(answer, Silence):
        return _judge_silence(visit, answer, before)
    is_the_new_one = answer.thumbprint in visit.thumbprints
    if wrong := wrong_certificate(visit.name, answer):
        return Verdict(Outcome.BROKEN if is_the_new_one else Outcome.WRONG, wrong)
    is_an_earlier_one = bool(visit.thumbprints) and not is_the_new_one
    if answer.distrust:
        was_trusted = before is not None and before.trusted
        return Verdict(Outcome.BROKEN if was_trusted else Outcome.DOUBT, _untrusted(visit, answer), untrusted=True)
    if is_an_earlier_one:
        return Verdict(Outcome.STALE)
    return _judge_backends(visit, answer, before)


def _judge_silence(visit: Visit, answer: Silence, before: Baseline | None) -> Verdict:
    if answer.connected:
        found = f"The server at {visit.host} refuses the handshake for {visit.name} ({answer.cause})."
        cure = "Check that it has the certificate, and can read it."
        return Verdict(Outcome.WRONG, Problem("certificate_not_served", found, cure))
    return Verdict(Outcome.WRONG if before else Outcome.DOUBT, _unreachable(visit, answer.cause))


def _judge_backends(visit: Visit, answer: Shown, before: Baseline | None) -> Verdict:
    verdicts = [Verdict(Outcome.GOOD)]
    for path, status in zip(visit.paths, answer.statuses, strict=False):
        outcome = Outcome.WRONG if before and path in before.working_paths else Outcome.DOUBT
        if status == _NO_REPLY:
            verdicts.append(Verdict(outcome, _unreachable(visit, f"no reply for {path}")))
        elif status in _NO_BACKEND:
            found = f"The server at {visit.host} answers {status} for {visit.name}{path}."
            cure = "Look at its backend health, and check the backend's addresses, host_name and probe."
            verdicts.append(Verdict(outcome, Problem("backend_unhealthy", found, cure), no_backend=True))
    return max(verdicts, key=lambda verdict: verdict.outcome)


def _unreachable(visit: Visit, cause: str) -> Problem:
    found = f"This machine gets no answer for {visit.name} from {visit.host} ({cause.rstrip('.')})."
    return Problem("front_end_unreachable", found, "Check the firewalls on the way.")


def _untrusted(visit: Visit, answer: Shown) -> Problem:
    found = f"This machine does not trust the certificate that {visit.name} is served ({answer.distrust})."
    cure = "Give the certificate with its whole chain. For a private authority, set REQUESTS_CA_BUNDLE."
    return Problem("certificate_untrusted", found, cure)


class Inspector:
    """Visits many names side by side, each at all of its servers."""

    def __init__(self, allow_untrusted: bool = False) -> None:
        self._allow_untrusted = allow_untrusted

    @cached_property
    def _prober(self) -> Prober:
        return Prober()

    def look_before(self, visits: Visits) -> dict[str, Baseline]:
        """Note what each name gives now. One that is not served, or can't be seen, is left out."""
        baselines = {}
        for name, answers in self._ask(visits).items():
            valid = [(visit, shown) for visit, shown in answers if _is_valid(name, shown) and isinstance(shown, Shown)]
            if valid:
                trusted = not self._allow_untrusted and not any(shown.distrust for _visit, shown in valid)
                baselines[name] = Baseline(trusted, tuple(path for answer in valid for path in _working(*answer)))
        return baselines

    def look(self, visits: Visits, before: Mapping[str, Baseline | None]) -> dict[str, Verdict]:
        """One round. Each name gets the verdict of its worst server."""
        verdicts = {}
        for name, answers in self._ask(visits).items():
            judged = [judge(visit, answer, before.get(name)) for visit, answer in answers]
            verdicts[name] = max(judged, key=lambda verdict: verdict.outcome, default=Verdict(Outcome.GOOD))
        return verdicts

    def look_after(self, visits: Visits, before: Mapping[str, Baseline], seconds: float) -> dict[str, Verdict]:
        """Visit until no name lags, for at most `seconds`. For a write that has its proof and its undo inside it."""
        verdicts: dict[str, Verdict] = {}
        pending = dict(visits)
        for _elapsed in polls(seconds, longest_pause=5):
            verdicts |= self.look(pending, before)
            pending = {name: servers for name, servers in pending.items() if verdicts[name].lags}
            if not pending:
                break
        return verdicts

    def _ask(self, visits: Visits) -> dict[str, list[tuple[Visit, Shown | Silence]]]:
        """Of a name's servers, one that this machine can't reach is left out if it reaches another."""
        unique = list(dict.fromkeys(visit for servers in visits.values() for visit in servers))
        answers = dict(zip(unique, self._prober.ask_all(unique), strict=True)) if unique else {}
        by_name = {}
        for name, servers in visits.items():
            reached = [visit for visit in servers if was_reached(answers[visit])]
            by_name[name] = [(visit, answers[visit]) for visit in reached or servers]
        return by_name


def warn_of_unproved(task: Task, verdicts: Mapping[str, Verdict]) -> None:
    """Tell the user of the visits that neither confirm a name nor fail it."""
    unproved = {name: verdict for name, verdict in verdicts.items() if verdict.outcome is Outcome.DOUBT}
    errors = {name: verdict.problem for name, verdict in unproved.items() if verdict.no_backend}
    if error := next(iter(errors.values()), None):
        task.warn(f"Visitors to {name_list(errors)} get an error until the backend answers. {error.message}")
    doubts = {name: verdict.problem for name, verdict in unproved.items() if name not in errors}
    if first := next(iter(doubts.values()), None):
        task.warn(f"The certificate of {name_list(doubts)} could not be checked by a visit. {first.found}")
    if stale := [name for name, verdict in verdicts.items() if verdict.outcome is Outcome.STALE]:
        task.warn(f"The front ends still serve an earlier, valid certificate for {name_list(stale)}.")


def _is_valid(name: str, answer: Shown | Silence) -> bool:
    return wrong_certificate(name, answer) is None


def _working(visit: Visit, shown: Shown) -> list[str]:
    replies = zip(visit.paths, shown.statuses, strict=False)
    return [path for path, status in replies if status not in (_NO_REPLY, *_NO_BACKEND)]
