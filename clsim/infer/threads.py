"""Arranging the calls of several threads and processes as the steps of one host program.

Threads that run side by side and share no events become the branches of a `threads` step. Threads that do share
events become one sequence, in the order in which things happened, which can never deadlock.
"""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clsim.infer.handovers import with_handovers
from clsim.trace.calls import NONE, WAITS, Flag, Ints, Kind, blank_calls, groups_of, moments, set_wait_lists
from clsim.trace.trace import Trace

_MOST_BRANCHES = 256
_IN_ONE_SEQUENCE = (
    "The host's threads share events, take turns or are very many, so their calls are written as one sequence in the "
    "order in which they happened. On another device they may have come in another order."
)


class Arranged(NamedTuple):
    """A trace whose calls are in the order of the scenario's text, with two columns for them."""

    trace: Trace
    phase: Ints  # phases follow one another
    branch: Ints  # the branches of a phase run side by side; 0 where there is only one


def arrange(trace: Trace, guess: bool) -> Arranged:
    """A trace with one thread stays as it is. Without `guess`, threads never wait for each other outside OpenCL."""
    calls = trace.calls
    nothing = np.zeros(len(calls), np.int64)
    if (calls["thread"] == calls["thread"][0]).all():
        return Arranged(trace, nothing, nothing)
    phase, branch = _phases(trace)
    waiter, awaited = trace.wait_lists
    is_shared = (phase[awaited] == phase[waiter]) & (branch[awaited] != branch[waiter])
    if not 0 < branch.max() <= _MOST_BRANCHES or (calls["kind"][waiter[is_shared]] != Kind.RELEASE).any():
        trace = _in_one_sequence(trace)
        nothing = np.zeros(len(trace.calls), np.int64)
        return Arranged(replace(trace, notes=[*trace.notes, _IN_ONE_SEQUENCE]), nothing, nothing)
    order = np.lexsort((branch, phase))
    order = order[~np.isin(order, waiter[is_shared])]
    arranged = replace(trace, calls=calls[order]), phase[order], branch[order]
    return Arranged(*(with_handovers(*arranged) if guess else arranged))


def phases_of(phase: Ints, branch: Ints) -> list[list[range]]:
    """For each phase, the rows of each of its branches."""
    edges = np.flatnonzero(np.concatenate(([True], (np.diff(phase) != 0) | (np.diff(branch) != 0), [True]))).tolist()
    stretches = itertools.starmap(range, itertools.pairwise(edges))
    return [list(group) for _, group in itertools.groupby(stretches, lambda stretch: phase[stretch.start])]


def _phases(trace: Trace) -> tuple[Ints, Ints]:
    """For each call its phase, and its branch, which is 0 where no other thread runs beside it."""
    thread = trace.calls["thread"]
    moment = moments(trace.calls)
    first = np.full(thread.max() + 1, 2**62)
    last = np.zeros(thread.max() + 1, np.int64)
    np.minimum.at(first, thread, trace.calls["called"])
    np.maximum.at(last, thread, trace.calls["returned"])
    # The first thread usually starts and joins the others, so only theirs are the spans that make a phase. Each is
    # widened to take in the calls that the first thread is in as it begins and ends.
    own_moment = moment[thread == 0]
    own_returned = trace.calls["returned"][thread == 0]
    under_way = np.searchsorted(own_moment, first, side="right") - 1
    first = np.where(own_returned[under_way] > first, own_moment[under_way], first)
    last = np.maximum(last, own_returned[np.searchsorted(own_moment, last, side="right") - 1])
    spans: list[list[int]] = []
    for since, until in sorted(zip(first[1:].tolist(), last[1:].tolist(), strict=True)):
        if spans and since <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], until)
        else:
            spans.append([since, until])
    changes = np.zeros(len(thread) + 1, np.int64)
    branch = np.zeros(len(thread), np.int64)
    branches = done = 0
    for since, until in spans:
        start = max(int(np.searchsorted(moment, since)), done)
        stop = np.searchsorted(moment, until, side="right")
        present, index = np.unique(thread[start:stop], return_inverse=True)
        if len(present) > 1:
            branch[start:stop] = branches + 1 + index
            branches += len(present)
            changes[start] = changes[stop] = 1
            done = int(stop)
    return np.cumsum(changes[:-1]), branch


def _in_one_sequence(trace: Trace) -> Trace:
    """Each wait moves to the moment when it ended, so that it holds up nothing that another thread did meanwhile."""
    calls = trace.calls
    moment = moments(calls)
    is_overtaken = np.append(moment[1:], 2**62) < calls["returned"]
    waiters, lists = ([each] for each in trace.wait_lists)

    # A blocking transfer becomes a transfer and a wait for it.
    blocking = np.flatnonzero(is_overtaken & (calls["flags"] & Flag.BLOCKING > 0))
    waits = blank_calls(len(blocking), kind=Kind.WAIT, called=moment[blocking], returned=calls["returned"][blocking])
    waits["thread"] = calls["thread"][blocking]
    waiters.append(len(calls) + np.arange(len(blocking)))
    lists.append(blocking)
    calls = np.concatenate((calls, waits))
    calls["returned"][blocking] = moment[blocking]
    calls["flags"][blocking] ^= np.uint16(Flag.BLOCKING)

    # clFinish does not wait for what other threads enqueue meanwhile, so it becomes a wait for what came before it.
    finishes = np.flatnonzero(is_overtaken & trace.of_kind(Kind.FINISH))
    for queue, own in groups_of(np.where(trace.is_command, trace.calls["queue"], NONE)).items():
        latest = np.maximum.accumulate(calls["complete"][own])
        for row in finishes[np.isin(calls["queue"][finishes], (queue, NONE)) & (queue != NONE)].tolist():
            stop = int(np.searchsorted(own, row))
            start = np.searchsorted(latest, calls["called"][row]) if trace.queues[queue].out_of_order else stop
            lists.append(own[max(min(start, stop - 1), 0) : stop])
            waiters.append(np.full(len(lists[-1]), row))
    calls["kind"][finishes] = Kind.WAIT
    calls["queue"][finishes] = NONE

    waited = set_wait_lists(calls, np.concatenate(waiters), calls["id"][np.concatenate(lists)])
    only_waits = np.isin(calls["kind"], WAITS)
    order = np.argsort(np.where(only_waits, calls["returned"], moments(calls)), kind="stable")
    return replace(trace, calls=calls[order], waited=waited)
