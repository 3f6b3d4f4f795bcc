"""The host's side of a trace: its enqueues, what it waited for between them, and how long it worked."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clsim.infer.causes import Causes
from clsim.infer.host_waits import Wait, guessed_waits, recorded_waits, waits_in_enqueues
from clsim.infer.queues import NEVER, Queues
from clsim.infer.threads import AFTER, BEFORE, Branch, find_branches
from clsim.trace.trace import UNKNOWN, Blocked, Column, Flags, Trace

#: What a call does: enqueue its command, wait for it, wait for everything, or nothing but end the host's work.
ENQUEUE, WAIT, FINISH, RETURN = range(4)
#: The host's clock and a device's may differ by this much.
_SKEW_NS = 50_000


@dataclass(frozen=True)
class Calls:
    """The host's calls in order, branch by branch."""

    action: Column
    row: Column  # of the command in the trace; for FINISH, of the one that ended last
    branch: Column  # BEFORE, the number of one of the threads that then run side by side, or AFTER
    time: Column  # when the host makes the call in the trace
    resumed: Column  # when it goes on
    gap: Column  # how long it works before the call

    @functools.cached_property
    def enqueued(self) -> Column:
        """The trace's rows, in the order of their enqueues."""
        rows: Column = self.row[self.action == ENQUEUE]
        return rows

    @property
    def stretches(self) -> dict[int, range]:
        """Where each branch's calls are."""
        branches, first = np.unique(self.branch, return_index=True)
        return dict(
            zip(branches.tolist(), map(range, first.tolist(), [*first[1:].tolist(), len(self.row)]), strict=True)
        )

    def chosen(self, keep: Flags) -> Calls:
        """These calls alone. The host's work before the others passes to the next call of its branch that is kept."""
        gap = np.diff(np.cumsum(self.gap)[keep], prepend=0)
        columns = (self.action, self.row, self.branch, self.time, self.resumed)
        return _starting_branches(Calls(*[*(column[keep] for column in columns), gap]))

    def ending_with(self, action: int, row: int, gap: int) -> Calls:
        """With one more call, which comes after all threads have ended."""
        time = self.resumed.max() + gap
        added = (action, row, AFTER if self.branch.any() else BEFORE, time, time, gap)
        columns = (self.action, self.row, self.branch, self.time, self.resumed, self.gap)
        return Calls(*map(np.append, columns, added))


class Host(NamedTuple):
    calls: Calls
    delay: Column  # each command's, less what became the host's time
    blocked_enqueues: int  # enqueue calls that waited for an earlier command
    guessed_waits: int


class _Sequence(NamedTuple):
    action: Column
    row: Column
    time: Column
    blocked_enqueues: int
    guessed_waits: int

    def chosen(self, keep: Flags) -> _Sequence:
        return self._replace(action=self.action[keep], row=self.row[keep], time=self.time[keep])


def find_host(trace: Trace, queues: Queues, causes: Causes, guess: bool) -> Host:
    """The calls with which a replay enqueues each command when the trace did, if each ends when it did."""
    whole = _sequence(trace, queues, causes, trace.blocked, guess)
    branches = find_branches(trace, queues, causes)
    parts = _side_by_side(trace, queues, causes, whole, branches) if branches else {BEFORE: whole}
    branch = np.repeat(list(parts), [len(part.row) for part in parts.values()])
    action, row, time = np.concatenate([[part.action, part.row, part.time] for part in parts.values()], axis=1)
    resumed = np.maximum(time, np.where(action == ENQUEUE, NEVER, queues.end[row]))
    resumed = np.concatenate([np.maximum.accumulate(resumed[branch == number]) for number in parts])
    gap = np.maximum(time - np.roll(resumed, 1), 0)
    calls = _starting_branches(Calls(action, row, branch, time, resumed, gap))
    delay = causes.delay.copy()
    rows = calls.enqueued
    delay[rows] -= np.clip(time[action == ENQUEUE] - causes.bound_at[rows], 0, delay[rows])
    return Host(calls, delay, whole.blocked_enqueues, whole.guessed_waits)


def _starting_branches(calls: Calls) -> Calls:
    """Threads start together when the calls before them are over, and the calls after them when all have ended."""
    gap = calls.gap.copy()
    for branch, stretch in calls.stretches.items():
        earlier = calls.resumed[calls.branch < (AFTER if branch == AFTER else min(branch, BEFORE + 1))]
        gap[stretch.start] = max(calls.time[stretch.start] - (earlier.max() if len(earlier) else calls.time.min()), 0)
    return replace(calls, gap=gap)


def _side_by_side(
    trace: Trace, queues: Queues, causes: Causes, whole: _Sequence, branches: list[Branch]
) -> dict[int, _Sequence]:
    """The calls before the branches, those of each, and those after them."""
    since = branches[0].since
    until = branches[0].until
    branch_of = np.where(causes.queued < since, BEFORE, AFTER)
    for number, branch in enumerate(branches, 1):
        branch_of[branch.rows] = number
    is_enqueue = whole.action == ENQUEUE
    parts = {BEFORE: whole.chosen(np.where(is_enqueue, branch_of[whole.row] == BEFORE, whole.time < since))}
    for number, branch in enumerate(branches, 1):
        rows = queues.rows[np.isin(branch_of[queues.rows], (BEFORE, number))]
        own = _sequence(trace, replace(queues, rows=rows), causes, branch.blocked, guess=False)
        parts[number] = own.chosen((branch_of[own.row] == number) | ((own.action != ENQUEUE) & (own.time >= since)))
    parts[AFTER] = whole.chosen(np.where(is_enqueue, branch_of[whole.row] == AFTER, whole.time > until))
    return parts


def _sequence(trace: Trace, queues: Queues, causes: Causes, blocked: list[Blocked] | None, guess: bool) -> _Sequence:
    """The enqueues of the commands in `queues.rows`, and the waits between them, as the calls of one thread."""
    rows = queues.rows[np.argsort(causes.queued[queues.rows], kind="stable")]
    queued = causes.queued[rows]
    within = waits_in_enqueues(trace, queues, rows, queued)
    # A call that was blocked before it could enqueue did so only afterwards.
    before = [wait for wait in within if wait.is_before]
    for wait in before:
        queued[wait.position] = max(queued[wait.position], queues.end[wait.row])
    queued = np.minimum(np.maximum.accumulate(queued), np.minimum.accumulate(queues.start[rows][::-1])[::-1])
    guessed = guessed_waits(trace, queues, rows, queued, causes.is_timed[rows]) if blocked is None and guess else []
    recorded = recorded_waits(trace, queues, rows, queued, blocked or [])
    waits = _needed(sorted(within + recorded + guessed), queues, rows, queued)

    position, since, awaited, is_finish, _ = np.array(waits, dtype=np.int64).reshape(-1, len(Wait._fields)).T
    action = np.insert(np.full(len(rows), ENQUEUE), position, np.where(is_finish, FINISH, WAIT))
    time = np.minimum.accumulate(np.insert(queued, position, since)[::-1])[::-1]
    # Time on the way to the device holds up no later command, as a delay would, so it counts as the host's.
    enqueues = np.flatnonzero(action == ENQUEUE)[1:]
    wanted = (causes.queued + causes.slack * ~trace.in_graph)[rows[1:]]
    time[enqueues] = np.clip(wanted, time[enqueues], np.append(time, -NEVER)[enqueues + 1])
    return _Sequence(action, np.insert(rows, position, awaited), time, len(before), len(guessed))


def _needed(waits: list[Wait], queues: Queues, rows: Column, queued: Column) -> list[Wait]:
    """Without the waits that earlier ones imply, and those during which another thread went on enqueuing."""
    position = np.full(len(queues.end), UNKNOWN)
    position[rows] = np.arange(len(rows))
    finished = 0  # the host has waited for all commands before this position
    waited: dict[int, int] = {}  # and in each queue for all up to this one
    needed = []
    for wait in waits:
        own = int(position[wait.row])
        queue = int(queues.queue[wait.row])
        if wait.position < len(rows) and queues.end[wait.row] > queued[wait.position] + _SKEW_NS:
            continue
        if wait.is_finish and wait.position > finished:
            finished = wait.position
            needed.append(wait)
        elif not wait.is_finish and max(finished, waited.get(queue, UNKNOWN) + 1) <= own < wait.position:
            waited[queue] = own
            needed.append(wait)
    return needed
