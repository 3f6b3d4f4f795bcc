"""Reading CSV tables as programs, people and spreadsheets save them.

The delimiter is found from the header. Title rows, `sep=` lines, comments, rules, empty rows,
repeated headers, a row of units and a row of totals are no data. Numbers may have decimal commas or
grouped digits where the table shows which is meant, and whole numbers stay exact at any size.
"""

from __future__ import annotations

import csv
import functools
import io
import itertools
import os
import re
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files import numerals
from clsim.files.limits import TABLE_CELLS
from clsim.files.output import unescape_cell
from clsim.files.text import StrPath, read_text

if TYPE_CHECKING:
    from _csv import Reader

Cell = int | float | str

_DELIMITERS = ",;\t|"
_HEADER_LINES = 2000  # a profiled program's own output may come before the header
_HEADER_CHARACTERS = 2**19
_BLOCK_ROWS = 2048
_RULE = re.compile(r"[-=_*+|:\s]{3,}|```\w*")
_UNIT = re.compile(r"[([]?([numµμ]?s(ec)?|([kmg]i?)?b(/s|ps)?|bytes|%)[])]?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation: `Start (ns)` gives `startns`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def tidy(text: str) -> str:
    """Text without what terminals and word processors add: colours, no-break spaces, loose accents."""
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def lines(text: str) -> Iterator[str]:
    """The lines with their ends, without a second copy of the whole text in memory."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**16) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="\n")
        start = end


class Header(NamedTuple):
    """The row that names the columns. The rows of data begin after `line`, which counts from 1."""

    names: list[str]
    delimiter: str
    line: int


def candidate_headers(text: str) -> Iterator[Header]:
    """Each of the first lines, split at each delimiter that it holds, the widest split first."""
    delimiters = _DELIMITERS
    for number, line in enumerate(itertools.islice(lines(text[:_HEADER_CHARACTERS]), _HEADER_LINES), 1):
        if declared := re.fullmatch(r'"?sep=(.)"?[,;\t ]*\n?', line, re.IGNORECASE):
            delimiters = declared[1]
        elif line.strip() and len(line) < csv.field_size_limit():
            # Text holds no NUL, so it serves as the delimiter of a table with one column.
            splits = [
                Header([_clean(name) for name in next(_reader([line], delimiter))], delimiter, number)
                for delimiter in [each for each in delimiters if each in line and each not in '" '] or "\0"
            ]
            yield from sorted(splits, key=lambda header: -len(header.names))


class Table:
    """The cells below a header. Columns are found by name, in any case and with any punctuation.

    Lines that start with one of `noise` are a tool's messages, not data.
    """

    def __init__(self, text: str, header: Header, file: str, noise: tuple[str, ...] = ()) -> None:
        self.file, self.header = file, header
        TABLE_CELLS.check(len(header.names) * text.count("\n"), Place(file))
        self.lines = array("q")
        self._keys = [fold(name) for name in header.names]
        # A column is kept as one string: a million rows of separate cells would take gigabytes.
        blocks: list[list[str]] = [[] for _ in header.names]
        rows = self._rows(text, noise)
        while block := list(itertools.islice(rows, _BLOCK_ROWS)):
            for column, cells in zip(blocks, zip(*block, strict=True), strict=True):
                column.append("\0".join(cells))
        self._columns = ["\0".join(blocks.pop(0)) for _ in header.names]
        self._units = self._take_units()
        self._drop_total()

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The header's spelling of the first of these columns that the table has."""
        for name in names:
            if name in self.header.names:
                return name
            if fold(name) and fold(name) in self._keys:
                return self.header.names[self._index(name)]
        return None

    def unit(self, name: str) -> str:
        """The column's folded cell in a row of units below the header, if there is one."""
        return fold(self._units[self._index(name)]) if self._units else ""

    def place(self, row: int, name: str = "") -> Place:
        return Place(self.file, self.lines[row], name)

    def texts(self, name: str) -> list[str]:
        """The column's cells, stripped."""
        column = self._columns[self._index(name)]
        cells = column.split("\0") if self.lines else []
        return list(map(_clean if "'" in column else str.strip, cells))

    def numerals(self, name: str) -> list[str]:
        """The column's cells, with every number spelled as Python spells it."""
        cells = self.texts(name)
        column = self._columns[self._index(name)]
        if not re.search(r"[^\d\0.eE+-]", column, re.ASCII) and (
            "." not in column or (self.header.delimiter == "," and not re.search(r"\.\d*\.", column))
        ):
            return cells
        mark = numerals.decimal_mark(column) or self._decimal_mark
        spelled = {}
        for row, cell in enumerate(cells):
            if cell not in spelled:
                try:
                    spelled[cell] = numerals.respell(cell, mark, self.header.delimiter)
                except ValueError as error:
                    hint = "Save the file with decimal points and without thousands separators."
                    raise InputError(str(error), self.place(row, name), hint) from None
        return [spelled[cell] for cell in cells]

    def values(self, name: str) -> list[Cell]:
        """The column's cells: numbers as numbers, and anything else as text."""
        cells = self.numerals(name)
        if "_" not in self._columns[self._index(name)]:
            try:
                return list(map(int, cells))
            except ValueError:
                pass
        return list(map(numerals.parse, cells))

    def _drop(self, row: int) -> None:
        """Take out the first row (0) or the last (-1)."""
        del self.lines[row]
        for index, column in enumerate(self._columns):
            self._columns[index] = column.rpartition("\0")[0] if row else column.partition("\0")[2]

    def _row(self, row: int) -> list[str]:
        """The cells of the first row (0) or the last (-1)."""
        if row:
            return [column[column.rfind("\0") + 1 :].strip() for column in self._columns]
        return [column.split("\0", 1)[0].strip() for column in self._columns]

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        marks = {numerals.decimal_mark(column) for column in self._columns} - {None}
        return marks.pop() if len(marks) == 1 else None

    def _index(self, name: str) -> int:
        names = self.header.names
        found = [index for index, each in enumerate(names) if each == name]
        found = found or [index for index, key in enumerate(self._keys) if key and key == fold(name)]
        place = Place(self.file, self.header.line)
        if not found:
            raise InputError(f"there is no column '{name}'", place, suggest(name, filter(None, names)))
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named '{name}'", place, "Rename or remove one.")
        return found[0]

    def _rows(self, text: str, noise: tuple[str, ...]) -> Iterator[list[str]]:
        names, delimiter, first = self.header
        if '" ' in text:  # a space after a closing quotation mark
            mark = re.escape(delimiter)
            text = re.sub(f'"(?<=[^{mark}\n "]") +(?=[{mark}\n]|$)', '"', text)
        source: Iterator[str] = itertools.islice(lines(text), first, None)
        if noise:
            source = ("\n" if line.startswith(noise) else line for line in source)
        reader = _reader(source, delimiter, strict=True)
        width, line, above = len(names), first + 1, 0
        open_line = 0 if text.endswith("\n") else text.count("\n") + 1
        try:
            for row in reader:
                cells = len(row)
                if (cells == width and row[0][:1].isalnum() and row[0] != names[0]) or self._is_data(row, line):
                    if line == open_line and cells < min(above, width) and not _TOTAL.fullmatch(row[0].strip()):
                        message = f"the file seems cut short: its last row stops after {cells} of {width} cells"
                        raise InputError(message, Place(self.file, line), "Remove that row, or complete it.")
                    above = cells
                    self.lines.append(line)
                    yield row
                line = first + reader.line_num + 1
        except csv.Error as error:
            hint = "Look for a quotation mark that is not closed, or a file that was cut short."
            raise InputError(f"this row cannot be read: {error}", Place(self.file, line), hint) from None

    def _is_data(self, row: list[str], line: int) -> bool:
        """Whether an unusual row holds data. If so, it is given the header's width."""
        names = self.header.names
        filled = [cell for cell in map(str.strip, row) if cell]
        if (
            all(map(_RULE.fullmatch, filled))
            or (len(filled) > 1 and set(filled) == {"-"})
            or (filled[0].startswith("#") and (len(filled) == 1 or filled[0].startswith("# ")))
            or (len(filled) > 1 and filled == [name for name in names if name])
        ):
            return False
        if any(cell.strip() for cell in row[len(names) :]):
            raise InputError(
                f"this row has {len(row)} cells, but the header has {len(names)}",
                Place(self.file, line),
                f"Put quotation marks around any cell that holds a '{self.header.delimiter}'.",
            )
        row[:] = (row + [""] * len(names))[: len(names)]
        return True

    def _take_units(self) -> list[str]:
        """A first row is one of units if it has no number, and has a unit above a number."""
        first = self._row(0)
        if any(cell[:1].isdigit() for cell in first) or not any(
            _UNIT.fullmatch(cell) and re.match(r"[^\0]*\0\s*(\0\s*)*+[-+]?\d", column)
            for cell, column in zip(first, self._columns, strict=True)
        ):
            return []
        self._drop(0)
        return first

    def _drop_total(self) -> None:
        """A last row labelled `Total` is no data if its numbers are sums. A kernel may have that name too."""
        if len(self) < 2 or not any(map(_TOTAL.fullmatch, self._row(-1))):
            return
        are_sums = []
        for name, key in zip(self.header.names, self._keys, strict=True):
            if key and self._keys.count(key) == 1:
                *above, last = self.values(name)
                total = sum(cell for cell in above if not isinstance(cell, str))
                if total and not isinstance(last, str):
                    are_sums.append(abs(total - last) <= 1e-6 * abs(total))
        if any(are_sums) and not all(are_sums):
            hint = "Remove it if it holds totals. If it is data, move it up."
            raise InputError(
                "this row could be data or totals: only some of its numbers are sums", self.place(-1), hint
            )
        if any(are_sums):
            self._drop(-1)


def read_column(path: StrPath, name: str) -> list[Cell]:
    """A column of a CSV file: numbers as numbers, and other cells as stripped text.

    It may be shorter than the columns beside it, but an empty cell inside it is an error.
    The last few files are remembered, so that many columns of one file cost one reading.
    """
    file = os.fspath(path)
    try:
        status = os.stat(file)
        version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (OSError, ValueError):
        version = None  # reading it will say why
    known = _tables(file, version)
    table = next((table for table in known if table.find(name)), None)
    if table is None:
        text = tidy(read_text(file))
        known.append(table := Table(text, _header_with(name, text, file), file))
    cells = table.values(name)
    while cells and cells[-1] == "":
        cells.pop()
    if not cells:
        raise InputError(f"the column '{name}' is empty", Place(file, table.header.line))
    if "" in cells:
        raise InputError("this cell is empty", table.place(cells.index(""), name), "Fill it or remove its row.")
    return cells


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


def _clean(cell: str) -> str:
    return unescape_cell(cell.strip())


def _reader(source: Iterable[str], delimiter: str, strict: bool = False) -> Reader:
    return csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
