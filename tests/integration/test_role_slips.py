"""A mistyped variable that selects what is changed stops a real playbook before it asks the cloud anything."""

import json

from tests.support.playbooks import live_sandbox, run_playbook

APP = {"resource_group": "prod", "app": "site"}
SLIPS = {
    "appservice_https": {**APP, "domains": ["www.example.com"], "slots": "staging"},
    "functionapp_secrets": {**APP, "settings": [{"name": "A"}], "state": "absent", "slot_name": "staging"},
    "audit": {"gcp_project": "shop"},
}


def refused(role, variables):
    checks = [
        f"{role}_result.failed and not {role}_result.changed",
        "ansible_failed_result.reason == 'invalid_input'",
        f"'is not a variable of the role {role}' in ansible_failed_result.msg",
    ]
    return {
        "vars": {f"{role}_{name}": value for name, value in variables.items()},
        "block": [{"include_role": {"name": f"lastmile.cloud.{role}"}}],
        "rescue": [{"assert": {"that": checks}}],
    }


def test_a_slip_is_refused_before_any_request(tmp_path):
    tasks = [refused(role, variables) for role, variables in SLIPS.items()]
    (playbook := tmp_path / "site.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    )
    with live_sandbox(tmp_path, {}) as (world, environment):
        output = run_playbook(playbook, tmp_path, environment)
    assert output.count("All assertions passed") == len(SLIPS)
    assert world.log == []
