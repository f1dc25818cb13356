"""A CSV file, as a spreadsheet saves it, read into a header and numbered rows."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..module_utils._errors import BadInput
from ..module_utils._reconcile.sheet import COLUMNS

_HEADER_WITHIN = 50  # rows
_SPELLINGS = {column.replace("_", ""): column for column in COLUMNS}

Cells = dict[str, str]  # by heading. A short row lacks its last ones


@dataclass(frozen=True)
class Table:
    text: str
    delimiter: str
    header_number: int
    header: list[str]

    @classmethod
    def read(cls, content: bytes, expected: Collection[str]) -> Table:
        """The header is the first row that has the most of the `expected` headings, under any delimiter."""
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise BadInput(f"Line {line} is not UTF-8 text. Save the file as CSV UTF-8.") from None
        candidates = [cls(text, ",", 1, [""])]
        for delimiter in ",;\t|":
            with suppress(csv.Error):  # the wrong delimiter, or a fault that the real reading reports
                for number, row in enumerate(islice(_reader(text, delimiter), _HEADER_WITHIN), 1):
                    candidates.append(cls(text, delimiter, number, list(map(heading, row))))
        return max(candidates, key=lambda table: (len({*expected} & {*table.header}), -table.header_number))

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """Those below the header that hold anything, numbered as a spreadsheet shows them."""
        if twice := [name for name, count in Counter(self.header).items() if name and count > 1]:
            raise BadInput(f"Row {self.header_number} has the column {twice[0][:100]!r} twice. Rename or delete one.")
        number = 0
        try:
            for number, row in enumerate(_reader(self.text, self.delimiter, strict=True), 1):
                cells = [cell.strip() for cell in row]
                if number <= self.header_number or not any(cells) or self._is_header_again(cells):
                    continue
                if any(cells[len(self.header) :]):
                    cure = f"Quote a cell that holds {self.delimiter!r}."
                    raise BadInput(f"Row {number} has more cells than the header. {cure}")
                yield number, {name: cell for name, cell in zip(self.header, cells, strict=False) if name}
        except csv.Error as error:
            cure = "Check its quotes, and that it is whole."
            raise BadInput(f"Row {number + 1} is not valid CSV ({error}). {cure}") from None

    def _is_header_again(self, cells: list[str]) -> bool:
        """As where two exports were joined."""
        return heading(cells[0]) == self.header[0] and list(map(heading, cells)) == self.header


def heading(cell: str) -> str:
    """`Resource Group` is resource_group, and `Contact e-mail` is contact_e_mail."""
    words = re.findall(r"[^\W_]+", cell.lower())
    return _SPELLINGS.get("".join(words), "_".join(words))


def _reader(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
