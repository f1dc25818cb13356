"""The roles' variables: the written files are fresh, the roles agree, and a slip changes nothing."""

from collections import defaultdict

import pytest
import yaml

from ansible_collections.lastmile.cloud.plugins.plugin_utils._variables import Slip, given_options, mistyped
from tests.generate import roles

# Alike in name only: each role has its own kind of these.
OWN_WORDING = {
    *("resource_group", "app", "name", "domains", "certificate"),
    *("target_https_proxies", "settle_time", "drain_time"),
    *("vault", "purge", "visit"),
}


def defaults(role):
    return yaml.safe_load((roles.ROOT / "roles" / role / "defaults/main.yml").read_text())


def test_the_written_files_are_fresh():
    stale = [str(path.relative_to(roles.ROOT)) for path, text in roles.files().items() if path.read_text() != text]
    assert stale == [], "Run `make generate`."


def test_every_public_role_is_written():
    assert {path.name for path in (roles.ROOT / "roles").iterdir()} == {"common", *roles.roles()}


def test_a_variable_has_one_type_and_wording():
    types, wordings = defaultdict(set), defaultdict(set)
    for role in set(roles.roles()) - {"sandbox"}:
        for name, variable in roles.variables(role).items():
            types[name].add((variable["type"], variable.get("elements")))
            wordings[name].add(str(variable["description"]))
    assert {name for name in types if len(types[name]) > 1} == set()
    assert {name for name in wordings if len(wordings[name]) > 1} <= OWN_WORDING


@pytest.mark.parametrize("blank", [None, "", " "])
def test_a_blank_slot_reaches_the_module(blank):
    assert given_options({"slot": blank, "dns_project": blank, "wait": False}) == {"slot": blank, "wait": False}


@pytest.mark.parametrize(
    ("role", "typed", "meant"),
    [
        ("appservice_https", "appservice_https_slots", "slot"),
        ("appservice_https", "appservice_https_slot_name", "slot"),
        ("appservice_https", "app_service_https_slot", "slot"),
        ("functionapp_secrets", "functionapp_secret_slot", "slot"),
        ("functionapp_secrets", "functionapp_secrets_identiy", "identity"),
        ("gcp_https", "gcp_https_domain", "domains"),
        ("gcp_certmap_https", "gcp_certmap_https_project_id", "project"),
        ("containerapp_https", "containerapp_https_State", "state"),
        ("appgateway_https", "appgateway_https_dns_resourcegroup", "dns_resource_group"),
        ("audit", "audit_resource_group", "resource_groups"),
    ],
)
def test_a_slip_for_a_selecting_variable_is_refused(role, typed, meant):
    assert mistyped(role, defaults(role)) == {}
    with pytest.raises(Slip, match=f"{typed} is not a variable .* mean {role}_{meant}\\?"):
        mistyped(role, defaults(role) | {typed: "staging"})


def test_a_like_name_beside_the_variable_itself_is_only_warned_of():
    variables = {"appservice_https_slots": ["a", "b"], "appservice_https_slot": "{{ item }}"}
    assert mistyped("appservice_https", defaults("appservice_https") | variables) == {"slot": "appservice_https_slots"}
