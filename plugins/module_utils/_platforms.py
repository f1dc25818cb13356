"""Opens a front end of any platform as a source of names. Each platform's SDK is imported only when it is named."""

from __future__ import annotations

from collections.abc import Callable

from ._errors import require_packages
from ._https.places import Place, Platform
from ._https.source import Source
from ._task import Task


def open_source(task: Task, place: Place) -> Source:
    make = _opener(place.platform)
    require_packages()
    scope = {"subscription_id" if place.platform.is_azure else "project": place.scope} if place.scope else {}
    return make(task.elsewhere(**scope), place)


def _opener(platform: Platform) -> Callable[[Task, Place], Source]:
    if platform is Platform.CONTAINER_APPS:
        from ._azure.containerapps.source import OldContainerApp

        return OldContainerApp.read
    if platform is Platform.APP_SERVICE:
        from ._azure.appservice.source import OldWebApp

        return OldWebApp
    if platform is Platform.APPLICATION_GATEWAY:
        from ._azure.gateway.source import OldGateway

        return OldGateway
    from ._gcp.certmap.source import OldCertificateMap

    return OldCertificateMap
