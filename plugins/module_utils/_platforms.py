"""Opens a front end of any platform as a source of names. Each platform's SDK is imported only when it is named."""

from __future__ import annotations

from collections.abc import Callable

from ansible.module_utils.basic import missing_required_lib

from ._errors import Failure, missing_packages
from ._https.places import Place, Platform
from ._https.source import Source
from ._task import Task


def open_source(task: Task, place: Place) -> Source:
    make = _opener(place.platform)
    if missing_packages:
        raise Failure("missing_package", missing_required_lib(", ".join(sorted(set(missing_packages)))))
    scope = {"subscription_id" if place.platform.is_azure else "project": place.scope} if place.scope else {}
    return make(task.elsewhere(**scope), place)


def _opener(platform: Platform) -> Callable[[Task, Place], Source]:
    if platform is Platform.CONTAINER_APPS:
        from ._azure.containerapps.source import OldContainerApp

        return OldContainerApp.read
    from ._azure.appservice.source import OldWebApp

    return OldWebApp
