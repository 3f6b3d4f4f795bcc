"""The critical path as far as stamps alone show it. It serves measured runs too, and is cheap enough for every run.

`critical_path.py` knows the true cause of every wait, but needs a simulation with detail. Here a command that was held
up is taken to have waited for whatever ended last before it started.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clsim.timeline.commands import Column

#: A launch that takes this many times as long as the run's quickest was held up.
_HELD_UP = 1.25
#: Past this many ns since anything ended, a command that starts beside a running one was waiting for its units.
_LONGEST_LATENCY = 50_000
_NOTHING = -1


class Stamps(NamedTuple):
    """The commands that ran. `parent` is a row, or -1 for the host.

    Before `arrived`, where it is given, the thread that enqueued a command was waiting for its request to arrive.
    """

    queued: Column
    start: Column
    end: Column
    parent: Column
    arrived: Column | None = None


class Path(NamedTuple):
    """The commands of the path, in order. Each `entered` it when the one before `left` it."""

    rows: Column
    entered: Column
    left: Column
    #: Whether the host held it back, until its QUEUED.
    waited_for_host: Column
    #: How long the path waited for a request before the first command entered.
    arrival_ns: int


def estimate_path(stamps: Stamps, woken: Column | None) -> Path:
    """`woken` has the moments at which a wait of the host ended, in order. None leaves them to be inferred."""
    queued, start, end, parent, arrived = stamps
    if not len(start):
        return Path(start, start, start, start > 0, 0)
    origin = queued.min()
    by_end = np.flatnonzero(end > start)
    by_end = by_end[end[by_end].argsort(kind="stable")]
    ends = np.append(origin - 1, end[by_end])
    enders = np.append(_NOTHING, by_end)

    def last_end(times: Column) -> tuple[Column, Column]:
        found = ends.searchsorted(times, "right").clip(1) - 1
        return enders[found], ends[found]

    is_host = parent == _NOTHING
    before, since = last_end(start)
    is_held = (since > queued) & ~(is_host & (start - queued <= _HELD_UP * (start - queued)[is_host].min()))
    waker, woke = last_end(_last_woken(stamps, woken))
    floor = origin if arrived is None else arrived
    by_host = np.where(woke >= floor, waker, _NOTHING), np.maximum(woke, floor)
    before = np.where(is_held, before, np.where(is_host, by_host[0], parent))
    entered = np.where(is_held, since, np.where(is_host, by_host[1], queued))
    beside = _running_at_start(stamps)
    is_crowded = (beside != _NOTHING) & (start - np.maximum(since, queued) > _LONGEST_LATENCY)
    before = np.where(is_crowded, beside, before)
    # A child that is held up on a busy device waits for the others' work, and for no latency of its own.
    entered = np.where(is_crowded | (is_held & ~is_host & (beside != _NOTHING)), start, entered)

    rows = _chain(before.tolist(), int(end.argmax()))
    left = np.append(entered[rows[1:]], end[rows[-1]])
    waited_for_host = (is_host & ~is_held & ~is_crowded)[rows]
    return Path(rows, entered[rows], left, waited_for_host, int(entered[rows[0]] - origin))


def _last_woken(stamps: Stamps, woken: Column | None) -> Column:
    """For each command, when the host last woke before its QUEUED.

    Where no waits are known, the host is taken to have waited whenever it enqueued to an idle device.
    """
    if woken is None:
        order = stamps.queued.argsort(kind="stable")
        queued = stamps.queued[order]
        woken = queued[1:][np.maximum.accumulate(stamps.end[order])[:-1] <= queued[1:]]
    moments = np.append(stamps.queued.min() - 1, woken[woken >= stamps.queued.min()])
    return moments[moments.searchsorted(stamps.queued, "right") - 1]


def _running_at_start(stamps: Stamps) -> Column:
    """For each command, the one that started earlier and runs on for longest, if any still runs."""
    order = stamps.start.argsort(kind="stable")
    ends = stamps.end[order]
    latest = np.maximum.accumulate(ends)
    leader = order[np.maximum.accumulate(np.where(ends == latest, np.arange(len(ends)), 0))]
    earlier = stamps.start[order].searchsorted(stamps.start) - 1
    return np.where((earlier >= 0) & (latest[earlier] > stamps.start), leader[earlier], _NOTHING)


def _chain(before: list[int], last: int) -> Column:
    rows = []
    while last != _NOTHING:
        rows.append(last)
        before[last], last = _NOTHING, before[last]  # stamps that contradict each other must not make it circle
    return np.array(rows[::-1])
