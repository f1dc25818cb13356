"""key_vault_acme and Pebble, Let's Encrypt's own test authority. The vault and DNS are the sandbox's."""

import contextlib
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import trustme

from tests.support.playbooks import live_sandbox, run_playbook

PEBBLE = shutil.which("pebble")
MAC_KEY = "zWNDZM6eQGHWpSRTPal5eIUYFTu7EajVIoguysqZ9wG44nMEtx3MUAsUDkMTQ12W"
SCENARIO = {
    "time_scale": 0.002,
    "key_vault": [{"name": "certs", "resource_group": "prod"}],
    "azure_dns": [{"name": "example.com", "resource_group": "dns"}],
}

pytestmark = pytest.mark.skipif(not PEBBLE, reason="pebble is not on PATH; .ci/run installs it")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def pebble(folder, dns_server):
    """Yields its directory's URL, and the authority of its own TLS certificate as PEM."""
    authority, port = trustme.CA(), free_port()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(served := str(folder / "tls.pem"))
    settings = {
        "listenAddress": f"127.0.0.1:{port}",
        "certificate": served,
        "privateKey": served,
        "externalAccountBindingRequired": True,
        "externalAccountMACKeys": {"kid-1": MAC_KEY},
    }
    (folder / "pebble.json").write_text(json.dumps({"pebble": settings}))
    command = [PEBBLE, "-strict", "-config", folder / "pebble.json", "-dnsserver", dns_server]
    environment = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_CHAIN_LENGTH": "2", "PEBBLE_WFE_NONCEREJECT": "15"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"https://127.0.0.1:{port}/dir", authority.cert_pem.bytes()
        finally:
            process.terminate()


def test_a_certificate_and_its_next_version(tmp_path):
    def role(*domains):
        given = {"key_vault_acme_certificates": [{"name": "site", "domains": domains}]}
        return {"ansible.builtin.include_role": {"name": "lastmile.cloud.key_vault_acme"}, "vars": given}

    with contextlib.ExitStack() as running:
        world, environment = running.enter_context(live_sandbox(tmp_path, SCENARIO))
        directory, authority = running.enter_context(pebble(tmp_path, environment["LASTMILE_DNS_SERVERS"]))
        (tmp_path / "both.pem").write_bytes(Path(environment["REQUESTS_CA_BUNDLE"]).read_bytes() + authority)
        direct = {"REQUESTS_CA_BUNDLE": str(tmp_path / "both.pem"), "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        settings = {"vault": "certs", "directory": directory, "terms_agreed": True, "dns": "azure", "eab_kid": "kid-1"}
        variables = {f"key_vault_acme_{name}": value for name, value in settings.items()}
        variables["key_vault_acme_eab_hmac_key"] = "{{ lookup('ansible.builtin.env', 'MAC_KEY') }}"
        tasks = [role("example.com"), *[role("example.com", "*.example.com")] * 2]
        play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
        (tmp_path / "site.yml").write_text(json.dumps([play]))
        output = run_playbook("site.yml", tmp_path, environment | direct | {"MAC_KEY": MAC_KEY}, "-vvv", "--diff")
        state = world.state()

    versions = state["vault_certificates"]["certs"]["site"]["versions"]
    assert [sorted(version["names"]) for version in versions] == [["example.com"], ["*.example.com", "example.com"]]
    assert "Not due: site." in output
    assert [line for line in state["dns"]["example.com"] if "_acme-challenge" in line] == []
    assert [secret for secret in (MAC_KEY, "PRIVATE KEY") if secret in output] == []
