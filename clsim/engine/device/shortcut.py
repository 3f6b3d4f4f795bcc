"""The one short cut: a kernel of quiet work-groups that fills the device is list-scheduled in NumPy.

While nothing else happens, each group that ends hands its slot to the kernel's next. So the slots can be run
ahead of the clock, up to the next event of anything else, and the result is exactly that of the plain way.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from clsim.engine.commands import Command
from clsim.engine.costs.groups import PARTS_PER_NS, GroupCosts
from clsim.engine.device.compute_units import ComputeUnits
from clsim.engine.device.refills import Ints, Refills
from clsim.engine.device.slots import Slots
from clsim.engine.device.starter import Starter
from clsim.engine.groups import Cohort, Shape
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger
from clsim.model.frame import Frame

#: With fewer work-groups than this to go, setting up costs more than it saves.
WORTHWHILE = 64


class Shortcut:
    """Runs one device's slots ahead of the clock. The dispatcher asks `worthwhile`, and then calls `run_ahead`."""

    def __init__(
        self, slots: Slots, units: ComputeUnits, starter: Starter, costs: GroupCosts, ledger: Ledger, hooks: Hooks
    ) -> None:
        self.slots = slots
        self.units = units
        self.starter = starter
        self.costs = costs
        self.ledger = ledger
        self.hooks = hooks
        #: The kernel of the latest attempt, and how many of its work-groups must be dispatched before the next.
        self._tried: Command | None = None
        self._retry_from = 0

    def worthwhile(self, kernel: Command, now: int) -> bool:
        """Whether to try it for a kernel that has taken all the room there is."""
        first = kernel.dispatched
        if not first or now < kernel.begins or (kernel is self._tried and first < self._retry_from):
            return False
        _, stop = self.starter.shape_at(kernel, first)
        resident = kernel.groups_left - (kernel.range.groups - first)
        if stop - first < resident + WORTHWHILE:
            return False
        self._tried = kernel
        self._retry_from = first + resident + WORTHWHILE // 8
        return not (self.costs.drawn or kernel.body.shares or kernel.body.alone(kernel, first, 2))

    def run_ahead(self, kernel: Command, now: int, horizon: int) -> None:
        """Refill the kernel's slots for as long as they come free before `horizon`, and before other slots do."""
        first = kernel.dispatched
        shape, stop = self.starter.shape_at(kernel, first)
        linger = self.costs.release.value
        running = list(self.units.residents())
        lingering = [(time, cohort) for time, _, cohort in self.slots.lingering]

        def is_own(cohort: Cohort) -> bool:
            return cohort.kernel is kernel and cohort.shape is shape and not cohort.steps

        horizon = min([horizon, *(time for time, cohort in running + lingering if not is_own(cohort))])
        running = [(time, cohort) for time, cohort in running if is_own(cohort)]
        free_at = {cohort: time + linger for time, cohort in running}
        free_at |= {cohort: time for time, cohort in lingering if is_own(cohort)}
        if not free_at or not now < min(free_at.values()) < horizon:
            return
        units = np.array([unit for cohort in free_at for unit in cohort.units])
        if self._would_carve_anew(units, shape):
            return
        free = np.repeat([time - now for time in free_at.values()], [len(cohort.units) for cohort in free_at])
        order = np.argsort(units, kind="stable")
        refills = Refills(free[order], first, self.costs.interval, self.costs.busy_until - now * PARTS_PER_NS)
        overhead = self.costs.overhead.value + linger
        # The last group of the shape is left to the policy, which then moves on to what follows.
        if kernel.body.uniform:
            refills.run_equal(kernel.body.time(Frame(kernel, first)), overhead, stop - 1, horizon - now)
        else:
            refills.run(partial(kernel.body.times, kernel), overhead, stop - 1, horizon - now)
        if refills.next == first:
            return
        refilled = {cohort for cohort, time in free_at.items() if time - now <= refills.reached}
        self.units.end_early((time, cohort) for time, cohort in running if cohort in refilled)
        self.slots.keep(refilled.__contains__)
        self._hand_back(kernel, shape, refills, units[order], now)

    def _would_carve_anew(self, units: Ints, shape: Shape) -> bool:
        """A unit that was set up for another kernel changes when it falls empty, which list scheduling would miss."""
        occupancy = self.slots.occupancy
        if not occupancy.limits.carve_outs:
            return False
        held = ((occupancy.holdings(unit), own) for unit, own in enumerate(np.bincount(units).tolist()) if own)
        return any(unit.groups == own and unit.carve_out != shape.carve_out for unit, own in held)

    def _hand_back(self, kernel: Command, shape: Shape, refills: Refills, units: Ints, now: int) -> None:
        """Give the compute units the work-groups that now hold the slots, and count those before them as done."""
        slots = np.flatnonzero(refills.group >= 0)
        slots = slots[np.argsort(refills.group[slots])]
        groups = refills.group[slots]
        dispatched = refills.dispatched[slots] + now
        began = refills.served[slots] + now + self.costs.overhead.value
        ends = refills.free_times()[slots] + now - self.costs.release.value
        cuts = np.flatnonzero((np.diff(groups) != 1) | (np.diff(ends) != 0) | (np.diff(dispatched) != 0)) + 1
        held = units[slots].tolist()
        for a, b in zip([0, *cuts.tolist()], [*cuts.tolist(), len(held)], strict=True):
            cohort = Cohort(kernel, int(groups[a]), held[a:b], shape, int(dispatched[a]), int(began[a]))
            self.units.resume(cohort, int(ends[a]))
        done = refills.next - kernel.dispatched - len(held)
        if done:
            self.hooks.ran_ahead(kernel, kernel.dispatched, done, held, now + refills.began, int(dispatched.max()))
        kernel.dispatched = refills.next
        kernel.groups_left -= done
        self.ledger.fixed_time += refills.work
        self.costs.busy_until = refills.busy_until + now * PARTS_PER_NS
