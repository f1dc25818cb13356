"""Awkward situations, in which every HTTPS role gives the same result. Each case runs on each target."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.lifecycle import OLD_HOST, A, B, entry, is_at_old_host, publish, run, up
from tests.support.targets import ZONE

SCHEDULED = {"dns": "external", "wait": False}


@pytest.fixture
def with_purge(target):
    if target.purging([]) is None:
        pytest.skip("the role has no purge")


def live(cloud, target, *names):
    result = run(cloud, target, target.adding(names))
    assert result["added"] == list(names), result.get("msg")
    cloud.clock.sleep(600)


def records_of(cloud, name):
    return [line for line in cloud.state()["dns"][ZONE] if line.split()[0].endswith(name)]


def test_dns_that_fails_for_some_seconds_is_ridden_out_early_and_late_in_a_run(start, target):
    """Every pass signs in and then looks the names up, and here each first look fails."""
    cloud = start()
    public = cloud.world.service(PublicDns)

    def fail_for_a_moment(request):
        if request["host"].startswith(("login.", "oauth2.")) and request["method"] == "POST":
            public.broken.add(A)
            cloud.world.later(5, public.broken.clear)

    slow = {"certificate_issuance": 700, "web_certificate": 700, "certmap_issuance": 700, "google_issuance": 700}
    cloud.load({"delays": {name: seconds for name, seconds in slow.items() if name in cloud.world.delays}})
    cloud.world.observers.append(fail_for_a_moment)
    result = run(cloud, target, target.adding([A]), wait_for_owners=False)
    assert (result["added"], cloud.serves(A)) == ([A], True), result.get("msg")
    again = run(cloud, target, target.adding([A]), wait_for_owners=False)
    assert (again["failed"], again["changed"], again["added"], A in again["serving"]) == (False, False, [], True)


def test_slow_writes_do_not_use_up_the_patience_with_dns(start, target):
    """A long list's writes outlast that patience. Here the first look of every pass fails for one name."""
    cloud = start(dns="external")
    public = cloud.world.service(PublicDns)
    publish(cloud, run(cloud, target, target.adding([A, B]), **SCHEDULED)["records"])

    def fail_at_first_and_write_slowly(request):
        if request["host"].startswith(("login.", "oauth2.")):
            public.broken.add(A)
            cloud.world.later(10, public.broken.clear)
        elif request["write"]:
            cloud.clock.now += 90

    cloud.world.observers.append(fail_at_first_and_write_slowly)
    result = run(cloud, target, target.adding([A, B]), dns="external", wait_for_owners=False, wait_timeout=7200)
    assert (entry(result, A)["status"], cloud.serves(A)) == ("live", True), result.get("msg")


def test_a_removal_while_dns_cannot_be_asked_leaves_no_dangling_record(start, target):
    cloud = start()
    live(cloud, target, A)
    public = cloud.world.service(PublicDns)
    public.broken.add(A)
    result = run(cloud, target, target.removing([A]), wait_timeout=300)
    public.broken.clear()
    cloud.clock.sleep(60)
    if result["failed"]:
        assert (result["reason"], result["removed"], cloud.serves(A)) == ("dns_lookup_failed", [], True)
        assert run(cloud, target, target.removing([A]))["removed"] == [A]
        cloud.clock.sleep(60)
    assert records_of(cloud, A) == []


def test_a_server_that_refuses_the_handshake_is_not_live(start, target, monkeypatch):
    cloud = start()
    site = cloud.world.site
    monkeypatch.setattr(cloud.world, "site", lambda name, via=None: None if name == A else site(name, via))
    result = run(cloud, target, target.adding([A]))
    assert (result["failed"], result["added"], A in result["serving"]) == (True, [], False)
    assert entry(result, A)["reason"] == "certificate_not_served"


def test_without_waiting_a_name_that_only_waits_passes_and_says_so(start, target):
    result = run(start(dns="external"), target, target.adding([A]), **SCHEDULED)
    assert (result["failed"], entry(result, A)["status"]) == (False, "waiting_for_dns"), result.get("msg")
    assert f"Waiting for DNS: {A}." in result.lines[-1]


def test_scheduled_runs_take_a_name_to_its_end_and_none_fails(start, target):
    cloud = start()
    for _run in range(6):
        result = run(cloud, target, target.adding([A]), wait=False)
        assert not result["failed"], result["msg"]
        assert cloud.serves(A) or A not in result["serving"]
        cloud.clock.sleep(900)
    assert (entry(result, A)["status"], result["changed"], cloud.serves(A)) == ("live", False, True)


@pytest.mark.usefixtures("with_purge")
def test_purge_is_ignored_in_a_removal(start, target):
    cloud = start()
    live(cloud, target, A, B)
    with up(cloud, B, target.neighbour):
        assert run(cloud, target, target.removing([A]), purge=True)["removed"] == [A]


@pytest.mark.parametrize("check", [False, True])
def test_a_name_of_ours_that_is_elsewhere_is_refused_before_any_write(start, target, check):
    cloud = start(f"a A {OLD_HOST}")
    began = cloud.clock.now
    result = run(cloud, target, target.adding([A]), check=check)
    assert (result["reason"], result["changed"], cloud.writes) == ("points_elsewhere", False, [])
    assert cloud.clock.now - began < 5
    assert "dns_takeover" in result["msg"]


def test_a_customer_who_does_what_the_page_says_is_down_only_if_it_said_so(start, target):
    cloud = start(f"a A {OLD_HOST}", dns="external")
    public, was_warned = cloud.world.service(PublicDns), False
    for _run in range(8):
        result = run(cloud, target, target.adding([A]), **SCHEDULED)
        assert not result["failed"], result["msg"]
        page = entry(result, A).get("instructions", "")
        if any(record["name"] == A for record in result["records"]):
            assert "Delete these records" in page
            was_warned = "is down until" in page.splitlines()[0]
            assert all(record["name"] == A for record in result["records"]), "the proofs come first"
            public.publish(ZONE, A, "A", [])
        else:
            assert "Delete" not in page
        publish(cloud, result["records"])
        assert cloud.serves(A) or was_warned
        cloud.clock.sleep(900)
    assert (entry(result, A)["status"], is_at_old_host(cloud, A)) == ("live", False)
    assert not was_warned or target.role != "appgateway_https"


def test_a_move_without_a_gap_has_none_or_is_refused(start, target):
    cloud = start(f"a A {OLD_HOST}")
    with up(cloud, A):
        result = run(cloud, target, target.adding([A]), dns_takeover="after_certificate")
        writes = cloud.writes
        cloud.clock.sleep(60)
    if "after_certificate" in target.takeovers:
        assert (result["added"], is_at_old_host(cloud, A)) == ([A], False), result.get("msg")
        assert [(each["type"], each["value"]) for each in result["replaced_records"]] == [("A", OLD_HOST)]
        assert f"Replaced the records: A {A} = {OLD_HOST}." in result.text
    else:
        assert (result["reason"], writes, is_at_old_host(cloud, A)) == ("validation_unsupported", [], True)


def test_check_mode_promises_what_a_run_can_do_alone(start, target):
    ours = run(start(), target, target.adding([A]), check=True)
    assert (ours["added"], A in ours["ready"], ours.lines[-1].startswith(f"Would go live: {A}.")) == ([A], True, True)
    late = run(start(dns="external"), target, target.adding([A]), check=True, dns="external")
    assert (late["failed"], late["added"], A in late["ready"]) == (False, [], False)
    assert "Would go live" not in late.text


@pytest.mark.parametrize("check", [False, True])
def test_a_removal_reports_what_went(start, target, check):
    cloud = start()
    live(cloud, target, A, B)
    result = run(cloud, target, target.removing([A]), check=check)
    assert (result["ready"], result["removed"], bool(cloud.writes)) == ([A], [A], not check)
    assert (entry(result, A)["status"], entry(result, A)["reason"]) == ("absent", "removed")


@pytest.mark.usefixtures("with_purge")
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"max_removals": -1}, "invalid_input"),
        ({"max_removals": 0}, "purge_refused"),
        ({"domains": ""}, "purge_refused"),
    ],
)
def test_a_doubtful_purge_writes_nothing(start, target, options, reason):
    cloud = start()
    result = run(cloud, target, target.adding([A]) | {"purge": True} | options)
    assert (result["reason"], cloud.writes) == (reason, [])


@pytest.mark.usefixtures("with_purge")
def test_a_purge_removes_the_old_name_only_once_the_new_one_is_served(start, target):
    cloud = start('eu CAA 0 issue ";"')
    live(cloud, target, A)
    with up(cloud, A):
        assert run(cloud, target, target.purging([f"eu.{ZONE}"]))["removed"] == []

    def one_is_served():
        assert cloud.serves(A) or cloud.serves(B)

    with cloud.watching(one_is_served):
        result = run(cloud, target, target.purging([B]))
    assert (result["added"], result["removed"], entry(result, A)["reason"]) == ([B], [A], "removed")
    cloud.clock.sleep(60)
    assert records_of(cloud, A) == []


def test_a_name_in_none_of_our_zones_fails_without_a_wait(start, target):
    cloud = start(dns="external")
    result = run(cloud, target, target.adding([A]))
    assert (result["reason"], entry(result, A)["status"]) == ("zone_not_found", "failed")
    assert "Waiting for DNS" not in result.text


def test_a_name_that_caa_forbids_is_not_moved(start, target):
    if not target.obeys_caa:
        pytest.skip("its certificates are the user's own")
    cloud = start(f"a A {OLD_HOST}", '@ CAA 0 issue "ca.example.net"')
    result = run(cloud, target, target.adding([A]), dns_takeover="now")
    assert (result["reason"], cloud.writes, is_at_old_host(cloud, A)) == ("caa_forbids", [], True)


def test_a_takeover_at_once_says_what_it_replaced(start, target):
    cloud = start(f"a 900 A {OLD_HOST}", "a AAAA 2001:db8::1")
    result = run(cloud, target, target.adding([A]), dns_takeover="now")
    assert (result["added"], cloud.serves(A), is_at_old_host(cloud, A)) == ([A], True, False)
    assert {"name": A, "type": "A", "value": OLD_HOST, "ttl": 900} in result["replaced_records"]
    assert len(result["replaced_records"]) == 2


def test_the_artifact_has_the_live_names_and_the_entries_of_the_others(start, target):
    cloud = start(dns="external")
    waiting = run(cloud, target, target.adding([A]), **SCHEDULED)
    (artifact,) = waiting.artifact.values()
    assert (A in artifact["live"], artifact["pending"][A]) == (False, entry(waiting, A))
    cloud.world.later(100, lambda: publish(cloud, waiting["records"]))
    (artifact,) = run(cloud, target, target.adding([A]), dns="external").artifact.values()
    assert (A in artifact["live"], artifact["pending"]) == (True, {})


def test_a_name_behind_a_proxy_keeps_its_address(start, target):
    cloud = start(f"a A {OLD_HOST}")
    with up(cloud, A):
        result = run(cloud, target, target.adding([A]), behind_proxy=[A.upper()], dns_takeover="now")
    assert (is_at_old_host(cloud, A), result["replaced_records"]) == (True, [])
    if result["failed"]:  # the certificate is one that only a name which leads here can get
        assert (result["reason"], cloud.writes) == ("validation_unsupported", [])
    else:
        assert (entry(result, A)["status"], A in result["serving"]) == ("live", True)
