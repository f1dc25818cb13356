"""What is particular to the role gcp_https. test_lifecycle.py has what every role does."""

import itertools
import time

import pytest

from tests.support.google import (
    ADDRESS,
    OTHER,
    QUICKLY,
    SHOP,
    A,
    B,
    add,
    carried,
    certificates,
    methods,
    scenario,
    serving,
)
from tests.support.roles import run_role

NEW, OLD_HOST = "new.example.com", "192.0.2.1"


def role(cloud, **options):
    return run_role(cloud, "gcp_https", **{**QUICKLY, "dns": "gcp", **options})


def zone(cloud, *records):
    cloud.load({"google_dns": [{"name": "example.com", "records": list(records)}]})
    cloud.load({"servers": [{"address": OLD_HOST, "names": [NEW]}]})
    return cloud


def addresses(cloud):
    return {key.split()[0] for key in cloud.state()["google_dns"]["sandbox-project/example-com"] if key.endswith(" A")}


def written(cloud):
    return ["DNS" if entry["host"].startswith("dns.") else entry["method"] for entry in cloud.writes]


def test_each_wait_is_announced_and_whole(make_cloud):
    cloud = make_cloud(scenario(delays={"google_issuance": 400}))
    with serving(cloud, A):
        result = run_role(cloud, "gcp_https", **SHOP, domains=[NEW], dns="gcp")
    assert {
        f"Waiting for Google to issue the certificate: {A}, {NEW} (up to 60 min).",
        f"Waiting for the certificate to reach every server: {A}, {NEW} (30 min left).",
        "Waiting to delete the old certificate: shop (10 min left).",
    } <= set(result.lines)
    _dns, _create, attach, swap, delete = (entry["time"] for entry in cloud.writes)
    assert 400 + 1800 <= swap - attach < 400 + 1800 + 30
    assert 600 <= delete - swap < 630
    assert (result["phase"], result["certificate"], result["left"]) == ("done", carried(cloud)[0], [])
    assert result.artifact == {"sandbox-project/shop": {"phase": "done", "live": [A, NEW], "pending": {}}}


def test_a_dropped_names_record_goes_after_the_swap_even_if_the_run_is_killed(make_cloud):
    options = {"domains": [A, NEW], "purge": True}
    for writes in range(3, 7):
        cloud = make_cloud(scenario([A, B, OTHER]))
        with cloud.killed_after(writes) as killed:
            role(cloud, **options)
        assert killed
        assert writes > 3 or cloud.serves(B)
        assert not role(cloud, **options)["failed"]
        assert addresses(cloud) == {A, NEW, "c.example.com", OTHER}  # the neighbour still serves OTHER
        assert len(certificates(cloud)) == 2


@pytest.mark.parametrize(
    ("writes", "domains"), [(1, {"domains": [NEW]}), (3, {"domains": [NEW]}), (3, {"remove_certificate": True})]
)
@pytest.mark.parametrize("name", ["shop", "own"])
def test_what_a_run_cut_short_made_goes_with_state_absent(make_cloud, name, writes, domains):
    cloud = make_cloud(scenario(delays={"google_proxy_spread": 1}))
    with cloud.killed_after(writes):
        role(cloud, name=name, domains=[NEW])
    time.sleep(10)
    assert NEW in addresses(cloud)
    assert not role(cloud, name=name, state="absent", **domains)["failed"]
    assert NEW not in addresses(cloud)


def test_a_name_that_is_served_through_a_removed_one_keeps_its_answer(make_cloud):
    cloud = zone(make_cloud(scenario([A, NEW])), f"new CNAME {A}")
    with serving(cloud, NEW):
        result = role(cloud, domains=[A], state="absent")
    assert (result["failed"], result["removed"], result["serving"]) == (False, [A], [NEW])


@pytest.mark.parametrize(("dns", "takeover"), [("gcp", "never"), ("tasks", "never")])
def test_a_name_that_points_elsewhere_is_refused_at_once(make_cloud, dns, takeover):
    cloud, start = zone(make_cloud(scenario()), f"new A {OLD_HOST}"), time.time()
    result = role(cloud, domains=[NEW], dns=dns, dns_takeover=takeover)
    assert (result["reason"], result["phase"], time.time(), cloud.writes) == ("points_elsewhere", "blocked", start, [])
    assert "dns_takeover: now" in result["msg"]


@pytest.mark.parametrize(
    ("dns_check", "order"), [(True, ["DNS", "POST", "PATCH", "DNS"]), (False, ["POST", "PATCH", "DNS"])]
)
def test_a_live_name_moves_last(make_cloud, dns_check, order):
    cloud, names = zone(make_cloud(scenario()), f"new A {OLD_HOST}"), [NEW, "fresh.example.com"]
    options = {"domains": names, "dns_takeover": "now", "dns_check": dns_check}
    assert role(cloud, **options, check=True)["added"] == names
    assert role(cloud, **options)["added"] == names
    assert written(cloud) == [*order, "PATCH", "DELETE"]


@pytest.mark.parametrize(
    ("records", "more", "reason"),
    [
        (['a CAA 0 issue "ca.example"'], {}, "caa_forbids"),
        ([], {"google_compute": [{"certificate_quota": 2}]}, "quota_exceeded"),
        ([], {"google_iam": {"denied": ["*.targetHttpsProxies.update", "*.setSslCertificates"]}}, "forbidden"),
    ],
)
def test_a_live_name_is_not_moved_while_it_could_get_no_certificate(make_cloud, records, more, reason):
    cloud = zone(make_cloud(scenario()), f"new A {OLD_HOST}", *records)
    cloud.load(more)
    with serving(cloud, A, NEW):
        assert role(cloud, domains=[NEW], dns_takeover="now")["reason"] == reason
    assert "DNS" not in written(cloud)


def test_a_move_that_is_refused_does_not_leave_another_name_down(make_cloud):
    cloud = zone(make_cloud(scenario()), f"new A {OLD_HOST}", f"www A {OLD_HOST}", "alias CNAME www.example.com")
    for added in ([NEW], []):
        with serving(cloud, A):
            result = role(cloud, domains=[NEW, "www.example.com"], dns_takeover="now")
        assert (result["reason"], result["added"], result["removed"]) == ("alias_follows", added, [])
        assert cloud.serves(NEW)


def test_a_name_that_was_taken_over_in_vain_is_put_back(make_cloud):
    cloud = zone(make_cloud(scenario(setbacks=["PROVISIONING_FAILED_PERMANENTLY"])), f"new A {OLD_HOST}")
    result = role(cloud, domains=[NEW], dns_takeover="now")
    assert (result["reason"], f"(A {OLD_HOST}) was put back" in result["msg"]) == ("certificate_failed", True)
    time.sleep(60)
    assert cloud.visit(NEW).body == f"server {OLD_HOST}\n".encode()


def test_a_name_whose_certificate_is_only_late_is_not_put_back(make_cloud):
    cloud = zone(make_cloud(scenario(delays={"google_issuance": 900})), f"new A {OLD_HOST}")
    result = role(cloud, domains=[NEW], dns_takeover="now", wait_timeout=100)
    assert (result["reason"], written(cloud)) == ("certificate_pending", ["POST", "PATCH", "DNS"])


def test_our_name_stays_at_its_old_host_until_a_customers_has_moved(make_cloud):
    cloud, theirs = zone(make_cloud(scenario()), f"new A {OLD_HOST}"), "shop.customer.test"
    cloud.load({"dns": {"customer.test": [f"shop A {OLD_HOST}"]}})
    with serving(cloud, NEW):
        result = role(cloud, domains=[NEW, theirs], dns_takeover="now", dns_fallback="external", wait=False)
    assert (result["failed"], [record["name"] for record in result["records"]]) == (False, [theirs])
    assert "is down until" in result["domains"][-1]["instructions"].splitlines()[0]


@pytest.mark.parametrize(("ours", "theirs"), [("ca.example", "pki.goog"), ("pki.goog", "ca.example")])
def test_caa_is_judged_as_it_will_be_after_the_move(make_cloud, ours, theirs):
    cloud = zone(make_cloud(scenario()), "new CNAME host.example.net", f'@ CAA 0 issue "{ours}"')
    cloud.load({"dns": {"example.net": [f"host A {OLD_HOST}", f'host CAA 0 issue "{theirs}"']}})
    result = role(cloud, name="own", domains=[NEW], dns_takeover="now")
    assert (result.get("reason"), bool(cloud.writes)) == (
        (None, True) if ours == "pki.goog" else ("caa_forbids", False)
    )
    assert cloud.serves(NEW)


def test_a_served_name_with_a_new_caa_record_is_still_serving(make_cloud):
    cloud = zone(make_cloud(scenario([A, NEW])), '@ CAA 0 issue "ca.example"', f"new A {OLD_HOST}")
    result = role(cloud, domains=[A])
    assert (result["reason"], result["ready"], result["serving"]) == ("caa_forbids", [], [A])


def test_external_dns_is_shown_and_awaited_until_the_deadline(make_cloud):
    cloud = make_cloud(scenario())
    add(cloud, proxies=[{"name": "web", "certificates": ["shop"], "addresses": [ADDRESS, "2001:db8::10"]}])
    start = time.time()
    result = role(cloud, domains=[NEW], dns="external", wait_timeout=100)
    assert [record["value"] for record in result["records"]] == [ADDRESS, "2001:db8::10"]
    assert (result["reason"], cloud.writes) == ("address_missing", [])
    assert time.time() - start == pytest.approx(100, abs=5)
    assert result.artifact["sandbox-project/shop"]["pending"][NEW]["records"] == result["records"]


def test_a_schedule_makes_the_records_and_takes_them_away(make_cloud):
    cloud, results = make_cloud(scenario([A, B])), []
    with serving(cloud, A):
        while not results or results[-1]["phase"] != "done":
            results.append(role(cloud, domains=[A, NEW], purge=True, wait=False))
            assert (results[-1]["failed"], len(results) < 9) == (False, True)
            time.sleep(3600)
    assert list(itertools.chain(*(each["removed"] for each in results))) == [B]
    assert (NEW in addresses(cloud), B in addresses(cloud)) == (True, False)


@pytest.mark.parametrize("options", [{"domains": [B], "state": "absent"}, {"domains": [A, NEW], "purge": True}])
def test_check_mode_predicts_a_removal_and_its_records(make_cloud, options):
    cloud, start = make_cloud(scenario([A, B])), time.time()
    result = role(cloud, **options, check=True)
    assert (result["failed"], result["changed"], methods(cloud), time.time()) == (False, True, [], start)
    assert result["removed"] == [record["name"] for record in result["obsolete_records"]] == [B]
