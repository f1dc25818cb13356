"""Pins follow their wildcard, keep its mail, and are never confused with the owner's records."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.google.cloud_dns import CloudDns
from tests.support.roles import run_role
from tests.support.targets import every_target
from tests.support.zones import NEW, OLD, Hosted, full

MAIL, OTHER = "10 mx.example.net", "192.0.2.8"
PROOF, MOVE = "asuid.shop TXT id", "shop CNAME app.example.net"
BY_1_1_0 = [f"* A {OLD}", f"shop 283 A {OLD}", f"*.shop 283 A {OLD}", PROOF]


@pytest.fixture(params=["azure", "gcp"])
def hosted(request, make_cloud):
    return lambda lines: Hosted(make_cloud, request.param, lines)


def test_links_follow_the_owners_change_with_no_run(hosted):
    zone = hosted([f"* A {OLD}"])
    zone.change(f"shop.eu A {NEW}")
    zone.edit(f"* A {OTHER}", f"* MX {MAIL}")
    assert [(zone.addresses(name), zone.mail(name)) for name in ("eu", "x.eu", "x.shop.eu")] == [([OTHER], [MAIL])] * 3
    zone.change(f"shop.eu A {NEW}", state="absent")
    assert zone.sets() == {"* A", "* MX"}


@pytest.mark.parametrize("rerun", [True, False])
def test_copies_follow_at_the_next_run_and_go(hosted, rerun):
    zone = hosted([f"* A {OLD}", f"* MX {MAIL}"])
    zone.change(f"shop.eu A {NEW}")
    zone.edit(f"* A {OTHER}", "* MX 5 new.example.net")
    if rerun:
        zone.change(f"shop.eu A {NEW}")
        assert [zone.addresses(name) for name in ("eu", "x.eu", "shop.eu")] == [[OTHER], [OTHER], [NEW]]
        assert zone.mail("eu") == zone.mail("shop.eu") == ["5 new.example.net"]
    zone.change(f"shop.eu A {NEW}", state="absent")
    assert zone.sets() == {"* A", "* MX"}


def test_the_stored_marks_keep_their_form(make_cloud):
    """Zones hold these for years, so a change of them needs a new version."""
    mark = "v2 A c8c70ade03d92fbd"
    google = Hosted(make_cloud, "gcp", [f"* A {OLD}"])
    google.change("_acme-challenge.shop TXT id")
    held = google.cloud.state()["google_dns"]["sandbox-project/example-com"]
    assert held["_lastmile-pin.shop.example.com TXT"]["rrdatas"] == [f'"{mark}"']
    assert held["*.shop.example.com CNAME"]["rrdatas"] == ["lastmile-pin-v2.example.com."]
    azure = Hosted(make_cloud, "azure", [f"* A {OLD}"])
    azure.change("_acme-challenge.shop TXT id")
    assert azure.cloud.state()["azure_dns"]["dns/example.com"]["shop A"]["metadata"] == {"lastmilepin": mark}


def test_a_copy_that_the_owner_edits_is_theirs(hosted):
    zone = hosted([f"* A {OLD}"])
    zone.change("_acme-challenge.shop TXT id")
    zone.edit(f"shop A {OTHER}")
    assert zone.run(f"shop A {NEW}")["reason"] == "points_elsewhere"
    zone.change("_acme-challenge.shop TXT id", state="absent")
    assert zone.addresses("shop") == [OTHER]


@pytest.mark.parametrize("more", [[], ["asuid.intranet TXT id"]])
@pytest.mark.parametrize("name", ["intranet", "*.intranet"])
def test_the_owners_record_with_a_ttl_of_283_is_left_alone(hosted, name, more):
    zone = hosted([f"* A {OLD}", f"{name} 283 A {OLD}", *more])
    assert zone.run(f"{name} A {NEW}")["reason"] == "points_elsewhere"
    zone.change(f"* A {OTHER}", overwrite=True)
    assert zone.addresses(name) == [OLD]


def test_pins_of_1_1_0_stay_give_way_follow_and_go(hosted):
    zone = hosted(BY_1_1_0)
    assert not zone.change(PROOF)["changed"]
    assert zone.change(MOVE, exclusive=True)["replaced_records"] == []
    assert (zone.addresses("shop"), zone.addresses("x.shop")) == ([NEW], [OLD])
    zone.change(MOVE, state="absent")
    zone.change(f"* A {OTHER}", overwrite=True)
    assert zone.addresses("shop") == zone.addresses("x.shop") == [OTHER]
    zone.change(PROOF, state="absent")
    assert zone.sets() == {"* A"}


def test_outdated_pins_of_1_1_0_keep_their_answers_and_block_nothing(hosted):
    zone = hosted(BY_1_1_0)
    zone.edit(f"* A {OTHER}")
    assert not zone.change(PROOF)["changed"]
    assert [record["value"] for record in zone.change(MOVE)["replaced_records"]] == [OLD]
    assert (zone.addresses("shop"), zone.addresses("x.shop")) == ([NEW], [OLD])


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("name", ["shop", "*.shop", "a.b"])
def test_a_cname_may_not_end_a_wildcards_mail(hosted, name, pinned):
    zone = hosted([f"* MX {MAIL}"])
    if pinned:
        zone.change(PROOF, "asuid.a.b TXT id")
    refused = zone.run(f"{name} CNAME app.example.net", overwrite=True)
    assert (refused["reason"], zone.cloud.writes) == ("record_conflict", [])
    zone.change(f"{name} A {NEW}", "_acme-challenge.shop CNAME app.example.net")
    assert zone.mail(name) == [MAIL]
    zone.edit("* MX 0 .")
    zone.change(f"{name} CNAME app.example.net", overwrite=True)


@pytest.mark.parametrize(
    ("wildcard", "proof", "move"),
    [
        (f"* A {OLD}", PROOF, MOVE),
        ("* CNAME cdn.example.net", PROOF, MOVE),
        (f"* A {OLD}", "_acme-challenge.shop CNAME app.example.net", f"shop A {NEW}"),
    ],
)
def test_on_azure_a_pin_gives_way_in_one_write(make_cloud, wildcard, proof, move):
    zone = Hosted(make_cloud, "azure", [wildcard])
    zone.change(proof)
    zone.run(move, exclusive=True)
    assert ([write["method"] for write in zone.cloud.writes], zone.addresses("shop")) == (["PUT"], [NEW])


def test_the_owners_record_at_a_links_target_is_not_linked_to(hosted):
    zone = hosted([f"* A {OLD}", f"lastmile-pin-v2 A {OTHER}"])
    zone.change(PROOF)
    assert zone.addresses("shop") == [OLD]


@pytest.mark.parametrize("wildcard", ["* CNAME app.example.net", f"* A {NEW}"])
def test_another_front_ends_name_outlives_the_wildcard(hosted, wildcard):
    zone = hosted([wildcard])
    zone.change(PROOF, "asuid.leaver TXT id")
    zone.change(wildcard, "asuid.leaver TXT id", state="absent", target_names=[])
    assert [zone.addresses(name) for name in ("shop", "x.shop", "leaver")] == [[NEW], [], []]


def test_a_sites_copy_outlives_a_wildcard_that_the_owner_deletes(make_cloud):
    zone = Hosted(make_cloud, "gcp", ["* CNAME app.example.net"])
    zone.change(PROOF)
    service = zone.cloud.world.service(CloudDns)
    home = service._zones["sandbox-project", "example-com"]
    service._change(home, {"deletions": [home.sets["*.example.com", "CNAME"]]})
    zone.change(PROOF)
    assert zone.addresses("shop") == [NEW]
    zone.change(PROOF, state="absent")
    assert zone.sets() == set()


@pytest.mark.parametrize("target", every_target(), ids=lambda target: target.role)
def test_a_role_moves_a_name_from_under_a_wildcard_with_no_gap(make_cloud, target):
    zone = Hosted(make_cloud, "azure", [f"* A {OLD}"])
    zone.cloud.load(target.scenario)
    zone.cloud.load({"servers": [{"address": OLD, "names": ["*.example.com"]}]})
    options = target.adding([full("www")]) | {"dns_takeover": target.takeovers[0]}

    def answers():
        assert zone.addresses("www")

    with zone.cloud.watching(answers, writes_only=True):
        result = run_role(zone.cloud, target.role, dns="azure", **options)
    assert (result["failed"], zone.addresses("www")) == (False, [target.address]), result.get("msg")
    assert zone.cloud.serves(full("www"))
