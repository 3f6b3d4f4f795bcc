"""How long each work-group of a recording worked by itself, without what the device model adds.

Both ways give that time for each work-group, and for each call how much of it came before the call.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clsim.engine.simulation import Simulation
from clsim.errors import InputError, Place
from clsim.model.device import Device
from clsim.model.loading import load
from clsim.timeline.run import record
from clsim.timeline.summary import rows_by_name
from clsim.traces.recordings.dump import HOST, Ints, Recording

WITHOUT_CLOCK = (
    "There was no clock. The work-groups of a launch are taken to be alike and to enqueue as they end. Their "
    "times are worked back from each launch's END−START, then scaled until each kernel's mean matches in "
    "simulation. Where an END includes the children, the groups are given the median time of the others."
)
_ROUNDS = 8


def from_clock(recording: Recording, device: Device) -> tuple[Ints, Ints]:
    """The time between a group's clock readings, less that within its enqueue calls."""
    times, before = recording.end - recording.start, np.zeros(len(recording.kernel), np.int64)
    calls = np.flatnonzero(recording.parent != HOST)
    callers = recording.first_group[recording.parent[calls]] + recording.group[calls]
    order = np.lexsort((recording.called[calls], callers))
    calls, callers = calls[order], callers[order]
    columns = calls, callers, recording.called[calls], recording.returned[calls], recording.start[callers]
    current = busy_until = in_calls = -1
    for call, caller, called, returned, start in zip(*(column.tolist() for column in columns), strict=True):
        if caller != current:
            current, busy_until, in_calls = caller, start, 0
        # On a GPU the calls of different work-items overlap, and that time counts once.
        called = max(called, busy_until)
        busy_until = max(returned, busy_until)
        before[call] = called - start - in_calls
        in_calls += busy_until - called
        times[caller] -= busy_until - called
    # The device will stretch these times again.
    scale = device.compute_scale or 1
    return _whole(times / scale), _whole(before / scale)


def from_pairs(recording: Recording, device: Device, draft: Callable[[Ints, Ints], Path]) -> tuple[Ints, Ints]:
    """From the captured pairs alone. `draft` writes the scenario that has the given times."""
    own, whole = recording.captured.T
    is_known = own >= 0
    if device.stamps.host_end == "with_children":
        has_children = np.isin(np.arange(len(own)), recording.parent)
        is_known &= ~((recording.parent == HOST) & has_children & (own == whole))
    if not is_known.any():
        hint = "Create the queues with profiling, and dump the buffer once every launch is complete."
        raise InputError("the recording has no times: no clock and no captured pair", Place(recording.path), hint)
    places = device.compute_units * device.per_compute_unit.work_groups
    each = own / np.maximum(np.ceil(recording.groups / places), 1)
    each[~is_known] = np.median(each[is_known])

    def spread() -> tuple[Ints, Ints]:
        return np.repeat(_whole(each), recording.groups), _whole(each[recording.parent])

    names = np.array(recording.kernel)
    for _ in range(_ROUNDS):
        for kernel, simulated in _mean_durations(draft(*spread()), device).items():
            if (rows := is_known & (names == kernel)).any() and simulated:
                each[rows] *= np.clip(own[rows].mean() / simulated, 0.5, 2)
    return spread()


def most_groups_at_once(recording: Recording) -> int:
    """At least 1, which is all that can be said without a clock."""
    steps = np.repeat([-1, 1], len(recording.start))
    order = np.argsort(np.concatenate((recording.end, recording.start)), kind="stable")
    return max(int(steps[order].cumsum().max()), 1)


def _mean_durations(path: Path, device: Device) -> dict[str, float]:
    simulation = Simulation(load(path, device=device))
    simulation.run()
    commands = record(simulation).commands
    durations = commands["end_minus_start_ns"]
    return {kernel: float(durations[rows].mean()) for kernel, rows in rows_by_name(commands).items()}


def _whole(times: NDArray[np.float64]) -> Ints:
    return np.rint(times).astype(np.int64)
