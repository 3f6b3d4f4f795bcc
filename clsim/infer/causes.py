"""Why each command started when it did: its queue, another queue, a full device, the host or the runtime."""

from __future__ import annotations

import bisect
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clsim.infer.timeline import NEVER, RELEASE_NS, Timeline, previous_of
from clsim.trace.calls import NONE, Ints, Mask, groups_of
from clsim.trace.trace import Trace

#: The way to an idle device takes less than this. Anything longer had another cause, such as compilation.
ARRIVAL_NS = 200_000
#: The longer a wait has lasted, the later its end may be noticed: by up to this share of it.
_LATE_SHARE = 0.02
#: A replay gives a slot the moment that it is free. The trace may show a gap of up to this share of the kernel.
_ROOM_SHARE = 0.03


class Lines(NamedTuple):
    """What commands stand in line for: a device's compute units, or one of its copy engines."""

    line: Ints  # which of them
    free_at: Ints  # when the commands before it first left it room, or NEVER


class Waits(NamedTuple):
    """What held each command of a timeline back last."""

    guessed: Ints  # a command of another queue that it is not recorded to wait for, or NONE
    for_room: Mask
    for_host: Mask


@dataclass(frozen=True)
class Causes:
    """Each column has an entry for each command of a timeline."""

    queued: Ints  # as recorded, or else as inferred
    is_timed: Mask  # whether that time is known, and not only that the command was enqueued early enough
    guessed: list[tuple[int, int]]  # a command, and one of another queue that it is assumed to wait for
    delay: Ints  # what the runtime took once the command was free to start, beyond its latency
    bound_at: Ints  # the latest that it could be enqueued without any effect on its START
    slack: Ints  # the part of that which passed on its way from the host, and would hold up no later command
    waited_for_room: Mask


def times_to_start(timeline: Timeline, own: Mask) -> list[tuple[Ints, Mask]]:
    """For these commands, the time to START from their call, from their queue's last END and from another's.

    Beside each is which commands show that latency, since they waited for nothing later and were not held up.
    """
    moments = np.array([timeline.issued[own], timeline.in_queue[own], timeline.elsewhere[own]])
    times = timeline.start[own] - moments
    is_shown = (moments == moments.max(axis=0)) & (times <= np.array([[ARRIVAL_NS], [RELEASE_NS], [RELEASE_NS]]))
    return list(zip(times, is_shown, strict=True))


def find_waits(trace: Trace, timeline: Timeline, lines: Lines, guess: bool) -> Waits:
    """A command waited for room if it started as room came free, and else for whatever ended just before its START."""
    start = timeline.start
    end = timeline.complete
    is_known = timeline.is_known
    since_call, is_shown = times_to_start(timeline, np.ones(len(start), bool))[0]
    arrival = max(int(since_call.min()), 0) if is_shown.any() else 0
    free = np.maximum.reduce([timeline.in_queue, timeline.elsewhere, timeline.issued + arrival])
    unexplained = start - free
    most_gap = np.minimum(_ROOM_SHARE * (end - start), RELEASE_NS)
    if trace.has_all_calls:  # nothing else can have held it back for so long
        most_gap = np.maximum(most_gap, (lines.free_at - free) / 4)
    for_room = (lines.free_at > free) & (start - lines.free_at <= most_gap) & (is_known | guess)
    if trace.has_all_calls or trace.groups:  # a recorder sees every wait list
        return Waits(np.full(len(start), NONE), for_room, is_known)

    # Without QUEUED, a gap after a long kernel is likelier the runtime's than the host's.
    followed = (end - start)[timeline.previous] * (timeline.previous != NONE)
    is_behind = (unexplained <= RELEASE_NS + _LATE_SHARE * followed * ~is_known) & (is_known | guess)
    latest = timeline.last_to_end(start)
    lag = start - end[latest]
    waited = np.where(is_known, unexplained, np.maximum(start - timeline.latest_call, 0))
    is_released = (lag <= RELEASE_NS + _LATE_SHARE * (end - start)[latest]) | (lag * 10 <= waited)
    is_released &= (latest != NONE) & (start[latest] < start) & (end[latest] > free) & (lag * 2 < unexplained)
    is_guessed = is_released & ~is_behind & ~for_room & guess
    return Waits(np.where(is_guessed, latest, NONE), for_room, is_known | ~(is_behind | for_room | is_guessed))


def with_guesses(timeline: Timeline, waiter: Ints, awaited: Ints) -> Timeline:
    """The timeline in which these commands also wait for those."""
    elsewhere = timeline.elsewhere.copy()
    np.maximum.at(elsewhere, waiter, timeline.complete[awaited])
    return replace(timeline, elsewhere=elsewhere)


def find_causes(trace: Trace, timeline: Timeline, lines: Lines, waits: Waits, latencies: Ints, guess: bool) -> Causes:
    """Causes that give the timeline again. `latencies` has each command's arrival, order and dependency."""
    arrival, order, dependency = latencies.T
    start = timeline.start
    is_known = timeline.is_known
    queued = np.where(is_known, timeline.issued, np.where(waits.for_host, timeline.latest_call - arrival, NEVER))
    queued = np.maximum(queued, queued[waits.for_host].min(initial=start[0]))
    queued = _after_earlier_calls(trace.calls["detail"][timeline.rows], start, queued, waits.for_host)
    released = np.maximum(timeline.in_queue + order, timeline.elsewhere + dependency)

    # The runtime's usual time for a command of each line, which a wait for room hides.
    usual = np.zeros_like(queued)
    is_plain = (released >= queued + arrival) & ~waits.for_room & (start - released <= RELEASE_NS)
    for own in groups_of(lines.line).values():
        seen = (start - released)[own[is_plain[own]]]
        usual[own] = max(int(np.median(seen)), 0) if len(seen) else 0

    arranged = _Order(trace, timeline, waits, queued, guess and not trace.has_all_calls)
    arranged.arrange(previous_of(lines.line), released + usual, arrival + usual, dependency + usual)
    queued = np.array(arranged.queued)
    timeline = with_guesses(timeline, *np.array(arranged.guessed, np.int64).reshape(-1, 2).T)
    released = np.maximum(timeline.in_queue + order, timeline.elsewhere + dependency)
    delay = np.maximum(np.array(arranged.ready) - np.maximum(released, queued + arrival), 0)
    is_on_its_way = (queued + arrival > released) & is_known & ~waits.for_room & (delay <= ARRIVAL_NS)
    is_on_its_way &= ~timeline.in_buffer & ~np.isin(timeline.queue, list(timeline.waits_for_flush))
    slack = np.maximum(delay - usual, 0) * is_on_its_way
    bound_at = np.maximum(queued, released - arrival)
    return Causes(queued, waits.for_host, arranged.guessed, delay, bound_at, slack, waits.for_room)


def _after_earlier_calls(number: Ints, start: Ints, queued: Ints, is_timed: Mask) -> Ints:
    """Where the trace numbers its calls, a command that had to wait was enqueued straight after the one before it."""
    rows = np.flatnonzero(number != NONE)
    rows = rows[np.argsort(number[rows], kind="stable")]
    earliest = np.minimum(np.maximum.accumulate(queued[rows]), start[rows])
    queued[rows] = np.where(is_timed[rows], queued[rows], earliest)
    return queued


class _Order:
    """Makes a replay enqueue commands after those that they wait for, and give them room in the order of the trace.

    `queued`, `ready` and `guessed` start as what is known, and are changed by `arrange`.
    """

    def __init__(self, trace: Trace, timeline: Timeline, waits: Waits, queued: Ints, guess: bool) -> None:
        self.queued: list[int] = queued.tolist()
        self.ready: list[int] = timeline.start.tolist()
        waiters = np.flatnonzero(waits.guessed != NONE)
        self.guessed = list(zip(waiters.tolist(), waits.guessed[waiters].tolist(), strict=True))
        self._trace = trace
        self._timeline = timeline
        self._waits = waits
        self._guess = guess
        self._by_end = np.argsort(timeline.complete, kind="stable")
        self._ends = timeline.complete[self._by_end]

    def arrange(self, ahead: Ints, released: Ints, arrival: Ints, dependency: Ints) -> None:
        """`ahead` is the command before each in its line, and `released` when its queue and wait list let it go."""
        queued = self.queued
        lines_up = self._waits.for_room & (ahead != NONE)
        rows = np.flatnonzero(lines_up)
        previous = np.full(len(rows), NONE)
        after: dict[int, list[int]] = {}
        if not self._trace.has_all_calls:  # its first calls are then the timeline's commands
            rows = np.arange(len(queued))
            previous = self._timeline.previous
            for waiter, awaited in [*np.transpose(self._trace.wait_lists).tolist(), *self.guessed]:
                after.setdefault(waiter, []).append(awaited)
        for row, before, waits in zip(rows.tolist(), previous.tolist(), lines_up[rows].tolist(), strict=True):
            for other in (before, *after.get(row, ())):
                if other != NONE and queued[other] > queued[row]:
                    queued[row] = queued[other]
            if waits:
                self._line_up(row, *(int(column[row]) for column in (ahead, released, arrival, dependency)))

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
                self.guessed.append((row, other))
                earliest = int(self._timeline.complete[other]) + dependency
        ready[row] = min(max(earliest, turn), ready[row])
