"""Which skip, if any, is worth trying while a kernel fills the device."""

from __future__ import annotations

from clsim.engine.clock import NEVER
from clsim.engine.commands import Command
from clsim.engine.device.policies.base import Policy
from clsim.engine.device.policies.work_stealing import WorkStealing
from clsim.engine.device.skips.base import Skip
from clsim.engine.device.skips.list_schedule import ListSchedule
from clsim.engine.device.skips.own_ranges import OwnRanges
from clsim.engine.device.skips.steady_state import SteadyState
from clsim.engine.device.starter import Starter

#: With fewer work-groups than this to go, setting up costs more than it saves.
WORTHWHILE = 64
#: No more unlike work-groups than this are planned at once, so that a run can report its progress.
_MOST_AT_ONCE = 3_000_000


class Refilling:
    """Skips the time in which slots only pass from one work-group of a kernel to its next."""

    def __init__(self, starter: Starter) -> None:
        self._starter = starter
        self._units = starter.units
        costs = starter.units.costs
        limits = starter.slots.occupancy.limits
        is_plain = not (costs.interval or costs.release.varies or costs.release.value or limits.carve_outs)
        self._has_own_ranges = is_plain and limits.work_groups == 1
        self._turns_to_pass = 0
        #: The kernel of the latest attempt, and how many of its work-groups must be dispatched before the next.
        self._tried: Command | None = None
        self._retry_from = 0
        #: When the latest skip began, and how far ahead the next may plan.
        self._began = 0
        self._reach = NEVER

    def skip(self, policy: Policy, now: int) -> Skip | None:
        """A skip from `now` on, where `policy` has taken all the room there is."""
        if self._units.costs.drawn:
            return None
        self._began = now
        if kernel := policy.refilling_kernel():
            return self._of_kernel(kernel, now)
        if isinstance(policy, WorkStealing) and self._has_own_ranges and policy.latest_groups >= WORTHWHILE:
            self._turns_to_pass -= 1
            if self._turns_to_pass < 0:
                self._turns_to_pass = len(policy.stacks) * WORTHWHILE // 16
                ranges = OwnRanges(self._units, policy)
                return ranges if ranges.plan(self._horizon()) else None
        return None

    def stopped(self, now: int, is_disturbed: bool) -> None:
        """What was planned beyond a disturbance is wasted, so plans reach only a little further than the last held."""
        further = 4 * (now - self._began + 1)
        self._reach = further if is_disturbed else max(self._reach, further)

    def _horizon(self) -> int:
        return min(NEVER, self._began + self._reach)

    def _of_kernel(self, kernel: Command, now: int) -> Skip | None:
        first = kernel.dispatched
        space = kernel.range
        resident = kernel.groups_left - (space.groups - first)
        if not first or space.groups - first < resident + WORTHWHILE:
            return None
        body = kernel.body
        units = self._units
        if body.equal_counted_work:
            stop = space.end_of_shape(0)
            if stop - first < resident + WORTHWHILE or body.stepped(kernel, first, 2):
                return None
            others = [units.first_unit + unit for unit in units.slots.occupancy.set_up_for_another(kernel.footprint)]
            steady = SteadyState(kernel, stop, others, units.shared.withdraw)
            units.shared.promise(steady)
            return steady
        if body.shares or now < kernel.begins or (kernel is self._tried and first < self._retry_from):
            return None
        footprint, stop = self._starter.footprint_at(kernel, first)
        if stop - first < resident + WORTHWHILE:
            return None
        if kernel is not self._tried:
            self._reach = NEVER
        self._tried = kernel
        self._retry_from = first + resident + WORTHWHILE // 8
        if body.stepped(kernel, first, 2):
            return None
        stop = stop if body.uniform else min(stop, first + _MOST_AT_ONCE)
        schedule = ListSchedule(units, kernel, footprint, stop, now)
        if schedule.plan(self._horizon()):
            return schedule
        self._reach = min(NEVER, 4 * self._reach)
        return None
