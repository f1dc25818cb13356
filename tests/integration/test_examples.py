"""The playbooks in examples/, run as they are on the demo's cloud."""

import json

import pytest
import yaml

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
TESTED_APART = {"audit.yml", "fleet.yml", "fleet-inventory.yml", "lets-encrypt.yml"}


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


def without_acme(tasks):
    """Ansible looks up a task's module even when its tag is skipped, so those tasks are cut out."""
    kept = [task for task in tasks if "acme" not in task.get("tags", [])]
    return [{**task, "block": without_acme(task["block"])} if "block" in task else task for task in kept]


def test_lets_encrypt_apart_from_its_acme_tasks(sandbox, tmp_path):
    world, environment = sandbox
    (play,) = yaml.safe_load((EXAMPLES / "lets-encrypt.yml").read_text())
    (tmp_path / "site.yml").write_text(yaml.safe_dump([{**play, "tasks": without_acme(play["tasks"])}]))
    keys = tmp_path / ".lets-encrypt" / "example.com"
    keys.mkdir(parents=True)
    issued = world.issue("*.example.com")
    issued.cert_chain_pems[0].write_to_path(keys / "fullchain.pem")
    issued.private_key_pem.write_to_path(keys / "site.key")
    order = {"challenge_data_dns": {"_acme-challenge.example.com": ["token"]}}
    answers = json.dumps({"renewal": {"should_renew": True}, "placed": order})

    output = run_playbook("site.yml", tmp_path, environment, "-e", answers, "-v")

    assert [e["method"] for e in world.log if e["write"] and "_acme-challenge" in e["path"]] == ["PUT", "DELETE"]
    assert world.site("anything.example.com")
    assert issued.private_key_pem.bytes().decode().splitlines()[1] not in output
