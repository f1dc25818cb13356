"""Azure credentials, under the option names and environment variables of azure.azcollection."""

from __future__ import annotations

import configparser
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import BadInput, Failure, third_party
from .._task import Json, Task
from .._trace import watch_requests

with third_party("azure-identity"):
    from azure import identity
    from azure.core.credentials import AccessToken, TokenCredential

_SOURCES = ["auto", "cli", "credential_file", "env", "msi"]
# AWX's names first, then azure-identity's.
_VARIABLES = {
    "subscription_id": ("AZURE_SUBSCRIPTION_ID",),
    "client_id": ("AZURE_CLIENT_ID",),
    "secret": ("AZURE_SECRET", "AZURE_CLIENT_SECRET"),
    "tenant": ("AZURE_TENANT", "AZURE_TENANT_ID"),
    "ad_user": ("AZURE_AD_USER",),
    "password": ("AZURE_PASSWORD",),
    "oidc_token": ("AZURE_FEDERATED_TOKEN",),
    "oidc_token_file_path": ("AZURE_FEDERATED_TOKEN_FILE",),
    "x509_certificate_path": ("AZURE_X509_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PATH"),
    "profile": ("AZURE_PROFILE",),
    "cloud_environment": ("AZURE_CLOUD_ENVIRONMENT",),
}
_CLI_SECONDS = 60  # az can take longer to start than the SDK's default of 10
_SECRETS = ("secret", "password", "oidc_token")
_PROOFS = (*_SECRETS, "oidc_token_file_path", "x509_certificate_path")
_AZURE_CLI_CLIENT = "04b07795-8ddb-461a-bbee-02f9e1bf7b46"  # the public client that a user's password signs in to

AZURE_SPEC: Json = {
    "auth_source": {"type": "str", "choices": _SOURCES},
    **{name: {"type": "path" if name.endswith("_path") else "str", "no_log": name in _SECRETS} for name in _VARIABLES},
}


@dataclass(frozen=True)
class Cloud:
    name: str
    authority: str
    arm: str
    vault_suffix: str


CLOUDS = (
    Cloud("AzureCloud", "login.microsoftonline.com", "https://management.azure.com", "vault.azure.net"),
    Cloud("AzureChinaCloud", "login.chinacloudapi.cn", "https://management.chinacloudapi.cn", "vault.azure.cn"),
    Cloud(
        "AzureUSGovernment",
        "login.microsoftonline.us",
        "https://management.usgovcloudapi.net",
        "vault.usgovcloudapi.net",
    ),
)


@dataclass(frozen=True)
class Account:
    credential: TokenCredential
    subscription: str
    cloud: Cloud


@dataclass(frozen=True)
class _OwnTenant:
    """Key Vault's challenge names a tenant, and az refuses one beside a subscription, which implies it."""

    credential: TokenCredential

    def get_token(self, *scopes: str, **options: Any) -> AccessToken:
        options.pop("tenant_id", None)
        return self.credential.get_token(*scopes, **options)


def sign_in(task: Task, pipeline: Json) -> Account:
    """`auto` takes the first of options, environment, ~/.azure/credentials and `az login` that offers a proof.

    `pipeline` has the SDK's options for requests to Microsoft Entra.
    """
    watch_requests()
    source = task.params["auth_source"] or os.environ.get("ANSIBLE_AZURE_AUTH_SOURCE") or "auto"
    if source not in _SOURCES:
        raise BadInput(f"ANSIBLE_AZURE_AUTH_SOURCE is {source!r}; it must be one of {', '.join(_SOURCES)}.")
    options = {name: task.params[name] for name in _VARIABLES if task.params[name]}
    environment = {
        name: os.environ[variable].strip()
        for name, variables in _VARIABLES.items()
        for variable in reversed(variables)
        if os.environ.get(variable)
    }
    settings = _overlay(environment, options)
    if source == "credential_file" or (source == "auto" and ("profile" in options or not _has_proof(settings))):
        profile = _read_profile(settings.get("profile"), required=source == "credential_file")
        settings = _overlay(_overlay(environment, profile), options)
    for name in _SECRETS:
        if name in settings:
            task.conceal(settings[name])

    if source == "cli" or (source == "auto" and not _has_proof(settings)):
        default = _cli_subscription(settings.get("subscription_id"))
        settings = {**default, **settings}
        cloud = _cloud(settings)
        credential: TokenCredential = identity.AzureCliCredential(
            subscription=settings.get("subscription_id"), process_timeout=_CLI_SECONDS
        )
        credential = _OwnTenant(credential)
    else:
        cloud = _cloud(settings)
        try:
            credential = _credential(source, settings, {**pipeline, "authority": cloud.authority})
        except (OSError, ValueError, TypeError) as error:
            raise Failure("bad_credentials", f"The Azure credentials are not usable: {error}") from None
    return Account(credential, _need(settings, "subscription_id"), cloud)


def _has_proof(settings: dict[str, str]) -> bool:
    return any(name in settings for name in _PROOFS)


def _overlay(base: dict[str, str], top: dict[str, str]) -> dict[str, str]:
    """A proof given at a higher level hides every kind of proof below it, so the identity is never a surprise."""
    hidden = _PROOFS if _has_proof(top) else ()
    return {**{name: value for name, value in base.items() if name not in hidden}, **top}


def _need(settings: dict[str, str], name: str) -> str:
    if name not in settings:
        raise Failure(
            "bad_credentials", f"The Azure credentials lack {name}: set that option or {_VARIABLES[name][0]}."
        )
    return settings[name]


def _cloud(settings: dict[str, str]) -> Cloud:
    given = settings.get("cloud_environment", "AzureCloud")
    for cloud in CLOUDS:
        if given.lower().rstrip("/") in (cloud.name.lower(), cloud.arm):
            return cloud
    raise BadInput(f"cloud_environment is {given!r}; it must be one of {', '.join(cloud.name for cloud in CLOUDS)}.")


def _credential(source: str, settings: dict[str, str], options: Json) -> TokenCredential:
    if source == "msi":  # each kind of host has its own rules for retries, which the SDK knows
        return identity.ManagedIdentityCredential(client_id=settings.get("client_id"))
    if "password" in settings and "secret" not in settings:
        return identity.UsernamePasswordCredential(
            settings.get("client_id", _AZURE_CLI_CLIENT),
            _need(settings, "ad_user"),
            settings["password"],
            tenant_id=settings.get("tenant", "organizations"),
            **options,
        )
    principal = _need(settings, "tenant"), _need(settings, "client_id")
    if "secret" in settings or not _has_proof(settings):
        return identity.ClientSecretCredential(*principal, _need(settings, "secret"), **options)
    if "x509_certificate_path" in settings:
        return identity.CertificateCredential(*principal, settings["x509_certificate_path"], **options)

    def assertion() -> str:  # read each time: the platform rotates the file
        return settings.get("oidc_token") or _text(Path(settings["oidc_token_file_path"])).strip()

    assertion()  # an unreadable file is bad input, not a fault in the middle of a request
    return identity.ClientAssertionCredential(*principal, assertion, **options)


def _text(path: Path) -> str:
    """Windows PowerShell writes UTF-16, and Notepad may write a byte-order mark."""
    data = path.read_bytes()
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:  # its text quotes a byte of the file
        raise Failure("bad_credentials", f"{path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.") from None


def _read_profile(name: str | None, required: bool) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        with suppress(OSError):
            parser.read_file(_text(Path("~/.azure/credentials").expanduser()).splitlines())
    except configparser.Error:  # its text quotes the offending line, which may be a secret
        raise Failure("bad_credentials", "~/.azure/credentials is not a valid INI file.") from None
    if parser.has_section(name or "default"):
        return {key: value for key, value in parser[name or "default"].items() if key in _VARIABLES and value}
    if name or required:
        raise Failure("bad_credentials", f"~/.azure/credentials has no profile [{name or 'default'}].")
    return {}


def _cli_subscription(wanted: str | None) -> dict[str, str]:
    """The subscription and cloud that `az login` chose."""
    path = Path(os.environ.get("AZURE_CONFIG_DIR") or "~/.azure", "azureProfile.json").expanduser()
    try:
        entries = json.loads(_text(path)).get("subscriptions") if path.exists() else None
    except (OSError, ValueError, AttributeError):
        raise Failure("bad_credentials", f"{path} can't be read as az's profile. Run az login again.") from None
    if not entries:
        raise Failure(
            "bad_credentials",
            "No Azure credentials were found: set AZURE_SUBSCRIPTION_ID, AZURE_TENANT, AZURE_CLIENT_ID and "
            "AZURE_SECRET, run az login, or set auth_source: msi.",
        )
    for entry in entries:
        if entry["id"].lower() == wanted.lower() if wanted else entry.get("isDefault"):
            return {"subscription_id": entry["id"], "cloud_environment": entry["environmentName"]}
    return {}
