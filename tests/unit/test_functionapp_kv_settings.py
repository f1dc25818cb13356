import json

import pytest

from tests.support.function_apps import (
    APP,
    DB,
    MARKER,
    MODULE,
    MOVES,
    PLAIN,
    PRINCIPAL,
    SKIP,
    STORAGE,
    SWITCHES,
    VALUE,
    change_vault,
    live_site,
    reference,
    scenario,
    serving,
    settings_writes,
    site,
)

URL = "https://vault.vault.azure.net/secrets/db"


@pytest.mark.parametrize("slot", [None, "staging"])
@pytest.mark.parametrize(
    "switches", [[], *([name] for name in SWITCHES), SWITCHES], ids=lambda names: "+".join(names)[:60]
)
def test_plain_storage_settings_end_as_resolved_references(make_cloud, switches, slot):
    cloud = make_cloud(scenario(switches, slots={"staging": {"settings": PLAIN}}))
    key, host = ("prod/orders/staging", "orders-staging") if slot else ("prod/orders", "orders")
    options = {
        **APP,
        "slot": slot or "production",
        "grant": bool(slot),
        "settings": [{**move, "sticky": True} for move in MOVES],
    }
    predicted = cloud.ok(MODULE, check=True, **options)
    assert predicted["changed"]
    assert not cloud.writes

    with serving(cloud, host):
        made = cloud.ok(MODULE, **options)
    assert (made["diff"], made["ready"]) == (predicted["diff"], True)
    assert "neither checks nor creates the share" in made["warnings"][0]
    assert MARKER not in json.dumps([predicted, made])
    assert site(cloud, key)["references"] == dict.fromkeys(STORAGE, "Resolved")
    assert site(cloud, key)["settings"] == {**PLAIN, **dict.fromkeys(STORAGE, reference("storage")), SKIP: "1"}
    assert site(cloud, key)["sticky"] == STORAGE
    assert site(cloud)["restarts"] == (0 if slot else 2)

    assert not cloud.ok(MODULE, **options)["changed"]
    assert not cloud.writes
    info = cloud.ok("functionapp_kv_info", **APP, slot=options["slot"], read_values=True)
    assert [(item["name"], item["status"]) for item in info["references"]] == [(name, "Resolved") for name in STORAGE]
    assert info["plain_secrets"] == []
    predicted = cloud.ok(MODULE, check=True, state="absent", **options)
    assert predicted["changed"]
    assert not cloud.writes
    assert cloud.ok(MODULE, state="absent", **options)["diff"] == predicted["diff"]
    assert site(cloud, key)["settings"].keys() == {"OTHER", "EMPTY", SKIP}
    assert not cloud.ok(MODULE, state="absent", **options)["changed"]


@pytest.mark.parametrize("switch", [None, "app_status_map", "app_status_stale"])
@pytest.mark.parametrize(
    ("setting", "vault", "reason"),
    [
        ({"secret_name": "missing"}, {}, "secret_not_found"),
        ({"vault": "elsewhere"}, {}, "vault_not_found"),
        ({"version": "0" * 32}, {}, "version_not_found"),
        ({}, {"disabled": ["db"]}, "reference_failed"),
        ({}, {"readers": []}, "access_denied"),
        ({"migrate": True}, {}, "secret_conflict"),
        ({"migrate": True, "secret_name": "gone"}, {"deleted": ["gone"]}, "secret_deleted"),
        ({"migrate": True, "secret_name": "new"}, {"caller_access": False}, "forbidden"),
        ({"migrate": True, "vault": "elsewhere"}, {}, "vault_unreachable"),
    ],
)
def test_a_refusal_changes_no_live_value_and_shows_none(make_cloud, switch, setting, vault, reason):
    cloud = make_cloud(scenario([switch], vault))
    with serving(cloud):
        result = cloud.fails(
            MODULE, reason, **APP, settings=[{**DB, "name": STORAGE[0], "sticky": True, **setting}, DB]
        )
    assert (site(cloud)["settings"], site(cloud)["sticky"]) == (PLAIN, [])
    assert MARKER not in json.dumps(result)


@pytest.mark.parametrize(
    "settings",
    [
        [{"name": "A", "reference": VALUE}],
        [{"name": "A", "secret_uri": VALUE}],
        [{"name": "A", "vault": "vault", "secret_name": VALUE}],
        [{"name": "A", "vault": VALUE, "secret_name": "db"}],
        [{**DB, "name": f"A={MARKER}"}],
        [{"name": " ", "reference": VALUE}],
        [{"name": "A"}],
        [{"name": "A", "reference": f"\ufeff{VALUE}"}],
        [{**DB, "name": "\ufeff"}],
        [{**DB, "name": "connection string DB"}],
        [{**DB, "name": "Website_ContentShare", "sticky": True}],
        [{**DB, "secret_uri": URL}],
        [{**DB, "secret_name": "under_score"}],
        [{**DB, "version": "0" * 32, "migrate": True}],
        [{**DB, "name": "lastmile_tmp1_x"}],
        [DB, {**DB, "name": "db", "secret_name": "sql"}],
        [{**DB, "name": f"S{index}"} for index in range(201)],
    ],
)
def test_bad_input_is_refused_before_any_request_and_is_not_echoed(make_cloud, settings):
    cloud = make_cloud(scenario())
    assert MARKER not in json.dumps(cloud.fails(MODULE, "invalid_input", **APP, settings=settings))
    assert not cloud.requests


@pytest.mark.parametrize("option", ["settings", "connection_strings", "app_settings"])
@pytest.mark.parametrize(
    "given",
    [
        [{"name": "A", "value": VALUE}],
        [{**DB, "connection_string": {"value": [VALUE]}}],
        [{"A": VALUE}],
        {"A": VALUE},
        [VALUE],
        [f"postgres://user:{MARKER}@host"],
        f"Server=tcp:host,1433;Password={MARKER}",
        [{**DB, "type": VALUE}],
        [{**DB, "sticky": VALUE}],
        [{"reference": VALUE}],
        [{"name": "A", "reference": VALUE}, {**DB, "unknown": True}],
    ],
)
def test_a_value_that_ansible_itself_refuses_is_not_echoed(make_cloud, option, given):
    result = make_cloud({}).run(MODULE, **APP, **{option: given})
    assert result["failed"]
    assert MARKER not in json.dumps(result)


@pytest.mark.parametrize("switch", [None, "app_status_stale"])
def test_a_grant_is_awaited_without_the_right_to_refresh(make_cloud, switch):
    cloud = make_cloud(scenario([switch], {"readers": []}))
    web = ["read", "config/read", "config/*/read", "config/list/action", "config/write"]
    grants = ["Microsoft.KeyVault/vaults/read", "Microsoft.Authorization/roleAssignments/*"]
    cloud.load({"azure_iam": {"grants": [{"actions": [*(f"Microsoft.Web/sites/{name}" for name in web), *grants]}]}})
    start = cloud.clock.now
    assert cloud.ok(MODULE, **APP, settings=[DB], grant=True)["ready"]
    assert cloud.clock.now - start < 300
    assert [entry["status"] for entry in cloud.requests if entry["path"].endswith("/refresh")] == [403]
    assert site(cloud)["settings"] == {**PLAIN, "DB": reference("db")}


@pytest.mark.parametrize("path", ["config/appsettings", "secrets/storage"])
@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("echo", [VALUE, MARKER, json.dumps(PLAIN)])
def test_a_value_that_azure_quotes_in_an_error_is_blanked(make_cloud, path, status, echo):
    cloud = make_cloud(scenario())
    cloud.fault(method="PUT", path=path, times=-1, status=status, body={"Code": "Bad", "Message": f"No good: {echo}."})
    result = cloud.fails(
        MODULE, "cloud_refused" if status == 400 else "timeout", **APP, settings=MOVES, wait_timeout=20
    )
    assert "No good" in result["msg"]
    assert MARKER not in json.dumps(result)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("held", "documented"),
    [
        (f"@Microsoft.KeyVault(SecretUri={URL})", True),
        ("@Microsoft.KeyVault(VaultName=VAULT;SecretName=Db;SecretVersion=)", True),
        (f"@Microsoft.KeyVault(SecretUri={URL}/)", False),
        ("@microsoft.keyvault(VaultName=vault; SecretName=db)", False),
    ],
)
def test_another_spelling_is_left_while_it_resolves(make_cloud, strict, held, documented):
    cloud = make_cloud(scenario(["app_reference_strict"] * strict, settings={"db": held}))
    rewritten = strict and not documented
    assert cloud.ok(MODULE, **APP, settings=[DB])["changed"] == rewritten
    assert site(cloud)["settings"] == {"db": reference("db") if rewritten else held}
    assert site(cloud)["references"] == {"db": "Resolved"}


@pytest.mark.parametrize(
    "typed",
    [
        {"vault": " Vault ", "secret_name": "DB\n", "version": ""},
        {"vault": "https://vault.vault.azure.net/", "secret_name": "db"},
        {"secret_uri": " https://vault.vault.azure.net:443/secrets/db/"},
        {"reference": "@Microsoft.KeyVault( VaultName=vault; SecretName=db; )\n"},
    ],
)
def test_input_as_users_type_it_is_written_in_a_documented_form(make_cloud, typed):
    cloud = make_cloud(scenario(["app_reference_strict"]))
    assert "***" not in json.dumps(cloud.ok(MODULE, **APP, settings=[{"name": " DB ", **typed}])["references"])
    assert not cloud.ok(MODULE, **APP, settings=[DB])["changed"]


@pytest.mark.parametrize("unseen", ["\ufeff", "\u200b", "\u00a0", "\ufeff "])
def test_unseen_characters_make_no_second_setting(make_cloud, unseen):
    cloud = make_cloud(scenario(settings={"DB": "plain"}))
    typed = [{key: unseen + text + unseen for key, text in DB.items()}]
    cloud.ok(MODULE, **APP, settings=typed)
    assert site(cloud)["settings"] == {"DB": reference("db")}
    assert cloud.ok(MODULE, **APP, settings=typed, state="absent")["summary"].endswith("Removed: DB.")
    assert site(cloud)["settings"] == {}


def test_migrate_of_a_setting_that_is_not_there_needs_its_secret(make_cloud):
    cloud = make_cloud(scenario())
    result = cloud.fails(MODULE, "secret_not_found", **APP, settings=[{**DB, "secret_name": "new", "migrate": True}])
    assert "no value for DB" in result["msg"]
    assert not cloud.writes
    change_vault(cloud, caller_access=False)
    assert cloud.ok(MODULE, **APP, settings=[{**DB, "migrate": True}])["ready"]


def test_a_refusal_of_rights_keeps_a_scope_that_equals_a_value(make_cloud):
    cloud = make_cloud(scenario(settings={"WEBSITE_CONTENTSHARE": "orders"}))
    error = {"code": "AuthorizationFailed", "message": "No right over sites/orders/config."}
    cloud.fault(method="PUT", status=403, body={"error": error})
    assert "sites/orders/config" in cloud.fails(MODULE, "forbidden", **APP, settings=[DB])["msg"]


def test_two_hundred_settings_take_two_writes(make_cloud):
    names = [f"s{index}" for index in range(200)]
    cloud = make_cloud(scenario(vault={"secrets": dict.fromkeys(names, "x")}))
    result = cloud.ok(MODULE, **APP, settings=[{**DB, "name": name, "secret_name": name} for name in names])
    assert [item["status"] for item in result["references"]] == ["Resolved"] * 200
    assert len(cloud.writes) == 2


def test_without_verify_there_is_one_write_and_the_next_run_tells_the_truth(make_cloud):
    cloud = make_cloud(scenario())
    settings = [{**DB, "secret_name": "late"}]
    result = cloud.ok(MODULE, **APP, settings=settings, verify=False)
    assert (result["changed"], result["ready"], len(cloud.writes)) == (True, False, 1)
    assert not any("configreferences" in entry["path"] for entry in cloud.requests)
    assert not cloud.ok(MODULE, **APP, settings=settings, verify=False)["changed"]
    for check in (False, True):
        assert "refresh: true" in cloud.fails(MODULE, "secret_not_found", check=check, **APP, settings=settings)["msg"]
        assert not cloud.writes
    change_vault(cloud, secrets={"late": "x"})
    assert cloud.ok(MODULE, **APP, settings=settings, refresh=True)["ready"]
    assert site(cloud)["settings"] == {**PLAIN, "DB": reference("late")}


@pytest.mark.parametrize("switch", [None, "app_refresh_restarts", "app_status_stale"])
@pytest.mark.parametrize("settings", [[], [DB]])
def test_refresh_fetches_a_rotated_secret_unless_a_version_is_named(make_cloud, switch, settings):
    cloud = make_cloud(scenario([switch]))
    (first,) = cloud.state()["key_vault"]["vault"]["secrets"]["db"]
    cloud.ok(MODULE, **APP, settings=[DB, {"name": "PINNED", "secret_uri": f"{URL}/{first}"}])
    change_vault(cloud, secrets={"db": "rotated"})
    assert cloud.ok(MODULE, check=True, **APP, settings=settings, refresh=True)["changed"]
    assert site(cloud)["versions"]["DB"] == first
    assert cloud.ok(MODULE, **APP, settings=settings, refresh=True)["changed"]
    assert [entry["path"].rpartition("/")[2] for entry in cloud.writes] == ["refresh"]
    assert site(cloud)["versions"] == {"DB": cloud.state()["key_vault"]["vault"]["secrets"]["db"][1], "PINNED": first}


@pytest.mark.parametrize("switch", [None, "app_status_stale"])
def test_no_status_in_time_changes_nothing(make_cloud, switch):
    cloud = make_cloud(scenario([switch]) | {"delays": {"app_reference_status": 1000}})
    start = cloud.clock.now
    result = cloud.fails(MODULE, "no_verdict", **APP, settings=MOVES, wait_timeout=45)
    assert cloud.clock.now - start == pytest.approx(45, abs=1)
    assert "No live value was changed" in result["msg"]
    assert site(cloud)["settings"] == PLAIN


def test_a_grant_that_outlasts_grant_wait_is_finished_by_the_next_run(make_cloud):
    cloud = make_cloud(scenario(principal_id=""))
    cloud.fails(MODULE, "no_identity", **APP, settings=MOVES)
    assert not cloud.writes
    with serving(cloud):
        cloud.fails(MODULE, "access_denied", **APP, settings=MOVES, grant=True, grant_wait=20)
        assert site(cloud)["settings"] == PLAIN
        assert cloud.ok(MODULE, **APP, settings=MOVES, grant=True)["ready"]


def test_access_that_ends_between_the_proof_and_the_swap_brings_the_old_values_back(make_cloud):
    cloud = make_cloud(scenario())

    def revoke(_entry):
        if settings_writes(cloud):
            change_vault(cloud, revoked=[PRINCIPAL])

    cloud.world.observers.append(revoke)
    result = cloud.fails(MODULE, "access_denied", **APP, settings=[{**move, "sticky": True} for move in MOVES])
    assert "put back" in result["msg"]
    assert (site(cloud)["settings"], site(cloud)["sticky"]) == (PLAIN, [])


def test_migrate_stores_the_value_whole_and_once(make_cloud):
    cloud = make_cloud(scenario())
    cloud.ok(MODULE, **APP, settings=[*MOVES, {**DB, "name": "other", "secret_name": "other", "migrate": True}])
    assert [entry["path"] for entry in cloud.writes[:2]] == ["/secrets/storage", "/secrets/other"]
    assert len(cloud.writes) == 4
    running = {name: fetched.value for name, (_text, fetched) in live_site(cloud).fetched.items()}
    assert running == {name: PLAIN[name] for name in (*STORAGE, "OTHER")}


@pytest.mark.parametrize(
    ("value", "reason"),
    [("different", "secret_conflict"), ("@Microsoft.AppConfiguration(Key=a)", "nothing_to_migrate")],
)
def test_migrate_refuses_before_any_write(make_cloud, value, reason):
    cloud = make_cloud(scenario(settings={**PLAIN, STORAGE[1]: value}))
    cloud.fails(MODULE, reason, **APP, settings=MOVES)
    assert not cloud.writes


def test_a_key_rotated_in_the_app_during_migrate_is_not_lost(make_cloud):
    cloud = make_cloud(scenario())
    cloud.world.later(5, lambda: live_site(cloud).settings.update({STORAGE[0]: "rotated"}))
    cloud.fails(MODULE, "secret_conflict", **APP, settings=MOVES)
    assert site(cloud)["settings"] == {**PLAIN, STORAGE[0]: "rotated"}
