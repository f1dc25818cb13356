"""The sandbox's Key Vault certificates, from the request to what a visitor is shown."""

import base64
import time

import pytest
from azure.identity import EnvironmentCredential
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

from ansible_collections.lastmile.cloud.sandbox.services.azure.app_service_certificates import PRINCIPAL as WEB
from tests.support import app_service, container_apps, gateways
from tests.support.certificates import HOUR, STAGING, Subscriber, Vault, set_records, shown

WWW = "www.example.com"
C = "certificates/www"
SECRET = "https://certs.vault.azure.net/secrets/www"
CERTS = {"name": "certs", "resource_group": "prod"}
PEM = {"secret_props": {"contentType": "application/x-pem-file"}}
EC = {"key_props": {"kty": "EC", "crv": "P-256"}}


@pytest.fixture
def cloud(make_cloud):
    return make_cloud({"dns": {"example.com": []}, "key_vault": [CERTS]})


@pytest.fixture
def vault(cloud):
    return Vault()


@pytest.fixture
def me(cloud):
    return Subscriber(cloud).register()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def switch_on(cloud, *names):
    cloud.load({"switches": dict.fromkeys(names, True)})


def test_a_first_request_as_it_was_recorded(cloud, vault, me):
    created = vault.create("www", WWW, tags={"by": "us"}).json()
    assert (created["status"], created["id"]) == ("inProgress", f"{vault.url}/{C}/pending")
    assert refusal(vault.create("www", WWW)) == (409, "Forbidden")
    assert vault.get("certificates") == {"value": [], "nextLink": None}
    (item,) = vault.get("certificates", includePending="true")["value"]
    assert (item["attributes"]["enabled"], "x5t" in item, item["tags"]) == (False, False, {"by": "us"})
    assert item["attributes"]["exp"] > time.time()
    assert refusal(vault.call("GET", "secrets/www")) == (403, "Forbidden")
    switch_on(cloud, "vault_pending_secret_missing")
    assert refusal(vault.call("GET", "secrets/www")) == (404, "SecretNotFound")
    assert refusal(vault.merge("www", me.issue(WWW))) == (400, "BadParameter")
    assert vault.get(f"{C}/pending") == vault.call("DELETE", f"{C}/pending").json() == created
    assert refusal(vault.call("GET", f"{C}/pending")) == (404, "PendingCertificateNotFound")
    assert {"cer", "sid", "pending"}.isdisjoint(vault.get(C))
    assert vault.create("www", WWW).json()["csr"] != created["csr"]


def test_a_merge_publishes_one_version_of_certificate_and_secret(cloud, vault, me):
    chain = vault.obtain(me, "www", WWW, tags={"by": "us"})
    bundle, secret = vault.get(C), vault.secrets.get_secret("WWW")
    assert (base64.b64decode(bundle["cer"]), len(chain)) == (chain[0].public_bytes(Encoding.DER), 3)
    assert bundle["sid"] == f"{SECRET}/{secret.properties.version}" == bundle["id"].replace("certificates", "secrets")
    assert (secret.properties.managed, secret.properties.tags) == (True, {"by": "us"})
    assert secret.properties.expires_on == chain[0].not_valid_after_utc
    key, leaf, others = pkcs12.load_key_and_certificates(base64.b64decode(secret.value), None)
    assert (key.public_key(), leaf, others) == (chain[0].public_key(), chain[0], chain[:0:-1])
    assert vault.get(f"{C}/pending")["status"] == "completed"
    assert vault.merge("www", chain).status_code == 400
    assert vault.call("PUT", "secrets/www", {"value": "x"}).status_code == 409
    (version,) = cloud.state()["vault_certificates"]["certs"]["www"]["versions"]
    assert (version["names"], version["serial"]) == ([WWW], f"{leaf.serial_number:x}")


def test_the_policy_decides_what_the_secret_holds(vault, me):
    chain = vault.obtain(me, "www", WWW, **PEM, **EC)
    text = vault.secrets.get_secret("www").value
    assert ("PRIVATE KEY" in text, x509.load_pem_x509_certificates(text.encode())) == (True, chain)
    assert vault.call("PATCH", f"{C}/policy", {"key_props": {"reuse_key": True}}).json()["key_props"]["kty"] == "EC"
    again = vault.call("POST", f"{C}/create", {}).json()["csr"]
    assert x509.load_der_x509_csr(base64.b64decode(again)).public_key() == chain[0].public_key()
    vault.obtain(me, "locked", WWW, key_props={"exportable": False})
    assert pkcs12.load_pkcs12(base64.b64decode(vault.secrets.get_secret("locked").value), None).key is None


@pytest.mark.parametrize(
    ("switches", "has_certificate", "versions"),
    [((), True, 2), (["vault_pending_version_current"], False, 2), (["vault_pending_version_hidden"], True, 1)],
)
def test_a_pending_renewal_leaves_the_secret_alone(cloud, vault, me, switches, has_certificate, versions):
    switch_on(cloud, *switches)
    vault.obtain(me, "www", WWW)
    before = vault.get("secrets/www")
    vault.request("www", WWW, "example.com")
    assert vault.get("secrets/www") == before
    assert ("cer" in vault.get(C), len(vault.get(f"{C}/versions")["value"])) == (has_certificate, versions)
    assert vault.get(f"{C}/policy")["x509_props"]["sans"] == {"dns_names": [WWW, "example.com"]}


@pytest.mark.parametrize(
    ("switches", "first", "second"),
    [
        ((), {"a": "1"}, None),
        (["vault_tags_inherited"], {"a": "1"}, {"b": "2"}),
        (["vault_merge_drops_tags"], None, None),
    ],
)
def test_tags_belong_to_a_version(cloud, vault, me, switches, first, second):
    switch_on(cloud, *switches)
    vault.obtain(me, "www", WWW, tags={"a": "1"})
    assert vault.get(C).get("tags") == first
    assert vault.call("PATCH", C, {"tags": {"b": "2"}}).json()["tags"] == {"b": "2"}
    vault.obtain(me, "www", WWW)
    assert vault.get(C).get("tags") == second


def test_switches_for_a_certificate_with_no_subject(make_cloud):
    cloud, vault, me = start(make_cloud, on_gateway)
    chain = me.issue(WWW, request=vault.request("www", WWW), profile="tlsserver")
    switch_on(cloud, "vault_merge_needs_subject", "vault_subjectless_unusable")
    assert vault.merge("www", chain).status_code == 400
    cloud.load({"switches": {"vault_merge_needs_subject": False}})
    assert vault.merge("www", chain).status_code == 201
    assert on_gateway(cloud)["failed"]


def test_switches_for_the_secret_the_quota_and_a_pending_version(cloud, vault, me):
    switch_on(cloud, "vault_key_not_exportable", "vault_secret_leaf_first", "vault_pending_version_fixed")
    chain = vault.obtain(me, "www", WWW)
    assert pkcs12.load_key_and_certificates(base64.b64decode(vault.get("secrets/www")["value"]), None) == (
        None,
        None,
        chain,
    )
    time.sleep(10)
    switch_on(cloud, "vault_throttle_names_no_time")
    throttled = [vault.create(f"n{number}", WWW) for number in range(21)][-1]
    assert (throttled.status_code, "Retry-After" in throttled.headers) == (429, False)
    switch_on(cloud, "vault_create_counts_as_secret")
    assert vault.create("late", WWW).status_code == 202
    assert vault.call("PATCH", "certificates/late", {"tags": {"a": "1"}}).status_code == 409


def test_a_disabled_version_stays_current_and_withholds_its_secret(vault, me):
    vault.obtain(me, "www", WWW)
    old = vault.get(C)["id"].rpartition("/")[2]
    vault.obtain(me, "www", WWW)
    vault.call("PATCH", f"{C}/", {"attributes": {"enabled": False}})
    assert [vault.get(path)["attributes"]["enabled"] for path in (C, f"{C}/{old}")] == [False, True]
    assert [vault.call("GET", path).status_code for path in ("secrets/www", f"secrets/www/{old}")] == [403, 200]


@pytest.mark.parametrize(("switches", "status"), [((), 202), (["vault_cancel_ignored"], 409)])
def test_cancelling_takes_a_while(cloud, vault, switches, status):
    switch_on(cloud, *switches)
    vault.request("www", WWW)
    assert vault.call("PATCH", f"{C}/pending", {"cancellation_requested": True}).json()["status"] == "inProgress"
    time.sleep(10)
    assert vault.create("www", WWW).status_code == status


def test_bad_requests_store_nothing(cloud, vault):
    vault.secrets.set_secret("plain", "x", tags={"by": "us"}, content_type="application/json")
    stored = vault.secrets.get_secret("plain").properties
    assert (stored.tags, stored.content_type) == ({"by": "us"}, "application/json")
    assert vault.create("plain", WWW).status_code == 409
    switch_on(cloud, "vault_policy_needs_subject")
    for response in (
        vault.create("www.example.com", WWW),
        vault.create("www", f"{'a' * 60}.example.com"),
        vault.create("www", WWW, x509_props={"sans": {"dns_names": [WWW]}}),
        vault.create("www", WWW, key_props={"key_size": 1024}),
        vault.create("www", WWW, tags={"long": "x" * 257}),
        vault.create("www", WWW, tags=dict.fromkeys("abcdefghijklmnop", "")),
    ):
        assert refusal(response) == (400, "BadParameter")
    assert "vault_certificates" not in cloud.state()


def test_a_deleted_name_is_held_until_it_is_recovered_or_purged(vault, me):
    vault.obtain(me, "www", WWW)
    before, deleted = vault.get("secrets/www"), "deletedcertificates/www"
    assert vault.call("DELETE", C).json()["recoveryId"] == f"{vault.url}/{deleted}"
    assert [vault.call("GET", path).status_code for path in (C, "secrets/www", deleted)] == [404, 404, 404]
    time.sleep(10)
    assert vault.create("www", WWW).json()["error"]["innererror"] == {"code": "ObjectIsDeletedButRecoverable"}
    assert len(vault.get("deletedcertificates")["value"]) == 1
    assert vault.call("POST", f"{deleted}/recover").status_code == 200
    time.sleep(10)
    assert vault.get("secrets/www") == before
    vault.call("DELETE", C)
    time.sleep(10)
    assert [vault.call("DELETE", deleted).status_code, vault.create("www", WWW).status_code] == [204, 202]


def test_the_quota_paging_and_a_key_for_each(vault):
    keys = set()
    for number in range(30):
        if number == 20:
            throttled = vault.create("late", WWW)
            assert refusal(throttled) == (429, "Throttled")
            time.sleep(int(throttled.headers["Retry-After"]))
        request = vault.request(f"n{number}", WWW)
        assert (request.is_signature_valid, request.public_key().key_size) == (True, 2048)
        keys.add(request.public_key().public_numbers().n)
    assert len(keys) == 30
    first = vault.get("certificates", includePending="true")
    assert (len(first["value"]), "$skiptoken=25" in first["nextLink"]) == (25, True)
    last = vault.get("certificates", includePending="true", **{"$skiptoken": "25"})
    assert (len(last["value"]), last["nextLink"]) == (5, None)
    assert vault.get("certificates")["nextLink"]


def test_a_scenarios_certificates_are_certificates_too(cloud, vault):
    given = {"certificates": {"www": [WWW], "gone": [WWW]}, "tags": {"www": {"by": "them"}}, "deleted": ["gone"]}
    cloud.load({"key_vault": [CERTS | given]})
    assert [item["tags"] for item in vault.get("certificates")["value"]] == [{"by": "them"}]
    assert vault.get(C)["sid"] == vault.get("secrets/www")["id"]
    assert vault.get("deletedcertificates/gone")["cer"]


@pytest.mark.parametrize("rbac", [True, False])
def test_rights(make_cloud, rbac):
    actions = [f"Microsoft.KeyVault/vaults/certificates/{end}" for end in ("read", "create/action", "update/action")]
    policy = {"certificates": ["Get", "List", "Create", "Update"]}
    cloud = make_cloud(
        {
            "key_vault": [CERTS | {"rbac": rbac, "caller_policy": {} if rbac else policy}],
            "azure_iam": {"grants": [{"data_actions": actions if rbac else []}]},
        }
    )
    vault = Vault()
    vault.request("www", WWW)
    allowed = [("GET", "certificates"), ("GET", C), ("DELETE", f"{C}/pending")]
    assert [vault.call(*call).status_code for call in allowed] == [200] * 3
    switch_on(cloud, "vault_request_removal_needs_delete")
    denied = [("GET", "secrets/x"), ("DELETE", C), ("POST", "deletedcertificates/www/recover"), allowed[2]]
    assert [refusal(vault.call(*call)) for call in denied] == [(403, "Forbidden")] * 4


def on_gateway(cloud):
    site = gateways.site("www", key_vault_secret_id=SECRET)
    return cloud.run("appgateway_site", **gateways.EDGE, sites=[site])


def on_container_app(cloud):
    app = container_apps.APP
    container_apps.point(cloud, WWW, zone="example.com")
    cloud.ok("containerapp_custom_domain", **app, domains=[WWW])
    cloud.ok("containerapp_certificate", **app, name="linked", key_vault_secret_id=SECRET)
    return cloud.run("containerapp_custom_domain", **app, domains=[WWW], state="bound", certificate="linked")


def on_app_service(cloud):
    return cloud.run("appservice_certificate", **app_service.APP, name="own", key_vault_secret_id=SECRET)


def start(make_cloud, front_end):
    own = {"certificates": [{"name": "own", "names": [WWW]}], "domains": {WWW: "own"}}
    scenarios = {
        on_gateway: gateways.scenario(),
        on_container_app: container_apps.SCENARIO,
        on_app_service: app_service.scenario(f"www CNAME {app_service.FQDN}", **own),
    }
    cloud = make_cloud(scenarios[front_end])
    cloud.load({"key_vault": [CERTS | {"readers": [WEB, "33333333-3333-3333-3333-333333333333"]}]})
    if front_end is on_gateway:
        set_records(cloud, WWW, "A", gateways.ADDRESS)  # a proof beneath it would take the wildcard's answer away
    return cloud, Vault(), Subscriber(cloud).register()


@pytest.mark.parametrize(("front_end", "hours"), [(on_gateway, 4), (on_container_app, 12), (on_app_service, 24)])
def test_a_merged_certificate_is_served_and_its_renewal_follows(make_cloud, front_end, hours):
    cloud, vault, me = start(make_cloud, front_end)
    first = vault.obtain(me, "www", WWW)[0]
    result = front_end(cloud)
    assert not result["failed"], result["msg"]
    second = vault.obtain(me, "www", WWW)[0]
    time.sleep((hours - 0.5) * HOUR)
    assert shown(cloud, WWW) == first
    time.sleep(HOUR)
    assert shown(cloud, WWW) == second


@pytest.mark.parametrize("fault", ["leaf_only", "missing_intermediate", "untrusted", "staging", "pem", "no key"])
def test_a_bad_renewal_takes_a_gateways_site_down(make_cloud, fault):
    cloud, vault, me = start(make_cloud, on_gateway)
    first = vault.obtain(me, "www", WWW)[0]
    on_gateway(cloud)
    assert shown(cloud, WWW) == first
    policies = {"pem": PEM, "no key": {"key_props": {"exportable": False}}, "staging": {}}
    if fault not in policies:
        cloud.load({"acme": {"defect": fault}})
    subscriber = Subscriber(cloud, STAGING).register() if fault == "staging" else me
    vault.obtain(subscriber, "www", WWW, **policies.get(fault, {}))
    time.sleep(4 * HOUR)
    assert shown(cloud, WWW) is None


@pytest.mark.parametrize("policy", [PEM, EC])
def test_app_service_takes_only_rsa_in_pkcs12(make_cloud, policy):
    cloud, vault, me = start(make_cloud, on_app_service)
    vault.obtain(me, "www", WWW, **policy)
    assert "No certificate could be fetched" in on_app_service(cloud)["msg"]


@pytest.mark.parametrize(
    ("front_end", "switches", "follows"),
    [
        (on_app_service, ["web_vault_never_polled"], True),
        (on_container_app, [], True),
        (on_container_app, ["container_link_not_refetched"], False),
    ],
)
def test_putting_the_link_again(make_cloud, front_end, switches, follows):
    cloud, vault, me = start(make_cloud, front_end)
    switch_on(cloud, *switches)
    first = vault.obtain(me, "www", WWW)[0]
    front_end(cloud)
    link = next(sent for sent in reversed(cloud.sent) if sent.method == "PUT" and "/certificates/" in sent.path)
    second = vault.obtain(me, "www", WWW)[0]
    time.sleep(25 * HOUR if front_end is on_app_service else 0)
    assert shown(cloud, WWW) == first
    token = EnvironmentCredential().get_token("https://management.azure.com/.default").token
    link.headers["Authorization"] = f"Bearer {token}"
    assert cloud.world.handle(link).status == 200
    time.sleep(HOUR)
    assert shown(cloud, WWW) == (second if follows else first)
