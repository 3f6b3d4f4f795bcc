"""The rows of the streams that hold counts, as the layer's `count_output.c` and `count_footprint.c` write them.

A *weight* is about how many instructions a work-item ran. A group has two: `summed` adds up the busiest work-item
of each warp, and `most` is that of its busiest work-item.
"""

from __future__ import annotations

import numpy as np

#: What is known of each block of a kernel before it runs. A sample has the sums over its warps.
INSTRUCTION_KEYS = (
    *("float", "integer", "logic", "multiply", "double", "special", "branch"),
    *("divide", "sqrt", "exp", "log", "sin", "pow", "function", "integer_divide", "double_divide", "double_function"),
    *("loads", "stores", "local", "constant", "images", "atomics", "barriers"),
)
#: What only the replay of a group can tell. `count.h` has the same list.
REPLAYED_KEYS = (
    *("passes", "missed_lines", "partial_lines", "local_passes", "constant_passes", "image_passes", "atomic_passes"),
    *("local_atomics", "read_bytes", "reread_bytes", "written_bytes", "scattered_bytes", "scattered_written_bytes"),
    *("divergent_branches", "reuse_distances", "issued", "active", "busiest"),
    *("chain", "load_waits", "miss_waits", "local_waits"),
)
SAMPLE_KEYS = INSTRUCTION_KEYS + REPLAYED_KEYS

LAUNCH = np.dtype(
    [
        ("global_size", "<u8", 3),
        ("local_bytes", "<u8"),
        ("local_size", "<u4", 3),
        ("dimensions", "<u4"),
        ("id", "<u4"),
        ("kernel", "<u4"),
        ("command", "<u4"),
        ("unique_read", "<f8"),
        ("unique_written", "<f8"),
        ("scattered_range", "<f8"),
        ("busiest_atomics", "<f8"),
    ],
    align=True,
)
RUN = np.dtype([("groups", "<u8"), ("launch", "<u4"), ("unused", "<u4"), ("summed", "<f4"), ("most", "<f4")])
CALL = np.dtype(
    [
        ("group", "<u8"),
        ("local_bytes", "<u8"),
        ("id", "<u4"),
        ("parent", "<u4"),
        ("item", "<u4"),
        ("kind", "<u4"),
        ("flags", "<u4"),
        ("result", "<i4"),
        ("leaves_local_size", "<u4"),
        ("share", "<f4"),
    ]
)
MARKER_CALL, CREATE_EVENT_CALL, SET_EVENT_CALL, KERNEL_CALL, CAPTURE_CALL = range(5)
WAIT = np.dtype([("call", "<u4"), ("awaited", "<u4")])
BUFFER = np.dtype(
    [("command", "<u4"), ("buffer", "<u4"), *((name, "<u8") for name in ("low", "high", "read", "written", "touched"))]
)


def sample_row(keys: int) -> np.dtype[np.void]:
    """A sampled group with this many counts. The facts of each kernel in the recording list their keys."""
    fields = [("group", "<u8"), ("launch", "<u4"), ("items", "<u4"), ("summed", "<f4"), ("most", "<f4")]
    return np.dtype([*fields, ("counts", "<f4", (keys,))], align=True)
