"""The writes that give a proxy the map or take it away, and their undo."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..._https.verdict import Baseline
from ..._problems import Problem, name_list
from ..._task import Task
from ..._wait import converge
from ..compute.api import Compute
from ..compute.model import HTTPS, Proxy
from .model import Verb, Write, proxy_key
from .reader import Reader, Switches
from .way_back import detaching


@dataclass
class Switched:
    """What a run has done to the proxies."""

    proxies: set[str] = field(default_factory=set)  # the keys of those that got or lost the map
    before: dict[str, Baseline] = field(default_factory=dict)  # what each name gave before the map was detached
    undone: Problem | None = None  # why the switch has failed


class Switcher:
    def __init__(
        self, task: Task, compute: Compute, reader: Reader, link: str, switches: Switches, switched: Switched
    ) -> None:
        """`link` names the map."""
        self._task, self._compute, self._reader, self._link = task, compute, reader, link
        self._switches, self._switched = switches, switched
        self.made: list[Write] = []  # by this pass

    def switch(self, due: Callable[[], Sequence[Write]]) -> None:
        """A proxy takes a map under no precondition, so each write follows a fresh read and `due` at once."""

        def read() -> Sequence[Write]:
            self._reader.read_map()
            self._reader.read_proxies()
            return due()

        self._compute.writer()
        converge(self._task, "the proxies", read, lambda found: found or None, lambda _due, writes: self._send(writes))

    def detach_for(self, names: Sequence[str]) -> bool:
        """Take the map off the proxies that this run gave it, if their classic certificates served one of the names."""
        observed = self._reader.observed()
        given = self._own(observed.proxies)
        broken = [name for name in names if any(observed.classic_covers(proxy, name) for proxy in given)]
        if broken:
            found = f"With the map attached, {name_list(broken)} did not get a valid certificate, so it was detached."
            self._switched.undone = Problem("certificate_not_served", found, "The classic certificates serve again.")
            self.switch(lambda: detaching(self._own(self._reader.observed().attached), observed))
        return bool(broken)

    def attach_again(self, cause: Problem) -> Problem:
        """Give the map back to the proxies that this run took it from. Returns what to tell the user."""

        def due() -> list[Write]:
            observed = self._reader.observed()
            bare = [proxy for proxy in self._own(observed.unattached) if not proxy.certificate_map]
            return [Write(Verb.UPDATE, HTTPS, proxy.name, uses=(observed.contents.map,)) for proxy in bare]

        self.switch(due)
        return cause.reworded(before="The classic certificates did not take over, so the map was attached again.")

    def _own(self, proxies: Sequence[Proxy]) -> list[Proxy]:
        return [proxy for proxy in proxies if proxy.key in self._switched.proxies]

    def _send(self, writes: Sequence[Write]) -> None:
        for write in writes:
            proxy = self._reader.observed().compute.proxies[proxy_key(write.id)]
            self._switched.proxies.add(proxy.key)
            self.made.append(write)
            try:
                self._compute.set_certificate_map(proxy, self._link if write.uses else None)
            finally:  # a write whose reply was lost may have been made
                self._switches.at[proxy.key] = time.time()
