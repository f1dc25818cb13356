"""What the vaults show about the next fetch of some references: who has a grant, and which secrets are there.

Only GETs of Resource Manager, which see no value and need no route through a vault's firewall.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from ..._errors import Failure
from ..._problems import name_list
from ..arm import Arm
from ..grants.api import enabled_secrets, secret_exists
from ..grants.model import Vault
from ..vault_access import missing_grants, open_vault
from ..vault_urls import SecretUrl

Secrets = Mapping[str, SecretUrl]  # by the label of the setting that refers to each


@dataclass
class Forecast:
    """What a fetch by `principal` will meet. Each part is by label, and says why; the rest look sound."""

    principal: str | None = None
    denied: dict[str, str] = field(default_factory=dict)  # the identity surely has no grant
    unusable: dict[str, str] = field(default_factory=dict)  # the secret is disabled or deleted
    doubts: dict[str, str] = field(default_factory=dict)  # we can't tell

    @property
    def failing(self) -> dict[str, str]:
        return self.denied | self.unusable

    def doubted(self) -> Iterator[tuple[str, str]]:
        """Each doubt once, after the labels that it is about."""
        for doubt in dict.fromkeys(self.doubts.values()):
            yield name_list(label for label, why in self.doubts.items() if why == doubt), doubt


class Vaults:
    """The vaults that an app's references name. Each is found and read once in a run."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._vaults: dict[str, Vault] = {}

    def open(self, name: str) -> Vault:
        if name not in self._vaults:
            self._vaults[name] = open_vault(self._arm, name)
        return self._vaults[name]

    def forecast(self, secrets: Secrets, principal: str, not_groups: Collection[str]) -> Forecast:
        """Look at the grants of `principal`, and at the secrets themselves."""
        forecast = self.forecast_grants(secrets, principal, not_groups)
        for name, held in _by_vault(secrets).items():
            if name not in self._vaults:  # it could not be read, which is a doubt already
                continue
            try:
                forecast.unusable |= self._unusable(self._vaults[name], held)
            except Failure as error:
                forecast.doubts = dict.fromkeys(held, str(error)) | forecast.doubts
        return forecast

    def forecast_grants(self, secrets: Secrets, principal: str, not_groups: Collection[str]) -> Forecast:
        """Look only at the grants. `not_groups` has the principals that are known to be identities."""
        forecast = Forecast(principal)
        for name, held in _by_vault(secrets).items():
            names = [secret.name for secret in held.values()]
            try:
                missing = missing_grants(self._arm, self.open(name), principal, names, not_groups)
            except Failure as error:
                forecast.doubts |= dict.fromkeys(held, str(error))
                continue
            for label, secret in held.items():
                if doubt := missing.get(secret.name):
                    forecast.doubts[label] = doubt
                elif secret.name in missing:
                    forecast.denied[label] = f"the identity has no grant on {secret.url}"
        return forecast

    def _unusable(self, vault: Vault, secrets: Secrets) -> dict[str, str]:
        """The list shows only a secret's newest version, and may be incomplete, so a miss is asked for by name."""
        enabled = enabled_secrets(self._arm, vault)
        unusable = {}
        for label, secret in secrets.items():
            if secret.name.lower() not in enabled:
                if not secret_exists(self._arm, vault, secret.name):
                    unusable[label] = f"the secret {secret.url} does not exist"
            elif not enabled[secret.name.lower()] and not secret.version:
                unusable[label] = f"the secret {secret.url} is disabled"
        return unusable


def _by_vault(secrets: Secrets) -> dict[str, dict[str, SecretUrl]]:
    grouped: dict[str, dict[str, SecretUrl]] = {}
    for label, secret in secrets.items():
        grouped.setdefault(secret.vault.lower(), {})[label] = secret
    return grouped
