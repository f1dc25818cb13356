"""What a release leaves in the cloud: the writes that its modules sent, which any later sandbox can be given again."""

import copy
import json
import os

import requests
from google.auth.transport.requests import Request
from google.oauth2.service_account import Credentials

from tests.support.cloud import TOKEN_HOSTS
from tests.support.roles import run_role

SHOP = {"resource_group": "prod", "app": "shop"}
WWW = {**SHOP, "domains": ["www.example.com"]}
RECORDS = [
    {"name": "www.example.com", "type": "CNAME", "value": "shop.calmsea.eastus.azurecontainerapps.io"},
    {
        "name": "asuid.www.example.com",
        "type": "TXT",
        "value": "D039803E6141D5C9C590C29D046D0A09C065F43CBACA91E615CFDB13E2CE6203",
    },
]
BIND = [
    ("azure_dns_records", {"records": RECORDS}),
    ("dns_check", {"records": RECORDS}),
    ("containerapp_custom_domain", WWW),
    ("containerapp_managed_cert", WWW),
    ("containerapp_custom_domain", {**WWW, "state": "bound"}),
]
PURGE = ("containerapp_custom_domain", {**SHOP, "domains": ["shop.example.net"], "purge": True})
ROTATION = {"name": "shop", "domains": ["store.example.dev"], "target_https_proxies": ["shop-proxy"]}
ROTATE = ("gcp_managed_cert_rotate", {**ROTATION, "settle_time": 1, "drain_time": 0})
EDGE = {"resource_group": "prod", "gateway": "edge"}
SECRET = "https://gateway-certs.vault.azure.net/secrets/fabrikam"
BACKEND = {"addresses": ["10.0.2.4"], "probe": {"host": "shop.example.net", "path": "/health"}}
SITE = {
    "name": "fabrikam",
    "host_names": ["fabrikam.example.com"],
    "key_vault_secret_id": SECRET,
    "backend": BACKEND,
    "paths": [{"name": "shop", "paths": ["/shop/*"], "backend": {**BACKEND, "override_path": "/v2/"}}],
}
EDGE_PRINCIPAL = "11111111-2222-3333-4444-555555555555"
GRANT = ("key_vault_access", {"vault": "gateway-certs", "principal_id": EDGE_PRINCIPAL, "secret_names": ["fabrikam"]})
CONTOSO = "https://gateway-certs.vault.azure.net/secrets/contoso"
VAULT_CERTIFICATE = {"name": "vault", "key_vault_secret_id": CONTOSO}
MOVE_LISTENER = (
    "appgateway_kv_cert",
    {**EDGE, "certificates": [{**VAULT_CERTIFICATE, "listeners": ["contoso-listener"]}]},
)
NEW_SECRET = (
    "appgateway_kv_cert",
    {**EDGE, "certificates": [{"name": "vault", "key_vault_secret_id": f"{CONTOSO}-2"}]},
)
GRANT_VAULT = ("key_vault_access", {"vault": "gateway-certs", "principal_id": EDGE_PRINCIPAL})
ORDERS = {"resource_group": "prod", "app": "orders", "grant": True}
STORAGE = [{"name": "AzureWebJobsStorage", "vault": "orders-vault", "secret_name": "storage", "migrate": True}]
MIGRATE = ("functionapp_kv_settings", {**ORDERS, "settings": STORAGE})
IDENTITY = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/prod/providers/Microsoft.ManagedIdentity"
SWITCH = ("functionapp_kv_settings", {**MIGRATE[1], "identity": f"{IDENTITY}/userAssignedIdentities/edge-identity"})
WEB_APP = (
    "appservice_https",
    {"resource_group": "web", "app": "portal", "domains": ["portal.example.com"], "dns": "azure"},
)
MAP = {"project": "saas-project", "name": "sites", "target_https_proxies": ["saas-proxy"], "dns": "gcp"}
MAP_NAMES = (
    "gcp_certmap_https",
    {**MAP, "domains": ["www.example.app", "new.example.app"], "dns_project": "saas-project"},
)
LINKED = {"resource_group": "prod", "app": "linked", "name": "own"}
LINK = ("containerapp_certificate", {**LINKED, "key_vault_secret_id": CONTOSO})
RELINK = ("containerapp_certificate", {**LINKED, "key_vault_secret_id": f"{CONTOSO}-2"})
ENVIRONMENT_PRINCIPAL = "33333333-3333-3333-3333-333333333333"
GRANT_ENVIRONMENT = ("key_vault_access", {"vault": "gateway-certs", "principal_id": ENVIRONMENT_PRINCIPAL})
CONTOSO_NAME = {"resource_group": "prod", "app": "linked", "domains": ["contoso.example.com"]}
CONTOSO_PROOF = ("azure_dns_records", {"records": [{**RECORDS[1], "name": "asuid.contoso.example.com"}]})
BIND_OWN = ("containerapp_custom_domain", {**CONTOSO_NAME, "state": "bound", "certificate": "own", "dns_check": False})
DUAL_STACK = ("appgateway_site", {"resource_group": "prod", "gateway": "dual", "sites": [SITE]})
AZURE_PROOF = {"name": "asuid.shop.wild.example", "type": "TXT", "value": "id"}
GOOGLE_PROOF = {**AZURE_PROOF, "name": "asuid.shop.wild.test"}
WILDCARD = ["* A 198.51.100.7", "* MX 10 mx.example.net"]

# On top of the demo's scenario.
SCENARIO = {
    "identities": [{"name": "edge-identity", "resource_group": "prod", "principal_id": EDGE_PRINCIPAL}],
    "key_vault": [
        {
            "name": "gateway-certs",
            "resource_group": "prod",
            "certificates": {name: ["contoso.example.com"] for name in ("contoso", "contoso-2")},
        }
    ],
    "container_apps": {
        "environments": [
            {
                "name": "second",
                "resource_group": "platform",
                "principal_id": ENVIRONMENT_PRINCIPAL,
                "static_ip": "203.0.113.12",
            }
        ],
        "apps": [{"name": "linked", "resource_group": "prod", "environment": "second"}],
    },
    "application_gateways": [
        {
            "name": "dual",
            "resource_group": "prod",
            "identity": "edge-identity",
            "address": "203.0.113.11",
            "ipv6_address": "2001:db8::11",
        }
    ],
    "azure_dns": [{"name": "wild.example", "resource_group": "dns", "records": WILDCARD}],
    "google_dns": [{"name": "wild.test", "records": WILDCARD}],
}
# The tasks, and for a run that is cut short, a text in the write of the last task after which it is killed.
CASES = {
    "bound name": (BIND, None),
    "purge cut short": ([*BIND, PURGE], "customDomains"),
    "cors": ([("containerapp_cors", {**SHOP, "allowed_origins": ["https://www.example.com"]})], None),
    "rotation": ([ROTATE], None),
    "rotation cut short": ([ROTATE], "lastmile.cloud/v1"),
    "gateway site": ([GRANT, ("appgateway_site", {**EDGE, "sites": [SITE]})], None),
    "gateway certificate": ([GRANT_VAULT, MOVE_LISTENER], None),
    "gateway certificate cut short": ([GRANT_VAULT, MOVE_LISTENER, NEW_SECRET], "lm1.proof-"),
    "references": ([MIGRATE], None),
    "trial cut short": ([MIGRATE], "LASTMILE_TMP1_"),
    "identity cut short": ([MIGRATE, SWITCH], "LASTMILE_TMP1_IDENTITY"),
    "web app": ([WEB_APP], None),
    "web app removal cut short": ([WEB_APP, (WEB_APP[0], {**WEB_APP[1], "state": "absent"})], "hostNameBindings"),
    "certificate map": ([MAP_NAMES], None),
    "certificate trial cut short": ([GRANT_ENVIRONMENT, LINK, CONTOSO_PROOF, BIND_OWN, RELINK], "lm1-trial-"),
    "gateway site on two frontends": ([GRANT, DUAL_STACK], None),
    "azure pins": ([("azure_dns_records", {"records": [AZURE_PROOF]})], None),
    "google pins": ([("gcp_dns_records", {"records": [GOOGLE_PROOF]})], None),
}


def run(cloud, name, options):
    """A public module or an HTTPS role, which must succeed."""
    result = run_role(cloud, name, **options) if name.endswith("_https") else cloud.run(name, **options)
    assert not result["failed"], result["msg"]
    return result


def record(cloud, tasks, cut_at):
    """Each write that was accepted, as [seconds since the start, method, URL, body]."""
    start, writes = cloud.clock.now, []

    def note(entry):
        if entry["write"] and entry["status"] < 300 and not entry["host"].startswith(TOKEN_HOSTS):
            sent = cloud.sent[-1]
            writes.append([round(cloud.clock.now - start, 1), sent.method, sent.url, sent.json()])

    cloud.world.observers.append(note)
    for module, options in tasks:
        before = len(writes)
        run(cloud, module, options)
        cloud.clock.sleep(60)
    if cut_at:
        return writes[: next(at for at in range(before, len(writes)) if cut_at in json.dumps(writes[at][2:])) + 1]
    return writes


def token_for(url):
    if ".googleapis.com/" in url:
        account = Credentials.from_service_account_file(os.environ["GCP_SERVICE_ACCOUNT_FILE"], scopes=["all"])
        account.refresh(Request())
        return account.token
    audience = "vault.azure.net" if ".vault.azure.net/" in url else "management.azure.com"
    form = {"client_id": os.environ["AZURE_CLIENT_ID"], "client_secret": os.environ["AZURE_SECRET"]}
    login = f"https://login.microsoftonline.com/{os.environ['AZURE_TENANT']}/oauth2/v2.0/token"
    return requests.post(login, {**form, "scope": f"https://{audience}/.default"}, timeout=10).json()["access_token"]


def send(method, url, body=None):
    reply = requests.request(method, url, json=body, headers={"Authorization": f"Bearer {token_for(url)}"}, timeout=10)
    assert reply.ok, f"{method} {url}: {reply.text}"
    return reply


def replay(cloud, writes):
    start, earlier = cloud.clock.now, []
    for at, method, url, body in writes:
        cloud.clock.sleep(max(0, start + at + 0.1 - cloud.clock.now))
        send(method, url, body and with_todays_values(copy.deepcopy(body), url, earlier))
        earlier.append(url)
    cloud.clock.sleep(60)


def with_todays_values(body, url, earlier):
    """The cloud chooses fingerprints, thumbprints and the targets of authorization records anew each time."""

    def last(part):
        return next(sent for sent in reversed(earlier) if part in sent)

    if "fingerprint" in body:
        body["fingerprint"] = send("GET", url).json()["fingerprint"]
    for binding in body.get("properties", {}).get("hostNameSslStates", ()):
        if binding["toUpdate"]:
            binding["thumbprint"] = send("GET", last("/certificates/")).json()["properties"]["thumbprint"]
    for record in body.get("additions", ()):
        if record["name"].startswith("_acme-challenge."):
            listed = send("GET", last("/dnsAuthorizations").partition("?")[0]).json()["dnsAuthorizations"]
            wanted = [authorization["dnsResourceRecord"] for authorization in listed]
            record["rrdatas"] = [proof["data"] for proof in wanted if proof["name"] == record["name"]]
    return body
