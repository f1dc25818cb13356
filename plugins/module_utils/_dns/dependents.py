"""Keeps the answers of dependent names in a zone that someone else keeps, from the part that public DNS shows."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from .._names import parents
from .._problems import Problem, name_list
from .pin_marks import link_target
from .plan import Options, Plan, plan_records
from .public_view import PublicView
from .records import ADDRESS_TYPES, Record, by_name, parse_target_names
from .resolver import Resolver
from .zone_plan import Zone


@dataclass(frozen=True)
class Protection:
    records: list[Record]  # to hand over now: with the pins first, and without what is refused or must stay
    first: list[Record]  # to create before a removal
    refused: dict[str, Problem]
    warnings: list[str]


def protect(resolver: Resolver, records: Sequence[Record], present: bool, target_names: Iterable[str]) -> Protection:
    """What to ask of a zone's keeper, so that adding or removing `records` takes no other name's answer.

    A name that DNS gives no answer for is taken to have no dependents, with a warning.
    """
    view, served = PublicView(resolver), parse_target_names(target_names)
    return _adding(view, records, served) if present else _removing(view, records, served)


def _adding(view: PublicView, records: Sequence[Record], served: Collection[str]) -> Protection:
    given, addressed = set(records), _addressed(records)
    view.look_at(addressed)
    view.place(record.name for record in records)
    view.look_for_mail(record.name for record in records if record.type == "CNAME")
    moving = {name for name in addressed if view.addresses(name) - given}
    view.follow(moving, view.likely_aliases(moving))

    plan = _plan(view, records, Options(present=True, target_names=served))
    pins = [record for record in _made(plan) if record not in given]
    due = [record for record in records if record.name not in plan.refused]
    copied = {pin.name for pin in pins if pin.value != link_target(pin.name)}
    warnings = _warning("These names get copies of a wildcard's records, which must change whenever it does", copied)
    return Protection(pins + due, [], plan.refused, warnings + _unseen(view))


def _removing(view: PublicView, records: Sequence[Record], served: Collection[str]) -> Protection:
    given, addressed = set(records), _addressed(records)
    view.look_at(addressed)
    view.place(addressed)
    moving = {name for name in addressed if view.addresses(name) & given}
    if moving:
        view.follow(moving, {*view.likely_aliases(moving), *served})

    plan = _plan(view, records, Options(present=False, target_names=served))
    first = [record for record in _made(plan) if record not in given and record.name not in addressed]
    due = [record for record in records if record not in plan.kept]
    left_empty = {record.name for record in due if record.name in moving and view.has_pin_beneath(record.name)}
    cause = "These names get the wildcard's answer again only once nothing is left beneath them, such as *.<name>"
    warnings = [*dict.fromkeys(plan.kept.values()), *_warning(cause, left_empty), *_unseen(view)]
    return Protection(due, first, plan.refused, warnings)


def _addressed(records: Iterable[Record]) -> set[str]:
    return {record.name for record in records if record.type in ADDRESS_TYPES}


def _plan(view: PublicView, records: Sequence[Record], options: Options) -> Plan:
    """Where the zones begin is not known, so each top-level domain stands for one."""
    sets, wanted = view.sets(), by_name(records)
    names = [*wanted, *(record_set.name for record_set in sets)]
    return plan_records({Zone(parents(name)[-1], "") for name in names}, sets, wanted, options)


def _made(plan: Plan) -> list[Record]:
    """The records that the plan writes, and that are not there yet."""
    made = []
    for change in plan.changes:
        held = change.old.values if change.old else ()
        made += [Record(change.name, change.type, value) for value in change.values if value not in held]
    return made


def _unseen(view: PublicView) -> list[str]:
    return _warning("DNS gave no usable answer, so it is not known what depends on these names", view.failed)


def _warning(cause: str, names: Collection[str]) -> list[str]:
    return [f"{cause}: {name_list(sorted(names))}."] if names else []
