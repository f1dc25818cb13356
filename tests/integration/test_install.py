"""The collection as a user gets it: built or cloned, and installed far from the checkout."""

import hashlib
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.playbooks import BIN, ROOT, ansible_environment, live_sandbox, run_playbook

SHIPPED_FILES = {".ansible-lint", "LICENSE", "README.md", "requirements.txt"}
SHIPPED_FOLDERS = {"changelogs", "docs", "examples", "meta", "playbooks", "plugins", "roles", "sandbox"}
INDEXES = {"FILES.json", "MANIFEST.json"}
ACME_PLAY = """
- hosts: localhost
  gather_facts: false
  roles:
    - role: lastmile.cloud.key_vault_acme
      key_vault_acme_vault: trial
      key_vault_acme_certificates: [{domains: [trial.example.com]}]
      key_vault_acme_terms_agreed: true
      key_vault_acme_dns: azure
"""
# What the tools and `make live` leave in a work tree.
LITTER = [
    ".venv-demo/bin/python",
    ".ansible/tmp/x",
    ".azure/msal_token_cache.json",
    ".hypothesis/x",
    "build/docs/index.html",
    "live.yml",
    "old.tar.gz",
    "tests/output/x",
    "plugins/modules/__pycache__/dns_check.pyc",
    "sandbox/__pycache__/world.pyc",
]


def run(command, cwd, **environment):
    environment = ansible_environment(cwd, environment)
    done = subprocess.run(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources():
    listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    return {name for name in listing.split("\0") if (ROOT / name).is_file()}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, sources):
    """The work tree as a repository of its own, so that changes not yet committed are tested too."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in [*sources, *LITTER]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name) if name in sources else (folder / name).touch()
    for command in ("init", "add --all", "-c user.name=test -c user.email=test@example.com commit --message=Test"):
        run(["git", *command.split()], folder)
    return folder


@pytest.fixture(scope="module")
def tarball(checkout):
    home = {"HOME": str(checkout.parent)}
    run([BIN / "ansible-galaxy", "collection", "build", "--output-path", "build/dist"], checkout, **home)
    (built,) = (checkout / "build" / "dist").iterdir()
    return built


def test_the_tarball_holds_the_collection_and_nothing_else(tarball, sources):
    with tarfile.open(tarball) as archive:
        packed = {member.name for member in archive if not member.isdir()}
    wanted = {name for name in sources if name in SHIPPED_FILES or name.split("/")[0] in SHIPPED_FOLDERS}
    assert packed == wanted | INDEXES


def test_all_that_the_guides_link_to_is_in_the_tarball(tarball):
    with tarfile.open(tarball) as archive:
        packed = set(archive.getnames())
    links = {
        os.path.normpath(Path(page).parent / target)
        for page in packed
        if page.endswith(".md")
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", (ROOT / page).read_text(encoding="utf-8"))
    }
    assert "examples/saas/site.yml" in links
    assert links - packed == set()


def install(source, home):
    """Installs under `home`, and returns the environment in which that copy is the only one."""
    home.mkdir(exist_ok=True)
    (home / "ansible.cfg").touch()
    alone = {"ANSIBLE_COLLECTIONS_PATH": str(home / "collections"), "ANSIBLE_CONFIG": str(home / "ansible.cfg")}
    run([BIN / "ansible-galaxy", "collection", "install", source], home, **alone)
    return alone


def test_the_demo_runs_from_the_installed_tarball(tarball, tmp_path):
    output = run_playbook("lastmile.cloud.demo", tmp_path, install(tarball, tmp_path))
    assert f"included: {tmp_path}/collections/" in output
    assert f"included: {ROOT}" not in output


def test_the_jobs_that_the_demo_lacks_run_from_the_installed_tarball(tarball, tmp_path):
    alone = install(tarball, tmp_path)
    installed = tmp_path / "collections" / "ansible_collections" / "lastmile" / "cloud"
    office = shutil.copytree(installed / "examples" / "saas" / "month", tmp_path / "office")
    (office / "acme.yml").write_text(ACME_PLAY)
    with live_sandbox(tmp_path, office / "cloud.yml") as (world, environment):
        world.load({"key_vault": [{"name": "trial", "resource_group": "prod"}]})
        output = run_playbook("lastmile.cloud.export", office, environment | alone, "-e", "export_resource_groups=web")
        customers = office / "customers.csv"
        customers.write_text(customers.read_text().replace("status.example.com", "new.example.com"))
        output += run_playbook(
            "lastmile.cloud.reconcile", office, environment | alone, "-i", "customers.domains_csv.yml"
        )
        output += run_playbook("acme.yml", office, environment | alone, "-vv")
        assert world.site("new.example.com")
        assert any(entry["path"].endswith("/pending/merge") and entry["status"] == 201 for entry in world.log)
    assert str(installed / "roles" / "key_vault_acme") in output
    assert str(ROOT / "roles") not in output


def test_git_installs_the_very_files_that_the_demo_ran_from(checkout, tarball, tmp_path):
    def files(source, home):
        install(source, home)
        folder = home / "collections" / "ansible_collections" / "lastmile" / "cloud"
        found = (path for path in folder.rglob("*") if path.is_file() and path.name not in INDEXES)
        return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in found}

    from_git = files(f"git+file://{checkout}", tmp_path / "git")
    assert Path("playbooks/demo.yml") in from_git
    assert from_git == files(tarball, tmp_path / "tarball")


def test_ansible_builder_accepts_the_execution_environment(checkout, tarball, tmp_path):
    definition = checkout / "examples" / "awx" / "execution-environment.yml"
    run([BIN / "ansible-builder", "create", "--file", definition, "--context", "context"], tmp_path)
    build = tmp_path / "context" / "_build"
    assert (tmp_path / "context" / "Containerfile").exists() or (tmp_path / "context" / "Dockerfile").exists()

    # The two steps of the image's build that concern this collection.
    folder = tmp_path / "collections"
    command = [BIN / "ansible-galaxy", "collection", "install", "--offline", "-r", "requirements.yml"]
    run(command, build, ANSIBLE_COLLECTIONS_PATH=str(folder))
    collected = run([BIN / "ansible-builder", "introspect", folder], tmp_path)
    requirements = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if not line.startswith("#")]
    assert [line for line in requirements if line not in collected] == []
    assert tarball.name in (build / "requirements.yml").read_text()
