"""Names in a certificate map, by the role and by the module. test_lifecycle.py has what every role shares."""

import itertools
import re

import pytest

from tests.support.certmap import (
    MAPPED,
    OLD_HOST,
    SITES,
    STAR,
    ZONE,
    A,
    B,
    C,
    entries,
    held,
    ok,
    publish,
    reasons,
    role,
    scenario,
    written,
    zone,
)
from tests.support.google import serving

TARGET = "theirs.7.authorize.certificatemanager.goog"
BY_TERRAFORM = {
    "authorizations": [{"name": "tf", "domain": ZONE, "data": TARGET}],
    "certificates": [{"name": "tf", "domains": [ZONE, STAR], "authorizations": ["tf"]}],
    "maps": [{"name": "sites", "entries": [{"name": "tf", "hostname": STAR, "certificates": ["tf"]}]}],
}
ITS_RECORDS = (f"_acme-challenge CNAME {TARGET}", f"* A {MAPPED}")
MAKE = ["POST dnsAuthorizations", "POST changes", "POST certificates", "POST certificateMapEntries"]


def test_a_wildcard_and_its_parent_share_an_authorization_until_both_are_gone(make_cloud):
    cloud = make_cloud(scenario())
    assert ok(cloud, ZONE, "*.Example.com.")["added"] == [ZONE, STAR]
    assert entries(cloud) == {ZONE: [ZONE], STAR: [STAR]}
    (authorization,) = held(cloud, "dnsAuthorizations").values()
    assert authorization["description"] == f"lastmile.cloud/v1 map=sites name={ZONE}"
    with serving(cloud, "any.example.com"):
        assert ok(cloud, STAR, purge=True)["removed"] == [ZONE]
        assert not ok(cloud, STAR, purge=True)["changed"]
    assert [line.split()[0] for line in zone(cloud)] == [STAR, f"_acme-challenge.{ZONE}"]
    ok(cloud, STAR, state="absent")
    down = ["DELETE certificateMapEntries", "DELETE certificates", "POST changes", "DELETE dnsAuthorizations"]
    assert written(cloud) == ["POST changes", *down]
    assert (zone(cloud), held(cloud, "dnsAuthorizations"), list(held(cloud, "certificateMaps"))) == ([], {}, ["sites"])


def test_adding_a_name_touches_no_other_and_live_names_cost_only_lists(make_cloud):
    cloud = make_cloud(scenario())
    ok(cloud, A, B)
    ok(cloud, A, B, C)
    assert written(cloud) == MAKE
    cloud.clock.sleep(1800)
    cloud.visited.clear()
    assert ok(cloud, A, B, C)["serving"] == [A, B, C]
    assert (len(cloud.requests), cloud.writes, cloud.visited) == (8, [], [])


@pytest.mark.parametrize(
    ("name", "record", "reason"),
    [
        (B, 'b CAA 0 issue "digicert.com"', "caa_forbids"),
        ("*.b.example.com", 'b CAA 0 issuewild ";"', "caa_forbids"),
        (f"{'x' * 60}." * 3 + "y" * 50 + f".{ZONE}", "b TXT x", "name_too_long"),
    ],
)
def test_a_bad_name_fails_alone_and_gets_nothing(make_cloud, name, record, reason):
    cloud = make_cloud(scenario(record))
    predicted = role(cloud, A, name, check=True)
    result = role(cloud, A, name)
    assert (predicted["reason"], result["reason"], result["added"], written(cloud)) == (reason, reason, [A], MAKE)
    assert predicted.diffs[0]["after"] == {key: text for diff in result.diffs for key, text in diff["after"].items()}


@pytest.mark.parametrize("theirs", ["CNAME a.dcv.cdn.test.", 'TXT "token"', f"CNAME {TARGET}."])
def test_a_challenge_record_of_someone_else_stays(make_cloud, theirs):
    cloud = make_cloud(scenario(f"_acme-challenge.a {theirs}", f"a A {OLD_HOST}"))
    with serving(cloud, A):
        assert ok(cloud, A, dns_takeover="now")["added"] == [A]
    assert [each["type"] for each in held(cloud, "dnsAuthorizations").values()] == ["PER_PROJECT_RECORD"]
    ok(cloud, A, state="absent")
    assert zone(cloud) == [f"_acme-challenge.{A} {theirs}"]


@pytest.mark.parametrize(("name", "elsewhere"), [(A, "a"), (STAR, "@"), (ZONE, "*")])
def test_the_place_by_which_another_host_may_renew_is_left_free(make_cloud, name, elsewhere):
    """A wildcard and its parent have the same place."""
    cloud = make_cloud(scenario(f"{elsewhere} A {OLD_HOST}"))
    cloud.ok("gcp_certmap", **SITES, domains=[name], wait=False)
    assert [each["type"] for each in held(cloud, "dnsAuthorizations").values()] == ["PER_PROJECT_RECORD"]


def test_a_replaced_certificate_that_may_not_be_deleted_is_a_warning(make_cloud):
    cloud = make_cloud(scenario())
    ok(cloud, A)
    publish(cloud, [{"name": f"_acme-challenge.{A}", "type": "CNAME", "value": "a.dcv.cdn.test"}])
    cloud.load({"google_iam": {"denied": ["*.certs.delete"]}})
    result = ok(cloud, A, drain_time=30)
    assert (result["phase"], "Could not delete" in str(result.warnings)) == ("done", True)


def test_check_mode_shows_every_record_that_a_removal_takes(make_cloud):
    cloud = make_cloud(scenario())
    ok(cloud, A)
    predicted = ok(cloud, A, state="absent", check=True)
    assert predicted["obsolete_records"] == ok(cloud, A, state="absent")["obsolete_records"]
    assert [each["name"] for each in predicted["obsolete_records"]] == [A, f"_acme-challenge.{A}"]


def test_a_name_with_no_address_is_not_live_where_the_forwarding_rules_are_hidden(make_cloud):
    cloud = make_cloud(scenario() | {"google_iam": {"denied": ["compute.*orwardingRules.list"]}})
    assert role(cloud, A, wait_timeout=30)["reason"] == "address_missing"


def test_a_live_name_whose_record_was_taken_gets_a_certificate_that_can_renew(make_cloud):
    cloud = make_cloud(scenario())
    old = ok(cloud, A)["domains"][0]["certificate"]
    publish(cloud, [{"name": f"_acme-challenge.{A}", "type": "CNAME", "value": "a.dcv.cdn.test"}])
    with serving(cloud, A):
        new = ok(cloud, A, drain_time=30)["domains"][0]["certificate"]
    assert list(held(cloud, "certificates")) == [new] != [old]
    assert f"_acme-challenge.{A} CNAME a.dcv.cdn.test." in zone(cloud)


@pytest.mark.parametrize(("visit", "settle_time"), [(True, 1800), (False, 30)])
def test_a_site_moves_with_no_gap(make_cloud, visit, settle_time):
    cloud = make_cloud(scenario(f"a A {OLD_HOST}"))
    with serving(cloud, A):
        ok(cloud, A, dns_takeover="after_certificate", visit=visit, settle_time=settle_time)
    assert written(cloud) == [*MAKE, "POST changes"]
    assert cloud.visit(A).body == b"load balancer mapped\n"


def test_without_a_visit_that_proves_it_a_site_is_not_moved(make_cloud):
    cloud = make_cloud(scenario(f"a A {OLD_HOST}"))
    cloud.load({"servers": [{"address": MAPPED, "names": ["closed.test"], "silent": True}]})
    result = role(cloud, A, B, dns_takeover="after_certificate", wait_timeout=60)
    assert reasons(result) == {A: "front_end_unreachable", B: "ok"}
    assert f"{A} A {OLD_HOST}" in zone(cloud)
    assert any("could not be checked" in warning for warning in result.warnings)


def test_what_terraform_made_is_used_and_never_deleted(make_cloud):
    cloud = make_cloud(scenario(*ITS_RECORDS, f"@ A {MAPPED}", **BY_TERRAFORM))
    assert ok(cloud, ZONE, STAR)["added"] == [ZONE]
    assert written(cloud) == ["POST certificateMapEntries"]
    gone = ok(cloud, ZONE, STAR, state="absent")
    assert (gone["left"], entries(cloud)) == ([{"name": "tf", "used_by": []}], {})
    assert (list(held(cloud, "dnsAuthorizations")), zone(cloud)) == (
        ["tf"],
        [f"_acme-challenge.{ZONE} CNAME {TARGET}."],
    )


def test_a_purged_wildcard_serves_a_listed_name_until_that_has_its_own_entry(make_cloud):
    cloud = make_cloud(scenario(*ITS_RECORDS, f"a A {MAPPED}", **BY_TERRAFORM))
    with serving(cloud, A):
        assert ok(cloud, A, purge=True, purge_wait=False)["removed"] == [STAR]
    assert entries(cloud) == {A: [A]}


def test_a_purge_waits_for_the_listed_names_and_has_a_limit(make_cloud):
    cloud = make_cloud(scenario('c CAA 0 issue ";"'))
    ok(cloud, A, B)
    result = role(cloud, A, C, purge=True)
    assert (result["removed"], cloud.writes) == ([], [])
    assert f"purge keeps {B} until" in result.warnings[-1]
    assert role(cloud, C, purge=True, max_removals=1)["reason"] == "purge_refused"
    assert role(cloud, A, C, purge=True, purge_wait=False)["removed"] == [B]


def test_what_another_map_uses_stays(make_cloud):
    cloud = make_cloud(scenario())
    made = ok(cloud, A)["domains"][0]["certificate"]
    theirs = {"name": "theirs", "entries": [{"name": "a", "hostname": A, "certificates": [made]}]}
    cloud.load({"google_certificate_manager": [{"maps": [theirs]}]})
    gone = ok(cloud, A, state="absent")
    assert gone["left"] == [{"name": made, "used_by": ["certificateMaps/theirs/certificateMapEntries/a"]}]
    assert [line.split()[0] for line in zone(cloud)] == [f"_acme-challenge.{A}"]


def test_an_expired_certificate_is_replaced_in_its_entry(make_cloud):
    old = {"name": "old", "domains": [A], "managed": False, "days_left": -1}
    maps = [{"name": "sites", "entries": [{"name": "a", "hostname": A, "certificates": ["old"]}]}]
    cloud = make_cloud(scenario(f"a A {MAPPED}", certificates=[old], maps=maps))
    assert ok(cloud, A)["added"] == [A]
    assert written(cloud) == [*MAKE[:3], "PATCH certificateMapEntries"]


def test_a_failed_attempt_is_passed_on_and_is_not_final(make_cloud):
    cloud = make_cloud(scenario(setbacks=["RATE_LIMITED"]))
    result = role(cloud, A, wait_timeout=20)
    assert result["reason"] == "rate_limited"
    assert "(RATE_LIMITED). It will try again." in result["msg"]
    assert (ok(cloud, A)["added"], written(cloud)) == ([A], ["POST certificateMapEntries"])


def test_a_certificate_that_google_gave_up_is_made_again_once_in_a_run(make_cloud):
    cloud = make_cloud(scenario(setbacks=["FAILED"]))
    assert (role(cloud, A)["reason"], written(cloud)) == ("certificate_failed", MAKE[:3])
    made = ok(cloud, A)["domains"][0]["certificate"]
    assert list(held(cloud, "certificates")) == [made]


def test_an_attempt_that_failed_before_dns_was_cured_is_not_waited_for(make_cloud):
    cloud = make_cloud(scenario())
    cloud.load({"delays": {"certmap_retry": 86400}})
    early = cloud.ok("gcp_certmap", **SITES, domains=[A], dns_check=False, wait=False, settle_time=0)
    publish(cloud, early["records"])
    cloud.clock.sleep(3700)
    assert (ok(cloud, A)["added"], len(held(cloud, "certificates"))) == ([A], 1)


@pytest.mark.parametrize("switch", ["certmap_small_pages", "certmap_errors_in_operation", "certmap_vague_quota"])
def test_a_spent_quota_fails_only_the_names_beyond_it(make_cloud, switch):
    cloud = make_cloud(scenario(switches=[switch], quotas={"certificates": 1}))
    result = role(cloud, A, B, wait_timeout=40)
    assert sorted(reasons(result).values()) == ["ok", "quota_exceeded"]
    ok(cloud, A, B, state="absent")
    assert (zone(cloud), held(cloud, "dnsAuthorizations")) == ([], {})


@pytest.mark.parametrize(
    ("change", "reason", "words"),
    [
        ({"google_certificate_manager": [{"enabled": False}]}, "api_disabled", "gcloud services enable"),
        ({"google_iam": {"denied": ["*.dnsauthorizations.create"]}}, "forbidden", "dnsauthorizations.create"),
        ({"faults": [{"method": "POST", "path": "Author", "status": 429, "retry_after": 3600}]}, "timeout", "3600 s"),
    ],
)
def test_what_stops_every_name_is_said_at_once(make_cloud, change, reason, words):
    cloud = make_cloud(scenario())
    cloud.load(change)
    began = cloud.clock.now
    result = cloud.fails("gcp_certmap", reason, **SITES, domains=[A])
    assert (words in result["msg"], result["changed"], cloud.clock.now - began < 5) == (True, False, True)


@pytest.mark.parametrize("fault", [{"status": 503}, {"status": 429}, {"after_effect": True}])
def test_faults_and_lost_replies_make_nothing_twice(make_cloud, fault):
    cloud = make_cloud(scenario())
    for collection in ("dnsAuthorizations", "certificates", "certificateMapEntries"):
        cloud.fault(method="POST", path=rf"/{collection}\?", times=3, **fault)
    ok(cloud, A)
    assert (entries(cloud), len(held(cloud, "certificates")), len(held(cloud, "dnsAuthorizations"))) == ({A: [A]}, 1, 1)


@pytest.mark.parametrize("removal", [{"domains": [A], "state": "absent"}, {"domains": [B], "purge": True}])
def test_a_removal_that_is_killed_after_any_write_is_finished(make_cloud, removal):
    cloud = make_cloud(scenario())
    ok(cloud, B)
    before = zone(cloud), held(cloud, "certificates").keys(), held(cloud, "dnsAuthorizations").keys()
    for writes in itertools.count(1):
        ok(cloud, A, visit=False)
        with serving(cloud, B):
            with cloud.killed_after(writes) as killed:
                role(cloud, **removal)
            ok(cloud, **removal)
        assert (zone(cloud), held(cloud, "certificates").keys(), held(cloud, "dnsAuthorizations").keys()) == before
        if not killed:
            break
    assert writes > 5


def test_the_module_hands_out_an_address_only_when_it_is_safe(make_cloud):
    cloud = make_cloud(scenario(f"a A {OLD_HOST}"))
    asked = cloud.ok("gcp_certmap", **SITES, domains=[A, B], wait=False)
    assert [each["name"] for each in asked["records"][1:]] == [f"_acme-challenge.{B}", B]
    assert re.fullmatch(rf"_acme-challenge_\w+\.{A}", asked["records"][0]["name"])
    assert (asked["ready"], asked["phase"]) == ([], "issuing")
    cloud.ok("gcp_dns_records", records=asked["records"])
    done = cloud.ok("gcp_certmap", **SITES, domains=[A, B])
    assert (done["ready"], done["phase"], reasons(done)) == ([A, B], "done", {A: "points_elsewhere", B: "ok"})
    assert done["records"] == [{"name": A, "type": "A", "value": MAPPED}]
    gone = cloud.ok("gcp_certmap", **SITES, domains=[B], state="absent")
    assert [each["name"] for each in gone["obsolete_records"]] == [B, f"_acme-challenge.{B}"]


def test_the_module_fills_a_map_that_no_proxy_has(make_cloud):
    cloud = make_cloud(scenario())
    publish(cloud, cloud.ok("gcp_certmap", name="spare", domains=[A], wait=False)["records"])
    done = cloud.ok("gcp_certmap", name="spare", domains=[A])
    assert (done["ready"], reasons(done), entries(cloud)) == ([A], {A: "not_attached"}, {A: [A]})


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"state": "absent"}, "invalid_input"),
        ({"state": "absent", "domains": None}, None),
        ({"state": "absent", "domains": [" "]}, None),
        ({"purge": True, "domains": None}, "purge_refused"),
        ({"purge": True, "domains": [A, None]}, "invalid_input"),
        ({"domains": [A], "remove_map": True}, "invalid_input"),
        ({"domains": ["*.*.example.com"]}, "invalid_input"),
        ({"domains": [A], "name": "../sites"}, "invalid_input"),
        ({"domains": [A], "target_https_proxies": ["maped"]}, "not_found"),
        ({"domains": [A], "name": "site"}, "other_map"),
        ({"state": "absent", "remove_map": True}, "no_classic_certificate"),
        ({"state": "absent", "remove_map": True, "target_https_proxies": []}, "map_in_use"),
    ],
)
def test_doubtful_input_writes_nothing(make_cloud, options, reason):
    cloud = make_cloud(scenario(*ITS_RECORDS, **BY_TERRAFORM))
    assert (cloud.run("gcp_certmap", **SITES | options).get("reason"), cloud.writes) == (reason, [])


def test_a_crowd_of_names_is_visited_by_sample_until_it_is_served(make_cloud):
    cloud = make_cloud(scenario(switches=["certmap_small_pages"]))
    names = [f"n{n}.{ZONE}" for n in range(17)]
    assert ok(cloud, *names)["added"] == names
    assert all(map(cloud.serves, names))
    assert len(cloud.visited) < 5 * len(names)


def test_a_wildcards_answer_is_no_wrong_record(make_cloud):
    cloud = make_cloud(scenario(f"* CNAME host.{ZONE}", f"host A {OLD_HOST}"))
    assert reasons(cloud.ok("gcp_certmap", **SITES, domains=[A], wait=False)) == {A: "record_missing"}


def test_a_name_under_a_wildcard_record_keeps_its_answer(make_cloud):
    cloud = make_cloud(scenario(f"* A {OLD_HOST}"))
    with serving(cloud, A, B):
        assert role(cloud, A)["reason"] == "points_elsewhere"
        ok(cloud, A, dns_takeover="after_certificate")
    assert (cloud.visit(A).body, cloud.visit(B).body) == (b"load balancer mapped\n", f"server {OLD_HOST}\n".encode())
