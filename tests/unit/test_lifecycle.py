"""What every HTTPS role does, in process. Each case runs on each target in tests/support/targets."""

import itertools

import pytest

from tests.support.lifecycle import OLD_HOST, A, B, entry, publish, run, up
from tests.support.targets import NAMES, ZONE

CORE = {
    *("changed", "failed", "domains", "ready", "serving", "added", "removed"),
    *("records", "obsolete_records", "replaced_records"),
}


@pytest.mark.parametrize("dns", ["azure", "gcp"])
def test_predict_add_repeat_remove(start, target, dns):
    cloud = start(dns=dns)
    zone, began = cloud.state()["dns"][ZONE], cloud.clock.now
    predicted = run(cloud, target, target.adding([A, B]), dns=dns, check=True)
    assert (predicted["changed"], predicted["added"], cloud.writes, cloud.clock.now) == (True, [A, B], [], began)
    assert predicted.diffs

    with up(cloud, target.neighbour):
        first = run(cloud, target, target.adding([A, B]), dns=dns)
        assert first.keys() >= CORE
        assert (first["failed"], first["changed"], first["added"], first["removed"]) == (False, True, [A, B], [])
        assert {A, B} <= set(first["serving"]) & set(first["ready"])
        assert (cloud.serves(A), cloud.serves(B)) == (True, True)
        assert first.lines[-1].startswith(f"Live: {A}, {B}.")
        assert any(A in line and line.endswith(").") for line in first.lines), "no phase was announced"
        assert first.artifact

        cloud.visited.clear()
        second = run(cloud, target, target.adding([A, B]), dns=dns)
        assert (second["changed"], second["added"], cloud.writes, len(second.passes)) == (False, [], [], 1)
        assert second.lines[-1].startswith("Nothing changed.")

        gone = run(cloud, target, target.removing([A, B]), dns=dns)
        assert (gone["failed"], gone["removed"], gone.lines[-1][:9]) == (False, [A, B], "Removed: ")
        assert {A, B} <= {record["name"] for record in gone["obsolete_records"]}
        assert {A, B}.isdisjoint(gone["serving"])
        cloud.clock.sleep(60)
        again = run(cloud, target, target.removing([A, B]), dns=dns)
        assert (again["changed"], again["removed"], cloud.writes) == (False, [], [])
    assert cloud.state()["dns"][ZONE] == zone


def test_someone_else_makes_the_records(start, target):
    cloud = start(dns="external")
    asked = run(cloud, target, target.adding([A]), dns="external", wait=False, on_unready="report")
    assert (asked["failed"], entry(asked, A)["status"], asked["added"]) == (False, "waiting_for_dns", [])
    assert all([each["name"], each["type"], each["value"]] in map(str.split, asked.lines) for each in asked["records"])
    assert f"Waiting for DNS: {A}." in asked.lines[-1]
    cloud.world.later(100, lambda: publish(cloud, asked["records"]))
    assert run(cloud, target, target.adding([A]), dns="external")["added"] == [A]
    assert cloud.serves(A)


def test_the_users_tasks_get_each_record_once(start, target):
    cloud, given = start(dns="external"), []

    def tasks(records, state):
        given.extend((state, *record.values()) for record in records)
        publish(cloud, records)

    assert run(cloud, target, target.adding([A]), dns="tasks", dns_tasks=tasks)["added"] == [A]
    assert len(given) == len(set(given)) > 0


def test_many_late_names_fail_briefly(start, target):
    names = list(NAMES[1:])
    result = run(start(dns="external"), target, target.adding(names), dns="external", wait_timeout=400)
    assert (result["failed"], result["added"]) == (True, [])
    assert result["msg"].count(f"[{result['reason']}]") == 1
    assert all(name in result["msg"] for name in names)


@pytest.mark.parametrize("dns_check", [True, False])
@pytest.mark.parametrize("label", ["a", "*"])
def test_a_name_that_points_elsewhere_stays_there(start, target, label, dns_check):
    cloud = start(f"{label} A {OLD_HOST}")
    with up(cloud, A):
        result = run(cloud, target, target.adding([A]), dns_check=dns_check)
    assert (result["reason"], entry(result, A)["status"]) == ("points_elsewhere", "failed")
    assert A not in result["serving"]
    assert cloud.visit(A).body == f"server {OLD_HOST}\n".encode()


def test_a_dns_step_that_fails_ends_the_run_with_its_reason(start, target):
    cloud = start()
    cloud.fault(path="dnszones", status=403, times=-1)
    result = run(cloud, target, target.adding([A]))
    assert (result["failed"], result["reason"], result.keys() >= CORE) == (True, "forbidden", True)


def test_killed_after_each_write(start, target):
    for writes in itertools.count(1):
        cloud = start()
        with up(cloud, target.neighbour):
            with cloud.killed_after(writes) as killed:
                run(cloud, target, target.adding([A]))
            if not killed:
                break
            assert not run(cloud, target, target.adding([A]))["failed"]
        assert cloud.serves(A)
    assert writes > 2


def test_a_listed_alias_in_a_customers_zone_is_not_dragged_along_before_it_can_be_served(start, target):
    cloud, alias = start(f"@ A {OLD_HOST}"), "shop.customer.test"
    cloud.load(
        {"servers": [{"address": OLD_HOST, "names": [ZONE, alias]}], "dns": {"customer.test": [f"shop CNAME {ZONE}"]}}
    )
    options = {"dns_fallback": "external", "dns_takeover": "after_certificate", "wait_timeout": 400}
    with up(cloud, alias):
        assert run(cloud, target, target.adding([ZONE, alias]), **options)["failed"]
        cloud.clock.sleep(60)


@pytest.mark.parametrize("dns", ["azure", "gcp"])
@pytest.mark.parametrize("writes", [None, 1, 2])
def test_a_name_and_its_alias_leave_in_one_run(start, target, dns, writes):
    cloud = start(f"a CNAME {ZONE}", dns=dns)
    assert not run(cloud, target, target.adding([ZONE]), dns=dns)["failed"]
    with cloud.killed_after(writes) as killed:
        run(cloud, target, target.removing([ZONE, A]), dns=dns)
    if killed:
        run(cloud, target, target.removing([ZONE, A]), dns=dns)
    again = run(cloud, target, target.removing([ZONE, A]), dns=dns)
    assert (again["failed"], again["changed"], cloud.writes) == (False, False, [])
