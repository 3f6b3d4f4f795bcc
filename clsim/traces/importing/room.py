"""Kernels that shared a full device: when each could first get a place, and how long its groups must have taken."""

from __future__ import annotations

import bisect
import heapq
from math import prod
from typing import NamedTuple

import numpy as np

from clsim.traces.trace import Column, Size

_UNLIMITED = 2**40
#: Places that come free at more times than this are taken to come free together, a little later.
_MOST_RELEASES = 48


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


class Capacity(NamedTuple):
    """A device's compute units, and what each holds. A limit of 0 is none."""

    compute_units: int
    work_groups: int
    work_items: int
    local_memory: int
    local_memory_overhead: int = 0
    warp_size: int = 1

    @property
    def of_unit(self) -> tuple[int, int, int]:
        return self.work_groups, self.work_items or _UNLIMITED, self.local_memory or _UNLIMITED

    def need(self, shape: Shape) -> tuple[int, int, int]:
        """What one group takes of each limit."""
        return (
            1,
            -(-shape.work_items // self.warp_size) * self.warp_size,
            shape.local_memory + self.local_memory_overhead,
        )

    def places(self, shape: Shape) -> int:
        """How many such groups the whole device holds at once."""
        pairs = zip(self.of_unit, self.need(shape), strict=True)
        return self.compute_units * max(min(limit // need for limit, need in pairs if need), 1)


class Placed(NamedTuple):
    """How one kernel fared."""

    room_at: int  # when the kernels before it first left a place for one of its groups
    time: int  # of one group
    end: int  # which rounding may have moved by a few nanoseconds


class Units:
    """Places kernels first come, first served, as the engine does: each group on the unit with most room for it."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        #: From `_times[k]` on, `_changes[k]` more of each limit is free on each unit. The first entry is the present.
        self._times = [-1]
        self._changes = [np.repeat(np.array(capacity.of_unit)[:, None], capacity.compute_units, axis=1)]

    def place(self, start: int, end: int, groups: int, shape: Shape) -> Placed | None:
        """Give the kernel the longest group time with which it is done by `end`. None if it has no room by then."""
        need = np.array(self._capacity.need(shape))[:, None]
        limits = 3 if need[2] else 2
        known = max(bisect.bisect_left(self._times, end), 1)
        free = np.cumsum(self._changes[:known], axis=0)
        room = (free[:, :limits] // need[:limits]).min(axis=1)
        places = room.sum(axis=1).tolist()
        first = bisect.bisect_right(places, 0)
        if first == known or self._times[first] >= end:
            return None
        room_at = self._times[first]
        begin = max(start, room_at)
        first = bisect.bisect_right(self._times, begin) - 1
        # A cohort is the places that this kernel gets at one time. Its groups then follow each other in waves.
        steps = [step for step in range(first, known) if step == first or places[step] > places[step - 1]]
        since = [begin, *(self._times[step] for step in steps[1:])]
        cohorts = np.diff(room[steps], axis=0, prepend=0)
        counts = cohorts.sum(axis=1).tolist()
        time, placed = _fit_waves(since, counts, groups, end)

        now = bisect.bisect_right(self._times, placed)
        present = free[now - 1]
        releases = list(zip(self._times[now:], self._changes[now:], strict=True))
        last_wave = np.zeros_like(cohorts[0])
        for when, cohort, count in zip(since, cohorts, counts, strict=True):
            if when > placed:
                break
            waves, late = divmod(placed - when, time)
            groups -= count * (waves + bool(late))
            if late:
                releases.append((placed - late + time, need * cohort))
                present = present - releases[-1][1]
            else:
                last_wave += cohort
        releases.append((placed + time, need * _most_room_first(last_wave, groups)))
        self._keep(placed, present - releases[-1][1], releases)
        return Placed(room_at, time, placed + time)

    def _keep(self, now: int, present: Column, releases: list[tuple[int, Column]]) -> None:
        by_time = {now: present}
        for when, change in releases:
            by_time[when] = by_time[when] + change if when in by_time else change
        self._times = sorted(by_time)
        while len(self._times) > _MOST_RELEASES:
            closest = int(np.diff(self._times[1:]).argmin()) + 1
            change = by_time[self._times.pop(closest)]
            by_time[self._times[closest]] = by_time[self._times[closest]] + change
        self._changes = [by_time[when] for when in self._times]


def _fit_waves(since: list[int], counts: list[int], groups: int, end: int) -> tuple[int, int]:
    """The longest group time with which these cohorts do all groups by `end`, and when the last group is placed."""
    # Each cohort does as many waves as surely fit. Those still missing go where they shorten the time least.
    bound = sum(count * (end - when) for when, count in zip(since, counts, strict=True)) // groups + 1
    waves = [(end - when) // bound for when in since]
    missing = groups - sum(count * each for count, each in zip(counts, waves, strict=True))
    heap = [(-(end - when) / (waves[k] + 1), k) for k, when in enumerate(since)]
    heapq.heapify(heap)
    while missing > 0:
        final = heap[0][1]
        waves[final] += 1
        missing -= counts[final]
        heapq.heapreplace(heap, (-(end - since[final]) / (waves[final] + 1), final))
    time = max((end - since[final]) // waves[final], 1)

    # Whole nanoseconds make the waves a little shorter, so an earlier one may already hold the last group.
    placed = since[final] + (waves[final] - 1) * time
    while earlier := [
        (when, count, (placed - 1 - when) // time) for when, count in zip(since, counts, strict=True) if when < placed
    ]:
        if sum(count * (wave + 1) for _, count, wave in earlier) < groups:
            break
        placed = max(when + wave * time for when, _, wave in earlier)
    return time, placed


def _most_room_first(room: Column, groups: int) -> Column:
    """How many of these groups each unit gets, if each goes to the unit with most room, the lowest of equals."""
    if groups >= room.sum():
        return room
    level = bisect.bisect_left(range(room.max() + 1), -groups, key=lambda level: -np.maximum(room - level, 0).sum())
    taken = np.maximum(room - level, 0)
    taken[np.flatnonzero(room >= level)[: groups - taken.sum()]] += 1
    return taken
