"""What the host waited for: in calls that wait, inside enqueue calls, or, where no call is recorded, by a guess.

`rows` are always the host's commands in the order of their enqueues, and `queued` the times of those.
"""

from __future__ import annotations

import bisect
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from clsim.infer.queues import OVERLAP_NS, Queues
from clsim.trace.trace import DEVICE, EVENTS, QUEUE, UNKNOWN, Blocked, Column, Flags, Trace

#: A host that was blocked goes on within this time.
_WAKE_NS = 50_000
#: About what an enqueue call takes when it is not blocked.
_CALL_NS = 10_000
_FEWEST_SAMPLES = 4


class Wait(NamedTuple):
    position: int  # how many commands the host had enqueued
    since: int
    row: int  # the command that it waited for, or the last of them to end
    is_finish: bool = False  # whether it waited for all
    is_before: bool = False  # whether the next enqueue call did the waiting


def waits_in_enqueues(trace: Trace, queues: Queues, rows: Column, queued: Column) -> list[Wait]:
    """A blocking transfer waits for itself, and a call that finds its queue full for an earlier command."""
    called = trace.called[rows]
    returned = trace.returned[rows]
    is_known = called != UNKNOWN
    if not is_known.any():
        return []
    length = returned - called
    is_long = is_known & (length > min(2 * np.quantile(length[is_known], 0.1), _WAKE_NS) + _CALL_NS // 2)
    own_end = queues.end[rows]
    is_blocking = is_known & (own_end <= returned + np.minimum(OVERLAP_NS, length // 10)) & ~trace.in_graph[rows]
    is_blocking &= ~trace.is_kernel[rows] | (is_long & (returned - own_end <= _WAKE_NS))
    waits = [Wait(k + 1, int(queued[k]), int(rows[k])) for k in np.flatnonzero(is_blocking).tolist()]

    # Of the commands that ended during the call, one of its own queue is likeliest to have made room.
    by_queue = rows[np.argsort(queues.queue[rows], kind="stable")]
    bounds = np.searchsorted(queues.queue[by_queue], np.arange(len(queues.tracks) + 1)).tolist()
    ends = queues.end[by_queue]
    latest = queues.last_to_end(returned)
    for k in np.flatnonzero(is_long & ~is_blocking).tolist():
        queue = queues.queue[rows[k]]
        found = bisect.bisect(ends, returned[k], bounds[queue], bounds[queue + 1]) - 1
        for other in ([int(by_queue[found])] if found >= bounds[queue] else []) + [int(latest[k])]:
            ended = queues.end[other]
            if (
                other != UNKNOWN
                and returned[k] - ended <= min(_WAKE_NS, length[k] // 2)
                and ended <= queues.start[rows[k]]
            ):
                waits.append(Wait(k, int(called[k]), other, is_before=True))
                break
    return waits


def recorded_waits(trace: Trace, queues: Queues, rows: Column, queued: Column, calls: list[Blocked]) -> list[Wait]:
    """A call that does not say what it waited for is taken to have waited for what ended last before it returned."""
    waits: list[Wait] = []
    last: dict[int, int] = {}  # each queue's latest command, with the queue that was used last at the end
    enqueued = 0
    ends = queues.end.tolist()
    row_list = rows.tolist()
    queue_list = queues.queue[rows].tolist()
    positions = np.searchsorted(queued, [call.since for call in calls], side="right").tolist()
    latest = queues.last_to_end(np.array([call.until for call in calls], dtype=np.int64)).tolist()
    for call, position, ended_last in zip(calls, positions, latest, strict=True):
        for k in range(enqueued, position):
            last.pop(queue_list[k], None)
            last[queue_list[k]] = row_list[k]
        enqueued = position
        if call.keys is not None:
            awaited = cast("list[int]", list(call.keys))
        elif call.scope in (DEVICE, QUEUE):
            awaited = _drained(trace, queues, call, last, ends)
            if call.scope == DEVICE and len(awaited) == len(last) > 0:
                waits.append(Wait(position, call.since, max(awaited, key=ends.__getitem__), is_finish=True))
                continue
        else:
            was_blocked = call.until - ends[ended_last] <= min(_WAKE_NS, (call.until - call.since) // 2)
            awaited = [ended_last] * (ended_last != UNKNOWN and (call.scope == EVENTS or was_blocked))
        waits += [Wait(position, call.since, row) for row in awaited]
    return waits


def _drained(trace: Trace, queues: Queues, call: Blocked, last: dict[int, int], ends: list[int]) -> list[int]:
    """The latest commands of the queues that a wait for a device or a queue was for."""
    tracks = {queue: trace.tracks[queues.tracks[queue]] for queue in last}
    if call.queue and call.scope == QUEUE:
        return [row for queue, row in last.items() if tracks[queue][:2] == call.queue[:2]]
    skew = _WAKE_NS if call.scope == DEVICE else OVERLAP_NS
    busy = {tracks[queue] for queue, row in last.items() if ends[row] > call.until + skew and tracks[queue].queue}
    done = [queue for queue, row in last.items() if ends[row] <= call.until + skew and tracks[queue] not in busy]
    if not done:
        return []
    final = max(done, key=lambda queue: ends[last[queue]])
    # A call that found its queue empty does not tell which it was. Programs mostly finish the one last used.
    likeliest = tracks[final if ends[last[final]] > call.since else done[-1]]
    if call.scope == DEVICE:
        return [last[queue] for queue in done if tracks[queue].device == (call.queue or likeliest).device]
    return [last[queue] for queue in done if tracks[queue] == likeliest]


def guessed_waits(trace: Trace, queues: Queues, rows: Column, queued: Column, is_timed: Flags) -> list[Wait]:
    """A pause between two enqueues is taken for a wait if a command ended in it, at a moment unlikely by chance."""
    pause = np.diff(queued)
    since = queued[:-1]
    until = queued[1:]
    latest = queues.last_to_end(until)
    ended = queues.end[latest]
    lag = until - ended
    has_end = (latest != UNKNOWN) & (ended > since) & is_timed[1:]
    plain = pause[~has_end & is_timed[1:] & is_timed[:-1]]
    usual, long = np.quantile(plain, [0.5, 0.9]).astype(np.int64).tolist() if len(plain) else (0, 0)
    is_long = pause > 1.5 * long

    ran_dry = np.maximum.accumulate(queues.end[rows])[:-1] <= until
    following = np.full(len(queues.end), until[-1:].sum() + 1)  # when the next command of its queue was enqueued
    has_previous = queues.previous[rows] != UNKNOWN
    following[queues.previous[rows][has_previous]] = queued[has_previous]
    queue_ran_dry = following[latest] >= until
    # If the host had not waited, its call would fall anywhere between this END and the one before.
    earlier = queues.last_to_end(ended - 1)
    window = until - np.maximum(np.where(earlier == UNKNOWN, since, queues.end[earlier]), since)
    is_prompt = lag <= np.minimum(window // 10, _WAKE_NS)

    is_likely = is_long & (ran_dry | (queue_ran_dry & (lag <= np.maximum(long, pause // 4))) | (lag <= window // 4))
    is_wait = has_end & (is_prompt | is_likely)
    # A program does the same between the same two launches. If its pause there is steadier than its lag, it works.
    _, place = np.unique(trace.work[rows[:-1]] * len(trace.works) + trace.work[rows[1:]], return_inverse=True)
    is_seen = is_timed[1:] & is_timed[:-1]
    is_usual = np.bincount(place, is_wait) * 2 > np.bincount(place, is_seen | is_wait)
    is_steadier = _variances(place, pause, is_seen & is_wait) < _variances(place, lag, is_seen & is_wait)
    is_wait &= is_usual[place] & ~is_steadier[place] | (is_prompt & (lag <= _CALL_NS + usual))
    began = np.minimum(since + usual, ended)
    columns = (np.flatnonzero(is_wait) + 1, began[is_wait], latest[is_wait], ran_dry[is_wait])
    return list(map(Wait, *(column.tolist() for column in columns)))


def _variances(group: Column, values: Column, counts: Flags) -> NDArray[np.float64]:
    """For each group, the variance of the values that count, or 0 if they are too few to tell."""
    number = np.bincount(group, counts)
    mean = np.bincount(group, values * counts) / np.maximum(number, 1)
    squares = np.bincount(group, (values - mean[group]) ** 2 * counts)
    return np.where(number >= _FEWEST_SAMPLES, squares / np.maximum(number, 1), 0.0)
