"""Numbers as different countries and spreadsheets spell them: `1,234.5`, `1.234,5`, `1 234,5`."""

from __future__ import annotations

import math
import re
import unicodedata

_PLAIN = re.compile(r"[-+]?(?:\d+(\.\d*)?|(\.\d+))([eE][-+]?\d+)?", re.ASCII)
_LONGEST = 400  # characters; Python refuses to convert far longer ones


def _spelling(mark: str, group: str) -> str:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)"
    return rf"[-+]?(?=[{mark}]?\d){whole}(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_CELLS = {mark: re.compile(spelling, re.ASCII) for mark, spelling in _SPELLINGS.items()}
# A cell, among cells joined by NUL, that is a number under this mark and not under the other.
_PROOFS = {
    mark: re.compile(rf"\0 *(?!{_SPELLINGS[other]} *\0){_SPELLINGS[mark]} *(?=\0)", re.ASCII)
    for mark, other in (".,", ",.")
}


def decimal_mark(column: str) -> str | None:
    """The decimal mark that these cells, joined by NUL, prove; None if they prove neither or both."""
    if "." not in column and "," not in column:
        return None
    marks = [mark for mark, proof in _PROOFS.items() if proof.search(f"\0{column}\0")]
    return marks[0] if len(marks) == 1 else None


def respell(cell: str, mark: str | None, delimiter: str) -> str:
    """The number in Python's spelling, or the cell itself if it is no number.

    `mark` is the table's decimal mark, if known. Raises ValueError for a cell with two meanings.
    """
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
    readings = {
        each: re.sub(rf"[^-+\deE{each}]", "", text).replace(",", ".")
        for each, pattern in _CELLS.items()
        if len(text) < _LONGEST and pattern.fullmatch(text)
    }
    if len(set(readings.values())) < 2:
        return next(iter(readings.values()), cell)
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    usual = "," if delimiter == ";" else "."
    if mark is None and usual not in text:
        raise ValueError(f"'{cell}' could mean {readings['.']} or {readings[',']}")
    return readings[mark or usual]


def parse(text: str) -> int | float | str:
    """The number that Python's spelling stands for, or else the text. `nan` and `inf` are text."""
    match = _PLAIN.fullmatch(text) if len(text) < _LONGEST else None
    if match is None:
        return text
    if match.lastindex is None:
        return int(text)
    number = float(text)
    return number if math.isfinite(number) else text
