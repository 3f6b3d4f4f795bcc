"""What a recording measured, for `validate`, `compare` and `--measured`."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from clsim.errors import InputError, Place
from clsim.readers import stamps
from clsim.readers.recording.calls import NONE, Ints, Mask, Run, moments
from clsim.readers.recording.count_summary import counted_launches
from clsim.readers.recording.rows import Kind
from clsim.readers.recording.transfers import NAMES, transfers
from clsim.readers.recording.trees import captured_pairs, children_of, rehearsal_times


class KernelTimes(NamedTuple):
    """The launches of one kernel that have usable stamps."""

    end_minus_start: Ints
    complete_minus_start: Ints


def kernel_times(run: Run) -> dict[str, KernelTimes]:
    """Each kernel's times, by its name in scenarios. Raises `InputError` for a recording of counts."""
    if run.is_counted:
        hint = "Record it again without --count."
        raise InputError("this recording holds counts of work, and no times", Place(run.file.path), hint)
    chosen = (run.calls["kind"] == Kind.KERNEL) & (run.calls["start"] != NONE)
    launches = {name: run.calls[name][chosen] for name in ("detail", "start", "end", "complete")}
    numbers = {name: number for number, name in enumerate(run.kernels)}
    kernel = np.array([numbers[shape.kernel] for shape in run.objects.shapes], np.int64)[launches["detail"]]
    order = np.argsort(kernel, kind="stable")
    own, whole = ((launches[stamp] - launches["start"])[order] for stamp in ("end", "complete"))
    edges = np.searchsorted(kernel[order], np.arange(len(numbers) + 1)).tolist()
    times = {
        name: KernelTimes(own[first:stop], whole[first:stop])
        for name, first, stop in zip(run.kernels.values(), edges, edges[1:], strict=False)
        if stop > first
    }
    for name, pairs in captured_pairs(run).items():
        by_host = np.stack(times[name], 1) if name in times else pairs[:0]
        times[name] = KernelTimes(*np.concatenate((by_host, pairs)).T)
    return times


def recorder_delays(run: Run) -> Ints:
    """For each call, how much later the recorder made it, counting only time when no command was under way."""
    calls = run.calls
    order = np.argsort(moments(calls), kind="stable")
    commands = np.flatnonzero(calls["start"][order] != NONE)
    spent = np.diff(np.cumsum(calls["recording"][order])[commands], prepend=0)
    queued = calls["queued"][order[commands]]
    complete = calls["complete"][order[commands]]
    idle = np.append(0, queued[1:] - np.maximum.accumulate(complete)[:-1]).clip(0)
    delays = np.zeros(len(calls), np.int64)
    delays[commands] = np.minimum(spent, idle[: len(spent)])
    before_start = calls["start"][order[commands]] - np.append(0, np.maximum.accumulate(complete)[:-1])
    delays[commands] += np.minimum(rehearsal_times(run)[order[commands]], before_start.clip(0))
    delays[order] = np.cumsum(delays)
    return delays


def whole_time(run: Run) -> tuple[int, str | None]:
    """How long the run took, and the root kernel if that is what it is the COMPLETE−START of.

    Otherwise it is from the first QUEUED to the last COMPLETE, without the time that the recorder added.
    """
    rows = np.flatnonzero(_ran(run))
    queued, start, _, complete = plain_stamps(run)
    if len(rows) == 1 and run.calls["kind"][rows[0]] == Kind.KERNEL:
        return int(complete[0] - start[0]), run.kernels[run.objects.shapes[run.calls["detail"][rows[0]]].kernel]
    return int(complete.max() - queued.min()), None


def plain_stamps(run: Run) -> list[Ints]:
    """QUEUED, START, END and COMPLETE of each kernel and transfer, without the time that the recorder added."""
    if not (ran := _ran(run)).any():
        raise InputError("no command of this recording has usable times", Place(run.file.path))
    delays = recorder_delays(run)
    queued, start, end, complete = [
        (run.calls[stamp] - delays)[ran] for stamp in ("queued", "start", "end", "complete")
    ]
    # A rehearsal comes after its command's QUEUED, and perhaps after that of later commands too.
    first = int(run.calls["queued"][ran].min())
    return [(queued + rehearsal_times(run)[ran]).clip(first, start), start, end, complete]


def _ran(run: Run) -> Mask:
    return (run.calls["start"] != NONE) & ~run.of_kind(Kind.MARKER, Kind.BARRIER)  # type: ignore[no-any-return]


def transfer_times(run: Run) -> dict[str, Ints]:
    """END−START of the transfers, by their names in scenarios."""
    name = np.where(_ran(run), transfers(run)[0], NONE)
    durations = run.calls["end"] - run.calls["start"]
    return {NAMES[each]: durations[name == each] for each in np.unique(name[name != NONE]).tolist()}


def count_launches(run: Run) -> int:
    """How many kernels ran: those of the host, those in command buffers, and children."""
    buffers = run.calls["detail"][run.of_kind(Kind.COMMAND_BUFFER)].tolist()
    buffered = sum(len(run.objects.command_buffers[buffer]) for buffer in buffers)
    children = children_of(run)[0] + counted_launches(run.file, run.calls["id"])[1]
    return int(run.of_kind(Kind.KERNEL).sum()) + buffered + children


def set_aside(run: Run) -> Counter[str]:
    """The commands whose times are missing, by cause."""
    is_unstamped = run.of_kind(Kind.KERNEL) & (run.calls["start"] == NONE) & (run.calls["status"] == 0)
    failed = int((run.calls["status"] < 0).sum())
    uncaptured = children_of(run)[0] - sum(map(len, captured_pairs(run).values()))
    unwritten = int(is_unstamped.sum()) + uncaptured
    return +Counter({stamps.NOT_COMPLETE: run.unfinished + failed, stamps.NEVER_WRITTEN: unwritten})
