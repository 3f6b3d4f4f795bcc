"""The host's side of a trace: its enqueues, what it waited for between them, and how long it worked."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clsim.traces.importing.causes import Causes
from clsim.traces.importing.host_waits import Wait, guessed_waits, recorded_waits, waits_in_enqueues
from clsim.traces.importing.queues import NEVER, Queues
from clsim.traces.trace import UNKNOWN, Column, Flags, Trace

#: What a call does: enqueue its command, wait for it, wait for everything, or nothing but end the host's work.
ENQUEUE, WAIT, FINISH, RETURN = range(4)
#: The host's clock and a device's may differ by this much.
_SKEW_NS = 50_000


@dataclass(frozen=True)
class Calls:
    """The host's calls, in order."""

    action: Column
    row: Column  # of the command in the trace; for FINISH, of the one that ended last
    gap: Column  # how long the host works before the call
    time: Column  # when it makes the call in the trace
    resumed: Column  # when it goes on

    def chosen(self, keep: Flags) -> Calls:
        """These calls alone. The host's work before the others passes to the next that is kept, except at the start."""
        worked = np.cumsum(self.gap)[keep]
        gap = np.diff(worked, prepend=worked[:1])
        return Calls(self.action[keep], self.row[keep], gap, self.time[keep], self.resumed[keep])

    @functools.cached_property
    def enqueued(self) -> Column:
        """The trace's rows, in the order of their enqueues."""
        rows: Column = self.row[self.action == ENQUEUE]
        return rows


class Host(NamedTuple):
    calls: Calls
    delay: Column  # each command's, less what became the host's time
    blocked_enqueues: int  # enqueue calls that waited for an earlier command
    guessed_waits: int


def find_host(trace: Trace, queues: Queues, causes: Causes, guess: bool) -> Host:
    """The calls with which a replay enqueues each command when the trace did, if each ends when it did."""
    rows = queues.rows[np.argsort(causes.queued[queues.rows], kind="stable")]
    queued = causes.queued[rows]
    within = waits_in_enqueues(trace, queues, rows, queued)
    # A call that was blocked before it could enqueue did so only afterwards.
    before = [wait for wait in within if wait.is_before]
    for wait in before:
        queued[wait.position] = max(queued[wait.position], queues.end[wait.row])
    queued = np.minimum(np.maximum.accumulate(queued), np.minimum.accumulate(queues.start[rows][::-1])[::-1])
    waits = within + recorded_waits(trace, queues, rows, queued)
    guessed = []
    if trace.blocked is None and guess:
        guessed = guessed_waits(queues, rows, queued, causes.is_timed[rows])
    waits = _needed(sorted(waits + guessed), queues, rows, queued)

    position, since, awaited, is_finish, _ = np.array(waits, dtype=np.int64).reshape(-1, len(Wait._fields)).T
    action = np.insert(np.full(len(rows), ENQUEUE), position, np.where(is_finish, FINISH, WAIT))
    row = np.insert(rows, position, awaited)
    time = np.insert(queued, position, since)
    time = np.minimum.accumulate(time[::-1])[::-1]

    # Time on the way to the device holds up no later command, as a delay would, so it counts as the host's.
    moved = np.zeros_like(causes.delay)
    moved[rows] = queued - causes.queued[rows]
    enqueues = np.flatnonzero(action == ENQUEUE)[1:]
    room = np.diff(time, append=-NEVER)[enqueues]
    shift = np.clip(causes.slack[rows[1:]] - moved[rows[1:]], 0, room)
    time[enqueues] += shift
    moved[rows[1:]] += shift
    delay = causes.delay - np.clip(causes.queued + moved - causes.bound_at, 0, causes.delay)

    resumed = np.maximum.accumulate(np.maximum(time, np.where(action == ENQUEUE, NEVER, queues.end[row])))
    gap = np.maximum(time - np.concatenate((time[:1], resumed[:-1])), 0)
    return Host(Calls(action, row, gap, time, resumed), delay, len(before), len(guessed))


def _needed(waits: list[Wait], queues: Queues, rows: Column, queued: Column) -> list[Wait]:
    """Without the waits that earlier ones imply, and those during which another thread went on enqueuing."""
    position = np.full(len(queues.end), UNKNOWN)
    position[rows] = np.arange(len(rows))
    finished = 0  # the host has waited for all commands before this position
    waited: dict[int, int] = {}  # and in each queue for all up to this one
    needed = []
    for wait in waits:
        own, queue = int(position[wait.row]), int(queues.queue[wait.row])
        if wait.position < len(rows) and queues.end[wait.row] > queued[wait.position] + _SKEW_NS:
            continue
        if wait.is_finish and wait.position > finished:
            finished = wait.position
            needed.append(wait)
        elif not wait.is_finish and max(finished, waited.get(queue, UNKNOWN) + 1) <= own < wait.position:
            waited[queue] = own
            needed.append(wait)
    return needed
