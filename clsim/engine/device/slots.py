"""Slots over time: those that are about to come free, and how much they have all been used."""

from __future__ import annotations

from heapq import heapify, heappop, heappush

from clsim.engine.clock import NEVER
from clsim.engine.commands import Command
from clsim.engine.device.alarm import Alarm
from clsim.engine.device.occupancy import Occupancy
from clsim.engine.groups import Cohort, Footprint
from clsim.engine.hooks import Hooks


class Slots:
    """The slots of a device over time.

    A slot comes free a little after its work-group ends. Unless a kernel waits for it, that is booked later.
    """

    def __init__(self, device: str, occupancy: Occupancy, hooks: Hooks) -> None:
        self.device = device
        self.occupancy = occupancy
        self.hooks = hooks
        #: The dispatcher's alarm, while a kernel is waiting for a slot.
        self.wakes: Alarm[Command] | None = None
        #: The cohorts that have ended and still hold their slots, by the time until which they do.
        self.lingering: list[tuple[int, int, Cohort]] = []
        #: When slots last came free.
        self.last_freed = -1
        # For the busy units and for each footprint: the sum of the times when slots were given back, less the sum of
        # those when they were taken.
        self.busy_time = 0
        self.held_time: dict[Footprint, int] = {}
        self._busy = 0

    def taken(self, footprint: Footprint, groups: int, now: int) -> None:
        """Book slots that the occupancy has just given out, or with a negative number taken back."""
        busy = self.occupancy.busy
        self.busy_time -= (busy - self._busy) * now
        self._busy = busy
        self.held_time[footprint] = self.held_time.get(footprint, 0) - groups * now
        self.hooks.slots_changed(self.device, now, footprint, groups, busy)

    def free(self, cohort: Cohort, time: int) -> None:
        """The cohort has ended, and its slots are free from `time` on."""
        heappush(self.lingering, (time, cohort.order, cohort))
        if self.wakes:
            self.wakes.at(time)

    def catch_up(self, now: int) -> None:
        """Bring the occupancy up to date."""
        lingering = self.lingering
        while lingering and lingering[0][0] <= now:
            time, _, cohort = heappop(lingering)
            self.occupancy.release(cohort.footprint, cohort.units)
            self.taken(cohort.footprint, -len(cohort.units), time)
            self.last_freed = time

    def withdraw(self, cohorts: dict[Cohort, int]) -> None:
        """A skip takes over the slots of those of these cohorts that are lingering."""
        self.lingering[:] = [entry for entry in self.lingering if entry[2] not in cohorts]
        heapify(self.lingering)

    def usage(self, now: int, is_over: bool) -> tuple[int, int, int, int]:
        """Integrals over time, so far: of busy units, work-groups, work-items and local memory.

        If the run `is_over`, slots that are still lingering count until they come free.
        """
        self.catch_up(NEVER if is_over else now)
        held = [self.occupancy.holdings(unit) for unit in range(self.occupancy.size)] if self._busy else []
        times = self.held_time.items()
        return (
            self.busy_time + self._busy * now,
            sum(time for _, time in times) + sum(unit.groups for unit in held) * now,
            sum(time * footprint.items for footprint, time in times) + sum(unit.items for unit in held) * now,
            sum(time * footprint.memory for footprint, time in times) + sum(unit.memory for unit in held) * now,
        )
