"""A customer list, read into front ends and their names.

Version 1 has three columns of ours, and any other is the user's own. Version 2 has all of COLUMNS.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ..module_utils._errors import BadInput
from ..module_utils._https.places import Place
from ..module_utils._names import host_name, split_list
from ..module_utils._reconcile.model import BLANK, Listed, Row
from ..module_utils._reconcile.sheet import COLUMNS, without_apostrophe
from ._list_cells import SUBSCRIPTION_ID, place_of, platform_named, row_of
from ._list_table import Cells, Table, heading

MOST_ROWS = 100_000
MOST_APPS = 2_000

_FIRST_COLUMNS = ("domain", "resource_group", "app")
# A blank cell in one of these means something, so a row that was cut before it must not count as blank.
_SELECTING = (*_FIRST_COLUMNS, "platform", "subscription", "project", "slot")

Headings = dict[str, str]  # by our column, the heading that the file has for it
Rows = Sequence[tuple[int, Cells]]


@dataclass
class ListedApp:
    listed: Listed
    cells: dict[str, Cells] = field(default_factory=dict)  # by domain, those of all but the first three columns


def read_list(content: bytes, columns: Mapping[str, object] | None = None) -> list[ListedApp]:
    """In the order of the file. `columns` has the user's headings, and a blank for a column that is their own."""
    named = _named_headings(columns or {})
    possible = {column: column for column in COLUMNS if column not in named.values()} | named
    table = Table.read(content, {*(possible.get(column, "") for column in _FIRST_COLUMNS), *named.values()} - {""})
    present = {column: name for column, name in possible.items() if name and name in table.header}
    _require_columns(table, present, named)
    rows = list(islice(table.rows(), MOST_ROWS + 1))
    if not rows:
        raise BadInput("There is no row below the header.")
    if len(rows) > MOST_ROWS:
        raise _over_the_limit(rows[-1][0])
    apps = _Apps(table.header, _columns_in_use(present, named, rows))
    for number, cells in rows:
        apps.add(number, cells)
    return list(apps.by_place.values())


def _named_headings(columns: Mapping[str, object]) -> Headings:
    named = {heading(str(column)): heading(str(name or "")) for column, name in columns.items()}
    if unknown := [column for column in named if column not in COLUMNS]:
        raise BadInput(f"columns has the key {unknown[0][:100]!r}. Its keys are {', '.join(COLUMNS)}.")
    headings = [name for name in named.values() if name]
    if len(set(headings)) < len(headings):
        raise BadInput("columns gives one heading to two columns.")
    return named


def _require_columns(table: Table, present: Headings, named: Headings) -> None:
    needed = ["domain", "app"] if "platform" in present else list(_FIRST_COLUMNS)  # a map has no resource group
    needed += [column for column, name in named.items() if name and column not in needed]
    if missing := [named.get(column) or column for column in needed if column not in present]:
        raise BadInput(
            f"Row {table.header_number} has no column {' or '.join(missing)}. The header needs "
            f"{', '.join(named.get(column) or column for column in needed)}; the option columns takes other headings."
        )


def _columns_in_use(present: Headings, named: Headings, rows: Rows) -> Headings:
    """An export may have a `platform` or a `subscription` of its own, so the later columns need a sign."""

    def values(column: str) -> set[str]:
        return {cells.get(present.get(column, ""), "").lower() for _number, cells in rows} - {""}

    if any(map(platform_named, values("platform"))):
        return present
    in_use = {column: name for column, name in present.items() if column in _FIRST_COLUMNS or column in named}
    subscriptions = set() if "subscription" in named else values("subscription")
    if not subscriptions or not all(map(SUBSCRIPTION_ID.fullmatch, subscriptions)):
        return in_use
    if len(subscriptions) > 1:
        raise BadInput(
            "The column subscription holds several ids. If they are Azure's, set columns: {subscription: "
            "subscription} beside file. If they are your own, set columns: {subscription: ''}."
        )
    return in_use | {"subscription": present["subscription"]}


def _over_the_limit(number: int) -> BadInput:
    return BadInput(f"Row {number} is over the limit of {MOST_ROWS:,} rows and {MOST_APPS:,} apps.")


class _Apps:
    """Gathers rows by front end."""

    def __init__(self, header: Sequence[str], in_use: Headings) -> None:
        self._in_use = in_use
        self._version = 1 if in_use.keys() <= set(_FIRST_COLUMNS) else 2
        first = {in_use.get(column) for column in _FIRST_COLUMNS}
        self._other_headings = [name for name in header if name and name not in first]
        self._homes: dict[str, tuple[int, ListedApp]] = {}
        self.by_place: dict[str, ListedApp] = {}

    def add(self, number: int, cells: Cells) -> None:
        try:
            place, row, names = self._parse(cells)
        except BadInput as error:
            raise BadInput(f"Row {number}: {error}") from None
        app = self.by_place.setdefault(_key(place), ListedApp(Listed(place, version=self._version)))
        if place.scope and not app.listed.place.scope:
            app.listed.place = place
        if len(self.by_place) > MOST_APPS:
            raise _over_the_limit(number)
        for name in names:
            if name in self._homes:
                self._require_agreement(number, name, app, row)
                continue
            self._homes[name] = number, app
            app.listed.names.append(name)
            app.cells[name] = {other: cells.get(other, "") for other in self._other_headings}
            if row != BLANK:
                app.listed.rows[name] = row

    def _parse(self, cells: Cells) -> tuple[Place, Row, list[str]]:
        ours = {column: without_apostrophe(cells[name]) for column, name in self._in_use.items() if name in cells}
        place = place_of(ours)
        if cut := [column for column in _SELECTING if column in self._in_use and column not in ours]:
            raise BadInput(f"it is short, and ends before its {cut[0]}. Check that the file is whole.")
        return place, row_of(ours, place.platform), list(map(host_name, split_list([ours["domain"]])))

    def _require_agreement(self, number: int, name: str, app: ListedApp, row: Row) -> None:
        first, home = self._homes[name]
        if home is not app:
            found = f"Row {number} gives {name} to {_path(app)}, but row {first} gives it to {_path(home)}."
            raise BadInput(f"{found} Keep one of the two rows.")
        if row != home.listed.row(name):
            raise BadInput(f"Rows {first} and {number} ask different things for {name}. Keep one of the two.")


def _key(place: Place) -> str:
    """An export names the subscription or project, and a row that is added to it by hand may not."""
    usual = os.environ.get("AZURE_SUBSCRIPTION_ID" if place.platform.is_azure else "GCP_PROJECT", "").strip()
    return replace(place, scope=place.scope or usual).id.lower()


def _path(app: ListedApp) -> str:
    place = app.listed.place
    return "/".join(filter(None, (place.scope, place.group, place.name, place.slot)))
