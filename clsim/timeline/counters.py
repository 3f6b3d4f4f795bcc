"""Levels over time, of a run that was simulated with detail: queue depths, events and occupancy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.engine.commands import UNSET
from clsim.model.codes import AFTER_PARENT
from clsim.timeline.commands import Column
from clsim.timeline.device_use import LEVELS as LEVELS
from clsim.timeline.placement import rows_by
from clsim.timeline.run import Run


class Counter(NamedTuple):
    """From each of the rising `times` on (true ns), the level is that of `values`. Before the first it is 0."""

    times: Column
    values: Column


def queue_rows(run: Run) -> dict[tuple[str, str], Column]:
    """The rows of each queue's commands, by `host` or `device` and the queue's name.

    Where there are several devices, the name of a device queue says which it is on.
    """
    commands = run.commands
    on_host = commands["parent"] == UNSET
    found = {("host", name): rows for name, rows in rows_by(commands, "queue", np.flatnonzero(on_host)).items()}
    for device, here in rows_by(commands, "device", np.flatnonzero(~on_host)).items():
        for name, rows in rows_by(commands, "queue", here).items():
            found["device", _on_device(run, name, device)] = rows
    return found


def queue_depths(run: Run) -> dict[tuple[str, str], Counter]:
    """The commands that take room in each queue of `queue_rows`."""
    assert run.detail
    commands = run.commands
    dispatched = commands["true_start_ns"].copy()
    dispatched[list(run.detail.observer.first_dispatch)] = list(run.detail.observer.first_dispatch.values())
    after_tail_call = commands["true_complete_ns"].copy()
    callers = commands["parent"][np.isin(run.detail.columns["flags"], AFTER_PARENT)]
    after_tail_call[callers] = run.detail.columns["retired"][callers]
    special = {"start": dispatched, "tail_call": after_tail_call}
    depths = {}
    for (side, name), rows in queue_rows(run).items():
        stamp = "complete" if side == "host" else run.devices[commands["device"][rows[0]]].held_until
        left = (special[stamp] if stamp in special else commands[f"true_{stamp}_ns"])[rows]
        left = np.where(left == UNSET, commands["true_complete_ns"][rows], left)
        depths[side, name] = _between(commands["true_queued_ns"][rows], left[left != UNSET])
    return depths


def blocked_threads(run: Run) -> Counter:
    """The threads of the host that wait for commands, or for room in a queue."""
    assert run.detail
    waits = [span[:2] for spans in run.detail.observer.host.values() for span in spans if span.cause]
    return _between(*np.array(waits, dtype=np.int64).reshape(-1, 2).T)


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


def _between(entries: Column, exits: Column) -> Counter:
    times = np.concatenate([entries, exits])
    order = times.argsort(kind="stable")
    return _settled(times[order], np.where(order < len(entries), 1, -1).cumsum())


def _on_device(run: Run, queue: str, device: str) -> str:
    return queue if len(run.devices) == 1 else f"{queue} on {device}"


def _settled(times: Column, values: Column) -> Counter:
    """Keep the last level of each instant, if it is a change."""
    last = np.diff(times, append=times[-1:] + 1) != 0
    times = times[last]
    values = values[last]
    changed = np.diff(values, prepend=0) != 0
    return Counter(times[changed], values[changed])
