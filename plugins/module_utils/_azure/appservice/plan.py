"""The steps that are left for one name of a web app, a function app or a slot. Pure."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from ..._dns.caa import DIGICERT
from ..._dns.records import Record
from ..._https.address import NameDns
from ..._https.front_end import Action, Arrival, Goal, Limit, OldHost, Step
from ..._names import wildcard_over
from ..._problems import Problem
from ..domain_steps import BOUND_TO_MANAGED, UNBOUND, Steps, bound_to, indirect, ownership_proof, ownership_record
from . import conditions
from .model import App, Certificate
from .observed import Observed, Route

ISSUED = "certificate issued"


@dataclass(frozen=True)
class Room:
    """How many more names and certificates the app can have."""

    names: Limit
    certificates: Limit

    @classmethod
    def of(cls, observed: Observed, going_first: Collection[str] = ()) -> Room:
        app, going = observed.app, set(going_first)
        held = len(app.bindings.keys() - going)
        stored = sum(certificate.subject not in going for certificate in observed.certificates)
        most_names, most_certificates = conditions.most_names(app), conditions.most_certificates(app)
        return cls(
            Limit(most_names - held, conditions.limit_reached(app, most_names, "names")),
            Limit(most_certificates - stored, conditions.limit_reached(app, most_certificates, "certificates")),
        )


class NamePlan:
    def __init__(
        self,
        name: str,
        seen: NameDns,
        observed: Observed,
        goal: Goal = Goal.LIVE,
        is_requested: bool = False,
        giver: App | None = None,
    ) -> None:
        """`giver` is the app of the same deployment unit that the name is taken from."""
        self._giver = giver
        self.name, self._seen, self._observed, self._goal = name, seen, observed, goal
        self._is_requested = is_requested  # a pending certificate can't be read, so only this run knows of it
        self._app = observed.app
        self._is_on_app = name in observed.app.bindings
        self._route = Route(observed.app, name, seen)
        self._ownership = ownership_record(name, observed.app.verification_id)
        self._steps = Steps(name, "appservice")

    def arrival(self, room: Room | None = None) -> Arrival:
        certificate, steps = self.certificate, self._with_hand_over(self._steps_left())
        is_managed = certificate is None or bool(certificate.subject)
        address, detour = self._address_and_detour(is_managed)
        is_renewal_at_stake = is_managed and self._goal is Goal.LIVE
        is_to_be_issued = certificate is None and self._goal is not Goal.ADDED
        return Arrival(
            steps=steps,
            blocker=self._blocker(),
            unavailable=conditions.stopped(self._app) if self._app.stopped else None,
            limits=self._limits(room, steps) if room else (),
            address=(address,),
            reaches=self._route.reaches,
            detour=detour,
            renews_by_address=is_managed,
            proofs=() if self._is_on_app else (ownership_proof(self._ownership, any_case=True),),
            spent_proofs=(self._ownership,) if self._is_on_app else (),
            issuers=DIGICERT if is_renewal_at_stake or is_to_be_issued else (),
            served=self._served_by is not None and not self._served_by.expired(self._observed.now),
            # Azure's list may leave a certificate out, and then nothing but a visit shows that it has expired.
            unconfirmed=self._goal is Goal.LIVE and certificate is not None and not certificate.id,
            old_host=self._old_host(),
            extra={"certificate": (certificate and certificate.name) or None},
        )

    @cached_property
    def certificate(self) -> Certificate | None:
        """The one that the name should have. None if a managed one is yet to be issued."""
        observed = self._observed
        issued, current = observed.issued(self.name), observed.bound(self.name)
        if observed.chosen or self._goal is Goal.ISSUED:
            return observed.chosen or issued
        if self._giver and (same := observed.with_thumbprint(self._giver.bindings[self.name].thumbprint)):
            return same
        if current is None:
            # A name that the app's wildcard serves would lose its certificate by being added without one.
            return self._served_by if self._goal is Goal.ADDED else issued or self._served_by
        # One that the list leaves out, or that Azure has just renewed, is no reason to write.
        is_settled = not current.id or (bool(current.subject) and not current.expired(observed.now))
        # Nor must a name behind a CDN get a certificate that can't renew.
        return issued if issued and not is_settled and self._route.is_straight else current

    @cached_property
    def _served_by(self) -> Certificate | None:
        return self._observed.bound(self.name if self._is_on_app else wildcard_over(self.name))

    def _address_and_detour(self, is_managed: bool) -> tuple[Record, Problem | None]:
        """The record that the name needs, and what is wrong with the one by which it reaches the app now."""
        if self._meets_another_certificate():
            by_sni = Record(self.name, "CNAME", self._app.cname_target(self.name))
            return by_sni, conditions.misses_sni(self._app, by_sni)
        address = self._route.record(is_managed)
        is_indirect = is_managed and not self._route.is_straight
        return address, indirect(self.name, str(self._seen), address) if is_indirect else None

    def _meets_another_certificate(self) -> bool:
        """The default name leads to the app's IP-based binding, which shows its own certificate for every name."""
        app = self._app
        if self._seen.chain[:1] != (app.fqdn,) or app.cname_target(self.name) == app.fqdn:
            return False
        shown = [self._observed.bound(name) for name, binding in app.bindings.items() if binding.is_ip_based]
        return not any(certificate.may_cover(self.name) for certificate in shown if certificate)

    def _steps_left(self) -> tuple[Step, ...]:
        certificate, ownership = self.certificate, [self._ownership]
        if certificate is None:
            # Another app's wildcard may serve it at this same address, and would lose it to a name with no certificate.
            is_shadowed = self._route.comes_to_its_address and not self._route.reaches
            add = () if self._is_on_app else (self._steps.add(ownership, needs_address=is_shadowed),)
            return (*add, self._issue(), self._steps.bind(BOUND_TO_MANAGED))
        if not self._is_on_app:
            return (self._steps.add(ownership, bound=describe_binding(certificate)),)
        is_bound = self._app.bindings[self.name].thumbprint == certificate.thumbprint
        is_usable = conditions.to_binding(self.name, certificate, self._observed.now) is None
        return () if is_bound and is_usable else (self._steps.bind(describe_binding(certificate)),)

    def _with_hand_over(self, steps: tuple[Step, ...]) -> tuple[Step, ...]:
        """The record moves first. The unit routes by name, so the old app serves until it gives the name up."""
        return (replace(steps[0], needs_address=True, interrupts=True), *steps[1:]) if self._giver else steps

    def _old_host(self) -> OldHost | None:
        if not self._giver:
            return None
        leads_there = Route(self._giver, self.name, self._seen).reaches
        is_bound = bool(self._giver.bindings[self.name].thumbprint)
        serves = is_bound and (leads_there or self._route.reaches)
        return OldHost(self._giver.as_place, leads_there, serves=serves, shares_address=True)

    def _issue(self) -> Step:
        if self._is_requested:
            return self._steps.issuing(needs_address=True)
        return self._steps.issue(needs_address=True, outcome=ISSUED if self._goal is Goal.ISSUED else "")

    def _limits(self, room: Room, steps: tuple[Step, ...]) -> tuple[Limit, ...]:
        limits = [] if self._is_on_app else [room.names]
        is_ordered = any(step.action is Action.ISSUE and self._goal.includes(step) for step in steps)
        if is_ordered and self.name not in self._observed.managed:
            limits.append(room.certificates)
        return tuple(limits)

    def _blocker(self) -> Problem | None:
        if not self._is_on_app:
            holder = "" if self._giver else self._observed.holders.get(self.name, "")
            problem = conditions.to_adding(self._app, self.name, holder)
            if problem or self._goal is Goal.ADDED:
                return problem
        return conditions.to_certificates(self._app) or self._to_certifying() or self._to_apex()

    def _to_certifying(self) -> Problem | None:
        if self.certificate:
            return conditions.to_binding(self.name, self.certificate, self._observed.now)
        return conditions.to_issuing(self._app, self.name)

    def _to_apex(self) -> Problem | None:
        is_set_up = self.certificate and self._route.reaches
        if is_set_up or not self._seen.apex:
            return None
        return conditions.to_apex(self._app, self.name)


def describe_binding(certificate: Certificate | None) -> str:
    if not certificate:
        return UNBOUND
    return BOUND_TO_MANAGED if certificate.subject else bound_to(certificate.name or certificate.thumbprint)
