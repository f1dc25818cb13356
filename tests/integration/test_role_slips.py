"""A mistyped or null variable that selects what is changed stops a real playbook before it asks the cloud anything."""

import json

from tests.support.playbooks import live_sandbox, run_playbook

APP = {"resource_group": "prod", "app": "site"}
SLIPS = {
    "appservice_https": {**APP, "domains": ["www.example.com"], "slots": "staging"},
    "functionapp_secrets": {**APP, "settings": [{"name": "A"}], "state": "absent", "slot_name": "staging"},
    "audit": {"gcp_project": "shop"},
}
NO_SLOT = {
    "appservice_https": {**APP, "domains": ["www.example.com"], "state": "absent", "slot": None},
    "functionapp_secrets": {**APP, "settings": [{"name": "A"}], "state": "absent", "slot": None},
}
NO_PROJECT = {
    "gcp_https": {"name": "shop", "domains": ["www.example.com"], "project": None},
    "gcp_certmap_https": {"name": "shop", "domains": ["www.example.com"], "project": " "},
}


def refused(role, variables, said):
    checks = [
        f"{role}_result.failed and not {role}_result.changed",
        "ansible_failed_result.reason == 'invalid_input'",
        f"'{said}' in ansible_failed_result.msg",
    ]
    return {
        "vars": {f"{role}_{name}": value for name, value in variables.items()},
        "block": [{"include_role": {"name": f"lastmile.cloud.{role}"}}],
        "rescue": [{"assert": {"that": checks}}],
    }


def test_a_slip_is_refused_before_any_request(tmp_path):
    tasks = [refused(role, variables, "is not a variable") for role, variables in SLIPS.items()]
    tasks += [refused(role, variables, "slot") for role, variables in NO_SLOT.items()]
    tasks += [refused(role, variables, "project") for role, variables in NO_PROJECT.items()]
    (playbook := tmp_path / "site.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    )
    with live_sandbox(tmp_path, {}) as (world, environment):
        output = run_playbook(playbook, tmp_path, environment)
    assert output.count("All assertions passed") == len(tasks)
    assert world.log == []
