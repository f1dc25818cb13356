"""A search for outages: random zones and runs on every target, watched by a visitor.

After every write and every pause, each name that served and was not asked to go must still serve. After a run, each
name that it calls live must serve, each name that had an MX record must have one, and a rerun must change nothing.
"""

import contextlib
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.cloud import in_process_cloud
from tests.support.roles import run_role
from tests.support.targets import NAMES, ZONE, every_target

STEPS = 5
OLD_HOST = "192.0.2.1"
BYSTANDERS = tuple(f"{label}.{ZONE}" for label in ("other", "alias", "x.a", "x.eu"))
TARGETS = {target.role: target for target in every_target()}

_OLD = (f"A {OLD_HOST}", "CNAME host.old.test")
_SUBDOMAIN = (None, None, None, *_OLD, f"CNAME {ZONE}", "TXT note")
_ZONE = {
    "@": (None, _OLD[0]),
    "*": (None, None, *_OLD, f"CNAME {ZONE}"),
    **dict.fromkeys(("www", "a", "b", "shop.eu"), _SUBDOMAIN),
    "eu": (*_SUBDOMAIN, 'CAA 0 issue "ca.example"', "NS ns.old.test"),
    "alias": (None, None, f"CNAME www.{ZONE}", f"CNAME a.{ZONE}"),
}
zones = st.fixed_dictionaries({label: st.sampled_from(choices) for label, choices in _ZONE.items()})
some_names = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True)
_TROUBLES = (None, None, "kill", "kill", 429, 503, "refusal", "missing right", "rival")
troubles = st.tuples(st.sampled_from(_TROUBLES), st.integers(1, 6))


class Runs(RuleBasedStateMachine):
    """`tally` counts what the search covered."""

    def __init__(self, roles, tally):
        super().__init__()
        self.roles, self.tally, self.counts, self.stack = roles, tally, Counter(), contextlib.ExitStack()

    @initialize(data=st.data(), zone=zones, dns=st.sampled_from(["azure", "gcp"]), forbids=st.integers(0, 9))
    def start(self, data, zone, dns, forbids):
        roles = data.draw(st.lists(st.sampled_from(self.roles), min_size=1, max_size=2, unique=True))
        self.targets, self.dns = [TARGETS[role] for role in roles], dns
        directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        scale = min(target.time_scale for target in self.targets)
        scenario = {"time_scale": scale, "delays": {"dns_propagation": 0.5 / scale}}
        self.cloud = cloud = self.stack.enter_context(in_process_cloud(directory, scenario))
        records = [f"{label} {value}" for label, value in zone.items() if value]
        records += ['@ CAA 0 issue "ca.example"'] * (forbids == 9)
        if forbids in (7, 8) and zone["*"] in (None, _OLD[0]):
            records.append("* MX 10 mx.old.test")
        home = {"name": ZONE, "records": records}
        cloud.load({"azure_dns": [home | {"resource_group": "dns"}]} if dns == "azure" else {"google_dns": [home]})
        authorities = [f'host CAA 0 issue "{each}"' for each in ("digicert.com", "pki.goog", "letsencrypt.org")]
        cloud.load({"dns": {"old.test": [f"host A {OLD_HOST}", *authorities]}})
        cloud.load({"servers": [{"address": OLD_HOST, "names": [*NAMES, *BYSTANDERS]}]})
        for target in self.targets:
            cloud.load(target.scenario)
        self.watched = [*NAMES, *BYSTANDERS, *(target.neighbour for target in self.targets)]
        self.aliases = [name for name in NAMES if zone.get(name.removesuffix(f".{ZONE}")) == f"CNAME {ZONE}"]

    @rule(which=st.integers(0, 1), names=some_names, takeover=st.integers(0, 2), trouble=troubles, apex=st.booleans())
    def add_or_move(self, which, names, takeover, trouble, apex):
        target = self.targets[which % len(self.targets)]
        if apex and self.aliases and self.address(ZONE) != target.address:
            names = [ZONE, *self.aliases]  # names drawn blindly seldom put an alias on a target
        way = ("never", *target.takeovers, *target.takeovers)[takeover]
        self.counts["adds" if way == "never" else "moves"] += 1
        self.run(target, target.adding(names) | {"dns_takeover": way}, trouble, moved_now=names * (way == "now"))

    @rule(which=st.integers(0, 1), names=some_names, trouble=troubles, purge=st.booleans(), pick=st.integers(0, 7))
    def remove_or_purge(self, which, names, trouble, purge, pick):
        target = self.targets[which % len(self.targets)]
        if pick and (held := [name for name in NAMES if self.address(name) == target.address]):
            names = [held[pick % len(held)]]  # names drawn blindly are seldom there to be removed
        purging = purge and target.purging(names)
        going = [name for name in NAMES if name not in names] if purging else names
        self.counts["purges" if purging else "removals"] += 1
        here = [name for name in going if self.address(name) == target.address]
        self.run(target, purging or target.removing(names), trouble, going=here)

    def run(self, target, variables, trouble, going=(), moved_now=()):
        cloud, (kind, at) = self.cloud, trouble
        options = {"dns": self.dns, "wait_timeout": 30, **variables, **(target.quick or {})}
        kept = [name for name in self.watched if cloud.serves(name) and name not in (*going, *moved_now)]
        may_pause, first = [name for name in moved_now if cloud.serves(name)], len(cloud.world.log)
        had_mail = self.names_with_mail()
        with self.visiting(kept, first):
            with self.troubled(target, kind, at) as killed:
                result = run_role(cloud, target.role, **options)
            if killed:
                result = run_role(cloud, target.role, **options)
            live = [each["name"] for each in result["domains"] if each["status"] == "live"]
            assert [name for name in (*live, *result["serving"]) if not cloud.serves(name)] == [], "live, but down"
            cloud.clock.sleep(5)
            if not result["failed"]:
                again = run_role(cloud, target.role, **options)
                assert (again["changed"], cloud.writes) == (False, []), "the rerun changed something"
        if kind == "refusal" and self.refused_certificate(first):
            may_pause = []
        assert [name for name in (*kept, *may_pause) if not cloud.serves(name)] == [], f"left down: {result.get('msg')}"
        assert had_mail - self.names_with_mail() == set(), "mail is down"
        writes = sum(entry["write"] for entry in cloud.world.log[first:])
        self.counts.update({"steps": 1, "writes": writes, "kills": len(killed), target.role: 1})

    @contextlib.contextmanager
    def troubled(self, target, kind, at):
        """`at` says at which write, or request, the trouble strikes."""
        cloud = self.cloud
        if kind in (429, 503):
            cloud.fault(path="azure.com/sub|(compute|dns|manager).googleapis", skip=2 * at, times=3, status=kind)
        elif kind == "refusal":  # the target refuses its first write, and the zone takes every one
            for method in ("PUT", "PATCH", "POST"):
                cloud.fault(method=method, path=r"^(?!.*(dns|login|oauth2|list))", status=403, times=-1)
        elif kind == "missing right":  # it may read, and write DNS
            self.grant(["*/read", "Microsoft.Network/dnszones/*"], ["*.list", "*.get", "dns.*"])
        elif kind == "rival":
            cloud.world.later(at * 10, lambda: target.rival(cloud))
        self.counts[{429: "throttled", 503: "server faults"}.get(kind, f"{kind}s")] += kind not in (None, "kill")
        with cloud.killed_after(at if kind == "kill" else None) as killed:
            yield killed
        cloud.world.faults.clear()
        if kind == "missing right":
            self.grant(["*"], ["*"])

    def grant(self, actions, permissions):
        azure, google = {"actions": actions, "data_actions": ["*"]}, {"permissions": permissions}
        self.cloud.load({"azure_iam": {"grants": [azure]}, "google_grants": {"grants": [google]}})

    def refused_certificate(self, first):
        """`now` on Azure moves a name before it asks for the certificate. Only a missing right can be foreseen."""
        refused = next((each for each in self.cloud.world.log[first:] if each["status"] == 403), None)
        return refused and refused["host"] == "management.azure.com" and "certificates/" in refused["path"].lower()

    def visiting(self, names, first):
        cloud = self.cloud

        def check():
            gaps = (self.changing_type, self.awaiting_wildcard)
            down = [name for name in names if not cloud.serves(name) and not any(gap(name, first) for gap in gaps)]
            assert down == [], f"down after {[each for each in cloud.world.log[first:] if each['write']][-3:]}"

        return cloud.watching(check, writes_only=True)

    def changing_type(self, name, first):
        """Azure DNS turns an A into a CNAME, or back, in two calls: a gap that docs/reliability.md admits."""
        paths = [each["path"].lower() for each in self.cloud.world.log[first:] if each["method"] == "DELETE"]
        with self.cloud.world.entered():
            dns = self.cloud.world.service(PublicDns)
            while target := dns.cname(name):
                name = target
            swapped = any(
                path.endswith(f"/{kind}/{name.removesuffix(f'.{ZONE}')}") for path in paths for kind in ("a", "cname")
            )
            return swapped and not dns.addresses(name)

    def awaiting_wildcard(self, name, first):
        """The other: a new record hides a wildcard, and Azure DNS has put off the write that pins it beneath."""
        ending = f"/*.{name.removesuffix(f'.{ZONE}').partition('.')[2]}"
        tries = [each for each in self.cloud.world.log[first:] if each["write"] and each["path"].endswith(ending)]
        put_off = [each["time"] for each in tries if each["status"] in (429, 503)]
        return bool(put_off) and all(self.cloud.clock.now < each["time"] + 1 for each in tries if each["status"] < 300)

    def address(self, name):
        with self.cloud.world.entered():
            return next(iter(self.cloud.world.service(PublicDns).addresses(name)), None)

    def names_with_mail(self):
        """By an MX record of their own or a wildcard's, and not by that of a CNAME's target."""
        with self.cloud.world.entered():
            dns = self.cloud.world.service(PublicDns)
            return {name for name in (*NAMES, *BYSTANDERS) if dns.mail_servers(name)}

    def teardown(self):
        self.stack.close()
        if self.counts["steps"] >= STEPS:
            self.tally.update(+self.counts, sequences=1)


def search(sequences, number, roles=tuple(TARGETS), shrink=False, steps=STEPS + 2):
    """Try about this many sequences, the same ones for the same `number`. Returns what they covered."""
    tally = Counter()
    limits = settings(
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        max_examples=sequences,
        stateful_step_count=steps + 1,
        derandomize=False,
        phases=[Phase.generate, *[Phase.shrink] * shrink],
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(number)(lambda: Runs(list(roles), tally)), settings=limits, _min_steps=STEPS + 1)
    return tally
