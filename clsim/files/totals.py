"""Telling the rows that sum up a table, such as `Total` or `Average`, from its rows of data."""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

Statistic = Callable[[Sequence[float]], float]

_SUMS = "totals?|totale|totaal|sums?|summe|somme|suma|soma|gesamt|insgesamt|overall|all|σ|∑|итого|всего|合计|总计|合計"
_STATISTICS: dict[str, tuple[Statistic, ...]] = {
    rf"(?:grand |sub[- ]?)?(?:{_SUMS})": (sum,),
    "mean|average|avg|mittelwert|moyenne": (statistics.fmean,),
    "median": (statistics.median,),
    "min|minimum": (min,),
    "max|maximum": (max,),
    "count": (len,),
    r"st(?:an)?d(?:ard)?\.? ?(?:dev|deviation)?": (statistics.pstdev, statistics.stdev),
}
_LABEL = rf"[(<\[*= ]*(?:{'|'.join(_STATISTICS)})(?:[ :.)>\]*=][^\0]{{0,30}})?"
_LABELS = re.compile(rf"\0{_LABEL}(?=\0)", re.IGNORECASE)
_ONLY_A_TOTAL = re.compile(r"(?=[A-Z])(?i:(grand |sub[- ]?)?totals?:?)")
_SUBTOTAL = re.compile(r"\W*sub[- ]?total", re.IGNORECASE)
_NUMBER = re.compile(r"([-+]?\d*(?:\.(\d*))?(?:[eE][-+]?\d{1,2})?) ?([nuµμm]?s|%|)")
_UNITS = {"ns": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9, "%": 1, "": 1}


class Number(NamedTuple):
    """A cell's value, and how far rounding to the digits that it shows may have moved it."""

    value: float
    rounding: float


def number(cell: str) -> Number | None:
    """The value of a cell such as `2.5` or `2.5 us`, or None for any other text."""
    match = _NUMBER.fullmatch(cell)
    if not match or not any(map(str.isdigit, match[1].lower().partition("e")[0])):
        return None
    unit = _UNITS[match[3]]
    return Number(float(match[1]) * unit, 0.5 * 10.0 ** -len(match[2] or "") * unit)


def labelled_rows(column: str) -> dict[int, str]:
    """The rows whose cell could be the label of a summary, from cells joined by NUL."""
    found = {}
    row = position = 0
    text = f"\0{column}\0"
    for match in _LABELS.finditer(text):
        row += text.count("\0", position, match.start())
        position = match.start()
        found[row] = match[0][1:].strip()
    return found


def is_total(label: str) -> bool:
    """Whether a label is a spreadsheet's `Total` or `Subtotal`. Others, such as `total` or `max`, may name kernels."""
    return bool(_ONLY_A_TOTAL.fullmatch(label))


def is_subtotal(label: str) -> bool:
    """Whether a label says that its row sums up only the rows since the previous such row."""
    return bool(_SUBTOTAL.match(label))


def sums_up(label: str, own: Number, others: Sequence[Number]) -> bool:
    """Whether `own` is the statistic of `others` that `label` names. An empty label stands for their sum."""
    values = [other.value for other in others]
    named = [each for words, each in _STATISTICS.items() if re.match(rf"\W*(?:{words})\b", label, re.IGNORECASE)]
    for statistic in named[0] if named else (sum,):
        try:
            expected = statistic(values)
        except (statistics.StatisticsError, OverflowError):
            continue
        allowed = own.rounding
        if statistic is sum:  # Whole numbers add up exactly. Decimals may each have been rounded.
            allowed = sum(each.rounding for each in (own, *others) if each.value % 1)
        if abs(expected - own.value) <= max(allowed, 1e-6 * abs(expected)):
            return True
    return False
