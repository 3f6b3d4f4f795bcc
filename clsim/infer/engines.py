"""Which copy engine each transfer ran on. A device has one for each direction, and it carries one at a time."""

from __future__ import annotations

import numpy as np

from clsim.infer.timeline import NEVER, OVERLAP_NS, Timeline
from clsim.trace.calls import Flag, Ints, Table

DIRECTIONS = ("write", "read", "copy")
WRITE, READ, COPY = range(len(DIRECTIONS))


def directions(calls: Table) -> Ints:
    """For each transfer, an index into DIRECTIONS."""
    flags = calls["flags"]
    return np.select([flags & Flag.TO_DEVICE > 0, flags & Flag.TO_HOST > 0], [WRITE, READ], COPY)


def find_engines(calls: Table, timeline: Timeline) -> tuple[Ints, Ints]:
    """For each command of the timeline that is a transfer, its direction and when that engine came free.

    One that overlaps another of its direction takes a free engine, if there is one. Where its bytes are known, that
    must have the same rate: a copy within the device is much quicker than one over the bus.
    """
    direction = directions(calls)[timeline.rows]
    free_at = np.full(len(direction), NEVER)
    own = np.flatnonzero(~timeline.is_kernel)
    ends: dict[tuple[int, int], int] = {}
    columns = (direction, calls["bytes"][timeline.rows], timeline.device, timeline.start, timeline.end)
    for index, usual, size, device, start, end in zip(
        own.tolist(), *(each[own].tolist() for each in columns), strict=True
    ):
        others = (COPY, WRITE, READ) if not size else () if usual == COPY else (WRITE, READ)
        latest = start + min(OVERLAP_NS, (end - start) // 20)
        engine = next((each for each in (usual, *others) if ends.get((device, each), NEVER) <= latest), usual)
        direction[index] = engine
        free_at[index] = ends.get((device, engine), NEVER)
        ends[device, engine] = max(end, ends.get((device, engine), NEVER))
    return direction, free_at
