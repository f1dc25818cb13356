"""Runs the playbook reconcile under the watch, and checks what it promises for the list as a whole."""

from __future__ import annotations

import functools
import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from tests.support.cloud import Cloud
from tests.support.lists import reconcile
from tests.support.roles import run_role

from . import owner
from .claims import NOT_PROMISED
from .consent import Consent, consent_of_list
from .draw_steps import PATIENT
from .estate import Estate
from .gaps import Moment
from .places import PLACES, Kind, Place
from .scenarios import DUE_AT_ONCE
from .story import Call, Json, ListRuns, Outage, Row
from .troubles import troubled
from .visitor import Visitor
from .watch import AFTERMATH, PROPAGATION, Watch

_PLATFORMS = {
    Kind.CONTAINER_APP: "container_apps",
    Kind.WEB_APP: "app_service",
    Kind.GATEWAY: "application_gateway",
    Kind.CERTIFICATE_MAP: "certificate_manager",
}
_MAP_SETTINGS = {"gcp_certmap_https_settle_time": 12, "gcp_certmap_https_drain_time": 8}
_LONGER_THAN_ANY_TTL = 4000


class Operator:
    def __init__(self, estate: Estate, watch: Watch, tally: Counter[str], step: ListRuns) -> None:
        self._estate, self._watch, self._tally, self._step = estate, watch, tally, step
        self._visitor = Visitor(estate)
        self._homes = {name: row.place for name, row in step.rows.items()}
        self._text = _as_csv(estate, step.rows)
        self._proxied: set[str] = set()
        self._served_before, self._was_killed = self._served(), False

    def play(self) -> None:
        estate, step, first = self._estate, self._step, len(self._estate.world.log)
        with tempfile.TemporaryDirectory() as folder:
            self._folder = Path(folder)
            files = {"approved": self._review()} if step.reviewed else {}
            if step.then == "undo":
                files["record_dir"] = str(self._folder / "records")
            result = self._run_in_trouble(files)
            if step.reviewed and not step.trouble and result["failure"].get("reason") == "plan_changed":
                raise Outage("a plan did not cover its own run", result["failure"]["msg"])
            sequels = {"the next days": self._go_on_daily, "export": self._export, "undo": self._undo}
            if step.then:
                sequels[step.then]()
        self._tally.update({"steps": 1, "writes": len(estate.writes_since(first))})

    def _review(self) -> str:
        plan, first = str(self._folder / "plan.json"), len(self._estate.world.log)
        self._reconcile(check=True, plan_file=plan)
        if writes := self._estate.writes_since(first):
            raise Outage("check mode wrote", str(writes[0]))
        return plan

    def _run_in_trouble(self, files: Json) -> Json:
        step = self._step
        troubled_place = list(self._homes.values())[-1] if self._homes else ""
        with troubled(self._estate, Call("reconcile", troubled_place, step.options, step.trouble, step.at)) as killed:
            result = self._run(**files)
        if killed:
            self._tally["kills"] += 1
            self._was_killed = True
            self._estate.cloud.clock.sleep(AFTERMATH)  # or its last write would be charged to another host's run
            result = self._run(**files)
            self._check_none_was_lost(result)
        return result

    def _run(self, **files: str) -> Json:
        """One real run, and what follows it in the cloud."""
        estate, first = self._estate, len(self._estate.world.log)
        estate.pages.clear()
        result = self._reconcile(**files)
        outcome = "changed" if estate.writes_since(first) else "refused" if result["failure"] else "unchanged"
        self._tally[f"{outcome}: reconcile"] += 1
        self._check_result(result)
        if estate.setting.dns == "external":
            waiting = {name: entry for name, entry in result.get("pending", {}).items() if entry.get("instructions")}
            listed = waiting.keys() & self._homes.keys()
            estate.pages = {name: (PLACES[self._homes[name]], waiting[name]["instructions"]) for name in sorted(listed)}
        return result

    def _reconcile(self, **options: Any) -> Json:
        given = {"dns": self._estate.setting.dns, "dns_tasks_file": "dns.yml", **self._step.options}
        variables = {f"reconcile_{name}": value for name, value in given.items()} | _MAP_SETTINGS
        cloud = self._estate.cloud
        return reconcile(cloud, self._text, variables=variables, run=self._run_role, max_removals=10, **options)

    def _run_role(self, cloud: Cloud, role: str, **options: Any) -> Json:
        """One host's run. What it may end is read from the list, and not from the options that the plan gave it."""
        estate, place = self._estate, _place_of(self._estate, role, options)
        with estate.world.entered():
            consent = consent_of_list(place, self._homes, self._step.options, estate)
            moment = Moment(estate, consent, Call(role, place.key, options), len(estate.world.log))
        moment.was_killed = self._was_killed
        with self._watch.over(moment):
            outcome = run_role(cloud, role, dns_tasks=functools.partial(owner.run_tasks_file, estate), **options)
            cloud.clock.sleep(PROPAGATION)
            self._watch.look()
            moment.result = outcome
            cloud.clock.sleep(AFTERMATH)
        return outcome

    def _wait(self, seconds: float) -> None:
        estate = self._estate
        with self._watch.over(Moment(estate, Consent(), None, len(estate.world.log))):
            estate.cloud.clock.sleep(seconds)

    def _served(self) -> dict[str, str]:
        """By name that a list may have, the place that a visitor reaches."""
        with self._estate.world.entered():
            answers = {name: self._visitor.visit(name) for name in self._estate.watched}
            places = {name: self._visitor.place_of(answer) for name, answer in answers.items() if not answer.fault}
            return {name: place.key for name, place in places.items() if place and name in self._estate.held(place)}

    def _fault(self, name: str) -> str:
        with self._estate.world.entered():
            return self._visitor.visit(name.replace("*", "any")).fault

    def _is_on_their_listener(self, name: str) -> bool:
        """Such a name counts as served, and is taken off no other place, which may be the listener's backend."""
        return self._estate.setting.homes.get(name) == self._homes.get(name) == "edge"

    # What a run promises

    def _check_result(self, result: Json) -> None:
        if result["failure"].get("reason") == "internal_error":
            raise Outage("internal error", result["failure"]["msg"])
        for name in result.get("serving", ()):
            is_taken_on_trust = self._is_on_their_listener(name) or name in self._proxied
            if not is_taken_on_trust and (fault := self._fault(name)) not in NOT_PROMISED:
                raise Outage("reported as served, but down", f"{name}: {fault}")
        if result["failure"]:
            return
        if unaccounted := self._homes.keys() - {*result["serving"], *result["pending"]}:
            raise Outage("a green run says nothing of a listed name", str(sorted(unaccounted)))

    def _check_none_was_lost(self, result: Json) -> None:
        """A kill may leave a gap open, and the next run must close it or fail."""
        if not result["failure"] and self._step.options.get("dns_takeover") != "now":
            for name in self._served_before.keys() & self._homes.keys():
                if (fault := self._fault(name)) not in NOT_PROMISED:
                    raise Outage("green after a kill, but down", f"{name}: {fault}")

    # What may follow a run

    def _settle(self) -> Json:
        """Patient runs on two more days. Returns the result of the last."""
        self._step = replace(self._step, options=self._step.options | {"wait_timeout": PATIENT})
        for _day in range(2):
            self._wait(_LONGER_THAN_ANY_TTL)
            result = self._run()
        return result

    def _go_on_daily(self) -> None:
        """In the end a green run with nothing pending has each name at its place alone, and writes no more."""
        result = self._settle()
        if result["failure"] or result["pending"]:
            return
        self._wait(_LONGER_THAN_ANY_TTL)
        self._run()
        self._require_no_write("a later run wrote")
        with self._estate.world.entered():
            for place in self._estate.places:
                strays = {name for name in _changeable(self._estate, place) if self._homes.get(name) != place.key}
                strays -= {place.neighbour, *filter(self._is_on_their_listener, strays)}
                if strays:
                    raise Outage("a name stayed where it is not listed", f"{sorted(strays)} on {place.key}")

    def _export(self) -> None:
        result = self._settle()
        if result["failure"] or result["pending"]:
            return
        file, has_google = self._folder / "export.csv", "mapped" in self._estate.setting.places
        self._estate.cloud.ok("_export", file=str(file), resource_groups=["*"], projects=[PROJECT] * has_google)
        self._take_up(file.read_text())
        self._require_no_write("an export's run wrote")

    def _undo(self) -> None:
        """A green undo serves each name where it was, unless that waits for someone."""
        records = sorted(self._folder.glob("records/*.csv"))
        if not records:
            return
        self._take_up(records[0].read_text())
        self._run()
        result = self._settle()
        if result["failure"]:
            self._tally[f"undo refused: {result['failure']['reason']}"] += 1
            return
        now = self._served()
        for name in self._served_before.keys() - result["pending"].keys():
            if now.get(name) != self._served_before[name]:
                raise Outage("an undo left a name out", f"{name} was at {self._served_before[name]}: {now.get(name)}")

    def _take_up(self, text: str) -> None:
        """Go on with a list that the collection wrote."""
        rows = [line.split(",") for line in text.splitlines()[1:]]
        self._text, self._homes = text, {row[0]: row[6] or row[2] for row in rows if row[0]}
        self._proxied = {row[0] for row in rows if row[-1] == "true"}

    def _require_no_write(self, kind: str) -> None:
        first = len(self._estate.world.log)
        self._run()
        writes = [entry for entry in self._estate.writes_since(first) if entry["status"] < 400]
        if writes and DUE_AT_ONCE not in self._estate.setting.features:
            raise Outage(kind, f"{writes[0]['method']} {writes[0]['path']}")


def _as_csv(estate: Estate, rows: Mapping[str, Row]) -> str:
    lines = ["domain,resource_group,app,platform,slot,certificate,backend"]
    for name, row in ({place.neighbour: Row(place.key) for place in estate.places} | dict(rows)).items():
        place = PLACES[row.place]
        where = (place.selector.get("resource_group", ""), place.selector.get("app", place.key), _PLATFORMS[place.kind])
        lines.append(",".join((name, *where, place.selector.get("slot", ""), row.certificate, row.backend)))
    return "\n".join(lines)


def _place_of(estate: Estate, role: str, options: Json) -> Place:
    slot = options.get("slot", "production")
    of_the_role = (place for place in estate.places if place.kind.value == role)
    of_the_app = (place for place in of_the_role if place.selector.get("app") == options.get("app"))
    return next(place for place in of_the_app if place.selector.get("slot", "production") == slot)


def _changeable(estate: Estate, place: Place) -> set[str]:
    """The names that the list may take off the place."""
    if place.kind is Kind.GATEWAY:
        return {name for names in estate.sites().values() for name in names}
    return estate.held(place)
