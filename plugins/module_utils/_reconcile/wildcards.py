"""Which listed names may still get their site from a wildcard that is to leave its front end."""

from __future__ import annotations

from collections.abc import Sequence

from .._dns.resolver import DnsError, Resolver
from .._names import wildcard_over
from .._task import Task
from .front import Front
from .survey import survey_of
from .whole import Whole


def dependents(task: Task, whole: Whole, wildcard: str) -> set[str]:
    """The names that it covers, which have an address and are not yet served by their own front ends."""
    by_home: dict[Front | None, list[str]] = {}
    for name in whole.under_wildcards([wildcard]):
        if wildcard_over(name) == wildcard:
            by_home.setdefault(whole.home_of(name), []).append(name)
    resolver = Resolver.for_task(task)
    unserved = (name for home, names in by_home.items() for name in _unserved(task, whole, home, names))
    return {name for name in unserved if _may_have_an_address(resolver, name)}


def _unserved(task: Task, whole: Whole, home: Front | None, names: Sequence[str]) -> list[str]:
    """DNS says nothing of a name behind a proxy, so it is enough that its front end has it."""
    if home is None:
        return list(names)
    held = [name for name in names if name in home.names]
    served = {*home.foreign, *survey_of(task, home, held).served, *whole.proxied.intersection(held)}
    return [name for name in names if name not in served]


def _may_have_an_address(resolver: Resolver, name: str) -> bool:
    try:
        return bool(resolver.addresses(name))
    except DnsError:
        return True
