import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._azure import cors_plan
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.containerapps.cors import KEYS
from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput
from ansible_collections.lastmile.cloud.plugins.module_utils._origins import origin
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_apps import ContainerApps
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import Entra
from tests.support.container_apps import APP, FAULTS, FQDN, SCENARIO, app_state

A, B = "https://a.example", "https://b.example"
FULL = {
    "allowed_origins": [A, B],
    "allowed_methods": ["GET", "PATCH"],
    "allowed_headers": ["X-Token"],
    "expose_headers": ["ETag"],
    "max_age": 60,
    "allow_credentials": True,
}


@pytest.fixture(params=[(), ("cors_normalises",), ("cors_overwrites", "app_reads_lag")], ids="+".join)
def cloud(make_cloud, request):
    cloud = make_cloud(SCENARIO)
    cloud.load({"switches": dict.fromkeys(request.param, True)})
    return cloud


def cors(cloud, **options):
    return cloud.ok("containerapp_cors", **APP, **options)


def preflight(cloud, sender):
    headers = {"Origin": sender, "Access-Control-Request-Method": "PATCH"}
    answer = cloud.visit(FQDN, method="OPTIONS", headers=headers).headers
    return {name[15:]: value for name, value in answer.items() if name.startswith("Access-Control-")}


def deploy(cloud, ingress, **more):
    app = {"name": "shop", "resource_group": "prod", "environment": "main", "ingress": ingress, **more}
    cloud.load({"container_apps": {"apps": [app]}})


def test_check_change_repeat_remove(cloud):
    before = cloud.state()
    predicted = cors(cloud, check=True, **FULL)
    assert (predicted["changed"], predicted["cors"], cloud.writes) == (True, FULL, [])

    made = cors(cloud, **FULL)
    assert (made["changed"], made["diff"], made["warnings"], len(cloud.writes)) == (True, predicted["diff"], [], 1)
    (patch,) = (json.loads(sent.body) for sent in cloud.sent if sent.method == "PATCH")
    assert patch["properties"].keys() == {"configuration"}
    assert patch["properties"]["configuration"]["ingress"].keys() == {"corsPolicy"}
    answer = preflight(cloud, B)
    assert (answer["Allow-Origin"], answer["Allow-Methods"], answer["Max-Age"]) == (B, "GET,PATCH", "60")
    assert preflight(cloud, "https://c.example") == {}

    respelt = {"allowed_origins": f"{B}/\n HTTPS://A.example.:443", "allowed_methods": "patch, get, GET"}
    assert not cors(cloud, **FULL | respelt | {"allowed_headers": ["x-TOKEN"]})["changed"]
    assert not cloud.writes

    assert cors(cloud, state="absent", check=True)["changed"]
    assert cors(cloud, state="absent")["cors"] is None
    assert not cors(cloud, state="absent")["changed"]
    assert cloud.state() == before


@pytest.mark.parametrize(
    ("option", "value", "read"),
    [
        ("allowed_methods", [], []),
        ("expose_headers", [], []),
        ("max_age", -1, None),
        ("max_age", 0, 0),
        ("allow_credentials", False, False),
        ("allowed_origins", [B], [B]),
    ],
)
def test_one_key_changes_and_the_rest_stay(cloud, option, value, read):
    before = cors(cloud, **FULL)["cors"]
    assert cors(cloud, **{option: value})["cors"] == before | {option: read}
    assert not cors(cloud, **{option: value})["changed"]


def test_single_origins(cloud):
    cors(cloud, allowed_origins=[A], max_age=5)
    assert cors(cloud, allowed_origins=[B], purge_origins=False)["cors"]["allowed_origins"] == [A, B]
    for nothing in ([], "", ["https://c.example"]):
        assert not cors(cloud, state="absent", allowed_origins=nothing)["changed"]
    assert not cors(cloud, allowed_origins="", allowed_methods="")["changed"]
    left = cors(cloud, state="absent", allowed_origins=[f"{A}/"])["cors"]
    assert (left["allowed_origins"], left["max_age"]) == ([B], 5)
    assert cors(cloud, state="absent", allowed_origins=[B])["cors"] is None


def test_null_and_blank_lists_remove_nothing(make_cloud):
    cloud = make_cloud(SCENARIO)
    cors(cloud, **FULL)
    lists = [option for option, value in FULL.items() if isinstance(value, list)]
    for nothing in (None, " ", ",\n", ["", ""], [None], "\ufeff"):
        assert cors(cloud, state="absent", allowed_origins=nothing)["cors"] == FULL
        assert cors(cloud, **dict.fromkeys(lists, nothing))["cors"] == FULL
    for option in lists:
        refused = cloud.fails("containerapp_cors", "invalid_input", **APP, **{option: [FULL[option][0], None]})
        assert f"Entry 2 of {option} is null" in refused["msg"]
        assert not cloud.writes
    assert cors(cloud, allowed_origins=[A, None], purge_origins=False)["cors"] == FULL


def test_what_others_stored_survives_or_can_be_removed(make_cloud):
    cloud = make_cloud(SCENARIO)
    deploy(cloud, {"corsPolicy": {"allowedOrigins": [f"{A}/", "no-scheme.example"], "futureKey": 1}})
    kept = cors(cloud, allowed_origins=[B], purge_origins=False)
    assert f"browsers send {A}," in kept["warnings"][0]
    assert cors(cloud, allowed_origins=[A], purge_origins=False)["changed"]
    assert preflight(cloud, A)["Allow-Origin"] == A
    assert cors(cloud, state="absent", allowed_origins=["no-scheme.example"])["cors"]["allowed_origins"] == [A, B]
    assert app_state(cloud)["configuration"]["ingress"]["corsPolicy"]["futureKey"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"allowed_origins": ["App.example"]}, "Write https://app.example."),
        ({"allowed_origins": ["localhost:3000"]}, "Write http://localhost:3000."),
        ({"allowed_origins": [f"{A}:8443/app?x"]}, f"Write {A}:8443."),
        ({"allowed_origins": ["https://me:hunter2@a.example"]}, "has an @"),
        ({"allowed_origins": ["https://a.example:70000"]}, "not an origin"),
        ({"allowed_origins": ["https:/a.example"]}, "not an origin"),
        ({"allowed_origins": [f"https://{n}.example" for n in range(5001)]}, "the limit is 5000"),
        ({"allowed_origins": []}, "needs an origin"),
        ({"max_age": 5}, "needs an origin"),
        ({"allowed_origins": [A], "max_age": -2}, "-1 to clear"),
        ({"allowed_origins": [A], "allowed_headers": ["Accept:"]}, "Give the name alone"),
        ({"state": "absent", "allowed_methods": ["PUT"]}, "allowed_methods has no place"),
    ],
)
def test_bad_input(make_cloud, options, words):
    cloud = make_cloud(SCENARIO)
    message = cloud.fails("containerapp_cors", "invalid_input", **APP, **options)["msg"]
    assert words in message
    assert "hunter2" not in message
    assert not cloud.writes


@pytest.mark.parametrize(("origins", "words"), [("https://*.a.example", "wildcard"), ("null", "sandboxed")])
def test_warnings(make_cloud, origins, words):
    (warning,) = cors(make_cloud(SCENARIO), allowed_origins=origins)["warnings"]
    assert words in warning


def test_a_stored_star_with_credentials_is_named_and_can_be_removed(make_cloud):
    cloud = make_cloud(SCENARIO)
    deploy(cloud, {"corsPolicy": {"allowedOrigins": ["*", A, B], "allowCredentials": True}})
    (warning,) = cors(cloud, allowed_origins=[A], purge_origins=False)["warnings"]
    assert "with credentials" in warning
    assert cors(cloud, state="absent", allowed_origins=[B])["changed"]
    assert cors(cloud, allowed_origins=[A])["warnings"] == []


@pytest.mark.parametrize("ingress", [None, {"transport": "Tcp"}])
def test_no_http_ingress(make_cloud, ingress):
    cloud = make_cloud(SCENARIO)
    deploy(cloud, ingress)
    cloud.fails("containerapp_cors", "no_ingress", **APP, allowed_origins=[A])
    assert not cors(cloud, state="absent")["changed"]


def test_a_policy_that_is_stored_but_not_in_force_is_never_ok(make_cloud):
    cloud = make_cloud(SCENARIO + "switches: {app_update_fails: true}")
    for _run in range(2):
        cloud.fails("containerapp_cors", "app_failed", **APP, allowed_origins=[A])
    assert preflight(cloud, A) == {}


@pytest.mark.parametrize("fault", ["kill", "token", "rival", *FAULTS], ids=str)
def test_faults(make_cloud, fault):
    cloud = make_cloud(SCENARIO)
    cors(cloud, allowed_origins=[A])
    service, expected = cloud.world.service(ContainerApps), {A, B}

    def rival(entry):
        if entry["path"].endswith("/shop"):
            cloud.world.observers.remove(rival)
            app = next(iter(service.apps.values()))
            properties = json.loads(json.dumps(app.properties))
            properties["configuration"]["ingress"]["corsPolicy"]["allowedOrigins"].append("https://rival.example")
            expected.add("https://rival.example")
            service._begin(app, properties)

    def still_served():
        assert preflight(cloud, A)
        assert cloud.serves("neighbour.example.net")

    if fault == "rival":
        cloud.world.observers.append(rival)
    elif fault == "token":
        cloud.world.later(5, cloud.world.service(Entra).expire_tokens)
    elif fault != "kill":
        cloud.fault(method="PATCH", **fault)
    with cloud.watching(still_served):
        with cloud.killed_after(1 if fault == "kill" else 99) as killed:
            result = cloud.run("containerapp_cors", **APP, allowed_origins=[B], purge_origins=False)
            assert fault == "token" or not result["failed"]
        assert killed or any(entry["status"] not in (200, 202) for entry in cloud.requests)
        assert set(cors(cloud, allowed_origins=[B], purge_origins=False)["cors"]["allowed_origins"]) == expected
    assert not cloud.writes


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("HTTP://Bücher.example:80/", "http://xn--bcher-kva.example"),
        ("http://[::1]:5173", "http://[::1]:5173"),
        ("https://a.example:80", "https://a.example:80"),
        ("capacitor://localhost", "capacitor://localhost"),
    ],
)
def test_spelling(typed, sent):
    assert origin(typed) == sent


@given(st.lists(st.sampled_from(["https://", "http:", "/", "A", "ü", ".", ":", "443", "*", "[", "::1]", "?", "-"])))
def test_any_text_is_refused_or_spelt_for_good(pieces):
    try:
        spelt = origin("".join(pieces))
    except BadInput:
        return
    assert origin(spelt) == spelt


ORIGINS = st.lists(st.sampled_from([A, B, f"{A}/", "https://B.example", "http://localhost:1", "*"]), min_size=1)


@given(ORIGINS, ORIGINS, st.booleans(), st.sampled_from(["present", "absent"]))
def test_a_plan_applied_leaves_nothing_to_do(stored, listed, purge, state):
    had, named = set(map(origin, stored)), set(map(origin, listed))
    adding = cors_plan.Set({"allowedOrigins": sorted(named)}, purge)
    wanted = cors_plan.Remove(frozenset(named)) if state == "absent" else adding
    once = cors_plan.target(wanted, {"allowedOrigins": stored, "maxAge": 7}, KEYS)
    assert cors_plan.meaning(cors_plan.target(wanted, once, KEYS), KEYS) == cors_plan.meaning(once, KEYS)
    expected = had - named if state == "absent" else named if purge else had | named
    assert set(cors_plan.meaning(once, KEYS).get("allowed_origins", ())) == expected
    assert once is None or once["maxAge"] == 7
