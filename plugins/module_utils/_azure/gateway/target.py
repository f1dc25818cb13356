"""A gateway as a target of the HTTPS engine: grants, the write, a visit to each name, and only then DNS."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from ..._dns.records import Record
from ..._errors import BadInput
from ..._https.dns_queue import DnsQueue
from ..._https.memory import Memory
from ..._https.options import HTTPS_SPEC
from ..._https.runner import https_pass
from ..._https.target import NameStatus, Phase, Report, Status
from ..._problems import Problem, duration, name_list
from ..._task import Json, Task
from ..._wait import polls
from ..vault_access import by_vault, set_access
from ..vault_urls import parse_secret_url
from . import marks
from .api import GatewayApi
from .apply import COMMON_SPEC, apply, found_failed, preview
from .edits import as_diff, difference
from .inventory import listeners
from .jobs import describe_sites, site_planner, site_problems
from .names import Name, Names
from .options import SITES_SPEC, parse_sites
from .plan import Plan
from .proof import swaps
from .visitor import Visitor

ROLE_SPEC: Json = {
    "sites": SITES_SPEC,
    "grant": {"type": "bool", "default": False},
    "grant_wait": {"type": "int", "default": 600},
    **COMMON_SPEC,
    **HTTPS_SPEC,
}

_OK = Problem("ok", "")
_UNWRITTEN = Problem("not_written", "The gateway has not been written yet.")


def gateway_pass(task: Task) -> None:
    https_pass(task, GatewayTarget, _bare_report(task, (task.params["memory"] or {}).get("front_end", {})))


def _bare_report(task: Task, memory: Json) -> Report:
    granted = memory.get("granted", [])
    return Report(
        result={"sites": [], "granted": {"changed": any(each["changed"] for each in granted), "results": granted}},
        artifact_key="{resource_group}/{gateway}".format(**task.params),
    )


class GatewayTarget:
    def __init__(self, task: Task, memory: Memory, dns: DnsQueue) -> None:
        self._task, self._memory, self._dns, options = task, memory.front_end, dns, task.params
        self._present = options["state"] == "present"
        if self._present and options["dns_takeover"] == "after_certificate" and not options["dns_check"]:
            raise BadInput("dns_takeover: after_certificate must see where names point, so it needs dns_check: true.")
        sites = parse_sites(task)
        self._api = GatewayApi(task)
        self._gateway = self._api.read()
        self._names = Names(task, self._api, dns, self._gateway, sites)
        self._sites = [self._names.widened(self._gateway, site) if self._present else site for site in sites]
        self._writing = False
        self._diff: tuple[Json, Json] = ({}, {})
        self._adopt(self._first_plan())
        self._memory.setdefault("held", self._names.held(self._gateway))
        if task.check_mode and self._grant_is_due():
            self._grant()
        if self._visit_is_due() and (task.check_mode or not (self._due or self._moving())):
            self._visit(settle=False)

    def report(self) -> Report:
        task, bare = self._task, _bare_report(self._task, self._memory)
        if self._writing:  # the write ended in a failure, so nothing is known
            return bare
        gateway, goal = self._gateway, self._plan.goal
        if task.check_mode:
            task.changed |= self._due
            self._show_diff(*as_diff(gateway, difference(gateway, goal)))
        unwritten = self._due and not task.check_mode
        leaving = self._names.leaving(self._memory["held"], goal, self._problems)
        names = [self._status(name, unwritten) for name in self._listed]
        if not self._present:
            status, problem = (Status.PENDING, _UNWRITTEN) if unwritten else (Status.ABSENT, _OK)
            names += [NameStatus(each.host, status, problem, leaving=True) for each in leaving]
        unready = (each for each in names if each.status == "failed" or (each.problem != _OK and not task.check_mode))
        nameless = self._problems.keys() - {name.site for name in self._listed}
        # A site that goes loses its records first. One that only drops a name may yet be refused, and keep it.
        withdraw = () if unwritten and self._present else self._names.obsolete(goal, leaving)
        return replace(
            bare,
            names=names,
            ready=[each.name for each in names if each.problem == _OK],
            problems={each.name: each.problem for each in unready}
            | {site: self._problems[site] for site in sorted(nameless)},
            phase=None if task.check_mode else self._phase(names),
            withdraw=withdraw,
            held=list(dict.fromkeys(host for listener in listeners(goal) for host in listener.host_names)),
            removed=() if unwritten else [each.host for each in leaving if each.frontends],
            result=bare.result
            | {"sites": [] if unwritten else describe_sites(task, self._sites, goal, self._problems)},
        )

    def advance(self, until: float) -> None:
        if self._grant_is_due():
            self._grant()
        elif left := self._grant_wait_left():
            time.sleep(max(min(left, until - time.time()), 0))
        elif self._due or self._visit_is_due():
            if wrote := self._due:
                self._write()
            if self._visit_is_due():
                self._visit(settle=wrote)
        else:
            for _elapsed in polls(max(min(self._dns_wait_left(), until - time.time()), 0.1)):
                self._names.look_up(self._waiting())
                if not self._waiting():
                    break

    def _phase(self, names: Sequence[NameStatus]) -> Phase | None:
        going = [each.name for each in names if each.status != "failed"]
        if self._grant_is_due():
            return Phase("Letting the gateway read the secrets", going, "a few seconds")
        if left := self._grant_wait_left():
            return Phase("Waiting for the new grant to act", going, f"{duration(left)} left")
        if self._due:
            return Phase("Writing the gateway", going, "from half a minute to several", blocking=True)
        if self._visit_is_due():
            return Phase("Trying the gateway before a move", going, "up to 2 min", blocking=True)
        if (waiting := self._waiting()) and self._task.params["wait"] and (left := self._dns_wait_left()):
            return Phase("Waiting for DNS", waiting, f"for up to {duration(left)}")
        return None

    def _first_plan(self) -> Plan:
        """After the write, a site that failed is not tried again, and what is still to do was undone by others."""
        task, gateway = self._task, self._gateway
        failed = {site: Problem(**problem) for site, problem in self._memory.get("failed", {}).items()}
        plan = preview(task, gateway, site_planner(task, [site for site in self._sites if site.name not in failed]))
        written = "failed" in self._memory
        if gateway.failed and (written or task.check_mode):
            raise found_failed(gateway, plan)
        if not written:
            return plan
        for site in filter(None, {marks.site_of(edit.name) for edit in difference(gateway, plan.goal)}):
            found = f"Site {site} was written, but another write to gateway {gateway.name} has since changed it."
            failed[site] = Problem("not_read_back", found, "Run again.")
        return Plan(gateway, problems={**plan.problems, **failed})

    def _adopt(self, plan: Plan) -> None:
        self._plan, self._held = plan, {(host, site) for host, site, _frontends in self._names.held(self._gateway)}
        self._due = plan.goal != self._gateway or self._gateway.failed
        self._problems = dict(site_problems(self._task, self._sites, plan, will_write=self._due))
        sites = [site for site in self._sites if self._present or site.name in self._problems]
        self._listed = self._names.listed(plan.goal, sites, self._problems)
        for warning in plan.warnings:
            self._task.warn(warning)

    def _grant_is_due(self) -> bool:
        done = "granted" in self._memory and not self._task.check_mode
        return bool(self._present and self._task.params["grant"] and not done)

    def _grant(self) -> None:
        granted, (before, after) = self._memory.setdefault("granted", []), self._diff
        granted.clear()
        secrets = (parse_secret_url(site.secret_id) for site in self._sites if site.name not in self._plan.problems)
        for vault, names in by_vault(dict.fromkeys(filter(None, secrets))).items():
            for principal in self._gateway.principal_ids:
                access = set_access(self._task, self._api.arm, vault, principal, list(dict.fromkeys(names)))
                asked = {"vault": vault, "principal_id": principal, "secret_names": access.after}
                granted.append({"changed": access.changed, "appgateway_https_access": asked})
                if access.changed:
                    self._memory["granted_at"] = time.time()
                    before[f"readable in {vault}"], after[f"readable in {vault}"] = access.before, access.after
        self._show_diff({}, {})

    def _show_diff(self, before: Json, after: Json) -> None:
        self._task.show_diff(self._diff[0] | before, self._diff[1] | after)

    def _grant_wait_left(self) -> float:
        ends = self._memory.get("granted_at", 0) + self._task.params["grant_wait"]
        return float(max(ends - time.time(), 0) if self._due else 0)

    def _write(self) -> None:
        self._writing = True
        planner = site_planner(self._task, self._sites)
        plan = apply(self._task, self._api, planner, len(self._sites), self._sites, visit_new=False)
        self._memory["failed"] = {site: asdict(problem) for site, problem in plan.problems.items()}
        self._gateway = plan.goal
        self._adopt(plan)
        self._names.look_up([name.host for name in self._listed])  # minutes have passed
        self._writing = False

    def _visit_is_due(self) -> bool:
        return self._present and "refused" not in self._memory

    def _moving(self) -> list[Name]:
        if self._task.params["dns_takeover"] != "after_certificate":
            return []
        names = (name for name in self._listed if name.site not in self._problems)
        return [name for name in names if self._names.is_elsewhere(name) and not self._names.reason_to_stay(name)]

    def _visit(self, settle: bool) -> None:
        """Settles, once in a run, which names may be pointed at the gateway."""
        task, gateway, visitor = self._task, self._gateway, Visitor(self._task, self._api)
        unwritten = {swap.host for swap in swaps(gateway, self._plan.goal)}
        moving = [] if self._due else [name.host for name in self._moving()]
        here = {(one.name.lower(), host): one for one in listeners(gateway) for host in one.host_names}
        asked = [
            (name, here[listener, name.host])
            for name in (self._listed if not gateway.stopped else ())
            for listener in marks.https_listeners(name.site)
            if (listener, name.host) in here and name.host not in unwritten
        ]
        others = [(name.host, one) for name, one in asked if task.params["visit"] and name.host not in moving]
        down = visitor.wrong_names(gateway, others, settle)
        down |= visitor.unproved_names(gateway, [(name.host, one) for name, one in asked if name.host in moving])
        refused = {name.host: found for name in self._listed if (found := self._names.reason_to_stay(name))} | down
        self._memory |= {"refused": {host: asdict(problem) for host, problem in refused.items()}, "down": list(down)}

    def _problem(self, name: Name) -> Problem | None:
        if problem := self._problems.get(name.site):
            unmoved = self._task.params["dns_takeover"] == "after_certificate" and self._names.is_elsewhere(name)
            wrong = problem.reason in ("certificate_mismatch", "certificate_expired")
            return replace(problem, reason="certificate_not_served") if unmoved and wrong else problem
        refused = self._memory.get("refused", {}).get(name.host)
        return Problem(**refused) if refused else self._dns.refusal(self._names.records(name))

    def _waiting(self) -> list[str]:
        return [name.host for name in self._listed if not self._problem(name) and not self._names.is_here(name)]

    def _dns_wait_left(self) -> float:
        return float(max(self._memory.setdefault("dns_since", time.time()) + self._task.timeout() - time.time(), 0))

    def _status(self, name: Name, unwritten: bool) -> NameStatus:
        names, problem = self._names, self._problem(name)
        records = [] if name.site in self._problems else names.records(name)
        serving = (name.host, name.site) in self._held and names.is_here(name) and not self._gateway.stopped
        serving &= name.host not in self._memory.get("down", ()) and not self._dns.refusal(records)
        if problem:
            return NameStatus(name.host, Status.FAILED, problem, records, serving=serving)
        if unwritten or self._visit_is_due():
            return NameStatus(name.host, Status.PENDING, _UNWRITTEN, records, serving=serving, promised=True)
        publish = records if names.lacks_records(name) else []
        self._warn_if_private(name, publish)
        is_here, overwrite = names.is_here(name), self._task.params["dns_takeover"] != "never"
        status, told = (Status.LIVE, _OK) if is_here else (Status.WAITING_FOR_DNS, names.what_is_missing(name))
        promised = is_here or self._dns.writes(name.host)
        return NameStatus(name.host, status, told, records, publish, overwrite, serving, promised=promised)

    def _warn_if_private(self, name: Name, records: Sequence[Record]) -> None:
        if self._task.params["dns"] in ("azure", "gcp") and not name.public and self._dns.unsent(records):
            self._task.warn(
                f"Site {name.site} is on a private frontend, so public DNS will show {name_list(name.addresses)}, "
                "which only your own network can reach. For a private zone use dns: tasks, with dns_check: false."
            )
