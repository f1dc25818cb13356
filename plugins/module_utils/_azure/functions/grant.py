"""The option `grant`: lets the app's identity read the secrets that a run needs."""

from __future__ import annotations

from ..vault_access import by_vault, refuse_wider_grant, set_access
from .job import Job


def check_grant(job: Job) -> None:
    """Fail before any write if a vault can't be found, or if a grant would be wider than was asked."""
    for name, secrets in _secrets_to_grant(job).items():
        vault = job.vaults.open(name)
        if not vault.rbac and not job.options.whole_vault:
            refuse_wider_grant(vault, job.principal, secrets)


def grant(job: Job, principal: str | None) -> list[str]:
    """Make the grants that are missing, and return the names of the vaults that changed."""
    if principal is None:
        return []
    changed = []
    for name, secrets in _secrets_to_grant(job).items():
        vault = job.vaults.open(name)
        if set_access(job.task, job.app.arm, vault, principal, secrets, whole_vault=job.options.whole_vault).changed:
            changed.append(vault.name)
    return changed


def _secrets_to_grant(job: Job) -> dict[str, list[str]]:
    """By vault. A reference that is about to be replaced is in use until then, under a new identity too."""
    if not job.options.grant:
        return {}
    return by_vault(setting.secret for setting in (*job.wanted, *job.plan.identity.in_use))
