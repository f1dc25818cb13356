import json
import os
from pathlib import Path
from unittest import mock

import pytest
import trustme
from azure import identity
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12

from ansible_collections.lastmile.cloud.sandbox.services.azure import entra
from tests.support import function_apps
from tests.support.container_apps import APP, SCENARIO

INFO = "containerapp_domain_info"
WHO = {"AZURE_SUBSCRIPTION_ID": entra.SUBSCRIPTION, "AZURE_CLIENT_ID": entra.CLIENT}


@pytest.fixture
def cloud(make_cloud, monkeypatch):
    """The sandbox, with no Azure variable set."""
    made = make_cloud(SCENARIO)
    with mock.patch.dict(os.environ):
        for name in [name for name in os.environ if "AZURE" in name]:
            del os.environ[name]
        yield made


@pytest.mark.parametrize(
    "variables",
    [
        {**WHO, "AZURE_TENANT": entra.TENANT, "AZURE_SECRET": entra.SECRET},
        {**WHO, "AZURE_TENANT_ID": entra.TENANT, "AZURE_CLIENT_SECRET": entra.SECRET + "\n", "AZURE_SECRET": ""},
        {**WHO, "AZURE_TENANT_ID": entra.TENANT, "AZURE_FEDERATED_TOKEN": entra.FEDERATED_TOKEN},
        {**WHO, "AZURE_TENANT_ID": entra.TENANT, "AZURE_FEDERATED_TOKEN_FILE": "token"},
        {"AZURE_SUBSCRIPTION_ID": entra.SUBSCRIPTION, "AZURE_AD_USER": entra.USER, "AZURE_PASSWORD": entra.PASSWORD},
    ],
    ids=["awx", "azure-identity", "token", "token-file", "awx-user"],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_environment_variables(cloud, variables, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("token").write_text(entra.FEDERATED_TOKEN + "\n")
    os.environ.update(variables)
    assert cloud.ok(INFO, **APP)["domains"]


@pytest.mark.parametrize(
    ("name", "hosts"),
    [
        ("AzureUSGovernment", {"login.microsoftonline.us", "management.usgovcloudapi.net"}),
        ("azurechinacloud", {"login.chinacloudapi.cn", "management.chinacloudapi.cn"}),
    ],
)
def test_options_hide_the_environments_proof_and_choose_the_cloud(cloud, name, hosts):
    os.environ.update(WHO, AZURE_SECRET="stale")
    cloud.ok(INFO, **APP, tenant=entra.TENANT, oidc_token=entra.FEDERATED_TOKEN, cloud_environment=name)
    assert {entry["host"] for entry in cloud.world.log} == hosts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_credentials_file(cloud, encoding):
    folder = Path("~/.azure").expanduser()
    folder.mkdir()
    values = {
        "subscription_id": entra.SUBSCRIPTION,
        "client_id": entra.CLIENT,
        "tenant": entra.TENANT,
        "secret": entra.SECRET,
    }
    lines = ["[work]", *(f"{key}={value}" for key, value in values.items())]
    (folder / "credentials").write_text("\r\n".join(lines), encoding)
    assert cloud.ok(INFO, **APP, profile="work")["domains"]
    assert "no profile [home]" in cloud.fails(INFO, "bad_credentials", **APP, profile="home")["msg"]


@pytest.mark.parametrize(
    ("name", "content"), [("credentials", b"[default]\nsecret=\xe9"), ("azureProfile.json", b'{"subscr')]
)
def test_a_damaged_file_is_named(cloud, name, content):
    Path("~/.azure").expanduser().mkdir()
    Path("~/.azure", name).expanduser().write_bytes(content)
    assert name in cloud.fails(INFO, "bad_credentials", **APP)["msg"]


@pytest.mark.parametrize("source", ["auto", "msi"])
def test_az_login_and_managed_identity(cloud, monkeypatch, source):
    """Their real credentials would run `az` or call a metadata address, so a service principal stands in."""
    stand_in = mock.Mock(return_value=identity.ClientSecretCredential(entra.TENANT, entra.CLIENT, entra.SECRET))
    monkeypatch.setattr(identity, "AzureCliCredential" if source == "auto" else "ManagedIdentityCredential", stand_in)
    folder = Path("~/.azure").expanduser()
    folder.mkdir()
    chosen = {"id": entra.SUBSCRIPTION, "isDefault": True, "environmentName": "AzureCloud"}
    (folder / "azureProfile.json").write_text(
        json.dumps({"subscriptions": [{"id": "x"}, chosen]}), encoding="utf-8-sig"
    )
    os.environ.update(WHO if source == "msi" else {})
    assert cloud.ok(INFO, **APP, auth_source=source)["domains"]
    stand_in.assert_called_once_with(
        **{"client_id": entra.CLIENT}
        if source == "msi"
        else {"subscription": entra.SUBSCRIPTION, "process_timeout": 60}
    )


def test_migrate_under_az_login_names_no_tenant_beside_the_subscription(cloud, monkeypatch):
    principal = identity.ClientSecretCredential(entra.TENANT, entra.CLIENT, entra.SECRET)
    cli = mock.Mock(spec=["get_token"], wraps=principal)
    monkeypatch.setattr(identity, "AzureCliCredential", lambda **_options: cli)
    Path("~/.azure").expanduser().mkdir()
    chosen = {"id": entra.SUBSCRIPTION, "isDefault": True, "environmentName": "AzureCloud"}
    Path("~/.azure/azureProfile.json").expanduser().write_text(json.dumps({"subscriptions": [chosen]}))
    cloud.load(function_apps.scenario())
    assert cloud.ok(function_apps.MODULE, **function_apps.APP, settings=function_apps.MOVES)["ready"]
    assert "https://vault.azure.net/.default" in {call.args[0] for call in cli.get_token.call_args_list}
    assert not any("tenant_id" in call.kwargs for call in cli.get_token.call_args_list)


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({}, "No Azure credentials were found"),
        ({**WHO, "AZURE_SECRET": "marker"}, "AZURE_TENANT"),
        ({**WHO, "AZURE_TENANT": "a b", "AZURE_SECRET": "marker"}, "not usable"),
        ({**WHO, "AZURE_TENANT": entra.TENANT, "AZURE_FEDERATED_TOKEN_FILE": "missing"}, "No such file"),
        ({**WHO, "AZURE_TENANT": entra.TENANT, "AZURE_X509_CERTIFICATE_PATH": "missing"}, "No such file"),
    ],
)
def test_incomplete_credentials(cloud, variables, said):
    os.environ.update(variables)
    assert said in cloud.fails(INFO, "bad_credentials", **APP)["msg"]
    assert not cloud.world.log


@pytest.mark.parametrize(
    "proof",
    [
        {"secret": f" {entra.SECRET}\r\n"},
        {"oidc_token": f"{entra.FEDERATED_TOKEN}\n"},
        {"ad_user": entra.USER, "password": f"{entra.PASSWORD}\n"},
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_line_end_after_a_secret_option_is_trimmed(cloud, proof):
    os.environ.update(WHO)
    assert cloud.ok(INFO, **APP, tenant=entra.TENANT, **proof)["domains"]


def test_a_certificate_in_each_form(cloud, tmp_path):
    leaf, password = trustme.CA().issue_cert("deployer", key_type=trustme.KeyType.RSA), "open sesame "
    pem = leaf.cert_chain_pems[0].bytes()
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    locked = serialization.BestAvailableEncryption(password.encode())
    files = {
        "plain.pem": leaf.private_key_pem.bytes() + pem,
        "locked.pem": key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked) + pem,
        "locked.pfx": pkcs12.serialize_key_and_certificates(
            None, key, x509.load_pem_x509_certificate(pem), None, locked
        ),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    os.environ.update(WHO, AZURE_TENANT=entra.TENANT)
    plain = {"x509_certificate_path": str(tmp_path / "plain.pem"), "thumbprint": "AB" * 20}
    assert "AADSTS700027" in cloud.fails(INFO, "bad_credentials", **APP, **plain)["msg"]
    cloud.load({"entra": {"certificates": [pem.decode()]}})
    assert cloud.ok(INFO, **APP, **plain)["domains"]
    for name in ("locked.pem", "locked.pfx"):
        path = str(tmp_path / name)
        refused = cloud.fails(INFO, "bad_credentials", **APP, x509_certificate_path=path)
        assert "AZURE_CLIENT_CERTIFICATE_PASSWORD" in refused["msg"]
        assert cloud.ok(INFO, **APP, x509_certificate_path=path, password=password)["domains"]
        variables = {"AZURE_CLIENT_CERTIFICATE_PATH": path, "AZURE_CLIENT_CERTIFICATE_PASSWORD": f"{password}\n"}
        with mock.patch.dict(os.environ, variables):
            assert cloud.ok(INFO, **APP)["domains"]
