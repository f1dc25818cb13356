"""A container app as a front end of the lifecycle."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..._acme.supply import LINKING, Supply
from ..._dns.records import Record
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Departure, FrontEnd, Goal, Refusal, Request, Shown, Step, Work
from ..._https.memory import Memory
from ..._https.places import Place
from ..._https.source import Source
from ..._https.visit import Visit
from ..._names import host_names
from ..._problems import Problem
from ..._task import Json, Task
from ..._wait import in_parallel
from ..domain_steps import (
    BOUND_TO_MANAGED,
    CERTIFICATE_TIMEOUT,
    UNBOUND,
    bound_to,
    names_diff,
    removal_steps,
    without_unseen_strays,
)
from ..permissions import Right, require_for_move
from . import conditions, moves, removal
from .acme import AcmeLinks
from .api import AppApi
from .entries import write_entries
from .issuance import request_certificate
from .model import App, Certificate, binding_of, certificate_key, is_managed
from .observed import Observed
from .options import AppOptions
from .plan import NamePlan, Wanted
from .polling import Poller
from .reader import Reader
from .source import OldContainerApp

SETTLING = 60  # seconds for the front ends to follow an update that has finished

_UPDATE = Work("Updating the app", "about 15 s", gathers=True)
_WORK = {
    Action.REMOVE: Work("Removing from the app", "about 15 s"),
    Action.CLEAN_UP: Work("Deleting the certificates", "a few seconds"),
    Action.PREPARE: LINKING,
    Action.ADD: _UPDATE,
    Action.BIND: _UPDATE,
    Action.ISSUE: Work(
        "Requesting certificates",
        "a few seconds",
        waiting="Waiting for Azure to issue certificates",
        waiting_expected="about 2 min, and up to 20",
        timeout=CERTIFICATE_TIMEOUT,
    ),
}


@dataclass
class _Note:
    requested: dict[str, str] = field(default_factory=dict)  # by name, the certificate that was asked for
    earlier_entries: dict[str, Json | None] = field(default_factory=dict)  # for an undo
    old_apps: dict[str, str] = field(default_factory=dict)  # by name, the id of the local app that it was taken from
    removed: set[str] = field(default_factory=set)


class ContainerApp(FrontEnd):
    work = _WORK
    settling = SETTLING

    def __init__(
        self, task: Task, memory: Memory | None = None, goal: Goal = Goal.LIVE, *, supply: Supply | None = None
    ) -> None:
        self._task, self._options, self.goal = task, task.options(AppOptions), goal
        self._note = memory.note(_Note) if memory else _Note()
        names = host_names(self._options.domains)
        self._api = AppApi(task)
        self._reader = Reader(self._api)
        self._poller = Poller(self._api, self._reader)
        self._acme = AcmeLinks(task, self._api, self._reader, supply)
        self._stored = "" if supply and supply.is_given else self._options.certificate
        self.listed = list(self.held()) if self._options.domains is None else names
        self.key, self.place, self.default_name = self._api.key, self.observed.app.place, self.observed.app.fqdn
        self._start = self.observed
        self._request = Request({})
        self._plans: dict[str, NamePlan] = {}

    @property
    def observed(self) -> Observed:
        return self._reader.observed

    def held(self) -> Collection[str]:
        return self.observed.app.domains

    def certified(self) -> Collection[str]:
        return [name for name, entry in self.observed.app.domains.items() if binding_of(entry) != "Disabled"]

    def is_public(self, name: str) -> bool:
        return self.observed.environment.checks_dns

    def find_sources(
        self, places: Sequence[Place], dns: Mapping[str, NameDns], read: Callable[[Place], Source | None]
    ) -> Sequence[Source]:
        """An app of the same environment is left out: this one takes the name from it as it adds it."""
        listed = [place for place in places if moves.is_in_subscription(place, self._api)]
        if listed:
            self._reader.read_neighbours()
            self._reader.note_sources(moves.find_sources(self._task, self._api, self.observed, listed, dns))
        far = [source for source in self.observed.sources if not self.observed.is_local(source)]
        apps = [OldContainerApp(self._task, self._api.at(each.app.id), each.app, each.environment) for each in far]
        return [*apps, *super().find_sources([place for place in places if place not in listed], dns, read)]

    def read_for_arrivals(self, dns: Mapping[str, NameDns]) -> Problem | None:
        if any(name not in self.held() for name in dns):
            self._reader.read_neighbours()
        return self._reader.read_own_certificates(dns, self._stored)

    def arrivals(self, request: Request) -> Mapping[str, Arrival]:
        self._request = request
        self._acme.choose(request, lambda name: self._plan(name, self.observed))
        self._plans = {name: self._plan(name) for name in request.dns}
        return {name: self._acme.complete(name, plan.arrival) for name, plan in self._plans.items()}

    def left_behind(self) -> Collection[str]:
        return removal.left_behind(self.observed)

    def read_for_departures(self, names: Sequence[str]) -> None:
        if self.goal in (Goal.LIVE, Goal.ISSUED):
            self._reader.read_neighbours()

    def departures(self, dns: Mapping[str, NameDns], shown: Shown) -> Mapping[str, Departure]:
        """Nothing goes for a name that another app or a route holds."""
        has_records = self.goal is Goal.LIVE and self.observed.environment.checks_dns
        records = self._obsolete_records(dns, shown) if has_records else {}
        steps = {name: removal_steps(name, name in self.held(), bool(self._spare_certificates([name]))) for name in dns}
        never_ours = [name for name in dns if name not in self.held() and name not in self._note.removed]
        at_stake = [name for name in never_ours if records.get(name) or any(map(self.goal.includes, steps[name]))]
        for name in self._reader.held_by_others(at_stake):
            steps[name], records[name] = (), ()
        return {name: Departure(steps[name], records.get(name, ()), extra={"certificate": None}) for name in dns}

    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        names, action = list(steps), next(iter(steps.values())).action
        if action in (Action.ADD, Action.BIND):
            return self._update(steps)
        if action is Action.PREPARE:
            return self._acme.link(names)
        if action is Action.ISSUE:
            return self._request_certificates(names)
        if action is Action.CLEAN_UP:
            return self._delete_certificates(names)
        self._reader.note_app(self._api.set_entries(dict.fromkeys(names)))
        self._note.removed.update(names)
        return {}

    def undo(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        """A name that was taken from another app of the environment goes back there."""
        earlier, old_apps = self._note.earlier_entries, self._note.old_apps
        here = {name: None if name in old_apps else earlier[name] for name in names}
        self._reader.note_app(self._api.set_entries(here))
        for app_id in {old_apps[name] for name in names if name in old_apps}:
            returning = {name: earlier[name] for name in names if old_apps.get(name) == app_id}
            self._reader.note_app(self._api.at(app_id).set_entries(returning))
        return {}

    def look_again(self, under_way: Mapping[str, Step]) -> Mapping[str, Refusal]:
        self._poller.look(under_way)
        return {}

    def read_again(self) -> None:
        self._reader.note_app(self._api.read())

    def longest_pause(self) -> float:
        return self._poller.longest_pause()

    def require_rights(self, names: Sequence[str]) -> None:
        issue = Right("Microsoft.App/managedEnvironments/managedCertificates", self.observed.environment.id)
        require_for_move(self._api.arm, names, [issue, Right("Microsoft.App/containerApps", self.observed.app.id)])

    def visits(self, name: str) -> Sequence[Visit]:
        app, own = self.observed.app, self.observed.bound_own(name)
        thumbprints = (own.text("thumbprint").upper(),) if own and own.text("thumbprint") else ()
        return [Visit(self.observed.environment.static_ip, name, thumbprints=thumbprints)] if app.is_open else []

    def diff(self, ahead: Mapping[str, Sequence[Step]]) -> tuple[Json, Json]:
        describe = _describe_certificates if self.goal is Goal.ISSUED else _describe_names
        return names_diff(describe(self._start), describe(self.observed), ahead)

    def warnings(self) -> Sequence[str]:
        is_for_managed = any(plan.own_certificate is None for plan in self._plans.values())
        return conditions.cautions(self.observed.app) if is_for_managed and self.goal is not Goal.ADDED else ()

    def _plan(self, name: str, observed: Observed | None = None) -> NamePlan:
        wanted = Wanted(self._options, self.goal, self._request.wants_certificate_first(name), self._note.requested)
        return NamePlan(name, self._request.dns[name], wanted, observed or self._acme.observed_for(name))

    def _update(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """One write adds and binds all that are due."""
        sources = {name: source for name in steps if (source := self._plans[name].taken_from)}
        checks_dns = self.observed.environment.checks_dns
        refused = moves.not_yet_accepted(self._api, self.observed.app, list(sources)) if checks_dns else {}
        sources = {name: source for name, source in sources.items() if name not in refused}
        going_ahead = [name for name in steps if name not in refused]
        for name in going_ahead:
            holder = sources[name].app if name in sources else self.observed.app
            self._note.earlier_entries[name] = holder.domains.get(name)
        self._note.old_apps |= {name: source.app.id for name, source in sources.items()}

        def due(app: App) -> dict[str, Json]:
            self._reader.note_app(app)
            return {name: entry for name in going_ahead if (entry := self._plan(name).next_entry(steps[name].action))}

        if going_ahead:
            with moves.released(self._task, self._api, self._reader, sources):
                refused |= write_entries(self._task, self._api, due)
        return refused

    def _request_certificates(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        observed, refused = self.observed, {}

        def request(name: str) -> None:
            answer = request_certificate(self._task, self._api, observed, name, self._plans[name].validation)
            if isinstance(answer, Refusal):
                refused[name] = answer
            else:
                self._note.requested[name] = answer

        in_parallel(request, names)
        self._reader.read_certificates()
        if refused:  # perhaps because a rival has changed the app
            self.read_again()
        return refused

    def _spare_certificates(self, names: Sequence[str]) -> list[Certificate]:
        """For a name that was not on the app, a role deletes only what it asked for on the app's behalf."""
        app, spare = self.observed.app, []
        for name in names:
            takes_all = self.goal is Goal.ISSUED or name in app.domains or name in self._note.removed
            spare += [found for found in self.observed.all_managed(name) if takes_all or app.requested(found)]
        return spare

    def _obsolete_records(self, dns: Mapping[str, NameDns], shown: Shown) -> dict[str, tuple[Record, ...]]:
        observed = self.observed
        proofs = {name: removal.obsolete_proofs(name, seen, dns, observed, self._options) for name, seen in dns.items()}
        proofs = without_unseen_strays(proofs, self.held(), shown)
        return {name: (*removal.obsolete_addresses(name, seen, observed), *proofs[name]) for name, seen in dns.items()}

    def _delete_certificates(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        spare = self._spare_certificates(names)
        kept = {found.subject: problem for found in spare if (problem := removal.in_use(found, self.observed.app))}
        unused = [certificate for certificate in spare if certificate.subject not in kept]
        kept |= self._api.delete_certificates(self.observed.environment, unused)
        self._reader.forget_certificates([certificate for certificate in spare if certificate.subject not in kept])
        return {name: Refusal(problem) for name, problem in kept.items()}


def _describe_certificates(observed: Observed) -> dict[str, str]:
    certificates = {name: observed.managed_for(name) for name in observed.managed}
    return {name: f"certificate {certificate.state}" for name, certificate in certificates.items() if certificate}


def _describe_names(observed: Observed) -> dict[str, str]:
    return {name: _describe_binding(entry) for name, entry in observed.app.domains.items()}


def _describe_binding(entry: Json) -> str:
    key = certificate_key(entry)
    if binding_of(entry) not in ("Auto", "SniEnabled"):
        return UNBOUND
    return BOUND_TO_MANAGED if binding_of(entry) == "Auto" or is_managed(key) else bound_to(key.rpartition("/")[2])
