"""What a user reads at -vvv, from a module and from a role."""

import re

import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support.container_apps import APP, SCENARIO
from tests.support.playbooks import live_sandbox, run_playbook

PLAY = {
    "hosts": "localhost",
    "gather_facts": False,
    "tasks": [
        {"lastmile.cloud.containerapp_domain_info": APP},
        {
            "ansible.builtin.include_role": {"name": "lastmile.cloud.containerapp_https"},
            "vars": {
                f"containerapp_https_{key}": value for key, value in {**APP, "domains": ["a.example.com"]}.items()
            },
        },
    ],
}


def test_each_request_is_a_line_and_a_surprise_names_its_cause(tmp_path):
    (tmp_path / "play.yml").write_text(yaml.safe_dump([PLAY]))
    lacks_its_fields = {"method": "GET", "path": r"/containerApps/shop\?", "skip": 1, "status": 200, "body": {"a": 1}}
    with live_sandbox(tmp_path, yaml.safe_load(SCENARIO) | {"faults": [lacks_its_fields]}) as (world, environment):
        output = run_playbook("play.yml", tmp_path, environment, "-vvv", expect=2)
    lines = re.findall(r"^\W*\d\d:\d\d:\d\d \d+ [\d.]+s (?:GET|POST) \S+$", output, re.MULTILINE)
    assert len(lines) == len(world.log)
    assert re.search(r"Unexpected \w+Error .* at plugins/\S+\.py:\d+ .*/containerApps/shop -> 200", output)
    assert "internal_error" in output
    assert "api-version" not in output
    assert entra.SECRET not in output
