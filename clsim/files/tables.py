"""Reading CSV tables as programs, people and spreadsheets save them.

The delimiter is found from the header. Title rows, `sep=` lines, comments, rules, empty rows,
repeated headers, a row of units and rows of totals are no data. Numbers may have decimal commas or
grouped digits where the table shows which is meant, and whole numbers stay exact at any size.
"""

from __future__ import annotations

import bisect
import csv
import functools
import io
import itertools
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from clsim.errors import InputError, Place, suggest
from clsim.files import numerals, totals
from clsim.files.limits import TABLE_CELLS
from clsim.files.output import unescape_cell

if TYPE_CHECKING:
    from _csv import Reader

Cell = int | float | str

_DELIMITERS = ",;\t|"
_HEADER_LINES = 2000  # a profiled program's own output may come before the header
_HEADER_CHARACTERS = 2**19
_BLOCK_ROWS = 2048
_RULE = re.compile(r"[-=_*+|:\s]{3,}|```\w*")
_CELL_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")  # a spreadsheet's, which is no comment
_UNIT = re.compile(r"[([]?([numµμ]?s(ec)?|([kmg]i?)?b(/s|ps)?|bytes|%)[])]?", re.IGNORECASE)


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
        self.file = file
        self.header = header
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
        self._drop_totals()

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
        """Where a row, counted from 0, stands in the file. `name` is the column to name with it."""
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
        has_marks = "." in column or "," in column
        mark = (numerals.decimal_mark(column) or self._decimal_mark) if has_marks else None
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

    def _cells(self, index: int) -> list[str]:
        return self._columns[index].split("\0")

    def _drop(self, rows: Collection[int]) -> None:
        if not rows:
            return
        kept = [row not in rows for row in range(len(self))]
        self.lines = array("q", itertools.compress(self.lines, kept))
        for index in range(len(self._columns)):
            self._columns[index] = "\0".join(itertools.compress(self._cells(index), kept))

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
        width = len(names)
        line = first + 1
        above = 0  # The number of cells in the previous row.
        open_line = 0 if text.endswith("\n") else text.count("\n") + 1
        try:
            for row in reader:
                cells = len(row)
                if (cells == width and row[0][:1].isalnum() and row[0] != names[0]) or self._is_data(row, line):
                    if line == open_line and cells < min(above, width) and not totals.labelled_rows(row[0].strip()):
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
            or (
                filled[0].startswith("#")
                and (len(filled) == 1 or filled[0].startswith("# "))
                and not _CELL_ERROR.fullmatch(filled[0])
            )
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
        self._drop({0})
        return first

    def last_row_is_sum(self) -> bool:
        """Whether each number of the last row is the sum of those above it, whatever the row's label says."""
        verdicts = self._sums_up("", len(self) - 1, range(len(self) - 1), self._numbers())
        return bool(verdicts) and all(verdicts)

    def _drop_totals(self) -> None:
        """Take out the rows labelled `Total` or `Subtotal` whose numbers are the sums of the others.

        Any other row whose numbers bear out a label such as `max` may as well be a kernel, and is refused.
        """
        labels = self._summary_labels()
        if not labels:
            return
        numbers = self._numbers()
        data = [row for row in range(len(self)) if row not in labels]
        sums = set()
        for row, label in sorted(labels.items()):
            others = data
            if totals.is_subtotal(label):
                since = max((other for other in labels if other < row), default=-1)
                others = data[bisect.bisect(data, since) : bisect.bisect(data, row)]
            is_total = totals.is_total(label)
            verdicts = self._sums_up(label, row, others, numbers) if len(others) >= (1 if is_total else 2) else []
            if is_total and verdicts and all(verdicts):
                sums.add(row)
            elif any(verdicts) and (is_total or all(verdicts)):
                which = f"the row '{label}'" if label else "this row"
                hint = "Remove it if it is a summary. If it is data, move it between other rows."
                raise InputError(f"{which} could be data or a summary of the other rows", self.place(row), hint)
        self._drop(sums)

    def _summary_labels(self) -> dict[int, str]:
        """The label of each row that could be a summary: subtotals anywhere, and others at the top or the bottom."""
        labels: dict[int, str] = {}
        if len(self) < 2:
            return labels
        for column, first, last in zip(self._columns, self._row(0), self._row(-1), strict=True):
            if totals.number(first) and totals.number(last):
                continue
            found = totals.labelled_rows(column) if _may_hold_summary(column, first, last) else {}
            labels |= {row: label for row, label in found.items() if totals.is_subtotal(label)}
            counts = Counter(found.values())
            bottom = list(itertools.takewhile(found.__contains__, range(len(self) - 1, 0, -1)))
            labels |= {row: found[row] for row in bottom if counts[found[row]] == 1}
            if totals.is_total(found.get(0, "").capitalize()) and counts[found[0]] == 1 and len(self) > 2:
                labels[0] = found[0]
        has_names = len(self._columns) > 1 and not totals.number(self._row(0)[0])
        if not labels and has_names and not self._row(-1)[0] and all(self._cells(0)[:-1]):
            labels[len(self) - 1] = ""  # A spreadsheet's sum often has no label at all.
        return labels

    def _numbers(self) -> list[list[totals.Number | None]]:
        """Each column that has a name of its own, as numbers."""
        names = [name for name, key in zip(self.header.names, self._keys, strict=True) if self._keys.count(key) == 1]
        return [list(map(totals.number, self._readable_numerals(name))) for name in names if fold(name)]

    def _readable_numerals(self, name: str) -> list[str]:
        try:
            return self.numerals(name)
        except InputError:
            return [""] * len(self)  # Whoever needs this column is told why it cannot be read.

    @staticmethod
    def _sums_up(label: str, row: int, others: Sequence[int], numbers: list[list[totals.Number | None]]) -> list[bool]:
        """For each column with a number in this row, whether it is the labelled statistic of the other rows."""
        verdicts = []
        for column in numbers:
            above = [cell for other in others if (cell := column[other])]
            if (own := column[row]) and any(cell.value for cell in above):
                verdicts.append(totals.sums_up(label, own, above))
        return verdicts


def _may_hold_summary(column: str, first: str, last: str) -> bool:
    """A quick test, which spares a long table the search for labels."""
    return bool(totals.labelled_rows(f"{first}\0{last}")) or "ubtotal" in column or "UBTOTAL" in column


def _clean(cell: str) -> str:
    return unescape_cell(cell.strip())


def _reader(source: Iterable[str], delimiter: str, strict: bool = False) -> Reader:
    return csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
