"""Which commands the scenario enqueues together, as a command buffer: those of a CUDA or HIP graph on one queue."""

from __future__ import annotations

import numpy as np

from clsim.infer.host_calls import ENQUEUE, WAIT, Calls
from clsim.infer.queues import Queues
from clsim.trace.trace import UNKNOWN, Column, Flags, Trace

#: In place of a buffer's length, for a command that an earlier call's buffer holds.
HELD = -1


def follows_in_graph(trace: Trace, queues: Queues) -> Flags:
    """For each row, whether one call launched both it and the command before it in its queue."""
    previous = queues.previous
    follows: Flags = trace.in_graph & (previous != UNKNOWN) & (trace.called == trace.called[previous])
    return follows


def buffer_lengths(trace: Trace, queues: Queues, calls: Calls, after: dict[int, list[int]]) -> Column:
    """For each call, how many commands the buffer has that begins with it. Otherwise HELD, or 0 outside any buffer.

    A buffer has one wait list and one event, so a graph is cut where it meets another queue.
    """
    if not trace.in_graph.any():
        return np.zeros_like(calls.row)
    row = calls.row
    before = np.roll(calls.row, 1)
    awaited = [*row[calls.action == WAIT].tolist(), *(other for others in after.values() for other in others)]
    is_enqueue = calls.action == ENQUEUE
    is_held = (
        is_enqueue & np.roll(is_enqueue, 1) & follows_in_graph(trace, queues)[row] & (queues.previous[row] == before)
    )
    is_held &= ~np.isin(row, list(after)) & ~np.isin(before, awaited) & (calls.branch == np.roll(calls.branch, 1))
    first = np.flatnonzero(~is_held)
    lengths = np.full(len(row), HELD)
    lengths[first] = np.diff(first, append=len(row))
    return np.where(lengths == 1, 0, lengths)
