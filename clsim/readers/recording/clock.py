"""Putting a device's stamps on the host's clock."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

#: Timers tick this coarsely at most, so a QUEUED may lie this far outside its call.
_SLACK_NS = 2_000


def clock_offsets(
    called: NDArray[np.int64], returned: NDArray[np.int64], queued: NDArray[np.int64]
) -> NDArray[np.int64]:
    """What to add to the stamps of each command, given that its QUEUED was taken during its enqueue call.

    The offset is the least that fits all calls. Where the two clocks drift, so that none does, it moves as little
    as it must from each command to the next.
    """
    order = np.argsort(called, kind="stable")
    least = (called - queued)[order]
    most = (returned - queued)[order] + _SLACK_NS
    fitting = int((np.maximum.accumulate(least) <= np.minimum.accumulate(most)).sum())
    offsets = np.full(len(order), least[:fitting].max() if fitting else 0)
    offset = int(offsets[0]) if fitting else 0
    for row, low, high in zip(order[fitting:].tolist(), least[fitting:].tolist(), most[fitting:].tolist(), strict=True):
        offset = offsets[row] = min(max(offset, low), high)
    return offsets
