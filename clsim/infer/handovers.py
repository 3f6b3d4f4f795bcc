"""Threads that wait for each other outside OpenCL, as on a lock or a queue of work.

No call shows that. But such a thread's pauses end just after a call of the other, more often than chance allows.
Each of those pauses becomes a wait for a user event that the other thread sets.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clsim.infer.timeline import find_before
from clsim.trace.calls import WAITS, Ints, Kind, Table, blank_calls, groups_of, new_ids
from clsim.trace.trace import Trace

#: A shorter pause is the thread's own work.
_SHORTEST_PAUSE_NS = 100_000
#: A pause whose end is this likely by chance stays its thread's own time, and none counts as less likely than that.
_MOST_CHANCE = 0.5
_LEAST_CHANCE = 0.01


def with_handovers(trace: Trace, phase: Ints, branch: Ints) -> tuple[Trace, Ints, Ints]:
    """The calls, their phases and their branches, with a user event for each handover. They are sorted by those."""
    calls = trace.calls
    awaited = np.maximum(*find_before(trace)).clip(calls["called"], calls["returned"])
    free = np.where(trace.of_kind(*WAITS), awaited, calls["returned"])
    found = [pair for rows in groups_of(phase).values() for pair in _handovers(calls, free, rows, branch[rows])]
    if not found:
        return trace, phase, branch
    giver, taker, since = np.array(sorted(found)).T
    count = len(found)
    ids = new_ids(calls, trace.waited, count)
    lists = {"first_wait": len(trace.waited) + np.arange(count), "waits": 1}
    first = calls["called"].min()
    given = calls["returned"][giver]
    added = (
        blank_calls(count, kind=Kind.CREATE_USER_EVENT, id=ids, called=first, returned=first),
        blank_calls(count, kind=Kind.SET_USER_EVENT, called=given, returned=given, **lists),
        blank_calls(count, kind=Kind.WAIT, called=since, returned=given, **lists),
    )
    # The events are made before all else, set after the giver's call, and waited for before the taker's.
    beside = np.concatenate((np.arange(len(calls)), np.zeros(count, np.int64), giver, taker))
    order = np.lexsort((np.repeat([2, 0, 3, 1], [len(calls), count, count, count]), beside))
    calls = np.concatenate((calls, *added))[order]
    calls["thread"] = trace.calls["thread"][beside[order]]
    phase = phase[beside[order]] + 1
    branch = branch[beside[order]]
    phase[:count] = branch[:count] = 0
    note = (
        f"In {count:,} pause(s) a thread is assumed to have waited for another, since it went on just after that "
        "one's call. Each is a wait for a user event. --no-guesses keeps them as the host's own time."
    )
    waited = np.append(trace.waited, ids.astype(np.uint32))
    return replace(trace, calls=calls, waited=waited, notes=[*trace.notes, note]), phase, branch


def _handovers(calls: Table, free: Ints, rows: Ints, branch: Ints) -> list[tuple[int, int, int]]:
    """For the calls of one phase: the row that gave, the row that took, and when the taker's pause began.

    `free` says when each call had nothing more to wait for.
    """
    called = calls["called"]
    found = []
    for number, positions in groups_of(branch).items() if branch.any() else ():
        own = rows[positions]
        others = rows[branch != number]
        others = others[np.argsort(calls["returned"][others], kind="stable")]
        ends = calls["returned"][others]
        since = np.append(called[rows].min(), free[own[:-1]])
        pauses = []
        chances = []
        for k in np.flatnonzero(called[own] - since > _SHORTEST_PAUSE_NS).tolist():
            first, stop = np.searchsorted(ends, (since[k], called[own[k]]), side="right")
            if first < stop:
                # The share of the pause that lies as soon after another thread's call as its end does.
                gaps = np.diff(ends[first:stop], append=called[own[k]])
                chances.append(np.minimum(gaps, gaps[-1]).sum() / (called[own[k]] - since[k]))
                pauses.append((int(others[stop - 1]), int(own[k]), int(since[k])))
        # On busy cores any thread wakes late from a wait, as another's call frees one. That is no evidence.
        takers = np.array([taker for _, taker, _ in pauses], np.int64)
        is_between = (takers == own[0]) | (called[takers] - calls["returned"][takers - 1] > _SHORTEST_PAUSE_NS)
        if is_between.any() and _are_too_small(np.array(chances)[is_between]):
            found += [pause for pause, chance in zip(pauses, chances, strict=True) if chance <= _MOST_CHANCE]
    return found


def _are_too_small(chances: NDArray[np.float64]) -> bool:
    """Fisher's test. By chance, each of these terms has mean and variance 1. One pause needs a chance below 0.1."""
    count = len(chances)
    return bool(-np.log(chances.clip(_LEAST_CHANCE)).sum() >= max(count - 1 + 2.3 * count**0.5, 1.5 * count))
