"""How long kernels that ran at the same time would each have taken with the device to itself."""

from __future__ import annotations

import itertools
from math import prod

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording.calls import NONE, Ints, Run
from clsim.readers.recording.objects import RecordedDevice, Shape
from clsim.readers.recording.rows import Kind

#: What a compute unit of most GPUs holds.
GPU_WORK_GROUPS = 32
GPU_WORK_ITEMS = 2048
#: The size of work-group that is assumed where the program left it open.
_OPEN_SIZE = 64


def durations_alone(run: Run, rows: Ints, device: int, starts_when_ready: bool) -> tuple[Ints, Ints]:
    """For these kernels of one device: END−START alone, and when the device had room for each, or NONE.

    While the kernels that run want more than the whole device, each is taken to get only its share. Where START
    comes before a kernel has found room, the oldest is served first, and otherwise all alike.
    """
    calls = run.calls
    start = calls["start"][rows]
    end = calls["end"][rows]
    alone = end - start
    room = np.full(len(rows), NONE)
    sub_device = np.array([queue.sub_device for queue in run.objects.queues])[calls["queue"][rows]]
    for part in np.unique(sub_device).tolist():
        own = np.flatnonzero(sub_device == part)
        own = own[np.argsort(start[own], kind="stable")]
        queues = [run.objects.queues[queue] for queue in np.unique(calls["queue"][rows[own]]).tolist()]
        if len(queues) == 1 and not queues[0].out_of_order:
            continue
        facts = run.objects.devices[device]._replace(compute_units=queues[0].compute_units)
        wanted = np.array([_share_wanted(shape, facts) for shape in run.objects.shapes] + [1.0])
        wanted = wanted[np.where(calls["kind"][rows[own]] == Kind.KERNEL, calls["detail"][rows[own]], NONE)]
        busy_until = np.maximum.accumulate(end[own])
        edges = np.flatnonzero(np.concatenate(([True], start[own][1:] >= busy_until[:-1], [True])))
        for first, stop in itertools.pairwise(edges.tolist()):
            if stop - first > 1:
                together = own[first:stop]
                alone[together] = _progress(start[together], end[together], wanted[first:stop], starts_when_ready)
        if not starts_when_ready:
            # A kernel that starts while another runs, or just after, may have waited for a slot until then.
            room[own[1:]] = np.minimum(busy_until[:-1], start[own][1:])
    return alone, room


def _share_wanted(shape: Shape, device: RecordedDevice) -> float:
    """How much of the device a launch fills."""
    items = prod(shape.global_size)
    groups = -(-items // (prod(shape.local_size) if shape.local_size else _OPEN_SIZE))
    units = groups if device.is_cpu else max(groups / GPU_WORK_GROUPS, items / GPU_WORK_ITEMS)
    return min(max(units / device.compute_units, 1e-9), 1)


def _progress(start: Ints, end: Ints, wanted: NDArray[np.float64], oldest_first: bool) -> Ints:
    """The time for which each kernel would have had to run with all that it wanted. `start` ascends."""
    moments = np.concatenate((start, end))
    order = np.argsort(moments, kind="stable")
    shares = wanted.tolist()
    done = [0.0] * len(start)
    running: dict[int, None] = {}  # in the order of their starts
    since = 0
    for index, moment in zip(order.tolist(), moments[order].tolist(), strict=True):
        free = 1.0
        total = sum(shares[kernel] for kernel in running) if not oldest_first else 1.0
        for kernel in running:
            given = min(shares[kernel], free) if oldest_first else shares[kernel] / max(total, 1)
            done[kernel] += (moment - since) * given / shares[kernel]
            if (free := free - given) <= 0 and oldest_first:
                break
        since = moment
        if index < len(start):
            running[index] = None
        else:
            del running[index - len(start)]
    return np.rint(done).astype(np.int64)
