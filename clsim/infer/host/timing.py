"""Taking a run's times apart into causes: the host's own time, the runtime's latencies, and each command's work."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.infer.host.latencies import ENOUGH, HELD_UP_NS, Latencies, among_least, estimate, own_latencies, usual_mean
from clsim.infer.host.overlap import durations_alone
from clsim.infer.host.threads import Arranged
from clsim.model.device import Device
from clsim.readers.recording.calls import NONE, Ints, Mask, Run, moments
from clsim.readers.recording.rows import Flag, Kind
from clsim.readers.recording.trees import rehearsal_times

#: A queue with fewer unfinished commands than this is not taken to be full.
_SMALLEST_DEPTH = 32
_LONGEST_CHAIN = 8  # of markers in different queues that wait for each other
#: Less of the host's own time than this is added to the next, so that the scenario has fewer steps.
_SHORTEST_WAIT_NS = 500
_WAITS = (Kind.FINISH, Kind.WAIT, Kind.POLL, Kind.CALLBACK)


class Timing(NamedTuple):
    """A column for each call of an arranged run, in nanoseconds, and what holds for each device."""

    own_time: Ints  # the host's, before the call. It is negative where calls were quicker than usual
    is_blocked: Mask  # the call had to wait
    delay: Ints
    duration: Ints  # END−START as it would have been with the device to itself, or NONE
    latencies: list[Latencies]
    depths: list[int]  # how many unfinished commands made a queue block its caller, or 0
    waits_for_flush: frozenset[int]  # the queues that submitted nothing until they were flushed


class _Before(NamedTuple):
    """For each call, when the last of what it waited for was complete, or NONE."""

    in_queue: Ints
    elsewhere: Ints


def find_timing(arranged: Arranged, devices: list[Device]) -> Timing:
    """Split a run's times into their causes. `devices` has a model for each of the run's devices."""
    run = arranged.run
    calls = run.calls
    device = np.array([queue.device for queue in run.objects.queues] + [0])[calls["queue"]]
    moment = moments(calls)
    before = _before(run)
    submitted, waits_for_flush = _submitted(run, moment, before)
    has_stamps = (calls["start"] != NONE) & ~run.of_kind(Kind.MARKER, Kind.BARRIER)
    is_blocking = blocks(run)
    awaited = np.where(run.of_kind(*_WAITS), np.maximum(*before), np.where(is_blocking, calls["complete"], NONE))
    had_to_wait = awaited > moment
    in_call = calls["returned"] - calls["called"]

    latencies = []
    depths = []
    cost, wake, delay = np.zeros((3, len(calls)), np.int64)
    duration = np.where(has_stamps, calls["end"] - calls["start"], NONE)
    room = np.full(len(calls), NONE)
    resumed = moment.copy()
    for number, model in enumerate(devices):
        own = device == number
        enqueues = own & run.is_command & ~is_blocking
        depth, is_full = _depth(run, enqueues, in_call)
        known = own_latencies(model)
        # What a call or a waking takes beyond the latency counts as the host's own time.
        found = estimate("host_enqueue", _call_costs(run, own, enqueues), among_least, known)
        found |= estimate("host_wake", (calls["returned"] - awaited)[own & had_to_wait], among_least, known)
        cost[own & run.is_command] = found.get("host_enqueue", 0)
        wake[own] = found.get("host_wake", 0)
        kernels = np.flatnonzero(own & has_stamps & run.of_kind(Kind.KERNEL, Kind.COMMAND_BUFFER))
        duration[kernels], room[kernels] = durations_alone(run, kernels, number, model.stamps.host_start == "ready")
        found |= _start_latencies(run, own & has_stamps, submitted, before, room, delay, known)
        latencies.append(found)
        depths.append(depth)
        # The time in a call that found its queue full is not the host's own.
        resumed[is_full] = np.maximum(calls["returned"] - cost, moment)[is_full]
        moment[is_full] = calls["called"][is_full]

    resumed += cost
    is_blocked = awaited > resumed
    resumed = np.where(is_blocked, awaited + wake, resumed)
    own_time = moment - _previous(arranged, resumed) - calls["recording"]
    own_time[moments(calls).argmin()] = 0
    return Timing(own_time, is_blocked, delay, duration, latencies, depths, waits_for_flush)


def host_waits(timing: Timing, arranged: Arranged) -> Ints:
    """The host's own time before each call, with each that is negative or very short carried on to the next."""
    waits = np.zeros(len(timing.own_time), np.int64)
    for stretch in arranged.stretches:
        own_time = timing.own_time[stretch.start : stretch.stop]
        # Being ahead lasts only until the host blocks. So the sums start again after each call that did.
        starts = np.append(True, timing.is_blocked[stretch.start : stretch.stop - 1])
        first = np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))
        total = np.cumsum(own_time)
        most = np.cumsum(own_time.clip(0))
        floor = (most - own_time.clip(0))[first]
        reached = np.maximum.accumulate((total - (total - own_time)[first]).clip(0) + floor) - floor
        each = np.where(starts, reached, np.diff(reached, prepend=0))
        reached = np.cumsum(each)
        is_long = (each >= _SHORTEST_WAIT_NS) | (np.diff(reached // (10 * _SHORTEST_WAIT_NS), prepend=0) > 0)
        waits[stretch.start + np.flatnonzero(is_long)] = np.diff(reached[is_long], prepend=0)
    return waits


def blocks(run: Run) -> Mask:
    """Which commands held up their caller: those that were asked to, and transfers that the call itself made."""
    calls = run.calls
    is_transfer = (calls["kind"] >= Kind.READ) & (calls["kind"] <= Kind.MIGRATE)
    is_done_in_call = is_transfer & (calls["end"] - calls["start"] > HELD_UP_NS) & (calls["end"] <= calls["returned"])
    return (calls["flags"] & Flag.BLOCKING > 0) | is_done_in_call  # type: ignore[no-any-return]


def _median(values: Ints) -> int:
    return max(int(np.median(values)), 0) if len(values) else 0


def _call_costs(run: Run, own: Mask, enqueues: Mask) -> Ints:
    """How long these calls took from QUEUED on, but only until any thread's next: a model takes one call at a time."""
    rows = np.flatnonzero(own & run.is_command)
    moment = moments(run.calls)[rows]
    order = np.argsort(moment, kind="stable")
    rows = rows[order]
    moment = moment[order]
    until = np.minimum(run.calls["returned"][rows], np.append(moment[1:], 2**62))
    return (until - moment)[enqueues[rows]]  # type: ignore[no-any-return]


def _by_queue(run: Run) -> list[Ints]:
    """For each queue, the rows of its calls in the order in which they were made."""
    order = np.lexsort((moments(run.calls), run.calls["queue"]))
    edges = np.searchsorted(run.calls["queue"][order], np.arange(len(run.objects.queues) + 1))
    return np.split(order, edges)[1:-1]


def _running_latest(times: Ints) -> Ints:
    """For each entry, the latest of those before it."""
    return np.append(NONE, np.maximum.accumulate(times))[:-1]


def _before(run: Run) -> _Before:
    calls = run.calls
    waiter, awaited = run.wait_lists
    done = calls["complete"].copy()
    is_set = calls["kind"][waiter] == Kind.SET_USER_EVENT
    done[awaited[is_set]] = calls["called"][waiter[is_set]]
    # Some runtimes stamp a marker as it is enqueued. It is done when what it waits for is, which may be a marker.
    markers = np.flatnonzero(run.of_kind(Kind.MARKER, Kind.BARRIER))
    for _ in range(_LONGEST_CHAIN):
        before = _last_awaited(run, done)
        if not (is_early := np.maximum(*before)[markers] > done[markers]).any():
            break
        done[markers[is_early]] = np.maximum(*before)[markers[is_early]]
    return before


def _last_awaited(run: Run, done: Ints) -> _Before:
    """`done` says when each call's event was complete."""
    calls = run.calls
    waiter, awaited = run.wait_lists
    before = _Before(np.full(len(calls), NONE), np.full(len(calls), NONE))
    same = (calls["queue"][waiter] == calls["queue"][awaited]) & (calls["queue"][waiter] != NONE)
    np.maximum.at(before.in_queue, waiter[same], done[awaited[same]])
    np.maximum.at(before.elsewhere, waiter[~same], done[awaited[~same]])
    for queue, rows in zip(run.objects.queues, _by_queue(run), strict=True):
        kind = calls["kind"][rows]
        own = np.maximum(done[rows], before.elsewhere[rows])
        earlier = _running_latest(own)
        if queue.out_of_order:
            follows_all = np.isin(kind, (Kind.MARKER, Kind.BARRIER, Kind.FINISH)) & (calls["waits"][rows] == 0)
            barriers = np.where(kind == Kind.BARRIER, np.maximum(own, np.where(follows_all, earlier, NONE)), NONE)
            earlier = np.where(follows_all, earlier, _running_latest(barriers))
        before.in_queue[rows] = np.maximum(before.in_queue[rows], earlier)
    return before


def _submitted(run: Run, moment: Ints, before: _Before) -> tuple[Ints, frozenset[int]]:
    """When each command was let go, and the queues that did that only on a flush.

    Those are the queues in which several commands had time to start before the next flush, and none ever did.
    """
    calls = run.calls
    submitted = moment.copy()
    waiting = set()
    flushes_any = np.sort(calls["called"][run.of_kind(Kind.WAIT, Kind.POLL)])
    flushes_own = run.of_kind(Kind.FLUSH, Kind.FINISH) | (calls["flags"] & Flag.BLOCKING > 0)
    for number, rows in enumerate(_by_queue(run)):
        flushes = np.sort(np.concatenate((flushes_any, moment[rows[flushes_own[rows]]], [2**62])))
        rows = rows[(calls["start"][rows] != NONE) & ~np.isin(calls["kind"][rows], (Kind.MARKER, Kind.BARRIER))]
        flushed = flushes[np.searchsorted(flushes, moment[rows])]
        free = np.maximum.reduce([moment[rows], before.in_queue[rows], before.elsewhere[rows]])
        if (flushed - free > 10 * HELD_UP_NS).sum() >= 3 and (calls["submit"][rows] >= flushed - HELD_UP_NS).all():
            submitted[rows] = flushed
            waiting.add(number)
    return submitted, frozenset(waiting)


def _depth(run: Run, enqueues: Mask, in_call: Ints) -> tuple[int, Mask]:
    """The number of unfinished commands at which enqueue calls became slow, or 0, and which calls met it."""
    calls = run.calls
    unfinished = np.zeros(len(run.calls), np.int64)
    for rows in _by_queue(run):
        rows = rows[enqueues[rows] & (calls["complete"][rows] != NONE)]
        finished = np.searchsorted(np.sort(calls["complete"][rows]), calls["called"][rows])
        unfinished[rows] = np.arange(len(rows)) - finished
    depth = int(unfinished.max())
    is_full = enqueues & (unfinished >= 0.95 * depth)
    usual = _median(in_call[enqueues & ~is_full])
    # A queue that merely grows spends a twentieth of its calls near its greatest length.
    stays_full = is_full.sum() > 0.25 * depth
    if depth >= _SMALLEST_DEPTH and stays_full and _median(in_call[is_full]) > 3 * usual:
        return depth, is_full
    return 0, np.zeros(len(calls), bool)


def _start_latencies(
    run: Run, own: Mask, submitted: Ints, before: _Before, room: Ints, delay: Ints, known: Latencies
) -> Latencies:
    """The usual time to START from each thing that a command waits for. What is far beyond it goes into `delay`.

    `room` is when the device had room for each call's kernel, where it had to wait for that. `known` are the
    device's own latencies.
    """
    start = run.calls["start"] - rehearsal_times(run)
    causes = {"host_arrival": submitted, "host_order": before.in_queue, "host_dependency": before.elsewhere}
    last = np.maximum.reduce(list(causes.values()))
    waited_for_room = np.minimum(np.maximum(room, run.busy_until), start) > last
    latencies: Latencies = {}
    ready = np.where(waited_for_room, start, 0)
    least_kept = np.full(len(start), HELD_UP_NS, np.int32)
    for key, since in causes.items():
        # A command that waited for one thing tells of its latency only once the way from the host is well behind it.
        is_clear = since - submitted >= latencies.get("host_arrival", 0)
        times = (start - since)[own & (since == last) & is_clear & ~waited_for_room]
        latencies |= estimate(key, times, usual_mean, known)
        ready = np.maximum(ready, np.where(since == NONE, 0, since + latencies.get(key, 0)))
        if len(times) < ENOUGH:  # there is no mean that would make up for a small delay
            least_kept[since == last] = HELD_UP_NS // 10
    is_held_up = own & (start - ready > least_kept)
    delay[is_held_up] = (start - ready)[is_held_up]
    return latencies


def _previous(arranged: Arranged, resumed: Ints) -> Ints:
    """For each call, when the host went on after the call before it, or after the whole phase before it."""
    previous = np.append(0, resumed[:-1])
    done = int(moments(arranged.run.calls).min())
    for phase in arranged.phases:
        previous[[stretch.start for stretch in phase]] = done
        done = max(int(resumed[stretch.stop - 1]) for stretch in phase)
    return previous
