"""The steps that are left for one name of a container app. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..._dns.caa import DIGICERT
from ..._dns.records import Record
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Goal, OldHost, Proof, Step
from ..._https.target import Status
from ..._names import wildcard_over
from ..._problems import Problem
from ..._task import Json
from ..domain_steps import BOUND_TO_MANAGED, Steps, bound_to, indirect, ownership_proof, ownership_record
from . import conditions
from .model import Certificate, Source, binding_of, certificate_key
from .observed import Observed, token_record
from .options import AppOptions, Validation

ISSUED = "certificate Succeeded"


@dataclass(frozen=True)
class Wanted:
    options: AppOptions = field(default_factory=AppOptions)
    goal: Goal = Goal.LIVE
    certificate_first: bool = False
    requested: Mapping[str, str] = field(default_factory=dict)  # by name, the certificate that this run asked for


class NamePlan:
    def __init__(self, name: str, seen: NameDns, wanted: Wanted, observed: Observed) -> None:
        self.name, self._seen, self._wanted, self._observed = name, seen, wanted, observed
        self._app, self._environment = observed.app, observed.environment
        self._entry = observed.app.domains.get(name)
        self._managed = observed.managed_for(name)
        self._steps = Steps(name, "containerapp")

    @cached_property
    def arrival(self) -> Arrival:
        own, steps = self.own_certificate, self._steps_left()
        blocker = self._blocker(steps)
        is_only_added = self._wanted.goal is Goal.ADDED and self._entry is None
        return Arrival(
            steps=(self._add(), self._bind()) if self._app_has_failed(steps) else steps,
            blocker=blocker,
            unavailable=conditions.stopped(self.name, self._app),
            address=self._address,
            reaches=self._reaches,
            detour=self._detour(),
            renews_by_address=own is None,
            proofs=self._proofs(),
            spent_proofs=(self._token,) if self._token and self._is_issued else (),
            issuers=() if own or is_only_added else DIGICERT,
            served=self._is_served(),
            old_host=self._old_host(),
            caveat=self._caveat(),
            extra={"certificate": self.certificate.name if self.certificate else None},
        )

    def next_entry(self, action: Action) -> Json | None:
        """The name's entry of customDomains after its next step, if that step is `action`."""
        steps = self.arrival.steps
        if self.arrival.blocker or not steps or steps[0].action is not action:
            return None
        certificate = self.certificate if steps[0].changes_certificate else None
        binding = {"bindingType": "SniEnabled" if certificate else "Disabled"}
        return {"name": self.name, **(self._entry or {}), **binding, "certificateId": certificate and certificate.id}

    # Which certificate it should have

    @property
    def certificate(self) -> Certificate | None:
        return self.own_certificate or self._managed

    @cached_property
    def own_certificate(self) -> Certificate | None:
        """The user's own, where that is to serve the name in place of a managed one."""
        observed = self._observed
        if self._wanted.goal is Goal.ISSUED:
            return None
        if observed.chosen:
            return observed.chosen
        if self.taken_from:
            return observed.bound_own(self.name, self.taken_from.app)
        if self._entry is not None:
            return None if self._may_change_to_managed() else observed.bound_own(self.name)
        # A name that the app's wildcard serves would lose its certificate by being added without one.
        is_bound_at_once = self._is_issued and self._wanted.goal is not Goal.ADDED
        return None if is_bound_at_once else self._wildcard_certificate

    @property
    def _wildcard_certificate(self) -> Certificate | None:
        return self._observed.bound_own(wildcard_over(self.name))

    @property
    def _is_issued(self) -> bool:
        return self._managed is not None and self._managed.issued

    def _may_change_to_managed(self) -> bool:
        """A name that is behind a CDN, say, must not get a certificate that can't renew."""
        if not self._is_issued or conditions.to_issuing(self.name, self._app, self._environment):
            return False
        straight = self._observed.address_record(self.name, self._seen, needs_cname=True)
        return not self._seen.checked or self._observed.leads_by(straight, self._seen)

    @property
    def validation(self) -> str:
        """The method by which its managed certificate is, or will be, validated."""
        if self._managed and not self._managed.dead and self._managed.method:
            return self._managed.method
        if self._wanted.options.validation is not Validation.AUTO:
            return self._wanted.options.validation.name
        if self.may_be_elsewhere and (self._wanted.certificate_first or self._leads_to_source):
            return Validation.TXT.name
        return (Validation.HTTP if self._seen.apex else Validation.CNAME).name

    @property
    def may_be_elsewhere(self) -> bool:
        return not self._seen.checked or (self._seen.points_somewhere and not self._reaches)

    # Its steps

    def _steps_left(self) -> tuple[Step, ...]:
        certificate = self.certificate
        if certificate is None or not (self.own_certificate or certificate.issued):
            return (*self._before_issuing(), self._issue(), self._bind())
        if self._observed.is_bound(self.name, certificate):
            is_unusable = conditions.to_binding(self.name, certificate, self._observed.now) is not None
            return (self._bind(),) if is_unusable else ()
        if self._entry is not None:
            return (self._bind(),)
        if self._wanted.goal is Goal.ADDED and not self.own_certificate:
            return self._add(), self._bind()
        return (self._add(self._binding_text),)

    def _before_issuing(self) -> tuple[Step, ...]:
        """A certificate is validated only while an app holds its name."""
        if self._entry is None:
            return (self._add(),)
        # A dead certificate can't be deleted while an entry refers to it. Only an unbound entry is safe to clear.
        dead = self._managed if self._managed and self._managed.dead else None
        refers_to_it = dead is not None and certificate_key(self._entry) == dead.id.lower()
        if dead and refers_to_it and binding_of(self._entry) == "Disabled" and self._wanted.goal is Goal.LIVE:
            return (Step(Action.ADD, Status.FAILED, certificate_failed(self.name, dead)),)
        return ()

    def _add(self, bound: str = "") -> Step:
        """The record moves first where the write takes the name from another app of the environment."""
        needs_address = self.taken_from is not None or (self._is_shadowed and not bound)
        return self._steps.add([self._ownership] if self._environment.checks_dns else [], bound, needs_address)

    def _issue(self) -> Step:
        by_token = self.validation == Validation.TXT.name
        is_pending = self._managed is not None and not self._managed.dead
        if is_pending or self.name in self._wanted.requested:
            awaits_token = by_token and self._token is None  # Azure gives it a little after the request
            step = self._steps.issuing(needs_address=not by_token)
            tokens = (self._token,) if self._token else ()
            return replace(step, needs_records=tokens, yields_records=awaits_token, always_awaited=awaits_token)
        step = self._steps.issue(not by_token, ISSUED if self._wanted.goal is Goal.ISSUED else "")
        if self._managed:
            step = replace(step, status=Status.FAILED, problem=certificate_failed(self.name, self._managed))
        return replace(step, yields_records=by_token)

    def _bind(self) -> Step:
        return self._steps.bind(self._binding_text)

    @property
    def _binding_text(self) -> str:
        own = self.own_certificate
        return bound_to(own.name) if own and not own.managed else BOUND_TO_MANAGED

    # What stops it

    def _blocker(self, steps: tuple[Step, ...]) -> Problem | None:
        taken_from = self.taken_from.app.id.lower() if self.taken_from else ""
        others = [holder for holder in self._observed.holders if holder.id.lower() != taken_from]
        if problem := conditions.to_adding(self.name, self._app, self._environment, others):
            return problem
        if self._app_has_failed(steps):
            found = f"The last update of {self._app.name} failed, so {self.name} may not be served."
            return Problem("app_failed", found, "Fix and redeploy the app.")
        if self._wanted.goal is Goal.ADDED and self._entry is None and not self.own_certificate:
            return None
        return self._to_certifying() or self._to_moving()

    def _app_has_failed(self, steps: tuple[Step, ...]) -> bool:
        """A write that is due may cure it."""
        has_write_due = bool(steps) and not steps[0].under_way
        return self._app.state == "Failed" and self._entry is not None and not has_write_due

    def _to_certifying(self) -> Problem | None:
        if self.own_certificate:
            return conditions.to_binding(self.name, self.own_certificate, self._observed.now)
        if problem := conditions.to_issuing(self.name, self._app, self._environment):
            return problem
        if self._is_issued:
            return None
        if self._seen.apex and self.validation == Validation.CNAME.name:
            found = f"{self.name} is a zone's apex."
            return Problem("validation_unsupported", found, "Set validation to auto, http or txt.")
        requested = self._wanted.requested.get(self.name)
        dead = [found for found in self._observed.all_managed(self.name) if found.dead and found.name == requested]
        return certificate_failed(self.name, dead[0]) if dead else None  # a run asks once

    def _to_moving(self) -> Problem | None:
        """No name is taken to a stopped app, or from a public app to a private one."""
        if not self.source:
            return None
        closed = conditions.to_reaching(self.name, self._app, self._environment)
        if closed and not conditions.to_reaching(self.name, self.source.app, self.source.environment):
            found = f"{self.name} is public on {self.source.app.name}, and {self._app.name} is not on the internet."
            return Problem(closed.reason, found, "Move it to a public app, or remove it from the old one yourself.")
        return conditions.stopped(self.name, self._app)

    # Its DNS

    @cached_property
    def _ownership(self) -> Record:
        return ownership_record(self.name, self._app.verification_id)

    @cached_property
    def _token(self) -> Record | None:
        has_one = not self.own_certificate and self._managed is not None and not self._managed.dead
        return token_record(self.name, self._managed, self._wanted.options) if has_one else None

    def _proofs(self) -> tuple[Proof, ...]:
        if not self._environment.checks_dns:
            return ()
        proofs = [ownership_proof(self._ownership)]
        if self._token and not self._is_issued:
            found = "Azure is waiting for its validation token."
            missing = Problem("token_missing", found, f"Create the record {self._token}.")
            proofs.append(Proof(self._token, lambda _values: missing))
        return tuple(proofs)

    @cached_property
    def _address(self) -> tuple[Record, ...]:
        """A private app's names are in a private zone."""
        if self.own_certificate and conditions.to_reaching(self.name, self._app, self._environment):
            return ()
        return (self._observed.address_record(self.name, self._seen, needs_cname=not self.own_certificate),)

    @cached_property
    def _reaches(self) -> bool:
        """The apps of an environment share one address, where a name goes to whichever of them holds it."""
        if self._app.fqdn in self._seen.chain:
            return True
        if not self._seen.leads_to([self._environment.static_ip]):
            return False
        if self._entry is not None or self.taken_from or self._wildcard_certificate:
            return True
        if self._is_shadowed:  # with a stored certificate, one write takes it from the wildcard with no gap
            return bool(self._observed.chosen)
        return not self._names_a_sibling

    @property
    def _names_a_sibling(self) -> bool:
        return any(target.endswith(f".{self._environment.default_domain}") for target in self._seen.chain)

    @property
    def _is_shadowed(self) -> bool:
        """Whether another app's wildcard serves it now, and would lose it to an entry here."""
        comes_to_environment = self._seen.leads_to([self._environment.static_ip]) and not self._seen.apex
        return comes_to_environment and self._observed.is_under_anothers_wildcard(self.name)

    def _detour(self) -> Problem | None:
        if not self._address or self._observed.leads_by(self._address[0], self._seen):
            return None
        if self.taken_from:
            found = f"{self.name} points at {self._seen}."
            return Problem("points_elsewhere", found, f"Change the record to {self._address[0]}.")
        return None if self.own_certificate else indirect(self.name, str(self._seen), self._address[0])

    def _is_served(self) -> bool:
        if self._app.state == "Failed":
            return False
        if self._entry is None:
            certificate = self._wildcard_certificate
        else:
            certificate = self._observed.bound_own(self.name) or self._managed
            if certificate and not self._observed.is_bound(self.name, certificate):
                return False
        return certificate is not None and not conditions.to_binding(self.name, certificate, self._observed.now)

    # The app that it comes from

    @cached_property
    def source(self) -> Source | None:
        """The app of take_from that holds the name, a local one first. Else the one that its CNAME still leads to."""
        sources = self._observed.sources
        holding = [source for source in sources if self.name in source.app.domains]
        holding.sort(key=lambda source: not self._observed.is_local(source))
        named = [source for source in sources if source.app.fqdn in self._seen.chain[:1]]
        return next(iter(holding or named), None)

    @cached_property
    def taken_from(self) -> Source | None:
        """The app of this environment that must give the name up before this one can have it."""
        source = self.source
        is_held_locally = source and self._observed.is_local(source) and self.name in source.app.domains
        return source if is_held_locally and self._entry is None else None

    @property
    def _leads_to_source(self) -> bool:
        if not self.source:
            return False
        return self.source.app.fqdn in self._seen.chain or self._seen.leads_to([self.source.environment.static_ip])

    def _old_host(self) -> OldHost | None:
        """Only an app of this environment."""
        source = self.source
        if not (source and self._observed.is_local(source)):
            return None
        is_held = self.name in source.app.domains
        leads_there = self._leads_to_source and (is_held or source.app.fqdn in self._seen.chain)
        if not (leads_there or self.taken_from):
            return None
        gets_visitors = leads_there or self._reaches or not self._seen.checked
        is_bound = binding_of(source.app.domains.get(self.name)) in ("SniEnabled", "Auto")
        return OldHost(source.app.place, leads_there, serves=gets_visitors and is_bound, shares_address=True)

    def _caveat(self) -> str:
        if self.taken_from:
            return "Only one app of an environment can have a name, so one that moves is down for a write: about 15 s."
        is_by_token = not (self.own_certificate or self._is_issued) and self.validation == Validation.TXT.name
        if not (is_by_token and self._seen.points_somewhere and not self._reaches):
            return ""
        return (
            f"A move with no gap rests on a {self._wanted.options.token_prefix} record, which Azure does not document. "
            "If Azure ignores it, the name stays on its old host: then set acme, or use a certificate of your own."
        )


def certificate_failed(name: str, certificate: Certificate) -> Problem:
    return Problem(
        "certificate_failed",
        f"Azure could not issue the certificate {certificate.name} for {name} "
        f"({certificate.text('error') or certificate.state}).",
        "Check that the app is reachable from the internet; the next run replaces the certificate.",
    )
