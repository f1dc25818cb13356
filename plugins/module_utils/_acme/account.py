"""The account's key, which is kept as a secret in a vault. The key alone finds the account at the authority."""

from __future__ import annotations

from .._errors import CloudError, Failure, third_party
from .._task import Task
from .options import Settings
from .vault import Vault

with third_party("cryptography"):
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec


def secret_name(settings: Settings) -> str:
    return f"lastmile-acme-account-{settings.authority}"


def account_key(task: Task, vault: Vault, settings: Settings) -> ec.EllipticCurvePrivateKey:
    """Read the key, or make it if the vault says that it has none. It is stored before the authority hears of it."""
    name = secret_name(settings)
    text = vault.secret(name)
    if text is None:
        _store_new_key(task, vault, name)
        text = vault.secret(name) or ""  # a rival run may have stored one too, and the later one counts
    task.conceal(text)
    try:
        key = serialization.load_pem_private_key(text.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or not isinstance(key.curve, ec.SECP256R1):
        raise Failure(
            "secret_conflict",
            f"The secret {name} in the vault {vault.name} does not hold an account key (P-256, as PEM). "
            "Restore its earlier version, or choose another account_vault.",
        )
    return key


def _store_new_key(task: Task, vault: Vault, name: str) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    text = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()
    task.conceal(text)
    try:
        vault.set_secret(name, text, "application/x-pem-file")
    except CloudError as error:
        if error.status != 409:
            raise
        cure = f"Recover it with: az keyvault secret recover --vault-name {vault.name} --name {name}"
        raise Failure("secret_deleted", f"The account key has been deleted. {error} {cure}") from None
    task.changed = True
