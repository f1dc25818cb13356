"""What the user asked of functionapp_kv_settings, checked before anything is read."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace
from enum import Enum

from ..._errors import BadInput
from ..._names import split_list
from ..._task import Json
from ..vault_urls import SecretUrl, parse_secret_url
from .references import Kind, kind_of, label_of, name_of, parse_reference, secret_from_parts, spell

MAX_SETTINGS = 200
TEMPORARY_PREFIX = "LASTMILE_TMP1_"  # the digit is the version of the format
CONTENT_SHARE = "WEBSITE_CONTENTSHARE"
SETTING_NAME = re.compile(r"[^=\x00-\x1f\x7f]{1,256}")
TEXT_FIELDS = ("name", "vault", "secret_name", "version", "secret_uri", "reference")

SETTING_SPEC: Json = {
    "name": {"type": "str", "required": True},
    "vault": {"type": "str"},
    "secret_name": {"type": "str", "no_log": False},
    "version": {"type": "str"},
    "secret_uri": {"type": "str", "no_log": False},
    "reference": {"type": "str"},
    "sticky": {"type": "bool"},
    "migrate": {"type": "bool", "default": False},
}
_TYPES = "ApiHub Custom DocDb EventHub MySql NotificationHub PostgreSQL RedisCache SQLAzure SQLServer ServiceBus"
CONNECTION_SPEC: Json = {**SETTING_SPEC, "type": {"type": "str", "choices": _TYPES.split()}}

_GRANT_WAIT = 600  # seconds that Azure may take to obey a new grant


class State(Enum):
    PRESENT = "present"
    ABSENT = "absent"


class Form(Enum):
    """A way to name a secret. Its value tells the user how to write it."""

    PARTS = (
        "vault and secret_name go together, and both hold only letters, digits and hyphens (no underscore): "
        "3 to 24 for a vault and up to 127 for a secret. A version is 32 hex digits."
    )
    URL = "secret_uri must be https://VAULT.vault.azure.net/secrets/NAME, perhaps with /VERSION."
    REFERENCE = (
        "reference must be @Microsoft.KeyVault(SecretUri=URL) or @Microsoft.KeyVault(VaultName=VAULT;"
        "SecretName=NAME), perhaps with a version. This module takes no plain values: to move one, use migrate."
    )


@dataclass(frozen=True)
class Item:
    """An entry of `settings` or `connection_strings`, as it was given."""

    name: str = ""
    vault: str = ""
    secret_name: str = ""
    version: str = ""
    secret_uri: str = ""
    reference: str = ""
    sticky: bool | None = None
    migrate: bool = False
    type: str | None = None

    def cleaned(self) -> Item:
        texts: Json = {field: visible(getattr(self, field)) for field in TEXT_FIELDS}
        return replace(self, **texts)

    @property
    def forms(self) -> list[Form]:
        given = {
            Form.PARTS: self.vault or self.secret_name or self.version,
            Form.URL: self.secret_uri,
            Form.REFERENCE: self.reference,
        }
        return [form for form, text in given.items() if text]

    @property
    def names_its_vault(self) -> bool:
        """Whether it is to be written with VaultName, and not with SecretUri."""
        return bool(self.vault) or "vaultname" in self.reference.partition("://")[0].lower()

    def secret(self, suffix: str) -> SecretUrl | None:
        """None unless it names one secret in one valid way. `suffix` completes a bare vault name."""
        if self.forms == [Form.REFERENCE]:
            return parse_reference(self.reference, suffix)
        if self.forms == [Form.URL]:
            return parse_secret_url(self.secret_uri)
        if self.forms != [Form.PARTS]:
            return None
        if vault_url := parse_secret_url(f"{self.vault}/secrets/any"):
            return secret_from_parts(vault_url.vault, vault_url.suffix, self.secret_name, self.version)
        return secret_from_parts(self.vault, suffix, self.secret_name, self.version)


@dataclass(frozen=True)
class Options:
    resource_group: str
    app: str
    slot: str | None = None
    settings: tuple[Item, ...] = ()
    connection_strings: tuple[Item, ...] = ()
    allow_unresolved: tuple[str | None, ...] = ()
    state: State = State.PRESENT
    identity: str | None = None
    grant: bool = False
    whole_vault: bool = False
    grant_wait: int | None = None
    verify: bool = True
    refresh: bool = False

    def __post_init__(self) -> None:
        if self.patience < 0:
            raise BadInput(f"grant_wait is {self.grant_wait}; give a number of seconds, 0 or more.")
        count = len(self.settings) + len(self.connection_strings)
        if count > MAX_SETTINGS:
            raise BadInput(f"{count} settings were given; the limit is {MAX_SETTINGS} for one task.")

    @property
    def patience(self) -> int:
        """The seconds that a grant may take to act."""
        if self.grant_wait is not None:
            return self.grant_wait
        return _GRANT_WAIT if self.grant else 0

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The lists of the app that the run reads and writes."""
        return tuple(Kind) if self.connection_strings else (Kind.SETTINGS,)

    @property
    def allowed(self) -> set[str]:
        """The names that may stop resolving, in lower case. An entry may be one name with spaces, or several."""
        given = [entry for entry in self.allow_unresolved if entry]
        return {name.strip().lower() for name in (*given, *split_list(given))}


@dataclass(frozen=True)
class Setting:
    """A setting or a connection string that refers to a secret."""

    name: str  # its label
    secret: SecretUrl
    text: str  # the reference as we would write it
    sticky: bool | None = None
    migrate: bool = False
    type: str | None = None  # of a connection string; None keeps the one that it has


def is_temporary(name: str) -> bool:
    return name.upper().startswith(TEMPORARY_PREFIX)


def visible(text: str) -> str:
    """Without the characters that come along unseen from a file or a web page, such as a byte-order mark."""
    return "".join(character for character in text if unicodedata.category(character) != "Cf").strip()


def labelled_items(options: Options) -> list[Item]:
    """The settings and the connection strings, each with its label for a name."""
    return [
        *_labelled(options.settings, Kind.SETTINGS, "settings"),
        *_labelled(options.connection_strings, Kind.CONNECTIONS, "connection_strings"),
    ]


def _labelled(given: tuple[Item, ...], kind: Kind, option: str) -> list[Item]:
    items = [item.cleaned() for item in given]
    for position, item in enumerate(items, 1):
        if not SETTING_NAME.fullmatch(item.name):
            raise BadInput(f"Name {position} in {option} must be 1 to 256 characters, on one line and with no =.")
        if is_temporary(item.name):
            raise BadInput(f"Names that start with {TEMPORARY_PREFIX} are kept for temporary settings.")
        if kind_of(item.name) is Kind.CONNECTIONS:
            raise BadInput(f"Give {name_of(item.name)} by that name alone, under connection_strings.")
    return [replace(item, name=label_of(kind, item.name)) for item in items]


def wanted_settings(items: list[Item], suffix: str) -> list[Setting]:
    """One for each name, which Azure compares without case."""
    settings: dict[str, Setting] = {}
    for item in items:
        setting = _setting(item, suffix)
        first = settings.setdefault(item.name.lower(), setting)
        if replace(setting, name=first.name, text=first.text) != first:
            raise BadInput(f"{item.name} is given twice, in different ways. Azure ignores the letter case of a name.")
    return list(settings.values())


def _setting(item: Item, suffix: str) -> Setting:
    name, secret = item.name, item.secret(suffix)
    if item.sticky and name.upper() == CONTENT_SHARE:
        raise BadInput(f"{name} must not be sticky: each slot's content has to move with it in a swap.")
    if len(item.forms) != 1:
        raise BadInput(f"{name}: give exactly one of vault with secret_name, secret_uri and reference.")
    if secret is None:
        raise BadInput(f"{name}: {item.forms[0].value}")
    if item.migrate and secret.version:
        raise BadInput(f"{name}: migrate can't go with a version, since the vault chooses a new secret's version.")
    return Setting(name, secret, spell(secret, item.names_its_vault), item.sticky, item.migrate, item.type)
