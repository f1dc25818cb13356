"""What is refused before any write: gateways that must not be written to, and changes that would pass a limit."""

from __future__ import annotations

from dataclasses import dataclass

from ..._errors import Failure
from ..._problems import Problem
from ..._task import Json
from ..arm import dig
from .inventory import listeners
from .model import CERTIFICATES, LISTENERS, POOLS, PORTS, RULES, SETTINGS, Gateway

GUARD_SPEC: Json = {
    "allow_start": {"type": "bool", "default": False},
    "allow_ingress_controller": {"type": "bool", "default": False},
}

_INGRESS_TAGS = ("managed-by-k8s-ingress", "ingress-for-aks-cluster-id")
# What is counted, its limit, and its limit under a WAF with an old rule set.
_LIMITS = {
    CERTIFICATES: ("certificates", 100, 40),
    PORTS: ("frontend ports", 100, 40),
    POOLS: ("backend pools", 100, 100),
    SETTINGS: ("backend settings", 100, 40),
    LISTENERS: ("listeners", 200, 40),
    RULES: ("routing rules", 400, 40),
}
_ACTIVE_LISTENERS = 100
_BASIC_LIMIT = 5  # of listeners, rules, pools, and servers in a pool


@dataclass(frozen=True)
class Consent:
    allow_start: bool = False
    allow_ingress_controller: bool = False


def require_key_vault_support(gateway: Gateway) -> None:
    if (tier := dig(gateway.body, "properties", "sku", "tier")) in ("Standard", "WAF"):
        raise Failure(
            "v1_sku",
            f"Gateway {gateway.name} has the v1 SKU {tier}, which can't read Key Vault. Migrate it to {tier}_v2.",
        )
    if not dig(gateway.body, "identity", "userAssignedIdentities"):
        raise Failure(
            "no_identity",
            f"Gateway {gateway.name} has no user-assigned identity, which it needs to read Key Vault. "
            "Give it one, for instance with `az network application-gateway identity assign`.",
        )


def require_writable(gateway: Gateway, consent: Consent) -> None:
    if gateway.stopped and not consent.allow_start:
        raise Failure(
            "gateway_stopped",
            f"Gateway {gateway.name} is stopped, and a write would start it and its billing. "
            "Start it first, or set allow_start: true.",
        )
    tags = [tag for tag in gateway.body.get("tags") or () if tag.lower() in _INGRESS_TAGS]
    if tags and not consent.allow_ingress_controller:
        raise Failure(
            "ingress_controller",
            f"Gateway {gateway.name} has the tag {tags[0]}: the Kubernetes ingress controller owns it and would erase "
            "this change. If it runs in shared mode with these names prohibited, set allow_ingress_controller: true.",
        )
    if unnumbered := [rule["name"] for rule in gateway.children(RULES) if not rule["properties"].get("priority")]:
        raise Failure(
            "priority_missing",
            f"Rule {unnumbered[0]} of gateway {gateway.name} has no priority, so Azure would refuse any write. "
            "Give every rule one first.",
        )


def limit_passed(before: Gateway, after: Gateway, item: str) -> Problem | None:
    """Only a count that grows is refused, so a gateway that is already over a limit can still be changed."""
    old_waf = _has_old_waf(before)
    basic = dig(before.body, "properties", "sku", "tier") == "Basic"
    counts = []
    for kind, (noun, usual, lower) in _LIMITS.items():
        limit = _BASIC_LIMIT if basic and kind in (LISTENERS, RULES, POOLS) else lower if old_waf else usual
        counts.append((noun, len(before.children(kind)), len(after.children(kind)), limit))
    if basic:
        counts.append(("servers in a pool", _largest_pool(before), _largest_pool(after), _BASIC_LIMIT))
    if len(after.children(LISTENERS)) > _ACTIVE_LISTENERS:
        counts.append(("listeners that route traffic", _active(before), _active(after), _ACTIVE_LISTENERS))
    for noun, had, needs, limit in counts:
        if needs > max(had, limit):
            why = {40: " with a WAF on rule set 3.1 or older", _BASIC_LIMIT: " on the Basic tier"}.get(limit, "")
            return Problem(
                "limit_reached",
                f"{item} would bring gateway {before.name} to {needs} {noun}, but Azure's limit{why} is {limit}.",
                "Remove some that are unused, or use another gateway.",
            )
    return None


def _largest_pool(gateway: Gateway) -> int:
    return max((len(pool["properties"].get("backendAddresses") or ()) for pool in gateway.children(POOLS)), default=0)


def _active(gateway: Gateway) -> int:
    return sum(listener.priority is not None and not listener.redirects for listener in listeners(gateway))


def _has_old_waf(gateway: Gateway) -> bool:
    waf = dig(gateway.body, "properties", "webApplicationFirewallConfiguration") or {}
    return bool(waf.get("enabled")) and waf.get("ruleSetVersion") in ("2.2.9", "3.0", "3.1")
