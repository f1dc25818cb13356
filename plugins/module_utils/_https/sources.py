"""The front ends of take_from, on any platform: where each name stands with them, and the steps taken there."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from .._dns.records import Record
from .._errors import BadInput, CloudError, Failure, TimedOut, Transient
from .._platforms import open_source
from .._problems import Problem
from .._task import Task
from .address import NameDns, look_up
from .dns_reader import DnsReader
from .front_end import Action, Arrival, FrontEnd, OldHost, Refusal, Step, Work
from .places import Place, parse_places
from .source import Source

OLD_HOST_WORK = {
    Action.MARK: Work("Tagging the old host with the time for removal", "about 15 s"),
    Action.RELEASE: Work("Removing from the old host", "about 15 s, or some minutes on a gateway"),
}


class Sources:
    def __init__(self, task: Task, front: FrontEnd, reader: DnsReader, names: Sequence[str], given: list[str]) -> None:
        """`given` is take_from."""
        self._task, self._front, self._reader = task, front, reader
        self._sources: Sequence[Source] = ()
        places = parse_places(given, front.place.platform) if given else []
        if names and places:
            found = front.find_sources(places, reader.answers(names), partial(_open, task, front.place))
            others = {source.place.id.lower(): source for source in found if not source.place.is_same(front.place)}
            self._sources = list(others.values())

    def moving(self, dns: Mapping[str, NameDns]) -> set[str]:
        """The names whose visitors go to one of them."""
        return {name for name, seen in dns.items() if self._visited(name, seen)}

    def with_old_hosts(self, arrivals: Mapping[str, Arrival], dns: Mapping[str, NameDns]) -> Mapping[str, Arrival]:
        if not self._sources:
            return arrivals
        return {name: self._with_old_host(name, arrival, dns[name]) for name, arrival in arrivals.items()}

    def _with_old_host(self, name: str, arrival: Arrival, seen: NameDns) -> Arrival:
        """The front end itself speaks for an old host that shares its address."""
        visited, holders = self._visited(name, seen), self._holders(name)
        if arrival.old_host or not (visited or holders):
            return arrival
        marks = [source.release_time(name) for source in holders]
        old_host = OldHost(
            place=(visited or holders)[0].place,
            leads_there=any(self._is_all_ours(source, name, arrival, seen) for source in visited),
            serves=any(source.serves(name) for source in visited),
            has_visitors=bool(visited),
            must_release=bool(holders),
            marked=max(marks) if marks and all(marks) else 0,
        )
        return replace(arrival, old_host=old_host, blocker=arrival.blocker or self._would_go_private(name, arrival))

    def spent_records(self, name: str, arrival: Arrival) -> tuple[Record, ...]:
        spent = (record for source in self._holders(name) for record in source.spent_records(name))
        return tuple(record for record in spent if record not in arrival.records)

    def take(self, steps: Mapping[str, Step]) -> dict[str, Refusal]:
        """Take steps of one kind, on every source that has their names."""
        refused: dict[str, Refusal] = {}
        is_marking = next(iter(steps.values())).action is Action.MARK
        for source in self._sources:
            names = [name for name in steps if source in self._holders(name)]
            if names and is_marking:
                self._mark(source, {name: steps[name].until for name in names})
            elif names:
                refused |= self._release(source, names)
        return refused

    def _mark(self, source: Source, times: Mapping[str, float]) -> None:
        try:
            source.mark(times)
        except CloudError as error:  # a policy may forbid tags. The names are live, and the old host only keeps them
            self._task.warn(
                f"{error} Without that mark, only a run that can wait out the old record's TTL takes the names off the "
                f"{source.place}. Raise wait_timeout, or remove them there yourself."
            )

    def _release(self, source: Source, names: Sequence[str]) -> dict[str, Refusal]:
        try:
            kept = source.release(names)
        except (Transient, TimedOut):
            raise
        except Failure as error:
            kept = dict.fromkeys(names, Problem(error.reason, str(error)))
        return {
            name: Refusal(problem.reworded(before=f"{name} has moved and is served, but the {source.place} keeps it."))
            for name, problem in kept.items()
        }

    def _holders(self, name: str) -> list[Source]:
        """Those that are to let the name go."""
        holding = [source for source in self._sources if source.holds(name)]
        for source in holding:
            if why := source.must_keep(name):
                self._task.warn(f"The {source.place} keeps {name}, so remove it there once it has moved. {why}")
        return [source for source in holding if not source.must_keep(name)]

    def _visited(self, name: str, seen: NameDns) -> list[Source]:
        """Those that DNS sends any of the name's visitors to."""
        return [source for source in self._sources if _names(seen, source) or self._its_addresses(source, name, seen)]

    def _its_addresses(self, source: Source, name: str, seen: NameDns) -> set[str]:
        """Those of the name's addresses at which a visitor gets this source."""
        if not seen.addresses or (source.shares_addresses and not source.holds(name)):
            return set()
        return set(seen.addresses).intersection(self._all_addresses(source, name, seen))

    def _all_addresses(self, source: Source, name: str, seen: NameDns) -> Collection[str]:
        known = set(source.addresses(name))
        if seen.leads_to(known) or not source.aliases or known.isdisjoint(seen.addresses):
            return known
        return known.union(look_up(self._reader.resolver, source.aliases[0]).addresses)  # only DNS tells of IPv6

    def _is_all_ours(self, source: Source, name: str, arrival: Arrival, seen: NameDns) -> bool:
        """Whether no third host has a share of the name. A run that was cut short may have moved one of two records."""
        here = {record.value for record in arrival.address}
        return _names(seen, source) or seen.leads_to(self._its_addresses(source, name, seen) | here)

    def _would_go_private(self, name: str, arrival: Arrival) -> Problem | None:
        public = [source for source in self._sources if source.is_public and source.serves(name)]
        if not public or (arrival.address and self._front.is_public(name)):
            return None
        found = f"{name} is public on the {public[0].place}, and the {self._front.place} is not on the internet."
        return Problem("internal_ingress", found, "Move it to a public one, or remove it from the old one yourself.")


def _names(seen: NameDns, source: Source) -> bool:
    """Whether the name is a CNAME to it."""
    return any(alias in seen.chain for alias in source.aliases)


def _open(task: Task, here: Place, place: Place) -> Source | None:
    """What an entry leaves out is as for the front end `here`."""
    if place.platform.is_azure is here.platform.is_azure:
        place = replace(place, scope=place.scope or here.scope, group=place.group or here.group)
    if place.platform.is_azure and not place.group:
        raise BadInput(f"take_from has {place.id}; give its resource group too, as in group/name.")
    if place.is_same(here):
        return None
    try:
        return open_source(task, place)
    except CloudError as error:
        if error.status != 404:
            raise
        task.warn(f"take_from has the {place}, which does not exist.")
        return None
