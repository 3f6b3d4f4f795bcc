"""The work-groups that share a device's resources, as a NumPy table with a column for each."""

from __future__ import annotations

import math

import numpy as np

from clsim.engine.costs.contention import Contention
from clsim.engine.demands import Demand, Floats, Residents
from clsim.engine.groups import Cohort

# The rows. REFILLS counts the groups that a skip has run in the group's slot. The model's
# amounts, as far as they are left to do, and then its traits follow them.
UNIT, OWNER, GROUP, COMMAND, AGE, ITEMS, KERNEL_START, REFILLS, _VALUES = range(9)
#: Work that is due within this much of a nanosecond is done: the rest is rounding.
SLACK = 1e-6


class WorkTable:
    """The columns are sorted by compute unit, and within a unit from oldest to newest."""

    def __init__(self, model: Contention) -> None:
        self.model = model
        self.columns: Floats = np.empty((_VALUES + model.amounts + model.traits, 0))
        #: How fast each amount of each group falls, per nanosecond.
        self.speeds: Floats = np.empty((model.amounts, 0))
        self._amounts = slice(_VALUES, _VALUES + model.amounts)
        # The groups that `admit` will bring in. A tuple is much cheaper than an array for a single one.
        self._new_cohorts: list[Floats] = []
        self._new_groups: list[tuple[float, ...]] = []

    def __len__(self) -> int:
        return int(self.columns.shape[1])

    @property
    def left(self) -> Floats:
        """A view of the amounts that are left to do. One that is done is exactly 0."""
        return self.columns[self._amounts]

    def add(self, cohort: Cohort, demand: Demand, owner: int, first_unit: int) -> Floats | None:
        """Prepare the cohort's columns, under the number `owner`. Returns those of any groups with no work."""
        kernel = cohort.kernel
        unit = cohort.units[0] + first_unit
        values = (
            unit,
            owner,
            cohort.group,
            kernel.id,
            0,
            cohort.footprint.items,
            kernel.start,
            0,
            *self.model.column(demand),
        )
        if len(cohort.units) == 1:
            self._new_groups.append(values)  # type: ignore[arg-type]
            return None
        columns = np.empty((len(values), len(cohort.units)))
        for row, value in zip(columns, values, strict=True):
            row[:] = value
        columns[UNIT] = cohort.units
        columns[UNIT] += first_unit
        columns[GROUP] += np.arange(len(cohort.units))
        busy = columns[self._amounts].any(axis=0)
        self._new_cohorts.append(columns.compress(busy, axis=1))
        return None if busy.all() else columns.compress(~busy, axis=1)

    def admit(self, together: bool) -> None:
        """Put the prepared work-groups behind the others of their units, and number all ages anew.

        Unless they really begin `together`, each is of an age of its own.
        """
        if self._new_groups:
            self._new_cohorts.append(np.array(self._new_groups, dtype=np.float64).T)
        new = np.concatenate(self._new_cohorts, axis=1)
        self._new_cohorts = []
        self._new_groups = []
        new = new.take(np.lexsort(new[[GROUP, COMMAND, UNIT]]), axis=1)
        items_per_age = self.model.items_per_age
        if items_per_age and not together:
            new[AGE] = -1 - np.arange(new.shape[1])
        elif items_per_age:
            batch = _runs(new[UNIT], new[COMMAND])
            rank = np.arange(len(batch)) - batch.searchsorted(batch)
            new[AGE] = -1 - _runs(batch, rank // np.maximum(1, items_per_age // new[ITEMS]))
        columns = np.concatenate([self.columns, new], axis=1)
        self.columns = columns.take(columns[UNIT].argsort(kind="stable"), axis=1)
        if items_per_age:
            self.columns[AGE] = _runs(self.columns[UNIT], self.columns[AGE])

    def residents(self) -> Residents:
        """The work-groups, as the model sees them."""
        columns = self.columns
        traits = columns[self._amounts.stop :]
        units = columns[UNIT].astype(np.intp)
        return Residents(units, columns[COMMAND], columns[AGE], columns[ITEMS], self.left != 0, traits)

    def work_out_speeds(self) -> None:
        """Ask the model for new `speeds`. They are out of date whenever groups have joined or left."""
        self.speeds = self.model.speeds(self.residents())

    def remove_done(self) -> Floats:
        """Take out the work-groups that have nothing left to do, and return their columns."""
        busy = self.left.any(axis=0)
        done = self.columns.compress(~busy, axis=1)
        if done.size:
            self.columns = self.columns.compress(busy, axis=1)
        return done


def time_alone(model: Contention, items: int, values: tuple[float, ...]) -> int:
    """What one work-group's work would take on an empty device, at the speeds that it would begin with."""
    column = np.array(values, dtype=np.float64)[:, None]
    amounts = column[: model.amounts]
    active = amounts > 0
    zero = np.zeros(1)
    group = Residents(np.zeros(1, np.intp), zero, zero, np.full(1, float(items)), active, column[model.amounts :])
    return math.ceil(float((amounts[active] / model.speeds(group)[active]).max(initial=0)) - SLACK)


def whole_nanoseconds(times: Floats | float) -> Floats:
    """After how many nanoseconds work is seen to be done that takes these times."""
    whole: Floats = np.maximum(np.ceil(times - SLACK / 2), 1)
    return whole


def _runs(first: Floats, second: Floats) -> Floats:
    """For each position, the number of its run of positions at which both rows stay the same."""
    runs = np.zeros(len(first))
    np.cumsum((first[1:] != first[:-1]) | (second[1:] != second[:-1]), out=runs[1:])
    return runs
