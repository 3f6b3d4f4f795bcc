"""The answer of `clsim run`. `run_details` has what only its page shows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from clsim.report.blocks import Cell, Details, Left, Report, Row, Table, Text, Tile, Tiles
from clsim.report.commands import outcome
from clsim.report.commands.common import footnote, marked, tile
from clsim.report.text import NOTHING, counted, duration, number, percent, shortened, size, with_interval
from clsim.timeline.result import Result
from clsim.timeline.statistics import PERCENTILES, rank_in_name
from clsim.timeline.summary_types import KernelSummary, Launches, RunSummary, Statistics, StreamSummary

if TYPE_CHECKING:
    from clsim.report.blocks import Block

_MOST_STREAM_TILES = 3
_MOST_CAPTURES = 8
_CAPTURES_ON_A_PAGE = 300
_MOST_PLACES = 24
#: Of more kernels than this, those that went wrong or ran longest come first.
_FEW_KERNELS = 10
_IN_JSON = "which --json lists"
_LIMITS = {
    "device_queue_bytes": "device queue",
    "device_commands": "device commands",
    "device_events": "device events",
    "depth": "depth",
    "running_kernels": "running kernels",
    "host_commands": "host commands",
}


def describe(result: Result, share_of_page: float = 1) -> Report:
    """The answer for one scenario, whose timeline may take this share of what a page has room for."""
    summary = result.summary
    blocks: list[Block] = [
        Tiles(_tiles(summary)),
        _stream_table(summary),
        *_command_tables(summary),
        *_placement_tables(summary),
        details_of(result, share_of_page),
        _capture_table(summary),
        _limit_table(summary),
        *map(Text, _use(summary)),
    ]
    return outcome.report_on("run", summary, blocks)


def details_of(result: Result, share_of_page: float = 1) -> Details:
    """The timeline and the other charts of a run."""

    def make() -> list[Block]:
        from clsim.report.commands.run_details import sections

        return sections(result, share_of_page)

    return Details(make)


def _streams(summary: RunSummary) -> list[tuple[StreamSummary, str]]:
    """Each with the flaw of its latencies. Those that are not stable come first."""
    flaw = outcome.work_left_out(summary)
    overloaded = outcome.overloaded(summary)
    streams = sorted(summary["arrivals"], key=lambda stream: stream["stable"])
    return [(stream, outcome.OVERLOAD if stream["name"] in overloaded else flaw) for stream in streams]


def _tiles(summary: RunSummary) -> list[Tile]:
    """What went wrong comes first, then the times that were asked for, then how full the device was."""
    latencies = [
        tile("p99 latency", duration(p99), f"of {shortened(stream['name'], 40)}", flaw)
        for stream, flaw in _streams(summary)[:_MOST_STREAM_TILES]
        if (p99 := stream["latency_ns"]["p99"]) is not None
    ]
    launched = [kernel for kernel in summary["kernels"] if kernel["host_launches"]]
    times = [*_host_kernel_tiles(launched, outcome.work_left_out(summary)), _makespan_tile(summary)]
    if len(launched) > 1 or summary["makespan_range_ns"]:  # No one kernel stands for the run, or for a program.
        times.insert(0, times.pop())
    return [*_fault_tiles(summary), *latencies, *times, *_use_tiles(summary)]


def _fault_tiles(summary: RunSummary) -> list[Tile]:
    runs = summary["runs"]
    tiles = []
    for status, own in reversed(summary["by_status"].items()):
        if status != "complete" and runs > 1:
            tiles.append(Tile(status, f"{own['runs']:,} of {runs:,}", "runs", "bad"))
    for stream in [stream for stream in summary["arrivals"] if stream["unfinished"]][:_MOST_STREAM_TILES]:
        note = f"of {number(stream['measured_requests'])}\n{shortened(stream['name'], 40)}"
        tiles.append(Tile(outcome.fate(summary), number(stream["unfinished"]), note, "bad"))
    if summary["status"] == "deadlock" and not tiles:
        count = number(summary["unfinished_commands"])
        tiles.append(Tile("never completed", count, f"of {counted(summary['commands'], 'command')}", "bad"))
    if lost := summary["failed_enqueues"]:
        risk = f"per run; in {summary['runs_with_failed_enqueues']:,} of {runs:,} runs " if runs > 1 else ""
        tiles.append(Tile("failed enqueues", number(lost), risk + outcome.limit_hit(summary), "bad"))
    return tiles


def _host_kernel_tiles(launched: Sequence[KernelSummary], flaw: str) -> list[Tile]:
    """The two values of the kernel that the host launched: of several, the one that took longest in all."""
    if not launched:
        return []
    of_host = {kernel["kernel"]: kernel["from_host"] or kernel for kernel in launched}
    name = max(
        of_host, key=lambda name: of_host[name]["launches"] * (of_host[name]["complete_minus_start_ns"]["mean"] or 0)
    )
    own = of_host[name]
    note = f"{shortened(name, 40)}, from the host"
    if own["launches"] != 1:
        note += f"; mean of {number(own['launches'] - own['never_ran'] - own['stalled'] - own['failed'])}"
    if len(launched) > 1:
        note += f"; the longest of {len(launched):,} kernels"
    values = {"END-START": own["end_minus_start_ns"]["mean"], "COMPLETE-START": own["complete_minus_start_ns"]["mean"]}
    return [tile(label, duration(ns), note, flaw) for label, ns in values.items() if ns is not None]


def _makespan_tile(summary: RunSummary) -> Tile:
    if complete := summary["by_status"].get("complete"):
        note = "simulated" if summary["runs"] == 1 else f"mean of {counted(complete['runs'], 'complete run')}"
        note += f"; likely {likely}" if (likely := outcome.likely_range(summary["makespan_range_ns"])) else ""
        flaw = outcome.work_left_out(summary) or (outcome.OVERLOAD if outcome.overloaded(summary) else "")
        return tile("makespan", duration(complete["makespan_ns"]), note, flaw)
    if summary["status"] == "deadlock":
        return Tile("nothing ran after", duration(summary["stalled_at_ns"]), "simulated", "bad")
    return Tile("failed after", duration(summary["makespan_ns"]), "simulated", "bad")


def _use_tiles(summary: RunSummary) -> list[Tile]:
    if outcome.work_left_out(summary):  # What a device did without all of its work says nothing of its load.
        return []
    peaks = summary["peaks"]
    tiles = [Tile("commands", number(summary["commands"]), f"to depth {number(peaks['depth'])}")]
    if peaks["device_commands"]:
        room = summary["capacities"]["device_commands"]
        note = f"of {counted(room, 'command')}" if room else "commands, with no limit"
        tiles.append(Tile("device queue, peak", number(peaks["device_commands"]), note))
    busiest = max(summary["devices"], key=lambda device: device["utilisation"]["compute_units"] or 0)
    note = f"of {shortened(busiest['name'], 40)}, the busiest" if len(summary["devices"]) > 1 else "over the makespan"
    busy = percent(busiest["utilisation"]["compute_units"])
    return [*tiles, Tile("compute units busy", busy, note, outcome.tone(summary))]


def _percentiles(statistics: Statistics) -> list[str]:
    """The percentiles that tables have: p50, p99 and those that the user asked for."""
    ranks = {name: rank_in_name(name) for name in statistics}
    return [name for name, rank in ranks.items() if rank is not None and (rank in (50, 99) or rank not in PERCENTILES)]


def _times(statistics: Statistics, flaw: str) -> list[str | Cell]:
    """The mean and the percentiles, each but the median with its interval."""
    return [
        marked(with_interval(statistics[name], None if name == "p50" else statistics.get(f"{name}_ci95"), "time"), flaw)
        for name in ("mean", *_percentiles(statistics))
    ]


def _command_tables(summary: RunSummary) -> list[Table]:
    """A kernel has further rows for the host's launches if kernels launch it too, and for each kind of device."""
    kernels = summary["kernels"]
    if len(kernels) > _FEW_KERNELS:
        kernels = sorted(kernels, key=_weight, reverse=True)
    of_kernels: list[tuple[Cell, Launches, float | None]] = []
    for kernel in kernels:
        of_kernels.append((Cell(kernel["kernel"]), kernel, kernel["failed_enqueues"]))
        if kernel["from_host"]:
            of_kernels.append((Cell("from the host", indent=1), kernel["from_host"], None))
        of_kernels += [(Cell(f"on {own['device']}", indent=1), own, None) for own in kernel["by_device"]]
    of_transfers = [(Cell(own["transfer"]), own, None) for own in summary["transfers"]]
    return [_command_table("kernel", of_kernels, summary), _command_table("transfer", of_transfers, summary)]


def _weight(kernel: KernelSummary) -> tuple[float, float]:
    faults = kernel["failed_enqueues"] + kernel["never_ran"] + kernel["stalled"] + kernel["failed"]
    return faults, kernel["launches"] * (kernel["end_minus_start_ns"]["mean"] or 0)


def _command_table(kind: str, entries: Sequence[tuple[Cell, Launches, float | None]], summary: RunSummary) -> Table:
    """Each entry is a name, its launches and its failed enqueues. Only faults that occur get a column."""
    flaw = outcome.work_left_out(summary)
    faults = [
        {"LOST": lost, "NEVER RAN": own["never_ran"], "STALLED": own["stalled"], "FAILED": own["failed"]}
        for _, own, lost in entries
    ]
    shown = [name for name in (faults[0] if faults else ()) if any(own[name] for own in faults)]
    rows: list[Row] = [
        [
            name,
            number(own["launches"]),
            *(Cell(number(counts[fault]), "bad" if counts[fault] else "") for fault in shown),
            *_times(own["end_minus_start_ns"], flaw),
            *_times(own["complete_minus_start_ns"], flaw),
        ]
        for (name, own, _), counts in zip(entries, faults, strict=True)
    ]
    ranks = _percentiles(entries[0][1]["end_minus_start_ns"]) if entries else []
    launches = "launches\nper run" if summary["runs"] > 1 else "launches"
    header = [Left(kind), launches, *shown, "END-START\nmean", *ranks, "COMPLETE-START\nmean", *ranks]
    return Table(header, rows, footnote(flaw))


def _stream_table(summary: RunSummary) -> Table:
    """A stream whose requests go on working on the host after their last COMPLETE has a second row."""
    streams = _streams(summary)
    counts: dict[str, Callable[[StreamSummary], str | Cell]] = {"requests": lambda own: number(own["requests"])}
    if any(own["measured_requests"] != own["requests"] for own, _ in streams):
        counts["lengthened\nto"] = lambda own: number(own["measured_requests"])
    if any(own["unfinished"] for own, _ in streams):
        counts["NOT\nSERVED"] = lambda own: Cell(number(own["unfinished"]), "bad" if own["unfinished"] else "")
    counts["warm-up"] = lambda own: number(own["warm_up"])
    counts["offered\nper s"] = lambda own: number(own["offered_per_s"])
    counts["served\nper s"] = lambda own: Cell(number(own["throughput_per_s"]), "" if own["stable"] else "bad")
    rows: list[Row] = []
    for own, flaw in streams:
        rows.append([own["name"], *(count(own) for count in counts.values()), *_times(own["latency_ns"], flaw)])
        if own["response_ns"]["mean"] != own["latency_ns"]["mean"]:
            rows.append(
                [Cell("to its last host step", indent=1), *[""] * len(counts), *_times(own["response_ns"], flaw)]
            )
    ranks = _percentiles(streams[0][0]["latency_ns"]) if streams else []
    notes = footnote(*(flaw for own, flaw in streams if own["latency_ns"]["p50"] is not None))
    return Table([Left("arrivals"), *counts, "latency\nmean", *ranks], rows, notes)


def _placement_tables(summary: RunSummary) -> list[Table]:
    """The devices, busiest first, and the host queues, longest wait first. One of a kind gets no table."""
    devices = [
        [own["name"], own["device"], number(own["compute_units"]), number(own["commands"]), percent(busy)]
        for own in sorted(summary["devices"], key=lambda own: -(own["utilisation"]["compute_units"] or 0))
        for busy in [own["utilisation"]["compute_units"]]
    ]
    queues = sorted(summary["host_queues"], key=lambda own: -(own["start_minus_queued_ns"]["mean"] or 0))
    names = {Left("host queue"): [own["name"] for own in queues]}
    if len(devices) > 1:
        names[Left("on")] = [own["device"] for own in queues]
    if any(own["priority"] != "medium" for own in queues):
        names[Left("priority")] = [own["priority"] for own in queues]
    flaws = [_flaw_of_wait(summary, own["start_minus_queued_ns"]["p99"] or 0) for own in queues]
    waits: list[Row] = [
        [
            *(column[k] for column in names.values()),
            number(own["commands"]),
            *(marked(duration(own["start_minus_queued_ns"][statistic]), flaws[k]) for statistic in ("mean", "p99")),
        ]
        for k, own in enumerate(queues)
    ]
    tables = [
        Table([Left("device"), Left("is"), "compute units", "commands", "busy"], devices),
        Table([*names, "commands", "kernels' START-QUEUED\nmean", "p99"], waits, footnote(*flaws)),
    ]
    return [table._replace(most=_MOST_PLACES, rest=_IN_JSON) for table in tables if len(table.rows) > 1]


def _flaw_of_wait(summary: RunSummary, wait: float) -> str:
    """A wait is part of an overload if it makes up much of the latency that grows."""
    overloaded = outcome.overloaded(summary)
    growing = [own["latency_ns"]["p50"] or 0 for own in summary["arrivals"] if own["name"] in overloaded]
    return outcome.work_left_out(summary) or (outcome.OVERLOAD if growing and 10 * wait > min(growing) else "")


def _capture_table(summary: RunSummary) -> Table:
    """The pairs that `capture_event_profiling_info` would have written."""
    flaw = outcome.work_left_out(summary)
    rows = [
        [
            f"#{capture['command']} {capture['kernel']}" + (f", line {capture['line']}" if "line" in capture else ""),
            *(marked(number(ns), flaw) for ns in capture["value"]),
        ]
        for capture in summary["captures"][:_CAPTURES_ON_A_PAGE]
    ]
    header = [Left("captured"), "END-START (ns)", "COMPLETE-START (ns)"]
    return Table(header, rows, footnote(flaw), _MOST_CAPTURES, _IN_JSON, len(summary["captures"]) - len(rows))


def _limit_table(summary: RunSummary) -> Table:
    """The most that was in use of each limit of the device."""
    rows: list[Row] = []
    for name, label in _LIMITS.items():
        peak = summary["peaks"][name]
        capacity = summary["capacities"][name]
        show = size if "bytes" in name else number
        if peak or capacity or name == "depth":
            is_hit = summary["failed_enqueues"] and peak == capacity
            used = Cell(percent(peak / capacity) if capacity else NOTHING, "bad" if is_hit else "")
            rows.append([label, show(peak), "no limit" if capacity is None else show(capacity), used])
    heading = "limit" if len(summary["devices"]) == 1 else "limit, on the fullest device"
    return Table([Left(heading), "peak", "capacity", "used"], rows)


def _use(summary: RunSummary) -> list[str]:
    """How full the device was over the makespan, and what the host did beyond single calls from one thread."""
    shares = [f"{name.replace('_', ' ')} {percent(v)}" for name, v in summary["utilisation"].items() if v is not None]
    despite = ", with work left out" if outcome.work_left_out(summary) else ""
    lines = [f"utilisation{despite}: {', '.join(shares)}"]
    host = summary["host"]
    parts = []
    if host["threads"] > 1 and not summary["arrivals"]:  # Under `arrivals`, threads only count the requests.
        parts.append(f"{counted(host['threads'], 'thread')} enqueued")
    if host["command_buffers"]:
        commands = counted(host["buffered_commands"], "command")
        parts.append(f"{commands} came in {counted(host['command_buffers'], 'command buffer')}")
    return [*lines, f"host: {'; '.join(parts)}"] if parts else lines
