"""Work at shared rates. Whenever groups join or leave, everyone's progress is booked and the rates change."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from clsim.engine.clock import REBALANCE, SHARED, Agenda
from clsim.engine.cohorts import SHARING, Cohort, Steps
from clsim.engine.observer import Segment
from clsim.engine.rates import Floats, rates
from clsim.errors import InputError, Place
from clsim.model.expressions import LONGEST_TIME

if TYPE_CHECKING:
    from clsim.engine.simulation import Simulation

# The rows of the table, which has a column for each group.
_UNIT, _OWNER, _GROUP, _COMMAND, _AGE, _ITEMS, _FLOPS, _BYTES = range(8)
#: Work that is due within this much of a nanosecond is done: the rest is rounding.
_SLACK = 1e-6


class Sharing:
    def __init__(self, sim: Simulation) -> None:
        self.sim, self.given = sim, sim.device.rates
        self.table: Floats = np.empty((8, 0))
        self.speeds: Floats = np.empty((2, 0))
        self.joining: list[Floats] = []
        #: By number: the cohort, when it joined, its time alone, and how many of its groups are still at work.
        self.owners: dict[int, tuple[Cohort, int, int, int]] = {}
        self.joined = self.booked = self.due = 0
        self.times_alone: dict[tuple[int, float, float], int] = {}
        self.finishing: Agenda[None] = Agenda(sim.clock, SHARED)
        self.changing: Agenda[None] = Agenda(sim.clock, REBALANCE)
        sim.clock.start(self.finishing.serve(self.finish))
        sim.clock.start(self.changing.serve(self.rebalance))

    def work(self, cohort: Cohort, flops: float, size: float, place: Place) -> Steps:
        for amount, key in ((flops, "flops_per_compute_unit"), (size, "bytes_per_device")):
            if amount and not getattr(self.given, key):
                hint = f"Give the device rates.{key}, choose one that has rates, or write a time."
                raise InputError(f"'{self.sim.device.name}' has no rate for {key.partition('_')[0]}", place, hint)
        if not (flops or size):
            return
        now, count, items = self.sim.clock.now, len(cohort.units), cohort.shape.items
        columns = np.empty((8, count))
        columns[:] = np.array([0, self.joined, cohort.group, cohort.launch.id, 0, items, flops, size])[:, None]
        columns[_UNIT] = cohort.units
        columns[_GROUP] += np.arange(count)
        self.joining.append(columns)
        self.owners[self.joined] = (
            cohort,
            now,
            self.alone(items, flops, size) if self.sim.observer else 0,
            count,
        )
        self.joined += 1
        cohort.tail = max(self.given.flops_latency * bool(flops), self.given.bytes_latency * bool(size))
        self.changing.at(now)
        yield SHARING

    def alone(self, items: int, flops: float, size: float) -> int:
        """What one group's work would take on an empty device."""
        if (items, flops, size) not in self.times_alone:
            work = np.array([[flops], [size]], dtype=np.float64)
            speeds = np.array(
                rates(self.given, np.zeros(1, np.intp), np.zeros(1), *(items * (work > 0).astype(np.float64)))
            )
            self.times_alone[items, flops, size] = math.ceil((work[work > 0] / speeds[work > 0]).max() - _SLACK)
        return self.times_alone[items, flops, size]

    def book(self, now: int) -> None:
        if now > self.booked and self.table.size:
            left = self.table[_FLOPS:]
            left -= self.speeds * (now - self.booked)
            left[left <= self.speeds * _SLACK] = 0
            self.sim.shared_time += (now - self.booked) * left.shape[1]
        self.booked = now

    def rebalance(self, _: list[None], now: int) -> None:
        self.book(now)
        if self.joining:
            self.admit()
        if not self.table.size:
            return
        left = self.table[_FLOPS:]
        units, active = self.table[_UNIT].astype(np.intp), self.table[_ITEMS] * (left > 0)
        self.speeds = np.array(rates(self.given, units, self.table[_AGE], *active))
        pace = float((self.speeds / np.maximum(left, 1e-100)).max())
        if not pace * LONGEST_TIME > 1:
            raise self.sim.too_long()
        self.due = now + max(1, math.ceil(1 / pace - _SLACK / 2))
        self.finishing.at(self.due)

    def admit(self) -> None:
        """Put the groups that are joining behind the others of their units, and number all ages anew."""
        new, self.joining = np.concatenate(self.joining, axis=1), []
        new = new[:, np.lexsort(new[[_GROUP, _COMMAND, _UNIT]])]
        if self.given.oldest_first:
            batch = _runs(new[[_UNIT, _COMMAND]])
            rank = np.arange(len(batch)) - batch.searchsorted(batch)
            new[_AGE] = -1 - _runs(np.array([batch, rank // np.maximum(1, self.given.oldest_first // new[_ITEMS])]))
        table = np.concatenate([self.table, new], axis=1)
        self.table = table[:, np.argsort(table[_UNIT], kind="stable")]
        self.table[_AGE] = _runs(self.table[[_UNIT, _AGE]])

    def finish(self, _: list[None], now: int) -> None:
        if now != self.due:
            return  # the rates have changed since
        self.book(now)
        self.changing.at(now)
        busy = self.table[_FLOPS:].any(axis=0)
        done, self.table = self.table[:_COMMAND, ~busy], self.table[:, busy]
        by_owner: dict[int, list[tuple[int, int]]] = {}
        for unit, owner, group in zip(*done.astype(np.int64).tolist(), strict=True):
            by_owner.setdefault(owner, []).append((group, unit))
        for owner, groups in by_owner.items():
            self.sim.units.agenda.at(now).append(self.leave(owner, groups, now))

    def leave(self, owner: int, groups: list[tuple[int, int]], now: int) -> Cohort:
        """The cohort that goes on. Part of a larger one is quiet, and has nothing left to do but end."""
        cohort, since, alone, count = self.owners.pop(owner)
        if count > len(groups):
            self.owners[owner] = cohort, since, alone, count - len(groups)
        if len(groups) < len(cohort.units):
            whole, units = cohort, [unit for _, unit in groups]
            cohort = Cohort(whole.launch, min(groups)[0], units, whole.shape, whole.placed, whole.began)
            cohort.tail = whole.tail
        if self.sim.observer:
            cohort.log = [*(cohort.log or ()), Segment("shared", since, now, min(alone, now - since))]
        return cohort


def _runs(rows: Floats) -> Floats:
    """For each column, the number of its run of equal columns."""
    runs = np.zeros(rows.shape[1])
    np.cumsum((rows[:, 1:] != rows[:, :-1]).any(axis=0), out=runs[1:])
    return runs
