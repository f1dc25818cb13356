"""A classic Google certificate as a target of the HTTPS engine. It stands or falls whole."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace

from ..._dns.records import Record
from ..._https.address import address_records, look_up
from ..._https.dns_queue import DnsQueue
from ..._https.memory import Memory
from ..._https.target import Phase, Report
from ..._names import is_pattern
from ..._problems import duration
from ..._task import Json, Task
from ..._wait import in_parallel, polls
from .apply import SHORTEST_PAUSE, Rotation
from .conditions import ADDRESS_REASONS, needed_records
from .result import conclude, gone

_DNS = "Waiting for DNS"
_STEPS = {
    "create": ("Creating the certificate and attaching it", "a few seconds"),
    "attach": ("Creating the certificate and attaching it", "a few seconds"),
    "issuing": ("Waiting for Google to issue the certificate", "up to 60 min"),
    "settling": ("Waiting for the certificate to reach every front end", ""),
    "swap": ("Detaching the old certificate", "a few seconds"),
    "draining": ("Waiting to delete the old certificate", ""),
    "delete": ("Deleting the old certificate", "a few seconds"),
}
_VISITING = ("Waiting for the load balancer to show the new certificate", "a few minutes, and up to 40")
_TAKEOVER = (
    "Google issues only once a name leads to the load balancer, so dns_takeover: after_certificate can't help. "
    "dns_takeover: now moves the name, which is then down until the certificate is served. "
    "The role gcp_certmap_https moves it with no gap."
)


class CertificateTarget:
    def __init__(self, task: Task, run_memory: Memory, dns: DnsQueue) -> None:
        memory = run_memory.front_end
        self._task, self._memory, self._dns = task, memory, dns
        self._takeover = task.params["dns_takeover"] == "now"
        self._run = run = Rotation(task, memory, self._takeover)
        memory["dropped"] = gone(run)
        memory.setdefault("carried_at_first", self._carried(memory["dropped"]))
        self._refuse()

    def report(self) -> Report:
        run = self._run
        result: Json = {}
        names, problems = conclude(run, result)
        due = self._due()
        for index, each in enumerate(names):
            if each.name in due:
                moves = self._takeover and each.problem.reason != "dns_lookup_failed"
                names[index] = replace(each, publish=each.records, overwrite=moves)
        if self._task.check_mode and not problems and all(map(self._dns.writes, due)):
            names = [replace(each, promised=each.name in run.plan.names) for each in names]
        if run.refused:
            problems = {name: problems[name] for name in run.refused if name in problems}
        elif not self._task.params["wait"] and self._only_dns_to_come() and all(map(self._dns.writes, run.problems)):
            problems = {}  # the records are made, and a later run goes on
        off = self._off(bool(problems))
        carried = (cert for key in run.plan.proxies for cert in run.plan.resources.carried_by(key))
        others = [cert for cert in carried if cert not in run.plan.family]
        held = list(dict.fromkeys([*run.plan.names, *(name for cert in others for name in cert.domains)]))
        unneeded = [name for name in off if not any(cert.covers(name) for cert in others)]
        return Report(
            names=names,
            ready=result["ready"],
            problems=problems,
            phase=self._phase(),
            withdraw=self._obsolete(unneeded),
            held=held,
            removed=[name for name in off if name in self._memory["carried_at_first"]],
            result={key: result[key] for key in ("phase", "msg", "certificate", "left")},
            artifact_key=f"{run.project}/{run.wanted.name}",
            artifact={"phase": result["phase"]},
        )

    def advance(self, until: float) -> None:
        run, phase = self._run, self._phase()
        if left := self._dns_left():
            for elapsed in polls(max(SHORTEST_PAUSE, min(left, until - time.time())), 5):
                if elapsed:
                    run.check()
                    run.step = run.next_step()
                if not self._dns_left() or self._dns.unsent(self._records(self._due())):
                    break
        else:
            while phase and (now := self._phase()) and now.what == phase.what:
                run.take_step(until)
                if time.time() >= until and run.step.left:
                    break
        self._refuse()

    def _phase(self) -> Phase | None:
        run = self._run
        if left := self._dns_left():
            return Phase(_DNS, self._due(), f"for up to {duration(left)}")
        if not run.goes_on:
            return None
        what, expected = _VISITING if run.step.visiting else _STEPS[run.step.kind]
        old = run.step.kind in ("swap", "draining", "delete") and not run.step.visiting
        return Phase(what, run.plan.doomed if old else run.plan.names, expected or f"{duration(run.step.left)} left")

    def _refuse(self) -> None:
        """A name whose record may not or could not be written stops them all, unless others have already moved."""
        run, refused = self._run, {}
        for name in run.wanted.adding:
            found, unmade = run.checks.problems.get(name), self._dns.refusal(self._records([name]))
            elsewhere = found and found.reason == "points_elsewhere" and self._dns.writes(name) and not self._takeover
            if problem := unmade or (found if elsewhere else None):
                refused[name] = problem.reworded(after=_TAKEOVER) if problem.reason == "points_elsewhere" else problem
        if run.moving and not run.plan.unissued and run.step.kind not in ("attach", "settling"):
            refused |= run.visits.ask(run.plan, run.moving).wrong
        if refused and self._strands_others(refused):
            self._memory["left_out"] = {name: asdict(why) for name, why in (run.left_out | refused).items()}
            self._run = Rotation(self._task, self._memory, self._takeover)
        elif refused:
            run.refused = refused
            run.step = run.next_step()

    def _strands_others(self, refused: Collection[str]) -> bool:
        """Whether names were moved, and so are down, that could get a certificate without the `refused` ones."""
        run, plan = self._run, self._run.plan
        if not (self._takeover and plan.attached and plan.unissued) or self._task.check_mode:
            return False
        usable = [cert for key in plan.proxies for cert in plan.resources.carried_by(key) if cert.usable]
        new = {name for name in run.wanted.adding if not any(cert.covers(name) for cert in usable)}
        moved = {
            name for name in new if name not in run.checks.unreached or not self._dns.unsent(self._records([name]))
        }
        return new >= set(refused) and bool(moved - set(refused))

    def _due(self) -> list[str]:
        """The names whose records are lacking and may be made now. One that arrives by a CNAME is left as it is."""
        run, plan = self._run, self._run.plan
        # A live name moves last: once nothing else can keep it without a certificate.
        ready = (self._task.check_mode or plan.attached) and run.step.kind != "settling" and not run.refused
        if not run.resolver:
            due = run.wanted.adding if plan.unissued and (ready or not self._takeover) else ()
            return [name for name in due if name not in run.refused]
        found = {name: why.reason for name in run.wanted.adding if (why := run.checks.problems.get(name))}
        curable: Sequence[str] = ("address_missing",)
        if self._only_dns_to_come() or not plan.unissued:
            alone = not plan.unissued or run.problems.keys() == set(run.moving) or self._task.check_mode
            curable = ADDRESS_REASONS if not self._takeover or (ready and alone) else (*curable, "dns_lookup_failed")
        return [name for name, reason in found.items() if reason in curable and name not in run.refused]

    def _records(self, names: Sequence[str]) -> list[Record]:
        return [
            record for name in names for record in needed_records(name, self._run.plan.proxies, self._run.addresses)
        ]

    def _only_dns_to_come(self) -> bool:
        run = self._run
        found = run.problems.items()
        return bool(found) and all(name in run.wanted.adding and why.reason in ADDRESS_REASONS for name, why in found)

    def _dns_left(self) -> float:
        """The seconds for which the run may still wait for records. Names that move get a wait of their own."""
        run, task = self._run, self._task
        if task.check_mode or not task.params["wait"] or run.refused or run.unserved or "cleared" in self._memory:
            return 0
        if not (self._only_dns_to_come() and (due := self._due())):
            return 0
        return max(task.timeout() - run.timing.since(f"{_DNS} {bool(set(due) & set(run.moving))}"), 0)

    def _carried(self, names: Sequence[str]) -> list[str]:
        """Those that one of our certificates on the proxies still lists."""
        plan = self._run.plan
        ours = [cert for key in plan.proxies for cert in plan.resources.carried_by(key) if cert in plan.family]
        return [name for name in names if any(name in cert.domains for cert in ours)]

    def _off(self, failing: bool) -> list[str]:
        """The names asked to go that are off the proxies for good, or in check mode would be."""
        run, waits = self._run, self._task.params["wait"]
        if run.wanted.asks_nothing or (run.wanted.present and not run.wanted.purge):
            return []
        if self._task.check_mode and not failing and (waits or run.step.kind == "swap"):
            return gone(run)
        if run.step.kind == "blocked" or run.unserved or (run.step.visiting and waits):  # the old one may yet come back
            return []
        carried = self._carried(gone(run))
        return [name for name in gone(run) if name not in carried]

    def _obsolete(self, names: Sequence[str]) -> list[Record]:
        """Records go before the old certificate, which alone remembers their names, and only if they lead here."""
        run, resolver = self._run, self._run.resolver
        addresses = [address for key in run.plan.proxies for address in (run.addresses or {}).get(key, ())]
        names = [name for name in names if not is_pattern(name)]
        records = [record for name in names for record in address_records(name, addresses)]
        if not (records and resolver):
            return records
        answers = dict(zip(names, in_parallel(lambda name: look_up(resolver, name), names), strict=True))
        return [each for each in records if answers[each.name].error or each.value in answers[each.name].addresses]
