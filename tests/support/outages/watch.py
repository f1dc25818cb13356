"""After every write and every event in the cloud: does all that worked, and was not asked to go, still work?"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .estate import Estate
from .gaps import Down, Moment, gap_for
from .places import Kind, Place
from .story import Json, Outage
from .visitor import Answer, Visitor

PROPAGATION = 1.01  # until public DNS shows a run's last write
AFTERMATH = 30  # longer than any delay, so that a late effect is charged to the step that caused it
_LOOK_EVERY = 5  # seconds of a pause; Google's front ends follow the clock, with no event


@dataclass(frozen=True)
class _Cached:
    """An address that a resolver may still give for a name."""

    name: str
    address: str
    place: Place | None
    until: float


class Watch:
    def __init__(self, estate: Estate, tally: Counter[str]) -> None:
        self._estate, self._tally, self._visitor = estate, tally, Visitor(estate)
        self._apps = [place for place in estate.places if place.kind is Kind.FUNCTION_APP]
        self._with_cors = [place for place in estate.places if place.kind in (Kind.CONTAINER_APP, Kind.WEB_APP)]
        self._has_gateway = any(place.kind is Kind.GATEWAY for place in estate.places)
        self._routes = {name: self._visitor.route(name) for name in estate.watched}
        self._cached: list[_Cached] = []
        self._found: Outage | None = None
        answers = [self._visitor.visit(name) for name in estate.watched[-len(estate.places) :]]
        assert not any(answer.fault for answer in answers), f"the visitor must reach every place at first: {answers}"

    @contextlib.contextmanager
    def over(self, moment: Moment) -> Iterator[None]:
        """The first outage in the block is raised at its end, where no module can catch it."""
        estate, clock = self._estate, self._estate.cloud.clock
        with estate.world.entered():
            self._note_what_works(moment)

        def after_request(entry: Json) -> None:
            if entry["write"]:
                self.look()

        def after_pause() -> None:
            if clock.now - self._looked_at >= _LOOK_EVERY:
                self.look()

        estate.world.observers.append(after_request)
        clock.watchers.append(after_pause)
        estate.after_event = self.look
        try:
            yield
        finally:
            estate.world.observers.remove(after_request)
            clock.watchers.remove(after_pause)
            estate.after_event = lambda: None
        self.look()
        self._tally.update(f"gaps: {title}" for title in self._gaps)
        if self._found:
            raise self._found

    def _note_what_works(self, moment: Moment) -> None:
        visitor, consent = self._visitor, moment.consent
        self._moment, self._gaps, self._looked_at = moment, set(), self._estate.world.now()
        self._latest = {name: visitor.visit(name) for name in self._estate.watched}
        self._sites = {name: answer for name, answer in self._latest.items() if self._must_stay(name, answer)}
        self._cached = [
            each for each in self._cached if self._must_stay(each.name, visitor.visit(each.name, each.address))
        ]
        self._mail = [name for name in self._estate.watched if visitor.gets_mail(name)]
        self._settings = {place.key: visitor.resolved(place) for place in self._apps}
        self._origins = {place.key: visitor.allowed_origins(place) for place in self._with_cors}
        if consent.place and consent.place.key in self._settings:
            self._settings[consent.place.key] -= consent.settings
        if consent.place and consent.place.key in self._origins:
            self._origins[consent.place.key] -= consent.origins
        self._readers = self._estate.readers()
        for place in self._apps:
            if revoked := self._revoked_unseen(place):
                self._settings[place.key] -= revoked
                self._sites.pop(place.host, None)
        self._first_rule = self._estate.first_listener() if self._has_gateway else ""

    def _revoked_unseen(self, place: Place) -> set[str]:
        """The references that the user has ended by revoking an access policy, and that Azure's cache keeps alive.

        A revoked role is not counted: a run can see that, and so must refuse the write that would empty the cache.
        """
        principal, references = self._estate.function_site(place).principal(), self._estate.references(place)
        lost = {name for name, secret in references.items() if (principal, *secret) not in self._readers}
        return {name for name in lost if references[name][0] == "policies"}

    def _must_stay(self, name: str, answer: Answer) -> bool:
        return not answer.fault and not self._is_leaving(name, self._visitor.place_of(answer))

    def _is_leaving(self, name: str, place: Place | None) -> bool:
        return place is not None and place is self._moment.consent.place and name in self._moment.consent.leaving

    def look(self) -> None:
        if self._found:
            return
        with self._estate.world.entered():
            self._looked_at = self._estate.world.now()
            try:
                self._look_at_sites()
                self._look_at_caches()
                self._look_at_the_rest()
            except Outage as outage:
                self._found = outage

    def _fail(self, kind: str, detail: str) -> None:
        writes = self._estate.writes_since(self._moment.first)[-4:]
        lines = "".join(f"\n  {entry['status']} {entry['method']} {entry['path'][-90:]}" for entry in writes)
        when = "during the run" if self._moment.is_running else "after the step"
        raise Outage(kind, f"{detail}, {when}. The last writes:{lines}")

    def _look_at_sites(self) -> None:
        for name in self._estate.watched:
            answer, before = self._visitor.visit(name), self._sites.get(name)
            if answer.address != self._latest[name].address:
                self._remember(name, self._latest[name])
            self._latest[name], self._routes[name] = answer, self._visitor.route(name)
            if before is None or answer == before:
                continue
            if answer.fault:
                self._excuse_or_fail("down", Down(name, self._visitor.place_of(before), answer))
            elif self._is_diverted(name, before, answer):
                self._fail("diverted", f"{name} went from {before.server} to {answer.server}")

    def _is_diverted(self, name: str, before: Answer, answer: Answer) -> bool:
        is_asked_for = self._moment.call is None or name in self._moment.consent.listed
        return answer.address == before.address and answer.server != before.server and not is_asked_for

    def _excuse_or_fail(self, kind: str, down: Down) -> None:
        if title := gap_for(self._moment, down):
            self._gaps.add(title)
        else:
            self._fail(f"{kind}, {down.answer.fault}", f"{down.name} at {down.answer.address or 'no address'}")

    def _remember(self, name: str, last: Answer) -> None:
        """The name's address has just changed. Resolvers keep the record that changed for its TTL."""
        if self._must_stay(name, last):
            links = zip(self._routes[name], self._visitor.route(name), strict=False)
            ttl = next((old_ttl for (old, old_ttl), (new, _ttl) in links if old != new), 0)
            self._cached.append(_Cached(name, last.address, self._visitor.place_of(last), self._looked_at + ttl))

    def _look_at_caches(self) -> None:
        self._cached = [each for each in self._cached if each.until > self._looked_at]
        for each in self._cached:
            if each.place and each.address != self._latest[each.name].address:
                answer = self._visitor.visit(each.name, each.address)
                if answer.fault:
                    self._excuse_or_fail("down for resolvers with the old record", Down(each.name, each.place, answer))

    def _look_at_the_rest(self) -> None:
        visitor, consent = self._visitor, self._moment.consent
        for name in self._mail:
            if not visitor.gets_mail(name):
                self._excuse_or_fail("mail", Down(name, None, Answer("", "no MX")))
        for place in self._apps:
            if lost := self._settings[place.key] - visitor.resolved(place):
                self._excuse_or_fail("settings", Down(place.host, None, Answer("", f"{min(lost)} does not resolve")))
        for place in self._with_cors:
            if lost := self._origins[place.key] - visitor.allowed_origins(place):
                self._fail("an origin is refused", f"{sorted(lost)} on {place.key}")
        readers = self._estate.readers()
        if opened := readers - self._readers - consent.granted:
            self._fail("a secret that nobody named can be read", str(sorted(opened)))
        if closed := self._readers - readers - consent.revoked:
            self._fail("a secret that nobody named can no longer be read", str(sorted(closed)))
        if self._has_gateway and (first := self._estate.first_listener()) != self._first_rule:
            self._fail("clients without SNI get another site's certificate", f"{first} is now first")
