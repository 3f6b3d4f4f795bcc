"""Under work stealing, each compute unit runs through its own ranges of work-groups in NumPy.

Nothing is stolen while every unit has work of its own, so the units are independent until the first runs out.
"""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

from clsim.engine.commands import Command
from clsim.engine.demands import Floats
from clsim.engine.device.compute_units import ComputeUnits
from clsim.engine.device.policies.work_stealing import WorkStealing
from clsim.engine.device.skips.base import Skip
from clsim.engine.device.skips.steady_state import Supply
from clsim.engine.groups import Cohort, Times

#: A unit looks at no more work-groups than this at a time.
_MOST = 4096


class OwnRanges(Skip):
    """For groups with fixed times, on compute units that steal work, hold one group each, and are all busy."""

    def __init__(self, units: ComputeUnits, policy: WorkStealing) -> None:
        super().__init__()
        self._units = units
        self._policy = policy
        #: For each cohort that has followers: its end, and then theirs.
        self._ends: dict[Cohort, Times] = {}

    def plan(self, horizon: int) -> bool:
        """Find how far the units get before `horizon`. Returns whether any can go on. Its cohort then rests."""
        units = self._units
        residents = units.residents()
        if len(residents) < units.slots.occupancy.size:
            return False
        supplies = [(time, cohort, self._supply(cohort)) for time, cohort in residents]
        horizon = min([horizon, *(time for time, _, count in supplies if not count)])
        for time, cohort, count in supplies:
            if count and time < horizon:
                own = cohort.kernel.body.times(cohort.kernel, cohort.group + 1, count)
                ends = self._ends[cohort] = time + np.append(0, np.cumsum(own + units.costs.overhead.value))
                horizon = min(horizon, int(ends[-1]))
        self.until = horizon
        units.withdraw({cohort: int(ends[0]) for cohort, ends in self._ends.items()})
        return bool(self._ends)

    def stop(self, now: int, is_disturbed: bool) -> None:
        for cohort, ends in self._ends.items():
            self._advance(cohort, ends[: int(np.searchsorted(ends, now)) + 1].tolist())

    def _supply(self, cohort: Cohort) -> int:
        """How many work-groups with fixed times follow this one on its unit."""
        kernel = cohort.kernel
        if cohort.steps or kernel.body.shares or not kernel.range.uniform:
            return 0
        following = self._policy.next_groups(cohort.units[0], kernel)
        count = min(len(following), _MOST) if following and following[0] == cohort.group + 1 else 0
        return 0 if not count or kernel.body.stepped(kernel, cohort.group + 1, 2) else count

    def _advance(self, cohort: Cohort, ends: list[int]) -> None:
        """`ends` has the ends of the cohort and of the groups that follow it. The last of them is left running."""
        units = self._units
        kernel = cohort.kernel
        taken = len(ends) - 1
        if not taken:
            units.resume(cohort, ends[0])
            return
        overhead = units.costs.overhead.value
        units.end_in_skip(cohort, ends[0])
        self._policy.skip(cohort.units[0], cohort.group + taken)
        last = Cohort(kernel, cohort.group + taken, cohort.units, cohort.footprint, ends[-2], ends[-2] + overhead)
        units.resume(last, ends[-1])
        if taken > 1:
            units.hooks.groups_skipped(kernel, cohort.group + 1, taken - 1, cohort.units, ends[0] + overhead, ends[-2])
        kernel.dispatched += taken
        kernel.groups_left -= taken - 1
        units.fixed_time += ends[-1] - ends[0] - taken * overhead


class OwnSupplies(Supply):
    """For a steady state of counted work: each unit, from `first_unit` on, takes from its own stack."""

    def __init__(self, kernel: Command, policy: WorkStealing, first_unit: int) -> None:
        super().__init__(kernel)
        self._policy = policy
        self._first_unit = first_unit

    def lasts(self, units: Floats, first: Floats, period: Floats) -> int:
        ranges = [self._policy.next_groups(int(unit) - self._first_unit, self.kernel) for unit in units.tolist()]
        groups = [bisect_left(own, self.stop) for own in ranges]
        return int((first + (np.array(groups) - 1) * period).min())

    def take(self, units: Floats, groups: Floats) -> None:
        for number, taken in zip(units.tolist(), groups.tolist(), strict=True):
            if taken:
                unit = int(number) - self._first_unit
                self._policy.skip(unit, self._policy.next_groups(unit, self.kernel)[int(taken) - 1])
