"""Reading the launch trees that twins recorded. recording/children/device.cl declares the same tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.readers.recording.container import RecordingFile

Table = NDArray[np.void]

UNIT = 16
HOST_LAUNCH = 2**31
KERNEL, MARKER, USER_EVENT, SET_STATUS, RETAIN, RELEASE, CAPTURE = range(1, 8)
STARTED, ENDED, WAITS_FOR, GROUP_SIZE = range(4)
BEFORE_TWIN, AFTER_TWIN, AFTER_ORIGINAL = range(3)

TABLE = np.dtype([("first", "<u4"), ("capacity", "<u4"), ("count", "<u4"), ("held_events", "<u4")])
HEADING = np.dtype([("buffer", "<u4"), ("twin", "<u4"), ("unused", "<u4", 2), ("tables", TABLE, 4)])
CALL = np.dtype(
    [
        ("captured", "<i8", 2),
        *((name, "<i8") for name in ("called", "returned", "event")),
        ("global_size", "<i8", 3),
        ("local_size", "<u4", 3),
        *((name, "<u4") for name in ("dimensions", "local_bytes", "parent", "group", "item", "kind", "site", "spans")),
        ("setting", "<i4"),
        ("result", "<i4"),
        ("ticks_in_runtime", "<u4"),
        ("queue", "<i8"),
    ]
)
SPAN = np.dtype([("start", "<i8"), ("end", "<i8")])
NOTE = np.dtype([("launch", "<u4"), ("about", "<u4"), ("value", "<i8")])
ROOT = np.dtype(
    [
        *((name, "<u4") for name in ("command", "buffer", "spans", "dimensions")),
        ("global_size", "<i8", 3),
        ("local_size", "<u4", 3),
        ("unused", "<u4"),
    ]
)
REHEARSAL = np.dtype([("command", "<u4"), ("unused", "<u4"), ("took", "<i8"), ("captured", "<i8", 2)])
USAGE = np.dtype([("command", "<u4"), ("moment", "<u4"), ("running", "<i8"), ("waiting", "<i8"), ("taken", "<i8")])


class Buffer(NamedTuple):
    """What the launches that shared one buffer wrote into it."""

    about: dict[str, Any]  # their twin's sites and clock
    roots: Table
    calls: Table
    spans: Table  # those of children, and then those of roots
    first_span: tuple[int, int]  # the units at which these two parts lay in the buffer
    child_spans: int  # how many the first part has
    notes: Table


def buffers(file: RecordingFile) -> Iterator[Buffer]:
    """The buffers that were written out whole."""
    twins = {note.get("id"): note.get("about") for note in file.notes("twin")}
    roots = file.table("roots", ROOT)
    # A launch that could not be rehearsed has a second row, which counts.
    roots = roots[len(roots) - 1 - np.unique(roots["command"][::-1], return_index=True)[1]]
    roots = roots[np.argsort(roots["buffer"], kind="stable")]
    for data in file.stream("trees").values():
        at = 0
        while at + HEADING.itemsize <= len(data):
            heading = np.frombuffer(data, HEADING, 1, at)[0]
            edges = (at + HEADING.itemsize + UNIT * np.cumsum([0, *heading["tables"]["count"].tolist()])).tolist()
            if (at := int(edges[-1])) > len(data):
                break
            if not isinstance(about := twins.get(int(heading["twin"])), dict):
                raise file.damaged("a launch tree belongs to no program")
            own = roots[slice(*np.searchsorted(roots["buffer"], [heading["buffer"], int(heading["buffer"]) + 1]))]
            yield _unpack(about, own, heading["tables"], data, [int(edge) for edge in edges])


def _unpack(about: dict[str, Any], roots: Table, tables: Table, data: bytes, edges: list[int]) -> Buffer:
    """A buffer whose four tables lie in `data`, between these offsets."""
    calls, spans, notes, root_spans = (
        np.frombuffer(data, row, (stop - first) // row.itemsize, first)
        for row, first, stop in zip((CALL, SPAN, NOTE, SPAN), edges, edges[1:], strict=False)
    )
    first_span = int(tables["first"][1]), int(tables["first"][3])
    return Buffer(about, roots, calls, np.concatenate((spans, root_spans)), first_span, len(spans), notes)
