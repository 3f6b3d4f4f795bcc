"""Reading a dump of the recorder's buffer."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clsim.errors import InputError, Place
from clsim.files.limits import RECORDED_GROUPS
from clsim.model.codes import FLAGS
from clsim.readers.header import layout
from clsim.trace.forest import HOST, UNKNOWN, Call, Forest, Ints

Table = NDArray[np.void]

_TOO_LARGE = 2**62
_DUMP_LATER = "Dump the whole buffer, as binary, once every launch is complete."


class Dump(NamedTuple):
    """One run, as the header's buffer holds it. The host's launches come first, in the order of their calls."""

    forest: Forest
    device: str  # "NAME (PLATFORM)"
    compute_units: int
    out_of_order: frozenset[int]  # the host's queues that are
    # These have an entry for each of the host's launches. Stamps count from the first QUEUED, and are 0 if not given.
    queue: Ints
    queued: Ints
    complete: Ints


def is_dump(content: bytes) -> bool:
    """Whether a file that starts with these bytes, once unpacked, is a dump."""
    return content.startswith(layout.MAGIC)


def parse_dump(content: bytes, path: str = "") -> Dump:
    """Raises `InputError` unless the dump is whole and agrees with itself."""
    place = Place(path)
    header, (launches, groups, waits) = _tables(content, place)
    hosts = int(header["host_launches"])
    hz = int(header["clock_hz"])
    rows = np.arange(len(launches))
    is_host = rows < hosts
    ran = launches["dimensions"] > 0
    if not (is_host & ran).any():
        hint = "Build with -DCLSIM_RECORD, and put CLSIM_BEGIN() and CLSIM_END() in the host's kernel."
        raise InputError("the recording holds no host launch", place, hint)

    counts = _group_counts(launches, place)
    parent = np.where(is_host, HOST, launches["parent"].astype(np.int64))
    _refuse(parent >= rows, "has a parent that was launched after it", place)
    _refuse(~is_host & (launches["group"] >= counts[parent]), "comes from a group that never ran", place)
    flags = launches["flags"] & 0xFF
    kind = launches["flags"] >> layout.KIND_SHIFT & 0xFF
    is_unknown = (flags >= len(FLAGS)) | (kind > Call.SET_STATUS) | (launches["flags"] >= 2 * layout.OUT_OF_ORDER)
    _refuse(is_unknown | ((kind != Call.KERNEL) & (ran | is_host)), "has unknown flags", place)
    _refuse((kind == Call.SET_STATUS) & (launches["waits"] != 1), "sets no user event", place)
    _refuse(ran & (launches["result"] != 0), "ran although its enqueue failed", place)

    first_group = np.cumsum(counts) - counts
    if hz:
        start, end, called, returned = _times(launches, groups, counts, first_group, parent, hz, place)
    else:
        start = end = np.zeros(0, np.int64)
        called = returned = np.zeros(len(rows), np.int64)
    queued, complete = (np.where(is_host & ran, launches[name], 0) for name in ("called", "returned"))
    _refuse((complete < queued) | (complete >= _TOO_LARGE), "has impossible stamps", place)
    own, whole = launches["captured"].T
    sound = ran & (own <= whole) & (whole > 0) & (whole < _TOO_LARGE)

    # Rows kept for host launches that were never made are dropped.
    kept = ran | ~is_host
    renumbered = np.append(np.cumsum(kept) - 1, HOST).tolist()
    wait_lists = _wait_lists(launches, waits, parent, place)

    def column(values: NDArray[Any]) -> Ints:
        return values[kept].astype(np.int64)

    copied = ("item", "dimensions", "global_size", "local_size", "local_bytes")
    forest = Forest(
        path=path,
        has_clock=bool(hz),
        kernel=list(map(_name, launches["kernel"][kept].tolist())),
        kind=column(kind),
        flags=column(np.where(kind == Call.SET_STATUS, launches["result"], flags)),
        result=column(np.where(kind == Call.SET_STATUS, 0, launches["result"])),
        is_open=column(launches["flags"] & layout.OPEN_SIZE > 0),
        command=column(np.cumsum(kept) * is_host),
        group=column(np.where(is_host, 0, launches["group"])),
        released=column(np.where(is_host | (launches["event"] == 0), 0, 1)),
        parent=column(np.array(renumbered)[parent]),
        wait_lists=[tuple(renumbered[k] for k in wait_lists.get(row, ())) for row in rows[kept].tolist()],
        called=column(called),
        returned=column(returned),
        captured=column(np.where(sound[:, None], launches["captured"].astype(np.int64), -1)),
        groups=column(counts),
        start=start,
        end=end,
        **{name: column(launches[name]) for name in copied},
    )
    return Dump(
        forest,
        header["device"].decode(errors="replace"),
        int(header["compute_units"]),
        frozenset(launches["group"][is_host & (launches["flags"] & layout.OUT_OF_ORDER > 0)].tolist()),
        *(values[is_host & ran].astype(np.int64) for values in (launches["group"], queued, complete)),
    )


def _tables(content: bytes, place: Place) -> tuple[np.void, list[Table]]:
    if not is_dump(content):
        raise InputError(f"this is not a recording: it does not start with {layout.MAGIC.decode()}", place)
    if len(content) < layout.HEADER.itemsize:
        raise InputError("the recording is cut short within its header", place, _DUMP_LATER)
    header = np.frombuffer(content, layout.HEADER, 1)[0]
    if header["version"] != layout.VERSION:
        message = f"the recording has version {header['version']}, and this clsim reads {layout.VERSION}"
        raise InputError(message, place, "Record with the clsim_recorder.h of this clsim.")
    *starts, size = layout.offsets(header["capacity"].tolist())
    if len(content) != size:
        message = f"the recording has {len(content):,} bytes, but its header describes {size:,}"
        raise InputError(message, place, _DUMP_LATER)
    if overflow := layout.overflow(header):
        raise InputError(overflow, place, "Record again with a buffer of at least those sizes.")
    if header["count"][0] < header["host_launches"]:
        raise InputError("the header's count of launches did not start at host_launches", place)
    tables = zip(layout.TABLES.values(), header["count"].tolist(), starts, strict=True)
    return header, [np.frombuffer(content, dtype, count, start) for dtype, count, start in tables]


@functools.lru_cache(maxsize=1024)
def _name(text: bytes) -> str:
    """A block need not be a call, so its text need not start with a name."""
    found = re.match(r"[^\W\d]\w*", text.decode(errors="replace"))
    return found[0] if found else "block"


def _refuse(wrong: NDArray[np.bool_], what: str, place: Place, table: str = "launch") -> None:
    if wrong.any():
        raise InputError(f"the recording is damaged: {table} {wrong.argmax()} {what}", place, _DUMP_LATER)


def _group_counts(launches: Table, place: Place) -> Ints:
    ran = launches["dimensions"] > 0
    items = launches["global_size"]
    sizes = launches["local_size"]
    used = np.arange(3) < launches["dimensions"][:, None]
    bad = (sizes == 0) | (items < sizes) | (items >= _TOO_LARGE) | (~used & (items != 1))
    _refuse(ran & (bad.any(1) | (launches["dimensions"] > 3)), "has an impossible range", place)
    counts = np.ceil(items / np.maximum(sizes, 1)).prod(1) * ran
    RECORDED_GROUPS.check(counts.sum(), place)
    return counts.astype(np.int64)  # type: ignore[no-any-return]


def _times(
    launches: Table, groups: Table, counts: Ints, first_group: Ints, parent: Ints, hz: int, place: Place
) -> list[Ints]:
    """Each group's start and end, and when each call was made and returned."""
    if not len(groups):
        hint = "Build with -DCLSIM_CLOCK, or set clock_hz to 0."
        raise InputError("the header names a clock, but no work-group was timed", place, hint)
    known = np.append(counts, 0)[np.minimum(groups["launch"], len(counts))]
    _refuse(groups["group"] >= known, "belongs to no launch", place, "group record")
    _refuse(groups["end"] < groups["start"], "ends before it starts", place, "group record")
    position = first_group[groups["launch"]] + groups["group"]
    records = np.bincount(position, minlength=counts.sum())
    if (records != 1).any():
        at = (records != 1).argmax()
        launch = np.searchsorted(first_group, at, side="right") - 1
        name = _name(launches["kernel"][launch])
        raise InputError(
            f"work-group {at - first_group[launch]} of {name!r} was timed {records[at]} times, not once",
            place,
            f"Every work-item of a host-launched kernel must reach CLSIM_END(), which `clsim record` does not need. "
            f"{_DUMP_LATER}",
        )
    groups = groups[np.argsort(position)]
    by_device = parent != HOST
    caller = groups[(first_group[parent] + launches["group"]) * by_device]
    # Work-item 0 reads the group's start, and another may call a little sooner.
    called = np.maximum(launches["called"], caller["start"])
    returned = np.maximum(launches["returned"], caller["start"])
    wrong = (launches["returned"] < launches["called"]) | (returned > caller["end"]) | (launches["called"] == 0)
    _refuse(by_device & wrong, "was enqueued outside the run of its work-group", place)

    origin = groups["start"].min()
    scale = 1e9 / hz
    too_late = (groups["end"] - origin) * scale >= _TOO_LARGE
    _refuse(too_late, "has an impossible clock reading", place, "group record")
    readings = groups["start"], groups["end"], *(np.where(by_device, t, origin) for t in (called, returned))
    return [np.rint((ticks - origin) * scale).astype(np.int64) for ticks in readings]


def _wait_lists(launches: Table, waits: Table, parent: Ints, place: Place) -> dict[int, list[int]]:
    """The launches that each launch waits for.

    A runtime uses the handle of a destroyed event again, so a handle means the latest earlier call
    that returned it: one of the same work-group if there is one.
    """
    _refuse(waits["launch"] >= len(launches), "belongs to no launch", place, "wait record")
    entries = np.bincount(waits["launch"], minlength=len(launches))
    _refuse(entries != launches["waits"], "has part of its wait list missing", place)
    handles: dict[int, list[int]] = {}
    for row, handle in waits[["launch", "event"]].tolist():
        handles.setdefault(row, []).append(handle)

    lists: dict[int, list[int]] = {}
    in_group: dict[tuple[int, int, int], int] = {}
    anywhere: dict[int, int] = {}
    rows = np.flatnonzero((entries > 0) | (launches["event"] != 0))
    columns = rows, parent[rows], launches["group"][rows], launches["event"][rows]
    for row, launch, group, event in zip(*(column.tolist() for column in columns), strict=True):
        lists[row] = [in_group.get((launch, group, h), anywhere.get(h, UNKNOWN)) for h in handles.get(row, ())]
        if event:
            in_group[launch, group, event] = anywhere[event] = row
    return lists
