"""The rows that the layer's host stage writes, as recording/layer/ declares them.

Their `kind` and `flags` are those of `clsim.trace.calls`.
"""

from __future__ import annotations

import numpy as np

CALL = np.dtype(
    [
        ("id", "<u4"),
        ("kind", "u1"),
        ("flags", "u1"),
        ("result", "<i2"),
        ("thread", "<u4"),
        ("queue", "<u4"),
        ("detail", "<u4"),
        ("waits", "<u4"),
        ("bytes", "<i8"),
        ("called", "<i8"),
        ("returned", "<i8"),
        ("recording_before", "<i8"),
        ("recording_within", "<i8"),
    ]
)
WAIT = np.dtype("<u4")
STAMPS = np.dtype([("id", "<u4"), ("status", "<i4"), ("stamps", "<i8", 5)])
SHAPE = np.dtype(
    [
        ("id", "<u4"),
        ("kernel", "<u4"),
        ("global_size", "<u8", 3),
        ("offset", "<u8", 3),
        ("local_size", "<u4", 3),
        ("dimensions", "<u4"),
        ("local_memory", "<u8"),
    ]
)
ANNOUNCED = np.dtype([("id", "<u4"), ("shape", "<u4")])
BUFFERED = np.dtype([("buffer", "<u4"), ("shape", "<u4")])
