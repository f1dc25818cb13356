"""Names that depend on a record keep their answers, in both clouds' zones and in those that others keep."""

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._dns.dependents import protect
from ansible_collections.lastmile.cloud.plugins.module_utils._dns.resolver import Resolver
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.zones import NEW, OLD, Hosted, full, parsed

WILDCARD = [f"* A {OLD}", "* AAAA 2001:db8::7", "* MX 10 mx.example.net"]
PROOF, MOVE = "asuid.shop TXT id", "shop CNAME app.example.net"
LINK = "CNAME lastmile-pin-v2.example.com"


@pytest.fixture(params=["azure", "gcp"])
def hosted(request, make_cloud):
    return lambda lines, others=None: Hosted(make_cloud, request.param, lines, others)


def assert_answers(zone, *names):
    assert [name for name in names if not zone.addresses(name)] == []


def test_a_name_under_a_wildcard_moves_out_and_back(hosted):
    zone = hosted(WILDCARD[:2])
    before, old = zone.sets(), zone.addresses("shop")

    def shop_answers():
        assert OLD in zone.addresses("shop")

    with zone.cloud.watching(shop_answers):
        zone.change(PROOF)
    assert zone.addresses("shop") == zone.addresses("www.shop") == old
    with zone.cloud.watching(lambda: assert_answers(zone, "shop", "www.shop")):
        zone.change(MOVE, exclusive=True)
    assert (zone.addresses("shop"), zone.addresses("www.shop")) == ([NEW], old)
    with zone.cloud.watching(lambda: assert_answers(zone, "shop", "www.shop")):
        zone.change(MOVE, state="absent")
    assert zone.addresses("shop") == old
    with zone.cloud.watching(shop_answers):
        zone.change(PROOF, state="absent")
    assert zone.sets() == before


def test_only_the_names_that_need_a_pin_get_one(hosted):
    zone = hosted([f"* A {OLD}", "dark.us A 192.0.2.1"])
    zone.change("asuid.shop.eu TXT id", f"shop.eu A {NEW}", "k._domainkey TXT key", f"new.us A {NEW}", "asuid TXT id")
    named = {"* A", "dark.us A", "asuid.shop.eu TXT", "shop.eu A", "k._domainkey TXT", "new.us A", "asuid TXT"}
    assert zone.sets() - named == {"eu CNAME", "*.eu CNAME", "*.shop.eu CNAME"}


def test_a_users_own_copy_is_no_pin(hosted):
    zone = hosted([f"* A {OLD}", f"shop A {OLD}", f"*.shop A {OLD}", PROOF])
    assert zone.run(MOVE)["reason"] == "points_elsewhere"
    zone.change(PROOF, state="absent")
    assert zone.sets() == {"* A", "shop A", "*.shop A"}


def test_a_pin_that_is_asked_for_becomes_the_users(hosted):
    zone = hosted([f"* A {OLD}"])
    zone.change(PROOF)
    zone.change(f"shop A {OLD}", ttl=283)
    assert zone.run(MOVE)["reason"] == "points_elsewhere"


def test_a_removed_record_that_equals_the_wildcards_stays_as_a_pin(hosted):
    zone = hosted([f"* A {OLD}", "* A 192.0.2.1"])
    zone.change(PROOF, f"shop A {OLD}")
    removal = zone.change(f"shop A {OLD}", state="absent")
    assert (removal["records"], len(removal["warnings"]), len(zone.addresses("shop"))) == ([], 1, 2)
    zone.change(PROOF, state="absent")
    assert zone.sets() == {"* A"}


def test_pins_follow_their_wildcard(hosted):
    zone = hosted([f"* A {OLD}"])
    zone.change("asuid.shop.eu TXT id")
    zone.change("* CNAME app.example.net", overwrite=True)
    assert [zone.addresses(name) for name in ("eu", "x.eu", "shop.eu", "x.shop.eu")] == [[NEW]] * 4
    zone.change("* CNAME app.example.net", state="absent")
    assert zone.sets() == {"asuid.shop.eu TXT"}


def test_text_may_not_end_a_wildcards_cname_unasked(hosted):
    zone = hosted(["* CNAME cdn.example.net"])
    assert zone.run("shop TXT proof")["reason"] == "record_conflict"
    assert zone.run("shop TXT proof", overwrite=True, target_names=[full("shop")])["reason"] == "record_conflict"
    assert not zone.cloud.writes
    assert zone.change("shop TXT proof", overwrite=True)["changed"]


@pytest.mark.parametrize("lines", [[PROOF], [PROOF, MOVE], [f"shop.eu A {NEW}"]])
@pytest.mark.parametrize("wildcard", [WILDCARD[:2], [*WILDCARD[:2], "* TXT note"], WILDCARD])
def test_the_next_run_finishes_a_killed_one(make_cloud, lines, wildcard):
    if MOVE in lines and wildcard is WILDCARD:  # mail rules out the CNAME
        lines = [PROOF, f"shop A {NEW}"]
    zone = Hosted(make_cloud, "azure", wildcard)
    before = zone.sets()
    zone.run(*lines)
    writes, finished = len(zone.cloud.writes), zone.cloud.state()["azure_dns"]
    for count in range(1, writes):
        with zone.cloud.killed_after(count):
            zone.run(*lines, state="absent")
        zone.run(*lines, state="absent")
        assert zone.sets() == before
        with zone.cloud.killed_after(count):
            zone.run(*lines)
        zone.run(*lines)
        assert zone.cloud.state()["azure_dns"] == finished


def test_no_record_is_made_where_its_pin_is_refused(make_cloud):
    zone = Hosted(make_cloud, "azure", WILDCARD)
    zone.cloud.fault(method="PUT", path="/A/eu", status=403, times=-1)
    result = zone.run(f"shop.eu A {NEW}", f"other A {NEW}")
    assert [(each["name"], each["reason"]) for each in result["refused"]] == [(full("shop.eu"), "forbidden")]
    assert (OLD in zone.addresses("eu"), zone.addresses("other")) == (True, [NEW])


@pytest.mark.parametrize(
    ("lines", "others", "alias"),
    [
        (["www CNAME example.com"], {}, "www.example.com"),
        (["* CNAME example.com"], {}, "*.example.com"),
        ([], {"example.org": ["shop CNAME example.com"]}, "shop.example.org"),
    ],
)
def test_an_alias_is_neither_dragged_nor_stranded(hosted, lines, others, alias):
    zone = hosted([f"@ A {OLD}", "_acme-challenge.x CNAME example.com", *lines], others)
    refused = zone.run(f"@ A {NEW}", overwrite=True, target_names=["example.com"])
    assert (refused["reason"], refused["changed"]) == ("alias_follows", False)
    assert f": {alias}." in refused["refused"][0]["message"]
    kept = zone.change(f"@ A {OLD}", state="absent", target_names=None)
    assert (kept["changed"], kept["records"], kept["refused"]) == (False, [], [])
    assert alias in kept["warnings"][0]
    zone.change(f"@ A {NEW}", overwrite=True, target_names=[f"Example.com, {alias.upper()}."])
    assert zone.addresses("@") == [NEW]
    zone.change(f"@ A {NEW}", state="absent")
    assert zone.addresses("@") == []


def test_an_alias_that_is_given_a_record_lets_its_target_go(hosted):
    zone = hosted([f"@ A {OLD}", "www CNAME example.com", "a CNAME b.example.com", f"b A {OLD}"])
    zone.change(f"@ A {NEW}", f"www A {OLD}", overwrite=True, target_names=[])
    zone.change("a CNAME b.example.com", f"b A {OLD}", state="absent", target_names=[])
    assert (zone.addresses("www"), zone.sets()) == ([OLD], {"example.com A", "www A"})


def test_names_under_a_removed_wildcard_get_their_own_records(hosted):
    zone = hosted([f"* A {NEW}", "www CNAME web.example.com"])
    held = ["https://acme.example.com/", "app*.eu.example.com", "a_b.example.com", "other.example.org", "localhost"]
    options = {"state": "absent", "target_names": held}

    def served():
        assert zone.addresses("acme") == zone.addresses("www") == zone.addresses("app1.eu") == [NEW]

    assert zone.run(f"* A {NEW}", state="absent", target_names=[None])["reason"] == "invalid_input"
    with zone.cloud.watching(served):
        zone.change(f"* A {NEW}", **options)
    assert zone.sets() == {"acme A", "a_b A", "*.eu A", "web A", "www CNAME"}


@pytest.mark.parametrize("name", ["eu", "shop.eu"])
def test_nothing_is_written_beneath_a_delegation(hosted, name):
    zone = hosted(["eu NS ns.example.net", "us NS ns.example.net"], {"us.example.com": []})
    result = zone.run(f"{name} A {NEW}", f"shop.us A {NEW}")
    assert [(each["name"], each["reason"]) for each in result["refused"]] == [(full(name), "delegated")]
    assert "eu.example.com is delegated to other name servers (ns.example.net)" in result["msg"]
    assert zone.addresses("shop.us") == [NEW]


@pytest.mark.parametrize("provider", ["azure", "gcp"])
def test_a_child_zone_is_used_only_once_its_parent_leads_to_it(make_cloud, provider):
    zone = Hosted(make_cloud, provider, [f"www.eu A {OLD}", "alias.eu CNAME example.com", f"@ A {OLD}"])
    zone.add_undelegated("eu.example.com")
    assert zone.run(f"@ A {NEW}", overwrite=True, target_names=[])["reason"] == "alias_follows"
    zone.change(f"www.eu A {OLD}", state="absent")
    zone.change(f"shop.eu A {NEW}")
    assert (zone.addresses("www.eu"), zone.addresses("shop.eu")) == ([], [NEW])

    zone.cloud.world.service(PublicDns).broken.add("example.com")
    assert (zone.run(f"new.eu A {NEW}")["reason"], zone.cloud.writes) == ("dns_lookup_failed", [])
    zone.cloud.world.service(PublicDns).broken.clear()
    zone.edit("eu NS ns.example.net")
    assert zone.run(f"new.eu A {NEW}")["reason"] == "delegated"
    zone.edit("eu NS ns1-01.azure-dns.com", "eu NS ns-cloud-a1.googledomains.com")
    zone.change(f"new.eu A {NEW}")
    assert "new.eu A" not in zone.sets()


def test_a_large_zone_is_read_as_far_as_it_matters(hosted):
    filler = [f"n{n} A {OLD}" for n in range(1001)]
    zone = hosted([*filler, f"*.eu A {OLD}", "a.dark.eu TXT x", "us NS ns.example.net", "www CNAME n1.example.com"])
    assert zone.run(f"shop.us A {NEW}")["reason"] == "delegated"
    assert zone.run(f"n1 A {NEW}", overwrite=True, target_names=[])["reason"] == "alias_follows"
    assert list(zone.run("asuid.dark.eu TXT id", check=True)["diff"]["after"]) == ["asuid.dark.eu.example.com TXT"]
    assert "shop.eu.example.com CNAME" in zone.run("asuid.shop.eu TXT id", check=True)["diff"]["after"]


@pytest.fixture
def outside(make_cloud):
    def ask(lines, records, present=True, served=(), broken=()):
        cloud = make_cloud({"dns": {"example.com": lines, "example.net": [f"app A {NEW}", f"cdn A {OLD}"]}})
        cloud.world.service(PublicDns).broken.update(broken)
        return protect(Resolver(["127.0.0.1"]), parsed(*records), present, map(full, served))

    return ask


@pytest.mark.parametrize(
    ("lines", "records", "pins"),
    [
        ([], [PROOF, MOVE], []),
        ([f"* A {OLD}"], [PROOF], [f"shop {LINK}", f"*.shop {LINK}"]),
        ([f"* A {OLD}", f"shop {LINK}", f"*.shop {LINK}"], [PROOF], []),
        ([f"* A {OLD}", f"shop {LINK}", f"*.shop {LINK}"], [PROOF, MOVE], []),
        ([f"* A {OLD}", f"shop {LINK}"], [PROOF], [f"*.shop {LINK}"]),
        ([f"* A {OLD}"], ["_acme-challenge.shop TXT id"], [f"shop A {OLD}", f"*.shop {LINK}"]),
        ([f"* A {OLD}", "* TXT note"], [f"shop A {NEW}"], ["shop TXT note", f"*.shop {LINK}"]),
        (["* MX 10 mx.example.net"], [f"shop A {NEW}"], [f"{n} MX 10 mx.example.net" for n in ("shop", "*.shop")]),
        (["* MX 0 ."], [MOVE], [f"*.shop {LINK}"]),
        ([f"* A {OLD}"], [PROOF, MOVE], [f"*.shop {LINK}"]),
        ([f"* A {OLD}", f"shop A {OLD}"], [PROOF], []),
        ([f"* A {OLD}", MOVE, f"*.shop A {OLD}"], [PROOF], []),
        ([f"* A {OLD}", "a.eu TXT x"], [f"shop.eu A {NEW}"], []),
        (
            ["* CNAME cdn.example.net"],
            [f"a.b A {NEW}"],
            [f"b {LINK}", f"*.b {LINK}", "*.a.b CNAME lastmile-pin-v2.b.example.com"],
        ),
    ],
)
def test_pins_lead_the_list_for_another_keeper(outside, lines, records, pins):
    protection = outside(lines, records)
    assert (protection.records, protection.first, protection.refused) == (parsed(*pins, *records), [], {})
    assert bool(protection.warnings) == any("lastmile-pin" not in pin for pin in pins)


@pytest.mark.parametrize(
    "lines", [WILDCARD, WILDCARD[2:], ["shop MX 10 mx.example.net"], [*WILDCARD, "shop MX 5 a.test"]]
)
def test_another_keeper_is_not_asked_to_end_a_names_mail(outside, lines):
    protection = outside(lines, [PROOF, MOVE])
    assert protection.refused[full("shop")].reason == "record_conflict"
    assert [record for record in protection.records if record.type == "CNAME"] == []


def test_another_keepers_alias_is_neither_dragged_nor_stranded(outside):
    lines, move = [f"@ A {OLD}", "www CNAME example.com"], ["asuid TXT id", f"@ A {NEW}"]
    protection = outside(lines, move, served=["@"])
    assert (protection.records, protection.refused["example.com"].reason) == (parsed(move[0]), "alias_follows")
    assert outside(lines, move, served=["@", "www"]).records == parsed(*move)
    protection = outside([f"@ A {OLD}", "shop CNAME example.com"], ["asuid TXT id", f"@ A {OLD}"], False, ["shop"])
    assert protection.records == parsed("asuid TXT id")
    assert "shop.example.com" in protection.warnings[0]


def test_another_keeper_is_asked_for_own_records_before_a_wildcard_goes(outside):
    protection = outside([f"* A {NEW}", f"own A {NEW}"], [f"* A {NEW}"], False, ["acme", "own", "a.eu"])
    assert (set(protection.first), protection.records) == (
        set(parsed(f"acme A {NEW}", f"a.eu A {NEW}")),
        parsed(f"* A {NEW}"),
    )


@pytest.mark.parametrize("pin", [f"A {OLD}", LINK])
def test_a_leftover_pin_and_a_dns_fault_are_warnings(outside, pin):
    protection = outside([f"* A {OLD}", f"*.shop {pin}", MOVE, PROOF], [PROOF, MOVE], False)
    assert (protection.records, protection.first) == (parsed(PROOF, MOVE), [])
    assert "nothing is left beneath them" in protection.warnings[0]
    protection = outside([f"* A {OLD}"], [PROOF, MOVE], broken=["example.com"])
    assert protection.records == parsed(PROOF, MOVE)
    assert "no usable answer" in protection.warnings[0]
