"""On random zones: prediction agrees with the sandbox's server, and no plan takes an answer from a bystander."""

import itertools
import random
from types import SimpleNamespace

import dns.message
import dns.rcode

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.caa import permits
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.dependents import protect
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.pin_marks import MarkPlace, is_pin
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.plan import Options, plan_records
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.predict import Status, Zones, relevant_caa, resolve
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import ADDRESS_TYPES, Record, by_name
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.zone_plan import RecordSet, Zone
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns

APEX = "example.com"
SEEDS = range(100)


def names(labels, depth):
    return [".".join((*path, APEX)) for size in range(depth + 1) for path in itertools.product(labels, repeat=size)]


HOSTS, ASKED = names("ab", 2), names("abc", 2) + names("ab", 3)[7:]
OWNERS = [*HOSTS, *(f"*.{name}" for name in HOSTS[:3]), *(f"asuid.{name}" for name in HOSTS), f"*.{APEX}"]
VALUES = {
    "A": ["192.0.2.1", "192.0.2.2", "192.0.2.3"],
    "AAAA": ["2001:db8::1"],
    "CNAME": [*HOSTS, f"c.{APEX}", *["cdn.example.net"] * 3],
    "TXT": ["one", "two"],
    "CAA": ['0 issue "pki.goog"', '0 issue "digicert.com"', '0 issuewild ";"'],
    "MX": ["10 mx.example.net"],
    "NS": ["ns.example.net"],
}


def some_records(rng, count, kinds=("A", "A", "A", "AAAA", "CNAME", "CNAME", "TXT", "CAA")):
    """Records that one zone could hold."""
    held = {}
    for _each in range(count):
        name, kind = rng.choice(OWNERS), rng.choice(kinds)
        kind = "TXT" if name.startswith("asuid") else kind
        record = Record(name, kind, rng.choice(VALUES[kind]))
        taken = {each.type for each in held if each.name == name} | ({"SOA"} if name == APEX else set())
        if not (taken and "CNAME" in (kind, *taken)) and not (kind == "NS" and name not in HOSTS[1:]):
            held[record] = None
    return list(held)


def some_zone(rng, **options):
    wildcard = [Record(f"*.{APEX}", "A", "192.0.2.1")] if rng.random() < 0.5 else []
    if rng.random() < 0.2:
        wildcard.append(Record(f"*.{APEX}", "MX", *VALUES["MX"]))
    rest = some_records(rng, rng.randrange(9), **options)
    return wildcard + [each for each in rest if not (wildcard and (each.name, each.type) == (f"*.{APEX}", "CNAME"))]


def as_sets(records):
    sets = {}
    for record in records:
        old = sets.setdefault(record.name, {}).get(record.type)
        values = (*(old.values if old else ()), record.value)
        sets[record.name][record.type] = RecordSet(record.name, record.type, values, {}, 3600)
    return sets


def every(sets):
    return [each for held in sets.values() for each in held.values()]


def records_of(sets):
    return [Record(each.name, each.type, value) for each in every(sets) for value in each.values]


def test_prediction_agrees_with_the_sandboxs_server():
    seen = set()
    for seed in SEEDS[:60]:
        rng = random.Random(seed)
        records, server = some_zone(rng, kinds=(*VALUES, "CNAME")), PublicDns(None)
        server.add_zone(APEX)
        for each in every(as_sets(records)):
            server.publish(APEX, each.name, each.type, each.values)
        zones = Zones([APEX], records)
        for name, kind in itertools.product(rng.sample(ASKED, 8), ("A", "CNAME", "CAA")):
            reply, answer = server.answer(dns.message.make_query(name, kind)), resolve(zones, name, kind)
            values = [str(entry).rstrip(".") for rrset in reply.answer if rrset.rdtype.name == kind for entry in rrset]
            status = "delegated" if zones.delegation(answer.chain[-1]) else answer.status.value
            rcode = {"found": "NOERROR", "loop": "SERVFAIL", "delegated": "SERVFAIL"}.get(status, "NXDOMAIN")
            assert (dns.rcode.to_text(reply.rcode()), sorted(values)) == (rcode, sorted(answer.values)), (seed, name)
            caa = relevant_caa(name, lambda holder, zones=zones: resolve(zones, holder, "CAA").values)[1]
            assert permits(caa, ["pki.goog"]) == server.caa_allows(name, "pki.goog"), (seed, name)
            seen.add(status)
    assert seen == {"found", "no_name", "elsewhere", "delegated", "loop"}


def destination(zones, name):
    answer = resolve(zones, name, "A")
    outside = answer.chain[-1:] if answer.status is Status.ELSEWHERE else ()
    return {*outside, *answer.values, *resolve(zones, name, "AAAA").values}


def bystanders(zones, request):
    """The names with an answer, whose chain has no name that was given an address, itself or through a wildcard."""
    asked = {record.name for record in request if record.type in ADDRESS_TYPES}
    beneath = tuple(name[1:] for name in asked if name.startswith("*."))
    chains = {name: resolve(zones, name, "A").chain for name in ASKED if destination(zones, name)}
    return [name for name, chain in chains.items() if not any(n in asked or n.endswith(beneath) for n in chain)]


def marks_for(seed):
    return (MarkPlace.NOTE, MarkPlace.TXT)[seed % 2]


def mail_names(zones):
    """The names that have an MX record, of their own or from a wildcard."""
    return [name for name in ASKED if zones.held(zones.source(name), "MX")]


def lost_mail(before, now):
    return [name for name in mail_names(before) if not resolve(now, name, "MX").values]


def plan_for(sets, request, options):
    return plan_records([Zone(APEX, "id")], every(sets), by_name(request), options)


def apply(sets, changes):
    """As a cloud would: under each change's precondition, and with a CNAME never beside another record."""
    for change in changes:
        held = sets.setdefault(change.name, {})
        assert held.pop(change.type, None) == change.old
        if change.values:
            held[change.type] = RecordSet(change.name, change.type, change.values, {}, change.ttl, note=change.note)
        assert "CNAME" not in held or len(held) == 1


def test_no_plan_takes_an_answer_from_a_bystander():
    seen = set()
    for seed in SEEDS:
        rng = random.Random(seed)
        sets = as_sets(some_zone(rng))
        for _round in range(4):
            own = [r for r in records_of(sets) if not is_pin(sets[r.name][r.type], sets)]
            present = rng.random() < 0.6 or not own
            request = some_records(rng, rng.randint(1, 3)) if present else rng.sample(own, min(len(own), 2))
            served = set(rng.sample(ASKED, 3))
            overwrite = all(record.type in ADDRESS_TYPES for record in request)
            options, before = (
                Options(present, served, overwrite, marks=marks_for(seed)),
                Zones([APEX], records_of(sets)),
            )
            same = bystanders(before, request)
            named = {record.name for record in request if record.type in ADDRESS_TYPES}
            aliases = {r.name for r in own if r.type == "CNAME" and r.name not in named}
            covered = {name for name in aliases if name in served} if present else set()
            near = [name for name in (aliases - covered if present else aliases | served) if destination(before, name)]

            plan = plan_for(sets, request, options)
            seen |= {problem.reason for problem in plan.refused.values()} | ({"kept"} if plan.kept else set())
            for _write in range(2):
                for group in (group for step in plan.steps for group in step):
                    apply(sets, group.changes)
                    now = Zones([APEX], records_of(sets))
                    assert [n for n in same if destination(now, n) != destination(before, n)] == [], seed
                    assert not present or lost_mail(before, now) == [], seed
                plan = plan_for(sets, [record for record in request if record.name not in plan.refused], options)
            assert not plan.steps, seed
            now = Zones([APEX], records_of(sets))
            assert [n for n in near if destination(now, n).isdisjoint(destination(before, n))] == [], seed
    assert seen == {"alias_follows", "points_elsewhere", "record_conflict", "kept"}


def test_adding_and_removing_leaves_no_pin():
    for seed in SEEDS:
        rng = random.Random(seed)
        zone = some_zone(rng)
        sets = as_sets(zone)
        added = [each for each in some_records(rng, 4) if each.name not in sets]
        for present in (True, False):
            for record in rng.sample(added, len(added)):
                for _write in range(2):
                    apply(sets, plan_for(sets, [record], Options(present, None, marks=marks_for(seed))).changes)
        assert set(records_of(sets)) == set(zone), seed


def test_what_another_keeper_is_given_takes_no_answer_from_a_bystander():
    pinned = 0
    for seed in SEEDS[:80]:
        rng = random.Random(seed)
        zone, request = some_zone(rng), some_records(rng, 3, kinds=("A", "CNAME"))
        before = Zones([APEX], zone)
        resolver = SimpleNamespace(
            cname=lambda name, zones=before: next(iter(resolve(zones, name, "CNAME").values), None),
            chain=lambda name, zones=before: resolve(zones, name, "A").chain,
            values=lambda name, kind, zones=before: resolve(zones, name, kind).values,
        )
        given = protect(resolver, request, True, []).records
        pinned += not set(given) <= set(request)
        replaced = {record.name for record in given if record.type in ADDRESS_TYPES}
        now = Zones([APEX], [*given, *(r for r in zone if r.name not in replaced or r.type not in ADDRESS_TYPES)])
        assert [n for n in bystanders(before, request) if destination(now, n) != destination(before, n)] == [], seed
        assert lost_mail(before, now) == [], seed
    assert pinned > 10
