"""Whether an app's references resolve, as Azure reports it, and the cure for each that does not."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

from ..._problems import Problem
from ..._task import Json
from ..vault_urls import SecretUrl
from .api import FunctionApp
from .options import Setting
from .references import (
    Kind,
    in_app_configuration,
    kind_of,
    label_of,
    looks_like_reference,
    name_of,
    parse_reference,
)


class Status(str, Enum):
    """Azure's words for the state of a reference. It has others, and may add more, so a status is kept as text."""

    RESOLVED = "Resolved"
    INITIALIZED = "Initialized"
    DENIED = "AccessToKeyVaultDenied"
    NO_IDENTITY = "MSINotEnabled"
    INVALID = "InvalidSyntax"
    UNLISTED = "NoStatus"  # ours: Azure lists nothing for the setting


_OTHER = (
    "reference_failed",
    "Check that the secret is enabled and has not expired, and that the vault's firewall admits the app's network.",
)
_CURES: dict[str, tuple[str, str]] = {
    Status.DENIED: (
        "access_denied",
        "Let the app's identity read the secret (grant: true, or key_vault_access); a new grant takes up to ten "
        "minutes to act. A vault with a firewall must also admit the app's virtual network.",
    ),
    Status.NO_IDENTITY: (
        "no_identity",
        "The app lacks the identity that fetches its references. Set identity to system or to a user-assigned one.",
    ),
    "VaultNotFound": ("vault_not_found", "Check the vault's name, and that the app's DNS can find it."),
    "SecretNotFound": ("secret_not_found", "Create the secret, or correct its name."),
    "SecretVersionNotFound": ("version_not_found", "Correct the version, or leave it out to follow the newest."),
    Status.INVALID: ("invalid_reference", "Write the reference again with functionapp_kv_settings."),
    "FetchTimedOut": ("vault_unreachable", "Check the route from the app to the vault: firewall, endpoint and DNS."),
    "UnauthorizedClient": ("unauthorized_client", "Check that the vault admits the app's network and tenant."),
    Status.INITIALIZED: ("no_verdict", "Azure has not tried it yet. Run again, or raise wait_timeout."),
    Status.UNLISTED: ("no_verdict", "Azure has not seen it yet, or does not take it for a reference. Run again."),
}


@dataclass(frozen=True)
class ReferenceStatus:
    label: str
    status: str
    secret: SecretUrl | None = None  # None where the value is not a well-formed reference
    version: str | None = None  # the one in use, where Azure says
    details: str = ""

    @classmethod
    def parse(cls, label: str, entry: Json, suffix: str) -> ReferenceStatus:
        secret = parse_reference(entry.get("reference"), suffix)
        status = entry.get("status") or Status.UNLISTED.value
        # The details may quote the value, and a malformed one could be anything.
        has_details = secret is not None and status != Status.RESOLVED
        details = " ".join((entry.get("details") or "").split()) if has_details else ""
        return cls(label, status, secret, entry.get("activeVersion") or None, details)

    @property
    def name(self) -> str:
        return name_of(self.label)

    @property
    def resolved(self) -> bool:
        return self.status == Status.RESOLVED

    @property
    def pending(self) -> bool:
        """Whether Azure has yet to give a verdict."""
        return self.status in (Status.INITIALIZED, Status.UNLISTED)

    @property
    def failed(self) -> bool:
        return not self.resolved and not self.pending

    @property
    def lacks_access(self) -> bool:
        """Whether a new grant or identity would cure it, once that acts."""
        return self.status in (Status.DENIED, Status.NO_IDENTITY)

    @property
    def reason(self) -> str | None:
        return None if self.resolved else _CURES.get(self.status, _OTHER)[0]

    @property
    def found(self) -> str:
        target = f" ({self.secret.url})" if self.secret else ""
        if self.pending:
            verb = "has no status yet"
        elif self.resolved:
            verb = "resolves"
        else:
            verb = "does not resolve"
        return f"{self.label}{target} {verb}: {self.status}. {self.details}".strip()

    @property
    def cure(self) -> str:
        return "" if self.resolved else _CURES.get(self.status, _OTHER)[1]

    def problem(self) -> Problem:
        return Problem(self.reason or "", self.found, self.cure)

    def result(self) -> Json:
        return {
            "name": self.name,
            "kind": "setting" if kind_of(self.label) is Kind.SETTINGS else "connection_string",
            "status": self.status,
            "reason": self.reason,
            "message": f"{self.found} {self.cure}".strip(),
            "secret_uri": self.secret and self.secret.url,
            "version": self.version,
        }


def read_statuses(app: FunctionApp, *kinds: Kind) -> dict[str, ReferenceStatus]:
    """By lower-case label, temporary settings included. `kinds` are by default the app's. Only GETs."""
    statuses = {}
    for kind in kinds or app.kinds:
        for name, entry in app.reference_entries(kind).items():
            if not in_app_configuration(entry.get("reference")):
                label = label_of(kind, name)
                statuses[label.lower()] = ReferenceStatus.parse(label, entry, app.suffix)
    return statuses


def status_of(setting: Setting, statuses: Mapping[str, ReferenceStatus], listed_as: str = "") -> ReferenceStatus:
    """What `statuses` say of `setting`. An entry about another secret is left from its last value, and says nothing."""
    status = statuses.get((listed_as or setting.name).lower())
    if status is None or status.secret not in (None, setting.secret):
        return ReferenceStatus(setting.name, Status.UNLISTED.value, setting.secret)
    return replace(status, label=setting.name, secret=setting.secret)


def connection_statuses(app: FunctionApp, settings: Mapping[str, str] | None = None) -> list[ReferenceStatus]:
    """The references among the app's connection strings, which the same identity fetches."""
    return reference_statuses(app, settings, Kind.CONNECTIONS)


def reference_statuses(
    app: FunctionApp, settings: Mapping[str, str] | None, kind: Kind = Kind.SETTINGS
) -> list[ReferenceStatus]:
    """The app's references, temporary ones included, by name. Only GETs.

    Azure lists nothing for a value that it does not take for a reference. With `settings`, those show up too.
    """
    statuses = read_statuses(app, kind)
    for name, value in (settings or {}).items():
        if kind_of(name) is kind and looks_like_reference(value or "") and name.lower() not in statuses:
            secret = parse_reference(value, app.suffix)
            status = Status.UNLISTED if secret else Status.INVALID
            statuses[name.lower()] = ReferenceStatus(name, status.value, secret)
    return [statuses[name] for name in sorted(statuses)]
