"""The role's `grant`: lets a gateway's identities read its sites' secrets."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..._task import Json, Task
from ..arm import Arm
from ..grants.model import Vault
from ..vault_access import by_vault, open_vault, readable_secrets, refuse_wider_grant, set_access
from ..vault_urls import parse_secret_url
from .options import Site


@dataclass(frozen=True)
class _Options:
    grant: bool = False
    grant_wait: int = 600
    whole_vault: bool = False


@dataclass
class Grant:
    """One identity's access to the listed secrets of one vault."""

    vault: str
    principal: str
    readable: list[str]
    lacking: list[str]
    made_at: float = 0.0  # by this run

    def lacks(self, sites: Iterable[Site]) -> list[str]:
        """The secrets of these sites that it does not cover."""
        return [name for name in _secrets(sites).get(self.vault, ()) if name in self.lacking]


@dataclass
class GrantNote:
    is_read: bool = False
    grants: list[Grant] = field(default_factory=list)


class Grants:
    def __init__(self, task: Task, arm: Arm, note: GrantNote) -> None:
        self._task, self._arm, self._note, self._options = task, arm, note, task.options(_Options)
        self._vaults: dict[str, Vault] = {}
        self._readable_before: dict[tuple[str, str], list[str]] = {}  # where this pass has granted

    def read(self, sites: Sequence[Site], principals: Sequence[str]) -> None:
        """Once in a run. It refuses a grant that would be wider than asked, before anything is written."""
        if not self._options.grant or self._note.is_read:
            return
        for name, secrets in _secrets(sites).items():
            vault = self._vaults[name] = open_vault(self._arm, name)
            for principal in principals:
                if not self._options.whole_vault:
                    refuse_wider_grant(vault, principal, secrets)
                readable = readable_secrets(self._arm, vault, principal, secrets)
                lacking = [secret for secret in secrets if secret not in readable]
                self._note.grants.append(Grant(name, principal, readable, lacking))
        self._note.is_read = True

    def are_lacking(self, sites: Sequence[Site]) -> bool:
        return any(grant.lacks(sites) for grant in self._note.grants)

    def acts_at(self) -> float:
        """Nothing shows when a new grant has begun to act, so this goes by the clock."""
        made_at = max((grant.made_at for grant in self._note.grants), default=0.0)
        return made_at + self._options.grant_wait if made_at else 0.0

    def make(self, sites: Sequence[Site]) -> None:
        for grant in self._note.grants:
            if not (secrets := grant.lacks(sites)):
                continue
            vault, whole_vault = self._vaults.get(grant.vault, grant.vault), self._options.whole_vault
            if set_access(self._task, self._arm, vault, grant.principal, secrets, whole_vault=whole_vault).changed:
                grant.made_at = time.time()
                self._readable_before.setdefault((grant.vault, grant.principal), grant.readable)
            grant.readable = [*grant.readable, *secrets]
            grant.lacking = [secret for secret in grant.lacking if secret not in secrets]

    def diff(self, ahead: Sequence[Site]) -> tuple[Json, Json]:
        """Supposing that the secrets of the sites `ahead` were granted too."""
        before, after = {}, {}
        for grant in self._note.grants:
            was = self._readable_before.get((grant.vault, grant.principal), grant.readable)
            if was != (now := [*grant.readable, *grant.lacks(ahead)]):
                before[f"readable in {grant.vault}"], after[f"readable in {grant.vault}"] = was, now
        return before, after

    def result(self, ahead: Sequence[Site]) -> Json:
        results = []
        for grant in self._note.grants:
            coming = grant.lacks(ahead)
            access = {"vault": grant.vault, "principal_id": grant.principal, "secret_names": [*grant.readable, *coming]}
            results.append({"changed": bool(grant.made_at or coming), "appgateway_https_access": access})
        return {"changed": any(result["changed"] for result in results), "results": results}


def _secrets(sites: Iterable[Site]) -> dict[str, list[str]]:
    """By vault, each once. A secret's name may be given in any case."""
    named = by_vault(filter(None, (parse_secret_url(site.secret_id) for site in sites)))
    return {vault: list(dict.fromkeys(name.lower() for name in names)) for vault, names in named.items()}
