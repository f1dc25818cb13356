"""A function app with its storage keys in plain text, for the tests of Function App secrets."""

from ansible_collections.lastmile.cloud.sandbox.services.azure.arm import Group
from ansible_collections.lastmile.cloud.sandbox.services.azure.entra import SUBSCRIPTION
from ansible_collections.lastmile.cloud.sandbox.services.azure.function_apps import FunctionApps

MODULE = "functionapp_kv_settings"
APP = {"resource_group": "prod", "app": "orders"}
MARKER = "marker-0f3a9c"
VALUE = f"AccountName=a;AccountKey={MARKER}"
PRINCIPAL, OTHER = "aaaaaaaa-0000-0000-0000-000000000001", "bbbbbbbb-0000-0000-0000-000000000002"
STORAGE = ["AzureWebJobsStorage", "WEBSITE_CONTENTAZUREFILECONNECTIONSTRING"]
SKIP = "WEBSITE_SKIP_CONTENTSHARE_VALIDATION"
PLAIN = {**dict.fromkeys(STORAGE, VALUE), "OTHER": " kept é\n", "EMPTY": ""}
MOVES = [{"name": name, "vault": "vault", "secret_name": "storage", "migrate": True} for name in STORAGE]
DB = {"name": "DB", "vault": "vault", "secret_name": "db"}
SWITCHES = [*FunctionApps.switches, "vault_grant_needs_secret", "principal_type_ignored", "vault_old_api_retired"]


def reference(secret):
    return f"@Microsoft.KeyVault(VaultName=vault;SecretName={secret})"


def scenario(switches=(), vault=None, **app):
    held = {"name": "vault", "resource_group": "prod", "secrets": {"db": "x", "sql": "y"}, "readers": [PRINCIPAL]}
    orders = {"name": "orders", "resource_group": "prod", "principal_id": PRINCIPAL, "settings": PLAIN}
    return {
        "switches": dict.fromkeys(filter(None, switches), True),
        "identities": [{"name": "other", "resource_group": "prod", "principal_id": OTHER}],
        "key_vault": [held | (vault or {})],
        "function_apps": [orders | app],
    }


def change_vault(cloud, **changes):
    cloud.load({"key_vault": [{"name": "vault", "resource_group": "prod", **changes}]})


def site(cloud, key="prod/orders"):
    return cloud.state()["function_apps"][key]


def live_site(cloud):
    """The sandbox's own object, for a test that plays a rival writer."""
    return cloud.world.service(FunctionApps)._find(Group(SUBSCRIPTION, "prod"), "orders")


def settings_writes(cloud):
    return [entry for entry in cloud.writes if entry["path"].endswith("/config/appsettings")]


def serving(cloud, host="orders"):
    def check():
        assert cloud.serves(f"{host}.azurewebsites.net")

    return cloud.watching(check)
