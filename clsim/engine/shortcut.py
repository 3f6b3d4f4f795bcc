"""The one short cut: a kernel of quiet groups that fills the device is list-scheduled in NumPy.

While nothing else happens, each group that ends hands its place to the kernel's next. So the places can be run
ahead of the clock, up to the next event of anything else, and the result is exactly that of the plain way.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from clsim.engine.clock import PARTS, PLACE, RUN
from clsim.engine.cohorts import Cohort
from clsim.engine.commands import Command
from clsim.engine.observer import Span
from clsim.engine.occupancy import Release, Shape
from clsim.model.frame import Frame

if TYPE_CHECKING:
    from clsim.engine.dispatcher import Dispatcher
    from clsim.engine.simulation import Simulation

Ints = NDArray[np.int64]
#: With fewer groups than this to go, setting up costs more than it saves.
WORTHWHILE = 64


class Shortcut:
    def __init__(self, sim: Simulation, dispatcher: Dispatcher) -> None:
        self.sim, self.dispatcher = sim, dispatcher
        #: After an attempt, the next waits until this many of that kernel's groups are placed.
        self.patience: tuple[Command | None, int] = (None, 0)

    def attempt(self, command: Command, shape: Shape, stop: int, now: int) -> None:
        """The kernel has just taken all the room there is, and its groups up to `stop` have this shape."""
        resident = command.live - (command.range.groups - command.placed)
        if stop - command.placed < resident + WORTHWHILE or now < command.start:
            return
        if self.patience[0] is command and command.placed < self.patience[1]:
            return
        before = command.placed
        if not command.body.work and not command.body.alone(command, before, 2):
            self.run_ahead(command, shape, stop, now)
        self.patience = command, before + resident + WORTHWHILE // 8

    def run_ahead(self, command: Command, shape: Shape, stop: int, now: int) -> None:
        sim, dispatcher, running = self.sim, self.dispatcher, self.sim.units.agenda
        overhead, linger = sim.units.overhead.value, sim.units.release.value
        horizon = sim.clock.next_outside(RUN, PLACE)
        own: list[tuple[int, int, Cohort | Release]] = []  # when its places come free, when it is due, and itself
        for time, cohorts in running.due.items():
            for cohort in cohorts:
                if cohort.launch is command and cohort.shape is shape and not cohort.steps:
                    own.append((time + linger, time, cohort))
                else:
                    horizon = min(horizon, time)
        for time, entries in dispatcher.agenda.due.items():
            for entry in entries:
                if isinstance(entry, Release) and entry.command is command and entry.shape is shape:
                    own.append((time, time, entry))
                else:
                    horizon = min(horizon, time)
        if not own or not now < min(free for free, _, _ in own) < horizon:
            return
        units = np.array([unit for _, _, entry in own for unit in entry.units])
        if self.would_carve_anew(units, shape):
            return
        free = np.repeat([free - now for free, _, _ in own], [len(entry.units) for _, _, entry in own])
        order = np.argsort(units, kind="stable")
        units, first = units[order], command.placed
        places = Places(free[order], first, dispatcher.group_interval, dispatcher.busy_until - now * PARTS)
        # The last group of the shape is left to the policy, which then moves on to what follows.
        if command.body.uniform:
            places.run_equal(command.body.time(Frame(command, first)), overhead + linger, stop - 1, horizon - now)
        else:
            places.run(lambda at, n: command.body.times(command, at, n), overhead + linger, stop - 1, horizon - now)
        if places.next == first:
            return
        for free_at, due, holder in own:
            if free_at - now <= places.reached:
                self.withdraw(holder, due)
        self.settle(command, shape, places, units, first, now)

    def would_carve_anew(self, units: Ints, shape: Shape) -> bool:
        """A unit that was set up for another kernel changes when it falls empty, which the places would miss."""
        occupancy = self.dispatcher.occupancy
        if not occupancy.limits.carve_outs:
            return False
        ours = np.bincount(units, minlength=occupancy.size)
        return bool(
            np.any((ours > 0) & (ours == occupancy.groups) & (np.array(occupancy.carve_outs) != shape.carve_out))
        )

    def withdraw(self, entry: Cohort | Release, due: int) -> None:
        agenda = self.sim.units.agenda if isinstance(entry, Cohort) else self.dispatcher.agenda
        agenda.due[due].remove(entry)  # type: ignore[arg-type]
        if not agenda.due[due]:
            del agenda.due[due]
        if isinstance(entry, Cohort):
            entry.launch.live -= len(entry.units)
            if self.sim.observer:
                self.sim.observer.cohort_ended(entry, due)

    def settle(self, command: Command, shape: Shape, places: Places, units: Ints, first: int, now: int) -> None:
        """Hand the groups that now hold the places back to the plain way, and count the rest as done."""
        sim = self.sim
        overhead, linger = sim.units.overhead.value, sim.units.release.value
        slots = np.flatnonzero(places.group >= 0)
        slots = slots[np.argsort(places.group[slots])]
        groups, placed, began = (
            places.group[slots],
            places.placed[slots] + now,
            places.served[slots] + now + overhead,
        )
        ends = places.free_times()[slots] + now - linger
        cuts = np.flatnonzero((np.diff(groups) != 1) | (np.diff(ends) != 0) | (np.diff(placed) != 0)) + 1
        held = units[slots].tolist()
        for a, b in zip([0, *cuts.tolist()], [*cuts.tolist(), len(held)], strict=True):
            cohort = Cohort(command, int(groups[a]), held[a:b], shape, int(placed[a]), int(began[a]))
            sim.units.agenda.at(int(ends[a])).append(cohort)
        done = places.next - first - len(held)
        command.placed, command.live = places.next, command.live - done
        sim.fixed_time += places.work
        self.dispatcher.busy_until = places.busy_until + now * PARTS
        if sim.observer and done:
            since, until = now + places.began, int(placed.max())
            sim.observer.spans.append(Span(command.id, first, done, held, since, since, until))


class Places:
    """The places that a kernel holds, in the order of their units. Times count from the start of the short cut."""

    def __init__(self, free: Ints, first: int, interval: int, busy_until: int) -> None:
        self.bits = len(free).bit_length()
        self.mask = (1 << self.bits) - 1
        #: Beyond this a key, or the dispatcher's time, might overflow.
        self.longest = 2**60 >> max(self.bits, PARTS.bit_length())
        #: The time at which a place comes free, and below it the place: sorted, they give the order of refilling.
        self.keys: Ints = np.sort(np.minimum(free, self.longest) << self.bits | np.arange(len(free)))
        self.next, self.interval, self.busy_until = first, interval, busy_until
        self.began = self.reached = int(self.keys[0] >> self.bits)
        self.work = 0
        #: For each place: its group (-1 while it is the old one), when that was placed, and when it got going.
        self.group: Ints = np.full(len(free), -1)
        self.placed: Ints = np.zeros(len(free), np.int64)
        self.served: Ints = np.zeros(len(free), np.int64) if interval else self.placed
        self.steps: Ints = np.arange(len(free) + 1)

    def free_times(self) -> Ints:
        times = np.empty_like(self.keys)
        times[self.keys & self.mask] = self.keys >> self.bits
        return times

    def run_equal(self, time: int, overhead: int, stop: int, horizon: int) -> None:
        """For groups of one length. Once a wave leaves the places as it found them, only later, so will all."""
        size = len(self.keys)
        times = np.full(size, min(time, self.longest))
        while time < self.longest:
            before = self.keys.copy()
            lag = max(0, self.busy_until - (int(before[0]) >> self.bits) * PARTS)
            start = self.next
            self.run(lambda at, n: times[:n], overhead, min(stop, start + size), horizon)
            if self.next == start:
                return
            shift = int(self.keys[0] - before[0]) >> self.bits
            same = self.next - start == size and np.array_equal(self.keys - before, np.full(size, shift << self.bits))
            if same and lag == max(0, self.busy_until - (int(self.keys[0]) >> self.bits) * PARTS):
                room = (min(horizon, self.longest) - 1 - self.reached) // shift if shift else stop
                self.repeat(max(0, min((stop - self.next) // size, room)), shift, time)

    def repeat(self, waves: int, shift: int, time: int) -> None:
        delay, groups = waves * shift, waves * len(self.keys)
        self.keys += delay << self.bits
        self.group += groups
        self.placed += delay
        if self.interval:
            self.served += delay
            self.busy_until += delay * PARTS
        self.next += groups
        self.reached += delay
        self.work += groups * time

    def run(self, times_of: Callable[[int, int], Ints], overhead: int, stop: int, horizon: int) -> None:
        """Refill places with the groups before `stop`, as long as they come free before `horizon`.

        The next groups are tried in the next places. That holds for all places that come free before the
        first of those groups would end. Places that come free together are refilled together or not at all.
        """
        keys, bits, size = self.keys, self.bits, len(self.keys)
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
            self.placed[slots] = free[:taken]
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
        turn = np.maximum(np.maximum.accumulate(free * PARTS - work), self.busy_until) + work
        return turn[free.searchsorted(free)] // PARTS, turn + self.interval
