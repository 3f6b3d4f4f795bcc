"""Working back from how long a kernel took to how long each of its work-groups must have taken."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.model.local_size import default_local_size
from clsim.traces.importing.queues import NEVER, Queues
from clsim.traces.importing.room import Placed, Shape, Units
from clsim.traces.importing.traced_device import TracedDevice
from clsim.traces.trace import UNKNOWN, Column, Flags, Trace, Work

#: A kernel of unknown size fills the device this many times, so that it can gain from a larger one.
ASSUMED_WAVES = 4
#: A command that starts this soon after something ended is taken to have waited for it.
RELEASE_NS = 10_000
#: Groups take whole nanoseconds, so very many short ones cannot add up to a duration. They are merged to this.
_SHORTEST_GROUP_NS = 100
PRIORITIES = ("low", "medium", "high")


@dataclass
class GroupTimes:
    """A row for each of the trace's. A transfer has no groups, and its time is its duration."""

    shapes: list[Shape]  # for each device, one for each of the trace's works
    shape: Column  # an index into those; another work's where the groups had to be split
    groups: Column  # not as many as its own shape has, where they had to be merged or split
    places: Column  # how many of them the device holds at once
    time: Column
    duration: Column  # as the replay will have it
    room_at: Column  # when the kernels before it first left it a place, where it competed with any
    is_merged: Flags
    is_split: Flags
    #: The devices on which kernels started before they can have had a place, so that START must mean ready.
    stamped_when_ready: set[int] = field(default_factory=set)

    @property
    def waves(self) -> Column:
        waves: Column = np.maximum(-(-self.groups // self.places), 1)
        return waves

    def launch_shape(self, row: int) -> Shape:
        """The range to launch, which is one row of groups where their number was changed."""
        shape = self.shapes[int(self.shape[row])]
        if self.groups[row] == shape.groups:
            return shape
        return Shape((int(self.groups[row]) * shape.work_items,), (shape.work_items,), shape.local_memory)


def shape_of(work: Work, device: TracedDevice) -> Shape:
    if work.global_size:
        local_size = work.local_size or default_local_size(device.device, work.global_size)
        return Shape(work.global_size, local_size, work.local_memory)
    size = default_local_size(device.device, (2**20,))
    group = Shape(size, size, work.local_memory)
    return group._replace(global_size=(ASSUMED_WAVES * device.capacity.places(group) * group.work_items,))


def priority_of(trace: Trace) -> Column:
    """For each row, the position of its queue's priority in PRIORITIES."""
    return np.array([PRIORITIES.index(track.priority) for track in trace.tracks], dtype=np.int64)[trace.track]


def find_group_times(trace: Trace, queues: Queues, devices: list[TracedDevice]) -> GroupTimes:
    """Times that make each kernel end on schedule, when kernels take their places in the order of START."""
    shapes = [shape_of(work, device) for device in devices for work in trace.works]
    on_device, is_kernel = trace.on_device, trace.is_kernel
    shape = on_device * len(trace.works) + trace.work
    places = np.array([devices[k // len(trace.works)].capacity.places(each) for k, each in enumerate(shapes)])[shape]
    all_groups = np.array([each.groups for each in shapes])[shape] * is_kernel
    duration = trace.end - trace.start
    groups = np.minimum(all_groups, places * np.maximum(duration // _SHORTEST_GROUP_NS, 1))
    never = np.full(len(shape), NEVER)
    times = GroupTimes(shapes, shape, groups, places, duration, duration, never, groups < all_groups, never > 0)
    times.time = (duration + times.waves // 2) // times.waves
    # When a child was enqueued is not known, so neither is what it competed with.
    if (trace.parent != UNKNOWN).any():
        return times
    free = np.maximum.reduce([queues.own_end, queues.others_end(queues.after), trace.queued])
    competes_from = np.clip(free, queues.start - RELEASE_NS, queues.start)
    priority = priority_of(trace)
    for number, device in enumerate(devices):
        kernels = queues.rows[(is_kernel & (on_device == number))[queues.rows]]
        ranks = np.unique(priority[kernels]).tolist()
        for rank in ranks:
            equals = kernels[priority[kernels] == rank]
            for run in _overlapping(competes_from[equals], queues.end[equals]):
                rows = equals[run]
                if _peak(competes_from[rows], queues.end[rows], groups[rows] / places[rows]) > 0.5:
                    _share_device(times, rows, queues.start[rows], queues.end[rows], device)
        for rank in ranks[1:]:
            _overtake(times, queues, kernels[priority[kernels] == rank], kernels[priority[kernels] < rank])
        waited = np.maximum(times.room_at[kernels] - queues.start[kernels], 0)
        if device.stamps_when_ready or (waited / duration[kernels]).mean() > 0.001:
            times.stamped_when_ready.add(number)
    return times


def _share_device(times: GroupTimes, rows: Column, start: Column, end: Column, device: TracedDevice) -> None:
    """Find the times of kernels that competed for places. Their sizes change only if nothing else fits the trace."""

    def attempt() -> list[Placed | None]:
        units = Units(device.capacity)
        shapes = map(times.shapes.__getitem__, times.shape[rows].tolist())
        return list(map(units.place, start.tolist(), end.tolist(), times.groups[rows].tolist(), shapes))

    found = attempt()
    if None in found:
        _leave_room(times, rows, start, end)
        found = attempt()
    times.time[rows] = np.maximum((end - start) // -(-times.groups[rows] // times.places[rows]), 1)
    for row, begins, placed in zip(rows.tolist(), start.tolist(), found, strict=True):
        if placed:
            times.room_at[row] = placed.room_at
            times.time[row] = placed.time
            times.duration[row] = placed.end - begins


def _overtake(times: GroupTimes, queues: Queues, urgent: Column, others: Column) -> None:
    """An urgent kernel waits only for the next free slots, and the kernels that would have had them end later."""
    others = others[times.groups[others] >= times.places[others]]
    if not len(others):
        return
    start, end = queues.start, queues.end
    latest = np.searchsorted(start[others], start[urgent]) - 1
    found_full = urgent[(latest >= 0) & (np.maximum.accumulate(end[others])[latest] >= start[urgent])]
    times.room_at[found_full] = np.maximum(times.room_at[found_full], start[found_full])
    # What the urgent kernels had used of the device by each moment, in nanoseconds of all of it.
    share = times.groups[urgent] / times.places[urgent] * times.time[urgent] / (end - start)[urgent]
    moments = np.concatenate((start[urgent], end[urgent]))
    order = np.argsort(moments, kind="stable")
    used = np.cumsum(np.concatenate((share, -share))[order])[:-1] * np.diff(moments[order])
    before, after = (np.interp(each[others], moments[order], np.append(0, used.cumsum())) for each in (start, end))
    waves = times.waves[others]
    spare = (waves - times.groups[others] / times.places[others]) * times.time[others]
    lost = np.maximum(after - before - spare, 0) * (waves > 1)
    times.time[others] = np.maximum(times.time[others] - lost / waves, 1)


def _leave_room(times: GroupTimes, rows: Column, start: Column, end: Column) -> None:
    """Kernels that a later one overtook cannot have filled the device. Together they get half of it."""
    # Groups of different sizes leave gaps that depend on the packing, so all take the smallest size.
    smallest = rows[times.places[rows].argmax()]
    places = int(times.places[smallest])
    is_split = times.places[rows] < places
    groups = np.rint(times.groups[rows] / times.places[rows] * places).astype(np.int64)
    times.is_split[rows] = is_split
    times.shape[rows[is_split]] = times.shape[smallest]
    times.places[rows] = places
    is_overtaken = np.append(end[:-1] >= np.minimum.accumulate(end[::-1])[::-1][1:], False)
    if _peak(start, end, is_overtaken * groups / places) > 0.5:
        most = max(places // (2 * int(_peak(start, end, is_overtaken.astype(np.int64)))), 1)
        times.is_merged[rows] |= is_overtaken & (groups > most)
        groups = np.where(is_overtaken, np.minimum(groups, most), groups)
    times.groups[rows] = groups


def _overlapping(start: Column, end: Column) -> list[slice]:
    """The runs of two or more of these intervals that no gap separates."""
    is_first = np.minimum.accumulate(start[::-1])[::-1][1:] >= np.maximum.accumulate(end)[:-1]
    first = np.flatnonzero(np.concatenate(([True], is_first, [True])))
    long = np.flatnonzero(np.diff(first) > 1)
    return list(map(slice, first[long].tolist(), first[long + 1].tolist()))


def _peak(start: Column, end: Column, amount: NDArray[Any]) -> float:
    """The most that is ever held at once."""
    order = np.argsort(np.concatenate((end, start)), kind="stable")
    return float(np.concatenate((-amount, amount))[order].cumsum().max())
