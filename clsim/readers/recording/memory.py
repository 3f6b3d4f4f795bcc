"""What a driver does for a buffer or an image without being asked: it allocates and uploads it at its first use."""

from __future__ import annotations

import numpy as np

from clsim.readers.recording.calls import Run, pass_on
from clsim.trace.calls import NONE, Flag, Kind, Table, new_ids, wait_lists


def with_memory_steps(calls: Table, run: Run) -> Table:
    """The calls, with a write for each upload, and without the rows of memory that the measured times hold already.

    On a CPU nothing is uploaded, so the write has no stamps and takes time only on another device.
    """
    kind = calls["kind"]
    if not np.isin(kind, (Kind.FIRST_USE, Kind.RELEASE)).any():
        return calls
    is_cpu = np.array([run.objects.devices[queue.device].is_cpu for queue in run.objects.queues] + [False])
    uploads = (kind == Kind.FIRST_USE) & (calls["flags"] & Flag.TO_DEVICE > 0) & is_cpu[calls["queue"]]
    is_kept = np.ones(len(calls), bool)
    if not run.is_counted:
        is_kept = ~np.isin(kind, (Kind.FIRST_USE, Kind.RELEASE))
        waiter, awaited = wait_lists(calls, run.waited)
        ended = calls["complete"][awaited]
        has_waited = (ended > calls["called"][waiter]) & (ended <= calls["returned"][waiter])
        blocked = waiter[has_waited & (kind[waiter] == Kind.RELEASE)]
        kind[blocked] = Kind.WAIT
        is_kept[blocked] = True
        pass_on(calls, is_kept)
    source = np.repeat(np.arange(len(calls)), is_kept.astype(np.int64) + uploads)
    is_write = uploads[source] & (np.append(source[1:], NONE) != source)
    calls = calls[source]
    calls["kind"][is_write] = Kind.WRITE
    calls["id"][is_write] = new_ids(calls, run.waited, int(is_write.sum()))
    calls["flags"][is_write] |= np.uint16(Flag.IMPLICIT | (Flag.BLOCKING if run.is_counted else 0))
    calls["recording"][is_write] = calls["building"][is_write] = 0
    return calls
