"""`make live`, pointed at the sandbox."""

import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.lastmile.cloud.sandbox.services.control import Control
from tests.live.run import CONSENT, TARGETS, required
from tests.support.playbooks import ROOT, live_sandbox, run_program

OWN_NAMES = {"target_resource_group": "trial", "target_app": "guinea-pig", "target_domains": ["trial.example.org"]}
OWN_CLOUD = {
    "time_scale": 0.002,
    "azure_dns": [{"name": "example.org", "resource_group": "dns"}],
    "container_apps": {
        "environments": [{"name": "main", "resource_group": "trial"}],
        "apps": [{"name": "guinea-pig", "resource_group": "trial", "environment": "main"}],
    },
}


@pytest.fixture(autouse=True)
def _no_control_api(monkeypatch):
    """A real cloud has no https://sandbox.test, so a task that calls it without the tag must fail here too."""
    monkeypatch.setattr(Control, "answers", lambda self, host: False)


def make_live(home, environment, request, confirm=CONSENT, fails=False):
    venv = Path(sys.prefix)
    command = ["make", "live", f"VENV={venv}", f"--old-file={venv}/.ready", f"LIVE_CONFIRM={confirm}"]
    if request is not None:
        (home / "live.yml").write_text(yaml.safe_dump(request))
        command.append(f"LIVE_VARS={home / 'live.yml'}")
    return run_program(command, home, environment, cwd=ROOT, expect=2 if fails else 0)


def writes(world):
    return [entry for entry in world.log if entry["write"]]


@pytest.mark.parametrize(
    ("request_", "confirm", "message"),
    [
        (None, "", "This changes a real cloud"),
        (None, CONSENT, "This changes a real cloud"),
        ({"containerapp_https": OWN_NAMES}, "yes", "This changes a real cloud"),
        ({}, CONSENT, "must map each target"),
        ({"container_apps": OWN_NAMES}, CONSENT, "container_apps is not one of the targets"),
        ({"containerapp_https": {**OWN_NAMES, "target_app": ""}}, CONSENT, "containerapp_https needs target_app"),
        ({"containerapp_https": {**OWN_NAMES, "target_ap": "x"}}, CONSENT, "has no variable target_ap"),
        ({"containerapp_https": OWN_NAMES, "gcp_https": None}, CONSENT, "gcp_https needs target_project"),
    ],
)
def test_it_refuses_before_any_request(request_, confirm, message, tmp_path):
    with live_sandbox(tmp_path, OWN_CLOUD) as (world, environment):
        output = make_live(tmp_path, environment, request_, confirm, fails=True)
    assert message in output
    assert world.log == []


@pytest.mark.slow
def test_it_works_on_the_names_given_and_cleans_up(tmp_path):
    with live_sandbox(tmp_path, OWN_CLOUD) as (world, environment):
        before = yaml.safe_dump(world.state())
        make_live(tmp_path, environment, {"containerapp_https": OWN_NAMES})
        assert any("guinea-pig" in entry["path"] for entry in writes(world))
        assert yaml.safe_dump(world.state()) == before


@pytest.mark.slow
def test_it_cleans_up_after_a_failure(tmp_path):
    refusal = {"method": "PUT", "path": "managedCertificates", "status": 403, "times": 99}
    with live_sandbox(tmp_path, {**OWN_CLOUD, "faults": [refusal]}) as (world, environment):
        before = yaml.safe_dump(world.state())
        output = make_live(tmp_path, environment, {"containerapp_https": OWN_NAMES}, fails=True)
        assert "containerapp_https: FAILED" in output
        assert any(entry["method"] == "PATCH" for entry in writes(world))
        assert yaml.safe_dump(world.state()) == before


@pytest.mark.slow
@pytest.mark.parametrize("target", sorted(path.parent.name for path in TARGETS.glob("*/main.yml")))
def test_each_target_passes_without_its_sandbox_tasks(target, tmp_path):
    with live_sandbox(tmp_path, TARGETS / target / "scenario.yml") as (world, environment):
        make_live(tmp_path, environment, {target: required(target)})
    assert world.log


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "in_use"),
    [
        ("appgateway_https", {"target_host_name": "contoso.example.com"}),
        ("appservice_https", {"target_domains": ["shop.example.com"]}),
        ("containerapp_https", {"target_domains": ["neighbour.example.net"]}),
        ("containerapp_modules", {"target_domains": ["neighbour.example.net"]}),
        ("gcp_https", {"target_domain": "shop.example.com"}),
    ],
)
def test_a_name_in_use_is_refused_and_not_cleaned_up(target, in_use, tmp_path):
    with live_sandbox(tmp_path, TARGETS / target / "scenario.yml") as (world, environment):
        output = make_live(tmp_path, environment, {target: required(target) | in_use}, fails=True)
    assert f"{target}: FAILED" in output
    assert world.log
    assert writes(world) == []
