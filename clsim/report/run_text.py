"""The summary of a run, for the terminal."""

from __future__ import annotations

from typing import Any

from clsim.report.inputs_text import print_settings
from clsim.report.load_text import arrival_table, shown_percentiles
from clsim.report.placement_text import host_lines, placement_tables, text_columns
from clsim.report.terminal import say, table, warn
from clsim.report.text import NOTHING, Rows, counted, duration, number, percent, size, with_interval
from clsim.timeline.evidence import in_words
from clsim.timeline.summary import Summary

_MOST_CAPTURES = 8
_MOST_PLACES = 24
_STATUSES = {"failed": "FAILED", "deadlock": "DEADLOCK"}
#: The fields that count a kernel's launches that did not succeed, and their headings.
_FAULTS = {"failed_enqueues": "LOST", "never_ran": "NEVER RAN", "stalled": "STALLED", "failed": "FAILED"}
FAULT_HEADINGS = tuple(_FAULTS.values())
_LIMITS = {
    "device_queue_bytes": "device queue",
    "device_commands": "device commands",
    "device_events": "device events",
    "depth": "depth",
    "running_kernels": "running kernels",
    "host_commands": "host commands",
}


def print_run(summary: Summary) -> None:
    """The whole answer of `clsim run` for one scenario."""
    print_outcome(summary)
    for header, rows in command_tables(summary):
        say()
        table(header, rows)
    for header, rows in placement_tables(summary):
        say()
        table(header, rows[:_MOST_PLACES], text_columns(header))
        if len(rows) > _MOST_PLACES:
            say(f"  and {len(rows) - _MOST_PLACES:,} more, which --json lists")
    if captures := summary["captures"]:
        say()
        table(*capture_table(captures[:_MOST_CAPTURES]))
        if len(captures) > _MOST_CAPTURES:
            say(f"  and {len(captures) - _MOST_CAPTURES:,} more, which --json lists")
    say()
    table(*limit_table(summary))
    say()
    for line in [utilisation(summary), *host_lines(summary)]:
        say(f"  {line}")
    say()


def print_outcome(summary: Summary) -> None:
    """The headline, the settings, and all that went wrong or is doubtful."""
    say(headline(summary), "bold" if is_sound(summary) else "bold red")
    print_settings(summary["inputs"])
    for line in in_words(summary["rests_on"]):
        say(f"  {line}")
    print_remarks(summary, stderr=False)


def is_sound(summary: Summary) -> bool:
    """Whether every run did all of its work, and kept up with its requests."""
    return not verdicts(summary)


def verdicts(summary: Summary) -> list[str]:
    """Each way in which the runs went wrong, in a word or two."""
    words = [_STATUSES[status] for status in reversed(summary["by_status"]) if status != "complete"]
    return words + ["LOST WORK"] * bool(summary["failed_enqueues"]) + ["OVERLOADED"] * bool(summary["unstable"])


def headline(summary: Summary) -> str:
    """What was run, how it ended and how long it took."""
    line = f"{summary['scenario']} on {summary['device']}: {_outcome(summary)}"
    if (lossy := summary["runs_with_failed_enqueues"]) < summary["runs"] and lossy:
        line += f", with FAILED ENQUEUES in {lossy:,} of {summary['runs']:,} runs"
    elif lost := summary["failed_enqueues"]:
        line += f", with {counted(lost, 'failed enqueue').upper()}"
    if summary["unstable"]:
        line += f", but OVERLOADED by {', '.join(map(repr, summary['unstable']))}"
    return line


def _outcome(summary: Summary) -> str:
    """Runs that ended in different ways are never averaged together."""
    runs = summary["runs"]
    by_status = summary["by_status"]
    phrases = []
    for status, own in reversed(by_status.items()):
        time = with_interval(own["makespan_ns"], own["makespan_ci95_ns"], "time")
        if status == "complete" and len(by_status) > 1:
            phrases.append(f"{own['runs']:,} complete{'s' * (own['runs'] == 1)} in {time}")
        elif status == "complete":
            phrases.append(f"complete in {time}" + f" (mean of {runs:,} runs, 95% confidence)" * (runs > 1))
        elif runs > 1:
            phrases.append(f"{_STATUSES[status]} in {own['runs']:,} of {runs:,} runs")
        else:
            phrases.append(f"{_STATUSES[status]} after {time}")
    return "; ".join(phrases)


def alarms(summary: Summary) -> list[str]:
    """What has gone wrong, in sentences. Lost enqueues come first, since they are often the cause of the rest."""
    lines = []
    per_run = " per run" if summary["runs"] > 1 else ""
    for failure in summary["failures"]:
        limit = f" ({failure['limit']})" if failure["limit"] else ""
        lines.append(
            f"lost: {number(failure['calls'])} x '{failure['kernel']}' from '{failure['caller']}'{per_run}, first at "
            f"{duration(failure['first_ns'])}. {failure['code']}: {failure['reason']}{limit}. At {failure['place']}"
        )
    if summary["deadlock"]:
        which = f" in run {summary['by_status']['deadlock']['first_run'] + 1:,}" if per_run else ""
        lines += [f"deadlock{which}: {line}" for line in summary["deadlock"]]
    if failed := summary["failed_commands"]:
        commands = counted(failed, "command") + per_run
        lines.append(f"failed: {commands} finished with a negative status, which --commands lists")
    return lines


def print_remarks(summary: Summary, stderr: bool = True) -> None:
    """The alarms and the warnings. On stderr each names its scenario."""
    prefix = f"{summary['scenario']}: " if stderr else "  "
    for line in alarms(summary):
        say(prefix + line, "red", stderr=stderr)
    warn(summary["warnings"], stderr=stderr, prefix=prefix)


def utilisation(summary: Summary) -> str:
    """How full the device was, on average over the makespan."""
    shares = [f"{name.replace('_', ' ')} {percent(v)}" for name, v in summary["utilisation"].items() if v is not None]
    until = " until the deadlock" if summary["status"] == "deadlock" else ""
    return f"utilisation{until}: {', '.join(shares)}"


def command_tables(summary: Summary) -> list[Rows]:
    """Of the kernels, transfers and arrivals that there are."""
    tables = [_command_table(kind, summary[f"{kind}s"], summary["runs"]) for kind in ("kernel", "transfer")]
    return [(header, rows) for header, rows in (*tables, arrival_table(summary["arrivals"])) if rows]


def capture_table(captures: list[Summary]) -> Rows:
    """The pairs that `capture_event_profiling_info` would have written."""
    rows = [[f"#{c['command']} {c['kernel']}", *map(number, c["value"])] for c in captures]
    return ["captured", "END-START (ns)", "COMPLETE-START (ns)"], rows


def limit_table(summary: Summary) -> Rows:
    """The most that was in use of each limit of the device."""
    rows = []
    for name, label in _LIMITS.items():
        peak = summary["peaks"][name]
        capacity = summary["capacities"][name]
        show = size if "bytes" in name else number
        if peak or capacity or name == "depth":
            used = percent(peak / capacity) if capacity else NOTHING
            rows.append([label, show(peak), "no limit" if capacity is None else show(capacity), used])
    heading = "limit" if len(summary["devices"]) == 1 else "limit, on the fullest device"
    return [heading, "peak", "capacity", "used"], rows


def _spread(statistics: dict[str, Any]) -> list[str]:
    mean = with_interval(statistics["mean"], statistics.get("mean_ci95"), "time")
    return [mean, *(duration(statistics[name]) for name in shown_percentiles(statistics))]


def _command_table(kind: str, entries: list[Summary], runs: int) -> Rows:
    """A kernel has further rows for the host's launches if kernels launch it too, and for each kind of device."""
    faults = {field: heading for field, heading in _FAULTS.items() if any(entry.get(field) for entry in entries)}
    percentiles = shown_percentiles(entries[0]["end_minus_start_ns"]) if entries else []
    launches = "launches\nper run" if runs > 1 else "launches"
    header = [kind, launches, *faults.values(), "END-START\nmean", *percentiles, "COMPLETE-START\nmean", *percentiles]

    def row(name: str, entry: Summary) -> list[str]:
        counts = [number(entry.get(field)) for field in ("launches", *faults)]
        return [name, *counts, *_spread(entry["end_minus_start_ns"]), *_spread(entry["complete_minus_start_ns"])]

    rows = []
    for entry in entries:
        rows.append(row(entry[kind], entry))
        if entry.get("from_host"):
            rows.append(row("  from the host", entry["from_host"]))
        rows += [row(f"  on {own['device']}", own) for own in entry.get("by_device", ())]
    return header, rows
