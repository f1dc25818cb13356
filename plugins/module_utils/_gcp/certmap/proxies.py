"""Plans the switch of a proxy from its classic certificates to the map. Pure.

A proxy with a map ignores its classic certificates, and Google accepts any map, an empty one too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._errors import Failure
from ..._names import covers, wildcard_over
from ..._problems import name_list
from ..compute.conditions import proxy_problem
from ..compute.model import HTTPS, Proxy
from .model import PRIMARY, Entry, Verb, Write, last_part
from .observed import Observed


@dataclass(frozen=True)
class Switch:
    writes: tuple[Write, ...] = ()  # for the proxies that may get the map now
    lacking: tuple[str, ...] = ()  # the names without whose entries a proxy must not get it
    until: float = 0.0  # when the entries will have settled


def check_attachment(observed: Observed) -> None:
    """Refuse, before any write, a switch that would take a name down or could never be finished."""
    for proxy in observed.unattached:
        require_writable(proxy)
        if other := last_part(proxy.certificate_map):
            found = f"{proxy.name} has the certificate map {other}, and a proxy takes only one."
            raise Failure("other_map", f"{found} Set name to {other}.")
        if dropped := [name for name in classic_names(observed, proxy) if not _is_provided_for(name, observed)]:
            raise Failure(
                "classic_name_unlisted",
                f"The classic certificates of {proxy.name} serve {name_list(dropped, 1200)}, which the map would not. "
                "A proxy with a map ignores them. Add those names to domains, or first take them off the certificates.",
            )
    _primary_name(observed)


def require_writable(proxy: Proxy) -> None:
    """Raise if a controller owns the proxy, or it lists certificates of Certificate Manager itself."""
    if problem := proxy_problem(replace(proxy, certificate_map="")):
        raise Failure(problem.reason, problem.message)


def classic_names(observed: Observed, proxy: Proxy) -> list[str]:
    """Also those that a classic wildcard serves, and that an entry of their own would take from the map's wildcard."""
    named = [name for certificate in observed.valid_classic(proxy) for name in certificate.domains]
    wildcards = {name for name in named if name.startswith("*.")}
    beneath = [name for name in observed.contents.names if wildcard_over(name) in wildcards]
    return list(dict.fromkeys([*named, *beneath]))


def plan_switch(observed: Observed, primary_ready: bool) -> Switch:
    contents, now = observed.contents, observed.now
    has_active_entry = any(entry.active for entry in contents.entries.values())
    writes, lacking, until = [], [], 0.0
    for proxy in observed.unattached:
        needed = _entries_needed(observed, proxy)
        unready = [label for label, name, entry in needed if not contents.serves(name, entry, now)]
        if unready or not primary_ready:
            lacking += unready if primary_ready else [*unready, PRIMARY]
        elif (settled := _settled_at(observed, needed)) > now:
            until = max(until, settled)
        elif has_active_entry:
            writes.append(Write(Verb.UPDATE, HTTPS, proxy.name, uses=(contents.map,)))
    return Switch(tuple(writes), tuple(dict.fromkeys(lacking)), until)


class _Need(NamedTuple):
    label: str  # how it is told to the user
    name: str  # to be served
    entry: Entry | None  # that would serve it


def _entries_needed(observed: Observed, proxy: Proxy) -> list[_Need]:
    contents = observed.contents
    needed = [_Need(name, name, contents.entry_for(name)) for name in classic_names(observed, proxy)]
    if observed.valid_classic(proxy) and (first := _primary_name(observed)):
        needed.append(_Need(PRIMARY, first, contents.by_name.get(PRIMARY)))
    return needed


def _settled_at(observed: Observed, needed: Sequence[_Need]) -> float:
    return max((entry.updated + observed.wanted.settle_time for _label, _name, entry in needed if entry), default=0.0)


def _is_provided_for(name: str, observed: Observed) -> bool:
    """Whether the map serves the name once the run is over."""
    wanted, contents = observed.wanted, observed.contents
    if name in wanted.domains:
        return True
    if wildcard_over(name) in wanted.domains and name not in contents.by_name:
        return True
    entry = contents.entry_for(name)
    if entry is None or (wanted.purge and entry.name not in wanted.domains):
        return False
    return contents.good_for(name, entry, observed.now) is not None


def _primary_name(observed: Observed) -> str | None:
    """A name that clients without SNI get today, and that the PRIMARY entry must go on serving."""
    firsts = observed.first_classic()
    names_by_proxy = [certificate.domains for certificate in firsts if certificate.domains]
    if not names_by_proxy:
        return observed.wanted.domains[0] if firsts else None
    entry = observed.contents.by_name.get(PRIMARY)
    fitting = _served_by(entry, observed, names_by_proxy) if entry else _shared(names_by_proxy)
    if fitting:
        return fitting[0]
    today = " or ".join(dict.fromkeys(certificate.name for certificate in firsts))
    raise Failure(
        "primary_mismatch",
        f"Clients without SNI get {today} today, and the map's one PRIMARY entry "
        f"{'does not' if entry else 'could not'} match that. Give it a certificate for a name of each proxy's first "
        "certificate, or use a map for each proxy.",
    )


def _shared(names_by_proxy: Sequence[Sequence[str]]) -> list[str]:
    """The first proxy's names that every proxy has."""

    def is_everywhere(name: str) -> bool:
        return all(any(covers(own, name) for own in names) for names in names_by_proxy)

    return list(filter(is_everywhere, names_by_proxy[0]))


def _served_by(entry: Entry, observed: Observed, names_by_proxy: Sequence[Sequence[str]]) -> list[str]:
    """The first proxy's names that the entry has, if it has a name of every proxy."""

    def is_covered(name: str) -> bool:
        return any(certificate.covers(name) for certificate in observed.contents.carried_by(entry))

    covered = [list(filter(is_covered, names)) for names in names_by_proxy]
    return covered[0] if all(covered) else []
