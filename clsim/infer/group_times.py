"""Working back from how long a kernel took to how long each of its work-groups must have taken."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clsim.infer.devices import TracedDevice
from clsim.infer.room import Capacity, Fitted, Launch, Shape, fit_launches
from clsim.infer.timeline import HELD_UP_NS, NEVER, RELEASE_NS, Timeline
from clsim.model.local_size import default_local_size
from clsim.trace.calls import NONE, Ints, Mask, groups_of
from clsim.trace.trace import Queue, Trace, Work

#: A kernel of unknown size fills the device this many times, so that it can gain from a larger one.
ASSUMED_WAVES = 4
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
    """A row for each command of a timeline. A transfer has no groups, and its time is its duration."""

    shapes: list[Shape]
    own_shape: Ints  # an index into those
    shape: Ints  # the same, but another launch's where the groups had to be split
    groups: Ints  # not as many as its own shape has, where they had to be merged or split
    slots: Ints  # how many of them the device holds at once
    time: Ints
    tail: Ints  # how many of the last groups take `tail_time` instead
    tail_time: Ints
    duration: Ints  # as the replay will have it
    room_at: Ints  # when the kernels before it first left it a slot, where it competed with any
    is_merged: Mask
    is_split: Mask
    #: The devices on which kernels started before they can have had a slot, so that START must mean ready.
    stamped_when_ready: set[int] = field(default_factory=set)

    @property
    def waves(self) -> Ints:
        waves: Ints = np.maximum(-(-self.groups // self.slots), 1)
        return waves

    @property
    def in_waves(self) -> Ints:
        """How long each launch's groups take on a device of their own."""
        total: Ints = self.time * (self.waves - 1) + np.where(self.tail > 0, self.tail_time, self.time)
        return total


def shape_of(work: Work, device: TracedDevice, capacity: Capacity) -> Shape:
    """The launch's range, with what the trace left out filled in."""
    if work.global_size:
        local_size = work.local_size or default_local_size(device.device, work.global_size)
        return Shape(work.global_size, local_size, work.local_memory)
    size = default_local_size(device.device, (2**20,))
    group = Shape(size, size, work.local_memory)
    return group._replace(global_size=(ASSUMED_WAVES * capacity.slots(group) * group.work_items,))


def pools_of(queues: Sequence[Queue]) -> tuple[list[Queue], Ints]:
    """A queue of each device and sub-device, whose kernels compete for slots, and which of these each queue is of."""
    pools = {(queue.device, queue.sub_device): queue for queue in queues}
    numbers = {key: number for number, key in enumerate(pools)}
    return list(pools.values()), np.array([numbers[queue.device, queue.sub_device] for queue in queues])


def priority_of(trace: Trace, timeline: Timeline) -> Ints:
    """For each command, the position of its queue's priority in PRIORITIES."""
    return np.array([PRIORITIES.index(queue.priority) for queue in trace.queues], dtype=np.int64)[timeline.queue]


def find_group_times(trace: Trace, timeline: Timeline, devices: list[TracedDevice]) -> GroupTimes:
    """Times that make each kernel end on schedule, when kernels take their slots in the order of START."""
    pools, pool = pools_of(trace.queues)
    pool = pool[timeline.queue]
    capacities = [devices[each.device].capacity(each.compute_units) for each in pools]
    used, shape = np.unique(pool * len(trace.works) + timeline.work, return_inverse=True)
    pairs = [divmod(each, len(trace.works)) for each in used.tolist()]
    shapes = [shape_of(trace.works[work], devices[pools[own].device], capacities[own]) for own, work in pairs]
    slots = np.array([capacities[own].slots(each) for (own, _), each in zip(pairs, shapes, strict=True)])[shape]
    all_groups = np.array([each.groups for each in shapes])[shape] * timeline.is_kernel
    duration = timeline.end - timeline.start
    groups = np.minimum(all_groups, slots * np.maximum(duration // _SHORTEST_GROUP_NS, 1))
    waves = np.maximum(-(-groups // slots), 1)
    times = GroupTimes(
        shapes=shapes,
        own_shape=shape.copy(),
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
    if not len(trace.children):
        competing = np.flatnonzero((groups > 0) & (duration > 0))
        for number, own in groups_of(pool[competing]).items():
            device = pools[number].device
            if devices[device].device.dispatch.policy == "work_stealing":
                _share_equally(times, timeline, competing[own])
            elif _share_device(times, trace, timeline, competing[own], devices[device], capacities[number]):
                times.stamped_when_ready.add(device)
    return times


def _share_equally(times: GroupTimes, timeline: Timeline, kernels: Ints) -> None:
    """With work stealing a new kernel gets the next free slot. Those that could fill the device share what is left."""
    start = timeline.start[kernels]
    end = timeline.end[kernels]
    wanted = times.groups[kernels] / times.slots[kernels]
    is_large = wanted >= 1
    moments = np.concatenate((start, end))
    order = np.argsort(moments, kind="stable")
    large, small = (np.concatenate((each, -each))[order].cumsum() for each in (is_large * 1.0, wanted * ~is_large))
    progress = np.append(
        0, np.cumsum((np.clip(1 - small, 0.1, 1) / np.maximum(large, 1))[:-1] * np.diff(moments[order]))
    )
    alone = np.interp(end, moments[order], progress) - np.interp(start, moments[order], progress)
    is_shared = is_large & (alone < end - start - 1)
    times.time[kernels[is_shared]] = np.maximum(np.rint(alone / times.waves[kernels])[is_shared], 1)
    # A kernel that starts while a large one runs, or just after, may have waited for a slot until then.
    busy_until = np.append(NEVER, np.maximum.accumulate(np.where(is_large, end, NEVER))[:-1])
    competed = is_shared | (busy_until > np.maximum(timeline.in_queue[kernels], start - 2 * HELD_UP_NS))
    times.room_at[kernels[competed]] = np.minimum(busy_until, start).clip(0)[competed]


def _share_device(
    times: GroupTimes, trace: Trace, timeline: Timeline, kernels: Ints, device: TracedDevice, capacity: Capacity
) -> bool:
    """Find the times of those kernels that competed for slots. True if START must mean ready for them to fit."""
    start = timeline.start
    end = timeline.end
    behind = np.maximum(timeline.in_queue, timeline.elsewhere)
    # Where wait lists may be missing, a kernel that started long after another ended did not wait for its slots.
    reach = 2 * HELD_UP_NS if trace.has_all_calls else RELEASE_NS
    competes_from = np.clip(np.maximum(behind, timeline.issued), start - reach, start)
    priority = priority_of(trace, timeline)
    ranks = np.unique(priority[kernels]).tolist()
    runs = [
        equals[run]
        for equals in (kernels[priority[kernels] == rank] for rank in ranks)
        for run in _overlapping(competes_from[equals], end[equals])
    ]
    runs = [
        rows for rows in runs if _peak(competes_from[rows], end[rows], times.groups[rows] / times.slots[rows]) > 0.5
    ]
    free = np.maximum(behind, np.where(timeline.is_known, timeline.issued, timeline.latest_call))
    latest = timeline.last_to_end(start)
    waited = (start - free > _LONG_WAIT_NS) & ((latest == NONE) | (start - end[latest] > RELEASE_NS))

    def fit(rows: Ints, with_tails: bool = False) -> Iterator[Fitted | None]:
        shapes = map(times.shapes.__getitem__, times.shape[rows].tolist())
        columns = (start[rows].tolist(), end[rows].tolist(), times.groups[rows].tolist(), shapes, waited[rows].tolist())
        return fit_launches(list(map(Launch, *columns)), capacity, with_tails)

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
        _overtake(times, timeline, kernels[priority[kernels] == rank], kernels[priority[kernels] < rank])
    return device.stamps_when_ready or starts_too_early(found)


def _keep(times: GroupTimes, rows: Ints, found: list[Fitted | None], start: Ints, end: Ints) -> None:
    for row, fitted in zip(rows.tolist(), found, strict=True):
        if fitted:
            times.room_at[row], replayed_end, times.time[row], times.tail[row], times.tail_time[row] = fitted
            times.duration[row] = replayed_end - start[row]
        else:
            times.time[row] = max((end[row] - start[row]) // -(-times.groups[row] // times.slots[row]), 1)


def _overtake(times: GroupTimes, timeline: Timeline, urgent: Ints, others: Ints) -> None:
    """An urgent kernel waits only for the next free slots, and the kernels that would have had them end later."""
    others = others[times.groups[others] >= times.slots[others]]
    if not len(others):
        return
    start = timeline.start
    end = timeline.end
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


def _leave_room(times: GroupTimes, rows: Ints, start: Ints, end: Ints) -> None:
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


def _overlapping(start: Ints, end: Ints) -> list[slice]:
    """The runs of two or more of these intervals that no gap separates."""
    is_first = np.minimum.accumulate(start[::-1])[::-1][1:] >= np.maximum.accumulate(end)[:-1]
    first = np.flatnonzero(np.concatenate(([True], is_first, [True])))
    long = np.flatnonzero(np.diff(first) > 1)
    return list(map(slice, first[long].tolist(), first[long + 1].tolist()))


def _peak(start: Ints, end: Ints, amount: NDArray[Any]) -> float:
    """The most that is ever held at once."""
    order = np.argsort(np.concatenate((end, start)), kind="stable")
    return float(np.concatenate((-amount, amount))[order].cumsum().max())
