"""The options that give each cloud's credentials. No SDK is needed, so a module of one cloud can take the other's."""

from __future__ import annotations

from ._task import Json

AZURE_SOURCES = ["auto", "cli", "credential_file", "env", "msi"]
# AWX's names first, then azure-identity's.
AZURE_VARIABLES = {
    "subscription_id": ("AZURE_SUBSCRIPTION_ID",),
    "client_id": ("AZURE_CLIENT_ID",),
    "secret": ("AZURE_SECRET", "AZURE_CLIENT_SECRET"),
    "tenant": ("AZURE_TENANT", "AZURE_TENANT_ID"),
    "ad_user": ("AZURE_AD_USER",),
    "password": ("AZURE_PASSWORD",),
    "oidc_token": ("AZURE_FEDERATED_TOKEN",),
    "oidc_token_file_path": ("AZURE_FEDERATED_TOKEN_FILE",),
    "x509_certificate_path": ("AZURE_X509_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PATH"),
    "thumbprint": ("AZURE_THUMBPRINT",),  # taken as azure.azcollection takes it; the SDK works it out from the file
    "profile": ("AZURE_PROFILE",),
    "cloud_environment": ("AZURE_CLOUD_ENVIRONMENT",),
}
AZURE_SECRETS = ("secret", "password", "oidc_token")
AZURE_SPEC: Json = {
    "auth_source": {"type": "str", "choices": AZURE_SOURCES},
    **{
        name: {"type": "path" if name.endswith("_path") else "str", "no_log": name in AZURE_SECRETS}
        for name in AZURE_VARIABLES
    },
}

GCP_KINDS = ["accesstoken", "application", "machineaccount", "serviceaccount"]
GCP_SPEC: Json = {
    "project": {"type": "str"},
    "auth_kind": {"type": "str", "choices": GCP_KINDS},
    "service_account_file": {"type": "path"},
    "service_account_contents": {"type": "jsonarg", "no_log": True},
    "service_account_email": {"type": "str"},
    "access_token": {"type": "str", "no_log": True},
    "scopes": {"type": "list", "elements": "str"},
}

# For a role with take_from, which may name a front end in either cloud.
BOTH_CLOUDS_SPEC = AZURE_SPEC | GCP_SPEC
