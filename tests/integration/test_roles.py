"""The YAML of every HTTPS role, in real playbooks. tests/unit/test_lifecycle.py has the rest of their behaviour."""

import json
import re
import subprocess

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support.playbooks import BIN, ansible_environment, live_sandbox, run_playbook
from tests.support.targets import NAMES, ZONE, every_target

A, B = NAMES[2:4]
TARGETS = {target.role: target for target in every_target()}
SHOW_ALL = {"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "true", "ANSIBLE_SHOW_CUSTOM_STATS": "true"}


def sandbox(directory, target):
    zone = {"name": ZONE, "resource_group": "dns"}
    return live_sandbox(directory, {**target.scenario, "time_scale": target.time_scale, "azure_dns": [zone]})


def role(target, variables, **more):
    given = {"dns": "azure", **variables, **(target.quick or {}), **more}
    named = {f"{target.role}_{key}": value for key, value in given.items()}
    return {"include_role": {"name": f"lastmile.cloud.{target.role}"}, "vars": named}


def write(directory, *plays):
    (path := directory / "site.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, **play} for play in plays])
    )
    return path


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_a_run_is_brief_and_says_what_it_did(tmp_path, target):
    """The credentials come from the action groups alone, so these reach every step."""
    with sandbox(tmp_path, target) as (world, environment):
        google = {"service_account_file": environment["GCP_SERVICE_ACCOUNT_FILE"]}
        defaults = {"group/lastmile.cloud.azure": {"secret": entra.SECRET}, "group/lastmile.cloud.gcp": google}
        blanked = ("AZURE_SECRET", "AZURE_CLIENT_SECRET", "GCP_SERVICE_ACCOUNT_FILE")
        play = {"module_defaults": defaults, "tasks": [role(target, target.adding([A, B]), dns_takover="now")]}
        output = run_playbook(
            write(tmp_path, play, play), tmp_path, environment | SHOW_ALL | dict.fromkeys(blanked, "")
        )
        assert (bool(world.site(A)), bool(world.site(B))) == (True, True)
    _start, first, second, _recap = re.split(r"^PLAY ", output, flags=re.MULTILINE)
    assert first.count("TASK [") <= 12 + 4 * (first.count("Change the records") - 1)
    assert second.count("TASK [") <= 7
    assert f"Live: {A}, {B}." in first
    assert "Nothing changed." in second
    assert "changed: [" not in second
    assert output.count("[WARNING]") == 1, output
    assert f"Did you mean {target.role}_dns_takeover?" in " ".join(output.split())
    assert target.role in output.partition("CUSTOM STATS")[2]


def test_records_reach_a_pipe_while_the_run_waits_for_them(tmp_path):
    target = TARGETS["containerapp_https"]
    play = {"tasks": [role(target, target.adding([A]), dns="external", wait_timeout=60)]}
    command = [BIN / "ansible-playbook", write(tmp_path, play)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with sandbox(tmp_path, target) as (world, environment):
        with subprocess.Popen(command, env=ansible_environment(tmp_path, environment), **pipes) as run:
            for line in run.stdout:
                if found := re.fullmatch(rf"(\S+)\.{ZONE} +(TXT|CNAME) +(\S+)", line.strip()):
                    world.load({"dns": {ZONE: [" ".join(found.groups())]}})
        assert (run.returncode, bool(world.site(A))) == (0, True)


def test_a_page_of_instructions_lasts_until_the_name_is_live(tmp_path):
    target, pages = TARGETS["containerapp_https"], tmp_path / "pages"
    pages.mkdir()
    for name in (f"{target.neighbour}.txt", "notes.txt"):
        (pages / name).write_text("old")
    late = {"dns": "external", "wait": "false", "on_unready": "report", "instructions_dir": "pages"}
    play = {"tasks": [role(target, target.adding([A, target.neighbour]), **late)]}
    with sandbox(tmp_path, target) as (_world, environment):
        run_playbook(write(tmp_path, play), tmp_path, environment)
    assert sorted(page.name for page in pages.iterdir()) == [f"{A}.txt", "notes.txt"]
    assert "asuid.a  TXT" in (pages / f"{A}.txt").read_text()


def test_the_users_tasks_file_is_found_whatever_its_name_and_may_fail(tmp_path):
    target = TARGETS["containerapp_https"]
    (tasks := tmp_path / "roles" / "mine" / "tasks").mkdir(parents=True)
    (tasks / "pass.yml").write_text(json.dumps([{"import_tasks": str(tasks / "provider.yml")}]))
    (tasks / "provider.yml").write_text(
        json.dumps([{"fail": {"msg": "No {{ dns_state }} {{ dns_records[0].type }}."}}])
    )
    (tasks / "main.yml").write_text(
        json.dumps([role(target, target.adding([A]), dns="tasks", dns_tasks_file="pass.yml")])
    )
    checks = [
        "containerapp_https_result.failed and containerapp_https_result.domains[0].status == 'waiting_for_dns'",
        "containerapp_https_result.reason == ansible_failed_result.reason == 'task_failed'",
        "ansible_failed_result.msg == 'No present TXT.'",
    ]
    block = {"block": [{"include_role": {"name": "mine"}}], "rescue": [{"assert": {"that": checks}}]}
    with sandbox(tmp_path, target) as (_world, environment):
        output = run_playbook(write(tmp_path, {"tasks": [block]}), tmp_path, environment)
    assert "All assertions passed" in output
