"""The launch trees of one run, whichever way they were recorded."""

from __future__ import annotations

import dataclasses
import enum
import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

HOST = UNKNOWN = -1
NEVER = 2**62


class Call(enum.IntEnum):
    """What a row of a forest stands for."""

    KERNEL = 0
    MARKER = 1
    USER_EVENT = 2
    SET_STATUS = 3  # its wait list holds the user event, and its `flags` the status
    # These only take the caller's time, and a scenario has no step for them.
    RETAIN = 4
    RELEASE = 5
    CAPTURE = 6


def _zeros() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Forest:
    """A table of the host's launches and the calls that they led to. A call comes after its parent.

    Times are nanoseconds. A call that failed or never ran has no groups. `start` and `end` have a row for each
    work-group: group `g` of launch `k` is at `first_group[k] + g`. Without a clock they are empty, and other clock
    readings are 0. A column of the calls that is left out is filled with zeros.
    """

    path: str
    has_clock: bool

    kernel: list[str]  # empty for a call that is no launch
    parent: Ints  # HOST for a host launch
    group: Ints  # the parent's work-group that made the call
    item: Ints  # and the work-item within it
    flags: Ints  # an index into FLAGS
    dimensions: Ints
    global_size: Ints  # three columns, as has local_size
    local_size: Ints  # as the launch ran, also where the program left it open
    groups: Ints
    wait_lists: list[tuple[int, ...]]  # rows, or UNKNOWN for an event that no recorded call made

    kind: Ints = field(default_factory=_zeros)  # a Call
    result: Ints = field(default_factory=_zeros)
    is_open: Ints = field(default_factory=_zeros)  # 1 if the program left the local size to the device
    is_captured: Ints = field(default_factory=_zeros)  # 1 if the program itself captured the launch's event
    line: Ints = field(default_factory=_zeros)  # of the call in its source, or 0 if that is not known
    local_bytes: Ints = field(default_factory=_zeros)  # static, and of the arguments
    queue: Ints = field(default_factory=_zeros)  # counted from 0, which on the device is the default queue
    command: Ints = field(default_factory=_zeros)  # of a host launch: its id among the host's calls
    called: Ints = field(default_factory=_zeros)
    returned: Ints = field(default_factory=_zeros)
    released: Ints = field(default_factory=_zeros)  # when the program dropped the call's event; NEVER; 0 if it has none
    captured: Ints = field(default_factory=_zeros)  # END - START and COMPLETE - START; both -1 where they are unknown

    start: Ints = field(default_factory=_zeros)
    end: Ints = field(default_factory=_zeros)

    def __post_init__(self) -> None:
        size = len(self.kernel)
        for name in _BY_CALL:
            if not len(getattr(self, name)):
                blank = np.full((size, 2), -1) if name == "captured" else np.zeros(size, np.int64)
                object.__setattr__(self, name, blank)

    @functools.cached_property
    def first_group(self) -> Ints:
        """For each launch, the row of its first work-group in `start` and `end`."""
        return np.cumsum(self.groups) - self.groups

    @functools.cached_property
    def launch_of_group(self) -> Ints:
        """For each work-group, the row of its launch."""
        return np.repeat(np.arange(len(self.groups)), self.groups)

    @functools.cached_property
    def roots(self) -> Ints:
        """The rows of the host's launches."""
        return np.flatnonzero(self.parent == HOST)

    @functools.cached_property
    def root(self) -> Ints:
        """For each row, the host launch that it descends from."""
        found = np.where(self.parent == HOST, np.arange(len(self.parent)), self.parent)
        while not np.array_equal(higher := found[found], found):
            found = higher
        return found

    def per_tree(self, values: Floats | Ints | Mask) -> Floats:
        """The sums of a column over each tree, in the order of `roots`."""
        return np.bincount(self.root, values, len(self.root))[self.roots].astype(float)

    def per_launch(self, values: Ints) -> Ints:
        """The sums of the work-groups' values over each launch."""
        sums = np.zeros(len(self.groups), np.int64)
        sums[self.groups > 0] = np.add.reduceat(values, self.first_group[self.groups > 0])
        return sums

    def subset(self, kept: Mask) -> Forest:
        """The forest of these rows, which must include their parents."""
        return self.reordered(np.flatnonzero(kept))

    def reordered(self, rows: Ints) -> Forest:
        """The forest of these rows in this order, in which each must follow its parent."""
        number = np.full(len(self.kernel) + 1, UNKNOWN)
        number[rows] = np.arange(len(rows))
        numbers = number.tolist()
        columns: dict[str, Any] = {name: getattr(self, name)[rows] for name in _BY_CALL}
        counts = self.groups[rows]
        shifts = self.first_group[rows] - (np.cumsum(counts) - counts)
        if self.has_clock and (shifts[counts > 0].any() or counts.sum() < len(self.start)):
            groups = np.repeat(shifts, counts) + np.arange(counts.sum())
            columns |= {name: getattr(self, name)[groups] for name in _BY_GROUP}
        columns["parent"] = number[columns["parent"]]
        columns["kernel"] = [self.kernel[row] for row in rows.tolist()]
        columns["wait_lists"] = [tuple(numbers[other] for other in self.wait_lists[row]) for row in rows.tolist()]
        return dataclasses.replace(self, **columns)


_BY_GROUP = ("start", "end")
_BY_CALL = [each.name for each in dataclasses.fields(Forest) if each.type == "Ints" and each.name not in _BY_GROUP]
