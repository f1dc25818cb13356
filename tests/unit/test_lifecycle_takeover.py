"""Taking a name from its old host, and names that a wildcard answers for. Each case runs on each target it can."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.lifecycle import OLD_HOST, A, B, entry, is_at_old_host, publish, run, up
from tests.support.targets import ZONE

EU, SHOP = f"eu.{ZONE}", f"shop.eu.{ZONE}"
OLD_RECORDS = {
    "address": [f"a 900 A {OLD_HOST}"],
    "alias": [f"a 900 CNAME old.{ZONE}", f"old A {OLD_HOST}"],
    "wildcard": [f"* 900 A {OLD_HOST}"],
}
ISSUANCE_FAILS = {
    "containerapp_https": {"container_apps": {"issuance": {A: "fail"}}},
    "appservice_https": {"switches": {"web_issuance_fails": True}},
}
POLICY_REFUSES = {"arm": {"policies": [{"path": "certificates/"}]}}


@pytest.fixture
def doomed(start, target):
    """Like `start`, but the name A will be refused its certificate once it has moved."""
    if target.role not in ISSUANCE_FAILS:
        pytest.skip("its certificate comes before the move, or never fails for good")

    def doomed(*records, dns="azure", cause=None):
        cloud = start(*records, dns=dns)
        cloud.load(cause or ISSUANCE_FAILS[target.role])
        return cloud

    return doomed


def take_over(cloud, target, **more):
    result = run(cloud, target, target.adding([A]), dns_takeover="now", **more)
    cloud.clock.sleep(60)
    return result


@pytest.mark.parametrize("dns", ["azure", "gcp"])
@pytest.mark.parametrize("old", OLD_RECORDS)
def test_a_record_is_put_back_when_the_certificate_fails(doomed, target, old, dns):
    cloud = doomed(*OLD_RECORDS[old], dns=dns)
    result = take_over(cloud, target, dns=dns)
    assert (result["reason"], is_at_old_host(cloud, A)) == ("certificate_failed", True)
    assert "was put back. Each rerun" in result["msg"]
    public = cloud.world.service(PublicDns)
    if old == "wildcard":  # the name follows it again, wherever its owner points it
        cloud.ok(
            f"{dns}_dns_records", records=[{"name": f"*.{ZONE}", "type": "A", "value": "192.0.2.9"}], overwrite=True
        )
        cloud.clock.sleep(60)
        with cloud.world.entered():
            assert public.addresses(A) == ["192.0.2.9"]
        assert [(each["type"], each["value"]) for each in result["replaced_records"]] == [("A", OLD_HOST)]
    else:
        (replaced,) = result["replaced_records"]
        assert (replaced["ttl"], public.ttl(A, replaced["type"])) == (900, 900)


def test_a_record_is_put_back_when_a_policy_refuses_the_certificate(doomed, target):
    cloud = doomed(*OLD_RECORDS["address"], cause=POLICY_REFUSES)
    result = take_over(cloud, target)
    assert (result["failed"], result["reason"] == "forbidden", is_at_old_host(cloud, A)) == (True, False, True)
    assert "was put back" in result["msg"]


def test_the_users_own_tasks_are_given_the_record_to_put_back(doomed, target):
    cloud = doomed(*OLD_RECORDS["address"], dns="external")

    def tasks(records, _state):
        if any(record["name"] == A for record in records):
            for kind in ("A", "CNAME"):
                cloud.world.service(PublicDns).publish(ZONE, A, kind, [])
        publish(cloud, records)

    result = take_over(cloud, target, dns="tasks", dns_tasks=tasks)
    assert (result["reason"], is_at_old_host(cloud, A)) == ("certificate_failed", True)


def test_nothing_is_put_back_to_a_host_that_has_gone(doomed, target):
    cloud = doomed(*OLD_RECORDS["address"])
    cloud.load({"servers": [{"address": OLD_HOST, "names": [A], "silent": True}]})
    assert "was not put back: the old host no longer answers" in take_over(cloud, target)["msg"]
    assert cloud.world.service(PublicDns).addresses(A) == [target.address]


def test_nothing_is_put_back_while_the_certificate_may_still_come(doomed, target):
    cloud = doomed(*OLD_RECORDS["address"], cause={"delays": {"certificate_issuance": 900, "web_certificate": 900}})
    result = take_over(cloud, target, wait_timeout=200)
    assert (result["reason"], len(result["replaced_records"])) == ("certificate_pending", 1)
    cloud.clock.sleep(900)
    assert take_over(cloud, target)["added"] == [A]


@pytest.mark.parametrize("dns", ["azure", "gcp"])
def test_a_name_that_we_pinned_to_a_wildcard_can_be_listed_later(start, target, dns):
    cloud = start(f"* A {target.address}", dns=dns)
    assert not run(cloud, target, target.adding([SHOP]), dns=dns, dns_takeover="after_certificate")["failed"]
    cloud.clock.sleep(60)
    public = cloud.world.service(PublicDns)
    assert public.addresses(EU) == [target.address]
    with up(cloud, SHOP):
        result = run(cloud, target, target.adding([SHOP, EU]), dns=dns)
    assert (result["added"], cloud.serves(EU)) == ([EU], True), result.get("msg")
    assert not any("lastmile-pin" in record["value"] for record in entry(result, EU)["records"])
    assert not run(cloud, target, target.adding([SHOP, EU]), dns=dns)["changed"]


@pytest.mark.parametrize("dns", ["azure", "gcp"])
def test_names_under_a_wildcard_that_leads_here_come_and_go_without_a_trace(start, target, dns):
    cloud = start(f"* A {target.address}", dns=dns)
    zone = cloud.state()["dns"][ZONE]
    result = run(cloud, target, target.adding([A, B]), dns=dns)
    assert (result["added"], cloud.serves(A)) == ([A, B], True), result.get("msg")
    assert run(cloud, target, target.removing([A, B]), dns=dns)["removed"] == [A, B]
    cloud.clock.sleep(60)
    assert cloud.state()["dns"][ZONE] == zone
