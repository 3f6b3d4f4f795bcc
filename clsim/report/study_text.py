"""What the reports of sweep, capacity and sensitivity share."""

from __future__ import annotations

from typing import Any

from clsim.report.text import Bounds, counted, number
from clsim.studies.running.point_keys import device_key
from clsim.timeline.summary import Summary


def bounds_in(row: dict[str, Any], prefix: str) -> Bounds:
    """The interval in a row's columns."""
    return None if row.get(f"{prefix}ci95_low") is None else [row[f"{prefix}ci95_low"], row[f"{prefix}ci95_high"]]


def fault(row: dict[str, Any]) -> str:
    """What went wrong at a point, or nothing."""
    lost = [f"{number(row['failed_enqueues'])} LOST"] if row["failed_enqueues"] else []
    unstable = ["UNSTABLE"] if _denies(row, "stable") else []
    return ", ".join([row["status"].upper()] * (row["status"] != "complete") + lost + unstable)


def note(row: dict[str, Any]) -> str:
    """The `fault` of a point, or else that its runs were too short."""
    return fault(row) or "too short" * _denies(row, "long_enough")


def _denies(row: dict[str, Any], field: str) -> bool:
    """Whether the field is false for the point, or for any of its streams."""
    return any(value is False and name.rpartition(".")[2] == field for name, value in row.items())


def subject(summary: Summary) -> str:
    """The scenario's name, and its device unless the study varies that."""
    on_many = any((found := device_key(key)) and found.name in ("", "base", "count") for key in summary.get("keys", []))
    return str(summary["scenario"]) + ("" if on_many else f" on {summary['device']}")


def runs_each(summary: Summary) -> str:
    """The end of a sentence that says how many runs each point had, if more than one."""
    return f", {counted(summary['runs'], 'run')} each (± is 95% confidence)" if summary["runs"] > 1 else ""
