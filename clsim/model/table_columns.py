"""A column of a CSV file as a list in an expression."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from clsim.errors import InputError, Place
from clsim.model.operators import Column, TextCell
from clsim.model.syntax import time_in

if TYPE_CHECKING:
    from clsim.files.tables import Table


def load_column(path: str, name: str, place: Place) -> tuple[Column, int | None]:
    """The column and its unit: 1 if its cells are times, such as `10us`, and 0 for numbers. `place` asks for it.

    Dates are nanoseconds since 1970, and serve as times or as numbers.
    """
    from clsim.files.columns import read_column

    try:
        cells, table, warning = read_column(path, name)
        if dates := _dates(cells, table, name):
            return Column(dates), None
        is_time = any(isinstance(cell, str) and time_in(cell) is not None for cell in cells[:100])
        column = Column(_times(cells, table, name) if is_time else _with_places(cells, table))
    except InputError as error:
        raise InputError(f"{error.place}: {error.message}", place, error.hint) from None
    column.warning = warning
    return column, int(is_time)


def _dates(cells: list[Any], table: Table, name: str) -> list[int] | None:
    from clsim.files.dates import DateError, read_dates

    try:
        return read_dates(cells)
    except DateError as error:
        raise InputError(str(error), table.place(error.row, name)) from None


def _times(cells: list[Any], table: Table, name: str) -> list[float | None]:
    times = [time_in(cell) if isinstance(cell, str) else None if cell else 0 for cell in cells]
    if None in times:
        row = times.index(None)
        fault = "is not a time" if isinstance(cells[row], str) else "has no unit"
        raise InputError(f"'{cells[row]}' {fault}, unlike other cells of '{name}'", table.place(row))
    return times


def _with_places(cells: list[Any], table: Table) -> list[Any]:
    if str not in set(map(type, cells)):
        return cells
    texts: dict[str, TextCell] = {}
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and cell not in texts:
            texts[cell] = TextCell(cell)
            texts[cell].place = table.place(row)
    return [texts.get(cell, cell) for cell in cells]
