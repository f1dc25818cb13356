"""Copies plain values from an app's settings into the vault, and never over another value."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from ..._errors import CloudError, Failure, Transient, needed_later
from ..._problems import Problem
from ..._task import Task
from ..._wait import converge
from ..arm import PIPELINE, SEND_ONCE, Arm, check_reply
from ..vault_urls import SecretUrl
from .api import hiding
from .edits import value_of
from .options import Setting
from .references import is_plain, looks_like_reference

if TYPE_CHECKING:
    from azure.keyvault.secrets import SecretClient

needed_later("azure-keyvault-secrets", "azure.keyvault.secrets")

_GLANCE = 5  # seconds


@dataclass(frozen=True)
class Move:
    name: str
    secret: SecretUrl
    value: str = field(repr=False)


def plan_moves(wanted: Sequence[Setting], settings: Mapping[str, str]) -> list[Move]:
    """The values to copy. A setting that is absent, empty or already a Key Vault reference has none."""
    moves: list[Move] = []
    for setting in wanted:
        value = value_of(settings, setting.name)
        if not setting.migrate or not value or looks_like_reference(value):
            continue
        if not is_plain(value):
            raise Failure("nothing_to_migrate", f"{setting.name} refers to App Configuration; it has no value to move.")
        rivals = [move for move in moves if move.secret == setting.secret and move.value != value]
        if rivals:
            raise Failure(
                "secret_conflict",
                f"{rivals[0].name} and {setting.name} hold different values, so they can't share the secret "
                f"{setting.secret.name}. Give each a secret of its own.",
            )
        moves.append(Move(setting.name, setting.secret, value))
    return moves


def refuse_changed_values(moves: Sequence[Move], settings: Mapping[str, str]) -> None:
    """Fail if a setting has another plain value than the one that was stored, which the swap would lose."""
    for move in moves:
        value = value_of(settings, move.name)
        if value and value != move.value and not looks_like_reference(value):
            raise Failure(
                "secret_conflict",
                f"{move.name} got a new value after its old one was stored in {move.secret.url}. "
                "Put the new value in the secret, then run again.",
            )


class SecretStore:
    """Reads and writes the values of secrets, as the caller and not as the app."""

    def __init__(self, task: Task, arm: Arm) -> None:
        self._task, self._arm = task, arm
        self._clients: dict[str, SecretClient] = {}

    def missing(self, moves: Sequence[Move]) -> list[Move]:
        """The moves still to make, one for each secret. Fails if any secret holds something else."""
        held = {secret: self._read(secret) for secret in dict.fromkeys(move.secret for move in moves)}
        conflicts = [move for move in moves if held[move.secret] not in (None, move.value)]
        self._task.fail_on({move.secret.url: _conflict(move) for move in conflicts})
        return list({move.secret: move for move in moves if held[move.secret] is None}.values())

    def require(self, wanted: Sequence[Setting], settings: Mapping[str, str], moves: Sequence[Move]) -> None:
        """Fail for a setting that has no value to move, if its secret is known not to be there already."""
        stored = {move.secret for move in moves}
        empty = [setting for setting in wanted if setting.migrate and not value_of(settings, setting.name)]
        unfilled = [setting for setting in empty if setting.secret not in stored]
        self._task.fail_on({setting.name: _nothing(setting) for setting in unfilled if self._absent(setting.secret)})

    def store(self, move: Move) -> None:
        what = f"the secret {move.secret.url}"
        converge(self._task, what, lambda: self.missing([move]), lambda left: move if left else None, self._write)

    def _client(self, secret: SecretUrl) -> SecretClient:
        from azure.keyvault.secrets import SecretClient

        if secret.vault_url not in self._clients:
            client = SecretClient(
                secret.vault_url, self._arm.credential, connection_timeout=30, read_timeout=120, **PIPELINE
            )
            self._clients[secret.vault_url] = client
        return self._clients[secret.vault_url]

    def _absent(self, secret: SecretUrl) -> bool:
        try:
            return self._read(secret, _GLANCE) is None
        except Failure:  # with nothing to store, the caller needs no access to the vault
            return False

    def _read(self, secret: SecretUrl, patience: float | None = None) -> str | None:
        action = f"read the secret {secret.url}"
        get = partial(self._client(secret).get_secret, secret.name, raw_response_hook=partial(check_reply, action))
        try:
            return self._arm.send(action, get, patience).value or ""
        except Transient as error:
            cure = "Check the vault's name, and that this machine can reach it."
            raise Failure("vault_unreachable", f"{error} {cure}") from None
        except CloudError as error:
            if error.code == "SecretNotFound":
                return None
            if error.status == 403:
                cure = "migrate needs an enabled secret or none, and your own right to get and set secrets."
                raise Failure("forbidden", f"{error} {cure}") from None
            raise

    def _write(self, _left: list[Move], move: Move) -> None:
        action = f"store the secret {move.secret.url}"
        put = partial(self._client(move.secret).set_secret, raw_response_hook=partial(check_reply, action))
        try:
            with hiding([move.value]):
                self._arm.send(action, lambda: put(move.secret.name, move.value), **SEND_ONCE)
        except CloudError as error:
            if error.status == 409:
                error.reason = "secret_deleted"
                error.args = (f"{error} Recover or purge the deleted secret, or choose another name.",)
            raise


def _nothing(setting: Setting) -> Problem:
    return Problem(
        "secret_not_found",
        f"The app has no value for {setting.name} to move, and the secret {setting.secret.url} does not exist.",
        "Check the name of the setting and the slot, or create the secret yourself.",
    )


def _conflict(move: Move) -> Problem:
    return Problem(
        "secret_conflict",
        f"The secret {move.secret.url} exists with another value than {move.name} has, and was left alone.",
        "Choose another secret_name, or drop migrate to use the vault's value.",
    )
