"""The audit's modules in process. Only the handshakes use sockets, through the sandbox's proxy."""

import json

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._https import visit
from ansible_collections.lastmile.cloud.sandbox.server import serving
from ansible_collections.lastmile.cloud.sandbox.services.azure.container_apps import ContainerApps
from ansible_collections.lastmile.cloud.sandbox.services.internet import PublicDns
from tests.support import audit as scenarios
from tests.support.audit import FAULTS, HEALTHY, MARKER, audit, plant_all, told
from tests.support.targets.certmap import TARGET as MAPPED


@pytest.fixture
def cloud(make_cloud, monkeypatch):
    cloud = make_cloud({})
    for scenario in HEALTHY:
        cloud.load(scenario)
    with serving(cloud.world) as (_proxy, environment), pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield cloud


def test_a_healthy_cloud_has_no_findings_for_a_reader(cloud):
    cloud.load({"switches": {"azure_reader": True}})
    result = audit(cloud, read_values=False)
    assert (result["findings"], result["passed"]) == ([], True)
    assert {entry["method"] for entry in cloud.requests} == {"GET"}
    rows = {row["name"]: row for row in result["domains"]}
    assert {name: (row["days_left"], row["renews"]) for name, row in rows.items()} == {
        "shop.example.net": (141, True),
        "partner.example.net": (300, False),
        "static.example.net": (89, False),
        "contoso.example.com": (89, True),
        "store.example.dev": (59, True),
    }
    for row in rows.values():
        assert (row["status"], row["name_matches"], row["trusted"]) == ("ok", True, True)
        assert "lastmile.cloud sandbox" in row["issuer"]
    assert "function app prod/orders" in result["resources"]


def test_one_fault_of_each_kind_gives_exactly_those_findings(cloud, tmp_path):
    expected = plant_all(cloud.world)
    result = audit(cloud, report_dir=str(tmp_path / "new" / "folder"))
    assert told(result) == expected
    assert not result["passed"]
    assert all(finding["found"] and finding["cure"] for finding in result["findings"])
    ranks = [["critical", "warning", "unknown", "info"].index(each["severity"]) for each in result["findings"]]
    assert ranks == sorted(ranks)
    stored = json.loads((tmp_path / "new" / "folder" / "audit.json").read_text())
    assert (stored["format"], stored["findings"]) == (1, result["findings"])


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ({"fail_on": "critical"}, True),
        ({"fail_on": "warning"}, False),
        ({"fail_on": "never"}, True),
        ({"ignore": ["certificate_expiring"]}, True),
        ({"ignore": "x, Certificate_Expiring:LATE.example.net."}, True),
        ({"ignore": ["certificate_expiring:shop.example.net"]}, False),
        ({"min_days": 9}, True),
        ({"min_days": 10}, False),
    ],
)
def test_what_fails_the_play(cloud, options, passed):
    cloud.load(FAULTS["warning certificate_expiring late.example.net"])
    assert audit(cloud, **options)["passed"] == passed


@pytest.mark.parametrize(
    ("path", "subject"),
    [
        ("prod/providers/Microsoft.App/containerApps", "container apps"),
        ("managedCertificates", "its apps' names"),
        ("httpRouteConfigs", "its HTTP routes"),
        ("prod/providers/Microsoft.Network/applicationGateways", "gateways"),
        ("publicIPAddresses", "its names"),
        ("roleAssignments", "prod-vault"),
        ("configreferences", "its references"),
        ("appsettings/list", "secrets in plain text"),
        ("recordsets", "its records"),
        ("targetHttpsProxies", "certificates and proxies"),
        ("forwardingRules", "forwarding rules"),
        ("managedZones", "DNS zones"),
    ],
)
def test_what_may_not_be_read_is_unknown_and_the_rest_goes_on(cloud, path, subject):
    cloud.fault(path=path, status=403, times=-1)
    result = audit(cloud)
    assert (told(result), result["passed"]) == ([f"unknown not_checked {subject}"], False)
    assert result["domains"]


def test_a_wrong_group_and_dead_dns_are_unknown(cloud):
    cloud.world.service(PublicDns).broken.add("shop.example.net")
    assert told(audit(cloud, groups=["PROD", "porod"])) == [
        "unknown dns_lookup_failed shop.example.net",
        "unknown not_checked porod",
        "unknown unreachable shop.example.net",
    ]


def test_an_accepted_finding_does_not_make_its_name_fine(cloud):
    cloud.load(FAULTS["critical handshake_failed mute.example.net"])
    result = audit(cloud, ignore=["handshake_failed"])
    assert result["passed"]
    assert (result["domains"][0]["name"], result["domains"][0]["status"]) == ("mute.example.net", "ignored")


def test_a_project_without_cloud_dns(cloud):
    error = {"code": 403, "message": "Not enabled.", "errors": [{"reason": "accessNotConfigured"}]}
    cloud.fault(path="managedZones", status=403, body={"error": error})
    assert told(audit(cloud)) == []


def test_an_app_outside_the_audit_keeps_its_certificate_and_record(cloud):
    cloud.load(scenarios.app("theirs", resource_group="other"))
    cloud.load(
        {
            "azure_dns": [
                {
                    "name": "example.net",
                    "resource_group": "dns",
                    "delegated": False,
                    "records": [f"theirs CNAME theirs.{scenarios.DOMAIN}"],
                }
            ]
        }
    )
    result = audit(cloud)
    assert told(result) == []
    assert "theirs.example.net" not in json.dumps(result)


def test_wildcards_and_listeners_for_every_name(cloud):
    cloud.load(scenarios.wildcard_app())
    cloud.load(
        scenarios.gateway("any", "203.0.113.40", customers=[{"name": "any", "secret_id": f"{scenarios.SECRETS}/any"}])
    )
    cloud.load(scenarios.records("whatever A 203.0.113.40"))
    result = audit(cloud)
    assert told(result) == []
    matches = {row["name"]: (row["name_matches"], row["days_left"]) for row in result["domains"]}
    assert (matches["*.wild.example.net"], matches["*"]) == ((True, 89), (None, 89))


def test_a_private_app_that_cannot_be_reached_is_unknown(cloud):
    cloud.load(scenarios.app("inner", own={}, ingress={"external": False}))
    assert told(audit(cloud)) == ["unknown unreachable inner.example.net"]


def test_bad_input_and_credentials_end_the_audit(cloud, monkeypatch, tmp_path):
    cloud.fails("_audit_azure", "invalid_input", resource_groups=["/subscriptions/x/resourceGroups/prod"])
    cloud.fails("_audit_azure", "bad_credentials", resource_groups=["prod"], secret="wrong")
    cloud.fails("_audit_report", "invalid_input", resource_groups=[""], min_days=1, fail_on="info")
    (tmp_path / "file").touch()
    options = {"resource_groups": ["prod"], "min_days": 1, "fail_on": "info", "report_dir": str(tmp_path / "file")}
    cloud.fails("_audit_report", "report_not_written", **options)
    assert cloud.ok("_audit_report", check=True, **options)["outcome"]["files"] == {}


def test_a_proxys_password_is_sent_and_never_shown(cloud, monkeypatch):
    sent = []
    monkeypatch.setattr(visit.http.client.HTTPConnection, "set_tunnel", lambda _self, *given: sent.append(given))
    monkeypatch.setenv("https_proxy", visit.os.environ["https_proxy"].replace("//", "//me:p%40ss@"))
    visit._connect("shop.example.net", 443, 5).close()
    assert sent == [("shop.example.net", 443, {"proxy-authorization": "Basic bWU6cEBzcw=="})]
    monkeypatch.setenv("https_proxy", f"http://me:{MARKER}@127.0.0.1:port")
    site = {"name": "shop.example.net", "resource": "x", "renews": True}
    options = {"resource_groups": ["prod"], "min_days": 1, "fail_on": "info", "inventories": [{"sites": [site]}]}
    assert MARKER not in json.dumps(cloud.run("_audit_report", **options))


def test_an_unregistered_provider_is_not_registered(cloud):
    message = "The subscription is not registered to use namespace 'Microsoft.App'."
    error = {"code": "MissingSubscriptionRegistration", "message": message}
    cloud.fault(path="dns/providers/Microsoft.App/", status=409, body={"error": error})
    assert told(audit(cloud)) == ["unknown not_checked container apps"]


def test_a_self_managed_google_certificate_is_seen_at_its_proxy(cloud):
    bought = {"managed": False, "domains": ["bought.example.dev", "unused.example.dev"]}
    cloud.load(scenarios.load_balancer("bought", "203.0.113.90", certificate=bought))
    cloud.load(
        scenarios.load_balancer(
            "mail", "203.0.113.91", certificate={"managed": False, "days_left": 3}, kind="ssl", port=993
        )
        | {"google_dns": []}
    )
    assert told(audit(cloud)) == [
        "unknown unreachable mail.example.dev",
        "warning certificate_expiring mail.example.dev",
    ]


@pytest.mark.parametrize(
    ("address", "finding"), [("192.0.2.1", "info origin_untrusted"), ("192.0.2.8", "critical certificate_untrusted")]
)
def test_a_private_authority_matters_only_where_visitors_come(cloud, address, finding):
    cloud.load(
        {
            "dns": {"example.net": [f"a A {address}"]},
            "servers": [{"address": "192.0.2.8", "names": ["a.example.net"], "trusted": False}],
        }
    )
    site = {"name": "a.example.net", "resource": "x", "renews": False, "address": "192.0.2.8"}
    options = {"resource_groups": ["prod"], "min_days": 1, "fail_on": "info", "inventories": [{"sites": [site]}]}
    assert told(cloud.ok("_audit_report", **options)["outcome"]) == [f"{finding} a.example.net"]


@pytest.mark.parametrize("kind", ["settings", "connection_strings"])
def test_a_revoked_grant_behind_a_cached_reference(cloud, kind):
    vault = {"name": "old", "resource_group": "prod"}
    app = {"name": "cached", "resource_group": "prod", "principal_id": scenarios.ORDERS}
    cloud.load({"key_vault": [vault | {"secrets": {"db": MARKER}, "readers": [scenarios.ORDERS]}]})
    cloud.load({"function_apps": [app | {kind: {"DB": "@Microsoft.KeyVault(VaultName=old;SecretName=db)"}}]})
    assert told(audit(cloud)) == []
    cloud.load({"key_vault": [vault | {"revoked": [scenarios.ORDERS]}]})
    assert told(audit(cloud)) == [f"warning reference_at_risk {'connection string ' * (kind != 'settings')}DB"]


def test_a_secret_in_a_connection_string(cloud):
    app = {"name": "plain", "resource_group": "prod", "connection_strings": {"DB": f"Password={MARKER}"}}
    cloud.load({"function_apps": [app]})
    assert told(audit(cloud)) == ["warning plain_secret connection string DB"]


def test_a_managed_certificates_life_is_read_in_the_handshake(cloud):
    cloud.load(scenarios.app("brief"))
    (environment,) = cloud.world.service(ContainerApps).environments.values()
    certificate = next(each for each in environment.certificates.values() if each.name == "brief")
    certificate.leaf = cloud.world.issue("brief.example.net", days=15, backdated=30 * 86400)
    result = audit(cloud)
    assert told(result) == []
    assert [(row["days_left"], row["min_days"]) for row in result["domains"][:2]] == [(14, 11.25), (59, 21)]


def test_the_whole_subscription(cloud):
    cloud.load(scenarios.app("far", certificate={"days_left": 3}, resource_group="Else"))
    cloud.load(FAULTS["warning dangling_record dead.example.com"])
    cloud.load({"switches": {"azure_reader": True}})
    result = audit(cloud, groups=["*", "prod"], read_values=False)
    assert told(result) == ["warning certificate_expiring far.example.net", "warning dangling_record dead.example.com"]
    assert len(result["domains"]) == 6
    cloud.fails("_audit_azure", "invalid_input", resource_groups=["prod-*"])
    cloud.fails("_audit_gcp", "invalid_input", projects=["*"])


def test_a_subscription_in_which_nothing_is_seen_does_not_pass(make_cloud):
    assert told(audit(make_cloud({}), groups=["*"])) == ["unknown not_checked resource groups"]


def test_a_cdn_does_not_hide_a_managed_certificates_expiry(cloud):
    cloud.load(scenarios.app("acme", "acme A 192.0.2.2", certificate={"days_left": 3.5}))
    cloud.load({"servers": [{"address": "192.0.2.2", "names": ["acme.example.net"], "days_left": 80}]})
    result = audit(cloud)
    assert told(result) == [
        "warning certificate_expiring acme.example.net",
        "warning points_elsewhere acme.example.net",
    ]
    assert result["domains"][0]["days_left"] == 3


def test_an_origin_that_cannot_be_seen_is_unknown(cloud):
    site = {"name": "static.example.net", "resource": "x", "renews": True, "origin": "192.0.2.99"}
    options = {"resource_groups": ["prod"], "min_days": 1, "fail_on": "info", "inventories": [{"sites": [site]}]}
    assert told(cloud.ok("_audit_report", **options)["outcome"]) == ["unknown unreachable static.example.net"]


def test_one_name_puts_all_of_a_shared_google_certificate_at_risk(cloud):
    shared = {"domains": ["stays.example.dev", "left.example.dev"]}
    cloud.load(scenarios.load_balancer("stays", "203.0.113.85", "left A 192.0.2.2", shared))
    cloud.load({"servers": [{"address": "192.0.2.2", "names": ["left.example.dev"]}]})
    result = audit(cloud)
    assert told(result) == ["warning points_elsewhere left.example.dev", "warning renewal_blocked stays.example.dev"]
    assert "left.example.dev" in result["findings"][1]["found"]


@pytest.mark.parametrize(
    ("life", "days_left", "options", "expiring"),
    [
        (45, 11.5, {}, False),
        (45, 11.1, {}, True),
        (90, 20.5, {}, True),
        (45, 15, {"min_days": 20}, True),
        (45, 15, {"min_days": 21}, True),
        (45, 15, {"managed": False}, False),
        (45, 11.1, {"managed": False}, True),
        (6, 3, {}, False),
        (6, 3, {"managed": False}, True),
    ],
)
def test_a_short_lived_certificate_has_a_lower_limit(cloud, life, days_left, options, expiring):
    given = {"age": (life - days_left) * 86400, "days_left": days_left, "managed": options.get("managed", True)}
    cloud.load(scenarios.load_balancer("brief", "203.0.113.86", certificate=given))
    result = audit(cloud, min_days=options.get("min_days"))
    assert told(result) == ["warning certificate_expiring brief.example.dev"] * expiring


@pytest.mark.parametrize(
    ("records", "binding", "days_left", "findings"),
    [
        (["routed A 203.0.113.20"], "SniEnabled", 90, []),
        (["routed A 203.0.113.20"], "Auto", 3, ["warning certificate_expiring"]),
        (["routed A 203.0.113.20"], "Disabled", 90, ["critical not_bound"]),
        (["routed A 203.0.113.20", 'routed CAA 0 issue "pki.goog"'], "Auto", 90, ["warning caa_forbids"]),
        (["routed A 192.0.2.2"], "Auto", 3, ["warning certificate_expiring", "warning points_elsewhere"]),
    ],
)
def test_an_http_routes_name_and_certificate_are_known(cloud, records, binding, days_left, findings):
    name = "routed.example.com"
    held = {
        "managed_certificates": [{"name": "routed", "subject": name, "days_left": days_left}],
        "routes": [{"name": "paths", "domains": [{"name": name, "certificate": "routed", "binding": binding}]}],
    }
    cloud.load({"container_apps": {"environments": [scenarios.ENVIRONMENT | held]}} | scenarios.records(*records))
    cloud.load({"servers": [{"address": "192.0.2.2", "names": [name]}]})
    result = audit(cloud)
    assert told(result) == [f"{finding} {name}" for finding in findings]
    assert [row["resource"] for row in result["domains"] if row["name"] == name] == [
        "route paths of environment platform/main"
    ]


def test_a_certificate_map(cloud):
    cloud.load(MAPPED.scenario)
    result = audit(cloud)
    assert told(result) == []
    assert [row["name_matches"] for row in result["domains"] if row["name"] == "www.map.test"] == [True]
    cloud.load({"dns": {"map.test": ["_acme-challenge.www CNAME elsewhere.test"]}})
    assert told(audit(cloud)) == ["warning record_wrong www.map.test"]


def test_a_dual_stack_gateway_and_a_listener_that_a_killed_run_left(cloud):
    proof, secret = "lm1.proof-0123456789abcdef", f"{scenarios.SECRETS}/both"
    listener = {
        "protocol": "Https",
        "hostNames": ["proof-0123456789abcdef.lastmile.invalid"],
        "frontendIPConfiguration": {"id": "$id/frontendIPConfigurations/public"},
        "frontendPort": {"id": "$id/frontendPorts/left"},
        "sslCertificate": {"id": f"$id/sslCertificates/{proof}"},
    }
    second = listener | {
        "hostNames": ["both.example.com"],
        "frontendIPConfiguration": {"id": "$id/frontendIPConfigurations/public-v6"},
        "sslCertificate": {"id": "$id/sslCertificates/both-cert"},
    }
    left = {
        "sslCertificates": [{"name": proof, "properties": {"keyVaultSecretId": secret}}],
        "frontendPorts": [{"name": "left", "properties": {"port": 8443}}],
        "httpListeners": [{"name": proof, "properties": listener}, {"name": "both-v6", "properties": second}],
    }
    cloud.load(scenarios.gateway("both", "203.0.113.41", ipv6_address="2001:db8::41", properties=left))
    cloud.load(scenarios.records("both AAAA 2001:db8::41"))
    assert told(audit(cloud)) == [f"warning rotation_unfinished {proof}"]
