"""Which names a write changes, and how to see a new certificate before any visitor does. Pure.

A gateway does not say which names a Key Vault certificate covers. Only a handshake does, so the certificate first goes
on a listener of its own, under a name that nobody can ask DNS for.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..vault_urls import same_secret
from . import marks
from .edits import difference, ensure
from .guards import limit_passed
from .inventory import Listener, default_listener, listener_for, listeners, listeners_at
from .model import CERTIFICATES, L4_RULES, LISTENERS, REDIRECTS, RULES, Gateway
from .plan import Refused, secret_of
from .priorities import choose_priority

_DOMAIN = "lastmile.invalid"
UNLISTED_NAME = f"any.{_DOMAIN}"  # only a listener for every name takes it


@dataclass(frozen=True)
class Change:
    """`host` is to be served in another way, by `listener` with the certificate in `secret`."""

    host: str
    listener: Listener
    secret: str
    old: Listener | None  # the one that has served it so far, perhaps as one of many names
    is_swap: bool  # it gets another certificate


def changes(before: Gateway, after: Gateway, served: Mapping[str, Sequence[str]]) -> list[Change]:
    """For each name that gets another certificate, or whose site changes.

    `served` has the names that are known of listeners which take every name.
    """
    if after == before:
        return []
    found, earlier = [], listeners(before)
    edited_sites = {marks.site_of(edit.name) for edit in difference(before, after)} - {None}
    for listener in filter(_serves_tls, listeners(after)):
        secret = secret_of(after, listener.certificate)
        for host in listener.host_names or served.get(listener.name, ()):
            old = listener_for(earlier, listener.frontend, listener.port, host)
            is_swap = bool(secret) and not (old and same_secret(secret_of(before, old.certificate), secret))
            if is_swap or marks.site_of(listener.name) in edited_sites:
                found.append(Change(host, listener, secret, old, is_swap))
    return found


def swapped_for_every_name(before: Gateway, after: Gateway) -> list[Listener]:
    """The listeners that take every name, and get another certificate."""
    now = {listener.name: listener for listener in listeners(after) if _serves_tls(listener)}
    return [
        old
        for old in listeners(before)
        if not old.host_names and old.name in now
        if secret_of(after, now[old.name].certificate).lower() != secret_of(before, old.certificate).lower()
    ]


def _serves_tls(listener: Listener) -> bool:
    return bool(listener.certificate and listener.priority) and not marks.is_proof(listener.name)


def showing(gateway: Gateway, secret: str) -> Listener | None:
    """A listener that gives this certificate to a visitor who asks for its first name; a proof's if there is one."""
    everyone = listeners(gateway)
    for one in sorted(everyone, key=lambda one: not marks.is_proof(one.name)):
        has_it = one.host_names and same_secret(secret_of(gateway, one.certificate), secret)
        if has_it and listener_for(everyone, one.frontend, one.port, one.host_names[0]) is one:
            return one
    return None


def with_proof_listeners(gateway: Gateway, unseen: Sequence[Change], doubted: Collection[str]) -> Gateway:
    """One for each secret that no listener shows, or is `doubted` where one does. None where there is no room."""
    for swap in {swap.secret: swap for swap in unseen}.values():
        shown = showing(gateway, swap.secret)
        if swap.old and swap.old.protocol == "https" and not (shown and swap.secret not in doubted):
            gateway = _with_proof_listener(gateway, swap, swap.old)
    return gateway


def _with_proof_listener(gateway: Gateway, swap: Change, beside: Listener) -> Gateway:
    """Its rule redirects, so it reaches no backend and does not count as a listener that routes traffic."""
    certificate, name = swap.listener.certificate, marks.proof_name(swap.listener.certificate)
    if gateway.child(CERTIFICATES, certificate) and not same_secret(secret_of(gateway, certificate), swap.secret):
        certificate = name
    host = f"{name.removeprefix(marks.MARK)}.{_DOMAIN}"
    here = listeners_at(gateway, beside.frontend, beside.port)
    taken = {rule["properties"].get("priority") for kind in (RULES, L4_RULES) for rule in gateway.children(kind)}
    try:
        priority = choose_priority(name, [host], here, taken, None, None)
    except Refused:
        return gateway
    place = gateway.properties(LISTENERS, beside.name)
    listener = {
        **{key: place[key] for key in ("frontendIPConfiguration", "frontendPort", "protocol")},
        "hostNames": [host],
        "requireServerNameIndication": True,
    }
    rule = {
        "ruleType": "Basic",
        "priority": priority,
        "httpListener": gateway.link(LISTENERS, name),
        "redirectConfiguration": gateway.link(REDIRECTS, name),
    }
    after = ensure(gateway, CERTIFICATES, certificate, {"keyVaultSecretId": swap.secret})
    after = ensure(after, LISTENERS, name, {"sslCertificate": gateway.link(CERTIFICATES, certificate)}, listener)
    after = ensure(after, REDIRECTS, name, {}, {"redirectType": "Temporary", "targetUrl": f"https://{_DOMAIN}"})
    after = ensure(after, RULES, name, {}, rule)
    takes_the_default = default_listener(listeners_at(after, beside.frontend, beside.port)) != default_listener(here)
    return gateway if takes_the_default or limit_passed(gateway, after, name) else after
