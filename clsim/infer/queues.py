"""The in-order queues that a trace's commands replay in, and what each command is recorded to wait for."""

from __future__ import annotations

import bisect
from dataclasses import dataclass

import numpy as np

from clsim.trace.trace import UNKNOWN, Column, Trace

#: Profilers place each command on the host's clock separately, so an overlap up to this may be an artefact.
OVERLAP_NS = 2_000
#: Stands for a time that does not exist, such as the END of what the first command of a queue follows.
NEVER = -(2**60)


@dataclass(frozen=True)
class Queues:
    """Each column has an entry for each row of the trace. A child is in no queue, and follows nothing."""

    rows: Column  # the host's commands, by START
    queue: Column
    previous: Column  # the row before it in its queue, or UNKNOWN
    start: Column  # without the small overlaps
    end: Column  # of the last kernel of its tree, since a queue goes on only then
    after: dict[int, list[int]]  # the commands of other queues that a command is recorded to wait for
    tracks: list[int]  # for each queue, the trace's track that it is part of

    @property
    def own_end(self) -> Column:
        """When the command before it in its queue ended."""
        return np.where(self.previous == UNKNOWN, NEVER, self.end[self.previous])

    def others_end(self, after: dict[int, list[int]]) -> Column:
        """When the last of the commands ended that each waits for in other queues."""
        ends = np.full(len(self.end), NEVER)
        pairs = np.array([(waiter, other) for waiter, others in after.items() for other in others], dtype=np.int64)
        waiter, other = pairs.reshape(-1, 2).T
        np.maximum.at(ends, waiter, self.end[other])
        return ends

    def last_to_end(self, moments: Column) -> Column:
        """For each moment, the host's command that ended last by then, or UNKNOWN."""
        by_end = self.rows[np.argsort(self.end[self.rows], kind="stable")]
        found = np.searchsorted(self.end[by_end], moments, side="right") - 1
        return np.where(found >= 0, by_end[found], UNKNOWN)


def find_queues(trace: Trace) -> Queues:
    """A queue whose commands overlap becomes as many in-order queues as that needs."""
    rows = np.flatnonzero(trace.parent == UNKNOWN)
    rows = rows[np.lexsort((trace.order[rows], trace.queued[rows], trace.start[rows]))]
    duration = _tree_ends(trace) - trace.start
    queue = np.full(len(duration), UNKNOWN)
    previous = queue.copy()
    start = trace.start.copy()
    queue[rows], start[rows], tracks = _in_order(trace.track[rows], trace.start[rows], duration[rows])
    rows = rows[np.argsort(start[rows], kind="stable")]
    by_queue = rows[np.argsort(queue[rows], kind="stable")]
    previous[by_queue[1:]] = np.where(queue[by_queue[1:]] == queue[by_queue[:-1]], by_queue[:-1], UNKNOWN)
    end = start + duration
    return Queues(rows, queue, previous, start, end, _recorded_waits(trace, rows, queue, start, end), tracks)


def _tree_ends(trace: Trace) -> Column:
    ends = trace.end.copy()
    for child in np.flatnonzero(trace.parent != UNKNOWN)[::-1].tolist():
        ends[trace.parent[child]] = max(ends[trace.parent[child]], ends[child])
    return ends


def _in_order(track: Column, start: Column, duration: Column) -> tuple[list[int], list[int], list[int]]:
    """A queue for each command in which it overlaps no other, its START there, and each queue's track."""
    recorded_ends: dict[int, list[tuple[int, int]]] = {}  # for each track its queues, by their last END
    replayed_ends: list[int] = []
    tracks: list[int] = []
    queues = []
    starts = []
    for each, begins, lasts in zip(track.tolist(), start.tolist(), duration.tolist(), strict=True):
        ends = recorded_ends.setdefault(each, [])
        found = bisect.bisect(ends, (begins + 1, -1)) - 1
        if found >= 0 or (ends and ends[0][0] - begins <= min(OVERLAP_NS, lasts // 2)):
            queue = ends.pop(max(found, 0))[1]
        else:
            queue = len(tracks)
            tracks.append(each)
            replayed_ends.append(0)
        bisect.insort(ends, (begins + lasts, queue))
        starts.append(max(begins, replayed_ends[queue]))
        replayed_ends[queue] = starts[-1] + lasts
        queues.append(queue)
    return queues, starts, tracks


def _recorded_waits(trace: Trace, rows: Column, queue: Column, start: Column, end: Column) -> dict[int, list[int]]:
    """For each waiting command, the last that it waited for in each other queue."""
    position = np.full(len(queue), UNKNOWN)
    position[rows] = np.arange(len(rows))
    other, waiter = np.array(trace.waits or (), dtype=np.int64).reshape(-1, 2).T
    holds = (position[other] >= 0) & (position[other] < position[waiter]) & (queue[other] != queue[waiter])
    holds &= end[other] <= start[waiter] + OVERLAP_NS
    last: dict[int, dict[int, int]] = {}
    for awaited, command in sorted(zip(other[holds].tolist(), waiter[holds].tolist(), strict=True)):
        last.setdefault(command, {})[int(queue[awaited])] = awaited
    return {command: sorted(others.values()) for command, others in last.items()}


def latest_calls(trace: Trace, queues: Queues) -> Column:
    """When each command was enqueued at the latest: before any that the trace numbers after it had started."""
    latest = queues.start.copy()
    rows = queues.rows[trace.order[queues.rows] != UNKNOWN]
    rows = rows[np.argsort(trace.order[rows], kind="stable")][::-1]
    latest[rows] = np.minimum.accumulate(latest[rows])
    return latest
