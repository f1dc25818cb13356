"""The role appservice_https, beyond what test_lifecycle.py asks of every role."""

import json

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from tests.support.app_service import (
    ADDRESS,
    APEX,
    FQDN,
    NEIGHBOUR,
    OLD_HOST,
    PROOF,
    SHOP,
    WWW,
    add_app,
    bindings,
    certificates,
    role,
    scenario,
    stored,
    up,
    web_writes,
    zone,
)

WILDCARD = {"name": "wildcard", "names": [APEX, f"*.{APEX}"]}
OPEN_QUESTIONS = ("web_certificates_unlisted", "web_second_request_refused", "web_plain_put_unbinds")


def reasons(result):
    return {each["name"]: each["reason"] for each in result["domains"]}


def function_app(cloud, plan):
    cloud.load({"function_apps": [{"name": "orders", "resource_group": "web", "plan": plan}]})
    return {"app": "orders"}


def test_twenty_names_are_issued_side_by_side_and_bound_in_one_write(make_cloud):
    cloud = make_cloud(scenario(switches=["web_patch_drops_bindings"], plan_resource_group="plans"))
    names, began = [APEX, "xn--bcher-kva.example.com", *(f"n{n}.{APEX}" for n in range(18))], cloud.clock.now
    assert role(cloud, *names)["added"] == names
    assert all(map(cloud.serves, [*names, NEIGHBOUR]))
    assert web_writes(cloud) == [("PUT", "hostNameBindings")] * 20 + [("PUT", "certificates")] * 20 + [
        ("PATCH", "sites")
    ]
    assert cloud.clock.now - began < 1.15 * (5 + 20 * 6 + 30)
    assert f"{APEX} A {ADDRESS}" in zone(cloud)
    orders = {json.loads(e.body)["properties"]["canonicalName"]: e for e in cloud.sent if b"canonicalName" in e.body}
    assert [name for name, sent in orders.items() if b"http-token" in sent.body] == [APEX]
    assert all("/resourceGroups/plans/" in sent.path for sent in orders.values())
    assert (role(cloud, APEX, "Bücher.example.com.")["changed"], cloud.writes) == (False, [])


@pytest.mark.parametrize("switches", [(), ["web_certificates_unlisted"]])
def test_live_names_cost_a_few_reads_whoever_made_or_renewed_them(make_cloud, switches):
    labels = [f"n{n}" for n in range(120)]
    names = dict.fromkeys((f"{label}.{APEX}" for label in labels), "managed")
    cloud = make_cloud(scenario(*(f"{label} CNAME {FQDN}" for label in labels), domains=names, switches=switches))
    cloud.world.service(AppService).renew(stored(cloud, "n1."))
    result = role(cloud, *names)
    assert (result["changed"], result["serving"], cloud.writes) == (False, list(names), [])
    assert len(cloud.visited) == (len(names) if switches else 0), "only a visit can date a certificate that is unlisted"
    assert len(cloud.requests) <= 3


def test_killed_after_each_write_of_an_add_and_a_purge(make_cloud):
    for writes in range(3, 10):  # test_lifecycle.py kills it after the records
        cloud = make_cloud(scenario(switches=OPEN_QUESTIONS))
        with up(cloud), cloud.killed_after(writes) as killed:
            role(cloud, WWW)
            role(cloud, NEIGHBOUR, purge=True)
        assert killed
        if writes <= 5:  # two records, the name, the certificate and the binding
            assert not role(cloud, WWW)["failed"]
            assert cloud.serves(WWW)
        assert not role(cloud, NEIGHBOUR, purge=True)["failed"]
        cloud.clock.sleep(10)
        assert (list(bindings(cloud)), zone(cloud)) == ([NEIGHBOUR], [])
        assert list(certificates(cloud)) == [NEIGHBOUR]


@pytest.mark.parametrize(
    ("given", "name", "reason"),
    [
        (scenario(sku="Free"), WWW, "plan_unsupported"),
        (scenario(sku="Shared"), WWW, "plan_unsupported"),
        (scenario('@ CAA 0 issue "letsencrypt.org"'), WWW, "caa_forbids"),
        (scenario(f"www A {OLD_HOST}"), WWW, "points_elsewhere"),
        (scenario(f"* A {OLD_HOST}"), WWW, "points_elsewhere"),
        (scenario(f"www A {ADDRESS}"), WWW, "cname_indirect"),
        (scenario(), f"*.{APEX}", "wildcard_name"),
        (scenario(), f"{'a' * 60}.{APEX}", "name_too_long"),
        (scenario(domains={f"n{n}.test": "" for n in range(499)}), WWW, "limit_reached"),
        (scenario(), FQDN, "invalid_input"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_says_why_before_any_write_or_wait(make_cloud, given, name, reason):
    cloud = make_cloud(given)
    began = cloud.clock.now
    assert (role(cloud, name)["reason"], cloud.writes, cloud.clock.now) == (reason, [], began)


def test_a_name_on_another_app_is_neither_taken_nor_removed(make_cloud):
    cloud = make_cloud(scenario(f"www CNAME {FQDN}", f"asuid.www {PROOF}"))
    add_app(cloud, "blog", domains={WWW: "managed"})
    refused = role(cloud, WWW, dns_takeover="now")
    assert (refused["reason"], "/sites/blog" in refused["msg"], cloud.writes) == ("held_by_other_app", True, [])
    assert (role(cloud, WWW, state="absent")["changed"], cloud.writes, cloud.serves(WWW)) == (False, [], True)


def test_function_apps(make_cloud):
    cloud = make_cloud(scenario())
    names = [APEX, *(f"{label}.{APEX}" for label in "abcd")]
    flex = function_app(cloud, "flex")
    result = role(cloud, *names, **flex)
    assert list(reasons(result).values()) == ["plan_unsupported", "ok", "ok", "ok", "limit_reached"]
    assert cloud.visit(names[1]).body == b"function app orders\n"
    assert not any(names[4] in line for line in zone(cloud))
    assert all("/sites/orders/" in e["path"] for e in cloud.writes if "/certificates/" in e["path"])
    assert not role(cloud, *names[1:4], **flex)["changed"]
    assert not role(cloud, *names[2:], purge=True, purge_wait=False, check=True, **flex)["failed"]
    swapped = role(cloud, *names[2:], purge=True, purge_wait=False, **flex)
    assert (swapped["failed"], swapped["added"], swapped["removed"]) == (False, [names[4]], [names[1]])
    assert cloud.state()["function_apps"]["web/orders"]["restarts"] == 0

    cloud = make_cloud(scenario())
    assert role(cloud, WWW, **function_app(cloud, "container_apps"))["reason"] == "plan_unsupported"


def test_a_slot_has_names_of_its_own(make_cloud):
    cloud = make_cloud(scenario(switches=["web_slots_share_lock"]))
    add_app(cloud, "portal", slot="staging")
    result = role(cloud, WWW, slot="staging")
    assert (cloud.visit(WWW).body, list(result.artifact)) == (b"web app portal(staging)\n", ["web/portal/staging"])
    assert not role(cloud, WWW, state="absent")["changed"]
    assert role(cloud, WWW, slot="staging", state="absent")["removed"] == [WWW]
    assert (bindings(cloud, "web/portal/staging"), list(certificates(cloud))) == ({}, [NEIGHBOUR])


def test_a_move_without_a_gap_needs_an_own_certificate(make_cloud):
    cloud = make_cloud(
        scenario(f"@ A {OLD_HOST}", f"www CNAME old.{APEX}", f"old A {OLD_HOST}", certificates=[WILDCARD])
    )
    cloud.load({"delays": {"web_front_end": 90}})
    with up(cloud, APEX, WWW):
        assert role(cloud, WWW, dns_takeover="after_certificate")["reason"] == "validation_unsupported"
        assert not cloud.writes
        moved = role(cloud, APEX, WWW, dns_takeover="after_certificate", certificate="wildcard")
    assert moved["added"] == [APEX, WWW]
    assert cloud.visit(WWW).body == cloud.visit(APEX).body == b"web app portal\n"


@pytest.mark.parametrize("dns_check", [True, False])
def test_takeover_now_moves_only_once_the_app_holds_the_name(make_cloud, dns_check):
    cloud = make_cloud(scenario(f"www A {OLD_HOST}"))
    cloud.fault(method="PUT", path="hostNameBindings", status=409, body={"Code": "Conflict", "Message": "No."})
    with up(cloud, WWW):
        assert role(cloud, WWW, dns_takeover="now", dns_check=dns_check)["reason"] == "cloud_refused"
    assert role(cloud, WWW, dns_takeover="now", dns_check=dns_check)["added"] == [WWW]
    assert cloud.visit(WWW).body == b"web app portal\n"


def test_a_wildcard_and_the_names_beneath_it(make_cloud):
    cloud = make_cloud(scenario(certificates=[WILDCARD]))
    assert not role(cloud, APEX, f"*.{APEX}", certificate="wildcard")["failed"]
    with up(cloud, APEX, SHOP, WWW):
        assert role(cloud, SHOP)["ready"] == [SHOP]
    assert bindings(cloud)[SHOP] == "wildcard"
    role(cloud, APEX, state="absent")
    cloud.clock.sleep(10)
    assert any(line.startswith(f"asuid.{APEX} ") for line in zone(cloud))
    assert "wildcard" in certificates(cloud)


def test_a_wrong_certificate_is_undone_and_fails_again(make_cloud):
    own = [WILDCARD]
    given = scenario(f"www CNAME {FQDN}", domains={WWW: "managed"}, certificates=own, switches=["web_front_end_wrong"])
    cloud = make_cloud(given)
    for _run in range(2):
        result = role(cloud, WWW, SHOP, certificate="wildcard")
        assert set(reasons(result).values()) == {"certificate_mismatch"}
        assert (result["serving"], cloud.serves(WWW)) == ([WWW], True)
        assert bindings(cloud) == {NEIGHBOUR: NEIGHBOUR, WWW: WWW}


@pytest.mark.parametrize(
    ("switches", "reason"), [([], "certificate_failed"), (["web_failure_unreported"], "certificate_pending")]
)
def test_issuance_that_fails_holds_back_a_purge(make_cloud, switches, reason):
    cloud = make_cloud(scenario(switches=["web_issuance_fails", *switches]))
    with up(cloud):
        result = role(cloud, WWW, purge=True, wait_timeout=60)
    assert (result["reason"], web_writes(cloud).count(("PUT", "certificates"))) == (reason, 1)
    assert "purge keeps" in result.warnings[0]
    cloud.load({"switches": {"web_issuance_fails": False}})
    assert role(cloud, WWW)["added"] == [WWW]


def test_a_busy_app_is_waited_out_but_no_other_conflict(make_cloud):
    cloud = make_cloud(scenario())
    busy = {"Code": "Conflict", "Message": "Cannot modify this site because another operation is in progress."}
    for method, path in (("PUT", "hostNameBindings"), ("PUT", "certificates/"), ("PATCH", "sites/portal")):
        cloud.fault(method=method, path=path, status=409, body=busy, times=3)
        cloud.fault(method=method, path=path, status=429, retry_after=5)
        cloud.fault(method=method, path=path, after_effect=True)
    assert role(cloud, WWW)["added"] == [WWW]
    cloud.fault(method="PUT", path=f"certificates/{SHOP}", status=409, body=busy | {"Message": "No."}, times=-1)
    assert reasons(role(cloud, SHOP, APEX)) == {SHOP: "cloud_refused", APEX: "ok"}
    assert sum(entry["status"] == 409 for entry in cloud.writes) == 1


def test_removal_goes_in_order_and_takes_only_what_served_the_names(make_cloud):
    foreign = {"name": "from-the-portal", "names": [SHOP], "managed": True}
    cloud = make_cloud(scenario(certificates=[foreign], traffic_manager=["portal.trafficmanager.net"]))
    role(cloud, WWW, APEX)
    add_app(cloud, "twin", address="203.0.113.211", domains={APEX: stored(cloud, APEX).name})
    assert not role(cloud, SHOP, state="absent")["changed"]
    assert role(cloud, NEIGHBOUR, None, purge=True)["reason"] == "invalid_input"
    predicted = role(cloud, NEIGHBOUR, purge=True, check=True)
    assert (predicted["changed"], predicted["removed"], cloud.writes) == (True, [APEX, WWW], [])
    assert role(cloud, NEIGHBOUR, purge=True)["removed"] == [APEX, WWW]
    kinds = [entry["path"].split("/")[-2] for entry in cloud.writes if entry["status"] < 300]
    assert (sorted(kinds[:2]), kinds[2:]) == (["CNAME", "TXT"], ["hostNameBindings"] * 2 + ["certificates"])
    assert {name.partition("-lastmile")[0] for name in certificates(cloud)} == {NEIGHBOUR, APEX, "from-the-portal"}
    assert (role(cloud, NEIGHBOUR, purge=True)["changed"], cloud.writes) == (False, [])


def test_removal_takes_the_records_of_a_run_cut_short_but_not_those_of_a_name_that_moved(make_cloud):
    records = (f"www CNAME {FQDN}", f"asuid.www {PROOF}", f"shop A {OLD_HOST}", f"asuid.shop {PROOF}")
    cloud = make_cloud(scenario(*records, domains={SHOP: "managed"}))
    with up(cloud, SHOP):
        assert role(cloud, WWW, SHOP, state="absent")["removed"] == [SHOP]
    cloud.clock.sleep(10)
    assert [line.split()[0] for line in zone(cloud)] == [f"asuid.{SHOP}", SHOP]


def test_traffic_manager_keeps_its_record(make_cloud):
    profile = "portal.trafficmanager.net"
    cloud = make_cloud(scenario(f"www CNAME {profile}", traffic_manager=[profile]))
    cloud.load({"dns": {"trafficmanager.net": [f"portal CNAME {FQDN}"]}})
    assert role(cloud, WWW, dns_takeover="now")["added"] == [WWW]
    assert role(cloud, WWW, state="absent")["obsolete_records"] == []
    assert f"{WWW} CNAME {profile}." in zone(cloud)


def test_an_expired_managed_certificate_is_never_live(make_cloud):
    dead = {"name": "dead", "names": [SHOP], "managed": True, "days_left": -1}
    cloud = make_cloud(scenario(f"www CNAME {FQDN}", domains={WWW: "managed"}, days_left=-1, certificates=[dead]))
    result = role(cloud, WWW, SHOP)
    assert (reasons(result), result["serving"]) == ({WWW: "certificate_expired", SHOP: "ok"}, [SHOP])


def test_it_needs_only_the_rights_in_the_guide(make_cloud):
    cloud = make_cloud(scenario(f"www CNAME {FQDN}", f"asuid.www {PROOF}", plan_resource_group="plans"))
    on_app = ["sites/read", "sites/write", "sites/analyzecustomhostname/read", "sites/hostNameBindings/*"]
    grants = {
        "web/providers/Microsoft.Web/sites/portal": on_app,
        "plans": ["certificates/read", "certificates/write", "certificates/delete", "serverfarms/write"],
    }
    given = [{"scope": f"resourceGroups/{k}", "actions": [f"Microsoft.Web/{a}" for a in v]} for k, v in grants.items()]
    cloud.load({"azure_iam": {"grants": given}, "switches": {"azure_lists_refused": True}})
    added = role(cloud, WWW, dns="external")
    assert added["added"] == [WWW], added.get("msg")
    gone = role(cloud, WWW, dns="external", state="absent")
    # An app that we may not list could need the asuid record.
    assert (gone["removed"], [each["type"] for each in gone["obsolete_records"]]) == ([WWW], ["CNAME"])
    assert list(certificates(cloud)) == [NEIGHBOUR]


def test_a_stopped_app_has_no_live_name_and_gets_no_moving_one(make_cloud):
    cloud = make_cloud(scenario(f"shop A {OLD_HOST}", stopped=True))
    result = role(cloud, WWW, SHOP, dns_takeover="now")
    assert (set(reasons(result).values()), result["serving"], cloud.serves(SHOP)) == ({"app_stopped"}, [], True)
    add_app(cloud, "portal")
    assert (role(cloud, WWW)["ready"], cloud.writes, cloud.serves(WWW)) == ([WWW], [], True)
