"""The recorder's buffer, as `clsim_recorder.h` declares it: a header and three tables, little-endian."""

from __future__ import annotations

import numpy as np

MAGIC = b"CLSIMREC"
VERSION = 1

HEADER = np.dtype(
    [
        ("magic", "S8"),
        ("version", "<u4"),
        ("host_launches", "<u4"),
        ("capacity", "<u4", 3),
        ("overflowed", "<u4"),
        ("count", "<u4", 3),
        ("compute_units", "<u4"),
        ("clock_hz", "<u8"),
        ("device", "S200"),
    ]
)
LAUNCH = np.dtype(
    [
        ("captured", "<u8", 2),
        ("called", "<u8"),
        ("returned", "<u8"),
        ("event", "<u8"),
        ("global_size", "<u8", 3),
        ("local_size", "<u4", 3),
        ("dimensions", "<u4"),
        ("local_bytes", "<u4"),
        ("parent", "<u4"),
        ("group", "<u4"),
        ("item", "<u4"),
        ("waits", "<u4"),
        ("flags", "<u4"),
        ("result", "<i4"),
        ("kernel", "S52"),
    ]
)
GROUP = np.dtype([("start", "<u8"), ("end", "<u8"), ("launch", "<u4"), ("group", "<u4")])
WAIT = np.dtype([("event", "<u8"), ("launch", "<u4"), ("unused", "<u4")])

# A launch's `flags` hold its enqueue flag in the lowest byte and its kind of call in the next, and then these.
KIND_SHIFT = 8
OPEN_SIZE = 1 << 16  # The program left the local size to the device.
OUT_OF_ORDER = 1 << 17  # The host launched it on an out-of-order queue.

TABLES = {"launches": LAUNCH, "groups": GROUP, "waits": WAIT}


def offsets(capacity: list[int]) -> list[int]:
    """Where each table starts, and last the size of the whole buffer, in bytes."""
    starts = [HEADER.itemsize]
    for rows, table in zip(capacity, TABLES.values(), strict=True):
        starts.append(starts[-1] + rows * table.itemsize)
    return starts


def overflow(header: np.void) -> str:
    """What did not fit in the buffer, in words; empty if everything did."""
    counts = zip(TABLES, header["count"].tolist(), header["capacity"].tolist(), strict=True)
    short = [f"{count:,} {name} where it holds {room:,}" for name, count, room in counts if count > room]
    if short:
        return f"the recorder's buffer overflowed: the run needed {' and '.join(short)}"
    return "the recorder's buffer overflowed" if header["overflowed"] else ""
