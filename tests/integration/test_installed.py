"""A module runs from its installed files only where that changes nothing but the time that it takes."""

import re
import sys

import pytest
import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support.container_apps import APP, SCENARIO
from tests.support.playbooks import ROOT, live_sandbox, run_playbook

pytestmark = pytest.mark.versioned

INFO = "lastmile.cloud.containerapp_domain_info"
# Text that would end the string in which the arguments travel, or that Ansible replaces in a module's source.
AWKWARD = '''é"""\\'\\"<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>\\'''
BECOME = """
DOCUMENTATION = "{name: same_user, short_description: x, options: {become_user: {}, become_pass: {}, become_flags: {}}}"
from ansible.plugins.become import BecomeBase

class BecomeModule(BecomeBase):
    name = "same_user"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        return self._build_success_command(cmd, shell)
"""


def run(tmp_path, tasks, *, pipelining=True, **play):
    """The output, and by task's name the module files that Ansible ran. Only `environment` has the secret."""
    (tmp_path / "book").mkdir()
    (tmp_path / "book" / "azure.py").write_text("raise SystemExit('a file beside the playbook was imported')")
    with live_sandbox(tmp_path, yaml.safe_load(SCENARIO)) as (_world, environment):
        secret = {name: environment.pop(name) for name, value in dict(environment).items() if value == entra.SECRET}
        play = {"hosts": "localhost", "gather_facts": False, "environment": secret, "tasks": tasks, **play}
        (tmp_path / "book" / "play.yml").write_text(yaml.safe_dump([play]))
        environment |= {"ANSIBLE_PIPELINING": str(pipelining), "ANSIBLE_BECOME_PLUGINS": str(tmp_path / "become")}
        output = run_playbook("book/play.yml", tmp_path, environment, "-vvv")
    parts = re.split(r"^TASK \[(.*)\] \**$", output, flags=re.MULTILINE)
    files = (re.findall(r"Using module file \S+/cloud/plugins/modules/(\w+)\.py", part) for part in parts[2::2])
    return output, dict(zip(parts[1::2], files, strict=True))


@pytest.mark.parametrize("pipelining", [True, False])
def test_a_local_task_keeps_its_environment_defaults_and_secrecy(tmp_path, pipelining):
    expected = [
        "found.domains[0].name == 'neighbour.example.net'",
        "hidden.reason == 'not_found'",
        "'containerapp_domain_info' in refused.msg and 'colour' in refused.msg",
        "awkward in quoted.msg",
        "containerapp_https_result.changed",
    ]
    role = {"resource_group": "prod", "app": "shop", "domains": ["a.example.com"], "dns": "azure"}
    tasks = [
        {"name": "defaults", INFO: {}, "register": "found"},
        {INFO: {"app": "hidden-marker"}, "no_log": True, "register": "hidden", "failed_when": False},
        {INFO: {"colour": "red"}, "register": "refused", "ignore_errors": True},
        {INFO: {"auth_source": "{{ awkward }}"}, "register": "quoted", "ignore_errors": True},
        {
            "ansible.builtin.import_role": {"name": "lastmile.cloud.containerapp_https"},
            "vars": {f"containerapp_https_{key}": value for key, value in role.items()},
            "check_mode": True,
        },
        {"ansible.builtin.assert": {"that": expected}},
    ]
    defaults = {"group/lastmile.cloud.azure": {"resource_group": "prod"}, INFO: {"app": "shop"}}
    output, ran = run(tmp_path, tasks, pipelining=pipelining, module_defaults=defaults, vars={"awkward": AWKWARD})
    assert ran["defaults"] == ["_installed"]
    assert {file for files in ran.values() for file in files} == {"_installed"}
    assert "hidden-marker" not in output
    assert list((tmp_path / ".ansible" / "cache").rglob("containerapp_domain_info.*.pyc"))


def test_another_user_another_python_and_async_take_ansibles_own_way(tmp_path):
    (tmp_path / "become").mkdir()
    (tmp_path / "become" / "same_user.py").write_text(BECOME)
    other_python = tmp_path / "python"
    other_python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    other_python.chmod(0o755)
    hosts = {"same": "{{ ansible_playbook_python }}", "other": str(other_python)}
    ways = {
        "become": {"become": True, "become_method": "same_user", "become_user": "someone"},
        "async": {"async": 120, "poll": 1, "vars": {"ansible_async_dir": str(tmp_path / "jobs")}},
        "to other": {"delegate_to": "other"},
        "to same": {"delegate_to": "same"},
    }
    tasks = [
        {"ansible.builtin.add_host": {"name": name, "ansible_connection": "local", "ansible_python_interpreter": path}}
        for name, path in hosts.items()
    ]
    for name, keywords in ways.items():
        tasks.append({"name": name, INFO: APP, "register": "found", **keywords})
        tasks.append({"ansible.builtin.assert": {"that": "found.domains[0].name == 'neighbour.example.net'"}})
    _output, ran = run(tmp_path, tasks)
    packed = ["containerapp_domain_info"]
    assert {name: ran[name] for name in ways} == {
        "become": packed,
        "async": packed,
        "to other": packed,
        "to same": ["_installed"],
    }


def test_every_module_has_an_action():
    routed = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["plugin_routing"]["modules"]
    actions = {path.stem for path in ROOT.glob("plugins/action/*.py")}
    slow = {path.stem for path in ROOT.glob("plugins/modules/*.py")} - actions - routed.keys()
    assert not slow, "Give each a line under plugin_routing in meta/runtime.yml."
