"""The grammar of a Key Vault reference. Reading is lenient; only the two documented forms are written."""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum

from ..auth import CLOUDS
from ..vault_urls import SECRET_NAME, VAULT_NAME, VERSION, SecretUrl, parse_secret_url

# Both lists are planned as one mapping, by label: a setting's name, or this and a connection string's name.
CONNECTION_LABEL = "connection string "

_REFERENCE = re.compile(r"\s*@Microsoft\.KeyVault\s*\((.*)\)\s*", re.IGNORECASE | re.DOTALL)


class Kind(Enum):
    """The two lists of an app that may hold references, as Azure's URLs name them."""

    SETTINGS = "appsettings"
    CONNECTIONS = "connectionstrings"


def label_of(kind: Kind, name: str) -> str:
    return CONNECTION_LABEL + name if kind is Kind.CONNECTIONS else name


def kind_of(label: str) -> Kind:
    return Kind.CONNECTIONS if label.startswith(CONNECTION_LABEL) else Kind.SETTINGS


def name_of(label: str) -> str:
    return label.removeprefix(CONNECTION_LABEL)


def is_among(label: str, names: Collection[str]) -> bool:
    """Whether a user's lower-case `names` have this setting. A connection string may be there by its bare name."""
    return label.lower() in names or name_of(label).lower() in names


def looks_like_reference(value: str) -> bool:
    """Whether a value is meant as a reference, well formed or not."""
    return value.lstrip().lower().startswith("@microsoft.keyvault")


def in_app_configuration(value: str | None) -> bool:
    return (value or "").lstrip().lower().startswith("@microsoft.appconfiguration")


def is_plain(value: str) -> bool:
    """Whether a value is the thing itself: not empty, and no reference to Key Vault or App Configuration."""
    return bool(value) and not looks_like_reference(value) and not in_app_configuration(value)


def secret_from_parts(vault: str, suffix: str, name: str, version: str) -> SecretUrl | None:
    valid = VAULT_NAME.fullmatch(vault) and SECRET_NAME.fullmatch(name) and (not version or VERSION.fullmatch(version))
    return SecretUrl(vault, suffix, name, version) if valid else None


def parse_reference(value: str | None, suffix: str) -> SecretUrl | None:
    """The secret that a setting's value points at, or None. `suffix` completes a bare vault name."""
    found = _REFERENCE.fullmatch(value or "")
    if not found:
        return None
    pairs = [part.partition("=") for part in found[1].split(";") if part.strip()]
    fields = {key.strip().lower(): text.strip() for key, _equals, text in pairs}
    if len(fields) != len(pairs):
        return None
    if fields.keys() == {"secreturi"}:
        return parse_secret_url(fields["secreturi"])
    if fields.keys() - {"secretversion"} == {"vaultname", "secretname"}:
        return secret_from_parts(fields["vaultname"], suffix, fields["secretname"], fields.get("secretversion", ""))
    return None


def spell(secret: SecretUrl, by_name: bool = False) -> str:
    """The reference to `secret`. Outside the public cloud it is always a URL: a bare name's suffix is undocumented."""
    if by_name and secret.suffix.lower() == CLOUDS[0].vault_suffix:
        version = f";SecretVersion={secret.version.lower()}" if secret.version else ""
        return f"@Microsoft.KeyVault(VaultName={secret.vault};SecretName={secret.name}{version})"
    return f"@Microsoft.KeyVault(SecretUri={secret.url})"
