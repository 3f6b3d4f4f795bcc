"""The devices, host queues, threads and command buffers of a run, where it has more than one of each."""

from __future__ import annotations

from clsim.report.text import Rows, counted, duration, number, percent
from clsim.timeline.summary import Summary


def placement_tables(summary: Summary) -> list[Rows]:
    """A table of the devices, and one of the host queues. A run with only one of either has no such table."""
    return [rows for rows in (_device_table(summary["devices"]), _queue_table(summary)) if len(rows[1]) > 1]


def text_columns(header: list[str]) -> list[int]:
    """The columns of these tables that hold names, and are set to the left."""
    return [0, *(column for column, heading in enumerate(header) if heading in ("is", "on", "priority"))]


def host_lines(summary: Summary) -> list[str]:
    """What the host did beyond single calls from one thread. Under `arrivals`, threads only count the requests."""
    host = summary["host"]
    parts = []
    if host["threads"] > 1 and not summary["arrivals"]:
        parts.append(f"{counted(host['threads'], 'thread')} enqueued")
    if host["command_buffers"]:
        commands = counted(host["buffered_commands"], "command")
        parts.append(f"{commands} came in {counted(host['command_buffers'], 'command buffer')}")
    return [f"host: {'; '.join(parts)}"] if parts else []


def _device_table(devices: list[Summary]) -> Rows:
    rows = [
        [
            device["name"],
            device["device"],
            number(device["compute_units"]),
            number(device["commands"]),
            percent(device["utilisation"]["compute_units"]),
        ]
        for device in devices
    ]
    return ["device", "is", "compute units", "commands", "busy"], rows


def _queue_table(summary: Summary) -> Rows:
    queues = summary["host_queues"]
    names = {"host queue": "name"}
    if len(summary["devices"]) > 1:
        names["on"] = "device"
    if any(queue["priority"] != "medium" for queue in queues):
        names["priority"] = "priority"
    rows = [
        [
            *(queue[field] for field in names.values()),
            number(queue["commands"]),
            *(duration(queue["start_minus_queued_ns"][statistic]) for statistic in ("mean", "p99")),
        ]
        for queue in queues
    ]
    return [*names, "commands", "kernels' START-QUEUED\nmean", "p99"], rows
