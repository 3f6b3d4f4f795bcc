"""Dates and times of day as logs and spreadsheets write them, in nanoseconds since 1970. pandas reads them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

_DAY_NS = 86_400 * 10**9
_ISO = "ISO8601"
_TIME_OF_DAY = "%X"
#: As for strptime, where %X is any of `_CLOCKS`.
_LAYOUTS = (
    "%Y-%m-%d %X %Z",
    "%d/%b/%Y:%X %z",  # Apache
    "%b %d %X",  # syslog
    "%b %d, %Y @ %X",  # Kibana
    "%a, %d %b %Y %X %Z",  # HTTP
    "%a, %d %b %Y %X %z",  # e-mail
    "%a %b %d %X %Y",  # ctime
    *(
        f"{day}{year} %X"
        for day in ("%d.%m.", "%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d %b ", "%d-%b-", "%b %d, ", "%B %d, ")
        for year in ("%Y", "%y")
    ),
    _TIME_OF_DAY,
)
_CLOCKS = ("%H:%M:%S.%f", "%H:%M:%S", "%H:%M", "%I:%M:%S.%f %p", "%I:%M:%S %p", "%I:%M %p")
_ZONE = re.compile(r":\d\d[.,]?\d* ?[Z+-]|UTC|GMT")
#: Apache's brackets, and the name that Go writes after an offset.
_DECORATION = r"^\[|\]$|(?<=[+-]\d{4}) [A-Z]+$"


class DateError(ValueError):
    """The cell in this `row` of a column of dates cannot be read."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message)
        self.row = row


def read_dates(cells: Sequence[object]) -> list[int] | None:
    """The nanoseconds since 1970 of each cell, or None if the first cell is no date with a time of day.

    A time with no zone counts as UTC. Without a year it is 2020, and times of day alone pass midnight. Raises
    `DateError`, also where every date could have the day or the month first.
    """
    if not re.search(r"\d:\d\d", str(cells[0])):
        return None
    import pandas as pd

    texts = pd.Series(cells, dtype=str).str.replace(_DECORATION, "", regex=True)
    texts = texts.str.replace(r"(?<=:\d\d),(?=\d)", ".", regex=True)
    layouts = (
        [_ISO] if _read(texts[:1], _ISO).count() else [each for each in _LAYOUTS if _read(texts[:1], each).count()]
    )
    readings = {layout: _read(texts, layout) for layout in layouts}
    if not readings:
        return None
    has_zone = texts.str.contains(_ZONE)
    if has_zone.nunique() > 1:
        row = int((has_zone != has_zone[0]).idxmax())
        raise DateError(f"only one of '{cells[row]}' and '{cells[0]}' has a time zone", row)
    layout, best = max(readings.items(), key=lambda reading: reading[1].count())
    if best.hasnans:
        row = int(best.isna().idxmax())
        raise DateError(f"'{cells[row]}' is not a date and time like '{cells[0]}'", row)
    if any(not other.hasnans and not other.equals(best) for other in readings.values()):
        raise DateError(f"'{cells[0]}' is ambiguous: the day or the month could be first. Write 2025-12-31", 0)
    times = best.astype("int64").to_numpy()
    if layout == _TIME_OF_DAY:  # A step of more than half a day between two rows is a pass through midnight.
        times = times - np.cumsum(np.round(np.diff(times, prepend=times[0]) / _DAY_NS).astype(np.int64)) * _DAY_NS
    return list(times.tolist())


def _read(texts: Any, layout: str) -> Any:
    """A Series of the moments, with NaT where a text does not fit the layout."""
    import pandas as pd

    if "%X" in layout and "%y" not in layout.lower():
        texts, layout = "2020 " + texts, f"%Y {layout}"
    moments = pd.Series(pd.NaT, texts.index, "datetime64[ns, UTC]")
    for pattern in dict.fromkeys(layout.replace("%X", clock) for clock in _CLOCKS):
        found = pd.to_datetime(texts[moments.isna()], format=pattern, errors="coerce", utc=True)
        if found.count():
            found = found[found.dt.year.between(1678, 2261)]  # what 64 bits of nanoseconds hold
            moments[found.index] = found.dt.as_unit("ns")
    return moments
