"""Draws a setting: some front ends, and a zone with wildcards, aliases, mail and names that are live already."""

from __future__ import annotations

from itertools import combinations
from random import Random

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID

from .places import NAMES, OLD_HOST, PLACES, PRODUCTION_OF, WILDCARD, ZONE, Kind, Place, label_of
from .scenarios import CATCH_ALL, FEATURES, POLICY_VAULT
from .story import Setting

LIST = "customer list"  # its steps are runs of reconcile
THEMES = {
    "container apps": [("shop",), ("shop", "outlet"), ("shop", "depot"), ("shop", "outlet", "depot")],
    "app service": [("portal",), ("portal", "staging"), ("portal", "annex")],
    "gateway": [("edge",)],
    "google": [("classic",), ("mapped",)],
    "two platforms": [
        (first, second)
        for first in ("shop", "portal", "edge", "mapped")
        for second in ("depot", "annex", "edge", "classic", "mapped")
        if PLACES[first].kind is not PLACES[second].kind
    ],
    "function app": [("orders", "canary")],
    LIST: [
        *combinations(("shop", "depot", "portal", "annex", "edge", "mapped"), 2),
        *(("shop", "outlet", third) for third in ("depot", "edge", "mapped")),
        *(("portal", "staging", third) for third in ("annex", "shop")),
        ("shop", "portal", "edge", "mapped"),
    ],
}
_OLD = (f"A {OLD_HOST}", "CNAME host.old.test")
_SUBDOMAIN = (None, None, None, *_OLD, *_OLD, f"CNAME {ZONE}", "TXT note", "MX 10 mx.old.test")
_ELSEWHERE = {
    ZONE: (None, _OLD[0]),
    WILDCARD: (None, None, *_OLD, _OLD[0], f"CNAME {ZONE}"),
    f"eu.{ZONE}": (*_SUBDOMAIN, 'CAA 0 issue "ca.example"', "NS ns.old.test"),
    f"alias.{ZONE}": (None, None, f"CNAME www.{ZONE}", f"CNAME a.{ZONE}"),
}
_SWITCHES = (
    *("app_reads_lag", "app_rechecks_dns", "failed_certificate_blocks", "web_plain_put_unbinds"),
    *("web_patch_drops_bindings", "gateway_normalises", "gateway_ignores_if_match", "google_delete_lags"),
    *("app_status_stale", "app_refresh_restarts", "vault_policy_add_replaces"),
    *("vault_pending_version_current", "container_link_not_refetched"),
)


def draw_setting(random: Random, theme: str) -> Setting:
    keys = random.choice(THEMES[theme])
    assert all(PRODUCTION_OF.get(key, key) in keys for key in keys)
    features = [feature for feature in (*FEATURES, *_SWITCHES) if random.random() < 0.1]
    features += [feature for feature in (CATCH_ALL, POLICY_VAULT) if random.random() < 0.35]
    if PLACES[keys[0]].kind is Kind.FUNCTION_APP:
        return Setting(keys, "external", features=tuple(features))
    records, homes, own = [], {}, []
    for name in (*NAMES, WILDCARD, f"alias.{ZONE}"):
        place = PLACES[random.choice(keys)]
        if _may_live_at(name, place) and random.random() < (0.15 if name == WILDCARD else 0.3):
            homes[name] = place.key
            own += [name] * (name == WILDCARD or random.random() < 0.35)
            records += _records_of_resident(random, name, place, name in own)
        elif value := random.choice(_ELSEWHERE.get(name, _SUBDOMAIN)):
            records.append(f"{label_of(name)} {random.choice((60, 283, 3600))} {value}")
    records += _mail_and_caa(random, records)
    dns = random.choice(("azure", "azure", "azure", "gcp", "gcp", "external", "external", "tasks"))
    return Setting(keys, dns, tuple(records), homes, tuple(own), tuple(features))


def _may_live_at(name: str, place: Place) -> bool:
    return name in NAMES or (name == WILDCARD and place.kind is not Kind.CLASSIC)


def _records_of_resident(random: Random, name: str, place: Place, has_own: bool) -> list[str]:
    label, ttl = label_of(name), random.choice((60, 3600))
    by_address = name == ZONE or not place.host or (has_own and random.random() < 0.2)
    records = [f"{label} {ttl} " + (f"A {place.address}" if by_address else f"CNAME {place.host}")]
    if place.host and name != WILDCARD and random.random() < 0.7:
        records.append(f"asuid.{label} TXT {VERIFICATION_ID}".replace(".@", ""))
    return records


def _mail_and_caa(random: Random, records: list[str]) -> list[str]:
    aliases = {line.split()[0] for line in records if " CNAME " in line}
    mail = [
        f"{label} MX 10 mx.old.test" for label in ("@", "*", "b") if label not in aliases and random.random() < 0.25
    ]
    forbids = ['@ CAA 0 issue "ca.example"'] * (random.random() < 0.07)
    return [line for line in mail if not any(held.startswith(line[0]) and " MX " in held for held in records)] + forbids
