"""Every whole playbook in the manual works as printed, on the demo's cloud."""

import json
import shlex

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from tests.support.manual import PAGES, blocks, name_of
from tests.support.playbooks import BIN, ROOT, live_sandbox, run_playbook, run_program

DEMO = ROOT / "sandbox" / "scenarios" / "demo"
TUTORIAL = ROOT / "docs" / "tutorial.md"
SANDBOX_GUIDE = ROOT / "docs" / "sandbox.md"
# Each of these has a test of its own, here or in test_molecule.py.
TESTED_APART = {TUTORIAL, SANDBOX_GUIDE, ROOT / "docs" / "molecule.md"}

# The sandbox's clock runs fast, so the waits that are meant for a real cloud are shortened.
QUICKER = {
    "appgateway_https_grant_wait": 1,
    "gcp_https_settle_time": 1,
    "gcp_https_drain_time": 0,
    "gcp_certmap_https_settle_time": 2,
    "gcp_certmap_https_drain_time": 0,
}
# By page, what its playbooks expect to find beside the demo's cloud.
ALSO_IN_THE_CLOUD = {
    "docs/moving.md": {
        "app_service": {
            "apps": [{"name": "old-docs", "resource_group": "web", "domains": {"docs.example.com": "managed"}}]
        },
        "azure_dns": [
            {"name": "example.com", "resource_group": "dns", "records": ["docs 1 CNAME old-docs.azurewebsites.net"]}
        ],
    },
}
# By page, the names that its playbooks put on HTTPS.
SERVED = {
    "README.md": ["example.com", "www.example.com"],
    "docs/acme.md": ["tailspin.example.com"],
    "docs/app-service.md": ["example.com", "www.example.com"],
    "docs/application-gateway.md": ["northwind.example.com", "contoso.example.com"],
    "docs/container-apps.md": ["example.com", "www.example.com"],
    "docs/google-certificate-manager.md": ["www.example.app", "anyone.tenants.example.app"],
    "docs/google-certificates.md": ["shop.example.dev", "store.example.dev"],
    "docs/moving.md": ["contoso.example.com", "docs.example.com"],
    "docs/own-certificates.md": ["anything.example.com"],
}
ONLY_READ = {"docs/audit.md", "docs/existing-estate.md", "docs/troubleshooting.md"}


def playbooks(page):
    return tuple(block.text for block in blocks(page) if block.is_playbook)


# A page is left out if another has the very same playbooks.
TO_RUN = {playbooks(page): page for page in reversed(PAGES) if playbooks(page) and page not in TESTED_APART}


def save(page, folder):
    """Write the page's named files and its playbooks, and return the playbooks' names."""
    for block in blocks(page):
        if block.file_name:
            (folder / block.file_name).parent.mkdir(exist_ok=True)
            (folder / block.file_name).write_text(block.text)
    names = {f"playbook-{number}.yml": text for number, text in enumerate(playbooks(page), 1)}
    for name, text in names.items():
        (folder / name).write_text(text)
    return list(names)


def save_a_wildcard(world, folder):
    issued = world.issue("*.example.com")
    (folder / "fullchain.pem").write_bytes(b"".join(pem.bytes() for pem in issued.cert_chain_pems))
    issued.private_key_pem.write_to_path(folder / "key.pem")


@pytest.mark.parametrize("page", sorted(TO_RUN.values()), ids=name_of)
def test_a_pages_playbooks(page, tmp_path):
    with live_sandbox(tmp_path, DEMO) as (world, environment):
        world.load(ALSO_IN_THE_CLOUD.get(name_of(page), {}))
        save_a_wildcard(world, tmp_path)
        first, *others = save(page, tmp_path)

        run_playbook(first, tmp_path, environment, *others, "-e", json.dumps(QUICKER))

        wrote = any(request["write"] and request["status"] < 300 for request in world.log)
        assert wrote is (name_of(page) not in ONLY_READ)
        assert [name for name in SERVED.get(name_of(page), []) if not world.site(name)] == []


def test_the_sandbox_guide_starts_and_stops_its_own_sandbox(tmp_path):
    (playbook,) = save(SANDBOX_GUIDE, tmp_path)
    assert "Live: www.example.com." in run_playbook(playbook, tmp_path)


def test_the_customer_lists_first_run(tmp_path):
    page = ROOT / "docs" / "saas.md"
    first = {block.language: block.text for block in reversed(blocks(page))}
    save(page, tmp_path)
    (tmp_path / "customers.csv").write_text(first["csv"])
    with live_sandbox(tmp_path, DEMO) as (world, environment):
        program, *arguments = shlex.split(first["sh"])
        run_program([BIN / program, *arguments], tmp_path, environment)
        assert world.site("portal.example.com")
        assert world.site("shop.example.net")


def test_day_one_changes_nothing(tmp_path):
    save(ROOT / "docs" / "saas.md", tmp_path)
    commands = [block.text for block in blocks(ROOT / "docs" / "existing-estate.md") if block.language == "sh"]
    with live_sandbox(tmp_path, DEMO) as (world, environment):
        for command in commands:
            program, *arguments = shlex.split(command.replace("my-project", PROJECT))
            output = run_program([BIN / program, *arguments], tmp_path, environment)
        assert "Nothing would change." in output
        assert "example.com" in (tmp_path / "customers.csv").read_text(encoding="utf-8")
        assert not any(request["write"] for request in world.log)


def test_the_tutorial_prints_what_it_says(tmp_path):
    """Each block of output follows the commands that print it."""
    (playbook,) = playbooks(TUTORIAL)
    (tmp_path / "site.yml").write_text(playbook)
    steps = [block for block in blocks(TUTORIAL) if block.language in ("sh", "text")]
    checked = [(steps[at - 1].text, block.text) for at, block in enumerate(steps) if block.language == "text"]
    assert len(checked) == 5
    with live_sandbox(tmp_path, DEMO) as (_world, environment):
        for commands, printed in checked:
            output = ""
            for line in commands.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line)
                command = [program if program == "curl" else BIN / program, *arguments]
                output += run_program(command, tmp_path, environment, expect=2 if "Failed:" in printed else 0)
            assert [line for line in printed.splitlines() if line not in output] == [], output
