"""The whole customer list, as the inventory keeps it for the playbook reconcile.

It is in the variables of a group that has no hosts. So no host has a copy, and a slice of an AWX job still has it all.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..module_utils._errors import BadInput

GROUP = "domains_csv"
WHOLE = "domains_csv_whole"
FAULTY = "domains_csv_faulty"
ENDINGS = ("domains_csv.yml", "domains_csv.yaml")


def whole_list(inventory: Any, sources: Iterable[str]) -> dict[str, Any]:
    """By host, its front end and names. Refuses an inventory in which a list is missing."""
    cannot_go_on = "Its names could look unlisted, so nothing was changed."
    if FAULTY in inventory.groups:
        raise BadInput(f"A list could not be read. {inventory.groups[FAULTY].vars.get('fault')} {cannot_go_on}")
    kept = inventory.groups[WHOLE].vars if WHOLE in inventory.groups else {}
    if unread := [path for path in _lists_among(sources) if str(path.resolve()) not in kept.get("sources", ())]:
        raise BadInput(f"{unread[0]} could not be read; see the warning above. {cannot_go_on}")
    fronts: dict[str, Any] = kept.get("fronts", {})
    if strangers := [host.name for host in inventory.groups[GROUP].get_hosts() if host.name not in fronts]:
        raise BadInput(
            f"{strangers[0]} is in the group {GROUP}, but not in the list that the group {WHOLE} keeps. Sync the "
            "inventory again. If you save it with ansible-inventory, give --export."
        )
    return fronts


def _lists_among(sources: Iterable[str]) -> list[Path]:
    """Ansible drops a file that is not valid YAML before any plugin sees it."""
    paths = [Path(source) for source in sources if "," not in source]
    paths += [file for folder in paths if folder.is_dir() for file in folder.iterdir() if not file.name.startswith(".")]
    return [path for path in paths if path.name.endswith(ENDINGS)]
