"""The table that every reader of a timeline gives: one row for each command that a device ran."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Column = NDArray[np.int64]
Flags = NDArray[np.bool_]
Size = tuple[int, ...]

UNKNOWN = -1
#: What a host call waits for: a whole device, one queue, some events, or possibly nothing, as cudaFree does.
DEVICE = "device"
QUEUE = "queue"
EVENTS = "events"
PERHAPS = "perhaps"
_LONGEST_NAME = 64
_LARGEST_GROUP = 2**20


class Work(NamedTuple):
    """What a command did. Anything but a kernel counts as a transfer, unless it is a marker or a barrier."""

    name: str
    is_kernel: bool = True
    global_size: Size = ()  # in work-items; empty where unknown
    local_size: Size = ()
    local_memory: int = 0
    is_marker: bool = False  # it only waits, and a Trace holds what it waited for in its place


class Track(NamedTuple):
    """Where a command ran, in the trace's own words. An empty name is unknown."""

    device: str = ""
    queue: str = ""
    out_of_order: bool = False
    priority: str = "medium"  # or high, or low


class DeviceFacts(NamedTuple):
    """What a trace says of a device; 0 is unknown. The last three are per compute unit."""

    name: str = ""
    compute_units: int = 0
    work_items: int = 0
    local_memory: int = 0
    work_groups: int = 0


class Call(NamedTuple):
    """The host call that enqueued a command. All commands of a graph, or command buffer, share one."""

    since: int
    until: int
    thread: str = ""
    is_graph: bool = False


class Blocked(NamedTuple):
    """A host call that waits. `scope` is DEVICE, QUEUE, EVENTS or PERHAPS.

    `queue` is the queue, or a queue of the device, and `keys` are the commands, where the trace says which.
    In a Trace, a command's key is its row.
    """

    since: int
    until: int
    scope: str
    thread: str = ""
    queue: Track | None = None
    keys: tuple[Hashable, ...] | None = None


class Mark(NamedTuple):
    """A range of host time that the program named, as with NVTX, ROCTx or PyTorch's record_function."""

    name: str
    since: int
    until: int


@dataclass(frozen=True)
class Trace:
    """The usable commands of one run, by START. Times are ns from the first stamp, or UNKNOWN."""

    file: str
    format: str
    scenario: str  # empty, unless the file holds several devices and this is one of them
    run: int  # 0, unless the file holds several runs
    devices: dict[str, DeviceFacts]  # by the names that `tracks` use
    works: list[Work]
    tracks: list[Track]
    threads: list[str]
    kernels: dict[str, str]  # each kernel's full name, to the short one that scenarios and measurements use
    work: Column  # an index into `works`
    track: Column  # an index into `tracks`
    thread: Column  # an index into `threads`
    parent: Column  # the row of the kernel that launched this one, or UNKNOWN for the host
    order: Column  # numbers that grow from one enqueue to the next, or UNKNOWN
    called: Column  # when the host's call began
    returned: Column  # when it ended
    in_graph: Flags
    queued: Column
    start: Column
    end: Column
    waits: list[tuple[int, int]] | None  # a row and a row that waited for it; None if not recorded
    blocked: list[Blocked] | None  # by their start; None if not recorded
    marks: list[Mark]  # by their start
    has_clock: bool  # False where only durations were recorded, and START is made up
    set_aside: dict[str, int]
    notes: list[str]

    @property
    def device(self) -> DeviceFacts:
        """The first of its devices, which is usually the only one."""
        return next(iter(self.devices.values()))

    @functools.cached_property
    def names(self) -> list[str]:
        """The short name of each of `works`."""
        transfers = short_names(work.name for work in self.works if not work.is_kernel)
        return [(self.kernels if work.is_kernel else transfers)[work.name] for work in self.works]

    @functools.cached_property
    def is_kernel(self) -> Flags:
        return np.array([work.is_kernel for work in self.works], dtype=bool)[self.work]

    @functools.cached_property
    def on_device(self) -> Column:
        """For each row, the position of its device in `devices`."""
        labels = list(self.devices)
        return np.array([labels.index(track.device) for track in self.tracks], dtype=np.int64)[self.track]

    def subset(self, rows: Column) -> Trace:
        """These rows alone, which must ascend, with times counted from the first of their stamps."""
        origin = int(np.where(self.queued == UNKNOWN, self.start, self.queued)[rows].min())
        new_row = np.full(len(self.start) + 1, UNKNOWN)  # the last entry serves a row that is UNKNOWN
        new_row[rows] = np.arange(len(rows))

        def times(column: Column) -> Column:
            return np.where(column[rows] == UNKNOWN, UNKNOWN, np.maximum(column[rows] - origin, 0))

        def moved(call: Blocked) -> Blocked:
            keys = call.keys and tuple(row for row in new_row[np.array(call.keys)].tolist() if row != UNKNOWN)
            return call._replace(since=call.since - origin, until=call.until - origin, keys=keys)

        used_works, work = _renumber(self.work[rows])
        used_tracks, track = _renumber(self.track[rows])
        works = [self.works[index] for index in used_works]
        tracks = [self.tracks[index] for index in used_tracks]
        labels = {track.device for track in tracks}
        waits = new_row[np.array(self.waits or (), dtype=np.int64).reshape(-1, 2)]
        return replace(
            self,
            devices={label: facts for label, facts in self.devices.items() if label in labels},
            works=works,
            tracks=tracks,
            kernels=short_names(work.name for work in works if work.is_kernel),
            work=work,
            track=track,
            thread=self.thread[rows],
            parent=new_row[self.parent[rows]],
            order=self.order[rows],
            called=times(self.called),
            returned=times(self.returned),
            in_graph=self.in_graph[rows],
            queued=times(self.queued),
            start=times(self.start),
            end=times(self.end),
            waits=self.waits and [(a, b) for a, b in waits[(waits != UNKNOWN).all(axis=1)].tolist()],
            blocked=self.blocked and list(map(moved, self.blocked)),
            marks=[Mark(name, since - origin, until - origin) for name, since, until in self.marks],
        )


def _renumber(indices: Column) -> tuple[list[int], Column]:
    """The values in order of first appearance, and each element's position among them."""
    values, first, inverse = np.unique(indices, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return values[order].tolist(), np.argsort(order)[inverse]


def short_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct identifier for each name: `void ns::add<float>(float*)` gives `add`, the next `add_2`."""
    stems = {name: _stem(name) for name in names}
    taken = {name for name, stem in stems.items() if name == stem}
    counts: Counter[str] = Counter()
    short = {}
    for name, stem in stems.items():
        candidate = stem
        while name != stem and candidate in taken:
            counts[stem] += 1
            candidate = f"{stem}_{counts[stem] + 1}"
        taken.add(candidate)
        short[name] = candidate
    return short


def _stem(name: str) -> str:
    text = name.replace("(anonymous namespace)", "").replace("<unnamed>", "")
    head = re.split(r"[<(]", text.removeprefix("void "), maxsplit=1)[0].rpartition("::")[2]
    stem = "_".join(re.findall(r"\w+", head or text))[:_LONGEST_NAME] or "kernel"
    return f"kernel_{stem}" if stem[0].isdigit() else stem  # a table would read it as a number


def kernel_work(name: str, items: Iterable[int | None], group: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel of `items` work-items in groups of `group`. A size with a zero or a gap is unknown."""
    global_size = _size(items)
    local_size = _size(group)
    if not global_size or len(local_size) > len(global_size) or prod(local_size) > _LARGEST_GROUP:
        local_size = ()
    local_size += (1,) * (len(global_size) - len(local_size) if local_size else 0)
    while len(global_size) > 1 and global_size[-1] == 1:
        global_size = global_size[:-1]
        local_size = local_size[:-1]
    return Work(name, True, global_size, local_size, local_memory if 0 < local_memory < 2**32 else 0)


def grid_work(name: str, grid: Iterable[int | None], block: Iterable[int | None], local_memory: int = 0) -> Work:
    """A kernel whose size is given in work-groups, as CUDA and Level Zero give it."""
    local_size = _size(block)
    items = [groups * each for groups, each in zip(_size(grid), local_size, strict=False)]
    return kernel_work(name, items, local_size, local_memory)


def _size(values: Iterable[int | None]) -> Size:
    given = list(values)
    size = tuple(value for value in given if isinstance(value, int) and value > 0)
    return size if len(size) == len(given) <= 3 and prod(size) < 2**50 else ()
