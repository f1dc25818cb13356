"""Reads the front ends of a list. One that can't be read holds up no other."""

from __future__ import annotations

from collections.abc import Mapping

from ansible.module_utils.basic import missing_required_lib

from .._errors import Failure, missing_packages
from .._https.places import Place, Platform
from .._task import Json, Task
from .._wait import in_parallel
from .front import Front


def front_type(platform: Platform) -> type[Front]:
    """Imported late, so that a list needs only the SDKs of its own platforms."""
    kind: type[Front]
    if platform is Platform.CONTAINER_APPS:
        from .platforms.container_apps import ListedContainerApp as kind
    elif platform is Platform.APP_SERVICE:
        from .platforms.app_service import ListedWebApp as kind
    elif platform is Platform.APPLICATION_GATEWAY:
        from .platforms.gateway import ListedGateway as kind
    else:
        from .platforms.certificate_map import ListedMap as kind
    require_packages()
    return kind


def require_packages() -> None:
    if missing_packages:
        raise Failure("missing_package", missing_required_lib(", ".join(sorted(set(missing_packages)))))


def scope_option(place: Place) -> Json:
    """Nothing for a blank cell, which means the subscription or project of the credentials."""
    return {"subscription_id" if place.platform.is_azure else "project": place.scope} if place.scope else {}


def read_fronts(task: Task, places: Mapping[str, Place]) -> dict[str, Front | Failure]:
    """By host, in the order given."""
    kinds = {platform: front_type(platform) for platform in {place.platform for place in places.values()}}
    groups: dict[tuple[Platform, str, str], dict[str, Place]] = {}
    for host, place in places.items():
        groups.setdefault((place.platform, place.scope, place.group.lower()), {})[host] = place

    def read_group(group: dict[str, Place]) -> dict[str, Front | Failure]:
        first = next(iter(group.values()))
        try:
            read = kinds[first.platform].reader(task.elsewhere(**scope_option(first)), list(group.values()))
        except Failure as error:
            return dict.fromkeys(group, error)

        def read_one(place: Place) -> Front | Failure:
            try:
                return read(place)
            except Failure as error:
                return error

        return dict(zip(group, in_parallel(read_one, group.values(), 4), strict=True))

    found = {host: front for part in in_parallel(read_group, groups.values()) for host, front in part.items()}
    return {host: found[host] for host in places}
