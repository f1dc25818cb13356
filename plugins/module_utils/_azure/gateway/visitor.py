"""Asks a gateway's listeners at their own addresses. The lifecycle's `judge` says what an answer means."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..._errors import CloudError
from ..._https.options import RunOptions
from ..._https.verdict import Baseline, Inspector, Verdict, judge
from ..._https.visit import Prober, Shown, Silence, Visit, was_reached
from ..._task import Task
from ..._wait import polls
from . import marks
from .api import GatewayApi
from .inventory import Listener
from .model import LISTENERS, PATH_MAPS, POOLS, Gateway

SETTLING = 30  # seconds after a write, in which an instance may still show the old certificate
BACKEND_SETTLING = 120  # and in which a new backend may yet prove healthy: a few rounds of the default probe


@dataclass(frozen=True)
class Question:
    """What a visitor to `host` would get from `listener`."""

    host: str
    listener: Listener
    ask_for: str = ""  # the name that reaches the listener, where `host` does not
    paths: tuple[str, ...] = ()


class Visitor:
    def __init__(self, task: Task, api: GatewayApi) -> None:
        self._task, self._api = task, api
        self._refusals: dict[str, str] = {}  # by frontend: why its address can't be read

    @cached_property
    def _prober(self) -> Prober:
        return Prober()

    def ask(self, gateway: Gateway, questions: Collection[Question]) -> dict[Question, Shown | Silence]:
        visits = {question: self._visit(gateway, question) for question in questions}
        due = list(dict.fromkeys(filter(None, visits.values())))
        answers = dict(zip(due, self._prober.ask_all(due) if due else (), strict=True))
        return {question: answers[visit] if visit else self._no_address(question) for question, visit in visits.items()}

    def baselines(self, gateway: Gateway, questions: Collection[Question]) -> dict[str, Baseline]:
        """What each name gives now, where it is served."""
        visits: dict[str, list[Visit]] = {}
        for question in questions:
            if visit := self._visit(gateway, question):
                visits.setdefault(question.host, []).append(visit)
        return Inspector(self._task.options(RunOptions).allow_untrusted).look_before(visits)

    def verdicts(
        self, gateway: Gateway, questions: Collection[Question], before: Mapping[str, Baseline], seconds: float = 0
    ) -> dict[Question, Verdict]:
        """Asks again, for up to `seconds`, where time may yet change the answer."""
        verdicts: dict[Question, Verdict] = {}
        for _elapsed in polls(seconds, longest_pause=5):
            answers = self.ask(gateway, questions)
            reached = {question.host for question, answer in answers.items() if was_reached(answer)}
            for question, answer in answers.items():
                verdicts.pop(question, None)
                if was_reached(answer) or question.host not in reached:  # this machine may lack IPv6
                    judged = Visit(f"gateway {gateway.name}", question.host, paths=question.paths)
                    verdicts[question] = judge(judged, answer, before.get(question.host))
            lagging = {question.host for question, verdict in verdicts.items() if verdict.lags}
            if not (questions := [question for question in questions if question.host in lagging]):
                break
        return verdicts

    def settled_verdicts(
        self, gateway: Gateway, questions: Collection[Question], before: Mapping[str, Baseline]
    ) -> dict[Question, Verdict]:
        """After a write. A backend gets longer than a certificate does."""
        verdicts = self.verdicts(gateway, questions, before, SETTLING)
        lagging = {replace(one, paths=()): one for one, verdict in verdicts.items() if verdict.lags and one.paths}
        certificates = self.verdicts(gateway, lagging, before)
        slow = [lagging[question] for question, verdict in certificates.items() if not verdict.lags]
        left = min(self._task.timeout(BACKEND_SETTLING), BACKEND_SETTLING) - SETTLING
        return verdicts | self.verdicts(gateway, slow, before, left)

    def _visit(self, gateway: Gateway, question: Question) -> Visit | None:
        """The modules need no right to read a public address, so a refusal to read one is only no answer."""
        frontend = question.listener.frontend
        if frontend in self._refusals:
            return None
        try:
            address = self._api.address(gateway, frontend).ip
        except CloudError as error:
            self._refusals[frontend] = str(error)
            return None
        name = question.ask_for or question.host
        return Visit(address, name, question.listener.port, question.paths) if address else None

    def _no_address(self, question: Question) -> Silence:
        return Silence(False, self._refusals.get(question.listener.frontend, "it has no address"))


def sample_paths(gateway: Gateway, listener: Listener) -> tuple[str, ...]:
    """One path for each backend of its site."""
    if listener.collection != LISTENERS:  # a layer-4 listener may carry anything
        return ()
    site = marks.site_of(listener.name) or ""
    rules = gateway.properties(PATH_MAPS, marks.child_name(site, marks.PATHS)).get("pathRules") or ()
    paths = tuple(rule["properties"]["paths"][0].rstrip("*") for rule in rules)
    default = gateway.properties(POOLS, marks.child_name(site, marks.DEFAULT)).get("backendAddresses")
    return ("/", *paths) if default or not paths else paths
