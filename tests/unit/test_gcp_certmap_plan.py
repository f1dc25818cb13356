"""Seeded properties of the planner, on maps that no test by hand would think of."""

import math
import random
import re
from dataclasses import replace

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.records import Record
from ansible_collections.lastmile.cloud.plugins.module_utils._errors import Failure
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap import model
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap.forecast import after
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap.observed import Observed
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap.options import Wanted
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap.plan import Plan
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.certmap.removal import held_names
from ansible_collections.lastmile.cloud.plugins.module_utils._gcp.compute import model as classic

NAMES = ("x.test", "*.x.test", "a.x.test", "b.x.test", "*.b.x.test", "y.test")
KEY = f"{classic.HTTPS}/web"


def some(dice, least=0):
    return tuple(dice.sample(NAMES, dice.randint(least, 4)))


def random_start(dice):
    authorizations, certificates, entries = {}, {}, {}
    for name in some(dice):
        mark, domain = dice.choice([None, model.Mark("m", name), model.Mark("other", name)]), model.base_of(name)
        authorizations.setdefault(
            domain, model.Authorization(domain, domain, False, Record(domain, "CNAME", "x"), mark)
        )
        if dice.random() < 0.8:
            certificates[name] = model.Certificate(name, (name,), "ACTIVE", (domain,), dice.choice([1, 9, 9]), mark)
            if dice.random() < 0.8:
                entries[name] = model.Entry(name, name, (name,), mark=mark)
    held = {f"c{n}": classic.Certificate(f"c{n}", some(dice, 1), "ACTIVE") for n in range(dice.randint(1, 2))}
    proxy = classic.Proxy(classic.HTTPS, "web", tuple(held), certificate_map=dice.choice(["", "/certificateMaps/m"]))
    how = dice.choice([{}, {"purge": True}, {"present": False}, {"present": False, "remove_map": True}])
    domains = NAMES if dice.random() < 0.2 else some(dice, 1)
    wanted = Wanted("m", domains, (KEY,), settle_time=0, drain_time=0, **how)
    contents = model.Contents("m", True, authorizations, certificates, entries)
    observed = Observed(wanted, 5, contents, classic.Resources(held, {KEY: proxy}), {KEY: ["192.0.2.1"]})
    before = held_names(contents, domains)
    surplus = [name for name in before if name not in domains] if wanted.purge or wanted.remove_map else []
    return replace(observed, held_before=before, leaving=surplus if wanted.present else [*domains, *surplus])


def due_writes(observed):
    """In any order, but that a proxy's write comes after the others."""
    plan = Plan(observed)
    writes = list(plan.writes_for(list(plan.next_jobs)))
    return [write for write in writes if write.collection != classic.HTTPS] or writes


def served(observed):
    proxy, contents = observed.compute.proxies[KEY], observed.contents
    if not proxy.certificate_map:
        return {name for name in NAMES if observed.classic_covers(proxy, name)}
    return {name for name in NAMES if contents.good_for(name, contents.entry_for(name), observed.now)}


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_the_due_steps_ends_with_nothing_lost_that_was_not_asked_for(seed):
    dice, ended = random.Random(seed), 0
    for _case in range(150):
        start = observed = random_start(dice)
        wanted = start.wanted
        asked = set(
            wanted.domains
            if not wanted.present
            else set(start.contents.names) - set(wanted.domains)
            if wanted.purge
            else ()
        )
        through = {
            n
            for n in NAMES
            if n not in wanted.to_serve and n not in start.contents.by_name and model.wildcard_over(n) in asked
        }
        try:
            Plan(start)
        except Failure:
            continue
        for _step in range(60):
            if not (steps := due_writes(observed)):
                break
            observed = after(observed, [dice.choice(steps)])
            contents = observed.contents
            assert served(start) - asked - through <= served(observed), start
            assert all(set(each.certificates) <= set(contents.certificates) for each in contents.entries.values())
            assert contents.used_authorizations <= set(contents.authorizations)
        assert not steps, start
        assert set(wanted.to_serve) <= served(observed) & set(observed.contents.names), start
        if wanted.to_serve and observed.attached and not start.attached:
            primary = observed.contents.by_name[model.PRIMARY]
            first = start.compute.certificates["c0"].domains
            assert all(observed.contents.good_for(name, primary, observed.now) for name in first), start
        foreign = {key for key, each in start.contents.certificates.items() if not start.contents.is_ours(each)}
        assert foreign <= set(observed.contents.certificates)
        ended += 1
    assert ended > 75


def test_ids_are_valid_stable_and_never_taken():
    dice = random.Random(1)
    labels = ("*", "a", "0", "xn--bcher-kva", "x" * 63)
    names = {".".join([dice.choice(labels), *dice.choices(labels[1:], k=dice.randint(1, 3))]) for _name in range(300)}
    ids = {model.new_id(name, "m", ()) for name in names}
    assert len(ids) == len(names)
    assert all(re.fullmatch("[a-z]([-a-z0-9]{0,61}[a-z0-9])?", each) for each in ids)
    assert ids.isdisjoint(model.new_id(name, "m", ids) for name in names)
    assert model.new_id("*.example.com", "shop", ()) == "lm-wildcard-example-com-6c7c75a3"


def test_a_mark_of_another_version_is_none_of_ours():
    assert model.Mark.of({"description": f"{model.Mark('m', '*.x.test')} and a note"}) == model.Mark("m", "*.x.test")
    assert model.Mark.of({"description": "lastmile.cloud/v2 map=m name=x.test"}) is None


@pytest.mark.parametrize("fraction", ["", ".5", ".500", ".500000", ".500000000"])
def test_every_length_of_timestamp(fraction):
    assert math.isclose(model.moment(f"1970-01-01T00:00:01{fraction}Z"), 1.5 if fraction else 1)
