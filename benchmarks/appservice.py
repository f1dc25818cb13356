"""App Service: new names against the floor and against az, and a run with nothing to do."""

from __future__ import annotations

from typing import Any

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from benchmarks.measure import Bench, Command, Targets, bench, show
from tests.support.peers import az_client

HOST_NAME, ISSUANCE = 6, 30  # seconds. The sandbox answers the write that binds at once


def _names(count: int) -> list[str]:
    return [f"n{n}.example.org" for n in range(count)]


def scenario(count: int, time_scale: float, live: bool = False) -> dict[str, Any]:
    """A web app, and right DNS at another provider for `count` names."""
    pairs = ((f"n{n} CNAME portal.azurewebsites.net", f"asuid.n{n} TXT {VERIFICATION_ID}") for n in range(count))
    app = {"name": "portal", "resource_group": "web", "domains": dict.fromkeys(_names(count) * live, "managed")}
    zone = [line for pair in pairs for line in pair]
    return {"time_scale": time_scale, "dns": {"example.org": zone}, "app_service": {"apps": [app]}}


def _role(at: Bench, count: int) -> Command:
    options = {"resource_group": "web", "app": "portal", "domains": _names(count)}
    variables = {f"appservice_https_{key}": value for key, value in options.items()}
    return at.playbook(roles=[{"role": "lastmile.cloud.appservice_https", **variables}])


def app_service_new(count: int = 20, time_scale: float = 1) -> Targets:
    with bench(scenario(count, time_scale)) as at:
        cost = at.measure(_role(at, count))
    show(f"App Service: {count} new names", cost)
    floor = (count * HOST_NAME + ISSUANCE) * time_scale  # an app takes one name at a time
    yield f"App Service, {count} new names: time over the floor", cost.wall / floor, 1.15
    yield f"App Service, {count} new names: requests for each", cost.requests / count, 5.5


def app_service_against_az(count: int = 20, time_scale: float = 0.1) -> Targets:
    with bench(scenario(count, time_scale)) as at:
        ours = at.measure(_role(at, count))
    show(f"App Service: {count} new names, a tenth of the delays", ours)
    with bench(scenario(count, time_scale)) as at:
        az = az_client(at.home, at.environment)
        script = (
            'az="$*"; for name in ' + " ".join(_names(count)) + "; do "
            "$az webapp config hostname add -g web --webapp-name portal --hostname $name; "
            "made=$($az webapp config ssl create -g web -n portal --hostname $name "
            "--query properties.thumbprint -o tsv); "
            "$az webapp config ssl bind -g web -n portal --ssl-type SNI --certificate-thumbprint $made; done"
        )
        theirs = at.measure(["sh", "-ec", script, "sh", *az.program], environment=az.environment)
        assert all(at.world.state()["app_service"]["apps"]["web/portal"]["domains"].values())
    show("The same with `az`", theirs)
    yield f"App Service, {count} new names: our time over az's", ours.wall / theirs.wall, 1


def app_service_live(count: int = 200) -> Targets:
    with bench(scenario(count, 1, live=True)) as at:
        cost = at.measure(_role(at, count))
    show(f"App Service: {count} live names", cost)
    yield f"App Service, {count} live names: requests", cost.requests, 6
    yield f"App Service, {count} live names: writes", cost.writes, 0


ROWS = (app_service_new, app_service_against_az, app_service_live)
