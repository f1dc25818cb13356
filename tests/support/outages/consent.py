"""What a call asks to end, or to open. It is read from the options alone: a null or blank one asks for nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .estate import Estate
from .places import MOVABLE, ORIGINS, PLACES, PRINCIPALS, SECRETS, VAULTS, Place, wildcard_over
from .story import Call, Json

Access = tuple[str, str, str]  # a principal, a vault and a secret


@dataclass
class Consent:
    place: Place | None = None
    named: set[str] = field(default_factory=set)  # the names that the user has written down, for any place
    listed: set[str] = field(default_factory=set)  # the names that are to be served here, and perhaps move
    leaving: set[str] = field(default_factory=set)  # the names that the place is to stop serving
    moving_now: set[str] = field(default_factory=set)
    givers: list[Place] = field(default_factory=list)  # the places that the listed names may be taken from
    settings: set[str] = field(default_factory=set)  # to be deleted
    origins: set[str] = field(default_factory=set)  # to be refused
    granted: set[Access] = field(default_factory=set)
    revoked: set[Access] = field(default_factory=set)


def options_of(call: Call) -> Json:
    return {**PLACES[call.place].selector, **call.options} if call.place else dict(call.options)


def consent_of(call: Call, estate: Estate) -> Consent:
    options, place = options_of(call), PLACES.get(call.place)
    if call.check or ("slot" in options and not _given(options["slot"])):
        return Consent()
    consent = Consent(place)
    if call.tool == "key_vault_access":
        _access(consent, options)
    elif call.tool == "functionapp_kv_settings":
        _settings(consent, options, estate)
    elif call.tool.endswith("_cors"):
        _origins(consent, options)
    elif call.tool.endswith("_dns_records"):
        consent.listed = _with_covered({record["name"] for record in _items(options, "records")}, estate)
    elif place and ("domains" in options or "sites" in options):
        _names(consent, options, estate)
    return consent


def consent_of_list(place: Place, homes: Mapping[str, str], options: Json, estate: Estate) -> Consent:
    """For one place's run. `homes` has the place of each listed name."""
    held = estate.held(place)
    named = {place.neighbour, *(name for name, home in homes.items() if home == place.key)}
    ending = held - named - homes.keys()
    unlisted = [name for name in estate.watched if name not in held and name not in homes]
    consent = Consent(place, set(homes), givers=[other for other in estate.places if other is not place])
    consent.leaving = ending | {name for name in unlisted if wildcard_over(name) in ending}
    consent.listed = _with_covered(named, estate) | {name for name in unlisted if wildcard_over(name) in named}
    if options.get("dns_takeover") == "now":
        consent.moving_now = consent.listed
    return consent


def listed_names(options: Json) -> list[str]:
    return [
        *_items(options, "domains"),
        *(name for site in _items(options, "sites") for name in _items(site, "host_names")),
    ]


def _given(value: Any) -> bool:
    return bool(value.strip() if isinstance(value, str) else value)


def _items(options: Json, name: str) -> list[Any]:
    return [item for item in options[name] if _given(item)] if isinstance(options.get(name), list) else []


def _is_removal(options: Json) -> bool:
    return options.get("state") == "absent"


def _with_covered(names: set[str], estate: Estate) -> set[str]:
    """A wildcard stands for the names that have no record of their own, at any depth."""
    suffixes = tuple(name[1:] for name in names if name.startswith("*."))
    return names | {name for name in estate.watched if name.endswith(suffixes) and not estate.has_address(name)}


def _names(consent: Consent, options: Json, estate: Estate) -> None:
    named, held = set(listed_names(options)), estate.held(consent.place)
    if "sites" in options:
        ending = _leaving_sites(options, estate)
    elif _is_removal(options):
        ending = named
    else:
        ending = held - named if options.get("purge") and named else set()
    by_wildcard = {name for name in estate.watched if name not in held and wildcard_over(name) in ending}
    consent.leaving = ending | by_wildcard
    if _is_removal(options):
        return
    covered = {name for name in estate.watched if wildcard_over(name) in named and name not in held}
    consent.named, consent.listed = named, _with_covered(named, estate) | covered
    for site in _items(options, "sites"):
        consent.listed |= set(estate.sites().get(site["name"], ()))
    if options.get("dns_takeover") == "now":
        consent.moving_now = consent.listed
    given = set(_items(options, "take_from"))
    consent.givers = [place for place in estate.places if place.kind in MOVABLE and given & {place.key, place.id}]


def _leaving_sites(options: Json, estate: Estate) -> set[str]:
    ending: set[str] = set()
    for site in _items(options, "sites"):
        present, named = set(estate.sites().get(site["name"], ())), set(_items(site, "host_names"))
        if _is_removal(options):
            ending |= named if "host_names" in site else present
        elif site.get("frontend") == "inside":
            ending |= present
        elif named:
            ending |= present - set(listed_names(options))
    return ending


def _origins(consent: Consent, options: Json) -> None:
    named = set(_items(options, "allowed_origins"))
    if _is_removal(options):
        consent.origins = named if "allowed_origins" in options else set(ORIGINS)
    elif named:
        consent.origins = set(ORIGINS) - named


def _access(consent: Consent, options: Json) -> None:
    secrets = _items(options, "secret_names") if "secret_names" in options else SECRETS
    if secrets and options.get("whole_vault"):
        secrets = SECRETS
    named = {(options["principal_id"], options["vault"], secret) for secret in secrets}
    (consent.revoked if _is_removal(options) else consent.granted).update(named)


def _settings(consent: Consent, options: Json, estate: Estate) -> None:
    items = [*_items(options, "settings"), *_items(options, "connection_strings")]
    if _is_removal(options):
        consent.settings = {item["name"] for item in items}
        return
    if not options.get("grant"):
        return
    wanted = {(item["vault"], item["secret_name"]) for item in items}
    principal = estate.function_site(consent.place).principal()
    if _given(options.get("identity")):
        principal = PRINCIPALS[consent.place.key if options["identity"] == "system" else options["identity"]]
        wanted |= set(estate.references(consent.place).values())
    if options.get("whole_vault"):
        wanted |= {(vault, secret) for vault, _named in wanted if not VAULTS[vault] for secret in SECRETS}
    consent.granted = {(principal, vault, secret) for vault, secret in wanted}
