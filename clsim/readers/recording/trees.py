"""The launch trees of a run that `clsim record` timed, with what is known about their conditions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording import tree_streams as streams
from clsim.readers.recording.calls import Run
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.tree_buffers import Damaged, Root, join, read_buffer
from clsim.trace.calls import NONE, Kind, find
from clsim.trace.forest import Floats, Ints
from clsim.trace.groups import TimedTrees


def stated_queue_size(run: Run) -> int:
    """The bytes that the program asked for in its default device queue, or 0 if it left that to the device."""
    sizes = [queue.size for queue in run.objects.queues if queue.on_device and queue.is_default]
    # A program that asks for the largest size would ask another device for another.
    return sizes[-1] if sizes and sizes[-1] < 2**31 else 0


def rehearsal_times(run: Run) -> Ints:
    """For each call, how much later its kernel started because it was rehearsed first."""
    rehearsals = run.file.table("rehearsals", streams.REHEARSAL)
    took = np.append(rehearsals["took"], 0)[find(rehearsals["command"], run.calls["id"])]
    return took.clip(0, run.calls["start"] - run.calls["queued"])


def count_children(file: RecordingFile) -> tuple[int, int]:
    """How many kernels were enqueued on the device, and how many calls there failed."""
    launched = failed = 0
    for buffer in streams.buffers(file):
        launched += int(((buffer.calls["kind"] == streams.KERNEL) & (buffer.calls["result"] == 0)).sum())
        failed += int(np.count_nonzero(buffer.calls["result"]))
    return launched, failed


def read_trees(run: Run) -> TimedTrees | None:
    """The run's launch trees, or None if it has none. Raises `InputError` if the recording is damaged."""
    buffers = list(streams.buffers(run.file))
    roots = _roots(run) if buffers else {}
    try:
        forests = [read_buffer(buffer, roots, run.file.path) for buffer in buffers]
        clocks = [clock for buffer in buffers if (clock := buffer.about.get("clock"))]
        reading_ns = float(np.median([float(clock["reading_ns"]) for clock in clocks])) if clocks else 0
        enqueue_ns = _enqueue_ns(buffers) - reading_ns
    except (Damaged, KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise run.file.damaged(str(error) if isinstance(error, Damaged) else "a device's clock is impossible") from None
    if not (forests := [each for each in forests if each.kernel]):
        return None
    forest = join(forests, list(roots))
    row = run.rows_of(forest.command[forest.roots])
    took = rehearsal_times(run)
    whole = (run.calls["complete"] - run.calls["start"])[row]
    start = run.calls["start"][row]
    twin_start = np.where(took[row] > 0, start - forest.captured[forest.roots, 1], start)
    twin = _usage(run, row, streams.BEFORE_TWIN, twin_start)
    return TimedTrees(
        forest,
        plain_ns=np.where((took[row] > 0) & _is_alone(run, took)[row], whole, np.nan),
        plain_cpu_ns=_usage(run, row, streams.AFTER_TWIN, start).running_ns,
        twin_cpu_ns=twin.running_ns,
        twin_waiting_ns=twin.waiting_ns,
        reading_ns=reading_ns,
        enqueue_ns=max(enqueue_ns, 0),
        unrehearsable=list(dict.fromkeys(str(why) for each in buffers if (why := each.about.get("unrehearsable")))),
        is_cpu=run.objects.devices[run.objects.queues[run.calls["queue"][row[0]]].device].is_cpu,
        queue_size=stated_queue_size(run),
    )


class _Usage(NamedTuple):
    running_ns: Floats  # the longest that the process's threads can have run, in sum
    waiting_ns: Floats  # how long they were seen to wait for a core


def _usage(run: Run, rows: Ints, moment: int, since: Ints) -> _Usage:
    """What the threads did from the times `since` to the reading that follows `moment`, for each of these launches.

    The reading at `moment` is taken in a callback, which on a busy machine may come long after `since`. Every
    compute unit may have worked in between.
    """
    readings = run.file.table("usage", streams.USAGE)
    calls = run.calls[rows]

    def read(column: str, at: int) -> Floats:
        own = readings[readings["moment"] == at]
        return np.append(own[column].astype(float), np.nan)[find(own["command"], calls["id"])]

    units = np.array([queue.compute_units for queue in run.objects.queues])[calls["queue"]]
    unseen = units * (read("taken", moment) - run.origin - since).clip(0)
    return _Usage(
        running_ns=read("running", moment + 1) - read("running", moment) + unseen,
        waiting_ns=read("waiting", moment + 1) - read("waiting", moment),
    )


def _roots(run: Run) -> dict[int, Root]:
    """The host's launches that may have a tree, by their commands' ids, in the order of the calls."""
    rehearsals = run.file.table("rehearsals", streams.REHEARSAL)
    of_twin = dict(zip(rehearsals["command"].tolist(), rehearsals["captured"].tolist(), strict=True))
    has_tree = np.isin(run.calls["id"], run.file.table("roots", streams.ROOT)["command"])
    calls = run.calls[run.of_kind(Kind.KERNEL) & has_tree]
    roots = {}
    for command, number, start, end, complete in calls[["id", "detail", "start", "end", "complete"]].tolist():
        shape = run.objects.shapes[number]
        own, whole = of_twin.get(command, (-1, -1) if start == NONE else (end - start, complete - start))
        roots[command] = Root(run.kernels[shape.kernel], shape.local_memory, (own, whole))
    return roots


def _enqueue_ns(buffers: list[streams.Buffer]) -> float:
    times = [
        buffer.calls["ticks_in_runtime"][buffer.calls["kind"] == streams.KERNEL] * (1e9 / clock["hz"])
        for buffer in buffers
        if (clock := buffer.about.get("clock"))
    ]
    return float(np.median(np.concatenate(times))) if sum(map(len, times)) else 0


def _is_alone(run: Run, took: Ints) -> NDArray[np.bool_]:
    """Which commands shared their device with other commands, or their rehearsals, for under a tenth of their time."""
    calls = run.calls
    device = np.array([queue.device for queue in run.objects.queues] + [NONE])[calls["queue"]]
    works = (calls["start"] != NONE) & ~run.of_kind(Kind.MARKER, Kind.BARRIER)
    is_alone = np.zeros(len(calls), bool)
    for number in np.unique(device[works]).tolist():
        own = np.flatnonzero(works & (device == number))
        start = calls["start"][own]
        complete = calls["complete"][own]
        moments = np.concatenate((start - took[own], complete))
        order = np.argsort(moments, kind="stable")
        is_shared = np.repeat([1, -1], len(own))[order].cumsum() > 1
        shared = np.append(0, np.cumsum(np.diff(moments[order]) * is_shared[:-1]))
        during = np.interp(complete, moments[order], shared) - np.interp(start, moments[order], shared)
        is_alone[own] = during <= 0.1 * (complete - start)
    return is_alone
