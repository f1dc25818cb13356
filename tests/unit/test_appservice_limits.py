"""What App Service itself limits: rights on the plan, old Flex Consumption apps, IP-based bindings, short lists."""

import pytest

from tests.support.app_service import (
    APEX,
    APP,
    FQDN,
    OLD_HOST,
    PROOF,
    SHOP,
    WWW,
    add_app,
    pem,
    role,
    scenario,
    up,
    zone,
)

SNI, OWN_ADDRESS = f"sni.{FQDN}", "203.0.113.77"


@pytest.mark.parametrize(("on_plan", "moves"), [([], False), (["read", "join/action"], False), (["write"], True)])
def test_a_record_moves_only_with_the_right_on_the_plan(make_cloud, on_plan, moves):
    cloud = make_cloud(scenario(f"www A {OLD_HOST}"))
    actions = ["Microsoft.Web/sites/*", "Microsoft.Web/certificates/*", "Microsoft.Network/*"]
    cloud.load({"azure_iam": {"grants": [{"actions": actions + [f"Microsoft.Web/serverfarms/{a}" for a in on_plan]}]}})
    result = role(cloud, WWW, dns_takeover="now")
    assert (result["failed"], bool(cloud.writes), cloud.serves(WWW)) == (not moves, moves, True)
    assert moves or "serverfarms/write" in result["msg"]


def test_an_old_flex_app_is_refused_a_certificate_before_any_write(make_cloud):
    cloud = make_cloud(scenario(f"www A {OLD_HOST}"))
    cloud.load({"function_apps": [{"name": "orders", "resource_group": "web", "plan": "flex"}]})
    add_app(cloud, "orders", site_certificates=False)
    with cloud.measuring():
        assert role(cloud, WWW, app="orders", dns_takeover="now")["reason"] == "plan_unsupported"
        cloud.fails(
            "appservice_certificate", "plan_unsupported", **APP | {"app": "orders"}, name="o", pem=pem(cloud, WWW)
        )
    assert not cloud.writes


def with_ip_binding(make_cloud, *records, covers=(SHOP,), domains=None):
    own = [{"name": "own", "names": list(covers)}]
    bound = {SHOP: "own", **(domains or {})}
    return make_cloud(
        scenario(f"shop CNAME {FQDN}", *records, certificates=own, domains=bound, ip_based={SHOP: OWN_ADDRESS})
    )


def test_a_new_name_beside_an_ip_based_binding_goes_by_sni_and_its_record_goes_with_it(make_cloud):
    cloud = with_ip_binding(make_cloud)
    assert role(cloud, WWW, SHOP)["ready"] == [WWW, SHOP]
    assert (cloud.serves(WWW), cloud.serves(SHOP), [SNI in line for line in zone(cloud)].count(True)) == (True, True, 1)
    assert not role(cloud, WWW, SHOP, dns_takeover="now")["changed"]
    assert role(cloud, WWW, state="absent")["removed"] == [WWW]
    assert [line for line in zone(cloud) if "www" in line] == []


def test_a_name_that_meets_the_ip_based_certificate_is_not_live(make_cloud):
    cloud = with_ip_binding(make_cloud, f"www CNAME {FQDN}", domains={WWW: "managed"})
    assert not cloud.serves(WWW)
    refused = role(cloud, WWW)
    assert (refused["reason"], SNI in refused["msg"]) == ("cname_indirect", True)
    assert (role(cloud, WWW, dns_takeover="after_certificate")["ready"], cloud.serves(WWW)) == ([WWW], True)


def test_a_name_that_the_ip_based_certificate_covers_keeps_its_record(make_cloud):
    cloud = with_ip_binding(make_cloud, f"www CNAME {FQDN}", covers=[f"*.{APEX}"], domains={WWW: "own"})
    result = role(cloud, WWW, dns_takeover="now")
    assert (result["ready"], result["changed"], cloud.serves(WWW)) == ([WWW], False, True)


def test_a_certificate_that_azure_will_not_issue_through_sni_fails_the_name(make_cloud):
    cloud = with_ip_binding(make_cloud, f"www CNAME {SNI}", f"asuid.www {PROOF}")
    cloud.load({"switches": {"web_sni_alias_not_validated": True}})
    result = role(cloud, WWW, wait_timeout=60)
    assert (result["failed"], result["ready"], cloud.serves(SHOP)) == (True, [], True)


def test_an_expired_certificate_that_the_list_leaves_out_is_found(make_cloud):
    cloud = make_cloud(
        scenario(f"www CNAME {FQDN}", domains={WWW: "managed"}, days_left=-2, switches=["web_certificates_unlisted"])
    )
    with up(cloud):
        assert cloud.ok("appservice_domain_info", **APP, domains=[WWW])["domains"][0]["reason"] == "certificate_expired"
        assert role(cloud, WWW)["reason"] == "certificate_expired"


def test_a_listed_origin_that_is_stored_as_no_browser_sends_it_is_respelt(make_cloud):
    cloud = make_cloud(scenario(cors={"allowedOrigins": ["https://A.example/", "https://b.example/"]}))
    task = {**APP, "allowed_origins": ["https://a.example"], "purge_origins": False}
    first = cloud.ok("appservice_cors", **task)
    assert first["cors"]["allowed_origins"] == ["https://a.example", "https://b.example/"]
    assert first["diff"]["before"] != first["diff"]["after"]
    assert not cloud.ok("appservice_cors", **task)["changed"]
