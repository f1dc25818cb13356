"""The writes to an app's names and bindings, where to visit them, and their undo."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from ..._errors import CloudError
from ..._https.visit import Visit
from ..._problems import Problem
from ..._task import Json, Task
from ..._wait import converge
from .api import AppService
from .model import App

SETTLING = 300  # seconds that the front ends get to serve a new binding. Microsoft gives no figure


def about_one_name(error: CloudError) -> bool:
    return error.status not in (401, 403) and error.code not in (
        "ResourceNotFound",
        "ResourceGroupNotFound",
        "ScopeLocked",
    )


def visit_for(app: App, name: str) -> Visit:
    """Where to ask for a name, and the certificate that it should show."""
    binding = app.bindings.get(name)
    host = (binding.address if binding else "") or app.address or app.fqdn
    return Visit(host, name, thumbprints=(binding.thumbprint,) if binding and binding.thumbprint else ())


class Bindings:
    """An app takes one write at a time, so each waits for the last. `app` is always as last read."""

    def __init__(self, task: Task, api: AppService, app: App) -> None:
        self._task, self._api, self.app = task, api, app

    def read(self) -> App:
        self.app = self._api.app(self.app.place)
        return self.app

    def add(self, name: str, thumbprint: str, follows_another: bool = False) -> None:
        """The read-back of one name's write serves as the first read of a name that `follows_another` at once."""
        self._converge(
            lambda app: None if name in app.bindings else name,
            lambda app, _name: self._api.add_name(app.place, name, thumbprint),
            follows_another,
        )

    def drop(self, names: Iterable[str]) -> None:
        for position, name in enumerate(names):
            self._converge(
                lambda app: app.bindings[name].wire["name"] if name in app.bindings else None,  # noqa: B023
                lambda app, spelt: self._api.delete_name(app.place, spelt),
                follows_another=position > 0,
            )

    def bind(self, thumbprints: Mapping[str, str]) -> dict[str, Problem]:
        """One write, which changes thumbprints in place. Returns the names that Azure refuses."""

        def plan(app: App) -> list[Json] | None:
            due = ((app.bindings[name], wanted) for name, wanted in thumbprints.items() if name in app.bindings)
            new = {each.wire["name"]: each.with_thumbprint(wanted) for each, wanted in due if each.thumbprint != wanted}
            return [new.get(state["name"], state) for state in app.states] if new else None

        try:
            converge(
                self._task,
                str(self.app.place),
                self.read,
                plan,
                lambda app, new: self._api.patch_bindings(app.place, new),
            )
        except CloudError as error:
            if not about_one_name(error):
                raise
            names = list(thumbprints)
            if len(names) == 1:
                return {names[0]: Problem(error.reason, str(error))}
            # One bad name gets the whole write refused, so look for it by halves.
            halves = names[: len(names) // 2], names[len(names) // 2 :]
            first, second = (self.bind({name: thumbprints[name] for name in half}) for half in halves)
            return first | second
        return {}

    def restore(self, earlier: Mapping[str, str | None]) -> dict[str, Problem]:
        """Give names their earlier thumbprints, and take off those that had None. Returns those that Azure refuses."""
        self.drop(name for name, thumbprint in earlier.items() if thumbprint is None)
        rebound = {name: thumbprint for name, thumbprint in earlier.items() if thumbprint is not None}
        return self.bind(rebound) if rebound else {}

    def _converge(
        self, plan: Callable[[App], str | None], write: Callable[[App, str], None], follows_another: bool
    ) -> None:
        just_read = self.app if follows_another else None
        converge(self._task, str(self.app.place), self.read, plan, write, just_read=just_read)
