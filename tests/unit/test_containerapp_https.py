"""The role's behaviour, pass by pass. tests/integration runs the role itself."""

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.container_apps import (
    FQDN,
    IP,
    SCENARIO,
    app_state,
    app_writes,
    by_name,
    certificates,
    entries,
    point,
    run_role,
)

NAMES = ["example.com", "www.example.com", "eu.example.com", "a.b.eu.example.com"]
SWITCHES = [
    "app_reads_lag",
    "app_keeps_empty_domains",
    "analysis_needs_address",
    "azure_operations_forbidden",
    "certificate_list_lags",
    "certificate_subject_has_cn",
    "certificate_put_twice_conflicts",
    "failed_certificate_blocks",
]
LIVE = ("live", "ok")


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def zone(cloud, *lines):
    cloud.load({"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": list(lines)}]})


def redeploy(cloud, **app):
    cloud.load({"container_apps": {"apps": [{"name": "shop", "resource_group": "prod", "environment": "main", **app}]}})


def environment(cloud, **more):
    cloud.load({"container_apps": {"environments": [{"name": "main", "resource_group": "platform", **more}]}})


@pytest.mark.parametrize("switches", [[], SWITCHES], ids=["plain", "unknowns"])
def test_check_change_repeat_remove(cloud, switches):
    cloud.load({"switches": dict.fromkeys(switches, True)})
    untouched, started = cloud.state(), cloud.clock.now
    predicted = run_role(cloud, check=True, domains=NAMES, dns="azure")
    assert (predicted["changed"], predicted["failed"], cloud.writes, cloud.clock.now) == (True, False, [], started)
    assert predicted.passes[-1]["diff"]["after"] == dict.fromkeys(NAMES, "bound to a managed certificate")

    def neighbour_is_whole():
        assert cloud.serves("neighbour.example.net")
        app = app_state(cloud)
        assert (app["revision"], app["configuration"]["secrets"][0]["value"]) == (1, "hunter2-marker")

    with cloud.watching(neighbour_is_whole):
        first = run_role(cloud, domains=NAMES, dns="azure")
        assert (first["changed"], first["ready"], len(app_writes(cloud))) == (True, NAMES, 2)
        assert all(map(cloud.serves, NAMES))
        methods = {each["subjectName"]: each["domainControlValidation"] for each in certificates(cloud).values()}
        assert [methods[name] for name in NAMES] == ["HTTP", "CNAME", "HTTP", "CNAME"]

        second = run_role(cloud, domains=NAMES, dns="azure")
        assert (second["changed"], cloud.writes, len(second.passes)) == (False, [], 1)
        assert not run_role(cloud, check=True, domains=NAMES, dns="azure")["changed"]
        assert run_role(cloud, check=True, domains=NAMES, dns="azure", state="absent")["changed"]
        assert not cloud.writes

        assert run_role(cloud, domains=NAMES, dns="azure", state="absent")["changed"]
        kinds = ["dns" if "dnszones" in w["path"] else w["method"] for w in cloud.writes]
        assert list(dict.fromkeys(kinds)) == ["dns", "PATCH", "DELETE"]
        assert not run_role(cloud, domains=NAMES, dns="azure", state="absent")["changed"]
    assert cloud.state() == untouched


def test_external_dns_is_shown_then_awaited(cloud):
    cloud.world.later(200, lambda: point(cloud, "late.example.org"))
    point(cloud, "early.example.org")
    result = run_role(cloud, domains="early.example.org;\n HTTPS://Late.Example.org./")
    assert result["ready"] == ["early.example.org", "late.example.org"]
    assert result.lines[3].split() == ["late.example.org", "CNAME", FQDN]
    assert "Waiting for DNS: late.example.org (for up to 600 s)." in result.lines
    assert len(app_writes(cloud)) == 4

    removed = run_role(cloud, domains=["late.example.org"], state="absent")
    assert [record["name"] for record in removed["obsolete_records"]] == ["late.example.org", "asuid.late.example.org"]


@pytest.mark.parametrize(
    ("lines", "status", "reason"),
    [
        (["bad CNAME {fqdn}"], "waiting_for_dns", "txt_missing"),
        (["bad CNAME {fqdn}", "asuid.bad TXT ABC"], "waiting_for_dns", "txt_wrong"),
        (["asuid.bad TXT {id}"], "waiting_for_dns", "address_missing"),
        (["bad CNAME hop.example.org", "hop CNAME {fqdn}", "asuid.bad TXT {id}"], "waiting_for_dns", "cname_indirect"),
        (["bad A 192.0.2.1", "asuid.bad TXT {id}"], "waiting_for_dns", "points_elsewhere"),
        (["bad CNAME x.calmsea.eastus.azurecontainerapps.io"], "waiting_for_dns", "txt_missing"),
        (["bad CNAME bad.example.org"], "waiting_for_dns", "dns_lookup_failed"),
        (['bad CAA 0 issue "letsencrypt.org"'], "failed", "caa_forbids"),
    ],
)
def test_a_name_with_bad_dns_fails_alone(cloud, lines, status, reason):
    values = {"fqdn": FQDN, "id": app_state(cloud)["verification_id"]}
    cloud.load({"dns": {"example.org": [line.format(**values) for line in lines]}})
    point(cloud, "good.example.org")
    started = cloud.clock.now
    result = run_role(cloud, domains=["bad.example.org", "good.example.org"])
    assert (result["failed"], result["reason"]) == (True, reason)
    assert by_name(result) == {"bad.example.org": (status, reason), "good.example.org": LIVE}
    said_at = next(when for line, when in zip(result.lines, result.printed_at, strict=True) if reason in line)
    assert said_at - started < 30, "said before any long wait"
    assert "bad.example.org" not in [each["subjectName"] for each in certificates(cloud).values()]
    assert cloud.serves("good.example.org")
    assert app_writes(cloud)[-1]["time"] - started < 110
    assert (cloud.clock.now - started > 600) == (status == "waiting_for_dns")


@pytest.mark.parametrize(
    ("name", "app", "reason"),
    [
        ("www.example.com", {"ingress": None}, "no_ingress"),
        ("www.example.com", {"ingress": {"transport": "Tcp"}}, "no_ingress"),
        ("www.example.com", {"ingress": {"external": False}}, "internal_ingress"),
        ("www.example.com", {"ingress": {"clientCertificateMode": "Require"}}, "client_certificate_required"),
        ("www.example.com", {"environment": "private"}, "internal_environment"),
        ("a.apps.example.com", {"environment": "suffixed"}, "environment_suffix"),
        ("*.example.com", {}, "wildcard_name"),
        ("taken.example.com", {}, "held_by_other_app"),
        ("old.example.com", {}, "points_elsewhere"),
        ("locked.example.com", {}, "caa_forbids"),
    ],
)
@pytest.mark.parametrize("check", [False, True])
def test_known_obstacles_fail_at_once(cloud, name, app, reason, check):
    environments = [
        {"name": "private", "resource_group": "platform", "internal": True},
        {"name": "suffixed", "resource_group": "platform", "dns_suffix": "apps.example.com"},
    ]
    other = {
        "name": "blog",
        "resource_group": "blog",
        "environment": "main",
        "domains": [{"name": "taken.example.com"}],
    }
    cloud.load({"container_apps": {"environments": environments, "apps": [other]}})
    zone(cloud, "old A 192.0.2.1", 'locked CAA 0 issue ";"')
    redeploy(cloud, **app)
    started = cloud.clock.now
    result = run_role(cloud, check=check, domains=[name], dns="azure")
    assert (result["failed"], by_name(result)[name]) == (True, ("failed", reason))
    assert (result["changed"], cloud.writes, cloud.clock.now) == (False, [], started)


def test_a_holder_that_we_may_not_list_is_found_by_azures_analysis(cloud):
    other = {"name": "blog", "resource_group": "blog", "environment": "main", "domains": [{"name": "a.example.org"}]}
    cloud.load({"container_apps": {"apps": [other]}})
    cloud.fault(path=r"0/providers/Microsoft.App/containerApps\?", status=403, times=-1)
    point(cloud, "a.example.org", "b.example.org")
    result = run_role(cloud, domains=["a.example.org", "b.example.org"])
    assert by_name(result) == {"a.example.org": ("failed", "held_by_other_app"), "b.example.org": LIVE}
    assert not run_role(cloud, domains=["a.example.org", "b.example.org"])["changed"]


@pytest.mark.parametrize("strict", [False, True])
def test_azures_dns_cache_is_waited_out(cloud, strict):
    cloud.load({"delays": {"azure_dns_cache": 100}, "switches": {"analysis_needs_address": strict}})
    assert run_role(cloud, domains=NAMES[:2], dns="azure")["ready"] == NAMES[:2]


def test_azures_dns_cache_has_a_deadline(cloud):
    cloud.load({"delays": {"azure_dns_cache": 10**6}})
    result = run_role(cloud, domains=["www.example.com"], dns="azure", wait_timeout=100)
    assert by_name(result) == {"www.example.com": ("waiting_for_dns", "azure_dns_lag")}
    assert result["msg"].startswith("Gave up after 100 s waiting for DNS.")


def test_a_neighbour_that_azure_rechecks_is_named_and_kept(cloud):
    cloud.load({"switches": {"app_rechecks_dns": True}})
    result = run_role(cloud, domains=["www.example.com"], dns="azure")
    assert "asuid.neighbour.example.net" in result["msg"]
    point(cloud, "neighbour.example.net", zone="example.net")
    assert run_role(cloud, domains=["www.example.com"], dns="azure")["ready"] == ["www.example.com"]


def test_a_slow_certificate_does_not_keep_the_others_from_being_bound(cloud):
    cloud.load({"container_apps": {"issuance": {"example.com": 1200, "eu.example.com": 10**6}}})
    started = cloud.clock.now
    result = run_role(cloud, domains=NAMES, dns="azure")
    assert [round(write["time"] - started, -2) for write in app_writes(cloud)] == [0, 100, 1300]
    assert by_name(result)["eu.example.com"] == ("issuing", "certificate_pending")
    assert result["ready"] == ["example.com", "www.example.com", "a.b.eu.example.com"]
    assert len(result.passes) < 25


@pytest.mark.parametrize("switches", [[], SWITCHES], ids=["plain", "unknowns"])
def test_a_failed_certificate_is_replaced_once_its_cause_is_gone(cloud, switches):
    cloud.load({"switches": dict.fromkeys(switches, True), "container_apps": {"issuance": {"www.example.com": "fail"}}})
    for _run in range(2):
        assert run_role(cloud, domains=["www.example.com"], dns="azure")["reason"] == "certificate_failed"
        assert sum("managedCertificates" in w["path"] and w["status"] == 201 for w in cloud.writes) == 1
    cloud.load({"container_apps": {"issuance": {"www.example.com": 80}}})
    assert run_role(cloud, domains=["www.example.com"], dns="azure")["ready"] == ["www.example.com"]
    assert [each["provisioningState"] for each in certificates(cloud).values()] == ["Succeeded"] * 2


def test_what_the_portal_and_az_left_is_adopted(cloud):
    made = [
        {"name": "Portal.Made", "subject": "a.example.org"},
        {"name": "mc-pending", "subject": "b.example.org", "state": "Pending"},
        {"name": "mc-failed", "subject": "c.example.org", "state": "Failed"},
        {"name": "auto", "subject": "d.example.org"},
    ]
    names = [each["subject"] for each in made]
    environment(cloud, managed_certificates=made)
    cloud.load({"switches": {"failed_certificate_blocks": True}})
    redeploy(
        cloud,
        domains=[
            {"name": "A.Example.org", "certificate": "Portal.Made", "binding": "Disabled"},
            {"name": "b.example.org"},
            {"name": "c.example.org", "certificate": "mc-failed", "binding": "Disabled"},
            {"name": "d.example.org", "binding": "Auto"},
        ],
    )
    point(cloud, *names)
    assert run_role(cloud, domains=names)["ready"] == names
    assert [write["method"] for write in cloud.writes if write["method"] != "PATCH"] == ["DELETE", "PUT"]
    assert entries(cloud)["d.example.org"] == {"name": "d.example.org", "bindingType": "Auto", "certificateId": None}
    assert all(map(cloud.serves, names))


def test_a_failed_update_is_never_ok(cloud):
    point(cloud, "a.example.org")
    run_role(cloud, domains=["a.example.org"])
    cloud.load({"switches": {"app_update_fails": True}})
    point(cloud, "b.example.org")
    assert "Failed to provision" in run_role(cloud, domains=["b.example.org"])["msg"]
    assert run_role(cloud, domains=["a.example.org"])["reason"] == "app_failed"


def test_removal_spares_what_others_need(cloud):
    names = ["moved.example.com", "shared.example.com", "gone.example.com"]
    zone(cloud, "asuid.shared TXT another-subscription")
    run_role(cloud, domains=names, dns="azure")
    zone(cloud, "moved CNAME new-home.example.net")
    issued = {each["subjectName"]: name for name, each in certificates(cloud).items()}
    redeploy(cloud, domains=[{"name": name, "certificate": issued[name]} for name in names[:2]])
    other = {"name": "blog", "resource_group": "blog", "environment": "main", "domains": [{"name": names[2]}]}
    cloud.load({"container_apps": {"apps": [other]}})

    assert not run_role(cloud, domains=names, dns="azure", state="absent")["failed"]
    sets = cloud.state()["azure_dns"]["dns/example.com"]
    assert {"moved CNAME", "asuid.moved TXT", "gone CNAME", "asuid.gone TXT"} <= sets.keys()
    assert sets["asuid.shared TXT"]["TXTRecords"] == [{"value": ["another-subscription"]}]
    assert "shared CNAME" not in sets
    assert issued["gone.example.com"] in certificates(cloud)
    assert not run_role(cloud, domains=[], dns="azure", state="absent")["changed"]


@pytest.fixture
def old_host(cloud):
    names = ["example.com", "www.example.com", "a.example.com"]
    cloud.load({"servers": [{"address": "192.0.2.1", "names": names}], "dns": {"example.net": ["host A 192.0.2.1"]}})
    zone(cloud, "@ A 192.0.2.1", "@ AAAA 2001:db8::1", "www CNAME host.example.net", "a A 192.0.2.1")
    return names


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("dns_check", [True, False])
def test_a_live_site_moves_with_no_failed_request(cloud, old_host, own, dns_check):
    environment(cloud, certificates=[{"name": "mine", "names": ["example.com", "*.example.com"]}])
    options = {"dns_takeover": "after_certificate", "certificate": "mine" if own else "", "dns_check": dns_check}

    def every_name_is_served():
        assert all(map(cloud.serves, old_host))

    with cloud.watching(every_name_is_served):
        result = run_role(cloud, domains=old_host, dns="azure", **options)
        cloud.clock.sleep(10)
    assert result["ready"] == old_host, result.get("msg")
    assert len(app_writes(cloud)) == (1 if own else 2)
    assert {cloud.visit(name).body for name in old_host} == {b"container app shop\n"}
    assert cloud.world.service(PublicDns).addresses("example.com") == [IP]
    assert not run_role(cloud, domains=old_host, dns="azure", **options)["changed"]

    run_role(cloud, domains=old_host, dns="azure", state="absent", dns_check=dns_check)
    assert cloud.state()["azure_dns"]["dns/example.com"].keys() == {"@ SOA", "@ NS", "@ TXT"}
    assert "mine" in certificates(cloud)


def test_the_tokens_record_name_can_be_changed(cloud, old_host):
    cloud.load({"switches": {"token_at_acme_challenge": True}})
    options = {"domains": ["www.example.com"], "dns": "azure", "dns_takeover": "after_certificate"}
    assert run_role(cloud, **options, wait_timeout=300)["reason"] == "certificate_pending"
    assert cloud.visit("www.example.com").body == b"server 192.0.2.1\n"
    assert run_role(cloud, **options, token_prefix="_acme-challenge")["ready"] == ["www.example.com"]


def test_an_own_certificate_serves_a_wildcard_and_a_name_behind_a_cdn(cloud, old_host):
    environment(cloud, certificates=[{"name": "mine", "names": ["*.example.com"]}])
    zone(cloud, '@ CAA 0 issue "letsencrypt.org"')
    behind_cdn = {"dns": "azure", "behind_proxy": ["www.example.com"]}
    result = run_role(
        cloud, domains=["*.example.com", "www.example.com", "example.com"], certificate="mine", **behind_cdn
    )
    assert by_name(result) == {
        "*.example.com": LIVE,
        "www.example.com": LIVE,
        "example.com": ("failed", "certificate_mismatch"),
    }
    assert cloud.serves("anything.example.com")
    assert cloud.visit("www.example.com").body == b"server 192.0.2.1\n"
    assert not run_role(cloud, domains=["*.example.com", "www.example.com"], **behind_cdn)["changed"]


@pytest.mark.parametrize("dns", ["external", "azure"])
def test_two_hundred_names_take_two_writes_and_few_requests(cloud, dns):
    names = [f"n{n}.example.{'org' if dns == 'external' else 'com'}" for n in range(200)]
    if dns == "external":
        point(cloud, *names)
    assert run_role(cloud, domains=names, dns=dns)["ready"] == names
    puts = [write for write in cloud.writes if "managedCertificates" in write["path"] and write["status"] == 201]
    assert (len(app_writes(cloud)), len(puts)) == (2, 200)
    if dns == "external":
        assert len(cloud.requests) - len(puts) <= 120
    run_role(cloud, domains=names, dns=dns)
    assert (cloud.writes, len(cloud.requests)) == ([], 5)


@pytest.mark.parametrize("dns_check", [True, False])
def test_an_internal_environment_needs_no_public_dns(cloud, dns_check):
    inside = {"name": "inside", "resource_group": "prod", "internal": True}
    inside["certificates"] = [{"name": "mine", "names": ["api.corp.internal"]}]
    cloud.load({"container_apps": {"environments": [inside]}})
    cloud.world.service(PublicDns).broken.add("internal")
    redeploy(cloud, environment="inside")
    options = {"domains": ["api.corp.internal"], "certificate": "mine", "dns": "azure", "dns_check": dns_check}
    result = run_role(cloud, **options)
    assert (by_name(result), result["domains"][0]["records"]) == ({"api.corp.internal": LIVE}, [])
    assert [write["method"] for write in cloud.writes] == ["PATCH"]
    assert run_role(cloud, **options, state="absent")["obsolete_records"] == []
    assert not entries(cloud)


def test_an_app_on_azure_arc_is_refused(cloud):
    arc = "/subscriptions/s/resourceGroups/prod/providers/Microsoft.App/connectedEnvironments/arc"
    cloud.fault(path="containerApps/shop", status=200, body={"name": "shop", "properties": {"environmentId": arc}})
    assert run_role(cloud, domains=["www.example.com"])["reason"] == "unsupported_environment"
