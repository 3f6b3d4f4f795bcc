"""The cost model of `work` steps as the engine sees it: the demand of a cohort, and the speeds of resident groups.

A group's one amount is the time that it takes with nothing in its way. Its traits say what share of that time it
would keep each part of the device busy. Summed over the groups that share a part, those shares are the part's *load*.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from clsim.engine.costs.work_model import CONTENTION, DISPATCH, LATENCY, RESOURCES, WorkModel
from clsim.engine.demands import Demand, Floats, Indices, Residents
from clsim.engine.groups import Cohort
from clsim.errors import InputError
from clsim.model.device import Device
from clsim.model.steps import CountedWork

#: The row of the traits, after those of the parts, that tells one launch from another.
_LAUNCH = len(RESOURCES)
_ATOMICS = RESOURCES.index(CONTENTION)
_DISPATCH = RESOURCES.index(DISPATCH)
_FAMILIES = [
    [row for row, each in enumerate(RESOURCES) if each.family == family]
    for family in dict.fromkeys(each.family for each in RESOURCES if each.family)
]
#: A part whose shares add up to less than this delays nobody.
_NEGLIGIBLE = 0.01
#: A group takes at least this many ns alone, so that its shares are finite.
_INSTANT = 1e-6
_TINY = 1e-30


@dataclass
class Totals:
    """The counted work that one kernel has done on one device."""

    #: For each of `RESOURCES` its busy time, and then the groups' time with nothing in their way, summed in ns.
    demands: Floats = field(default_factory=lambda: np.zeros(LATENCY + 1))
    #: The busy time of instruction issue, weighted by the share of work-items that took part.
    active: float = 0
    #: The kinds of work in it that the model is known to miss, as keys of `work_model.KNOWN_MISSES`.
    known_misses: set[str] = field(default_factory=set)
    #: Whether a measured time has corrected it.
    is_corrected: bool = False


class CountedRates:
    """A `Throughput` for counted work. `totals` has the sums by kernel."""

    amounts = 1
    traits = len(RESOURCES) + 1
    items_per_age = 0
    coarseness = 3

    def __init__(self, device: Device) -> None:
        self.device = device
        self.totals: dict[str, Totals] = {}
        self._evaluate = functools.lru_cache(4096)(self._evaluate_once)

    @functools.cached_property
    def _model(self) -> WorkModel:
        return WorkModel(self.device)

    def demand(
        self, step: CountedWork, values: Sequence[float | Floats], cohort: Cohort, per_slot: int
    ) -> Demand | None:
        """What a cohort asks of the device, if each of its slots runs `per_slot` groups one after another."""
        if not self.totals and (missing := self.device.missing_work_keys):
            raise InputError(_cannot_price(self.device, missing), step.place, _HOW_TO_PRICE)
        kernel = cohort.kernel.body.kernel
        given = dict(zip(step.counts, values, strict=True))
        times = given.pop("times", 1.0) * kernel.scale
        is_first = step is next(each for each in kernel.steps if isinstance(each, CountedWork))
        if not (is_first or isinstance(times, np.ndarray) or times):
            return None
        imbalance = given.pop("imbalance", 1.0)
        active = given.pop("active", 1.0)
        correction = given.pop("correction", 1.0)
        is_corrected = isinstance(correction, np.ndarray) or correction != 1
        correction = correction * per_slot
        if "working_set" not in given:
            given["times"] = times  # The default working set grows with it.
            times = 1.0
        # The demands are in proportion to `times`, `imbalance` and `correction`, so groups that differ in nothing
        # else share one evaluation.
        entries: Any = tuple(given.items())
        evaluate = self._evaluate_once if np.ndarray in map(type, given.values()) else self._evaluate
        space = cohort.kernel.range
        demands, known_misses = evaluate(entries, space.items_in(cohort.group), prod(space.global_size))
        if np.ndarray in (type(times), type(imbalance), type(correction)):
            demands = demands * np.ones(len(cohort.units))
        demands = demands * (times * correction)
        demands[LATENCY] *= imbalance
        if is_first:
            latency = self.device.latency
            stated = latency.work_group.get(cohort) + latency.work_group_release.get(cohort)
            demands[LATENCY] += max(stated, self._model.turnaround) * correction
            demands[_DISPATCH] = self._model.group_interval * correction
        sums = demands[:, 0] * len(cohort.units) if demands.shape[1] == 1 else demands.sum(axis=1)
        if not (total := sums.sum()):
            return None
        if not total < np.inf:
            raise InputError("this work is too large to simulate", step.place)

        totals = self.totals.get(kernel.name) or self.totals.setdefault(kernel.name, Totals())
        totals.demands += sums
        totals.active += sums[0] * (active.mean() if isinstance(active, np.ndarray) else active)
        totals.known_misses.update(known_misses)
        totals.is_corrected |= is_corrected
        demands[LATENCY] += _INSTANT
        demands[:LATENCY] /= demands[LATENCY]
        *shares, alone = demands[:, 0].tolist() if demands.shape[1] == 1 else demands
        return Demand(self, [alone, *shares, cohort.kernel.id])

    def _evaluate_once(
        self, given: tuple[tuple[str, float | Floats], ...], items: int, launch_items: int
    ) -> tuple[Floats, list[str]]:
        return self._model.demands(dict(given), items, launch_items)

    def speeds(self, residents: Residents) -> Floats:
        """The share of its unhindered speed that each resident work-group gets, as a table of one row."""
        shares = residents.traits[:_LAUNCH]
        count = shares.shape[1]
        used = np.flatnonzero(shares.sum(axis=1) > _NEGLIGIBLE).tolist()
        delays: dict[int, Floats] = {}
        if in_unit := [part for part in used if RESOURCES[part].scope == "unit"]:
            delays.update(zip(in_unit, _delays(shares[in_unit], residents.units), strict=True))
        if in_device := [part for part in used if RESOURCES[part].scope == "device"]:
            delays.update(zip(in_device, _delays(shares[in_device], np.zeros(count)), strict=True))
        if _ATOMICS in used:
            order = residents.traits[_LAUNCH].argsort(kind="stable")
            delays[_ATOMICS] = np.empty(count)
            delays[_ATOMICS][order] = _delays(shares[None, _ATOMICS, order], residents.traits[_LAUNCH, order])[0]
        families = ([delays[part] for part in family if part in delays] for family in _FAMILIES)
        terms = np.array([np.ones(count), *(functools.reduce(np.maximum, rows) for rows in families if rows)])
        # The norm is taken of ratios to its largest term, so that no exponent can make it overflow.
        largest = terms.max(axis=0)
        overlap = self._model.overlap
        slowdown = largest * ((terms / largest) ** overlap).sum(axis=0) ** (1 / overlap)
        speeds: Floats = 1 / np.maximum(slowdown, delays.get(_DISPATCH, 0))
        return speeds[None]


def _delays(shares: Floats, sharers: Floats | Indices) -> Floats:
    """By what factor each part would stretch each group's time, if it were all that mattered.

    `shares` has a row for each part. `sharers` is sorted, and equal for the groups that have the same such parts. For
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


_HOW_TO_PRICE = (
    "Choose a device that has them, such as nvidia-h200-opencl, or measure a GPU with 'clsim measure --suite'."
)


def _cannot_price(device: Device, missing: list[str]) -> str:
    names = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if len(missing) > 3 else "")
    return f"'{device.name}' has no rates for counted work: it lacks {names}"
