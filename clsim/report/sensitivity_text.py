"""The ranking of a sensitivity study, for the terminal."""

from __future__ import annotations

from clsim.report.inputs_text import print_settings
from clsim.report.study_text import bounds_in, fault, runs_each, subject
from clsim.report.terminal import say, table
from clsim.report.text import Rows, improvement, percent, rounded, share_with_interval, with_interval
from clsim.timeline.summary import Summary


def print_sensitivity(summary: Summary) -> None:
    """The improvements, ranked by what each gains."""
    say(headline(summary), "bold red" if fault(summary) else "bold")
    print_settings(summary["inputs"])
    header, rows = gains_table(summary)
    if rows:
        say()
        table(header, rows, (0, 1, 2, 5))
    say()
    for line in remarks(summary):
        say(line)


def headline(summary: Summary) -> str:
    """What was improved, and the metric that the gains are of."""
    value = with_interval(summary["value"], summary["ci95"], summary["unit"])
    wrong = fault(summary)
    return (
        f"{subject(summary)}: {summary['metric']} is {value}{f' ({wrong})' if wrong else ''}. "
        f"Gains from one {summary['factor']:g}-fold improvement at a time{runs_each(summary)}"
    )


def effective(summary: Summary) -> list[Summary]:
    """The improvements that change something."""
    alike = ("value", "status", "failed_enqueues")
    return [
        row for row in summary["improvements"] if row["simulated"] and any(row[name] != summary[name] for name in alike)
    ]


def gains_table(summary: Summary) -> Rows:
    """A row for each improvement that has an effect."""
    shown = effective(summary)
    faulty = any(map(fault, [summary, *shown]))
    rows = [
        [
            row["key"],
            row["kind"],
            improvement(row),
            rounded(row["value"], summary["unit"]),
            share_with_interval(row["gain"], bounds_in(row, "gain_")),
            *[fault(row) or "complete"] * faulty,
        ]
        for row in shown
    ]
    return ["key", "kind", "change", summary["metric"], "gain", *["status"] * faulty], rows


def remarks(summary: Summary) -> list[str]:
    """Sentences on the improvements that the table leaves out, or gives no gain for."""
    shown = effective(summary)
    idle = [row["key"] for row in summary["improvements"] if row["simulated"] and row not in shown]
    lines = [f"No gain from: {', '.join(idle)}."] * bool(idle)
    if rest := summary["left_out"]:
        gain = "" if rest["gain"] is None else f" All at once they gain {percent(rest['gain'])}."
        lines.append(f"The {rest['kernels']:,} least likely kernels were not simulated one by one: --all does.{gain}")
    if any(row["gain"] is None and not row["error"] and row["value"] is not None for row in shown):
        lines.append("No gain is given where the status or the lost enqueues change: the work is not the same.")
    return lines + [f"error with {row['key']}: {row['error']}" for row in shown if row["error"]]
