"""Kernels that shared a full device: when each could first get a slot, and how long its groups must have taken."""

from __future__ import annotations

import bisect
import heapq
from collections.abc import Iterator, Sequence
from math import prod
from operator import mul
from typing import NamedTuple

import numpy as np

from clsim.trace.calls import Ints
from clsim.trace.trace import Size

_UNLIMITED = 2**40
#: Slots that come free at more times than this are taken to come free together, a little later.
_MOST_RELEASES = 48
#: Times that differ by less are the same, but for rounding.
_EXACT_NS = 100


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

    def slots(self, shape: Shape) -> int:
        """How many such groups the whole device holds at once."""
        pairs = zip(self.of_unit, self.need(shape), strict=True)
        return self.compute_units * max(min(limit // need for limit, need in pairs if need), 1)


class Launch(NamedTuple):
    """A kernel of the trace."""

    start: int
    end: int
    groups: int
    shape: Shape
    waited: bool  # whether it was free to start well before it did, and no END explains that


class Fitted(NamedTuple):
    """The times that explain one launch. Its last `tail` groups take `tail_time`, and the others `time`."""

    room_at: int  # when the kernels before it first left a slot for one of its groups
    end: int  # which rounding may have moved by a few nanoseconds
    time: int
    tail: int = 0
    tail_time: int = 0


class _Free(NamedTuple):
    """From `times[k]` on, `changes[k]` more of each limit is free on each unit. The first entry is the present."""

    times: list[int]
    changes: list[Ints]


def fit_launches(launches: Sequence[Launch], capacity: Capacity, with_tails: bool) -> Iterator[Fitted | None]:
    """Group times with which each launch ends on time, or None for one that would have no room by then.

    The launches are dispatched first come, first served, as the engine does it. With `with_tails`, a launch's last
    groups get a time of their own where the next launch shows that it did not run in equal waves.
    """
    free = _Free([-1], [np.repeat(np.array(capacity.of_unit)[:, None], capacity.compute_units, axis=1)])
    for launch, following in zip(launches, [*launches[1:], None], strict=True):
        room = _Room(free, launch, capacity)
        if not room.since:
            yield None
            continue
        if following is None:
            yield room.alone()
            return
        fitted, free = room.fill(room.equal_time(), is_equal=True)
        if with_tails and following.start < launch.end:
            fitted, free = _with_tail(room, following, capacity, fitted, free)
        yield fitted


def _with_tail(room: _Room, following: Launch, capacity: Capacity, equal: Fitted, free: _Free) -> tuple[Fitted, _Free]:
    """Times with which the following launch gets its first slot when it started, if equal ones do not give it that."""

    def room_at(time: int) -> int:
        return _Room(room.fill(time)[1], following, capacity).first if room.can_end(time) else _UNLIMITED**2

    seen = _Room(free, following, capacity).first
    if seen > following.start:
        times = range(1, equal.time)
    elif following.waited and seen < following.start - _EXACT_NS:
        times = range(equal.time + 1, 2 * equal.time)
    else:
        return equal, free
    # Of the times that leave room early enough, the longest.
    count = bisect.bisect(times, following.start, key=room_at)
    if not count or (times.start > equal.time and room_at(times[count - 1]) < following.start - _EXACT_NS):
        return equal, free
    return room.fill(times[count - 1])


class _Room:
    """The slots that come free for one launch. A cohort is those that it gets at one time, and fills in waves."""

    def __init__(self, free: _Free, launch: Launch, capacity: Capacity) -> None:
        self._free = free
        self._launch = launch
        self._need = np.array(capacity.need(launch.shape))[:, None]
        limits = 3 if self._need[2] else 2
        known = max(bisect.bisect_left(free.times, launch.end), 1)
        self._totals = np.cumsum(free.changes[:known], axis=0)
        room = (self._totals[:, :limits] // self._need[:limits]).min(axis=1)
        slots = room.sum(axis=1).tolist()
        first = bisect.bisect(slots, 0)
        #: When the first slot is free, and when each cohort begins. There is none if that is not before END.
        self.first = min(free.times[first], launch.end) if first < known else launch.end
        self.since: list[int] = []
        if self.first < launch.end:
            begin = max(launch.start, self.first)
            first = bisect.bisect(free.times, begin) - 1
            steps = [step for step in range(first, known) if step == first or slots[step] > slots[step - 1]]
            self.since = [begin, *(free.times[step] for step in steps[1:])]
            self._cohorts = room[steps]
            self._cohorts[1:] -= room[steps[:-1]]
            self._counts: list[int] = self._cohorts.sum(axis=1).tolist()

    def equal_time(self) -> int:
        """The longest time of equal groups with which all are done by END."""
        spans = [self._launch.end - when for when in self.since]
        # Each cohort does as many waves as surely fit. Those still missing go where they shorten the time least.
        bound = sum(map(mul, self._counts, spans)) // self._launch.groups + 1
        waves = [span // bound for span in spans]
        missing = self._launch.groups - sum(map(mul, self._counts, waves))
        heap = [(-span / (waves[k] + 1), k) for k, span in enumerate(spans)]
        heapq.heapify(heap)
        while missing > 0:
            final = heap[0][1]
            waves[final] += 1
            missing -= self._counts[final]
            heapq.heapreplace(heap, (-spans[final] / (waves[final] + 1), final))
        return max(spans[final] // waves[final], 1)

    def alone(self) -> Fitted:
        """Equal groups, for a launch whose slots no later one needs."""
        time = self.equal_time()
        return Fitted(self.first, self._last_dispatch(time) + time, time)

    def can_end(self, time: int) -> bool:
        """Whether groups of this time leave only the last wave to run at END."""
        last = self._last_dispatch(time)
        end = self._launch.end
        waves = (last - (last - when) % time for when in self.since if when <= last)
        return last < end and all(wave == last or wave + time <= end for wave in waves)

    def fill(self, time: int, is_equal: bool = False) -> tuple[Fitted, _Free]:
        """Dispatch groups of this time. Unless they are to be equal, the last get a time that ends them at END."""
        last = self._last_dispatch(time)
        now = bisect.bisect(self._free.times, last)
        releases = []
        remaining = self._launch.groups
        last_wave = np.zeros_like(self._cohorts[0])
        for when, cohort, count in zip(self.since, self._cohorts, self._counts, strict=True):
            if when <= last:
                waves, late = divmod(last - when, time)
                remaining -= count * (waves + bool(late))
                if late:
                    releases.append((last - late + time, self._need * cohort))
                else:
                    last_wave += cohort
        last_wave = _most_room_first(last_wave, remaining)
        end = last + time if is_equal else self._launch.end
        fitted = Fitted(self.first, end, time)
        if end > last + time:  # one group lags behind
            fitted = fitted._replace(tail=1, tail_time=end - last)
            laggard = np.arange(len(last_wave)) == np.flatnonzero(last_wave)[-1]
            releases.append((last + time, self._need * (last_wave - laggard)))
            last_wave = laggard
        elif end < last + time:
            fitted = fitted._replace(tail=remaining, tail_time=end - last)
        releases.append((end, self._need * last_wave))
        present = self._totals[min(now, len(self._totals)) - 1] - sum(change for _, change in releases)
        later = zip(self._free.times[now:], self._free.changes[now:], strict=True)
        return fitted, _merged([(last, present), *later, *releases])

    def _last_dispatch(self, time: int) -> int:
        """When the last group gets its slot."""
        groups = self._launch.groups
        begin = self.since[0]
        latest = begin + (groups - 1) // self._counts[0] * time
        if len(self.since) == 1:
            return latest
        cohorts = list(zip(self.since, self._counts, strict=True))

        def dispatched(moment: int) -> int:
            return sum(count * ((moment - when) // time + 1) for when, count in cohorts if when <= moment)

        return begin + bisect.bisect_left(range(begin, latest), groups, key=dispatched)


def _merged(changes: list[tuple[int, Ints]]) -> _Free:
    by_time: dict[int, Ints] = {}
    for when, change in changes:
        by_time[when] = by_time[when] + change if when in by_time else change
    times = sorted(by_time)
    while len(times) > _MOST_RELEASES:
        closest = int(np.diff(times[1:]).argmin()) + 1
        change = by_time[times.pop(closest)]
        by_time[times[closest]] = by_time[times[closest]] + change
    return _Free(times, [by_time[when] for when in times])


def _most_room_first(room: Ints, groups: int) -> Ints:
    """How many of these groups each unit gets, if each goes to the unit with most room, the lowest of equals."""
    if groups >= room.sum():
        return room
    level = bisect.bisect_left(range(room.max() + 1), -groups, key=lambda level: -np.maximum(room - level, 0).sum())
    taken = np.maximum(room - level, 0)
    taken[np.flatnonzero(room >= level)[: groups - taken.sum()]] += 1
    return taken
