"""Levels over time, of a run that was simulated with detail: queue depths, events and occupancy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.engine.commands import UNSET
from clsim.timeline.commands import Column
from clsim.timeline.device_use import LEVELS as LEVELS
from clsim.timeline.run import Run


class Counter(NamedTuple):
    """From each of the rising `times` on (true ns), the level is that of `values`. Before the first it is 0."""

    times: Column
    values: Column


def queue_depths(run: Run) -> dict[tuple[str, str], Counter]:
    """The commands that take room in each queue, by `host` or `device` and the queue's name.

    Where there are several devices, the name of a device queue says which it is on.
    """
    assert run.detail
    commands = run.commands
    complete = commands["true_complete_ns"]
    on_host = commands["parent"] == UNSET
    depths = {}
    for device, use in run.devices.items():
        left = commands[f"true_{use.held_until}_ns"].copy()
        if use.held_until == "start":
            dispatched = run.detail.observer.first_dispatch
            left[list(dispatched)] = list(dispatched.values())
        left = np.where(on_host | (left == UNSET), complete, left)
        here = commands["device"] == device
        for side, rows in (("host", here & on_host), ("device", here & ~on_host)):
            for name in dict.fromkeys(commands["queue"][rows].tolist()):
                own = rows & (commands["queue"] == name)
                entries = commands["true_queued_ns"][own]
                times = np.concatenate([entries, left[own & (left != UNSET)]])
                order = times.argsort(kind="stable")
                label = name if side == "host" else _on_device(run, name, device)
                depths[side, label] = _settled(times[order], np.where(order < len(entries), 1, -1).cumsum())
    return depths


def events(run: Run) -> dict[str, Counter]:
    """The events that are alive, for each device queue that has had any."""
    assert run.detail
    by_queue: dict[str, list[tuple[int, int]]] = {}
    for device, changes in run.detail.observer.events.items():
        for time, queue, alive in changes:
            by_queue.setdefault(_on_device(run, queue, device), []).append((time, alive))
    return {queue: _settled(*np.array(rows, dtype=np.int64).T) for queue, rows in by_queue.items()}


def occupancy(run: Run, device: str | None = None) -> dict[str, Counter]:
    """The `LEVELS` of one device, or of all together."""
    assert run.detail
    changes = [np.empty((0, 1 + len(LEVELS)), dtype=np.int64)]
    for name, levels in run.detail.observer.levels.items():
        if device in (None, name):
            rows = np.array(levels, dtype=np.int64)
            rows[:, 1:] = np.diff(rows[:, 1:], axis=0, prepend=0)
            changes.append(rows)
    merged = np.concatenate(changes)
    times, *steps = merged[merged[:, 0].argsort(kind="stable")].T
    return {name: _settled(times, step.cumsum()) for name, step in zip(LEVELS, steps, strict=True)}


def _on_device(run: Run, queue: str, device: str) -> str:
    return queue if len(run.devices) == 1 else f"{queue} on {device}"


def _settled(times: Column, values: Column) -> Counter:
    """Keep the last level of each instant, if it is a change."""
    last = np.diff(times, append=times[-1:] + 1) != 0
    times, values = times[last], values[last]
    changed = np.diff(values, prepend=0) != 0
    return Counter(times[changed], values[changed])
