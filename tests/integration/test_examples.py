"""The playbooks in examples/, run as they are on the demo's cloud."""

import json

import pytest

from tests.support.playbooks import ROOT, live_sandbox, run_playbook

EXAMPLES = ROOT / "examples"
DEMO = ROOT / "sandbox" / "scenarios" / "demo"
# The sandbox's clock runs fast, so the waits that are meant for a real cloud are shortened.
QUICKER = json.dumps({"appgateway_https_grant_wait": 1})
SERVED = {
    "application-gateway.yml": ["contoso.example.com", "fabrikam.example.com", "northwind.example.com"],
    "app-service.yml": ["portal.example.com"],
    "container-apps.yml": ["shop.example.net", "example.com", "www.example.com"],
    "google-certificates.yml": ["shop.example.dev"],
}
TESTED_APART = {"audit.yml", "fleet.yml", "fleet-inventory.yml"}


@pytest.fixture
def sandbox(tmp_path):
    with live_sandbox(tmp_path, DEMO) as started:
        yield started


def wrote(world):
    return any(entry["write"] and 200 <= entry["status"] < 300 for entry in world.log)


@pytest.mark.parametrize("name", sorted({path.name for path in EXAMPLES.glob("*.yml")} - TESTED_APART))
def test_example(name, sandbox, tmp_path):
    world, environment = sandbox
    run_playbook(EXAMPLES / name, tmp_path, environment, "-e", QUICKER)
    assert wrote(world)
    assert [site for site in SERVED.get(name, []) if not world.site(site)] == []


def test_the_audit_finds_the_name_that_the_demo_has_yet_to_add(sandbox, tmp_path):
    world, environment = sandbox
    run_playbook(EXAMPLES / "audit.yml", tmp_path, environment, expect=2)
    report = json.loads((tmp_path / "audit-report" / "audit.json").read_text())
    assert [finding["subject"] for finding in report["findings"]] == ["store.example.dev"]
    assert not wrote(world)


def test_the_fleet_reports_a_name_that_waits_for_its_owner(sandbox, tmp_path):
    world, environment = sandbox
    world.load({"container_apps": {"apps": [{"name": "portal", "resource_group": "prod", "environment": "main"}]}})
    for _scheduled_run in range(4):
        output = run_playbook(EXAMPLES / "fleet.yml", tmp_path, environment, "-i", EXAMPLES / "fleet-inventory.yml")
        if world.site("example.com") and world.site("www.example.com"):
            break
    else:
        pytest.fail(output[-8000:])
    assert "asuid.portal.example.net" in output.split("Show the records that are still to be made")[1]
    assert not world.site("portal.example.net")
