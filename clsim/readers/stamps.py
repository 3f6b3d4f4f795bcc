"""Times as whole nanoseconds, which never pass through a float, and the ways they can be unusable."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_EVEN, Decimal, InvalidOperation
from typing import cast

from clsim.errors import InputError, Place
from clsim.files.tables import Table, fold

NEVER_WRITTEN = "never written"
WRAPPED = "wrapped"
REVERSED = "reversed"
ZERO_LENGTH = "zero-length"
NOT_COMPLETE = "not complete"

# Powers of ten that turn each unit into nanoseconds. Folding a name turns µ into μ.
UNITS = {"ns": 0, "us": 3, "μs": 3, "ms": 6, "s": 9, "nsec": 0, "usec": 3, "msec": 6, "sec": 9}

# Unsigned subtraction turns a small negative time into one near 2^64. Clocks that count from 1970
# are below this until the year 2116.
WRAP = 2**62
# 78 hours. Where a command seems to take longer, one of its stamps is not a reading of the same clock.
LONGEST = 2**48
_ALL_ONES = 2**64 - 1
MISSING = {"", "none", "na", "null", "nan"}
_WITH_UNIT = re.compile(r"([-+.\d]+) ?([a-zµμ]+)", re.IGNORECASE)


def scaled(text: str, power: int) -> int:
    """The decimal number times 10**power, to the nearest whole number. Raises ValueError if it is none."""
    digits, _, fraction = text.partition(".")
    if len(fraction) <= power and len(digits) < 30 and (digits + fraction).isdecimal():
        return int(digits + fraction.ljust(power, "0"))
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise ValueError(f"'{text[:40]}' is not a number") from None
    if not number.is_finite() or "_" in text or abs(number.adjusted()) > 30:
        raise ValueError(f"'{text[:40]}' is not a usable number")
    return int(number.scaleb(power).to_integral_value(ROUND_HALF_EVEN))


def whole(value: object) -> int:
    """A whole number, which may be written `12`, `12.0` or `1.2e1`. Raises ValueError if it is none."""
    if type(value) is int:
        return value
    number, fraction = divmod(scaled(str(value), 6), 10**6)
    if fraction:
        raise ValueError(f"'{value}' is not a whole number")
    return number


def fault(start: int, end: int) -> str | None:
    """Why two readings of a clock are no interval, if they are none."""
    if end == 0 or _ALL_ONES in (start, end):
        return NEVER_WRITTEN
    if abs(start) >= WRAP or end >= WRAP:
        return WRAPPED
    if end < start:
        return REVERSED
    if start == 0 and end > 3600 * 10**9:  # nothing runs from the very start of a clock for an hour
        return NEVER_WRITTEN
    return WRAPPED if end - start >= LONGEST else None


def pair_fault(end: int, complete: int) -> str | None:
    """Why END−START and COMPLETE−START are no measurement, if they are none."""
    if _ALL_ONES in (end, complete):
        return NEVER_WRITTEN
    if max(end, complete) >= LONGEST:
        return WRAPPED
    return REVERSED if not 0 <= end <= complete else None


def describe(set_aside: Mapping[str, int]) -> str:
    """Counts by cause in words: `2 reversed, 1 wrapped`."""
    return ", ".join(f"{count:,} {cause}" for cause, count in set_aside.items())


def time_column(names: list[str], *stems: str) -> tuple[str, int] | None:
    """The first column that is named as one of `stems` with any unit, and that unit's power of ten."""
    for stem in stems:
        for name in names:
            key = fold(name)
            if key.startswith(stem) and (key == stem or key[len(stem) :] in UNITS):
                return name, UNITS.get(key[len(stem) :], 0)
    return None


def optional_integers(table: Table, name: str, power: int = 0) -> list[int | None]:
    """The column times 10**power, with None where a value is missing. Without a power, no fractions."""
    return _converted(table, name, (lambda cell: scaled(cell, power)) if power else whole, is_plain=not power)


def optional_times(table: Table, name: str, power: int, decimals: int = 0) -> list[int | None]:
    """The column in nanoseconds times 10**decimals, with None where a value is missing."""
    if (unit := table.unit(name)) and unit not in UNITS:
        raise InputError(f"'{unit}' is not a unit of time", Place(table.file, table.header.line + 1, name))
    power = UNITS.get(unit, power)
    return _converted(table, name, lambda cell: _time(cell, power, decimals), is_plain=not power + decimals)


def times(table: Table, name: str, power: int) -> list[int]:
    """The column in nanoseconds. Every row must have a value."""
    values = optional_times(table, name, power)
    if None in values:
        place = table.place(values.index(None), name)
        raise InputError("the time is missing", place, "Fill it in, or remove its row.")
    return cast("list[int]", values)


def _converted(table: Table, name: str, convert: Callable[[str], int], is_plain: bool) -> list[int | None]:
    cells = table.numerals(name)
    if is_plain:
        with contextlib.suppress(ValueError):
            return list(map(int, cells))
    known: dict[str, int | None] = {}
    for cell in dict.fromkeys(cells):
        try:
            known[cell] = convert(cell)
        except ValueError as error:
            if fold(cell) not in MISSING:
                message, *hint = error.args
                raise InputError(message, table.place(cells.index(cell), name), *hint) from None
            known[cell] = None
    return [known[cell] for cell in cells]


def _time(cell: str, power: int, decimals: int) -> int:
    if not cell[-1:].isdigit() and (match := _WITH_UNIT.fullmatch(cell)) and fold(match[2]) in UNITS:
        cell = match[1]
        power = UNITS[fold(match[2])]
    value = scaled(cell, power + decimals)
    # Spreadsheets turn to this notation from twelve digits on, and save only the digits that they show.
    is_rounded = "e" in cell.lower() and int(Decimal(cell).as_tuple().exponent) + power >= 3
    if is_rounded and 10**11 <= value // 10**decimals < WRAP:
        raise ValueError(
            f"the timestamps are ruined: '{cell}' was rounded to a few digits, as a spreadsheet does",
            "The lost digits cannot be recovered. Use the file as the profiler wrote it.",
        )
    return value
