"""docs/reference/rights.md is true on the sandbox: its rights are enough for each job, and none can be left out."""

import itertools
import json
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.azure.iam import required
from tests.support.jobs import JOBS, SHOP, at
from tests.support.playbooks import ROOT

PROJECT = "projects/sandbox-project"
SCOPES = {"The subscription": f"/subscriptions/{SUBSCRIPTION}", "The project": PROJECT}
OPTIONAL = "Optional"


class Right(NamedTuple):
    name: str
    scope: str


def expand(text):
    """`a.{b,c}` stands for a.b and a.c."""
    parts = [part.split(",") for part in re.split("[{}]", text)]
    return ["".join(choice) for choice in itertools.product(*parts)]


def read_tables():
    """By job, the rights for each word in the column For. Those of the table with `Without it` are under OPTIONAL."""
    jobs = {}
    for section in (ROOT / "docs" / "reference" / "rights.md").read_text().split("\n## ")[1:]:
        job = section.partition("\n")[0]
        for head, rows in re.findall(r"^(\|.*Scope.*\|)\n\|[-|]+\n((?:\|.*\n)+)", section, re.MULTILINE):
            for row in rows.splitlines():
                cells = dict(zip(*([cell.strip() for cell in line.split("|")] for line in (head, row)), strict=True))
                scope = (SCOPES | JOBS[job][0])[cells["Scope"]]
                names = [name for text in re.findall("`(.*?)`", cells["Rights"]) for name in expand(text)]
                uses = jobs.setdefault(job, {})
                uses.setdefault(cells.get("For", OPTIONAL), []).extend(Right(name, scope) for name in names)
    return jobs


TABLES = read_tables()
USES = [(job, use) for job, uses in TABLES.items() for use in uses if use != OPTIONAL]


def needed(job, use):
    rows = TABLES["DNS"] | TABLES[job]
    return {right for each in (use, *JOBS[job][1][use].also) for right in rows[each]}


def grants(rights):
    azure = [
        {"scope": scope, "data_actions" if re.search("Secret/|vaults/certificates/", name) else "actions": [name]}
        for name, scope in rights
        if scope != PROJECT
    ]
    google = [{"permissions": [name for name, scope in rights if scope == PROJECT]}]
    return {"azure_iam": {"grants": azure}, "google_grants": {"grants": google}}


@pytest.fixture
def demo(make_cloud):
    def demo(*before):
        cloud = make_cloud({})
        cloud.world.load_files(ROOT / "sandbox" / "scenarios" / "demo")
        for step in before:
            step(cloud) if callable(step) else cloud.load(json.dumps(step))
        return cloud

    return demo


@pytest.fixture
def attempt(demo):
    def attempt(job, use, rights):
        cloud = demo(*JOBS[job][1][use].before, grants(rights))
        cloud.world.log.clear()
        result = JOBS[job][1][use].run(cloud)
        return result, [f"{entry['method']} {entry['path']}" for entry in cloud.world.log if entry["status"] == 403]

    return attempt


def test_every_row_is_run():
    assert sorted(USES) == sorted((job, use) for job, (_scopes, uses) in JOBS.items() for use in uses)


@pytest.mark.parametrize(("job", "use"), USES)
def test_the_rights_are_enough(attempt, job, use):
    result, refused = attempt(job, use, needed(job, use))
    assert not result["failed"], result["msg"]
    if refused:
        result, refused = attempt(job, use, {*needed(job, use), *TABLES[job].get(OPTIONAL, ())})
        assert not result["failed"], result["msg"]
        assert [call for call in refused if not re.search(JOBS[job][1][use].probes, call)] == [], "in neither table"


@pytest.mark.parametrize(
    ("job", "use", "right"),
    [(job, use, right) for job, use in USES for right in TABLES[job][use]],
    ids=lambda value: getattr(value, "name", value),
)
def test_each_right_is_needed_and_named(attempt, job, use, right):
    result, _refused = attempt(job, use, needed(job, use) - {right})
    reason, named = JOBS[job][1][use].told_instead.get(right.name, (JOBS[job][1][use].reason, right))
    assert (result["failed"], result.get("reason")) == (True, reason), result.get("msg")
    assert [words for words in named if not fnmatchcase(result["msg"].lower(), f"*{words.lower()}*")] == [], result[
        "msg"
    ]


@pytest.mark.parametrize(
    ("call", "action", "scope"),
    [
        ("GET /g/providers/A.B/apps", "A.B/apps/read", "/g"),
        ("PATCH /g/providers/A.B/apps/one", "A.B/apps/write", "/g/providers/A.B/apps/one"),
        ("GET /g/providers/A.B/apps/one/slots", "A.B/apps/slots/read", "/g/providers/A.B/apps/one/slots"),
        (
            "POST /providers/A.B/apps/a/config/web/list",
            "A.B/apps/config/list/action",
            "/providers/A.B/apps/a/config/web",
        ),
        ("DELETE /providers/A.B/a/b/providers/C.D/e/f", "C.D/e/delete", "/providers/A.B/a/b/providers/C.D/e/f"),
        (f"GET {at('prod')}", "Microsoft.Resources/subscriptions/resourceGroups/read", at("prod")),
    ],
)
def test_the_action_of_a_call(call, action, scope):
    assert required(*call.split()) == (action, scope)


@pytest.mark.parametrize(("scope", "allowed"), [("", True), ("resourceGroups/PROD/", True), (at("pro"), False)])
def test_a_grant_reaches_what_is_beneath_its_scope(demo, scope, allowed):
    cloud = demo({"azure_iam": {"grants": [{"scope": scope, "actions": ["*/read", "microsoft.app/*"]}]}})
    assert cloud.run("containerapp_cors", **SHOP, allowed_origins=["https://a.example"])["failed"] != allowed
    cloud.load({"azure_iam": {"grants": None}})
    cloud.ok("containerapp_cors", **SHOP, allowed_origins=["https://a.example"])


def test_a_list_of_the_subscription_is_cut_to_what_the_caller_sees_or_refused(demo):
    records = [{"name": "a.example.com", "type": "TXT", "value": "text"}]
    cloud = demo({"azure_iam": {"grants": [{"scope": at("prod"), "actions": ["*"]}]}})
    cloud.fails("azure_dns_records", "zone_not_found", records=records)
    cloud.load({"azure_iam": {"grants": [{"scope": at("dns"), "actions": ["*"]}]}})
    cloud.ok("azure_dns_records", records=records)
    cloud.load({"switches": {"azure_lists_refused": True}})
    cloud.fails("azure_dns_records", "forbidden", records=records)
