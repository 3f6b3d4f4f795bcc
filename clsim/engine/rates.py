"""The pure functions from resident work to its rates, per nanosecond.

Each takes one entry per group, sorted by compute unit and within a unit from oldest to newest.
`ages` rise along that order, and are equal for groups of one unit that count as equally old.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from clsim.model.device_keys import Rates

Floats = NDArray[np.float64]
Units = NDArray[np.intp]


def rates(given: Rates, units: Units, ages: Floats, computing: Floats, reading: Floats) -> tuple[Floats, Floats]:
    """Flops and bytes per ns for each group. `computing` and `reading` are its work-items that do each, or 0."""
    crowd: Floats = np.bincount(units, computing)  # type: ignore[assignment]
    flops = _arithmetic(given, units, ages, computing, crowd) if crowd.any() else computing
    return flops, _memory(given, units, reading, crowd) if reading.any() else reading


def _arithmetic(given: Rates, units: Units, ages: Floats, items: Floats, crowd: Floats) -> Floats:
    assert given.flops_per_compute_unit
    total = given.flops_per_compute_unit * 1e-9
    cap = (given.flops_per_work_item or given.flops_per_compute_unit) * 1e-9
    if not given.oldest_first:
        return items * np.minimum(total / np.maximum(crowd, 1), cap)[units]
    # Each age takes all that it can of what the older ones leave.
    before = np.cumsum(items) - items - (np.cumsum(crowd) - crowd)[units]
    older = before[ages.searchsorted(ages)]
    peers = (before + items)[ages.searchsorted(ages, side="right") - 1] - older
    return items * np.clip((total - cap * older) / np.maximum(peers, 1), 0, cap)


def _memory(given: Rates, units: Units, items: Floats, crowd: Floats) -> Floats:
    assert given.bytes_per_device
    bandwidth = given.bytes_per_device * 1e-9
    demand = items * ((given.bytes_per_work_item or given.bytes_per_device) * 1e-9)
    if given.starvation and crowd.any():
        demand *= np.exp(-crowd / given.starvation)[units]
    load = float(demand.sum()) / bandwidth
    if not given.saturation:
        return demand / max(1, load)
    # The norm (1 + load^p)^(1/p), written so that it cannot overflow.
    larger, smaller = max(1, load), min(1, load)
    slowdown: float = larger * (1 + (smaller / larger) ** given.saturation) ** (1 / max(given.saturation, 0.01))
    return demand / slowdown
