"""A web app, a function app or a slot as a front end of the lifecycle."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..._acme.supply import LINKING, Supply
from ..._dns.records import Record
from ..._errors import BadInput, CloudError
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Departure, FrontEnd, Goal, Refusal, Request, Shown, Step, Work
from ..._https.memory import Memory
from ..._https.options import RunOptions
from ..._https.places import Place
from ..._https.source import Source
from ..._https.visit import Visit
from ..._names import host_names
from ..._problems import Problem
from ..._task import Json, Task
from ..domain_steps import CERTIFICATE_TIMEOUT, DomainOptions, names_diff, removal_steps, without_unseen_strays
from ..permissions import Right, require_for_move
from ..vault_urls import parse_secret_url
from . import removal
from .acme import AcmeLinks
from .api import any_name
from .bindings import SETTLING, visit_for
from .hand_over import HandOver
from .issuance import Issuance, refusal_of
from .model import App, Certificate, is_azures
from .observed import Observed, Route
from .plan import ISSUED, NamePlan, Room, describe_binding
from .reader import Reader

_SECONDS_A_NAME = 6  # an app takes one change at a time
_WORK = {
    Action.REMOVE: Work("Removing from the app", seconds_each=_SECONDS_A_NAME),
    Action.CLEAN_UP: Work("Deleting the certificates", "a few seconds"),
    Action.PREPARE: LINKING,
    Action.ISSUE: Work(
        "Requesting certificates",
        "a few seconds",
        waiting="Waiting for Azure to issue certificates",
        waiting_expected="about 30 s, and at times some minutes",
        timeout=CERTIFICATE_TIMEOUT,
    ),
    Action.BIND: Work("Binding the certificates", "about 10 s", gathers=True),
    Action.ADD: Work("Adding to the app", seconds_each=_SECONDS_A_NAME, gathers=True),
}


@dataclass
class _Note:
    holders: dict[str, str] = field(default_factory=dict)
    requested: dict[str, str] = field(default_factory=dict)
    earlier_thumbprints: dict[str, str | None] = field(default_factory=dict)  # for an undo. None: it was not on the app
    handed_over: dict[str, list[str]] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)


class WebApp(FrontEnd):
    work = _WORK
    settling = SETTLING

    def __init__(
        self, task: Task, memory: Memory | None = None, goal: Goal = Goal.LIVE, *, supply: Supply | None = None
    ) -> None:
        self._task, self._options, self.goal = task, task.options(DomainOptions), goal
        self._note = memory.note(_Note) if memory else _Note()
        names = host_names(self._options.domains)
        if azures := next(filter(is_azures, names), None):
            raise BadInput(f"{azures} is one of Azure's own names, which Azure looks after. List only custom domains.")
        if (secret := parse_secret_url(self._options.certificate)) and secret.version:
            raise BadInput("App Service always takes a secret's newest version. Leave the version out of certificate.")
        self._reader = Reader(task, self._note.holders)
        self._acme = AcmeLinks(task, self._reader, supply)
        self._stored = "" if supply and supply.is_given else self._options.certificate
        self._issuance = Issuance(task, self._reader, self._note.requested)
        self._hand_over = HandOver(task, self._reader, self._note.handed_over)
        self.listed = list(self.held()) if self._options.domains is None else names
        self.key, self.place, self.default_name = self.app.place.key, self.app.as_place, self.app.fqdn
        self._start = self._reader.observed()
        self._has_searched = False  # for the certificates that Azure's list leaves out
        self._plans: dict[str, NamePlan] = {}
        self._apexes: set[str] = set()

    @property
    def app(self) -> App:
        return self._reader.app

    def held(self) -> Collection[str]:
        return self.app.bindings

    def certified(self) -> Collection[str]:
        return [name for name, binding in self.app.bindings.items() if binding.thumbprint]

    def find_sources(
        self, places: Sequence[Place], dns: Mapping[str, NameDns], read: Callable[[Place], Source | None]
    ) -> Sequence[Source]:
        sources = super().find_sources(places, dns, read)
        self._hand_over.note(sources)
        return sources

    def read_for_arrivals(self, dns: Mapping[str, NameDns]) -> Problem | None:
        self._reader.read_holders(list(dns))
        if self.goal is not Goal.ADDED:
            self._read_certificates(dns)
        missing = self._reader.choose(self._stored) if self._stored else None
        self._start = self._reader.observed()
        return missing

    def arrivals(self, request: Request) -> Mapping[str, Arrival]:
        observed, requested = self._reader.observed(), self._note.requested
        room = Room.of(observed, request.going_first)
        self._apexes = {name for name, seen in request.dns.items() if seen.apex}

        def plan_for(name: str, known: Observed) -> NamePlan:
            return NamePlan(name, request.dns[name], known, self.goal, name in requested, self._hand_over.giver(name))

        self._acme.choose(request, observed, plan_for)
        self._plans = {name: plan_for(name, self._acme.observed_for(name, observed)) for name in request.dns}
        arrivals = {name: plan.arrival(room) for name, plan in self._plans.items()}
        return {name: self._acme.complete(name, arrival, observed, room) for name, arrival in arrivals.items()}

    def left_behind(self) -> Collection[str]:
        ours = (found for found in self._reader.observed().certificates if removal.requested_here(found, self.app))
        return [certificate.subject for certificate in ours if certificate.subject not in self.held()]

    def read_for_departures(self, names: Sequence[str]) -> None:
        if self.goal is Goal.LIVE:
            self._reader.read_holders([name for name in names if name not in self._note.removed])
        if self.goal in (Goal.LIVE, Goal.ISSUED) and not self._has_searched:
            self._reader.read_certificates(any_name)
            self._start = Observed(self._start.app, self._start.now, self._reader.observed().certificates)

    def departures(self, dns: Mapping[str, NameDns], shown: Shown) -> Mapping[str, Departure]:
        observed, departures = self._reader.observed(), {}
        records = self._obsolete_records(dns, observed, shown) if self.goal is Goal.LIVE else {}
        for name in dns:
            steps = removal_steps(name, name in self.held(), bool(self._spare_certificates(name, observed)))
            departures[name] = Departure(steps, records.get(name, ()), extra={"certificate": None})
        return departures

    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        names, action = list(steps), next(iter(steps.values())).action
        if action is Action.ADD:
            return self._add(names)
        if action is Action.PREPARE:
            return self._acme.link(names)
        if action is Action.ISSUE:
            return self._hand_over.guard(names, lambda: self._issuance.request(names, self._apexes))
        if action is Action.BIND:
            return self._hand_over.guard(names, lambda: self._bind(names))
        if action is Action.CLEAN_UP:
            return self._delete_certificates(names)
        self._note.removed.update(names)
        self._reader.bindings.drop(names)
        return {}

    def undo(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        stuck = self._reader.bindings.restore({name: self._note.earlier_thumbprints[name] for name in names})
        self._hand_over.give_back(names)
        return {name: Refusal(problem) for name, problem in stuck.items()}

    def look_again(self, under_way: Mapping[str, Step]) -> Mapping[str, Refusal]:
        return self._hand_over.guard(under_way, lambda: self._issuance.look(under_way))

    def read_again(self) -> None:
        self._reader.bindings.read()

    def longest_pause(self) -> float:
        return min(4.0 + len(self.listed) / 100, 10.0)

    def require_rights(self, names: Sequence[str]) -> None:
        """A certificate names the app's plan, which needs a right there too."""
        app, arm = self.app, self._reader.api.arm
        site = "Microsoft.Web/sites/slots" if app.place.slot else "Microsoft.Web/sites"
        group = f"/subscriptions/{arm.subscription}/resourceGroups/{app.certificate_groups[0]}"
        issue = Right(f"{site}/certificates", app.id) if app.flex else Right("Microsoft.Web/certificates", group)
        plan = Right("Microsoft.Web/serverfarms", app.plan_id, was_read=False)
        require_for_move(arm, names, [issue, Right(site, app.id), plan])

    def visits(self, name: str) -> Sequence[Visit]:
        return [visit_for(self.app, name)]

    def diff(self, ahead: Mapping[str, Sequence[Step]]) -> tuple[Json, Json]:
        describe = _describe_certificates if self.goal is Goal.ISSUED else _describe_names
        return names_diff(describe(self._start), describe(self._reader.observed()), ahead)

    def _read_certificates(self, dns: Mapping[str, NameDns]) -> None:
        """The search for those that the list leaves out costs requests, so it is made only where one could matter."""
        certified = set(self.certified())
        is_settled = all(name in certified and Route(self.app, name, seen).is_straight for name, seen in dns.items())
        if is_settled and not (self._options.certificate or self._acme.is_on) and self.goal is not Goal.ISSUED:
            self._reader.read_certificates(self._was_left_behind if self._task.options(RunOptions).purges else None)
        else:
            self._reader.read_certificates(any_name)
            self._has_searched = True

    def _was_left_behind(self, certificate_name: str) -> bool:
        """Whether this app asked for it, for a name that it no longer has."""
        subject = certificate_name.removesuffix(self.app.certificate_name(""))
        return subject != certificate_name and subject not in self.held()

    def _obsolete_records(
        self, dns: Mapping[str, NameDns], observed: Observed, shown: Shown
    ) -> dict[str, tuple[Record, ...]]:
        """For a name that is not on the app, a proof goes only if DNS shows it."""
        neighbours = self._reader.neighbours
        routes = [Route(self.app, name, seen) for name, seen in dns.items()]
        routes = [route for route in routes if removal.has_records_of_ours(route, observed, neighbours)]
        proofs = {route.name: removal.obsolete_proofs(route, dns, neighbours) for route in routes}
        proofs = without_unseen_strays(proofs, self.held(), shown)
        return {route.name: (*removal.obsolete_addresses(route), *proofs[route.name]) for route in routes}

    def _spare_certificates(self, name: str, observed: Observed) -> list[Certificate]:
        """For a name that was not on the app, a role deletes only what it asked for on the app's behalf."""
        takes_all = self.goal is Goal.ISSUED or name in self.held() or name in self._note.removed
        managed = observed.managed.get(name, ()) if self.goal in (Goal.LIVE, Goal.ISSUED) else ()
        spare = [found for found in managed if takes_all or removal.requested_here(found, self.app)]
        return [] if spare and removal.is_shared(name, self.app, self._reader.neighbours) else spare

    def _thumbprint_for(self, name: str) -> str:
        certificate = self._plans[name].certificate
        return certificate.thumbprint if certificate else ""

    def _add(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        refused = {}
        for position, name in enumerate(names):
            self._note.earlier_thumbprints[name] = None
            follows_another = position > 0 and names[position - 1] not in refused
            try:
                add = partial(self._reader.bindings.add, name, self._thumbprint_for(name), follows_another)
                if refusal := self._hand_over.move(name, add):
                    refused[name] = refusal
            except CloudError as error:
                refused[name] = refusal_of(name, error)
        return refused

    def _bind(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        self._note.earlier_thumbprints |= {name: self.app.bindings[name].thumbprint for name in names}
        refused = self._reader.bindings.bind({name: self._thumbprint_for(name) for name in names})
        return {name: Refusal(problem) for name, problem in refused.items()}

    def _delete_certificates(self, names: Sequence[str]) -> Mapping[str, Refusal]:
        observed = self._reader.observed()
        spare = [certificate for name in names for certificate in self._spare_certificates(name, observed)]
        bound = [certificate for certificate in spare if observed.bound(certificate.subject) == certificate]
        unused = [certificate for certificate in spare if certificate not in bound]
        kept = [(certificate, removal.in_use(certificate, [certificate.subject])) for certificate in bound]
        kept += removal.delete_certificates(self._task, self._reader.api, self.app, unused)
        refused = {certificate.subject: Refusal(problem) for certificate, problem in kept}
        for certificate in unused:
            if certificate.subject not in refused:
                self._reader.forget(certificate)
        return refused


def _describe_certificates(observed: Observed) -> dict[str, str]:
    return {name: ISSUED if observed.issued(name) else "certificate unusable" for name in observed.managed}


def _describe_names(observed: Observed) -> dict[str, str]:
    return {name: describe_binding(observed.bound(name)) for name in observed.app.bindings}
