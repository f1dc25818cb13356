"""From classic certificates to a map, and back."""

import itertools

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.google import certmap_issuer
from ansible_collections.lastmile.cloud.sandbox.services.google.certificate_manager import CertificateManager
from tests.support.certmap import (
    MOVE,
    STAR,
    WEB,
    A,
    B,
    C,
    classic,
    entries,
    held,
    ok,
    proxy,
    reasons,
    role,
    written,
    zone,
)
from tests.support.google import add, serving
from tests.support.google import proxy as proxy_object

BACK = {"on": MOVE, "state": "absent", "remove_map": True}


def watched(cloud, *names):
    """Also a client that sends no SNI."""

    def check():
        assert all(map(cloud.serves, names)), cloud.world.log[-1]
        assert cloud.world.site(WEB), cloud.world.log[-1]

    return cloud.watching(check)


def test_there_and_back_with_no_gap(make_cloud):
    cloud = make_cloud(classic())
    records = zone(cloud)
    predicted = ok(cloud, B, A, C, on=MOVE, check=True)
    assert (predicted.diffs[0]["after"]["proxy web"], cloud.writes) == ("the map shop", [])
    with watched(cloud, A, B):
        moved = ok(cloud, B, A, C, on=MOVE)
        assert (moved["added"], cloud.serves(C), written(cloud)[-1]) == ([B, A, C], True, "POST setCertificateMap")
        assert cloud.writes[-1]["time"] - cloud.writes[-2]["time"] >= 60
        assert entries(cloud) == {A: [A], B: [B], C: [C], "PRIMARY": [A]}
        assert len(proxy(cloud)["sslCertificates"]) == 2
        assert not ok(cloud, B, A, C, on=MOVE)["changed"]

        refused = role(cloud, **BACK)
        assert (refused["reason"], C in refused["msg"], cloud.writes) == ("no_classic_certificate", True, [])
        assert ok(cloud, A, C, **BACK, check=True).diffs[0]["before"]["map shop"] == "present"
        ok(cloud, A, C, **BACK)
        assert not ok(cloud, A, C, **BACK)["changed"]
    assert "certificateMap" not in proxy(cloud)
    assert (zone(cloud), held(cloud, "certificates"), held(cloud, "dnsAuthorizations")) == (records, {}, {})
    assert list(held(cloud, "certificateMaps")) == ["sites"]


def test_a_listed_wildcard_takes_over_the_names_under_it(make_cloud):
    cloud = make_cloud(classic())
    with watched(cloud, A, B):
        ok(cloud, STAR, on=MOVE)
    assert entries(cloud) == {STAR: [STAR], "PRIMARY": [STAR]}


@pytest.mark.parametrize("purge", [False, True])
def test_a_classic_name_that_is_not_listed_is_refused_by_name(make_cloud, purge):
    cloud = make_cloud(classic())
    result = role(cloud, A, C, on=MOVE, purge=purge, on_unready="report")
    assert (result["reason"], B in result["msg"], cloud.writes) == ("classic_name_unlisted", True, [])


def test_a_classic_name_that_appears_during_the_run_stops_the_switch(make_cloud):
    cloud = make_cloud(classic())
    late = {"name": "web", "certificates": ["first", "second", "late"], "addresses": [WEB]}
    cloud.world.later(50, lambda: add(cloud, certificates=[{"name": "late", "domains": [C]}], proxies=[late]))
    assert role(cloud, A, B, on=MOVE)["reason"] == "classic_name_unlisted"
    assert "certificateMap" not in proxy(cloud)


def test_a_classic_name_that_cannot_be_issued_keeps_the_map_off(make_cloud):
    cloud = make_cloud(classic('b CAA 0 issue ";"'))
    result = role(cloud, A, B, on=MOVE)
    assert (result["reason"], reasons(result)[A], result["serving"]) == ("caa_forbids", "not_attached", [A, B])
    assert "certificateMap" not in proxy(cloud)


def test_a_primary_entry_for_another_site_is_refused(make_cloud):
    maps = [{"name": "shop", "entries": [{"name": "primary", "certificates": ["other"]}]}]
    cloud = make_cloud(classic(certificates=[{"name": "other", "domains": [C], "managed": False}], maps=maps))
    assert (role(cloud, A, B, on=MOVE)["reason"], cloud.writes) == ("primary_mismatch", [])


def test_the_primary_entry_passes_on_when_its_name_goes(make_cloud):
    cloud = make_cloud(classic())
    ok(cloud, A, B, on=MOVE)
    with watched(cloud, B):
        assert ok(cloud, A, on=MOVE, state="absent")["removed"] == [A]
    assert (entries(cloud), len(held(cloud, "certificates"))) == ({B: [B], "PRIMARY": [B]}, 1)


def test_clients_without_sni_keep_every_name_of_the_first_certificate(make_cloud):
    cloud = make_cloud(classic(f"c A {WEB}", first={"domains": [A, B, C]}))
    assert f"{A}, {B}, {C}" in ok(cloud, A, B, C, on=MOVE, check=True).diffs[0]["after"].values()
    with watched(cloud, A):
        ok(cloud, A, B, C, on=MOVE)
        assert (entries(cloud), "certificateMap" in proxy(cloud)) == (
            {A: [A], B: [B], C: [C], "PRIMARY": [A, B, C]},
            True,
        )
        assert not ok(cloud, A, B, C, on=MOVE, purge=True)["changed"]
        assert ok(cloud, A, B, on=MOVE, purge=True)["removed"] == [C]
        assert (entries(cloud)["PRIMARY"], len(held(cloud, "certificates"))) == ([A, B], 3)
        assert sorted(each["domain"] for each in held(cloud, "dnsAuthorizations").values()) == [A, B]
        assert not [line for line in zone(cloud) if C in line]
        ok(cloud, **BACK)
    assert (held(cloud, "certificates"), held(cloud, "dnsAuthorizations")) == ({}, {})


def test_the_map_stays_off_until_the_certificate_for_clients_without_sni_is_issued(make_cloud):
    cloud = make_cloud(classic(first={"domains": [A, B]}))
    role(cloud, A, B, on=MOVE, wait=False)
    while len(entries(cloud)) < 2:
        cloud.clock.sleep(10)
        with cloud.killed_after(1):
            role(cloud, A, B, on=MOVE, wait=False)
    cloud.load({"google_certificate_manager": [{"setbacks": ["FAILED"]}]})
    result = role(cloud, A, B, on=MOVE)
    assert (result["failed"], "Google gave up" in result["msg"], "certificateMap" in proxy(cloud)) == (
        True,
        True,
        False,
    )
    ok(cloud, A, B, on=MOVE)
    assert (entries(cloud)["PRIMARY"], len(held(cloud, "certificates"))) == ([A, B], 3)


def test_the_names_that_a_primary_entry_of_the_user_lacks_are_named(make_cloud):
    maps = [{"name": "shop", "entries": [{"name": "primary", "certificates": ["own"]}]}]
    own = [{"name": "own", "domains": [A], "managed": False}]
    cloud = make_cloud(classic(first={"domains": [A, B]}, certificates=own, maps=maps))
    assert f"without SNI get no valid certificate for {B}." in str(ok(cloud, A, B, on=MOVE, check=True).warnings)


@pytest.mark.parametrize("right", ["certmapentries.create", "certs.use", "certmaps.use"])
def test_a_right_that_is_needed_after_issuance_is_missed_before_any_write(make_cloud, right):
    cloud = make_cloud(classic() | {"google_iam": {"denied": [f"*.{right}"]}})
    result = role(cloud, A, B, on=MOVE)
    assert (result["reason"], right in result["msg"], cloud.writes) == ("forbidden", True, [])


def test_a_right_that_a_condition_may_grant_is_a_warning(make_cloud):
    cloud = make_cloud(classic() | {"google_iam": {"denied": ["*.setCertificateMap"]}})
    assert "compute.targetHttpsProxies.setCertificateMap" in str(ok(cloud, A, B, on=MOVE, check=True).warnings)


def test_a_run_goes_on_where_rights_cannot_be_tested(make_cloud):
    cloud = make_cloud(classic() | {"google_resource_manager": {"enabled": False}})
    assert ok(cloud, A, B, on=MOVE, wait=False)["changed"]
    assert [each["status"] for each in cloud.requests if "testIam" in each["path"]] == [403]


def test_a_map_stays_whole_for_an_ssl_proxy_that_the_caller_cannot_list(make_cloud):
    cloud = make_cloud(classic())
    ok(cloud, A, B, on=MOVE)
    add(cloud, proxies=[{"name": "mail", "kind": "ssl", "certificate_map": "shop", "addresses": ["203.0.113.30"]}])
    cloud.load({"google_iam": {"denied": ["compute.targetSslProxies.list"]}})
    result = role(cloud, **BACK)
    assert (result["reason"], "mail" in result["msg"], cloud.writes) == ("map_in_use", True, [])


def test_a_failed_renewal_for_clients_without_sni_is_told(make_cloud):
    cloud = make_cloud(classic(first={"domains": [A, B]}))
    ok(cloud, A, B, on=MOVE)
    certificates = cloud.world.service(CertificateManager).projects["sandbox-project"].all("certificates")
    next(each for each in certificates if len(each.domains) == 2).failures = {
        B: {"state": "FAILED", "failureReason": "CAA"}
    }
    assert f"failed to renew for {B}." in str(ok(cloud, A, B, on=MOVE).warnings)


def test_a_name_that_classic_still_serves_keeps_its_address(make_cloud):
    cloud = make_cloud(classic())
    ok(cloud, A, B, on=MOVE, wait=False)
    with serving(cloud, A, B):
        ok(cloud, A, B, on=MOVE, state="absent")
    assert zone(cloud) == [f"{A} A {WEB}", f"{B} A {WEB}"]


def test_an_expired_classic_certificate_is_no_way_back(make_cloud):
    cloud = make_cloud(classic(first={"days_left": 1}))
    ok(cloud, A, B, on=MOVE)
    cloud.clock.sleep(2 * 86400)
    assert (role(cloud, **BACK)["reason"], cloud.writes) == ("no_classic_certificate", [])


def test_a_map_that_the_front_ends_do_not_serve_is_detached_again(make_cloud, monkeypatch):
    cloud = make_cloud(classic())
    monkeypatch.setattr(certmap_issuer, "served", lambda *_where: None)
    result = role(cloud, A, B, on=MOVE)
    cloud.clock.sleep(40)
    assert (result["reason"], cloud.serves(A), cloud.serves(B)) == ("certificate_not_served", True, True)


@pytest.mark.parametrize("drain_time", [0, 40])
def test_the_map_returns_if_the_classic_certificates_do_not_take_over(make_cloud, monkeypatch, drain_time):
    cloud = make_cloud(classic())
    ok(cloud, A, B, on=MOVE)
    site = cloud.world.site
    web = proxy_object(cloud)
    monkeypatch.setattr(cloud.world, "site", lambda name, via=None: site(name, via) if web.map_link else None)
    result = role(cloud, **BACK, drain_time=drain_time)
    assert (result["reason"], "attached again" in result["msg"]) == ("certificate_not_served", True)
    cloud.clock.sleep(40)
    assert (cloud.serves(A), len(entries(cloud))) == (True, 3)


def test_a_later_run_fails_if_the_classic_certificates_did_not_take_over(make_cloud, monkeypatch):
    cloud = make_cloud(classic())
    ok(cloud, A, B, on=MOVE)
    assert ok(cloud, **BACK, wait=False)["phase"] == "draining"
    cloud.clock.sleep(60)
    monkeypatch.setattr(cloud.world, "site", lambda name, via=None: None)
    assert (role(cloud, **BACK, wait=False)["reason"], cloud.writes) == ("certificate_not_served", [])


def test_an_entry_that_serves_the_wrong_certificate_gives_the_name_back_to_the_wildcard(make_cloud, monkeypatch):
    cloud = make_cloud(classic())
    ok(cloud, STAR, on=MOVE)
    real, wrong = certmap_issuer.served, cloud.world.issue("wrong.test")

    def served(project, path, name):
        own = any(entry.hostname == name for entry in project.all("certificateMapEntries"))
        return wrong if own else real(project, path, name)

    monkeypatch.setattr(certmap_issuer, "served", served)
    assert (role(cloud, A, on=MOVE)["reason"], cloud.serves(A)) == ("certificate_mismatch", True)


def test_a_schedule_of_runs_that_never_wait_gets_there(make_cloud):
    cloud = make_cloud(classic())
    phases = []
    with watched(cloud, A, B):
        while "done" not in phases and len(phases) < 10:
            began = cloud.clock.now
            phases.append(ok(cloud, A, B, on=MOVE, wait=False)["phase"])
            assert cloud.clock.now - began < 15
            cloud.clock.sleep(40)
    assert list(dict.fromkeys(phases)) == ["issuing", "settling", "done"]


@pytest.mark.parametrize("first", [[A], [A, B]])
def test_killed_after_every_write_there_and_back(make_cloud, first):
    """Each run makes one write and dies, so the next begins at every point."""
    cloud = make_cloud(classic(first={"domains": first}))
    records = zone(cloud)
    with watched(cloud, A, B):
        for options, least in (({"domains": [A, B], "on": MOVE}, 10), (BACK, 10)):
            for runs in itertools.count():
                with cloud.killed_after(1) as killed:
                    ok(cloud, **options)
                if not killed:
                    break
                assert runs < 30
                cloud.clock.sleep(1)
            assert runs >= least
    assert (zone(cloud), held(cloud, "certificates"), held(cloud, "dnsAuthorizations")) == (records, {}, {})
