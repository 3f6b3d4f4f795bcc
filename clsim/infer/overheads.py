"""What a described device adds to a launch, found by trying launches on it. Measured times include that already."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clsim.infer.replay import replay
from clsim.model.device import Device
from clsim.trace.calls import Ints, groups_of
from clsim.trace.trace import Work

_LONG_NS = 1_000_000  # longer than any latency
_ROUNDS = 3
_MOST_TRIED = 6  # group times for each shape, in each round
_MANY_WAVES = 1000
_CLOSE = 0.001
#: Of more ranges than this, only `_STEPS` sizes are tried for each doubling.
_MOST_RANGES = 100
_STEPS = 8
_SMALLEST = Work("k", global_size=(1,))


class Latencies(NamedTuple):
    """The least time to a command's START from each of the three things that it waits for."""

    arrival: int = 0  # from QUEUED
    order: int = 0  # from the END of the command before it in its queue
    dependency: int = 0  # from the END of a command of another queue


class LaunchCosts(NamedTuple):
    of_kernels: Latencies = Latencies()
    of_transfers: Latencies = Latencies()
    of_buffers: Latencies = Latencies()  # `order` is that between the kernels of one command buffer
    head: int = 0  # from a kernel's START until it can get a slot
    idle: int = 0  # what a kernel's END-START gains when it is enqueued on an idle device
    first: int = 0  # what the program's first command gains beyond that


def launch_costs(device: Device) -> LaunchCosts:
    """The device's latencies as its stamps show them, whichever of its keys they come from."""
    kernel = {"enqueue_kernel": "k", "global_size": 1, "args": {"time": f"{_LONG_NS}ns"}}
    transfer = {"enqueue_transfer": "t", "direction": "copy", "time": f"{_LONG_NS}ns"}
    idling = ["finish", {"wait": f"{_LONG_NS}ns"}]
    host: list[Any] = [kernel]
    for step in (kernel, transfer):
        host += [*idling, step, step | {"event": "e"}, step | {"queue": "b", "wait_for": "e"}]
    host += [*idling, {"command_buffer": "c", "do": [kernel, kernel]}, {"enqueue_command_buffer": "c"}]
    commands = replay(_scenario(host), device=device)
    queued, start, end = (commands[f"{stamp}_ns"].tolist() for stamp in ("queued", "start", "end"))
    kernels, transfers = (
        Latencies(start[row] - queued[row], start[row + 1] - end[row], start[row + 2] - end[row + 1]) for row in (1, 4)
    )
    buffers = Latencies(start[7] - queued[7], start[8] - end[7], kernels.dependency)
    head = max(int(commands["true_start_ns"][2]) - start[2], 0)
    first, idle, busy = (end[row] - start[row] for row in range(3))
    return LaunchCosts(kernels, transfers, buffers, head, max(idle - busy, 0), max(first - idle, 0))


def own_times(device: Device, ranges: Sequence[Work], index: Ints, waves: Ints, wanted: Ints) -> Ints:
    """For each launch, the group time with which its END−START is `wanted`, alone on the device and back to back.

    `index` says which of `ranges` it has, and `waves` how often its groups fill the device.
    """
    members = list(groups_of(_alike(ranges, index)).values())
    tried = [ranges[index[rows[0]]] for rows in members]
    durations: list[dict[int, int]] = [{} for _ in members]  # for each group time that was tried
    scale = np.ones(len(index))  # from the range that is tried to its own
    for rows in members:
        scale[rows] = waves[rows[0]] / waves[rows]
    times = (wanted / waves / scale / (device.compute_scale or 1)).astype(np.int64) + 1  # none is too short
    # Where a CPU's cores run very many groups, the time is proportional to a group's, and a trial takes long.
    is_linear = [waves[rows[0]] >= _MANY_WAVES and device.dispatch.policy == "work_stealing" for rows in members]
    for _ in range(_ROUNDS):
        trials = [
            (number, time)
            for number, rows in enumerate(members)
            if not (is_linear[number] and durations[number])
            for time in {1, *([int(times[rows].max())] if is_linear[number] else _spread(times[rows]))}
            if time not in durations[number]
        ]
        if not trials:
            break
        host = [_launch(_SMALLEST, _LONG_NS), *(_launch(tried[number], time) for number, time in trials)]
        measured = replay(_scenario(host), device=device)["end_minus_start_ns"][1:].tolist()
        for (number, time), duration in zip(trials, measured, strict=True):
            durations[number][time] = duration
        before = times.copy()
        for rows, known in zip(members, durations, strict=True):
            ordered = sorted(known)
            times[rows] = np.rint(np.interp(wanted[rows], np.maximum.accumulate([known[t] for t in ordered]), ordered))
        if (np.abs(times - before) <= _CLOSE * times).all():
            break
    return np.rint(times * scale).astype(np.int64)


def _alike(ranges: Sequence[Work], index: Ints) -> Ints:
    """A number for each launch, which it shares with those that one trial serves. Of many ranges, near ones share."""
    used, inverse = np.unique(index, return_inverse=True)
    numbers: dict[object, int] = {}
    found = []
    for work in map(ranges.__getitem__, used.tolist()):
        size = (
            work.global_size
            if len(used) <= _MOST_RANGES
            else round(_STEPS * math.log2(1 + math.prod(work.global_size)))
        )
        found.append(
            numbers.setdefault((size, len(work.global_size), work.local_size, work.local_memory), len(numbers))
        )
    return np.array(found)[inverse]


def _spread(times: Ints) -> list[int]:
    """A few of these times, from the least to the greatest."""
    distinct = np.unique(times)
    chosen: list[int] = distinct[np.linspace(0, len(distinct) - 1, _MOST_TRIED).astype(int)].tolist()
    return chosen


def _launch(work: Work, time: int) -> dict[str, Any]:
    step = {
        "enqueue_kernel": "k",
        "global_size": work.global_size,
        "args": {"time": f"{time}ns", "local": work.local_memory},
    }
    return step | ({"local_size": work.local_size} if work.local_size else {})


def _scenario(host: list[Any]) -> dict[str, Any]:
    kernel = {"args": {"time": "0us", "local": 0}, "local_memory": "local", "body": [{"compute": "time"}]}
    return {"kernels": {"k": kernel}, "queues": ["a", "b"], "host": host}
