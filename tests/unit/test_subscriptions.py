"""Several subscriptions: each has its own resources and verification id, and zones and vaults serve across them."""

import pytest

from tests.support.container_apps import SCENARIO, app_state, run_role

OTHER, SHARED = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
PRINCIPAL = "33333333-3333-3333-3333-333333333333"
ELSEWHERE = f"""
container_apps:
  environments: [{{name: main, resource_group: platform, subscription: {OTHER}}}]
  apps: [{{name: blog, resource_group: prod, environment: main, subscription: {OTHER}}}]
azure_dns: [{{name: example.dev, resource_group: dns, subscription: {SHARED}}}]
key_vault: [{{name: central, resource_group: keys, subscription: {SHARED}, secrets: {{database: hunter2}}}}]
"""


@pytest.fixture
def cloud(make_cloud):
    cloud = make_cloud(SCENARIO)
    cloud.load(ELSEWHERE)
    return cloud


def test_an_app_gets_a_name_from_a_zone_of_another_subscription(cloud):
    options = {"app": "blog", "domains": ["www.example.dev"], "dns": "azure", "dns_subscription_id": SHARED}
    assert run_role(cloud, **options)["reason"] == "not_found"
    assert run_role(cloud, subscription_id=OTHER, **options)["ready"] == ["www.example.dev"]
    assert cloud.visit("www.example.dev").body == b"container app blog\n"
    assert app_state(cloud, "blog")["verification_id"] != app_state(cloud, "shop")["verification_id"]


def test_a_zone_of_another_subscription_is_not_written_to_unasked(cloud):
    result = run_role(cloud, domains=["www.example.dev"], dns="azure")
    assert (result["reason"], cloud.writes) == ("zone_not_found", [])
    assert "dns_subscription_id" in result["msg"]


@pytest.mark.parametrize("vault", ["central", "https://central.vault.azure.net/"])
def test_a_vault_is_found_by_name_in_another_subscription(cloud, vault):
    cloud.ok("key_vault_access", vault=vault, principal_id=PRINCIPAL, secret_names=["database"])
    assert [entry["path"].split("/")[2] for entry in cloud.writes] == [SHARED]
