"""Work whose duration depends on what else runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Residents(NamedTuple):
    """The work-groups that share a device's resources, with an entry or a column for each.

    They are sorted by compute unit, and within a unit from oldest to newest. `ages` rise along that order, and are
    equal for groups of one unit that count as equally old.
    """

    units: Indices
    launches: Floats
    ages: Floats
    items: Floats
    #: A row for each amount: whether the group still has some of it to do.
    active: NDArray[np.bool_]
    #: A row for each trait.
    traits: Floats


class Demand(NamedTuple):
    """The shared work of a cohort. Each value is a number for all its work-groups, or an array with one for each."""

    #: What a group gets through side by side: its time alone for counted work, or else flops and bytes.
    amounts: Sequence[float | Floats]
    #: What its speed depends on: its share of each resource, or else the share of its warps that work-items fill.
    traits: Sequence[float | Floats]
    #: What is added to the kernel's END if this is the last thing that it does.
    tail: int = 0
    #: The same for each group, where the groups differ in it.
    tails: Floats | None = None
    #: For counted work: adds so many more groups like these to the kernel's totals.
    tally: Callable[[int], None] | None = None
