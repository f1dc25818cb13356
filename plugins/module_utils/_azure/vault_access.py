"""Finds a key vault, and lets one principal read its secrets: by roles or by a policy, whichever the vault obeys."""

from __future__ import annotations

import re
import uuid
from collections.abc import Collection, Iterable, Sequence

from .._errors import BadInput, CloudError, Failure
from .._task import Task
from .._wait import in_parallel
from .arm import Arm, same_id, segment
from .grants import api
from .grants.model import EVERY_SECRET, VAULTS, Access, Vault, readable
from .grants.policies import Policy, Verb, too_wide
from .grants.roles import Roles
from .ids import ResourceId
from .vault_urls import SECRET_NAME, VAULT_NAME, SecretUrl

MAX_SECRETS = 500

_VAULT_HOST = re.compile(rf"(?:https://)?({VAULT_NAME.pattern})(?:\.vault\.[a-z.]+(?::443)?/?)?", re.IGNORECASE)


def set_access(
    task: Task,
    arm: Arm,
    vault: str | Vault,
    principal: str,
    secret_names: Sequence[str] | None,
    present: bool = True,
    *,
    whole_vault: bool = False,
) -> Access:
    """Grant or revoke. `vault` is a name, URL or id, or what `open_vault` gave. No `secret_names` is the whole vault.

    A write that would reach secrets which were not named fails with whole_vault_needed, unless `whole_vault`.
    """
    principal = _principal_id(principal)
    names = [EVERY_SECRET] if secret_names is None else _secret_names(secret_names)
    whole_vault = whole_vault or secret_names is None
    if isinstance(vault, str):
        vault = open_vault(arm, vault)
    if vault.rbac:
        roles = Roles(task, arm, vault, principal)
        return roles.grant(names) if present else roles.revoke(names, whole_vault)
    policy = Policy(task, arm, vault, principal)
    return policy.grant(names, whole_vault) if present else policy.revoke(names, whole_vault)


def refuse_wider_grant(vault: Vault, principal: str | None, names: Sequence[str]) -> None:
    """Fail as `set_access` would without `whole_vault`, for a job that has other writes to make before its grant.

    `principal` is None for an identity that is yet to be made.
    """
    has_policy = principal is not None and vault.policy_lets_read(principal)
    if not vault.rbac and not has_policy:
        raise too_wide(vault, list(dict.fromkeys(names)), Verb.ADD)


def by_vault(secrets: Iterable[SecretUrl]) -> dict[str, list[str]]:
    """The names of `secrets`, by the lower-case name of their vault."""
    names: dict[str, list[str]] = {}
    for secret in secrets:
        names.setdefault(secret.vault.lower(), []).append(secret.name)
    return names


def readable_secrets(arm: Arm, vault: str | Vault, principal: str, names: Sequence[str]) -> list[str]:
    """Those of `names` that a grant to `principal` itself covers. Only GETs."""
    found = open_vault(arm, vault) if isinstance(vault, str) else vault
    if found.rbac:
        return readable(api.own_assignments(arm, found, principal), names)
    return list(names) if found.policy_lets_read(principal) else []


def missing_grants(
    arm: Arm, vault: Vault, principal: str, names: Sequence[str], not_groups: Collection[str] = ()
) -> dict[str, str]:
    """Those of `names` that no grant is known to cover, each with what leaves a doubt, if anything. Only GETs.

    A policy does not say whether its holder is a group. `not_groups` has the principals that are known not to be.
    """
    if not vault.rbac:
        if vault.policy_lets_read(principal):
            return {}
        possible_groups = vault.policy_readers() - {known.lower() for known in not_groups}
        doubt = f"The identity has no access policy on {vault.name}, but may be in a group that has."
        return dict.fromkeys(names, doubt if possible_groups else "")
    held = api.effective_assignments(arm, vault, principal)
    granted = readable(held, names)
    possible = {assignment.secret for assignment in held if assignment.may_read}
    doubt = f"The identity's role on {vault.name} has a condition, or is not one that is known to read secrets."
    return {name: doubt if possible & {EVERY_SECRET, name.lower()} else "" for name in names if name not in granted}


def open_vault(arm: Arm, vault: str) -> Vault:
    """Read the vault that has this name, URL or id."""
    return api.read_vault(arm, find_vault(arm, vault))


def find_vault(arm: Arm, vault: str) -> str:
    """The resource id, escaped for a URL, of the vault that has this name, URL or id."""
    if vault_id := _vault_id(vault):
        return vault_id
    named = _VAULT_HOST.fullmatch(vault)
    if not named:
        raise BadInput("vault must be a key vault's name (3 to 24 letters, digits and hyphens), URL or resource id.")
    name = named[1]
    if found := _look_for_vault(arm, arm.subscription, name) or _look_elsewhere(arm, name):
        return find_vault(arm, found)
    raise Failure(
        "vault_not_found",
        f"No key vault named {name} is visible in subscription {arm.subscription}, or in any other that this identity "
        "sees. Check the name and your right to read the vault, or give its resource id to key_vault_access.",
    )


def _look_for_vault(arm: Arm, subscription: str, name: str) -> str | None:
    """Either list can be stale, so a miss in the first is checked in the second."""
    scope = f"/subscriptions/{segment(subscription)}"
    for path, version, query in (
        ("/resources", "2015-11-01", {"$filter": f"resourceType eq '{VAULTS}' and name eq '{name}'"}),
        (f"/providers/{VAULTS}", api.VAULT_API, None),
    ):
        for item in arm.request_list(f"look for key vault {name}", scope + path, version, query):
            if same_id(item["name"], name):
                return str(item["id"])
    return None


def _look_elsewhere(arm: Arm, name: str) -> str | None:
    """A vault's name is unique in its cloud, so one in another subscription is the one that was meant."""

    def look(subscription: str) -> str | None:
        try:
            return _look_for_vault(arm, subscription, name)
        except CloudError:  # it is disabled, or closed to us, or has never had a vault
            return None

    listed = arm.request_list("list the subscriptions", "/subscriptions", "2022-12-01")
    others = [each["subscriptionId"] for each in listed if not same_id(each["subscriptionId"], arm.subscription)]
    return next(filter(None, in_parallel(look, others)), None)


def _vault_id(text: str) -> str | None:
    """`text` as a URL's path, if it is a vault's id. The id of something in a vault must not pass for the vault's."""
    given = f"/{text.strip('/')}"
    parts = ResourceId.parse(given)
    template = "/subscriptions/{}/resourceGroups/{}/providers/" + VAULTS + "/{}"
    is_vault = same_id(given, template.format(parts.subscription, parts.group, parts.name))
    if not is_vault or not VAULT_NAME.fullmatch(parts.name):
        return None
    return template.format(segment(parts.subscription), segment(parts.group), parts.name)


def _principal_id(text: str) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise BadInput(
            "principal_id must be a GUID: the identity's principal (object) id, not its name or resource id."
        ) from None


def _secret_names(names: Sequence[str]) -> list[str]:
    """Checked, and each once."""
    if len(names) > MAX_SECRETS:
        raise BadInput(f"{len(names)} secret names were given; the limit is {MAX_SECRETS} for one vault.")
    for position, name in enumerate(names, 1):
        if not SECRET_NAME.fullmatch(name):
            raise BadInput(f"Secret name {position} is not valid: a name is 1 to 127 letters, digits and hyphens.")
    return list({name.lower(): name for name in names}.values())
