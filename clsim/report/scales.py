"""The scale of a chart's axis, be the chart a picture or part of a page."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from clsim.report.text import UNITS, rounded

_MOST_TICKS = 12


class Scale(NamedTuple):
    """A linear axis has one unit, which its title names. Each tick of a logarithmic axis names its own."""

    is_log: bool
    unit_name: str = ""
    #: How many ns or bytes the unit is.
    unit: int = 1
    #: The distance between ticks of a linear axis, where they must be whole numbers.
    step: int | None = None
    #: The places and texts of the ticks of a logarithmic axis.
    ticks: tuple[tuple[float, str], ...] = ()
    #: Where a logarithmic axis shows 0, which has no place of its own there.
    zero: float = 0

    def place(self, value: float) -> float:
        """Where a value in ns or bytes is drawn."""
        return value / self.unit if value or not self.is_log else self.zero

    def title(self, name: str) -> str:
        """The axis's title for the key or field `name`."""
        return plain_name(name) + (f" ({self.unit_name})" if self.unit_name else "")


def plain_name(name: str) -> str:
    """A field's name without the unit in which JSON gives it: `latency.p99` for `latency_ns.p99`."""
    return re.sub(r"(?<=\w)_(?:ns|bytes)\b(?!['\"])", "", name)


def unit_for(highest: float, kind: str = "time") -> tuple[str, int]:
    """The unit for an axis that goes up to this many ns or bytes, and how many of them it is."""
    return next((unit for unit in UNITS[kind] if highest >= 2 * unit[1]), UNITS[kind][-1])


def is_crowded(values: Iterable[float], span: float = 8) -> bool:
    """Whether the values reach over that factor, and would crowd at the low end of a linear axis."""
    ordered = sorted(set(values) - {0}) or [0]
    return ordered[0] > 0 and ordered[-1] >= span * ordered[0] and ordered[len(ordered) // 2] < 0.4 * ordered[-1]


def scale_for(values: Iterable[float], kind: str = "time", log: bool | None = None) -> Scale:
    """A scale that suits the values, whose `kind` is time, size or number.

    By default it is logarithmic where they are all positive, and a linear axis would hide the small ones.
    """
    distinct = set(map(float, values)) or {0.0}
    low = min(distinct)
    high = max(distinct)
    if low >= 0 and high > 0 and (0 < 30 * low <= high if log is None else log):
        return _logarithmic(distinct, kind)
    name, unit = unit_for(max(high, -low), kind)
    is_whole = unit == 1 and all(value.is_integer() for value in distinct)
    return Scale(False, name, unit, 1 if is_whole and high - low < _MOST_TICKS else None)


def _logarithmic(values: set[float], kind: str) -> Scale:
    positive = values - {0}
    low = min(positive)
    high = max(positive)
    doubles = kind == "size" or all(math.log2(value).is_integer() for value in positive)
    base = 2 if doubles else 10
    steps = [1, 2, 5] if base == 10 and high < 100 * low else [1]
    powers = range(math.floor(math.log(low, base)) - 1, math.ceil(math.log(high, base)) + 2)
    stride = len(powers) // _MOST_TICKS + 1
    places = [step * base**power for power in powers if power % stride == 0 for step in steps]
    if all(value.is_integer() for value in positive):
        places = [place for place in places if place >= 1]
    zero = low / max(base**stride, 2) if 0 in values else 0
    ticks = [(place, rounded(place, kind)) for place in places if place > 1.5 * zero]
    return Scale(True, ticks=((zero, "0"), *ticks) if zero else tuple(ticks), zero=zero)
