"""Levels over time, of a run that was simulated with detail: queue depths, events and occupancy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.engine.commands import UNSET
from clsim.model.device import Device
from clsim.timeline.commands import Column
from clsim.timeline.run import Run

#: What `occupancy` counts, on the whole device. A compute unit is busy while it holds a group.
LEVELS = ("compute_units", "work_groups", "work_items", "local_memory")


class Counter(NamedTuple):
    """From each of the rising `times` on (true ns), the level is that of `values`. Before the first it is 0."""

    times: Column
    values: Column


def queue_depths(run: Run, device: Device) -> dict[tuple[str, str], Counter]:
    """The commands that take room in each queue, by `host` or `device` and the queue's name."""
    assert run.detail
    commands, placed = run.commands, run.detail.observer.placed
    on_host, complete = commands["parent"] == UNSET, commands["true_complete_ns"]
    left = commands[f"true_{device.device_queue.held_until}_ns"].copy()
    if device.device_queue.held_until == "start":
        left[list(placed)] = list(placed.values())
    left = np.where(on_host | (left == UNSET), complete, left)
    depths = {}
    for side, rows in (("host", on_host), ("device", ~on_host)):
        for name in dict.fromkeys(commands["queue"][rows].tolist()):
            own = rows & (commands["queue"] == name)
            entries, exits = commands["true_queued_ns"][own], left[own & (left != UNSET)]
            times = np.concatenate([entries, exits])
            order = times.argsort(kind="stable")
            depths[side, name] = _settled(times[order], np.where(order < len(entries), 1, -1).cumsum())
    return depths


def events(run: Run) -> dict[str, Counter]:
    """The events that are alive, for each device queue that has had any."""
    assert run.detail
    by_queue: dict[str, list[tuple[int, int]]] = {}
    for time, queue, alive in run.detail.observer.events:
        by_queue.setdefault(queue, []).append((time, alive))
    return {queue: _settled(*np.array(rows, dtype=np.int64).T) for queue, rows in by_queue.items()}


def occupancy(run: Run) -> dict[str, Counter]:
    assert run.detail
    times, *levels = np.array(run.detail.observer.levels, dtype=np.int64).reshape(-1, 1 + len(LEVELS)).T
    return {name: _settled(times, values) for name, values in zip(LEVELS, levels, strict=True)}


def _settled(times: Column, values: Column) -> Counter:
    """Keep the last level of each instant, if it is a change."""
    last = np.diff(times, append=times[-1:] + 1) != 0
    times, values = times[last], values[last]
    changed = np.diff(values, prepend=0) != 0
    return Counter(times[changed], values[changed])
