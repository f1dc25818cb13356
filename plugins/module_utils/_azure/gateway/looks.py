"""The visits around a gateway's write: each name before it, each new certificate ahead of it, and each name after."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._https.verdict import Baseline, Outcome, Verdict, warn_of_unproved
from ..._https.visit import Shown
from ..._problems import Problem
from ..._task import Task
from . import marks
from .inventory import Listener, listener_for, listeners
from .model import Gateway
from .plan import Unreadable, blame, secret_of
from .proof import UNLISTED_NAME, Change, changes, showing, swapped_for_every_name, with_proof_listeners
from .visitor import Question, Visitor, sample_paths


class Looks:
    """Without `visit_new` the caller visits the names that nothing served before."""

    def __init__(self, task: Task, visitor: Visitor, visit_new: bool) -> None:
        self._task, self._visitor, self._visit_new = task, visitor, visit_new
        self.rejected: dict[str, Problem] = {}  # by listener, in lower case
        self._before: dict[str, Baseline] = {}
        self._served: dict[str, list[str]] = {}  # by listener for every name: those that it was seen to serve
        self._noted: set[str] = set()  # the names that were looked at for `_before`
        self._seen: set[tuple[str, str]] = set()  # each name, and a secret that was seen for it
        self._doubted: set[str] = set()  # secrets that looked wrong on a listener, which may hold an older version
        self._written: list[Change] = []

    @property
    def has_served_names(self) -> bool:
        """Whether a name that the writes change was seen to be served before them."""
        return bool(self._before)

    def must_look_before(self, observed: Gateway, goal: Gateway) -> bool:
        return bool(self._unnamed(observed, goal) or self._unnoted(observed, goal))

    def look_before(self, observed: Gateway, goal: Gateway) -> None:
        """Note what each name that `goal` changes gives now, so as to know later whether it is worse off."""
        for listener in self._unnamed(observed, goal):
            self._served[listener.name] = self._names_served_by(observed, listener)
        questions = self._unnoted(observed, goal)
        self._noted |= {question.host for question in questions}
        self._before |= self._visitor.baselines(observed, questions)

    def unseen(self, observed: Gateway, goal: Gateway, unreadable: Unreadable) -> list[Change]:
        """The new certificates to see before names that are being served get them."""
        swaps = [change for change in changes(observed, goal, self._served) if change.is_swap]
        fresh = [change for change in swaps if (change.host, change.secret) not in self._seen]
        return [change for change in fresh if self._is_being_served(observed, change, unreadable)]

    def with_proof_listeners(self, gateway: Gateway, unseen: Sequence[Change]) -> Gateway:
        return with_proof_listeners(gateway, unseen, self._doubted)

    def look_ahead(self, gateway: Gateway, unseen: Sequence[Change]) -> bool:
        """See each new certificate on another listener. Returns whether one is refused.

        One that no listener can show is judged once it serves.
        """
        shown_by = {secret: showing(gateway, secret) for secret in {change.secret for change in unseen}}
        on_proofs: dict[Change, Question] = {}
        on_others: dict[Change, Question] = {}
        for change in unseen:
            if listener := shown_by[change.secret]:
                asked = on_proofs if marks.is_proof(listener.name) else on_others
                asked[change] = Question(change.host, listener, listener.host_names[0])
        verdicts = self._visitor.verdicts(gateway, on_others.values(), self._before)
        doubted = {change.secret for change, question in on_others.items() if _is_wrong(verdicts.get(question))}
        if doubted - self._doubted:  # each now gets a listener of its own
            self._doubted |= doubted
            return False
        self._seen |= {(change.host, change.secret) for change in unseen}
        return self._judge(gateway, on_proofs)

    def note_write(self, observed: Gateway, goal: Gateway) -> None:
        self._written += changes(observed, goal, self._served)

    def forget_writes(self) -> None:
        self._written = []

    def look_after(self, gateway: Gateway) -> bool:
        """Returns whether a name is worse off for the writes since this was last asked."""
        written, self._written = self._written, []
        due = [change for change in written if self._is_to_be_judged(change) and not gateway.failed]
        return self._judge(gateway, {change: self._question_after(gateway, change) for change in due})

    def _unnamed(self, observed: Gateway, goal: Gateway) -> list[Listener]:
        return [listener for listener in swapped_for_every_name(observed, goal) if listener.name not in self._served]

    def _names_served_by(self, gateway: Gateway, listener: Listener) -> list[str]:
        """For a listener that takes every name: those in its certificate, if a visitor would trust that."""
        (answer,) = self._visitor.ask(gateway, [Question(UNLISTED_NAME, listener)]).values()
        names = answer.names if isinstance(answer, Shown) and not answer.distrust else []
        everyone = listeners(gateway)
        return [name for name in names if listener_for(everyone, listener.frontend, listener.port, name) == listener]

    def _unnoted(self, observed: Gateway, goal: Gateway) -> list[Question]:
        return [
            Question(change.host, change.old, paths=sample_paths(goal, change.listener))
            for change in changes(observed, goal, self._served)
            if change.old and change.host not in self._noted
        ]

    def _is_being_served(self, observed: Gateway, change: Change, unreadable: Unreadable) -> bool:
        """A listener that takes every name is most often there to refuse them, so for that only a visit counts."""
        if change.old is None or blame(unreadable, secret_of(observed, change.old.certificate)):
            return False
        return bool(change.old.host_names) or change.host in self._before

    def _is_to_be_judged(self, change: Change) -> bool:
        if change.listener.name.lower() in self.rejected:
            return False
        if change.host in self._before:
            return True
        return change.is_swap and (change.old is not None or self._visit_new)

    def _question_after(self, gateway: Gateway, change: Change) -> Question:
        if change.old is None:
            return Question(change.host, change.listener, paths=sample_paths(gateway, change.listener))
        before = self._before.get(change.host)
        return Question(
            change.host, change.listener, paths=tuple(dict.fromkeys(before.working_paths if before else ()))
        )

    def _judge(self, gateway: Gateway, asked: Mapping[Change, Question]) -> bool:
        verdicts = self._visitor.settled_verdicts(gateway, set(asked.values()), self._before)
        warn_of_unproved(self._task, {question.host: verdict for question, verdict in verdicts.items()})
        wrong = {change: verdicts[question] for change, question in asked.items() if _is_wrong(verdicts.get(question))}
        for change, verdict in wrong.items():
            if verdict.problem:
                self.rejected.setdefault(change.listener.name.lower(), _taken_back(change, verdict.problem))
        return bool(wrong)


def _taken_back(change: Change, problem: Problem) -> Problem:
    what = f"The change to {change.secret}" if change.is_swap else "The change"
    choice = "" if change.listener.host_names else f"If {change.host} need no longer be served, set visit: false."
    return problem.reworded(f"{what} was taken back.", choice)


def _is_wrong(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.outcome >= Outcome.WRONG
