"""What is particular to the role appgateway_https. test_lifecycle.py has what it shares with the others."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.gateways import (
    ADDRESS,
    CONTOSO,
    EDGE,
    IPV6,
    PRINCIPAL,
    access,
    change,
    edge,
    rival_write,
    scenario,
    secret,
    serving,
    site,
    two_products,
)
from tests.support.roles import run_role

FQDN = "edge.eastus.cloudapp.azure.com"
HOST, OTHER = "fabrikam.example.com", "other.example.com"
OLD = "192.0.2.1"
HERE, BOTH = {"A": [ADDRESS]}, {"A": [ADDRESS], "AAAA": [IPV6]}
MOVE = {"dns_takeover": "after_certificate"}


@pytest.fixture
def start(make_cloud):
    def start(*records, **gateway):
        zones = {
            "azure_dns": [{"name": "example.com", "resource_group": "dns", "records": list(records)}],
            "dns": {"example.net": [f"old A {OLD}"]},
            "servers": [{"address": OLD, "names": ["*.example.com"]}],
        }
        return make_cloud({**scenario(**gateway), **zones, "delays": {"gateway_write": 3}})

    return start


def run(cloud, *sites, **options):
    return run_role(cloud, "appgateway_https", **{**EDGE, "sites": list(sites or [site()]), "dns": "azure", **options})


def reasons(result):
    return [entry["reason"] for entry in result["domains"]]


def records(cloud, label="fabrikam"):
    cloud.clock.sleep(60)  # until the name servers have them
    lines = map(str.split, cloud.state()["dns"]["example.com"])
    return {kind: [value.rstrip(".")] for name, kind, value, *_rest in lines if name == f"{label}.example.com"}


@pytest.mark.parametrize(
    ("before", "gateway", "options", "after", "reason"),
    [
        ([f"fabrikam CNAME {FQDN}"], {"dns_label": "edge"}, {}, {"CNAME": [FQDN]}, "ok"),
        ([f"fabrikam A {ADDRESS}", "fabrikam AAAA 2001:db8::1"], {}, {}, None, "points_elsewhere"),
        (["* CNAME old.example.net"], {}, {}, {}, "points_elsewhere"),
        (["* CNAME old.example.net"], {}, MOVE, HERE, "ok"),
        ([f"fabrikam A {OLD}"], {"dns_label": "edge"}, MOVE, HERE, "ok"),
        (["fabrikam CNAME old.example.net"], {"dns_label": "edge"}, MOVE, {"CNAME": [FQDN]}, "ok"),
        (["fabrikam CNAME old.example.net", "* CNAME old.example.net"], {}, MOVE, None, "takeover_not_atomic"),
        (["fabrikam CNAME old.example.net"], {}, {"dns_takeover": "now"}, HERE, "ok"),
        ([], {"ipv6_address": IPV6}, {}, BOTH, "ok"),
        ([f"fabrikam A {ADDRESS}"], {"ipv6_address": IPV6}, {}, BOTH, "ok"),
        ([f"fabrikam A {OLD}"], {"ipv6_address": IPV6}, MOVE, BOTH, "ok"),
    ],
)
def test_the_records_of_a_name(start, before, gateway, options, after, reason):
    cloud = start(*before, **gateway)
    after = records(cloud) if after is None else after
    assert (reasons(run(cloud, **options)), records(cloud)) == ([reason], after)
    assert not run(cloud, **options)["changed"]


def test_a_site_on_one_frontend_also_listens_where_dns_already_leads(start):
    cloud = start(f"fabrikam A {ADDRESS}", f"fabrikam AAAA {IPV6}", ipv6_address=IPV6)
    sites = [site(frontend="public"), site("other", frontend="public")]
    assert run(cloud, *sites, dns_takeover="now")["ready"] == [HOST, OTHER]
    assert (records(cloud), records(cloud, "other")) == (BOTH, HERE)
    assert [key for key in str(edge(cloud)).split("'") if key.startswith("lm1.") and key.endswith("-2")] == [
        "lm1.fabrikam.https-2"
    ] * 2
    assert not run(cloud, *sites)["changed"]
    run(cloud, *sites, state="absent")
    assert records(cloud) == {}


def test_a_private_address_goes_only_to_a_zone_that_looks_different_from_here(start):
    inside = {"name": "inside", "properties": {"privateIPAddress": "10.0.0.9"}}
    cloud, wanted, given = start(properties={"frontendIPConfigurations": [inside]}), site(frontend="inside"), []
    for options in ({}, {"dns_check": False}, {"dns": "external"}):
        result = run(cloud, wanted, **options)
        assert (result["ready"], result["domains"][0]["records"], records(cloud)) == ([HOST], [], {})
    run(cloud, wanted, dns="tasks", dns_check=False, dns_tasks=lambda found, _state: given.extend(found))
    assert given == [{"name": HOST, "type": "A", "value": "10.0.0.9"}]


def test_removal_takes_the_private_address_that_an_earlier_release_published(start):
    inside = {"name": "inside", "properties": {"privateIPAddress": "10.0.0.9"}}
    cloud = start("fabrikam A 10.0.0.9", properties={"frontendIPConfigurations": [inside]})
    run(cloud, site(frontend="inside"))
    assert (run(cloud, {"name": "fabrikam"}, state="absent")["removed"], records(cloud)) == ([HOST], {})


def test_a_wrong_certificate_fails_its_name_on_every_run_and_gets_no_record(start):
    cloud = start()
    wanted = site(host_names=[HOST, OTHER], key_vault_secret_id=secret("partial"))
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", "certificates": {"partial": [OTHER]}}]})
    for changed in (True, False):
        result = run(cloud, wanted)
        assert (reasons(result), result["changed"]) == (["certificate_mismatch", "ok"], changed)
        assert (result["serving"], records(cloud)) == ([OTHER], {})


def test_a_site_that_served_keeps_serving_and_keeps_the_name_that_it_was_to_drop(start):
    cloud = start()
    run(cloud, site(host_names=[HOST, OTHER]))
    with serving(cloud, "fabrikam", "other"):
        result = run(cloud, site(key_vault_secret_id=secret("wrong")))
    assert (result["reason"], result["serving"], result["removed"]) == ("certificate_mismatch", [HOST], [])
    assert result["sites"][0]["key_vault_secret_id"] == secret("one")


def test_a_listener_that_has_lost_its_secret_is_not_live(start):
    cloud = start()
    run(cloud)
    access(cloud, "certs", False)
    cloud.clock.sleep(5 * 3600)
    result = run(cloud)
    assert (result["reason"], result["serving"]) == ("certificate_not_served", [])
    assert not run(cloud, visit=False)["failed"]


def test_a_new_site_whose_backend_does_not_answer_yet_is_made_with_a_warning(start):
    wanted, warning = two_products(backend=None), f"Visitors to {HOST} get an error until the backend answers."
    cloud = start(backends_down=["10.0.2.5"])
    result = run(cloud, wanted)
    assert (result["added"], cloud.visit(HOST, "/shop/").status) == ([HOST], 502)
    assert result.warnings[0].startswith(warning)
    by_module = start(backends_down=["10.0.2.5"]).ok("appgateway_site", **EDGE, sites=[wanted])
    assert by_module["warnings"][0].startswith(warning)


def test_a_name_is_not_moved_until_every_backend_answers(start):
    cloud, wanted = start(f"fabrikam A {OLD}", backends_down=["10.0.2.5"]), two_products(backend=None)
    result = run(cloud, wanted, **MOVE, wait_timeout=5)
    assert (result["reason"], f"502 for {HOST}/shop/" in result["msg"], records(cloud)) == (
        "backend_unhealthy",
        True,
        {"A": [OLD]},
    )
    cloud.world.later(5, lambda: change(cloud, backends_down=[]))
    with serving(cloud, "fabrikam"):
        assert run(cloud, two_products(), **MOVE)["added"] == [HOST]


@pytest.mark.parametrize("customers", [[CONTOSO], [{"name": "all"}]])
def test_a_name_is_not_moved_to_a_wrong_certificate(start, customers):
    cloud = start(f"fabrikam A {OLD}", customers=customers)
    result = run(cloud, site(key_vault_secret_id=secret("wrong")), **MOVE)
    assert (reasons(result), records(cloud)) == (["certificate_mismatch"], {"A": [OLD]})


def test_a_gateway_that_cannot_be_reached_moves_nothing_and_adds_with_a_warning(start):
    cloud = start(f"fabrikam A {OLD}")
    cloud.load({"servers": [{"address": ADDRESS, "names": [HOST], "silent": True}]})
    result = run(cloud, site(), site("other"), **MOVE, wait_timeout=20)
    assert reasons(result) == ["front_end_unreachable", "ok"]
    assert f"{OTHER} could not be checked" in result.warnings[0]


def test_a_name_that_dns_cannot_answer_for_is_left_alone(start):
    cloud = start()
    cloud.world.service(PublicDns).broken.add(HOST)
    assert (run(cloud, **MOVE)["reason"], records(cloud)) == ("dns_lookup_failed", {})


def test_grants_are_made_waited_for_and_reported(start):
    cloud = start()
    sites = [
        site(key_vault_secret_id=secret("one", "locked")),
        site("contoso", key_vault_secret_id=secret("two", "locked")),
    ]
    assert (run(cloud, *sites, grant=True, check=True)["changed"], cloud.writes) == (True, [])
    result = run(cloud, *sites, grant=True)
    assert reasons(result) == ["ok", "host_name_taken"]
    asked = {"vault": "locked", "principal_id": PRINCIPAL, "secret_names": ["one"]}
    assert result["granted"]["results"] == [{"changed": True, "appgateway_https_access": asked}]
    assert cloud.writes[1]["time"] - cloud.writes[0]["time"] >= 600
    again = run(cloud, *sites, grant=True)
    assert (again["changed"], len(again.passes)) == (False, 1)


def test_a_site_that_failed_gets_no_record(start):
    cloud = start()
    result = run(cloud, site(key_vault_secret_id=secret("one", "locked")), site("other"), {"name": "bare"})
    assert (reasons(result), records(cloud)) == (["secret_unreadable", "ok"], {})
    assert [entry["reason"] for entry in result["sites"]] == ["secret_unreadable", "ok", "incomplete_site"]
    assert "[incomplete_site]" in result["msg"]


def test_a_write_that_is_refused_reports_no_site_as_live(start):
    cloud = start()
    cloud.fault(method="PUT", status=403)
    result = run(cloud)
    assert (result["reason"], result["changed"], result.artifact["prod/edge"]["live"]) == ("forbidden", False, [])
    assert [entry["status"] for entry in (*result["sites"], *result["domains"])] == ["pending", "pending"]


def test_a_site_that_a_rival_erased_is_not_live(start):
    cloud = start()
    original = edge(cloud)["properties"]

    def erase(_records, _state):
        rival_write(cloud, lambda properties, _id: properties.update(original))

    assert reasons(run(cloud, dns="tasks", dns_tasks=erase)) == ["not_read_back"]


def test_a_name_that_a_site_drops_loses_its_record_unless_the_gateway_still_serves_it(start):
    cloud = start()
    both = {"one": ["*.example.com", "*.eu.example.com"]}
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", "certificates": both}]})
    run(cloud, site(host_names=[HOST, OTHER, "moved.example.com", "a.eu.example.com"]))
    wild = site("eu", host_names=["*.eu.example.com"])
    with serving(cloud, "fabrikam", "moved"):
        result = run(cloud, site(), site("moved"), wild)
    assert (result["failed"], result["removed"]) == (False, [OTHER, "a.eu.example.com"])
    assert [records(cloud, label) for label in ("other", "moved", "a.eu")] == [{}, HERE, HERE]


def test_removal_takes_only_the_records_that_nothing_else_needs(start):
    plain = {"name": "plain", "host_names": [OTHER], "https": False}
    cloud = start(f"fabrikam CNAME {FQDN}", f"contoso A {ADDRESS}", dns_label="edge", customers=[CONTOSO, plain])
    run(cloud, site(host_names=[HOST, OTHER]))
    sites = [{"name": "fabrikam"}, site("contoso")]
    change(cloud, stopped=True)
    assert (run(cloud, *sites, state="absent")["reason"], cloud.writes) == ("gateway_stopped", [])
    change(cloud, stopped=False)
    shown = run(cloud, *sites, state="absent", dns="external", check=True)["obsolete_records"]
    assert shown == [{"name": HOST, "type": "CNAME", "value": FQDN}]
    result = run(cloud, *sites, state="absent")
    assert (result["removed"], result["reason"]) == ([HOST, OTHER], "host_name_taken")
    assert ("contoso-listener" in result["msg"], result["sites"][1]["status"]) == (True, "failed")
    assert [records(cloud, label) for label in ("fabrikam", "other", "contoso")] == [{}, HERE, HERE]


def test_removal_takes_the_records_that_outlived_their_site_and_no_other_hosts(start):
    cloud = start(f"fabrikam A {ADDRESS}", f"other A {OLD}")
    result = run(cloud, site(host_names=[HOST, OTHER]), state="absent")
    assert (result["changed"], records(cloud), records(cloud, "other")) == (True, {}, {"A": [OLD]})


def test_a_site_under_our_wildcard_record_outlives_the_wildcards_site(start):
    cloud = start()
    run(cloud, site("any", host_names=["*.example.com"]))
    run(cloud)
    with serving(cloud, "fabrikam"):
        assert not run(cloud, {"name": "any"}, state="absent")["failed"]
    assert records(cloud, "*") == {}


def test_a_name_that_must_stay_away_is_left_out_of_its_site_and_the_others_go_live(start):
    cloud, wanted = start(f"other A {OLD}"), site(host_names=[HOST, OTHER])
    for check, changed in ((True, True), (False, True), (True, False), (False, False)):
        result = run(cloud, wanted, check=check)
        assert (result["reason"], result["ready"], result["changed"]) == ("points_elsewhere", [HOST], changed)
        assert result["sites"][0]["host_names"] == [HOST]
        cloud.clock.sleep(60)


def test_a_site_drops_no_name_until_it_has_its_new_one(start):
    cloud = start(f"other A {OLD}")
    run(cloud)
    with serving(cloud, "fabrikam"):
        result = run(cloud, site(host_names=[OTHER]))
        assert (result["reason"], result["removed"], cloud.writes) == ("points_elsewhere", [], [])
    result = run(cloud, site(host_names=[OTHER]), **MOVE)
    assert (result["added"], result["removed"], records(cloud)) == ([OTHER], [HOST], {})


def test_a_name_stays_with_its_site_while_dns_cannot_be_asked_about_it(start):
    cloud = start()
    run(cloud, site(host_names=[HOST, OTHER, "gone.example.com"]))
    cloud.world.service(PublicDns).broken |= {OTHER, "gone.example.com"}
    result = run(cloud, site(priority=7000), site("other"), wait_timeout=60)
    assert (result["reason"], result["ready"]) == ("dns_lookup_failed", [HOST])
    assert (result["sites"][0]["priority"], len(result["sites"][0]["host_names"])) == (7000, 3)


@pytest.mark.parametrize("writes", [1, 2])
def test_a_dropped_name_leaves_no_record_when_a_run_is_killed(start, writes):
    cloud = start()
    run(cloud, site(host_names=[HOST, OTHER]))
    with cloud.killed_after(writes):
        run(cloud)
    assert (run(cloud)["failed"], records(cloud, "other")) == (False, {})


def test_a_backend_that_does_not_answer_is_put_back(start):
    cloud = start(backends_down=["10.0.2.44"])
    run(cloud)
    for _run in range(2):
        result = run(cloud, site(backend={"addresses": ["10.0.2.44"], "port": 8080}), site("other"), wait_timeout=30)
        assert (reasons(result), result["serving"]) == (["backend_unhealthy", "ok"], [HOST, OTHER])
        assert cloud.serves(HOST)


def test_a_grant_of_a_whole_vault_needs_consent_before_any_write(start):
    cloud = start()
    vault = {"name": "open", "resource_group": "prod", "rbac": False, "certificates": {"one": ["*.example.com"]}}
    cloud.load({"key_vault": [vault]})
    sites = [
        site(key_vault_secret_id=secret("one", "locked")),
        site("other", key_vault_secret_id=secret("one", "open")),
    ]
    for check in (True, False):
        assert (run(cloud, *sites, grant=True, check=check)["reason"], cloud.writes) == ("whole_vault_needed", [])
    assert run(cloud, *sites, grant=True, whole_vault=True)["added"] == [HOST, OTHER]
    assert not run(cloud, *sites, grant=True)["failed"]


def test_check_mode_shows_the_record_that_a_new_name_will_need(start):
    result = run(start(), dns="external", check=True)
    assert (result["records"], result["added"]) == ([{"name": HOST, "type": "A", "value": ADDRESS}], [])
