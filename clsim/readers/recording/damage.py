"""What the streams of a recording without a checksum must agree in."""

from __future__ import annotations

from math import prod

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording import count_rows
from clsim.readers.recording.container import RecordingFile
from clsim.readers.recording.objects import Objects
from clsim.trace.calls import NONE, Kind, Table, wait_lists

_MOST_GROUPS_PER_NS = 10  # on one compute unit
_COARSEST_TICK_NS = 100_000


def check_agreement(calls: Table, waited: NDArray[np.uint32], objects: Objects, file: RecordingFile) -> None:
    """Raises `InputError` for what no run can have recorded."""
    _check_ranges(calls, objects, file)
    waiter, awaited = wait_lists(calls, waited)
    if (calls["called"][awaited] > calls["returned"][waiter]).any():
        raise file.damaged("a call waits for an event that was made after it")
    known = [*count_rows.SAMPLE_KEYS, *count_rows.UNLISTED_KEYS]
    for note in file.notes("counted_kernel"):
        facts = note["facts"] if isinstance(note.get("facts"), dict) else {}
        keys = facts.get("keys", [])
        if not isinstance(keys, list) or not all(key in known for key in keys) or len(set(keys)) < len(keys):
            raise file.damaged("a kernel's counts have unknown names")
        if not str(facts.get("name")).replace("$", "_").isidentifier():
            raise file.damaged("a counted kernel has an impossible name")
    if not np.isin(file.table("count_launches", count_rows.LAUNCH)["dimensions"], (1, 2, 3)).all():
        raise file.damaged("a counted launch has an impossible range")


def _check_ranges(calls: Table, objects: Objects, file: RecordingFile) -> None:
    """Refuse a launch with more work-groups than any device could have started in its time."""
    launches = calls[["detail", "queue", "start", "end"]][(calls["kind"] == Kind.KERNEL) & (calls["start"] != NONE)]
    largest = max((device.largest_group for device in objects.devices), default=0) or 1
    groups = np.array([prod(each.global_size) / (prod(each.local_size or (largest,))) for each in objects.shapes] + [0])
    units = np.array([queue.compute_units for queue in objects.queues] + [1])
    most = _MOST_GROUPS_PER_NS * units[launches["queue"]] * (launches["end"] - launches["start"] + _COARSEST_TICK_NS)
    if (is_wrong := groups[launches["detail"]] > most).any():
        shape = objects.shapes[launches["detail"][is_wrong.argmax()]]
        raise file.damaged(f"a launch of {shape.kernel!r} has more work-groups than could run in its time")
