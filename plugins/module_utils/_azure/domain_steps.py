"""The steps, the proof and the diff that Container Apps and App Service have in common."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from .._dns.records import Record
from .._errors import BadInput
from .._https.front_end import Action, Goal, Proof, Refusal, Retry, Shown, Step
from .._https.options import RunOptions, State
from .._https.removal import leaving_problem
from .._https.target import Status
from .._problems import Problem
from .._task import Json, Task

DOMAINS_SPEC: Json = {"domains": {"type": "list", "elements": "str", "required": True}}
CERTIFICATE_TIMEOUT = 1800

# What a diff says of a name.
UNBOUND = "on the app, unbound"
BOUND_TO_MANAGED = "bound to a managed certificate"
GONE = "gone"


@dataclass(frozen=True)
class DomainOptions:
    domains: list[str] | None = None  # only an info module may leave them out
    certificate: str = ""


def custom_domain_goal(task: Task) -> Goal:
    """How far a *_custom_domain module goes."""
    state = task.options(RunOptions).state
    if state is State.PRESENT and task.options(DomainOptions).certificate:
        raise BadInput("certificate is used only with state: bound; state: present leaves bindings alone.")
    return Goal.BOUND if state is State.BOUND else Goal.ADDED


def bound_to(certificate_name: str) -> str:
    return f"bound to the certificate {certificate_name}"


@dataclass(frozen=True)
class Steps:
    """Makes the steps for one name. `service` starts the names of the modules that take them one at a time."""

    name: str
    service: str

    def add(self, ownership: Sequence[Record], bound: str = "", needs_address: bool = False) -> Step:
        """With `bound`, which is what the diff then says, the name gets its certificate in the same write."""
        cure = f"Add it with {self.service}_custom_domain."
        return Step(
            Action.ADD,
            Status.ABSENT,
            Problem("not_added", f"{self.name} is not on the app.", cure),
            needs_records=tuple(ownership),
            needs_address=needs_address,
            changes_certificate=bool(bound),
            outcome=bound or UNBOUND,
        )

    def issue(self, needs_address: bool, outcome: str = "") -> Step:
        cure = f"Request one with {self.service}_managed_cert."
        problem = Problem("no_certificate", f"{self.name} has no certificate yet.", cure)
        return Step(Action.ISSUE, Status.UNBOUND, problem, needs_address=needs_address, outcome=outcome)

    def issuing(self, needs_address: bool) -> Step:
        found = f"Azure is issuing the certificate for {self.name}."
        problem = Problem("certificate_pending", found, "That can take 20 minutes.")
        return Step(Action.ISSUE, Status.ISSUING, problem, under_way=True, needs_address=needs_address)

    def bind(self, outcome: str) -> Step:
        cure = f"Use {self.service}_custom_domain with state: bound."
        problem = Problem("not_bound", f"{self.name} is not bound yet.", cure)
        return Step(Action.BIND, Status.UNBOUND, problem, changes_certificate=True, outcome=outcome)


def removal_steps(name: str, is_on_app: bool, has_certificate: bool) -> tuple[Step, ...]:
    """The name goes first, as Azure deletes no certificate that is in use."""
    actions = [Action.REMOVE] * is_on_app + [Action.CLEAN_UP] * has_certificate
    return tuple(Step(action, Status.ISSUING, leaving_problem(name), outcome=GONE) for action in actions)


def ownership_record(name: str, verification_id: str) -> Record:
    return Record(f"asuid.{name.removeprefix('*.')}", "TXT", verification_id)


def ownership_proof(record: Record, any_case: bool = False) -> Proof:
    return Proof(record, partial(_ownership_problem, record), any_case)


def _ownership_problem(wanted: Record, values: Sequence[str]) -> Problem:
    if not values:
        found = f"The TXT record {wanted.name} is missing."
        return Problem("txt_missing", found, f"Create it with the value {wanted.value}.")
    found = f"The TXT record {wanted.name} holds {', '.join(values)}, which is not this subscription's verification id."
    return Problem("txt_wrong", found, f"Add the value {wanted.value}.")


def sharing_ownership(name: str) -> set[str]:
    """A wildcard and its apex are proved by one record, with one value for the whole subscription."""
    apex = name.removeprefix("*.")
    return {apex, f"*.{apex}"}


def without_unseen_strays(
    proofs: Mapping[str, tuple[Record, ...]], held: Collection[str], shown: Shown
) -> dict[str, tuple[Record, ...]]:
    """The proofs to remove, by name. For a name that is not on the app, only those that DNS shows."""
    strays = shown([record for name, records in proofs.items() if name not in held for record in records])
    return {name: tuple(found for found in proofs[name] if name in held or found in strays) for name in proofs}


def indirect(name: str, route: str, wanted: Record) -> Problem:
    found = f"{name} reaches the app by {route}, but Azure issues and renews only for a record straight to it."
    return Problem("cname_indirect", found, f"Change the record to {wanted}.")


def dns_lag(name: str, cause: object) -> Refusal:
    found = f"Azure does not see the DNS records of {name} yet ({cause})."
    return Refusal(
        Problem("azure_dns_lag", found, "Check them, or run again once its cache has expired."), Retry.DNS_LAG
    )


def names_diff(
    before: Mapping[str, str], now: Mapping[str, str], ahead: Mapping[str, Sequence[Step]]
) -> tuple[Json, Json]:
    """The names whose description differs, supposing that the steps `ahead` were taken."""
    foreseen = {name: step.outcome for name, steps in ahead.items() for step in steps if step.outcome}
    after = {name: text for name, text in {**now, **foreseen}.items() if text != GONE}
    differing = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    was = {name: before[name] for name in differing if name in before}
    return was, {name: after[name] for name in differing if name in after}
