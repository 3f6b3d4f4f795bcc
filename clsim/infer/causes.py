"""Why each command started when it did: its queue, another queue, a full device, the host or the runtime."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clsim.infer.group_times import RELEASE_NS
from clsim.infer.queues import NEVER, Queues, latest_calls
from clsim.trace.trace import UNKNOWN, Column, Flags, Trace

#: The way to an idle device takes less than this. Anything longer had another cause, such as compilation.
ARRIVAL_NS = 200_000
#: The longer a wait has lasted, the later its end may be noticed: by up to this share of it.
_LATE_SHARE = 0.02
#: A replay gives a slot the moment that it is free. The trace may show a gap of up to this share of the kernel.
_ROOM_SHARE = 0.03


class Lines(NamedTuple):
    """What commands stand in line for: a device's compute units, or one of its copy engines."""

    line: Column  # which of them
    free_at: Column  # when the commands before it first left it room, or NEVER


@dataclass(frozen=True)
class Causes:
    """Each column has an entry for each row of the trace."""

    queued: Column  # as recorded, or else as inferred
    is_timed: Flags  # whether that time is known, and not only that the command was enqueued early enough
    after: dict[int, list[int]]  # the commands of other queues that a command waits for
    delay: Column  # what the runtime took once the command was free to start, beyond its latency
    bound_at: Column  # the latest that it could be enqueued without any effect on its START
    slack: Column  # the part of that which passed on its way from the host, and would hold up no later command
    waited_for_room: Flags
    inferred: Flags  # whether it has a dependency that is not recorded


def least_latencies(trace: Trace, queues: Queues, after: dict[int, list[int]]) -> list[int | None]:
    """The least time to START from QUEUED, from the queue's last END and from another's, where the trace shows it."""
    rows = queues.rows
    queued = np.where(trace.queued == UNKNOWN, NEVER, trace.queued)
    moments = np.array([queued, queues.own_end, queues.others_end(after)])[:, rows]
    found: list[int | None] = []
    for since, most in zip(moments, (ARRIVAL_NS, RELEASE_NS, RELEASE_NS), strict=True):
        times = queues.start[rows] - since
        # Only a command that waited for nothing later tells of this latency.
        is_shown = (times[since == moments.max(axis=0)] <= most).any()
        found.append(max(int(times.min()), 0) if is_shown else None)
    return found


class Waits(NamedTuple):
    """What held each command back last."""

    after: dict[int, list[int]]
    for_room: Flags
    inferred: Flags
    for_host: Flags


def find_waits(trace: Trace, queues: Queues, lines: Lines, guess: bool) -> Waits:
    """A command waited for room if it started as room came free, and else for whatever ended just before its START."""
    start = queues.start
    end = queues.end
    is_known = trace.queued != UNKNOWN
    arrival = least_latencies(trace, queues, {})[0] or 0
    latest_call = latest_calls(trace, queues)
    ended = np.maximum(queues.own_end, queues.others_end(queues.after))
    free = np.maximum(ended, np.where(is_known, trace.queued + arrival, NEVER))
    unexplained = start - free

    # Without QUEUED, a gap after a long kernel is likelier the runtime's than the host's.
    followed = (end - start)[queues.previous] * (queues.previous != UNKNOWN)
    is_behind = (unexplained <= RELEASE_NS + _LATE_SHARE * followed * ~is_known) & (is_known | guess)
    gap = start - lines.free_at
    for_room = (
        (lines.free_at > free) & (gap <= np.minimum(_ROOM_SHARE * (end - start), RELEASE_NS)) & (is_known | guess)
    )

    latest = queues.last_to_end(start)
    lag = start - end[latest]
    waited = np.where(is_known, unexplained, np.maximum(start - latest_call, 0))
    is_released = (lag <= RELEASE_NS + _LATE_SHARE * (end - start)[latest]) | (lag * 10 <= waited)
    is_released &= (latest != UNKNOWN) & (start[latest] < start) & (end[latest] > free) & (lag * 2 < unexplained)
    inferred = is_released & ~is_behind & ~for_room & (queues.queue != UNKNOWN) & guess
    after = {waiter: list(others) for waiter, others in queues.after.items()}
    for waiter, other in zip(np.flatnonzero(inferred).tolist(), latest[inferred].tolist(), strict=True):
        after.setdefault(waiter, []).append(other)
    had_to_wait = is_behind | for_room | inferred
    return Waits(after, for_room, inferred, is_known | ~had_to_wait)


def find_causes(trace: Trace, queues: Queues, lines: Lines, waits: Waits, latencies: Column, guess: bool) -> Causes:
    """Causes that give the trace's own timeline again. `latencies` has each row's arrival, order and dependency."""
    arrival, order, dependency = latencies.T
    is_known = trace.queued != UNKNOWN
    queued = np.where(is_known, trace.queued, np.where(waits.for_host, latest_calls(trace, queues) - arrival, NEVER))
    first = queued[queues.rows][waits.for_host[queues.rows]].min(initial=queues.start[queues.rows[0]])
    queued = _after_earlier_calls(trace, queues, np.maximum(queued, first), waits.for_host)
    released = np.maximum(queues.own_end + order, queues.others_end(waits.after) + dependency)

    # The runtime's usual time for a command of each line, which a wait for room hides.
    usual = np.zeros_like(queued)
    for line in np.unique(lines.line).tolist():
        seen = (queues.start - released)[(lines.line == line) & (released >= queued + arrival) & ~waits.for_room]
        seen = seen[seen <= RELEASE_NS]
        usual[lines.line == line] = max(int(np.median(seen)), 0) if len(seen) else 0

    arranged = _Order(queues, waits, queued, guess)
    arranged.arrange(lines.line, released + usual, latencies + usual[:, None])
    queued = np.array(arranged.queued)
    ready = np.array(arranged.ready)
    after = arranged.after
    released = np.maximum(queues.own_end + order, queues.others_end(after) + dependency)
    delay = np.maximum(ready - np.maximum(released, queued + arrival), 0) * (queues.queue != UNKNOWN)
    is_on_its_way = (queued + arrival > released) & is_known & ~waits.for_room & (delay <= ARRIVAL_NS)
    slack = np.maximum(delay - usual, 0) * is_on_its_way
    bound_at = np.maximum(queued, released - arrival)
    return Causes(queued, waits.for_host, after, delay, bound_at, slack, waits.for_room, arranged.inferred)


def _after_earlier_calls(trace: Trace, queues: Queues, queued: Column, is_timed: Flags) -> Column:
    """Where the trace numbers its calls, a command that had to wait was enqueued straight after the one before it."""
    rows = queues.rows[trace.order[queues.rows] != UNKNOWN]
    rows = rows[np.argsort(trace.order[rows], kind="stable")]
    earliest = np.minimum(np.maximum.accumulate(queued[rows]), queues.start[rows])
    queued[rows] = np.where(is_timed[rows], queued[rows], earliest)
    return queued


class _Order:
    """Makes a replay enqueue commands after those that they wait for, and give them room in the order of the trace.

    `queued`, `ready` and `after` start as what is known, and are changed by `arrange`.
    """

    def __init__(self, queues: Queues, waits: Waits, queued: Column, guess: bool) -> None:
        self.queued: list[int] = queued.tolist()
        self.ready: list[int] = queues.start.tolist()
        self.after = dict(waits.after)
        self.inferred = waits.inferred.copy()
        self._queues = queues
        self._waits = waits
        self._guess = guess
        self._by_end = queues.rows[np.argsort(queues.end[queues.rows], kind="stable")]
        self._ends: list[int] = queues.end[self._by_end].tolist()

    def arrange(self, line: Column, released: Column, latencies: Column) -> None:
        """`released` is when each command's queue and wait list let it be ready."""
        queued = self.queued
        rows = self._queues.rows
        previous = self._queues.previous.tolist()
        last_in_line: dict[int, int] = {}
        for row, own, for_room in zip(
            rows.tolist(), line[rows].tolist(), self._waits.for_room[rows].tolist(), strict=True
        ):
            for other in (previous[row], *self.after.get(row, ())):
                if other != UNKNOWN and queued[other] > queued[row]:
                    queued[row] = queued[other]
            if for_room and own in last_in_line:
                self._line_up(row, last_in_line[own], int(released[row]), *latencies[row, ::2].tolist())
            last_in_line[own] = row

    def _line_up(self, row: int, ahead: int, released: int, arrival: int, dependency: int) -> None:
        """A command that waited for room is ready as early as it can be, but not before the one ahead of it."""
        queued = self.queued
        ready = self.ready
        if not self._waits.for_host[row]:
            queued[row] = max(queued[row], queued[ahead])
        earliest = max(released, queued[row] + arrival)
        turn = ready[ahead] + (queued[row] < queued[ahead])  # of two that are ready together, the older goes first
        if self._guess and turn - earliest > RELEASE_NS:
            # Something kept it from the line. The likeliest is the command that was enqueued last before it.
            first = bisect.bisect_left(self._ends, turn - dependency)
            ended = self._by_end[first : bisect.bisect(self._ends, ready[row] - dependency)].tolist()
            if others := [other for other in ended if queued[other] <= queued[row] and ready[other] < ready[row]]:
                other = max(others, key=queued.__getitem__)
                self.after[row] = [*self.after.get(row, ()), other]
                self.inferred[row] = True
                earliest = int(self._queues.end[other]) + dependency
        ready[row] = min(max(earliest, turn), ready[row])
