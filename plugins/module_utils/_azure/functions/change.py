"""The writes of a run that sets references, in their safe order: identity, grants, proof, swap, and the undo."""

from __future__ import annotations

import time
from collections.abc import Mapping

from ..._errors import Failure
from ..._problems import name_list
from ..arm import same_id
from . import identity as identities
from .edits import Edits, value_of
from .grant import grant
from .identity import WAY_BACK
from .job import Job
from .migrate import refuse_changed_values
from .neighbours import refuse
from .precautions import Precautions, new_identity_risks
from .proof import Proof, await_live
from .result import report, require_resolved
from .status import read_statuses
from .writes import write_settings, write_sticky

AS_IT_WAS = "The reference was already in place. Once the cause is cured, refresh: true makes Azure try again."


class Change:
    """Carries out a job's plan. Afterwards `granted` has the vaults in which it made a grant."""

    def __init__(self, job: Job, precautions: Precautions) -> None:
        self._job, self._precautions = job, precautions
        self._task, self._app, self._plan = job.task, job.app, job.plan
        self._proof = Proof(job.task, job.app, [name for name in job.plan.leftovers if name != WAY_BACK])
        self.granted: list[str] = []

    def make(self) -> None:
        has_references = bool(self._job.wanted) or self._plan.identity.way_back is not None
        if self._job.needs_proof and has_references:
            self._make_proved()
        else:
            self._make_directly()

    def _make_directly(self) -> None:
        """For a run with nothing new to prove, or with verify: false."""
        job, task, plan = self._job, self._task, self._plan
        self._attach_and_grant()
        if plan.identity.switch:
            identities.use(task, self._app, plan.identity.wanted)
        self._swap()
        wrote_settings = bool(plan.edits or plan.leftovers)  # which refetches by itself
        if job.options.refresh and not wrote_settings:
            task.changed = True
            self._app.refresh()
        if not job.options.verify or not job.wanted:
            return
        answers = job.answers
        if task.changed or any(answer.pending for answer in answers):
            answers = await_live(task, self._app, job.wanted, {})
        report(job, answers)
        require_resolved(task, answers, AS_IT_WAS)

    def _make_proved(self) -> None:
        job, task, identity = self._job, self._task, self._plan.identity
        task.result["ready"] = False
        try:
            if identity.way_back:
                write_settings(task, self._app, {WAY_BACK: identity.way_back.text()})
            self._attach_and_grant()
            if identity.switch:
                self._switch_identity()
            self._prove()
            self._swap()
        except Failure as error:
            raise self._undone(error, restore_values=False) from None
        answers = await_live(task, self._app, job.wanted, job.seen.statuses or {}, self._swap)
        report(job, answers)
        try:
            require_resolved(task, [answer for answer in answers if answer.failed])
        except Failure as error:  # access ended between the proof and the swap
            raise self._undone(error, restore_values=True) from None
        require_resolved(task, answers, "The references resolved under temporary names, so they were left in place.")

    def _attach_and_grant(self) -> None:
        identity = self._plan.identity
        if identity.attach:
            self._task.result["principal_id"] = identities.attach(self._task, self._app, identity.wanted)
        self.granted = grant(self._job, self._task.result["principal_id"])
        if self.granted and self._precautions.await_grant:
            time.sleep(self._job.options.patience)

    def _switch_identity(self) -> None:
        job, identity = self._job, self._plan.identity
        if not self._precautions.identity_checked:
            refuse(new_identity_risks(job, self._task.result["principal_id"]), advice="")
        # A grant that this run did not make may be a killed run's, or an earlier task's.
        grant_may_be_new = bool(self.granted) or self._plan.resumes_switch or not job.options.grant
        if identity.is_untried and grant_may_be_new:
            # No API shows that a grant acts, and trying too early would take working references down.
            time.sleep(job.options.patience)
        identities.use(self._task, self._app, identity.wanted)

    def _prove(self) -> None:
        """Fail unless the wanted references resolve, and under a new identity those that worked before too."""
        job, plan = self._job, self._plan
        has_waited = plan.identity.switch and plan.identity.way_back is not None
        self._proof.plant([*job.wanted, *plan.guarded], self._precautions.replace_first, plan.types)
        answers = self._proof.answers(job.wanted, 0 if has_waited else job.options.patience, plan.guarded)
        report(job, answers[: len(job.wanted)], live=False)
        require_resolved(self._task, {answer.label.lower(): answer for answer in answers}.values())

    def _swap(self) -> None:
        """Make the edits live and drop the temporary settings. A name is sticky for as long as its reference is."""
        task, app, plan = self._task, self._app, self._plan
        edits = {**plan.edits, **self._proof.removal()}
        if plan.identity.way_back or plan.resumes_switch:
            edits[WAY_BACK] = None
        write_sticky(task, app, plan.marks(sticky=True))
        write_settings(task, app, edits, lambda settings: refuse_changed_values(plan.moves, settings), plan.types)
        write_sticky(task, app, plan.marks(sticky=False))

    def _undone(self, error: Failure, restore_values: bool) -> Failure:
        """Put back what was there, and return `error` with the outcome added."""
        way_back, site = self._plan.identity.way_back, self._job.seen.site
        former = way_back.identity if way_back else site.reference_identity
        switched = not same_id(former, self._plan.identity.wanted)
        self._task.result.pop("diff", None)
        try:
            if switched:
                identities.use(self._task, self._app, former)
                self._task.result.update(identity=former, principal_id=site.principal(former))
            outcome = self._undo_settings(restore_values)
            if switched:
                outcome += f" References are fetched by {former}, as before.{self._read_back_former_identity()}"
        except Failure as second:
            outcome = f"Tidying up failed too, so run again: {second}"
        return error.with_outcome(outcome)

    def _undo_settings(self, restore_values: bool) -> str:
        """Drop the temporary settings, put back the marks and perhaps the values, and say how that leaves the app."""
        written = self._written(self._app.settings(), with_types=restore_values)
        # Their old references would not resolve, so there is nothing to go back to.
        replaced = [label for label in written if label in self._precautions.replace_first]
        swapped = [label for label in written if label not in replaced]
        self._tidy_up(swapped if restore_values else [])
        if swapped and not restore_values:
            return "The new references are live; run again to finish."
        write_sticky(self._task, self._app, {label: not sticky for label, sticky in self._plan.sticky.items()})
        outcome = "The earlier values were put back" if swapped else "No live value was changed"
        if replaced:
            outcome += f", but for {name_list(replaced)}, whose old reference could not outlast a write"
        return f"{outcome}."

    def _written(self, settings: Mapping[str, str], with_types: bool) -> list[str]:
        """The labels that hold what this run wrote. `with_types` counts those too of which only the type was new."""
        seen, plan = self._job.seen, self._plan
        ours = [label for label, text in plan.edits.items() if value_of(settings, label) == text]
        return [label for label in ours if with_types or value_of(seen.settings, label) != plan.edits[label]]

    def _tidy_up(self, to_restore: list[str]) -> None:
        seen = self._job.seen
        values: Edits = {label: value_of(seen.settings, label) for label in to_restore}
        types = {label: old_type for label in to_restore if (old_type := value_of(seen.types, label))}
        write_settings(self._task, self._app, {**values, **self._proof.removal(), WAY_BACK: None}, types=types)

    def _read_back_former_identity(self) -> str:
        """Wait for Azure's new answers, since a run that came before them would take the references for broken."""
        settings = self._app.settings()
        held = [setting for setting in self._plan.identity.in_use if value_of(settings, setting.name) == setting.text]
        answers = await_live(self._task, self._app, held, read_statuses(self._app))
        down = [answer.label for answer in answers if not answer.resolved]
        return f" Even so, Azure does not yet say that {', '.join(down)} resolve." if down else ""
