"""take_from between any two front ends. Moves within Container Apps are in test_containerapp_moves.py."""

import itertools
import json
import os

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput
from ansible_collections.lastmile.cloud.plugins.module_utils._https.places import Place, Platform, parse_places
from tests.support.acme import SETTINGS
from tests.support.moves import APEX, HOMES, OTHER, SCENARIO, WWW, never_refused

# One of each platform, to one of each in another subscription, and a slot.
PAIRS = [*itertools.product(("shop", "portal", "edge", "sites"), ("blog", "desk", "door", "pages")), ("slot", "shop")]


def live_on(make_cloud, home, names=(WWW,), ttl=None):
    cloud = make_cloud(SCENARIO)
    result = HOMES[home].run(cloud, names)
    assert result["ready"] == list(names), result.get("msg")
    if ttl:
        record = next(filter(lambda each: each["name"] == WWW, result["domains"][0]["records"]))
        record = f"www {ttl} {record['type']} {record['value']}"
        cloud.load({"azure_dns": [{"name": APEX, "resource_group": "dns", "records": [record]}]})
    cloud.clock.sleep(60)
    return cloud


def move(cloud, old, new, names=(WWW,), **options):
    return HOMES[new].run(cloud, names, take_from=[HOMES[old].id], **options)


@pytest.mark.parametrize(("old", "new"), PAIRS)
def test_no_visitor_is_refused_and_the_old_host_is_cleaned_up(make_cloud, old, new):
    names = [APEX, WWW]
    cloud = live_on(make_cloud, old, names)
    planned = move(cloud, old, new, names, check=True)
    assert (planned["added"], cloud.writes) == (names, [])
    assert {each["moving_from"] for each in planned["domains"]} == {HOMES[old].id}
    with never_refused(cloud, *names):
        result = move(cloud, old, new, names)
    assert (result["failed"], result["added"]) == (False, names), result.get("msg")
    assert [(HOMES[old].serves(cloud, name), HOMES[new].serves(cloud, name)) for name in names] == [(False, True)] * 2
    assert (move(cloud, old, new, names)["changed"], cloud.writes) == (False, [])
    assert HOMES[old].run(cloud, names, state="absent", dns="external")["changed"] is False


@pytest.mark.parametrize(("old", "new"), [("shop", "desk"), ("portal", "door"), ("edge", "pages"), ("sites", "desk")])
def test_a_long_ttl_is_noted_in_the_cloud_and_a_later_run_cleans_up(make_cloud, old, new):
    cloud = live_on(make_cloud, old, ttl=7200)
    with never_refused(cloud, WWW):
        (entry,) = move(cloud, old, new)["domains"]
        assert (entry["status"], entry["moving_from"]) == ("live", HOMES[old].id)
        assert 7100 < entry["kept_until"] - cloud.clock.now <= 7201
        cloud.clock.sleep(5000)
        assert (move(cloud, old, new)["changed"], HOMES[old].serves(cloud)) == (False, True)
        cloud.clock.sleep(2300)
        assert (move(cloud, old, new, check=True)["changed"], cloud.writes) == (True, [])
        last = move(cloud, old, new)
    assert "moving_from" not in last["domains"][0]
    assert f"Taken off the old host: {WWW}." in last.text
    assert not HOMES[old].serves(cloud)
    assert "lm1-release" not in json.dumps(cloud.state())


@pytest.mark.parametrize(("old", "new"), [("portal", "door"), ("edge", "pages"), ("sites", "desk")])
def test_a_move_that_is_killed_at_any_write_refuses_nobody_and_is_finished(make_cloud, old, new):
    for writes in itertools.count(1):
        cloud = live_on(make_cloud, old)
        with never_refused(cloud, WWW):
            with cloud.killed_after(writes) as killed:
                move(cloud, old, new)
            if not killed:
                break
            assert move(cloud, old, new)["ready"] == [WWW]
            cloud.clock.sleep(3700)
            assert move(cloud, old, new)["ready"] == [WWW]
        assert (HOMES[old].serves(cloud), HOMES[new].serves(cloud)) == (False, True)
    assert writes > 3


@pytest.mark.parametrize("switch", ["app_patch_replaces_tags", "app_patch_ignores_null_tags"])
def test_a_container_app_lets_go_whatever_azure_makes_of_a_null_tag(make_cloud, switch):
    cloud = live_on(make_cloud, "shop", ttl=7200)
    cloud.world.switches[switch] = True
    move(cloud, "shop", "desk")
    cloud.clock.sleep(7300)
    result = move(cloud, "shop", "desk")
    assert (result["failed"], result.warnings, HOMES["shop"].serves(cloud)) == (False, [], False), result.get("msg")
    assert (move(cloud, "shop", "desk")["changed"], cloud.writes) == (False, [])


def test_runs_that_never_wait_finish_a_move_and_leave_nothing_in_the_map(make_cloud):
    cloud = make_cloud(SCENARIO.replace("[203.0.113.41]", '[203.0.113.41, "2001:db8::41"]'))
    HOMES["sites"].run(cloud, [APEX])
    with never_refused(cloud, APEX):
        for _run in range(4):
            assert not move(cloud, "sites", "desk", [APEX], wait=False)["failed"]
            cloud.clock.sleep(200)
    assert "lm-example" not in json.dumps(cloud.state()["google_certificate_manager"])


@pytest.mark.parametrize("home", ["shop", "slot", "edge", "sites"])
def test_naming_the_front_end_itself_or_one_that_is_gone_changes_nothing(make_cloud, home):
    cloud = live_on(make_cloud, home)
    result = HOMES[home].run(cloud, take_from=[HOMES[home].id, f"{HOMES[home].id}-gone"])
    assert (result["failed"], cloud.writes) == (False, [])
    assert "does not exist" in result.warnings[0]


def test_a_name_that_moved_back_gets_its_whole_ttl_again(make_cloud):
    cloud = live_on(make_cloud, "shop", ttl=7200)
    move(cloud, "shop", "desk")
    move(cloud, "desk", "shop", wait=False)
    cloud.clock.sleep(8000)
    move(cloud, "shop", "desk", dns="external", wait=False)
    assert "lm1-release" not in json.dumps(cloud.state()["container_apps"])


def test_a_name_that_is_pointed_back_during_the_wait_stays_on_its_old_host(make_cloud):
    cloud = live_on(make_cloud, "portal", ttl=200)
    old = {"azure_dns": [{"name": APEX, "resource_group": "dns", "records": ["www CNAME portal.azurewebsites.net"]}]}
    cloud.world.later(150, lambda: cloud.load(old))
    move(cloud, "portal", "desk", wait_timeout=250)
    assert cloud.visit(WWW).body == b"web app portal\n"


@pytest.mark.parametrize(("old", "new"), [("shop", "portal"), ("portal", "blog")])
def test_a_move_uses_acme_where_that_is_set(make_cloud, old, new):
    cloud = live_on(make_cloud, old)
    assert "caveat" not in move(cloud, old, new, acme=SETTINGS, check=True)["domains"][0]
    with never_refused(cloud, WWW):
        result = move(cloud, old, new, acme=SETTINGS)
    assert (result["added"], HOMES[old].serves(cloud)) == ([WWW], False), result.get("msg")
    assert "_dnsauth" not in json.dumps(cloud.state()["azure_dns"])


def test_acme_does_not_take_the_record_that_the_old_map_renews_by(make_cloud):
    cloud = live_on(make_cloud, "sites")
    with never_refused(cloud, WWW):
        assert move(cloud, "sites", "portal", acme=SETTINGS)["reason"] == "record_conflict"
        (entry,) = HOMES["sites"].run(cloud, check=True)["domains"]
        cloud.ok(
            "azure_dns_records", records=[each for each in entry["records"] if each["name"] != WWW], state="absent"
        )
        cloud.clock.sleep(400)
        assert move(cloud, "sites", "portal", acme=SETTINGS)["added"] == [WWW]


def test_a_move_that_rests_on_an_undocumented_record_says_so(make_cloud):
    cloud = live_on(make_cloud, "portal")
    assert "_dnsauth" in move(cloud, "portal", "shop", check=True)["domains"][0]["caveat"]
    assert "caveat" not in move(cloud, "portal", "desk", check=True)["domains"][0]


@pytest.mark.parametrize(("old", "new"), [("shop", "portal"), ("portal", "slot"), ("portal", "neighbour")])
def test_a_move_that_must_have_a_gap_needs_consent_to_that(make_cloud, old, new):
    names = [APEX, WWW]
    cloud = live_on(make_cloud, old, names)
    refused = move(cloud, old, new, names)
    assert (refused["reason"], refused["serving"], cloud.writes) == ("validation_unsupported", names, [])
    assert "dns_takeover: now" in refused["msg"]
    result = move(cloud, old, new, names, dns_takeover="now")
    assert (result["failed"], result["added"]) == (False, names), result.get("msg")
    title = {"slot": "portal(next)"}.get(new, new)
    assert {cloud.visit(name).body.decode() for name in names} == {f"web app {title}\n"}
    assert (move(cloud, old, new, names)["changed"], cloud.writes) == (False, [])


@pytest.mark.parametrize(
    "fault",
    [
        {"method": "PUT", "path": "neighbour/hostNameBindings", "status": 403},
        {"method": "PUT", "path": "Microsoft.Web/certificates", "status": 400},
        {"method": "PUT", "path": "Microsoft.Web/certificates", "status": 403},
    ],
)
def test_a_name_that_an_app_of_the_same_unit_cannot_serve_goes_back(make_cloud, fault):
    cloud = live_on(make_cloud, "portal")
    cloud.fault(**fault, times=-1)
    assert move(cloud, "portal", "neighbour", dns_takeover="now")["failed"]
    assert cloud.visit(WWW).body == b"web app portal\n"


def test_a_cname_that_a_gateway_cannot_keep_needs_consent_to_the_gap(make_cloud):
    cloud = live_on(make_cloud, "shop")
    assert (move(cloud, "shop", "edge")["reason"], cloud.writes) == ("takeover_not_atomic", [])
    assert move(cloud, "shop", "edge", dns_takeover="now")["added"] == [WWW]


def test_a_site_keeps_the_names_that_do_not_move(make_cloud):
    cloud = live_on(make_cloud, "edge", [APEX, WWW])
    with never_refused(cloud, APEX, WWW):
        assert move(cloud, "edge", "desk")["added"] == [WWW]
    assert (HOMES["edge"].serves(cloud, APEX), HOMES["edge"].serves(cloud, WWW)) == (True, False)


def test_a_listener_that_is_not_ours_is_left_as_it_is(make_cloud):
    cloud = make_cloud(SCENARIO)
    theirs = {"name": "theirs", "resource_group": "prod", "customers": [{"name": "www", "host_names": [WWW]}]}
    zone = {"name": APEX, "resource_group": "dns", "records": ["www 60 A 203.0.113.33"]}
    cloud.load({"application_gateways": [theirs | {"address": "203.0.113.33"}], "azure_dns": [zone]})
    cloud.clock.sleep(60)
    result = HOMES["desk"].run(cloud, take_from=["application_gateway:prod/theirs"], subscription_id=OTHER)
    assert result["reason"] == "points_elsewhere"  # a short form names one in the role's own subscription
    result = HOMES["shop"].run(cloud, take_from=["application_gateway:prod/theirs"])
    assert (result["added"], [each for each in cloud.writes if "theirs" in each["path"]]) == ([WWW], [])
    assert any("theirs keeps" in warning for warning in result.warnings)


def test_the_record_of_a_maps_authorization_goes_with_it(make_cloud):
    cloud = live_on(make_cloud, "sites")
    assert "_acme-challenge" in json.dumps(cloud.state()["azure_dns"])
    move(cloud, "sites", "desk")
    assert "_acme-challenge" not in json.dumps(cloud.state()["azure_dns"])


def test_a_customers_name_stays_on_its_old_host_until_an_hour_after_their_change(make_cloud):
    cloud = live_on(make_cloud, "portal")
    options = {"dns": "external", "wait": False}
    with never_refused(cloud, WWW):
        while (result := move(cloud, "portal", "pages", **options))["ready"] != [WWW]:
            assert result["serving"] == [WWW]
            if result["records"]:
                cloud.ok("azure_dns_records", records=result["records"], overwrite=True, exclusive=True)
            cloud.clock.sleep(30)
        cloud.clock.sleep(3500)
        assert not move(cloud, "portal", "pages", **options)["changed"]
        cloud.clock.sleep(101)
        assert move(cloud, "portal", "pages", **options)["changed"]
    assert not HOMES["portal"].serves(cloud)


def test_the_other_clouds_credentials_may_be_given_as_options(make_cloud, monkeypatch):
    cloud = live_on(make_cloud, "portal")
    secret = os.environ["AZURE_SECRET"]
    monkeypatch.setenv("AZURE_SECRET", "wrong")
    assert move(cloud, "portal", "pages", dns="external", check=True)["reason"] == "bad_credentials"
    assert move(cloud, "portal", "pages", dns="external", check=True, secret=secret)["serving"] == [WWW]


def test_a_record_that_leads_to_a_third_host_is_not_moved(make_cloud):
    cloud = live_on(make_cloud, "shop")
    assert (move(cloud, "portal", "blog")["reason"], cloud.writes) == ("points_elsewhere", [])


def test_an_old_host_that_cannot_let_go_fails_that_name_which_stays_served(make_cloud):
    cloud = live_on(make_cloud, "portal")
    cloud.load({"arm": {"locks": [{"path": "sites/portal"}]}})
    result = move(cloud, "portal", "desk")
    assert (result["failed"], result["serving"]) == (True, [WWW])
    assert "web/portal keeps it" in result["msg"]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (" Portal ", Place(Platform.APP_SERVICE, "", "", "portal")),
        ("web/portal/production", Place(Platform.APP_SERVICE, "", "web", "portal")),
        ("WEB/portal/next/", Place(Platform.APP_SERVICE, "", "web", "portal", "next")),
        ("container_apps:prod/shop", Place(Platform.CONTAINER_APPS, "", "prod", "shop")),
        ("certificate_manager:a.com:b/sites", Place(Platform.CERTIFICATE_MANAGER, "a.com:b", "", "sites")),
    ],
)
def test_the_short_forms_of_take_from(text, place):
    assert parse_places([text], Platform.APP_SERVICE) == [place]


@pytest.mark.parametrize("home", HOMES.values(), ids=HOMES)
def test_an_id_is_read_back(home):
    (place,) = parse_places([home.id.upper()], Platform.CONTAINER_APPS)
    assert place.id == home.id


@pytest.mark.parametrize("text", ["a/b/c/d", "../x", "shopify:a", "a?b", HOMES["shop"].id + "/revisions/one"])
def test_what_names_no_front_end_is_refused(text):
    with pytest.raises(BadInput):
        parse_places([text], Platform.APP_SERVICE)
