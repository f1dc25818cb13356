"""examples/terraform, for real: OpenTofu adopts a resource, the playbook does its job, and neither undoes the other."""

import json
import re
import shutil

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure import arm
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.web import Request
from tests.support.peers import TOFU, Tofu
from tests.support.playbooks import ROOT, run_playbook

pytestmark = pytest.mark.skipif(not TOFU.exists(), reason="OpenTofu is not installed")

APPLY = "apply -auto-approve"
LIFECYCLE = re.compile(r"^  lifecycle \{\n.*?^  \}\n", re.MULTILINE | re.DOTALL)


@pytest.fixture
def adopt(sandbox, tmp_path):
    """Copy an example, import its resource from the demo's cloud, and apply."""

    def adopt(example, address, resource, **variables):
        folder = shutil.copytree(ROOT / "examples" / "terraform" / example, tmp_path / example)
        (folder / "import.tf").write_text(f'import {{\nto = {address}\nid = "{resource}"\n}}\n')
        tofu = Tofu(folder, sandbox[1])
        tofu(APPLY, **variables)
        return tofu

    return adopt


def resource_id(group, kind, name):
    return arm.resource_id(arm.Group(SUBSCRIPTION, group), kind, name)


def play(tofu, **quicker):
    """Run the example's playbook on Terraform's outputs, and say whether it changed anything."""
    (tofu.folder / "outputs.json").write_text(tofu("output -json playbook"))
    environment = {name: value for name, value in tofu.environment.items() if not name.startswith("TF_")}
    output = run_playbook("site.yml", tofu.folder, environment, "-e", "@outputs.json", "-e", json.dumps(quicker))
    return "changed=0" not in output


def assert_no_drift(tofu, **variables):
    """The plan is empty, thanks to the lines that the guide gives."""
    tofu("plan -detailed-exitcode", **variables)
    main = tofu.folder / "main.tf"
    whole = main.read_text()
    assert LIFECYCLE.search(whole)[0] in (ROOT / "docs" / "terraform.md").read_text()
    main.write_text(LIFECYCLE.sub("", whole))
    tofu("plan -detailed-exitcode", expect=2)
    main.write_text(whole)


def visit(world, name, path="/", **headers):
    with world.entered():
        site = world.site(name)
        return site and site.respond(Request("GET", f"https://{name}{path}", headers))


def down(world, *names):
    return [name for name in names if getattr(visit(world, name), "status", None) != 200]


def test_container_app_names_and_cors(adopt, world):
    names, origin = ("shop.example.net", "www.example.com"), "https://www.example.com"

    def allowed():
        return visit(world, "shop.example.net", Origin=origin).headers.get("Access-Control-Allow-Origin")

    tofu = adopt(
        "container-apps",
        "azurerm_container_app.shop",
        resource_id("prod", "Microsoft.App/containerApps", "shop"),
        environment_id=resource_id("platform", "Microsoft.App/managedEnvironments", "main"),
    )
    tofu("plan -out before.plan", port=8080)
    assert play(tofu)
    assert_no_drift(tofu, port=None)

    # A plan that changes the ingress, saved before the run, carries the ingress of that time.
    tofu("apply before.plan")
    assert (down(world, *names), allowed()) == (["www.example.com"], None)
    assert play(tofu)

    tofu(APPLY, image="example/app:2", port=9090)
    configuration = world.state()["container_apps"]["apps"]["shop"]
    assert configuration["template"]["containers"][0]["image"] == "example/app:2"
    assert configuration["configuration"]["ingress"]["targetPort"] == 9090
    assert (down(world, *names), allowed()) == ([], origin)
    assert not play(tofu)


def test_function_app(adopt, world):
    world.load({"key_vault": [{"name": "orders-vault", "resource_group": "prod", "secrets": {"database": "x"}}]})
    tofu = adopt(
        "function-secrets",
        "azurerm_windows_function_app.orders",
        resource_id("prod", "Microsoft.Web/sites", "orders"),
        service_plan_id=resource_id("prod", "Microsoft.Web/serverFarms", "orders"),
        storage_key="not-a-real-key",
    )
    tofu("plan -out before.plan", log_level="Error")
    assert play(tofu)
    assert_no_drift(tofu, log_level=None, storage_key=None)

    # A plan saved before the run carries the settings of that time.
    tofu("apply before.plan", storage_key="not-a-real-key", log_level="Error")
    settings = world.state()["function_apps"]["prod/orders"]["settings"]
    assert "DATABASE_URL" not in settings
    assert "not-a-real-key" in settings["AzureWebJobsStorage"]
    assert play(tofu)

    tofu(APPLY, log_level="Debug", storage_key=None)
    app = world.state()["function_apps"]["prod/orders"]
    assert app["settings"]["LOG_LEVEL"] == "Debug"
    assert "not-a-real-key" not in json.dumps(app)
    assert list(app["references"].values()) == ["Resolved"] * 3
    assert down(world, "orders.azurewebsites.net") == []
    assert not play(tofu)


def test_gateway(adopt, world):
    names = ("contoso.example.com", "fabrikam.example.com")
    tofu = adopt(
        "application-gateway",
        "azurerm_application_gateway.edge",
        resource_id("prod", "Microsoft.Network/applicationGateways", "edge"),
        subnet_id=resource_id("prod", "Microsoft.Network/virtualNetworks", "edge-network/subnets/gateway"),
        public_ip_id=resource_id("prod", "Microsoft.Network/publicIPAddresses", "edge-ip"),
        identity_id=resource_id("prod", "Microsoft.ManagedIdentity/userAssignedIdentities", "edge-identity"),
    )
    tofu("plan -out before.plan", capacity=4)
    assert play(tofu, appgateway_https_grant_wait=1)
    assert_no_drift(tofu, capacity=None)
    tofu("apply before.plan")
    assert down(world, *names) == []
    tofu(APPLY, capacity=3)
    assert world.state()["application_gateways"]["prod/edge"]["properties"]["sku"]["capacity"] == 3
    assert down(world, *names) == []
    assert json.loads(visit(world, "fabrikam.example.com", "/shop/cart").body)["path"] == "/v2/cart"
    assert not play(tofu)


def test_google_load_balancer(adopt, world):
    home, quicker = "projects/sandbox-project/global", {"gcp_https_settle_time": 1, "gcp_https_drain_time": 0}
    tofu = adopt(
        "google-certificates",
        "google_compute_target_https_proxy.shop",
        f"{home}/targetHttpsProxies/shop-proxy",
        url_map=f"{home}/urlMaps/shop-proxy",
    )
    tofu("plan -out before.plan", quic="DISABLE")
    assert play(tofu, **quicker)
    assert_no_drift(tofu, quic=None)
    tofu("apply before.plan")
    tofu(APPLY, quic="ENABLE")
    assert world.state()["google_compute"]["sandbox-project"]["https_proxies"]["shop-proxy"]["quicOverride"] == "ENABLE"
    assert down(world, "shop.example.dev", "store.example.dev") == []
    assert not play(tofu, **quicker)


def test_web_app_names_and_cors(adopt, world):
    name, origin = "portal.example.com", "https://www.example.com"

    def allowed():
        return visit(world, name, Origin=origin).headers.get("Access-Control-Allow-Origin")

    tofu = adopt(
        "app-service",
        "azurerm_windows_web_app.portal",
        resource_id("web", "Microsoft.Web/sites", "portal"),
        service_plan_id=resource_id("web", "Microsoft.Web/serverFarms", "portal"),
    )
    tofu("plan -out before.plan", always_on="false")
    assert play(tofu)
    assert_no_drift(tofu, always_on=None)
    tofu("apply before.plan")
    assert (down(world, name), allowed()) == ([], origin)
    tofu(APPLY, log_level="Debug", always_on="true")
    assert (down(world, name), allowed()) == ([], origin)
    assert not play(tofu)


def test_certificate_map(adopt, world):
    home, quicker = "projects/saas-project/global", {"gcp_certmap_https_settle_time": 2}
    tofu = adopt(
        "google-certificate-manager",
        "google_compute_target_https_proxy.saas",
        f"{home}/targetHttpsProxies/saas-proxy",
        url_map=f"{home}/urlMaps/saas-proxy",
    )
    tofu("plan -out before.plan", quic="DISABLE")
    assert play(tofu, **quicker)
    assert_no_drift(tofu, quic=None)
    tofu("apply before.plan")
    tofu(APPLY, quic="ENABLE")
    proxy = world.state()["google_compute"]["saas-project"]["https_proxies"]["saas-proxy"]
    assert (proxy["quicOverride"], proxy["certificateMap"].rpartition("/")[2]) == ("ENABLE", "saas")
    assert down(world, "www.example.app", "acme.tenants.example.app") == []
    assert not play(tofu, **quicker)
