"""Which copy engine each transfer ran on. A device has one for each direction, and it carries one at a time."""

from __future__ import annotations

import re

import numpy as np

from clsim.infer.queues import NEVER, OVERLAP_NS, Queues
from clsim.trace.trace import Column, Trace

#: What a command is: a kernel, or a transfer in one of three directions.
KINDS = ("kernel", "write", "read", "copy")
KERNEL, _WRITE, _READ, _COPY = range(len(KINDS))


def find_engines(trace: Trace, queues: Queues) -> tuple[Column, Column]:
    """Each row's kind, and for a transfer when its engine came free.

    A transfer that overlaps another of its direction takes a free engine, if there is one.
    """
    usual = [KERNEL if work.is_kernel else _direction(work.name) for work in trace.works]
    kind = np.array(usual)[trace.work]
    free_at = np.full(len(kind), NEVER)
    rows = queues.rows[kind[queues.rows] != KERNEL]
    ends: dict[tuple[int, int], int] = {}
    columns = (rows, trace.work[rows], trace.on_device[rows], queues.start[rows], queues.end[rows])
    for row, work, device, start, end in zip(*(column.tolist() for column in columns), strict=True):
        choices = (usual[work], _COPY, _WRITE, _READ)
        overlap = min(OVERLAP_NS, (end - start) // 20)
        engine = next((each for each in choices if ends.get((device, each), NEVER) <= start + overlap), usual[work])
        kind[row] = engine
        free_at[row] = ends.get((device, engine), NEVER)
        ends[device, engine] = max(end, ends.get((device, engine), NEVER))
    return kind, free_at


def _direction(name: str) -> int:
    if re.search(r"HtoD|H2D|Host.?to.?Device|write|unmap|upload", name, re.IGNORECASE):
        return _WRITE
    return _READ if re.search(r"DtoH|D2H|Device.?to.?Host|read|map|download", name, re.IGNORECASE) else _COPY
