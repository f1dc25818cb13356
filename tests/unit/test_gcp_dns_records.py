import subprocess
import sys

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.google.cloud_dns import CloudDns
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.playbooks import ROOT

MODULE = "gcp_dns_records"
SCENARIO = """
google_dns:
  - name: example.com
    records: ["@ A 192.0.2.1", "@ AAAA 2001:db8::1", '@ TXT "v=spf1 " "-all"', old CNAME elsewhere.example.net]
  - {name: example.com, id: inside, private: true}
  - {name: example.org, project: dns-project}
"""


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def records(*lines):
    return [dict(zip(("name", "type", "value"), line.split(None, 2), strict=True)) for line in lines]


def sets(cloud, zone="sandbox-project/example-com"):
    return cloud.state()["google_dns"][zone]


def test_check_change_repeat_remove(cloud):
    text = 'say "{{ hi }}"; \\ \u00e9 ' + "x" * 300
    wanted = records(
        "WWW.example.com. cname App.example.net", f"example.com TXT {text}", "example.com CAA 0 issue ca.x"
    )
    before = cloud.state()["google_dns"]
    predicted = cloud.ok(MODULE, records=wanted, check=True)
    assert predicted["changed"]
    assert not cloud.writes
    assert cloud.ok(MODULE, records=wanted)["diff"] == predicted["diff"]
    assert len(cloud.writes) == 1
    assert sets(cloud)["www.example.com CNAME"]["rrdatas"] == ["app.example.net."]
    cloud.clock.sleep(10)
    with cloud.world.entered():
        assert cloud.world.service(PublicDns).texts("example.com") == ["v=spf1 -all", text]
    assert not cloud.ok(MODULE, records=wanted)["changed"]
    cloud.ok(MODULE, records=wanted, state="absent")
    assert cloud.state()["google_dns"] == before


def test_a_takeover_is_refused_or_atomic(cloud):
    wanted = records("old.example.com A 192.0.2.9", "example.com A 192.0.2.9")
    assert not cloud.fails(MODULE, "points_elsewhere", records=wanted)["changed"]
    cloud.ok(MODULE, records=wanted, overwrite=True, exclusive=True)
    assert len(cloud.writes) == 1
    assert not {"old.example.com CNAME", "example.com AAAA"} & sets(cloud).keys()


def test_zone_project_needs_no_project(cloud, monkeypatch):
    monkeypatch.delenv("GCP_PROJECT")
    cloud.ok(MODULE, records=records("a.example.org A 192.0.2.9"), zone_project="dns-project")
    assert "a.example.org A" in sets(cloud, "dns-project/example-org")


def test_a_name_that_google_refuses_fails_alone(cloud):
    wanted = records(*(f"n{n}.example.com A 192.0.2.9" for n in range(6)), "bad.example.com CAA 999 issue x")
    assert [entry["name"] for entry in cloud.fails(MODULE, "cloud_refused", records=wanted)["refused"]] == [
        "bad.example.com"
    ]
    assert all(f"n{n}.example.com A" in sets(cloud) for n in range(6))


def test_many_names_take_few_requests(cloud):
    wanted = records(*(f"n{n}.example.com A 192.0.2.9" for n in range(1100)))
    cloud.ok(MODULE, records=wanted)
    assert (len(cloud.writes), len(cloud.requests)) == (11, 15)


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 503}, {"after_effect": True}])
def test_a_rivals_value_survives_and_faults_pass(cloud, fault):
    def rival(entry):
        if entry["path"].endswith("/rrsets"):
            cloud.world.observers.clear()
            cloud.load({"google_dns": [{"name": "example.com", "records": ["@ TXT rival"]}]})

    cloud.world.observers.append(rival)
    cloud.fault(method="POST", path="/changes", skip=1, **fault)
    assert cloud.ok(MODULE, records=records("example.com TXT ours"))["changed"]
    assert cloud.writes[0]["status"] == 412
    assert sets(cloud)["example.com TXT"]["rrdatas"] == ['"rival"', '"ours"']


def test_the_compute_sdk_is_not_imported():
    code = f"import sys, ansible_collections.lastmile.cloud.plugins.modules.{MODULE}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / ".collections", text=True)
    assert "google.auth" in loaded
    assert "compute_v1" not in loaded


def test_a_routing_policy_survives_and_is_copied_whole(cloud):
    policy = {"wrr": {"items": [{"weight": 1, "rrdatas": ['"blue"']}]}}
    service = cloud.world.service(CloudDns)
    wire = {"name": "*.example.com.", "type": "TXT", "ttl": 60, "routingPolicy": policy}
    service._change(service._zones["sandbox-project", "example-com"], {"additions": [wire]})
    cloud.fails(MODULE, "record_conflict", records=records("*.example.com TXT proof"), overwrite=True)
    described = cloud.run(MODULE, records=records("a.example.com A 192.0.2.9"), check=True)["diff"]["after"]
    cloud.ok(MODULE, records=records(f"*.example.com TXT {described['a.example.com TXT'][0]}"), state="absent")
    cloud.ok(MODULE, records=records("shop.example.com A 192.0.2.9"))
    assert [sets(cloud)[f"{name}.example.com TXT"]["routingPolicy"] for name in ("*", "shop")] == [policy] * 2
