"""Tries a Key Vault secret before it replaces a certificate in use.

Only Azure can read the secret. Stored beside the old one, it shows its names and dates. Only a visit shows its chain,
so one name is bound to it for a moment.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from datetime import datetime, timezone

from ..._errors import CloudError, Failure, TimedOut
from ..._https.verdict import Baseline, Outcome
from ..._patience import patience_for_undo
from ..._task import Json, Task
from ..._wait import wait_for
from ..replacement import Lookout, with_outcome, worse_off
from . import conditions
from .model import App, Certificate, trial_name
from .shelf import Shelf, names_with, require_provisioned


class Trial:
    def __init__(self, task: Task, shelf: Shelf, lookout: Lookout, name: str) -> None:
        self._task, self._shelf, self._lookout, self._name = task, shelf, lookout, name

    def prove(self, link: Json, old: Certificate, before: Mapping[str, Baseline]) -> None:
        """Fail unless the linked certificate can serve the names of `old` as well as that does."""
        name = trial_name(self._name)
        trial = self._shelf.put(name, link, is_resent=True)
        trial = trial or wait_for(lambda: self._shelf.read(name)[0], f"the certificate {name}", self._task.timeout())
        try:
            require_provisioned(self._name, trial)
            self._require_fit(trial, old)
            self._require_trust(trial, old, {name: gave for name, gave in before.items() if gave.trusted})
        finally:
            self.end(trial, old)

    def end(self, trial: Certificate, old: Certificate | None) -> None:
        """Bind its name to the old certificate again, and delete it. Under a lock it stays, with a warning."""
        with patience_for_undo(self._task):
            for app in self._apps():
                if old and (names := names_with(trial, app)):
                    self._bind(app, names, old)
        try:
            self._shelf.api.delete_certificate(trial)
        except CloudError as error:
            if not error.is_protected and error.code != "CertificateInUse":
                raise
            self._task.warn(f"The certificate {trial.name} is no longer needed, but stays. {error}")

    def _require_fit(self, trial: Certificate, old: Certificate) -> None:
        now = datetime.fromtimestamp(time.time(), timezone.utc)
        for name in self._shelf.served_by(old):
            if problem := conditions.to_binding(name, trial, now):
                found = problem.found.replace(trial.name, "in Key Vault")
                raise Failure(problem.reason, f"{found} The certificate {self._name} serves that name, so it was kept.")

    def _require_trust(self, trial: Certificate, old: Certificate, trusted: Mapping[str, Baseline]) -> None:
        if not trusted:
            return
        app, name = self._choose_name(old, trusted)
        try:
            self._bind(app, [name], trial)
        except Failure:  # the write may yet land, and `end` must know
            with patience_for_undo(self._task):
                self._shelf.note(self._shelf.api.at(app.id).read())
            raise
        if trial.text("thumbprint") == old.text("thumbprint"):  # nothing tells the two apart but time
            time.sleep(self._lookout.seconds)
        verdicts = self._lookout.after(self._shelf.visits(trial), trusted)
        kept = f"The certificate in Key Vault failed its trial, so {self._name} was kept."
        self._task.fail_on(with_outcome(worse_off(verdicts), kept))
        if any(verdict.outcome is Outcome.STALE for verdict in verdicts.values()):
            raise TimedOut(f"The front ends did not show the new certificate in time. {kept} Run again.")

    def _choose_name(self, old: Certificate, trusted: Mapping[str, Baseline]) -> tuple[App, str]:
        for app in self._apps():
            for name in names_with(old, app):
                if name in trusted:
                    return app, name
        raise Failure(
            "certificate_untrusted",
            f"Only HTTP routes use the certificate {self._name}, so no name can try the chain of the one in Key Vault. "
            "Check that chain yourself, and set allow_untrusted.",
        )

    def _bind(self, app: App, names: list[str], certificate: Certificate) -> None:
        entries = {name: {**app.domains[name], "certificateId": certificate.id} for name in names}
        self._shelf.note(self._shelf.api.at(app.id).set_entries(entries))

    def _apps(self) -> list[App]:
        return [holder for holder in self._shelf.holders if isinstance(holder, App)]
