"""The role in real processes, with real TLS through the sandbox's proxy."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.support.gateways import ADDRESS, scenario, secret, site
from tests.support.playbooks import live_sandbox, run_playbook

OLD_HOST = "192.0.2.1"


def playbook(directory, name, **variables):
    """Runs the role, and leaves its result in <name>.json whether or not it fails."""
    variables = {"resource_group": "prod", "gateway": "edge", **variables}
    role = {"ansible.builtin.include_role": {"name": "lastmile.cloud.appgateway_https"}}
    keep = {"content": "{{ appgateway_https_result | to_json }}", "dest": str(directory / f"{name}.json")}
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "vars": {f"appgateway_https_{key}": value for key, value in variables.items()},
        "tasks": [{"block": [role], "always": [{"ansible.builtin.copy": keep}]}],
    }
    (path := directory / f"{name}.yml").write_text(json.dumps([play]))
    return path


def fetch(environment, name):
    """Who answered: the old host, or a listener."""
    with requests.Session() as session:
        session.trust_env = False
        route = {"proxies": {"https": environment["HTTPS_PROXY"]}, "verify": environment["REQUESTS_CA_BUNDLE"]}
        try:
            response = session.get(f"https://{name}.example.com/", timeout=30, **route)
            response.raise_for_status()
        except requests.RequestException as error:
            return repr(error)
    return "old" if response.text == f"server {OLD_HOST}\n" else response.json()["listener"]


def test_live_sites_move_and_no_request_fails(tmp_path):
    """One name is an address and one a CNAME. The third has a certificate for another name, and must stay behind."""
    names = ("plain", "alias", "wrong")
    world_spec = {
        **scenario(dns_label="edge"),
        "time_scale": 0.03,
        "dns": {"example.net": [f"old A {OLD_HOST}"]},
        "servers": [{"address": OLD_HOST, "names": ["*.example.com"]}],
        "azure_dns": [
            {
                "name": "example.com",
                "resource_group": "dns",
                "records": [f"plain A {OLD_HOST}", "alias CNAME old.example.net", f"wrong A {OLD_HOST}"],
            }
        ],
    }
    world_spec["key_vault"][0]["certificates"] = {"one": ["*.example.com"], "two": ["other.example.org"]}
    sites = [site("plain"), site("alias"), site("wrong", key_vault_secret_id=secret("two"))]
    move = playbook(tmp_path, "move", sites=sites, dns="azure", dns_takeover="after_certificate", wait_timeout="4")
    seen, done = {name: [] for name in names}, threading.Event()

    with live_sandbox(tmp_path, world_spec) as (world, environment), ThreadPoolExecutor(1) as pool:

        def visit_all():
            for name in names:
                seen[name].append(fetch(environment, name))

        def keep_visiting():
            while not done.wait(0.1):
                visit_all()

        visitor = pool.submit(keep_visiting)
        try:
            output = run_playbook(move, tmp_path, environment, expect=2)
        finally:
            done.set()
        visitor.result()
        visit_all()
        writes = [entry for entry in world.log if entry["write"] and "/dnszones/" in entry["path"]]

    assert set(seen["plain"]) == {"old", "lm1.plain.https"}
    assert set(seen["alias"]) == {"old", "lm1.alias.https"}
    assert set(seen["wrong"]) == {"old"}
    assert [entry["method"] for entry in writes] == ["PUT", "PUT"], "a name was without a record for a moment"
    result = json.loads((tmp_path / "move.json").read_text())
    # wait_timeout ends before a wrong certificate can be told from a server that lags.
    assert [entry["reason"] for entry in result["domains"]] == ["ok", "ok", "certificate_spreading"]
    assert (result["changed"], result["ready"]) == (True, ["plain.example.com", "alias.example.com"])
    assert "Waiting for a certificate: wrong.example.com." in output


def test_two_processes_add_different_customers_to_a_gateway_that_ignores_etags(tmp_path):
    world_spec = {**scenario(["gateway_ignores_if_match"]), "time_scale": 0.1}
    books = [playbook(tmp_path, name, sites=[site(name)]) for name in "ab"]
    with live_sandbox(tmp_path, world_spec) as (_world, environment), ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda book: run_playbook(book, tmp_path, environment), books))
        listeners = [fetch(environment, name) for name in ("a", "b", "contoso")]
    assert listeners == ["lm1.a.https", "lm1.b.https", "contoso-listener"]


@pytest.mark.parametrize(
    ("gateway", "variables", "status", "expected"),
    [
        ({"stopped": True}, {"allow_start": "false", "on_unready": "report"}, 2, {"reason": "gateway_stopped"}),
        ({}, {"wait": "false", "on_unready": "report", "wait_timeout": ""}, 0, {"changed": True}),
    ],
    ids=["a fault", "waiting for external DNS"],
)
def test_the_result_of_a_run_that_is_not_ready(tmp_path, gateway, variables, status, expected):
    world_spec = {**scenario(**gateway), "time_scale": 0.005, "dns": {"example.com": []}}
    with live_sandbox(tmp_path, world_spec) as (_world, environment):
        book = playbook(tmp_path, "run", sites=[site()], **variables)
        output = run_playbook(book, tmp_path, {**environment, "ANSIBLE_SHOW_CUSTOM_STATS": "true"}, expect=status)
    assert {"ready": [], **expected}.items() <= json.loads((tmp_path / "run.json").read_text()).items()
    assert "prod/edge" in output.partition("CUSTOM STATS")[2]
    assert (f"fabrikam.example.com  A      {ADDRESS}" in output) == (status == 0)
