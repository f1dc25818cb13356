"""A write makes Azure fetch every reference again, so one that lives on its cached value must not go down unseen."""

import pytest

from tests.support.function_apps import APP, DB, MODULE, OTHER, PRINCIPAL, reference, scenario, serving, site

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


@pytest.mark.parametrize("options", WRITES.values(), ids=WRITES)
@pytest.mark.parametrize(("rbac", "where"), [(True, "settings"), (False, "connection_strings")])
def test_a_revoked_grant_stops_every_kind_of_write(make_cloud, options, rbac, where):
    cloud = cached(make_cloud, [REVOKED], rbac, where=where)
    for check in (True, False):
        assert "MAIL" in cloud.fails(MODULE, "reference_at_risk", check=check, **APP, **options)["msg"]
        assert not cloud.writes
    assert cloud.ok(MODULE, **APP, **options, allow_unresolved=["OTHER, mail"])["changed"]


@pytest.mark.parametrize("switch", [None, "app_status_stale", "app_status_map"])
@pytest.mark.parametrize("write", ["add", "connection string", "remove", "refresh"])
@pytest.mark.parametrize("where", ["settings", "connection_strings"])
def test_what_no_grant_shows_fails_the_run_afterwards(make_cloud, write, switch, where):
    cloud = cached(make_cloud, [{"disabled": ["mail"]}], switch=switch, where=where)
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


def test_a_reference_with_no_grant_may_be_replaced_and_is_named_if_that_fails(make_cloud):
    cloud = cached(make_cloud, [REVOKED])
    result = cloud.fails(MODULE, "secret_not_found", **APP, settings=[{**DB, "name": "MAIL", "secret_name": "typo"}])
    assert "Down since this run's write: MAIL" in result["msg"]
    cloud.ok(MODULE, **APP, settings=[{**DB, "name": "MAIL"}])
    assert site(cloud)["settings"]["MAIL"] == reference("db")
    assert cloud.serves("orders.azurewebsites.net")
