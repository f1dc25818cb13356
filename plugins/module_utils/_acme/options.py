"""The settings of key_vault_acme, which are also the HTTPS roles' `acme`, and the certificates that they ask for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from urllib.parse import urlsplit

from .._azure.ids import ResourceId
from .._azure.vault_urls import SECRET_NAME, VAULT_NAME
from .._errors import BadInput
from .._names import covers, host_names, record_name
from .._task import Json
from .marks import short_hash

LETS_ENCRYPT = "https://acme-v02.api.letsencrypt.org/directory"

_TEXT: Json = {"type": "str"}
SETTINGS_SPEC: Json = {
    "vault": _TEXT,
    "certificates": {
        "type": "list",
        "elements": "dict",
        "options": {"domains": {"type": "list", "elements": "raw"}, "name": _TEXT},
    },
    "email": _TEXT,
    "terms_agreed": {"type": "bool", "default": False},
    "directory": {"type": "str", "default": LETS_ENCRYPT},
    "profile": _TEXT,
    "eab_kid": _TEXT,
    "eab_hmac_key": {"type": "str", "no_log": True},
    "account_vault": _TEXT,
    "challenge_domain": _TEXT,
}
ACME_SPEC: Json = {"acme": {"type": "dict", "options": SETTINGS_SPEC}}

MOST_CERTIFICATES = 5000
_MOST_NAMES = 100  # on one certificate
_VAULT_HOST = re.compile(rf"(?:https://)?({VAULT_NAME.pattern})(?:\.vault\.[a-z.]+(?::443)?/?)?", re.IGNORECASE)
_EMAIL = re.compile(r"[^\s@,;?#]+@[^\s@,;?#]+\.[^\s@,;?#]+")
_BASE64 = re.compile(r"[\w+/-]+=*", re.ASCII)


@dataclass(frozen=True)
class Entry:
    """An entry of `certificates`, as the user typed it."""

    domains: tuple[str | None, ...] = ()
    name: str = ""


class Fit(Enum):
    """What becomes of a name that the stored certificate has, and that is not asked for."""

    EXACT = "exact"  # it is dropped now, unless it may still have visitors
    ADD = "add"  # it stays, since others may use the certificate
    COVER = "cover"  # it goes with the next version, since nobody else uses the certificate


@dataclass(frozen=True)
class Wanted:
    """A certificate that is asked for."""

    name: str
    domains: tuple[str, ...]
    is_named: bool = False  # by the user. If not, it may be in the vault under the name of any of its domains
    fit: Fit = Fit.EXACT

    def covers(self, domain: str) -> bool:
        return any(covers(listed, domain) for listed in self.domains)


@dataclass(frozen=True)
class Settings:
    vault: str = ""
    certificates: tuple[Entry, ...] = ()
    email: str = ""
    terms_agreed: bool = False
    directory: str = LETS_ENCRYPT
    profile: str = ""
    eab_kid: str = ""
    eab_hmac_key: str = field(default="", repr=False)
    account_vault: str = ""
    challenge_domain: str = ""

    def checked(self) -> Settings:
        """With each value in its plain form. Raises BadInput."""
        vault = _vault_name(self.vault, "vault")
        return replace(
            self,
            vault=vault,
            account_vault=_vault_name(self.account_vault, "account_vault") if self.account_vault else vault,
            email=_email(self.email),
            directory=_directory(self.directory),
            eab_hmac_key=_mac_key(self.eab_kid, self.eab_hmac_key.strip()),
            challenge_domain=_challenge_domain(self.challenge_domain),
        )

    @property
    def authority(self) -> str:
        """Stands for the directory in marks and in the name of the account key."""
        return short_hash(self.directory)

    def wanted(self) -> list[Wanted]:
        """In the order given. An entry with nothing in it is skipped, as an empty row is."""
        if len(self.certificates) > MOST_CERTIFICATES:
            raise BadInput(f"{len(self.certificates)} certificates were given; the limit is {MOST_CERTIFICATES}.")
        found: dict[str, Wanted] = {}
        for position, entry in enumerate(self.certificates, 1):
            if wanted := _wanted(entry, position):
                earlier = found.setdefault(wanted.name.lower(), wanted)
                if set(earlier.domains) != set(wanted.domains):
                    raise BadInput(
                        f"Entry {position} of certificates would be stored as {wanted.name}, and so would an earlier "
                        "one for other domains. Give each a name of its own."
                    )
        return list(found.values())


def certificate_name(domain: str) -> str:
    """The name in the vault for a certificate that was given none. The hash tells a-b.example from a.b.example."""
    return f"{domain.replace('*', 'wildcard').replace('.', '-')[:50].rstrip('-')}-{short_hash(domain)}"


def _wanted(entry: Entry, position: int) -> Wanted | None:
    listed = host_names(entry.domains)
    if not listed and not entry.name:
        return None
    if not listed:
        raise BadInput(f"Entry {position} of certificates has no domains.")
    if entry.name and not SECRET_NAME.fullmatch(entry.name):
        raise BadInput(f"The name in entry {position} of certificates must be 1 to 127 letters, digits and hyphens.")
    domains = without_redundant(listed)
    if len(domains) > _MOST_NAMES:
        raise BadInput(f"Entry {position} of certificates has {len(domains)} domains; the limit is {_MOST_NAMES}.")
    return Wanted(entry.name or certificate_name(domains[0]), domains, bool(entry.name))


def without_redundant(domains: Sequence[str]) -> tuple[str, ...]:
    """Let's Encrypt refuses a name beside the wildcard that covers it."""
    return tuple(name for name in domains if name.startswith("*.") or f"*.{name.partition('.')[2]}" not in domains)


def _vault_name(text: str, option: str) -> str:
    resource = ResourceId.parse(text) if text.startswith("/") else None
    is_vault_id = resource and resource.type.lower() == "microsoft.keyvault/vaults" and not resource.child
    named = _VAULT_HOST.fullmatch(resource.name if resource and is_vault_id else text)
    if not named:
        raise BadInput(
            f"{option} must be a key vault's name (3 to 24 letters, digits and hyphens), URL or resource id."
        )
    return named[1].lower()


def _email(text: str) -> str:
    address = text.removeprefix("mailto:")
    if address and not _EMAIL.fullmatch(address):
        raise BadInput("email must be one address, such as ops@example.com.")
    return address


def _directory(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_usable = parts.scheme == "https" and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise BadInput(f"directory must be the https URL of an ACME directory, such as {LETS_ENCRYPT}.")
    return LETS_ENCRYPT if text.lower().rstrip("/") == LETS_ENCRYPT else text


def _mac_key(key_id: str, key: str) -> str:
    if bool(key_id) != bool(key):
        raise BadInput("Give both eab_kid and eab_hmac_key, or neither.")
    if key and (not _BASE64.fullmatch(key) or len(key.rstrip("=")) % 4 == 1):
        raise BadInput("eab_hmac_key must be the base64 text that the authority gave you.")
    return key.rstrip("=")


def _challenge_domain(text: str) -> str:
    name = record_name(text) if text else ""
    if name.startswith("*."):
        raise BadInput("challenge_domain must be a plain name in one of your zones, such as acme.example.com.")
    return name
