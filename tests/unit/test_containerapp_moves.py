"""take_from: names go from the app shop to the app blog."""

import itertools

import pytest

from tests.support.container_apps import SCENARIO, app_state, by_name, certificates, entries, point, run_role

NAMES = ["example.com", "www.example.com"]
BLOG = b"container app blog\n"


def two_apps(make_cloud, environment, names=tuple(NAMES), **options):
    names = list(names)
    cloud = make_cloud(SCENARIO)
    own = {"name": "main", "resource_group": "platform", "certificates": [{"name": "mine", "names": NAMES}]}
    blog = {"name": "blog", "resource_group": "press", "environment": environment}
    cloud.load({"container_apps": {"environments": [own, {"name": "far", "resource_group": "press"}], "apps": [blog]}})
    point(cloud, *(name for name in names if name.endswith(".org")))
    assert run_role(cloud, domains=names, dns="azure", **options)["ready"] == names
    return cloud


def move(cloud, **options):
    given = {"resource_group": "press", "app": "blog", "domains": NAMES, "take_from": ["shop"], "dns": "azure"}
    return run_role(cloud, **given | options)


def moments_down(cloud, action):
    down = []
    with cloud.watching(lambda: all(map(cloud.serves, NAMES)) or down.append(cloud.clock.now)):
        return action(), down


@pytest.mark.parametrize("certificate", ["", "mine"])
def test_within_an_environment_the_certificate_is_reused_and_the_gap_is_one_write(make_cloud, certificate):
    cloud = two_apps(make_cloud, "main", certificate=certificate)
    held = certificates(cloud)
    assert (move(cloud, check=True)["added"], cloud.writes) == (NAMES, [])
    result, down = moments_down(cloud, lambda: move(cloud))
    assert (result["added"], [cloud.visit(name).body for name in NAMES]) == (NAMES, [BLOG, BLOG])
    assert 10 < down[-1] - down[0] < 16
    assert (certificates(cloud), list(entries(cloud))) == (held, ["neighbour.example.net"])
    assert (move(cloud)["changed"], cloud.writes) == (False, [])


def test_across_environments_there_is_no_gap_and_the_old_app_outlasts_the_caches(make_cloud):
    cloud = two_apps(make_cloud, "far")
    result, down = moments_down(cloud, lambda: move(cloud, take_from="PROD/Shop"))
    assert (result["added"], down, [cloud.visit(name).body for name in NAMES]) == (NAMES, [], [BLOG, BLOG])
    moved = max(each["time"] for each in cloud.writes if "dnszones" in each["path"])
    assert next(each["time"] for each in cloud.writes if each["path"].endswith("/shop")) > moved + 300
    assert list(entries(cloud)) == [each["subjectName"] for each in certificates(cloud).values()][:1]
    assert not any(each["subjectName"] in NAMES for each in certificates(cloud).values())
    assert (move(cloud)["changed"], cloud.writes) == (False, [])


def test_a_customers_name_is_served_by_the_old_app_until_its_cname_changes(make_cloud):
    name = "a.example.org"
    cloud = two_apps(make_cloud, "main", [name])
    options = {"domains": [name], "dns_fallback": "external", "wait": False, "on_unready": "report"}
    waiting, fqdn = move(cloud, **options), app_state(cloud, "blog")["fqdn"]
    assert (by_name(waiting)[name][0], waiting["serving"], cloud.writes) == ("waiting_for_dns", [name], [])
    assert ["a", "CNAME", fqdn] in map(str.split, waiting["domains"][0]["instructions"].splitlines())
    cloud.load({"dns": {"example.org": [f"a CNAME {fqdn}"]}})
    assert (move(cloud, **options)["added"], cloud.visit(name).body) == ([name], BLOG)


@pytest.mark.parametrize("environment", ["main", "far"])
def test_a_killed_move_is_finished_by_the_next_run(make_cloud, environment):
    for writes in itertools.count(1):
        cloud = two_apps(make_cloud, environment, NAMES[1:])
        with cloud.killed_after(writes) as killed:
            move(cloud, domains=NAMES[1:])
        if not killed:
            break
        assert move(cloud, domains=NAMES[1:])["ready"] == NAMES[1:]
        assert cloud.visit(NAMES[1]).body == BLOG
        cloud.clock.sleep(3700)  # the rerun may not have seen the replaced record's TTL
        move(cloud, domains=NAMES[1:])
        assert (cloud.visit(NAMES[1]).body, NAMES[1] in entries(cloud)) == (BLOG, False)
        assert app_state(cloud)["tags"] == {}
    assert writes > 3


def test_a_name_that_the_new_app_refuses_goes_back(make_cloud):
    cloud = two_apps(make_cloud, "main")
    cloud.fault(method="PATCH", path="containerApps/blog", status=403, times=-1)
    assert move(cloud)["reason"] == "forbidden"
    assert [cloud.visit(name).body for name in NAMES] == [b"container app shop\n"] * 2


@pytest.mark.parametrize(
    ("take_from", "reason"),
    [([], "held_by_other_app"), (["gone"], "held_by_other_app"), (["a/b/c"], "invalid_input")],
)
def test_nothing_is_taken_from_an_app_that_was_not_named(make_cloud, take_from, reason):
    cloud = two_apps(make_cloud, "main")
    assert (move(cloud, take_from=take_from)["reason"], cloud.writes) == (reason, [])


def test_unchecked_dns_is_no_reason_to_take_a_name_off_its_old_app(make_cloud):
    cloud = two_apps(make_cloud, "far", NAMES[1:])
    result = move(cloud, domains=NAMES[1:], dns="external", dns_check=False, validation="txt", wait_timeout=200)
    assert (cloud.visit(NAMES[1]).body, result["removed"]) == (b"container app shop\n", [])


def test_scheduled_runs_finish_a_move_across_environments(make_cloud):
    cloud = two_apps(make_cloud, "far")
    for _run in range(6):
        move(cloud, wait=False, on_unready="report")
        cloud.clock.sleep(900)
        assert all(map(cloud.serves, NAMES))
    assert list(entries(cloud)) == ["neighbour.example.net"]


@pytest.mark.parametrize(
    ("app", "reason"), [({"stopped": True}, "app_stopped"), ({"ingress": {"external": False}}, "internal_ingress")]
)
def test_no_name_moves_to_an_app_that_visitors_cannot_get(make_cloud, app, reason):
    cloud = two_apps(make_cloud, "main", certificate="mine")
    cloud.load(
        {"container_apps": {"apps": [{"name": "blog", "resource_group": "press", "environment": "main", **app}]}}
    )
    assert (move(cloud)["reason"], cloud.writes) == (reason, [])


def test_a_name_stays_on_its_old_app_while_azure_does_not_see_its_proof(make_cloud):
    cloud = make_cloud(SCENARIO)
    name = "neighbour.example.net"
    blog = {"name": "blog", "resource_group": "press", "environment": "main"}
    cloud.load({"container_apps": {"apps": [blog]}, "delays": {"azure_dns_cache": 900}})
    state = app_state(cloud, "blog")
    records = [f"neighbour CNAME {state['fqdn']}", f"asuid.neighbour TXT {state['verification_id']}"]
    cloud.load({"dns": {"example.net": records}})
    result = move(cloud, domains=[name], dns="external", wait_timeout=60)
    assert (result["reason"], cloud.visit(name).body) == ("azure_dns_lag", b"container app shop\n")


def test_a_name_ends_on_one_of_the_apps_however_short_the_timeout(make_cloud):
    cloud = two_apps(make_cloud, "main")
    move(cloud, wait_timeout=5)
    cloud.clock.sleep(60)
    assert all(map(cloud.serves, NAMES))


def test_each_move_stands_alone(make_cloud):
    late = "a.example.org"
    cloud = two_apps(make_cloud, "far", [NAMES[1], late])
    result = move(cloud, domains=[NAMES[1], late], dns_fallback="external", wait_for_owners=False, on_unready="report")
    assert (result["added"], result["serving"]) == ([NAMES[1]], [NAMES[1], late])
    assert [record["type"] for record in result["records"]] == ["TXT"]
