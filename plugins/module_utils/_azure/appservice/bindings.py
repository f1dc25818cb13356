"""The writes to an app's names and bindings, the visit that follows them, and their undo."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ..._errors import CloudError, Failure
from ..._https.visit import Prober, Shown, Silence, Visit, confirm, doubt, wrong_certificate
from ..._problems import Problem, name_list
from ..._task import Json, Task
from ..._wait import PATIENCE, converge, polls, wait_for
from .api import AppService
from .model import App

SETTLING = 300  # seconds that the front ends get to serve a new binding. Microsoft gives no figure


def about_one_name(error: CloudError) -> bool:
    return error.status not in (401, 403) and error.code not in (
        "ResourceNotFound",
        "ResourceGroupNotFound",
        "ScopeLocked",
    )


@dataclass
class Visited:
    wrong: dict[str, Problem] = field(default_factory=dict)
    stale: list[str] = field(default_factory=list)  # still served another certificate, though a valid one


class Bindings:
    """An app takes one write at a time, so each waits for the last. `app` is always as last read."""

    def __init__(self, task: Task, api: AppService, app: App) -> None:
        self._task, self._api, self.app = task, api, app

    def read(self) -> App:
        self.app = self._api.app(self.app.place)
        return self.app

    def add(self, name: str, thumbprint: str) -> None:
        self._converge(
            lambda app: None if name in app.bindings else name,
            lambda app, _name: self._api.add_name(app.place, name, thumbprint),
        )

    def drop(self, names: Iterable[str]) -> None:
        for name in names:
            self._converge(
                lambda app: app.bindings[name].wire["name"] if name in app.bindings else None,  # noqa: B023
                lambda app, spelt: self._api.delete_name(app.place, spelt),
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

    def visit_for(self, name: str) -> Visit:
        """Where to ask for a name, and the certificate that it should show."""
        binding = self.app.bindings.get(name)
        host = (binding.address if binding else "") or self.app.address or self.app.fqdn
        return Visit(host, name, thumbprints=(binding.thumbprint,) if binding and binding.thumbprint else ())

    def confirm(self, before: App, names: Iterable[str]) -> Visited:
        """Visit those of `names` whose certificate has changed since `before`, and put back any that is wrong."""
        old = {name: binding.thumbprint for name, binding in before.bindings.items()}
        now = {name: binding.thumbprint for name, binding in self.app.bindings.items()}
        visited = self.visit(name for name in names if now.get(name) and now[name] != old.get(name))
        undo = {name: old.get(name) for name in visited.wrong}
        stuck = wait_for(lambda: self._undo(undo), "an undo", max(self._task.timeout(), PATIENCE)) if undo else {}
        for name, problem in visited.wrong.items():
            outcome = f"It could not be undone. {stuck[name].found}" if name in stuck else "It was undone."
            visited.wrong[name] = Problem(
                problem.reason, f"{problem.found} The binding was made. {outcome}", problem.cure
            )
        return visited

    def visit(self, names: Iterable[str]) -> Visited:
        """An earlier certificate that is still valid passes any check, so first wait for the front ends to drop it."""
        app, task = self.app, self._task
        host = app.text("inboundIpAddress") or app.fqdn
        stale = visits = [Visit(app.bindings[name].wire.get("virtualIP") or host, name) for name in names]
        if not visits or not task.params["visit"]:
            return Visited()

        def is_stale(name: str, answer: Shown | Silence) -> bool:
            valid = not (wrong_certificate(name, answer) or doubt(answer))
            return valid and isinstance(answer, Shown) and answer.thumbprint != app.bindings[name].thumbprint

        prober = Prober()
        for _elapsed in polls(min(SETTLING, task.timeout()), 5):
            answers = zip(stale, prober.ask_all(stale), strict=True)
            if not (stale := [visit for visit, answer in answers if is_stale(visit.name, answer)]):
                break
        visited = Visited(confirm(task, visits, SETTLING), [visit.name for visit in stale])
        if stale:
            task.warn(f"The front ends still serve an earlier, valid certificate for {name_list(visited.stale)}.")
        return visited

    def _undo(self, earlier: Mapping[str, str | None]) -> dict[str, Problem] | None:
        """None if the app is still busy, so that a short wait_timeout never leaves a name down."""
        try:
            return self.restore(earlier)
        except Failure as error:
            if error.reason not in ("timeout", "cloud_unavailable"):
                raise
            return None

    def _converge(self, plan: Callable[[App], str | None], write: Callable[[App, str], None]) -> None:
        converge(self._task, str(self.app.place), self.read, plan, write)
