import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.vault_urls import parse_secret_url, same_secret
from ansible_collections.lastmile.cloud.sandbox.services.azure.identities import Identities
from ansible_collections.lastmile.cloud.sandbox.services.azure.key_vault import SECRETS_USER, KeyVault

APP, OTHER = "aaaaaaaa-0000-0000-0000-000000000001", "bbbbbbbb-0000-0000-0000-000000000002"
SCENARIO = f"""
key_vault:
  - name: roles
    resource_group: prod
    secrets: {{one: a, two: b, three: c}}
    certificates: {{site: [www.example.com]}}
    readers: [{OTHER}]
  - name: policies
    resource_group: prod
    rbac: false
    secrets: {{one: a}}
    policies:
      {APP}: {{keys: [Sign], secrets: [List]}}
      {OTHER}: {{secrets: [Get, Set]}}
"""
VERSION = "25cc889e18c54bc2b7568ebc8681d57a"


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def fetch(cloud, vault, name, principal=APP):
    with cloud.world.entered():
        return cloud.world.service(KeyVault).fetch(f"https://{vault}.vault.azure.net/secrets/{name}", principal)


@pytest.mark.parametrize("vault", ["roles", "policies"])
@pytest.mark.parametrize("names", [None, "", [], [" ", ""], "\ufeff"])
@pytest.mark.parametrize(("state", "principal"), [("present", APP), ("absent", OTHER)])
def test_a_null_or_blank_list_is_not_the_whole_vault(cloud, vault, names, state, principal):
    result = cloud.ok("key_vault_access", vault=vault, principal_id=principal, secret_names=names, state=state)
    assert (result["changed"], cloud.writes) == (False, [])
    assert "secret_names is empty" in result["warnings"][0]


@pytest.mark.parametrize("vault", ["roles", "policies"])
@pytest.mark.parametrize("switches", list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("names", [None, ["One, two", "", "one"]])
def test_check_change_repeat_remove(cloud, vault, switches, names):
    known = ("vault_policy_add_replaces", "vault_policy_remove_drops_entry")
    cloud.load({"switches": dict(zip(known, switches, strict=True))})
    options = {"vault": vault.upper(), "principal_id": APP.upper(), **({"secret_names": names} if names else {})}
    options["whole_vault"] = vault == "policies" and bool(names)
    before = cloud.state()["key_vault"]
    predicted = cloud.ok("key_vault_access", check=True, **options)
    assert predicted["changed"]
    assert not cloud.writes

    made = cloud.ok("key_vault_access", **options)
    assert made["diff"] == predicted["diff"]
    assert made["diff"]["after"] == {"readable": ["one", "two"] if vault == "roles" and names else ["*"]}
    assert not made["warnings"]
    assert fetch(cloud, vault, "one").status == "AccessToKeyVaultDenied"
    cloud.clock.sleep(121)
    assert fetch(cloud, vault, "one").value == "a"
    if vault == "roles":
        assert fetch(cloud, vault, "three").status == ("AccessToKeyVaultDenied" if names else "Resolved")

    assert not cloud.ok("key_vault_access", **options)["changed"]
    assert not cloud.writes
    assert cloud.ok("key_vault_access", state="absent", **options)["diff"]["after"] == {"readable": []}
    assert cloud.state()["key_vault"] == before
    assert not cloud.ok("key_vault_access", state="absent", **options)["changed"]
    cloud.clock.sleep(121)
    assert fetch(cloud, vault, "one").status == "AccessToKeyVaultDenied"


def test_a_wider_grant_is_enough_and_goes_only_with_consent(cloud):
    options = {"vault": "https://roles.vault.azure.net/", "principal_id": OTHER, "secret_names": ["site"]}
    assert not cloud.ok("key_vault_access", **options)["changed"]
    assert not cloud.fails("key_vault_access", "whole_vault_needed", state="absent", **options)["changed"]
    assert not cloud.writes
    cloud.ok("key_vault_access", state="absent", whole_vault=True, **options)
    assert cloud.state()["key_vault"]["roles"]["assignments"] == []


@pytest.mark.parametrize("check", [False, True])
@pytest.mark.parametrize(("state", "changes", "stays"), [("present", APP, OTHER), ("absent", OTHER, APP)])
def test_one_secret_does_not_stand_for_a_whole_policy(cloud, check, state, changes, stays):
    options = {"vault": "policies", "secret_names": ["one"], "state": state, "check": check}
    refused = cloud.fails("key_vault_access", "whole_vault_needed", principal_id=changes, **options)
    assert (refused["changed"], cloud.writes) == (False, [])
    assert not cloud.ok("key_vault_access", principal_id=stays, **options)["changed"]


def test_a_revoke_of_the_whole_vault_takes_the_grants_on_single_secrets(cloud):
    options = {"vault": "roles", "principal_id": APP}
    cloud.ok("key_vault_access", **options, secret_names=["one", "two"])
    cloud.ok("key_vault_access", **options)
    predicted = cloud.ok("key_vault_access", **options, state="absent", check=True)
    assert predicted["diff"] == {"before": {"readable": ["*", "one", "two"]}, "after": {"readable": []}}
    assert cloud.ok("key_vault_access", **options, state="absent")["diff"] == predicted["diff"]
    assert cloud.state()["key_vault"]["roles"]["assignments"] == [f"{OTHER} /"]


@pytest.mark.parametrize("names", [{}, {"secret_names": ["one"], "whole_vault": True}])
@pytest.mark.parametrize(
    ("vault", "other_grant", "named"),
    [
        ("roles", {"roles": {APP: "b86a8fe4-44ce-4948-aee5-eccb2c155cd7"}}, "Secrets Officer"),
        ("roles", {"groups": {OTHER: [APP]}}, f"its group {OTHER}"),
        ("policies", {"policies": {APP: {"secrets": ["Get", "All"]}}}, "permission All"),
    ],
)
def test_a_revoke_that_leaves_access_fails(cloud, names, vault, other_grant, named):
    options = {"vault": vault, "principal_id": APP}
    cloud.ok("key_vault_access", **options)
    cloud.load({"key_vault": [{"name": vault, "resource_group": "prod", **other_grant}]})
    for check, changed in ((True, True), (False, True), (False, False)):
        result = cloud.fails("key_vault_access", "access_remains", **options, **names, state="absent", check=check)
        assert (named in result["msg"], result["changed"]) == (True, changed)


def test_a_role_above_the_vault_is_named_and_left(cloud):
    vault = cloud.world.service(KeyVault).vaults["roles"]
    group = vault.id.partition("/providers/")[0]
    vault.assign(OTHER, group, APP, f"/providers/Microsoft.Authorization/roleDefinitions/{SECRETS_USER}")
    result = cloud.fails("key_vault_access", "access_remains", vault="roles", principal_id=APP, state="absent")
    assert (group in result["msg"], cloud.writes) == (True, [])


def test_a_custom_role_is_only_a_doubt(cloud):
    cloud.load({"key_vault": [{"name": "roles", "resource_group": "prod", "roles": {APP: OTHER}}]})
    assert "custom role" in cloud.ok("key_vault_access", vault="roles", principal_id=APP, state="absent")["warnings"][0]


@pytest.mark.parametrize("vault", ["roles", "policies"])
@pytest.mark.parametrize("state", ["present", "absent"])
def test_an_empty_list_changes_nothing(cloud, vault, state):
    principal = APP if state == "present" else OTHER
    assert not cloud.ok("key_vault_access", vault=vault, principal_id=principal, secret_names="", state=state)[
        "changed"
    ]


def test_a_new_identity_is_waited_for(cloud):
    cloud.load({"switches": {"principal_type_ignored": True}})
    principal = cloud.world.service(Identities).new_principal("an app")
    cloud.ok("key_vault_access", vault="roles", principal_id=principal)
    assert [entry["status"] for entry in cloud.writes][-2:] == [400, 201]


@pytest.mark.parametrize("conflicts", [False, True])
@pytest.mark.parametrize("vault", ["roles", "policies"])
def test_a_lost_reply_makes_one_grant(cloud, vault, conflicts):
    cloud.load({"switches": {"role_assignment_repeat_conflicts": conflicts}})
    cloud.fault(method="PUT", status=500, after_effect=True)
    cloud.ok("key_vault_access", vault=vault, principal_id=APP, secret_names=["one"], whole_vault=True)
    state = cloud.state()["key_vault"]
    if vault == "roles":
        assert state[vault]["assignments"] == [f"{APP} /secrets/one", f"{OTHER} /"]
    else:
        assert state[vault]["policies"][APP] == {"keys": ["Sign"], "secrets": ["List", "get"]}


def test_a_stale_resource_list_is_not_believed(cloud):
    cloud.fault(method="GET", path=r"/resources\?", status=200, body={"value": []})
    assert cloud.ok("key_vault_access", vault="roles", principal_id=APP)["vault_id"].endswith("/vaults/roles")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"vault": "missing"}, "vault_not_found"),
        ({"vault": "x' or name eq 'roles"}, "invalid_input"),
        (
            {"vault": "/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/roles/secrets/a"},
            "invalid_input",
        ),
        ({"principal_id": "my-app"}, "invalid_input"),
        ({"secret_names": ["one", "under_score"]}, "invalid_input"),
        ({"secret_names": ["*"]}, "invalid_input"),
        ({"secret_names": [f"s{index}" for index in range(501)]}, "invalid_input"),
    ],
)
def test_bad_input_writes_nothing(cloud, options, reason):
    cloud.fails("key_vault_access", reason, **{"vault": "roles", "principal_id": APP, **options})
    assert not cloud.writes


@given(
    suffix=st.sampled_from(["vault.azure.net", "vault.azure.cn", "vault.usgovcloudapi.net"]),
    name=st.from_regex(r"[0-9a-zA-Z-]{1,40}", fullmatch=True),
    version=st.sampled_from(["", f"/{VERSION}"]),
    port=st.sampled_from(["", ":443"]),
    kind=st.sampled_from(["secrets", "certificates"]),
    tail=st.sampled_from(["", "/", " "]),
    case=st.sampled_from([str, str.upper]),
)
def test_spellings_of_one_url_are_equal(suffix, name, version, port, kind, tail, case):
    clean = f"https://vault.{suffix}/secrets/{name}{version}"
    assert parse_secret_url(clean).url == clean
    assert same_secret(case(f"https://vault.{suffix}{port}/{kind}/{name}{version}{tail}"), clean)
    assert not same_secret(f"https://vault.{suffix}/secrets/{name}x{version}", clean)


@pytest.mark.parametrize(
    "url",
    [
        "http://vault.vault.azure.net/secrets/a",
        "https://vault.vault.azure.net.example.com/secrets/a",
        "https://vault.vault.azure.net/keys/a",
        "https://vault.vault.azure.net/secrets/a/latest",
    ],
)
def test_other_urls_are_not_secrets(url):
    assert parse_secret_url(url) is None
