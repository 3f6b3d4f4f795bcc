"""List scheduling in NumPy: each slot that comes free goes to a kernel's next work-group."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from clsim.engine.costs.groups import PARTS_PER_NS

Ints = NDArray[np.int64]


class Refills:
    """The slots that a kernel holds, in the order of their units. Times count from the start of the skip."""

    def __init__(self, free: Ints, first: int, interval: int, busy_until: int) -> None:
        self.bits = len(free).bit_length()
        self.mask = (1 << self.bits) - 1
        #: Beyond this time, an entry of `keys` or the dispatcher's own time might overflow.
        self.longest = 2**60 >> max(self.bits, PARTS_PER_NS.bit_length())
        #: The time at which a slot comes free, and below it the slot: sorted, they give the order of refilling.
        self.keys: Ints = np.sort(np.minimum(free, self.longest) << self.bits | np.arange(len(free)))
        #: The kernel's next work-group.
        self.next = first
        #: In parts of a nanosecond: the dispatcher's time for each group, and when it is next idle.
        self.interval = interval
        self.busy_until = busy_until
        #: When the first slot was refilled, and when the latest was.
        self.began = self.reached = int(self.keys[0] >> self.bits)
        #: The sum of the fixed times of the groups so far.
        self.work = 0
        #: For each slot: its group (-1 while it is the old one), when that was dispatched, and when it got going.
        self.group: Ints = np.full(len(free), -1)
        self.dispatched: Ints = np.zeros(len(free), np.int64)
        self.served: Ints = np.zeros(len(free), np.int64) if interval else self.dispatched
        self.steps: Ints = np.arange(len(free) + 1)

    def free_times(self) -> Ints:
        """When each slot comes free, in the order of the slots."""
        times = np.empty_like(self.keys)
        times[self.keys & self.mask] = self.keys >> self.bits
        return times

    def run_equal(self, time: int, overhead: int, stop: int, horizon: int) -> None:
        """As `run`, for work-groups that all take `time`.

        Once a wave only shifts the slots' times by one amount, so will all that follow, and they are skipped.
        """
        size = len(self.keys)
        times = np.full(size, min(time, self.longest))
        while time < self.longest:
            before = self.keys.copy()
            lag = max(0, self.busy_until - (int(before[0]) >> self.bits) * PARTS_PER_NS)
            start = self.next
            self.run(lambda at, n: times[:n], overhead, min(stop, start + size), horizon)
            if self.next == start:
                return
            shift = int(self.keys[0] - before[0]) >> self.bits
            same = self.next - start == size and np.array_equal(self.keys - before, np.full(size, shift << self.bits))
            if same and lag == max(0, self.busy_until - (int(self.keys[0]) >> self.bits) * PARTS_PER_NS):
                room = (min(horizon, self.longest) - 1 - self.reached) // shift if shift else stop
                self.repeat(max(0, min((stop - self.next) // size, room)), shift, time)

    def repeat(self, waves: int, shift: int, time: int) -> None:
        """Skip so many waves, each `shift` later than the one before."""
        delay = waves * shift
        groups = waves * len(self.keys)
        self.keys += delay << self.bits
        self.group += groups
        self.dispatched += delay
        if self.interval:
            self.served += delay
            self.busy_until += delay * PARTS_PER_NS
        self.next += groups
        self.reached += delay
        self.work += groups * time

    def run(self, times_of: Callable[[int, int], Ints], overhead: int, stop: int, horizon: int) -> None:
        """Refill slots with the groups before `stop`, as long as they come free before `horizon`.

        The next groups are tried in the next slots. That holds for all slots that come free before the
        first of those groups would end. Refills that come free together are refilled together or not at all.
        """
        keys = self.keys
        bits = self.bits
        size = len(keys)
        horizon = min(horizon, self.longest)
        while (count := min(size, stop - self.next)) > 0:
            times = times_of(self.next, count)
            free = keys[:count] >> bits
            served, finished = self.serve(free) if self.interval else (free, free)
            ends = served + times
            limit = min(max(int(ends.min()) + overhead, int(free[0]) + 1), horizon)
            if count < size:
                limit = min(limit, int(keys[count]) >> bits)
            taken = int(free.searchsorted(limit))
            if not taken or int(ends.max()) + overhead > self.longest:
                return
            slots = keys[:taken] & self.mask
            self.group[slots] = self.steps[:taken] + self.next
            self.dispatched[slots] = free[:taken]
            if self.interval:
                self.served[slots] = served[:taken]
                self.busy_until = int(finished[taken - 1])
            keys[:taken] = (ends[:taken] + overhead) << bits | slots
            keys.sort()
            self.next += taken
            self.reached = int(free[taken - 1])
            self.work += int(times[:taken].sum())

    def serve(self, free: Ints) -> tuple[Ints, Ints]:
        """When the dispatcher gets to each group's batch, and when it is done with each group."""
        work = self.steps[: len(free)] * self.interval
        turn = np.maximum(np.maximum.accumulate(free * PARTS_PER_NS - work), self.busy_until) + work
        return turn[free.searchsorted(free)] // PARTS_PER_NS, turn + self.interval
