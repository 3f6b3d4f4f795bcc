"""Writing a value that a step has in each round of its loop: as a constant, a formula, or a column of a table."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.model.dump import duration
from clsim.trace.calls import Ints

Value = int | str  # a number, or an expression

_BLOCK = 10_000
_UNITS = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))


class Rounds(NamedTuple):
    """The calls that one step makes."""

    rows: Ints
    row: str  # an expression in `i` for the current one
    is_regular: bool = True  # `i` counts these calls, and no others


def linear(first: int, step: int) -> str:
    """`first + step * i`, as briefly as it can be written."""
    term = "i" if abs(step) == 1 else f"{abs(step)} * i"
    if step < 0:
        return f"{first} - {term}"
    return term if not first else f"{term} {'+' if first > 0 else '-'} {abs(first)}"


def size(count: int) -> Value:
    """Bytes, in the largest unit that divides them."""
    return next((f"{count // unit}{name}" for name, unit in _UNITS if count and not count % unit), count)


class Cells(Sequence[object]):
    """A column for a table. It makes Python's numbers only as they are written, since they take four times the room."""

    def __init__(self, column: NDArray[Any]) -> None:
        self._column = column

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, index: Any) -> Any:
        return self._column[index]

    def __iter__(self) -> Iterator[object]:
        blocks = (self._column[first : first + _BLOCK].tolist() for first in range(0, len(self), _BLOCK))
        return itertools.chain.from_iterable(blocks)


class Columns:
    """Gives the expression for each value, and keeps the columns that these look up."""

    def __init__(self) -> None:
        self.used: dict[str, NDArray[Any]] = {}
        #: Expressions that take the place of a column's number, by its name and the row.
        self.given: dict[tuple[str, int], str] = {}

    def look_up(self, name: str, column: NDArray[Any], rounds: Rounds) -> str:
        """The expression that reads the current round's value from a column, which the table will then hold."""
        self.used[name] = column
        return f"{name}[{rounds.row}]"

    def number(self, name: str, column: NDArray[Any], rounds: Rounds, written: Callable[[int], Value] = int) -> Value:
        """The expression for a column of numbers. `written` gives a constant as it should be written."""
        found = self.given.get((name, int(rounds.rows[0]))) or formula(column[rounds.rows], rounds, written)
        return self.look_up(name, column, rounds) if found is None else found

    def time(self, name: str, column: NDArray[Any], rounds: Rounds) -> str:
        """The expression for a column of nanoseconds: a constant if all rounds agree, and else a look-up."""
        values = column[rounds.rows]
        if (values == values[0]).all():
            return duration(int(values[0]))
        return f"{self.look_up(name, column, rounds)} * 1ns"

    def text(self, name: str, texts: list[str], index: Ints, rounds: Rounds) -> str:
        """The expression for a name. `index` says which of the texts each call has, or is negative for none."""
        values = index[rounds.rows]
        if (values == values[0]).all():
            return texts[int(values[0])]
        if name not in self.used:
            self.used[name] = np.array([*texts, "none"], dtype=object)[index]
        return f"{name}[{rounds.row}]"


def formula(values: NDArray[Any], rounds: Rounds, written: Callable[[int], Value] = int) -> Value | None:
    """The values as a constant or as a linear function of `i`, or None if they are neither."""
    if (values == values[0]).all():
        return written(int(values[0]))
    steps = np.diff(values)
    if rounds.is_regular and len(values) > 2 and (steps == steps[0]).all():
        return linear(int(values[0]), int(steps[0]))
    return None
