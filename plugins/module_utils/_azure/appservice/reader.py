"""Reads what the plan needs of one app, and keeps it between looks."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property

from ..._problems import Problem, name_list
from ..._task import Task
from ..._wait import in_parallel
from ..arm import Arm, same_id
from .api import AppService, Search, place_of, unless_refused
from .bindings import Bindings
from .model import App, Certificate
from .observed import Observed
from .own_certificate import generations


class Reader:
    def __init__(self, task: Task, holders: dict[str, str]) -> None:
        """`holders` is kept from pass to pass, so that Azure is asked about each name once in a run."""
        place = place_of(task)
        self.api = AppService(Arm(task))
        self.bindings = Bindings(task, self.api, self.api.app(place))
        self._holders = holders
        self._certificates: dict[str, Certificate] = {}
        self._chosen: Certificate | None = None

    @property
    def app(self) -> App:
        return self.bindings.app

    def observed(self) -> Observed:
        return Observed(self.app, time.time(), list(self._certificates.values()), self._holders, self._chosen)

    def read_certificates(self, search: Search | None = None) -> None:
        """One that a later list leaves out stays known."""
        for certificate in self.api.certificates(self.app, search):
            self.note(certificate)

    def note(self, certificate: Certificate) -> None:
        if self.app.sees(certificate):
            self._certificates[certificate.id.lower()] = certificate

    def forget(self, certificate: Certificate) -> None:
        self._certificates.pop(certificate.id.lower(), None)

    def choose(self, given: str) -> Problem | None:
        """Find the certificate that the user named. Returns a problem if it is not there, and plans as if it were.

        Of a replaced certificate's generations, it is the one in use here, else the newest.
        """
        known = list(self._certificates.values())
        exact = [found for found in known if same_id(found.id, given) or same_id(found.thumbprint, given)]
        used = {binding.thumbprint for binding in self.app.bindings.values()}
        if candidates := exact or generations(given.rpartition("/")[2], known):
            self._chosen = max(candidates, key=lambda found: (found.thumbprint in used, found.text("issueDate")))
            return None
        self._chosen = Certificate.unlisted("unknown", given)
        own = name_list(certificate.name for certificate in known if not certificate.subject) or "none"
        found = f"The {self.app.place} can see no certificate {given}. Those of your own that it can see: {own}."
        return Problem("certificate_not_found", found, "Store it with appservice_certificate.")

    def read_holders(self, names: Sequence[str]) -> None:
        """Ask Azure about each name that this app lacks. It knows of apps that we may not list."""

        def holder(name: str) -> str:
            found = unless_refused(lambda: self.api.analyse(self.app.place, name), 400, 403, 409) or {}
            other = found.get("conflictingAppResourceId") or "an app of another subscription"
            return other if found.get("hasConflictOnScaleUnit") else ""

        new = [name for name in names if name not in self.app.bindings and name not in self._holders]
        self._holders.update(zip(new, in_parallel(holder, new), strict=True))

    def holder(self, name: str) -> str:
        return self._holders.get(name, "")

    def note_holder(self, name: str, app_id: str) -> None:
        """This run has given the name to that app, or with no id has taken it off."""
        self._holders[name] = app_id

    @cached_property
    def neighbours(self) -> list[App] | None:
        """The subscription's other apps, and this one's slots. None if we may not know."""
        found = unless_refused(lambda: [*self.api.apps(), *self.api.slots(self.app)], 403)
        return found and [app for app in found if not same_id(app.id, self.app.id)]
