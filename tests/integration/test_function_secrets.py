"""What only real processes can show about the role functionapp_secrets."""

import json

from tests.support.playbooks import live_sandbox, run_playbook

MARKER = "marker-0f3a9c"
VALUE = f"AccountName=orders;AccountKey={MARKER}"
STORAGE = {"name": "AzureWebJobsStorage", "vault": "vault", "secret_name": "storage"}
SCENARIO = {
    "time_scale": 0.002,
    "key_vault": [{"name": "vault", "resource_group": "prod", "secrets": {"taken": f"another-{MARKER}"}}],
    "function_apps": [{"name": "orders", "resource_group": "prod", "settings": {"AzureWebJobsStorage": VALUE}}],
    "faults": [
        {"method": "PUT", "path": "config/appsettings", "status": 400, "body": {"Message": f"'{VALUE}' is invalid."}}
    ],
}
STATS = {"ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
BLANKS = dict.fromkeys(("state", "identity", "grant", "whole_vault", "grant_wait", "refresh", "wait_timeout"), "")


def attempt(reason, **variables):
    """One use of the role, which must end with `reason`."""
    variables = {"resource_group": "prod", "app": "orders", **variables}
    role = {
        "ansible.builtin.include_role": {"name": "lastmile.cloud.functionapp_secrets"},
        "vars": {f"functionapp_secrets_{name}": value for name, value in variables.items()},
    }
    that = [f"functionapp_secrets_result.reason | default('ok') == '{reason}'"]
    that.append(f"functionapp_secrets_result is {'succeeded' if reason == 'ok' else 'failed'}")
    check = {"ansible.builtin.assert": {"that": that}}
    return [{"block": [role], "rescue": [{"ansible.builtin.meta": "noop"}]}, check]


def test_survey_text_works_and_no_value_shows_even_in_failures(tmp_path):
    move = [{**STORAGE, "migrate": True}]
    tasks = [
        *attempt("no_identity", **BLANKS | {"grant": "false"}, settings=json.dumps(move)),
        *attempt("invalid_input", settings=[{"name": "PASTED", "reference": VALUE}]),
        *attempt("secret_conflict", grant=True, settings=[{**move[0], "secret_name": "taken"}]),
        *attempt("cloud_refused", grant=True, settings=move),
        *attempt("ok", **BLANKS | {"grant": "yes", "wait_timeout": "60"}, settings=json.dumps(move)),
        *attempt("invalid_input", slott="staging", settings=move),
        *attempt("invalid_input", state="absent", slot=None, settings=move),
        *attempt("invalid_input", setings=move),
        *attempt("ok", connection_strings=json.dumps([{**STORAGE, "name": "Db"}]), allow_unresolved="A, B"),
        *attempt("ok", **BLANKS, settings=""),
    ]
    (tmp_path / "site.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], indent=1)
    )
    with live_sandbox(tmp_path, SCENARIO) as (world, environment):
        output = run_playbook("site.yml", tmp_path, environment | STATS, "-vvv", "--diff")
        assert world.state()["function_apps"]["prod/orders"]["references"] == {"AzureWebJobsStorage": "Resolved"}
    assert "is invalid" in output
    assert "\nChanged function app orders. Set to a reference: connection string Db.\n" in output
    assert "Did you mean functionapp_secrets_slot?" in output
    assert "(a value, not shown)" in output
    assert MARKER not in output
    artifacts = json.loads(output.rpartition("RUN: ")[2])["functionapp_secrets"]
    assert artifacts == {"prod/orders": {"changed": False, "ready": True, "reason": "ok", "references": []}}
