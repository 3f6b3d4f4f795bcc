"""Slots over time: those that are about to come free, and how much they have all been used."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heapify, heappop, heappush

from clsim.engine.clock import NEVER
from clsim.engine.device.occupancy import Occupancy
from clsim.engine.groups import Cohort, Shape
from clsim.engine.hooks import Hooks


class Slots:
    """The slots of a device over time.

    A slot comes free a little after its work-group ends. Unless a kernel waits for it, that is booked later.
    """

    def __init__(self, device: str, occupancy: Occupancy, hooks: Hooks) -> None:
        self.device = device
        self.occupancy = occupancy
        self.hooks = hooks
        #: Called with the time at which a slot will come free, while a kernel is waiting for one.
        self.on_free: Callable[[int], object] | None = None
        #: The cohorts that have ended and still hold their slots, by the time until which they do.
        self.lingering: list[tuple[int, int, Cohort]] = []
        #: When slots last came free.
        self.last_freed = -1
        # For the busy units and for each shape: the sum of the times when slots were given back, less the sum of
        # those when they were taken.
        self._busy_time = 0
        self._held_time: dict[Shape, int] = {}
        self._busy = 0

    def taken(self, shape: Shape, groups: int, now: int) -> None:
        """Book slots that the occupancy has just given out, or with a negative number taken back."""
        busy = self.occupancy.busy
        self._busy_time -= (busy - self._busy) * now
        self._busy = busy
        self._held_time[shape] = self._held_time.get(shape, 0) - groups * now
        self.hooks.slots_changed(self.device, now, shape, groups, busy)

    def free(self, cohort: Cohort, time: int) -> None:
        """The cohort has ended, and its slots are free from `time` on."""
        heappush(self.lingering, (time, cohort.order, cohort))
        if self.on_free:
            self.on_free(time)

    def catch_up(self, now: int) -> None:
        """Bring the occupancy up to date."""
        lingering = self.lingering
        while lingering and lingering[0][0] <= now:
            time, _, cohort = heappop(lingering)
            self.occupancy.release(cohort.shape, cohort.units)
            self.taken(cohort.shape, -len(cohort.units), time)
            self.last_freed = time

    def keep(self, refilled: Callable[[Cohort], bool]) -> None:
        """The slots of some lingering cohorts have been handed straight on, so they will not come free."""
        self.lingering[:] = [entry for entry in self.lingering if not refilled(entry[2])]
        heapify(self.lingering)

    def usage(self, now: int, is_over: bool) -> tuple[int, int, int, int]:
        """Integrals over time, so far: of busy units, work-groups, work-items and local memory.

        If the run `is_over`, slots that are still lingering count until they come free.
        """
        self.catch_up(NEVER if is_over else now)
        held = [self.occupancy.holdings(unit) for unit in range(self.occupancy.size)] if self._busy else []
        times = self._held_time.items()
        return (
            self._busy_time + self._busy * now,
            sum(time for _, time in times) + sum(unit.groups for unit in held) * now,
            sum(time * shape.items for shape, time in times) + sum(unit.items for unit in held) * now,
            sum(time * shape.memory for shape, time in times) + sum(unit.memory for unit in held) * now,
        )
