"""A change of the identity that fetches every reference."""

import json

import pytest

from tests.support.function_apps import (
    APP,
    DB,
    MODULE,
    MOVES,
    OTHER,
    PRINCIPAL,
    SWITCHES,
    change_vault,
    live_site,
    reference,
    scenario,
    serving,
    site,
)

HELD = {"DB": reference("db")}
WAY_BACK = "LASTMILE_TMP1_IDENTITY"


# A custom role, which reads no secret. Nothing shows that before the identity is tried.
IN_DOUBT = {"roles": {OTHER: "cccccccc-0000-0000-0000-000000000003"}}


def killed_once_switched(make_cloud):
    """Killed with the app down: the new identity is in use, and may read nothing."""
    cloud = make_cloud(scenario(vault=IN_DOUBT, settings=HELD))
    with cloud.killed_after(3):
        cloud.run(MODULE, **APP, identity="other")
    assert not cloud.serves("orders.azurewebsites.net")
    return cloud


@pytest.mark.parametrize("rbac", [True, False])
@pytest.mark.parametrize("held", [{"settings": HELD}, {"settings": {}, "connection_strings": HELD}])
@pytest.mark.parametrize("attached", [[], ["other"]])
def test_an_identity_with_no_grant_is_refused_before_any_write(make_cloud, rbac, held, attached):
    cloud = make_cloud(scenario(vault={"rbac": rbac}, identities=attached, **held))
    for check in (True, False):
        result = cloud.fails(MODULE, "reference_at_risk", check=check, **APP, identity="other")
        assert ("DB would stop resolving" in result["msg"], result["changed"], cloud.writes) == (True, False, [])
    assert cloud.ok(MODULE, **APP, identity="other", allow_unresolved=["db"])["changed"]


def test_a_reference_that_is_to_be_replaced_is_in_use_under_the_new_identity_too(make_cloud):
    cloud = make_cloud(scenario(settings=HELD))
    cloud.ok("key_vault_access", vault="vault", principal_id=OTHER, secret_names=["sql"])
    cloud.fails(MODULE, "reference_at_risk", **APP, identity="other", settings=[{**DB, "secret_name": "sql"}])
    assert not cloud.writes


def test_a_system_identity_that_is_yet_to_be_made_has_no_grant(make_cloud):
    app = {"principal_id": "", "identities": ["other"], "reference_identity": "other"}
    cloud = make_cloud(scenario(vault={"readers": [OTHER]}, settings=HELD, **app))
    cloud.fails(MODULE, "reference_at_risk", **APP, identity="system")
    assert not cloud.writes


def test_an_identity_that_we_may_not_read_is_judged_once_it_is_attached(make_cloud):
    cloud = make_cloud(scenario(settings=HELD))
    cloud.fault(method="GET", path="userAssignedIdentities", status=403, times=-1)
    with serving(cloud):
        cloud.fails(MODULE, "reference_at_risk", **APP, identity="other")
    assert (site(cloud)["reference_identity"], site(cloud)["settings"]) == ("SystemAssigned", HELD)


def test_a_grant_by_policy_needs_consent_before_any_write(make_cloud):
    cloud = make_cloud(scenario(vault={"rbac": False}))
    options = {**APP, "identity": "other", "grant": True, "settings": MOVES}
    for check in (True, False):
        assert not cloud.fails(MODULE, "whole_vault_needed", check=check, **options)["changed"]
        assert not cloud.writes
    assert cloud.ok(MODULE, **options, whole_vault=True)["ready"]
    assert not cloud.ok(MODULE, **options)["changed"]


@pytest.mark.parametrize("switch", [None, *SWITCHES])
def test_an_identity_that_breaks_references_is_put_back_until_it_is_granted(make_cloud, switch):
    cloud = make_cloud(scenario([switch], IN_DOUBT, settings=HELD))
    assert cloud.fails(MODULE, "access_denied", **APP, identity="other")["identity"] == "SystemAssigned"
    assert (site(cloud)["reference_identity"], site(cloud)["settings"]) == ("SystemAssigned", HELD)
    options = {**APP, "identity": "other", "grant": True}
    predicted = cloud.ok(MODULE, check=True, **options)
    assert not cloud.writes
    with serving(cloud):
        made = cloud.ok(MODULE, **options)
    assert (made["diff"], made["principal_id"]) == (predicted["diff"], OTHER)
    assert site(cloud)["reference_identity"].endswith("/other")
    assert (site(cloud)["settings"], len(site(cloud)["identities"])) == (HELD, 2)
    assert not cloud.ok(MODULE, **options)["changed"]
    with serving(cloud):
        cloud.ok(MODULE, **APP, identity="System assigned")
    assert (site(cloud)["reference_identity"], len(site(cloud)["identities"])) == ("SystemAssigned", 2)


@pytest.mark.parametrize("switch", [None, "app_status_map"])
def test_references_in_connection_strings_are_guarded_and_granted_too(make_cloud, switch):
    cloud = make_cloud(
        scenario([switch], IN_DOUBT, settings={}, connection_strings={"Sql": reference("sql"), "Plain": "x"})
    )
    assert "connection string Sql" in cloud.fails(MODULE, "access_denied", **APP, identity="other")["msg"]
    with serving(cloud):
        cloud.ok(MODULE, **APP, identity="other", grant=True)
    assert f"{OTHER} /secrets/sql" in cloud.state()["key_vault"]["vault"]["assignments"]


def test_a_reference_that_was_broken_before_does_not_stop_the_change(make_cloud):
    foreign = "@Microsoft.AppConfiguration(Endpoint=https://store.azconfig.io;Key=a)"
    settings = {**HELD, "GONE": reference("gone"), "FLAG": foreign}
    cloud = make_cloud(scenario(vault={"readers": [PRINCIPAL, OTHER]}, settings=settings))
    assert "App Configuration references FLAG" in cloud.ok(MODULE, **APP, identity="other")["warnings"][0]
    assert site(cloud)["reference_identity"].endswith("/other")


def test_grant_wait_also_covers_a_grant_from_an_earlier_task(make_cloud):
    cloud = make_cloud(scenario(settings=HELD))
    cloud.ok("key_vault_access", vault="vault", principal_id=OTHER, secret_names=["db"])
    with serving(cloud):
        cloud.ok(MODULE, **APP, identity="other", grant_wait=200)


@pytest.mark.parametrize("rerun", [{"identity": "other"}, {}, {"settings": [DB]}])
def test_the_run_after_a_killed_one_puts_the_identity_back(make_cloud, rerun):
    cloud = killed_once_switched(make_cloud)
    cloud.ok(MODULE, **APP, settings=[{"name": "UNRELATED"}], state="absent")
    cloud.ok(MODULE, **APP, verify=False)
    assert not cloud.writes
    cloud.fails(MODULE, "access_denied", **APP, **rerun)
    assert cloud.serves("orders.azurewebsites.net")
    assert (site(cloud)["reference_identity"], site(cloud)["settings"]) == ("SystemAssigned", HELD)


def test_going_back_after_a_killed_run_waits_for_no_grant(make_cloud):
    cloud = killed_once_switched(make_cloud)
    start = cloud.clock.now
    cloud.ok(MODULE, **APP, identity="system", grant=True)
    assert cloud.writes[0]["method"] == "PATCH"
    assert cloud.writes[0]["time"] == start
    assert site(cloud)["settings"] == HELD


@pytest.mark.parametrize("flaw", ["detached", "another slot's", "not JSON"])
def test_a_way_back_that_leads_nowhere_is_only_cleared(make_cloud, flaw):
    cloud = killed_once_switched(make_cloud)
    change_vault(cloud, readers=[OTHER], revoked=[PRINCIPAL])
    app = live_site(cloud)
    stored = json.loads(app.settings[WAY_BACK])
    assert stored == {"site": app.id, "identity": "SystemAssigned", "resolved": ["DB"]}
    if flaw == "detached":
        app.system_principal = None
    else:
        app.settings[WAY_BACK] = flaw if flaw == "not JSON" else json.dumps(stored | {"site": f"{app.id}/slots/a"})
    cloud.fails(MODULE, "secret_not_found", **APP, settings=[{**DB, "name": "NEW", "secret_name": "missing"}])
    assert cloud.serves("orders.azurewebsites.net")
    assert site(cloud)["settings"] == HELD


@pytest.mark.parametrize(("identity", "reason"), [(OTHER, "invalid_input"), ("missing", "cloud_refused")])
def test_an_identity_that_is_not_one(make_cloud, identity, reason):
    cloud = make_cloud(scenario(settings=HELD))
    with serving(cloud):
        cloud.fails(MODULE, reason, **APP, identity=identity)
    assert (site(cloud)["identities"], site(cloud)["settings"]) == (["SystemAssigned"], HELD)
