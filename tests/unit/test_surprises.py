"""An exception that nobody expected names its cause, and -vvv shows the requests. Neither shows a secret."""

import json
import re
import threading

import pytest
import requests

from ansible_collections.lastmile.cloud.plugins.module_utils import _surprise, _trace, _typed, _wait
from ansible_collections.lastmile.cloud.plugins.module_utils._azure.containerapps import cors
from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput, CloudError
from ansible_collections.lastmile.cloud.plugins.module_utils._https.passes import repeat_passes
from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support import function_apps
from tests.support.container_apps import APP, SCENARIO

SECRET = "hunter2"
ORIGINS = {"allowed_origins": ["https://www.example.com"]}
CERTMAP = {"google_dns": [{"name": "example.com"}], "google_certificate_manager": [{"maps": [{"name": "shop"}]}]}


def message_of(source, module=_typed.__name__, **values):
    """What a user reads when `source` fails in `module`."""
    with pytest.raises(Exception) as raised:  # noqa: PT011
        exec(source, {"__name__": module, "json": json, **values})
    return str(_surprise.as_failure(raised.value))


def test_a_failure_stays_as_it_is():
    failure = BadInput("No.")
    assert _surprise.as_failure(failure) is failure


def test_a_surprise_after_a_write_names_its_place_and_keeps_changed(make_cloud, monkeypatch):
    cloud = make_cloud(SCENARIO)
    monkeypatch.setattr(cors, "report", lambda *_arguments: {}["corsPolicy"])
    result = cloud.fails("containerapp_cors", "internal_error", **APP, **ORIGINS)
    assert result["changed"]
    assert re.search(
        r"KeyError \('corsPolicy'\) at plugins/module_utils/_azure/containerapps/cors.py:\d+", result["msg"]
    )
    assert f"GET management.azure.com{cloud.requests[-1]['path']} -> 200." in result["msg"]
    assert "exception" not in result
    assert "cloud_requests" not in result


def test_a_reply_that_lacks_a_field(make_cloud):
    cloud = make_cloud(CERTMAP)
    cloud.fault(method="GET", path=r"/managedZones(\?|$)", status=200, body={"managedZones": [{"kind": "x"}]})
    record = {"name": "www.example.com", "type": "A", "value": "203.0.113.1"}
    said = cloud.fails("gcp_dns_records", "internal_error", records=[record])["msg"]
    assert re.search(
        r"KeyError \('\w+'\) at plugins/\S+\.py:\d+ .*GET dns.googleapis.com/\S+/managedZones -> 200", said
    )


@pytest.mark.parametrize("value", [SECRET, f"it's {SECRET}", f"'\"{SECRET}", SECRET * 99, f"\\' {SECRET}\n{SECRET}"])
@pytest.mark.parametrize(
    "source",
    [
        "{}[value]",
        "{}[1, value.encode()]",
        "int(value)",
        "float(value)",
        "json.loads(value)",
        "getattr(None, value)",
        "open('/nowhere/' + value)",
        "raise RuntimeError(f'refused {value}')",
    ],
)
def test_data_never_reaches_the_message(source, value):
    assert SECRET not in message_of(source, value=value)


def test_a_librarys_own_wording_is_left_out_unless_it_is_fixed():
    assert SECRET not in message_of("raise ValueError(f'bad key {value}')", "library", value=SECRET)
    assert "ValueError (Incorrect padding)" in message_of("raise ValueError('Incorrect padding')", "library")


def test_pythons_wording_is_kept():
    assert "('NoneType' object has no attribute 'lower')" in message_of("value.lower()", value=None)
    assert "(invalid literal for int() with base 10: '...')" in message_of("int(value)", value=SECRET)


def test_among_threads_the_request_is_that_of_the_one_that_failed():
    _trace.trace.start(verbose=False)
    first_sent = threading.Event()

    def work(name):
        if name == "second":
            first_sent.wait()
        _trace.trace.note("GET", f"https://user:{SECRET}@host.test/{name}?sig={SECRET}", 200, 0)
        first_sent.set()
        return {"second": 1}[name]

    with pytest.raises(KeyError) as raised:
        _wait.in_parallel(work, ["first", "second"])
    assert "was GET host.test/first -> 200." in str(_surprise.as_failure(raised.value))


@pytest.mark.parametrize(
    ("scenario", "module", "options", "hosts"),
    [
        (
            function_apps.scenario(),
            function_apps.MODULE,
            {**function_apps.APP, "settings": function_apps.MOVES},
            ["login.microsoftonline.com", "management.azure.com", "vault.azure.net"],
        ),
        (
            CERTMAP,
            "gcp_dns_records",
            {"records": [{"name": "www.example.com", "type": "A", "value": "203.0.113.1"}]},
            ["oauth2.googleapis.com", "dns.googleapis.com"],
        ),
    ],
    ids=["azure", "google"],
)
def test_vvv_has_a_line_for_each_request(make_cloud, scenario, module, options, hosts):
    cloud = make_cloud(scenario)
    lines = cloud.ok(module, **options, _ansible_verbosity=3)["cloud_requests"]
    shown = [re.fullmatch(r"\d\d:\d\d:\d\d (\d+) [\d.]+s (\w+) (\S+)", line).groups() for line in lines]
    sent = [(entry["method"], entry["host"] + entry["path"], str(entry["status"])) for entry in cloud.world.log]
    assert sorted((method, requests.utils.unquote(url), status) for status, method, url in shown) == sorted(sent)
    text = "\n".join(lines)
    assert all(host in text for host in hosts)
    assert "?" not in text
    assert entra.SECRET not in text


def test_vvv_shows_a_request_that_got_no_answer(make_cloud):
    cloud = make_cloud(SCENARIO)
    cloud.fault(method="PATCH")
    lines = cloud.ok("containerapp_cors", **APP, **ORIGINS, _ansible_verbosity=3)["cloud_requests"]
    assert sum("PATCH" in line and "no answer" in line for line in lines) == 1


def test_a_role_prints_the_requests_of_a_pass_that_died_and_keeps_changed():
    said = []
    answer = {"failed": True, "changed": True, "reason": "internal_error", "msg": "Oh.", "cloud_requests": ["GET x"]}
    result = repeat_passes({}, lambda *_arguments: answer, said.extend)
    assert said == ["GET x"]
    assert (result["changed"], result["outcome"]["changed"]) == (True, True)
    assert result["failure"] == {"reason": "internal_error", "msg": "Oh."}


@pytest.mark.parametrize(
    ("status", "code", "reason"),
    [
        (403, "AuthorizationFailed", "forbidden"),
        (403, "RequestDisallowedByPolicy", "cloud_refused"),
        (403, "DenyAssignmentAuthorizationFailed", "cloud_refused"),
        (409, "ScopeLocked", "cloud_refused"),
    ],
)
def test_only_a_missing_right_is_forbidden(status, code, reason):
    error = CloudError("Refused.", status, code)
    assert (error.reason, error.lacks_right) == (reason, reason == "forbidden")


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        ({"policies": [{"path": "/containerApps/"}]}, "403 RequestDisallowedByPolicy"),
        ({"locks": [{"path": "/resourceGroups/[^/]+", "level": "ReadOnly"}]}, "409 ScopeLocked"),
    ],
)
def test_a_policy_or_a_lock_refuses_until_it_is_lifted(make_cloud, rules, code):
    cloud = make_cloud(SCENARIO)
    cloud.load({"arm": rules})
    refused = cloud.fails("containerapp_cors", "cloud_refused", **APP, **ORIGINS)
    assert code in refused["msg"]
    assert not refused["changed"]
    cloud.load({"arm": {"policies": [], "locks": [{"path": "/resourceGroups/", "level": "CanNotDelete"}]}})
    assert cloud.ok("containerapp_cors", **APP, **ORIGINS)["changed"]


@pytest.mark.parametrize(
    ("status", "detail", "said"),
    [
        (400, {"fieldViolations": [{"field": "a.labels", "description": "not allowed"}]}, "a.labels: not allowed"),
        (400, {"violations": [{"subject": "project:x", "description": "too many"}]}, "project:x: too many"),
        (403, {"reason": "SECURITY_POLICY_VIOLATED"}, "SECURITY_POLICY_VIOLATED"),
    ],
)
def test_googles_details_are_shown(make_cloud, status, detail, said):
    cloud = make_cloud(CERTMAP)
    cloud.fault(
        path="certificatemanager", times=-1, status=status, body={"error": {"message": "No", "details": [detail]}}
    )
    assert said in cloud.fails("gcp_certmap", "cloud_refused", name="shop", domains=["www.example.com"])["msg"]
