"""Moves names from a certificate's old generations to its new one, an app at a time, and puts back what fails."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from ..._errors import Failure
from ..._https.verdict import Baseline, Outcome, Verdict
from ..._https.visit import Visit
from ..._patience import patience_for_undo
from ..._problems import Problem
from ..._task import Task
from ..replacement import Lookout, with_outcome, worse_off
from ..uploads import Marks
from .api import AppService
from .bindings import Bindings, visit_for
from .model import App, Certificate


def served_by(app: App, certificates: Sequence[Certificate]) -> list[str]:
    thumbprints = {certificate.thumbprint for certificate in certificates} - {""}
    return [name for name, binding in app.bindings.items() if binding.thumbprint in thumbprints]


def visits_to(apps: Sequence[App], certificates: Sequence[Certificate]) -> dict[str, list[Visit]]:
    """For each name that these certificates serve. Apps in different deployment units can have the same name."""
    visits: dict[str, list[Visit]] = {}
    for app in apps:
        for name in served_by(app, certificates):
            visits.setdefault(name, []).append(visit_for(app, name))
    return visits


class Rebinding:
    def __init__(
        self, task: Task, api: AppService, lookout: Lookout, old: Sequence[Certificate], new: Certificate
    ) -> None:
        self._task, self._api, self._lookout, self._old, self._new = task, api, lookout, old, new
        self.is_old_still_served = False  # by front ends that lag
        self.is_new_in_use = False

    def move(self, users: Sequence[App], before: Mapping[str, Baseline]) -> dict[str, Problem]:
        """Stops at the first app where a name fails, and returns its problems."""
        for position, user in enumerate(users):
            if problems := self._move_on(user, before):
                self.is_new_in_use |= any(served_by(later, [self._new]) for later in users[position + 1 :])
                return problems
        return {}

    def _move_on(self, app: App, before: Mapping[str, Baseline]) -> dict[str, Problem]:
        bindings = Bindings(self._task, self._api, app)
        earlier = {name: app.bindings[name].thumbprint for name in served_by(app, self._old)}
        unproved = served_by(app, [self._new])  # a run that was cut short may have moved them
        must_be_trusted = self._lookout.must_stay_trusted(unproved, {}, Marks.of(self._new.wire))
        refused = bindings.bind(dict.fromkeys(earlier, self._new.thumbprint)) if earlier else {}
        verdicts = self._lookout.after(visits_to([bindings.app], [self._new]), before)
        self.is_old_still_served |= any(verdict.outcome is Outcome.STALE for verdict in verdicts.values())
        failed = worse_off(verdicts) | _untrusted(verdicts, must_be_trusted)
        earlier |= {name: old.thumbprint for name in must_be_trusted if (old := self._fallback(name))}
        problems = failed | self._put_back(
            bindings, {name: failed[name] for name in failed if name in earlier}, earlier
        )
        self.is_new_in_use |= bool(served_by(bindings.app, [self._new]))
        return refused | problems

    def _fallback(self, name: str) -> Certificate | None:
        usable = [old for old in self._old if old.thumbprint and old.may_cover(name) and not old.expired(time.time())]
        return max(usable, key=lambda old: old.text("issueDate"), default=None)

    def _put_back(
        self, bindings: Bindings, failed: Mapping[str, Problem], earlier: Mapping[str, str]
    ) -> dict[str, Problem]:
        """Returns the problems, each saying whether its name has its old certificate again."""
        try:
            with patience_for_undo(self._task):
                stuck = bindings.restore({name: earlier[name] for name in failed})
        except Failure as error:
            return with_outcome(failed, f"The change could not be undone. {error}")
        problems = with_outcome(failed, "The change was undone.")
        for name, refusal in stuck.items():
            problems |= with_outcome({name: failed[name]}, f"The change could not be undone. {refusal.found}")
        return problems


def _untrusted(verdicts: Mapping[str, Verdict], names: Sequence[str]) -> dict[str, Problem]:
    found = {name: verdict.problem for name, verdict in verdicts.items() if verdict.untrusted and name in names}
    return {name: problem for name, problem in found.items() if problem}
