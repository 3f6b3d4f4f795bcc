"""What the readers of CSV timelines share: columns that a version may lack or name otherwise."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator

from clsim.errors import InputError
from clsim.files import numerals
from clsim.files.tables import Table, fold
from clsim.readers import stamps

#: In the `kind` column of a CSV of stamps.
NOT_KERNELS = ("transfer", "marker", "barrier")
_DIMENSIONS = re.compile(r"[0-9]{1,18}( ?[xX×*] ?[0-9]{1,18}){1,2}|[([{] ?[0-9]{1,18}([,; ]+[0-9]{1,18}){0,2},? ?[])}]")
_FRACTION = re.compile(r"\d*\.0*[1-9]\d*|[\d.]+[eE]-\d+")


def has_succeeded(status: str) -> bool:
    """Whether this cell of a `status` column says that its command completed, or says nothing."""
    return not status or fold(status) in ("", "complete", "clcomplete", "0")


def texts(table: Table, *spellings: str) -> Iterable[str]:
    """The first of these columns that the table has, or else empty cells. Equal cells share their memory."""
    name = table.find(*spellings)
    if name is None:
        return itertools.repeat("", len(table))
    shared: dict[str, str] = {}
    return [shared.setdefault(cell, cell) for cell in table.texts(name)]


def names(table: Table, column: str) -> list[str]:
    """The commands' names, of which none may be missing."""
    cells = list(texts(table, column))
    if "" in cells:
        raise InputError("the name is missing", table.place(cells.index(""), table.find(column) or column))
    return cells


def labels(table: Table, *spellings: str) -> Iterable[str]:
    """Like `texts`, for ids: `7` and `7.0` are the same."""
    name = table.find(*spellings)
    if name is None:
        return itertools.repeat("", len(table))
    shared: dict[str, str] = {}
    return [shared.setdefault(cell, cell.removesuffix(".0")) for cell in table.numerals(name)]


def integers(table: Table, *spellings: str, power: int = 0) -> Iterable[int | None]:
    """The first of these columns that the table has, with None for what is missing."""
    name = table.find(*spellings)
    return itertools.repeat(None, len(table)) if name is None else stamps.optional_integers(table, name, power)


def times(table: Table, *stems: str, decimals: int = 0) -> list[int | None]:
    """The first column named as one of `stems` with any unit, in ns times 10**decimals, or else Nones."""
    found = stamps.time_column(table.header.names, *stems)
    if found is None:
        return [None] * len(table)
    name, power = found
    if fold(name) in stems and not table.unit(name):
        # OpenCL counts whole nanoseconds, so someone has converted these to a unit that the file does not name.
        for row, cell in enumerate(table.numerals(name)):
            if _FRACTION.fullmatch(cell):
                hint = f"Give the unit in the header, as in {name}_us."
                raise InputError(f"'{cell}' has a fraction but no unit", table.place(row, name), hint)
    return stamps.optional_times(table, name, power, decimals)


def sizes(table: Table, *stems: str) -> Iterator[tuple[int | None, ...]]:
    """A size in the columns `STEM X`, `STEM Y` and `STEM Z`, or in the column `STEM`, as `4096` or `64x64`."""
    if table.find(*(f"{stem} X" for stem in stems)):
        return zip(*(integers(table, *(f"{stem} {axis}" for stem in stems)) for axis in "XYZ"), strict=True)
    name = table.find(*stems)
    if name is None or not any(map(_DIMENSIONS.fullmatch, set(cells := table.texts(name)))):
        return zip(integers(table, *stems), strict=True)
    known = {cell: _size(cell, table, cells, name) for cell in dict.fromkeys(cells)}
    return map(known.__getitem__, cells)


def _size(cell: str, table: Table, cells: list[str], name: str) -> tuple[int | None, ...]:
    if _DIMENSIONS.fullmatch(cell):
        return tuple(map(int, re.findall("[0-9]+", cell)))
    if fold(cell) in stamps.MISSING:
        return (None,)
    try:
        return (stamps.whole(numerals.respell(cell, None, table.header.delimiter)),)
    except ValueError:
        hint = "Write a size as 4096, 64x64 or 16x16x16, or leave it empty."
        raise InputError(f"'{cell[:40]}' is not a size", table.place(cells.index(cell), name), hint) from None
