"""The commands that ran, by START, each with the times at which what it waited for was over."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clsim.trace.calls import NONE, Flag, Ints, Kind, Mask, follows_in_buffer, groups_of, has_run, moments
from clsim.trace.trace import Trace

#: Stands for a time that does not exist, such as the END of what the first command of a queue follows.
NEVER = -(2**60)
#: Profilers place each command on the host's clock separately, so an overlap up to this may be an artefact.
OVERLAP_NS = 2_000
#: A command that starts this soon after something ended is taken to have waited for it.
RELEASE_NS = 10_000
#: A command that starts this much later than usual was held up, as by a compilation.
HELD_UP_NS = 50_000
_LONGEST_CHAIN = 8  # of markers that wait for each other


class Before(NamedTuple):
    """For each call, when the last of what it waited for was complete, or NEVER."""

    in_queue: Ints
    elsewhere: Ints


@dataclass(frozen=True)
class Timeline:
    """Each column has an entry for each kernel and transfer of the host that has stamps."""

    rows: Ints  # in the trace's calls
    work: Ints
    queue: Ints
    device: Ints
    is_kernel: Mask
    in_buffer: Mask
    follows_in_buffer: Mask
    issued: Ints  # when the host let it go, or NEVER if that is not recorded
    latest_call: Ints  # it was enqueued before any command that the trace numbers after it had started
    start: Ints
    end: Ints
    complete: Ints
    in_queue: Ints  # as in Before
    elsewhere: Ints
    waits_for_flush: frozenset[int]  # the queues that submitted nothing until they were flushed

    @property
    def is_known(self) -> Mask:
        """Whether it is recorded when each command was enqueued."""
        return self.issued > NEVER

    @functools.cached_property
    def previous(self) -> Ints:
        """The command that started before it in its queue, or NONE."""
        return previous_of(self.queue)

    def last_to_end(self, moments: Ints) -> Ints:
        """For each moment, the command that was complete last by then, or NONE."""
        by_end = np.argsort(self.complete, kind="stable")
        found = np.searchsorted(self.complete[by_end], moments, side="right") - 1
        return np.where(found >= 0, by_end[found], NONE)


def previous_of(line: Ints) -> Ints:
    """For each element, the position of the last before it that is equal, or NONE."""
    order = np.argsort(line, kind="stable")
    previous = np.full(len(line), NONE)
    previous[order[1:]] = np.where(line[order[1:]] == line[order[:-1]], order[:-1], NONE)
    return previous


def find_timeline(trace: Trace, latencies: Ints | None = None) -> Timeline:
    """`latencies` is as for `find_before`."""
    calls = trace.calls
    before = find_before(trace, latencies)
    issued, waits_for_flush = _issued(trace, before)
    rows = np.flatnonzero(has_run(calls))
    rows = rows[np.argsort(calls["start"][rows], kind="stable")]
    start = calls["start"][rows]
    latest_call = start.copy()
    numbered = np.flatnonzero(calls["detail"][rows] != NONE)
    numbered = numbered[np.argsort(calls["detail"][rows[numbered]], kind="stable")][::-1]
    latest_call[numbered] = np.minimum.accumulate(start[numbered])
    return Timeline(
        rows=rows,
        work=calls["work"][rows].astype(np.int64),
        queue=calls["queue"][rows].astype(np.int64),
        device=trace.on_device[rows],
        is_kernel=calls["kind"][rows] == Kind.KERNEL,
        in_buffer=calls["buffer"][rows] != 0,
        follows_in_buffer=follows_in_buffer(calls)[rows],
        issued=issued[rows],
        latest_call=latest_call,
        start=start,
        end=calls["end"][rows],
        complete=calls["complete"][rows],
        in_queue=before.in_queue[rows],
        elsewhere=before.elsewhere[rows],
        waits_for_flush=waits_for_flush,
    )


def find_before(trace: Trace, latencies: Ints | None = None) -> Before:
    """What each call waited for, by its queue's order, its wait list, and the markers and barriers between.

    Runtimes stamp markers as they please, so a marker is complete when a replay will have it so. `latencies` has the
    time that one takes on each device from its call, from the command before it, and from an event of another queue.
    """
    calls = trace.calls
    waiter, awaited = trace.wait_lists
    done = np.where(has_run(calls), calls["complete"], NEVER)
    is_set = calls["kind"][waiter] == Kind.SET_USER_EVENT
    done[awaited[is_set]] = calls["called"][waiter[is_set]]
    markers = np.flatnonzero(trace.of_kind(Kind.MARKER, Kind.BARRIER))
    enqueued = moments(calls)
    order = np.argsort(enqueued, kind="stable") if trace.has_all_calls else np.arange(len(calls))
    by_queue = {queue: order[own] for queue, own in groups_of(calls["queue"][order]).items() if queue != NONE}
    takes = 0 if latencies is None else latencies[trace.on_device[markers]].T
    for _ in range(_LONGEST_CHAIN):
        before = _last_awaited(trace, done, by_queue)
        ready = (np.array([each[markers] for each in (enqueued, *before)]) + takes).max(axis=0)
        if (ready == done[markers]).all():
            break
        done[markers] = ready
    finishes_all = (trace.of_kind(Kind.FINISH) & (calls["queue"] == NONE))[order]
    before.in_queue[order[finishes_all]] = _running_latest(done[order])[finishes_all]
    return before


def _running_latest(times: Ints) -> Ints:
    """For each entry, the latest of those before it."""
    return np.append(NEVER, np.maximum.accumulate(times))[:-1]


def _last_awaited(trace: Trace, done: Ints, by_queue: dict[int, Ints]) -> Before:
    """`done` says when each call's event was complete, and `by_queue` has each queue's calls in order."""
    calls = trace.calls
    waiter, awaited = trace.wait_lists
    before = Before(np.full(len(calls), NEVER), np.full(len(calls), NEVER))
    same = (calls["queue"][waiter] == calls["queue"][awaited]) & (calls["queue"][waiter] != NONE)
    np.maximum.at(before.in_queue, waiter[same], done[awaited[same]])
    np.maximum.at(before.elsewhere, waiter[~same], done[awaited[~same]])
    for queue, rows in by_queue.items():
        kind = calls["kind"][rows]
        own = np.maximum(done[rows], before.elsewhere[rows])
        earlier = _running_latest(own)
        if trace.queues[queue].out_of_order:
            follows_all = np.isin(kind, (Kind.MARKER, Kind.BARRIER, Kind.FINISH)) & (calls["waits"][rows] == 0)
            barriers = np.where(kind == Kind.BARRIER, np.maximum(own, np.where(follows_all, earlier, NEVER)), NEVER)
            earlier = np.where(follows_all, earlier, _running_latest(barriers))
        before.in_queue[rows] = np.maximum(before.in_queue[rows], earlier)
    return before


def _issued(trace: Trace, before: Before) -> tuple[Ints, frozenset[int]]:
    """When each command was let go, and the queues that did that only on a flush.

    Those are the queues in which several commands had time to start before the next flush, and none ever did.
    """
    calls = trace.calls
    if not trace.has_all_calls:
        return np.where(calls["queued"] == NONE, NEVER, calls["queued"]), frozenset()
    enqueued = moments(calls)
    issued = enqueued.copy()
    waiting = set()
    flushes_any = calls["called"][trace.of_kind(Kind.WAIT, Kind.POLL)]
    flushes_own = trace.of_kind(Kind.FLUSH, Kind.FINISH) | (calls["flags"] & Flag.BLOCKING > 0)
    ran = has_run(calls)
    for queue, own in groups_of(calls["queue"]).items():
        flushes = np.sort(np.concatenate((flushes_any, enqueued[own[flushes_own[own]]], [-NEVER])))
        rows = own[ran[own]]
        flushed = flushes[np.searchsorted(flushes, enqueued[rows])]
        free = np.maximum.reduce([enqueued[rows], before.in_queue[rows], before.elsewhere[rows]])
        if (flushed - free > 10 * HELD_UP_NS).sum() >= 3 and (calls["submit"][rows] >= flushed - HELD_UP_NS).all():
            issued[rows] = flushed
            waiting.add(queue)
    return issued, frozenset(waiting)
