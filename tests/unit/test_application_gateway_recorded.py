"""The sandbox and the reads against real exchanges, and against what the Azure CLI sends."""

import json
import os
from types import SimpleNamespace

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.arm import Arm
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.auth import AZURE_SPEC
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway import api, inventory
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.gateway.model import Gateway
from ansible_collections.lastmile.cloud.plugins.module_utils._errors import CloudError
from ansible_collections.lastmile.cloud.plugins.module_utils._task import Task
from tests.support.gateways import ADDRESS, CONTOSO, PRINCIPAL, change, edge, scenario, secret
from tests.support.recorded import recordings, shape_differences

API = "2025-07-01"
KIND = "Microsoft.Network/applicationGateways"


@pytest.fixture
def recorded():
    return {name[:2]: exchange for name, exchange in recordings("application-gateway").items()}


def sign_in():
    params = {name: option.get("default") for name, option in AZURE_SPEC.items()}
    params["subscription_id"] = os.environ["AZURE_SUBSCRIPTION_ID"]
    module = SimpleNamespace(params=params, argument_spec=AZURE_SPEC, check_mode=False, no_log_values=set())
    return Arm(Task(module, {"subscription_id": params["subscription_id"]}))


class Wire:
    def __init__(self, cloud):
        self.cloud, self.arm = cloud, sign_in()
        self.path = self.arm.path("prod", KIND, "edge")

    def get(self):
        return self.arm.request("read", "GET", self.path, API)

    def put(self, body):
        return self.arm.request("write", "PUT", self.path, API, body)

    def poll(self, accepted):
        return self.arm.request("poll", "GET", accepted.headers["Azure-AsyncOperation"]).body

    def like(self, body):
        """A recorded gateway as a body for ours: our id, identity and secrets, and the priority now required."""
        ours = json.loads(json.dumps(Gateway.parse(body).body).replace(body["id"], self.path))
        if "identity" in ours:
            ours["identity"] = edge(self.cloud)["identity"]
        for index, child in enumerate(ours["properties"]["sslCertificates"]):
            if "keyVaultSecretId" in child["properties"]:
                child["properties"]["keyVaultSecretId"] = secret(("one", "two")[index])
        for index, rule in enumerate(ours["properties"]["requestRoutingRules"]):
            rule["properties"].setdefault("priority", index + 1)
        return ours


def assert_alike(exchange, reply):
    theirs = json.loads(json.dumps(exchange["response"]["body"]))
    if "identity" in theirs:  # keyed by the identity's id
        (held,) = theirs["identity"]["userAssignedIdentities"].values()
        theirs["identity"]["userAssignedIdentities"] = dict.fromkeys(
            reply.body["identity"]["userAssignedIdentities"], held
        )
        assert reply.body["identity"]["type"] == theirs["identity"]["type"]
    assert reply.status == exchange["response"]["status"]
    assert shape_differences(theirs, reply.body) == []
    assert reply.body["properties"]["provisioningState"] == theirs["properties"]["provisioningState"]
    for header in ("azure-asyncoperation", "location"):
        assert (header in reply.headers) == (header in exchange["response"]["headers"])


def test_adding_a_second_certificate(make_cloud, recorded):
    wire = Wire(cloud := make_cloud(scenario()))
    wire.put(wire.like(recorded["01"]["response"]["body"]))
    cloud.clock.sleep(22)
    assert_alike(recorded["01"], before := wire.get())
    assert_alike(recorded["02"], accepted := wire.put(wire.like(recorded["02"]["response"]["body"])))
    assert wire.poll(accepted) == recorded["03"]["response"]["body"]
    cloud.clock.sleep(22)
    assert wire.poll(accepted) == recorded["04"]["response"]["body"]
    assert_alike(recorded["05"], after := wire.get())
    assert len({reply.body["etag"] for reply in (before, accepted, after)}) == 3
    assert "httpListeners" not in after.body["properties"]["sslCertificates"][1]["properties"]


def test_an_uploaded_certificate_survives_an_update(make_cloud, recorded):
    wire = Wire(cloud := make_cloud(scenario()))
    first = wire.like(recorded["06"]["response"]["body"])
    with pytest.raises(CloudError):
        wire.put(first)
    first["properties"]["sslCertificates"][0]["properties"]["data"] = "UEZY"
    wire.put(first)
    cloud.clock.sleep(22)
    assert_alike(recorded["06"], before := wire.get())
    assert_alike(recorded["07"], after := wire.put(wire.like(recorded["07"]["response"]["body"])))
    held = [reply.body["properties"]["sslCertificates"][0]["properties"] for reply in (before, after)]
    assert held[0]["publicCertData"] == held[1]["publicCertData"]
    assert "data" not in held[0]


def test_the_clis_own_request(make_cloud, recorded):
    wire = Wire(cloud := make_cloud(scenario()))
    text = json.dumps(recorded["08"]["request"]["body"]).replace(recorded["08"]["response"]["body"]["id"], wire.path)
    assert_alike(recorded["08"], wire.put({**json.loads(text), "identity": edge(cloud)["identity"]}))


def test_we_write_back_what_the_cli_does(recorded):
    """Given the answer to its PUT, our body is its body, but for the two things that only the answer has."""
    ours = Gateway.parse(recorded["08"]["response"]["body"]).body["properties"]
    del ours["listeners"][0]["id"], ours["httpListeners"][0]["properties"]["enableHttp3"]
    assert ours == recorded["08"]["request"]["body"]["properties"]


def test_the_inventory_of_real_gateways(recorded):
    second, uploaded, layer_four = (Gateway.parse(recorded[n]["response"]["body"]) for n in ("05", "06", "08"))
    assert [(c.name, c.pinned, c.listeners) for c in inventory.certificates(second)] == [
        ("ssl1", True, ("listener60689",)),
        ("ssl2", True, ()),
    ]
    assert [(c.secret_id, c.pinned) for c in inventory.certificates(uploaded)] == [(None, False)]
    assert [(one.protocol, one.port, one.host_names, one.priority) for one in inventory.listeners(layer_four)] == [
        ("https", 1000, (), 1001),
        ("tls", 8080, ("*.contoso.com", "www.microsoft.com"), None),
    ]


def test_ssl_cert_create_as_the_cli_sends_it(make_cloud):
    """No ETag, and an uploaded certificate as a bare name and id."""
    wire = Wire(cloud := make_cloud(scenario()))
    body = wire.get().body
    held = body["properties"]["sslCertificates"][0]
    body["properties"]["sslCertificates"] = [
        {"id": held["id"], "name": held["name"], "properties": {}},
        {"name": "new", "properties": {"keyVaultSecretId": secret("one")}},
    ]
    first, second = wire.put(body), wire.put(body)
    cloud.clock.sleep(30)
    assert wire.poll(first)["error"]["details"][0]["code"] == "CanceledAndSupersededDueToAnotherOperation"
    assert wire.poll(second) == {"status": "Succeeded"}
    assert [child["name"] for child in wire.get().body["properties"]["sslCertificates"]] == ["contoso-cert", "new"]
    assert cloud.serves("contoso.example.com")


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda p: p["requestRoutingRules"][0]["properties"].pop("priority"), "PriorityCannotBeEmpty"),
        (lambda p: p["backendAddressPools"].clear(), "InvalidResourceReference"),
        (lambda p: p["httpListeners"].append({**p["httpListeners"][0], "name": "twin"}), "UsingSameFrontendPort"),
        (lambda p: p["probes"].append({"name": "x" * 81}), "InvalidResourceName"),
    ],
)
def test_the_sandbox_refuses_what_azure_does(make_cloud, spoil, code):
    wire = Wire(make_cloud(scenario()))
    body = wire.get().body
    spoil(body["properties"])
    with pytest.raises(CloudError, match=code):
        wire.put(body)


def test_a_reader_can_take_the_inventory_of_a_resource_group(make_cloud):
    cloud = make_cloud(
        scenario(["azure_reader"], dns_label="edge", customers=[{**CONTOSO, "secret_id": secret("one")}])
    )
    cloud.load({"application_gateways": [{"name": "other", "resource_group": "test", "address": "203.0.113.11"}]})
    change(cloud, failed=True)
    (gateway,) = api.list_gateways(arm := sign_in(), "Prod")
    assert (gateway.name, gateway.failed, gateway.principal_ids) == ("edge", True, (PRINCIPAL,))
    (listener,) = inventory.listeners(gateway)
    assert (listener.host_names, listener.certificate) == (("contoso.example.com",), "contoso-cert")
    address = api.frontend_address(arm, gateway, listener.frontend)
    assert address == api.Address(ADDRESS, "edge.eastus.cloudapp.azure.com", public=True)
