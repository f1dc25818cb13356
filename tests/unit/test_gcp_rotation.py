import itertools
import time

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.google.compute import Compute
from tests.support.google import (
    ADDRESS,
    OTHER,
    QUICK,
    QUICKLY,
    ROTATE,
    SHOP,
    A,
    B,
    C,
    add,
    carried,
    certificates,
    methods,
    project,
    rival_sets,
    scenario,
    serving,
)

MARK = "lastmile.cloud/v1 name=shop"


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(scenario())


def statuses(result):
    return {entry["name"]: (entry["status"], entry["reason"]) for entry in result["domains"]}


def held(cloud):
    return certificates(cloud)[carried(cloud)[0]].domains


def test_a_whole_rotation_at_googles_pace_outlives_its_token(make_cloud):
    cloud = make_cloud(scenario(delays={"google_issuance": 3600}))
    predicted = cloud.ok(ROTATE, **SHOP, domains=[B], check=True)
    assert predicted["changed"]
    assert not cloud.writes
    with serving(cloud, A, OTHER):
        result = cloud.ok(ROTATE, **SHOP, domains=[B])
    assert (result["phase"], result["ready"], result["diff"]) == ("done", [A, B], predicted["diff"])
    assert methods(cloud) == ["POST", "PATCH", "PATCH", "DELETE"]
    _create, attach, swap, delete = (entry["time"] for entry in cloud.writes)
    assert 3600 + 1800 <= swap - attach < 3600 + 1800 + 30
    assert 600 <= delete - swap < 630
    assert any(entry["status"] == 401 for entry in cloud.requests)
    assert carried(cloud) == [result["certificate"], "neighbour"]
    assert certificates(cloud).keys() == {result["certificate"], "neighbour"}
    assert certificates(cloud)[result["certificate"]].description == MARK
    assert cloud.serves(B)


@pytest.mark.parametrize("domains", [[B, A], [" HTTPS://B.Example.com/ ;a.example.com.\n", "", B], [], None])
def test_a_right_certificate_costs_no_write_and_five_requests(make_cloud, domains):
    cloud = make_cloud(scenario([A, B], switches=["google_trailing_dots"]))
    start = time.time()
    result = cloud.ok(ROTATE, **SHOP, domains=domains, purge=bool(domains))
    assert (result["changed"], result["phase"], result["certificate"]) == (False, "done", "shop")
    assert not cloud.writes
    assert len(cloud.world.log) == 5  # the token included
    assert (time.time(), cloud.visited) == (start, [])


@pytest.mark.parametrize("switch", Compute.switches)
def test_purge_there_and_back_whichever_way_google_behaves(make_cloud, switch):
    cloud = make_cloud(scenario(switches=[switch]))
    with serving(cloud, A, OTHER):
        for domains in ([A, B], [A]):
            cloud.ok(ROTATE, **QUICKLY | {"drain_time": 0}, domains=domains, purge=True)
            assert (held(cloud), len(certificates(cloud))) == (domains, 2)
            assert not cloud.ok(ROTATE, **QUICKLY, domains=domains, purge=True)["changed"]
    assert not cloud.serves(B)


def test_a_name_changed_in_the_middle(make_cloud):
    cloud = make_cloud(scenario([A, "old.example.com", C]))
    with serving(cloud, A, C):
        result = cloud.ok(ROTATE, **QUICKLY, domains=[A, B, C], purge=True)
    assert held(cloud) == [A, B, C]
    assert statuses(result)["old.example.com"] == ("absent", "removed")


def test_several_proxies_of_both_kinds_and_one_that_was_not_named(cloud):
    add(
        cloud, proxies=[{"name": name, "kind": "ssl", "certificates": ["neighbour", "shop"]} for name in ("tcp", "far")]
    )
    link = "https://www.googleapis.com/compute/v1/projects/sandbox-project/global/targetSslProxies/tcp"
    for changed in (True, False):
        result = cloud.ok(ROTATE, **QUICKLY, domains=[B], target_ssl_proxies=[link])
        assert (result["changed"], result["phase"]) == (changed, "done")
        assert result["left"] == [{"name": "shop", "used_by": ["targetSslProxies/far"]}]
    assert carried(cloud, "tcp") == ["neighbour", result["certificate"]]
    assert carried(cloud, "far") == ["neighbour", "shop"]


def test_a_user_that_we_may_not_list_is_learnt_from_the_refusal(cloud):
    add(cloud, proxies=[{"name": "far", "kind": "ssl", "certificates": ["shop"]}])
    cloud.load({"google_iam": {"denied": ["compute.targetSslProxies.*"]}})
    assert cloud.ok(ROTATE, **QUICKLY, domains=[B])["left"] == [{"name": "shop", "used_by": ["targetSslProxies/far"]}]


def test_a_first_certificate_and_its_removal(cloud):
    first = {**QUICKLY, "name": "n" * 63}
    name = cloud.ok(ROTATE, **first, domains=[B, C])["certificate"]
    assert cloud.serves(B)
    assert carried(cloud) == ["shop", "neighbour", name]
    for nothing in ([], [""], [A]):
        assert not cloud.ok(ROTATE, **first, domains=nothing, state="absent")["changed"]
    with serving(cloud, A, B):
        cloud.ok(ROTATE, **first, domains=[C], state="absent")
    assert not cloud.serves(C)
    whole = {"state": "absent", "remove_certificate": True}
    assert cloud.ok(ROTATE, **first, **whole)["certificate"] is None
    assert carried(cloud) == list(certificates(cloud)) == ["shop", "neighbour"]
    assert not cloud.ok(ROTATE, **first, **whole)["changed"]


def test_an_empty_list_to_remove_leaves_an_unfinished_rotation_alone(cloud):
    cloud.ok(ROTATE, **QUICKLY, domains=[B], wait=False)
    time.sleep(86400)
    for module, nothing, check in itertools.product((ROTATE, "_gcp_https"), ("", None, [None, " "]), (True, False)):
        assert not cloud.ok(module, **QUICKLY, domains=nothing, state="absent", check=check)["changed"]
        assert not cloud.writes


def test_a_removal_with_no_domains_takes_nothing(cloud):
    result = cloud.fails(ROTATE, "invalid_input", **QUICKLY, state="absent")
    assert ("remove_certificate" in result["msg"], cloud.writes) == (True, [])


def test_only_what_is_named_is_taken_over(cloud):
    own = [{"name": "shop", "domains": [A], "managed": False}, {"name": "bought", "domains": [C], "managed": False}]
    add(cloud, certificates=[*own, {"name": "shop-12345678", "domains": [B]}])
    rival_sets(cloud, lambda names: ["bought", *names])
    with serving(cloud, A, C):
        name = cloud.ok(ROTATE, **QUICKLY, domains=[B], replaces="bought, long-gone")["certificate"]
    assert (carried(cloud), held(cloud)) == ([name, "shop", "neighbour"], [C, B])
    assert certificates(cloud).keys() == {name, "shop", "neighbour", "shop-12345678"}


def zone(*records):
    return {"google_dns": [{"name": "example.com", "records": list(records)}]}


def web(**fields):
    proxy = {"name": "web", "certificates": ["shop"], "addresses": [ADDRESS], **fields}
    return {"google_compute": [{"proxies": [proxy]}]}


FULL = web(certificates=["shop", *(f"c{n}" for n in range(14))])
FULL["google_compute"][0]["certificates"] = [{"name": f"c{n}", "domains": [OTHER]} for n in range(14)]
LONG = "x" * 60 + ".example.com"


@pytest.mark.parametrize(
    ("more", "options", "reason", "says"),
    [
        ({}, {"domains": ["nope.example.com"]}, "address_missing", ADDRESS),
        (zone("b AAAA 2001:db8::1"), {}, "points_elsewhere", "2001:db8::1"),
        (zone("a A 192.0.2.1"), {}, "points_elsewhere", "state: absent"),
        (zone('@ CAA 0 issue "digicert.com"'), {}, "caa_forbids", "pki.goog"),
        (zone('a CAA 0 issue "pki.goog"', 'b CAA 0 issue "letsencrypt.org"'), {}, "caa_forbids", B),
        (zone('@ CAA 0 issue "pki.goog"'), {"domains": ["b\u00fccher.example.com"]}, "caa_forbids", "letsencrypt"),
        (web(port=8443), {}, "no_port_443", "forwarding rule"),
        (web(certificate_map="map"), {}, "certificate_map", "Certificate Manager"),
        (web(description='{"kubernetes.io/ingress-name": "a/b"}'), {}, "gke_owned", "cluster"),
        (web(name="gkegw1-ab-shop"), {"target_https_proxies": ["gkegw1-ab-shop"]}, "gke_owned", "Gateway"),
        ({}, {"domains": [B, None], "purge": True}, "invalid_input", "Entry 2 of domains is null"),
        ({}, {"domains": None, "purge": True}, "purge_refused", "every name"),
        (FULL, {}, "proxy_full", "15"),
        (web(), {"state": "absent", "domains": [A]}, "last_certificate", "web"),
        ({}, {"domains": ["*.example.com"]}, "wildcard_name", "*.example.com"),
        ({}, {"domains": [f"n{n}.example.com" for n in range(100)]}, "too_many_names", "101"),
        ({}, {"domains": [f"{n}{LONG}" for n in range(90)]}, "too_many_names", "6300"),
        ({}, {"domains": [LONG], "purge": True}, "name_too_long", "64"),
        ({}, {"domains": [], "purge": True}, "purge_refused", "every name"),
        ({}, {"purge": True, "max_removals": 0}, "purge_refused", A),
        ({}, {"target_https_proxies": ["wbe"]}, "not_found", "targetHttpsProxies/web"),
        ({}, {"target_https_proxies": []}, "invalid_input", "target_https_proxies"),
        ({}, {"name": "a/../b"}, "invalid_input", "63"),
        ({}, {"replaces": ["projects/else/global/sslCertificates/shop"]}, "invalid_input", "sandbox-project"),
        ({}, {"remove_certificate": True}, "invalid_input", "state: absent"),
        ({}, {"remove_certificate": True, "state": "absent"}, "invalid_input", "either"),
        ({}, {"settle_time": -1}, "invalid_input", "settle_time"),
        (
            {
                "google_compute": [
                    {"certificates": [{"name": "x", "domains": [A], "description": MARK.replace("1", "2")}]}
                ]
            },
            {},
            "unknown_mark",
            "format 2",
        ),
    ],
)
def test_known_causes_stop_it_before_any_write(cloud, more, options, reason, says):
    cloud.load(more)
    result = cloud.fails(ROTATE, reason, **{**QUICKLY, "domains": [B], **options})
    assert says in result["msg"]
    assert not result["changed"]
    assert not cloud.writes


def test_cnames_long_names_and_standard_tier_rules_are_fine(cloud):
    cloud.load(zone(f"{'x' * 60} CNAME {A}") | web(region="us-central1"))
    cloud.ok(ROTATE, **QUICKLY, domains=[LONG, A], purge=True)
    assert held(cloud) == [A, LONG]


def test_missing_dns_is_reported_in_check_mode_and_on_request(cloud):
    for options in ({"check": True}, {"on_unready": "report"}):
        result = cloud.ok(ROTATE, **QUICKLY, domains=["new.example.com"], **options)
        assert result["changed"] == ("check" in options)
        assert statuses(result) == {A: ("live", "ok"), "new.example.com": ("waiting_for_dns", "address_missing")}
        assert result["domains"][1]["records"] == [{"name": "new.example.com", "type": "A", "value": ADDRESS}]


def test_a_right_certificate_that_will_not_renew_is_not_ok(cloud):
    cloud.load(zone('@ CAA 0 issue "digicert.com"'))
    assert cloud.fails(ROTATE, "caa_forbids", **QUICKLY, domains=[A])["phase"] == "done"


def test_a_narrow_role_gets_warnings_and_a_rotation(cloud):
    denied = ["*.forwardingRules.*", "*.targetSslProxies.*", "*.targetHttpsProxies.update", "*.globalOperations.*"]
    cloud.load({"google_iam": {"denied": denied}})
    with serving(cloud, A):
        result = cloud.ok(ROTATE, **QUICKLY, domains=[B])
    assert any("port 443" in warning for warning in result["warnings"])
    assert (held(cloud), len(certificates(cloud))) == ([A, B], 2)


def test_a_time_out_explains_and_the_rerun_asks_for_nothing_new(cloud):
    options = {**QUICKLY, "domains": ["late.example.com"], "dns_check": False, "wait_timeout": 100}
    with serving(cloud, A):
        result = cloud.fails(ROTATE, "validation_failed", **options)
        assert "FAILED_NOT_VISIBLE for late.example.com" in result["msg"]
        assert statuses(result) == {A: ("live", "ok"), "late.example.com": ("issuing", "validation_failed")}
        assert not cloud.fails(ROTATE, "validation_failed", **options)["changed"]
        cloud.load(zone(f"late A {ADDRESS}"))
        assert cloud.ok(ROTATE, **options)["certificate"] == result["certificate"]
    assert methods(cloud) == ["PATCH", "DELETE"]


@pytest.mark.parametrize(
    ("first", "then", "end"),
    [
        (B, {"domains": [A, C], "purge": True}, [A, C]),
        (B, {"domains": [B], "state": "absent"}, [A]),
        (B, {"domains": [C]}, [A, B, C]),
        ("typo.example.com", {"domains": [C]}, [A, C]),
    ],
)
def test_a_pending_certificate_for_another_list_is_cleared_away(make_cloud, first, then, end):
    cloud = make_cloud(scenario(delays=QUICK | {"google_issuance": 30, "google_validation": 30}))
    pending = cloud.ok(ROTATE, **QUICKLY, domains=[first], wait=False, dns_check=False)["certificate"]
    start = time.time()
    with serving(cloud, A):
        cloud.ok(ROTATE, **QUICKLY, **then)
    assert (held(cloud), len(certificates(cloud))) == (end, 2)
    assert pending not in certificates(cloud)
    assert time.time() - start < 600 or B in end  # the old one did not hold up the new


@pytest.mark.parametrize("setback", ["PROVISIONING_FAILED", "FAILED_RATE_LIMITED"])
def test_a_passing_failure_is_waited_out(make_cloud, setback):
    cloud = make_cloud(scenario(setbacks=[setback]))
    cloud.ok(ROTATE, **QUICKLY, domains=[B])
    assert not project(cloud).setbacks
    assert methods(cloud) == ["POST", "PATCH", "PATCH", "DELETE"]


@pytest.mark.parametrize("switches", [[], ["google_hides_pem"]])
def test_a_serving_certificate_that_shows_as_failed_keeps_its_place_and_names(make_cloud, switches):
    cloud = make_cloud(scenario(switches=switches))
    cloud.ok(ROTATE, **QUICKLY, domains=[B])
    certificates(cloud)[carried(cloud)[0]].status = "PROVISIONING_FAILED"
    with serving(cloud, A, B):
        cloud.ok(ROTATE, **QUICKLY, domains=[C])
    assert held(cloud) == [A, B, C]


def test_one_that_failed_for_good_is_replaced_by_the_next_run(make_cloud):
    cloud = make_cloud(scenario(setbacks=["PROVISIONING_FAILED_PERMANENTLY"]))
    with serving(cloud, A):
        cloud.fails(ROTATE, "certificate_failed", **QUICKLY, domains=[B])
        assert methods(cloud) == ["POST", "PATCH"]
        cloud.ok(ROTATE, **QUICKLY, domains=[B])
    assert (held(cloud), len(certificates(cloud))) == ([A, B], 2)


def test_one_that_has_expired_is_not_live_and_is_replaced(cloud):
    add(cloud, certificates=[{"name": "shop", "domains": [A], "days_left": -1}])
    assert statuses(cloud.ok("gcp_managed_cert_info"))[A] == ("failed", "certificate_expired")
    result = cloud.ok(ROTATE, **QUICKLY, domains=[A])
    assert (result["ready"], carried(cloud)) == ([A], [result["certificate"], "neighbour"])
    assert "shop" not in certificates(cloud)


def test_a_name_that_google_can_no_longer_validate_is_not_live(make_cloud):
    cloud = make_cloud(scenario([A, B]))
    certificates(cloud)["shop"].domain_status[B] = "FAILED_CAA_CHECKING"
    for result in (cloud.ok("gcp_managed_cert_info"), cloud.fails(ROTATE, "validation_failed", **QUICKLY)):
        assert (statuses(result)[A], statuses(result)[B]) == (("live", "ok"), ("failed", "validation_failed"))
    assert "will not renew" in result["msg"]


def test_one_that_could_not_renew_is_replaced(cloud):
    certificates(cloud)["shop"].status = "RENEWAL_FAILED"
    with serving(cloud, A):
        assert cloud.ok(ROTATE, **QUICKLY, domains=[A])["certificate"] != "shop"


@pytest.mark.parametrize("denied", [[], ["compute.globalOperations.list"]])
def test_a_schedule_converges_without_waiting(make_cloud, denied):
    cloud = make_cloud(scenario(delays={}) | {"google_iam": {"denied": denied}})
    phases, written = [], {}
    with serving(cloud, A):
        while "done" not in phases and len(phases) < 40:
            predicted = cloud.ok(ROTATE, **SHOP, domains=[B], wait=False, check=True)
            start = time.time()
            result = cloud.ok(ROTATE, **SHOP, domains=[B], wait=False)
            assert time.time() - start < 10  # its own operations
            assert (predicted["changed"], predicted["diff"]) == (result["changed"], result["diff"])
            phases.append(result["phase"])
            written |= {tuple(methods(cloud)): start} if cloud.writes else {}
            time.sleep(400)
    assert list(dict.fromkeys(phases)) == ["issuing", "settling", "draining", "done"]
    assert list(written) == [("POST", "PATCH"), ("PATCH",), ("DELETE",)]
    assert written["PATCH",] - written["POST", "PATCH"] >= 900 + 1800
    assert denied or written["DELETE",] - written["PATCH",] >= 600


def test_without_waiting_nothing_is_deleted_in_the_run_that_detached(cloud):
    options = {**SHOP, "domains": [B], "wait": False, "settle_time": 0, "drain_time": 0}
    cloud.ok(ROTATE, **options)
    time.sleep(100)
    assert (cloud.ok(ROTATE, **options)["phase"], methods(cloud)) == ("draining", ["PATCH"])
    assert (cloud.ok(ROTATE, **options)["phase"], methods(cloud)) == ("done", ["DELETE"])


@pytest.mark.parametrize(
    ("away", "switches", "waits"), [(30, [], True), (86400, [], False), (86400, ["google_hides_pem"], True)]
)
def test_a_resumed_run_settles_unless_the_dates_prove_it(make_cloud, away, switches, waits):
    cloud = make_cloud(scenario(switches=switches))
    cloud.ok(ROTATE, **SHOP, domains=[B], wait=False)
    time.sleep(away)
    if switches:
        result = cloud.ok(ROTATE, **SHOP, domains=[B], wait=False)
        assert (result["phase"], result["changed"]) == ("settling", False)
        assert "wait: true" in result["warnings"][0]
    start = time.time()
    cloud.ok(ROTATE, **SHOP, domains=[B])
    assert cloud.writes[0]["time"] - start == pytest.approx(1800 if waits else 0, abs=1)


def test_an_old_certificate_newly_attached_settles_too(cloud):
    add(cloud, certificates=[{"name": "spare", "domains": [A, B], "description": MARK}])
    for _run in range(2):
        assert cloud.ok(ROTATE, **SHOP, domains=[B], wait=False)["phase"] == "settling"
    assert carried(cloud) == ["shop", "neighbour", "spare"]


def test_a_403_rate_limit_is_ridden_out_and_a_403_refusal_is_not(cloud):
    errors = [{"reason": "rateLimitExceeded", "domain": "usageLimits", "message": "Rate Limit Exceeded"}]
    body = {"error": {"code": 403, "message": "Rate Limit Exceeded", "errors": errors}}
    for method in ("GET", "POST", "PATCH", "DELETE"):
        cloud.fault(method=method, path="/compute/", status=403, body=body, times=2)
    cloud.ok(ROTATE, **QUICKLY, domains=[B])
    assert sum(entry["status"] == 403 for entry in cloud.requests) == 8
    cloud.load({"google_iam": {"denied": ["compute.sslCertificates.create"]}})
    assert not cloud.fails(ROTATE, "forbidden", **QUICKLY, domains=[C])["changed"]
    assert len(cloud.writes) == 1


def test_an_operation_that_fails_with_http_200(cloud):
    error = {"errors": [{"code": "INVALID_USAGE", "message": "Not like that."}]}
    body = {"name": "operation-1", "status": "DONE", "error": error, "httpErrorStatusCode": 400}
    cloud.fault(method="PATCH", status=200, body=body)
    cloud.fault(path="/operations/operation-1$", status=200, body=body)
    assert "Not like that." in cloud.fails(ROTATE, "cloud_refused", **QUICKLY, domains=[B])["msg"]
    assert carried(cloud) == ["shop", "neighbour"]


@pytest.mark.parametrize("switches", [[], ["google_failed_operation_keeps_running"]])
def test_a_full_quota(make_cloud, switches):
    cloud = make_cloud(scenario(certificate_quota=2, switches=switches))
    result = cloud.fails(ROTATE, "quota_exceeded", **QUICKLY, domains=[B])
    assert "SSL_CERTIFICATES" in result["msg"]
    assert not result["changed"]
    assert carried(cloud) == list(certificates(cloud)) == ["shop", "neighbour"]


def test_a_quota_filled_by_our_own_leftover_is_freed(make_cloud):
    cloud = make_cloud(scenario(certificate_quota=3, delays=QUICK | {"google_validation": 30}))
    cloud.ok(ROTATE, **QUICKLY, domains=[B], wait=False)
    with serving(cloud, A):
        cloud.ok(ROTATE, **QUICKLY, domains=[C])
    assert held(cloud) == [A, B, C]


@pytest.mark.parametrize("switches", [[], ["google_errors_in_operation"]])
def test_a_certificate_attached_between_our_read_and_our_write_survives(make_cloud, switches):
    cloud = make_cloud(scenario(switches=switches))
    add(cloud, certificates=[{"name": "theirs", "domains": [C]}])

    def rival(entry):
        if entry["method"] == "PATCH":
            cloud.world.observers.remove(rival)
            rival_sets(cloud, lambda names: [*names, "theirs"])

    cloud.world.observers.append(rival)
    name = cloud.ok(ROTATE, **QUICKLY, domains=[B])["certificate"]
    assert methods(cloud).count("PATCH") == 3
    assert carried(cloud) == [name, "neighbour", "theirs"]


def test_a_proxy_that_someone_gives_the_old_certificate_meanwhile_keeps_it(cloud):
    def rival():
        if "shop" not in carried(cloud):
            add(cloud, proxies=[{"name": "theirs", "certificates": ["shop"]}])

    cloud.clock.watchers.append(rival)
    result = cloud.ok(ROTATE, **QUICKLY, domains=[B])
    assert result["left"] == [{"name": "shop", "used_by": ["targetHttpsProxies/theirs"]}]
    assert "DELETE" not in methods(cloud)


def test_a_tool_that_keeps_undoing_the_change_is_named(make_cloud):
    cloud = make_cloud(scenario(delays=QUICK | {"google_issuance": 900}))

    def undo():
        if len(carried(cloud)) > 2:
            rival_sets(cloud, lambda names: names[:2])

    cloud.clock.watchers.append(undo)
    cloud.fails(ROTATE, "not_read_back", **QUICKLY, domains=[B])
    assert cloud.serves(A)


def test_info_shows_a_half_finished_rotation_and_what_will_not_renew(make_cloud):
    cloud = make_cloud(scenario(delays={}))
    assert cloud.ok("gcp_managed_cert_info")["unfinished"] == []
    name = cloud.ok(ROTATE, **QUICKLY, domains=[B], wait=False)["certificate"]
    cloud.load(zone("other A 192.0.2.1"))
    info = cloud.ok("gcp_managed_cert_info", target_https_proxies=["web"])
    assert not cloud.writes
    assert (info["unfinished"], info["ready"]) == (["shop"], [A])
    assert statuses(info)[B] == ("issuing", "certificate_pending")
    assert statuses(info)[OTHER] == ("waiting_for_dns", "points_elsewhere")
    assert info["proxies"] == [
        {"name": "targetHttpsProxies/web", "certificates": carried(cloud), "addresses": [ADDRESS]}
    ]
    assert {cert["name"]: cert["made_for"] for cert in info["certificates"]}[name] == "shop"
    cloud.fails("gcp_managed_cert_info", "not_found", target_ssl_proxies=["web"])
