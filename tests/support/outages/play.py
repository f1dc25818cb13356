"""Carries out the steps of a story, each under the watch."""

from __future__ import annotations

import functools
import importlib.util
from collections import Counter

from tests.support.roles import run_role

from . import owner
from .claims import check_claims
from .consent import Consent, consent_of, listed_names, options_of
from .estate import PEMS, Estate
from .gaps import Moment
from .places import PLACES
from .scenarios import DUE_AT_ONCE
from .story import Call, CustomersAct, Json, ListRuns, Outage, Step, TimePasses, WildcardMoves
from .troubles import troubled
from .watch import AFTERMATH, PROPAGATION, Watch

_MODULES = "ansible_collections.lastmile.cloud.plugins.modules"


class Player:
    def __init__(self, estate: Estate, tally: Counter[str]) -> None:
        self._estate, self._tally, self._watch = estate, tally, Watch(estate, tally)
        self._false_claim: Outage | None = None
        self._unchecked = False  # whether the latest pages were written with `dns_check: false`
        self.last_result: Json = {}

    def play(self, step: Step) -> None:
        if isinstance(step, ListRuns):
            self._reconcile(step)
        else:
            self._play_alone(step)

    def _reconcile(self, step: ListRuns) -> None:
        if importlib.util.find_spec(f"{_MODULES}._reconcile_plan"):
            from .list_play import Operator  # another release may lack what this imports

            self.last_result = {}
            Operator(self._estate, self._watch, self._tally, step).play()

    def _play_alone(self, step: Step) -> None:
        estate, call = self._estate, step if isinstance(step, Call) else None
        with estate.world.entered():
            moment = Moment(estate, consent_of(call, estate) if call else Consent(), call, len(estate.world.log))
        with self._watch.over(moment):
            if call:
                self._call(call, moment)
            elif isinstance(step, CustomersAct):
                self._follow_pages(moment)
            elif isinstance(step, WildcardMoves):
                owner.move_wildcard(estate)
            estate.cloud.clock.sleep(step.seconds if isinstance(step, TimePasses) else AFTERMATH)
        if self._false_claim:
            raise self._false_claim
        self._tally.update({"steps": 1, "writes": len(estate.writes_since(moment.first))})

    def _follow_pages(self, moment: Moment) -> None:
        self._tally["pages followed"] += bool(self._estate.pages)
        moment.is_unchecked = self._unchecked
        owner.follow_pages(moment)

    def _call(self, call: Call, moment: Moment) -> None:
        estate, options = self._estate, options_of(call)
        if options.get("pem") in PEMS:
            options["pem"] = estate.pem(options["pem"])
        self._withdraw_pages(call, options)
        self._unchecked = options.get("dns_check") is False or (self._unchecked and bool(estate.pages))
        moment.is_unchecked = self._unchecked and call.is_role
        if call.customers_at:
            estate.world.later(call.customers_at, lambda: self._follow_pages(moment))
        with troubled(estate, call) as killed:
            result = self._run(call, options)
        if killed:
            moment.was_killed = True
            result = self._run(call, options)
        estate.cloud.clock.sleep(PROPAGATION)
        self._watch.look()
        self.last_result = moment.result = result
        self._watch.look()
        self._hand_out_pages(call, result)
        outcome = "changed" if estate.writes_since(moment.first) else "refused" if result["failed"] else "unchanged"
        self._tally.update({f"{outcome}: {call.tool}": 1, "kills": len(killed)})
        try:
            with estate.world.entered():
                check_claims(moment)
            if call.twice and _is_finished(result) and DUE_AT_ONCE not in estate.setting.features:
                self._run_again(call, options)
        except Outage as outage:  # an outage that the watch saw comes first
            self._false_claim = outage

    def _run(self, call: Call, options: Json) -> Json:
        if not importlib.util.find_spec(f"{_MODULES}.{'_' * call.is_role}{call.tool}"):
            return {"failed": True, "msg": f"This release has no {call.tool}."}
        if not call.is_role:
            return self._estate.cloud.run(call.tool, check=call.check, **options)
        tasks_file = None if call.check else functools.partial(owner.run_tasks_file, self._estate)
        return run_role(self._estate.cloud, call.tool, check=call.check, dns_tasks=tasks_file, **options)

    def _run_again(self, call: Call, options: Json) -> None:
        first = len(self._estate.world.log)
        self._run(call, options)
        if writes := self._estate.writes_since(first):
            raise Outage("a second run wrote", f"{writes[0]['method']} {writes[0]['path']}")

    def _withdraw_pages(self, call: Call, options: Json) -> None:
        """A page holds until the user asks for something else."""
        repeats = call.is_role and options.get("state") != "absent" and not options.get("purge")
        pages = self._estate.pages
        for name, (place, _page) in list(pages.items()):
            if not (repeats and call.customers_at and place.key == call.place and name in listed_names(options)):
                del pages[name]

    def _hand_out_pages(self, call: Call, result: Json) -> None:
        if call.is_role and call.place and not call.check and self._estate.setting.dns == "external":
            waiting = [entry for entry in result.get("domains", ()) if entry.get("instructions")]
            self._estate.pages = {entry["name"]: (PLACES[call.place], entry["instructions"]) for entry in waiting}


def _is_finished(result: Json) -> bool:
    statuses = {entry.get("status") for entry in result.get("domains", ())}
    leaves_work = result.get("phase") == "draining"  # with wait: false, a later run deletes Google's old certificate
    return not result["failed"] and statuses <= {"live", "absent"} and not leaves_work
