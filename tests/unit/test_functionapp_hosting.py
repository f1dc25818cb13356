"""Slots, hosting plans and sovereign clouds, and what functionapp_kv_info says."""

import json

import pytest

from tests.support.function_apps import (
    APP,
    DB,
    MARKER,
    MODULE,
    MOVES,
    OTHER,
    PLAIN,
    PRINCIPAL,
    SKIP,
    STORAGE,
    SWITCHES,
    reference,
    scenario,
    serving,
    settings_writes,
    site,
)


def test_sticky_names_are_shared_with_the_slots_and_restart_nothing(make_cloud):
    held = {"settings": {"DB": reference("db")}}
    cloud = make_cloud(scenario(sticky=["THEIRS"], slots={"staging": held}, **held))
    for sticky, names in (
        (True, ["THEIRS", "DB"]),
        (None, ["THEIRS", "DB"]),
        (False, ["THEIRS"]),
        (True, ["THEIRS", "DB"]),
    ):
        cloud.ok(MODULE, **APP, slot="Production", settings=[{**DB, "sticky": sticky}])
        assert (site(cloud)["sticky"], site(cloud)["restarts"]) == (names, 0)
    cloud.ok(MODULE, **APP, slot="staging", settings=[{"name": "db"}], state="absent")
    assert (site(cloud)["sticky"], site(cloud)["settings"]) == (["THEIRS", "DB"], held["settings"])
    cloud.ok(MODULE, **APP, settings=[{"name": "db"}], state="absent")
    assert site(cloud)["sticky"] == ["THEIRS"]
    cloud.fails(MODULE, "not_found", **APP, slot="missing", settings=[DB])


@pytest.mark.parametrize(
    ("app", "readers", "sticky", "told"),
    [
        ({}, [], None, f"{PRINCIPAL}, has no grant"),
        ({"principal_id": ""}, [], None, "has no identity"),
        ({"sticky": ["db"]}, [], False, "has no grant"),
        ({"sticky": ["db"]}, [], None, None),
        ({}, [], True, None),
        ({}, [PRINCIPAL], None, None),
    ],
)
def test_a_reference_that_a_swap_would_break_gets_a_warning(make_cloud, app, readers, sticky, told):
    cloud = make_cloud(scenario(vault={"readers": readers}, slots={"staging": {"principal_id": OTHER}}, **app))
    options = {**APP, "slot": "staging", "grant": True, "settings": [{**DB, "sticky": sticky}]}
    for check in (True, False, False):
        warnings = cloud.ok(MODULE, check=check, **options)["warnings"]
        assert len(warnings) == bool(told)
        assert all("A swap will move DB" in text and told in text and "sticky: true" in text for text in warnings)


@pytest.mark.parametrize("switches", [[], SWITCHES], ids=["off", "on"])
@pytest.mark.parametrize("plan", ["flex", "container_apps"])
def test_plans_without_slots(make_cloud, plan, switches):
    cloud = make_cloud(scenario(switches, plan=plan, principal_id="", settings={STORAGE[0]: MARKER}))
    options = {**APP, "grant": True, "settings": [{**MOVES[0], "sticky": True}]}
    assert cloud.ok(MODULE, check=True, **options)["changed"]
    with serving(cloud):
        assert "sticky is ignored" in cloud.ok(MODULE, **options)["warnings"][0]
    assert [entry["method"] for entry in cloud.writes].count("PATCH") == 1
    assert {entry["status"] for entry in settings_writes(cloud)} == {200 if plan == "flex" else 202}
    assert site(cloud)["settings"] == {STORAGE[0]: reference("storage")}
    assert not cloud.ok(MODULE, **options)["changed"]
    assert cloud.ok("functionapp_kv_info", **APP)["unresolved"] == []
    cloud.ok(MODULE, state="absent", **options)
    assert site(cloud)["settings"] == {}


@pytest.mark.parametrize("refuses", [False, True])
def test_the_content_share_on_flex(make_cloud, refuses):
    cloud = make_cloud(scenario(["flex_refuses_content_share"] * refuses, plan="flex", settings={}))
    result = cloud.run(MODULE, **APP, settings=[{**DB, "name": STORAGE[1]}])
    assert result.get("reason") == ("cloud_refused" if refuses else None)
    assert f"no use for {STORAGE[1]}" in result["warnings"][0]
    assert site(cloud)["settings"] == ({} if refuses else {STORAGE[1]: reference("db")})


def test_a_swap_that_azure_refuses_leaves_nothing_behind(make_cloud):
    cloud = make_cloud(scenario())
    result = cloud.fails(MODULE, "cloud_refused", **APP, settings=[{**DB, "name": "AzureBlobStorage", "sticky": True}])
    assert "is not allowed" in result["msg"]
    assert (site(cloud)["settings"], site(cloud)["sticky"]) == (PLAIN, [])


def test_a_connection_string_beside_identity_based_storage_gets_a_warning(make_cloud):
    cloud = make_cloud(scenario(settings={"AzureWebJobsStorage__accountName": "a"}))
    assert not cloud.ok(MODULE, **APP, settings=[DB])["warnings"]
    assert "identity-based" in cloud.ok(MODULE, **APP, settings=[{**DB, "name": STORAGE[0]}])["warnings"][0]
    assert SKIP not in site(cloud)["settings"]


@pytest.mark.parametrize(
    ("name", "suffix"), [("AzureChinaCloud", "azure.cn"), ("AzureUSGovernment", "usgovcloudapi.net")]
)
def test_a_sovereign_vault_is_written_by_url(make_cloud, name, suffix):
    cloud = make_cloud(scenario(principal_id=""))
    options = {**APP, "settings": MOVES, "grant": True, "cloud_environment": name}
    cloud.ok(MODULE, **options)
    assert (
        site(cloud)["settings"][STORAGE[0]]
        == f"@Microsoft.KeyVault(SecretUri=https://vault.vault.{suffix}/secrets/storage)"
    )
    assert not any(entry["host"].endswith(("azure.com", "azure.net")) for entry in cloud.requests)
    assert not cloud.ok(MODULE, **options)["changed"]


@pytest.mark.parametrize("switch", [None, "app_status_map", "app_reference_identity_null"])
def test_info_names_what_is_wrong_and_shows_no_value(make_cloud, switch):
    broken = {
        "GONE": reference("gone"),
        "ODD": f"@Microsoft.KeyVault({MARKER})",
        "OPEN": f"@Microsoft.KeyVault({MARKER}",
    }
    cloud = make_cloud(scenario([switch], settings={**PLAIN, **broken, "DB": reference("db")}, sticky=["db"]))
    info = cloud.ok("functionapp_kv_info", check=True, **APP, read_values=True)
    assert [(item["name"], item["reason"], item["sticky"]) for item in info["references"]] == [
        ("DB", None, True),
        ("GONE", "secret_not_found", False),
        ("ODD", "invalid_reference", False),
        ("OPEN", "invalid_reference", False),
    ]
    assert (info["plain_secrets"], info["identity"], info["principal_id"]) == (STORAGE, "SystemAssigned", PRINCIPAL)
    assert MARKER not in json.dumps(info)
    assert not info["changed"]
    assert not cloud.writes


@pytest.mark.parametrize("needs_write", [False, True])
def test_a_reader(make_cloud, needs_write):
    cloud = make_cloud(scenario(["azure_reader", *["app_status_needs_write"] * needs_write]))
    assert cloud.run("functionapp_kv_info", **APP).get("reason") == ("forbidden" if needs_write else None)
    cloud.fails("functionapp_kv_info", "forbidden", **APP, read_values=True)
    assert not cloud.fails(MODULE, "forbidden", **APP, settings=[DB])["changed"]


@pytest.mark.parametrize("plan", ["flex", "container_apps"])
def test_a_group_is_listed_without_asking_such_an_app_for_slots(make_cloud, plan):
    cloud = make_cloud(scenario(["slotless_app_refuses_slots"], plan=plan, settings={"GONE": reference("gone")}))
    assert "reference_unresolved" in json.dumps(cloud.ok("_audit_azure", resource_groups=["prod"]))
