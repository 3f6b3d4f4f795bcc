"""One column of a CSV file, as `column()` and `sample()` read it in a scenario or a device."""

from __future__ import annotations

import functools
import os
from typing import NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files import numerals
from clsim.files.inputs import note_read
from clsim.files.tables import Cell, Header, Table, candidate_headers, fold, tidy
from clsim.files.text import StrPath, read_text


class FileColumn(NamedTuple):
    """The cells of a column, the table that they came from, and a warning about it, which is mostly empty."""

    cells: list[Cell]
    table: Table
    warning: str


def read_column(path: StrPath, name: str) -> FileColumn:
    """A column of a CSV file: numbers as numbers, and other cells as stripped text.

    It may be shorter than the columns beside it, but an empty cell inside it is an error.
    The last few files are remembered, so that many columns of one file cost one reading.
    """
    file = os.fspath(path)
    note_read(file)
    try:
        status = os.stat(file)
        version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (OSError, ValueError):
        version = None  # Reading it will say why.
    known = _tables(file, version)
    table = next((table for table in known if table.find(name)), None)
    if table is None:
        text = tidy(read_text(file))
        table = Table(text, _header_with(name, text, file), file)
        known.append(table)
    cells = table.values(name)
    while cells and cells[-1] == "":
        cells.pop()
    if not cells:
        raise InputError(f"the column '{name}' is empty", Place(file, table.header.line))
    if "" in cells:
        raise InputError("this cell is empty", table.place(cells.index(""), name), "Fill it or remove its row.")
    warning = ""
    if len(cells) == len(table) and _ends_in_sum(cells) and table.last_row_is_sum():
        warning = (
            f"{table.place(-1)}: the last row is the sum of the rows above it, and was read as data. "
            "If it is a total, remove it or label it Total."
        )
    return FileColumn(cells, table, warning)


def _ends_in_sum(cells: list[Cell]) -> bool:
    """A short series such as 1, 2, 3 or a doubling one such as 1, 1, 2, 4 ends in its sum by chance."""
    *above, last = cells
    if len(above) < 3 or isinstance(last, str) or str in set(map(type, above)):
        return False
    numbers = [float(cell) for cell in above if cell]
    return len(numbers) >= 3 and last != 2 * numbers[-1] and abs(sum(numbers) - last) <= 1e-3 * abs(last)


@functools.lru_cache(maxsize=4)
def _tables(file: str, version: object) -> list[Table]:
    return []


def _header_with(name: str, text: str, file: str) -> Header:
    """The fullest row that has this name, above the first row of numbers: a title may have it too."""
    found: list[Header] = []
    widest = Header([], ",", 0)
    for header in candidate_headers(text):
        if name in header.names or (fold(name) and fold(name) in map(fold, header.names)):
            found.append(header)
        elif found and any(not isinstance(numerals.parse(cell), str) for cell in header.names):
            break
        widest = max(widest, header, key=_filled)
    if not widest.names:
        raise InputError("the file is empty", Place(file))
    if not found:
        hint = suggest(name, filter(None, widest.names))
        raise InputError(f"there is no column '{name}'", Place(file, widest.line), hint)
    return max(found, key=_filled)


def _filled(header: Header) -> int:
    return sum(map(bool, header.names))
