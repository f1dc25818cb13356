"""Writes down what front ends have now, as a list: for an export, and for the record of a run."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .._task import Json, Task
from .._wait import in_parallel
from .front import Front
from .model import MANAGED, Listed
from .reading import scope_option
from .rehearsal import rehearse

WORKERS = 6  # front ends at once. Each asks DNS from many threads of its own


@dataclass(frozen=True)
class Survey:
    listed: Listed
    elsewhere: set[str]  # the names that lead to another host
    outcomes: list[Json]  # of the role in check mode, given these rows
    foreign: Collection[str]  # the names that someone else keeps on it

    @cached_property
    def served(self) -> set[str]:
        """The names whose visitors get their site from this front end."""
        return self._every("serving").intersection(self.listed.names) - self.elsewhere

    @cached_property
    def private(self) -> set[str]:
        """The names that the internet can't reach here, so that a gateway may well be in front."""
        return self._every("private")

    def _every(self, key: str) -> set[str]:
        return {name for outcome in self.outcomes for name in outcome.get(key, ())}

    def without(self, names: Collection[str]) -> Listed:
        return replace(self.listed, names=[name for name in self.listed.names if name not in names])


def survey(task: Task, fronts: Sequence[Front]) -> list[Survey]:
    return in_parallel(lambda front: survey_of(task, front, [*front.names, *front.foreign]), fronts, WORKERS)


def survey_of(task: Task, front: Front, names: Collection[str]) -> Survey:
    """A name that leads elsewhere, with a certificate that allows it, is taken to be behind a proxy."""
    held = {name: front.held(name, {}) for name in sorted(names)}
    listed = Listed(front.place, list(held), {name: found.row for name, found in held.items()}, version=2)
    common = scope_option(front.place) | {"on_unready": "report", "visit": False}
    batches = front.batches(listed, {}).to_run
    outcomes = [rehearse(task, front.role, batch.options | common).outcome for batch in batches]
    elsewhere = {name for outcome in outcomes for name in outcome["elsewhere"] if name in held}
    for name in elsewhere:
        listed.rows[name] = replace(held[name].row, behind_proxy=held[name].may_be_proxied)
    return Survey(listed, elsewhere, outcomes, front.foreign)


def second_homes(surveys: Sequence[Survey]) -> list[set[str]]:
    """For each front end, its names that belong in another's row: the one that DNS leads to, or else the first.

    DNS is not asked about a listener of someone else's, so that has a name only if the name leads to no other.
    """
    holders: dict[str, list[Survey]] = {}
    for found in surveys:
        for name in found.listed.names:
            holders.setdefault(name, []).append(found)
    home = {
        name: min(among, key=lambda found: (name in found.elsewhere or name in found.private, name in found.foreign))
        for name, among in holders.items()
    }
    return [{name for name in found.listed.names if home[name] is not found} for found in surveys]


def earlier_list(task: Task, fronts: Sequence[Front], recertified: Collection[str]) -> list[Listed]:
    """The list that puts these front ends back as they are now. A name that is on two has one row.

    The names of `recertified` may get an own certificate, which a blank cell would then keep.
    """
    surveys = survey(task, fronts)
    for front, found in zip(fronts, surveys, strict=True):
        for name, row in found.listed.rows.items():
            if name in recertified and not row.certificate and front.has_managed_certificate(name):
                found.listed.rows[name] = replace(row, certificate=MANAGED)
    return [found.without(spare) for found, spare in zip(surveys, second_homes(surveys), strict=True)]
