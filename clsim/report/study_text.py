"""What the reports of sweep, capacity and sensitivity share."""

from __future__ import annotations

from typing import Any

from clsim.report.text import Bounds, counted, number
from clsim.timeline.summary import Summary


def bounds_in(row: dict[str, Any], prefix: str) -> Bounds:
    """The interval in a row's columns."""
    return None if row.get(f"{prefix}ci95_low") is None else [row[f"{prefix}ci95_low"], row[f"{prefix}ci95_high"]]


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
