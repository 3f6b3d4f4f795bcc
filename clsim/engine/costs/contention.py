"""How the resident work-groups share a device's resources, whichever kind of step describes their work.

A group's *share* of a resource is the part of its time alone for which it would keep that resource busy. Summed over
the groups that have the same such resource, the shares are its *load*. Counted work is slowed by those loads, in which
flops count as instruction issue and bytes as DRAM. Flops and bytes then get what counted work leaves of the two.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from clsim.engine.costs.rates import SharedRates
from clsim.engine.costs.work_model import DISPATCH, DRAM, ISSUE, L2, RESOURCES
from clsim.engine.demands import Demand, Floats, Indices, Residents
from clsim.model.device import Device

_ISSUE, _L2, _DRAM, _DISPATCH = map(RESOURCES.index, (ISSUE, L2, DRAM, DISPATCH))
_FAMILIES = [
    [row for row, each in enumerate(RESOURCES) if each.family == family]
    for family in dict.fromkeys(each.family for each in RESOURCES if each.family)
]
_NO_SHARES = (0.0,) * len(RESOURCES)
#: A resource whose shares add up to less than this delays nobody.
_NEGLIGIBLE = 0.01
#: Counted work leaves at least this much of a resource, so that the rest never stands still.
_LEAST_LEFT = 1e-3
_TINY = 1e-30


class Contention:
    """The speeds of resident work-groups on one device, for a scenario with counted work, flops and bytes, or both.

    A group's column has the amounts of counted work, then those of flops and bytes, and then the traits of each
    likewise. A kind that the scenario does not have takes no rows.
    """

    def __init__(self, device: Device, rates: SharedRates, has_counted: bool, has_rates: bool) -> None:
        self._rates = rates
        self._overlap = device.stalls.overlap or 1.0
        self._mixed_efficiency = device.memory.mixed_efficiency or 1.0
        self._has_counted = has_counted
        self._has_rates = has_rates
        #: How many rows of amounts and of traits there are.
        self.amounts = has_counted + 2 * has_rates
        self.traits = has_counted * len(RESOURCES) + has_rates
        #: Of groups that begin together on a unit, this many work-items at a time count as one age. 0: no ages.
        self.items_per_age = (device.rates.oldest_first or 0) if has_rates else 0
        #: Counted work is itself only good to some percent, so it comes and goes in batches this many times as large.
        self.coarseness = 3 if has_counted else 1

    def column(self, demand: Demand) -> Sequence[float | Floats]:
        """A demand's value for each row."""
        if not (self._has_counted and self._has_rates):
            return [*demand.amounts, *demand.traits]
        if demand.tally:
            return [*demand.amounts, 0.0, 0.0, *demand.traits, 0.0]
        return [0.0, *demand.amounts, *_NO_SHARES, *demand.traits]

    def speeds(self, residents: Residents) -> Floats:
        """How much of each amount each work-group gets through in a nanosecond."""
        if not self._has_counted:
            return self._rates.speeds(residents)
        counted = 1 / self._slowdowns(self._shares(residents), residents)
        if not self._has_rates:
            return counted[None]
        issue, dram = residents.traits[[_ISSUE, _DRAM]] * counted
        arithmetic_left = np.maximum(1 - np.bincount(residents.units, issue), _LEAST_LEFT)
        # Bytes do not say whether they are read or written. Between counted accesses, they are mixed traffic.
        efficiency = 1 - (1 - self._mixed_efficiency) * min(float(residents.traits[_DRAM].sum()), 1)
        bandwidth_left = max(1 - float(dram.sum()), _LEAST_LEFT) * efficiency
        return np.vstack([counted, self._rates.speeds(_of_rates(residents), arithmetic_left, bandwidth_left)])

    def loads(self, residents: Residents) -> tuple[Floats, float]:
        """The load on each compute unit's instruction issue, and the larger of those on L2 and on DRAM."""
        if not self._has_counted:
            issue, dram = self._rates.shares(residents)
            return np.bincount(residents.units, issue).astype(np.float64), float(dram.sum())
        shares = self._shares(residents)
        memory = max(float(shares[_L2].sum()), float(shares[_DRAM].sum()))
        return np.bincount(residents.units, shares[_ISSUE]).astype(np.float64), memory

    def slowdown_among_equals(self, loads: Floats) -> float:
        """How many times as long as alone equal work-groups take, if they put these loads on the resources."""
        return float(self._together(dict(enumerate(loads[:, None])), 1)[0])

    def _shares(self, residents: Residents) -> Floats:
        shares = residents.traits[: len(RESOURCES)]
        if self._has_rates:
            shares = shares.copy()
            shares[[_ISSUE, _DRAM]] += self._rates.shares(_of_rates(residents))
        return shares

    def _slowdowns(self, shares: Floats, residents: Residents) -> Floats:
        """How many times as long as alone each group's counted work takes."""
        count = shares.shape[1]
        used = np.flatnonzero(shares.sum(axis=1) > _NEGLIGIBLE).tolist()
        delays: dict[int, Floats] = {}
        if rows := [row for row in used if RESOURCES[row].scope == "unit"]:
            delays.update(zip(rows, _delays(shares[rows], residents.units), strict=True))
        if rows := [row for row in used if RESOURCES[row].scope == "device"]:
            delays.update(zip(rows, _delays(shares[rows], np.zeros(count)), strict=True))
        if rows := [row for row in used if RESOURCES[row].scope == "launch"]:
            order = residents.launches.argsort(kind="stable")
            in_launch = _delays(shares[rows][:, order], residents.launches[order])
            delays.update(zip(rows, in_launch[:, order.argsort()], strict=True))
        return self._together(delays, count)

    def _together(self, delays: dict[int, Floats], count: int) -> Floats:
        """The slowdown of `count` groups, given by what factor each resource by itself would stretch their time."""
        families = ([delays[row] for row in family if row in delays] for family in _FAMILIES)
        terms = np.array([np.ones(count), *(functools.reduce(np.maximum, each) for each in families if each)])
        # The norm is taken of ratios to its largest term, so that no exponent can make it overflow.
        largest = terms.max(axis=0)
        slowdowns: Floats = largest * ((terms / largest) ** self._overlap).sum(axis=0) ** (1 / self._overlap)
        return np.maximum(slowdowns, delays.get(_DISPATCH, 0))


def _of_rates(residents: Residents) -> Residents:
    """The groups with only the rows of flops and bytes."""
    return residents._replace(active=residents.active[1:], traits=residents.traits[-1:])


def _delays(shares: Floats, sharers: Floats | Indices) -> Floats:
    """By what factor each resource would stretch each group's time, if it were all that mattered.

    `shares` has a row for each resource. `sharers` is sorted, and equal for the groups that have the same ones. For
    equal groups the factor is the load. One that asks for less than the mean is stretched less, as if served in turn.
    """
    starts = np.flatnonzero(np.concatenate(([True], sharers[1:] != sharers[:-1])))
    sizes = np.diff(starts, append=len(sharers))
    load = np.add.reduceat(shares, starts, axis=1)
    mean = (load / sizes + _TINY).repeat(sizes, axis=1)
    # Light users get more than their proportion, and the factor of the others makes up for that.
    taken = np.minimum(np.maximum(shares, mean), shares * np.maximum(load, 1).repeat(sizes, axis=1))
    delays: Floats = np.add.reduceat(taken, starts, axis=1).repeat(sizes, axis=1) * np.minimum(shares / mean, 1)
    return delays
