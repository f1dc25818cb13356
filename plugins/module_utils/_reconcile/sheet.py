"""Writes a customer list, in version 2 of its format. Pure."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable

from .._errors import BadInput
from .._names import host_name
from .model import Listed

COLUMNS = (
    *("domain", "resource_group", "app"),
    *("platform", "subscription", "project", "slot", "backend", "certificate", "behind_proxy"),
)

_FORMULA_SIGNS = ("=", "+", "-", "@")


def as_csv(fronts: Iterable[Listed]) -> str:
    """The whole file. A front end with no name gets a row with no domain."""
    rows = (row_text(front, name) for front in fronts for name in front.names or [""])
    return "".join(f"{line}\n" for line in (",".join(COLUMNS), *rows))


def row_text(front: Listed, name: str) -> str:
    place, row = front.place, front.row(name)
    scopes = (place.scope, "") if place.platform.is_azure else ("", place.scope)
    where = (place.group, place.name, place.platform.value, *scopes, place.slot)
    cells = (name, *where, row.backend, row.certificate, "true" if row.behind_proxy else "")
    line = io.StringIO()
    csv.writer(line).writerow(map(_as_text, cells))
    return line.getvalue().removesuffix("\r\n")


def is_listable(name: str) -> bool:
    """A cloud may have names that a row can't, such as shop?.example.com or intranet."""
    try:
        return host_name(name) == name
    except BadInput:
        return False


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_SIGNS) else cell


def without_apostrophe(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_SIGNS) else cell
