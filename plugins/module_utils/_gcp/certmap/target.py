"""A certificate map as a target of the HTTPS engine."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from ..._dns.records import Record
from ..._errors import BadInput
from ..._https.dns_queue import DnsQueue
from ..._https.memory import Memory
from ..._https.target import NameStatus, Phase, Report, Status
from ..._problems import Problem, duration, name_list
from ..._task import Task
from .apply import MapRun
from .model import MAPS, PRIMARY
from .names import ADDRESS, DNS, ISSUING, SPREADING, WRITE, NamePlan
from .plan import Plan, diff, predict
from .removal import left_over, unwanted_names

_HOLD = 60  # seconds for which a record waits for others, so that they share a round of DNS
_SETTLING = ("entry_pending", "not_attached", "certificate_spreading")
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 8.0


class MapTarget:
    """`to_the_address` is false for the module, whose work ends where the load balancer serves a name."""

    def __init__(self, task: Task, memory: Memory, dns: DnsQueue, to_the_address: bool = True) -> None:
        self._task, self._dns, self._to_the_address = task, dns, to_the_address
        self._run = run = MapRun(task, memory.front_end, dns)
        self._progressed = time.time()
        if to_the_address and run.wanted.listed and not run.observed.proxies:
            raise BadInput(f"No proxy has the map {run.wanted.map}, so give target_https_proxies.")

    def report(self) -> Report:
        run, task = self._run, self._task
        run.note_refusals()
        plans = predict(run.observed) if task.check_mode else [run.plan]
        last = plans[-1]
        steps = [step for each in plans for step in each.steps] if task.check_mode else run.made
        task.changed |= task.check_mode and bool(steps)
        task.show_diff(*diff(steps))
        phase = None if task.check_mode else self._phase()
        withdrawn: dict[str, list[Record]] = {name: [] for name in last.leaving}
        for name, records in (item for each in plans for item in each.removal.withdraw.items()):
            withdrawn[name] = list(dict.fromkeys([*withdrawn.get(name, ()), *records]))
        gone = [name for name in last.leaving if task.check_mode or name not in run.observed.contents.by_name]
        deleted = {step.name for step in steps if step.verb == "delete"} if task.check_mode else set(run.deleted)
        names = [*self._listed(last), *(self._leaving(name, name in gone, withdrawn[name]) for name in last.leaving)]
        ready = [each.name for each in last.names if self._is_ready(each)] if run.wanted.present else gone
        result = {"phase": self._phase_name(last), "left": left_over(run.observed, gone)}
        if phase is None:
            self._warn_at_the_end(last)
        return Report(
            names=names,
            ready=ready,
            problems=self._problems(last),
            phase=phase,
            withdraw=[record for records in withdrawn.values() for record in records],
            held=self._held(last),
            removed=[name for name in gone if name in deleted],
            result=result,
            artifact_key=f"{run.project}/{run.wanted.map}",
        )

    def advance(self, until: float) -> None:
        run, phase = self._run, self._phase()
        while True:
            if run.write():
                self._progressed = time.time()
            pause = min(max((time.time() - self._progressed) / 15, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            time.sleep(max(min(pause, until - time.time()), _SHORTEST_PAUSE / 2))
            run.read()
            now = self._phase()
            if (
                not (now and phase and now.what == phase.what)
                or time.time() >= until
                or self._dns.is_due(self.report())
            ):
                return

    def _listed(self, last: Plan) -> list[NameStatus]:
        """Check mode tells of each name as it is, unless it would fail, and of the records that a run would make."""
        plans = self._run.plan.names
        if self._task.check_mode:
            plans = [
                end if end.status == "failed" else replace(now, publish=end.publish or now.publish, moves=end.moves)
                for now, end in zip(plans, last.names, strict=True)
            ]
        return [self._status(each) for each in self._with_records_held(plans)]

    def _with_records_held(self, plans: Sequence[NamePlan]) -> Sequence[NamePlan]:
        """Records wait while more are about to be known, as each round of DNS costs a pass."""
        due = [each for each in plans if self._dns.unsent(each.publish)]
        if self._task.check_mode or not due:
            return plans
        held = any(each.wait == WRITE for each in plans)
        if not held and all(each.moves for each in due) and self._task.params["wait"]:
            sent = sum(each.served for each in plans) - len(due)
            coming = any(each.wait == SPREADING for each in plans)
            held = coming and self._run.waits.waited(f"moves after {sent}") < _HOLD
        return [replace(each, publish=()) for each in plans] if held else plans

    def _status(self, planned: NamePlan) -> NameStatus:
        """Only an address may be overwritten, so an authorization's record goes in a round before it."""
        publish, moves = planned.publish, planned.moves and self._run.wanted.takeover != "never"
        if moves and self._dns.unsent(challenge := [each for each in publish if each.name != planned.name]):
            publish, moves = tuple(challenge), False
        extra = {"certificate": planned.certificate}
        status = Status(planned.status)
        promised = status is not Status.FAILED and (self._dns.writes(planned.name) or not publish)
        return NameStatus(
            planned.name,
            status,
            planned.told,
            planned.records,
            publish,
            moves,
            planned.serving,
            extra,
            promised=promised,
        )

    def _leaving(self, name: str, gone: bool, records: Sequence[Record]) -> NameStatus:
        status, told = "absent", Problem("removed", f"{name} is not in the map.")
        observed = self._run.observed
        if observed.unattached and all(observed.classic_covers(proxy, name) for proxy in observed.unattached):
            told = told.reworded(after="A classic certificate serves it.")
        if problem := observed.stopped.get(name):
            status, told = "failed", problem
        elif not gone:
            status, told = "issuing", Problem("leaving", f"{name} is still in the map.")
        return NameStatus(name, Status(status), told, records, extra={"certificate": None}, leaving=True)

    def _is_ready(self, planned: NamePlan) -> bool:
        if planned.status == "live":
            return True
        elsewhere = planned.told.reason in ("address_missing", "points_elsewhere")
        if self._to_the_address:
            return self._task.check_mode and planned.wait == ADDRESS
        return planned.served and (elsewhere or planned.told.reason == "not_attached")

    def _problems(self, last: Plan) -> dict[str, Problem]:
        """With wait: false a step that is under way is no failure, and in check mode only a known blocker is."""
        unready = [each for each in last.names if not self._is_ready(each)]
        if self._task.check_mode:
            unready = [each for each in unready if each.status == "failed"]
        elif not self._task.params["wait"]:
            unready = [each for each in unready if each.status == "failed" or self._is_up_to_others(each)]
        # A name that only waits for the map to be attached is not the cause.
        unready.sort(key=lambda each: each.told.reason == "not_attached")
        stopped = {name: problem for name, problem in self._run.observed.stopped.items() if name in last.leaving}
        problems = {each.name: each.told for each in unready} | stopped
        if not self._task.check_mode and self._task.params["wait"] and not self._undrained():
            found = "The map is detached, but the load balancer does not yet serve its classic certificate for"
            problems |= {name: Problem("timeout", f"{found} {name}.", "Run again.") for name in last.removal.draining}
        return problems

    def _is_up_to_others(self, planned: NamePlan) -> bool:
        return self._to_the_address and planned.status == "waiting_for_dns" and not self._dns.writes(planned.name)

    def _held(self, last: Plan) -> list[str]:
        observed = self._run.observed
        may_arrive = {e.name: e.served or any(record.name == e.name for record in e.publish) for e in last.names}
        coming = (name for name in (*observed.contents.names, *may_arrive) if may_arrive.get(name, True))
        proxies = observed.proxies if observed.wanted.remove_map else observed.unattached
        classic = [name for proxy in proxies for each in observed.valid_classic(proxy) for name in each.domains]
        staying = [name for name in coming if name not in last.leaving]
        return list(dict.fromkeys([*staying, *classic]))

    def _undrained(self) -> dict[str, float]:
        draining, run = self._run.plan.removal.draining, self._run
        if draining and not max(draining.values()) and run.waits.waited("detached") >= self._task.timeout(1800):
            return {}
        return draining

    def _phase(self) -> Phase | None:
        run, task = self._run, self._task
        plan, now = run.plan, time.time()

        def waiting(*kinds: str) -> list[str]:
            return [
                each.name
                for each in plan.names
                if each.wait in kinds and (each.steps or task.params["wait"] or each.wait == WRITE)
            ]

        def left(until: float) -> str:
            return f"{duration(max(until - now, 1))} left"

        if names := waiting(WRITE):
            return Phase("Asking Google for DNS authorizations", names, "300 a minute")
        if names := waiting(ISSUING):
            return Phase("Waiting for Google to issue certificates", names, "about 5 min, at times hours")
        if names := waiting(SPREADING) or list(run.wrongly_served()):
            most = f"about 2 min; after the map is attached, up to {duration(run.wanted.settle_time)}"
            return Phase("Waiting for Google's front ends", names, most)
        if plan.steps:
            names = [step.name for step in plan.steps if step.name not in ("", PRIMARY)]
            going = all(step.verb == "delete" for step in plan.steps) and (names or plan.steps[0].collection == MAPS)
            return Phase("Removing" if going else "Updating the map", list(dict.fromkeys(names)), "about 15 s")
        if not task.params["wait"]:
            return None
        proxies = [each.name for each in run.observed.unattached]
        if plan.primary.issuing and run.waits.waited(f"{ISSUING} {PRIMARY}") < task.timeout(5400):
            return Phase("Waiting for the certificate for clients without SNI", proxies, "about 5 min, at times hours")
        if plan.switch.until:
            return Phase("Letting the map settle before it is attached", proxies, left(plan.switch.until))
        if self._entries_pending() and run.waits.waited("entries") < task.timeout(1800):
            return Phase("Waiting for Google's front ends", plan.switch.lacking, "about 2 min")
        if names := waiting(DNS, *([ADDRESS] if self._to_the_address else [])):
            return Phase("Waiting for DNS", names, f"for up to {duration(task.timeout())}")
        if draining := self._undrained():
            names = [name for name in draining if name != PRIMARY]
            return Phase("Letting the old certificates drain", names, left(max(draining.values())))
        return None

    def _entries_pending(self) -> bool:
        """Those that the switch needs, but that no listed name waits for."""
        contents = self._run.observed.contents
        entries = (contents.entry_for(name) for name in self._run.plan.switch.lacking)
        return any(entry and not entry.active for entry in entries)

    def _phase_name(self, last: Plan) -> str:
        plan = self._run.plan
        if any(each.status == "failed" for each in last.names):
            return "blocked"
        if unserved := [each for each in plan.names if not each.served]:
            return "issuing" if any(each.told.reason not in _SETTLING for each in unserved) else "settling"
        return "draining" if plan.removal.draining or plan.steps or plan.primary.problem else "done"

    def _warn_at_the_end(self, last: Plan) -> None:
        observed, warn = self._run.observed, self._task.warn
        if postponed := [name for name in unwanted_names(observed) if name not in last.leaving]:
            warn(f"The purge of {name_list(postponed)} waits until every listed name is served.")
        for shared in observed.contents.carried_by(observed.contents.by_name.get(PRIMARY)):
            if shared.is_combined and shared.failures:
                warn(f"The certificate for clients without SNI failed to renew for {name_list(shared.failures)}.")
        if last.primary.problem and not observed.unattached:
            warn(f"The PRIMARY entry keeps its old certificate for now. {last.primary.problem.message}")
        for each in last.names:
            seen = observed.seen.get(each.name)
            if each.served and seen and seen.problem:
                warn(seen.problem.found)
        if names := [e.name for e in last.names if e.served and (s := observed.seen.get(e.name)) and s.kind == "other"]:
            warn(f"A visit gets a valid certificate for {name_list(names)}, but not yet the map's.")
        if not self._to_the_address and (names := [each.name for each in last.names if each.wait == ADDRESS]):
            warn(f"The load balancer serves {name_list(names)}, but DNS does not lead there yet.")
