"""How long each work-group of a forest worked by itself, without its calls and without the recorder."""

from __future__ import annotations

import numpy as np

from clsim.errors import InputError, Place
from clsim.infer.trees.replay import Replay
from clsim.infer.trees.tables import GroupRuns
from clsim.infer.trees.work import GroupTimes
from clsim.model.device import Device
from clsim.trace.forest import HOST, Forest

WITHOUT_CLOCK = (
    "There was no clock. The work-groups of a launch are taken to be alike and to enqueue as they end. Their "
    "times are worked back from each launch's END−START, then scaled until each kernel's mean matches in "
    "simulation. Where an END includes the children, the groups are given the median time of the others."
)
_ROUNDS = 8


def from_clock(forest: Forest, reading_ns: float = 0) -> GroupTimes:
    """Each work-group's time between its clock readings, less the time within its calls.

    Each stretch of a group's own work lies between two readings, and so holds the cost of one, `reading_ns`.
    """
    times = forest.end - forest.start - round(reading_ns)
    before = np.zeros(len(forest.kernel), np.int64)
    calls = np.flatnonzero(forest.parent != HOST)
    callers = forest.first_group[forest.parent[calls]] + forest.group[calls]
    order = np.lexsort((forest.called[calls], callers))
    calls = calls[order]
    callers = callers[order]
    columns = calls, callers, forest.called[calls], forest.returned[calls] + round(reading_ns), forest.start[callers]
    current = busy_until = in_calls = -1
    for call, caller, called, returned, start in zip(*(column.tolist() for column in columns), strict=True):
        if caller != current:
            current = caller
            busy_until = start
            in_calls = 0
        # On a GPU the calls of different work-items overlap, and that time counts once.
        called = max(called, busy_until)
        busy_until = max(returned, busy_until)
        before[call] = called - start - in_calls
        in_calls += busy_until - called
        times[caller] -= busy_until - called
    return GroupTimes(times.clip(0), before)


def from_pairs(forest: Forest, device: Device) -> GroupRuns:
    """The work that gives the captured values, found by simulation on the device that they were captured on."""
    own, complete = forest.captured.T
    is_known = own >= 0
    if device.stamps.host_end == "with_children":
        has_children = np.isin(np.arange(len(own)), forest.parent)
        is_known &= ~((forest.parent == HOST) & has_children & (own == complete))
    if not is_known.any():
        hint = "Create the queues with profiling, and dump the buffer once every launch is complete."
        raise InputError("the recording has no times: no clock and no captured pair", Place(forest.path), hint)
    holds = np.full(len(own), device.per_compute_unit.work_groups)
    if items := device.per_compute_unit.work_items:
        holds = np.clip(items // np.maximum(forest.local_size.prod(1), 1), 1, holds)
    each = own / np.maximum(np.ceil(forest.groups / (device.compute_units * holds)), 1)
    each[~is_known] = np.median(each[is_known])

    def spread() -> GroupRuns:
        ran = forest.groups > 0
        return GroupRuns(forest.first_group[ran], each[ran], each[forest.parent].round())

    names = np.array(forest.kernel)
    for _ in range(_ROUNDS):
        for kernel, simulated in Replay(forest, spread(), device).mean_durations().items():
            if (rows := is_known & (names == kernel)).any() and simulated:
                each[rows] *= np.clip(own[rows].mean() / simulated, 0.5, 2)
    return spread()
