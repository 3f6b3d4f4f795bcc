"""Inferring the calls that a profiler lacks: when each command was enqueued, and what the host waited for between."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from clsim.infer.causes import Causes
from clsim.infer.host_waits import Wait, guessed_waits, recorded_waits, waits_in_enqueues
from clsim.infer.timeline import Timeline
from clsim.trace.calls import NONE, Flag, Ints, Kind, blank_calls, by_first_appearance, groups_of, set_wait_lists
from clsim.trace.trace import Trace

#: The host's clock and a device's may differ by this much.
_SKEW_NS = 50_000


def with_all_calls(trace: Trace, timeline: Timeline, causes: Causes, guess: bool) -> Trace:
    """The trace as the recorder would have written it: with these calls, a replay enqueues each command on time.

    Its first calls must be the timeline's commands.
    """
    rows = np.argsort(causes.queued, kind="stable")
    queued = causes.queued[rows]
    within, is_blocking = waits_in_enqueues(trace, timeline, rows, queued)
    # A call that was blocked before it could enqueue did so only afterwards.
    blocked = [wait for wait in within if wait.is_before]
    for wait in blocked:
        queued[wait.position] = max(queued[wait.position], timeline.complete[wait.row])
    queued = np.minimum(np.maximum.accumulate(queued), np.minimum.accumulate(timeline.start[rows][::-1])[::-1])
    guessed = (
        guessed_waits(timeline, rows, queued, causes.is_timed[rows]) if guess and not trace.has_waiting_calls else []
    )
    thread = trace.calls["thread"][rows]
    waits = _needed(
        sorted(within + recorded_waits(trace, timeline, rows, queued) + guessed), timeline, rows, queued, thread
    )

    # The waits of one call make one row.
    table = np.array(waits, dtype=np.int64).reshape(-1, len(Wait._fields))
    position, since, awaited, own_thread, is_finish, _ = table.T
    is_first = np.ones(len(table), bool)
    is_first[1:] = np.diff(table[:, [0, 1, 3, 4]], axis=0).any(axis=1)
    call = np.cumsum(is_first) - 1
    wait_rows = position[is_first] + np.arange(is_first.sum())
    source = np.insert(rows, position[is_first], 0)
    calls = trace.calls[source]
    is_wait = np.zeros(len(calls), bool)
    is_wait[wait_rows] = True
    kind = np.where(is_finish, Kind.FINISH, Kind.WAIT)
    calls[wait_rows] = blank_calls(len(wait_rows), kind=kind[is_first], thread=own_thread[is_first])
    place = np.empty(len(rows), np.int64)  # of each command among the new calls
    place[rows] = np.flatnonzero(~is_wait)

    time = np.minimum.accumulate(np.insert(queued, position[is_first], since[is_first])[::-1])[::-1]
    calls["called"] = calls["returned"] = time
    calls["queued"] = np.where(is_wait, NONE, time)
    np.maximum.at(calls["returned"], wait_rows[call], timeline.complete[awaited])
    blocking = place[rows[is_blocking]]
    calls["flags"][blocking] |= np.uint16(Flag.BLOCKING)
    calls["returned"][blocking] = np.maximum(time, calls["complete"])[blocking]
    calls["thread"] = by_first_appearance(calls["thread"])[1]

    pairs = np.concatenate((np.transpose(trace.wait_lists), np.array(causes.guessed, np.int64).reshape(-1, 2)))
    pairs = pairs[pairs[:, 0] < len(rows)]
    waiter = np.concatenate((place[pairs[:, 0]], wait_rows[call][is_finish == 0]))
    waited = set_wait_lists(calls, waiter, trace.calls["id"][np.concatenate((pairs[:, 1], awaited[is_finish == 0]))])
    notes = [*trace.notes, *_notes(trace, timeline, causes, len(blocked), len(guessed), guess)]
    return replace(trace, calls=calls, waited=waited, has_all_calls=True, notes=notes)


def _needed(waits: list[Wait], timeline: Timeline, rows: Ints, queued: Ints, thread: Ints) -> list[Wait]:
    """Without the waits that earlier ones of their thread imply, and those that it cannot have made."""
    position = np.empty(len(rows), np.int64)
    position[rows] = np.arange(len(rows))
    by_thread = groups_of(thread)
    finished: dict[int, int] = {}  # each thread has waited for all commands before this position
    waited: dict[tuple[int, int], int] = {}  # and in each queue for all up to this one
    needed = []
    for wait in waits:
        own = int(position[wait.row])
        key = wait.thread, int(timeline.queue[wait.row])
        enqueues = by_thread.get(wait.thread, rows[:0])
        following = enqueues[np.searchsorted(enqueues, wait.position) :][:1]
        if len(following) and timeline.complete[wait.row] > queued[following[0]] + _SKEW_NS:
            continue
        if wait.is_finish and wait.position > finished.get(wait.thread, 0):
            finished[wait.thread] = wait.position
            needed.append(wait)
        elif not wait.is_finish and max(finished.get(wait.thread, 0), waited.get(key, NONE) + 1) <= own < wait.position:
            waited[key] = own
            needed.append(wait)
    return needed


def _notes(trace: Trace, timeline: Timeline, causes: Causes, blocked: int, guessed: int, guess: bool) -> list[str]:
    if not trace.has_clock:
        return ["The trace holds durations only, so the commands run back to back on one queue."]
    notes = []
    if not timeline.is_known.all():
        waiting = "that started just after another's END is taken to have been waiting, and any other " if guess else ""
        notes.append(f"QUEUED is not recorded. A command {waiting}is taken to have been enqueued as it started.")
    if not trace.has_wait_lists and len(trace.queues) > 1:
        notes.append("Wait lists are not recorded, so a dependency that held no command back is missing.")
    if waiters := len({waiter for waiter, _ in causes.guessed}):
        notes.append(
            f"Commands that are assumed to wait for another queue, since they started as it ended: {waiters:,}."
        )
    if blocked:
        notes.append(f"Enqueue calls that were blocked until an earlier command ended: {blocked:,}.")
    if guessed:
        notes.append(
            "The host's calls are not recorded. Pauses in which it is assumed to have waited for the device, and not "
            f"to have worked: {guessed:,}."
        )
    if not guess:
        notes.append("Guesses are off: a wait that is not recorded is a fixed time, whatever changes around it.")
    return notes
