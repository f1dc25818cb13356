"""Plans remove_map: detach the map, let that spread, then delete its entries and the map. Pure."""

from __future__ import annotations

from collections.abc import Sequence

from ..._errors import Failure
from ..._https.front_end import Action
from ..._problems import Problem, name_list
from ..compute.model import HTTPS, SSL, Proxy
from .model import MAPS, PRIMARY, Verb, Write, entry_deletion
from .observed import Observed
from .proxies import require_writable
from .steps import Job, to_await, to_write


def check_way_back(observed: Observed) -> None:
    """Refuse, before any write, a detachment that would take down a name which was not asked to go."""
    contents, wanted = observed.contents, observed.wanted
    unnamed = [proxy.key for proxy in observed.attached if proxy.key not in wanted.proxies]
    unseen = [key for name in contents.ssl_proxies if (key := f"{SSL}/{name}") not in observed.compute.proxies]
    if unnamed or unseen:
        found = f"The map {contents.map} is attached to {name_list([*unnamed, *unseen])}."
        cure = "To have it detached from an HTTPS proxy, name that in target_https_proxies."
        raise Failure("map_in_use", f"{found} {cure}")
    for proxy in observed.attached:
        _require_classic_certificates(observed, proxy)
        require_writable(proxy)


def plan_way_back(observed: Observed) -> Job | None:
    """The next step. The entries serve until the detachment has reached every front end."""
    contents = observed.contents
    if not contents.exists:
        return None
    problem = Problem("leaving", f"The map {contents.map} has yet to be removed.")
    if observed.attached:
        return to_write(Action.REMOVE, problem, *detaching(observed.attached, observed))
    if not contents.entries:
        return to_write(Action.REMOVE, problem, Write(Verb.DELETE, MAPS, contents.map))
    if observed.still_on_map is None:
        return to_await(Action.REMOVE, problem, drained_at(observed))
    if observed.still_on_map:
        found = "The map is detached, but the load balancer does not yet serve its classic certificate for"
        lagging = Problem("certificate_spreading", f"{found} {name_list(observed.still_on_map)}.", "Run again.")
        return to_await(Action.REMOVE, lagging)
    return to_write(Action.REMOVE, problem, *map(entry_deletion, contents.entries.values()))


def detaching(proxies: Sequence[Proxy], observed: Observed) -> list[Write]:
    return [Write(Verb.UPDATE, HTTPS, proxy.name, used=(observed.contents.map,)) for proxy in proxies]


def drained_at(observed: Observed) -> float:
    return observed.last_switch + observed.wanted.drain_time


def names_going_back(observed: Observed) -> list[str]:
    """The map's names that classic certificates are to serve at every proxy."""
    names = observed.contents.names
    return [name for name in names if all(observed.classic_covers(proxy, name) for proxy in observed.proxies)]


def _require_classic_certificates(observed: Observed, proxy: Proxy) -> None:
    staying = [name for name in _served_by_the_map(observed) if name not in observed.wanted.domains]
    found = f"Without the map, {proxy.name} would have no valid certificate"
    if lost := [name for name in staying if not observed.classic_covers(proxy, name)]:
        cure = "Attach a classic certificate that is valid for those names, or list them in domains to remove them."
        raise Failure("no_classic_certificate", f"{found} for {name_list(lost, 1200)}. {cure}")
    if not observed.valid_classic(proxy):
        raise Failure("no_classic_certificate", f"{found}. Attach a classic certificate that is valid.")


def _served_by_the_map(observed: Observed) -> list[str]:
    contents = observed.contents
    primary = contents.by_name.get(PRIMARY)
    by_primary = [name for certificate in contents.carried_by(primary) for name in certificate.domains]
    names = dict.fromkeys([*contents.names, *by_primary])
    return [name for name in names if contents.good_for(name, contents.entry_for(name) or primary, observed.now)]
