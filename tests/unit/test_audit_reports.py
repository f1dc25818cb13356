"""What the audit hands on: the baseline, the expected names, Markdown and metrics."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._audit.findings import one_line
from ansible_collections.lastmile.cloud.plugins.module_utils._audit.markdown import markdown
from tests.support import audit as scenarios
from tests.support.audit import FAULTS, HEALTHY, audit, told
from tests.support.playbooks import ROOT

LATE, LOOSE = "warning certificate_expiring late.example.net", "critical not_bound loose.example.net"
SERVED = ["shop.example.net", "partner.example.net", "static.example.net", "contoso.example.com", "store.example.dev"]
HOSTILE = 'a"} 1\nevil{x="\\ <b>[x](http://e.test) @all \x1b[2J `{{ 6*7 }}'
OLD = {"severity": "warning", "code": "c", "resource": "r", "subject": "s", "found": "Then.", "cure": "Mend."}
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")


@pytest.fixture
def cloud(make_cloud):
    cloud = make_cloud({})
    for scenario in HEALTHY:
        cloud.load(scenario)
    return cloud


def report(cloud, *findings, **options):
    given = {"resource_groups": ["prod"], "min_days": 21, "fail_on": "unknown", **options}
    return cloud.run("_audit_report", inventories=[{"findings": list(findings)}], **given)


def promtool(*arguments, text=""):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_nightly_job_fails_once_on_each_finding(cloud, tmp_path):
    def night():
        result = audit(cloud, report_dir=str(tmp_path / "out"), baseline="out/audit.json", directory=str(tmp_path))
        return result["passed"], [(each["code"], each["new"]) for each in result["findings"]], result

    cloud.load(FAULTS[LOOSE])
    assert night()[:2] == (False, [("not_bound", True)])
    assert night()[:2] == (True, [("not_bound", False)])
    cloud.load(FAULTS[LATE])
    passed, findings, result = night()
    assert (passed, findings) == (False, [("certificate_expiring", True), ("not_bound", False)])
    assert result["msg"].endswith("Findings: 1 critical, 1 warning (1 new).")
    new, known = (tmp_path / "out" / "audit.md").read_text().split("## Known")
    assert ("`late.example.net`" in new, "`loose.example.net`" in known) == (True, True)
    assert sorted(path.suffix for path in (tmp_path / "out").iterdir()) == [".html", ".json", ".md", ".prom"]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("scope", ["prod", "audit", "findings"])
def test_an_artifact_is_a_baseline(make_cloud, as_text, scope):
    cloud = make_cloud({})
    first = report(cloud, OLD, resource_groups=[scope])
    for baseline in (first["outcome"], first["artifact"], {"audit": first["artifact"], "other_job": {"x": 1}}):
        again = report(cloud, OLD | {"found": "Now."}, baseline=json.dumps(baseline) if as_text else baseline)
        assert again["outcome"]["passed"]


@pytest.mark.parametrize(("resource", "passes"), [("proxy shop/web", True), ("container app prod/web", False)])
def test_a_google_finding_is_known_by_its_code_of_release_1_1(make_cloud, resource, passes):
    cloud, now = make_cloud({}), OLD | {"code": "certificate_failed", "resource": resource}
    stored = {"findings": [now | {"code": "provisioning_failed"}]}
    for options in ({"baseline": stored}, {"ignore": ["provisioning_failed"]}):
        assert report(cloud, now, **options)["outcome"]["passed"] == passes


@pytest.mark.parametrize("key", ["severity", "code", "resource", "subject"])
def test_what_makes_a_finding_new(make_cloud, key):
    result = report(make_cloud({}), OLD | {key: "critical"}, baseline={"findings": [OLD]})
    assert not result["outcome"]["passed"]


@pytest.mark.parametrize(
    ("content", "outcome"),
    [
        (b"", False),
        (json.dumps({"format": 1, "findings": [OLD]}).encode("utf-16"), True),
        (b'{"format": 1, "findings": [', "neither an audit.json"),
        (b'{"findings": [{"code": "c"}]}', "neither an audit.json"),
        (b"[1]", "neither an audit.json"),
        (b'{"format": 2, "findings": []}', "has format 2"),
    ],
)
def test_baseline_files(make_cloud, tmp_path, content, outcome):
    (tmp_path / "audit.json").write_bytes(content)
    result = report(make_cloud({}), OLD, baseline=str(tmp_path / "audit.json"), report_dir=str(tmp_path))
    if isinstance(outcome, str):
        assert (result["reason"], outcome in result["msg"]) == ("invalid_input", True)
        assert (tmp_path / "audit.json").read_bytes() == content
    else:
        assert result["outcome"]["passed"] == outcome


def test_the_list_is_compared_with_the_cloud(cloud):
    expected = ["HTTPS://Shop.example.net/", ", ".join(SERVED[2:]), "new.example.org", ""]
    assert told(audit(cloud, expected=expected)) == [
        "critical name_not_served new.example.org",
        "warning name_not_expected partner.example.net",
    ]


def test_an_expected_name_under_a_wildcard_is_visited(cloud):
    cloud.load(scenarios.wildcard_app())
    result = audit(cloud, expected=[*SERVED, "a.wild.example.net", "a.b.wild.example.net"])
    assert [line.split()[::2] for line in told(result)] == [["critical", "a.b.wild.example.net"]]
    assert {row["name"]: row["status"] for row in result["domains"]}["a.wild.example.net"] == "ok"


@given(st.text(st.sampled_from("ab1 \n\t`*_~[]()<>!&#;@\\|:/.-=+$w")) | st.text())
@example(HOSTILE)
@example("www.e.test and e@e.test, ![a](b) <!-- ~~a~~ &lt;")
def test_text_stays_text_in_markdown(text):
    renderer = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable(["table", "strikethrough"])
    finding = OLD | {"found": f"A {text} z.", "ignored": False, "new": True}
    document = {"resource_groups": ["*"], "gcp_projects": [], "passed": False, "checked_at": "", "findings": [finding]}
    tree = ElementTree.fromstring(f"<div>{renderer.render(markdown(document, 'One.'))}</div>")
    assert [each.tag for each in tree.iter() if each.tag != "code"] == ["div", "h1", "p", "h2", "ul", "li", "strong"]
    item = tree.find("ul/li")
    assert "".join(item.itertext()) == f"warning s, on r (c): {one_line(finding['found'])} Cure: Mend."
    assert not [each.tail for each in item if "www.e" in each.tail or "@a" in each.tail or "//e" in each.tail]


@pytest.fixture
def prom(cloud, tmp_path):
    cloud.load(FAULTS[LATE])
    look = cloud.ok("_audit_azure", resource_groups=["prod"])["inventory"]
    look["findings"] += [OLD | {"subject": HOSTILE}, OLD | {"subject": HOSTILE, "found": "Again."}]
    look["sites"] += [site | {"private": True} for site in look["sites"] if site["name"] == "shop.example.net"]
    options = {"resource_groups": ["prod"], "min_days": 21, "fail_on": "unknown", "report_dir": str(tmp_path)}
    assert "\\u001b" not in json.dumps(cloud.ok("_audit_report", inventories=[look], **options)["summary"])
    return (tmp_path / "audit.prom").read_text()


def test_metrics(cloud, prom):
    lines = [line.rpartition(" ") for line in prom.splitlines() if not line.startswith("#")]
    samples = {series.removeprefix("lastmile_"): int(value) for series, _space, value in lines}
    assert len(samples) == len(lines)
    assert all(series.startswith("lastmile_") for series, _space, _value in lines)
    labels = '{name="late.example.net",port="443",resource="container app prod/late"}'
    assert samples[f"certificate_daysleft{labels}"] == 9
    left = samples[f"certificate_expiry_timestamp_seconds{labels}"] - samples["audit_last_run_timestamp_seconds"]
    assert left == pytest.approx(9.5 * 86400, abs=60)
    assert samples["audit_last_run_timestamp_seconds"] == int(cloud.clock.now)
    assert (samples['audit_findings{severity="warning"}'], samples['audit_findings{severity="critical"}']) == (3, 0)
    assert samples["audit_passed"] == 0


@needs_promtool
def test_promtool_accepts_the_metrics_and_the_rules_fire_on_them(prom, tmp_path):
    promtool("check", "metrics", text=prom)
    rules = str(ROOT / "examples" / "saas" / "alerts.yml")
    promtool("check", "rules", rules)
    # promtool's clock starts at 0, so times are given from the run's.
    samples = dict(line.rsplit(" ", 1) for line in prom.splitlines() if line[0] != "#" and "evil" not in line)
    start = int(samples["lastmile_audit_last_run_timestamp_seconds"])
    series = [
        {"series": name, "values": f"{int(value) - start * ('timestamp' in name)}+0x900"}
        for name, value in samples.items()
    ]
    firing = {
        "1h": {"AuditWarning": 1},
        "73h": {"AuditWarning": 1, "AuditNotRunning": 1, "CertificateExpiresThisWeek": 1},
    }
    checks = [
        {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": when,
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": count} for name, count in alerts.items()],
        }
        for when, alerts in firing.items()
    ]
    test = {"interval": "5m", "input_series": series, "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(
        json.dumps({"rule_files": [rules], "evaluation_interval": "5m", "tests": [test]})
    )
    promtool("test", "rules", str(tmp_path / "test.yml"))
