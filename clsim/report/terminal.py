"""Tables and lines for the terminal. All text goes out as it is: nothing in it is markup or a control code."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from clsim.report.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_LONGEST_CELL = 60


def _console(stderr: bool = False) -> Console:
    from rich.console import Console

    # Wide enough that no figure is ever cut or folded. A narrow terminal wraps the lines itself.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True, width=1000)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """`style` is one of Rich's, such as `bold red`."""
    stream = sys.stderr if stderr else sys.stdout
    if style and stream.isatty():
        _console(stderr).print(printable(text), style=style)
    else:
        print(printable(text), file=stream, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,)) -> None:
    """Figures are set to the right, and the `text_columns` to the left. A heading may have several lines."""
    from rich.cells import cell_len

    height = max(heading.count("\n") for heading in header) + 1
    headings = zip(*(([""] * height + heading.split("\n"))[-height:] for heading in header), strict=True)
    lines = [[_shortened(printable(cell)) for cell in row] for row in (*headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for k, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [cell + gaps[c] if c in text_columns else gaps[c] + cell for c, cell in enumerate(line)]
        say(("  " + "  ".join(cells)).rstrip(), "bold" if k < height else "")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 18]}...{text[-15:]}"
