"""What a release stored still opens. tests/compatibility/releases has the writes and files that each one made."""

import json

import pytest

from tests.compatibility import stored
from tests.support.audit import audit
from tests.support.cloud import in_process_cloud
from tests.support.playbooks import BIN, ROOT, run_program
from tests.support.roles import run_role

RELEASES = {path.stem: json.loads(path.read_text()) for path in ROOT.glob("tests/compatibility/releases/*.json")}
FINISHED = [
    (version, name)
    for version in sorted(RELEASES)
    for name, case in RELEASES[version]["stored"].items()
    if not case["cut_short"]
]
every_release = pytest.mark.parametrize("release", sorted(RELEASES), indirect=True)
since_1_1 = pytest.mark.parametrize("release", sorted(RELEASES.keys() - {"1.0.0"}), indirect=True)


@pytest.fixture
def release(request):
    return RELEASES[request.param]


@pytest.fixture
def cloud(release, tmp_path):
    """Today's sandbox, on the release's scenario files."""
    with in_process_cloud(tmp_path, {}) as started:
        for scenario in release["scenarios"]:
            started.load(json.dumps(scenario))
        yield started


def left_by(release, cloud, case):
    """Put the case's writes in the cloud. Returns its last task."""
    stored.replay(cloud, release["stored"][case]["writes"])
    return release["stored"][case]["tasks"][-1]


def held(cloud):
    return json.dumps(cloud.state())


@pytest.mark.parametrize(("release", "case"), FINISHED, indirect=["release"])
def test_finished_work_is_adopted_with_no_write(release, cloud, case):
    stored.replay(cloud, release["stored"][case]["writes"])
    for module, options in release["stored"][case]["tasks"]:
        assert not stored.run(cloud, module, options)["changed"]
        assert cloud.writes == []


@pytest.mark.parametrize(
    ("case", "mark"),
    [
        ("gateway certificate cut short", "lm1.proof-"),
        ("trial cut short", "LASTMILE_TMP1_"),
        ("identity cut short", "LASTMILE_TMP1_IDENTITY"),
    ],
)
@every_release
def test_what_a_killed_run_left_is_cleared(release, cloud, case, mark):
    stored.replay(cloud, release["stored"][case]["writes"])
    assert mark in json.dumps(cloud.state())
    module, options = release["stored"][case]["tasks"][-1]
    cloud.ok(module, **options)
    assert mark not in json.dumps(cloud.state())


@every_release
def test_a_purge_is_finished_by_the_mark_in_a_certificates_name(release, cloud):
    case = release["stored"]["purge cut short"]
    stored.replay(cloud, case["writes"])
    assert "lm1-" in json.dumps(cloud.state())
    assert not run_role(cloud, "containerapp_https", **case["tasks"][-1][1])["failed"]
    assert list(cloud.state()["container_apps"]["environments"]["main"]["certificates"]) == ["made-in-the-portal"]


@every_release
def test_a_rotation_is_finished_with_the_certificate_that_it_made(release, cloud):
    case = release["stored"]["rotation cut short"]
    stored.replay(cloud, case["writes"])
    module, options = case["tasks"][-1]
    made = case["writes"][-1][3]["name"]
    assert cloud.ok(module, **options)["certificate"] == made
    assert list(cloud.state()["google_compute"]["sandbox-project"]["certificates"]) == [made]


@every_release
def test_its_audit_file_is_a_baseline(release, cloud, tmp_path):
    (tmp_path / "audit.json").write_text(json.dumps(release["audit.json"]))
    findings = audit(cloud, groups=["prod"], read_values=False, baseline=str(tmp_path / "audit.json"))["findings"]
    known = {(each["code"], each["subject"]) for each in release["audit.json"]["findings"]}
    assert known
    assert {(each["code"], each["subject"]) for each in findings if not each["new"]} == known


@every_release
def test_a_gateway_site_is_still_ours_to_remove(release, cloud):
    case = release["stored"]["gateway site"]
    stored.replay(cloud, case["writes"])
    module, options = case["tasks"][-1]
    assert cloud.serves("contoso.example.com")
    assert "lm1.fabrikam.path-shop" in json.dumps(cloud.state())
    cloud.ok(module, **options, state="absent")
    assert "lm1." not in json.dumps(cloud.state())
    assert cloud.serves("contoso.example.com")


@since_1_1
@pytest.mark.parametrize(
    ("case", "mark"),
    [
        ("web app removal cut short", "portal.example.com-lastmile-"),
        ("certificate trial cut short", "lm1-trial-"),
    ],
)
def test_a_certificate_that_a_killed_run_left_is_cleared(release, cloud, case, mark):
    name, options = left_by(release, cloud, case)
    assert mark in held(cloud)
    stored.run(cloud, name, options)
    assert mark not in held(cloud)


@since_1_1
@pytest.mark.parametrize(
    ("case", "mark"),
    [("web app", "portal.example.com-lastmile-"), ("gateway site on two frontends", "lm1.fabrikam.https-2")],
)
def test_what_has_our_name_is_ours_to_remove(release, cloud, case, mark):
    name, options = left_by(release, cloud, case)
    assert mark in held(cloud)
    stored.run(cloud, name, options | {"state": "absent"})
    assert mark not in held(cloud)


@since_1_1
def test_a_name_in_a_certificate_map_is_ours_by_its_mark(release, cloud):
    role, options = left_by(release, cloud, "certificate map")
    assert "lastmile.cloud/v1 map=sites name=new.example.app" in json.dumps(release["stored"]["certificate map"])
    assert "lm-new-example-app-" in held(cloud)
    assert cloud.serves("new.example.app")
    stored.run(cloud, role, options | {"state": "absent", "domains": ["new.example.app"]})
    assert "lm-new-example-app-" not in held(cloud)
    assert cloud.serves("www.example.app")


@since_1_1
def test_a_replaced_app_service_certificate_is_found_under_its_first_name(release, cloud):
    generation = {"name": "wild-lastmile-5d41402a", "resource_group": "web", "names": ["*.example.com"]}
    cloud.load({"app_service": {"certificates": [generation, generation | {"name": "wild-lastmile-mine"}]}})
    cloud.ok("appservice_certificate", resource_group="web", app="portal", name="wild", state="absent")
    assert "wild-lastmile-5d41402a" not in held(cloud)
    assert "wild-lastmile-mine" in held(cloud)


@since_1_1
@pytest.mark.parametrize(("case", "zone"), [("azure pins", "wild.example"), ("google pins", "wild.test")])
def test_pins_keep_their_answers_and_give_way_to_their_name(release, cloud, case, zone):
    def answers(name, kind, value):
        records = [{"name": f"{name}.{zone}", "type": kind, "value": value}]
        return not cloud.run("dns_check", records=records, wait_timeout=0)["failed"]

    module, _options = left_by(release, cloud, case)
    assert ": 283" in json.dumps(release["stored"][case]["writes"])
    assert answers("shop", "A", "198.51.100.7")
    ends_mail = {"name": f"shop.{zone}", "type": "CNAME", "value": "shop.example.net"}  # the wildcard has an MX
    assert "gets its mail" in cloud.fails(module, "record_conflict", records=[ends_mail])["msg"]
    cloud.ok(module, records=[{"name": f"shop.{zone}", "type": "A", "value": "203.0.113.80"}])
    cloud.clock.sleep(600)
    assert answers("shop", "A", "203.0.113.80")
    assert not answers("shop", "A", "198.51.100.7")
    assert answers("www.shop", "A", "198.51.100.7")


def test_a_customer_list_of_1_1_0_keeps_its_own_columns(tmp_path):
    (tmp_path / "customers.domains_csv.yml").write_text("plugin: lastmile.cloud.domains_csv\nfile: customers.csv\n")
    (tmp_path / "customers.csv").write_text(
        "domain,resource_group,app,Customer,platform,subscription,slot\n"
        'Shop.Example.net.,prod,standard,"Acme, Inc.",Shopify,Premium,morning\n'
        ",prod,spare,,,,\n"
    )
    listing = tmp_path / "inventory.json"
    run_program([BIN / "ansible-inventory", "-i", "customers.domains_csv.yml", "--list", "--output", listing], tmp_path)
    inventory = json.loads(listing.read_text(), object_hook=lambda value: value.get("__ansible_unsafe", value))
    assert inventory["domains_csv"]["hosts"] == ["standard", "spare"]
    host = inventory["_meta"]["hostvars"]["standard"]
    assert (host["resource_group"], host["app"], host["domains"]) == ("prod", "standard", ["shop.example.net"])
    own = {"customer": "Acme, Inc.", "platform": "Shopify", "subscription": "Premium", "slot": "morning"}
    assert host["rows"] == {"shop.example.net": own}
    assert inventory["_meta"]["hostvars"]["spare"]["domains"] == []
