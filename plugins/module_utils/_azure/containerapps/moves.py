"""take_from: finds the apps of the subscription that may hold the names, and takes them within an environment."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ..._errors import BadInput, CloudError
from ..._https.address import NameDns
from ..._https.front_end import Refusal
from ..._https.places import Place, Platform
from ..._patience import patience_for_undo
from ..._problems import name_list
from ..._task import Json, Task
from ..._wait import in_parallel
from ..arm import same_id
from .api import AppApi
from .entries import unproved
from .model import App, Source
from .observed import Observed
from .reader import Reader

Sources = Mapping[str, Source]  # by name, the app that holds it


def is_in_subscription(place: Place, api: AppApi) -> bool:
    """Whether it is one of the apps that a single list shows."""
    is_local = not place.scope or same_id(place.scope, api.arm.subscription)
    return place.platform is Platform.CONTAINER_APPS and is_local


def find_sources(
    task: Task, api: AppApi, observed: Observed, places: Sequence[Place], dns: Mapping[str, NameDns]
) -> list[Source]:
    """The apps that hold one of these names, or that its CNAME still leads to after a run was cut short."""
    apps = {app.id.lower(): app for place in places if (app := _find(task, api, observed, place))}
    apps.pop(observed.app.id.lower(), None)
    targets = {target for seen in dns.values() for target in seen.chain[:1]}
    involved = [app for app in apps.values() if app.fqdn in targets or not app.domains.keys().isdisjoint(dns)]
    environments = {observed.environment.id.lower(): observed.environment}
    for app in involved:
        if app.environment_id.lower() not in environments:
            environments[app.environment_id.lower()] = api.environment(app)
    return [Source(app, environments[app.environment_id.lower()]) for app in involved]


def _find(task: Task, api: AppApi, observed: Observed, place: Place) -> App | None:
    """A bare name is looked for in the app's own resource group first."""
    group = place.group or observed.app.group
    named = [app for app in (observed.app, *observed.neighbours) if same_id(app.name, place.name)]
    found = [app for app in named if same_id(app.group, group)]
    if not found and not place.group:
        found = named
    if len(found) > 1:
        groups = name_list(app.group for app in found)
        raise BadInput(
            f"take_from has {place.name}, and the resource groups {groups} each have such an app. Give group/name."
        )
    try:
        return found[0] if found else api.other(group, place.name).read_now()
    except CloudError as error:
        if error.status != 404:
            raise
        task.warn(f"take_from has the {place}, which does not exist.")
        return None


def not_yet_accepted(api: AppApi, app: App, names: Sequence[str]) -> dict[str, Refusal]:
    """The names that Azure's own check would not let `app` have. They must stay on their old app."""
    analyses = zip(names, in_parallel(api.analyse, names), strict=True)
    return {name: refusal for name, analysis in analyses if (refusal := unproved(name, analysis, app))}


@contextmanager
def released(task: Task, api: AppApi, reader: Reader, sources: Sources) -> Iterator[None]:
    """Take names off their apps for the block, which is to put them on ours. Any that it does not put there go back.

    Within an environment a name is on one app at a time. It is down meanwhile, so no write here is cut short.
    """
    if not sources:
        yield
        return
    taken: list[tuple[AppApi, dict[str, Json]]] = []
    with patience_for_undo(task):
        try:
            for source, names in _by_app(sources):
                old_app = api.other(source.app.group, source.app.name)
                taken.append((old_app, {name: source.app.domains[name] for name in names}))
                old_app.set_entries(dict.fromkeys(names))
            yield
        except Exception:
            _give_back(api, reader, taken)
            raise
        _give_back(api, reader, taken)


def _give_back(api: AppApi, reader: Reader, taken: Sequence[tuple[AppApi, dict[str, Json]]]) -> None:
    app = api.read()
    reader.note_app(app)
    for old_app, entries in taken:
        if stranded := {name: entry for name, entry in entries.items() if name not in app.domains}:
            old_app.set_entries(stranded)


def _by_app(sources: Sources) -> list[tuple[Source, list[str]]]:
    groups: dict[str, tuple[Source, list[str]]] = {}
    for name, source in sources.items():
        groups.setdefault(source.app.id, (source, []))[1].append(name)
    return list(groups.values())
