"""The references that nobody named. Azure serves each from a cache, and any write makes it fetch them all again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from ..._errors import CloudError, Failure, TimedOut, Transient
from ..._problems import Problem, by_cause, name_list
from ..._task import Task
from ..._wait import polls
from .api import FunctionApp
from .forecast import Forecast, Secrets, Vaults
from .model import Site
from .options import is_temporary
from .references import Kind, is_among
from .status import ReferenceStatus, read_statuses

_OLD_STATUS_STAYS = 15  # seconds for which a list that has not changed may be from before the write


@contextmanager
def sparing_references(task: Task, app: FunctionApp) -> Iterator[None]:
    """Wrap a write that may restart the app, such as appservice_cors's. Enter it only when a write is due.

    It fails with reference_at_risk before the block if a restart would take a Key Vault reference down, and with
    reference_broken after it if one did go down. In check mode it only looks before. What it may not read is a warning.
    """
    neighbours = Neighbours(task, app, Vaults(app.arm))
    refuse(cached_only(neighbours.forecast(neighbours.others)), "Nothing was changed.")
    app.refetched = not task.check_mode
    with neighbours.watching():
        yield


@dataclass(frozen=True)
class Grants:
    missing: dict[str, Problem]  # by label


def check_grants(app: FunctionApp, statuses: Iterable[ReferenceStatus]) -> Grants:
    """Which of the references that resolve now would surely be denied at their next fetch. Only GETs."""
    secrets = _resolved_secrets(statuses)
    site = app.site() if secrets else None
    if site is None or site.reference_principal is None:
        return Grants({})
    return Grants(cached_only(Vaults(app.arm).forecast_grants(secrets, site.reference_principal, site.principals)))


def cached_only(forecast: Forecast) -> dict[str, Problem]:
    """The problem of each reference that resolves today, and that `forecast` says will not at its next fetch."""
    problems = {}
    for label, cause in forecast.failing.items():
        found = f"{label} resolves only from Azure's cache: {cause}. It will fail at the next write, or within a day."
        if label in forecast.unusable:
            cure = "Enable or recover the secret, or point the setting at another."
        else:
            cure = f"Let {forecast.principal} read it with key_vault_access, and allow ten minutes for that to act."
        problems[label] = Problem("reference_at_risk", found, cure)
    return problems


def refuse(
    risks: Mapping[str, Problem],
    advice: str = "Nothing was changed. To write all the same, list them in allow_unresolved.",
) -> None:
    """Fail, if a write would take any reference down."""
    if risks:
        raise Failure("reference_at_risk", f"{by_cause(risks, 1800)}\n{advice}".strip())


class Neighbours:
    """Looks at an app's references before a run's first write, and after its last."""

    def __init__(
        self,
        task: Task,
        app: FunctionApp,
        vaults: Vaults,
        site: Site | None = None,
        named: Collection[str] = (),
        allowed: Collection[str] = (),
    ) -> None:
        """`named` has the labels that the run replaces or removes, and `allowed` the names that may stop resolving."""
        self._task, self._app, self._vaults, self._site = task, app, vaults, site
        self._kinds = list(Kind)
        self._before = self._read()
        watched = [status for status in self._before.values() if _matters(status.label, allowed)]
        keys = {label.lower() for label in named}
        self.named = [status for status in watched if status.label.lower() in keys]
        self.others = [status for status in watched if status.label.lower() not in keys]
        if down := [status.label for status in self.others if status.failed]:
            task.warn(f"Already unresolved on {app.label}: {name_list(down)}. functionapp_kv_info says why.")

    def forecast(self, statuses: Iterable[ReferenceStatus]) -> Forecast:
        """What the next fetch will do to those of `statuses` that resolve. Warns of what can't be told."""
        secrets = _resolved_secrets(statuses)
        if not secrets:
            return Forecast()
        site = self._site or self._app.site()
        if site.reference_principal is None:
            return Forecast()
        forecast = self._vaults.forecast(secrets, site.reference_principal, site.principals)
        for labels, doubt in forecast.doubted():
            self._task.warn(f"Azure will fetch {labels} again, and it is not known whether the app still may. {doubt}")
        return forecast

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Fail after the block, naming each reference that its writes took down."""
        try:
            yield
        except (TimedOut, Transient):  # waiting for Azure a second time would tell no more
            raise
        except Failure as error:
            broken = {}
            with suppress(Failure):  # the first error says more than a look that fails too
                broken = self._broken([*self.named, *self.others])  # those that were to be replaced are still in use
            if not broken:
                raise
            raise Failure(error.reason, f"{by_cause(broken, 800)}\n{error}") from None
        if broken := self._broken(self.others):
            self._task.result["ready"] = False
            advice = (
                "The change itself was made. Once the cause is cured, functionapp_kv_settings with refresh: true "
                "makes Azure try again."
            )
            raise Failure("reference_broken", f"{by_cause(broken, 1800)}\n{advice}")

    def _read(self) -> dict[str, ReferenceStatus]:
        """The statuses, by lower-case label. A list that we may not read is not asked for again."""
        statuses: dict[str, ReferenceStatus] = {}
        for kind in list(self._kinds):
            try:
                statuses |= read_statuses(self._app, kind)
            except CloudError as error:
                self._kinds.remove(kind)
                self._task.warn(f"The app's other references were not checked. {error}")
        return statuses

    def _broken(self, watched: Iterable[ReferenceStatus]) -> dict[str, Problem]:
        """Those of `watched` that resolved before the run's writes, and fail after them."""
        working = [status.label.lower() for status in watched if status.resolved]
        if not working or not self._app.refetched:
            return {}
        answers = self._await_answers(working)
        if unanswered := [self._before[key].label for key in working if key not in answers]:
            self._task.warn(f"Azure has not said whether these still resolve: {name_list(unanswered)}.")
        down = [status for status in answers.values() if status.failed]
        return {status.label: status.problem().reworded(before="Down since this run's write:") for status in down}

    def _await_answers(self, keys: list[str]) -> dict[str, ReferenceStatus]:
        """Azure's verdict since the write on each of `keys`. One that has none by the deadline is left out."""
        listed: dict[str, ReferenceStatus] = {}
        has_changed = False
        for elapsed in polls(self._task.timeout()):
            statuses = self._read()
            listed = {key: statuses[key] for key in keys if key in statuses}
            has_changed = has_changed or statuses != self._before
            # One that is not listed may be yet to show, or may have been removed meanwhile.
            is_complete = len(listed) == len(keys)
            is_current = (has_changed and is_complete) or elapsed >= _OLD_STATUS_STAYS
            if is_current and not any(status.pending for status in listed.values()):
                break
        return {key: status for key, status in listed.items() if not status.pending}


def _matters(label: str, allowed: Collection[str]) -> bool:
    return not is_temporary(label) and not is_among(label, allowed)


def _resolved_secrets(statuses: Iterable[ReferenceStatus]) -> Secrets:
    working = [status for status in statuses if status.resolved and not is_temporary(status.label)]
    return {status.label: status.secret for status in working if status.secret}
