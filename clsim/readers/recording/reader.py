"""A recording as a Trace."""

from __future__ import annotations

from collections import Counter

import numpy as np

from clsim.readers import stamps
from clsim.readers.recording import tree_streams
from clsim.readers.recording.buffers import with_buffered_launches
from clsim.readers.recording.calls import Run, read_run
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.groups import read_groups
from clsim.readers.recording.memory import with_memory_steps
from clsim.readers.recording.objects import RecordedDevice
from clsim.readers.recording.trees import rehearsal_times
from clsim.trace.calls import NONE, Flag, Kind, Table
from clsim.trace.trace import DeviceFacts, Queue, Trace, Work

#: The commands that a scenario calls transfers: all that are neither kernels nor markers.
_TRANSFERS = {
    Kind.READ: "read",
    Kind.WRITE: "write",
    Kind.COPY: "copy",
    Kind.FILL: "fill",
    Kind.MAP: "map",
    Kind.UNMAP: "unmap",
    Kind.MIGRATE: "migrate",
    Kind.NATIVE_KERNEL: "native_kernel",
    Kind.OTHER_COMMAND: "other_command",
    Kind.COMMAND_BUFFER: "command_buffer",  # one that holds no kernel
}
_FIRST_WITH_EVENTS = 3  # the first layout that says which commands the program took an event for


def read_recording(file: RecordingFile) -> Trace:
    """Raises `InputError` if the recording is damaged, or holds no command that finished."""
    run = read_run(file)
    groups = read_groups(run)
    calls = run.calls
    calls["rehearsed"] = rehearsal_times(run).clip(0)
    if not run.is_counted:
        roots = np.isin(calls["id"], file.table("roots", tree_streams.ROOT)["command"]) & (calls["id"] != 0)
        calls["flags"][roots] |= np.uint16(Flag.HAS_CHILDREN)
    calls, notes = with_buffered_launches(run)
    calls = with_memory_steps(calls, run)
    works = _works(calls, run)
    takes_time = (calls["kind"] == Kind.KERNEL) | ((calls["kind"] <= Kind.FILL) & (calls["flags"] & Flag.IMPLICIT == 0))
    unstamped = int((takes_time & (calls["start"] == NONE) & (calls["status"] == 0)).sum())
    failed = int((calls["status"] < 0).sum())
    return Trace(
        file=file.path,
        format="recording",
        devices=list(map(_facts, run.objects.devices)),
        queues=_queues(calls, run),
        works=works,
        calls=calls,
        waited=run.waited,
        groups=groups,
        has_all_calls=True,
        has_waiting_calls=True,
        has_wait_lists=True,
        is_counted=run.is_counted,
        set_aside=+Counter({stamps.NOT_COMPLETE: run.unfinished + failed, stamps.NEVER_WRITTEN: unstamped}),
        refused=run.refused.total(),
        notes=notes,
        # What failed on the CPU that counted might run on the GPU. What failed in a timed run is part of that run.
        warnings=[] if run.is_counted else _failures(run, failed),
        lacks=[*_lacks(run), *(_failures(run, failed) if run.is_counted else _without_stamps(unstamped))],
    )


def _facts(device: RecordedDevice) -> DeviceFacts:
    """A core of a CPU runs one work-group at a time."""
    kind = "cpu" if device.is_cpu else "gpu"
    return DeviceFacts(device.name, device.compute_units, 0, 0, int(device.is_cpu), device.platform, kind)


def _queues(calls: Table, run: Run) -> list[Queue]:
    """Profiling costs only on commands that have an event, so a queue that takes few is not profiled."""
    commands = calls["kind"] < Kind.CREATE_USER_EVENT
    votes = np.where(calls["flags"][commands] & Flag.EVENT > 0, 1, -1)
    events = np.bincount(calls["queue"][commands], votes, len(run.objects.queues)) > 0
    queues = []
    for number, queue in enumerate(run.objects.queues):
        has_events = bool(events[number]) if run.file.version >= _FIRST_WITH_EVENTS else queue.profiling
        units = queue.compute_units if queue.sub_device else 0
        keys = queue.out_of_order, queue.priority or "medium", queue.sub_device, units
        queues.append(Queue(queue.device, str(number), *keys, has_events, queue.profiling and has_events))
    return queues


def _works(calls: Table, run: Run) -> list[Work]:
    """The works, in the calls' column `work` too."""
    works = [
        Work(shape.kernel, True, shape.global_size, shape.local_size, shape.local_memory, shape.offset)
        for shape in run.objects.shapes
    ]
    calls["work"] = np.where(calls["kind"] == Kind.KERNEL, calls["detail"], NONE)
    rows = np.flatnonzero(np.isin(calls["kind"], list(_TRANSFERS)))
    kind = calls["kind"][rows].astype(np.int64)
    flags = calls["flags"][rows]
    memory = np.select([flags & Flag.IMAGE > 0, flags & Flag.SVM > 0], [1, 2], 0)
    distinct, index = np.unique(3 * kind + memory, return_inverse=True)
    calls["work"][rows] = len(works) + index
    works += [Work(_TRANSFERS[Kind(each // 3)] + ("", "_image", "_svm")[each % 3], False) for each in distinct.tolist()]
    # A mapping that is to be overwritten moves no bytes, nor does the end of one that was read.
    is_idle = np.isin(kind, (Kind.MAP, Kind.UNMAP, Kind.MIGRATE)) & (flags & (Flag.TO_HOST | Flag.TO_DEVICE) == 0)
    calls["bytes"][rows[is_idle]] = 0
    calls["detail"][calls["work"] != NONE] = NONE
    return works


def _lacks(run: Run) -> list[str]:
    cut = "command(s) had not finished when the recording ends, so this is only a part of the program."
    return run.file.lacks() + ([f"{run.unfinished:,} {cut}"] if run.unfinished else [])


def _without_stamps(count: int) -> list[str]:
    return [f"{count:,} command(s) have no usable stamps, and take no time here."] if count else []


def _failures(run: Run, failed: int) -> list[str]:
    sentences = []
    if run.refused:
        codes = ", ".join(f"{count:,} with code {code}" for code, count in run.refused.items())
        sentences.append(f"Enqueue calls of the host FAILED ({codes}), and their work is missing.")
    if failed:
        sentences.append(f"{failed:,} command(s) FAILED on the device, and their work is missing.")
    return sentences
