"""Dates and times of day as logs and spreadsheets write them, in nanoseconds since 1970."""

from __future__ import annotations

import datetime
import itertools
import re
from collections.abc import Sequence

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY_NS = 86_400 * 10**9
_STAMP = re.compile(
    r"""\[?(?:(?P<date>.+?)(?:T|:|[ ,@_]+))??
    (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?
    \s*(?P<half>[AP]M)?\s*(?P<utc>Z|UTC|GMT)?
    \s*(?:(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?(?:\s+[A-Z]{3,5})?)?\]?""",
    re.VERBOSE | re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+")


class DateError(ValueError):
    """The cell in this `row` of a column of dates cannot be read."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


def read_dates(cells: Sequence[object]) -> list[int] | None:
    """The nanoseconds since 1970 of each cell, or None if the first cell is no date with a time of day.

    A time with no zone counts as UTC. Times of day with no date count from 2020-01-01, and pass midnight.
    Whether `03/04/2025` puts the day first is told from the whole column. Raises `DateError`.
    """
    if not (isinstance(cells[0], str) and (first := _STAMP.fullmatch(cells[0])) and _is_date(first["date"])):
        return None
    matches = []
    for row, cell in enumerate(cells):
        match = _STAMP.fullmatch(str(cell))
        if not match or bool(match["date"]) != bool(first["date"]):
            raise DateError(f"'{cell}' is not a date and time like '{cells[0]}'", row)
        if _has_zone(match) != _has_zone(first):
            raise DateError(f"only one of '{cell}' and '{cells[0]}' has a time zone", row)
        matches.append(match)
    clocks = [_time_of_day(match, row) for row, match in enumerate(matches)]
    days = _days([match["date"] for match in matches]) if first["date"] else _days_passed(clocks)
    return [day * _DAY_NS + clock for day, clock in zip(days, clocks, strict=True)]


def _is_date(text: str | None) -> bool:
    return text is None or any(_day_number(text, day_first) is not None for day_first in (True, False))


def _has_zone(match: re.Match[str]) -> bool:
    return bool(match["utc"] or match["sign"])


def _time_of_day(match: re.Match[str], row: int) -> int:
    hour, minute, second, zone_hours, zone_minutes = (
        int(match[part] or 0) for part in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if hour > 24 or minute > 59 or second > 60:
        raise DateError(f"'{match[0]}' has no valid time of day", row)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    ahead = (zone_hours * 60 + zone_minutes) * (-1 if match["sign"] == "-" else 1)
    seconds = (hour * 60 + minute - ahead) * 60 + second
    return seconds * 10**9 + int((match["fraction"] or "").ljust(9, "0")[:9])


def _days(dates: list[str]) -> list[int]:
    """Of the two orders of day and month, the one in which every date exists. If both do, the shorter log."""
    readings = [{text: _day_number(text, day_first) for text in set(dates)} for day_first in (True, False)]
    whole = [{text: day for text, day in reading.items() if day is not None} for reading in readings]
    valid = sorted((days for days in whole if len(days) == len(readings[0])), key=_length)
    if not valid:
        best = max(whole, key=len)
        row = next(row for row, text in enumerate(dates) if text not in best)
        raise DateError(f"there is no such date as '{dates[row]}'", row)
    if valid[0] != valid[-1] and _length(valid[0]) > 12:
        raise DateError(f"'{dates[0]}' could have the day or the month first: write dates as 2025-12-31", 0)
    return [valid[0][text] for text in dates]


def _length(days: dict[str, int]) -> int:
    return max(days.values()) - min(days.values())


def _days_passed(clocks: list[int]) -> list[int]:
    """A step of more than half a day between two rows is a pass through midnight."""
    days = [_since_1970(2020, 1, 1)]
    for before, after in itertools.pairwise(clocks):
        days.append(days[-1] + round((before - after) / _DAY_NS))
    return days


def _day_number(text: str, day_first: bool) -> int | None:
    parts = re.findall(r"\d+|[a-z]+", _WEEKDAY.sub("", text.lower()))
    month = next((_MONTHS.index(part[:3]) + 1 for part in parts if part[:3] in _MONTHS), None)
    numbers = [int(part) for part in parts if part.isdigit()]
    if len(numbers) + bool(month) != len(parts):
        return None
    if month and len(numbers) in (1, 2):
        day, year = [*numbers, 2020][:2]  # syslog leaves the year out
        order = (day, month, year) if day > 31 else (year, month, day)
    elif len(numbers) != 3:
        return None
    elif numbers[0] > 31:
        order = numbers[0], numbers[1], numbers[2]
    else:
        order = (numbers[2], numbers[1], numbers[0]) if day_first else (numbers[2], numbers[0], numbers[1])
    try:
        return _since_1970(*order)
    except (ValueError, OverflowError):
        return None


def _since_1970(year: int, month: int, day: int) -> int:
    return (datetime.date(year + 2000 * (year < 100), month, day) - datetime.date(1970, 1, 1)).days
