"""A calibration, for the terminal."""

from __future__ import annotations

from clsim.report.inputs_text import print_settings
from clsim.report.terminal import say, table, warn
from clsim.report.text import NOTHING, counted, duration, percent
from clsim.studies.comparing.matching import listed
from clsim.timeline.summary import Summary

_PARTS = {"fitted_on": "fitted on", "held_out": "held out"}
NUMBER_HEADER = ("number", "start", "now", "")
ERROR_HEADER = ("error", "", "median", "mean", "p90", "worst", "whole\nmean")


def print_calibration(summary: Summary) -> None:
    """The fitted numbers, and the errors before and after the fit."""
    say(headline(summary), "bold")
    print_settings(summary["inputs"][0])
    say()
    if summary["numbers"]:
        table(NUMBER_HEADER, number_rows(summary), (0, 3))
    else:
        say("  No number explains the measurements better than the start does.")
    say()
    table(ERROR_HEADER, error_rows(summary), (0, 1))
    say()
    if summary["held_out"]:
        say(f"Held out: {listed(summary['held_out']['scenarios'])}.")
    print_remarks(summary, stderr=False)


def headline(summary: Summary) -> str:
    """What was fitted, and to what."""
    return f"{summary['start']}, fitted to {summary['measurements']['file'] or 'measurements'}"


def print_remarks(summary: Summary, stderr: bool = True) -> None:
    """The numbers that the data cannot determine, and the warnings."""
    if undetermined := [entry for entry in summary["numbers"] if not entry["determined"]]:
        say("The data cannot determine these, so they are not marked as measured:", "yellow", stderr=stderr)
        for entry in undetermined:
            say(f"  {entry['key']}: {why_undetermined(entry)}", "yellow", stderr=stderr)
    warn(summary["warnings"], stderr=stderr)


def why_undetermined(entry: Summary) -> str:
    """Why the measurements do not fix one of the fitted numbers."""
    if entry["trades_with"]:
        return f"it shows only together with {', '.join(entry['trades_with'])}"
    return "it has too little effect on what was measured"


def number_rows(summary: Summary) -> list[list[str]]:
    """The rows under `NUMBER_HEADER`: each number before and after the fit."""
    return [
        [
            entry["key"],
            *(_value(entry[name], entry["unit"]) for name in ("start", "value")),
            "undetermined" if not entry["determined"] else "fitted" if entry["start"] is not None else "fitted, added",
        ]
        for entry in summary["numbers"]
    ]


def error_rows(summary: Summary) -> list[list[str]]:
    """The rows under `ERROR_HEADER`: the errors of the fitted and the held-out scenarios, before and after."""
    rows = []
    for name, label in _PARTS.items():
        for moment in ("before", "after") if summary[name] else ():
            title = f"{label} ({counted(len(summary[name]['scenarios']), 'scenario')})" * (moment == "before")
            if errors := summary[name][moment]:
                shares = [errors["all_values"][key] for key in ("median", "mean", "p90", "worst")]
                rows.append([title, moment, *map(percent, [*shares, errors["whole"]["mean"]])])
            else:
                rows.append([title, "before (does not run)", *[NOTHING] * 5])
    return rows


def _value(value: float | None, unit: str) -> str:
    return duration(value) if unit or value is None else f"{value:.5g}"
