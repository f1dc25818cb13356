"""The sandbox's App Service and our requests, against exchanges recorded from Azure."""

import json

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.appservice.api import escaped
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.appservice.model import App, Certificate
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from tests.support.app_service import APP, NEIGHBOUR, WEB, WWW, add_app, pem, role, scenario, stored
from tests.support.recorded import recordings, shape_differences


@pytest.fixture
def recorded():
    return {stem[:2]: exchange for stem, exchange in recordings("app-service").items()}


def body(exchange):
    return exchange["response"]["body"]


def test_we_read_real_replies(recorded):
    app, managed, uploaded = App(body(recorded["01"])), *(Certificate(body(recorded[each])) for each in ("05", "07"))
    assert {name: each.thumbprint for name, each in app.bindings.items()} == {"www.example.net": managed.thumbprint}
    assert (app.place.key, app.certificate_groups, app.sees(managed), app.sees(uploaded)) == (
        "rg1/app1",
        ["rg1"],
        True,
        False,
    )
    assert (managed.subject, managed.expires.timestamp(), uploaded.subject) == ("www.example.net", 1624838399, "")
    assert escaped(uploaded.id) in recorded["09"]["request"]["url"]


def test_our_requests_and_the_sandboxs_replies_have_the_recorded_shapes(make_cloud, recorded):
    cloud = make_cloud(scenario())
    add_app(cloud, "portal", slot="next")
    role(cloud, WWW)
    cloud.ok("appservice_certificate", **APP, name="own", pem=pem(cloud, WWW))
    order, upload = (json.loads(e.body) for e in cloud.sent if e.method == "PUT" and "/certificates/" in e.path)
    (patch,) = (json.loads(each.body)["properties"] for each in cloud.sent if each.method == "PATCH")
    changed = [each for each in patch["hostNameSslStates"] if each["toUpdate"]]
    service = cloud.world.service(AppService)
    portal, site = service.find(WEB, "portal"), body(recorded["01"])["properties"]
    pairs = [
        (recorded["04"]["request"]["body"], order),
        (recorded["07"]["request"]["body"], upload),
        (recorded["06"]["request"]["body"]["properties"], {"hostNameSslStates": changed}),
        ({key: site[key] for key in portal.properties()}, portal.site.wire()["properties"]),
        (body(recorded["03"])["value"][0], portal.binding_wire(NEIGHBOUR)),
        (body(recorded["10"])["value"][0], service.find(WEB, "portal", "next").binding_wire("portal-next")),
        (body(recorded["05"]), stored(cloud, WWW).wire()),
        (body(recorded["07"]), stored(cloud, "own").wire()),
    ]
    assert [difference for pair in pairs for difference in shape_differences(*pair)] == []
