"""The summary of a run, for the terminal."""

from __future__ import annotations

from typing import Any

from clsim.report.load_text import arrival_table, shown_percentiles
from clsim.report.terminal import say, table, warn
from clsim.report.text import NOTHING, Rows, counted, duration, number, percent, size, with_interval
from clsim.timeline.summary import Summary

_MOST_CAPTURES = 8
_LIMITS = {
    "device_queue_bytes": "device queue",
    "device_commands": "device commands",
    "device_events": "device events",
    "depth": "depth",
    "running_kernels": "running kernels",
    "host_commands": "host commands",
}


def print_run(summary: Summary) -> None:
    print_outcome(summary)
    for header, rows in command_tables(summary):
        say()
        table(header, rows)
    if captures := summary["captures"]:
        say()
        table(*capture_table(captures[:_MOST_CAPTURES]))
        if len(captures) > _MOST_CAPTURES:
            say(f"  and {len(captures) - _MOST_CAPTURES:,} more, which --json lists")
    say()
    table(*limit_table(summary))
    say()
    say(f"  {utilisation(summary)}")
    say()


def print_outcome(summary: Summary) -> None:
    say(headline(summary), "bold" if is_sound(summary) else "bold red")
    print_remarks(summary, stderr=False)


def is_sound(summary: Summary) -> bool:
    return bool(summary["status"] == "complete" and not summary["failed_enqueues"])


def headline(summary: Summary) -> str:
    outcome = {"complete": "complete in", "failed": "FAILED after", "deadlock": "DEADLOCK after"}[summary["status"]]
    line = f"{summary['scenario']} on {summary['device']}: {outcome} "
    line += with_interval(summary["makespan_ns"], summary["makespan_ci95_ns"], "time")
    if summary["makespan_ci95_ns"]:
        line += f" (mean of {summary['runs']:,} runs, 95% confidence)"
    if lost := summary["failed_enqueues"]:
        line += f", with {counted(lost, 'failed enqueue').upper()}"
    return line


def alarms(summary: Summary) -> list[str]:
    """What has gone wrong, in sentences."""
    lines = [f"deadlock: {line}" for line in summary["deadlock"]]
    if failed := summary["failed_commands"]:
        lines.append(f"failed: {counted(failed, 'command')} finished with a negative status, which --commands lists")
    for failure in summary["failures"]:
        limit = f" ({failure['limit']})" if failure["limit"] else ""
        lines.append(
            f"lost: {number(failure['calls'])} x '{failure['kernel']}' from '{failure['caller']}', first at "
            f"{duration(failure['first_ns'])}. {failure['code']}: {failure['reason']}{limit}. At {failure['place']}"
        )
    return lines


def print_remarks(summary: Summary, stderr: bool = True) -> None:
    prefix = f"{summary['scenario']}: " if stderr else "  "
    for line in alarms(summary):
        say(prefix + line, "red", stderr=stderr)
    warn(summary["warnings"], stderr=stderr, prefix=prefix)


def utilisation(summary: Summary) -> str:
    shares = [f"{name.replace('_', ' ')} {percent(v)}" for name, v in summary["utilisation"].items() if v is not None]
    return f"utilisation: {', '.join(shares)}"


def command_tables(summary: Summary) -> list[Rows]:
    """Of the kernels, transfers and arrivals that there are."""
    tables = [_command_table(kind, summary[f"{kind}s"]) for kind in ("kernel", "transfer")]
    return [(header, rows) for header, rows in (*tables, arrival_table(summary["arrivals"])) if rows]


def capture_table(captures: list[Summary]) -> Rows:
    rows = [[f"#{c['command']} {c['kernel']}", *map(number, c["value"])] for c in captures]
    return ["captured", "END-START (ns)", "COMPLETE-START (ns)"], rows


def limit_table(summary: Summary) -> Rows:
    rows = []
    for name, label in _LIMITS.items():
        peak, capacity, show = (
            summary["peaks"][name],
            summary["capacities"][name],
            size if "bytes" in name else number,
        )
        if peak or capacity or name == "depth":
            used = percent(peak / capacity) if capacity else NOTHING
            rows.append([label, show(peak), "no limit" if capacity is None else show(capacity), used])
    return ["limit", "peak", "capacity", "used"], rows


def _spread(statistics: dict[str, Any]) -> list[str]:
    mean = with_interval(statistics["mean"], statistics.get("mean_ci95"), "time")
    return [mean, *(duration(statistics[name]) for name in shown_percentiles(statistics))]


def _command_table(kind: str, entries: list[Summary]) -> Rows:
    lost = any(entry.get("failed_enqueues") for entry in entries)
    percentiles = shown_percentiles(entries[0]["end_minus_start_ns"]) if entries else []
    header = [
        kind,
        "launches",
        *["LOST"] * lost,
        "END-START\nmean",
        *percentiles,
        "COMPLETE-START\nmean",
        *percentiles,
    ]
    rows = [
        [
            entry[kind],
            number(entry["launches"]),
            *([number(entry["failed_enqueues"])] if lost else []),
            *_spread(entry["end_minus_start_ns"]),
            *_spread(entry["complete_minus_start_ns"]),
        ]
        for entry in entries
    ]
    return header, rows
