"""The cost model of `compute: {flops, bytes}`: arithmetic is shared in a compute unit, and bandwidth in the device."""

from __future__ import annotations

import math

import numpy as np

from clsim.engine.demands import Demand, Floats, Indices, Residents
from clsim.engine.groups import Cohort
from clsim.errors import InputError, Place
from clsim.model.device import Device


class SharedRates:
    """A group's two amounts are flops and bytes.

    Its one trait is the share of a group's warps that its work-items fill. Idle lanes use arithmetic, but read nothing.
    """

    def __init__(self, device: Device) -> None:
        self.device = device.name
        self.given = device.rates

    def demand(self, flops: float | Floats, size: float | Floats, cohort: Cohort, place: Place) -> Demand | None:
        """The work of each group of a cohort, or None if there is none. The device must have the rates for it."""
        given = self.given
        computes = bool(flops.any() if isinstance(flops, np.ndarray) else flops)
        reads = bool(size.any() if isinstance(size, np.ndarray) else size)
        for needed, key in ((computes, "flops_per_compute_unit"), (reads, "bytes_per_device")):
            if needed and not getattr(given, key):
                hint = f"Give the device rates.{key}, choose one that has rates, or write a time."
                raise InputError(f"'{self.device}' has no rate for {key.partition('_')[0]}", place, hint)
        if not (computes or reads):
            return None
        filled = cohort.kernel.range.items_in(cohort.group) / cohort.footprint.items
        tail = max(given.flops_latency * computes, given.bytes_latency * reads)
        tails = None
        if len(cohort.units) > 1 and not (np.all(flops) == computes and np.all(size) == reads):
            tails = np.maximum(given.flops_latency * np.sign(flops), given.bytes_latency * np.sign(size))
        return Demand((flops / filled, size), (filled,), tail, tails)

    def shares(self, residents: Residents) -> Floats:
        """Rows of the share of a unit's arithmetic, and of the bandwidth, that each work-group would take alone."""
        given = self.given
        arithmetic = (given.flops_per_work_item or math.inf) / (given.flops_per_compute_unit or 1)
        bandwidth = (given.bytes_per_work_item or math.inf) / (given.bytes_per_device or 1)
        for_each_item = np.minimum([[arithmetic], [bandwidth]], 1)
        shares: Floats = np.minimum(residents.items * for_each_item, 1) * residents.active
        return shares

    def speeds(self, residents: Residents, arithmetic: Floats | None = None, bandwidth: float = 1) -> Floats:
        """A row of the flops, and a row of the bytes, that each resident work-group gets through in a nanosecond.

        They have these shares of each unit's `arithmetic` and of the `bandwidth`, by default the whole.
        """
        speeds: Floats = residents.items * residents.active
        computing, reading = speeds
        crowd: Floats = np.bincount(residents.units, computing)  # type: ignore[assignment]
        if crowd.any():
            speeds[0] = self._arithmetic(residents.units, residents.ages, computing, crowd, arithmetic)
        if reading.any():
            speeds[1] = self._memory(residents.units, reading * residents.traits[0], crowd, bandwidth)
        return speeds

    def _arithmetic(self, units: Indices, ages: Floats, items: Floats, crowd: Floats, share: Floats | None) -> Floats:
        """`items` are the work-items of each group that compute, and `crowd` those of each compute unit."""
        given = self.given
        assert given.flops_per_compute_unit
        total = given.flops_per_compute_unit * 1e-9 * (1 if share is None else share[units])
        cap = (given.flops_per_work_item or given.flops_per_compute_unit) * 1e-9
        if not given.oldest_first:
            return items * np.minimum(total / np.maximum(crowd, 1)[units], cap)
        # Each age takes all that it can of what the older ones leave.
        age = ages.astype(np.intp)
        peers = np.bincount(age, items)
        older = (np.cumsum(peers) - peers)[age] - (np.cumsum(crowd) - crowd)[units]
        return items * np.clip((total - cap * older) / np.maximum(peers, 1)[age], 0, cap)

    def _memory(self, units: Indices, items: Floats, crowd: Floats, share: float) -> Floats:
        given = self.given
        assert given.bytes_per_device
        bandwidth = given.bytes_per_device * 1e-9 * share
        wanted = items * ((given.bytes_per_work_item or given.bytes_per_device) * 1e-9)
        if given.starvation and crowd.any():
            wanted *= np.exp(-crowd / given.starvation)[units]
        load = float(wanted.sum()) / bandwidth
        larger = max(1, load)
        if not given.saturation:
            return wanted / larger
        # The norm (1 + load^p)^(1/p), written so that it cannot overflow.
        ratio = min(1, load) / larger
        slowdown: float = larger * (1 + ratio**given.saturation) ** (1 / max(given.saturation, 0.01))
        return wanted / slowdown
