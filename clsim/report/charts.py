"""The blocks that are charts, be they part of a page or of a picture. Values are in ns or bytes, whatever the axis."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from clsim.report.text import UNITS, plain_name, rounded, shortened

#: Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7F7F7F", "#B5A800")
BLUE, ORANGE, GREEN = COLOURS[:3]
RED = "#c62828"
GREY = "#8d96a3"
INK = "#1b2430"
_MOST_TICKS = 12
_MOST_NAMES = 30

Line = Literal["", "solid", "thin", "dashed", "dotted", "steps"]
Marker = Literal["", "dot", "small dot", "ring", "diamond", "cross", "halo"]


class Axis(NamedTuple):
    """A linear axis has one unit, which its title names. Each tick of a logarithmic axis names its own."""

    title: str
    is_log: bool = False
    #: How many ns or bytes the unit is.
    unit: int = 1
    #: The distance between ticks of a linear axis, where they must be whole numbers.
    step: int | None = None
    #: The places and texts of the ticks, unless the painter may choose them.
    ticks: tuple[tuple[float, str], ...] = ()
    #: Where a logarithmic axis shows 0, which has no place of its own there.
    zero: float = 0
    from_zero: bool = False

    def place(self, value: float) -> float:
        """Where a value is drawn."""
        return value / self.unit if value or not self.is_log else self.zero


class Series(NamedTuple):
    """Points, with a line through them, a marker on each, or both. The legend has those with a name."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    line: Line = "solid"
    marker: Marker = ""
    #: For each point: half the height of its interval.
    errors: Sequence[float] = ()
    #: For each point: a title and further lines, which the pointer shows.
    hovers: Sequence[Sequence[str]] = ()
    #: For each point: the request to which a click takes the timeline.
    requests: Sequence[RequestLink] = ()


class RequestLink(NamedTuple):
    """A request by its stream's place in `Run.requests` and its `i`, and its times on the timeline."""

    stream: int
    number: int
    arrived: int
    done: int


class Rule(NamedTuple):
    """A dashed line across a plot, at this value of one axis."""

    axis: Literal["x", "y"]
    value: float
    name: str
    colour: str


class Band(NamedTuple):
    """A pale area between two curves."""

    name: str
    x: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


class Callout(NamedTuple):
    """A few words beside a point."""

    x: float
    y: float
    text: str


class Plot(NamedTuple):
    """Series on two axes."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    rules: Sequence[Rule] = ()
    band: Band | None = None
    callouts: Sequence[Callout] = ()
    half: bool = False


class Swatch(NamedTuple):
    """A colour and what it means. `height` is in pixels."""

    text: str
    colour: str
    height: int = 10


class Bar(NamedTuple):
    """`text` is its value in words, and `error` half the width of its interval."""

    name: str
    value: float
    text: str
    colour: str = BLUE
    error: float = 0


class Bars(NamedTuple):
    """Horizontal bars from zero. The `key` explains their colours."""

    title: str
    #: Time, size, number or percent.
    kind: str
    bars: Sequence[Bar]
    key: Sequence[Swatch] = ()


def unit_for(highest: float, kind: str = "time") -> tuple[str, int]:
    """The unit for an axis that goes up to this many ns or bytes, and how many of them it is."""
    return next((unit for unit in UNITS[kind] if highest >= 2 * unit[1]), UNITS[kind][-1])


def axis_for(
    name: str, values: Iterable[float], kind: str = "time", log: bool | None = None, from_zero: bool = True
) -> Axis:
    """An axis for the values of the key or field `name`, whose `kind` is time, size, number or percent.

    By default it is logarithmic where they are all positive, and a linear axis would hide the small ones.
    """
    distinct = set(map(float, values)) or {0.0}
    low = min(distinct)
    high = max(distinct)
    if low >= 0 and high > 0 and (0 < 30 * low <= high if log is None else log):
        return _logarithmic(plain_name(name), distinct, kind)
    unit_name, unit = unit_for(max(high, -low), kind)
    span = high - (min(low, 0) if from_zero else low)
    is_whole = unit == 1 and span < _MOST_TICKS and all(value.is_integer() for value in distinct)
    title = plain_name(name) + (f" ({unit_name})" if unit_name else "")
    return Axis(title, unit=unit, step=1 if is_whole else None, from_zero=from_zero)


def axis_of_names(title: str, names: Sequence[str]) -> Axis:
    """An axis on which the names stand at 0, 1, 2 and so on."""
    ticks = [(place, shortened(name, 24)) for place, name in enumerate(names)]
    return Axis(title, ticks=tuple(ticks[:: len(names) // _MOST_NAMES + 1]))


def _logarithmic(title: str, values: set[float], kind: str) -> Axis:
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
    return Axis(title, is_log=True, ticks=((zero, "0"), *ticks) if zero else tuple(ticks), zero=zero)
