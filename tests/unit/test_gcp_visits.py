"""A rotation goes by what the load balancer shows, whatever the control plane and settle_time say."""

import socket
import time

import pytest

from tests.support.google import (
    ADDRESS,
    QUICK,
    QUICKLY,
    ROTATE,
    SHOP,
    A,
    B,
    add,
    carried,
    certificates,
    methods,
    rival_sets,
    scenario,
    serving,
)
from tests.support.roles import run_role

HASTY = {**SHOP, "settle_time": 0, "drain_time": 0}


@pytest.mark.parametrize("switches", [[], ["google_hides_pem"]])
def test_the_old_certificate_stays_until_the_new_one_was_seen(make_cloud, switches):
    cloud = make_cloud(scenario(switches=switches))
    with serving(cloud, A):
        assert cloud.ok(ROTATE, **HASTY, domains=[B])["ready"] == [A, B]
    assert cloud.serves(B)
    _create, attach, swap, _delete = (entry["time"] for entry in cloud.writes)
    assert swap - attach >= QUICK["google_certificate_spread"]
    assert set(cloud.visited) == {ADDRESS}
    cloud.visited.clear()
    assert (cloud.ok(ROTATE, **HASTY, domains=[B])["changed"], cloud.visited) == (False, [])
    # With no new name to ask for, the new certificate is first seen once the swap has spread.
    cloud.ok(ROTATE, **HASTY | {"settle_time": 60}, domains=[B], state="absent")
    *_earlier, swap, delete = (entry["time"] for entry in cloud.writes)
    assert delete - swap >= QUICK["google_proxy_spread"]


def test_a_new_name_that_is_never_shown_fails_on_every_run(make_cloud):
    cloud = make_cloud(scenario(delays=QUICK | {"google_certificate_spread": 10**6}))
    with serving(cloud, A):
        for _run in range(2):
            result = cloud.fails(ROTATE, "certificate_mismatch", **QUICKLY, domains=[B], wait_timeout=20)
            assert (result["ready"], result["domains"][1]["status"]) == ([A], "failed")
        time.sleep(86400)
        cloud.fails(ROTATE, "certificate_mismatch", **QUICKLY, domains=[B], wait=False)
    assert carried(cloud)[0] == "shop"


@pytest.mark.parametrize(
    ("neighbours", "reason"), [(["neighbour"], "certificate_mismatch"), ([], "certificate_not_served")]
)
def test_a_name_that_breaks_when_the_old_certificate_goes_gets_it_back(make_cloud, neighbours, reason):
    """Before the swap no handshake can tell, since a removal adds no name."""
    cloud = make_cloud(scenario([A, B], delays=QUICK | {"google_certificate_spread": 900}))
    rival_sets(cloud, lambda _names: ["shop", *neighbours])
    result = run_role(cloud, "gcp_https", **HASTY, domains=[B], state="absent", dns="gcp")
    assert (result["reason"], result["removed"], result["obsolete_records"]) == (reason, [], [])
    assert methods(cloud) == ["POST", "PATCH", "PATCH", "PATCH"]
    assert carried(cloud) == ["shop", *neighbours, result["certificate"]]
    time.sleep(QUICK["google_proxy_spread"])
    assert (cloud.serves(A), cloud.serves(B)) == (True, True)
    time.sleep(900)
    with serving(cloud, A):
        assert run_role(cloud, "gcp_https", **HASTY, domains=[B], state="absent", dns="gcp")["removed"] == [B]


def test_an_expired_neighbour_that_shadows_a_name_fails_it_again(make_cloud):
    cloud = make_cloud(scenario())
    add(cloud, certificates=[{"name": "bought", "domains": [B], "managed": False, "days_left": -1}])
    rival_sets(cloud, lambda names: [*names, "bought"])
    for _run in range(2):
        result = cloud.fails(ROTATE, "certificate_expired", **QUICKLY | {"name": "own"}, domains=[B], wait_timeout=20)
        assert "shows bought" in result["msg"]


def test_a_first_certificate_is_not_live_on_a_schedule_until_it_is_shown(make_cloud):
    cloud = make_cloud(scenario())
    phases = []
    for _run in range(3):
        result = cloud.ok(ROTATE, **SHOP | {"name": "own"}, domains=[B], wait=False)
        assert bool(result["ready"]) == cloud.serves(B)
        phases.append(result["phase"])
        time.sleep(40)
    assert phases == ["issuing", "settling", "done"]


@pytest.mark.parametrize("issuance", [3, 900])
def test_a_first_certificate_that_a_killed_run_left_is_awaited(make_cloud, issuance):
    cloud = make_cloud(scenario(delays=QUICK | {"google_issuance": issuance}))
    options = {**QUICKLY, "name": "own", "domains": [B]}
    with cloud.killed_after(2):
        cloud.ok(ROTATE, **options)
    time.sleep(issuance + 17)
    assert not cloud.serves(B)
    assert (cloud.ok(ROTATE, **options)["ready"], cloud.serves(B), cloud.writes) == ([B], True, [])


@pytest.mark.parametrize("visit", [True, False])
def test_no_connection_is_only_a_warning(make_cloud, monkeypatch, visit):
    def closed(*_where):
        raise TimeoutError("timed out")

    cloud = make_cloud(scenario())
    monkeypatch.setattr(socket, "create_connection", closed)
    result = cloud.ok(ROTATE, **QUICKLY, domains=[B], visit=visit)
    assert (result["phase"], len(certificates(cloud))) == ("done", 2)
    assert [ADDRESS in warning for warning in result["warnings"]] == [True] * visit
