"""Working back from how long a kernel took to how long each of its work-groups must have taken."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.infer.queues import NEVER, Queues, latest_calls
from clsim.infer.room import Fitted, Launch, Shape, fit_launches
from clsim.infer.traced_device import TracedDevice
from clsim.model.local_size import default_local_size
from clsim.trace.trace import UNKNOWN, Column, Flags, Trace, Work

#: A kernel of unknown size fills the device this many times, so that it can gain from a larger one.
ASSUMED_WAVES = 4
#: A command that starts this soon after something ended is taken to have waited for it.
RELEASE_NS = 10_000
#: Groups take whole nanoseconds, so very many short ones cannot add up to a duration. They are merged to this.
_SHORTEST_GROUP_NS = 100
#: A launch takes less than this, so a kernel that starts later than that has waited for something.
_LONG_WAIT_NS = 2 * RELEASE_NS
#: How early, as a share of their durations, kernels may start on average before they had a slot.
_EARLY_SHARE = 0.005
#: Finding a tail takes milliseconds, so a trace in which more kernels than this compete has none.
_MOST_WITH_TAILS = 20_000
PRIORITIES = ("low", "medium", "high")


@dataclass
class GroupTimes:
    """A row for each of the trace's. A transfer has no groups, and its time is its duration."""

    shapes: list[Shape]  # for each device, one for each of the trace's works
    shape: Column  # an index into those; another work's where the groups had to be split
    groups: Column  # not as many as its own shape has, where they had to be merged or split
    slots: Column  # how many of them the device holds at once
    time: Column
    tail: Column  # how many of the last groups take `tail_time` instead
    tail_time: Column
    duration: Column  # as the replay will have it
    room_at: Column  # when the kernels before it first left it a slot, where it competed with any
    is_merged: Flags
    is_split: Flags
    #: The devices on which kernels started before they can have had a slot, so that START must mean ready.
    stamped_when_ready: set[int] = field(default_factory=set)

    @property
    def waves(self) -> Column:
        waves: Column = np.maximum(-(-self.groups // self.slots), 1)
        return waves

    @property
    def in_waves(self) -> Column:
        """How long each launch's groups take on a device of their own."""
        total: Column = self.time * (self.waves - 1) + np.where(self.tail > 0, self.tail_time, self.time)
        return total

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
    return group._replace(global_size=(ASSUMED_WAVES * device.capacity.slots(group) * group.work_items,))


def priority_of(trace: Trace) -> Column:
    """For each row, the position of its queue's priority in PRIORITIES."""
    return np.array([PRIORITIES.index(track.priority) for track in trace.tracks], dtype=np.int64)[trace.track]


def find_group_times(trace: Trace, queues: Queues, devices: list[TracedDevice]) -> GroupTimes:
    """Times that make each kernel end on schedule, when kernels take their slots in the order of START."""
    shapes = [shape_of(work, device) for device in devices for work in trace.works]
    shape = trace.on_device * len(trace.works) + trace.work
    slots = np.array([devices[k // len(trace.works)].capacity.slots(each) for k, each in enumerate(shapes)])[shape]
    all_groups = np.array([each.groups for each in shapes])[shape] * trace.is_kernel
    duration = trace.end - trace.start
    groups = np.minimum(all_groups, slots * np.maximum(duration // _SHORTEST_GROUP_NS, 1))
    waves = np.maximum(-(-groups // slots), 1)
    times = GroupTimes(
        shapes=shapes,
        shape=shape,
        groups=groups,
        slots=slots,
        time=(duration + waves // 2) // waves,
        tail=np.zeros_like(shape),
        tail_time=np.zeros_like(shape),
        duration=duration,
        room_at=np.full(len(shape), NEVER),
        is_merged=groups < all_groups,
        is_split=np.zeros(len(shape), dtype=bool),
    )
    # When a child was enqueued is not known, so neither is what it competed with.
    if (trace.parent == UNKNOWN).all():
        for number, device in enumerate(devices):
            kernels = queues.rows[(trace.is_kernel & (trace.on_device == number))[queues.rows]]
            if _share_device(times, trace, queues, kernels, device):
                times.stamped_when_ready.add(number)
    return times


def _share_device(times: GroupTimes, trace: Trace, queues: Queues, kernels: Column, device: TracedDevice) -> bool:
    """Find the times of those kernels that competed for slots. True if START must mean ready for them to fit."""
    start = queues.start
    end = queues.end
    behind = np.maximum(queues.own_end, queues.others_end(queues.after))
    competes_from = np.clip(np.maximum(behind, trace.queued), start - RELEASE_NS, start)
    priority = priority_of(trace)
    ranks = np.unique(priority[kernels]).tolist()
    runs = [
        equals[run]
        for equals in (kernels[priority[kernels] == rank] for rank in ranks)
        for run in _overlapping(competes_from[equals], end[equals])
    ]
    runs = [
        rows for rows in runs if _peak(competes_from[rows], end[rows], times.groups[rows] / times.slots[rows]) > 0.5
    ]
    free = np.maximum(behind, np.where(trace.queued == UNKNOWN, latest_calls(trace, queues), trace.queued))
    latest = queues.last_to_end(start)
    waited = (start - free > _LONG_WAIT_NS) & ((latest == UNKNOWN) | (start - end[latest] > RELEASE_NS))

    def fit(rows: Column, with_tails: bool = False) -> Iterator[Fitted | None]:
        shapes = map(times.shapes.__getitem__, times.shape[rows].tolist())
        columns = (start[rows].tolist(), end[rows].tolist(), times.groups[rows].tolist(), shapes, waited[rows].tolist())
        return fit_launches(list(map(Launch, *columns)), device.capacity, with_tails)

    def starts_too_early(found: list[list[Fitted | None]]) -> bool:
        rows = np.concatenate([kernels[:0], *runs])
        room_at = np.array([fitted.room_at if fitted else -NEVER for each in found for fitted in each])
        early = np.maximum(room_at - start[rows], 0) / (end[rows] - start[rows])
        return bool(early.sum() > _EARLY_SHARE * len(kernels))

    # A kernel that waited while others ran shows that START is when its first group got a slot.
    waiting = sum(int(waited[rows[1:]].sum()) for rows in runs)
    found = None
    if waiting and not device.stamps_when_ready and sum(map(len, runs)) <= _MOST_WITH_TAILS:
        found = [list(fit(rows, with_tails=True)) for rows in runs]
    if found is None or starts_too_early(found):
        found = [list(itertools.takewhile(bool, fit(rows))) for rows in runs]
        for number, rows in enumerate(runs):
            if len(found[number]) < len(rows):
                _leave_room(times, rows, start[rows], end[rows])
                found[number] = list(fit(rows))
    for rows, each in zip(runs, found, strict=True):
        _keep(times, rows, each, start, end)
    for rank in ranks[1:]:
        _overtake(times, queues, kernels[priority[kernels] == rank], kernels[priority[kernels] < rank])
    return device.stamps_when_ready or starts_too_early(found)


def _keep(times: GroupTimes, rows: Column, found: list[Fitted | None], start: Column, end: Column) -> None:
    for row, fitted in zip(rows.tolist(), found, strict=True):
        if fitted:
            times.room_at[row], replayed_end, times.time[row], times.tail[row], times.tail_time[row] = fitted
            times.duration[row] = replayed_end - start[row]
        else:
            times.time[row] = max((end[row] - start[row]) // -(-times.groups[row] // times.slots[row]), 1)


def _overtake(times: GroupTimes, queues: Queues, urgent: Column, others: Column) -> None:
    """An urgent kernel waits only for the next free slots, and the kernels that would have had them end later."""
    others = others[times.groups[others] >= times.slots[others]]
    if not len(others):
        return
    start = queues.start
    end = queues.end
    latest = np.searchsorted(start[others], start[urgent]) - 1
    found_full = urgent[(latest >= 0) & (np.maximum.accumulate(end[others])[latest] >= start[urgent])]
    times.room_at[found_full] = np.maximum(times.room_at[found_full], start[found_full])
    # What the urgent kernels had used of the device by each moment, in nanoseconds of all of it.
    share = times.groups[urgent] / times.slots[urgent] * times.time[urgent] / (end - start)[urgent]
    moments = np.concatenate((start[urgent], end[urgent]))
    order = np.argsort(moments, kind="stable")
    used = np.cumsum(np.concatenate((share, -share))[order])[:-1] * np.diff(moments[order])
    before, after = (np.interp(each[others], moments[order], np.append(0, used.cumsum())) for each in (start, end))
    waves = times.waves[others]
    spare = (waves - times.groups[others] / times.slots[others]) * times.time[others]
    lost = np.maximum(after - before - spare, 0) * (waves > 1)
    times.time[others] = np.maximum(times.time[others] - lost / waves, 1)


def _leave_room(times: GroupTimes, rows: Column, start: Column, end: Column) -> None:
    """Kernels that a later one overtook cannot have filled the device. Together they get half of it."""
    # Groups of different sizes leave gaps that depend on the packing, so all take the smallest size.
    smallest = rows[times.slots[rows].argmax()]
    slots = int(times.slots[smallest])
    is_split = times.slots[rows] < slots
    groups = np.rint(times.groups[rows] / times.slots[rows] * slots).astype(np.int64)
    times.is_split[rows] = is_split
    times.shape[rows[is_split]] = times.shape[smallest]
    times.slots[rows] = slots
    is_overtaken = np.append(end[:-1] >= np.minimum.accumulate(end[::-1])[::-1][1:], False)
    if _peak(start, end, is_overtaken * groups / slots) > 0.5:
        most = max(slots // (2 * int(_peak(start, end, is_overtaken.astype(np.int64)))), 1)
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
