"""Numbers as different countries and spreadsheets spell them: `1,234.5`, `1.234,5`, `1 234,5`. Babel reads them."""

from __future__ import annotations

import functools
import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

_PLAIN = re.compile(r"[-+]?(?:\d+(\.\d*)?|(\.\d+))([eE][-+]?\d+)?", re.ASCII)
_NUMERAL = re.compile(r"[-+]?[\d.,]{1,60}(?:[eE][-+]?\d{1,3})?", re.ASCII)
_GROUP_GAP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_LONGEST = 400  # characters; Python refuses to convert far longer ones
#: A locale for each decimal mark. Each groups digits with the other's.
_LOCALES = {".": "en", ",": "de"}
#: Which spelling a numeral has does not depend on these digits, so a long column has few shapes to try.
_SHAPE = str.maketrans("23456789", "11111111")


def decimal_mark(column: str) -> str | None:
    """The decimal mark that these cells, joined by NUL, prove; None if they prove neither or both."""
    if "." not in column and "," not in column:
        return None
    possible = {_possible_marks(_numeral(shape.strip())) for shape in set(column.translate(_SHAPE).split("\0"))}
    proven = possible & _LOCALES.keys()
    return proven.pop() if len(proven) == 1 else None


def respell(cell: str, mark: str | None, delimiter: str) -> str:
    """The number in Python's spelling, or the cell itself if it is no number.

    `mark` is the table's decimal mark, if known. Raises ValueError for a cell with two meanings.
    """
    text = _numeral(cell)
    if "." not in text and "," not in text:
        return text or cell
    marks = _possible_marks(text.translate(_SHAPE))
    if marks == "." and "," not in text:
        return text
    if len(marks) < 2:
        return str(_read(text, marks)) if marks else cell
    # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
    usual = "," if delimiter == ";" else "."
    if mark is None and usual not in text:
        raise ValueError(f"'{cell}' could mean {_read(text, '.')} or {_read(text, ',')}")
    return str(_read(text, mark or usual))


def parse(text: str) -> int | float | str:
    """The number that Python's spelling stands for, or else the text. `nan` and `inf` are text."""
    match = _PLAIN.fullmatch(text) if len(text) < _LONGEST else None
    if match is None:
        return text
    if match.lastindex is None:
        return int(text)
    number = float(text)
    return number if math.isfinite(number) else text


def _numeral(cell: str) -> str:
    """The cell in ASCII and without spaces between its digits, or nothing if it is not made as a number is."""
    text = _GROUP_GAP.sub("", cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-"))
    return text if _NUMERAL.fullmatch(text) else ""


@functools.lru_cache(maxsize=2**16)
def _possible_marks(numeral: str) -> str:
    """The decimal marks under which this is a well-formed number."""
    return "".join(mark for mark in _LOCALES if numeral and _read(numeral.lstrip("+-"), mark, strict=True) is not None)


def _read(numeral: str, mark: str, strict: bool = False) -> Decimal | None:
    try:
        return _parser(mark)(numeral, strict=strict)
    except (ValueError, ArithmeticError):
        return None


@functools.cache
def _parser(mark: str) -> Callable[..., Decimal]:
    from babel import Locale
    from babel.numbers import parse_decimal

    return functools.partial(parse_decimal, locale=Locale(_LOCALES[mark]))
