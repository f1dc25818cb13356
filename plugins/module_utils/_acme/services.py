"""The vaults and the authority of one pass, each opened when it is first needed."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from .._azure.arm import Arm
from .._errors import require_packages
from .._task import Task
from .account import account_key
from .options import Settings
from .progress import Note
from .vault import Vault

if TYPE_CHECKING:
    from .authority import Authority


class Services:
    def __init__(self, task: Task, settings: Settings, note: Note) -> None:
        self.task, self.settings, self._note = task, settings, note

    @cached_property
    def _arm(self) -> Arm:
        return Arm(self.task)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self._arm, self.settings.vault)

    @cached_property
    def account_vault(self) -> Vault:
        is_the_same = self.settings.account_vault == self.settings.vault
        return self.vault if is_the_same else Vault(self._arm, self.settings.account_vault)

    @cached_property
    def authority(self) -> Authority:
        from .authority import Authority

        require_packages()
        return Authority(self.task, self.settings)

    def sign_in(self) -> None:
        """Give `authority` its account, which is made if there is none."""
        if not self.authority.account_url:
            key = account_key(self.task, self.account_vault, self.settings)
            self.authority.sign_in(key, self._note.account_url)
            self._note.account_url = self.authority.account_url
