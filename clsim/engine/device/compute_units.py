"""The compute units: they take the resident cohorts through their steps.

They are served together, because a cohort spans them: a wave of equal work-groups is one entry of the agenda.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import attrgetter

from clsim.engine.commands import Command
from clsim.engine.costs.groups import GroupCosts
from clsim.engine.device.sharing import Sharing
from clsim.engine.device.slots import Slots
from clsim.engine.device.timetable import RUN, Agenda, Timetable
from clsim.engine.groups import Cohort, Shape
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger

#: A wave that lacks only a group or two, such as one that enqueues, still stands for the whole device.
_NEARLY_ALL = 0.99
#: Any other slot takes this fraction of its share of the remaining work-groups, so the last ones go one by one.
_SHRINKING = 3
_IN_ORDER = attrgetter("order")


class ComputeUnits:
    """Runs the work-groups that hold slots on one device or sub-device, and ends their kernels.

    `first_unit` is the number of its first unit among all those that share the board's throughput.
    """

    def __init__(
        self,
        timetable: Timetable,
        slots: Slots,
        sharing: Sharing,
        first_unit: int,
        costs: GroupCosts,
        ledger: Ledger,
        hooks: Hooks,
    ) -> None:
        self.slots = slots
        self.sharing = sharing
        self.first_unit = first_unit
        self.costs = costs
        self.ledger = ledger
        self.hooks = hooks
        self._overhead = 0 if costs.drawn else costs.overhead.value
        self.agenda: Agenda[Cohort] = Agenda(timetable, RUN, self._take_turn)
        #: The cohorts of this instant that have yet to take their step, last first.
        self._turns: list[Cohort] = []

    def begin(self, kernel: Command, first: int, units: list[int], shape: Shape, now: int, time: int) -> None:
        """Start work-groups, from `first` on, that took their slots `now` and get going at `time`."""
        body = kernel.body
        counted = body.counted  # The cost model of counted work charges for starting each work-group itself.
        alone = len(units) if self.costs.drawn and not counted else body.alone(kernel, first, len(units))
        if alone:
            for k in range(alone):
                group = Cohort(kernel, first + k, [units[k]], shape, now, time)
                if not counted:
                    group.began += self.costs.overhead.get(group)
                self.agenda.at(group.began + body.start(group)).append(group)
            first += alone
            units = units[alone:]
            if not units:
                return
        began = time if counted else time + self._overhead
        if body.uniform:
            per_slot = self._dispatch_ahead(kernel, first, len(units), now) if body.back_to_back else 1
            cohort = Cohort(kernel, first, units, shape, now, began)
            self._begin_quiet(cohort, body.time(cohort), per_slot)
        else:
            for k, own_time in enumerate(body.times(kernel, first, len(units)).tolist()):
                self._begin_quiet(Cohort(kernel, first + k, [units[k]], shape, now, began), own_time)

    def resume(self, cohort: Cohort, time: int) -> None:
        """The cohort takes its next step at `time`, or ends then if it has none."""
        self.agenda.at(time).append(cohort)

    def residents(self) -> Iterator[tuple[int, Cohort]]:
        """The cohorts that hold their slots for a fixed time, each with the end of that time."""
        return ((time, cohort) for time, cohorts in self.agenda.due.items() for cohort in cohorts)

    def end_early(self, ending: Iterable[tuple[int, Cohort]]) -> None:
        """Book the end of quiet cohorts ahead of their times. Their slots stay taken, for the caller to refill."""
        by_time: dict[int, set[Cohort]] = {}
        for time, cohort in ending:
            by_time.setdefault(time, set()).add(cohort)
            cohort.kernel.groups_left -= len(cohort.units)
            self.hooks.cohort_ended(cohort, time)
        for time, cohorts in by_time.items():
            self.agenda.withdraw(time, cohorts.__contains__)

    def _dispatch_ahead(self, kernel: Command, first: int, taken: int, now: int) -> int:
        """Give later work-groups to the slots that the kernel has just `taken`. Returns how many each slot runs."""
        remaining = kernel.range.groups - kernel.dispatched
        if not (remaining and kernel.range.uniform):
            return 1
        slots = self.slots.occupancy.capacity(kernel.shape)
        # If this wave fills the device, every later wave would be like it.
        ahead = remaining // (slots if taken >= slots * _NEARLY_ALL else slots * _SHRINKING)
        if ahead:
            kernel.dispatched += ahead * taken
            kernel.groups_left -= ahead * taken
            self.hooks.dispatched_ahead(kernel, first, now, 1 + ahead)
        return 1 + ahead

    def _begin_quiet(self, cohort: Cohort, time: int, per_slot: int = 1) -> None:
        """Quiet work-groups hold their slots for a fixed time, and may then do shared work."""
        self.ledger.fixed_time += time * len(cohort.units)
        body = cohort.kernel.body
        if body.shares and (demand := body.demand(cohort, per_slot)):
            cohort.steps = iter((demand,))
        self.agenda.at(cohort.began + time).append(cohort)

    def _take_turn(self, due: list[Cohort], now: int) -> None:
        if len(due) > 1:
            due.sort(key=_IN_ORDER, reverse=True)
        if self._turns:
            self._turns[:0] = due
        else:
            self._turns = due
        turns = self._turns
        kernel_ended = False
        while turns:
            cohort = turns.pop()
            if cohort.steps is None:
                kernel_ended |= self._finish(cohort, now)
                continue
            if kernel_ended:
                # That kernel's process goes first: it may give back the queue's room that this group is about to need.
                turns.append(cohort)
                self.agenda.at(now)
                return
            step = next(cohort.steps, None)
            if step is None:
                kernel_ended = self._finish(cohort, now)
            elif isinstance(step, int):
                cohort.tail = 0
                self.agenda.at(now + step).append(cohort)
            else:
                cohort.tail = step.tail
                self.sharing.join(cohort, step, self.first_unit, self.resume, now)

    def _finish(self, cohort: Cohort, now: int) -> bool:
        """End the cohort's work-groups. Returns whether their kernel's END is now."""
        kernel = cohort.kernel
        cohort.steps = None
        if cohort.held:
            for event in cohort.held:
                event.drop_holder(cohort)
        if cohort.ended:
            cohort.ended.fire(now, cohort.units[0])
        self.hooks.cohort_ended(cohort, now)
        costs = self.costs.of_counted if kernel.body.counted else self.costs
        self.slots.free(cohort, now + costs.release.get(cohort))
        kernel.groups_left -= len(cohort.units)
        if kernel.groups_left:
            costs.ended(cohort, now)
            return False
        kernel.unit = cohort.units[-1]
        kernel.end = now + costs.until_end(cohort, now)
        kernel.wake(now)
        return kernel.end == now
