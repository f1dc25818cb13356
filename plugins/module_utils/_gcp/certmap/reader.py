"""Reads what the planners need. It never writes."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..._dns.resolver import Resolver
from ..._https.address import NameDns
from ..._https.options import RunOptions
from ..._https.verdict import Baseline, Inspector, Outcome
from ..._https.visit import Visit
from ..._problems import Problem
from ..._task import Task
from ..._wait import in_parallel
from ..compute.api import Compute
from ..compute.model import HTTPS
from .api import CertificateManager
from .challenges import Challenge, read_challenge
from .model import Contents, base_of
from .observed import Observed
from .options import Wanted
from .way_back import drained_at, names_going_back


@dataclass
class Switches:
    """When each proxy last got or lost the map, if lately."""

    at: dict[str, float] = field(default_factory=dict)
    were_read: bool = False


class Reader:
    def __init__(self, task: Task, api: CertificateManager, compute: Compute, wanted: Wanted, switches: Switches):
        self._task, self._api, self._compute, self._wanted = task, api, compute, wanted
        self._resolver = Resolver.for_task(task)
        self._challenges: dict[str, Challenge] = {}
        contents, resources = api.read(wanted.map), compute.resources((HTTPS,))
        self._observed = Observed(wanted, 0.0, contents, resources, {}, switches.at, challenges=self._challenges)
        if wanted.remove_map:
            self._observed = replace(self._observed, still_on_map=None)
        if proxies := self._observed.proxies:
            self._observed = replace(self._observed, addresses=compute.addresses([proxies[0].key]))
        if not switches.were_read:
            switches.at |= self._earlier_switches()
            switches.were_read = True

    def observed(self) -> Observed:
        return replace(self._observed, now=time.time())

    def read_map(self) -> Contents:
        known_to_exist = self._observed.contents.exists and not self._wanted.remove_map
        self._observed = replace(self._observed, contents=self._api.read(self._wanted.map, known_to_exist))
        return self._observed.contents

    def read_proxies(self) -> None:
        self._observed = replace(self._observed, compute=self._compute.resources((HTTPS,)))

    def read_challenges(self, dns: Mapping[str, NameDns]) -> None:
        """Once for each domain, as soon as DNS answers for its name."""
        contents, own_addresses = self._observed.contents, self._observed.own_addresses

        def read(domain: str) -> Challenge | None:
            is_new = domain not in contents.authorizations_for
            return read_challenge(self._resolver, domain, own_addresses if is_new else None)

        answered = dict.fromkeys(base_of(name) for name, seen in dns.items() if seen.checked and not seen.error)
        domains = [domain for domain in answered if domain not in self._challenges]
        self._resolver.forget()
        found = zip(domains, in_parallel(read, domains), strict=True) if domains else ()
        self._challenges |= {domain: challenge for domain, challenge in found if challenge}

    def look_before_detaching(self) -> dict[str, Baseline]:
        return Inspector().look_before(self._visits_on_the_way_back())

    def read_way_back(self, before: Mapping[str, Baseline]) -> Problem | None:
        """Once a detached map has drained, see what visitors get. Returns why a name is down that was not before."""
        observed = self.observed()
        if observed.attached or drained_at(observed) > observed.now:
            self._observed = replace(self._observed, still_on_map=None)
            return None
        visits = self._visits_on_the_way_back() if observed.last_switch else {}
        verdicts = Inspector().look(visits, before)
        wrong = {name: verdict.problem for name, verdict in verdicts.items() if verdict.outcome >= Outcome.WRONG}
        telling = [name for name in visits if any(visit.thumbprints for visit in visits[name])]
        on_map = [name for name in telling if verdicts[name].outcome is Outcome.GOOD]
        self._observed = replace(self._observed, still_on_map=[*wrong, *on_map])
        return next((problem for name, problem in wrong.items() if name in before or not before), None)

    def _visits_on_the_way_back(self) -> dict[str, list[Visit]]:
        observed = self.observed()
        names = names_going_back(observed) if self._task.options(RunOptions).visit else []
        return {name: _visits_that_tell_the_map(name, observed) for name in names}

    def _earlier_switches(self) -> dict[str, float]:
        """A run that was killed may just have attached or detached the map. Only Compute's operations tell when."""
        observed, wanted, now = self._observed, self._wanted, time.time()
        if wanted.remove_map and observed.contents.entries:
            keys, horizon = [proxy.key for proxy in observed.unattached], wanted.drain_time
        elif wanted.to_serve:
            keys, horizon = [proxy.key for proxy in observed.attached if proxy.certificates], wanted.settle_time
        else:
            return {}
        changes = self._compute.last_changes(now, horizon) if keys and horizon else {}
        if changes is None:  # before a deletion, assume the worst
            return dict.fromkeys(keys, now) if wanted.remove_map else {}
        return {key: changes[key] for key in keys if key in changes}


def _visits_that_tell_the_map(name: str, observed: Observed) -> list[Visit]:
    """An uploaded certificate may be the classic one too, so seeing it tells nothing."""
    carried = observed.contents.carried_by(observed.contents.by_name[name])
    thumbprints = tuple(certificate.thumbprint for certificate in carried if certificate.is_managed)
    return [Visit(host, name, thumbprints=thumbprints) for host in observed.visited_at(observed.proxies)]
