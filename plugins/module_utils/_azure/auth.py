"""Azure credentials, under the option names and environment variables of azure.azcollection."""

from __future__ import annotations

import configparser
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .. import _credentials
from .._credentials import AZURE_SECRETS, AZURE_SOURCES, AZURE_VARIABLES
from .._errors import BadInput, Failure, third_party
from .._task import Json, Task
from .._trace import watch_requests

with third_party("azure-identity"):
    from azure import identity
    from azure.core.credentials import AccessToken, TokenCredential

_LINE_ENDS = "\r\n"
_CLI_SECONDS = 60  # az can take longer to start than the SDK's default of 10
_PROOFS = (*AZURE_SECRETS, "oidc_token_file_path", "x509_certificate_path")
_AZURE_CLI_CLIENT = "04b07795-8ddb-461a-bbee-02f9e1bf7b46"  # the public client that a user's password signs in to
_CERTIFICATE_HINT = (
    ". The file must be PEM or PFX, with the certificate and its RSA key. If it is encrypted, set "
    "AZURE_CLIENT_CERTIFICATE_PASSWORD."
)

AZURE_SPEC = _credentials.AZURE_SPEC


@dataclass(frozen=True)
class _Options:
    auth_source: str | None = None
    subscription_id: str | None = None
    client_id: str | None = None
    secret: str | None = field(default=None, repr=False)
    tenant: str | None = None
    ad_user: str | None = None
    password: str | None = field(default=None, repr=False)
    oidc_token: str | None = field(default=None, repr=False)
    oidc_token_file_path: str | None = None
    x509_certificate_path: str | None = None
    profile: str | None = None
    cloud_environment: str | None = None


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
    options = task.options(_Options)
    source = options.auth_source or os.environ.get("ANSIBLE_AZURE_AUTH_SOURCE") or "auto"
    if source not in AZURE_SOURCES:
        raise BadInput(f"ANSIBLE_AZURE_AUTH_SOURCE is {source!r}; it must be one of {', '.join(AZURE_SOURCES)}.")
    settings = _settings(source, options)
    for name in AZURE_SECRETS:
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
            hint = _CERTIFICATE_HINT if "x509_certificate_path" in settings else ""
            raise Failure("bad_credentials", f"The Azure credentials are not usable: {error}{hint}") from None
    return Account(credential, _need(settings, "subscription_id"), cloud)


def _settings(source: str, options: _Options) -> dict[str, str]:
    """By option name: the options, over the credentials file if that is in use, over the environment."""
    given = _trimmed(asdict(options))
    environment = _trimmed({name: _first_set(variables) for name, variables in AZURE_VARIABLES.items()})
    settings = _overlay(environment, given)
    file_may_help = source == "auto" and ("profile" in given or not _has_proof(settings))
    if source == "credential_file" or file_may_help:
        profile = _read_profile(settings.get("profile"), required=source == "credential_file")
        return _overlay(_overlay(environment, profile), given)
    return settings


def _first_set(variables: tuple[str, ...]) -> str:
    values = (os.environ.get(variable, "").strip() for variable in variables)
    return next(filter(None, values), "")


def _trimmed(values: dict[str, str | None]) -> dict[str, str]:
    """Those that are set, without the line end that a file or a vault leaves. Only a password keeps its spaces."""
    trimmed = {name: (value or "").strip(_LINE_ENDS if name == "password" else None) for name, value in values.items()}
    return {name: value for name, value in trimmed.items() if value}


def _has_proof(settings: dict[str, str]) -> bool:
    return any(name in settings for name in _PROOFS)


def _overlay(base: dict[str, str], top: dict[str, str]) -> dict[str, str]:
    """A proof given at a higher level hides every kind of proof below it, so the identity is never a surprise."""
    hidden = _PROOFS if _has_proof(top) else ()
    return {**{name: value for name, value in base.items() if name not in hidden}, **top}


def _need(settings: dict[str, str], name: str) -> str:
    if name not in settings:
        raise Failure(
            "bad_credentials", f"The Azure credentials lack {name}: set that option or {AZURE_VARIABLES[name][0]}."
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
    password_opens_certificate = "x509_certificate_path" in settings and "ad_user" not in settings
    if "password" in settings and "secret" not in settings and not password_opens_certificate:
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
        return identity.CertificateCredential(
            *principal,
            settings["x509_certificate_path"],
            password=settings.get("password") or _certificate_password() or None,
            send_certificate_chain=_first_set(("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN",)).lower() in ("1", "true"),
            **options,
        )

    def assertion() -> str:  # read each time: the platform rotates the file
        return settings.get("oidc_token") or _text(Path(settings["oidc_token_file_path"])).strip()

    assertion()  # an unreadable file is bad input, not a fault in the middle of a request
    return identity.ClientAssertionCredential(*principal, assertion, **options)


def _certificate_password() -> str:
    return os.environ.get("AZURE_CLIENT_CERTIFICATE_PASSWORD", "").strip(_LINE_ENDS)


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
        return {key: value for key, value in parser[name or "default"].items() if key in AZURE_VARIABLES and value}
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
