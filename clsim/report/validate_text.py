"""A comparison with measurements, for the terminal."""

from __future__ import annotations

from clsim.report.inputs_text import print_settings
from clsim.report.terminal import say, table, warn
from clsim.report.text import NOTHING, Rows, counted, duration, number, percent
from clsim.studies.comparing.matching import COMPLETE, END, listed
from clsim.timeline.summary import Summary

_MOST_ROWS = 30
GROUPS = {
    "end_minus_start": "END-START",
    "complete_minus_start": "COMPLETE-START",
    "all_values": "all values",
    "whole": "whole",
}
_UNMATCHED = {
    "scenarios_not_simulated": "measured, but no such scenario was simulated",
    "scenarios_not_measured": "simulated, but not measured",
    "kernels_not_simulated": "measured, but never completed in the simulation",
    "kernels_not_measured": "simulated, but not measured",
}


def print_validation(summary: Summary, everything: bool = False) -> None:
    """Of many kernels only the worst are shown, unless `everything` is asked for."""
    say(headline(summary), "bold")
    print_settings(summary["inputs"][0])
    if summary["values"]:
        say()
        _print_kernels(summary, everything)
        say()
        table(*statistics_table(summary))
        say(f"  Weighted by each kernel's time, the error of END-START is {percent(summary['weighted_error'])}.")
    say()
    print_remarks(summary, stderr=False)
    if summary["passed"] and summary["max_error"] is not None:
        held = "the kernels and the whole are" if summary["whole"]["count"] else "the kernels are"
        say(f"Passed: {held} within {summary['max_error'] * 100:g}%.", "bold green")


def headline(summary: Summary) -> str:
    """What was simulated, on which device, and what it was compared with."""
    scenarios = summary["scenarios"]
    source = summary["measurements"]
    subject = scenarios[0]["scenario"] if len(scenarios) == 1 else counted(len(scenarios), "scenario")
    against = f"{source['file']} ({source['format']})" if source["file"] else "measurements"
    return f"{subject} on {listed(summary['devices'])}, against {against}"


def statistics_table(summary: Summary) -> Rows:
    """The statistics of the errors, for each kind of value."""
    groups = {label: summary[name] for name, label in GROUPS.items()}
    header = ["error", "count", "median", "mean", "p90", "worst", "signed\nmean", "measured\nspread"]
    rows = [
        [
            label,
            number(entry["count"]),
            *(percent(entry[name]) for name in ("median", "mean", "p90", "worst")),
            percent(entry["bias"], signed=True),
            percent(entry["spread"]),
        ]
        for label, entry in groups.items()
        if entry["count"]
    ]
    return header, rows


def series(summary: Summary) -> list[tuple[str, list[Summary]]]:
    """The pairs of a prediction and a measurement, by what they are of."""
    values = [
        (GROUPS[column.removesuffix("_ns")], [value for value in summary["values"] if value["value"] == column])
        for column in (END, COMPLETE)
    ]
    wholes = [entry["whole"] | {"scenario": entry["scenario"]} for entry in summary["scenarios"] if entry["whole"]]
    return [*values, ("whole", wholes)]


def unmatched_lines(summary: Summary) -> list[str]:
    """A sentence for each kind of name that found no partner."""
    several = len(summary["scenarios"]) > 1
    lines = []
    for name, meaning in _UNMATCHED.items():
        entries = summary["unmatched"][name]
        if name.startswith("kernels"):
            entries = [entry["kernel"] + f" of {entry['scenario']}" * several for entry in entries]
        if entries:
            lines.append(f"{counted(len(entries), name.partition('s_')[0])} {meaning}: {listed(entries)}")
    return lines


def print_remarks(summary: Summary, stderr: bool = True) -> None:
    """The names without a partner, the warnings, and the reasons for which the validation fails."""
    for line in unmatched_lines(summary):
        say(f"unmatched: {line}", "yellow", stderr=stderr)
    warn(summary["warnings"], stderr=stderr)
    for line in summary["faults"]:
        say(f"FAILED: {line}", "bold red", stderr=stderr)


def _print_kernels(summary: Summary, everything: bool) -> None:
    by_kernel: dict[tuple[str, str], dict[str, Summary]] = {}
    for value in summary["values"]:
        by_kernel.setdefault((value["scenario"], value["kernel"]), {})[value["value"]] = value
    shown = list(by_kernel)
    if not everything and len(shown) > _MOST_ROWS:
        shown.sort(key=lambda key: -max(abs(value["error"]) for value in by_kernel[key].values()))
        shown = shown[: _MOST_ROWS // 2]
        say(f"  The worst {len(shown)} of {len(by_kernel):,} kernels. --all shows each.")
    names = ["scenario", "kernel"][len(summary["scenarios"]) == 1 :]
    columns = [END, COMPLETE] if summary["complete_minus_start"]["count"] else [END]
    header = [*names, "launches"]
    for column in columns:
        header += [f"{GROUPS[column.removesuffix('_ns')]}\npredicted", "measured", "error", "spread"]
    rows = []
    for key in shown:
        values = by_kernel[key]
        predicted = values[END]["predicted_launches"]
        measured = values[END]["measured_launches"]
        launches = number(measured) if predicted == measured else f"{number(predicted)} vs {number(measured)}"
        rows.append(
            [*key[-len(names) :], launches, *(cell for name in columns for cell in pair_cells(values.get(name)))]
        )
    if len(summary["scenarios"]) == 1 and (whole := summary["scenarios"][0]["whole"]):
        rows.append(["(whole)", "", *[""] * (4 * len(columns) - 4), *pair_cells(whole)])
    table(header, rows, range(len(names)), len(names))


def pair_cells(pair: Summary | None) -> list[str]:
    """The prediction, the measurement, the error and the measurement's spread."""
    if pair is None:
        return [NOTHING] * 4
    times = [duration(pair["predicted_ns"]), duration(pair["measured_ns"])]
    return [*times, percent(pair["error"], signed=True), percent(pair["spread"])]
