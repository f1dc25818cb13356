"""A gateway as a front end of the lifecycle. A name's steps are a grant and one write, which all names share."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._acme.jobs import role_pass
from ..._acme.options import ACME_SPEC
from ..._acme.supply import Supply
from ..._dns.records import Record
from ..._errors import Failure
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Departure, FrontEnd, Refusal, Request, Shown, Step, Work
from ..._https.memory import Memory
from ..._https.options import HTTPS_SPEC, MOVE_SPEC, RunOptions
from ..._https.removal import leaving_problem
from ..._https.target import Report, Status
from ..._https.verdict import Outcome
from ..._https.visit import Visit
from ..._problems import Problem
from ..._task import Json, Task
from . import marks
from .acme import AcmeSites
from .addresses import Place, frontends_for, widened
from .api import Address, GatewayApi, GatewayOptions
from .apply import COMMON_SPEC, apply, found_failed, require_possible
from .edits import as_diff, difference
from .grant import GrantNote, Grants
from .inventory import listeners
from .jobs import describe_sites, site_planner, stopped_problem, warn_of_pins
from .model import FRONTENDS, Gateway
from .options import SITES_SPEC, Site, parse_sites
from .pending import Pending, PendingRemoval, hosts_by_site, label_of
from .site_plan import frontends_of, public_frontends, still_served
from .visitor import BACKEND_SETTLING, SETTLING, Question, Visitor, sample_paths

ROLE_SPEC: Json = {
    "sites": SITES_SPEC,
    "grant": {"type": "bool", "default": False},
    "grant_wait": {"type": "int", "default": 600},
    "whole_vault": {"type": "bool", "default": False},
    **ACME_SPEC,
    **COMMON_SPEC,
    **HTTPS_SPEC,
    **MOVE_SPEC,
}

_GRANTING = Work(
    "Letting the gateway read the secrets", "a few seconds", waiting="Waiting for the new grant to take effect"
)
_WRITING = Work("Updating the gateway", "from half a minute to several", slow=True)
_UNWRITTEN = Problem("not_written", "The gateway has not been written yet.")
_GRANT = Step(Action.PREPARE, Status.PENDING, _UNWRITTEN)
_WRITE = Step(Action.ADD, Status.PENDING, _UNWRITTEN)


@dataclass
class _Note:
    grants: GrantNote = field(default_factory=GrantNote)
    addresses: dict[str, Address] = field(default_factory=dict)  # by frontend
    refused: dict[str, Problem] = field(default_factory=dict)  # by site: why a write left it out
    written_at: dict[str, float] = field(default_factory=dict)  # by name
    frontends: dict[str, tuple[str, ...]] = field(default_factory=dict)  # on which each name that goes was served
    kept: set[str] = field(default_factory=set)  # names that go only once their site has its new ones


def gateway_pass(task: Task) -> None:
    nothing_known = {"sites": [], "granted": {"changed": False, "results": []}}
    role_pass(task, AppGateway, Report(result=nothing_known, artifact_key=task.options(GatewayOptions).key))


class AppGateway(FrontEnd):
    work = {Action.PREPARE: _GRANTING, Action.ADD: _WRITING, Action.REMOVE: _WRITING}  # noqa: RUF012 a Mapping
    settling = BACKEND_SETTLING
    visits_before_every_move = True
    has_backends = True

    def __init__(self, task: Task, memory: Memory, *, supply: Supply | None = None) -> None:
        self._task, self._options, self._note = task, task.options(RunOptions), memory.note(_Note)
        self._asked = self._sites = parse_sites(task)
        self._api = GatewayApi(task, self._note.addresses)
        self._grants = Grants(task, self._api.arm, self._note.grants)
        self._diff: tuple[Json, Json] = ({}, {})
        self.key = task.options(GatewayOptions).key
        gateway = self._api.read()
        self._acme = AcmeSites(supply, gateway, self._asked)
        self._asked = self._sites = list(map(self._acme.with_secret, self._asked))
        self._take_in(gateway)
        self.place = gateway.place
        require_possible(task, self._gateway, self._pending.whole, len(self._pending.sites))
        warn_of_pins(task, [site.secret_id for site in self._asked])
        self.listed = self._names_to_remove() if self._options.absent else list(self._pending.sites_of)

    @property
    def _gateway(self) -> Gateway:
        return self._pending.gateway

    def read_again(self) -> None:
        self._take_in(self._api.read())

    def _take_in(self, gateway: Gateway) -> None:
        self._adopt(gateway)
        if self._gateway.failed and self._note.written_at:
            raise found_failed(self._gateway, self._pending.whole)

    def held(self) -> Collection[str]:
        return {host for hosts in hosts_by_site(self._gateway).values() for host in hosts}

    def certified(self) -> Collection[str]:
        return list(dict.fromkeys(host for listener in listeners(self._gateway) for host in listener.host_names))

    def failing(self, names: Collection[str]) -> Collection[str]:
        gateway = self._gateway
        questions = [
            Question(host, listener, paths=sample_paths(gateway, listener))
            for listener in listeners(gateway)
            for host in listener.host_names
            if host in names and listener.certificate
        ]
        verdicts = Visitor(self._task, self._api).verdicts(gateway, questions, {})
        return {
            question.host for question, found in verdicts.items() if found.no_backend or found.outcome >= Outcome.WRONG
        }

    def is_public(self, name: str) -> bool:
        frontends = self._note.frontends.get(name) or self._frontends(name)
        return not frontends or not set(frontends).isdisjoint(public_frontends(self._gateway))

    def read_for_arrivals(self, dns: Mapping[str, NameDns]) -> Problem | None:
        self._grants.read(self._pending.sites, self._gateway.principal_ids)
        return None

    def arrivals(self, request: Request) -> Mapping[str, Arrival]:
        sites = [widened(self._api, self._gateway, site, request.dns) for site in self._asked]
        if sites != self._sites:
            self._sites = sites
            self._adopt(self._gateway)
        arrivals = {name: self._arrival(name, seen, request) for name, seen in request.dns.items()}
        return {name: self._acme.complete(name, arrivals[name], self._sites_of(name)) for name in arrivals}

    def dropped(self) -> Collection[str]:
        if self._options.absent:
            return ()
        pending, held = self._pending, self.held()
        going = [name for name, site in pending.leaving.items() if not self._is_kept(name, site)]
        return [name for name in self._note.frontends if name in going or name not in held]

    def departures(self, dns: Mapping[str, NameDns], shown: Shown) -> Mapping[str, Departure]:
        return {name: self._departure(name, seen) for name, seen in dns.items()}

    def chores(self) -> Mapping[str, Step]:
        """What concerns a site and none of its names."""
        pending, chores = self._pending, {}
        for site in pending.nameless():
            problem = self._not_read_back(label_of(site))
            chores[label_of(site)] = _failed(problem) if problem else _WRITE
        told = {self._site_problem(name) for name in self.listed}
        untold = {site: problem for site, problem in pending.problems.items() if problem not in told}
        return chores | {label_of(site): _failed(problem) for site, problem in untold.items()}

    def take(self, steps: Mapping[str, Step]) -> Mapping[str, Refusal]:
        """The write has its own proof and undo. A site that it leaves out blocks that site's names from then on."""
        if _GRANT in steps.values():
            self._grants.make([site for name in steps for site in self._sites_of(name)])
        else:
            self._write(list(steps))
        return {}

    def visits(self, name: str) -> Sequence[Visit]:
        gateway = self._gateway
        ours = {listener for site in self._sites_of(name) for listener in marks.https_listeners(site.name)}
        serving = [one for one in listeners(gateway) if one.name.lower() in ours and name in one.host_names]
        return [
            Visit(address, name, listener.port, sample_paths(gateway, listener))
            for listener in serving
            if not gateway.stopped and (address := self._api.address(gateway, listener.frontend).ip)
        ]

    def diff(self, ahead: Mapping[str, Sequence[Step]]) -> tuple[Json, Json]:
        foreseen = as_diff(self._gateway, difference(self._gateway, self._after(ahead)))
        grants = self._grants.diff(self._to_be_granted(ahead))
        return grants[0] | self._diff[0] | foreseen[0], grants[1] | self._diff[1] | foreseen[1]

    def warnings(self) -> Sequence[str]:
        return self._pending.whole.warnings

    def result(self, ahead: Mapping[str, Sequence[Step]]) -> Json:
        after, problems = self._after(ahead), dict(self._pending.problems)
        if after.stopped and after == self._gateway and not self._options.absent:
            problems = dict.fromkeys((site.name for site in self._sites), stopped_problem(after)) | problems
        left = self._pending if after is self._gateway else self._pending_for(after)
        unwritten = {site.name for site in left.sites if site.name in left.changing or left.newcomers(site)}
        sites = describe_sites(self._task, self._sites, after, problems)
        for entry in sites:
            if entry["name"] in unwritten and entry["name"] not in problems:
                entry |= {"status": Status.PENDING.value, **_UNWRITTEN.as_result()}
        return {"sites": sites, "granted": self._grants.result(self._to_be_granted(ahead))}

    def _pending_for(self, gateway: Gateway) -> Pending:
        kind = PendingRemoval if self._options.absent else Pending
        return kind(gateway, self._sites, self._note.refused)

    def _adopt(self, gateway: Gateway) -> None:
        self._pending = self._pending_for(gateway)
        for name, site in self._pending.leaving.items():
            self._note.frontends.setdefault(name, frontends_of(gateway, site.name))

    def _names_to_remove(self) -> list[str]:
        """A name that was not given, and that another site of ours keeps, does not go."""
        pending = self._pending
        given = {host for site in self._sites for host in site.host_names or ()}
        refused = {host for site in self._sites if site.name in pending.problems for host in pending.hosts_of(site)}
        return [name for name in pending.sites_of if name in given or name in refused or name in pending.leaving]

    def _sites_of(self, name: str) -> list[Site]:
        """Those that list the name, and have no problem."""
        return [site for site in self._pending.sites_of.get(name, ()) if site.name not in self._pending.problems]

    def _site_problem(self, name: str) -> Problem | None:
        """Why no site will have the name."""
        sites = self._pending.sites_of.get(name)
        return self._pending.problems[sites[0].name] if sites and not self._sites_of(name) else None

    def _frontends(self, name: str) -> list[str]:
        sites = self._sites_of(name) or self._pending.sites_of.get(name, [])
        return frontends_for(self._pending.whole.goal, name, sites)

    def _arrival(self, name: str, seen: NameDns, request: Request) -> Arrival:
        pending, gateway = self._pending, self._gateway
        place = Place.of(self._api, gateway, self._frontends(name))
        is_held = any(name in pending.held_by(site) for site in pending.sites_of.get(name, ()))
        arrival = Arrival(
            address=place.records(name, seen) if place.public or self._has_private_zone else (),
            reaches=seen.leads_to(place.addresses),
            served=is_held and not gateway.stopped,
        )
        if not self._sites_of(name):
            return replace(arrival, blocker=self._site_problem(name) or _undone(gateway, name))
        if not place.addresses:
            found = f"Frontend {self._frontends(name)[0]} of gateway {gateway.name} has no IP address for DNS."
            raise Failure("no_address", f"{found} Give it a static one.")
        if pending.is_due(name) and (erased := self._not_read_back(name)):
            return replace(arrival, blocker=erased)
        has_some_addresses = arrival.reaches and not all(map(seen.shows, arrival.address))
        must_retype = request.wants_certificate_first(name) and bool(seen.chain) and not place.alias
        return replace(
            arrival,
            steps=self._steps(name),
            unavailable=stopped_problem(gateway) if gateway.stopped and pending.whole.goal == gateway else None,
            optional_records=arrival.address if has_some_addresses else (),
            retyping=_not_atomic(name) if must_retype else None,
            unconfirmed=True,
            settles_at=self._settles_at(name),
        )

    @property
    def _has_private_zone(self) -> bool:
        """Whether a private address is wanted: the user writes the records, in a zone that looks different here."""
        return not self._options.dns.is_module and not self._options.dns_check

    def _settles_at(self, name: str) -> float:
        """Azure ends a write when the gateway has it, so this time matters only to a visit."""
        written_at = self._note.written_at.get(name)
        return written_at + SETTLING if written_at and self._options.visit else 0.0

    def _steps(self, name: str) -> tuple[Step, ...]:
        grant = (_GRANT,) if self._grants.are_lacking(self._sites_of(name)) else ()
        write = self._after_new_grants(_WRITE) if self._pending.is_due(name) else ()
        return (*grant, *write)

    def _after_new_grants(self, write: Step) -> tuple[Step, ...]:
        """Every name waits for a new grant, so that all share the write."""
        acts_at = self._grants.acts_at()
        if time.time() >= acts_at:
            return (write,)
        return replace(_GRANT, under_way=True, until=acts_at, always_awaited=True), write

    def _not_read_back(self, name: str) -> Problem | None:
        """For a name that needs a write. It is a problem if this run has made that write already."""
        return _undone(self._gateway, name) if name in self._note.written_at else None

    def _is_kept(self, name: str, site: Site) -> bool:
        return name in self._note.kept and bool(self._pending.newcomers(site))

    def _departure(self, name: str, seen: NameDns) -> Departure:
        pending = self._pending
        site = pending.leaving.get(name)
        if site is None:
            blocker = self._why_it_stays(name) if self._options.absent else None
            return Departure(blocker=blocker, records=() if blocker else self._obsolete_records(name, seen))
        if erased := self._not_read_back(name):
            return Departure(blocker=erased)
        steps = self._after_new_grants(Step(Action.REMOVE, Status.PENDING, leaving_problem(name)))
        # A site that changes in other ways too may yet be refused, and keep the name.
        may_stay = not self._options.absent and (site.name in pending.changing or bool(pending.newcomers(site)))
        return Departure(steps, () if may_stay else self._obsolete_records(name, seen))

    def _why_it_stays(self, name: str) -> Problem | None:
        """For a name that no write is to remove."""
        sites = self._pending.sites_of.get(name, ())
        if any(name in self._pending.held_by(site) for site in sites) and (problem := self._site_problem(name)):
            return problem
        was_given = any(site.host_names for site in sites)
        return still_served(self._pending.whole.goal, name) if was_given else None

    def _obsolete_records(self, name: str, seen: NameDns) -> tuple[Record, ...]:
        served_on = self._note.frontends.get(name, ())
        is_blind = not seen.checked or seen.error is not None
        if self._keeps_its_records(name) or not (served_on or is_blind or seen.points_somewhere):
            return ()
        every = [child["name"].lower() for child in self._gateway.children(FRONTENDS)]
        place = Place.of(self._api, self._gateway, [frontend for frontend in served_on or every if frontend in every])
        if shown := place.shown_records(name, seen):
            return shown
        # A DNS module removes only a value that is there, and its zone may be ahead of what DNS shows.
        if self._options.dns.is_module:
            return place.possible_records(name) if served_on or is_blind else ()
        return place.records(name, seen) if is_blind and (place.public or self._has_private_zone) else ()

    def _keeps_its_records(self, name: str) -> bool:
        """It does while another listener has it. So does one that a listener matches, unless its site is removed."""
        takers = [listener for listener in listeners(self._pending.whole.goal) if listener.takes(name)]
        if self._options.absent and name in self._note.frontends:
            return any(name in listener.host_names for listener in takers)
        return any(listener.host_names or listener.certificate for listener in takers)

    def _write(self, names: Sequence[str]) -> None:
        sites, problems = self._pending.for_write(names)
        self._note.refused |= problems
        gateway = self._gateway
        if sites:
            applied = apply(self._task, self._api, site_planner(self._task, sites), len(sites), sites, visit_new=False)
            self._diff = applied.diff[0] | self._diff[0], self._diff[1] | applied.diff[1]
            gateway = applied.plan.goal
            if not self._options.absent:  # why a removal is refused shows in every plan
                self._note.refused |= applied.plan.problems
        self._adopt(gateway)
        waiting = {name for name, site in self._pending.leaving.items() if self._pending.newcomers(site)}
        self._note.kept |= waiting.intersection(names)
        self._note.written_at |= {name: time.time() for name in names if name not in waiting}

    def _after(self, ahead: Mapping[str, Sequence[Step]]) -> Gateway:
        """The gateway, supposing that these steps were taken."""
        names = [name for name, steps in ahead.items() if any(step.action is not Action.PREPARE for step in steps)]
        return self._pending.plan(self._pending.for_write(names)[0]).goal if names else self._gateway

    def _to_be_granted(self, ahead: Mapping[str, Sequence[Step]]) -> list[Site]:
        return [site for name, steps in ahead.items() if _GRANT in steps for site in self._sites_of(name)]


def _undone(gateway: Gateway, name: str) -> Problem:
    found = f"Another write to gateway {gateway.name} has changed {name} during this run."
    return Problem("not_read_back", found, "Run again.")


def _failed(problem: Problem) -> Step:
    return Step(Action.ADD, Status.FAILED, problem)


def _not_atomic(name: str) -> Problem:
    return Problem(
        "takeover_not_atomic",
        f"{name} is a CNAME, and Azure DNS can't turn that into an A record without a moment in which the name does "
        "not resolve.",
        "Give the gateway's public IP address a DNS label (`az network public-ip update --dns-name`), so that the "
        "CNAME can be repointed, or accept the gap with dns_takeover: now.",
    )
