"""What the reports of sweep, capacity and sensitivity share."""

from __future__ import annotations

from typing import Any

from clsim.report.text import NOTHING, counted, duration, number, percent, size
from clsim.timeline.summary import Summary

Table = tuple[list[str], list[list[str]]]
Bounds = list[float] | None

_TIMES = (("s", 10**9), ("ms", 10**6), ("us", 10**3))
_SIZES = (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))


def rounded(value: Any, unit: str) -> str:
    """A result in its unit: `time`, `size` or `number`."""
    if not isinstance(value, int | float) or isinstance(value, bool):
        return NOTHING if value is None else str(value)
    if unit == "number" and abs(value) >= 1e9:
        return f"{value:.4g}"
    return {"time": duration, "size": size, "number": number}[unit](value)


def exact(value: Any, unit: str) -> str:
    """The value of a key. Nothing is rounded away, since the reader may go on to use it."""
    if not isinstance(value, int | float):
        return NOTHING if value is None else str(value)
    if unit == "time":
        name, factor = next((pair for pair in _TIMES if abs(value) >= pair[1]), ("ns", 1))
        return f"{value / factor:.12g} {name}"
    if unit == "size":
        name, factor = next((pair for pair in _SIZES if value >= pair[1] and value % pair[1] == 0), ("B", 1))
        return f"{value / factor:,.12g} {name}"
    return f"{value:.12g}" if abs(value) >= 1e9 else f"{value:,.12g}"


def with_interval(value: Any, bounds: Bounds, unit: str) -> str:
    return rounded(value, unit) + (f" ± {rounded(half, unit)}" if (half := half_width(bounds)) else "")


def signed(share: float | None, bounds: Bounds) -> str:
    return percent(share, signed=True) + (f" ± {percent(half)}" if (half := half_width(bounds)) else "")


def bounds_in(row: dict[str, Any], prefix: str) -> Bounds:
    """The interval in a row's columns."""
    return None if row.get(f"{prefix}ci95_low") is None else [row[f"{prefix}ci95_low"], row[f"{prefix}ci95_high"]]


def half_width(bounds: Bounds) -> float:
    return (bounds[1] - bounds[0]) / 2 if bounds else 0


def fault(row: dict[str, Any]) -> str:
    """What went wrong at a point, or nothing."""
    lost = [f"{number(row['failed_enqueues'])} LOST"] if row["failed_enqueues"] else []
    unstable = ["UNSTABLE"] if any(name.endswith(".stable") and value is False for name, value in row.items()) else []
    return ", ".join([row["status"].upper()] * (row["status"] != "complete") + lost + unstable)


def subject(summary: Summary) -> str:
    on_many = "device" in summary.get("keys", [summary.get("key")])
    return str(summary["scenario"]) + ("" if on_many else f" on {summary['device']}")


def runs_each(summary: Summary) -> str:
    return f", {counted(summary['runs'], 'run')} each (± is 95% confidence)" if summary["runs"] > 1 else ""
