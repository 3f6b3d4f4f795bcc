"""Paints a report in the terminal. All text goes out as it is: nothing in it is markup or a control code.

Tables and lines are fitted to a terminal's width. In a pipe or a file, each sentence and each row stays on one line.
"""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from clsim.errors import InputError
from clsim.report.blocks import Alerts, Cell, Left, Report, Section, Table, Text, Tone, leaves
from clsim.report.text import printable

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_LONGEST_CELL = 60
_NARROWEST = 40
_GAP = "  "
_BAR = 20
#: Words in a table's last column may run over the edge, beyond this width.
_LAST_WORDS = 20
_COLOURS: dict[Tone, str] = {"": "", "good": "green", "warning": "yellow", "bad": "red"}


def print_report(report: Report) -> None:
    """All but its tiles, charts and details."""
    say(report.headline, f"bold {_COLOURS[report.tone]}")
    if report.settings:
        say(f"{_GAP}with {report.settings}")
    _paint(report.blocks, spaced=True)
    say()


def print_alerts(report: Report) -> None:
    """On standard error: what went wrong or is doubtful."""
    for block in leaves(report.blocks):
        if isinstance(block, Alerts) and block.tone != "good":
            _alerts(block, f"{report.subject}: " if report.subject else "", stderr=True)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    """`style` is one of Rich's, such as `bold red`."""
    stream = sys.stderr if stderr else sys.stdout
    text = printable(text)
    if len(text) > (width := _width(stream)):
        hang = " " * (len(text) - len(text.lstrip())) + _GAP
        text = textwrap.fill(text, width, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False)
    _print(text, style, stream)


def _paint(blocks: Sequence[Block], spaced: bool) -> None:
    """If they are `spaced`, an empty line parts each table from the text around it."""
    needs_space = False
    for block in blocks:
        if isinstance(block, Section):
            say()
            say(block.title, "bold")
            _paint(block.blocks, spaced=False)
            needs_space = True
        elif isinstance(block, Table) and block.rows:
            if spaced:
                say()
            _table(block)
            needs_space = spaced
        elif isinstance(block, Text) or (isinstance(block, Alerts) and block.lines):
            if needs_space:
                say()
            if isinstance(block, Text):
                say(_GAP * (2 if block.is_code else 1) + block.text)
            else:
                _alerts(block, _GAP)
            needs_space = False


def _alerts(alerts: Alerts, prefix: str, stderr: bool = False) -> None:
    for line in alerts.lines:
        say(prefix + ("warning: " if alerts.tone == "warning" else "") + line, _COLOURS[alerts.tone], stderr=stderr)


def _table(table: Table) -> None:
    """One that is too wide for the terminal is printed in parts, each with the columns that name a row."""
    from rich.cells import cell_len

    header = table.header
    rows = table.window(table.most)
    is_left = [isinstance(heading, Left) for heading in header]
    height = max(heading.count("\n") for heading in header) + 1
    headings = zip(*(([""] * height + heading.split("\n"))[-height:] for heading in header), strict=True)
    lines = [[*map(_shortened, texts[:-1]), texts[-1]] for texts in ([*map(_text, row)] for row in (*headings, *rows))]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if is_left[-1]:
        widths[-1] = min(widths[-1], _LAST_WORDS)
    for k, part in enumerate(_parts(header, widths, table.names)):
        if k:
            say()
        for row, line in enumerate(lines):
            gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
            cells = [line[c] + gaps[c] if is_left[c] else gaps[c] + line[c] for c in (*range(table.names), *part)]
            if (text := (_GAP + _GAP.join(cells)).rstrip()) or row >= height:
                _print(text, "bold" if row < height else "", sys.stdout)
    if more := len(table.rows) + table.left_out - len(rows):
        say(f"{_GAP}and {more:,} more" + (f", {table.rest}" if table.rest else ""))
    for note in table.notes:
        say(_GAP + note)


def _text(cell: str | Cell) -> str:
    if isinstance(cell, str):
        return printable(cell)
    bar = "#" * round(cell.bars[0] * _BAR) if cell.bars else ""
    return _GAP * cell.indent + (printable(cell.text) or bar)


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
