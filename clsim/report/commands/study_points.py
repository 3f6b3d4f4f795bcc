"""What the descriptions of sweep, capacity and sensitivity share: what went wrong at a point, and axes for keys."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from clsim.report.blocks import Alerts, Cell, Report, Tone
from clsim.report.charts import Axis, axis_for, axis_of_names
from clsim.report.commands.common import facts_of, footnote, marked
from clsim.report.text import assignments, counted, exact, number, with_interval
from clsim.studies.running.point_keys import device_key
from clsim.studies.what_if.summary_types import Point, StudySummary
from clsim.timeline.summary_types import Interval

if TYPE_CHECKING:
    from clsim.report.blocks import Block

FAULTY = "lost work, or not stable"
_TOO_SHORT = (
    "too short: the runs ended before the queue had settled, so these latencies are likely too low. "
    "Raise max_count under arrivals."
)


def report_on(
    summary: StudySummary, headline: str, tone: Tone, blocks: list[Block], keys: Sequence[str] = ()
) -> Report:
    """The headline and the warnings, followed by these blocks. `keys` were varied."""
    inputs = summary["inputs"]
    facts = facts_of([inputs], summary["runs"], keys)
    blocks = [Alerts("warning", summary["warnings"]), *blocks]
    return Report(summary["study"], headline, blocks, tone, assignments(inputs["settings"]), facts)


def subject(summary: StudySummary, keys: Sequence[str] = ()) -> str:
    """The scenario's name, and its device unless one of the varied `keys` changes that."""
    on_many = any((found := device_key(key)) and found.name in ("", "base", "count") for key in keys)
    return summary["scenario"] + ("" if on_many else f" on {summary['device']}")


def runs_each(summary: StudySummary) -> str:
    """The end of a sentence that says how many runs each point had, if more than one."""
    return f", {counted(summary['runs'], 'run')} each (± is 95% confidence)" if summary["runs"] > 1 else ""


def bounds_in(row: Point, prefix: str) -> Interval:
    """The interval in a row's columns."""
    return None if row.get(f"{prefix}ci95_low") is None else [row[f"{prefix}ci95_low"], row[f"{prefix}ci95_high"]]


def result_cell(row: Point, column: str, prefix: str, unit: str) -> str | Cell:
    """A result with its interval, marked if the point went wrong."""
    return marked(with_interval(row[column], bounds_in(row, prefix), unit), fault(row))


def fault(row: Mapping[str, Any]) -> str:
    """What went wrong at a point, or nothing."""
    words = [] if row["status"] in ("complete", None) else [row["status"].upper()]
    if row["failed_enqueues"]:
        words.append(f"{number(row['failed_enqueues'])} LOST")
    if _denies(row, "stable") and row["status"] != "deadlock":
        words.append("UNSTABLE")
    return ", ".join(words)


def note(row: Point) -> str:
    """The `fault` of a point, or else that its runs were too short."""
    return fault(row) or ("too short" if _denies(row, "long_enough") and row["status"] else "")


def notes_on(rows: Sequence[Point]) -> list[str]:
    """What the marks and words in a table of these points mean."""
    notes = footnote(FAULTY) if any(fault(row) and not row["error"] for row in rows) else []
    return [*notes, _TOO_SHORT] if any(note(row) != fault(row) for row in rows) else notes


def _denies(row: Mapping[str, Any], field: str) -> bool:
    """Whether the field is false for the point, or for any of its streams."""
    return any(value is False and name.rpartition(".")[2] == field for name, value in row.items())


def is_number(value: Any) -> bool:
    """Whether a key's value or a result can be placed on an axis. A truth value cannot."""
    return type(value) in (int, float)


def key_axis(key: str, values: Sequence[Any], unit: str, answer: Any = None) -> tuple[Axis, Callable[[Any], float]]:
    """The axis for the values of a key, and the number that stands for each on it.

    It is logarithmic where they would crowd at the low end. A search tries most near its `answer`, which needs room.
    """
    if not all(map(is_number, values)):
        places = {value: k for k, value in enumerate(dict.fromkeys(values))}
        return axis_of_names(key, [exact(value, unit) for value in places]), places.__getitem__
    ordered = sorted(set(values) - {0}) or [0]
    low, middle, high = ordered[0], ordered[len(ordered) // 2], ordered[-1]
    is_crowded = low > 0 and high >= 8 * low and middle < 0.4 * high
    is_cramped = answer is not None and high >= max(30 * low, 5 * answer)
    return axis_for(key, values, unit, log=is_crowded or is_cramped, from_zero=False), float
