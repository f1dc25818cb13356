"""The only gaps allowed. Each is a row of the table in docs/reliability.md, under the same title."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .consent import Consent, listed_names, options_of
from .estate import Estate
from .places import DEAD_BACKEND, WILDCARD, ZONE, Kind, Place, label_of, wildcard_over
from .scenarios import FRONT_ENDS_LAG
from .story import Call, Json
from .visitor import Answer


@dataclass
class Moment:
    """How far a step has come."""

    estate: Estate
    consent: Consent
    call: Call | None
    first: int  # its first entry in the sandbox's log
    announced: set[str] = field(default_factory=set)  # the names whose page, now followed, told of a gap
    page_for: Place | None = None  # the place whose page a customer has followed
    is_unchecked: bool = False  # the call, or the one whose page is followed, had `dns_check: false`
    was_killed: bool = False
    result: Json | None = None  # once the run has ended

    @property
    def is_running(self) -> bool:
        return self.call is not None and self.result is None

    def status(self, name: str) -> str:
        return next((entry["status"] for entry in (self.result or {}).get("domains", ()) if entry["name"] == name), "")


@dataclass(frozen=True)
class Down:
    name: str
    was_at: Place | None
    answer: Answer


def _moved_now(moment: Moment, down: Down) -> bool:
    """It lasts while the cloud may yet issue. A failed name must be back, unless a kill lost its old record."""
    place = moment.consent.place
    if down.name not in moment.consent.moving_now or down.was_at is place or down.answer.address != place.address:
        return False
    status = moment.status(down.name) or moment.status(WILDCARD)
    return moment.is_running or moment.was_killed or status not in ("failed", "live")


def _too_deep_for_the_wildcard(moment: Moment, down: Down) -> bool:
    """A wildcard record answers at any depth, and a wildcard certificate covers one label."""
    place = moment.consent.place or moment.page_for
    is_deep = down.name.count(".") > WILDCARD.count(".") and not moment.estate.has_address(down.name)
    has_moved_here = place is not None and down.was_at is not place and down.answer.address == place.address
    return is_deep and has_moved_here and moment.estate.dns.addresses(WILDCARD)[:1] == [place.address]


def _left_behind_by_the_wildcard(moment: Moment, down: Down) -> bool:
    """Its own record still leads to the old host, where only the wildcard served it."""
    consent = moment.consent
    if WILDCARD not in consent.listed or down.name in consent.named or down.was_at not in consent.givers:
        return False
    is_covered = down.name.partition(".")[2] == WILDCARD.removeprefix("*.")
    has_stayed = moment.estate.has_address(down.name) and down.answer.address == down.was_at.address
    return is_covered and has_stayed and WILDCARD not in moment.estate.held(down.was_at)


def _has_just_left_the_wildcard(moment: Moment, down: Down) -> bool:
    """Another row of the list has the name, and DNS leads there by now."""
    if moment.call is None or down.was_at is None or wildcard_over(down.name) != WILDCARD:
        return False
    is_listed_elsewhere = down.name in moment.consent.named.difference(listed_names(moment.call.options))
    has_left = down.answer.address not in moment.estate.dns.addresses(down.name)
    return is_listed_elsewhere and has_left and WILDCARD not in moment.estate.held(down.was_at)


def _announced(moment: Moment, down: Down) -> bool:
    return down.name in moment.announced


def _type_changes(moment: Moment, down: Down) -> bool:
    """The name has no record for a moment, so it gets no answer, or a wildcard's."""
    if not moment.is_running or (down.answer.address and moment.estate.has_address(down.name)):
        return False
    endings = tuple(f"/{kind}/{label}" for label in _labels_on_the_way(moment, down.name) for kind in ("a", "cname"))
    writes = moment.estate.writes_since(moment.first)
    return any(entry["method"] == "DELETE" and entry["path"].lower().endswith(endings) for entry in writes)


def _chain(moment: Moment, name: str) -> list[str]:
    """The name, and each that it is an alias of."""
    chain = [name]
    while len(chain) < 8 and (target := moment.estate.dns.cname(chain[-1])):
        chain.append(target)
    return chain


def _labels_on_the_way(moment: Moment, name: str) -> Iterator[str]:
    """Each name of its chain, and the wildcards that could answer for those."""
    for link in _chain(moment, name):
        labels = label_of(link).split(".")
        yield ".".join(labels)
        yield from (".".join(["*", *labels[index:]]) for index in range(1, len(labels) + 1))


def _awaits_pin(moment: Moment, down: Down) -> bool:
    """A record above the name, or its own first one, has come or gone on Azure DNS, and the next write is due."""
    if down.answer.address or not moment.is_running or moment.estate.setting.dns != "azure":
        return False
    tops = tuple("/" + label_of(link).rpartition(".")[2] for link in _chain(moment, down.name))
    written = (entry["path"].lower() for entry in moment.estate.writes_since(moment.first))
    return any("/dnszones/" in path and path.endswith(tops) for path in written)


def _changes_app(moment: Moment, down: Down) -> bool:
    consent = moment.consent
    if not (moment.is_running and down.name in consent.listed and down.was_at in consent.givers):
        return False
    is_asked_for = consent.place.kind is Kind.CONTAINER_APP or down.name in consent.moving_now
    return is_asked_for and down.was_at.address == consent.place.address


def _awaits_its_own_binding(moment: Moment, down: Down) -> bool:
    """The front ends know of the name, and so pass over the wildcard, before they have its certificate."""
    place = moment.consent.place
    if not (
        moment.is_running and place and place.kind is Kind.WEB_APP and FRONT_ENDS_LAG in moment.estate.setting.features
    ):
        return False
    was_on_a_wildcard = down.was_at is not None and WILDCARD in moment.estate.held(down.was_at)
    return was_on_a_wildcard and down.answer.fault == "wrong certificate" and down.name in moment.estate.held(place)


def _on_trial(moment: Moment, down: Down) -> bool:
    """The call gives something that only a visit can judge. An upload is not such a thing."""
    if moment.call is None or not (moment.is_running or moment.was_killed):
        return False
    options = options_of(moment.call)
    if down.answer.fault == "status 502":
        return DEAD_BACKEND in str(options.get("sites")) and down.name in moment.consent.listed
    gives_stored = "secrets/" in str(options) or bool(options.get("certificate"))
    return (
        gives_stored
        and down.answer.fault.endswith("certificate")
        and bool(down.was_at)
        and down.answer.address == down.was_at.address
    )


def _identity_on_trial(moment: Moment, down: Down) -> bool:
    """An access policy does not say whether it is a group's, so only Azure's own fetch shows who may read."""
    if moment.call is None or not moment.is_running or not options_of(moment.call).get("identity"):
        return False
    place = moment.consent.place
    vaults = {vault for vault, _secret in moment.estate.references(place).values()} if place else set()
    return place is not None and down.name == place.host and "policies" in vaults


def _unseen_alias(moment: Moment, down: Down) -> bool:
    """Public DNS can't be searched for aliases. Those that can be guessed, or that the place has, don't count."""
    estate = moment.estate
    target = estate.dns.cname(down.name)
    if (
        estate.setting.dns in ("azure", "gcp")
        or not target
        or not target.endswith(ZONE)
        or down.name == f"www.{target}"
    ):
        return False
    place = moment.consent.place
    is_held_here = place is not None and down.was_at is place and down.name in estate.held(place)
    return estate.has_address(down.name) and down.name not in moment.consent.listed and not is_held_here


def _unchecked(moment: Moment, _down: Down) -> bool:
    """Neither DNS nor the zone is read, so nothing shows what the records that are handed over will replace."""
    return moment.is_unchecked and moment.estate.setting.dns in ("external", "tasks")


def _moved_unchecked(moment: Moment, down: Down) -> bool:
    """The run may not look for the old host. So nothing guards a name against `now`."""
    may_move = down.name in moment.consent.moving_now
    return moment.is_unchecked and may_move and down.answer.address == moment.consent.place.address


GAPS: dict[str, Callable[[Moment, Down], bool]] = {
    "A move with `dns_takeover: now`": _moved_now,
    "A move that the customer's page announces": _announced,
    "A name too deep for a wildcard that moves": _too_deep_for_the_wildcard,
    "A name that stays behind when `take_from` takes a wildcard": _left_behind_by_the_wildcard,
    "A list's wildcard that goes just after one of its names has left it": _has_just_left_the_wildcard,
    "`dns_check: false` in a zone that someone else keeps": _unchecked,
    "`dns_check: false` for a name that is served elsewhere": _moved_unchecked,
    "An alias in a zone that someone else keeps": _unseen_alias,
    "Between an `A` and a `CNAME`": _type_changes,
    "While a name is pinned": _awaits_pin,
    "Between two apps at one address": _changes_app,
    "When App Service binds a name that a wildcard served": _awaits_its_own_binding,
    "While a certificate or a backend is on trial": _on_trial,
    "While an identity is on trial": _identity_on_trial,
}


def gap_for(moment: Moment, down: Down) -> str | None:
    return next((title for title, allows in GAPS.items() if allows(moment, down)), None)
