"""The playbooks reconcile and export, in process."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.lastmile.cloud.plugins.module_utils._errors import BadInput
from ansible_collections.lastmile.cloud.plugins.module_utils._https.places import Place, Platform
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.result import Host
from ansible_collections.lastmile.cloud.plugins.module_utils._reconcile.whole import Whole, default_max_removals
from ansible_collections.lastmile.cloud.plugins.plugin_utils._list_variables import refuse_slips, role_options
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL as WEB
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_model import VERIFICATION_ID
from ansible_collections.lastmile.cloud.sandbox.services.google.oauth import PROJECT
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support.acme import SETTINGS, at_authority
from tests.support.certificates import DAY, shown
from tests.support.gateways import edge, secret
from tests.support.lists import reconcile
from tests.support.moves import never_refused
from tests.support.roles import run_role

PRINCIPAL, SECRET = "11111111-2222-3333-4444-666666666666", secret("all", "edge-certs")
SCENARIO = f"""
azure_dns:
  - name: example.com
    resource_group: dns
    records: [a CNAME one.main.test, b CNAME one.main.test, c CNAME two.main.test, w CNAME portal.azurewebsites.net,
              asuid.a TXT {VERIFICATION_ID}, asuid.b TXT {VERIFICATION_ID}, asuid.c TXT {VERIFICATION_ID},
              bank CNAME one.main.test, asuid.bank TXT {VERIFICATION_ID}, f A 203.0.113.230,
              m A 203.0.113.211, _acme-challenge.m CNAME m.7.authorize.certificatemanager.goog]
dns:
  example.net: []
container_apps:
  environments:
    - name: main
      resource_group: prod
      static_ip: 203.0.113.20
      default_domain: main.test
      principal_id: {PRINCIPAL}
      certificates: [{{name: bank, names: [bank.example.com]}}, {{name: wild, names: ["*.example.com"]}}]
      managed_certificates:
        [{{name: a, subject: a.example.com}}, {{name: b, subject: b.example.com}}, {{name: c, subject: c.example.com}}]
  apps:
    - name: one
      resource_group: prod
      environment: main
      domains:
        - {{name: a.example.com, certificate: a}}
        - {{name: b.example.com, certificate: b}}
        - {{name: bank.example.com, certificate: bank}}
    - {{name: two, resource_group: prod, environment: main, domains: [{{name: c.example.com, certificate: c}}]}}
app_service:
  apps: [{{name: portal, resource_group: web, address: 203.0.113.220, domains: {{w.example.com: managed}}}}]
identities: [{{name: edge, resource_group: prod, principal_id: {PRINCIPAL}}}]
key_vault:
  - {{name: edge-certs, resource_group: prod, certificates: {{all: ["*.example.com"]}}, readers: [{PRINCIPAL}, {WEB}]}}
application_gateways:
  - {{name: edge, resource_group: prod, address: 203.0.113.230, dns_label: edge, identity: edge,
      customers: [{{name: theirs, host_names: [f.example.com]}}]}}
google_compute:
  - proxies: [{{name: mapped, certificate_map: sites, addresses: [203.0.113.211]}}]
google_certificate_manager:
  - authorizations: [{{name: m, domain: m.example.com, data: m.7.authorize.certificatemanager.goog}}]
    certificates: [{{name: m, domains: [m.example.com], authorizations: [m]}}]
    maps: [{{name: sites, entries: [{{name: m, hostname: m.example.com, certificates: [m]}}]}}]
"""
OUR_DNS = {"reconcile_dns": "azure", "reconcile_dns_fallback": "external"}
ONE, TWO = "prod,one,container_apps", "prod,two,container_apps"
PORTAL, EDGE, MAP = "web,portal,app_service", "prod,edge,application_gateway", ",sites,certificate_manager"
NOW = {"a": ONE, "b": ONE, "bank": ONE, "c": TWO, "w": PORTAL, "f": EDGE, "m": MAP}


def sheet(**changes):
    """The list of what the scenario has, with rows changed or, for None, gone. Every front end keeps its host."""
    rows = [f"{name if '.' in name else full(name)},{row}" for name, row in (NOW | changes).items() if row]
    spare = (f",{front}" for front in dict.fromkeys(NOW.values()))
    return "\n".join(["domain,resource_group,app,platform,certificate,backend,behind_proxy", *rows, *spare])


def full(name):
    return f"{name}.example.com"


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(SCENARIO)


def run(cloud, text, **options):
    return reconcile(cloud, text, **{"variables": OUR_DNS} | options)


def ok(cloud, text, **options):
    result = run(cloud, text, **options)
    assert not result["failure"], result["failure"]["msg"]
    return result


def refused(cloud, text, **options):
    failure = run(cloud, text, **options)["failure"]
    assert not cloud.writes
    return failure["reason"], failure["msg"]


def export(cloud, file):
    result = cloud.ok("_export", file=str(file), resource_groups=["*"], projects=[PROJECT])
    assert not cloud.writes
    return "\n".join(result["lines"])


def test_an_export_is_a_list_with_nothing_to_do(cloud, tmp_path):
    ok(cloud, sheet(g=f"{EDGE},{SECRET},http://10.0.2.4"))
    cloud.load(
        {"azure_dns": [{"name": "example.com", "resource_group": "dns", "records": ["bank CNAME cdn.example.net"]}]}
    )
    (file := tmp_path / "list.csv").write_text("the user's own")
    assert "Marked behind_proxy, as they lead elsewhere: bank.example.com." in export(cloud, file)
    assert [kept.read_text() for kept in tmp_path.glob("list.csv.*~")] == ["the user's own"]
    rows = {row.partition(".")[0]: row.split(",")[-3:] for row in file.read_text().splitlines()[1:]}
    plain = {name: ["", "", ""] for name in NOW}
    assert rows == plain | {"bank": ["", "bank", "true"], "g": ["http://10.0.2.4", SECRET, ""]}
    result = ok(cloud, file.read_text())
    assert (result["lines"], result["ran"], result["complete"]) == (
        ["Apps: 5. Names served: 8. Nothing changed."],
        [],
        True,
    )
    assert not ok(cloud, sheet(g=EDGE), variables={})["complete"]


def test_an_export_names_what_a_list_cannot_hold(cloud, tmp_path):
    behind = {"name": "behind", "resource_group": "web", "domains": {full("f"): "", full("z"): ""}}
    classic = {"certificates": [{"name": "old", "domains": ["old.example.net"]}]}
    classic["proxies"] = [{"name": "classic", "certificates": ["old"], "addresses": ["203.0.113.9"]}]
    odd = {
        "name": "edge2",
        "resource_group": "web",
        "customers": [{"name": "x", "host_names": ["intranet"]}],
    }
    cloud.load({"app_service": {"apps": [behind]}, "google_compute": [classic], "application_gateways": [odd]})
    told = export(cloud, file := tmp_path / "list.csv")
    assert "old.example.net with the classic certificate old" in told
    assert "The gateway web/edge2 listens for intranet." in told
    assert "The app web/behind was left out, with f.example.com, z.example.com" in told
    assert not ok(cloud, file.read_text())["changed"]


def test_names_join_on_every_platform(cloud):
    joining = sheet(n1=TWO, n2=f"{TWO},wild", n3=PORTAL, n4=f"{EDGE},{SECRET},10.0.2.4:80", n5=MAP)
    new = [full(f"n{n}") for n in range(1, 6)]
    result = ok(cloud, joining, variables=OUR_DNS | {"reconcile_site": {"redirect_http": True}})
    assert (sorted(result["added"]), result["ran"]) == (new, ["two", "portal", "edge", "sites"])
    assert all(map(cloud.serves, [*new, *map(full, NOW)]))
    assert "lm1.n4.example.com.http" in json.dumps(cloud.state()["application_gateways"])
    assert not [write for write in cloud.writes if "compute" in write["host"]]
    assert ok(cloud, joining)["ran"] == []


def test_check_mode_has_one_line_for_each_name(cloud):
    result = ok(cloud, sheet(a=TWO, b=None, c=f"{TWO},wild", n=PORTAL, **{"late.example.net": ONE}), check=True)
    gap = "Only one app of an environment can have a name, so one that moves is down for a write: about 15 s."
    late = "The TXT record asuid.late.example.net is missing. Create it with the value"
    assert set(result["lines"]) == {
        f"add         late.example.net to container app prod/one. It waits for its owner: {late} {VERIFICATION_ID}.",
        "remove      b.example.com from container app prod/one.",
        f"move        a.example.com from container app prod/one to container app prod/two. {gap}",
        "certificate c.example.com on container app prod/two with certificate wild.",
        "add         n.example.com to app web/portal.",
        "Apps: 5. Names served: 6.",
    }
    assert (result["changed"], result["ran"], cloud.writes) == (True, [], [])


def test_a_row_that_asks_for_a_managed_certificate_which_could_not_renew_fails(cloud):
    ok(cloud, sheet(a=f"{ONE},wild"))
    cloud.ok("azure_dns_records", records=[{"name": full("a"), "type": "A", "value": "203.0.113.20"}], overwrite=True)
    cloud.clock.sleep(600)
    for check in (True, False):
        result = run(cloud, sheet(a=f"{ONE},managed"), check=check)
        assert (result["failure"].get("reason"), cloud.writes) == ("validation_unsupported", [])
        assert full("a") in result["serving"]


def test_a_run_changes_nothing_outside_the_approved_plan(cloud, tmp_path):
    plan, asked = str(tmp_path / "plan.json"), {"a": None, "b": None, "w": None, "n": TWO}
    assert refused(cloud, sheet(**asked), check=True)[0] == "purge_refused"
    ok(cloud, sheet(**asked), check=True, plan_file=plan)
    for more in ({"c": None}, {"n": ONE}, {"n": f"{TWO},wild"}, {"bank": TWO}):
        reason, message = refused(cloud, sheet(**asked | more), approved=plan)
        assert (reason, full(*more) in message) == ("plan_changed", True)
    assert sorted(ok(cloud, sheet(**asked), approved=plan, limit=["one"])["removed"]) == [full("a"), full("b")]
    assert ok(cloud, sheet(**asked), approved=plan)["added"] == [full("n")]


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": 1, "changes": [{"action": "add"}]}'])
def test_an_approved_file_that_is_no_plan_is_refused(cloud, tmp_path, content):
    (plan := tmp_path / "plan.json").write_text(content)
    assert refused(cloud, sheet(n=ONE), approved=str(plan))[0] == "invalid_input"


def test_the_record_of_a_run_undoes_it(cloud, tmp_path):
    ok(cloud, sheet(g=f"{EDGE},{SECRET},http://10.0.2.4:8080"))
    export(cloud, before := tmp_path / "before.csv")
    records = tmp_path / "records"
    ok(cloud, sheet(g=EDGE, **{"late.example.net": ONE}), record_dir=str(records))
    assert not records.exists()

    result = ok(cloud, sheet(a=TWO, bank=None, w=None, m=None, n=TWO), record_dir=str(records), max_removals=4)
    assert [line.split(",")[-2] for line in result["lines"] if line.startswith("bank.")] == ["bank"]
    assert not any(map(cloud.serves, map(full, ["bank", "w", "g", "m"])))
    (record,) = records.iterdir()
    ok(cloud, record.read_text())
    export(cloud, after := tmp_path / "after.csv")
    assert after.read_text() == before.read_text()
    assert all(map(cloud.serves, map(full, [*NOW, "g"])))


def test_a_site_that_no_row_can_restore_goes_only_when_approved(cloud, tmp_path):
    backend = {"addresses": ["10.0.2.4"], "port": 80, "timeout": 60}
    site = {"name": "shop", "host_names": [full("g"), full("h")], "key_vault_secret_id": SECRET, "backend": backend}
    site["paths"] = [{"name": "api", "paths": ["/api/*"], "backend": backend}]
    run_role(cloud, "appgateway_https", resource_group="prod", gateway="edge", sites=[site], dns="azure")
    assert ok(cloud, sheet(g=EDGE, h=EDGE))["ran"] == []

    assert run(cloud, sheet(g=f"{EDGE},,10.0.2.5", h=f"{EDGE},,10.0.2.6"))["failure"]["reason"] == "invalid_input"
    ok(cloud, sheet(g=f"{EDGE},,10.0.2.5", h=EDGE))
    reason, message = refused(cloud, sheet(g=f"{EDGE},,http://10.0.2.5"))
    assert (reason, "h.example.com (path routes and its backend's timeout)" in message) == ("purge_refused", True)
    ok(cloud, sheet(g=EDGE), check=True, plan_file=(plan := str(tmp_path / "plan.json")))
    assert ok(cloud, sheet(g=f"{EDGE},,http://10.0.2.5"), approved=plan)["removed"] == [full("h")]
    assert (cloud.serves(full("g")), cloud.serves(full("h"))) == (True, False)


def test_a_listener_that_is_not_ours_is_never_changed(cloud):
    for text in (sheet(f=None), sheet(f=f"{EDGE},{SECRET},10.9.9.9")):
        assert (ok(cloud, text)["changed"], cloud.writes) == (False, [])


@pytest.mark.parametrize("front", [f"{TWO},wild", f"{PORTAL},{SECRET}", MAP])
def test_a_name_that_has_left_a_listener_of_yours_is_exported_where_it_is_served(cloud, tmp_path, front):
    ok(cloud, sheet(f=front, g=f"{EDGE},{SECRET},10.0.2.4"))
    told = export(cloud, file := tmp_path / "list.csv")
    assert "left out" not in told
    apps = {row.split(",")[0]: row.split(",")[2] for row in file.read_text().splitlines()}
    assert (apps[full("f")], apps[full("g")]) == (front.split(",")[1], "edge")
    assert not ok(cloud, file.read_text())["changed"]


@pytest.mark.parametrize("front", [f"{TWO},wild", f"{PORTAL},{SECRET}", MAP])
def test_a_move_back_to_a_listener_of_yours_fails_until_you_change_the_record(cloud, front):
    ok(cloud, sheet(f=front))
    for check in (True, False):
        reason, message = refused(cloud, sheet(), check=check)
        assert (reason, "Point its record at the gateway prod/edge" in message) == ("points_elsewhere", True)
    record = {"name": full("f"), "type": "A", "value": "203.0.113.230"}
    cloud.ok("azure_dns_records", records=[record], overwrite=True)
    cloud.clock.sleep(600)
    assert (full("f") in ok(cloud, sheet())["serving"], cloud.writes) == (True, [])


def test_a_private_app_behind_a_listener_of_yours_keeps_the_name_and_fails_no_run(cloud, tmp_path):
    own = {"name": "own", "names": [full("f")]}
    inner = {"name": "inner", "resource_group": "prod", "internal": True, "certificates": [own]}
    app = {"name": "behind", "resource_group": "prod", "environment": "inner"}
    app["domains"] = [{"name": full("f"), "certificate": "own"}]
    cloud.load({"container_apps": {"environments": [inner], "apps": [app]}})
    assert not ok(cloud, sheet() + "\n,prod,behind,container_apps")["changed"]
    assert "The container app prod/behind was left out" in export(cloud, tmp_path / "list.csv")


@pytest.mark.parametrize(("held", "most"), [(0, 2), (8, 2), (59, 5), (100, 10), (10_000, 10)])
def test_a_tenth_of_the_names_may_go(held, most):
    assert default_max_removals(held) == most


HOSTS, NAMES = st.sampled_from("xyz"), st.sampled_from("abcdef")


@given(st.dictionaries(NAMES, HOSTS), st.fixed_dictionaries(dict.fromkeys("xyz", st.sets(NAMES))))
def test_each_held_name_stays_moves_or_goes(home, held):
    fronts = {
        host: SimpleNamespace(
            place=Place(Platform.APP_SERVICE, "s", "g", host), names=names, foreign=(), leftovers=list
        )
        for host, names in held.items()
    }
    whole = Whole(home, fronts)
    for host, names in held.items():
        for name in names:
            moves = name in home and host in whole.old_hosts(name, fronts[home[name]])
            assert [home.get(name) == host, moves, name in whole.leaving(host)].count(True) == 1


def test_only_a_name_with_an_own_certificate_may_be_behind_an_undeclared_proxy(cloud):
    cloud.load({"dns": {"example.net": ["cdn A 198.51.100.1"]}})
    for name, is_complete in (("a", True), ("bank", False)):
        record = {"name": full(name), "type": "CNAME", "value": "cdn.example.net"}
        cloud.ok("azure_dns_records", records=[record], overwrite=True)
        cloud.clock.sleep(600)
        result = ok(cloud, sheet(), variables={})
        assert (full(name) in result["serving"], result["complete"]) == (False, is_complete)


def test_removals_are_counted_over_the_whole_list_and_made_on_the_hosts_of_the_run(cloud):
    reason, message = refused(cloud, sheet(a=None, c=None, w=None), limit=["two"])
    assert (reason, "3 names" in message) == ("purge_refused", True)
    result = ok(cloud, sheet(a=None, b=TWO, c=None), limit=["one"])
    assert (result["removed"], result["complete"]) == ([full("a")], False)
    assert all(map(cloud.serves, map(full, "bc")))


def test_a_failure_is_charged_to_its_host_and_holds_up_no_other(cloud):
    result = run(cloud, sheet(c="prod,tow,container_apps", m=",stes,certificate_manager", n=PORTAL))
    assert {host: failure["reason"] for host, failure in result["failures"].items()} == dict.fromkeys(
        ("tow", "stes"), "not_found"
    )
    assert (result["added"], result["removed"], result["complete"]) == ([full("n")], [], False)


def test_a_row_may_be_in_another_subscription(cloud):
    other = "22222222-2222-2222-2222-222222222222"
    cloud.load({"app_service": {"apps": [{"name": "far", "resource_group": "web", "subscription": other}]}})
    text = f"domain,resource_group,app,platform,subscription\nn.example.com,web,far,app_service,{other}"
    assert ok(cloud, text)["added"] == [full("n")]
    assert {other in write["path"] for write in cloud.writes if "Microsoft.Web" in write["path"]} == {True}


def test_a_move_with_a_gap_is_refused_unless_it_is_asked_for(cloud):
    reason, message = refused(cloud, sheet(a=PORTAL))
    assert (reason, "dns_takeover: now" in message) == ("validation_unsupported", True)
    ok(cloud, sheet(a=PORTAL), variables=OUR_DNS | {"reconcile_dns_takeover": "now"})
    assert "a.example.com CNAME portal.azurewebsites.net." in cloud.state()["dns"]["example.com"]


def test_a_row_asks_for_acme_and_its_export_goes_on_renewing(cloud, tmp_path):
    assert refused(cloud, sheet(a=f"{ONE},acme"))[0] == "invalid_input"
    variables = OUR_DNS | {"reconcile_acme": SETTINGS | {"vault": "edge-certs"}}
    ok(cloud, sheet(a=f"{ONE},acme"), variables=variables)
    first = shown(cloud, full("a"))
    export(cloud, file := tmp_path / "list.csv")
    assert ok(cloud, file.read_text(), variables=variables)["ran"] == []
    cloud.load({"acme": {"renewal_windows": {full("a"): {"start_days": -2, "end_days": -1}}}})
    cloud.clock.sleep(DAY)
    assert ok(cloud, file.read_text(), variables=variables, check=True)["lines"][0].startswith("certificate a.example")
    cloud.load({"acme": {"defect": "wrong_key"}})
    assert list(run(cloud, file.read_text(), variables=variables)["failures"]) == ["one"]
    cloud.load({"acme": {"defect": "none"}})
    cloud.clock.sleep(7 * DAY)
    assert ok(cloud, file.read_text(), variables=variables)["ran"] == ["one"]
    assert shown(cloud, full("a")) not in (first, None)


def test_a_move_uses_acme_where_that_is_set(cloud):
    assert "_dnsauth" in ok(cloud, sheet(w=ONE), check=True)["lines"][0]
    variables = OUR_DNS | {"reconcile_acme": SETTINGS | {"vault": "edge-certs"}}
    assert "_dnsauth" not in ok(cloud, sheet(w=ONE), check=True, variables=variables)["lines"][0]
    with never_refused(cloud, full("w")):
        ok(cloud, sheet(w=ONE), variables=variables)
    assert len(at_authority(cloud, "certificates")) == 1


def test_a_roles_own_variable_wins():
    variables = {"reconcile_dns": "azure", "reconcile_wait": False, "gcp_certmap_https_dns": "gcp"}
    variables |= {"gcp_certmap_https_wait": "", "gcp_certmap_https_state": "absent", "reconcile_grant": True}
    assert role_options("gcp_certmap_https", variables, lambda value: value) == {"dns": "gcp", "wait": False}


@pytest.mark.parametrize("name", ["reconcile_approve", "reconcile_planfile", "reconcile_records_dir"])
def test_a_mistyped_variable_is_refused(name):
    refuse_slips(["reconcile_result", "reconcile_dns", "reconcile_every_night"])
    with pytest.raises(BadInput, match="Did you mean"):
        refuse_slips([name])


def test_a_blank_certificate_keeps_what_is_bound(cloud):
    ok(cloud, sheet(a=f"{ONE},wild"))
    assert cloud.writes
    assert (ok(cloud, sheet())["changed"], cloud.writes) == (False, [])


def test_a_blank_subscription_beside_its_id_is_the_same_app(cloud):
    own = cloud.world.environment()["AZURE_SUBSCRIPTION_ID"]
    fronts = {
        host: {"place": {"platform": "container_apps", "scope": scope, "group": "prod", "name": "one"}, "names": names}
        for host, scope, names in (("x", "", [full("a")]), ("y", own, [full("b"), full("bank")]))
    }
    assert cloud.ok("_reconcile_plan", fronts=fronts, settings={"x": {}, "y": {}})["work"] == {}


def test_a_name_keeps_its_answer_when_a_wildcard_leaves_another_host(cloud):
    ok(cloud, sheet(**{"*.example.com": f"{ONE},wild"}))
    vip = {"name": full("vip"), "certificate": "wild"}
    app = {"name": "three", "resource_group": "prod", "environment": "main", "domains": [vip]}
    cloud.load({"container_apps": {"apps": [app]}})
    assert cloud.serves(full("vip"))
    assert ok(cloud, sheet(vip="prod,three,container_apps"))["removed"] == ["*.example.com"]
    assert cloud.serves(full("vip"))


@pytest.mark.parametrize("front", [ONE, f"{PORTAL},{SECRET}", MAP])
def test_a_wildcard_that_has_left_the_list_outlasts_the_run_that_serves_its_names_anew(cloud, front):
    ok(cloud, sheet(**{"*.example.com": f"{ONE},wild"}))
    variables = OUR_DNS | {"reconcile_dns_takeover": "after_certificate"}
    plan = "".join(ok(cloud, sheet(vip=front), check=True, variables=variables)["lines"])
    assert "once these no longer need it: vip.example.com." in plan
    first = ok(cloud, sheet(vip=front), variables=variables)
    assert (first["added"], first["removed"], cloud.serves(full("other"))) == ([full("vip")], [], True)
    cloud.clock.sleep(DAY)
    assert ok(cloud, sheet(vip=front), variables=variables)["removed"] == ["*.example.com"]
    assert cloud.serves(full("vip"))


@pytest.mark.parametrize("goes_to", [None, f"{EDGE},{SECRET},10.0.2.4"])
def test_a_wildcard_stays_for_a_listed_name_that_cannot_leave_it_yet(cloud, goes_to):
    ok(cloud, sheet(**{"*.example.com": f"{ONE},wild"}))
    text = sheet(vip=PORTAL, **{"*.example.com": goes_to})
    for _day in range(3):
        assert run(cloud, text)["failure"]["reason"] == "points_elsewhere"
        cloud.clock.sleep(DAY)
        assert cloud.visit(full("vip")).body == b"container app one\n"


def test_a_name_that_has_no_address_keeps_no_wildcard(cloud):
    wild = {"name": "*.example.com", "certificate": "wild"}
    app = {"name": "old", "resource_group": "prod", "environment": "main", "domains": [wild]}
    cloud.load({"container_apps": {"apps": [app]}})
    assert ok(cloud, sheet(vip=TWO) + "\n,prod,old,container_apps")["removed"] == ["*.example.com"]


@pytest.mark.parametrize(
    ("status", "reason", "facts", "fails"),
    [
        ("waiting_for_dns", "txt_missing", "", False),
        ("waiting_for_dns", "txt_missing", "stored", True),
        ("waiting_for_dns", "points_elsewhere", "stored elsewhere", False),
        ("waiting_for_dns", "dns_lookup_failed", "stored", False),
        ("waiting_for_dns", "dns_lookup_failed", "unbound", False),
        ("waiting_for_dns", "dns_lookup_failed", "unbound stored", True),
        ("waiting_for_dns", "dns_lookup_failed", "unbound no-dns", True),
        ("waiting_for_dns", "dns_lookup_failed", "no-dns", False),
        ("failed", "caa_forbids", "", False),
        ("failed", "caa_forbids", "stored", True),
        ("failed", "caa_forbids", "stored serving", False),
        ("failed", "certificate_failed", "", True),
        ("failed", "certificate_failed", "serving", False),
        ("failed", "validation_unsupported", "serving asked", True),
        ("issuing", "certificate_pending", "", True),
        ("issuing", "certificate_pending", "hurried", False),
    ],
)
def test_what_fails_a_host(status, reason, facts, fails):
    def only_if(fact):
        return {"a.test": "own"} if fact in facts else {}

    entry = {"name": "a.test", "status": status, "reason": reason, "message": "Why."}
    result = {"failed": False, "domains": [entry], "serving": only_if("serving"), "elsewhere": only_if("elsewhere")}
    result |= {"unanswered_and_unbound": only_if("unbound"), "has_no_dns": "no-dns" in facts}
    host = Host([result], only_if("stored"), only_if("asked"), "hurried" not in facts)
    assert host.failure.get("reason") == (reason if fails else None)


@pytest.mark.parametrize("front", [ONE, PORTAL, MAP])
@pytest.mark.parametrize(("broken", "fails"), [("example.net", False), ("net", True)])
def test_a_new_name_that_dns_does_not_answer_for_fails_the_run_unless_its_zone_is_at_fault(cloud, front, broken, fails):
    cloud.world.service(PublicDns).broken.add(broken)
    result = run(cloud, sheet(**{"new.example.net": front}))
    assert (result["complete"], result["pending"]["new.example.net"]["reason"]) == (False, "dns_lookup_failed")
    assert result["failure"].get("reason") == ("dns_lookup_failed" if fails else None)
    assert ("this machine's DNS" in result["failure"].get("msg", "")) == fails


def test_names_that_are_bound_do_not_fail_a_run_that_has_no_dns(cloud):
    cloud.world.service(PublicDns).broken.add("com")
    assert (ok(cloud, sheet())["complete"], cloud.writes) == (False, [])


@pytest.mark.parametrize("has_proof", [False, True])
@pytest.mark.parametrize("home", ["old", "three"])
def test_a_name_keeps_its_answer_when_a_wildcard_moves_away(cloud, home, has_proof):
    wild, vip = ({"name": name, "certificate": "wild"} for name in ("*.example.com", full("vip")))
    app = {"resource_group": "prod", "environment": "main"}
    apps = [app | {"name": "old", "domains": [wild]}, app | {"name": "three", "domains": [vip]}]
    if home == "old":
        apps = [app | {"name": "old", "domains": [wild, vip]}]
    cloud.load({"container_apps": {"apps": apps}})
    cloud.ok("azure_dns_records", records=[{"name": "*.example.com", "type": "CNAME", "value": "old.main.test"}])
    if has_proof:  # which pins the name to the wildcard
        cloud.ok("azure_dns_records", records=[{"name": full("asuid.vip"), "type": "TXT", "value": VERIFICATION_ID}])
    cloud.clock.sleep(600)
    text = (
        sheet(vip=f"prod,{home},container_apps", **{"*.example.com": f"{EDGE},{SECRET},10.0.2.4:80"})
        + "\n,prod,old,container_apps"
    )
    assert ok(cloud, text, limit=["edge"], is_slice=True)["added"] == ["*.example.com"]
    cloud.clock.sleep(600)
    assert cloud.visit(full("vip")).body == f"container app {home}\n".encode()


@pytest.mark.parametrize(("name", "front"), [("a", ONE), ("w", PORTAL)])
def test_an_apps_row_may_give_a_secrets_url(cloud, name, front):
    before, text = shown(cloud, full(name)), sheet(**dict.fromkeys((name, "n"), f"{front},{SECRET}"))
    assert sorted(line.split()[0] for line in ok(cloud, text, check=True)["lines"][:-1]) == ["add", "certificate"]

    def still_served():
        assert cloud.serves(full(name))

    with cloud.watching(still_served):
        ok(cloud, text)
    assert shown(cloud, full(name)) == shown(cloud, full("n"))
    assert shown(cloud, full(name)) not in (before, None)
    variables = OUR_DNS | {"reconcile_acme": SETTINGS | {"vault": "edge-certs"}}
    for same in (text, sheet(n=front)):
        assert ok(cloud, same, variables=variables)["ran"] == []


@pytest.mark.parametrize("wrong", ["other", "missing"])
@pytest.mark.parametrize(("name", "front"), [("a", ONE), ("w", PORTAL)])
def test_a_secret_that_cannot_serve_a_name_is_not_bound(cloud, name, front, wrong):
    vault = {"name": "more", "resource_group": "prod", "certificates": {"other": ["example.org"]}}
    cloud.load({"key_vault": [vault | {"readers": [PRINCIPAL, WEB]}]})
    before = shown(cloud, full(name))
    failure = run(cloud, sheet(**{name: f"{front},{secret(wrong, 'more')}"}))["failure"]
    assert failure["reason"] == ("certificate_unusable" if wrong == "other" else "secret_unreadable")
    assert shown(cloud, full(name)) == before


def test_an_undo_changes_back_to_a_managed_certificate(cloud, tmp_path):
    before = [shown(cloud, full(name)) for name in "abw"]
    ok(cloud, sheet(a=f"{ONE},wild", b=f"{TWO},wild", w=f"{PORTAL},{SECRET}"), record_dir=str(tmp_path / "records"))
    assert not {shown(cloud, full(name)) for name in "abw"} & set(before)
    (record,) = (tmp_path / "records").iterdir()
    ok(cloud, record.read_text())
    assert [shown(cloud, full(name)) for name in "abw"] == before
    assert ok(cloud, record.read_text())["ran"] == []
    assert refused(cloud, sheet(bank=f"{ONE},managed"))[0] == "no_certificate"


@pytest.mark.parametrize("called", ["acme", "big-acme-2027"])
def test_a_customers_certificate_may_be_called_acme(cloud, tmp_path, called):
    own = {"name": called, "names": [full("z")]}
    environment = {"name": "far", "resource_group": "prod", "static_ip": "203.0.113.21", "certificates": [own]}
    environment["managed_certificates"] = [{"name": "z", "subject": full("z")}]
    app = {"name": "three", "resource_group": "prod", "environment": "far"}
    app["domains"] = [{"name": full("z"), "certificate": called}]
    cloud.load({"container_apps": {"environments": [environment], "apps": [app]}})
    cloud.ok("azure_dns_records", records=[{"name": full("z"), "type": "A", "value": "203.0.113.21"}])
    cloud.ok("azure_dns_records", records=[{"name": full("asuid.z"), "type": "TXT", "value": VERIFICATION_ID}])
    cloud.clock.sleep(600)
    export(cloud, file := tmp_path / "list.csv")
    variables = OUR_DNS | {"reconcile_acme": SETTINGS | {"vault": "edge-certs"}}
    assert ok(cloud, file.read_text(), variables=variables)["ran"] == []


def test_a_move_writes_to_no_host_that_limit_leaves_out(cloud):
    reason, message = refused(cloud, sheet(a=TWO), limit=["two"])
    assert (reason, "is to move from one, which --limit leaves out" in message) == ("invalid_input", True)
    moving = sheet(a=f"{EDGE},{SECRET},10.0.2.4:80")
    ok(cloud, moving, variables=OUR_DNS | {"reconcile_wait": False})
    cloud.clock.sleep(DAY)
    ok(cloud, moving, limit=["edge"])
    assert not [write for write in cloud.writes if "Microsoft.App" in write["path"]]
    ok(cloud, moving, limit=["edge", "one"])
    assert [write for write in cloud.writes if "Microsoft.App" in write["path"]]


def add_site(cloud, hosts="g", **options):
    site = {"name": "shop", "host_names": list(map(full, hosts)), "key_vault_secret_id": SECRET}
    site |= {"backend": {"addresses": ["10.0.2.4"], "port": 80}} | options
    result = run_role(cloud, "appgateway_https", resource_group="prod", gateway="edge", sites=[site], dns="azure")
    assert not result["failed"], result["msg"]


def test_a_move_that_takes_path_routes_with_it_needs_a_plan_that_says_so(cloud, tmp_path):
    add_site(cloud)
    moving, plan = sheet(g=f"{TWO},wild"), str(tmp_path / "plan.json")
    ok(cloud, moving, check=True, plan_file=plan)
    add_site(cloud, paths=[{"name": "api", "paths": ["/api/*"], "backend": {"addresses": ["10.0.2.4"], "port": 80}}])
    assert refused(cloud, moving)[0] == refused(cloud, moving, limit=["two"], is_slice=True)[0] == "purge_refused"
    assert refused(cloud, moving, approved=plan)[0] == "plan_changed"
    ok(cloud, moving, check=True, plan_file=plan)
    assert ok(cloud, moving, approved=plan)["added"] == [full("g")]


@pytest.mark.parametrize(
    ("held", "usual", "is_restored"),
    [
        ({"probe": {"path": "/up", "interval": 10}}, {"probe": {"path": "/up", "interval": "10"}}, True),
        ({"probe": {"path": "/up"}}, {"probe": {"path": "/health"}}, False),
        ({"probe": {"host": "inner.example.com"}}, {}, False),
        ({}, {"override_path": "/tenants/"}, False),
    ],
)
def test_a_site_that_would_come_back_otherwise_needs_a_plan(cloud, held, usual, is_restored):
    add_site(cloud, backend={"addresses": ["10.0.2.4"], "port": 80} | held)
    failure = run(cloud, sheet(), variables=OUR_DNS | {"reconcile_site": {"backend": usual}})["failure"]
    assert failure.get("reason") == (None if is_restored else "purge_refused")


@pytest.mark.parametrize(
    ("takes_all_http", "usual", "is_restored"),
    [
        (True, {}, True),
        (True, {"redirect_http": False}, False),
        (False, {}, False),
        (False, {"redirect_http": "no"}, False),
        (False, {"redirect_http": True}, True),
    ],
)
def test_a_redirect_that_a_new_site_would_get_too_needs_no_plan(make_cloud, takes_all_http, usual, is_restored):
    theirs = "{name: theirs, host_names: [f.example.com]}"
    cloud = make_cloud(SCENARIO.replace(theirs, theirs + ", {name: plain, https: false}" * takes_all_http))
    add_site(cloud, redirect_http=True)
    failure = run(cloud, sheet(), variables=OUR_DNS | {"reconcile_site": usual})["failure"]
    assert failure.get("reason") == (None if is_restored else "purge_refused")


def test_a_private_site_would_come_back_public_and_so_needs_a_plan(cloud):
    inner = {"name": "inner", "resource_group": "prod", "identity": "edge"}
    inner["properties"] = {
        "frontendIPConfigurations": [{"name": "private", "properties": {"privateIPAddress": "10.0.0.9"}}]
    }
    cloud.load({"application_gateways": [inner]})
    site = {"name": "shop", "host_names": [full("g")], "key_vault_secret_id": SECRET, "frontend": "private"}
    site["backend"] = {"addresses": ["10.0.2.4"], "port": 80}
    assert not run_role(cloud, "appgateway_https", resource_group="prod", gateway="inner", sites=[site])["failed"]
    assert "g.example.com (its choice of frontend)" in refused(cloud, sheet() + "\n,prod,inner,application_gateway")[1]


def test_a_new_backend_keeps_the_host_of_its_probe(cloud):
    add_site(cloud, backend={"addresses": ["10.0.2.4"], "port": 80, "probe": {"host": "inner.example.com"}})
    assert ok(cloud, sheet(g=f"{EDGE},,10.0.2.5"))["changed"]
    assert "inner.example.com" in json.dumps(edge(cloud))


def test_acme_in_a_gateways_row_is_never_passed_over(cloud):
    variables = OUR_DNS | {"reconcile_acme": SETTINGS | {"vault": "edge-certs"}}
    variables["reconcile_site"] = {"key_vault_secret_id": SECRET}
    ok(cloud, sheet(n=f"{EDGE},acme,10.0.2.4:80"), variables=variables)
    assert len(at_authority(cloud, "certificates")) == 1
    add_site(cloud, "gh")
    assert refused(cloud, sheet(n=EDGE, g=f"{EDGE},acme", h=EDGE), variables=variables)[0] == "invalid_input"


def test_a_site_is_renewed_while_one_of_its_names_moves_away(cloud):
    acme = SETTINGS | {"vault": "edge-certs"}
    site = {"name": "shop", "host_names": [full("g"), full("h")], "backend": {"addresses": ["10.0.2.4"], "port": 80}}
    run_role(cloud, "appgateway_https", resource_group="prod", gateway="edge", sites=[site], dns="azure", acme=acme)
    moving = sheet(g=EDGE, h=f"{TWO},wild")
    variables = OUR_DNS | {"reconcile_acme": acme, "reconcile_dns_takeover": "now", "reconcile_wait": False}
    for _run in range(2):  # the proof, and then the name and its record
        ok(cloud, moving, variables=variables)
        cloud.clock.sleep(120)
    assert (full("h") in json.dumps(edge(cloud)), cloud.visit(full("h")).body) == (True, b"container app two\n")
    cloud.load({"acme": {"renewal_windows": {full("g"): {"start_days": -2, "end_days": -1}}}})
    cloud.clock.sleep(DAY)
    result = ok(cloud, moving, variables=variables | {"reconcile_wait": True}, limit=["edge"])
    assert len(at_authority(cloud, "certificates")) == 2
    assert (full("h") in result["serving"], cloud.visit(full("h")).body) == (False, b"container app two\n")
    ok(cloud, moving, variables=variables)
    assert (full("h") in json.dumps(edge(cloud)), cloud.serves(full("g"))) == (False, True)


def test_a_result_that_lacks_the_live_name_of_a_refused_row_is_not_complete(cloud):
    result = run(cloud, sheet(bank=f"{ONE},managed"))
    assert (cloud.serves(full("bank")), full("bank") in result["serving"], result["complete"]) == (True, False, False)
