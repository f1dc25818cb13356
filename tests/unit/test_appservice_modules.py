import base64
import itertools
import json

import pytest

from ansible_collections.lastmile.cloud.plugins.module_utils._azure.appservice.model import Certificate
from ansible_collections.lastmile.cloud.plugins.module_utils._x509 import load_pem
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service import AppService
from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL
from tests.support.app_service import (
    ADDRESS,
    APEX,
    APP,
    FQDN,
    NEIGHBOUR,
    PROOF,
    SHOP,
    WEB,
    WWW,
    add_app,
    bindings,
    certificates,
    pem,
    role,
    scenario,
    stored,
    up,
    web_writes,
)

A, B = "https://a.example", "https://b.example"
READY = (f"www CNAME {FQDN}", f"asuid.www {PROOF}")
DOMAIN, MANAGED, OWN = "appservice_custom_domain", "appservice_managed_cert", "appservice_certificate"
VAULT_URL = "https://certs.vault.azure.net/certificates/"


def predict_do_repeat(cloud, module, **options):
    predicted = cloud.ok(module, check=True, **APP, **options)
    assert (predicted["changed"], cloud.writes) == (True, [])
    done = cloud.ok(module, **APP, **options)
    assert (done["changed"], done["diff"]) == (True, predicted["diff"])
    assert (cloud.ok(module, **APP, **options)["changed"], cloud.writes) == (False, [])
    return done


def serving_own(make_cloud, *switches):
    """The certificate `own` serves WWW on the app, and SHOP on another app's slot."""
    records = (f"www CNAME {FQDN}", "shop CNAME blog-next.azurewebsites.net")
    own = {"name": "own", "names": [WWW, SHOP]}
    cloud = make_cloud(scenario(*records, certificates=[own], domains={WWW: "own"}, switches=switches))
    add_app(cloud, "blog", slot="next", domains={SHOP: "own"})
    return cloud


@pytest.mark.parametrize("switches", [(), ["web_certificates_unlisted"]])
def test_the_modules_step_by_step(make_cloud, switches):
    cloud = make_cloud(scenario(*READY, switches=switches))

    def reason():
        return cloud.ok("appservice_domain_info", **APP, domains=[WWW])["domains"][0]["reason"]

    with up(cloud):
        assert reason() == "not_added"
        cloud.fails(MANAGED, "not_added", **APP, domains=[WWW])
        predict_do_repeat(cloud, DOMAIN, domains=[WWW])
        cloud.fails(DOMAIN, "no_certificate", **APP, domains=[WWW], state="bound")
        predict_do_repeat(cloud, MANAGED, domains=f"HTTPS://{WWW}/")
        assert reason() == "not_bound"
        assert predict_do_repeat(cloud, DOMAIN, domains=[WWW], state="bound")["ready"] == [WWW]
        assert (reason(), cloud.serves(WWW)) == ("ok", True)
        assert not cloud.ok(DOMAIN, **APP, domains=[WWW])["changed"]
        cloud.fails(MANAGED, "certificate_in_use", **APP, domains=[WWW], state="absent")
        predict_do_repeat(cloud, DOMAIN, domains=[WWW], state="absent")
        predict_do_repeat(cloud, MANAGED, domains=[WWW], state="absent")
    assert (list(bindings(cloud)), list(certificates(cloud))) == ([NEIGHBOUR], [NEIGHBOUR])


def test_a_reader_learns_the_records(make_cloud):
    cloud = make_cloud(scenario(switches=["azure_reader"]))
    info = cloud.ok("appservice_domain_info", **APP)
    assert (info["ready"], info["fqdn"], info["static_ip"]) == ([NEIGHBOUR], FQDN, ADDRESS)
    (apex,) = cloud.fails("appservice_domain_info", "txt_missing", **APP, domains=APEX, on_unready="fail")["domains"]
    assert [each["value"] for each in apex["records"]] == [info["verification_id"], ADDRESS]


def test_a_purge_waits_for_the_successor_and_one_bad_name_holds_up_no_other(make_cloud):
    cloud = make_cloud(scenario(*READY))
    result = cloud.fails(DOMAIN, "txt_missing", **APP, domains=[SHOP, WWW], purge=True)
    assert (result["ready"], "purge keeps" in result["warnings"][0]) == ([WWW], True)
    assert cloud.ok(MANAGED, **APP, domains=[WWW], wait=False)["domains"][0]["status"] == "issuing"
    assert not cloud.ok(DOMAIN, **APP, domains=[WWW], purge=True)["changed"]
    cloud.ok(DOMAIN, **APP, domains=[WWW], purge=True, purge_wait=False)
    assert list(bindings(cloud)) == [WWW]


def test_a_binding_that_azure_refuses_holds_up_no_other(make_cloud):
    cloud = make_cloud(scenario())
    cloud.load({"function_apps": [{"name": "orders", "resource_group": "web", "plan": "flex"}]})
    add_app(cloud, "orders", domains={WWW: "", SHOP: ""})
    flex = {**APP, "app": "orders"}  # there Azure does not say which names a certificate covers
    assert cloud.ok(OWN, **flex, name="own", pem=pem(cloud, WWW))["certificate"]["names"] == [WWW]
    result = cloud.fails(DOMAIN, "cloud_refused", **flex, domains=[SHOP, WWW], state="bound", certificate="own")
    assert (result["ready"], bindings(cloud, "web/orders")) == ([WWW], {WWW: "own", SHOP: None})


def test_upload_replace_and_delete(make_cloud):
    cloud = serving_own(make_cloud, "web_certificates_unlisted")
    cloud.load({"delays": {"web_front_end": 20}})
    cloud.world.service(AppService).find(WEB, "portal").names[WWW].state = "IpBasedEnabled"
    text = pem(cloud, f"*.{APEX}")
    content, password = load_pem(text, None).as_pfx()
    with up(cloud, WWW, SHOP):
        cloud.fails(OWN, "certificate_mismatch", **APP, name="own", pem=pem(cloud, WWW))
        cloud.fails(OWN, "certificate_expired", **APP, name="own", pem=pem(cloud, WWW, SHOP, days=-1))
        cloud.fails(OWN, "certificate_in_use", **APP, name="own", state="absent")
        cloud.fails(OWN, "invalid_input", **APP, name=NEIGHBOUR, state="absent")
        new = predict_do_repeat(cloud, OWN, name="own", pem=text)["certificate"]
        pfx = {"pfx": base64.b64encode(content).decode(), "certificate_password": password}
        assert not cloud.ok(OWN, **APP, name="own", **pfx)["changed"]
        assert not role(cloud, WWW, certificate="own")["changed"]
    (resource,) = certificates(cloud).keys() - {NEIGHBOUR}
    assert (new["name"], new["id"].endswith(resource), certificates(cloud)[resource]) == (
        "own",
        True,
        new["thumbprint"],
    )
    assert bindings(cloud)[WWW] == bindings(cloud, "web/blog/next")[SHOP] == resource
    assert cloud.world.service(AppService).find(WEB, "portal").names[WWW].state == "IpBasedEnabled"

    again = cloud.ok(OWN, **APP, name="other", pem=text)
    assert (again["changed"], again["certificate"]["name"], resource in again["warnings"][0]) == (False, resource, True)
    predict_do_repeat(cloud, OWN, name="spare", pem=pem(cloud, WWW))
    assert predict_do_repeat(cloud, OWN, name="spare", state="absent")["certificate"] is None
    assert role(cloud, WWW, certificate="spare")["reason"] == "certificate_not_found"


def test_a_replacement_killed_after_each_write(make_cloud):
    for writes in itertools.count(1):
        cloud = serving_own(make_cloud)
        text = pem(cloud, WWW, SHOP)
        with up(cloud, WWW, SHOP):
            with cloud.killed_after(writes) as killed:
                cloud.ok(OWN, **APP, name="own", pem=text)
            new = cloud.ok(OWN, **APP, name="own", pem=text)["certificate"]
        assert [each for name, each in certificates(cloud).items() if name != NEIGHBOUR] == [new["thumbprint"]]
        if not killed:
            break
    assert writes == 5


@pytest.mark.parametrize("switch", ["web_front_end_wrong", "web_front_end_stale"])
def test_the_old_certificate_stays_until_the_new_one_was_seen(make_cloud, switch):
    cloud = serving_own(make_cloud, switch)
    text = pem(cloud, WWW, SHOP)
    for _run in range(2):
        cloud.clock.sleep(10)
        result = cloud.run(OWN, **APP, name="own", pem=text, wait_timeout=2)
        assert result.get("reason") == ("certificate_mismatch" if switch.endswith("wrong") else None)
        assert result["failed"] or "earlier, valid certificate" in result["warnings"][0]
        assert ("own" in certificates(cloud), cloud.serves(WWW), cloud.serves(SHOP)) == (True, True, True)


def test_key_vault(make_cloud):
    cloud = serving_own(make_cloud)
    vault = {"name": "certs", "resource_group": "keys", "certificates": {"good": [WWW, SHOP], "wrong": [APEX]}}
    cloud.load({"key_vault": [vault]})
    with up(cloud, WWW, SHOP):
        denied = cloud.fails(OWN, "cloud_refused", **APP, name="own", key_vault_secret_id=VAULT_URL + "good")
        assert "Key Vault Certificate User" in denied["msg"]
        cloud.load({"key_vault": [{"name": "certs", "resource_group": "keys", "readers": [PRINCIPAL]}]})
        cloud.fails(OWN, "invalid_input", **APP, name="own", key_vault_secret_id=f"{VAULT_URL}good/{'a' * 32}")
        cloud.fails(OWN, "certificate_mismatch", **APP, name="own", key_vault_secret_id=VAULT_URL + "wrong")
        assert set(certificates(cloud)) == {NEIGHBOUR, "own"}
        predict_do_repeat(cloud, OWN, name="own", key_vault_secret_id=VAULT_URL + "good")
        cloud.world.service(AppService).renew(stored(cloud, "own"))
        assert not cloud.ok(OWN, **APP, name="own", key_vault_secret_id=VAULT_URL.upper() + "Good")["changed"]


def test_a_certificate_of_another_webspace_is_left_alone(make_cloud):
    cloud = make_cloud(scenario(certificates=[{"name": "own", "names": [WWW]}]))
    other = stored(cloud, "own")
    other.scope = other.scope.replace("EastUS", "WestEurope")
    cloud.ok(OWN, **APP, name="own", pem=pem(cloud, WWW))
    cloud.ok(OWN, **APP, name="own", state="absent")
    assert certificates(cloud)["own"] == other.thumbprint


def test_cors_changes_that_property_alone(make_cloud):
    cloud = make_cloud(scenario())

    def allowed(origin):
        return "Access-Control-Allow-Origin" in cloud.visit(NEIGHBOUR, headers={"Origin": origin}).headers

    wanted = {"allowed_origins": [A, "https://*.b.example"], "allow_credentials": True}
    made = predict_do_repeat(cloud, "appservice_cors", **wanted)
    assert (made["cors"], len(made["warnings"]), "own code" in made["warnings"][0]) == (wanted, 1, True)
    (patch,) = (json.loads(sent.body) for sent in cloud.sent if sent.method == "PATCH")
    assert patch == {"properties": {"cors": {"allowedOrigins": wanted["allowed_origins"], "supportCredentials": True}}}
    assert (allowed(A), allowed("https://x.b.example"), allowed(B)) == (True, True, False)
    cloud.fails("appservice_cors", "invalid_input", **APP, allowed_origins="*", purge_origins=False)
    for nothing in (None, " "):
        assert cloud.ok("appservice_cors", **APP, state="absent", allowed_origins=nothing)["cors"] == wanted
    assert predict_do_repeat(cloud, "appservice_cors", state="absent")["cors"] is None
    assert not allowed(A)


def test_cors_on_a_function_apps_slot(make_cloud):
    cloud = make_cloud({"function_apps": [{"name": "portal", "resource_group": "web", "slots": {"next": {}}}]})
    added = cloud.ok("appservice_cors", **APP, slot="next", allowed_origins=A, purge_origins=False)
    assert (added["cors"]["allowed_origins"], web_writes(cloud)) == (
        ["https://portal.azure.com", A],
        [("PATCH", "config")],
    )
    assert "portal.azure.com" in cloud.ok("appservice_cors", **APP, slot="next", allowed_origins=A)["warnings"][0]
    assert cloud.ok("appservice_cors", **APP, slot="Production")["cors"]["allowed_origins"] == [
        "https://portal.azure.com"
    ]


def test_cors_restarts_no_app_whose_reference_lives_on_its_cached_value(make_cloud):
    principal, vault = "55555555-5555-5555-5555-555555555555", {"name": "keys", "resource_group": "web"}
    settings = {"DB": "@Microsoft.KeyVault(VaultName=keys;SecretName=db)"}
    cloud = make_cloud({"key_vault": [vault | {"secrets": {"db": "1"}, "readers": [principal]}]})
    app = {"name": "portal", "resource_group": "web", "principal_id": principal, "settings": settings}
    cloud.load({"function_apps": [app]})
    assert cloud.ok("appservice_cors", **APP, allowed_origins=A)["changed"]
    cloud.load({"key_vault": [vault | {"revoked": [principal]}]})
    cloud.fails("appservice_cors", "reference_at_risk", **APP, allowed_origins=B)
    assert not cloud.writes


@pytest.mark.parametrize("text", ["2021-06-28T05:29:59+05:30", "2021-06-27T23:59:59.1234567Z", "2021-06-27T23:59:59"])
def test_dates(text):
    assert Certificate({"properties": {"expirationDate": text}}).expires.timestamp() == 1624838399
