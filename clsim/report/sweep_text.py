"""A sweep, for the terminal."""

from __future__ import annotations

from clsim.report.inputs_text import print_settings
from clsim.report.study_text import bounds_in, note, runs_each, subject
from clsim.report.terminal import say, table
from clsim.report.text import Rows, counted, exact, share_with_interval, with_interval
from clsim.timeline.summary import Summary

_MOST_ROWS = 40
_MOST_ERRORS = 5


def print_sweep(summary: Summary, abridged: bool = False) -> None:
    """`abridged` is for when the rows are in a file too."""
    count = len(summary["points"])
    shown = min(count, _MOST_ROWS) if abridged else count
    header, rows = points_table(summary | {"points": summary["points"][:shown]})
    say(headline(summary), "bold")
    print_settings(summary["inputs"])
    say()
    table(header, rows, [len(header) - 1] if header[-1] == "status" else [], len(summary["keys"]))
    if shown < count:
        say(f"  and {count - shown:,} more, which the CSV has")
    say()
    for line in [baseline_line(summary), *error_lines(summary)]:
        say(line)


def headline(summary: Summary) -> str:
    """What was swept, and over how many points."""
    return f"{subject(summary)}: {counted(len(summary['points']), 'point')}{runs_each(summary)}"


def baseline_line(summary: Summary) -> str:
    """Which point the changes are measured from."""
    values = point_name(summary, summary["baseline"])
    others = " and the same other values" if len(summary["baseline"]) < len(summary["keys"]) else ""
    return f"Changes are from the point with {values}{others}." if values else "Changes are from the scenario as it is."


def error_lines(summary: Summary) -> list[str]:
    """Why the first few points that could not run did not."""
    bad = [row for row in summary["points"] if row["error"]]
    lines = [f"error at {point_name(summary, row)}: {row['error']}" for row in bad[:_MOST_ERRORS]]
    return lines + [f"and {len(bad) - _MOST_ERRORS:,} more, which the CSV lists"] * (len(bad) > _MOST_ERRORS)


def point_name(summary: Summary, row: Summary) -> str:
    """A point by the values of its keys: `params.n = 4, device = amd-rocm`."""
    return ", ".join(f"{key} = {exact(row[key], summary['units'][key])}" for key in summary["keys"] if key in row)


def points_table(summary: Summary) -> Rows:
    """A row for each point, with its keys, its metrics and their changes."""
    keys = summary["keys"]
    metrics = summary["metrics"]
    units = summary["units"]
    faults = [note(row) for row in summary["points"]]
    header = [*map(_folded, keys), *(name for metric in metrics for name in (_folded(metric), "change"))]
    rows = []
    for row, wrong in zip(summary["points"], faults, strict=True):
        cells = [exact(row[key], units[key]) for key in keys]
        for metric in metrics:
            change = share_with_interval(row[f"{metric}.change"], bounds_in(row, f"{metric}.change_"), signed=True)
            cells.append(with_interval(row[metric], bounds_in(row, f"{metric}."), units[metric]))
            cells.append("baseline" if row["is_baseline"] else change)
        rows.append(cells + [wrong] * any(faults))
    return header + ["status"] * any(faults), rows


def _folded(name: str) -> str:
    """A long dotted name on two lines."""
    dots = [k + 1 for k, char in enumerate(name) if char == "."]
    cut = min(dots, key=lambda k: abs(2 * k - len(name)), default=0)
    return f"{name[:cut]}\n{name[cut:]}" if cut and len(name) > 20 else name
