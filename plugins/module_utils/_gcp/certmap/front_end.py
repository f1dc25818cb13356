"""A certificate map, with the proxies that have it or are to, as a front end of the lifecycle."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._dns.records import Record
from ..._errors import BadInput, CloudError
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Departure, FrontEnd, Refusal, Request, Shown, Step
from ..._https.memory import Memory
from ..._https.places import Place, Platform
from ..._https.target import NameStatus, Status
from ..._https.visit import Visit
from ..._patience import patience_for_undo
from ..._problems import Problem
from ..._task import Json, Task
from ..auth import sign_in
from ..compute.api import Compute, require_sdk
from ..compute.model import HTTPS
from .api import CertificateManager
from .arrival import arrival_of
from .forecast import diff, forecast, missing_map
from .limits import failed_renewals, limits_ahead
from .model import AUTHORIZATIONS, CERTIFICATES, ENTRIES, Verb, Write, base_of, entry_deletion, entry_write
from .observed import Observed
from .options import Wanted
from .permissions import check_permissions
from .plan import TIDYING, Plan
from .reader import Reader, Switches
from .removal import held_names, left_over, obsolete_addresses
from .steps import WORK
from .switching import Switched, Switcher
from .writes import Attempts, Writer


@dataclass
class _Note:
    attempts: Attempts = field(default_factory=Attempts)
    switches: Switches = field(default_factory=Switches)
    held_before: list[str] | None = None
    has_looked_ahead: bool = False
    requested: set[str] = field(default_factory=set)  # certificates
    kept: set[str] = field(default_factory=set)  # the labels of those that Google will not delete
    earlier_certificates: dict[str, tuple[str, ...]] = field(default_factory=dict)  # for an undo, by name
    switched: Switched = field(default_factory=Switched)


class CertificateMap(FrontEnd):
    work = WORK
    settles_slowly = True

    def __init__(self, task: Task, memory: Memory | None = None, awaits_addresses: bool = True) -> None:
        self._task, self._account, self.awaits_addresses = task, sign_in(task), awaits_addresses
        self._note = note = memory.note(_Note) if memory else _Note()
        self._wanted = wanted = Wanted.from_task(task, self._account.project)
        self.listed, self.settling = wanted.domains, wanted.settle_time
        self.key = f"{self._account.project}/{wanted.map}"
        self.place = Place(Platform.CERTIFICATE_MANAGER, self._account.project, "", wanted.map)
        self._api, self._compute = CertificateManager(task, self._account), Compute(task, account=self._account)
        self._reader = Reader(task, self._api, self._compute, wanted, note.switches)
        self._writer = Writer(task, self._api, wanted.map, note.attempts, self._reader.read_map)
        link = self._api.link(wanted.map)
        self._switcher = Switcher(task, self._compute, self._reader, link, note.switches, note.switched)
        self._request = Request({})
        self._leaving: Sequence[str] = ()
        if note.held_before is None:
            note.held_before = list(self.held())
        self._held_before = dict.fromkeys(note.held_before)
        if wanted.remove_map and not note.switched.proxies:  # an earlier run may have detached it
            note.switched.undone = self._reader.read_way_back({})
        self._plan = Plan(self._observed())
        if awaits_addresses and wanted.to_serve and not self.has_proxy:
            raise BadInput(f"No proxy has the map {wanted.map}, so give target_https_proxies.")
        if not wanted.present:
            self._look_ahead(list(dict.fromkeys([*self.listed, *self.dropped()])))

    @property
    def has_proxy(self) -> bool:
        return bool(self._plan.observed.proxies)

    def held(self) -> Collection[str]:
        return dict.fromkeys(held_names(self._reader.observed().contents, self._wanted.domains))

    def certified(self) -> Collection[str]:
        observed = self._plan.observed
        on_classic = observed.proxies if self._wanted.remove_map else observed.unattached
        classic = [name for proxy in on_classic for found in observed.valid_classic(proxy) for name in found.domains]
        return [*observed.contents.names, *classic]

    def read_for_arrivals(self, dns: Mapping[str, NameDns]) -> Problem | None:
        self._request = Request(dns)
        self._reader.read_challenges(dns)
        self._look_ahead([name for name in self._held_before if name not in dns] if self._wanted.purge else [])
        return None

    def arrivals(self, request: Request) -> Mapping[str, Arrival]:
        self._request, self._leaving = request, list(request.going_first)
        self._reader.read_challenges(request.dns)
        plan, arrivals = self._replan(), {}
        for name, planned in plan.names.items():
            arrival = arrival_of(planned, plan.steps_for(name), plan.observed, request.wants_certificate_first(name))
            arrivals[name] = replace(arrival, blocker=self._note.switched.undone or arrival.blocker)
        return arrivals

    def dropped(self) -> Collection[str]:
        return self._held_before if self._wanted.remove_map else ()

    def departures(self, dns: Mapping[str, NameDns], shown: Shown) -> Mapping[str, Departure]:
        self._leaving = list(dns)
        plan = self._replan()
        return {name: self._departure(name, seen, plan) for name, seen in dns.items()}

    def chores(self) -> Mapping[str, Step]:
        plan = self._plan if self._wanted.present else self._replan()
        if self._wanted.remove_map and (undone := self._note.switched.undone):
            return {f"map {self._wanted.map}": Step(Action.REMOVE, Status.FAILED, undone)}
        return {label: job.step for label, job in plan.chores.items() if label not in self._note.kept}

    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        labels = list(steps)
        if (creation := missing_map(self._plan, labels)) and (refused := self._writer.make(creation)):
            return dict.fromkeys(labels, refused[creation[0]])
        writes = self._plan.writes_for(labels)
        if switching := [label for write in writes if write.collection == HTTPS for label in writes[write]]:
            self._switch(switching)
            return {}
        self._remember(writes)
        return self._tidy(writes) if all(label.startswith(TIDYING) for label in labels) else self._make(writes)

    def undo(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        if self._switcher.detach_for(names):
            return {}
        contents, writes = self._reader.read_map(), {}
        for name in names:
            earlier, entry = self._note.earlier_certificates.get(name), contents.by_name.get(name)
            if entry and earlier is not None:
                writes[entry_write(contents, name, earlier) if earlier else entry_deletion(entry)] = [name]
        without_past = [name for name in names if name not in self._note.earlier_certificates]
        refused = self._writer.insist(writes)
        return {**super().undo(without_past), **{write.name: refusal for write, refusal in refused.items()}}

    def look_again(self, under_way: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """A write that was put off has been read back, and a wait by the clock needs no read until it is over."""
        if any(step.under_way and step.until <= time.time() for step in under_way.values()):
            self._reader.read_map()
        self._look_at_the_way_back()
        return {}

    def read_again(self) -> None:
        self._reader.read_map()

    def longest_pause(self) -> float:
        return 8.0

    def visits(self, name: str) -> Sequence[Visit]:
        """A valid certificate is not enough: the classic one, or a wildcard's, may still be the one that is served."""
        observed = self._reader.observed()
        carried = observed.contents.carried_by(observed.contents.by_name.get(name))
        thumbprints = tuple(certificate.thumbprint for certificate in carried if certificate.thumbprint)
        proxies = [
            proxy for proxy in observed.proxies if observed.has_map(proxy) or self._is_about_to_get_it(proxy.name)
        ]
        return [Visit(host, name, thumbprints=thumbprints) for host in observed.visited_at(proxies)]

    def diff(self, ahead: Mapping[str, Sequence[Step]]) -> tuple[Json, Json]:
        def gets_to(name: str, action: Action) -> bool:
            return any(step.action is action for step in ahead.get(name, ()))

        expected = forecast(self._observed(), gets_to).writes if ahead else []
        return diff([*self._writer.made, *self._switcher.made, *expected])

    def warnings(self) -> Sequence[str]:
        return list(failed_renewals(self._plan))

    def result(self, ahead: Mapping[str, Sequence[Step]]) -> Json:
        return {"left": left_over(self._plan.observed.contents, self._leaving)}

    def progress(self, names: Sequence[NameStatus]) -> Json:
        """The step of the name that is furthest behind."""
        plan = self._plan
        if any(name.status is Status.FAILED for name in names):
            return {"phase": "blocked"}
        if not all(planned.is_issued for planned in plan.names.values()):
            return {"phase": "issuing"}
        if any(name.status is Status.ISSUING or plan.steps_for(name.name) for name in names if not name.leaving):
            return {"phase": "settling"}
        return {"phase": "draining" if plan.departures or plan.chores.keys() - self._note.kept else "done"}

    def _observed(self) -> Observed:
        return replace(
            self._reader.observed(),
            dns=self._request.dns,
            leaving=dict.fromkeys(self._leaving),
            held_before=self._held_before,
            unproved=self._request.unproved,
            made=self._note.requested,
        )

    def _replan(self) -> Plan:
        self._plan = Plan(self._observed())
        return self._plan

    def _look_ahead(self, leaving: Sequence[str]) -> None:
        """Once in a run, before its first write: whether the caller can finish it, and what limits it will meet."""
        if self._note.has_looked_ahead:
            return
        self._note.has_looked_ahead = True
        observed = replace(self._observed(), leaving=dict.fromkeys(leaving))
        expected = forecast(observed)
        if any(write.collection == HTTPS for write in expected.writes):
            require_sdk()
        check_permissions(self._task, self._account, expected.writes, bool(leaving) or self._wanted.remove_map)
        for warning in limits_ahead(observed, expected):
            self._task.warn(warning)

    def _departure(self, name: str, seen: NameDns, plan: Plan) -> Departure:
        observed, job = plan.observed, plan.departures.get(name)
        departure = Departure((job.step,) if job else (), extra={"certificate": None})
        if name not in plan.removal.going:
            later = obsolete_addresses(name, seen, observed)
            return replace(departure, later_records=(*later, *self._proofs_to_go.get(base_of(name), ())))
        proofs = [found.record for found in plan.removal.spare_authorizations(name) if found.record]
        is_on_classic = observed.unattached and all(observed.classic_covers(p, name) for p in observed.unattached)
        return replace(
            departure,
            records=(*obsolete_addresses(name, seen, observed), *proofs),
            later_records=tuple(self._proofs_to_go.get(base_of(name), ())),
            note="A classic certificate serves it." if is_on_classic else "",
        )

    @cached_property
    def _proofs_to_go(self) -> dict[str, list[Record]]:
        """By domain, the records of the authorizations that the run is expected to delete."""
        observed = self._observed()
        deleted = {write.id for write in forecast(observed).writes if write.collection == AUTHORIZATIONS}
        records: dict[str, list[Record]] = {}
        for authorization in observed.contents.authorizations.values():
            if authorization.id in deleted and authorization.record:
                records.setdefault(authorization.domain, []).append(authorization.record)
        return records

    def _remember(self, writes: Collection[Write]) -> None:
        for write in writes:
            if write.collection == CERTIFICATES and write.verb is Verb.CREATE:
                self._note.requested.add(write.id)
            elif write.collection == ENTRIES and write.verb is not Verb.DELETE:
                self._note.earlier_certificates[write.name] = write.used

    def _make(self, writes: Mapping[Write, Sequence[str]]) -> dict[str, Refusal]:
        refused = self._writer.make(writes)
        return {label: refusal for write, refusal in refused.items() for label in writes[write]}

    def _tidy(self, writes: Mapping[Write, Sequence[str]]) -> dict[str, Refusal]:
        """The work is done without this, so a certificate that may not be deleted is only a warning."""
        try:
            refused = self._make(writes)
        except CloudError as error:
            if not error.lacks_right:
                raise
            refusal = Refusal(Problem(error.reason, str(error)))
            refused = {label: refusal for labels in writes.values() for label in labels}
        for label, refusal in refused.items():
            if refusal.retry is None:
                self._note.kept.add(label)
                self._task.warn(refusal.problem.message)
        return refused

    def _is_about_to_get_it(self, proxy: str) -> bool:
        """So that the look before the switch sees what its classic certificates give."""
        return not self._note.switched.undone and any(write.id == proxy for write in self._plan.switch.writes)

    def _switch(self, labels: list[str]) -> None:
        def due() -> list[Write]:
            return [write for write in self._replan().writes_for(labels) if write.collection == HTTPS]

        if self._wanted.remove_map:
            self._note.switched.before = self._reader.look_before_detaching()
        self._switcher.switch(due)

    def _look_at_the_way_back(self) -> None:
        """The map returns if a name that it served is down without it."""
        switched = self._note.switched
        if self._wanted.remove_map and (broken := self._reader.read_way_back(switched.before)):
            with patience_for_undo(self._task):
                switched.undone = self._switcher.attach_again(broken) if switched.proxies else broken
