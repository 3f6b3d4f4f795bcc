"""Which skip, if any, is worth trying while a kernel fills the device."""

from __future__ import annotations

from clsim.engine.clock import NEVER
from clsim.engine.commands import Command
from clsim.engine.device.policies.base import Policy
from clsim.engine.device.policies.work_stealing import WorkStealing
from clsim.engine.device.skips.base import Skip
from clsim.engine.device.skips.list_schedule import ListSchedule
from clsim.engine.device.skips.own_ranges import OwnRanges, OwnSupplies
from clsim.engine.device.skips.steady_state import SteadyState, Supply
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
        self._is_plain = not (costs.interval or costs.release.varies or costs.release.value or limits.carve_outs)
        self._has_one_slot = limits.work_groups == 1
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
            if kernel.body.equal_counted_work:
                return self._steady_state(Supply(kernel))
            return self._list_schedule(kernel, now)
        if not (isinstance(policy, WorkStealing) and self._has_one_slot and policy.latest):
            return None
        latest = policy.latest
        if latest.body.equal_counted_work:
            return self._steady_state(OwnSupplies(latest, policy, self._units.first_unit))
        return self._own_ranges(policy) if self._is_plain and latest.range.groups >= WORTHWHILE else None

    def stopped(self, now: int, is_disturbed: bool) -> None:
        """What was planned beyond a disturbance is wasted, so plans reach only a little further than the last held."""
        further = 4 * (now - self._began + 1)
        self._reach = further if is_disturbed else max(self._reach, further)

    def _horizon(self) -> int:
        return min(NEVER, self._began + self._reach)

    def _steady_state(self, supply: Supply) -> Skip | None:
        kernel = supply.kernel
        first = kernel.dispatched
        enough = max(_resident(kernel) + WORTHWHILE // 16, 1)  # A wave of counted work is slow to simulate.
        if not first or supply.stop - first < enough or kernel.body.stepped(kernel, first, 2):
            return None
        units = self._units
        others = [units.first_unit + unit for unit in units.slots.occupancy.set_up_for_another(kernel.footprint)]
        steady = SteadyState(supply, others, units.shared.withdraw)
        units.shared.promise(steady)
        return steady

    def _own_ranges(self, policy: WorkStealing) -> Skip | None:
        self._turns_to_pass -= 1
        if self._turns_to_pass >= 0:
            return None
        self._turns_to_pass = len(policy.stacks) * WORTHWHILE // 16
        ranges = OwnRanges(self._units, policy)
        return ranges if ranges.plan(self._horizon()) else None

    def _list_schedule(self, kernel: Command, now: int) -> Skip | None:
        first = kernel.dispatched
        resident = _resident(kernel)
        if not first or kernel.range.groups - first < resident + WORTHWHILE:
            return None
        body = kernel.body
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
        schedule = ListSchedule(self._units, kernel, footprint, stop, now)
        if schedule.plan(self._horizon()):
            return schedule
        self._reach = min(NEVER, 4 * self._reach)
        return None


def _resident(kernel: Command) -> int:
    """How many of its work-groups hold slots."""
    return kernel.groups_left - (kernel.range.groups - kernel.dispatched)
