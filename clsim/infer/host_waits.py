"""What the host waited for: in calls that wait, inside enqueue calls, or, where no call is recorded, by a guess.

`rows` are always the host's commands in the order of their enqueues, and `queued` the times of those.
"""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.infer.timeline import OVERLAP_NS, Timeline
from clsim.trace.calls import NONE, Ints, Kind, Mask, Scope, groups_of
from clsim.trace.trace import Queue, Trace

#: A host that was blocked goes on within this time.
_WAKE_NS = 50_000
#: About what an enqueue call takes when it is not blocked.
_CALL_NS = 10_000
_FEWEST_SAMPLES = 4


class Wait(NamedTuple):
    """The host waits for one command."""

    position: int  # how many commands the host had enqueued
    since: int
    row: int  # the command that it waited for, or the last of them to end
    thread: int = 0
    is_finish: bool = False  # whether it waited for all
    is_before: bool = False  # whether the next enqueue call did the waiting


class _Call(NamedTuple):
    since: int
    until: int
    thread: int
    queue: int
    scope: int


def waits_in_enqueues(trace: Trace, timeline: Timeline, rows: Ints, queued: Ints) -> tuple[list[Wait], Mask]:
    """The waits of calls that found their queue full or lasted until their kernel ended, and the blocking transfers."""
    called, returned, thread = (trace.calls[name][rows] for name in ("called", "returned", "thread"))
    is_known = called != NONE
    if not is_known.any():
        return [], is_known
    length = returned - called
    is_long = is_known & (length > min(2 * np.quantile(length[is_known], 0.1), _WAKE_NS) + _CALL_NS // 2)
    own_end = timeline.complete[rows]
    is_kernel = timeline.is_kernel[rows]
    is_blocking = is_known & (own_end <= returned + np.minimum(OVERLAP_NS, length // 10)) & ~timeline.in_buffer[rows]
    is_blocking &= ~is_kernel | (is_long & (returned - own_end <= _WAKE_NS))
    launches = np.flatnonzero(is_blocking & is_kernel).tolist()
    waits = [Wait(k + 1, int(queued[k]), int(rows[k]), int(thread[k])) for k in launches]

    # Of the commands that ended during the call, one of its own queue is likeliest to have made room.
    by_queue = rows[np.argsort(timeline.queue[rows], kind="stable")]
    bounds = np.searchsorted(timeline.queue[by_queue], np.arange(len(trace.queues) + 1)).tolist()
    ends = timeline.complete[by_queue]
    latest = timeline.last_to_end(returned)
    for k in np.flatnonzero(is_long & ~is_blocking).tolist():
        queue = timeline.queue[rows[k]]
        found = bisect.bisect(ends, returned[k], bounds[queue], bounds[queue + 1]) - 1
        for other in ([int(by_queue[found])] if found >= bounds[queue] else []) + [int(latest[k])]:
            ended = timeline.complete[other]
            is_prompt = returned[k] - ended <= min(_WAKE_NS, length[k] // 2)
            if other != NONE and is_prompt and ended <= timeline.start[rows[k]]:
                waits.append(Wait(k, int(called[k]), other, int(thread[k]), is_before=True))
                break
    return waits, is_blocking & ~is_kernel


def recorded_waits(trace: Trace, timeline: Timeline, rows: Ints, queued: Ints) -> list[Wait]:
    """A call that does not say what it waited for is taken to have waited for what ended last before it returned."""
    own = np.flatnonzero(trace.of_kind(Kind.BLOCKED))
    calls = list(map(_Call._make, trace.calls[["called", "returned", "thread", "queue", "detail"]][own].tolist()))
    lists = {row: trace.wait_lists.awaited[entries] for row, entries in groups_of(trace.wait_lists.waiter).items()}
    waits: list[Wait] = []
    last: dict[int, int] = {}  # each queue's latest command, with the queue that was used last at the end
    enqueued = 0
    ends = timeline.complete
    thread = trace.calls["thread"]
    positions = np.searchsorted(queued, trace.calls["called"][own], side="right").tolist()
    latest = timeline.last_to_end(trace.calls["returned"][own]).tolist()
    for row, call, position, ended_last in zip(own.tolist(), calls, positions, latest, strict=True):
        for command, queue in zip(
            rows[enqueued:position].tolist(), timeline.queue[rows[enqueued:position]].tolist(), strict=True
        ):
            last.pop(queue, None)
            last[queue] = command
        enqueued = position
        if call.scope == Scope.LISTED:
            awaited = lists[row].tolist() if row in lists else []
        elif call.scope in (Scope.DEVICE, Scope.QUEUE):
            # A thread that does not say which queue it finishes means one of its own, if it has any.
            is_vague = call.scope == Scope.QUEUE and call.queue == NONE
            used = {queue: command for queue, command in last.items() if is_vague and thread[command] == call.thread}
            awaited = _drained(trace.queues, call, used or last, ends)
            if call.scope == Scope.DEVICE and len(awaited) == len(last) > 0:
                waits.append(Wait(position, call.since, max(awaited, key=ends.__getitem__), call.thread, True))
                continue
        else:
            was_blocked = call.until - ends[ended_last] <= min(_WAKE_NS, (call.until - call.since) // 2)
            awaited = [ended_last] if ended_last != NONE and (call.scope == Scope.EVENTS or was_blocked) else []
        waits += [Wait(position, call.since, command, call.thread) for command in awaited]
    return waits


def _drained(queues: Sequence[Queue], call: _Call, last: dict[int, int], ends: Ints) -> list[int]:
    """The latest commands of the queues that a wait for a device or a queue was for. The lanes of one are equal."""
    if call.queue != NONE and call.scope == Scope.QUEUE:
        return [row for queue, row in last.items() if queues[queue] == queues[call.queue]]
    until = call.until + (_WAKE_NS if call.scope == Scope.DEVICE else OVERLAP_NS)
    busy = {queues[queue] for queue, row in last.items() if ends[row] > until and queues[queue].name}
    done = [queue for queue, row in last.items() if ends[row] <= until and queues[queue] not in busy]
    if not done:
        return []
    final = max(done, key=lambda queue: ends[last[queue]])
    # A call that found its queue empty does not tell which it was. Programs mostly finish the one last used.
    likeliest = queues[final if ends[last[final]] > call.since else done[-1]]
    if call.scope == Scope.DEVICE:
        device = (likeliest if call.queue == NONE else queues[call.queue]).device
        return [last[queue] for queue in done if queues[queue].device == device]
    return [last[queue] for queue in done if queues[queue] == likeliest]


def guessed_waits(timeline: Timeline, rows: Ints, queued: Ints, is_timed: Mask) -> list[Wait]:
    """A pause between two enqueues is taken for a wait if a command ended in it, at a moment unlikely by chance."""
    pause = np.diff(queued)
    since = queued[:-1]
    until = queued[1:]
    latest = timeline.last_to_end(until)
    ended = timeline.complete[latest]
    lag = until - ended
    has_end = (latest != NONE) & (ended > since) & is_timed[1:]
    plain = pause[~has_end & is_timed[1:] & is_timed[:-1]]
    usual, long = np.quantile(plain, [0.5, 0.9]).astype(np.int64).tolist() if len(plain) else (0, 0)
    is_long = pause > 1.5 * long

    ran_dry = np.maximum.accumulate(timeline.complete[rows])[:-1] <= until
    following = np.full(len(timeline.complete), until[-1:].sum() + 1)  # when the next command of its queue was enqueued
    has_previous = timeline.previous[rows] != NONE
    following[timeline.previous[rows][has_previous]] = queued[has_previous]
    queue_ran_dry = following[latest] >= until
    # If the host had not waited, its call would fall anywhere between this END and the one before.
    earlier = timeline.last_to_end(ended - 1)
    window = until - np.maximum(np.where(earlier == NONE, since, timeline.complete[earlier]), since)
    is_prompt = lag <= np.minimum(window // 10, _WAKE_NS)

    is_likely = is_long & (ran_dry | (queue_ran_dry & (lag <= np.maximum(long, pause // 4))) | (lag <= window // 4))
    is_wait = has_end & (is_prompt | is_likely)
    # A program does the same between the same two launches. If its pause there is steadier than its lag, it works.
    _, place = np.unique(timeline.work[rows[:-1]] * 2**31 + timeline.work[rows[1:]], return_inverse=True)
    is_seen = is_timed[1:] & is_timed[:-1]
    is_usual = np.bincount(place, is_wait) * 2 > np.bincount(place, is_seen | is_wait)
    is_steadier = _variances(place, pause, is_seen & is_wait) < _variances(place, lag, is_seen & is_wait)
    is_wait &= is_usual[place] & ~is_steadier[place] | (is_prompt & (lag <= _CALL_NS + usual))
    began = np.minimum(since + usual, ended)
    columns = (
        np.flatnonzero(is_wait) + 1,
        began[is_wait],
        latest[is_wait],
        np.zeros(is_wait.sum(), int),
        ran_dry[is_wait],
    )
    return list(map(Wait, *(column.tolist() for column in columns)))


def _variances(group: Ints, values: Ints, counts: Mask) -> NDArray[np.float64]:
    """For each group, the variance of the values that count, or 0 if they are too few to tell."""
    number = np.bincount(group, counts)
    mean = np.bincount(group, values * counts) / np.maximum(number, 1)
    squares = np.bincount(group, (values - mean[group]) ** 2 * counts)
    return np.where(number >= _FEWEST_SAMPLES, squares / np.maximum(number, 1), 0.0)
