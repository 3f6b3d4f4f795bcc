"""A table with a row for each value of the kernels' argument `launch`. It holds only what differs between launches."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.infer.bodies import Bodies, Keys
from clsim.model.dump import Commented
from clsim.trace.forest import Floats, Ints

#: A count that varies by less than this share is written as one number.
_SAME = 0.002


def rounded(values: Floats) -> list[float]:
    """Four significant digits, and a whole number as an integer."""
    short = [float(f"{value:.4g}") for value in values.tolist()]
    return [int(value) if value.is_integer() else value for value in short]


class LaunchTable:
    """`param` is the param that names the file. `pattern`, such as `{}_of`, gives that of each column."""

    def __init__(self, kernels: Sequence[str], path: Path, param: str, pattern: str) -> None:
        self._kernels = kernels
        self._path = path
        self._param = param
        self._pattern = pattern
        self._columns: dict[str, NDArray[Any]] = {}
        rows: dict[str, list[int]] = {}
        for row, kernel in enumerate(kernels):
            rows.setdefault(kernel, []).append(row)
        #: The rows of each kernel.
        self.rows = {kernel: np.array(own) for kernel, own in rows.items()}

    def value(self, column: str, values: NDArray[Any], rows: Ints, launch: str = "launch") -> float | str:
        """The number, if it is the same in these rows, or else where to look it up. `values` has all rows."""
        own = values[rows]
        if own.dtype.kind == "i" and own.min() == own.max():
            return int(own[0])
        if own.dtype.kind == "f" and own.max() - own.min() <= _SAME * own.max():
            return rounded(own.mean(keepdims=True))[0]
        return self.look_up(column, values, launch)

    def look_up(self, column: str, values: NDArray[Any], launch: str = "launch") -> str:
        """The expression for a column's value in the row that the expression `launch` gives."""
        self._columns[column] = values
        return f"{self._pattern.format(column)}[{launch}]"

    def bodies(self, meaning: str) -> Bodies:
        """The table, and the params that read it. Ask for these after every value."""
        if not self._columns:
            return Bodies()
        params: Keys = {Commented(self._param, meaning): self._path.name}
        params |= {self._pattern.format(name): f"column({self._param}, '{name}')" for name in self._columns}
        cells = {name: rounded(own) if own.dtype.kind == "f" else own.tolist() for name, own in self._columns.items()}
        table = {"launch": range(len(self._kernels)), "kernel": self._kernels, **cells}
        return Bodies(params=params, tables={self._path: table})
