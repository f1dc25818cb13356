"""Draws an operator's next edit of the customer list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from .draw_https import ACME
from .draw_steps import PATIENT
from .estate import Estate
from .places import BACKENDS, DEAD_BACKEND, NAMES, WILDCARD, Kind, Place, secret_url
from .story import CustomersAct, Json, ListRuns, Row, Step, TimePasses
from .troubles import TROUBLES
from .visitor import Visitor

SEQUELS = ("the next days", "export", "undo")
_SECRETS = tuple(map(secret_url, ("own", "own", "own", "spare", "narrow", "untrusted")))


def next_list_step(random: Random, estate: Estate, earlier: Sequence[Step]) -> Step:
    lists = [step for step in earlier if isinstance(step, ListRuns)]
    if estate.pages and random.random() < 0.7:
        return CustomersAct()
    if lists and random.random() < 0.1:
        return TimePasses(random.choice((400, 4000)))
    rows = dict(lists[-1].rows) if lists else {name: Row(place) for name, place in estate.setting.homes.items()}
    if lists and random.random() < 0.6:
        rows = _as_served(estate, rows)
    for _edit in range(random.choice((0, 1, 1, 2, 3) if lists else (1, 2, 3))):
        _edit_a_row(random, estate, rows)
    step = ListRuns(rows, _options(random, estate, lists), reviewed=random.random() < 0.3)
    if random.random() < 0.3:
        return replace(step, trouble=random.choice(TROUBLES), at=random.randint(1, 8))
    return replace(step, then=random.choice(("", *SEQUELS)))


def _as_served(estate: Estate, rows: dict[str, Row]) -> dict[str, Row]:
    """The operator takes back the rows that did not work, and empties the other cells."""
    visitor = Visitor(estate)
    places = {name: visitor.place_of(visitor.visit(name.replace("*", "any"))) for name in rows}
    return {name: Row(place.key) for name, place in places.items() if place and name in estate.held(place)}


def _edit_a_row(random: Random, estate: Estate, rows: dict[str, Row]) -> None:
    """Delete one, move it, change its cells, or add one."""
    listed = random.choice(sorted(rows)) if rows and random.random() < 0.7 else None
    if listed and random.random() < 0.25:
        del rows[listed]
        return
    name = listed or (WILDCARD if random.random() < 0.08 else random.choice(NAMES))
    rows[name] = _row(random, name, random.choice(estate.places))


def _row(random: Random, name: str, place: Place) -> Row:
    if place.kind is Kind.CERTIFICATE_MAP:
        return Row(place.key)
    if place.kind is Kind.GATEWAY:
        backend = DEAD_BACKEND if random.random() < 0.1 else random.choice(BACKENDS)
        return Row(place.key, random.choice(("", "acme", *_SECRETS)), f"http://{backend}")
    if name != WILDCARD and random.random() < 0.5:
        return Row(place.key)
    return Row(place.key, random.choice(("own", "own", "own", "narrow", "acme", "managed", random.choice(_SECRETS))))


def _options(random: Random, estate: Estate, lists: Sequence[ListRuns]) -> Json:
    """Whether there is ACME stays as it was on the first day."""
    options: Json = {"wait_timeout": random.choice((0, 2, 5)) if random.random() < 0.1 else PATIENT}
    may_have_acme = estate.has_vault and estate.setting.dns != "external"
    if "acme" in lists[0].options if lists else may_have_acme and random.random() < 0.7:
        options["acme"] = ACME
    if random.random() < 0.6:
        options["dns_takeover"] = random.choice(("after_certificate", "after_certificate", "now"))
    return options
