"""Where the commands of a run came from and where they ran: devices, host queues, threads and command buffers."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from clsim.engine.commands import UNSET
from clsim.timeline.commands import Column, Commands
from clsim.timeline.device_use import utilisation
from clsim.timeline.run import Run
from clsim.timeline.statistics import describe, mean
from clsim.timeline.summary_types import DeviceSummary, HostSummary, QueueSummary


def rows_by(commands: Commands, column: str, rows: Column) -> dict[str, Column]:
    """These rows, split by their text in a column. The texts are in order of first appearance."""
    names = commands[column][rows].tolist()
    numbers = {name: k for k, name in enumerate(dict.fromkeys(names))}
    if len(numbers) <= 1:
        return dict.fromkeys(numbers, rows)
    codes = np.fromiter(map(numbers.__getitem__, names), np.intp, len(names))
    parts = np.split(rows[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(numbers, parts, strict=True))


def without_copy(device: str) -> str:
    """The name that all copies of a device or sub-device share: `gpu/slice` for `gpu[2]/slice`."""
    return re.sub(r"\[\d+\](?=/|$)", "", device, count=1)


def rows_by_kind_of_device(commands: Commands, rows: Column) -> dict[str, Column]:
    """These rows, split by their device. The copies of a device count as one."""
    found: dict[str, list[Column]] = {}
    for device, own in rows_by(commands, "device", rows).items():
        found.setdefault(without_copy(device), []).append(own)
    return {name: np.concatenate(parts) for name, parts in found.items()}


def describe_device(name: str, runs: Sequence[Run]) -> DeviceSummary:
    """An entry of the summary's `devices`."""
    uses = [run.devices[name] for run in runs]
    shares = [utilisation([use], run.makespan_ns) for use, run in zip(uses, runs, strict=True)]
    return {
        "name": name,
        "device": uses[0].model,
        "compute_units": len(uses[0].units),
        "commands": mean([use.commands for use in uses]),
        "peaks": {key: max(use.peaks[key] for use in uses) for key in uses[0].peaks},
        "capacities": uses[0].capacities,
        "utilisation": {
            key: None if share is None else mean([each[key] or 0 for each in shares])
            for key, share in shares[0].items()
        },
    }


def describe_queues(runs: Sequence[Run], percentiles: Sequence[float]) -> list[QueueSummary]:
    """The summary's `host_queues`: each host queue that got a command, and how long its commands waited to start."""
    by_run = [rows_by(run.commands, "queue", np.flatnonzero(run.commands["parent"] == UNSET)) for run in runs]
    entries: list[QueueSummary] = []
    for name in dict.fromkeys(name for queues in by_run for name in queues):
        used = [(run.commands, queues[name]) for run, queues in zip(runs, by_run, strict=True) if name in queues]
        commands, rows = used[0]
        entries.append(
            {
                "name": name,
                "device": commands["device"][rows[0]],
                "priority": commands["priority"][rows[0]],
                "commands": mean([len(queues.get(name, ())) for queues in by_run]),
                "start_minus_queued_ns": describe([_waits(*each) for each in used], percentiles),
            }
        )
    devices = {name: k for k, name in enumerate(runs[0].devices)}
    return sorted(entries, key=lambda entry: devices[entry["device"]])


def describe_host(runs: Sequence[Run]) -> HostSummary:
    """The summary's `host`: the threads that enqueued, and the command buffers that they enqueued."""
    threads = [run.commands["thread"][run.commands["thread"] != UNSET] for run in runs]
    buffers = [(run.commands["command_buffer"], run.commands["id"]) for run in runs]
    return {
        "threads": mean([int(np.count_nonzero(np.bincount(own))) for own in threads]),
        "command_buffers": mean([int((first == ids).sum()) for first, ids in buffers]),
        "buffered_commands": mean([int((first != UNSET).sum()) for first, _ in buffers]),
    }


def _waits(commands: Commands, rows: Column) -> Column:
    rows = rows[(commands["true_start_ns"][rows] != UNSET) & (commands["work_groups"][rows] > 0)]
    waits: Column = commands["true_start_ns"][rows] - commands["true_queued_ns"][rows]
    return waits
