"""What one launch did, as it was counted."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class CountedKernel(NamedTuple):
    """What the optimised code of a kernel says about it."""

    name: str
    registers: int
    local_memory: int
    private_bytes: int
    retries: bool  # whether it has a compare-and-exchange and a loop
    line: int = 0  # for a child, that of its `enqueue_kernel`


@dataclass(eq=False)
class CountedLaunch:
    """`work` is that of the mean group. If the groups differ, consecutive ones form *runs*.

    For each run, `groups` says how many it has, `times` its work over the mean, and `imbalance` its own value of that
    key. `command` is the host's command that it is, or descends from.
    """

    id: int
    command: int
    kernel: CountedKernel
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    local_memory: int
    work: dict[str, float]
    groups: NDArray[np.int64] = field(repr=False)
    times: NDArray[np.float64] = field(repr=False)
    imbalance: NDArray[np.float64] = field(repr=False)
