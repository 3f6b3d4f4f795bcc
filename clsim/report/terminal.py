"""Tables and lines for the terminal. All text goes out as it is: nothing in it is markup or a control code.

They are fitted to a terminal's width. In a pipe or a file, each sentence and each row stays on one line.
"""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TextIO

from clsim.errors import InputError
from clsim.report.text import printable

_LONGEST_CELL = 60
_NARROWEST = 40
_GAP = "  "


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """`style` is one of Rich's, such as `bold red`."""
    stream = sys.stderr if stderr else sys.stdout
    text = printable(text)
    if len(text) > (width := _width(stream)):
        hang = " " * (len(text) - len(text.lstrip())) + _GAP
        text = textwrap.fill(text, width, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False)
    _print(text, style, stream)


def warn(warnings: Iterable[str], *, stderr: bool = False, prefix: str = "") -> None:
    """Print each warning on a line of its own, after `prefix`."""
    for warning in warnings:
        say(f"{prefix}warning: {warning}", "yellow", stderr=stderr)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int] = (0,), names: int = 1
) -> None:
    """Figures are set to the right, and the `text_columns` to the left. A heading may have several lines.

    A table too wide for the terminal is printed in parts, each with the first `names` columns.
    """
    from rich.cells import cell_len

    height = max(heading.count("\n") for heading in header) + 1
    headings = zip(*(([""] * height + heading.split("\n"))[-height:] for heading in header), strict=True)
    lines = [[_shortened(printable(cell)) for cell in row] for row in (*headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for k, part in enumerate(_parts(header, widths, names)):
        if k:
            say()
        for row, line in enumerate(lines):
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
            cells = [line[c] + gaps[c] if c in text_columns else gaps[c] + line[c] for c in (*range(names), *part)]
            if (text := (_GAP + _GAP.join(cells)).rstrip()) or row >= height:
                _print(text, "bold" if row < height else "", sys.stdout)


def _parts(header: Sequence[str], widths: Sequence[int], names: int) -> list[list[int]]:
    """A heading of several lines begins a group of columns, which stay together if they can."""
    room = _width(sys.stdout) - sum(width + len(_GAP) for width in widths[:names])
    parts: list[list[int]] = [[]]
    for column in range(names, len(header)):
        part = parts[-1]
        part.append(column)
        if len(part) > 1 and sum(widths[c] + len(_GAP) for c in part) > room:
            cut = max((k for k, c in enumerate(part) if k and "\n" in header[c]), default=-1)
            parts[-1:] = [part[:cut], part[cut:]]
    return parts


def _width(stream: TextIO) -> int:
    return max(shutil.get_terminal_size().columns, _NARROWEST) if stream.isatty() else sys.maxsize


def write_line(text: str, stream: TextIO | None = None) -> None:
    """Print `text` unchanged, by default on standard output. A full or closed stream raises an InputError."""
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard error" if stream is sys.stderr else "standard output"
        raise InputError(f"cannot write to {name}: {error.strerror}") from None


def _print(text: str, style: str, stream: TextIO) -> None:
    if style and stream.isatty():
        from rich.console import Console

        Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True).print(text, style=style)
    else:
        write_line(text, stream)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 18]}...{text[-15:]}"
