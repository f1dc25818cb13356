"""A write makes Azure fetch every reference again, so one that lives on its cached value must not go down unseen."""

import pytest

from tests.support.function_apps import (
    APP,
    DB,
    MODULE,
    OTHER,
    PRINCIPAL,
    change_vault,
    reference,
    scenario,
    serving,
    site,
)

OLD = "@Microsoft.KeyVault(VaultName=old;SecretName=mail)"
MAIL = {"name": "MAIL", "vault": "old", "secret_name": "mail"}
WRITES = {
    "add": {"settings": [DB]},
    "connection string": {"connection_strings": [DB]},
    "remove": {"settings": [{"name": "PLAIN"}], "state": "absent"},
    "refresh": {"refresh": True},
    "identity": {"identity": "other", "grant": True, "whole_vault": True},
}
READER, CUSTOM = "acdd72a7-3385-48ef-bd42-f606fba81ae7", "cccccccc-0000-0000-0000-000000000003"


def cached(make_cloud, then, rbac=True, switch=None, where="settings"):
    """An app whose MAIL resolved before `then` happened to its vault."""
    lists = {"settings": {"PLAIN": "x"}, "connection_strings": {}}
    lists[where]["MAIL"] = OLD
    old = {"name": "old", "resource_group": "prod", "rbac": rbac}
    world = scenario([switch], **lists)
    world["key_vault"].append({**old, "secrets": {"mail": "x"}, "readers": [PRINCIPAL]})
    cloud = make_cloud(world)
    for change in then:
        cloud.load({"key_vault": [{**old, **change}]})
    return cloud


REVOKED = {"revoked": [PRINCIPAL]}
SECRET_LIST = r"vaults/\w+/secrets\?"


@pytest.mark.parametrize("options", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize(("rbac", "where"), [(True, "settings"), (False, "connection_strings")])
def test_a_revoked_grant_stops_every_kind_of_write(make_cloud, options, rbac, where):
    cloud = cached(make_cloud, [REVOKED], rbac, where=where)
    for check in (True, False):
        assert "MAIL" in cloud.fails(MODULE, "reference_at_risk", check=check, **APP, **options)["msg"]
        assert not cloud.writes
    assert cloud.ok(MODULE, **APP, **options, allow_unresolved=["OTHER, mail"])["changed"]


@pytest.mark.parametrize("options", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize(("state", "told"), [("disabled", "is disabled"), ("deleted", "does not exist")])
def test_a_disabled_or_deleted_secret_stops_every_kind_of_write(make_cloud, options, state, told):
    cloud = cached(make_cloud, [{state: ["mail"]}])
    assert f"secrets/mail {told}" in cloud.fails(MODULE, "reference_at_risk", **APP, **options)["msg"]
    assert not cloud.writes
    assert {entry["host"] for entry in cloud.requests} == {"management.azure.com"}


def test_a_grant_does_not_excuse_a_disabled_secret(make_cloud):
    cloud = cached(make_cloud, [REVOKED, {"disabled": ["mail"]}])
    cloud.fails(MODULE, "reference_at_risk", **APP, settings=[DB, MAIL], grant=True)
    assert not cloud.writes


def test_a_secret_that_the_list_leaves_out_is_not_taken_for_deleted(make_cloud):
    cloud = cached(make_cloud, [])
    cloud.fault(path=SECRET_LIST, status=200, body={"value": []})
    assert cloud.ok(MODULE, **APP, settings=[DB])["ready"]
    assert cloud.world.faults[0].times == 0


def test_an_older_version_may_work_while_the_newest_is_disabled(make_cloud):
    cloud = make_cloud(scenario())
    (first,) = cloud.state()["key_vault"]["vault"]["secrets"]["sql"]
    cloud.ok(MODULE, **APP, settings=[{**DB, "name": "PINNED", "secret_name": "sql", "version": first}])
    change_vault(cloud, secrets={"sql": "newer"}, disabled=["sql"])
    assert cloud.ok(MODULE, **APP, settings=[DB])["ready"]


@pytest.mark.parametrize("switch", [None, "app_status_stale", "app_status_map"])
@pytest.mark.parametrize("write", ["add", "connection string", "remove", "refresh"])
@pytest.mark.parametrize("where", ["settings", "connection_strings"])
def test_what_no_read_shows_fails_the_run_afterwards(make_cloud, write, switch, where):
    cloud = cached(make_cloud, [{"disabled": ["mail"]}], switch=switch, where=where)
    cloud.fault(path=SECRET_LIST, status=403, times=-1)
    result = cloud.fails(MODULE, "reference_broken", **APP, **WRITES[write])
    assert ("MAIL" in result["msg"], result["ready"], result["changed"]) == (True, False, True)


def test_a_reference_that_was_down_already_gets_a_warning(make_cloud):
    cloud = make_cloud(scenario(settings={"MAIL": OLD}))
    assert "Already unresolved on function app orders: MAIL" in cloud.ok(MODULE, **APP, settings=[DB])["warnings"][0]


@pytest.mark.parametrize(
    ("rbac", "then", "reason"),
    [
        (True, {"roles": {PRINCIPAL: READER}, "readers": [OTHER]}, "reference_at_risk"),
        (True, {"roles": {PRINCIPAL: CUSTOM}}, "reference_broken"),
        (False, {"readers": [OTHER]}, "reference_broken"),
        (True, {"readers": [OTHER], "groups": {OTHER: [PRINCIPAL]}}, None),
        (False, {"readers": [OTHER], "groups": {OTHER: [PRINCIPAL]}}, None),
    ],
)
def test_only_evidence_refuses(make_cloud, rbac, then, reason):
    cloud = cached(make_cloud, [REVOKED, then], rbac)
    result = cloud.run(MODULE, **APP, settings=[DB])
    assert result.get("reason") == reason
    assert bool(result["warnings"]) == (reason == "reference_broken" or not rbac)


@pytest.mark.parametrize("path", ["roleAssignments", "vaults/old", "/resources", "configreferences/connectionstrings"])
def test_no_new_right_is_needed(make_cloud, path):
    cloud = cached(make_cloud, [])
    cloud.fault(path=path, status=403, times=-1)
    result = cloud.ok(MODULE, **APP, settings=[DB])
    assert (result["ready"], len(result["warnings"])) == (True, 1)
    cloud.ok(MODULE, **APP, settings=[DB])
    assert len(cloud.requests) == 3
    assert len(cloud.ok("functionapp_kv_info", **APP)["references"]) == 2


def test_a_grant_for_a_named_reference_acts_before_the_first_write(make_cloud):
    cloud = cached(make_cloud, [REVOKED])
    with serving(cloud):
        assert cloud.ok(MODULE, **APP, settings=[DB, MAIL], grant=True)["ready"]


@pytest.mark.parametrize("where", ["settings", "connection_strings"])
@pytest.mark.parametrize("grant", [False, True])
@pytest.mark.parametrize("then", [REVOKED, {"disabled": ["mail"]}])
def test_a_reference_that_lives_in_the_cache_is_replaced_with_no_outage(make_cloud, where, grant, then):
    cloud = cached(make_cloud, [then], where=where)
    change_vault(cloud, revoked=[PRINCIPAL] * grant)
    cloud.fails(MODULE, "reference_at_risk", **APP, **{where: [{**DB, "name": "MAIL", "secret_name": "typo"}]})
    assert not cloud.writes
    with serving(cloud):
        assert cloud.ok(MODULE, **APP, **{where: [{**DB, "name": "MAIL"}]}, grant=grant)["ready"]


def test_such_a_replacement_stays_when_another_reference_fails(make_cloud):
    cloud = cached(make_cloud, [REVOKED])
    with serving(cloud):
        settings = [{**DB, "name": "MAIL"}, {**DB, "secret_name": "typo"}]
        assert "but for MAIL" in cloud.fails(MODULE, "secret_not_found", **APP, settings=settings)["msg"]
    assert site(cloud)["settings"] == {"PLAIN": "x", "MAIL": reference("db")}


def test_a_replacement_that_fails_unforeseen_is_named(make_cloud):
    cloud = cached(make_cloud, [REVOKED])
    cloud.fault(path=SECRET_LIST, status=403, times=-1)
    result = cloud.fails(MODULE, "secret_not_found", **APP, settings=[{**DB, "name": "MAIL", "secret_name": "typo"}])
    assert "Down since this run's write: MAIL" in result["msg"]
    cloud.ok(MODULE, **APP, settings=[{**DB, "name": "MAIL"}])
    assert site(cloud)["settings"]["MAIL"] == reference("db")
    assert cloud.serves("orders.azurewebsites.net")
