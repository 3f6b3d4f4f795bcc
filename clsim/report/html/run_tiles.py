"""The large figures at the top of a run's page."""

from __future__ import annotations

from clsim.report.html.blocks import Tile
from clsim.report.text import counted, duration, number, percent, shortened
from clsim.timeline.summary import Summary

_MOST_STREAMS = 3


def run_tiles(summary: Summary) -> list[Tile]:
    """What went wrong comes first, then the times that were asked for, then how full the device was."""
    streams = map(_latency, summary["arrivals"][:_MOST_STREAMS])
    times = [*_host_kernel(summary), *_makespan(summary)]
    if sum(bool(kernel["host_launches"]) for kernel in summary["kernels"]) > 1:  # No one kernel stands for the run.
        times.insert(0, times.pop())
    return [*_faults(summary), *streams, *times, *_use(summary)]


def _faults(summary: Summary) -> list[Tile]:
    runs = summary["runs"]
    tiles = []
    for status, own in reversed(summary["by_status"].items()):
        if status != "complete" and runs > 1:
            tiles.append(Tile(status, f"{own['runs']:,} of {runs:,}", "runs", "bad"))
    if summary["status"] == "deadlock" and runs == 1:
        count = number(summary["unfinished_commands"])
        tiles.append(Tile("never completed", count, f"of {counted(summary['commands'], 'command')}", "bad"))
    if lost := summary["failed_enqueues"]:
        risk = f"per run; in {summary['runs_with_failed_enqueues']:,} of {runs:,} runs" if runs > 1 else ""
        tiles.append(Tile("failed enqueues", number(lost), risk, "bad"))
    return tiles


def _latency(stream: Summary) -> Tile:
    note = f"of {shortened(stream['name'], 40)}" + ("" if stream["stable"] else ", which is not stable")
    return Tile("p99 latency", duration(stream["latency_ns"]["p99"]), note, "" if stream["stable"] else "bad")


def _host_kernel(summary: Summary) -> list[Tile]:
    """The two values of the kernel that the host launched: of several, the one that took longest in all."""
    launched = [
        (kernel["kernel"], kernel["from_host"] or kernel) for kernel in summary["kernels"] if kernel["host_launches"]
    ]
    if not launched:
        return []
    name, own = max(launched, key=lambda pair: pair[1]["launches"] * (pair[1]["complete_minus_start_ns"]["mean"] or 0))
    note = f"{shortened(name, 40)}, from the host"
    if own["launches"] != 1:
        note += f"; mean of {number(own['launches'])}"
    if len(launched) > 1:
        note += f"; the longest of {len(launched):,} kernels"
    values = {"END-START": own["end_minus_start_ns"]["mean"], "COMPLETE-START": own["complete_minus_start_ns"]["mean"]}
    return [Tile(label, "none" if ns is None else duration(ns), note) for label, ns in values.items()]


def _makespan(summary: Summary) -> list[Tile]:
    if complete := summary["by_status"].get("complete"):
        note = "simulated" if summary["runs"] == 1 else f"mean of {counted(complete['runs'], 'complete run')}"
        return [Tile("makespan", duration(complete["makespan_ns"]), note)]
    label = "stalled after" if summary["status"] == "deadlock" else "failed after"
    return [Tile(label, duration(summary["makespan_ns"]), "simulated", "bad")]


def _use(summary: Summary) -> list[Tile]:
    peaks = summary["peaks"]
    tiles = [Tile("commands", number(summary["commands"]), f"to depth {number(peaks['depth'])}")]
    if peaks["device_commands"]:
        room = summary["capacities"]["device_commands"]
        note = f"of {counted(room, 'command')}" if room else "commands, with no limit"
        tiles.append(Tile("device queue, peak", number(peaks["device_commands"]), note))
    if summary["status"] != "deadlock":  # A device that has stalled is not busy, whatever it did before.
        note = "over the makespan" + (", on all devices" if len(summary["devices"]) > 1 else "")
        tiles.append(Tile("compute units busy", percent(summary["utilisation"]["compute_units"]), note))
    return tiles
