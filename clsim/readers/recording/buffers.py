"""The launches of command buffers. OpenCL stamps a buffer only as a whole, so they share its time."""

from __future__ import annotations

from math import prod

import numpy as np

from clsim.readers.recording.calls import Run
from clsim.trace.calls import NONE, Flag, Ints, Kind, Table, new_ids

_STAMP_ONLY_NS = 2_000  # an END−START below this holds no kernel
_SHARED = (
    "OpenCL times a command buffer only as a whole. Its kernels run one after another, and divide its time by their "
    "numbers of work-items. That time includes any copies and fills in the buffer."
)


def with_buffered_launches(run: Run) -> tuple[Table, list[str]]:
    """The calls, with a row for each launch in place of a buffer's, and notes on what was assumed.

    The first has the buffer's wait list, and the last its id.
    """
    calls = run.calls
    uses = np.flatnonzero(calls["kind"] == Kind.COMMAND_BUFFER)
    if not len(uses):
        return calls, []
    notes = _start_buffers(calls, uses[calls["start"][uses] != NONE])
    buffers = run.objects.command_buffers
    lengths = np.zeros(len(calls), np.int64)
    lengths[uses] = np.array(list(map(len, buffers)))[calls["detail"][uses]]
    if not lengths.any():
        return calls, notes
    source = np.repeat(np.arange(len(calls)), np.maximum(lengths, 1))
    rows = np.flatnonzero(lengths[source])
    position = rows - np.searchsorted(source, source[rows])
    is_last = position == lengths[source[rows]] - 1
    entry = np.cumsum([0, *map(len, buffers)])[calls["detail"][source[rows]]] + position

    items = [np.array([prod(run.objects.shapes[shape].global_size) for shape in each], float) for each in buffers]
    until = np.concatenate([np.cumsum(each) / max(each.sum(), 1) for each in items])[entry]
    launches = calls[source[rows]]
    has_stamps = launches["start"] != NONE
    end = launches["start"] + np.rint((launches["end"] - launches["start"]) * until).astype(np.int64)
    launches["start"] = np.where(has_stamps & (position > 0), np.roll(end, 1), launches["start"])
    launches["end"] = np.where(is_last, launches["end"], end)
    launches["complete"] = np.where(is_last, launches["complete"], end)
    launches["kind"] = Kind.KERNEL
    launches["flags"] |= np.uint16(Flag.ESTIMATED)
    launches["detail"] = np.concatenate([np.array(each, np.int64) for each in buffers])[entry]
    launches["buffer"] = launches["id"]
    launches["id"][~is_last] = new_ids(calls, run.waited, int((~is_last).sum()))
    for name in ("waits", "recording", "building", "rehearsed"):
        launches[name][position > 0] = 0
    calls = calls[source]
    calls[rows] = launches
    return calls, [*notes, _SHARED]


def _start_buffers(calls: Table, uses: Ints) -> list[str]:
    """Give a START to command buffers that the runtime stamps only as they end, as Intel's does, and say so."""
    free = calls["queued"].copy()
    for queue in np.unique(calls["queue"][uses]).tolist():
        rows = np.flatnonzero(calls["queue"] == queue)
        free[rows[1:]] = np.maximum(free[rows[1:]], np.maximum.accumulate(calls["complete"][rows])[:-1])
    took = (calls["end"] - calls["start"])[uses]
    waited = (calls["start"] - free)[uses]
    if not len(uses) or np.median(took) > min(_STAMP_ONLY_NS, np.median(waited)):
        return []
    calls["start"][uses] = np.minimum(free, calls["start"])[uses]
    return ["The runtime stamps only the end of a command buffer. It is taken to start when its queue is free."]
