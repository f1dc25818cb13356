"""Green means up, and doubt removes nothing: on Container Apps."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_apps import ContainerApps
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.container_apps import APP, FQDN, IP, SCENARIO, by_name, certificates, entries, point, run_role

WWW, KEPT = "www.example.com", "neighbour.example.net"
OLD = b"server 192.0.2.1\n"


@pytest.fixture
def cloud(make_cloud):
    cloud = make_cloud(SCENARIO)
    cloud.load({"servers": [{"address": "192.0.2.1", "names": ["example.com", "*.example.com"]}]})
    point(cloud, KEPT, zone="example.net")
    return cloud


def zone(cloud, *lines):
    cloud.load({"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": list(lines)}]})


def environment(cloud, **more):
    cloud.load({"container_apps": {"environments": [{"name": "main", "resource_group": "platform", **more}]}})


def sets(cloud):
    return cloud.state()["azure_dns"]["dns/example.com"].keys() - {"@ SOA", "@ NS", "@ TXT"}


def test_takeover_now_moves_nothing_until_the_app_holds_the_name(cloud):
    zone(cloud, "www A 192.0.2.1")
    cloud.fault(method="PATCH", path="containerApps", status=403, times=-1)
    assert run_role(cloud, domains=[WWW], dns="azure", dns_takeover="now")["reason"] == "forbidden"
    cloud.clock.sleep(10)
    assert cloud.visit(WWW).body == OLD


def test_a_subdomain_on_an_a_record_is_served_but_will_not_renew(cloud):
    run_role(cloud, domains=[WWW], dns="azure")
    cloud.ok("azure_dns_records", records=[{"name": WWW, "type": "A", "value": IP}], overwrite=True)
    cloud.clock.sleep(10)
    result = run_role(cloud, domains=[WWW], dns="azure", validation="http")
    assert (by_name(result)[WWW], result["serving"], cloud.writes) == (("failed", "cname_indirect"), [WWW], [])
    assert "only for a record straight to it" in result["msg"]
    assert run_role(cloud, domains=[WWW], dns="azure", dns_takeover="after_certificate")["ready"] == [WWW]
    assert cloud.world.service(PublicDns).cname(WWW) == FQDN


def test_a_name_that_serves_does_not_hold_up_a_purge(cloud):
    run_role(cloud, domains=[WWW], dns="azure")
    cloud.load({"dns": {"example.net": ['@ CAA 0 issue "letsencrypt.org"']}})
    result = run_role(cloud, domains=[KEPT], dns="azure", purge=True, on_unready="report")
    assert (by_name(result)[KEPT], result["serving"], result["removed"]) == (("failed", "caa_forbids"), [KEPT], [WWW])


def test_purge_wait_false_removes_a_leaver_while_a_customer_is_late(cloud):
    options = {"domains": ["late.example.org"], "purge": True, "wait": False, "on_unready": "report"}
    assert run_role(cloud, **options)["removed"] == []
    assert run_role(cloud, **options, purge_wait=False)["removed"] == [KEPT]


def test_a_null_entry_stops_a_purge_and_a_blank_one_does_not(cloud):
    assert run_role(cloud, domains=[WWW, None], dns="azure", purge=True)["reason"] == "invalid_input"
    cloud.fails("containerapp_custom_domain", "invalid_input", **APP, domains=[WWW, None], purge=True)
    assert not run_role(cloud, domains=[KEPT, " "], purge=True)["failed"]


@pytest.mark.parametrize("name", [WWW, "example.com"])
def test_absent_removes_the_records_of_a_run_cut_short(cloud, name):
    cloud.fault(method="PATCH", path="containerApps", status=403)
    assert run_role(cloud, domains=[name], dns="azure")["failed"]
    assert len(sets(cloud)) == 2
    assert run_role(cloud, domains=[name], dns="azure", state="absent")["changed"]
    assert not sets(cloud)


def test_absent_keeps_a_certificate_that_we_did_not_make_for_a_name_that_we_never_held(cloud):
    environment(cloud, managed_certificates=[{"name": "portal", "subject": WWW}])
    assert not run_role(cloud, domains=[WWW], state="absent")["changed"]
    assert "portal" in certificates(cloud)


@pytest.mark.parametrize("holder", ["app", "route"])
def test_what_an_unseen_app_or_route_needs_stays(cloud, holder):
    run_role(cloud, domains=["example.com"], dns="azure")
    cloud.ok("containerapp_custom_domain", **APP, domains=["example.com"], state="absent")
    held = {"name": "blog", "domains": [{"name": "example.com", "binding": "Auto"}]}
    if holder == "app":
        cloud.load({"container_apps": {"apps": [held | {"resource_group": "press", "environment": "main"}]}})
    else:
        environment(cloud, routes=[held])
    assert run_role(cloud, domains=["example.com"], dns="azure")["reason"] == "held_by_other_app"
    cloud.fault(path=r"Microsoft.App/containerApps\?|httpRouteConfigs", status=403, times=-1)
    assert not run_role(cloud, domains=["example.com"], dns="azure", state="absent")["changed"]
    assert not cloud.ok("containerapp_managed_cert", **APP, domains=["example.com"], state="absent")["changed"]
    assert cloud.visit("example.com").body == b"container app blog\n"


def test_a_key_vault_certificate_is_tried_before_it_replaces_one_in_use(cloud):
    environment(cloud, certificates=[{"name": "mine", "names": [WWW]}])
    run_role(cloud, domains=[WWW], dns="azure", certificate="mine")
    secrets = {"wrong": ["blog.example.com"], "right": [WWW]}
    reader = "33333333-3333-3333-3333-333333333333"
    cloud.load(
        {"key_vault": [{"name": "certs", "resource_group": "prod", "certificates": secrets, "readers": [reader]}]}
    )
    held, url = set(certificates(cloud)), "https://certs.vault.azure.net/secrets"

    def served():
        assert cloud.serves(WWW)

    with cloud.watching(served):
        link = {**APP, "name": "mine"}
        cloud.fails("containerapp_certificate", "certificate_mismatch", **link, key_vault_secret_id=f"{url}/wrong")
        with cloud.killed_after(1):
            cloud.run("containerapp_certificate", **link, key_vault_secret_id=f"{url}/right")
        assert cloud.ok("containerapp_certificate", **link, key_vault_secret_id=f"{url}/right")["changed"]
    assert set(certificates(cloud)) == held


def test_a_binding_that_shows_a_wrong_certificate_is_undone_and_fails_again(cloud):
    run_role(cloud, domains=[WWW], dns="azure")
    before = entries(cloud)
    environment(cloud, certificates=[{"name": "mine", "names": [WWW]}])
    (home,) = cloud.world.service(ContainerApps).environments.values()
    next(each for each in home.certificates.values() if each.name == "mine").leaf = cloud.world.issue("other.example")
    for _run in range(2):
        result = run_role(cloud, domains=[WWW], dns="azure", certificate="mine")
        assert (result["reason"], entries(cloud), cloud.serves(WWW)) == ("certificate_mismatch", before, True)
    assert run_role(cloud, domains=[WWW], dns="azure", certificate="mine", visit=False)["ready"] == [WWW]


def test_no_connection_proves_nothing_and_a_run_that_writes_nothing_visits_nothing(cloud):
    cloud.load({"servers": [{"address": IP, "names": ["x.test"], "silent": True}]})
    result = run_role(cloud, domains=[WWW], dns="azure")
    assert (result["ready"], cloud.visited) == ([WWW], [IP])
    assert f"The certificate of {WWW} could not be checked" in result.warnings[0]
    assert (run_role(cloud, domains=[WWW], dns="azure").warnings, cloud.visited) == ([], [IP])


def test_one_list_mixes_our_zones_with_customers(cloud):
    cloud.load({"dns": {"example.org": ["shop A 192.0.2.1", "asuid.shop TXT other", "@ TXT v=spf1"]}})
    names = [WWW, "shop.example.org", "example.org"]
    result = run_role(cloud, domains=names, dns="azure", dns_fallback="external", wait_timeout=200, on_unready="report")
    assert [status for status, _reason in by_name(result).values()] == ["live", "waiting_for_dns", "waiting_for_dns"]
    assert sets(cloud) == {"www CNAME", "asuid.www TXT"}
    live, shop, apex = result["domains"]
    add, now = (list(map(str.split, part.splitlines())) for part in shop["instructions"].split(":\n")[1:])
    assert [row[:2] for row in add if row[1:2] in (["TXT"], ["CNAME"])] == [["asuid.shop", "TXT"]]
    assert ["asuid.shop", "TXT", "other"] in now
    assert ["@", "A", IP] in map(str.split, apex["instructions"].splitlines())
    assert "instructions" not in live
    assert result.artifact["prod/shop"]["pending"]["example.org"]["instructions"] == apex["instructions"]


@pytest.mark.parametrize(
    ("ours", "old_hosts", "takeover", "reason"),
    [
        ("letsencrypt.org", "digicert.com", "now", "caa_forbids"),
        ("letsencrypt.org", "digicert.com", "after_certificate", "caa_forbids"),
        ("digicert.com", "letsencrypt.org", "after_certificate", "caa_forbids"),
        ("digicert.com", "letsencrypt.org", "now", "ok"),
    ],
)
def test_caa_is_judged_for_the_issue_and_for_the_renewals(cloud, ours, old_hosts, takeover, reason):
    zone(cloud, f'@ CAA 0 issue "{ours}"', "www CNAME old.example.net")
    cloud.load({"dns": {"example.net": ["old A 192.0.2.1", f'old CAA 0 issue "{old_hosts}"']}})
    result = run_role(cloud, domains=[WWW], dns="azure", dns_takeover=takeover)
    assert (by_name(result)[WWW][1], cloud.visit(WWW).body == OLD) == (reason, reason != "ok")


@pytest.mark.parametrize("listed", [False, True])
def test_an_alias_of_the_apex_is_never_dragged_to_an_app_that_does_not_serve_it(cloud, listed):
    zone(cloud, "@ A 192.0.2.1", "www CNAME example.com")
    cloud.load({"container_apps": {"issuance": {WWW: 400}}})

    def served():
        assert cloud.serves(WWW)

    with cloud.watching(served):
        names = ["example.com", WWW][: 1 + listed]
        result = run_role(cloud, domains=names, dns="azure", dns_takeover="after_certificate")
        cloud.clock.sleep(10)
    assert (result["ready"], result.get("reason")) == ((names, None) if listed else ([], "alias_follows"))


def test_someone_elses_wildcard_is_kept_by_a_record_in_the_list_handed_over(cloud):
    cloud.load({"dns": {"example.org": ["* A 192.0.2.1"]}})
    options = {"dns_takeover": "after_certificate", "wait": False, "on_unready": "report"}
    result = run_role(cloud, domains=["shop.example.org"], **options)
    link = "lastmile-pin-v2.example.org"
    assert {"name": "shop.example.org", "type": "CNAME", "value": link} in result["records"]
    assert ["shop", "CNAME", link] in map(str.split, result["domains"][0]["instructions"].splitlines())


def test_absent_leaves_the_record_of_a_name_that_another_apps_wildcard_serves(cloud):
    environment(cloud, certificates=[{"name": "any", "names": ["*.example.com"]}])
    blog = {"name": "blog", "resource_group": "press", "environment": "main"}
    cloud.load({"container_apps": {"apps": [blog | {"domains": [{"name": "*.example.com", "certificate": "any"}]}]}})
    zone(cloud, f"www A {IP}")
    assert (run_role(cloud, domains=[WWW], dns="azure", state="absent")["changed"], cloud.serves(WWW)) == (False, True)


def test_a_removal_that_fails_is_not_reported_as_done(cloud):
    cloud.fault(method="PATCH", status=403)
    result = run_role(cloud, domains=[KEPT], state="absent")
    assert (result["reason"], result["ready"], result["removed"]) == ("forbidden", [], [])
    assert by_name(result) == {KEPT: ("issuing", "leaving")}


def test_purge_wait_false_removes_before_it_waits(cloud):
    began = cloud.clock.now
    result = run_role(cloud, domains=["late.example.org"], purge=True, purge_wait=False, wait_timeout=100)
    assert (result["removed"], by_name(result)[KEPT][0], cloud.writes[0]["time"] - began < 5) == (
        [KEPT],
        "absent",
        True,
    )


def test_a_run_that_waits_for_no_owner_still_outlasts_a_failed_look_up(cloud):
    point(cloud, "a.example.org")
    broken = cloud.world.service(PublicDns).broken
    broken.add("a.example.org")
    cloud.world.later(20, broken.clear)
    result = run_role(cloud, domains=["a.example.org", "late.example.org"], wait_for_owners=False, on_unready="report")
    assert (result["added"], cloud.clock.now - cloud.world.log[0]["time"] < 200) == (["a.example.org"], True)


def test_a_name_under_a_siblings_wildcard_comes_here_in_one_write_with_a_stored_certificate(cloud):
    environment(cloud, certificates=[{"name": "any", "names": ["*.example.com"]}])
    blog = {"name": "blog", "resource_group": "press", "environment": "main"}
    cloud.load({"container_apps": {"apps": [blog | {"domains": [{"name": "*.example.com", "certificate": "any"}]}]}})
    zone(cloud, f"* CNAME {FQDN.replace('shop', 'blog')}")

    def is_served():
        assert cloud.serves(WWW)

    with cloud.watching(is_served):
        assert run_role(cloud, domains=[WWW], dns="azure")["reason"] == "points_elsewhere"
        assert run_role(cloud, domains=[WWW], dns="azure", certificate="any")["added"] == [WWW]
    assert cloud.visit(WWW).body == b"container app shop\n"
