"""The job templates in examples/awx, run by ansible-runner as AWX would run them. No AWX takes part."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support.playbooks import BIN, ROOT, ansible_environment, live_sandbox

AWX = ROOT / "examples" / "awx"
DEMO = ROOT / "sandbox" / "scenarios" / "demo"
TEMPLATES = {
    template["playbook"]: template
    for template in yaml.safe_load((AWX / "vars" / "job-templates.yml").read_text())["job_templates"]
}
# What leads to the sandbox. Its own credentials, and the variables that it blanks, are left out.
ROUTING = ("_PROXY", "_proxy", "_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR", "LASTMILE_DNS_SERVERS")


def azure_credential(folder, sandbox):
    """What AWX injects for a Microsoft Azure Resource Manager credential with a service principal."""
    return {
        "AZURE_SUBSCRIPTION_ID": entra.SUBSCRIPTION,
        "AZURE_CLIENT_ID": entra.CLIENT,
        "AZURE_TENANT": entra.TENANT,
        "AZURE_SECRET": entra.SECRET,
    }


def google_credential(folder, sandbox):
    """What AWX injects for a Google Compute Engine credential. Its key file has only these five fields."""
    account = json.loads(Path(sandbox["GCP_SERVICE_ACCOUNT_FILE"]).read_text())
    fields = ("type", "private_key", "client_email", "project_id", "token_uri")
    key_file = folder / "env" / "google.json"
    key_file.write_text(json.dumps({field: account[field] for field in fields}))
    files = ("GCE_CREDENTIALS_FILE_PATH", "GCP_SERVICE_ACCOUNT_FILE", "GOOGLE_APPLICATION_CREDENTIALS")
    return {
        **dict.fromkeys(files, str(key_file)),
        **dict.fromkeys(("GCE_PROJECT", "GCP_PROJECT"), account["project_id"]),
        "GCE_EMAIL": account["client_email"],
        "GCP_AUTH_KIND": "serviceaccount",
        "GCP_ENV_TYPE": "tower",
    }


CREDENTIALS = {"azure": azure_credential, "google": google_credential}


def survey_answers(template, given):
    """The answers with the defaults filled in, refused where AWX's form would refuse them."""
    questions = {question["variable"]: question for question in template.get("survey", [])}
    assert given.keys() <= questions.keys()
    answers = {name: given.get(name, question.get("default", "")) for name, question in questions.items()}
    for name, answer in answers.items():
        assert isinstance(answer, str)
        assert answer or not questions[name]["required"]
        assert answer in questions[name].get("choices", [answer])
    return answers


@pytest.fixture
def sandbox(tmp_path):
    with live_sandbox(tmp_path, DEMO) as started:
        yield started


@pytest.fixture
def world(sandbox):
    return sandbox[0]


@pytest.fixture
def launch(sandbox, tmp_path):
    """Runs a job template and returns its artifacts and its output. `quicker` shortens waits meant for a real cloud."""

    def launch(playbook, given, quicker=(), fails=False):
        template, folder = TEMPLATES[playbook], tmp_path / "job"
        shutil.copytree(AWX, folder / "project")
        (folder / "env").mkdir()
        (folder / "inventory").mkdir()
        (folder / "inventory" / "hosts").write_text("localhost\n")
        # AWX marks what a user typed as unsafe, so that it is never run as a template.
        typed = "".join(f"{name}: !unsafe {json.dumps(a)}\n" for name, a in survey_answers(template, given).items())
        fixed = {**template.get("extra_vars", {}), **dict(quicker)}
        (folder / "env" / "extravars").write_text(typed + (yaml.safe_dump(fixed) if fixed else ""))
        environment = {name: value for name, value in sandbox[1].items() if name.endswith(ROUTING)}
        for kind in template["credentials"]:
            environment |= CREDENTIALS[kind](folder, sandbox[1])
        done = subprocess.run(
            [BIN / "ansible-runner", "run", folder, "--playbook", playbook, "--cmdline=--diff", "--json"],
            env=ansible_environment(folder, environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        output = "\n".join(event.get("stdout", "") for event in events)
        assert (done.returncode != 0) == fails, output[-8000:] + done.stderr
        assert entra.SECRET not in done.stdout
        (stats,) = (event for event in events if event["event"] == "playbook_on_stats")
        return stats["event_data"]["artifact_data"], output

    return launch


def test_each_playbook_has_a_template():
    others = {"configure.yml", "execution-environment.yml"}
    assert {path.name for path in AWX.glob("*.yml")} - others == TEMPLATES.keys()


def test_container_app(launch, world):
    answers = {
        "containerapp_https_resource_group": "prod",
        "containerapp_https_app": "shop",
        "containerapp_https_domains": "WWW.example.com \r\n\r\nhttps://new.example.com/\n",
        "containerapp_https_dns": "azure",
        "containerapp_https_purge": "false",
    }
    artifacts, _output = launch("container-apps.yml", answers)
    assert artifacts["containerapp_https"]["prod/shop"]["live"] == ["www.example.com", "new.example.com"]
    assert world.site("new.example.com")
    assert world.site("shop.example.net"), 'the answer "false" purged the app'


def test_google_load_balancer(launch, world):
    answers = {
        "gcp_https_name": "shop",
        "proxy": "shop-proxy",
        "gcp_https_domains": "store.example.dev\noutlet.example.dev\n",
        "gcp_https_dns": "gcp",
        "gcp_https_purge": "false",
    }
    artifacts, _output = launch(
        "google-certificates.yml", answers, {"gcp_https_settle_time": 1, "gcp_https_drain_time": 0}
    )
    assert artifacts["gcp_https"]["sandbox-project/shop"]["phase"] == "done"
    assert world.site("outlet.example.dev")
    assert world.site("shop.example.dev"), 'the answer "false" purged the certificate'


def test_certificate_by_acme(launch, world):
    answers = {"key_vault_acme_vault": "gateway-certs", "key_vault_acme_terms_agreed": "true", "certificate": "site"}
    artifacts, _output = launch("acme.yml", answers | {"domains": "Example.com \r\n*.example.com\n"})
    stored = artifacts["key_vault_acme"]["gateway-certs"]["certificates"]["site"]
    assert (stored["domains"], stored["status"]) == (["example.com", "*.example.com"], "live")
    assert len(world.state()["vault_certificates"]["gateway-certs"]["site"]["versions"]) == 1


def test_web_app(launch, world):
    given = {"resource_group": "web", "app": "portal", "domains": "Portal.example.com \r\n", "dns": "azure"}
    artifacts, _output = launch("app-service.yml", {f"appservice_https_{key}": text for key, text in given.items()})
    assert artifacts["appservice_https"]["web/portal"]["live"] == ["portal.example.com"]
    assert world.site("portal.example.com")


def test_google_certificate_map(launch, world):
    answers = {
        "gcp_certmap_https_name": "saas",
        "proxy": "saas-proxy",
        "gcp_certmap_https_domains": "www.example.app\n*.tenants.example.app\n",
        "gcp_certmap_https_dns": "gcp",
    }
    quicker = {"gcp_certmap_https_project": "saas-project", "gcp_certmap_https_settle_time": 2}
    artifacts, _output = launch("google-certificate-manager.yml", answers, quicker)
    assert artifacts["gcp_certmap_https"]["saas-project/saas"]["live"] == ["www.example.app", "*.tenants.example.app"]
    assert world.site("contoso.tenants.example.app")


GATEWAY = {
    "customer": "northwind",
    "host_names": "northwind.example.com\n",
    "certificate_secret": "https://gateway-certs.vault.azure.net/secrets/northwind",
    "backend_address": "10.0.3.4",
    "appgateway_https_dns": "azure",
}


@pytest.mark.parametrize("host_name", ["", "northwind.internal.example"])
def test_gateway(launch, world, host_name):
    answers = {**GATEWAY, "backend_host_name": host_name, "appgateway_https_grant": "true"}
    artifacts, _output = launch("application-gateway.yml", answers, {"appgateway_https_grant_wait": 1})
    assert artifacts["appgateway_https"]["prod/edge"] == {"live": ["northwind.example.com"], "pending": {}}
    assert world.site("northwind.example.com")
    settings = world.state()["application_gateways"]["prod/edge"]["properties"]["backendHttpSettingsCollection"]
    (ours,) = (child["properties"] for child in settings if "northwind" in child["name"])
    assert ours.get("hostName") == (host_name or None)


def test_gateway_gets_no_grant_for_the_answer_false(launch, world):
    launch("application-gateway.yml", {**GATEWAY, "appgateway_https_grant": "false"}, fails=True)
    assert world.state()["key_vault"]["gateway-certs"]["assignments"] == []
    assert world.site("contoso.example.com")


SETTING = {
    "functionapp_secrets_resource_group": "prod",
    "functionapp_secrets_app": "billing",
    "setting": "DATABASE ",
    "vault": "billing-vault",
    "secret_name": "database",
}
BILLING = {
    "key_vault": [{"name": "billing-vault", "resource_group": "prod", "secrets": {"database": "hunter2"}}],
    "function_apps": [{"name": "billing", "resource_group": "prod"}],
}


def test_function_app(launch, world):
    world.load(BILLING)
    artifacts, output = launch("function-app.yml", {**SETTING, "functionapp_secrets_grant": "true"})
    (reference,) = artifacts["functionapp_secrets"]["prod/billing"]["references"]
    assert (reference["name"], reference["status"]) == ("DATABASE", "Resolved")
    assert "hunter2" not in output


def test_function_app_gets_no_grant_for_the_answer_false(launch, world):
    world.load(BILLING)
    artifacts, _output = launch("function-app.yml", {**SETTING, "functionapp_secrets_grant": "false"}, fails=True)
    assert not artifacts["functionapp_secrets"]["prod/billing"]["ready"]
    assert world.state()["key_vault"]["billing-vault"]["assignments"] == []
    assert "DATABASE" not in world.state()["function_apps"]["prod/billing"]["settings"]


def test_nightly_audit_fails_on_a_finding_and_leaves_it_in_the_artifact(launch, world):
    world.load({"dns": {"example.net": ['@ CAA 0 issue "letsencrypt.org"']}})
    artifacts, _output = launch("audit.yml", {}, fails=True)
    found = {
        (finding["code"], finding["subject"]) for finding in artifacts["audit"]["prod,sandbox-project"]["findings"]
    }
    # One from each cloud: the demo's store.example.dev points at a load balancer that does not serve it yet.
    assert found == {("caa_forbids", "shop.example.net"), ("dangling_record", "store.example.dev")}
    assert not any(entry["write"] for entry in world.log)
