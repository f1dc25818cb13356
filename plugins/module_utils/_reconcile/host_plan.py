"""Plans one host of the list: the runs of its role, and a line for each name that is not as asked."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._https.options import RunOptions
from .._names import wildcard_over
from .._problems import Problem, name_list
from .._task import Json, Task
from .changes import Change, Kind
from .front import Batch, Front
from .model import ACME, MANAGED, Listed
from .reading import scope_option
from .rehearsal import Rehearsal, rehearse
from .sheet import row_text
from .survey import survey_of
from .whole import Whole
from .wildcards import dependents


@dataclass
class HostPlan:
    key: str = ""  # the front end, as the AWX artifact names it
    changes: list[Change] = field(default_factory=list)
    adding: list[Json] = field(default_factory=list)  # the options of each run that has work
    removing: list[Json] = field(default_factory=list)
    runs: list[Json] = field(default_factory=list)  # the results that are known without a real run
    stored: dict[str, str] = field(default_factory=dict)  # by name that may be down, a certificate that covers it
    may_be_proxied: list[str] = field(default_factory=list)  # those of them whose certificate allows a CDN in front
    bystanders: list[str] = field(default_factory=list)  # names in its role's results that are not its own
    writes: bool = False  # as far as it was rehearsed


def failed_run(reason: str, message: str) -> Json:
    return {"failed": True, "reason": reason, "msg": message}


@dataclass(frozen=True)
class Context:
    """What the plans of all hosts share."""

    task: Task
    whole: Whole
    settings: Mapping[str, Json]  # by host of this run, the user's options for its role
    is_thorough: bool  # rehearse to the end, even where it is plain that the role must run
    left_out: frozenset[str] = frozenset()  # the hosts that --limit keeps out of this run


class HostPlanner:
    def __init__(self, context: Context, host: str, listed: Listed, front: Front) -> None:
        self._context, self._host, self._listed, self._front = context, host, listed, front
        self._settings = context.settings[host]
        self._plan = HostPlan(str(front.place).rpartition(" ")[2])
        self._refused: dict[str, Problem] = {}

    def plan(self) -> HostPlan:
        leaving = [name for name in self._context.whole.leaving(self._host) if not self._must_stay(name)]
        batches = self._front.batches(self._without_refused(), self._settings, leaving)
        self._refused |= batches.refused
        for batch in batches.to_run:
            self._plan_additions(batch)
            self._plan.bystanders += batch.bystanders
        self._note_what_no_role_is_asked(batches.left_alone)
        if leaving:
            self._plan_removals(leaving)
        return self._plan

    def _without_refused(self) -> Listed:
        listed = self._listed
        for name, row in listed.rows.items():
            if row.certificate == ACME and not self._settings.get("acme"):
                found = f"The row of {name} asks for a certificate by acme."
                self._refused[name] = Problem("invalid_input", found, "Set reconcile_acme.")
        for name in listed.names if self._context.left_out else ():
            if not self._front.has(name) and (hosts := name_list(self._out_of_reach(name))):
                found = f"{name} is to move from {hosts}, which --limit leaves out."
                self._refused[name] = Problem("invalid_input", found, "Give both of its hosts to one run.")
        self._refuse_moves_to_foreign_listeners()
        return replace(listed, names=[name for name in listed.names if name not in self._refused])

    def _refuse_moves_to_foreign_listeners(self) -> None:
        """The old host may be that listener's backend, and need the name. So only its keeper can make such a move."""
        foreign = set(self._front.foreign).intersection(self._listed.names)
        for old in self._context.whole.fronts.values() if foreign else ():
            if shared := foreign.intersection(old.names):
                there = survey_of(self._context.task, old, shared)
                for name in sorted(there.served - there.private):
                    found = f"{name} leads to the {old.place}, and no run moves a name to a listener that you made."
                    cure = f"Point its record at the {self._front.place} yourself, or change its row back."
                    self._refused[name] = Problem("points_elsewhere", found, cure)

    def _out_of_reach(self, name: str) -> list[str]:
        """The hosts that would have to give the name up, and that this run must not write to."""
        holders = self._context.whole.old_hosts(name, self._front)
        return [host for host, front in holders.items() if host in self._context.left_out and name in front.names]

    def _old_hosts(self, name: str) -> dict[str, Front]:
        """Those that this run takes the name from."""
        holders, kept = self._context.whole.old_hosts(name, self._front), self._out_of_reach(name)
        return {host: front for host, front in holders.items() if host not in kept}

    def _note_what_no_role_is_asked(self, served: Sequence[str]) -> None:
        refused = [_failed_entry(name, why) for name, why in self._refused.items()]
        self._plan.runs.append({"failed": False, "serving": list(served), "domains": refused})
        for name, why in self._refused.items():
            self._plan.changes.append(Change(Kind.FAIL, name, self._front.place, note=why.message))

    # Names that are listed

    def _plan_additions(self, batch: Batch) -> None:
        plan, options = self._plan, self._options_to_add(batch)
        asked = {name: change for name in batch.names if (change := self._asked_of(name))}
        if not self._context.is_thorough and any(not self._front.has(name) for name in asked):
            plan.changes += asked.values()
            self._add_run(options, batch.names)
            return
        rehearsal = self._rehearse(options)
        entries = {entry["name"]: entry for entry in rehearsal.outcome["domains"]}
        entries |= self._fail_those_that_stay_unmanaged(asked, entries)
        promised = set(rehearsal.outcome["added"])
        asked = self._renewals(rehearsal, batch.names) | asked
        changes = [self._foreseen(name, asked.get(name), entries.get(name), name in promised) for name in batch.names]
        plan.changes += filter(None, changes)
        if rehearsal.outcome["changed"] and not any(changes):
            plan.changes.append(Change(Kind.UPKEEP, "", self._front.place, note="No name changes."))
        has_page_to_delete = not set(batch.names).isdisjoint(self._settings.get("pages", ()))
        if rehearsal.is_idle and not has_page_to_delete:
            plan.runs.append(_result(rehearsal))
            return
        served = set(rehearsal.outcome["serving"])
        self._add_run(options, [name for name in batch.names if name not in served], rehearsal)

    def _fail_those_that_stay_unmanaged(self, asked: Mapping[str, Change], entries: Mapping[str, Json]) -> Json:
        """The role keeps a name's own certificate where a managed one would not renew. Returns their new entries."""
        to_change = (name for name, change in asked.items() if change.kind is Kind.CERTIFICATE)
        to_managed = (name for name in to_change if self._listed.row(name).certificate == MANAGED)
        failed = {name: _failed_entry(name, _stays(name)) for name in to_managed if entries[name]["status"] == "live"}
        self._plan.runs.append({"failed": False, "domains": list(failed.values())})
        return failed

    def _add_run(self, options: Json, may_be_down: Sequence[str], rehearsal: Rehearsal | None = None) -> None:
        front = self._front
        self._plan.stored |= {name: found for name in may_be_down if (found := front.stored_for(name))}
        held = (name for name in may_be_down if name in front.names)
        self._plan.may_be_proxied += [name for name in held if front.held(name, self._settings).may_be_proxied]
        if rehearsal and self._context.task.check_mode:
            self._plan.runs.append(_result(rehearsal))
        else:
            self._plan.adding.append(options)

    def _options_to_add(self, batch: Batch) -> Json:
        whole, rows = self._context.whole, self._listed.rows
        options = self._base_options(batch.options) | {"state": "present"}
        options["on_unready"] = self._settings.get("on_unready", "report")
        if old := {front.place.id: 1 for name in batch.names for front in self._old_hosts(name).values()}:
            options["take_from"] = list(old)
            own = set(self._listed.names)
            options["names_elsewhere"] = [name for name in whole.under_wildcards(batch.names) if name not in own]
            options["wildcards_in_use"] = [name for name in batch.names if self._is_needed_on_its_old_host(name, own)]
        if batch.bystanders or any(row.behind_proxy for row in rows.values()):
            users = RunOptions(behind_proxy=self._settings.get("behind_proxy", False))
            proxied = (
                name for name in batch.names if self._listed.row(name).behind_proxy or users.is_behind_proxy(name)
            )
            options["behind_proxy"] = [*proxied, *batch.bystanders]  # which leaves their records alone
        by_acme = [name for name in batch.names if self._front.must_use_acme(self._listed, name, self._settings)]
        if by_acme and (acme := self._settings.get("acme")):
            entries = [{"domains": [name]} for name in by_acme]
            options["acme"] = {"certificates": [*(acme.get("certificates") or ()), *entries]}
        return options

    def _is_needed_on_its_old_host(self, name: str, own: Collection[str]) -> bool:
        """The role itself knows what the names of `own` need."""
        if not name.startswith("*.") or not any(name in old.names for old in self._old_hosts(name).values()):
            return False
        others = dependents(self._context.task, self._context.whole, name).difference(own)
        if others:
            self._context.task.warn(f"The old host of {name} keeps it. {_until_served(others)}")
        return bool(others)

    def _asked_of(self, name: str) -> Change | None:
        """What the name's row changes, as far as the front ends alone show it."""
        front, row = self._front, self._listed.row(name)
        old = self._old_hosts(name)
        # A listener that is not ours keeps the name for good, so there the move ends once the name has arrived.
        if any(name in other.names or not front.has(name) for other in old.values()):
            return self._move(name, old)
        if not front.has(name):
            return Change(Kind.ADD, name, front.place, row=row)
        if row.certificate not in ("", ACME) and not front.has_certificate(name, row.certificate):
            return Change(Kind.CERTIFICATE, name, front.place, row=row)
        if row.backend and not front.has_backend(name, row.backend):
            return Change(Kind.BACKEND, name, front.place, row=row)
        return None

    def _renewals(self, rehearsal: Rehearsal, names: Sequence[str]) -> dict[str, Change]:
        """The names whose certificate is to be ordered by ACME. A live one shows that in no other way."""
        due = [entry for entry in rehearsal.outcome.get("certificates", ()) if entry["status"] == "issuing"]
        domains = {domain for entry in due for domain in entry["domains"]}
        ordered = (name for name in names if not domains.isdisjoint((name, wildcard_over(name))))
        return {name: Change(Kind.CERTIFICATE, name, self._front.place, row=self._listed.row(name)) for name in ordered}

    def _move(self, name: str, old: Mapping[str, Front]) -> Change:
        places = tuple(front.place for front in old.values())
        return self._with_what_it_had(Change(Kind.MOVE, name, self._front.place, places, self._listed.row(name)), old)

    def _foreseen(self, name: str, asked: Change | None, entry: Json | None, is_promised: bool) -> Change | None:
        """The name's line, with what the engine has decided."""
        if entry is None or entry["status"] == "live":
            return asked
        # The cure after that first sentence is for someone who runs single modules.
        lacks = entry["message"].partition(". ")[0].removesuffix(".") + "."
        if is_promised:
            kind, note = Kind.FINISH, "" if asked else lacks
        elif entry["status"] == "failed":
            kind, note = Kind.FAIL, f"It would fail: {entry['message']} [{entry['reason']}]"
        elif entry["status"] == "waiting_for_dns":
            kind, note = Kind.WAIT, f"It waits for its owner: {entry['message']}"
        else:
            kind, note = Kind.FINISH, "It then waits for its owner's records." if asked else lacks
        change = asked or Change(kind, name, self._front.place, row=self._listed.row(name))
        return replace(change, note=f"{entry.get('caveat', '')} {note}".strip())

    # Names that have left the list

    def _must_stay(self, name: str) -> bool:
        """A wildcard outlasts the run that serves its names anew, which may fail, and whose old answers are cached."""
        if not name.startswith("*.") or name not in self._front.names:
            return False
        names = dependents(self._context.task, self._context.whole, name)
        if names:
            self._plan.changes.append(Change(Kind.WAIT, name, old=(self._front.place,), note=_until_served(names)))
            self._context.task.warn(f"The {self._front.place} keeps {name}. {_until_served(names)}")
        return bool(names)

    def _plan_removals(self, names: Sequence[str]) -> None:
        """By name, and not by purge: so exactly what was counted goes, and no name that is on its way elsewhere."""
        front, options = self._front, self._base_options(self._front.removal(names)) | {"state": "absent"}
        options["names_elsewhere"] = self._context.whole.under_wildcards(names)
        for name in names:
            change = Change(Kind.REMOVE, name, old=(front.place,))
            self._plan.changes.append(self._with_what_it_had(change, {self._host: front}))
        self._plan.writes = True
        if self._context.task.check_mode:
            self._plan.runs.append(_result(self._rehearse(options)))
        else:
            self._plan.removing.append(options)

    def _with_what_it_had(self, change: Change, old: Mapping[str, Front]) -> Change:
        name, was, lost = change.name, [], []
        for host, front in old.items():
            if front.has(name):
                held = front.held(name, self._context.settings.get(host, self._settings))
                was.append(row_text(Listed(front.place, [name], {name: held.row}), name))
                lost.append(held.lost)
        return replace(change, was=tuple(was), lost=" and ".join(filter(None, lost)))

    # Both

    def _base_options(self, selectors: Json) -> Json:
        return selectors | scope_option(self._listed.place) | {"wait_for_owners": False}

    def _rehearse(self, options: Json) -> Rehearsal:
        role = self._front.role
        given = {option: value for option, value in self._settings.items() if option in role.spec} | options
        if "acme" in options:
            given["acme"] = self._settings["acme"] | options["acme"]
        rehearsal = rehearse(self._context.task, role, given, with_dns=self._context.is_thorough)
        self._plan.writes |= rehearsal.outcome["changed"] or rehearsal.outcome["failed"]  # the real run may get further
        return rehearsal


def _until_served(names: Collection[str]) -> str:
    return f"A later run removes it, once these no longer need it: {name_list(sorted(names))}."


def _failed_entry(name: str, why: Problem) -> Json:
    return {"name": name, "status": "failed", **why.as_result()}


def _stays(name: str) -> Problem:
    found = f"{name} keeps your own certificate, as Azure could not renew a managed one."
    cure = "Point the name straight at the app, and let the internet reach that. Or empty the row's certificate."
    return Problem("validation_unsupported", found, cure)


def _result(rehearsal: Rehearsal) -> Json:
    """The role's result, less the entries of live names, which would be most of a long list's."""
    entries = [entry for entry in rehearsal.outcome["domains"] if entry["status"] != "live"]
    return rehearsal.outcome | {"domains": entries, "ready": []}
