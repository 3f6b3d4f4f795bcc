"""Work at shared rates. Whenever work-groups join or leave, everyone's progress is booked and the rates change.

That exact rule costs a pass over all resident groups for each one that comes or goes. Once a run has spent
`EXACT_BUDGET` on it, groups come and go in batches: those that would finish at nearly the same time all finish at the
mean of their times, and likewise for those that join. Some gain what the others lose, so no work is made or lost.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clsim.engine.commands import Command
from clsim.engine.demands import Demand, Floats, Throughput
from clsim.engine.device.timetable import FINISH_SHARED, REBALANCE, Agenda, Timetable
from clsim.engine.device.work_table import GROUP, KERNEL_START, OWNER, SLACK, UNIT, WorkTable, time_alone
from clsim.engine.groups import Cohort, Shape
from clsim.engine.hooks import Hooks
from clsim.engine.ledger import Ledger
from clsim.model.expressions import LONGEST_TIME

#: The exact rule is followed until the resident work-groups, added up over all changes of rates, pass this number.
EXACT_BUDGET = 4_000_000
#: A batch holds at most this share of the amounts that are being worked on.
BATCH_SHARE = 1 / 52
#: An amount does not count as being worked on at less than this share of the mean speed.
_STARVED = 0.1
#: A batch spans at most this share of the time for which any of its kernels has been running.
BATCH_SPAN = 0.01

#: Hands a cohort back to its compute units, with the time at which it goes on.
Resume = Callable[[Cohort, int], None]


class Sharing:
    """A device's shared throughput. Work-groups compete with those whose work has the same cost model."""

    def __init__(self, timetable: Timetable, ledger: Ledger, hooks: Hooks) -> None:
        self._new_pool = functools.partial(Pool, timetable=timetable, ledger=ledger, hooks=hooks)
        self._pools: dict[Throughput, Pool] = {}

    def join(self, cohort: Cohort, demand: Demand, first_unit: int, resume: Resume, now: int) -> None:
        """The cohort begins shared work. Its work-groups come back through `resume` as they finish."""
        if demand.model not in self._pools:
            self._pools[demand.model] = self._new_pool(demand.model)
        self._pools[demand.model].join(Member(cohort, demand, first_unit, resume, now, len(cohort.units)))


@dataclass(slots=True)
class Member:
    """A cohort that is doing shared work, and how many of its work-groups are still at it."""

    cohort: Cohort
    demand: Demand
    first_unit: int
    resume: Resume
    since: int
    working: int


class Pool:
    """The work-groups that compete under one cost model. It books their progress, and hands back those that finish."""

    def __init__(self, model: Throughput, timetable: Timetable, ledger: Ledger, hooks: Hooks) -> None:
        self.table = WorkTable(model)
        self.ledger = ledger
        self.hooks = hooks
        self.finishing: Agenda[None] = Agenda(timetable, FINISH_SHARED, self._finish)
        self.changing: Agenda[None] = Agenda(timetable, REBALANCE, self._rebalance)
        self._time_alone = functools.lru_cache(1024)(functools.partial(time_alone, model))
        self._members: dict[int, Member] = {}
        self._numbered = 0
        #: The members that are not in the table yet.
        self._joining: list[Member] = []
        #: The time up to which progress is booked.
        self._booked = 0
        self._budget = EXACT_BUDGET // model.coarseness**3
        self._batch_share = BATCH_SHARE * model.coarseness
        self._batch_span = BATCH_SPAN * model.coarseness
        self._in_batches = False
        #: The amounts that will be done when work is next due, if they are a batch, and the time that it spans.
        self._batch: np.typing.NDArray[np.bool_] | None = None
        self._span = 0
        #: Whether the latest batch moved work-groups together that would have finished apart.
        self._moved = False

    def join(self, member: Member) -> None:
        """Add a cohort. The rates change at once, or in batches a little later. Groups with no work leave at once."""
        idle = self.table.add(member.cohort, member.demand, self._numbered, member.first_unit)
        self._members[self._numbered] = member
        self._numbered += 1
        if idle is not None:
            self._hand_back(idle, member.since)
        self._joining.append(member)
        running_for = member.since - member.cohort.kernel.start
        latest = member.since + min(self._span, int(running_for * self._batch_span))
        if len(self._joining) == 1 or latest < min(self.changing.due, default=math.inf):
            self.changing.at(latest)

    def _rebalance(self, _: list[None], now: int) -> None:
        self.changing.due.clear()
        table = self.table
        if self._joining:
            self._admit()
        elif len(table):
            table.work_out_speeds()
        self._book(now)
        self._span = 0
        if not len(table):
            return
        self._budget -= len(table)
        if self._budget < 0:
            self._in_batches = self.ledger.shared_in_batches = True
        left = table.left
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            times = np.where(left != 0, left / np.maximum(table.speeds, 1e-300), np.inf)
        wait = self._plan_batch(times, now) if self._in_batches else float(times.min())
        if not wait < LONGEST_TIME:
            raise self.ledger.clock.too_long()
        self.finishing.due.clear()
        self.finishing.at(now + max(1, math.ceil(wait - SLACK / 2)))

    def _admit(self) -> None:
        """Bring in the members that are joining, as of the mean of the times at which their groups did."""
        joining = self._joining
        self._joining = []
        groups = max(1, sum(each.working for each in joining))
        self._book(sum(each.since * each.working for each in joining) // groups)
        self.table.admit(together=not self._moved)
        self.table.work_out_speeds()

    def _book(self, now: int) -> None:
        table = self.table
        if now > self._booked and len(table):
            left = table.left
            left -= table.speeds * (now - self._booked)
            if not self._in_batches:  # in a batch an amount may run over, and goes on until its batch is due
                left[left <= table.speeds * SLACK] = 0
            self.ledger.shared_time += (now - self._booked) * len(table)
        self._booked = max(now, self._booked)

    def _plan_batch(self, times: Floats, now: int) -> float:
        """Choose the amounts that will be done next, given the time that each needs. Returns the mean of theirs."""
        flat = times.ravel()
        speeds = self.table.speeds
        moving = np.count_nonzero(speeds > speeds.mean(axis=1, keepdims=True) * _STARVED)
        size = max(1, int(moving * self._batch_share))
        soonest = np.argpartition(flat, size - 1)[:size]
        soonest = soonest[flat[soonest].argsort()]
        waits = np.maximum(flat[soonest], -self._span_limit(now))
        if not waits[0] < LONGEST_TIME:
            return math.inf
        running_for = now + max(waits[0], 0) - self.table.columns[KERNEL_START, soonest % len(self.table)]
        fits = waits - waits[0] <= np.minimum.accumulate(running_for) * self._batch_span
        last = waits[max(0, int(fits.sum()) - 1)]
        self._batch = times <= last
        self._span = int(last - waits[0])
        return float(np.maximum(times[self._batch], waits[0]).mean())

    def _span_limit(self, now: int) -> float:
        """No amount counts as having run over for longer than this, however slow it has become since."""
        return (now - float(self.table.columns[KERNEL_START].min())) * self._batch_span

    def _finish(self, _: list[None], now: int) -> None:
        table = self.table
        if self._batch is not None:
            table.left[self._batch] = -np.inf
            self._batch = None
            self._moved = self._span > 0
        if self._joining:
            self._admit()
        self._book(now)
        table.left[table.left <= table.speeds * SLACK] = 0
        self.changing.at(now)
        self._hand_back(table.remove_done(), now)

    def _hand_back(self, done: Floats, now: int) -> None:
        by_member: dict[int, list[tuple[int, int]]] = {}
        for owner, group, unit in zip(*done[[OWNER, GROUP, UNIT]].astype(np.int64).tolist(), strict=True):
            by_member.setdefault(owner, []).append((group, unit))
        ending: dict[tuple[Command, Shape], Cohort] = {}
        for owner, groups in by_member.items():
            member = self._members[owner]
            member.working -= len(groups)
            if not member.working:
                del self._members[owner]
            whole = member.cohort
            # Work-groups that move together are quiet, so all that they have left to do is end. They can do so as one.
            can_merge = len(whole.units) > 1 and member.demand.tails is None and not self.hooks.follows_groups
            if can_merge and (merged := ending.get((whole.kernel, whole.shape))) and merged.tail == whole.tail:
                merged.units += [unit - member.first_unit for _, unit in groups]
            elif can_merge:
                ending[whole.kernel, whole.shape] = self._leave(member, groups, now)
            else:
                self._leave(member, groups, now)

    def _leave(self, member: Member, groups: list[tuple[int, int]], now: int) -> Cohort:
        """Hand some of a member's work-groups, each given with its unit, back as one cohort."""
        cohort = whole = member.cohort
        if len(whole.units) > 1:
            units = [unit - member.first_unit for _, unit in groups]
            cohort = Cohort(whole.kernel, min(groups)[0], units, whole.shape, whole.dispatched, whole.began)
            cohort.tail = whole.tail
        if member.demand.tails is not None:
            cohort.tail = int(member.demand.tails[max(groups)[0] - whole.group])

        def alone() -> int:
            k = cohort.group - whole.group
            values = tuple(float(v[k] if isinstance(v, np.ndarray) else v) for v in member.demand.values)
            return self._time_alone(cohort.shape.items, values)

        self.hooks.shared(cohort, member.since, now, alone)
        member.resume(cohort, now)
        return cohort
