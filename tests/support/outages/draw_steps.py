"""Draws the next step from the state of the estate, and spoils a call as users and clouds do."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from .consent import options_of
from .draw_access import cors_call, function_app_call
from .draw_https import HttpsCalls
from .estate import Estate
from .places import WILDCARD, Kind
from .story import Call, CustomersAct, Json, Step, TimePasses, WildcardMoves
from .troubles import TROUBLES

PATIENT = 40  # a wait_timeout that every delay fits in
_WITH_DNS_CHECK = ("_https", "_custom_domain", "_managed_cert", "_certmap", "_rotate")
# Options that no call is drawn with, but which a user's variable may leave null. By the ending of the tool's name.
_MAY_BE_BLANK = {
    "_https": ("state", "dns_takeover", "visit", "dns_check", "wait", "on_unready"),
    "_custom_domain": ("certificate", "purge", "visit", "dns_check", "max_removals"),
    "_certificate": ("visit", "state"),
    "_site": ("visit", "state"),
    "_kv_cert": ("visit", "state"),
    "_kv_settings": ("verify", "identity", "state"),
    "_access": ("secret_names", "whole_vault"),
    "_cors": ("purge_origins", "allow_credentials"),
    "_records": ("overwrite", "ttl"),
}


def next_step(random: Random, estate: Estate, earlier: Sequence[Step]) -> Step:
    calls = [step for step in earlier if isinstance(step, Call)]
    if estate.pages and random.random() < 0.8:
        during_a_run = replace(_plain(calls[-1]), customers_at=random.randint(1, 12))
        return CustomersAct() if random.random() < 0.6 else during_a_run
    if calls and random.random() < (0.7 if isinstance(earlier[-1], CustomersAct | TimePasses) else 0.1):
        return _spoiled(random, _plain(calls[-1]))
    if calls and estate.has_zone and random.random() < 0.1:
        has_wildcard = estate.dns.addresses(WILDCARD) and WildcardMoves() not in earlier
        return WildcardMoves() if has_wildcard and random.random() < 0.6 else TimePasses(random.choice((400, 4000)))
    return _spoiled(random, _new_call(random, estate))


def _new_call(random: Random, estate: Estate) -> Call:
    place = random.choice(estate.places)
    if place.kind is Kind.FUNCTION_APP:
        return function_app_call(random, place)
    if place.host and random.random() < 0.06:
        return cors_call(random, place)
    return HttpsCalls(random, estate, place).draw()


def _plain(call: Call) -> Call:
    """The same wish again, with no trouble and no haste."""
    options = {name: value for name, value in call.options.items() if name not in ("wait", "wait_timeout")}
    return Call(call.tool, call.place, options | {"wait_timeout": PATIENT})


def _spoiled(random: Random, call: Call) -> Call:
    options = copy.deepcopy(call.options)
    options["wait_timeout"] = random.choice((0, 1, 2, 5)) if random.random() < 0.15 else PATIENT
    if call.tool.endswith(_WITH_DNS_CHECK) and random.random() < 0.1:
        options["dns_check"] = False
    if call.is_role and random.random() < (0.6 if options.get("dns") == "external" else 0.08):
        options["wait"] = False
    if random.random() < 0.14:
        _blank_one(random, call, options)
    call = replace(call, options=options)
    if random.random() < 0.4:
        return replace(call, trouble=random.choice(TROUBLES), at=random.randint(1, 5))
    if random.random() < 0.06:
        return replace(call, check=True)
    return replace(call, twice=random.random() < 0.25 and not options.get("refresh"))


def _blank_one(random: Random, call: Call, options: Json) -> None:
    """Make one option null or blank: at the top, inside a site, or as an entry of a list."""
    blank = random.choice((None, None, "", " "))
    given = options_of(call)
    if "slot" in given and random.random() < 0.5:
        options["slot"] = blank
    elif isinstance(options.get("sites"), list) and random.random() < 0.4:
        site = options["sites"][0]
        site[random.choice(sorted({*site, "host_names", "redirect_http", "frontend"} - {"name"}))] = blank
    else:
        unused = [name for ending, names in _MAY_BE_BLANK.items() if call.tool.endswith(ending) for name in names]
        name = random.choice([name for name in (*given, *unused) if name != "wait_timeout"])
        is_list = isinstance(given.get(name), list) and random.random() < 0.3
        options[name] = [*given[name][1:], blank] if is_list else blank
