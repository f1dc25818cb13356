"""What the two planners share: the shape of a plan, and the rule that a new secret is proved before it serves."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..._problems import Problem
from ..vault_urls import parse_secret_url, same_secret
from . import marks
from .edits import drop_unused, ensure
from .guards import limit_passed
from .model import CERTIFICATES, LISTENERS, REDIRECTS, RULES, Gateway

Unreadable = Mapping[str, str]  # the secrets that Azure has blamed for a failed write, each with its words
Rejected = Mapping[str, Problem]  # the listeners, in lower case, whose change was seen to do harm


class Refused(Exception):
    """Raised while one item is planned. The item is left as it is, and the others go on."""

    def __init__(self, reason: str, found: str, cure: str) -> None:
        super().__init__(found)
        self.problem = Problem(reason, found, cure)


@dataclass(frozen=True)
class Plan:
    goal: Gateway
    proofs: Mapping[str, str] = field(default_factory=dict)  # certificates to add unused first: name to secret
    problems: Mapping[str, Problem] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def refusing(self, name: str, problem: Problem) -> Plan:
        return replace(self, problems={**self.problems, name: problem})

    def proving(self, observed: Gateway, name: str, secret_id: str, item: str) -> Plan:
        plan = replace(self, proofs={**self.proofs, name: secret_id})
        require_room(observed, plan.with_proofs(observed), f"Trying the new secret of {item} beside the old one")
        return plan

    def with_proofs(self, observed: Gateway) -> Gateway:
        for name, secret_id in self.proofs.items():
            observed = ensure(observed, CERTIFICATES, name, {"keyVaultSecretId": secret_id})
        return observed


Planner = Callable[[Gateway, Unreadable, Rejected], Plan]


def require_room(before: Gateway, after: Gateway, item: str) -> None:
    if problem := limit_passed(before, after, item):
        raise Refused(problem.reason, problem.found, problem.cure)


def without_proofs(gateway: Gateway, certificates: Iterable[str]) -> Gateway:
    """What proved these certificates is gone from a goal, and so is what a killed run left."""
    kinds = (RULES, LISTENERS, REDIRECTS, CERTIFICATES)
    names = {marks.proof_name(name) for name in certificates}
    held = ((kind, child["name"].lower()) for kind in kinds for child in gateway.children(kind))
    return drop_unused(gateway, [key for key in held if key[1] in names])[0]


def secret_of(gateway: Gateway, certificate: str) -> str:
    """Empty for an uploaded certificate, and for none."""
    return str(gateway.properties(CERTIFICATES, certificate).get("keyVaultSecretId") or "")


def blame(unreadable: Unreadable, secret_id: str | None) -> str | None:
    """Azure's words about a secret. They may name the version that an id without one led to."""
    wanted = parse_secret_url(secret_id)
    for secret, words in unreadable.items():
        if (named := parse_secret_url(secret)) and wanted in (named, named.versionless):
            return words
    return None


def unreadable_problem(gateway: Gateway, item: str, secret_id: str, words: str) -> Problem:
    return Problem(
        "secret_unreadable",
        f"Gateway {gateway.name} can't use {secret_id} for {item}. {words}",
        "Check that the secret exists and holds a PFX certificate, and that the gateway's identity may read it "
        "(a new grant takes up to 10 minutes).",
    )


def needs_proof(observed: Gateway, serving: str, secret_id: str, unreadable: Unreadable) -> bool:
    """Whether `secret_id` must be tried before it takes the place of the certificate named `serving`.

    A secret is proved once a gateway that holds it has been provisioned. A certificate that the gateway can't read
    any more serves nobody, and might fail the proof's own write, so it is replaced at once.
    """
    old = secret_of(observed, serving)
    if (old and same_secret(old, secret_id)) or blame(unreadable, old):
        return False
    held = (child["properties"].get("keyVaultSecretId") for child in observed.children(CERTIFICATES))
    return observed.failed or not any(secret and same_secret(secret, secret_id) for secret in held)
