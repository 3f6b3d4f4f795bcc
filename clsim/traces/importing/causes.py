"""Why each command of a trace started when it did: its queue, other commands, the host or the runtime."""

from __future__ import annotations

import bisect
from dataclasses import dataclass

import numpy as np

from clsim.traces.trace import UNKNOWN, Column, Trace

#: A command that starts this soon after another's END is taken to have waited for it.
RELEASE_NS = 10_000
#: Profilers place each command on the host's clock separately, so an overlap up to this may be an artefact.
_OVERLAP_NS = 2_000

#: The way to an idle device takes less than this. Anything longer had another cause, such as compilation.
_ARRIVAL_NS = 200_000
#: A command keeps this many of the commands that it waited for in other queues: those that ended last.
MOST_WAITS = 4

NOTHING, EVERYTHING = -1, -2


@dataclass(frozen=True)
class Causes:
    """The host's commands in the order of their enqueues, which is also how they refer to each other."""

    row: Column  # in the trace
    queue: Column  # all in order
    awaits: Column  # what the host waits for before this enqueue: a command, NOTHING or EVERYTHING
    gap: Column  # how long the host works after that
    after: dict[int, list[int]]  # the commands of other queues that a command waits for
    latency: dict[str, int]  # by the device's keys: the least that any command took to start
    delay: Column  # what each took beyond that, once it was free to start
    start: Column  # as the replay will have it
    inferred_waits: int
    extra_queues: int  # made where commands of one queue overlapped


def find_causes(trace: Trace) -> Causes:
    """Causes that give the trace's own timeline again, if every command takes as long as it did."""
    row = np.flatnonzero(trace.parent == UNKNOWN)
    duration = _tree_ends(trace)[row] - trace.start[row]
    queue, start = _in_order_queues(trace.track[row], trace.start[row], duration)
    order = np.argsort(start, kind="stable")
    row, queue, start, end = row[order], queue[order], start[order], (start + duration)[order]
    queued, index = trace.queued[row], np.arange(len(row))

    previous = _previous_in(queue)
    free = np.where(previous >= 0, end[previous], 0)
    after = _recorded_waits(trace, row, queue, start, end)
    for waiter, others in after.items():
        free[waiter] = max(free[waiter], end[others].max())

    latest = _latest_end(end, start)
    is_released = (latest >= 0) & (latest < index) & (start - end[latest] <= RELEASE_NS)
    is_behind = (previous >= 0) & (start - free <= RELEASE_NS)
    inferred = np.flatnonzero(is_released & ~is_behind & (end[latest] > np.maximum(free, queued)))
    for waiter, other in zip(inferred.tolist(), latest[inferred].tolist(), strict=True):
        after.setdefault(waiter, []).append(other)
    free[inferred] = end[latest[inferred]]

    # Where QUEUED is unknown, a command that had to wait was enqueued straight after the one before it.
    had_to_wait = (queued == UNKNOWN) & (is_behind | (is_released & (free == end[latest])))
    queued = np.where(queued == UNKNOWN, start, queued)
    queued = np.where(had_to_wait, np.maximum.accumulate(np.where(had_to_wait, 0, queued)), queued)
    queued = _consistent(queued, previous, after)

    others_end = np.full(len(row), UNKNOWN)
    for waiter, others in after.items():
        others_end[waiter] = end[others].max()
    latency, delay = _latencies(queued, np.where(previous >= 0, end[previous], UNKNOWN), others_end, start)

    order = np.argsort(queued, kind="stable")
    position = np.argsort(order).tolist()
    awaits, gap = _host(trace, queued[order], end[order])
    return Causes(
        row=row[order],
        queue=queue[order],
        awaits=awaits,
        gap=gap,
        after={
            position[waiter]: [position[other] for other in others[-MOST_WAITS:]] for waiter, others in after.items()
        },
        latency=latency,
        delay=delay[order],
        start=start[order],
        inferred_waits=len(inferred),
        extra_queues=int(queue.max()) + 1 - len(np.unique(trace.track[row])),
    )


def _latencies(queued: Column, own_end: Column, others_end: Column, start: Column) -> tuple[dict[str, int], Column]:
    """The time from each of the three things that a command waits for until START, and what is left over."""
    last = np.maximum.reduce([queued, own_end, others_end])
    latency, ready = {}, np.zeros_like(start)
    for key, since, most in (
        ("host_arrival", queued, _ARRIVAL_NS),
        ("host_order", own_end, RELEASE_NS),
        ("host_dependency", others_end, RELEASE_NS),
    ):
        times, applies = start - since, since != UNKNOWN
        # Only a command that waited for nothing later tells of this latency.
        is_shown = (times[since == last] <= most).any()
        latency[key] = max(int(times[applies].min()), 0) if is_shown else 0
        ready = np.maximum(ready, np.where(applies, since + latency[key], 0))
    return latency, np.maximum(start - ready, 0)


def _tree_ends(trace: Trace) -> Column:
    """A queue goes on only when a kernel's descendants have ended too."""
    ends = trace.end.copy()
    for child in np.flatnonzero(trace.parent != UNKNOWN)[::-1].tolist():
        ends[trace.parent[child]] = max(ends[trace.parent[child]], ends[child])
    return ends


def _in_order_queues(track: Column, start: Column, duration: Column) -> tuple[Column, Column]:
    """A queue for each command in which it overlaps no other, and the starts without small overlaps."""
    recorded_ends: dict[int, list[tuple[int, int]]] = {}  # for each track its queues, by their last END
    replayed_ends: list[int] = []
    queues, starts = [], []
    for each, begins, lasts in zip(track.tolist(), start.tolist(), duration.tolist(), strict=True):
        ends = recorded_ends.setdefault(each, [])
        found = bisect.bisect(ends, (begins + 1, -1)) - 1
        if found >= 0 or (ends and ends[0][0] - begins <= min(_OVERLAP_NS, lasts // 2)):
            queue = ends.pop(max(found, 0))[1]
        else:
            queue = len(replayed_ends)
            replayed_ends.append(0)
        bisect.insort(ends, (begins + lasts, queue))
        starts.append(max(begins, replayed_ends[queue]))
        replayed_ends[queue] = starts[-1] + lasts
        queues.append(queue)
    return np.array(queues), np.array(starts)


def _previous_in(queue: Column) -> Column:
    order = np.argsort(queue, kind="stable")
    previous = np.full(len(queue), NOTHING)
    previous[order[1:]] = np.where(queue[order[1:]] == queue[order[:-1]], order[:-1], NOTHING)
    return previous


def _recorded_waits(trace: Trace, row: Column, queue: Column, start: Column, end: Column) -> dict[int, list[int]]:
    """For each waiting command, the last that it waited for in each other queue."""
    position = np.full(len(trace.start), NOTHING)
    position[row] = np.arange(len(row))
    other, waiter = position[np.array(trace.waits or (), dtype=np.int64).reshape(-1, 2)].T
    holds = (other >= 0) & (other < waiter) & (queue[other] != queue[waiter])
    holds &= end[other] <= start[waiter] + _OVERLAP_NS
    last: dict[int, dict[int, int]] = {}
    for a, b, source in sorted(zip(*(each[holds].tolist() for each in (other, waiter, queue[other])), strict=True)):
        last.setdefault(b, {})[source] = a
    return {b: sorted(others.values(), key=lambda a: end[a]) for b, others in last.items()}


def _latest_end(end: Column, moments: Column) -> Column:
    """For each moment, the command that ended last by then, or NOTHING."""
    order = np.argsort(end, kind="stable")
    found = np.searchsorted(end[order], moments, side="right") - 1
    return np.where(found >= 0, order[found], NOTHING)


def _consistent(queued: Column, previous: Column, after: dict[int, list[int]]) -> Column:
    """No command can have been enqueued later than one that follows it or waits for it."""
    times, before = queued.tolist(), previous.tolist()
    for command in range(len(times) - 1, 0, -1):
        for other in (before[command], *after.get(command, ())):
            if other >= 0 and times[other] > times[command]:
                times[other] = times[command]
    return np.array(times)


def _host(trace: Trace, queued: Column, end: Column) -> tuple[Column, Column]:
    """What the host waited for before each enqueue, and how long it worked after that."""
    before = np.concatenate((queued[:1], queued[:-1]))
    all_done = np.concatenate(([0], np.maximum.accumulate(end)[:-1]))
    awaits = np.full(len(queued), NOTHING)
    if trace.blocked is None:
        awaits[1:][(all_done <= queued)[1:]] = EVERYTHING
    elif trace.blocked:
        since, until, is_sure = np.array(trace.blocked, dtype=np.int64).T
        following, awaited = np.searchsorted(queued, until), _latest_end(end, until)
        counts = (awaited >= 0) & (awaited < following) & (following < len(queued))
        counts &= (is_sure > 0) | (end[awaited] >= since)
        for command, other in zip(following[counts].tolist(), awaited[counts].tolist(), strict=True):
            awaits[command] = EVERYTHING if end[other] == all_done[command] else other
    resumed = np.select([awaits == EVERYTHING, awaits >= 0], [all_done, end[np.maximum(awaits, 0)]], 0)
    return awaits, queued - np.maximum(before, resumed)
