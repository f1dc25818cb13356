"""examples/saas, run as it is, through a week on the sandbox."""

import json
import shutil
import subprocess

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from tests.support.playbooks import BIN, ROOT, ansible_environment, live_sandbox, run_playbook, run_program

OURS, ACME, GLOBEX, BOOKS = "app.example.com", "shop.example.net", "portal.example.org", "xn--bcher-kva.example"
DOMAIN = "calmsea.eastus.azurecontainerapps.io"


class Office:
    def __init__(self, home, world, environment):
        self.home, self.world, self._environment = home, world, environment

    def run(self, playbook, *arguments, expect=0):
        self.world.log.clear()
        inventory = ("-i", "customers.domains_csv.yml")
        return run_playbook(playbook, self.home, self._environment, *inventory, *arguments, expect=expect)

    def edit(self, old, new):
        text = (self.home / "customers.csv").read_text(encoding="utf-8")
        assert old in text
        (self.home / "customers.csv").write_text(text.replace(old, new), encoding="utf-8")

    def audit(self, expect):
        self.run("nightly-audit.yml", expect=expect)
        findings = json.loads((self.home / "audit-report" / "audit.json").read_text())["findings"]
        return [(each["code"], each["subject"], each["new"]) for each in findings]

    def ingress(self, app):
        return self.world.state()["container_apps"]["apps"][app]["configuration"]["ingress"]

    def names(self, app):
        return {each["name"] for each in self.ingress(app)["customDomains"] or ()}

    def origins(self):
        allowed = self.ingress("api")["corsPolicy"]["allowedOrigins"]
        return {each.removeprefix("https://") for each in allowed} - {"admin.example.com"}

    def served(self):
        return {name for name in (OURS, ACME, GLOBEX, BOOKS) if self.world.site(name)}

    def requests(self):
        return [entry for entry in self.world.log if not entry["host"].startswith("login.")]


@pytest.fixture
def office(tmp_path):
    home = shutil.copytree(ROOT / "examples" / "saas", tmp_path / "saas")
    with live_sandbox(tmp_path, home / "cloud.yml") as (world, environment):
        yield Office(home, world, environment)


@pytest.mark.slow
def test_a_week(office):
    # Monday: three names join, one of them in our own zone. Globex is late with its records.
    output = office.run("site.yml")
    assert f"Names served: 3. Live: {OURS}, {ACME}, {BOOKS}. Waiting for DNS: {GLOBEX}." in output
    assert office.served() == office.origins() == {OURS, ACME, BOOKS}
    assert [path.name for path in (office.home / "instructions").iterdir()] == [f"{GLOBEX}.txt"]
    assert VERIFICATION_ID in (office.home / "instructions" / f"{GLOBEX}.txt").read_text()
    assert office.audit(expect=2) == [("name_not_served", GLOBEX, True)]

    # Tuesday: Acme leaves, though Globex is still late. Bücher changes app, and leaves its old one empty.
    office.edit('shop.example.net,prod,standard,"Acme, Inc.",it@example.net', ",prod,premium")
    office.edit("bücher.example,prod,premium", "bücher.example,prod,standard")
    output = office.run("site.yml")
    assert f"Live: {BOOKS}. Removed: {ACME}. Waiting for DNS: {GLOBEX}." in output
    assert (office.names("standard"), office.names("premium")) == ({OURS, BOOKS}, set())
    assert office.served() == office.origins() == {OURS, BOOKS}
    assert not [each for each in office.requests() if each["method"] == "PUT" and "Certificates" in each["path"]]

    # Wednesday: Bücher adds a CAA record that leaves out DigiCert. Only that is news.
    office.world.load({"dns": {BOOKS: ['@ CAA 0 issue "letsencrypt.org"']}})
    assert office.audit(expect=2) == [("caa_forbids", BOOKS, True), ("name_not_served", GLOBEX, False)]

    # Thursday: Globex makes its records.
    records = [f"portal CNAME standard.{DOMAIN}", f"asuid.portal TXT {VERIFICATION_ID}"]
    office.world.load({"dns": {"example.org": records}})
    assert f"Live: {GLOBEX}. Served, but at risk: {BOOKS}." in office.run("site.yml")
    assert office.served() == office.origins() == {OURS, BOOKS, GLOBEX}
    assert not list((office.home / "instructions").iterdir())

    # Friday: Bücher has mended its record, and there is nothing to do.
    office.world.load({"dns": {BOOKS: ['@ CAA 0 issue "digicert.com"']}})
    assert "Apps: 2. Names served: 3. Nothing changed." in office.run("lastmile.cloud.reconcile")
    assert [each["method"] for each in office.requests()] == ["GET"] * 4


def test_a_faulty_export(office):
    held = {"standard": [ACME, GLOBEX, BOOKS], "premium": [OURS]}
    apps = [
        {"name": app, "resource_group": "prod", "environment": "main", "domains": [{"name": name} for name in names]}
        for app, names in held.items()
    ]
    office.world.load({"container_apps": {"apps": apps}})
    (office.home / "customers.csv").write_text(
        f"domain,resource_group,app\n,prod,standard\n,prod,premium\n{BOOKS},prod,stnadard\n"
    )
    assert "would remove 3 names" in office.run("site.yml", "-e", "max_removals=2", expect=2)
    assert {each["method"] for each in office.requests()} == {"GET"}

    # The row with the mistyped app holds up no other, and its name stays where it is.
    output = office.run("site.yml", "-e", "max_removals=3", expect=2)
    assert f"Removed: {GLOBEX}, {ACME}, {OURS}. Apps that failed: stnadard." in output
    assert [line.split()[0] for line in output.splitlines() if "failed=1" in line] == ["stnadard"]
    assert "removed:" not in output.split("fatal:")[-1]
    assert (office.names("standard"), office.names("premium")) == ({BOOKS}, set())
    assert not office.ingress("api").get("corsPolicy")


def test_a_list_that_cannot_be_read_fails_the_run(office):
    office.edit("Globex,", f"Globex\n{ACME},prod,premium,")
    output = " ".join(office.run("lastmile.cloud.reconcile", expect=2).split())
    assert f"Row 5 gives {ACME} to prod/premium, but row 3" in output
    assert not office.requests()


def test_a_faulty_list_fails_the_run_under_limit_too(office):
    office.edit("Globex,", "Globex\nto be decided,prod,premium,")
    done = subprocess.run(
        [
            BIN / "ansible-playbook",
            "lastmile.cloud.reconcile",
            "-i",
            "customers.domains_csv.yml",
            "--limit",
            "standard",
        ],
        cwd=office.home,
        env=ansible_environment(office.home),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode != 0, "A list could not be read" in done.stderr) == (True, True)


@pytest.mark.slow
def test_an_export_a_review_and_a_job_slice(tmp_path):
    home = shutil.copytree(ROOT / "examples" / "saas" / "month", tmp_path / "month")
    with live_sandbox(tmp_path, home / "cloud.yml") as (world, environment):
        office = Office(home, world, environment)
        where = ("-e", "export_resource_groups=*", "-e", f"export_projects={PROJECT}")
        assert "Wrote 6 names of 4 front ends" in run_playbook("lastmile.cloud.export", home, environment, *where)
        office.edit("status.example.com,web", "new.example.com,web")
        office.edit("\nexample.com,prod", "\nshop.example.com,prod")
        output = office.run("lastmile.cloud.reconcile", "--check", "-e", "reconcile_plan_file=plan.json")
        assert "\nremove      status.example.com from app web/portal.\n" in output
        assert len([line for line in output.splitlines() if "example." in line]) == 4

        # AWX saves the inventory, and gives each slice all of its groups and some of its hosts.
        save = [BIN / "ansible-inventory", "-i", "customers.domains_csv.yml", "--list", "--export", "--output", "saved"]
        run_program(save, home)
        saved = json.loads((home / "saved").read_text())
        saved["domains_csv"]["hosts"] = ["portal"]
        saved["_meta"]["hostvars"] = {"portal": saved["_meta"]["hostvars"]["portal"]}
        (home / "saved").write_text(json.dumps(saved))
        (home / "slice").write_text(f"#!/bin/sh\ncat {home}/saved\n")
        (home / "slice").chmod(0o700)
        arguments = ("-i", "slice", "-e", "reconcile_approved=plan.json")
        output = run_playbook("lastmile.cloud.reconcile", home, environment, *arguments)
        assert "Apps: 1. Names served: 2. Live: new.example.com. Removed: status.example.com." in output
        assert (bool(world.site("example.com")), bool(world.site("shop.example.com"))) == (True, False)
        assert [record.read_text().count("example.") for record in (home / "records").iterdir()] == [6]
