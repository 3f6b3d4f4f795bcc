"""The in-order queues that a profiler's commands replay in, where it records neither barriers nor all wait lists."""

from __future__ import annotations

import bisect
from collections import Counter
from dataclasses import replace

import numpy as np

from clsim.infer.timeline import OVERLAP_NS, previous_of
from clsim.trace.calls import NONE, Ints, Kind, Table, set_wait_lists
from clsim.trace.trace import Trace

_MOST_WARNINGS = 3


def in_order(trace: Trace) -> tuple[Trace, list[str]]:
    """The trace, in which a queue whose commands overlap is as many in-order ones as that needs, and warnings."""
    count = int(trace.is_command.sum())
    by_start = np.lexsort([trace.calls[name][:count] for name in ("detail", "queued", "start")])
    calls = trace.calls[np.append(by_start, np.arange(count, len(trace.calls)))]
    commands = calls[:count]
    notes = _delay_early_starts(trace, commands)
    lanes, start, sources = _lanes(commands["queue"], commands["start"], commands["complete"] - commands["start"])
    later = np.array(start) - commands["start"]
    for stamp in ("start", "end", "complete"):
        commands[stamp] += later
    commands["queue"] = lanes
    first_lane = {source: lane for lane, source in reversed(list(enumerate(sources)))}
    calls["queue"][count:] = [first_lane.get(queue, NONE) for queue in calls["queue"][count:].tolist()]
    if later.any() or notes:
        commands[:] = commands[np.argsort(commands["start"], kind="stable")]

    if not all(queue.name for queue in trace.queues):
        notes.append("Queues are not recorded, so as few in-order ones are used as the overlaps allow.")
    elif len(sources) > len(set(sources)) or any(queue.out_of_order for queue in trace.queues):
        notes.append("A queue whose commands ran out of order became as many in-order ones as that needs.")
    queues = [trace.queues[source]._replace(out_of_order=False) for source in sources]
    ordered = replace(trace, calls=calls, queues=queues, notes=[*trace.notes, *notes])
    waiter, awaited = _waits_that_hold(ordered, count)
    return replace(ordered, waited=set_wait_lists(calls, waiter, calls["id"][awaited])), _suspect(trace, calls, sources)


def _delay_early_starts(trace: Trace, commands: Table) -> list[str]:
    """A kernel may start while the one before it in its stream still runs, and wait for it from within.

    CUDA calls that programmatic dependent launch. Such a kernel's own time begins at the other's END.
    """
    previous = previous_of(commands["queue"].astype(np.int64))
    start = commands["start"]
    end = commands["complete"]
    overlap = np.where(previous == NONE, 0, end[previous] - start)
    is_kernel = commands["kind"] == Kind.KERNEL
    is_artefact = overlap <= np.minimum(OVERLAP_NS, (end - start) // 2)
    is_early = is_kernel & is_kernel[previous] & (end > end[previous])
    is_early &= 2 * overlap <= np.maximum(end - start, (end - start)[previous])
    is_in_order = np.array([bool(queue.name) and not queue.out_of_order for queue in trace.queues])
    is_in_order[commands["queue"][~is_artefact & ~is_early]] = False
    rows = np.flatnonzero(is_early & ~is_artefact & is_in_order[commands["queue"]])
    start[rows] = np.minimum(end[previous[rows]], commands["end"][rows] - 1)
    note = (
        f"{len(rows):,} kernel(s) started a little before the one ahead of them in their queue ended. They are taken "
        "to have waited for it, so their times count from its END."
    )
    return [note] if len(rows) else []


def _lanes(queue: Ints, start: Ints, duration: Ints) -> tuple[list[int], list[int], list[int]]:
    """A lane for each command in which it overlaps no other, its START there, and each lane's queue."""
    recorded_ends: dict[int, list[tuple[int, int]]] = {}  # for each queue its lanes, by their last END
    replayed_ends: list[int] = []
    sources: list[int] = []
    lanes = []
    starts = []
    for each, begins, lasts in zip(queue.tolist(), start.tolist(), duration.tolist(), strict=True):
        ends = recorded_ends.setdefault(each, [])
        found = bisect.bisect(ends, (begins + 1, -1)) - 1
        if found >= 0 or (ends and ends[0][0] - begins <= min(OVERLAP_NS, lasts // 2)):
            lane = ends.pop(max(found, 0))[1]
        else:
            lane = len(sources)
            sources.append(each)
            replayed_ends.append(0)
        bisect.insort(ends, (begins + lasts, lane))
        starts.append(max(begins, replayed_ends[lane]))
        replayed_ends[lane] = starts[-1] + lasts
        lanes.append(lane)
    return lanes, starts, sources


def _waits_that_hold(trace: Trace, count: int) -> tuple[Ints, Ints]:
    """The host's wait lists, and for each of the `count` commands the last that it waited for in each other queue."""
    calls = trace.calls
    waiter, awaited = trace.wait_lists
    queue = calls["queue"][awaited]
    holds = (awaited < waiter) & (queue != calls["queue"][waiter])
    holds &= calls["complete"][awaited] <= calls["start"][waiter] + OVERLAP_NS
    order = np.flatnonzero(holds | (waiter >= count))
    order = order[np.lexsort((awaited[order], queue[order], waiter[order]))]
    is_last = (np.diff(waiter[order], append=NONE) != 0) | (np.diff(queue[order], append=NONE) != 0)
    return waiter[order[is_last]], awaited[order[is_last]]


def _suspect(trace: Trace, calls: Table, sources: list[int]) -> list[str]:
    """Warnings of queues whose commands overlap, although the trace does not say that they may."""
    warnings = []
    for source, count in Counter(sources).items():
        queue = trace.queues[source]
        if count > 1 and queue.name and not queue.out_of_order:
            second = [lane for lane, each in enumerate(sources) if each == source][1]
            name = trace.names[calls["work"][np.argmax(calls["queue"] == second)]]
            warnings.append(
                f"The stamps are suspect: up to {count} commands of the queue '{queue.name}' overlap, the first "
                f"time with {name}. That is impossible unless the queue is out of order, which the trace does not say."
            )
    return warnings[:_MOST_WARNINGS]
