"""The short cut under work stealing: each compute unit runs through its own ranges of quiet work-groups in NumPy.

Nothing is stolen while every unit has work of its own. So each unit can be run ahead of the clock, until the first
runs out or anything else happens, and the result is exactly that of the plain way.
"""

from __future__ import annotations

import numpy as np

from clsim.engine.device import shortcut
from clsim.engine.device.policies.work_stealing import WorkStealing
from clsim.engine.groups import Cohort

#: A unit looks at no more work-groups than this at a time.
_MOST = 4096


class OwnRanges:
    """The short cut for a device whose compute units steal work, and hold one work-group each."""

    def __init__(self, parts: shortcut.Shortcut) -> None:
        self.slots = parts.slots
        self.units = parts.units
        self.costs = costs = parts.costs
        self.ledger = parts.ledger
        self.hooks = parts.hooks
        limits = self.slots.occupancy.limits
        is_plain = not (costs.drawn or costs.interval or costs.release.value or limits.carve_outs)
        self._is_possible = is_plain and limits.work_groups == 1
        self._turns_to_skip = 0

    def worthwhile(self, policy: WorkStealing) -> bool:
        """Whether to try it, now that every unit is busy."""
        if not self._is_possible or policy.latest_groups < shortcut.WORTHWHILE:
            return False
        self._turns_to_skip -= 1
        return self._turns_to_skip < 0

    def run_ahead(self, policy: WorkStealing, horizon: int) -> None:
        """Give each unit its next work-groups, for as long as it would have taken them before `horizon`."""
        self._turns_to_skip = len(policy.stacks) * shortcut.WORTHWHILE // 16
        residents = list(self.units.residents())
        if len(residents) < self.slots.occupancy.size:
            return
        supplies = [(time, cohort, self._supply(policy, cohort)) for time, cohort in residents]
        horizon = min([horizon, *(time for time, _, count in supplies if not count)])
        runners = []
        for time, cohort, count in supplies:
            if count and time < horizon:
                own = cohort.kernel.body.times(cohort.kernel, cohort.group + 1, count)
                ends = time + np.append(0, np.cumsum(own + self.costs.overhead.value))
                horizon = min(horizon, int(ends[-1]))
                runners.append((cohort, ends))
        for cohort, ends in runners:
            if taken := int(np.searchsorted(ends, horizon)):
                self._advance(policy, cohort, ends[: taken + 1].tolist())

    def _supply(self, policy: WorkStealing, cohort: Cohort) -> int:
        """How many quiet work-groups follow this one on its unit."""
        kernel = cohort.kernel
        if cohort.steps or kernel.body.shares or not kernel.range.uniform:
            return 0
        count = min(policy.following(cohort.units[0], kernel, cohort.group), _MOST)
        return 0 if not count or kernel.body.alone(kernel, cohort.group + 1, 2) else count

    def _advance(self, policy: WorkStealing, cohort: Cohort, ends: list[int]) -> None:
        """`ends` has the ends of the cohort and of the groups that follow it. The last of them is left running."""
        kernel = cohort.kernel
        taken = len(ends) - 1
        overhead = self.costs.overhead.value
        self.units.end_early([(ends[0], cohort)])
        policy.skip(cohort.units[0], cohort.group + taken)
        last = Cohort(kernel, cohort.group + taken, cohort.units, cohort.shape, ends[-2], ends[-2] + overhead)
        self.units.resume(last, ends[-1])
        if taken > 1:
            self.hooks.ran_ahead(kernel, cohort.group + 1, taken - 1, cohort.units, ends[0] + overhead, ends[-2])
        kernel.dispatched += taken
        kernel.groups_left -= taken - 1
        self.ledger.fixed_time += ends[-1] - ends[0] - taken * overhead
