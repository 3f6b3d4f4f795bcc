"""How the points of a study are laid out in a chart, be it a picture or part of a page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from clsim.report.text import exact, printable
from clsim.timeline.summary import Summary

FAULTY = "lost work, or not stable"
_MOST_LINES, _MOST_BARS = 16, 40


class Arrangement(NamedTuple):
    """`lines` are the rows that ran, under their labels. Each metric has a panel for each key of `across`."""

    lines: dict[str, list[Summary]]
    across: list[str]
    style: Literal["lines", "dots", "bars"]


def arrange(summary: Summary) -> Arrangement:
    """Lines along the numeric key with most values. Bars if none is numeric, and dots if lines would be a mess."""
    keys = summary["keys"]
    rows = [row for row in summary["points"] if not row["error"]]
    numeric = [key for key in keys if all(is_number(row[key]) for row in rows)]
    along = max(numeric, key=lambda key: len({row[key] for row in rows}), default=keys[-1])
    lines: dict[str, list[Summary]] = {}
    for row in rows:
        lines.setdefault(short_name(summary, row, [key for key in keys if key != along]), []).append(row)
    if not numeric and len(rows) <= _MOST_BARS:
        return Arrangement({"": rows}, [along], "bars")
    if summary["sampled"] or len(lines) > _MOST_LINES:
        return Arrangement({"": rows}, keys, "dots")
    return Arrangement(lines, [along], "lines")


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def short_name(summary: Summary, row: Summary, keys: Sequence[str]) -> str:
    return printable(
        ", ".join(f"{key.rpartition('.')[2]} = {exact(row[key], summary['units'][key])[:40]}" for key in keys)
    )


def is_crowded(values: Sequence[float], span: float = 8) -> bool:
    """Whether the values reach over that factor, and would crowd at the low end of a linear axis."""
    ordered = sorted(set(values)) or [0]
    return ordered[0] > 0 and ordered[-1] >= span * ordered[0] and ordered[len(ordered) // 2] < 0.4 * ordered[-1]
