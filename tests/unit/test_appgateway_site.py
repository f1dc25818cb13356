import json

import pytest

from ansible_collections.lastmile.cloud.sandbox.services.azure.gateway import ApplicationGateways
from ansible_collections.lastmile.cloud.sandbox.web import Request
from tests.support.gateways import (
    ADDRESS,
    CONTOSO,
    EDGE,
    IPV6,
    access,
    change,
    children,
    edge,
    product,
    rival_write,
    scenario,
    secret,
    serving,
    site,
    two_products,
)

LOCKED = secret("two", "locked")
AFTER_A_FAILED_WRITE = [(), ("gateway_serves_failed_write",), ("gateway_rechecks_secrets",), ("gateway_normalises",)]


@pytest.fixture
def cloud(make_cloud):
    return make_cloud(scenario())


def ok(cloud, *sites, **options):
    return cloud.ok("appgateway_site", **EDGE, sites=list(sites), **options)


def fails(cloud, reason, *sites, **options):
    return cloud.fails("appgateway_site", reason, **EDGE, sites=list(sites), **options)


def answer(cloud, name, path="/"):
    return json.loads(cloud.visit(f"{name}.example.com", path).body)


def puts(cloud):
    return [request.json() for request in cloud.sent if request.method == "PUT"]


def ours(cloud):
    return {key for key in children(cloud) if "/lm1." in key}


@pytest.mark.parametrize("switches", [(), ("gateway_normalises",), ("azure_operations_forbidden",)])
def test_a_second_customer_with_two_products(make_cloud, switches):
    cloud = make_cloud(scenario(switches))
    original, first = edge(cloud), children(cloud)
    wanted = two_products(redirect_http=True)
    predicted = ok(cloud, wanted, check=True)
    assert predicted["changed"]
    assert not cloud.writes

    with serving(cloud, "contoso"):
        made = ok(cloud, wanted)
    assert len(cloud.writes) == 1
    assert (made["diff"], made["ready"], made["sites"][0]["status"]) == (predicted["diff"], ["fabrikam"], "live")
    assert first.items() <= children(cloud).items()
    assert answer(cloud, "fabrikam", "/shop/cart") == {
        "listener": "lm1.fabrikam.https",
        "backend": "https://10.0.2.5:443",
        "host": "fabrikam.example.com",
        "path": "/shop-v2/cart",
        "probe": "shop.example.net/health",
    }
    billing = answer(cloud, "fabrikam", "/billing/7")
    assert (billing["path"], billing["probe"]) == ("/billing-v2/7", "billing.example.net/health")
    assert answer(cloud, "fabrikam", "/other")["backend"] == "http://10.0.2.4:8080"
    moved = cloud.world.service(ApplicationGateways).plain_http(
        ADDRESS, Request("GET", "http://fabrikam.example.com/a?b")
    )
    assert (moved.status, moved.headers["Location"]) == (301, "https://fabrikam.example.com/a?b")

    assert not ok(cloud, wanted)["changed"]
    assert [entry["method"] for entry in cloud.requests] == ["GET"]
    with serving(cloud, "contoso"):
        assert ok(cloud, {"name": "Fabrikam"}, state="absent")["sites"][0]["status"] == "absent"
    assert edge(cloud) == original
    assert not ok(cloud, wanted, state="absent")["changed"]


def test_the_names_of_a_sites_parts_are_a_stored_format(cloud):
    ok(cloud, site(paths=[product("shop", "10.0.2.5")], redirect_http=True))
    assert ours(cloud) == {
        "sslCertificates/lm1.fabrikam.cert-4f220ce4",
        "frontendPorts/lm1.port-80",
        "httpListeners/lm1.fabrikam.https",
        "httpListeners/lm1.fabrikam.http",
        "requestRoutingRules/lm1.fabrikam.https",
        "requestRoutingRules/lm1.fabrikam.http",
        "redirectConfigurations/lm1.fabrikam.http",
        "urlPathMaps/lm1.fabrikam.paths",
        "backendAddressPools/lm1.fabrikam.default",
        "backendAddressPools/lm1.fabrikam.path-shop",
        "backendHttpSettingsCollection/lm1.fabrikam.default",
        "backendHttpSettingsCollection/lm1.fabrikam.path-shop",
        "probes/lm1.fabrikam.path-shop",
    }


def test_read_only_fields_are_not_sent_and_unknown_ones_are(make_cloud):
    novel = {"name": "x", "properties": {"backendAddresses": [], "novelty": {"type": "kept"}}}
    cloud = make_cloud(scenario(properties={"future": {"on": True}, "backendAddressPools": [novel]}, tags={"a": "b"}))
    ok(cloud, two_products())
    ok(cloud, site("northwind"))
    text = json.dumps(puts(cloud)[-1])
    for key in ("etag", "provisioningState", "operationalState", "publicCertData", "principalId", "resourceGuid"):
        assert f'"{key}"' not in text
    assert '"httpListeners": [{"id"' not in text
    assert (edge(cloud)["properties"]["future"], edge(cloud)["tags"]) == ({"on": True}, {"a": "b"})
    assert children(cloud)["backendAddressPools/x"] == novel["properties"]


def test_many_sites_are_one_write_and_the_one_past_the_limit_fails_alone(cloud):
    result = fails(cloud, "limit_reached", *(site(f"s{n}") for n in range(100)))
    assert len(cloud.writes) == 1
    assert [entry["status"] for entry in result["sites"]] == ["live"] * 99 + ["failed"]
    assert cloud.serves("s98.example.com")


def test_an_old_waf_lowers_the_limit(make_cloud):
    waf = {"enabled": True, "ruleSetType": "OWASP", "ruleSetVersion": "3.1"}
    cloud = make_cloud(scenario(tier="WAF_v2", properties={"webApplicationFirewallConfiguration": waf}))
    assert "is 40" in fails(cloud, "limit_reached", *(site(f"s{n}") for n in range(40)), check=True)["msg"]


def test_a_change_removes_what_is_no_longer_needed_and_an_omitted_option_changes_nothing(cloud):
    ok(cloud, site())
    plain = children(cloud)
    with serving(cloud, "contoso", "fabrikam"):
        ok(cloud, two_products(redirect_http=True))
        assert not ok(cloud, {"name": "fabrikam"})["changed"]
        ok(cloud, site(paths=[product("shop", "10.0.2.5")]))
        assert not any("billing" in key for key in ours(cloud))
        assert "httpListeners/lm1.fabrikam.http" in ours(cloud)
        ok(cloud, site(paths=[], redirect_http=False))
    assert children(cloud) == plain


def test_paths_alone_make_a_site(cloud):
    ok(cloud, two_products(backend=None))
    assert [cloud.visit("fabrikam.example.com", path).status for path in ("/shop/", "/")] == [200, 502]
    assert not ok(cloud, two_products(backend=None))["changed"]


def test_what_others_set_on_our_parts_survives_a_change(cloud):
    ok(cloud, two_products())
    policy = {"id": "/subscriptions/s/resourceGroups/prod/providers/Microsoft.Network/wafPolicies/strict"}

    def attach(properties, _id):
        properties["httpListeners"][-1]["properties"]["firewallPolicy"] = policy
        properties["urlPathMaps"][0]["properties"]["pathRules"][0]["properties"]["firewallPolicy"] = policy

    rival_write(cloud, attach)
    assert not ok(cloud, two_products())["changed"]
    ok(cloud, site(host_names=["new.example.com"], paths=[{**product("shop", "10.0.2.5"), "paths": ["/store/*"]}]))
    assert children(cloud)["httpListeners/lm1.fabrikam.https"]["firewallPolicy"] == policy
    assert children(cloud)["urlPathMaps/lm1.fabrikam.paths"]["pathRules"][0]["properties"]["firewallPolicy"] == policy


def test_a_site_claims_only_its_own_parts(make_cloud):
    lookalikes = [{"name": name} for name in ("lm1.a.backup", "lm2.a.default", "a.default")]
    cloud = make_cloud(scenario(properties={"backendAddressPools": lookalikes}))
    names = ("a-b", "a.b", "a.https", "a.path-x")
    ok(cloud, *(site(name, host_names=[f"h{n}.example.com"], redirect_http=True) for n, name in enumerate(names)))
    others = children(cloud)
    ok(cloud, site("a", redirect_http=True))
    ok(cloud, site("a"), state="absent")
    assert children(cloud) == others


def test_a_part_that_another_customer_uses_stays(cloud):
    ok(cloud, site())

    def borrow(properties, gateway_id):
        link = {"id": f"{gateway_id}/backendAddressPools/lm1.fabrikam.default"}
        properties["requestRoutingRules"][0]["properties"]["backendAddressPool"] = link

    rival_write(cloud, borrow)
    with serving(cloud, "contoso"):
        assert "contoso-rule uses it" in ok(cloud, site(), state="absent")["warnings"][0]
    assert ours(cloud) == {"backendAddressPools/lm1.fabrikam.default"}


def test_a_listener_that_another_redirects_to_is_not_removed(cloud):
    ok(cloud, site())

    def redirect(properties, gateway_id):
        target = {"id": f"{gateway_id}/httpListeners/lm1.fabrikam.https"}
        properties["redirectConfigurations"].append({"name": "theirs", "properties": {"targetListener": target}})

    rival_write(cloud, redirect)
    assert "theirs" in fails(cloud, "listener_in_use", site(), state="absent")["msg"]
    assert not cloud.writes


def test_a_name_moves_between_sites_in_one_write(cloud):
    ok(cloud, site("a", host_names=["a.example.com", "x.example.com"]))
    with serving(cloud, "x"):
        ok(cloud, site("b", host_names=["x.example.com"]), site("a"))
    assert (len(cloud.writes), answer(cloud, "x")["listener"]) == (1, "lm1.b.https")


def test_a_name_stays_where_it_is_when_the_site_that_should_take_it_fails(make_cloud):
    cloud = make_cloud(scenario(["gateway_serves_failed_write"]))
    ok(cloud, site("a", host_names=["a.example.com", "x.example.com"]))
    before, taker = edge(cloud), site("b", host_names=["x.example.com"], key_vault_secret_id=LOCKED)
    with serving(cloud, "x"):
        result = ok(cloud, site("a"), taker, on_unready="report")
    assert [entry["reason"] for entry in result["sites"]] == ["handover_blocked", "secret_unreadable"]
    assert (result["ready"], edge(cloud)) == ([], before)


def test_a_private_frontend(make_cloud):
    inside = {"name": "Inside", "properties": {"privateIPAddress": "10.0.0.9"}}
    cloud = make_cloud(scenario(properties={"frontendIPConfigurations": [inside]}))
    ok(cloud, site(frontend="inside"), site("b"))
    assert not ok(cloud, site())["changed"]
    assert cloud.world.site("fabrikam.example.com", via="10.0.0.9")
    assert [cloud.serves(f"{name}.example.com") for name in ("fabrikam", "b")] == [False, True]


def test_input_as_people_type_it(cloud):
    ok(cloud, site(host_names=["fabrikam.example.com", "xn--bcher-kva.example.com"]))
    typed = {
        "name": " Fabrikam ",
        "host_names": "B\u00fccher.example.com.; https://FABRIKAM.example.com/\n",
        "key_vault_secret_id": " https://CERTS.vault.azure.net:443/certificates/One/ ",
        "backend": {"addresses": " 10.0.2.4, ", "port": "8080", "protocol": "HTTP", "host_name": ""},
    }
    assert not ok(cloud, typed, typed)["changed"]


def test_a_secret_renews_by_itself_unless_a_version_is_given(cloud):
    version = cloud.state()["key_vault"]["certs"]["secrets"]["one"][0]
    as_certificate = "https://certs.vault.azure.net/certificates/one"
    result = ok(
        cloud,
        site("a", key_vault_secret_id=as_certificate),
        site("b", key_vault_secret_id=f"{as_certificate}/{version}"),
    )
    assert [entry["key_vault_secret_id"] for entry in result["sites"]] == [secret("one"), f"{secret('one')}/{version}"]
    assert "will not renew" in result["warnings"][0]
    old = cloud.world.site("a.example.com").certificate
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", "certificates": {"one": ["*.example.com"]}}]})
    cloud.clock.sleep(4 * 3600)
    assert [cloud.world.site(f"{name}.example.com").certificate is old for name in "ab"] == [False, True]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"name": "a/b"}, "a name is"),
        ({"host_names": []}, "1 to 5"),
        ({"host_names": [f"h{n}.example.com" for n in range(6)]}, "1 to 5"),
        ({"key_vault_secret_id": "hunter2"}, "not the URL"),
        ({"priority": 0}, "1 to 20000"),
        ({"backend": {"addresses": ["10.0.0.1:80"]}}, "no port"),
        ({"backend": {"addresses": ["10.0.0.1"], "protocol": "ftp"}}, "http or https"),
        ({"backend": {"addresses": ["10.0.0.1"], "probe": {"threshold": 21}}}, "1 to 20"),
        ({"backend": {"addresses": ["10.0.0.1"], "override_path": "v2"}}, "start with /"),
        ({"paths": [{**product("a", "10.0.0.1"), "paths": ["/a/*/b"]}]}, "only at its end"),
        ({"paths": [product("a", "10.0.0.1")] * 2}, "twice"),
        ({"paths": [product("a", "10.0.0.1"), {**product("b", "10.0.0.1"), "paths": ["/A/b/*"]}]}, "no traffic"),
        ({"backend": {"addresses": ["10.0.0.1"], "probe": {"interval": 5, "timeout": 6}}}, "its interval"),
        ({"name": "good"}, "twice"),
        ({"backend": {"addresses": ["https://a.example.com"], "protocol": "http"}}, "both http and https"),
        ({"backend": {"addresses": ["https://a.example.com", "http://b.example.com"]}}, "both http and https"),
        ({"backend": {"addresses": ["https://a.example.com/api"]}}, "no port or path"),
        ({"backend": {"addresses": ["10.0.0.1"], "probe": {"status_codes": ["399-200"]}}}, "codes or ranges"),
        ({"backend": {"addresses": ["10.0.0.1"], "probe": {"status_codes": ["2xx"]}}}, "codes or ranges"),
        ({"frontend": "a, b, c"}, "one or two"),
    ],
)
def test_bad_input_is_refused_before_any_request(cloud, wrong, words):
    message = fails(cloud, "invalid_input", site("good"), {**site(), **wrong})["msg"]
    assert words in message
    assert "hunter2" not in message
    assert not cloud.requests


@pytest.mark.parametrize(
    ("gateway", "options", "reason", "words"),
    [
        ({}, {"host_names": ["Contoso.example.com"]}, "host_name_taken", "contoso-listener"),
        ({"identity": ""}, {}, "no_identity", "user-assigned"),
        ({"tier": "WAF"}, {}, "v1_sku", "WAF_v2"),
        ({"stopped": True}, {}, "gateway_stopped", "allow_start"),
        ({"tags": {"managed-by-k8s-ingress": "1.7"}}, {}, "ingress_controller", "allow_ingress_controller"),
        ({}, {"priority": 100}, "priority_taken", "contoso-rule"),
        ({"customers": [{"name": "all"}]}, {"priority": 200}, "priority_shadowed", "all-listener"),
        ({}, {"priority": 5, "host_names": ["*.example.com"]}, "priority_shadowed", "contoso-listener"),
        ({"customers": [{"name": "all", "priority": 1}]}, {}, "no_free_priority", "below 1"),
        ({"customers": [{"name": "plain", "https": False, "port": 443}]}, {}, "port_in_use", "plain-listener"),
        ({"ipv6_address": IPV6}, {"frontend": "six"}, "frontend_unclear", "public, public-v6"),
        ({"tier": "Basic"}, {"backend": {"addresses": [f"10.0.0.{n}" for n in range(6)]}}, "limit_reached", "Basic"),
        ({"tier": "Basic"}, {"paths": [product(name, "10.0.0.1") for name in "abcd"]}, "limit_reached", "6 backend"),
        ({}, {"key_vault_secret_id": ""}, "incomplete_site", "key_vault_secret_id"),
    ],
)
@pytest.mark.parametrize("check", [False, True])
def test_refused_before_writing(make_cloud, gateway, options, reason, words, check):
    cloud = make_cloud(scenario(**gateway))
    result = fails(cloud, reason, site(**options), check=check)
    assert words in result["msg"]
    assert (result["changed"], cloud.writes) == (False, [])


def test_the_two_opt_ins(make_cloud):
    cloud = make_cloud(scenario(stopped=True, tags={"ingress-for-aks-cluster-id": "x"}))
    ok(cloud, site(), allow_start=True, allow_ingress_controller=True)
    assert cloud.serves("fabrikam.example.com")
    change(cloud, stopped=True)
    fails(cloud, "gateway_stopped", site(), allow_start=True)
    assert not cloud.writes


def test_priorities_give_every_site_its_traffic_and_stay(make_cloud):
    customers = [{**CONTOSO, "priority": 40}, {"name": "all", "priority": 100}]
    cloud = make_cloud(scenario(customers=customers))
    sites = [site("a"), site("wild", host_names=["*.example.com"]), site("b"), site("c", priority=50)]
    first = ok(cloud, *sites)["sites"]
    listeners = [answer(cloud, name)["listener"] for name in ("contoso", "a", "b", "c", "other")]
    assert listeners == ["contoso-listener", "lm1.a.https", "lm1.b.https", "lm1.c.https", "lm1.wild.https"]
    ok(cloud, sites[0], state="absent")
    assert ok(cloud, *sites[1:])["sites"] == first[1:]
    assert not cloud.writes


def test_a_new_secret_is_proved_unused_before_the_listener_moves(cloud):
    ok(cloud, site())
    with serving(cloud, "contoso", "fabrikam"):
        ok(cloud, {"name": "fabrikam", "key_vault_secret_id": secret("two")})
    before, proof, moved = (body["properties"] for body in puts(cloud))
    links = [[each["properties"]["sslCertificate"] for each in body["httpListeners"]] for body in (before, proof)]
    assert links[0] == links[1][:-1]
    assert proof["httpListeners"][-1]["properties"]["hostNames"][0].endswith(".invalid")
    secrets = [[c["properties"].get("keyVaultSecretId") for c in body["sslCertificates"]] for body in (proof, moved)]
    assert secrets == [[None, secret("one"), secret("two")], [None, secret("two")]]

    ok(cloud, site("b", key_vault_secret_id=secret("three")))
    ok(cloud, site(key_vault_secret_id=secret("three")))
    assert len(cloud.writes) == 1, "a secret that the gateway already reads needs no proof"


@pytest.mark.parametrize("switches", AFTER_A_FAILED_WRITE)
@pytest.mark.parametrize("name", ["fabrikam", "new"])
def test_an_unreadable_secret_is_undone_and_holds_up_no_other_site(make_cloud, switches, name):
    cloud = make_cloud(scenario(switches))
    ok(cloud, site())
    before = children(cloud)
    with serving(cloud, "contoso", "fabrikam"):
        result = fails(cloud, "secret_unreadable", site(name, key_vault_secret_id=LOCKED), site("good"))
    assert "ApplicationGatewayKeyVaultSecretAccessDenied" in result["msg"]
    assert [entry["status"] for entry in result["sites"]] == ["failed", "live"]
    assert {key: value for key, value in children(cloud).items() if ".good." not in key} == before
    assert all(".good." in key for key in result["diff"]["after"])
    assert edge(cloud)["provisioningState"] == "Succeeded"


@pytest.mark.parametrize("switch", ["gateway_error_names_no_secret", "azure_operations_forbidden"])
def test_a_failure_that_names_no_secret_is_undone_whole(make_cloud, switch):
    cloud = make_cloud(scenario([switch]))
    ok(cloud, two_products())
    before = children(cloud)
    changed = site(paths=[], host_names=["fabrikam.example.com", "x.example.com"])
    result = fails(cloud, "gateway_failed", changed, site("new", key_vault_secret_id=LOCKED))
    assert "undone" in result["msg"]
    assert ("SecretAccessDenied" in result["msg"]) == (switch == "gateway_error_names_no_secret")
    assert (children(cloud), edge(cloud)["provisioningState"]) == (before, "Succeeded")


def test_many_bad_secrets_do_not_fail_the_gateway_over_and_over(cloud):
    before = edge(cloud)
    fails(cloud, "gateway_failed", *(site(f"s{n}", key_vault_secret_id=secret(f"none{n}")) for n in range(9)))
    assert (len(cloud.writes), edge(cloud)) == (6, before)


def test_a_refused_undo_is_said(cloud):
    cloud.fault(method="PUT", skip=1, status=403)
    message = fails(cloud, "undo_failed", site(key_vault_secret_id=LOCKED))["msg"]
    assert "SecretAccessDenied" in message
    assert "403" in message


def test_a_gateway_found_failed_is_never_fine(make_cloud):
    cloud = make_cloud(
        scenario(["gateway_rechecks_secrets"], customers=[{**CONTOSO, "secret_id": secret("one", "locked")}])
    )
    access(cloud, "locked", True)
    ok(cloud, site())
    access(cloud, "locked", False)
    change(cloud, failed=True)
    fails(cloud, "gateway_failed", site(), check=True)
    fails(cloud, "gateway_failed", site("none"), state="absent")
    assert not cloud.writes
    before = edge(cloud)
    for wanted in (site(), site("new")):
        assert secret("one", "locked") in fails(cloud, "gateway_failed", wanted, on_unready="report")["msg"]
        assert edge(cloud) == before

    access(cloud, "locked", True)
    assert ok(cloud, site())["changed"]
    assert edge(cloud)["provisioningState"] == "Succeeded"


def test_a_site_can_leave_a_secret_that_was_deleted(make_cloud):
    cloud = make_cloud(scenario(["gateway_rechecks_secrets"]))
    ok(cloud, site())
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", "deleted": ["one"]}]})
    ok(cloud, site(key_vault_secret_id=secret("two")))
    assert cloud.serves("fabrikam.example.com")


def test_a_missing_gateway_and_a_readers_rights(cloud):
    assert (
        "gateway nope"
        in cloud.fails("appgateway_site", "not_found", resource_group="prod", gateway="nope", sites=[])["msg"]
    )
    cloud.load({"switches": {"azure_reader": True}})
    ok(cloud, site(), check=True)
    assert not fails(cloud, "forbidden", site())["changed"]


@pytest.mark.parametrize(
    ("host", "visited", "probed"),
    [("new.example.com", "new", "new.example.com/"), ("*.example.com", "any", "lastmile-check.example.com/")],
)
def test_an_https_backend_with_no_name_is_probed_under_the_sites(cloud, host, visited, probed):
    wanted = site("new", host_names=[host], backend={"addresses": ["10.0.2.4"]})
    ok(cloud, wanted)
    assert answer(cloud, visited)["probe"] == probed
    assert not ok(cloud, wanted)["changed"]


@pytest.mark.parametrize(
    ("backend", "reached"),
    [
        ({"addresses": ["HTTPS://app.example.com/"], "port": 5001}, "https://app.example.com:5001"),
        ({"addresses": ["https://10.0.2.4", "10.0.2.5"], "port": 80}, "https://10.0.2.4:80"),
        ({"addresses": ["http://app.example.com"]}, "http://app.example.com:80"),
    ],
)
def test_the_scheme_of_an_address_is_the_protocol(cloud, backend, reached):
    ok(cloud, site(backend=backend))
    assert answer(cloud, "fabrikam")["backend"] == reached


def test_a_probe_may_take_other_statuses_for_healthy(make_cloud):
    cloud = make_cloud(scenario(probe_answers={"10.0.2.4": 401}))

    def probed(**probe):
        result = ok(cloud, site(backend={"addresses": ["10.0.2.4"], "probe": probe}))
        return result["changed"], cloud.serves("fabrikam.example.com")

    assert probed() == (True, False)
    assert probed(status_codes=["200 - 399", 401]) == (True, True)
    assert probed(status_codes="401, 200-399") == probed() == (False, True)
    fails(cloud, "backend_unhealthy", site(backend={"addresses": ["10.0.2.4"], "probe": {"status_codes": []}}))
    assert probed() == (False, True)


def test_absent_with_host_names_removes_only_those(cloud):
    original = edge(cloud)
    ok(cloud, site(host_names=["a.example.com", "b.example.com"], redirect_http=True))
    with serving(cloud, "a"):
        result = ok(cloud, site(host_names=["B.example.com"]), state="absent")
        assert not ok(cloud, site(host_names=["b.example.com"]), state="absent")["changed"]
    assert (result["sites"][0]["host_names"], cloud.serves("b.example.com")) == (["a.example.com"], False)
    assert "stays for a.example.com" in result["warnings"][0]
    assert children(cloud)["httpListeners/lm1.fabrikam.http"]["hostNames"] == ["a.example.com"]
    ok(cloud, site(host_names=["a.example.com", "b.example.com"]), state="absent")
    assert edge(cloud) == original


@pytest.mark.parametrize(
    ("state", "options"),
    [
        *(("absent", {"host_names": blank}) for blank in (None, "", [], [" "], [None])),
        *(("absent", {"paths": paths}) for paths in (None, "", [], [product("shop", "10.0.2.5")])),
        ("present", {"host_names": ["fabrikam.example.com", None]}),
        ("present", {"backend": {"addresses": ["10.0.2.4", None]}}),
        *(("present", {"paths": paths}) for paths in ("", [None], [product("shop", "10.0.2.5"), None])),
    ],
)
def test_doubt_removes_nothing(cloud, state, options):
    result = cloud.run("appgateway_site", **EDGE, sites=[{"name": "fabrikam", **options}], state=state)
    assert (result["failed"], cloud.requests) == (True, [])


@pytest.mark.parametrize("switches", [(), ("gateway_normalises",)])
def test_a_new_site_listens_on_ipv4_and_ipv6(make_cloud, switches):
    cloud = make_cloud(scenario(switches, ipv6_address=IPV6))
    original, wanted = edge(cloud), two_products(redirect_http=True, priority=500)
    ok(cloud, wanted)
    assert {key.partition("/")[2] for key in ours(cloud) if key.startswith("httpListeners")} == {
        f"lm1.fabrikam.{part}" for part in ("https", "http", "https-2", "http-2")
    }
    shop = cloud.world.site("fabrikam.example.com", via=IPV6).respond(
        Request("GET", "https://fabrikam.example.com/shop/")
    )
    assert (json.loads(shop.body)["path"], sorted(set(cloud.visited))) == ("/shop-v2/", [IPV6, ADDRESS])
    assert not ok(cloud, wanted)["changed"]
    ok(cloud, {"name": "fabrikam", "frontend": "public-v6"})
    assert [key for key in ours(cloud) if key.endswith("-2")] == []
    ok(cloud, wanted, state="absent")
    assert edge(cloud) == original


def test_a_site_gains_a_frontend_only_when_asked_and_keeps_its_waf_policy_there(make_cloud):
    cloud, policy = make_cloud(scenario(ipv6_address=IPV6)), {"id": "/subscriptions/s/wafPolicies/strict"}
    ok(cloud, site(frontend="public"))
    rival_write(cloud, lambda held, _id: held["httpListeners"][-1]["properties"].update(firewallPolicy=policy))
    assert not ok(cloud, site())["changed"]
    assert len(ok(cloud, site(frontend="Public-v6, public"))["diff"]["after"]) == 2
    assert children(cloud)["httpListeners/lm1.fabrikam.https-2"]["firewallPolicy"] == policy


@pytest.mark.parametrize(
    ("switches", "options", "version", "kept"),
    [
        ((), {}, "2026-05-01", True),
        ((), {"api_version": "2025-07-01"}, "2025-07-01", False),
        (("gateway_lacks_2026_api",), {}, "2025-07-01", False),
    ],
)
def test_the_api_version(make_cloud, switches, options, version, kept):
    cloud = make_cloud(scenario(switches, properties={"reservedCapacity": 4}))
    ok(cloud, site(), **options)
    assert [request.query["api-version"] for request in cloud.sent if request.method == "PUT"] == [version]
    assert ("reservedCapacity" in edge(cloud)["properties"]) == kept


def test_an_api_version_that_the_cloud_lacks(make_cloud):
    cloud = make_cloud(scenario(["gateway_lacks_2026_api"]))
    assert "Set api_version" in fails(cloud, "cloud_refused", site(), api_version="2026-01-01")["msg"]
    fails(cloud, "invalid_input", site(), api_version="latest")


def test_a_write_may_take_twenty_minutes(cloud):
    cloud.load({"delays": {"gateway_write": 1200}})
    assert ok(cloud, site())["ready"] == ["fabrikam"]


WRONG = secret("wrong")


def test_a_wrong_certificate_never_reaches_a_name_that_is_served(cloud):
    ok(cloud, site(), site("wild", host_names=["*.example.com"]))
    before = children(cloud)
    with serving(cloud, "fabrikam", "new"):
        for name in ("fabrikam", "new"):
            result = fails(cloud, "certificate_mismatch", site(name, key_vault_secret_id=WRONG), site("good"))
            assert (result["ready"], "other.example.org" in result["msg"]) == (["good"], True)
    assert {key: value for key, value in children(cloud).items() if ".good." not in key} == before


def test_a_new_site_with_a_wrong_certificate_is_taken_back_so_that_a_rerun_fails_too(cloud):
    for _run in range(2):
        result = fails(cloud, "certificate_mismatch", site(key_vault_secret_id=WRONG), site("good"))
        assert (result["ready"], cloud.serves("good.example.com")) == (["good"], True)
        assert all(".good." in key for key in ours(cloud))


def test_with_no_room_for_a_proof_listener_a_wrong_certificate_is_taken_back(make_cloud):
    cloud = make_cloud(scenario(tier="Basic"))
    ok(cloud, *(site(name) for name in "abcd"))
    before = children(cloud)
    fails(cloud, "certificate_mismatch", site("a", key_vault_secret_id=WRONG))
    assert (children(cloud), cloud.serves("a.example.com")) == (before, True)


def test_a_certificate_that_has_just_gained_a_name_is_not_judged_by_its_old_version(cloud):
    ok(cloud, site(), site("other", host_names=["other.example.org"], key_vault_secret_id=WRONG))
    both = {"wrong": ["other.example.org", "fabrikam.example.com"]}
    cloud.load({"key_vault": [{"name": "certs", "resource_group": "prod", "certificates": both}]})
    with serving(cloud, "fabrikam"):
        ok(cloud, site(key_vault_secret_id=WRONG))
    assert not any("proof" in key for key in ours(cloud))


def test_a_gateway_that_cannot_be_visited_gets_a_warning(cloud):
    cloud.fault(path="publicIPAddresses", status=403, times=-1)
    assert "could not be checked" in ok(cloud, site())["warnings"][0]
    assert ok(cloud, site(key_vault_secret_id=WRONG), visit=False)["warnings"] == cloud.visited == []


def load_untrusted(cloud):
    vault = {"name": "certs", "resource_group": "prod", "trusted": False, "certificates": {"odd": ["*.example.com"]}}
    cloud.load({"key_vault": [vault]})
    return secret("odd")


def test_an_untrusted_certificate_replaces_a_trusted_one_only_when_allowed(cloud):
    ok(cloud, site())
    before, wanted = children(cloud), site(key_vault_secret_id=load_untrusted(cloud))
    trusted = cloud.world.site("fabrikam.example.com").certificate

    def is_still_shown():
        assert cloud.world.site("fabrikam.example.com").certificate.cert_chain_pems[0] is trusted.cert_chain_pems[0]

    with cloud.watching(is_still_shown):
        fails(cloud, "certificate_untrusted", wanted)
    assert children(cloud) == before
    assert ok(cloud, wanted, allow_untrusted=True)["sites"][0]["key_vault_secret_id"] == secret("odd")
    assert "does not trust" in ok(cloud, site("new", key_vault_secret_id=secret("odd")))["warnings"][0]


@pytest.mark.parametrize(("name", "reason"), [("odd", "certificate_untrusted"), ("wrong", "certificate_mismatch")])
def test_a_listener_for_every_name_keeps_the_names_of_its_certificate(make_cloud, name, reason):
    cloud = make_cloud(scenario(customers=[{"name": "all", "secret_id": secret("one")}]))
    load_untrusted(cloud)
    before = children(cloud)

    def repoint(to):
        return cloud.run("appgateway_kv_cert", **EDGE, certificates=[{"name": "all-cert", "key_vault_secret_id": to}])

    with serving(cloud, "any"):
        assert (repoint(secret(name))["reason"], children(cloud)) == (reason, before)
        assert repoint(secret("two"))["ready"] == ["all-cert"]


@pytest.mark.parametrize(
    "worse", [{"backend": {"addresses": ["10.0.2.44"], "port": 80}}, {"paths": [product("shop", "10.0.2.44")]}]
)
def test_a_change_that_gives_502_is_put_back_however_short_the_timeout(make_cloud, worse):
    cloud = make_cloud(scenario(backends_down=["10.0.2.44"]))
    ok(cloud, site())
    before = children(cloud)
    cloud.load({"delays": {"gateway_write": 300}})
    fails(cloud, "backend_unhealthy", site(**worse), wait_timeout=5)
    assert children(cloud) == before


def test_a_backend_has_some_rounds_of_its_probe_to_prove_healthy(make_cloud):
    cloud = make_cloud({**scenario(backends_down=["10.0.2.44"]), "delays": {"gateway_write": 3}})
    ok(cloud, site())
    cloud.world.later(90, lambda: change(cloud, backends_down=[]))
    ok(cloud, site(backend={"addresses": ["10.0.2.44"], "port": 80}))
    assert answer(cloud, "fabrikam")["backend"] == "http://10.0.2.44:80"


def test_absent_fails_for_a_name_that_another_listener_serves(cloud):
    assert "contoso-listener" in fails(cloud, "host_name_taken", site("contoso"), state="absent")["msg"]
    assert not cloud.writes
