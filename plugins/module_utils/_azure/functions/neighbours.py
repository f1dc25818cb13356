"""The references that nobody named. Azure serves each from a cache, and any write makes it fetch them all again."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..._errors import CloudError, Failure
from ..._names import split_list
from ..._problems import Problem, by_cause, name_list
from ..._task import Task
from ..._wait import polls
from ..vault_access import by_vault, missing_grants, open_vault
from .api import FunctionApp, Site
from .options import is_temporary
from .references import CONNECTIONS, SETTINGS
from .status import ReferenceStatus, read_statuses

_OLD_STATUS_STAYS = 15  # seconds for which a list that has not changed may be from before the write
_NO_ANSWER = ("no_verdict", "timeout", "cloud_unavailable", "bad_credentials")


@dataclass
class Grants:
    missing: dict[str, Problem] = field(default_factory=dict)  # by label: the identity surely has none
    unknown: dict[str, str] = field(default_factory=dict)  # by label: why we can't tell


def check_grants(app: FunctionApp, statuses: Iterable[ReferenceStatus], site: Site | None = None) -> Grants:
    """Which of the references that resolve now would be denied at their next fetch. Only GETs."""
    secrets = {each.label: each.secret for each in statuses if each.resolved and each.secret}
    secrets = {label: secret for label, secret in secrets.items() if not is_temporary(label)}
    grants = Grants()
    site = site or (app.site() if secrets else None)
    if not site or not (principal := site.principal(site.reference_identity)):
        return grants
    for vault, names in by_vault(secrets.values()).items():
        held = {label: secret for label, secret in secrets.items() if secret.vault.lower() == vault}
        try:
            lacking = missing_grants(app.arm, open_vault(app.arm, vault), principal, names)
        except Failure as error:
            grants.unknown |= dict.fromkeys(held, str(error))
            continue
        for label, secret in held.items():
            if doubt := lacking.get(secret.name):
                grants.unknown[label] = doubt
            elif secret.name in lacking:
                grants.missing[label] = Problem(
                    "reference_at_risk",
                    f"{label} resolves only from Azure's cache: the app's identity has no grant on {secret.url}. "
                    "It will fail at the next write to the app, or within a day.",
                    f"Let {principal} read the secret with key_vault_access, and allow ten minutes for that to act.",
                )
    return grants


class Neighbours:
    """Looks at an app's references before a run's first write, and after its last."""

    def __init__(self, task: Task, app: FunctionApp, site: Site | None, named: Collection[str]) -> None:
        """`named` has the labels that the run replaces or removes."""
        self._task, self._app, self._site = task, app, site
        self._named = {label.lower() for label in named}
        self._allowed = allowed_names(task)
        self._kinds = [SETTINGS, CONNECTIONS]
        self._before = self._read()
        self._watched = [each for each in self._before.values() if self._matters(each)]
        self._others = [each for each in self._watched if each.label.lower() not in self._named]

    def refuse_risk(self, granting: Collection[str] = ()) -> bool:
        """Fail if a write would take a reference down. True if one lacks a grant that is among `granting`."""
        task = self._task
        if broken := [each.label for each in self._others if not each.resolved and not each.pending]:
            task.warn(f"Already unresolved on {self._app.label}: {name_list(broken)}. functionapp_kv_info says why.")
        grants = check_grants(self._app, self._others, self._site)
        for doubt in dict.fromkeys(grants.unknown.values()):
            labels = name_list(label for label, why in grants.unknown.items() if why == doubt)
            task.warn(f"Azure will fetch {labels} again, and it is not known whether the app still may. {doubt}")
        coming = {label.lower() for label in granting}
        if risks := {label: risk for label, risk in grants.missing.items() if label.lower() not in coming}:
            advice = "Nothing was changed. To write all the same, list them in allow_unresolved."
            raise Failure("reference_at_risk", f"{by_cause(risks, 1800)}\n{advice}")
        return bool(grants.missing)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Fail after the block, naming each reference that its writes took down."""
        try:
            yield
        except Failure as error:  # the references that were to be replaced are still in use
            if error.reason in _NO_ANSWER or not (broken := self._broken(self._watched)):
                raise
            raise Failure(error.reason, f"{by_cause(broken, 800)}\n{error}") from None
        if broken := self._broken(self._others):
            self._task.result["ready"] = False
            advice = "The change itself was made. Once the cause is cured, refresh: true makes Azure try again."
            raise Failure("reference_broken", f"{by_cause(broken, 1800)}\n{advice}")

    def _matters(self, status: ReferenceStatus) -> bool:
        label = status.label.lower()
        return not (is_temporary(label) or {label, status.name.lower()} & self._allowed)

    def _read(self) -> dict[str, ReferenceStatus]:
        statuses: dict[str, ReferenceStatus] = {}
        for kind in list(self._kinds):
            try:
                statuses |= read_statuses(self._app, kind)
            except CloudError as error:
                self._kinds.remove(kind)
                self._task.warn(f"The app's other references were not checked. {error}")
        return statuses

    def _broken(self, watched: Iterable[ReferenceStatus]) -> dict[str, Problem]:
        working = [each.label.lower() for each in watched if each.resolved]
        if not working or not self._app.refetched:
            return {}
        fresh, now = False, self._before
        for elapsed in polls(self._task.timeout()):
            now = self._read()
            fresh = fresh or now != self._before or elapsed >= _OLD_STATUS_STAYS
            # One that is not listed may be yet to show, or may have been removed meanwhile.
            unlisted = elapsed < _OLD_STATUS_STAYS and not now.keys() >= {*working}
            if fresh and not unlisted and not any(now[key].pending for key in working if key in now):
                break
        if unsure := [self._before[key].label for key in working if key not in now or now[key].pending]:
            self._task.warn(f"Azure has not said whether these still resolve: {name_list(unsure)}.")
        down = [now[key] for key in working if key in now and not now[key].resolved and not now[key].pending]
        return {each.label: each.problem().reworded(before="Down since this run's write:") for each in down}


@contextmanager
def sparing_references(task: Task, app: FunctionApp) -> Iterator[None]:
    """Wrap a write that may restart the app, such as appservice_cors's. Enter it only when a write is due.

    It fails with reference_at_risk before the block if a restart would take a Key Vault reference down, and with
    reference_broken after it if one did go down. In check mode it only looks before. It needs no further right.
    """
    neighbours = Neighbours(task, app, None, ())
    neighbours.refuse_risk()
    app.refetched = not task.check_mode
    with neighbours.watching():
        yield


def allowed_names(task: Task) -> set[str]:
    """In lower case. An entry may be one name with spaces in it, or several names."""
    given = [entry for entry in task.params.get("allow_unresolved", ()) if entry]
    return {name.strip().lower() for name in (*given, *split_list(given))}
