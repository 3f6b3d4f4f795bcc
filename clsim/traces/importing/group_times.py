"""Working back from how long a kernel took to how long each of its work-groups must have taken."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.traces.importing.causes import Causes
from clsim.traces.trace import Column, Size, Trace, Work

_DEFAULT_LOCAL_SIZES = {1: (64,), 2: (8, 8), 3: (4, 4, 4)}
#: A kernel of unknown size fills the device this many times, so that it can gain from a larger one.
ASSUMED_WAVES = 4
_MOST_COHORTS = 24


class Capacity(NamedTuple):
    """A device's compute units, and what each holds. A `local_memory` of 0 is no limit."""

    compute_units: int
    work_groups: int
    work_items: int
    local_memory: int

    def places(self, shape: Shape) -> int:
        """How many such groups the whole device holds at once."""
        limits = [self.work_groups, self.work_items // shape.work_items]
        if self.local_memory and shape.local_memory:
            limits.append(self.local_memory // shape.local_memory)
        return self.compute_units * min(limits)


class Shape(NamedTuple):
    """A launch's range, with what the trace left out filled in."""

    global_size: Size
    local_size: Size
    local_memory: int

    @property
    def groups(self) -> int:
        return prod(-(-whole // part) for whole, part in zip(self.global_size, self.local_size, strict=True))

    @property
    def work_items(self) -> int:
        return prod(map(min, self.global_size, self.local_size))


@dataclass(frozen=True)
class GroupTimes:
    """A row for each of the trace's. A transfer has no groups, and its time is its duration."""

    shapes: list[Shape]  # one for each of the trace's works
    shape: Column  # an index into those; another work's where the groups had to be split
    groups: Column  # not as many as its own shape has, where they had to be merged or split
    time: Column
    duration: Column  # as the replay will have it, since each group takes whole nanoseconds
    merged: int
    split: int
    has_waiting: bool  # some kernel's duration includes a wait for room on the device


def shape_of(work: Work, capacity: Capacity) -> Shape:
    if work.global_size:
        local_size = work.local_size or _DEFAULT_LOCAL_SIZES[len(work.global_size)]
        return Shape(work.global_size, local_size, work.local_memory)
    group = Shape(_DEFAULT_LOCAL_SIZES[1], _DEFAULT_LOCAL_SIZES[1], work.local_memory)
    places = Capacity(*capacity[:3], max(capacity.local_memory, work.local_memory)).places(group)
    return group._replace(global_size=(ASSUMED_WAVES * places * group.work_items,))


def find_group_times(trace: Trace, causes: Causes, capacity: Capacity) -> GroupTimes:
    """Times that make each kernel end on schedule, when kernels take their places in the order of START."""
    shapes = [shape_of(work, capacity) for work in trace.works]
    is_kernel = np.array([work.is_kernel for work in trace.works])[trace.work]
    all_groups = np.array([shape.groups for shape in shapes])[trace.work]
    places = np.array([capacity.places(shape) for shape in shapes])[trace.work]
    duration = trace.end - trace.start
    # Groups take whole nanoseconds, so very many short ones cannot add up to the duration.
    groups = np.minimum(all_groups, places * np.maximum(duration // 100, 1))
    waves = np.where(is_kernel, -(-groups // places), 1)
    time = (duration + waves // 2) // waves
    replayed = time * waves

    shape, is_merged, has_waiting = trace.work.copy(), is_kernel & (groups < all_groups), False
    # Of two that start together, the engine places first the one that was enqueued first.
    order = np.argsort(causes.start, kind="stable")
    order = order[is_kernel[causes.row[order]]]
    kernels, start = causes.row[order], causes.start[order]
    # When a child was enqueued is not known, so neither is what it competed with.
    for run in _overlapping(start, start + duration[kernels]) if len(causes.row) == len(duration) else ():
        rows = kernels[run]
        begins, ends = start[run], start[run] + duration[rows]
        if _peak(begins, ends, groups[rows] / places[rows]) <= 0.5:
            continue
        # Groups of different sizes leave gaps that depend on the packing, so all take the smallest size.
        smallest = rows[places[rows].argmax()]
        shape[rows[places[rows] < places[smallest]]] = shape[smallest]
        wanted = np.rint(groups[rows] / places[rows] * places[smallest]).astype(np.int64)
        places[rows] = places[smallest]
        groups[rows] = _leave_room(begins, ends, wanted, places[rows])
        is_merged[rows] |= groups[rows] < wanted
        device = _Device()
        columns = (each.tolist() for each in (begins, ends, groups[rows], places[rows]))
        time[rows], replayed[rows] = zip(*map(device.run, *columns), strict=True)
        has_waiting |= device.had_waiting
    if has_waiting:  # an early END can be made up for, but a late one could change which kernel is first
        is_late = (replayed > duration) & (time > 1)
        time, replayed = time - is_late, replayed - is_late * waves
    merged, split = int(is_merged.sum()), int((shape != trace.work).sum())
    return GroupTimes(shapes, shape, np.where(is_kernel, groups, 0), time, replayed, merged, split, has_waiting)


def _overlapping(start: Column, end: Column) -> list[slice]:
    """The runs of two or more kernels during which the device is never idle."""
    first = np.flatnonzero(np.concatenate(([True], start[1:] >= np.maximum.accumulate(end)[:-1], [True])))
    long = np.flatnonzero(np.diff(first) > 1)
    return list(map(slice, first[long].tolist(), first[long + 1].tolist()))


def _peak(start: Column, end: Column, amount: NDArray[Any]) -> float:
    """The most that is ever held at once."""
    order = np.argsort(np.concatenate((end, start)), kind="stable")
    return float(np.concatenate((-amount, amount))[order].cumsum().max())


def _leave_room(start: Column, end: Column, groups: Column, places: Column) -> Column:
    """Kernels that a later one overtook cannot have filled the device. Together they get half of it."""
    is_overtaken = np.append(end[:-1] >= np.minimum.accumulate(end[::-1])[::-1][1:], False)
    if not is_overtaken.any():
        return groups
    at_once = int(_peak(start, end, is_overtaken.astype(np.int64)))
    if _peak(start, end, is_overtaken * groups / places) <= 0.5:
        return groups
    return np.where(is_overtaken, np.minimum(groups, np.maximum(places // (2 * at_once), 1)), groups)


class _Device:
    """Places kernels first come, first served, on a device whose shares come free at known times."""

    def __init__(self) -> None:
        self.had_waiting = False
        self._free = [(0, 1.0)]  # when, and what share of the device
        self._placed = 0  # when the latest kernel placed its last group

    def run(self, start: int, end: int, groups: int, places: int) -> tuple[int, int]:
        """The longest group time with which this kernel is done by `end`, and the duration that results."""
        earliest = max(start, self._placed)
        cohorts: dict[int, int] = {}  # how many places come free at each time
        later, spare = [], 0.0
        for when, share in self._free:
            if when >= end:
                later.append((when, share))
                continue
            spare += share
            if count := int(spare * places + 1e-6):
                cohorts[max(when, earliest)] = cohorts.get(max(when, earliest), 0) + count
                spare -= count / places
            last = when
        if not cohorts or earliest >= end:
            return max((end - start) // -(-groups // places), 1), end - start
        self.had_waiting |= min(cohorts) > start

        # Each cohort does as many waves as fit. Those still missing go where they shorten the time least.
        bound = sum(count * (end - when) for when, count in cohorts.items()) // groups + 1
        waves = {when: (end - when) // bound for when in cohorts}
        missing = groups - sum(cohorts[when] * count for when, count in waves.items())
        heap = [(-(end - when) / (waves[when] + 1), when) for when in cohorts]
        heapq.heapify(heap)
        while missing > 0:
            longest, final = heap[0]
            waves[final] += 1
            missing -= cohorts[final]
            heapq.heapreplace(heap, (-(end - final) / (waves[final] + 1), final))
        time = max(int(-longest), 1)

        self._placed = final + (waves[final] - 1) * time
        cohorts[final] += missing  # the last wave may not be full
        freed = [(when + waves[when] * time, count / places) for when, count in cohorts.items()]
        free = sorted([*freed, *later, (self._placed, -missing / places), (last, spare)])
        self._free = self._tidy(free)
        return time, max(when + count * time for when, count in waves.items() if count) - start

    def _tidy(self, free: list[tuple[int, float]]) -> list[tuple[int, float]]:
        idle = sum(share for when, share in free if when <= self._placed)
        kept = [(self._placed, idle), *(each for each in free if each[0] > self._placed and each[1] > 1e-9)]
        while len(kept) > _MOST_COHORTS:
            k = min(range(1, len(kept)), key=lambda k: (kept[k][0] - kept[k - 1][0]) * kept[k - 1][1])
            kept[k - 1 : k + 1] = [(kept[k][0], kept[k - 1][1] + kept[k][1])]
        return kept
