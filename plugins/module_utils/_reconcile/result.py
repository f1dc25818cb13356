"""One result and one summary for the whole list, from each host's runs of its role. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from .._names import covers
from .._problems import Problem, by_cause, summary
from .._task import Json

_LABELS = {"waiting_for_dns": "Waiting for DNS", "issuing": "Waiting for a certificate", "failed": "Failed"}
_OWNERS_TO_CURE = ("caa_forbids",)  # like a missing record, and no more a fault of the run
_NOT_KNOWN = ("dns_lookup_failed",)
_OUR_DNS = "Its top-level domain gets no answer either, so check this machine's DNS, or LASTMILE_DNS_SERVERS."


@dataclass
class Host:
    """What became of one host."""

    runs: Sequence[Json]
    stored: Mapping[str, str] = field(default_factory=dict)  # by name, a certificate there that covers it
    asked: Collection[str] = ()  # the names whose rows asked for a change
    has_waited: bool = True  # for certificates. Not in check mode, or with wait: false
    may_be_proxied: Collection[str] = ()  # the names whose certificate allows a CDN in front

    @classmethod
    def of(cls, known: Json, real_runs: Sequence[Json]) -> Host:
        """From what the plan knows of it, and the results of its role."""
        facts = (known[key] for key in ("stored", "asked", "has_waited", "may_be_proxied"))
        return cls([_not_serving(run, known["bystanders"]) for run in (*known["runs"], *real_runs)], *facts)

    def every(self, key: str) -> list[str]:
        return [name for run in self.runs for name in run.get(key, ())]

    @cached_property
    def served(self) -> set[str]:
        return set(self.every("serving"))

    @cached_property
    def elsewhere(self) -> set[str]:
        return set(self.every("elsewhere"))

    @cached_property
    def _unanswered_and_unbound(self) -> set[str]:
        return set(self.every("unanswered_and_unbound"))

    @cached_property
    def pending(self) -> dict[str, Json]:
        """By name, the entries of those that are not as asked."""
        done = {*self.every("added"), *self.every("removed")}
        entries = (entry for run in self.runs for entry in run.get("domains", ()) if entry["name"] not in done)
        return {entry["name"]: entry for entry in entries if entry["status"] != "live" and entry["reason"] != "removed"}

    @property
    def error(self) -> Problem | None:
        """Why one of its runs failed as a whole."""
        return next((Problem(run["reason"], run["msg"]) for run in self.runs if run["failed"]), None)

    @property
    def knows_what_is_served(self) -> bool:
        """A name that leads elsewhere may be served through a proxy that nobody has declared."""
        may_be_proxied = not (self.elsewhere - self.served).isdisjoint(self.may_be_proxied)
        is_unanswered = any(entry["reason"] in _NOT_KNOWN for entry in self.pending.values())
        return not (self.error or may_be_proxied or is_unanswered)

    @property
    def failure(self) -> Json:
        """The reason and the message that the host fails with. Empty if it does not."""
        if error := self.error:
            return {"reason": error.reason, "msg": error.message}
        faults = {name: fault for name, entry in self.pending.items() if (fault := self._fault(name, entry))}
        return {"reason": next(iter(faults.values())).reason, "msg": by_cause(faults)} if faults else {}

    def _is_ours_to_renew(self, name: str) -> bool:
        by_acme = (entry for run in self.runs for entry in run.get("certificates", ()))
        return any(covers(domain, name) for entry in by_acme for domain in entry["domains"])

    def _fault(self, name: str, entry: Json) -> Problem | None:
        problem = Problem(entry["reason"], entry["message"])
        is_down = name not in self.served and name not in self.elsewhere
        if entry["reason"] in _NOT_KNOWN and name not in self._unanswered_and_unbound:  # it may well be live
            return None
        if entry["reason"] in _NOT_KNOWN and any(run.get("has_no_dns") for run in self.runs):
            return replace(problem, found=f"{name} is not served, as DNS could not be asked.", cure=_OUR_DNS)
        if entry["status"] == "waiting_for_dns" or entry["reason"] in _OWNERS_TO_CURE:
            if not (is_down and name in self.stored):
                return None
            return problem.reworded(before=f"{name} is down, though the certificate {self.stored[name]} covers it.")
        if entry["status"] == "failed":
            is_only_at_risk = name in self.served and name not in self.asked and not self._is_ours_to_renew(name)
            return None if is_only_at_risk else problem
        return problem if is_down and self.has_waited else None


def _not_serving(run: Json, names: Collection[str]) -> Json:
    return run | {"serving": [name for name in run.get("serving", ()) if name not in names]} if names else run


def conclude(hosts: Mapping[str, Host], is_whole: bool) -> Json:
    """The playbook's result. `is_whole` says that no host of the list was left out."""
    failures = {name: failure for name, host in hosts.items() if (failure := host.failure)}
    problems = {name: Problem(failure["reason"], f"{name}: {failure['msg']}") for name, failure in failures.items()}
    return {
        "changed": any(run.get("changed") for host in hosts.values() for run in host.runs),
        **{
            key: [name for host in hosts.values() for name in host.every(key)]
            for key in ("serving", "added", "removed")
        },
        "pending": {
            name: entry | {"host": owner} for owner, host in hosts.items() for name, entry in host.pending.items()
        },
        "complete": is_whole and not failures and all(host.knows_what_is_served for host in hosts.values()),
        "failures": failures,
        "failure": {"reason": next(iter(problems.values())).reason, "msg": by_cause(problems)} if problems else {},
    }


def last_line(hosts: Mapping[str, Host], result: Json, check_mode: bool) -> str:
    """In check mode the plan has named the names already."""
    served = set(result["serving"])
    counts = f"Apps: {len(hosts)}. Names served: {len(served)}."
    groups = {} if check_mode else {"Live": result["added"], "Removed": result["removed"]}
    for name, entry in {} if check_mode else result["pending"].items():
        label = "Served, but at risk" if name in served else _LABELS.get(entry["status"], "Not ready")
        groups.setdefault(label, []).append(name)
    groups["Apps that failed"] = [name for name, host in hosts.items() if host.error]
    quiet = "" if result["changed"] else "Nothing would change." if check_mode else "Nothing changed."
    return " ".join(filter(None, (counts, quiet, summary(groups))))
