"""Work whose duration depends on what else runs, and what a cost model must say about it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Residents(NamedTuple):
    """The work-groups that share a device's throughput, with an entry or a column for each.

    They are sorted by compute unit, and within a unit from oldest to newest. `ages` rise along that order, and are
    equal for groups of one unit that count as equally old.
    """

    units: Indices
    ages: Floats
    items: Floats
    #: A row for each of the model's amounts: whether the group still has some of it to do.
    active: NDArray[np.bool_]
    #: A row for each of the model's traits.
    traits: Floats


class Throughput(Protocol):
    """A cost model for shared work."""

    #: How many amounts a work-group gets through side by side. It is done when all of them are.
    amounts: int
    #: How many further numbers describe a work-group to `speeds`.
    traits: int
    #: Of groups that begin together on a unit, this many work-items at a time count as one age. 0: ages play no part.
    items_per_age: int
    #: A model that is itself only good to some percent lets groups come and go in batches this many times as large.
    coarseness: int

    def speeds(self, residents: Residents) -> Floats:
        """How much of each amount each work-group gets through in a nanosecond. It must be a pure function."""


class Demand(NamedTuple):
    """The shared work of a cohort's work-groups."""

    model: Throughput
    #: The model's amounts, then its traits. Each is a number for all the groups, or an array with one for each.
    values: Sequence[float | Floats]
    #: What is added to the kernel's END if this is the last thing that it does.
    tail: int = 0
    #: The same for each group, where the groups differ in it.
    tails: Floats | None = None
