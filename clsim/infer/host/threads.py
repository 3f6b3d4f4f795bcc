"""Arranging the calls of several threads and processes as the steps of one host program.

Threads that run side by side and share no events become the branches of a `threads` step. Threads that do share
events become one sequence, in the order in which things happened, which can never deadlock.
"""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clsim.readers.recording.calls import NONE, STAMPS, Ints, Run, moments
from clsim.readers.recording.rows import Flag, Kind

_MOST_BRANCHES = 256
IN_ONE_SEQUENCE = (
    "The host's threads share events, or are very many, so their calls are written as one sequence in the order in "
    "which they happened. On another device they may have come in another order."
)


class Arranged(NamedTuple):
    """A run whose calls are in the order of the scenario's text.

    `phases` follow one another. Each is a list of stretches of calls that run side by side, usually just one.
    """

    run: Run
    phases: list[list[range]]

    @property
    def stretches(self) -> list[range]:
        """The stretches of all phases, in the order of the scenario's text."""
        return [stretch for phase in self.phases for stretch in phase]


def arrange(run: Run) -> Arranged:
    """Put a run's calls in the order of the scenario's text. A run with one thread stays as it is."""
    everything = [[range(len(run.calls))]]
    if not run.calls["thread"].any():
        return Arranged(run, everything)
    phase, branch = _phases(run)
    if not branch.any():
        return Arranged(run, everything)
    waiter, awaited = run.wait_lists
    is_shared = (branch[awaited] > 0) & (branch[awaited] != branch[waiter])
    if is_shared.any() or branch.max() > _MOST_BRANCHES:
        run = _in_one_sequence(run)
        return Arranged(replace(run, notes=[*run.notes, IN_ONE_SEQUENCE]), [[range(len(run.calls))]])
    order = np.lexsort((branch, phase))
    phase = phase[order]
    branch = branch[order]
    edges = np.flatnonzero(np.concatenate(([True], (np.diff(phase) != 0) | (np.diff(branch) != 0), [True]))).tolist()
    stretches = itertools.starmap(range, itertools.pairwise(edges))
    phases = [list(group) for _, group in itertools.groupby(stretches, lambda stretch: phase[stretch.start])]
    return Arranged(replace(run, calls=run.calls[order]), phases)


def _phases(run: Run) -> tuple[Ints, Ints]:
    """For each call its phase, and its branch, which is 0 where no other thread runs beside it."""
    thread = run.calls["thread"]
    moment = moments(run.calls)
    first = np.full(thread.max() + 1, 2**62)
    last = np.zeros(thread.max() + 1, np.int64)
    np.minimum.at(first, thread, run.calls["called"])
    np.maximum.at(last, thread, run.calls["returned"])
    # The first thread usually starts and joins the others, so only theirs are the spans that make a phase. Each is
    # widened to take in the calls that the first thread is in as it begins and ends.
    own_moment = moment[thread == 0]
    own_returned = run.calls["returned"][thread == 0]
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


def _in_one_sequence(run: Run) -> Run:
    """Each wait moves to the moment when it ended, so that it holds up nothing that another thread did meanwhile."""
    calls = run.calls.copy()
    pools = [run.waited]
    moment = moments(calls)
    is_overtaken = np.append(moment[1:], 2**62) < calls["returned"]

    # A blocking transfer becomes a transfer and a wait for it.
    blocking = np.flatnonzero(is_overtaken & (calls["flags"] & Flag.BLOCKING > 0))
    waits = calls[blocking]
    pools.append(waits["id"].copy())
    waits["first_wait"] = len(run.waited) + np.arange(len(blocking))
    for name, value in {"id": 0, "kind": Kind.WAIT, "flags": 0, "waits": 1, "queue": NONE, "recording": 0}.items():
        waits[name] = value
    for stamp in STAMPS:
        waits[stamp] = NONE
    waits["called"] = calls["returned"][blocking] = moment[blocking]
    calls["flags"][blocking] ^= np.uint8(Flag.BLOCKING)

    # clFinish does not wait for what other threads enqueue meanwhile, so it becomes a wait for what came before it.
    size = len(run.waited) + len(blocking)
    for number, queue in enumerate(run.objects.queues):
        commands = np.flatnonzero(run.is_command & (calls["queue"] == number))
        latest = np.maximum.accumulate(calls["complete"][commands])
        for row in np.flatnonzero(is_overtaken & (calls["kind"] == Kind.FINISH) & (calls["queue"] == number)).tolist():
            stop = int(np.searchsorted(commands, row))
            start = np.searchsorted(latest, calls["called"][row]) if queue.out_of_order else stop
            pools.append(calls["id"][commands[max(min(start, stop - 1), 0) : stop]])
            calls[["kind", "queue", "first_wait", "waits"]][row] = Kind.WAIT, NONE, size, len(pools[-1])
            size += len(pools[-1])

    calls = np.concatenate((calls, waits))
    only_waits = np.isin(calls["kind"], (Kind.WAIT, Kind.POLL, Kind.CALLBACK, Kind.FINISH))
    calls = calls[np.argsort(np.where(only_waits, calls["returned"], moments(calls)), kind="stable")]
    return replace(run, calls=calls, waited=np.concatenate(pools))
