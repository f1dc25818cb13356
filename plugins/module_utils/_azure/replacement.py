"""The looks before and after one of the user's own certificates is replaced, on either service."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from .._errors import Failure
from .._https.verdict import Baseline, Inspector, Outcome, Verdict, Visits, warn_of_unproved
from .._problems import Problem, name_list
from .._task import Task
from .._wait import polls
from .uploads import CertificateOptions, Marks, Upload


class Lookout:
    """With visit: false it sees nothing, and only the marks tell what is trusted."""

    def __init__(self, task: Task, options: CertificateOptions, settling: float) -> None:
        self._task, self._options = task, options
        self._inspector = Inspector(options.allow_untrusted)
        self.seconds = min(settling, task.timeout())  # for the front ends to follow a write

    def before(self, visits: Visits) -> dict[str, Baseline]:
        return self._inspector.look_before(visits) if self._options.visit else {}

    def after(self, visits: Visits, before: Mapping[str, Baseline]) -> dict[str, Verdict]:
        """Warns of the names that are neither confirmed nor worse off."""
        verdicts = self._inspector.look_after(visits, before, self.seconds) if self._options.visit else {}
        warn_of_unproved(self._task, verdicts)
        return verdicts

    def must_stay_trusted(self, served: Iterable[str], before: Mapping[str, Baseline], old: Marks) -> list[str]:
        """The names that have a trusted certificate now. For one that can't be seen, the old one's mark says."""
        if self._options.allow_untrusted:
            return []
        return [name for name in served if (before[name].trusted if name in before else old.trusted)]

    def require_trust(self, upload: Upload, trusted_names: list[str]) -> None:
        """Before any write, refuse content that would cost these names their trust, or that no visitor could use."""
        problem = upload.distrust
        if problem is None or self._options.allow_untrusted:
            return
        if trusted_names:
            kept = f"Nothing was changed, as the certificate that now serves {name_list(trusted_names)} is trusted."
            raise Failure(problem.reason, f"{problem.found} {kept} {problem.cure}")
        if upload.lacks_public_intermediate:
            raise Failure(problem.reason, problem.message)
        self._task.warn(problem.message)

    def is_chain_new(self, upload: Upload, stored: Marks, visits: Visits) -> bool:
        """Whether to send a leaf that Azure holds once more, for its chain. A chain is never taken away."""
        if not upload.bundle.chain:
            return False
        if stored.chain:
            return stored.chain != upload.chain_mark
        seen = Inspector().look_before(visits) if self._options.visit else {}
        return not seen or not all(baseline.trusted for baseline in seen.values())

    def marks_for_new_chain(self, upload: Upload, before: Mapping[str, Baseline]) -> Marks:
        """Azure may keep the old chain. So where a visit can show it, leave no mark, and later runs will look."""
        marks = Marks.for_upload(upload)
        return replace(marks, chain="") if before and marks.trusted else marks

    def require_new_chain(self, upload: Upload, visits: Visits) -> None:
        """After a leaf was sent again with a trusted chain, fail unless the front ends come to serve it."""
        if upload.distrust or not self._options.visit:
            return
        untrusted: list[str] = []
        for _elapsed in polls(self.seconds, longest_pause=5):
            verdicts = self._inspector.look(visits, {})
            untrusted = [name for name, verdict in verdicts.items() if verdict.untrusted]
            if not untrusted:
                return
        raise Failure(
            "certificate_untrusted",
            f"Azure took the new chain, but still serves {name_list(untrusted)} one that is not trusted. Run again. "
            "If that does not help, have the certificate issued anew, and store it with its chain.",
        )


def worse_off(verdicts: Mapping[str, Verdict]) -> dict[str, Problem]:
    failed = {name: verdict.problem for name, verdict in verdicts.items() if verdict.outcome >= Outcome.WRONG}
    return {name: problem for name, problem in failed.items() if problem}


def with_outcome(problems: Mapping[str, Problem], outcome: str) -> dict[str, Problem]:
    """The problems, each saying what became of the change."""
    return {name: replace(problem, found=f"{problem.found} {outcome}") for name, problem in problems.items()}
