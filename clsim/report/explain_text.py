"""An explanation, for the terminal."""

from __future__ import annotations

from collections import Counter

from clsim.report import run_text
from clsim.report.terminal import say, table
from clsim.report.text import Rows, counted, duration, improvement, number, percent, share_with_interval, size
from clsim.timeline.causes import CAUSES
from clsim.timeline.summary import Summary

_PHASES = {"before_start": "QUEUED\nto START", "start_to_end": "START\nto END", "after_end": "END to\nCOMPLETE"}
#: A limit binds if the path stood at it for this much of its time.
_BINDS = 0.1
_SHOWN_AS = {"local_memory": size, "launch_interval": duration, "backlog": duration}
_BAR = 20
_MOST_NAMES = 4
_MOST_BOUNDS = 12
BOUNDS_TITLE = "What bounds each kernel, as a share of the time for which it ran"


def print_explanation(summary: Summary) -> None:
    """The whole answer of `clsim explain` for one scenario."""
    run_text.print_outcome(summary)
    if summary["subject"] == "run" and summary["total_ns"]:
        first = " of the first run" if summary["runs"] > 1 else ""
        _section(f"The critical path{first}: {mostly(summary)}")
        table(*cause_table(summary), text_columns=(0, 3))
        say(f"  By kernel: {by_kernel(summary)}")
    for stream in summary["streams"]:
        if stream["slow"]["total_ns"]:
            _section(*stream_lines(stream, summary["runs"]))
            table(*stream_table(stream))
    if command := summary["command"]:
        title, *lines = command_lines(command)
        _section(title, *lines)
        if any(phase["total_ns"] for phase in command["phases"].values()):
            table(*phase_table(command))
    if summary["bounds"]:
        _section(BOUNDS_TITLE)
        table(*bound_table(summary), text_columns=(0, 3, 4))
    _section(*limit_lines(summary))
    if gains := summary["gains"]:
        title, *lines = gain_lines(summary)
        _section(title)
        if gains["changes"]:
            table(*gain_table(summary), text_columns=(0, 1))
        for line in lines:
            say(f"  {line}")
    say()


def _section(title: str, *lines: str) -> None:
    say()
    say(title, "bold")
    for line in lines:
        say(f"  {line}")


def mostly(split: Summary) -> str:
    """The two or three things that were really going on for most of the time."""
    times: Counter[str] = Counter()
    for cause in split["causes"]:
        times.update({part["cause"]: part["ns"] for part in cause["meanwhile"] or [cause]})
    parts = []
    named = 0
    for cause, ns in times.most_common(3):
        if named < 0.8 * split["total_ns"]:
            parts.append(f"{percent(ns / split['total_ns'])} {CAUSES[cause]}")
            named += ns
    return ", ".join(parts)


def by_kernel(split: Summary) -> str:
    """The kernels with the largest shares of a path's time, on one line."""
    parts = [
        f"{entry['kernel']} {percent(entry['ns'] / split['total_ns'])}"
        + (f" ({counted(entry['commands'], 'command')})" if entry["commands"] > 1 else "")
        for entry in split["kernels"][:_MOST_NAMES]
    ]
    more = len(split["kernels"]) - _MOST_NAMES
    return ", ".join(parts + [f"and {more:,} more"] * (more > 0))


def _label(cause: str, inner: str = "") -> str:
    if not inner:
        return CAUSES[cause]
    return "  the round itself" if inner == cause else f"  meanwhile: {CAUSES[inner]}"


def cause_table(split: Summary) -> Rows:
    """A path's time by cause. Under a wait stands what was happening meanwhile."""
    rows = []
    for cause in split["causes"]:
        bar = "#" * round(cause["share"] * _BAR)
        rows.append([_label(cause["cause"]), duration(cause["ns"]), percent(cause["share"]), bar])
        rows += [[_label(cause["cause"], p["cause"]), f"({duration(p['ns'])})", "", ""] for p in cause["meanwhile"]]
    return ["cause", "time", "share", ""], [*rows, ["total", duration(split["total_ns"]), "", ""]]


def bound_table(summary: Summary) -> Rows:
    """The longest of the kernels that have counted work, each with the parts of the device that it kept busiest."""
    rows = []
    for entry in summary["bounds"][:_MOST_BOUNDS]:
        first, *others = [f"{part} {percent(share)}" for part, share in entry["busy"].items()] or [entry["bound"]]
        rows.append(
            [entry["kernel"], duration(entry["running_ns"]), percent(entry["active"]), first, *others[:1], ""][:5]
        )
    if (more := len(summary["bounds"]) - _MOST_BOUNDS) > 0:
        rows.append([f"and {more:,} more", "", "", "", ""])
    return ["kernel", "ran for", "work-items\nactive", "bound by", "then"], rows


def stream_lines(stream: Summary, runs: int) -> list[str]:
    """A title, and sentences."""
    slow = stream["slow"]
    count = len(slow["requests"])
    times = " to ".join(dict.fromkeys(map(duration, slow["latency_ns"].values())))
    first = " in the first run" if runs > 1 else ""
    numbers = ", ".join(map(str, slow["requests"][:_MOST_NAMES])) + ", ..." * (count > _MOST_NAMES)
    return [
        f"The slow requests of '{stream['name']}': {mostly(slow)}",
        f"These are the slowest {count:,} of {stream['counted']:,}{first} (i = {numbers}), which took {times}.",
        f"By kernel: {by_kernel(slow)}.",
    ]


def stream_table(stream: Summary) -> Rows:
    """The mean time of a slow request by cause, beside that of one with about the median latency."""
    splits = {"a slow\nrequest": stream["slow"], "a typical\nrequest": stream["typical"]}
    return _side_by_side(splits, len(stream["slow"]["requests"]))


def phase_table(command: Summary) -> Rows:
    """A column for each part of the command's life."""
    return _side_by_side({_PHASES[name]: phase for name, phase in command["phases"].items()})


def _side_by_side(splits: dict[str, Summary], count: int = 1) -> Rows:
    """A column for each split, whose times are sums over `count` paths."""
    columns: list[dict[tuple[str, str], int]] = []
    for phase in splits.values():
        columns.append({(cause["cause"], ""): cause["ns"] for cause in phase["causes"]})
        columns[-1] |= {(c["cause"], part["cause"]): part["ns"] for c in phase["causes"] for part in c["meanwhile"]}
    sums = sum(map(Counter, columns), Counter[tuple[str, str]]())
    rows = []
    for cause, inner in sorted(sums, key=lambda key: (-sums[key[0], ""], key[0], bool(key[1]), -sums[key])):
        form = "({})" if inner else "{}"
        cells = [form.format(duration(own[cause, inner] / count)) if (cause, inner) in own else "" for own in columns]
        rows.append([_label(cause, inner), *cells])
    totals = [duration(phase["total_ns"] / count) for phase in splits.values()]
    return ["cause", *splits], [*rows, ["total", *totals]]


def command_lines(command: Summary) -> list[str]:
    """A title, and sentences."""
    name = f"Command #{command['id']} '{command['kernel']}'"
    phases = command["phases"]
    ran, whole = command["true"].values()
    if ran is None:
        why = "an event of its wait list failed" if command["status"] == "failed" else "it is part of the deadlock"
        return [f"{name} never ran: {why}"]
    if whole is None:
        return [f"{name} ran for {duration(ran)}, but never completed: it is part of the deadlock"]
    ratio = f"{whole / ran:,.{0 if whole >= 100 * ran else 1}f} times " if ran and whole >= 1.05 * ran else ""
    lines = [f"{name}: END-START is {duration(ran)}, and COMPLETE-START {duration(whole)}"]
    if ratio:
        lines = [f"{name}: COMPLETE-START ({duration(whole)}) is {ratio}END-START ({duration(ran)})"]
    if command["descendants"] and whole > ran:
        lines.append(
            f"COMPLETE waits for all that it launched, directly or not: {counted(command['descendants'], 'command')}."
        )
        lines.append(f"After its END: {mostly(phases['after_end'])}.")
        lines.append(f"By kernel: {by_kernel(phases['after_end'])}.")
    if phases["before_start"]["total_ns"] > whole:
        lines.append(f"It took longer to start than to complete. Before its START: {mostly(phases['before_start'])}.")
    if command["status"] == "failed":
        lines.append("It failed, so OpenCL gives no profiling information for it.")
    elif command["reported"] != command["true"]:
        end, complete = map(duration, command["reported"].values())
        lines.append(f"These are true times. The device would report END-START {end} and COMPLETE-START {complete}.")
    return lines


def limit_lines(summary: Summary) -> list[str]:
    """A title, and sentences."""
    lines = []
    for limit in summary["limits"][:_MOST_NAMES]:
        show = _SHOWN_AS.get(limit["key"].rpartition(".")[2], number)
        value = "shared arithmetic and bandwidth" if limit["value"] is None else show(limit["value"])
        held = f"the path up for {duration(limit['ns'])}, {percent(limit['share'])}"
        if summary["streams"]:
            held = (
                f"the slow requests of '{summary['streams'][0]['name']}' up for {percent(limit['share'])} of their time"
            )
        lines.append(f"{limit['key']} ({value}) held {held}")
    if any(".per_compute_unit." in limit["key"] for limit in summary["limits"]):
        busy = percent(summary["utilisation"]["compute_units"])
        lines.append(f"Earlier groups, of the same kernel or others, held the slots: the units were {busy} busy")
    if summary["host_blocked_ns"]:
        lines.append(f"The host waited {duration(summary['host_blocked_ns'])} in all for room in a full host queue")
    if lost := [failure for failure in summary["failures"] if failure["limit"]]:
        key = max(lost, key=lambda failure: failure["calls"])["limit"]
        return [f"The limit that binds: {key}, at which enqueues FAIL. Until they succeed, the times mislead", *lines]
    if summary["limits"] and summary["limits"][0]["share"] >= _BINDS:
        return [f"The limit that binds: {lines[0]}", *lines[1:]]
    return ["No limit of the device binds", *lines]


def gain_lines(summary: Summary) -> list[str]:
    """A title, and the notes that follow the table."""
    gains = summary["gains"]
    metric = f"{gains['metric']}, now {duration(gains['value_ns'])}"
    tried = counted(gains["tried"], "change")
    lines = [f"What would gain most ({metric})" if gains["changes"] else f"None of {tried} would gain ({metric})"]
    if gains["tried"] < gains["possible"]:
        lines.append(f"Only the likeliest {gains['tried']} of {gains['possible']:,} changes were simulated: "
                     "clsim sensitivity tries more.")  # fmt: skip
    if summary["fixed_time_share"] and any("per_compute_unit." in change["key"] for change in gains["changes"]):
        lines.append("Fixed compute times do not grow when more groups share a unit: per_compute_unit may gain less.")
    if any(change["failed_enqueues"] for change in gains["changes"][:1]):
        lines.append("Enqueues still fail: clsim capacity finds the smallest value at which none does.")
    for change in gains["harmful"]:
        harm = f"ends as {change['status']}"
        if change["failed_enqueues"] > summary["failed_enqueues"]:
            harm = f"loses {counted(change['failed_enqueues'], 'enqueue')}"
        lines.append(f"No gain: {change['key']} {improvement(change)} {harm}.")
    return lines


def gain_table(summary: Summary) -> Rows:
    """The changes that were simulated, and what each gains."""
    lost = bool(summary["failed_enqueues"])
    rows = []
    for change in summary["gains"]["changes"]:
        gain = share_with_interval(change["gain"], change["gain_ci95"])
        row = [change["key"], improvement(change), duration(change["value_ns"]), gain]
        rows.append(row + [number(change["failed_enqueues"])] * lost)
    return ["key", "change", "simulated", "gain", *["failed enqueues"] * lost], rows
